"""Runs against a baseline on the same problems: how far they differ, whether by chance, and where."""

from collections.abc import Sequence

from ..runs import comparison
from ..runs.run import Run
from .summary import caveats
from .tables import INDENT, Cell, Table

_HEADERS = [
    *("set", "problems", "first", "second", "change", "p", "adjusted p", "real"),
    *("detectable", "up", "down"),
]
_NOTE = (
    "In percent, paired by problem, with 95% intervals. Adjusted p is corrected for the number of tests "
    "(Holm), and a change is real if it is under 0.05. Detectable is the true change that this many problems "
    "would show four times in five. Up and down count the problems that flipped."
)


def differences(baseline: Run, others: Sequence[Run]) -> list[Table]:
    gaps, tables = comparison.differences(baseline, others), []
    for run in others:
        rows: list[list[Cell]] = [
            [
                gap.task if gap.part is None else INDENT + gap.part,
                *(gap.change.problems, gap.first, gap.second, gap.change),
                *(f"{gap.p_value:.2g}", f"{gap.adjusted:.2g}", "yes" if gap.is_real else "no"),
                *(gap.detectable, gap.up, gap.down),
            ]
            for gap in gaps
            if gap.run is run
        ]
        explanation = _NOTE if run is others[-1] else ""
        note = " ".join([explanation, *caveats(baseline), *caveats(run)]).strip()
        tables.append(Table(f"{baseline.name} against {run.name}", _HEADERS, rows, note))
    return tables


def flips(baseline: Run, run: Run, most: int) -> Table:
    flipped, within_noise = comparison.changes(baseline, run)
    rows: list[list[Cell]] = [
        [
            first.label,
            before,
            after,
            *((text or "-")[:40] for text in (first.verdict.answer, second.verdict.answer, first.item.truth)),
        ]
        for first, second, before, after in flipped[:most]
    ]
    headers = ["problem", "first", "second", "first answer", "second answer", "truth"]
    notes = [f"The largest {most} of {len(flipped)}; --flips lists more."] if len(flipped) > most > 0 else []
    if within_noise:
        problems = "other problems" if flipped else "problems"
        notes.append(
            f"In {run.name}, {within_noise:,} {problems} changed by no more than sampling explains. "
            "More --samples would tell."
        )
    return Table(f"Problems that flipped in {run.name}", headers, rows, " ".join(notes))
