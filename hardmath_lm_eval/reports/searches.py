"""A search's result in words, as a table and as a plot."""

import textwrap
from collections import Counter
from typing import Any

from ..util.statistics import Estimate
from .tables import Cell, Table, cell_text, listed

_CUT_OFF = "ran out of tokens"


def _word(search: dict[str, Any]) -> str:
    return "strong" if search["settings"]["strongest"] else "weak"


def findings_table(search: dict[str, Any]) -> Table:
    rows: list[list[Cell]] = [
        [
            finding["kind"],
            finding["problems"],
            Estimate(finding["score"], finding["low"], finding["high"], finding["problems"]),
            "yes" if finding["stands_out"] else "no",
        ]
        for finding in search["findings"]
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


def _what_they_share(search: dict[str, Any], spots: list[str]) -> str:
    word, traits = _word(search), search.get("shared", {}).get("traits")
    if len(spots) == 1:
        return f"The one {word} spot is this kind: {spots[0]}."
    if "shared" not in search:
        return f"Repeat the search's command to see what the {len(spots)} {word} spots share."
    if not traits:
        return f"The {len(spots)} {word} spots share no trait that sets them apart from the other kinds."
    others = search["shared"]["kinds"] - len(spots)
    rest = (
        f"So {'does' if others == 1 else 'do'} {others:,} of the {search['kinds'] - len(spots):,} "
        "other kinds, which this search did not single out."
        if others
        else "No other kind does."
    )
    return f"What the {len(spots)} {word} spots share: each has {listed(traits)}. {rest}"


def _how_it_fails(failures: list[dict[str, Any]]) -> str:
    def way(row: dict[str, Any]) -> str:
        if row["answer"] is None:
            return _CUT_OFF if row["finish_reason"] == "length" else "gave no final answer"
        return "gave an answer that is partly right" if row["score"] else "gave a wrong answer"

    ways = Counter(map(way, failures)).most_common()
    counts = listed([f"{count} {name}" for name, count in ways])
    sentence = f"Of the {len(failures)} responses there that fell short, {counts}."
    if ways[0][0] == _CUT_OFF:
        return f"{sentence} Try a higher --max-tokens before you blame the mathematics."
    return sentence


def conclusion(search: dict[str, Any]) -> str:
    """What the kinds that stand out have in common, and how the model fails on them."""
    spots = [finding["kind"] for finding in search["findings"] if finding["stands_out"]]
    if not spots:
        return (
            f"This search found no {_word(search)} spot: no kind is clearly apart from the average of "
            f"{100 * search['average']['value']:.0f}%. A larger --budget could show a smaller gap."
        )
    failures = [row for row in search["confirmation"] if row["kind"] in spots and row["score"] < 1]
    if search["settings"]["strongest"] or not failures:
        return _what_they_share(search, spots)
    return f"{_what_they_share(search, spots)} {_how_it_fails(failures)}"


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
