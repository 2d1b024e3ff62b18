"use strict";
// Which responses an address stands for. The list, its counts and the figures at its head all come from here.
const bestOf = (entries, value) => entries.reduce((best, entry) => Math.max(best, value(entry)), -Infinity);
const OUTCOMES = new Map(Object.entries({
  disagree: (entries) => entries.some((entry) => entry.right) && entries.some((entry) => !entry.right),
  unsteady: (entries) => entries.some((entry) => entry.right && entry.right < entry.samples.length),
  unsolved: (entries) => entries.every((entry) => !entry.right),
  solved: (entries) => entries.every((entry) => entry.right === entry.samples.length),
}));
// What is least comes first.
const ORDERS = new Map(Object.entries({
  hardest: (entries) => mean(entries.map((entry) => entry.score)),
  easiest: (entries) => -mean(entries.map((entry) => entry.score)),
  spread: (entries) => -bestOf(entries, (entry) => entry.score) - bestOf(entries, (entry) => -entry.score),
  longest: (entries) => -bestOf(entries, ({ run, samples }) => bestOf(samples, (place) => run.tokens[place])),
}));

/** Where a set and a task share a name, it stands for the set. */
const isInTask = (entry, task) => !task || entry.set === task || (entry.task === task && !entry.run.sets.has(task));

/** What an entry is set against: another version of its problem, or another run's samples of it. */
function baseOf(entry, { since, against }) {
  if (since) return entry.versions?.find((other) => other.version === since);
  return entry.problem.entries.find(({ run, set }) => run.name === against && (set === entry.set || !run.sets.has(entry.set)));
}

const changeOf = ({ entry, base }) => (Math.abs(entry.score - base.score) < 1e-12 ? "same" : entry.score > base.score ? "up" : "down");

function endingOf(marks) {
  return marks & store.bits.cut_off ? "cut_off" : marks & store.bits.failed ? "failed" : "other";
}

function entriesOf(problem, { task, part, twins, version, subset }) {
  if (twins === (problem.isTwin ? "none" : "only")) return [];
  const all = version ? problem.paired.filter((entry) => entry.version === version && (!subset || entry.subsets.includes(subset))) : problem.entries;
  return all.filter((entry) => isInTask(entry, task) && (!part || entry.part === part));
}

/**
 * `scope` is what a figure is taken over: each entry with those of its samples that pass the filters.
 * `rows` are the problems to list, which the verdict, the ending and the change narrow further.
 */
function select(state) {
  const { run, tag, verdict, ending, change, outcome, sort, since, against } = state;
  const text = (state.q ?? "").trim();
  const pattern = text && patternOf(text);
  const bit = verdict ? store.bits[verdict] : -1;
  const isPaired = !!(since || against);
  const [scope, rows] = [[], []];
  const tally = new Uint32Array(1 << Object.keys(store.bits).length); // of each set of marks
  for (const problem of store.problems) {
    const inTask = entriesOf(problem, state);
    const entries = inTask.filter((entry) => (!run || entry.run.name === run) && (!isPaired || baseOf(entry, state)));
    if (!entries.length || OUTCOMES.get(outcome)?.(outcome === "disagree" ? inTask : entries) === false) continue;
    const isHit = !pattern || (state.in !== "responses" && pattern.test(problem.searched));
    if (!isHit && !entries.some(({ run }) => scan?.hits.get(run).size)) continue;
    const listed = [];
    for (const entry of entries) {
      const { marks } = entry.run;
      const hits = scan?.hits.get(entry.run);
      const places = isHit && !tag ? entry.samples : entry.samples.filter((place) => (isHit || hits?.has(place)) && (!tag || tagsOf(entry.run, place).includes(tag)));
      if (!places.length) continue;
      const member = { entry, places, listed: [], base: isPaired && baseOf(entry, state) };
      scope.push(member);
      if (isPaired && change && changeOf(member) !== change) continue;
      const ended = ending ? places.filter((place) => endingOf(marks[place]) === ending) : places;
      for (const place of ended) tally[marks[place]]++;
      member.listed = verdict ? ended.filter((place) => marks[place] & bit) : ended;
      if (member.listed.length) listed.push(member);
    }
    if (!listed.length) continue;
    const rank = problem.id === text ? 0 : isHit ? 1 : 2;
    const largestFirst = isPaired && change ? -bestOf(listed, ({ entry, base }) => Math.abs(entry.score - base.score)) : 0;
    const responses = sum(listed.map((member) => member.listed.length));
    rows.push({ problem, entries, listed, isHit, responses, key: ORDERS.get(sort)?.(entries) ?? rank + largestFirst / 2 });
  }
  const count = (mark) => sum(tally.map((number, marks) => (!mark || marks & store.bits[mark] ? number : 0)));
  return { scope, rows: rows.sort((first, second) => first.key - second.key), count };
}

const isListed = (row, entry, place) => !!row?.listed.some((member) => member.entry.run === entry.run && member.listed.includes(place));
