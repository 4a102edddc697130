// Scores a patient as learn/model.py does, from the terms of calculator.py.

// With more inputs than this, the markers are pasted, and there is no nomogram.
const MOST_FIELDS = 40;
const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKC").trim().toLowerCase();
const listed = (names) => names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
const typed = new Map();
let model, inputs;

function pointsOf({ levels, values, points, slope, blank }, value) {
  if (value === null) return blank;
  if (levels.length) return points[levels.indexOf(value)];
  const above = values.findIndex((knot) => knot > value);
  if (above <= 0) return points.at(above) + slope * (value - values.at(above));
  const share = (value - values[above - 1]) / (values[above] - values[above - 1]);
  return points[above - 1] + share * (points[above] - points[above - 1]);
}

function probability({ intercept, slope, link }, score) {
  const linear = intercept + slope * score;
  return link === "logit" ? 1 / (1 + Math.exp(-linear)) : -Math.expm1(-Math.exp(linear));
}

function median(values) {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// As learn/normalise.py does.
function normalise(values) {
  const { kind, logarithms, reference, markers } = STUDY.normaliser;
  const remove = (value, level) => (logarithms ? value - level : value / level);
  const given = markers.map((name, at) => [values.get(name), reference[at]]).filter(([value]) => value !== null);
  const detected = given.filter(([value, usual]) => (logarithms || value > 0) && usual !== null);
  const level =
    kind === "total"
      ? given.reduce((sum, [value]) => sum + value, 0) / (logarithms ? given.length : 1)
      : median(detected.map(([value, usual]) => (kind === "quotient" ? remove(value, usual) : value)));
  if (!(logarithms ? Number.isFinite(level) : level > 0)) return;
  for (const name of markers) if (values.get(name) !== null) values.set(name, remove(values.get(name), level));
}

// 1,234 is two numbers. Only the study's own setting, or the patient's other values, can say which.
const inDoubt = (text) => /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(text);
const tidied = (name) => fold(typed.get(name) ?? "").replace(/[−–]/g, "-");
const isNumber = (text) => /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/.test(text);

function decimalMark() {
  const clear = inputs.map(({ name }) => tidied(name)).filter((text) => isNumber(text) && !inDoubt(text));
  const marks = [...".,"].filter((mark) => clear.some((text) => text.includes(mark)));
  return marks.length ? marks.join("") : (STUDY.decimal ?? ".");
}

// A level, a number, or null for a blank; or a fault.
function read({ name, levels }, mark) {
  const text = tidied(name);
  const level = levels.find((each) => each === typed.get(name)) ?? levels.find((each) => fold(each) === text);
  if (level !== undefined) return { value: level };
  const { words, codes } = STUDY.blanks[STUDY.covariates.includes(name) ? "covariate" : "marker"];
  const value = Number(text.replace(",", "."));
  if (words.includes(fold(typed.get(name) ?? "")) || codes.includes(value)) return { value: null };
  if (levels.length) return { fault: `training had no “${typed.get(name)}”. Choose a level.` };
  if (!isNumber(text) || !Number.isFinite(value)) return { fault: `“${typed.get(name)}” is not a plain number.` };
  if (inDoubt(text) && !text.includes(mark)) {
    return { fault: `“${text}” can be read in two ways. Type ${text.replace(/[.,]/, "")} or ${text}0.` };
  }
  return { value };
}

function isOutside({ ends: [low, high] }, value) {
  return typeof value === "number" && (value < low - 1e-9 * Math.abs(low) || value > high + 1e-9 * Math.abs(high));
}

const rangeOf = ({ ends, span }) => `${span}, ${shown(ends[0], 4)} to ${shown(ends[1], 4)}`;

function remarksOn(values) {
  const outside = model.terms.filter((term) => isOutside(term, values.get(term.name)));
  const blank = model.terms.filter((term) => values.get(term.name) === null);
  const say = (terms, one, many) =>
    terms.length > 5 ? [`${terms.length} of ${model.terms.length} values ${many}: ${listed(terms.map((term) => term.name))}.`] : terms.map(one);
  const beyond = (term) => (term.slope ? "The model extrapolates" : "It counts as the nearest end");
  return [
    ...say(outside, (term) => `${term.name} is outside the ${rangeOf(term)}. ${beyond(term)}: check its units.`, `are outside the ${outside[0]?.span}`),
    ...say(blank, (term) => `${term.name} is blank, and is ${term.filling}.`, "are blank, and are filled in as in training"),
  ];
}

// The patient's values and score, or the reasons why there are none.
function assess() {
  const mark = decimalMark();
  const readings = inputs.map((input) => ({ name: input.name, ...read(input, mark) }));
  const faults = readings.filter((each) => each.fault).map(({ name, fault }) => `${name}: ${fault}`);
  if (faults.length) return { remarks: faults.slice(0, 5) };
  const lines = byId("pasted").value.trim() ? pastedLines() : null;
  if (lines && !fitsOnePatient(lines)) return { remarks: ["Paste two rows of equal length, with tabs between the cells: names, then values."] };
  if (readings.every(({ value }) => value === null)) return { remarks: ["Enter the patient's values."] };
  const absent = inputs.filter(({ name }) => !typed.has(name) && (lines || !hasField(name))).map(({ name }) => name);
  if (absent.length) return { remarks: [`${lines ? "The pasted row lacks" : "Paste a row with"} ${listed(absent)}.`] };
  const values = new Map(readings.map(({ name, value }) => [name, value]));
  if (model.normalised) normalise(values);
  const remarks = remarksOn(values);
  if (2 * model.required.filter((name) => values.get(name) === null).length > model.size) {
    return { remarks: ["No call: over half of the panel is missing.", ...remarks] };
  }
  const score = model.terms.reduce((sum, term) => sum + pointsOf(term, values.get(term.name)), model.intercept);
  return { values, score, remarks };
}

function update() {
  const { values, score, remarks } = assess();
  const risk = values && model.calibration ? probability(model.calibration, score) : undefined;
  Object.assign(byId("result").dataset, { score: score ?? "", probability: risk ?? "" });
  byId("measure").textContent = model.calibration ? STUDY.risk : "Score (this model gives no probability)";
  byId("risk").textContent = !values ? "–" : model.calibration ? percent(risk) : shown(score, 3);
  const high = Number(score > model.threshold);
  byId("call").textContent = values
    ? `Called ${STUDY.calls[high]}: the score, ${shown(score, 4)}, is ${high ? "" : "not "}above ${shown(model.threshold, 4)}.`
    : "";
  byId("remarks").replaceChildren(...remarks.map((text) => made("li", { textContent: text })));
  const figure = document.querySelector("figure");
  figure.hidden = model.terms.length > MOST_FIELDS;
  if (!figure.hidden) figure.firstElementChild.replaceChildren(nomogram(model, values, score));
}

function made(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const hasField = (name) => inputs.length <= MOST_FIELDS || STUDY.covariates.includes(name);

function field(input) {
  const { name, levels, values } = input;
  const control = levels.length
    ? made("select", { name }, new Option("unknown", ""), ...levels.toSorted().map((level) => new Option(level, level)))
    : made("input", { name, type: "text" });
  control.value = levels.length ? (read(input).value ?? "") : (typed.get(name) ?? "");
  control.addEventListener("input", () => {
    typed.set(name, control.value);
    update();
  });
  const hint = values?.length && (!model.normalised || STUDY.covariates.includes(name)) ? rangeOf(input) : "";
  return made("label", {}, made("span", {}, name), control, made("small", {}, hint));
}

function choose() {
  model = STUDY.models[byId("model").selectedIndex];
  const own = new Set(model.terms.map((term) => term.name));
  const others = model.normalised ? STUDY.normaliser.markers.filter((name) => !own.has(name)) : [];
  inputs = [...model.terms, ...others.map((name) => ({ name, levels: [] }))];
  byId("normalised").hidden = !model.normalised;
  byId("fields").replaceChildren(...inputs.filter(({ name }) => hasField(name)).map(field));
  if (inputs.length > MOST_FIELDS) byId("pasting").open = true;
  update();
}

const pastedLines = () => byId("pasted").value.split("\n").filter(Boolean).map((line) => line.split("\t"));
const fitsOnePatient = (lines) =>
  lines.length === 2 && lines[0].length === lines[1].length && (lines[0].length > 1 || typed.has(lines[0][0]) && inputs.length === 1);

// A pasted row is a new patient, so nothing of the last one stays. A name that occurs twice gives no value.
function paste() {
  const [names = [], cells = []] = pastedLines();
  typed.clear();
  for (const [name, at] of Map.groupBy(names.keys(), (at) => names[at].trim().replace(/^'(?='*[=+@-])/, ""))) {
    if (at.length === 1) typed.set(name, cells[at[0]] ?? "");
  }
  choose();
}

byId("model").addEventListener("input", choose);
byId("pasted").addEventListener("input", paste);
byId("clear").addEventListener("click", () => {
  byId("pasted").value = "";
  paste();
});
document.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
choose();
