"use strict";
// Sorting, finding a model, and the grid of problems. Every page reads as well without this.

// The address holds each table's order and the words to find, as ?ranking=3-descending&find=qwen.
let state = new URLSearchParams(location.search);
const find = document.getElementById("find");

function draw() {
  for (const table of sortable.keys()) sortTable(table, state.get(table.id));
  if (!find) return;
  if (find.value !== (state.get("find") ?? "")) find.value = state.get("find") ?? "";
  const rows = sortable.get(document.getElementById("ranking"));
  const words = find.value.toLowerCase().split(/\s+/);
  for (const row of rows) row.hidden = !words.every((word) => row.querySelector(".model").textContent.toLowerCase().includes(word));
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("found").textContent = shown < rows.length ? `${shown} of ${rows.length} entries match.` : "";
}

function change(name, value, table) {
  value ? state.set(name, value) : state.delete(name);
  draw();
  try {
    history.replaceState(null, "", `?${state}#${table.id}`);
  } catch {
    // A sandboxed frame may have no history. The page works on without it.
  }
}

listenToHeaders((table, order) => change(table.id, order, table));
if (find) {
  find.hidden = false;
  find.addEventListener("input", () => change("find", find.value, document.getElementById("ranking")));
}
addEventListener("popstate", () => {
  state = new URLSearchParams(location.search);
  draw();
});
draw();

for (const key of document.querySelectorAll(".key")) {
  const dots = [...key.previousElementSibling.querySelectorAll(".dot")];
  const point = ({ target }) => dots.forEach((dot, place) => dot.classList.toggle("pointed", key.children[place].contains(target)));
  for (const kind of ["pointerover", "focusin"]) key.addEventListener(kind, point);
}

const problems = document.getElementById("problems");
if (problems) {
  const labels = JSON.parse(problems.dataset.labels);
  const strips = [...problems.querySelectorAll(".strip")];
  let column = 0;
  const point = (strip, place) => {
    column = Math.max(0, Math.min(place, labels.length - 1));
    const cell = strip.children[column];
    problems.querySelector(".pointed")?.classList.remove("pointed");
    cell.classList.add("pointed");
    const credit = { s0: "no marks", s4: "full marks" }[cell.classList[0]] ?? "some marks";
    document.getElementById("pointed").textContent = `${labels[column]}: ${credit} for ${strip.dataset.run}`;
    return cell;
  };
  const open = (strip) => {
    const wanted = { view: "problem", task: problems.dataset.task, run: strip.dataset.run, problem: labels[column] };
    if (problems.dataset.page) location.href = `${problems.dataset.page}#${new URLSearchParams(wanted)}`;
  };
  strips.forEach((strip, row) => {
    const pointAt = ({ target }) => target !== strip && point(strip, [...strip.children].indexOf(target));
    strip.addEventListener("pointermove", pointAt);
    strip.addEventListener("click", (event) => pointAt(event) && open(strip));
    strip.addEventListener("focus", () => strip.matches(":focus-visible") && point(strip, column).scrollIntoView({ block: "nearest", inline: "center" }));
    strip.addEventListener("keydown", (event) => {
      const across = { ArrowLeft: column - 1, ArrowRight: column + 1, Home: 0, End: labels.length }[event.key];
      const down = { ArrowUp: row - 1, ArrowDown: row + 1 }[event.key];
      if (event.key === "Enter") open(strip);
      if (event.altKey || (across ?? down) === undefined) return;
      event.preventDefault();
      if (down === undefined) point(strip, across).scrollIntoView({ block: "nearest", inline: "center" });
      else strips[down]?.focus({ preventScroll: true });
    });
  });
}
