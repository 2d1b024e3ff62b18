"""Which columns of a table of problems hold what, alike for own problems and for --golds."""

from collections.abc import Collection
from typing import Any, NamedTuple

from ..util.errors import InputError
from ..util.tables.columns import column_key, message_text
from ..util.tables.finding import NO_COLUMN, Table, candidates, cell_text, column_names, settled
from .golds import gold_column


class ProblemColumns(NamedTuple):
    problem: str | None = None
    gold: str | None = None
    id: str | None = None

    def __str__(self) -> str:
        named = ((role, name) for role, name in self._asdict().items() if name not in (None, NO_COLUMN))
        return ", ".join(f"{role} = {name!r}" for role, name in named)


def problem_text(cell: Any) -> str:
    try:
        return "" if cell != cell else message_text(cell, "user")
    except (AttributeError, TypeError):
        raise InputError(
            "the problem is not text or a chat. Name another column with --problem-column"
        ) from None


def _holds_problem(prompt: Any, problem: Any) -> bool:
    return bool(cell_text(problem)) and cell_text(problem) in cell_text(prompt)


def problem_column(rows: Table, names: Collection[str], given: str | None) -> str | None:
    """The column of problems. Another may repeat it, also within a prompt."""
    possible = candidates("problem", names, given)
    if {"problem", "question"} <= set(map(column_key, possible)):  # neither is a prompt around the other
        possible = [name for name in possible if column_key(name) in ("problem", "question")]
        return settled("problem", possible, rows, lambda first, second: cell_text(first) == cell_text(second))
    return settled("problem", possible, rows, _holds_problem)


def problem_columns(rows: Table, given: ProblemColumns) -> ProblemColumns:
    """Those that the user named, and the others by their usual names."""
    names = column_names(rows)
    problem = problem_column(rows, [name for name in names if name not in given[1:]], given.problem)
    gold = gold_column(rows, [name for name in names if name not in (problem, given.id)], given.gold)
    others = [name for name in names if name not in (problem, gold)]
    ids = [] if given.id == NO_COLUMN else candidates("id", others, given.id)
    return ProblemColumns(problem, gold, next(iter(ids), None))
