"""A run's scores: by set, family, subject and regime, with guessing floors and pass@k."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from statistics import fmean

from ..benchmarks import catalogue
from ..benchmarks.scoring import sample_sizes
from ..families import FAMILIES, read_question
from ..stats import Estimate, mean_interval, pass_at_k
from .robustness import robustness_tables
from .runs import Graded, Run, grouped, problem_scores
from .searches import findings_table
from .tables import Cell, Table, without_empty_columns

STATUSES = ("right", "partial", "wrong", "no_answer")
INDENT = "\u2003"


def estimate(responses: list[Graded]) -> Estimate:
    return mean_interval(list(problem_scores(responses).values()))


@cache
def _floors() -> dict[str, dict[str, dict[str, float]]]:
    found: dict[str, dict[str, dict[str, float]]] = json.loads(
        files("hardmath_lm_eval.families").joinpath("floors.json").read_bytes()
    )
    return found


def _floor(run: Run, responses: list[Graded]) -> float | None:
    """What the better of two ways of guessing earns on these families."""
    name = responses[0].set
    if name not in catalogue.SETS or (
        name == "hardmath_fresh" and run.settings.get("fresh_level") != "published"
    ):
        return None
    floors = _floors().get(catalogue.SETS[name][0].config, {})
    families = [one.about["family"] for one in responses]
    return (
        fmean(max(floors[family].values()) for family in families) if floors.keys() >= set(families) else None
    )


def _row(label: str, run: Run, responses: list[Graded]) -> list[Cell]:
    score, statuses = estimate(responses), Counter(one.status for one in responses)
    ended = [one.cut_off for one in responses if one.cut_off is not None]
    shares = [statuses[status] / len(responses) for status in STATUSES]
    return [
        label,
        score.problems,
        len(responses),
        score,
        *shares,
        fmean(ended) if ended else None,
        _floor(run, responses),
    ]


def _parts(responses: list[Graded]) -> list[tuple[str, list[Graded]]]:
    parts = grouped(responses, "family") or grouped(responses, "subject")
    return sorted((str(name), members) for name, members in parts.items())


def score_table(run: Run) -> Table:
    rows = []
    for name, responses in run.sets().items():
        rows.append(_row(name, run, responses))
        rows += [_row(INDENT + part, run, members) for part, members in _parts(responses)]
    headers = [
        "set",
        "problems",
        "responses",
        "score",
        "right",
        "partial",
        "wrong",
        "no answer",
        "cut off",
        "guessing",
    ]
    note = "Percent, with 95% intervals clustered by problem."
    if all(one.cut_off is None for one in run.responses):
        note += " This run does not record which responses were cut off."
    return without_empty_columns(Table("Scores", headers, rows, note))


def _regime_rows(run: Run) -> Iterator[list[Cell]]:
    for name, responses in run.sets().items():
        for family, members in sorted(grouped(responses, "family").items()):
            problems = grouped(members, "key").values()
            row: list[Cell] = []
            for regime in ("small", "middle", "large"):
                asked = [samples for samples in problems if regime in _regimes(samples)]
                scores = [fmean(one.parts.get(regime, 0.0) for one in samples) for samples in asked]
                row.append(mean_interval(scores) if scores else None)
            if any(row):
                yield [name, family, *row]


def _regimes(samples: list[Graded]) -> tuple[str, ...]:
    """A response with no answer has no parts, and still counts in each regime that was asked for."""
    first = samples[0]
    if first.about["family"] in ("laplace", "nondim_symbolic", "nondim_numeric"):
        return ()
    if answered := next((tuple(one.parts) for one in samples if one.parts), None):
        return answered
    # Our own rows are bare questions, which can be read without the cost of solving them.
    unsolved = FAMILIES[first.about["family"]].read(first.problem) if first.set in catalogue.SETS else None
    return (unsolved or read_question(first.problem)).regimes


def pass_curves(run: Run) -> dict[str, dict[int, Estimate]]:
    """For the sets in which every problem has several samples."""
    curves = {}
    for name, responses in run.sets().items():
        counts = [(len(s), sum(one.score == 1 for one in s)) for s in grouped(responses, "key").values()]
        if (fewest := min(samples for samples, _ in counts)) > 1:
            curves[name] = {
                k: mean_interval([pass_at_k(*count, k) for count in counts]) for k in sample_sizes(fewest)
            }
    return curves


def tables(run: Run) -> list[Table]:
    if run.search:  # a mean over kinds that were picked for being extreme would mislead
        return [findings_table(run.search)]
    curves = pass_curves(run)
    sizes = sorted({k for curve in curves.values() for k in curve})
    found = [
        score_table(run),
        Table("By regime", ["set", "family", "small", "middle", "large"], list(_regime_rows(run))),
        Table(
            "pass@k",
            ["set", *(f"pass@{k}" for k in sizes)],
            [[name, *map(curve.get, sizes)] for name, curve in curves.items()],
        ),
        *robustness_tables(run),
    ]
    return [without_empty_columns(table) for table in found if table.rows]
