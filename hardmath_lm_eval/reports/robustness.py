"""Whether a score survives a change of the problems: MATH-Perturb's versions, and fresh HARDMath."""

from itertools import combinations
from statistics import fmean

from ..answers import equivalent
from ..benchmarks import math_sets
from ..errors import InputError
from ..stats import mean_interval, paired_difference, unpaired_difference
from .runs import Graded, Run, grouped, problem_scores
from .tables import Cell, Change, Table

_VERSIONS = ("original", "simple", "hard")


def _paired(versions: dict[str, list[Graded]]) -> Table:
    scores = {kind: problem_scores(responses, "problem_id") for kind, responses in versions.items()}
    pairs = list(combinations(versions, 2))
    shared = [
        one
        for one in next(iter(versions.values()), [])
        if all(one.about["problem_id"] in s for s in scores.values())
    ]
    slices = {"all": shared} if pairs and shared else {}
    if slices:
        slices |= {
            f"from {split}": found for split, found in sorted(grouped(shared, "original_split").items())
        }
        slices |= dict(sorted(grouped(shared, "subject").items()))
    rows: list[list[Cell]] = []
    for label, members in slices.items():
        ids = list(grouped(members, "problem_id"))
        values = {kind: [found[problem] for problem in ids] for kind, found in scores.items()}
        changes = [Change(*paired_difference(values[before], values[after])) for before, after in pairs]
        rows.append([label, len(ids), *map(mean_interval, values.values()), *changes])
    headers = ["problems", "paired", *versions, *(f"{before} to {after}" for before, after in pairs)]
    return Table(
        "MATH-Perturb, paired by problem", headers, rows, "The originals are recovered, not official."
    )


def _original_answers(versions: dict[str, list[Graded]]) -> dict[int, str]:
    answers = {one.about["problem_id"]: one.truth for one in versions.get("original", [])}
    if versions and not answers:
        try:
            return {row["problem_id"]: row["answer"] for row in math_sets.originals()}
        except InputError:
            return {}
    return answers


def _repeats(versions: dict[str, list[Graded]]) -> Table:
    originals = _original_answers(versions)
    rows: list[list[Cell]] = []
    for kind in _VERSIONS[1:]:
        shares = [
            fmean(one.answer is not None and equivalent(one.answer, originals[problem]) for one in samples)
            for problem, samples in grouped(versions.get(kind, []), "problem_id").items()
            if problem in originals and not equivalent(samples[0].truth, originals[problem])
        ]
        if shares:
            rows.append([kind, len(shares), mean_interval(shares)])
    note = "Among the problems whose answer the change altered. A high share suggests recall."
    return Table(
        "The original's answer, given to the changed problem", ["version", "problems", "share"], rows, note
    )


def _fresh(sets: dict[str, list[Graded]]) -> Table:
    fresh = grouped(sets.get("hardmath_fresh", []), "family")
    rows: list[list[Cell]] = []
    for name in ("hardmath", "hardmath_full", "hardmath_word"):
        for family, published in sorted(grouped(sets.get(name, []), "family").items()):
            if family in fresh:
                old, new = (
                    mean_interval(list(problem_scores(side).values())) for side in (published, fresh[family])
                )
                rows.append([name, family, old, new, Change(*unpaired_difference(old, new))])
    note = "Unpaired. Fresh problems vary more and are harder to guess, so a drop alone does not show recall."
    return Table(
        "HARDMath, published against fresh", ["set", "family", "published", "fresh", "change"], rows, note
    )


def robustness_tables(run: Run) -> list[Table]:
    sets = run.sets()
    versions = {kind: sets[name] for kind in _VERSIONS if (name := f"math_perturb_{kind}") in sets}
    return [_paired(versions), _repeats(versions), _fresh(sets)]
