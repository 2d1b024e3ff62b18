"use strict";
// The tables of figures: their order, which the address holds, their headers and their copies.
const cardOf = (node) => node.closest(".figure");
const orders = () => Object.fromEntries(address.listIn("order").map((order) => order.split(".")));

function drawTables() {
  const chosen = orders();
  for (const table of sortable.keys()) sortTable(table, chosen[cardOf(table).id]);
  for (const link of document.querySelectorAll("a[data-at]")) link.href = address.with({ at: link.dataset.at });
}

listenToHeaders((table, chosen) => {
  const { id, dataset } = cardOf(table);
  const order = Object.entries({ ...orders(), [id]: chosen }).map((pair) => pair.join(".")).join(",");
  address.go(address.with({ order, at: dataset.number }), { replace: true });
});

// A header can stick to the window only while its table needs no box to scroll in.
const fitting = new ResizeObserver((seen) => {
  for (const { target } of seen) target.classList.toggle("fits", target.firstElementChild.offsetWidth <= target.offsetWidth);
});

for (const box of document.querySelectorAll(".wide:has(table)")) fitting.observe(box);
for (const button of document.querySelectorAll("[data-copy]")) button.addEventListener("click", () => copy(button.dataset.copy, button));
for (const button of document.querySelectorAll("[data-copy-link]")) {
  button.addEventListener("click", () => copy(address.whole(address.with({ at: button.dataset.copyLink })), button));
}
addEventListener("beforeprint", () => document.querySelectorAll("details.meanings").forEach((details) => (details.open = true)));
