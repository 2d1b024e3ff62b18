"""Spending a budget of queries to find the weakest arms, then measuring those afresh.

The data that singles out an arm flatters the choice, so every reported figure comes from a last batch of
new problems.
"""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from ..util.errors import InputError
from ..util.statistics import Estimate, Z, mean_interval, unpaired_difference

Evaluate = Callable[[list[int]], Sequence[float]]

METHODS = ("halving", "thompson", "uniform")
LEAST_BUDGET = 50
_CONFIRMATION_SHARE = 0.2
_LEAST_CONFIRMATION = 10  # problems for each finding
_FIRST_ROUND_SHARE = 0.6  # of the queries for searching
_LEAST_FIRST_ROUND = 3  # problems for each arm
_LATER_ROUNDS = 4


@dataclass(frozen=True)
class Finding:
    arm: int
    score: float
    low: float
    high: float
    problems: int
    stands_out: bool  # beyond the average by more than the margin, allowing for the number of findings


class Findings(list[Finding]):
    """The findings, most extreme first, with what is known of the search as a whole."""

    def __init__(
        self, findings: Iterable[Finding], average: Estimate, queries: int, searched: int, notes: list[str]
    ) -> None:
        super().__init__(findings)
        self.average = average  # of the space, from each arm's first problems
        self.queries = queries
        self.searched = searched  # arms
        self.notes = notes


class _Tally:
    def __init__(self, evaluate: Evaluate, strongest: bool, rng: random.Random) -> None:
        self.evaluate, self.strongest, self.rng = evaluate, strongest, rng
        self.queries = 0
        self.scores: dict[int, list[float]] = defaultdict(list)
        self.first_means: dict[int, float] = {}

    def ask(self, arms: list[int]) -> dict[int, list[float]]:
        scores = [float(score) for score in self.evaluate(list(arms))]
        if len(scores) != len(arms) or not all(0 <= score <= 1 for score in scores):
            raise InputError(
                f"evaluate must return a score from 0 to 1 for each of the {len(arms)} entries it is given."
            )
        self.queries += len(arms)
        batch: dict[int, list[float]] = defaultdict(list)
        for arm, score in zip(arms, scores, strict=True):
            batch[arm].append(score)
        for arm, own_scores in batch.items():
            self.first_means.setdefault(arm, fmean(own_scores))
            self.scores[arm] += own_scores
        return batch

    def spread(self, arms: list[int], queries: int) -> dict[int, list[float]]:
        """Ask one batch, shared as evenly as it can be. The first arms get what is left over."""
        return self.ask([arms[place % len(arms)] for place in range(queries)])

    def posterior(self, arm: int, prior: tuple[float, float]) -> tuple[float, float]:
        """A partial score counts as part of a success."""
        scores = self.scores.get(arm, [])
        return prior[0] + sum(scores), prior[1] + len(scores) - sum(scores)

    def ranked(self, arms: Sequence[int], value: Callable[[int], float]) -> list[int]:
        return sorted(self.rng.sample(arms, len(arms)), key=value, reverse=self.strongest)

    def by_mean(self, arms: Sequence[int]) -> list[int]:
        return self.ranked(arms, lambda arm: fmean(self.scores[arm]))


def _halving(tally: _Tally, arms: list[int], queries: int, top: int) -> list[int]:
    """After a wide first round, fewer and fewer arms get equal shares of what is left."""
    first = int(queries * _FIRST_ROUND_SHARE)
    tally.spread(arms, first)
    shrink = min(1.0, 2 * top / len(arms)) ** (1 / _LATER_ROUNDS)
    size = float(len(arms))
    for turn in range(_LATER_ROUNDS):
        size *= shrink
        arms = tally.by_mean(arms)[: round(size)]
        # Late on, the leaders' places are safe, and queries do more at the edge of the top.
        safe = 2 * top // 5 if turn >= _LATER_ROUNDS // 2 else 0
        tally.spread(arms[safe:], (queries - first) // _LATER_ROUNDS)
    return tally.by_mean(arms)[:top]


def _thompson(
    tally: _Tally,
    arms: list[int],
    queries: int,
    top: int,
    prior: tuple[float, float],
    per_pull: int,
    pulls: int,
) -> list[int]:
    while left := queries - tally.queries:
        drawn = tally.ranked(arms, lambda arm: tally.rng.betavariate(*tally.posterior(arm, prior)))
        tally.ask([arm for arm in drawn[:pulls] for _ in range(per_pull)][:left])
    # Shrunk toward the average, so that an arm's few unlucky problems do not outrank another's many.
    average = fmean(tally.first_means.values())
    weight = (per_pull * average, per_pull * (1 - average))
    return tally.ranked(list(tally.scores), lambda arm: (p := tally.posterior(arm, weight))[0] / sum(p))[:top]


def _stands_out(score: Estimate, average: Estimate, findings: int, margin: float, strongest: bool) -> bool:
    gap = unpaired_difference(average, score)
    widen = NormalDist().inv_cdf(1 - 0.025 / findings) / Z
    if strongest:
        return gap.value - widen * (gap.value - gap.low) > margin
    return gap.value + widen * (gap.high - gap.value) < -margin


def find_weakest(
    n_arms: int,
    evaluate: Evaluate,
    budget: int = 2500,
    seed: int = 0,
    *,
    method: str = "halving",
    top: int = 5,
    strongest: bool = False,
    margin: float = 0.05,
    prior: tuple[float, float] = (1.0, 1.0),
    per_pull: int = 10,
    pulls_per_batch: int = 1,
) -> Findings:
    """Find the `top` weakest arms, or strongest, in at most `budget` queries.

    `evaluate(arms)` is one batch: for each entry it scores a fresh problem of that arm, from 0 to 1.
    Halving makes at most six calls. `prior`, `per_pull` and `pulls_per_batch` are Thompson sampling's.
    """
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose one of: {', '.join(METHODS)}.")
    if min(n_arms, top, per_pull, pulls_per_batch) < 1 or min(prior) <= 0:
        raise InputError(
            "The arms, top, per_pull, pulls_per_batch and both parts of the prior must be positive."
        )
    if budget < LEAST_BUDGET:
        raise InputError(
            f"A budget of {budget} is too small: a search needs at least {LEAST_BUDGET} queries."
        )
    tally = _Tally(evaluate, strongest, random.Random(f"search/{seed}"))
    searching = budget - int(budget * _CONFIRMATION_SHARE)
    room = int(searching * _FIRST_ROUND_SHARE) // _LEAST_FIRST_ROUND
    arms = tally.rng.sample(range(n_arms), min(n_arms, room))
    notes = []
    if len(arms) < n_arms:
        needed = math.ceil(n_arms * _LEAST_FIRST_ROUND / _FIRST_ROUND_SHARE / (1 - _CONFIRMATION_SHARE))
        notes.append(
            f"The budget covers a random {len(arms):,} of the {n_arms:,} kinds. To search them all takes "
            f"{needed:,} queries."
        )
    top = min(top, (budget - searching) // _LEAST_CONFIRMATION)
    if len(arms) <= top:  # nothing to choose between, so all queries measure
        chosen = arms
    elif method == "halving":
        chosen = _halving(tally, arms, searching, top)
    elif method == "thompson":
        chosen = _thompson(tally, arms, searching, top, prior, per_pull, pulls_per_batch)
    else:
        chosen = tally.by_mean(list(tally.spread(arms, searching)))[:top]
    confirmed = tally.spread(chosen, budget - tally.queries)
    # With every arm measured, the only doubt left about the average is in the problems.
    everything = [score for scores in confirmed.values() for score in scores]
    average = mean_interval(everything if chosen is arms else list(tally.first_means.values()))
    estimates = {arm: mean_interval(scores) for arm, scores in confirmed.items()}
    findings = [
        Finding(arm, *score, _stands_out(score, average, len(estimates), margin, strongest))
        for arm, score in estimates.items()
    ]
    findings.sort(key=lambda finding: finding.score, reverse=strongest)
    return Findings(findings, average, tally.queries, len(arms), notes)
