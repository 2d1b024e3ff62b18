"use strict";
// Two runs on the problems that they share. The tests are runs/pairwise.py's, and the counts are the lists'.

/** The average has no task, and no list. */
function comparedRow(pair, { task, change: [value, low, high, problems], from, to, p, adjusted, isReal }) {
  const state = { view: "responses", ...pair, task };
  // As in a score, twins count only where a set has nothing else.
  if (task && select(state).scope.some(({ entry }) => !entry.problem.isTwin)) state.twins = "none";
  const link = (more, ...content) => element(task ? "a" : "span", { href: task ? address.of({ ...state, ...more }) : null }, content);
  const scope = task && select(state).scope;
  const moved = (change) => {
    const number = scope?.filter((member) => changeOf(member) === change).length;
    return number ? link({ change }, inFigures(number)) : String(number ?? "");
  };
  const verdict = !isReal ? element("span.tag", "may be chance") : value > 0 ? element("span.tag.right", "real gain") : element("span.tag.wrong", "real loss");
  const cells = [
    link({}, element("b", percent(value, true)), " ", element("small", `[${percent(low, true)}, ${percent(high, true)}]`)),
    verdict,
    moved("up"),
    moved("down"),
    percent(from),
    percent(to),
    inFigures(problems),
    ...[p, adjusted].map((chance) => (chance < 0.001 ? "< 0.001" : chance.toPrecision(2))),
  ];
  const name = (task ?? "Average").split(/(?<=_)/).flatMap((piece) => [piece, element("wbr")]);
  return element("tr", element("td.text", name), cells.map((cell) => element("td", cell)));
}

/** An apostrophe keeps a sheet from running a task's name. */
function comparedCsv() {
  const quoted = (cell) => `"${cell.textContent.replace(/^(?=\s*[=+\-@])/, cell.cellIndex ? "" : "'").replaceAll('"', '""')}"`;
  return [...byId("compared").querySelectorAll("tr")].map((row) => `${[...row.cells].map(quoted)}\n`).join("");
}

function comparedPair() {
  const names = [...byId("compared-run").options].map((option) => option.value);
  const against = address.state.against ?? names.find((name) => name !== address.state.run);
  return { against, run: address.state.run ?? names.find((name) => name !== against) };
}

function drawComparison() {
  const pair = comparedPair();
  const { tasks, average } = store.changes.find(({ against, run }) => against === pair.against && run === pair.run) ?? {};
  for (const name of ["against", "run"]) byId(`compared-${name}`).value = pair[name];
  byId("swap").href = address.with({ against: pair.run, run: pair.against });
  byId("compared").hidden = !tasks?.length;
  byId("compared").querySelector("tbody").replaceChildren(...[average, ...tasks ?? []].filter(Boolean).map((task) => comparedRow(pair, task)));
  const real = (sign) => [average, ...tasks].filter((row) => row?.isReal && Math.sign(row.change[0]) === sign).map(({ task }) => task ?? "average");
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
byId("compared-link")?.addEventListener("click", ({ target }) => copy(address.whole(address.with(comparedPair())), target));
byId("compared-csv")?.addEventListener("click", ({ target }) => copy(comparedCsv(), target));
