"use strict";
// One problem, with every run's responses side by side, or else each of its versions.
const MOST_ANSWERS = 6; // shown before the rest are folded
const RULED_BY = { person: "a person", judge: "a model as judge", key: "the rules, against a corrected key", edit: "an edit to the file" };
const tag = (mark, more = "") => element(`span.tag.${mark}`, { title: MEANINGS[mark] }, inWords(mark) + more);
const field = (label, content) => element("div.field", element("span.label", label), content);
const written = (text) => (address.state.raw ? highlight(element("div.prose.raw", text), queryPattern()) : prose(text, queryPattern()));
const writtenAnswer = (text) => (address.state.raw ? element("div.prose.raw", text) : answer(text));
const writtenRemark = (text) => (address.state.raw ? element("div.prose.raw", text) : remark(text));

function copyButton(label, text) {
  const button = element("button.small.screen", label);
  button.addEventListener("click", () => copy(text(), button));
  return button;
}

/** A long text scrolls in a box of its own, which starts at the search's first hit. */
function scrolling(label, text) {
  const box = element("div.scrolling", { tabindex: 0, role: "region", "aria-label": label }, written(text));
  const pattern = queryPattern();
  if (!pattern?.test(text)) return box;
  const blocks = [...box.querySelectorAll(".waiting")];
  const at = blocks.findIndex((block) => pattern.test(block.textContent));
  if (at >= 0) blocks.slice(Math.max(0, at - 1), at + 1).forEach((block) => block.typeset()); // so that the hit stays put
  const jump = new ResizeObserver(() => {
    if (!box.clientHeight) return;
    const hit = box.querySelector("mark, .hit");
    if (hit) box.scrollTop += hit.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3;
    jump.disconnect();
  });
  jump.observe(box);
  return box;
}

function sampleAddress(column, at) {
  const others = address.listIn("sample").filter((pair) => parseInt(pair) !== column);
  return address.with({ sample: [...others, `${column}.${at + 1}`].join(",") });
}

/** The sample that the address names, or else the first that passes the filters. */
function sampleShown(entry, column, row) {
  const named = address.listIn("sample").find((pair) => parseInt(pair) === column)?.split(".")[1] - 1;
  return named in entry.samples ? named : Math.max(0, entry.samples.findIndex((place) => isListed(row, entry, place)));
}

function foldedTrace(trace, column) {
  const label = `Reasoning trace, ${counted(trace.length, "character")}${queryPattern()?.test(trace) ? ", with a match" : ""}`;
  const made = element("details.trace", element("summary", { id: `trace-${column}` }, label));
  const fill = () => made.children.length === 1 && made.append(scrolling("Reasoning trace", trace));
  if ((made.open = address.listIn("trace").includes(String(column)))) fill();
  made.addEventListener("toggle", () => {
    if (!made.isConnected || made.open === address.listIn("trace").includes(String(column))) return;
    fill();
    const others = address.listIn("trace").filter((listed) => listed !== String(column));
    address.go(address.with({ trace: [...others, ...(made.open ? [column] : [])].join(",") }), { replace: true });
  });
  return made;
}

function responseBody(run, place, column) {
  const made = element("div.response", { "aria-busy": "true" }, element("p.note", "Loading…"));
  made.loaded = responseText(run, place).then(({ trace, reply }) => {
    const button = copyButton("Copy response", () => trace + reply);
    const empty = element("p.note", trace ? "Nothing follows the trace." : "The response is empty.");
    made.replaceChildren(...[trace && foldedTrace(trace, column), reply.trim() ? scrolling("Response", reply) : empty, button].filter(Boolean));
  }, () => made.replaceChildren(element("p.warning", missingTexts()))).then(() => made.removeAttribute("aria-busy"));
  return made;
}

function columnBody(entry, column, at) {
  const { run, samples } = entry;
  const place = samples[at];
  const given = store.words[run.answers[place]];
  const tags = marksOf(run, place).map((mark) => tag(mark, mark === "partial" ? ` ${run.scores[place].toFixed(2)}` : ""));
  const facts = [samples.length > 1 && `sample ${at + 1}`, run.tokens[place] !== null && counted(run.tokens[place], "token")];
  facts.push(run.costs[place] && `$${run.costs[place].toLocaleString("en", { maximumSignificantDigits: 2 })}`);
  facts.push(...tagsOf(run, place).filter((tag) => !entry.problem.tags.includes(tag)));
  const [ruler, byRules] = run.rulings[place] ?? [];
  const link = copyButton("Copy link", () => address.whole(sampleAddress(column, at)));
  return element(
    "div",
    element("div.verdict", tags, element("span.note", facts.filter(Boolean).join(" · ")), link),
    given !== null && field("Answer", writtenAnswer(given)),
    field("Why", element("div.reason", writtenRemark(store.words[run.reasons[place]]))),
    ruler && field("Ruled by", element("div.reason", RULED_BY[ruler], byRules && `. By the rules alone: ${inWords(byRules)}.`)),
    responseBody(run, place, column),
  );
}

/** Only a column whose sample has changed is drawn again, so the others keep their place. */
function drawColumn(section, entry, column, row) {
  const at = sampleShown(entry, column, row);
  const isTwice = entry.problem.entries.filter((other) => other.run === entry.run).length > 1;
  const squares = entry.samples.map((_, number) =>
    square(entry, number, { id: `sample-${column}-${number}`, href: sampleAddress(column, number), "data-replace": "", "aria-current": number === at ? "true" : null }));
  const several = squares.length > 1;
  const name = element("h3", entry.run.name + (isTwice ? ` (${entry.task})` : ""));
  const heading = element("header", name, several && element("span.note", `${entry.right} of ${squares.length} right`), several && element("div.squares", squares));
  const [oldHeading, oldBody] = [...section.children].slice(-2);
  oldHeading.replaceWith(heading);
  if (section.at !== at) oldBody.replaceWith(columnBody(entry, column, at));
  section.ariaCurrent = parseInt(address.listIn("sample").at(-1)) === column ? "true" : null;
  section.at = at;
}

/** Each answer as read, with who gave it. Many runs with one wrong answer may mean that the truth is wrong. */
function answersGiven(problem) {
  const groups = new Map();
  for (const { run, samples } of problem.entries) {
    for (const place of samples) {
      const [word, status] = [run.answers[place], marksOf(run, place)[0]];
      const group = groups.get(word + status) ?? { given: store.words[word], status, total: 0, runs: new Map() };
      group.total += 1;
      group.runs.set(run.name, (group.runs.get(run.name) ?? 0) + 1);
      groups.set(word + status, group);
    }
  }
  const all = [...groups.values()].sort((first, second) => second.total - first.total);
  if (all.length === 1 && all[0].total === 1) return null;
  const line = ({ given, status, total, runs }) => {
    const names = [...runs].map(([name, times]) => (times > 1 ? `${name} ×${times}` : name)).join(", ");
    return element("div.given", element("b", `${total}×`), element("span", tag(status)), given === null ? element("span") : writtenAnswer(given), element("span.note", store.runs.length > 1 && names));
  };
  const rest = all.slice(MOST_ANSWERS);
  const folded = element("details", element("summary", counted(rest.length, "rarer answer")));
  folded.addEventListener("toggle", () => folded.append(...rest.map(line)), { once: true });
  return element("section.card", element("h3", "Answers given"), all.slice(0, MOST_ANSWERS).map(line), rest.length > 0 && folded);
}

function keyField(label, key, meaning) {
  return key && element("div.field.key", element("span.label", label), element("div", writtenAnswer(key), element("p.note", meaning)));
}

function question(problem) {
  const text = problem.text ? written(problem.text) : element("p.note", "The file does not give this problem's text.");
  return [
    text,
    element("div.truth", element("span.label", "Truth"), writtenAnswer(problem.truth)),
    keyField("Key", problem.publishedKey, "The answer that the set's authors published (published_key). It decides no score: responses are graded against the truth."),
    keyField("Decoy", problem.decoy, "What the standard method gives, which is wrong here."),
  ];
}

/** It leads to the problem's versions side by side, or back from them. */
function versionsLink(problem, isPaired) {
  const own = problem.paired.find((entry) => entry.run.name === address.state.run) ?? problem.paired[0];
  const state = { view: "problem", problem: problem.address, run: address.state.run, version: !isPaired && own?.version };
  const others = own?.versions.filter((entry) => entry !== own).map((entry) => entry.version).join(" and ");
  return own && element("a.button.small.screen", { id: "versions", href: address.of(state) }, isPaired ? "This version alone" : `Side by side with the ${others}`);
}

function problemCard(problem, isPaired) {
  const { set, part } = problem.entries[0];
  const facts = [set, part, ...problem.tags.filter((tag) => !tag.endsWith(`: ${part}`))].filter(Boolean);
  const title = element("div.title", element("h1", problem.id, " ", twinTag(problem)), versionsLink(problem, isPaired));
  return element("section.card.question", title, element("div.note.facts", facts.map(writtenRemark)), isPaired ? [] : question(problem));
}

/** The chosen run comes first, after the run that it is set against. Versions stand under their texts. */
function layOut(problem, entries) {
  const { run, against } = address.state;
  const isPaired = entries !== problem.entries;
  const columns = entries.map((entry, at) => {
    const asked = isPaired && element("div.asked", element("h2", entry.version), question(entry.problem));
    return element("section.card.column", { tabindex: -1, id: `column-${at + 1}` }, asked, element("header"), element("div"));
  });
  const rank = (column) => [run, against].indexOf(entries[columns.indexOf(column)].run.name);
  const side = element(isPaired ? "div.columns.versions" : "div.columns", [...columns].sort((first, second) => rank(second) - rank(first)));
  if (isPaired) side.style.setProperty("--versions", entries[0].versions.length);
  return element("div", problemCard(problem, isPaired), !isPaired && answersGiven(problem), side);
}

function drawProblem() {
  keepScanning();
  const { problem: id, raw, run, version, against } = address.state;
  const { rows } = select(address.state);
  const problem = store.problems.find((candidate) => candidate.address === id);
  const at = rows.findIndex((row) => row.problem === problem);
  const page = at < 0 ? address.state.page : at >= PAGE_SIZE && Math.floor(at / PAGE_SIZE) + 1;
  const [previous, place, next] = byId("problem").querySelector(".pager").children;
  setLink(byId("back"), address.with({ view: "responses", problem: "", sample: "", trace: "", page }));
  setLink(previous, at > 0 && problemAddress(rows[at - 1].problem));
  setLink(next, at + 1 < rows.length && problemAddress(rows[at + 1].problem));
  place.textContent = at < 0 ? "Not in the list" : `Problem ${inFigures(at + 1)} of ${inFigures(rows.length)}`;
  byId("raw").checked = !!raw;
  const body = byId("problem-body");
  const drawn = JSON.stringify([id, raw, run, version, against, query()]);
  const entries = problem ? columnsOf(problem) : [];
  if (body.drawn !== drawn) body.replaceChildren(problem ? layOut(problem, entries) : element("p.warning", `This report has no problem with the id ${id ?? ""}.`));
  body.drawn = drawn;
  entries.forEach((entry, number) => drawColumn(byId(`column-${number + 1}`), entry, number + 1, rows[at]));
}
