"""The default problems that generated tasks had in earlier versions, so that bundles on them still regrade.

No generator makes them any more. A version is listed only where its problems are not today's.
"""

import json
from pathlib import Path
from typing import Any

from ..families import read_question
from ..grading import Item
from .benchmark import item_of
from .cache import Row

_ROWS = Path(__file__).with_name("data") / "retired_rows.jsonl"
_DEFAULTS = {"seed": 0, "split": "test"}


def rows_of(task: str) -> dict[str, dict[str, Row]]:
    """Return the task's earlier rows, by version and then by id."""
    versions: dict[str, dict[str, Row]] = {}
    for row in map(json.loads, _ROWS.read_bytes().splitlines()):
        if row.pop("task") == task:
            versions.setdefault(row.pop("version"), {})[row["id"]] = row
    return versions


def items_of(task: str, version: str) -> list[Item]:
    return [item_of(_solved(row) | _DEFAULTS) for row in rows_of(task)[version].values()]


def _solved(row: Row) -> dict[str, Any]:
    """A deep row carries its answer. Any other gets it from today's solvers."""
    if "answer" in row:
        return dict(row)
    problem = read_question(row["question"])
    return {**row, "family": problem.family, "answer": problem.answer(), "level": "published"}
