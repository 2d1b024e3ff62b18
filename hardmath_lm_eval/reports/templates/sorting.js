"use strict";
// How the report and the leaderboard sort a table. Each keeps the order in its own address.
const sortable = new Map([...document.querySelectorAll("table:has(th button)")].map((table) => [table, [...table.tBodies[0].rows]]));
const textOf = (cell) => cell.dataset.text ?? cell.textContent;

/** Cells without a figure come last in either order. */
function compareCells(first, second, direction) {
  if (first.matches(".text, [data-text]")) return direction * textOf(first).localeCompare(textOf(second), "en", { numeric: true });
  const [a, b] = [first, second].map((cell) => Number(cell.dataset.value));
  return Number.isNaN(a) - Number.isNaN(b) || direction * (a - b) || 0;
}

/** A set's parts stay below it, and are sorted among themselves. */
function sortedRows(rows, compare) {
  const groups = [];
  for (const row of rows) row.cells[0].matches("td.part") ? groups.at(-1).push(row) : groups.push([row]);
  return groups.sort(([a], [b]) => compare(a, b)).flatMap(([whole, ...parts]) => [whole, ...parts.sort(compare)]);
}

/** `order` is as 3-descending. Any other gives the rows as they were built. */
function sortTable(table, order) {
  if (table.order === order) return;
  table.order = order;
  const [, column, way] = /^(\d+)-(ascending|descending)$/.exec(order) ?? [];
  const headers = [...table.tHead.rows[0].cells];
  const chosen = headers[column];
  for (const header of headers) header.ariaSort = header === chosen ? way : null;
  const compare = (a, b) => (chosen ? compareCells(a.cells[column], b.cells[column], way === "ascending" ? 1 : -1) : 0);
  table.tBodies[0].append(...sortedRows(sortable.get(table), compare));
}

/** `chosen` is told the table and the order that a press on its header asks for. */
function listenToHeaders(chosen) {
  for (const button of document.querySelectorAll("th button")) {
    const header = button.parentElement;
    const way = () => ({ ascending: "descending", descending: "ascending" })[header.ariaSort] ?? button.dataset.first;
    button.addEventListener("click", () => chosen(header.closest("table"), `${header.cellIndex}-${way()}`));
  }
}
