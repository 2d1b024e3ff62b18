"""The one set of metrics: for lm-eval, reports, bundles and regraded files alike."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import add, attrgetter
from statistics import fmean
from typing import Any, NamedTuple

from ..families import FAMILIES, read_unsolved
from ..grading import Item
from ..util.statistics import Estimate, mean_interval, pass_at_k
from .attempts import Attempt, by_problem, part_of

Figures = dict[str, dict[str, Any]]
MANY_CUT_OFF = 0.05  # the share of responses above which a score is said to be too low

# What one response counts for, under lm-eval's name; None where it does not count. A new row shows in
# `every_measure` and in the table of `hardmath grade`.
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
ENDINGS = ("cut_off", "failed")  # known only where a run records how its responses ended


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
        return fmean([figure for figure in map(value, samples) if figure is not None] or [0])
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


def counted(attempts: Iterable[Attempt], metric: str = "score") -> list[Attempt]:
    """The twins of deep problems have metrics of their own, unless there is nothing else."""
    value = METRICS.get(metric, lambda attempt: attempt.extras.get(metric, 0))
    given, of_twins = [attempt for attempt in attempts if value(attempt) is not None], metric == TWIN_ACC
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
    return {name: rise for name, attempts in sets.items() if (rise := measure(attempts, "undecided").value)}


class _Sums(NamedTuple):
    is_twin: bool
    totals: tuple[float, ...]  # in the order of METRICS
    counts: tuple[int, ...]


class Shares:
    """The values that `measure` gives, from a stream. It keeps each problem's sums, and no attempt."""

    def __init__(self, attempts: Iterable[Attempt] = ()) -> None:
        self.faults: Counter[str] = Counter()
        self._problems: dict[Hashable, _Sums] = {}
        self._alike: dict[_Sums, _Sums] = {}  # Most problems have the same sums, which are held once.
        for attempt in attempts:
            self.add(attempt, (attempt.task, attempt.key))

    def _add(self, problem: Hashable, sums: _Sums) -> None:
        if old := self._problems.get(problem):
            totals, counts = map(add, old.totals, sums.totals), map(add, old.counts, sums.counts)
            sums = _Sums(sums.is_twin, tuple(totals), tuple(counts))
        self._problems[problem] = self._alike.setdefault(sums, sums)

    def add(self, attempt: Attempt, problem: Hashable) -> None:
        if attempt.verdict.fault:
            self.faults[attempt.verdict.fault] += 1
            return
        values = [metric(attempt) for metric in METRICS.values()]
        totals, counts = [value or 0 for value in values], [value is not None for value in values]
        self._add(problem, _Sums(attempt.item.is_twin, tuple(totals), tuple(counts)))

    def absorb(self, other: "Shares", scope: str) -> None:
        """Problems of different scopes stay apart."""
        self.faults += other.faults
        for problem, sums in other._problems.items():
            self._add(hash((scope, problem)), sums)

    def _counted(self, metric: str) -> tuple[int, list[_Sums]]:
        """The metric's place in the sums, and the problems that count for it, as in `counted`."""
        place, of_twins = list(METRICS).index(metric.removeprefix(_OF_TWINS)), metric.startswith(_OF_TWINS)
        given = [sums for sums in self._problems.values() if sums.counts[place]]
        return place, [sums for sums in given if sums.is_twin == of_twins] or ([] if of_twins else given)

    def count(self, metric: str) -> int:
        place, problems = self._counted(metric)
        return sum(sums.counts[place] for sums in problems)

    def __getitem__(self, metric: str) -> float | None:
        place, problems = self._counted(metric)
        return fmean(sums.totals[place] / sums.counts[place] for sums in problems) if problems else None


def pass_curve(attempts: Sequence[Attempt]) -> dict[int, Estimate]:
    """Empty unless every problem has several samples."""
    fewest = fewest_samples(attempts)
    return {k: measure(attempts, f"pass@{k}") for k in sample_sizes(fewest) if fewest > 1}


def fewest_samples(attempts: Iterable[Attempt]) -> int:
    return min(map(len, by_problem(attempts).values()))


def every_measure(attempts: Sequence[Attempt]) -> dict[str, Estimate]:
    """Under lm-eval's names, all that the attempts record."""
    has_endings = any(attempt.finish_reason for attempt in attempts)
    names = [name for name in METRICS if has_endings or name not in ENDINGS]
    names += vote_metrics(fewest_samples(attempts))
    names += [name for name in attempts[0].extras if all(name in attempt.extras for attempt in attempts)]
    if any(attempt.item.is_twin for attempt in attempts):
        names.append(TWIN_ACC)
    return {name: measure(attempts, name) for name in names if counted(attempts, name)}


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
