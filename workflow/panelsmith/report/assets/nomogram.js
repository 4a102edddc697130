// A model's terms as scales of points, on which the widest spans 100. Lengths are in points of type.

const [WIDTH, LEFT, RIGHT, ROW, LETTER] = [720, 170, 690, 38, 5.4];

const shown = (value, digits) => String(Number(value.toPrecision(digits))).replace(/^-/, "−");
const percent = (share) => (share < 0.005 ? "<1%" : share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`);

function roundNumbers(low, high, steps) {
  const power = 10 ** Math.floor(Math.log10((high - low) / steps));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => (high - low) / each <= steps);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => (first + at) * step);
}

// The lines of a term, each with its ticks as [label, points]. The ends come first, since a tick without room is dropped.
function scalesOf(term) {
  const { levels, values, points } = term;
  if (levels.length) return [levels.map((level, at) => [level, points[at]])];
  const turns = [...points.keys()].filter((at) => !((points[at] - points[at - 1]) * (points[at + 1] - points[at]) >= 0));
  return turns.slice(1).map((end, at) => {
    const [low, high, knots] = [values[turns[at]], values[end], values.slice(turns[at] + 1, end)];
    const digits = Math.min(Math.max(3, 2 + Math.ceil(Math.log10(Math.max(-low, high) / (high - low)))), 12) || 3;
    const inner = term.slope ? roundNumbers(low, high, 8) : knots.map((knot) => Number(knot.toPrecision(digits)));
    const ticks = [low, high, ...inner].map((value) => [shown(value, digits), pointsOf(term, value)]);
    return Object.assign(ticks, { high });
  });
}

function nomogram(model, values, score) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const draw = (tag, attributes, text = "") => {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
  };
  let y = 0;
  // Places run from 0 to 1. A label goes above the line, or below it where there is no room.
  const scale = (name, ticks, patient) => {
    y += ROW;
    const x = (place) => LEFT + place * (RIGHT - LEFT);
    const places = ticks.map(([, place]) => x(place));
    draw("text", { x: 4, y: y + 3, "font-size": 10 }, name.length > 26 ? `${name.slice(0, 12)}…${name.slice(-12)}` : name);
    if (ticks.length) draw("path", { d: `M${Math.min(...places)} ${y}H${Math.max(...places)}`, stroke: "#222" });
    const sides = [[], []];
    for (const [at, [label]] of ticks.entries()) {
      const [centre, half] = [places[at], (label.length * LETTER) / 2 + 2];
      const side = sides.findIndex((taken) => taken.every(([other, room]) => Math.abs(other - centre) > room + half));
      if (side < 0 || ticks.findIndex(([other]) => other === label) < at) continue;
      sides[side].push([centre, half]);
      draw("path", { d: `M${centre} ${y}v${side ? 4 : -4}`, stroke: "#222" });
      draw("text", { x: centre, y: y + (side ? 13 : -7), "text-anchor": "middle" }, label);
    }
    if (patient > -0.01 && patient < 1.01) draw("circle", { cx: x(patient), cy: y, r: 3.5, fill: "#d55e00" });
  };

  draw("rect", { width: "100%", height: "100%", fill: "#fff" });
  const least = (term) => Math.min(...term.points);
  const spans = model.terms.map((term) => Math.max(...term.points) - least(term));
  const [widest, total] = [Math.max(...spans) || 1, spans.reduce((sum, span) => sum + span) || 1];
  scale("Points", roundNumbers(0, 100, 10).map((points) => [String(points), points / 100]));
  for (const term of model.terms) {
    const [place, value] = [(points) => (points - least(term)) / widest, values?.get(term.name)];
    const lines = scalesOf(term);
    const own = lines.find((line) => !(value > line.high)) ?? lines.at(-1);
    for (const line of lines) {
      const ticks = line.map(([label, points]) => [label, place(points)]);
      scale(line === lines[0] ? term.name : "", ticks, values && line === own ? place(pointsOf(term, value)) : NaN);
    }
  }

  y += ROW / 2;
  const lowest = model.terms.reduce((sum, term) => sum + least(term), model.intercept);
  const [place, most] = [(each) => (each - lowest) / total, (100 * total) / widest];
  const within = (ticks) => ticks.map(([label, each]) => [label, place(each)]).filter(([, at]) => at >= 0 && at <= 1);
  const totals = roundNumbers(0, most, 12).map((points) => [String(points), points / most]);
  scale("Total points", [...totals, ["", 1]], place(score));
  if (model.calibration?.slope) {
    const { intercept, slope, link } = model.calibration;
    const scoreAt = (risk) => (Math.log(link === "logit" ? risk / (1 - risk) : -Math.log1p(-risk)) - intercept) / slope;
    const risks = [50, 10, 90, 1, 99, 30, 70, 5, 95, 20, 80, 40, 60];
    scale(STUDY.risk, within(risks.map((risk) => [`${risk}%`, scoreAt(risk / 100)])), place(score));
  }
  scale(`Called ${STUDY.calls[1]} above`, within([[`${shown(most * place(model.threshold), 3)} points`, model.threshold]]));
  if (STUDY.simulated) draw("text", { x: WIDTH - 4, y: y + 16, "text-anchor": "end" }, "Simulated data");

  const size = { width: `${WIDTH}pt`, height: `${y + 22}pt`, viewBox: `0 0 ${WIDTH} ${y + 22}` };
  const style = { "font-family": "Arial, Helvetica, sans-serif", "font-size": 9, fill: "#222", "stroke-width": 0.8 };
  for (const [name, value] of Object.entries({ ...size, ...style })) svg.setAttribute(name, value);
  return svg;
}
