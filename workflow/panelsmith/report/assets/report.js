"use strict";

const collator = new Intl.Collator("en", { numeric: true });

// Cells without a value come last in either direction.
function sortBy(header) {
  const table = header.closest("table");
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const blank = (cell) => ["", "–"].includes(cell.textContent);
  const compare = (a, b) =>
    a.dataset.order && b.dataset.order
      ? a.dataset.order - b.dataset.order
      : collator.compare(a.textContent, b.textContent);
  const cells = Array.from(table.tBodies[0].rows, (row) => row.cells[header.cellIndex]);
  cells.sort((a, b) => blank(a) - blank(b) || sign * compare(a, b));
  table.tBodies[0].append(...cells.map((cell) => cell.parentElement));
}

function filterBy(input) {
  const wanted = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  const rows = Array.from(input.closest("details").querySelector("tbody").rows);
  for (const row of rows) {
    const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !wanted.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  input.nextElementSibling.value = wanted.length ? `${shown} of ${rows.length} rows` : "";
}

function openTarget() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

for (const header of document.querySelectorAll(".sortable th")) header.addEventListener("click", () => sortBy(header));
for (const input of document.querySelectorAll(".filter input")) input.addEventListener("input", () => filterBy(input));
addEventListener("hashchange", openTarget);
openTarget();

let folded = [];
addEventListener("beforeprint", () => {
  folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
