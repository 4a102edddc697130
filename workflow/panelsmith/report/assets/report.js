const collator = new Intl.Collator("en", { numeric: true });

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

// The number that a cell starts with, as words.py writes it; or NaN.
function valueOf(cell) {
  if (cell.dataset.order) return Number(cell.dataset.order);
  const text = cell.textContent
    .replace(/^[<>≤≥]\s*|,(?=\d{3})/g, "")
    .replace(/[−⁻]/g, "-")
    .replace("∞", "Infinity")
    .replace(" × 10", "e")
    .replace(/[⁰¹²³⁴-⁹]/g, (digit) => SUPERSCRIPTS.indexOf(digit));
  return parseFloat(text);
}

// In either direction, numbers come first, then words, and then cells without a value.
function sortBy(header) {
  const table = header.closest("table");
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const blank = (cell) => ["", "–"].includes(cell.textContent);
  const kind = (cell) => blank(cell) + Number.isNaN(valueOf(cell));
  const compare = (a, b) => valueOf(a) - valueOf(b) || collator.compare(a.textContent, b.textContent);
  const cells = Array.from(table.tBodies[0].rows, (row) => row.cells[header.cellIndex]);
  cells.sort((a, b) => kind(a) - kind(b) || sign * compare(a, b));
  table.tBodies[0].append(...cells.map((cell) => cell.parentElement));
  table.closest("details").classList.add("sorted");
}

function filterBy(input) {
  const wanted = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  const rows = Array.from(input.closest("details").querySelector("tbody").rows);
  for (const row of rows) {
    const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !wanted.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  input.nextElementSibling.value = wanted.length ? `${shown} of ${rows.length} rows hold “${input.value.trim()}”` : "";
  input.closest("details").classList.toggle("filtered", wanted.length > 0);
}

// The rows on show: as a table for a word processor, and as text for a spreadsheet, which must find no formula in it.
function copyTable(button) {
  const rows = Array.from(button.closest("details").querySelectorAll("tr:not([hidden])"), (row) =>
    Array.from(row.cells, (cell) => cell.textContent.replace(/\s+/g, " ").trim().replace(/^(?=[=+@"-])(?![+-]?[\d.]+$)/, "'")),
  );
  const table = document.createElement("table");
  for (const texts of rows) {
    const row = table.insertRow();
    for (const text of texts) row.insertCell().textContent = text;
  }
  const fill = (event) => {
    event.clipboardData.setData("text/plain", rows.map((texts) => texts.join("\t")).join("\n"));
    event.clipboardData.setData("text/html", table.outerHTML);
    event.preventDefault();
  };
  // navigator.clipboard is absent from a page that is served without TLS, as on many an intranet.
  document.addEventListener("copy", fill, { once: true });
  button.textContent = document.execCommand("copy") ? "Copied" : "The browser refused";
  setTimeout(() => (button.textContent = "Copy table"), 2000);
}

function unfold(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  const own = target?.matches("section") && target.querySelector(":scope > .fold:first-child");
  for (let at = own || target; at; at = at.parentElement) if (at instanceof HTMLDetailsElement) at.open = true;
  target?.scrollIntoView();
}

// A page on disk may not ask whether a file exists, but it may load a picture. Without its figures, it was sent alone.
function linkFiles() {
  const figure = document.querySelector("figure");
  if (!figure) return;
  const picture = new Image();
  picture.onload = () => {
    for (const link of document.querySelectorAll("[data-href]")) link.href = link.dataset.href;
    document.getElementById("files").hidden = false;
  };
  picture.src = `figures/${encodeURIComponent(figure.dataset.name)}.svg`;
}

for (const header of document.querySelectorAll(".sortable th")) header.addEventListener("click", () => sortBy(header));
for (const input of document.querySelectorAll(".filter input")) input.addEventListener("input", () => filterBy(input));
for (const button of document.querySelectorAll("[data-copy]")) button.addEventListener("click", () => copyTable(button));
const menu = document.getElementById("menu");
menu.addEventListener("click", () => (menu.ariaExpanded = menu.ariaExpanded !== "true"));
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", () => {
    menu.ariaExpanded = false;
    unfold(link.hash);
  });
}
addEventListener("hashchange", () => unfold(location.hash));
unfold(location.hash);
linkFiles();

let folded = [];
addEventListener("beforeprint", () => {
  folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
