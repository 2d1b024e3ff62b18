"""Whether a score survives a change of the problems: MATH-Perturb, twins, and fresh HARDMath."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, combinations
from statistics import fmean
from typing import Any, NamedTuple

from ..answers import equivalent
from ..benchmarks import catalogue
from ..grading import LEADING_TERM
from ..util.errors import InputError
from ..util.statistics import (
    SIGNIFICANCE,
    Change,
    Estimate,
    mean_interval,
    paired_difference,
    paired_p_value,
    unpaired_difference,
)
from .attempts import Attempt, by_family, by_tag, grouped
from .run import Run
from .scores import measure, problem_value

_VERSIONS = ("original", "simple", "hard")
_Versions = Mapping[str, Mapping[Any, list[Attempt]]]  # the attempts at each, by what pairs them


class Pairing(NamedTuple):
    """The problems that a run has in several versions."""

    versions: _Versions
    subsets: Mapping[str, Collection[Any]]  # what pairs the problems of each; the first is "all"


class Drop(NamedTuple):
    """From problems to their changed versions."""

    before: str
    after: str
    first: Estimate
    second: Estimate
    change: Change
    p_value: float

    @property
    def is_real(self) -> bool:
        return self.p_value < SIGNIFICANCE


def _versions(run: Run) -> dict[str, dict[int, list[Attempt]]]:
    """Each version's attempts, by the number of the original."""
    return {
        kind: by_tag(run.sets[name], "problem_id")
        for kind in _VERSIONS
        if (name := f"math_perturb_{kind}") in run.sets
    }


def _paired(versions: _Versions, slices: Mapping[str, Iterable[Any]]) -> dict[str, dict[str, Estimate]]:
    """For each slice of the problems: each version's score, and each change."""
    figures: dict[str, dict[str, Estimate]] = {}
    for label, keys in slices.items():
        scores = {kind: [problem_value(problems[key]) for key in keys] for kind, problems in versions.items()}
        figures[label] = {kind: mean_interval(values) for kind, values in scores.items()}
        for before, after in combinations(versions, 2):
            figures[label][f"{before} to {after}"] = paired_difference(scores[before], scores[after])
    return figures


def _shared(versions: _Versions) -> list[Attempt]:
    """One attempt, in the first version, at each problem that all versions have."""
    first = next(iter(versions.values())) if len(versions) > 1 else {}
    return [
        samples[0] for key, samples in first.items() if all(key in problems for problems in versions.values())
    ]


def perturbations(run: Run) -> Pairing:
    """MATH-Perturb's versions, by the split of MATH and by subject."""
    versions = _versions(run)
    if not (shared := _shared(versions)):
        return Pairing({}, {})
    slices = {"all": shared}
    slices |= {
        f"from {split}": attempts for split, attempts in sorted(by_tag(shared, "original_split").items())
    }
    slices |= dict(sorted(by_tag(shared, "subject").items()))
    return Pairing(versions, {label: by_tag(members, "problem_id") for label, members in slices.items()})


def paired_versions(run: Run) -> dict[str, dict[str, Estimate]]:
    return _paired(*perturbations(run))


def _problems_and_twins(run: Run) -> list[dict[Any, list[Attempt]]]:
    deep = [attempt for attempt in run.attempts if attempt.item.grader == LEADING_TERM]
    return [
        by_tag((attempt for attempt in deep if attempt.item.has_decoy == lures), "pair")
        for lures in (True, False)
    ]


def deep_pairs(run: Run) -> Pairing:
    """Deep problems and their twins, by depth and by family."""
    problems, twins = _problems_and_twins(run)
    if not (shared := _shared({"problem": problems, "twin": twins})):
        return Pairing({}, {})
    depths = grouped(shared, lambda attempt: f"depth {attempt.item.tags.get('depth')}")
    parts = {"all": shared} | dict(sorted(depths.items())) | by_family(shared)
    subsets = {label: by_tag(members, "pair") for label, members in parts.items()}
    return Pairing({"twin": twins, "problem": problems}, subsets)


def paired_twins(run: Run) -> dict[str, dict[str, Estimate]]:
    """With how often the decoy was given."""
    versions, subsets = deep_pairs(run)
    return {
        label: figures
        | {"decoy": measure(chain(*(versions["problem"][key] for key in subsets[label])), "decoy")}
        for label, figures in _paired(versions, subsets).items()
    }


def _drops(versions: _Versions) -> Iterator[Drop]:
    """From the first version to each other, on the problems that all have."""
    first, *others = versions or [""]
    keys = [key for key in versions.get(first, ()) if all(key in problems for problems in versions.values())]
    for other in others if keys else ():
        old, new = ([problem_value(versions[name][key]) for key in keys] for name in (first, other))
        figures = mean_interval(old), mean_interval(new), paired_difference(old, new)
        yield Drop(first, other, *figures, paired_p_value(old, new))


def drops(run: Run) -> Iterator[Drop]:
    """Among MATH-Perturb's versions, and from twins to their problems."""
    for drop in _drops(_versions(run)):
        yield drop._replace(before=f"MATH-Perturb's {drop.before} problems", after=f"its {drop.after} ones")
    problems, twins = _problems_and_twins(run)
    yield from _drops({"the twins": twins, "the deep problems": problems})


def recalled_answers(run: Run) -> Iterator[tuple[str, Estimate]]:
    """How often the original's answer is given, where the change altered the answer."""
    versions = _versions(run)
    items = [samples[0].item for samples in versions.get("original", {}).values()]
    if versions and not items:
        with suppress(InputError):  # MATH cannot be had here
            items = catalogue.items_of("math_perturb_original")
    originals = {item.tags["problem_id"]: item.truth for item in items}
    for kind in _VERSIONS[1:]:
        shares = [
            fmean(equivalent(attempt.verdict.answer or "", originals[number]) for attempt in samples)
            for number, samples in versions.get(kind, {}).items()
            if number in originals and not equivalent(samples[0].item.truth, originals[number])
        ]
        if shares:
            yield kind, mean_interval(shares)


def published_against_fresh(run: Run) -> Iterator[tuple[str, str, Estimate, Estimate, Change]]:
    fresh = by_family(run.sets.get("hardmath_fresh", []))
    for name in ("hardmath", "hardmath_full", "hardmath_word"):
        for family, published in by_family(run.sets.get(name, [])).items():
            if family in fresh:
                old, new = measure(published), measure(fresh[family])
                yield name, family, old, new, unpaired_difference(old, new)
