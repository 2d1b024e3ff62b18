"""The best answers that ignore the problem. They are searched for, so what they earn is a lower bound."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from hardmath_lm_eval.families import Problem
from hardmath_lm_eval.grading import Item

from .common import box

_SAMPLE = 30
_OWN_PARTS = 5  # for each regime, the commonest first
_FINALISTS = 3


def _parts_of(problem: Problem[Any]) -> dict[str, str]:
    offers = problem.candidates_in(box(problem.answer(3)))[1]
    each = len(offers) // len(problem.regimes)
    lists = [", ".join(offer.text for offer in offers[at : at + each]) for at in range(0, len(offers), each)]
    return dict(zip(problem.regimes, lists, strict=True)) | dict(problem.as_guess())


def best_parts(items: Sequence[Item]) -> dict[str, list[str]]:
    """For each regime of a family, the best of its stock guesses and of the set's own answers."""
    own = [_parts_of(item.solved) for item in items]
    regimes = list(max(own, key=len))
    parts = list(items[0].solved.guesses)
    for regime in regimes:
        parts += [part for part, _ in Counter(p[regime] for p in own if regime in p).most_common(_OWN_PARTS)]
    verdicts = {part: [item.grade(box(f"[{part}]")) for item in items[:_SAMPLE]] for part in parts}

    def ranked(regime: str) -> list[str]:
        return sorted(verdicts, key=lambda part: -sum(v.parts.get(regime, v.score) for v in verdicts[part]))

    return {regime: ranked(regime)[:_FINALISTS] for regime in regimes}


def joined(parts: dict[str, list[str]]) -> list[str]:
    """Whole answers, the best first."""
    return [", ".join(f"[{part}]" for part in picks) for picks in zip(*parts.values(), strict=True)]


def commonest_golds(items: Sequence[Item]) -> list[str]:
    return [gold for gold, _ in Counter(item.truth for item in items).most_common(_FINALISTS)]
