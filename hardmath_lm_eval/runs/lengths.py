"""How many tokens responses take, what they cost, and what a smaller budget would score."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median_low
from typing import NamedTuple

from ..models.costs import Price, Tokens
from ..util.statistics import Estimate, mean_interval
from .attempts import Attempt, by_problem
from .scores import counted

_BUDGETS = 6  # halvings of the budget that holds the longest response


class Lengths(NamedTuple):
    total: int
    mean: int
    median: int
    longest: int
    right: int | None  # the mean of those with full marks
    others: int | None


def are_counted(attempts: Sequence[Attempt]) -> bool:
    answered = [attempt for attempt in attempts if not attempt.failed]
    return bool(answered) and all(attempt.completion_tokens is not None for attempt in answered)


def _counts(attempts: Sequence[Attempt]) -> list[int]:
    return [attempt.completion_tokens or 0 for attempt in attempts if not attempt.failed]


def lengths(attempts: Sequence[Attempt]) -> Lengths:
    counts = _counts(attempts)
    kinds = (
        _counts([attempt for attempt in attempts if attempt.verdict.correct == right])
        for right in (True, False)
    )
    right, others = (round(fmean(kind)) if kind else None for kind in kinds)
    return Lengths(sum(counts), round(fmean(counts)), median_low(counts), max(counts), right, others)


def priced(attempt: Attempt, price: Sequence[float]) -> Attempt:
    """The price is as a run's settings store it: for prompts, and then for completions."""
    if attempt.prompt_tokens is None or attempt.completion_tokens is None:
        return attempt
    tokens = Tokens(attempt.prompt_tokens, attempt.completion_tokens)
    return replace(attempt, cost=tokens.cost(Price(*price)))


def cost_of(attempts: Sequence[Attempt]) -> float | None:
    """None unless that of every response is known."""
    costs = [attempt.cost for attempt in attempts if not attempt.failed]
    return sum(filter(None, costs), 0.0) if costs and None not in costs else None


def budgets(entries: Sequence[Sequence[Attempt]]) -> list[int]:
    """Powers of two, up to one that holds every response."""
    top = (max(1, *(max(_counts(entry)) for entry in entries)) - 1).bit_length()
    return [2**power for power in range(max(0, top - _BUDGETS), top + 1)]


def budget_curve(attempts: Sequence[Attempt], limits: Sequence[int]) -> dict[int, Estimate]:
    """The score if each longer response earned nothing."""
    problems = [
        [(attempt.completion_tokens or 0, attempt.verdict.score) for attempt in samples]
        for samples in by_problem(counted(attempts)).values()
    ]
    return {
        limit: mean_interval(
            [
                sum(score for tokens, score in samples if tokens <= limit) / len(samples)
                for samples in problems
            ]
        )
        for limit in limits
    }
