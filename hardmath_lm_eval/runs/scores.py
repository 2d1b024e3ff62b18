"""The one set of metrics: for lm-eval, reports, bundles and regraded files alike."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from math import fsum
from operator import attrgetter
from statistics import fmean
from typing import Any

from ..families import FAMILIES, read_unsolved
from ..grading import Item
from ..util.statistics import Estimate, mean_interval, pass_at_k
from .attempts import Attempt, by_problem, grouped, part_of

Figures = dict[str, dict[str, Any]]
MANY_CUT_OFF = 0.05  # the share of responses above which a score is said to be too low

# What one response counts for, under lm-eval's name; None where it does not count.
METRICS: dict[str, Callable[[Attempt], float | None]] = {
    "score": attrgetter("verdict.score"),
    "acc": attrgetter("verdict.correct"),
    "partial": lambda attempt: attempt.verdict.status == "partial",
    "wrong": lambda attempt: attempt.verdict.status == "wrong",
    "undecided": lambda attempt: attempt.verdict.status == "undecided",
    "no_answer": lambda attempt: attempt.verdict.answer is None,
    "cut_off": attrgetter("cut_off"),
    "failed": attrgetter("failed"),
    "decoy": lambda attempt: attempt.verdict.gave_decoy if attempt.item.has_decoy else None,
}
_OF_TWINS = "twin_"  # before a metric's name
TWIN_ACC = _OF_TWINS + "acc"
_ENDINGS = ("cut_off", "failed")  # of every response; no other metric mixes twins with problems


def sample_sizes(samples: int) -> list[int]:
    """The k that pass@k is reported for."""
    return sorted({2**power for power in range(samples.bit_length())} | {samples})


def vote_metrics(samples: int) -> list[str]:
    return [f"maj@{samples}", *(f"pass@{k}" for k in sample_sizes(samples))] if samples > 1 else []


@lru_cache(maxsize=1 << 16)  # a report asks for each vote several times
def _winner(item: Item, answers: tuple[str | None, ...]) -> int | None:
    return item.grader.majority(answers, item)


def _vote_is_right(samples: Sequence[Attempt]) -> bool:
    verdicts = {attempt.verdict.correct for attempt in samples if attempt.verdict.answer is not None}
    if len(verdicts) < 2:  # it does not matter which answer wins
        return any(verdicts)
    won = _winner(samples[0].item, tuple(attempt.verdict.answer for attempt in samples))
    return won is not None and samples[won].verdict.correct


def problem_value(samples: Sequence[Attempt], metric: str = "score") -> float:
    """One problem's figure: a metric above, one of its attempts' extras, pass@k or maj@K."""
    if value := METRICS.get(metric.removeprefix(_OF_TWINS)):
        return fsum(filter(None, map(value, samples))) / len(samples)
    kind, _, size = metric.partition("@")
    if kind == "pass":
        return pass_at_k(len(samples), [attempt.verdict.score for attempt in samples].count(1), int(size))
    if kind == "maj":
        logged = samples[0].extras.get(metric)
        return float(_vote_is_right(samples[: int(size)])) if logged is None else logged
    return fmean(figure for attempt in samples if (figure := attempt.extras[metric]) is not None)


def with_votes(attempts: Sequence[Attempt], samples: int) -> Iterator[Attempt]:
    """A vote is slow to count, so each problem's first attempt keeps the result. Its samples follow it."""
    for start in range(0, len(attempts), samples):
        first, *others = problem = attempts[start : start + samples]
        vote = {f"maj@{samples}": float(_vote_is_right(problem))} if others else {}
        yield replace(first, extras={**first.extras, **vote})
        yield from others


def has_value(attempt: Attempt, metric: str) -> bool:
    """False where the program that gives an extra figure timed out."""
    return attempt.extras.get(metric, 0) is not None


def time_outs(attempts: Iterable[Attempt]) -> list[str]:
    """A sentence on the responses that Math-Verify gave no verdict on, if there are any."""
    count = sum(not has_value(attempt, "math_verify") for attempt in attempts)
    return [f"Math-Verify timed out on {count:,} responses, which its figure leaves out."] if count else []


def counted(attempts: Iterable[Attempt], metric: str = "score") -> Iterable[Attempt]:
    """The twins of deep problems have metrics of their own, unless there is nothing else."""
    if metric in _ENDINGS:
        return attempts
    given, of_twins = [attempt for attempt in attempts if has_value(attempt, metric)], metric == TWIN_ACC
    return [attempt for attempt in given if attempt.item.is_twin == of_twins] or given


def problem_values(attempts: Iterable[Attempt], metric: str = "score") -> dict[str, float]:
    problems = by_problem(counted(attempts, metric))
    return {key: problem_value(samples, metric) for key, samples in problems.items()}


def measure(attempts: Iterable[Attempt], metric: str = "score") -> Estimate:
    """The mean over problems, so that a problem's samples are one cluster."""
    return mean_interval(list(problem_values(attempts, metric).values()))


def figures_of(entries: Mapping[str, list[Attempt]]) -> Figures:
    return {
        name: {
            "problems": measure(attempts).problems,
            "responses": len(attempts),
            **{metric: round(measure(attempts, metric).value, 6) for metric in ("score", "acc")},
        }
        for name, attempts in entries.items()
    }


def possible_rises(sets: Mapping[str, Sequence[Attempt]]) -> dict[str, float]:
    """How far each set's score would rise if its undecided answers were right, where it has any."""
    undecided = {
        name: attempts for name, attempts in sets.items() if any(map(METRICS["undecided"], attempts))
    }
    return {name: rise for name in undecided if (rise := measure(sets[name], "undecided").value)}


class Shares:
    """Each metric's mean over responses, taken from a stream. Faulty problems are counted apart."""

    def __init__(self, attempts: Iterable[Attempt] = ()) -> None:
        self.faults: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self._sums: dict[str, float] = defaultdict(float)
        self.add(*attempts)

    def add(self, *attempts: Attempt) -> None:
        if len(sound := [attempt for attempt in attempts if not attempt.verdict.fault]) < len(attempts):
            self.faults.update(attempt.verdict.fault for attempt in attempts if attempt.verdict.fault)
        for are_twins, members in grouped(sound, attrgetter("item.is_twin")).items():
            for name, metric in METRICS.items():
                if values := [value for value in map(metric, members) if value is not None]:
                    key = _OF_TWINS + name if are_twins and name not in _ENDINGS else name
                    self.counts[key] += len(values)
                    self._sums[key] += sum(values)

    def _key(self, metric: str) -> str:
        return metric if self.counts[metric] else _OF_TWINS + metric

    def count(self, metric: str) -> int:
        return self.counts[self._key(metric)]

    def __getitem__(self, metric: str) -> float | None:
        return self._sums[self._key(metric)] / count if (count := self.count(metric)) else None


def pass_curve(attempts: Sequence[Attempt]) -> dict[int, Estimate]:
    """Empty unless every problem has several samples."""
    fewest = fewest_samples(attempts)
    return {k: measure(attempts, f"pass@{k}") for k in sample_sizes(fewest) if fewest > 1}


def fewest_samples(attempts: Iterable[Attempt]) -> int:
    return min(map(len, by_problem(attempts).values()))


def every_measure(attempts: Sequence[Attempt]) -> dict[str, Estimate]:
    """Under lm-eval's names, all that the attempts record."""
    extras = [
        name
        for name in attempts[0].extras
        if all(name in attempt.extras for attempt in attempts) and counted(attempts, name)
    ]
    endings = _ENDINGS if any(attempt.finish_reason for attempt in attempts) else ()
    twins = [TWIN_ACC] if any(attempt.item.is_twin for attempt in attempts) else []
    names = [
        "acc",
        "score",
        "no_answer",
        "undecided",
        *endings,
        *vote_metrics(fewest_samples(attempts)),
        *extras,
        *twins,
    ]
    return {name: measure(attempts, name) for name in names} | decoy_measure(attempts)


def decoy_measure(attempts: Sequence[Attempt]) -> dict[str, Estimate]:
    """Over the problems that have a decoy; empty if none has."""
    lured = [attempt for attempt in attempts if attempt.item.has_decoy]
    return {"decoy": measure(lured, "decoy")} if lured else {}


def guessing_floor(attempts: Sequence[Attempt], settings: Mapping[str, Any]) -> float | None:
    """What guessing earns on these problems of one benchmark, where that has been measured."""
    benchmark = attempts[0].benchmark
    if not benchmark or settings.get("fresh_level") != benchmark.settings.get("level") is not None:
        return None
    if settings.get("fresh_version") == 1:  # The floors are measured on later problems.
        return None
    problems = by_problem(attempts).values()
    floors = [benchmark.floors.get(part_of(samples[0]) or "") for samples in problems]
    return None if None in floors else fmean([floor or 0 for floor in floors], list(map(len, problems)))


def _regimes(samples: Sequence[Attempt]) -> Sequence[str]:
    """A response with no answer has no parts, and still counts in each regime that was asked for."""
    first = samples[0].item
    if first.family not in FAMILIES or not FAMILIES[first.family].scored_by_regime:
        return ()
    if answered := next((tuple(attempt.verdict.parts) for attempt in samples if attempt.verdict.parts), None):
        return answered
    return (read_unsolved(first.text) or first.solved).regimes


def by_regime(attempts: Iterable[Attempt]) -> dict[str, Estimate]:
    scores: dict[str, list[float]] = {}
    for samples in by_problem(attempts).values():
        for regime in _regimes(samples):
            scores.setdefault(regime, []).append(
                fmean(attempt.verdict.parts.get(regime, 0.0) for attempt in samples)
            )
    return {regime: mean_interval(values) for regime, values in scores.items()}
