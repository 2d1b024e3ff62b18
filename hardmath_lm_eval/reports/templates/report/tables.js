"use strict";
// The tables of figures: their order, which the address holds, their headers and their copies.
const sortable = new Map([...document.querySelectorAll("table:has(th button)")].map((table) => [table, [...table.tBodies[0].rows]]));
const cardOf = (node) => node.closest(".figure");
const orderOf = (table) => address.listIn("order").map((order) => order.split(".")).find(([id]) => id === cardOf(table).id) ?? [];

/** Cells without a figure come last in either order. */
function compareCells(first, second, direction) {
  if (first.matches(".text")) return direction * first.textContent.localeCompare(second.textContent, "en", { numeric: true });
  const [a, b] = [first, second].map((cell) => Number(cell.dataset.value));
  return Number.isNaN(a) - Number.isNaN(b) || direction * (a - b) || 0;
}

/** A set's parts stay below it, and are sorted among themselves. */
function sortedRows(rows, compare) {
  const groups = [];
  for (const row of rows) row.cells[0].matches(".part") ? groups.at(-1).push(row) : groups.push([row]);
  return groups.sort(([a], [b]) => compare(a, b)).flatMap(([whole, ...parts]) => [whole, ...parts.sort(compare)]);
}

function drawTables() {
  for (const [table, rows] of sortable) {
    const [, column, way] = orderOf(table);
    if (table.drawn === `${column}${way}`) continue;
    table.drawn = `${column}${way}`;
    const headers = [...table.tHead.rows[0].cells];
    const chosen = headers[Number(column)];
    for (const header of headers) header.ariaSort = header !== chosen ? null : way === "up" ? "ascending" : "descending";
    const compare = (a, b) => (chosen ? compareCells(a.cells[chosen.cellIndex], b.cells[chosen.cellIndex], way === "up" ? 1 : -1) : 0);
    table.tBodies[0].append(...sortedRows(rows, compare));
  }
  for (const link of document.querySelectorAll("a[data-at]")) link.href = address.with({ at: link.dataset.at });
}

function sortBy(header) {
  const card = cardOf(header);
  const way = { ascending: "down", descending: "up" }[header.ariaSort] ?? (header.matches(".text") ? "up" : "down");
  const others = address.listIn("order").filter((order) => !order.startsWith(`${card.id}.`));
  const order = [...others, `${card.id}.${header.cellIndex}.${way}`].join(",");
  address.go(address.with({ order, at: card.dataset.number }), { replace: true });
}

// A header can stick to the window only while its table needs no box to scroll in.
const fitting = new ResizeObserver((seen) => {
  for (const { target } of seen) target.classList.toggle("fits", target.firstElementChild.offsetWidth <= target.offsetWidth);
});

for (const box of document.querySelectorAll(".wide:has(table)")) fitting.observe(box);
for (const button of document.querySelectorAll("th button")) button.addEventListener("click", () => sortBy(button.parentElement));
for (const button of document.querySelectorAll("[data-copy]")) button.addEventListener("click", () => copy(button.dataset.copy, button));
for (const button of document.querySelectorAll("[data-copy-link]")) {
  button.addEventListener("click", () => copy(address.whole(address.with({ at: button.dataset.copyLink })), button));
}
addEventListener("beforeprint", () => document.querySelectorAll("details.meanings").forEach((details) => (details.open = true)));
