"use strict";
// Which view shows, the keys, and the tables' copies and downloads.
const hasResponses = !!byId("index");
const VIEWS = ["overview", "run", ...(hasResponses ? ["responses", "problem"] : [])].filter((name) => byId(name === "run" ? "runs" : name));
let indexLoaded = null;
let isLoaded = false;
let shown = {};

function currentView() {
  const { view, problem, task, verdict, q } = address.state;
  const implied = problem ? "problem" : task || verdict || q ? "responses" : "";
  return [view, implied].find((name) => VIEWS.includes(name)) ?? VIEWS[0];
}

function drawRun() {
  const sections = [...byId("runs").querySelectorAll("[data-run]")];
  const wanted = sections.find((section) => section.dataset.run === address.state.run) ?? sections[0];
  const links = byId("run-links").children;
  sections.forEach((section, at) => {
    section.hidden = section !== wanted;
    links[at].ariaCurrent = section === wanted ? "true" : null;
  });
}

/** A new view starts at its top, with the focus there. The list is found again at the problem just left. */
function settle(view, focused) {
  const { problem, page } = address.state;
  if (view === "responses" && shown.view === "problem" && byId(`open-${shown.problem}`)) {
    byId(`open-${shown.problem}`).focus();
  } else if (shown.view && (view !== shown.view || problem !== shown.problem || page !== shown.page)) {
    if (view !== shown.view) byId("main").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  if (view === "overview") byId(`part-${address.state.at}`)?.scrollIntoView();
  if (view === shown.view && focused && document.activeElement === document.body) byId(focused)?.focus({ preventScroll: true });
  shown = { view, problem, page };
}

function draw() {
  const view = currentView();
  const focused = document.activeElement?.id;
  const isBrowsing = view === "responses" || view === "problem";
  for (const section of document.querySelectorAll("main > [data-view]")) section.hidden = section.dataset.view !== view || (isBrowsing && !isLoaded);
  for (const link of document.querySelectorAll(".top nav a")) link.ariaCurrent = link.dataset.view === (isBrowsing ? "responses" : view) ? "page" : null;
  byId("loading").hidden = !isBrowsing || isLoaded;
  if (isBrowsing && !isLoaded) {
    indexLoaded ??= Promise.all([loadIndex(), MathJax.startup.promise]).then(
      () => ((isLoaded = true), draw()),
      (error) => (byId("loading").textContent = `The responses cannot be shown (${error.message}). Use a current browser, or run hardmath report again.`),
    );
    return;
  }
  if (view === "run") drawRun();
  if (isBrowsing) view === "problem" ? drawProblem() : drawList();
  settle(view, focused);
}

function step(by) {
  const [previous, , next] = byId(currentView()).querySelector(".pager").children;
  (by > 0 ? next : previous).click();
}

function moveInList(by) {
  const links = [...byId("problems").querySelectorAll("a.open")];
  const link = links[links.indexOf(document.activeElement) + by];
  link?.focus({ preventScroll: true });
  link?.closest("article").scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("copy-dialog").open) return;
  if (event.target === byId("search") && event.key === "Enter") return moveInList(1);
  if (event.target.matches("input[type=search], select")) return;
  const keys = {
    responses: { "/": () => byId("search").focus(), j: () => moveInList(1), k: () => moveInList(-1), n: () => step(1), p: () => step(-1) },
    problem: { j: () => step(1), k: () => step(-1), r: () => byId("raw").click(), Escape: () => byId("back").click() },
  };
  const action = keys[currentView()]?.[event.key];
  if (!action || !isLoaded) return;
  event.preventDefault();
  action();
}

for (const button of document.querySelectorAll("[data-copy]")) button.addEventListener("click", () => copy(button.dataset.copy, button));
byId("copy-close").addEventListener("click", () => byId("copy-dialog").close());
if (hasResponses) {
  listenToFilters();
  byId("raw").addEventListener("change", () => address.go(address.with({ raw: byId("raw").checked && 1 }), { replace: true }));
  document.addEventListener("keydown", onKey);
}
addEventListener("beforeprint", () => document.querySelectorAll("details.meanings").forEach((details) => (details.open = true)));
address.listen(draw);
