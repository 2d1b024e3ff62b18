"use strict";
// Which view shows, where on the page it starts, and the keys.
const hasResponses = !!byId("index");
const VIEWS = ["overview", "run", ...(hasResponses ? ["compare", "responses", "problem"] : [])].filter((name) => byId(name === "run" ? "runs" : name));
let indexLoaded = null;
let isLoaded = false;
let shown = {};
let awaited = {}; // how the address was reached, until the view can be drawn

function currentView() {
  const { view, problem, task, verdict, q } = address.state;
  const implied = problem ? "problem" : task || verdict || q ? "responses" : "";
  return [view, implied].find((name) => VIEWS.includes(name)) ?? VIEWS[0];
}

function drawRun() {
  const sections = [...byId("runs").querySelectorAll("[data-run]")];
  const wanted = address.state.run ? sections.find((section) => section.dataset.run === address.state.run) : sections[0];
  const links = byId("run-links").children;
  sections.forEach((section, at) => {
    section.hidden = section !== wanted;
    links[at].ariaCurrent = section === wanted ? "true" : null;
  });
  byId("run-links").hidden = wanted && sections.length === 1;
  byId("no-run").hidden = !!wanted;
  byId("no-run").textContent = `This report has no run named ${address.state.run}. Choose one of those above.`;
}

/** The table or the response that the address names. */
function target(view) {
  if (view === "problem") return byId("problem-body").querySelector(".column[aria-current]");
  const cards = document.querySelectorAll("main > [data-view]:not([hidden]) .figure[data-number]");
  return [...cards].find((card) => card.dataset.number === address.state.at && !card.closest("[hidden]"));
}

/** A view starts where it was left, or at what its address names, or else at its top. The focus goes with it. */
function settle(view, { isFollowed, place }) {
  const { problem, page } = address.state;
  const left = view === "responses" && shown.view === "problem" && byId(`open-${shown.problem}`);
  const named = isFollowed && target(view);
  const isNew = view !== shown.view || problem !== shown.problem || page !== shown.page;
  (left || named || (shown.view && view !== shown.view && byId("main")) || null)?.focus({ preventScroll: true });
  const scroll = () => {
    if (left) left.scrollIntoView({ block: "center" });
    else if (place !== undefined) scrollTo(0, place);
    else if (named) named.scrollIntoView();
    else if (isNew) scrollTo(0, 0);
  };
  scroll();
  // Texts that are still being unpacked will move what lies below them.
  const loading = [...document.querySelectorAll(".response[aria-busy]")].map((response) => response.loaded);
  if (loading.length && (named || place)) Promise.all(loading).then(() => shown.problem === problem && scroll());
  shown = { view, problem, page };
}

function draw(arrival) {
  const view = currentView();
  const focused = document.activeElement?.id;
  const isWaiting = !isLoaded && view !== "overview" && view !== "run";
  for (const section of document.querySelectorAll("main > [data-view]")) section.hidden = section.dataset.view !== view || isWaiting;
  for (const link of document.querySelectorAll(".top nav a")) link.ariaCurrent = link.dataset.view === (view === "problem" ? "responses" : view) ? "page" : null;
  byId("loading").hidden = !isWaiting;
  if (isWaiting) {
    awaited = arrival;
    indexLoaded ??= Promise.all([loadIndex(), MathJax.startup.promise]).then(
      () => ((isLoaded = true), draw(awaited)),
      (error) => (byId("loading").textContent = `The responses cannot be shown (${error.message}). Use a current browser, or run hardmath report again.`),
    );
    return;
  }
  drawTables();
  if (view === "run") drawRun();
  if (view === "compare") drawComparison();
  if (view === "responses") drawList();
  if (view === "problem") drawProblem();
  if (focused && document.activeElement === document.body) byId(focused)?.focus({ preventScroll: true });
  settle(view, arrival);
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

byId("copy-close").addEventListener("click", () => byId("copy-dialog").close());
if (hasResponses) {
  listenToFilters();
  byId("raw").addEventListener("change", () => address.go(address.with({ raw: byId("raw").checked && 1 }), { replace: true }));
  document.addEventListener("keydown", onKey);
}
address.listen(draw);
