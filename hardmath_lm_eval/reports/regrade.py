"""Grading stored responses again, without a model."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..answers.peer import math_verify
from ..errors import InputError
from ..parallel import ordered_map
from ..rewards import grade_any, is_hardmath
from .responses import Response

FORMAT_VERSION = 1
COLUMNS: dict[str, type] = {
    "id": str,
    "sample": int,
    "score": float,
    "correct": bool,
    "status": str,
    "answer": str,
    "reason": str,
    "parts": dict,
    "math_verify": bool,
    "gold": str,
    "problem": str,
    "response": str,
    "task": str,
    "family": str,
    "source": str,
    "place": str,
    "other": dict,
    "format_version": int,
}
_BATCH = 400


def _graded(response: Response, with_peer: bool) -> dict[str, Any]:
    gold, family = response.gold, None
    if is_hardmath(response.problem):
        from ..families import read_question

        gold, family = None, read_question(response.problem).family
    try:
        verdict = grade_any(response.text, gold, response.problem)
    except InputError as error:
        raise InputError(
            f"{response.source}, {response.place}: there is no gold; name its column with "
            f"--gold-column. {error}"
        ) from None
    row = verdict.as_dict() | {
        "id": response.id,
        "sample": response.sample,
        "math_verify": math_verify(response.text, str(gold)) if with_peer and not family else None,
        "gold": None if gold is None else str(gold),
        "problem": response.problem,
        "response": response.text,
        "task": response.task,
        "family": family,
        "source": response.source,
        "place": response.place,
        "other": response.other,
        "format_version": FORMAT_VERSION,
    }
    if verdict.fault:  # so that no mean of the column counts it against the model
        row |= {"score": None, "correct": None}
    return {name: row[name] for name in COLUMNS}


def regrade(
    responses: Iterable[Response], workers: int = 1, with_peer: bool = False
) -> Iterator[dict[str, Any]]:
    """A row of COLUMNS for each response, in order."""
    return ordered_map(partial(_graded, with_peer=with_peer), responses, workers, _BATCH)


@dataclass
class Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    points: float = 0.0

    def add(self, row: dict[str, Any]) -> None:
        self.statuses[row["status"]] += 1
        self.points += row["score"] or 0

    @property
    def scored(self) -> int:
        return self.statuses.total() - self.statuses["bad_gold"] - self.statuses["ill_posed"]
