"""The default problems that generated tasks had in earlier versions, so that bundles on them still regrade.

No generator makes them any more. A version is listed only where its problems are not today's.
"""

import json
from pathlib import Path

from ..families import read_question
from ..grading import Item
from .benchmark import item_of

_QUESTIONS = Path(__file__).with_name("data") / "retired_questions.json"
_DEFAULTS = {"seed": 0, "level": "published", "split": "test"}


def questions(task: str) -> dict[str, dict[str, str]]:
    """Return the task's earlier questions, by version and then by id."""
    return dict(json.loads(_QUESTIONS.read_bytes()).get(task, {}))


def items_of(task: str, version: str) -> list[Item]:
    """The answers are computed from the questions, by today's solvers."""
    items = []
    for item_id, question in questions(task)[version].items():
        problem = read_question(question)
        row = {"id": item_id, "family": problem.family, "question": question, "answer": problem.answer()}
        items.append(item_of(row | _DEFAULTS))
    return items
