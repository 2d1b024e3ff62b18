"""Which answers to a question count as one in a majority vote."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from ..answers.latex.limits import LimitExceeded
from ..answers.reading.formulas.closing import read_answer
from .grading import budget_for, read_unsolved, readings
from .numerics.measures import Measure, agree
from .problem import Rule


class _Ballot(NamedTuple):
    size: float  # ballots that agree have sizes no further apart than their two rooms
    room: float
    first: int  # the place of the answer that it was made from
    measures: list[Measure]


def vote_keys(answers: Sequence[str | None], question: str) -> list[int | None]:
    """For each `Verdict.answer`, the place of the first that is within the family's tolerance of it.

    None where there is no answer. Each distinct text is measured once, and the truth plays no part.
    """
    return keys_under(read_unsolved(question), answers)


def keys_under(rule: Rule[Any] | None, answers: Sequence[str | None]) -> list[int | None]:
    leaders: dict[Hashable, list[_Ballot]] = defaultdict(list)
    keys: dict[str | None, int | None] = {None: None}
    for place, answer in enumerate(answers):
        if answer is None or answer in keys:
            continue
        measures = (_measured(answer, rule) if rule else []) or [Measure(answer)]
        size = sum(abs(measure.values[0]) for measure in measures if measure.values)
        room = sum(measure.slacks[0] for measure in measures if measure.values) + 1e-9 * size
        rivals = leaders[frozenset(Counter(measure.kind for measure in measures).items())]
        near = [rival for rival in rivals if abs(rival.size - size) <= rival.room + room]
        keys[answer] = next((rival.first for rival in near if agree(measures, rival.measures)), place)
        if keys[answer] == place:
            rivals.append(_Ballot(size, room, place, measures))
    return [keys[answer] for answer in answers]


def _measured(answer: str, rule: Rule[Any]) -> list[Measure]:
    budget = budget_for(rule.spec)
    try:
        candidates = read_answer(answer, rule.spec)
        last, *others = (rule.measure(reading, budget) for reading in readings(candidates, rule))
    except LimitExceeded:
        return []
    # A chain whose ends disagree votes with neither.
    return last + [measure for other in others if not agree(last, other) for measure in other]
