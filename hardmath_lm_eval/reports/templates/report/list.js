"use strict";
// The list of problems: filters, search, counts and pages.
const PAGE_SIZE = 20;
const MOST_SQUARES = 32; // of one run in the list; the problem's own view has all
const SIGNS = { right: "✓", partial: "½", wrong: "✕", undecided: "?", no_answer: "–", cut_off: "…", failed: "!" };
const MEANINGS = {
  right: "Full marks", partial: "Some marks", wrong: "An answer that the rules refute",
  undecided: "An answer that the rules can neither accept nor refute", no_answer: "No final answer could be read",
  cut_off: "Stopped at the token limit", failed: "The request got no response",
  gained: "Right here, but not by the file's own verdict", lost: "Right by the file's own verdict, but not here",
};
const mean = (entries) => entries.reduce((sum, entry) => sum + entry.score, 0) / entries.length;
const spread = (entries) => Math.max(...entries.map((entry) => entry.score)) - Math.min(...entries.map((entry) => entry.score));
const longest = (entries) => entries.reduce((most, { run, samples }) => samples.reduce((more, place) => Math.max(more, run.tokens[place]), most), 0);
const OUTCOMES = new Map(Object.entries({
  disagree: (entries) => entries.some((entry) => entry.right) && entries.some((entry) => !entry.right),
  unsteady: (entries) => entries.some((entry) => entry.right && entry.right < entry.samples.length),
  unsolved: (entries) => entries.every((entry) => !entry.right),
  solved: (entries) => entries.every((entry) => entry.right === entry.samples.length),
}));
const ORDERS = new Map(Object.entries({
  hardest: mean, easiest: (entries) => -mean(entries), spread: (entries) => -spread(entries), longest: (entries) => -longest(entries),
}));
const inWords = (mark) => mark.replace("_", " ");
const query = () => (address.state.q ?? "").trim();
const queryPattern = () => (query() ? patternOf(query()) : null);
let scan = null;

/** Starts the search of the responses' texts that the address asks for, unless it is under way. */
function keepScanning() {
  const runs = store.runs.filter((run) => !address.state.run || run.name === address.state.run);
  const wanted = address.state.in === "problems" ? "" : query();
  if (scan?.query === wanted && String(scan.runs.map((run) => run.name)) === String(runs.map((run) => run.name))) return;
  if (scan) scan.stopped = true;
  const started = (scan = wanted ? new Scan(wanted, runs, scan) : null);
  if (started) setTimeout(() => started.start(address.changed), 150); // not for each letter of a word
}

/** The problems that pass the filters, each with a test of its responses, and the responses counted by mark. */
function chosen() {
  const { run, task, part, tag, verdict, outcome, sort, twins, in: scope } = address.state;
  const pattern = queryPattern();
  const bit = verdict ? store.bits[verdict] : -1;
  const isTagged = (entry, place) => !tag || tagsOf(entry.run, place).includes(tag);
  const tally = new Uint32Array(1 << Object.keys(store.bits).length);
  const rows = [];
  let responses = 0;
  for (const problem of store.problems) {
    if (part && problem.part !== part) continue;
    if (twins === (problem.isTwin ? "none" : "only")) continue;
    const inTask = problem.entries.filter((entry) => !task || entry.set === task || entry.task === task);
    const entries = run ? inTask.filter((entry) => entry.run.name === run) : inTask;
    if (!entries.length || OUTCOMES.get(outcome)?.(outcome === "disagree" ? inTask : entries) === false) continue;
    const isHit = !pattern || (scope !== "responses" && pattern.test(problem.searched));
    const before = responses;
    for (const entry of entries) {
      const hits = scan?.hits.get(entry.run);
      for (const place of entry.samples) {
        if ((!isHit && !hits?.has(place)) || !isTagged(entry, place)) continue;
        tally[entry.run.marks[place]]++;
        if (entry.run.marks[place] & bit) responses++;
      }
    }
    if (responses === before) continue;
    const hits = scan?.hits;
    const passes = (entry, place) =>
      entries.includes(entry) && entry.run.marks[place] & bit && isTagged(entry, place) && (isHit || hits.get(entry.run).has(place));
    const rank = problem.id === query() ? 0 : isHit ? 1 : 2;
    rows.push({ problem, entries, passes, isHit, responses: responses - before, key: ORDERS.get(sort)?.(entries) ?? rank });
  }
  const count = (mark) => tally.reduce((sum, number, marks) => sum + (!mark || marks & store.bits[mark] ? number : 0), 0);
  return { rows: rows.sort((first, second) => first.key - second.key), responses, count };
}

function square(entry, at, attributes) {
  const marks = marksOf(entry.run, entry.samples[at]);
  const shown = marks.includes("right") ? "right" : marks.findLast((mark) => mark in SIGNS);
  const label = `${entry.run.name}, sample ${at + 1}: ${marks.map(inWords).join(", ")}`;
  return element(`a.square.${shown}`, { title: label, "aria-label": label, ...attributes }, SIGNS[shown]);
}

const problemAddress = (problem, more) => address.with({ view: "problem", problem: problem.address, sample: "", trace: "", ...more });

function strip(entry, { problem, passes }) {
  const squares = entry.samples.slice(0, MOST_SQUARES).map((place, at) => {
    // Tab goes from problem to problem. The keyboard reaches each sample in the problem's own view.
    const made = square(entry, at, { tabindex: -1, "data-sample": `${problem.entries.indexOf(entry) + 1}.${at + 1}` });
    made.classList.toggle("dim", !passes(entry, place));
    return made;
  });
  const more = entry.samples.length - squares.length;
  const name = element("span.name", { title: entry.run.name }, element("bdi", entry.run.name));
  return element("div.strip", name, element("span.squares", squares, more > 0 && element("small", `+${more}`)));
}

function snippet({ entries, passes }) {
  const made = element("p.snippet", "\u00a0");
  const pattern = queryPattern();
  const entry = entries.find((candidate) => candidate.samples.some((place) => passes(candidate, place)));
  responseText(entry.run, entry.samples.find((place) => passes(entry, place))).then(({ trace, reply }) => {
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

function listed(row) {
  const { problem, entries } = row;
  const link = element("a.open", { href: problemAddress(problem), id: `open-${problem.address}` }, problem.id);
  const heading = element("header", highlight(link, queryPattern()), element("span.note", [entries[0].set, problem.part, problem.isTwin && "twin"].filter(Boolean).join(" · ")));
  const text = element("div.statement", heading, statement(problem), !row.isHit && snippet(row));
  const made = element("article", text, element("div.strips", entries.map((entry) => strip(entry, row))));
  made.addEventListener("click", (event) => {
    if (event.target.closest("a[href], details") || !getSelection().isCollapsed) return;
    address.go(problemAddress(problem, { sample: event.target.dataset.sample }));
  });
  return made;
}

/** A value that the address has and the report lacks is shown too, so that the controls never mislead. */
function setSelect(name, options) {
  const select = byId(name);
  const value = address.state[name] ?? "";
  if (options && select.offered !== String(options)) {
    select.replaceChildren(select.options[0], ...options.map(([choice, label]) => new Option(label ?? choice, choice)));
    select.offered = String(options);
  }
  if (![...select.options].some((option) => option.value === value)) select.append(new Option(`${value} (not here)`, value));
  select.value = value;
  select.classList.toggle("set", !!value);
  if (options) select.parentElement.hidden = options.length < 2 && !value;
}

function verdictChip(mark) {
  const sign = SIGNS[mark] && element(`span.square.${mark}`, { "aria-hidden": "true" }, SIGNS[mark]);
  return element("a.chip", { id: `verdict-${mark || "all"}`, "data-mark": mark, title: MEANINGS[mark] ?? null }, sign, inWords(mark || "all"), element("b"));
}

function drawControls(count) {
  const { run, task, verdict = "", q = "" } = address.state;
  if (!store.sets) {
    byId("verdicts").append(...["", ...Object.keys(store.bits)].map(verdictChip));
    store.sets = new Map();
    store.present = store.runs.reduce((all, run) => run.marks.reduce((some, marks) => some | marks, all), 0);
    for (const entry of store.runs.flatMap((run) => run.entries)) {
      if (!store.sets.has(entry.set)) store.sets.set(entry.set, new Set([entry.set]));
      store.sets.get(entry.set).add(entry.task);
    }
  }
  const inTask = store.problems.filter(({ entries }) => entries.some((entry) => !task || entry.set === task || entry.task === task));
  const parts = [...new Set(inTask.map((problem) => problem.part))].filter(Boolean).sort();
  setSelect("run", store.runs.map((run) => [run.name]));
  setSelect("task", [...store.sets].flatMap(([set, names]) => [...names].map((name) => [name, name === set ? name : `\u2003${name}`])));
  setSelect("part", parts.map((part) => [part]));
  setSelect("tag", store.tags.map((tag) => [tag]));
  for (const name of ["in", "outcome", "sort", "twins"]) setSelect(name);
  byId("twins").parentElement.hidden = !address.state.twins && !inTask.some((problem) => problem.isTwin);
  if (byId("search").value !== q) byId("search").value = q;
  for (const chip of byId("verdicts").children) {
    const { mark } = chip.dataset;
    const isUnknown = mark === "cut_off" && !store.runs.some((other) => other.knowsEndings && (!run || other.name === run));
    const flips = store.bits.gained | store.bits.lost;
    chip.hidden = store.bits[mark] & flips && !(store.present & flips) && mark !== verdict;
    chip.href = address.with({ verdict: mark, page: "" });
    chip.ariaCurrent = mark === verdict ? "true" : null;
    chip.lastChild.textContent = isUnknown ? "not recorded" : count(mark).toLocaleString("en");
    chip.lastChild.className = isUnknown ? "unknown" : "";
  }
  byId("clear").hidden = !["q", "run", "task", "part", "tag", "verdict", "outcome", "twins"].some((name) => address.state[name]);
}

function setLink(link, href) {
  href ? link.setAttribute("href", href) : link.removeAttribute("href");
  link.setAttribute("aria-disabled", !href);
}

function drawList() {
  keepScanning();
  const { rows, responses, count } = chosen();
  const pages = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
  const page = Math.min(Math.max(parseInt(address.state.page) || 1, 1), pages);
  const isSearching = scan && !scan.finished;
  drawControls(count);
  byId("count").textContent = rows.length || isSearching ? `${counted(rows.length, "problem")}, ${counted(responses, "response")}` : "No problem matches";
  byId("progress").textContent = isSearching ? `so far; ${Math.floor((100 * scan.done) / scan.chunks.length)}% of the responses' texts searched` : "";
  byId("unread").textContent = scan?.unread ? `${counted(scan.unread, "response")} could not be searched. ${missingTexts()}` : "";
  // A search that goes on leaves the same rows alone, or a click on one could be lost.
  const onPage = rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const drawn = JSON.stringify([address.state, onPage.map((row) => [row.problem.address, row.responses])]);
  if (byId("problems").drawn !== drawn) byId("problems").replaceChildren(...onPage.map(listed));
  byId("problems").drawn = drawn;
  for (const pager of byId("responses").querySelectorAll(".pager")) {
    const [previous, place, next] = pager.children;
    pager.hidden = pages === 1;
    place.textContent = `Page ${page} of ${pages.toLocaleString("en")}`;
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
  for (const select of byId("filters").querySelectorAll("select")) {
    select.addEventListener("change", () => address.go(address.with({ [select.id]: select.value, page: "", ...(select.id === "task" && { part: "" }) })));
  }
}
