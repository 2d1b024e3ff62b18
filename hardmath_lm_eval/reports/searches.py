"""A search's result in words, as a table and as a plot."""

import textwrap
from collections import Counter
from typing import Any

from ..util.statistics import Estimate
from .tables import Cell, Table, cell_text


def _word(search: dict[str, Any]) -> str:
    return "strong" if search["settings"]["strongest"] else "weak"


def findings_table(search: dict[str, Any]) -> Table:
    rows: list[list[Cell]] = [
        [
            f["kind"],
            f["problems"],
            Estimate(f["score"], f["low"], f["high"], f["problems"]),
            "yes" if f["stands_out"] else "no",
        ]
        for f in search["findings"]
    ]
    count = sum(finding["stands_out"] for finding in search["findings"])
    verdict = (
        f"{count} {'kind stands' if count == 1 else 'kinds stand'} out as {_word(search)}"
        if count
        else f"No kind stands out as {_word(search)}"
    )
    note = (
        f"{verdict} against the space's average of {cell_text(Estimate(**search['average']))}. "
        f"Figures are in percent, with 95% intervals, from new problems at the end of "
        f"{search['queries']:,} queries."
    )
    title = f"The {_word(search)}est of {search['kinds']:,} kinds of {search['settings']['space']['name']}"
    return Table(title, ["kind", "problems", "score", "stands out"], rows, note)


def failing_examples(search: dict[str, Any]) -> list[str]:
    """One for each finding that has any."""
    lines = []
    for finding in search["findings"]:
        failures = (
            row for row in search["confirmation"] if row["kind"] == finding["kind"] and row["score"] < 1
        )
        if row := next(failures, None):
            answer = textwrap.shorten(row["answer"] or "none", 100)
            lines += [
                "",
                f"A failure on {row['kind']}:",
                f"  {' '.join(row['problem'].split())}",
                f"  Answer: {answer} ({row['reason']})",
            ]
    return lines


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _what_they_share(search: dict[str, Any], found: list[str]) -> str:
    word, traits = _word(search), search.get("shared", {}).get("traits")
    if len(found) == 1:
        return f"The one {word} spot is this kind: {found[0]}."
    if "shared" not in search:
        return f"Repeat the search's command to see what the {len(found)} {word} spots share."
    if not traits:
        return f"The {len(found)} {word} spots share no trait that sets them apart from the other kinds."
    others = search["shared"]["kinds"] - len(found)
    rest = (
        f"So {'does' if others == 1 else 'do'} {others:,} of the {search['kinds'] - len(found):,} "
        "other kinds, which this search did not single out."
        if others
        else "No other kind does."
    )
    return f"What the {len(found)} {word} spots share: each has {_listed(traits)}. {rest}"


def _how_it_fails(failures: list[dict[str, Any]]) -> str:
    def way(row: dict[str, Any]) -> str:
        if row["answer"] is None:
            return "ran out of tokens" if row["finish_reason"] == "length" else "gave no final answer"
        return "gave an answer that is partly right" if row["score"] else "gave a wrong answer"

    ways = Counter(map(way, failures)).most_common()
    advice = " Try a higher --max-tokens before you blame the mathematics." * (
        ways[0][0] == "ran out of tokens"
    )
    counts = _listed([f"{count} {name}" for name, count in ways])
    return f"Of the {len(failures)} responses there that fell short, {counts}.{advice}"


def conclusion(search: dict[str, Any]) -> str:
    """What the kinds that stand out have in common, and how the model fails on them."""
    found = [finding["kind"] for finding in search["findings"] if finding["stands_out"]]
    if not found:
        return (
            f"This search found no {_word(search)} spot: no kind is clearly apart from the average of "
            f"{100 * search['average']['value']:.0f}%. A larger --budget could show a smaller gap."
        )
    failures = [row for row in search["confirmation"] if row["kind"] in found and row["score"] < 1]
    if search["settings"]["strongest"] or not failures:
        return _what_they_share(search, found)
    return f"{_what_they_share(search, found)} {_how_it_fails(failures)}"


def draw(search: dict[str, Any], figure: Any) -> None:
    axes, findings, average = figure.subplots(), search["findings"], search["average"]
    axes.axvspan(100 * average["low"], 100 * average["high"], color="0.88", label="average of the space")
    axes.axvline(100 * average["value"], color="0.4")
    for place, finding in enumerate(findings):
        colour = "tab:red" if finding["stands_out"] else "tab:blue"
        axes.plot([100 * finding["low"], 100 * finding["high"]], [place, place], color=colour)
        axes.plot(100 * finding["score"], place, "o", color=colour, clip_on=False)
    labels = [textwrap.fill(finding["kind"], 48, max_lines=3) for finding in findings]
    axes.set_yticks(range(len(findings)), labels, fontsize=8)
    axes.set(xlabel="score on new problems, %", xlim=(0, 100), ylim=(len(findings) - 0.5, -0.5))
    figure.legend(loc="outside upper right", frameon=False)
