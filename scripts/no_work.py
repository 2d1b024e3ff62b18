"""What policies that do not solve a problem earn, under full-marks scoring / under partial credit.

    python scripts/no_work.py [--count 100] [--write] [BENCHMARK or TASK ...]
    python scripts/no_work.py --training published [FAMILY ...]

--write stores the best guess on each part as the floor that reports show. --training plays for the default
reward on a training set of that level, and exits 1 if a policy earns over 0.1. A figure after ~ is from the
first few problems, on which the policy fell behind.
"""

import argparse
import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from hardmath_lm_eval.benchmarks import catalogue
from hardmath_lm_eval.benchmarks.benchmark import FLOORS, Benchmark, item_of
from hardmath_lm_eval.benchmarks.cache import Row
from hardmath_lm_eval.families import FAMILIES
from hardmath_lm_eval.families.deep import DEEP_FAMILIES
from hardmath_lm_eval.families.problem import LEVELS
from hardmath_lm_eval.training.mixture import STORIES, distinct_rows, mixture_of

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from policies.floors import Played, cell_of, floor_of, guesses_of, over_the_limit  # noqa: E402
from policies.playing import LIMIT, play, rewarded  # noqa: E402

_SUMMARY = ["Set", "Part", "Full marks", "Partial credit", "Best under partial credit"]


def parts_of(benchmark: Benchmark, only: str | None, count: int) -> dict[str, list[Row]]:
    """Shuffled, since published rows that are alike stand together."""
    rows = [row for row in catalogue.rows_of(benchmark, only, {"size": count}) if not row.get("ill_posed")]
    parts = defaultdict(list)
    for row in rows:
        if not item_of(row).is_twin:  # which counts in no score
            parts[row.get(benchmark.repository.part_column, "")].append(row)
    return {part: random.Random(0).sample(members, len(members)) for part, members in parts.items()}


def _print_table(headers: list[str], rows: Iterable[list[str]]) -> None:
    for cells in (headers, ["---"] * len(headers), *rows):
        print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|")
    print(flush=True)


def _print_policies(name: str, played: Played) -> None:
    policies = dict.fromkeys(policy for earned in played.values() for policy in earned)
    rows = [[policy, *(cell_of(earned.get(policy)) for earned in played.values())] for policy in policies]
    earning = [row for row in rows if any(row[1:])]
    print(f"{name}: {len(rows) - len(earning)} of {len(rows)} policies earn nothing.\n")
    _print_table(["Policy", *(part or "all" for part in played)], earning)


def _best_guesses(name: str, played: Played) -> Iterator[list[str]]:
    for part, policies in played.items():
        guesses = guesses_of(policies)
        best = max(guesses, key=lambda policy: guesses[policy].partial)
        full = max(earned.full for earned in guesses.values())
        yield [name, part, f"{full:.3f}", f"{floor_of(policies):.3f}", best]


def _on_training_sets(families: Iterable[str], level: str, count: int) -> int:
    played = {
        family: play(distinct_rows(mixture_of(family, level, 0), count, 0, 1, iter), rewarded)
        for family in families
    }
    _print_table(_SUMMARY, _best_guesses(f"training, {level}", played))
    failures = list(over_the_limit(played))
    for failure in failures:
        print(f"Over {LIMIT} on {failure}", file=sys.stderr)
    return 1 if failures else 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--count", type=int, default=100, help="fresh problems a family")
    parser.add_argument("--write", action="store_true", help="store the floors")
    parser.add_argument("--training", choices=LEVELS, help="play for the reward, on training sets")
    options = parser.parse_args()
    if options.training:
        every = [*FAMILIES, STORIES, *(DEEP_FAMILIES if options.training == "published" else ())]
        return _on_training_sets(options.names or every, options.training, options.count)
    if unknown := [name for name in options.names if not catalogue.named(name)]:
        parser.error(f"There is no {unknown[0]}. Choose from: {', '.join(catalogue.BENCHMARKS)}.")
    floors, summary = json.loads(FLOORS.read_bytes()), []
    for name in options.names or catalogue.BENCHMARKS:
        benchmark = catalogue.BENCHMARKS.get(name) or catalogue.TASKS[name]
        parts = parts_of(benchmark, benchmark.tasks.get(name), options.count)
        played = {part: play(rows) for part, rows in sorted(parts.items())}
        _print_policies(name, played)
        summary += _best_guesses(benchmark.name, played)
        floors.setdefault(benchmark.name, {}).update(
            {part: floor_of(earned) for part, earned in played.items()}
        )
    _print_table(_SUMMARY, summary)
    if options.write:
        FLOORS.write_text(json.dumps(floors, indent=2, sort_keys=True) + "\n", encoding="ascii")
    return 0


if __name__ == "__main__":
    sys.exit(main())
