"""Check the deep families against numerics and their own rule, and time them.

    python scripts/deep_figures.py [--count 100] [FAMILY ...]

Exits 1 if a figure is past its limit. Costs are CPU time over that of an `ode` problem, and of loading
`hardmath_fresh`, in the same run.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from statistics import fmean
from typing import Any

from hardmath_lm_eval import generate, load
from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.benchmarks.cache import Row
from hardmath_lm_eval.families.deep import DEEP_FAMILIES
from hardmath_lm_eval.families.deep.problem import DEPTHS
from hardmath_lm_eval.families.deep.rule import read_term
from hardmath_lm_eval.families.generation.deep import DeepRows

# Each figure's limits, from and to.
LIMITS = {
    "dropped": (0, 0),
    "worst error": (0, 0.003),
    "own solution": (1, 1),
    "decoy": (0, 0),
    "another's solution": (0, 0.1),
    "best constant": (0, 0.1),
    "distinct in any 30": (24, 30),
    "cost": (0, 10),
}
_CONSTANTS = 5  # answers that are tried on every problem


def box(answer: str) -> str:
    return rf"\boxed{{{answer}}}"


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def fewest_distinct(rows: Sequence[Row], among: int) -> int:
    """In the worst choice of so many rows."""
    counts = sorted(Counter(row["answer"] for row in rows).values(), reverse=True)
    return next((place for place in range(len(counts)) if sum(counts[:place]) >= among), len(counts))


def best_constant(rows: Sequence[Row]) -> float:
    """The answers that most others are near are graded on all."""
    rule = DEEP_FAMILIES[rows[0]["family"]].problem.rule
    terms = [read_term(row["answer"], rule) for row in rows]
    near = {
        row["answer"]: sum(not rule.fault(term, other, tolerance=0.02) for other in terms)
        for row, term in zip(rows, terms, strict=True)
    }
    guesses = [*sorted(near, key=near.__getitem__)[-_CONSTANTS:], "0", "1"]
    return max(fmean(item_of(row).grade(box(guess)).score for row in rows) for guess in guesses)


def figures(family: str, depth: int, count: int, unit: float) -> dict[str, float]:
    """A row that numerics would drop is counted, and not replaced."""
    source = DeepRows(family, 0, "test", depth)
    rows, seconds = timed(
        lambda: [row for cases in islice(source.cases(), count) for row in source.checked(cases)]
    )
    items = [item_of(row) for row in rows]
    measured = {
        "dropped": count - len(rows),
        "worst error": max(row["checks"][0]["error"] for row in rows),
        "own solution": fmean(
            item.grade(row["solution"]).score for item, row in zip(items, rows, strict=True)
        ),
        "another's solution": fmean(
            item.grade(rows[at - 1]["solution"]).score for at, item in enumerate(items)
        ),
        "best constant": best_constant(rows),
        "cost": seconds / count / unit,
    }
    if depth:
        verdicts = [item.grade(box(item.tags["decoy"])) for item in items]
        measured["decoy"] = fmean(verdict.score or not verdict.gave_decoy for verdict in verdicts)
        measured |= {"distinct in any 30": fewest_distinct(rows, 30)} if count >= 30 else {}
    return measured


def faults(measured: dict[str, float]) -> Iterator[str]:
    return (name for name, value in measured.items() if not LIMITS[name][0] <= value <= LIMITS[name][1])


def loading_ratio() -> float:
    def seconds(config: str) -> float:
        return min(timed(lambda: load("hardmath", config))[1] for _ in range(6))

    return seconds("deep") / seconds("fresh")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("families", nargs="*", default=list(DEEP_FAMILIES), metavar="FAMILY")
    parser.add_argument("--count", type=int, default=100, help="problems a family and depth")
    options = parser.parse_args()
    if unknown := set(options.families) - DEEP_FAMILIES.keys():
        parser.error(f"There is no {min(unknown)}. Choose from: {', '.join(DEEP_FAMILIES)}.")
    next(generate("ode", 1))  # so that no import is timed
    unit = timed(lambda: list(generate("ode", options.count, split="test")))[1] / options.count
    print(f"An ode problem takes {1000 * unit:.0f} ms.\n\n| Family | Depth | {' | '.join(LIMITS)} |")
    print("|---" * (len(LIMITS) + 2) + "|")
    failures = []
    for family in options.families:
        for depth in (0, *DEPTHS):
            measured = figures(family, depth, options.count, unit)
            cells = (f"{measured[name]:.2g}" if name in measured else "" for name in LIMITS)
            print(f"| `{family}` | {depth} | {' | '.join(cells)} |", flush=True)
            failures += [f"{family}, depth {depth}: {name}" for name in faults(measured)]
    print(f"\nCached, hardmath_deep loads in {(ratio := loading_ratio()):.2f} of the time of hardmath_fresh.")
    for failure in failures + ["loading"] * (ratio > 1):
        print(f"Past its limit: {failure}", file=sys.stderr)
    return int(bool(failures) or ratio > 1)


if __name__ == "__main__":
    sys.exit(main())
