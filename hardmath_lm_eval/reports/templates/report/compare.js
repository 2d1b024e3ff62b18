"use strict";
// Two runs on the problems that they share. The tests are page_data.py's, and the rest is counted from the lists.
function comparedRow(pair, { task, change: [value, low, high], p, adjusted, isReal }) {
  const state = { view: "responses", ...pair, task };
  // As in a score, twins count only where a set has nothing else.
  if (select(state).scope.some(({ entry }) => !entry.problem.isTwin)) state.twins = "none";
  const { scope } = select(state);
  const link = (more, ...content) => element("a", { href: address.of({ ...state, ...more }) }, content);
  const moved = (change) => {
    const number = scope.filter((member) => changeOf(member) === change).length;
    return number ? link({ change }, inFigures(number)) : "0";
  };
  const verdict = !isReal ? element("span.tag", "may be chance") : value > 0 ? element("span.tag.right", "real gain") : element("span.tag.wrong", "real loss");
  const cells = [
    link({}, element("b", percent(value, true)), " ", element("small", `[${percent(low, true)}, ${percent(high, true)}]`)),
    verdict,
    moved("up"),
    moved("down"),
    percent(mean(scope.map(({ base }) => base.score))),
    percent(mean(scope.map(scoreIn))),
    inFigures(scope.length),
    ...[p, adjusted].map((chance) => (chance < 0.001 ? "< 0.001" : chance.toPrecision(2))),
  ];
  return element("tr", element("td.text", task.split(/(?<=_)/).flatMap((piece) => [piece, element("wbr")])), cells.map((cell) => element("td", cell)));
}

function comparedPair() {
  const names = [...byId("compared-run").options].map((option) => option.value);
  const against = address.state.against ?? names.find((name) => name !== address.state.run);
  return { against, run: address.state.run ?? names.find((name) => name !== against) };
}

function drawComparison() {
  const pair = comparedPair();
  const tasks = store.changes.find(({ against, run }) => against === pair.against && run === pair.run)?.tasks;
  for (const name of ["against", "run"]) byId(`compared-${name}`).value = pair[name];
  byId("swap").href = address.with({ against: pair.run, run: pair.against });
  byId("compared").hidden = !tasks?.length;
  byId("compared").querySelector("tbody").replaceChildren(...(tasks ?? []).map((task) => comparedRow(pair, task)));
  const real = (sign) => tasks.filter(({ isReal, change }) => isReal && Math.sign(change[0]) === sign).map(({ task }) => task);
  const said = tasks && [["better", real(1)], ["worse", real(-1)]].filter(([, names]) => names.length);
  const listing = new Intl.ListFormat("en");
  byId("conclusion").textContent = !tasks ? "Choose two different runs of this report."
    : !tasks.length ? "These runs share no problem."
    : !said.length ? `These problems cannot tell ${pair.run} from ${pair.against}.`
    : `Against ${pair.against}, ${pair.run} is ${said.map(([way, names]) => `${way} on ${listing.format(names)}`).join("; it is ")}.`;
}

for (const name of ["against", "run"]) {
  byId(`compared-${name}`)?.addEventListener("change", ({ target }) => address.go(address.with({ ...comparedPair(), [name]: target.value })));
}
