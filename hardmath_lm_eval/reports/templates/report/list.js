"use strict";
// The list of problems: its rows, its controls and its pages.
const PAGE_SIZE = 20;
const MOST_SQUARES = 32; // of one run in the list; the problem's own view has all
const SIGNS = { right: "✓", partial: "½", wrong: "✕", undecided: "?", no_answer: "–", cut_off: "…", failed: "!" };
const MEANINGS = {
  right: "Full marks", partial: "Some marks", wrong: "An answer that the rules refute",
  undecided: "An answer that the rules can neither accept nor refute", no_answer: "No final answer could be read",
  cut_off: "Stopped at the token limit", failed: "The request got no response",
  gained: "Right here, but not by the file's own verdict", lost: "Right by the file's own verdict, but not here",
  decoy: "The standard method's answer, where that method fails", ruled: "The verdict is not by the rules alone",
};
const RARE_MARKS = ["gained", "lost", "decoy", "ruled"]; // These have a chip only in a report that has any.
const CHANGES = { "": "all", up: "rose", down: "fell", same: "unchanged" };
const FILTERS = ["q", "run", "task", "part", "tag", "verdict", "ending", "outcome", "twins", "version", "against"];

function square(entry, at, attributes) {
  const marks = marksOf(entry.run, entry.samples[at]);
  const shown = marks.includes("right") ? "right" : marks.findLast((mark) => mark in SIGNS);
  const label = `${entry.version ?? entry.run.name}, sample ${at + 1}: ${marks.map(inWords).join(", ")}`;
  return element(`a.square.${shown}`, { title: label, "aria-label": label, ...attributes }, SIGNS[shown]);
}

const problemAddress = (problem, more) => address.with({ view: "problem", problem: problem.address, sample: "", trace: "", ...more });

/** The entries that stand side by side in a problem's own view. */
function columnsOf(problem) {
  const { version, run } = address.state;
  const paired = problem.paired.filter((entry) => entry.version === version && (!run || entry.run.name === run));
  return paired.length ? paired.flatMap((entry) => entry.versions) : problem.entries;
}

function strip(entry, row, isBeside = false) {
  const column = columnsOf(row.problem).indexOf(entry) + 1;
  const squares = entry.samples.slice(0, MOST_SQUARES).map((place, at) => {
    // Tab goes from problem to problem. The keyboard reaches each sample in the problem's own view.
    const made = square(entry, at, { tabindex: -1, href: problemAddress(row.problem, { sample: `${column}.${at + 1}` }) });
    made.classList.toggle("dim", !isBeside && !isListed(row, entry, place));
    return made;
  });
  const more = entry.samples.length - squares.length;
  const name = element("span.name", { title: entry.run.name }, element("bdi", entry.run.name));
  return element("div.strip", name, element("span.squares", squares, more > 0 && element("small", `+${more}`)));
}

function snippet({ listed: [{ entry, listed }] }) {
  const made = element("p.snippet", "\u00a0");
  const pattern = queryPattern();
  responseText(entry.run, listed[0]).then(({ trace, reply }) => {
    const text = pattern.test(reply) ? reply : trace;
    const hit = pattern.exec(text);
    const around = text.slice(Math.max(0, hit.index - 60), hit.index + hit[0].length + 90);
    made.replaceChildren(element("b", text === reply ? "In a response " : "In a trace "), highlight(element("span", `…${around}…`), pattern));
  }, () => made.replaceChildren(missingTexts()));
  return made;
}

const statements = new Map(); // typeset once, so that a keystroke redraws only the rest

function statement(problem) {
  if (!statements.has(problem)) {
    if (statements.size > 20 * PAGE_SIZE) statements.clear();
    const made = element("div", element("div.excerpt", problem.text.slice(0, 400)));
    made.typeset = () => {
      nearView.unobserve(made);
      made.className = "";
      made.replaceChildren(element("div.excerpt", prose(problem.text)), element("div.truth", element("span.label", "Truth"), answer(problem.truth)));
    };
    made.className = "waiting";
    statements.set(problem, made);
  }
  if (statements.get(problem).className) nearView.observe(statements.get(problem));
  return statements.get(problem);
}

const twinTag = (problem) => problem.isTwin && element("span.tag", { title: "A look-alike on which the standard method is right. It counts in no score." }, "twin");

/** Each version's text, above every run's squares for it. */
function versionsInList(row) {
  const entries = row.entries.flatMap((entry) => entry.versions);
  return [...new Set(entries.map((entry) => entry.problem))].map((problem) => {
    const own = entries.filter((entry) => entry.problem === problem);
    const strips = own.map((entry) => strip(entry, row, problem !== row.problem));
    return element("div", element("span.label", own[0].version), statement(problem), element("div.strips", strips));
  });
}

function listRow(row) {
  const { problem, entries } = row;
  const { version, against } = address.state;
  const link = element("a.open", { href: problemAddress(problem), id: `open-${problem.address}` }, problem.id);
  const where = element("span.note", [entries[0].set, entries[0].part].filter(Boolean).join(" · "));
  const heading = element("header", highlight(link, queryPattern()), twinTag(problem), where);
  const bases = new Set(against ? row.listed.map(({ base }) => base) : []);
  const strips = () => [...new Set([...bases, ...entries])].map((entry) => strip(entry, row, bases.has(entry)));
  const made = version
    ? element("article.paired", element("div", heading, !row.isHit && snippet(row)), element("div.versions", versionsInList(row)))
    : element("article", element("div.statement", heading, statement(problem), !row.isHit && snippet(row)), element("div.strips", strips()));
  made.addEventListener("click", (event) => {
    if (!event.target.closest("a[href], details") && getSelection().isCollapsed) address.go(problemAddress(problem));
  });
  return made;
}

/** A value that the address has and the report lacks is shown too, so that the controls never mislead. */
function setSelect(name, options) {
  const menu = byId(name);
  const value = address.state[name] ?? "";
  if (options && menu.offered !== String(options)) {
    menu.replaceChildren(menu.options[0], ...options.map(([choice, label]) => new Option(label ?? choice, choice)));
    menu.offered = String(options);
  }
  if (![...menu.options].some((option) => option.value === value)) menu.append(new Option(`${value} (not here)`, value));
  menu.value = value;
  menu.classList.toggle("set", !!value);
  if (options) menu.parentElement.hidden = options.length < 2 && !value;
}

function verdictChip(mark) {
  const sign = SIGNS[mark] && element(`span.square.${mark}`, { "aria-hidden": "true" }, SIGNS[mark]);
  return element("a.chip", { id: `verdict-${mark || "all"}`, "data-mark": mark, title: MEANINGS[mark] ?? null }, sign, inWords(mark || "all"), element("b"));
}

/** What the list is paired by, and a chip for each way that a problem can have changed. */
function drawPairing(scope) {
  const { version, subset, since, against, change = "" } = address.state;
  const isPaired = !!(since || against);
  const paired = version && `Paired problems${subset && subset !== "all" ? `, ${subset}` : ""}: `;
  byId("pairing").hidden = !version && !against;
  byId("pairing").firstElementChild.textContent = version ? `${paired}${since ? `from ${since} to ` : ""}${version}` : `Against ${against}`;
  const chip = ([way, label]) => {
    const attributes = { id: `change-${way || "all"}`, href: address.with({ change: way, page: "" }), "aria-current": way === change ? "true" : null };
    return element("a.chip", attributes, label, element("b", inFigures(scope.filter((member) => !way || changeOf(member) === way).length)));
  };
  byId("changes").replaceChildren(...(isPaired ? Object.entries(CHANGES).map(chip) : []));
}

function drawControls(count) {
  const { run, task, twins, verdict = "", q = "" } = address.state;
  if (!store.sets) {
    byId("verdicts").append(...["", ...Object.keys(store.bits)].map(verdictChip));
    store.sets = new Map();
    store.present = store.runs.reduce((all, run) => run.marks.reduce((some, marks) => some | marks, all), 0);
    for (const entry of store.runs.flatMap((run) => run.entries)) {
      if (!store.sets.has(entry.set)) store.sets.set(entry.set, new Set([entry.set]));
      store.sets.get(entry.set).add(entry.task);
    }
  }
  const inTask = store.problems.map(({ entries }) => entries.find((entry) => isInTask(entry, task))).filter(Boolean);
  const parts = [...new Set(inTask.map((entry) => entry.part))].filter(Boolean).sort();
  setSelect("run", store.runs.map((run) => [run.name]));
  setSelect("task", [...store.sets].flatMap(([set, names]) => [...names].map((name) => [name, name === set ? name : `\u2003${name}`])));
  setSelect("part", parts.map((part) => [part]));
  setSelect("tag", store.tags.map((tag) => [tag]));
  for (const name of ["in", "outcome", "sort", "twins", "ending"]) setSelect(name);
  byId("twins").parentElement.hidden = !twins && !inTask.some((entry) => entry.problem.isTwin);
  if (byId("search").value !== q) byId("search").value = q;
  for (const chip of byId("verdicts").children) {
    const { mark } = chip.dataset;
    const isUnknown = mark === "cut_off" && !store.runs.some((other) => other.hasEndings.includes(true) && (!run || other.name === run));
    chip.hidden = RARE_MARKS.includes(mark) && !(store.present & store.bits[mark]) && mark !== verdict;
    chip.href = address.with({ verdict: mark, page: "" });
    chip.ariaCurrent = mark === verdict ? "true" : null;
    chip.lastChild.textContent = isUnknown ? "not recorded" : inFigures(count(mark));
    chip.lastChild.className = isUnknown ? "unknown" : "";
  }
  byId("clear").hidden = !FILTERS.some((name) => address.state[name]);
}

function setLink(link, href) {
  href ? link.setAttribute("href", href) : link.removeAttribute("href");
  link.setAttribute("aria-disabled", !href);
}

function drawList() {
  keepScanning();
  const { scope, rows, count } = select(address.state);
  const responses = sum(rows.map((row) => row.responses));
  const pages = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
  const page = Math.min(Math.max(parseInt(address.state.page) || 1, 1), pages);
  const isSearching = scan && !scan.finished;
  drawControls(count);
  drawPairing(scope);
  drawFigures(isSearching ? [] : scope);
  byId("count").textContent = rows.length || isSearching ? `${counted(rows.length, "problem")}, ${counted(responses, "response")}` : "No problem matches";
  byId("progress").textContent = isSearching ? `so far; ${Math.floor((100 * scan.done) / scan.total)}% of the responses' texts searched` : "";
  byId("unread").textContent = scan?.unread ? `${counted(scan.unread, "response")} could not be searched. ${missingTexts()}` : "";
  // A search that goes on leaves the same rows alone, or a click on one could be lost.
  const onPage = rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const drawn = JSON.stringify([address.state, onPage.map((row) => [row.problem.address, row.responses])]);
  if (byId("problems").drawn !== drawn) byId("problems").replaceChildren(...onPage.map(listRow));
  byId("problems").drawn = drawn;
  for (const pager of byId("responses").querySelectorAll(".pager")) {
    const [previous, place, next] = pager.children;
    pager.hidden = pages === 1;
    place.textContent = `Page ${page} of ${inFigures(pages)}`;
    setLink(previous, page > 1 && address.with({ page: page - 1 }));
    setLink(next, page < pages && address.with({ page: page + 1 }));
  }
}

function listenToFilters() {
  let isTyping = false; // a word is one step back, not one for each letter
  byId("search").addEventListener("input", (event) => {
    address.go(address.with({ q: event.target.value, page: "" }), { replace: isTyping });
    isTyping = true;
  });
  byId("search").addEventListener("blur", () => (isTyping = false));
  addEventListener("hashchange", () => (isTyping = false));
  for (const menu of byId("filters").querySelectorAll("select")) {
    menu.addEventListener("change", () => address.go(address.with({ [menu.id]: menu.value, page: "", ...(menu.id === "task" && { part: "" }) })));
  }
}
