"use strict";
// The figures at the head of the list, taken over the list's own selection as runs/scores.py takes them.
const hasMark = (run, mark) => (place) => run.marks[place] & store.bits[mark];
const rightIn = ({ entry, places }) => (places === entry.samples ? entry.right : places.filter(hasMark(entry.run, "right")).length);
const scoreIn = ({ entry, places }) => (places === entry.samples ? entry.score : mean(places.map((place) => entry.run.scores[place])));
const figure = (text) => element("b.value", text);

/** The chance that k of the samples hold a right one. */
function passAt(k, samples, right) {
  let misses = 1;
  for (let drawn = 0; drawn < k && misses > 0; drawn++) misses *= (samples - right - drawn) / (samples - drawn);
  return 1 - misses;
}

/** One problem's figure, which is NaN where its samples cannot give it. */
function valueIn(member, metric) {
  const [kind, k] = metric.split("@");
  const samples = member.places.length;
  if (kind === "score") return scoreIn(member);
  if (kind === "acc") return rightIn(member) / samples;
  if (kind === "pass" && k <= samples) return passAt(k, samples, rightIn(member));
  return kind === "maj" && samples === member.entry.samples.length ? Number(member.entry.votes[k]) : NaN;
}

function scoreFacts(members) {
  const { metric = "score" } = address.state;
  const value = mean(members.map((member) => valueIn(member, metric)));
  const responses = sum(members.map(({ places }) => places.length));
  return [
    !Number.isNaN(value) && [metric === "acc" ? "full marks " : `${metric} `, figure(percent(value)), ` on ${counted(members.length, "problem")}`],
    [`${inFigures(sum(members.map(rightIn)))} of ${counted(responses, "response")} right`],
  ];
}

/** The share that the verdict and the ending leave, and how many of those were cut off or failed. */
function shareFact(members, run) {
  const { verdict, ending, change } = address.state;
  if (change && members[0].base) return [`listed below: ${inFigures(members.filter(({ listed }) => listed.length).length)} of these problems (${CHANGES[change] ?? change})`];
  if (!(verdict || ending)) return null;
  // A share of cut-off responses, or of decoys, is among those of which that is known.
  const isKnown = ({ entry }) => (place) => (verdict === "decoy" ? !entry.problem.isTwin : verdict !== "cut_off" || run.hasEndings[place]);
  const shares = members.map((member) => member.listed.length / member.places.filter(isKnown(member)).length).filter(Number.isFinite);
  const listed = members.flatMap((member) => member.listed);
  const overlaps = ["no_answer", "cut_off", "failed"].filter((mark) => mark !== verdict && mark !== ending)
    .map((mark) => [listed.filter(hasMark(run, mark)).length, inWords(mark)]).filter(([number]) => number);
  const also = overlaps.length ? `, of which ${overlaps.map((pair) => pair.join(" ")).join(" and ")}` : "";
  return shares.length > 0 && [`${inFigures(listed.length)} listed (`, element("b.share", percent(mean(shares))), `%)${also}`];
}

function changeFact(members) {
  const { since, against } = address.state;
  const change = mean(members.map((member) => scoreIn(member) - member.base.score));
  const before = percent(mean(members.map(({ base }) => base.score)));
  return ["change ", element("b.change", percent(change, true)), ` from ${before} ${since ? `on the ${since}` : `by ${against}`}`];
}

/** A line for each run. Twins have a line of their own, since they count in no score. */
function drawFigures(scope) {
  const isOneTask = address.state.version || scope.every(({ entry }) => entry.set === scope[0].entry.set);
  const byRun = Map.groupBy(isOneTask || address.state.run ? scope : [], ({ entry }) => entry.run);
  const lines = store.runs.flatMap((run) => [false, true].map((isTwin) => {
    const members = (byRun.get(run) ?? []).filter(({ entry }) => entry.problem.isTwin === isTwin);
    if (!members.length) return null;
    const facts = [members[0].base && isOneTask && changeFact(members), ...scoreFacts(members).slice(isOneTask ? 0 : 1), shareFact(members, run)];
    const name = element("span.name", element("bdi", run.name), isTwin && element("span.tag", "twins"));
    return element("p", name, facts.filter(Boolean).map((fact) => element("span", fact)));
  }));
  byId("figures").replaceChildren(...lines.filter(Boolean));
}
