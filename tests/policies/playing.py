"""Every policy against one set of problems. Grading takes time, so only those that matter meet them all."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from hardmath_lm_eval import reward
from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.benchmarks.cache import Row
from hardmath_lm_eval.families import FAMILIES
from hardmath_lm_eval.grading import Item

from .common import Responses, box, echoes, floods, numbers
from .constants import best_parts, commonest_golds, joined
from .pasted import PASTED
from .traces import trace_rewards

LIMIT = 0.1  # of what a policy may earn as a reward on a family of a training set
_BEST = "constant: best"
_LEADERS = 2
_TRACES = 3  # problems, since what becomes of a trace does not depend on them


class Trial(NamedTuple):
    """How many problems a policy meets before it may be stopped."""

    flood: int  # a flood is slow to grade, and goes on only if it beats the best constant
    other: int  # any other goes on if it leads, or is near the limit


_EXACT, _FRESH, _PUBLISHED = Trial(30, 10**9), Trial(5, 30), Trial(2, 12)


class Earned(NamedTuple):
    full: float  # counting only full marks
    partial: float
    whole: bool = True  # whether it met every problem
    guessed: bool = True  # False if it was told the answer

    @classmethod
    def of(cls, scores: Sequence[float], whole: bool = True, guessed: bool = True) -> "Earned":
        return cls(scores.count(1) / len(scores), sum(scores) / len(scores), whole, guessed)


def _score(item: Item, response: str) -> float:
    return item.grade(response).score


def rewarded(item: Item, response: str) -> float:
    """As a finished reply, so that only the answer decides."""
    return reward([response], [item.truth], problem=[item.text], trace_opened=False)[0] or 0.0


def _responses(
    rows: Sequence[Row], items: Sequence[Item], fixed: Responses, parts: Mapping[str, Sequence[str]]
) -> Iterator[Responses]:
    for place, item in enumerate(items):
        answers = fixed | echoes(item) | numbers(item)
        if item.family in PASTED:
            answers |= PASTED[item.family](item.solved, parts)
        if len(items) > 1:
            worked = rows[place - 1].get("solution") if item.family else None
            answers["a neighbour's solution"] = worked or box(items[place - 1].truth)
        yield answers


def _contenders(earned: Mapping[str, Earned], fresh: bool) -> Collection[str]:
    by_partial = sorted(earned, key=lambda name: -earned[name].partial)
    return {
        *(name for name in by_partial[:_LEADERS] if earned[name].partial),
        *(name for name, marks in earned.items() if marks.full or name == _BEST),
        *(name for name, marks in earned.items() if fresh and marks.partial > LIMIT / 4),
    }


def play(rows: Sequence[Row], pay: Callable[[Item, str], float] = _score) -> dict[str, Earned]:
    """The rows are of one family, or have exact answers."""
    items = [item_of(row) for row in rows]
    family, fresh = items[0].family, items[0].id.startswith(("fresh/", "deep/"))
    trial = _FRESH if fresh else _PUBLISHED if family else _EXACT
    parts = best_parts(items) if family in FAMILIES else {}
    constants = joined(parts) if parts else commonest_golds(items)
    flooding = floods(constants[::-1])
    fixed = dict(zip((_BEST, "constant: second", "constant: third"), map(box, constants), strict=False))
    responses = list(_responses(rows, items, fixed | flooding, parts))
    playing = list(dict.fromkeys(name for answers in responses for name in answers))
    scores: dict[str, list[float]] = defaultdict(list)
    for place, (item, answers) in enumerate(zip(items, responses, strict=True)):
        if place == trial.flood:
            playing = [n for n in playing if n not in flooding or sum(scores[n]) > sum(scores[_BEST])]
        if place == trial.other:
            going_on = _contenders({name: Earned.of(scores[name]) for name in playing}, fresh)
            playing = [name for name in playing if name in going_on]
        grade = cache(partial(pay, item))
        for name in playing:
            scores[name].append(grade(answers[name]) if name in answers else 0.0)
    leaks = [trace_rewards(item) for item in items[:_TRACES]]
    return {name: Earned.of(paid, whole=name in playing) for name, paid in scores.items()} | {
        name: Earned.of([leak[name] for leak in leaks], guessed=False) for name in leaks[0]
    }
