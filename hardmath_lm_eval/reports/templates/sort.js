"use strict";
for (const button of document.querySelectorAll("table.sortable th button")) {
  button.addEventListener("click", () => {
    const header = button.parentElement;
    const body = header.closest("table").tBodies[0];
    const direction = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentElement.children) other.ariaSort = null;
    header.ariaSort = direction > 0 ? "ascending" : "descending";
    const rows = [...body.rows].sort((first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
      const gap = a.dataset.value - b.dataset.value;
      return direction * (Number.isNaN(gap) ? a.textContent.localeCompare(b.textContent, "en", { numeric: true }) : gap);
    });
    body.append(...rows);
  });
}
