"""Columns by their names, and the cell that a dotted name leads to."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Self

from ..errors import InputError
from .columns import USUAL_NAMES, column_key, message_text

Table = Sequence[Mapping[str, Any]]
MISSING: Any = object()
NO_COLUMN = "none"
_ONLY_A_GOLD = re.compile("gold|ground|gt|true|correctanswer|expectedanswer")


class AmbiguousColumns(InputError):
    """Several columns could be meant, and they differ."""

    @classmethod
    def among(cls, role: str, names: Iterable[str], why: str = "which differ") -> Self:
        listed = " or ".join(map(repr, names))
        return cls(f"the {role} could be the column {listed}, {why}. Say which with --{role}-column")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put a file or a line before the message of an InputError, which keeps its type."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {str(error).rstrip('.')}.",)
        raise


@lru_cache(maxsize=1024)
def _splits(name: str) -> list[tuple[str, str]]:
    """Each way to read a name as a field and a rest, since a field's own name may hold dots."""
    steps = re.sub(r"\[(\d+)\]", r".\1", name).replace("[]", "").split(".")
    return [(".".join(steps[:cut]), ".".join(steps[cut:])) for cut in range(len(steps), 0, -1)]


def cell_at(value: Any, name: str) -> Any:
    """The cell, or MISSING. In a list, a number takes one item, and a name takes that field of each."""
    if isinstance(value, dict):
        if name in value:
            return value[name]
        keys = {column_key(key): key for key in value}
        for first, rest in _splits(name):
            if (key := first if first in value else keys.get(column_key(first))) is not None:
                if (cell := cell_at(value[key], rest) if rest else value[key]) is not MISSING:
                    return cell
    elif isinstance(value, list):
        first, rest = _splits(name)[-1]
        if first.isdecimal():
            item = value[int(first)] if int(first) < len(value) else MISSING
            return cell_at(item, rest) if rest else item
        cells = [cell_at(item, name) for item in value]
        if any(cell is not MISSING for cell in cells):
            return [None if cell is MISSING else cell for cell in cells]
    return MISSING


def cell_in(row: Mapping[str, Any], name: str | None) -> Any:
    return None if not name or (cell := cell_at(row, name)) is MISSING else cell


def cell_text(cell: Any) -> str:
    """The cell on one line, for comparing. NaN is pandas' missing value."""
    if cell != cell:
        return ""
    try:
        return " ".join(message_text(cell, "user").split())
    except (AttributeError, TypeError):
        return cell_text(cell[0]) if isinstance(cell, list) and len(cell) == 1 else str(cell)


def first_filled(row: Mapping[str, Any], names: Sequence[str]) -> str | None:
    """The first of these columns that the row fills, or else the first of all."""
    if len(names) < 2:
        return next(iter(names), None)
    return next((name for name in names if cell_text(cell_in(row, name))), names[0])


def column_names(rows: Table) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def last_key(name: str) -> str:
    """A nested field is also known by its last name."""
    return column_key(name.rpartition(".")[2])


def candidates(role: str, names: Collection[str], given: str | None = None) -> list[str]:
    """The columns with the given name, or else with a usual one, the likeliest first."""
    if given and given in names:
        return [given]
    wanted = map(column_key, [given] if given else USUAL_NAMES[role])
    matches = [name for key in wanted for name in names if key in (column_key(name), last_key(name))]
    if given and not matches:
        raise InputError(f"it has no column {given!r}. Give --{role}-column one of: {', '.join(names)[:300]}")
    # What is nested may belong to something else, unless its name can mean nothing but a gold.
    outer = [name for name in matches if given or "." not in name or _ONLY_A_GOLD.match(last_key(name))]
    return list(dict.fromkeys(outer or matches))


def settled(role: str, names: list[str], rows: Table, repeats: Callable[[Any, Any], bool]) -> str | None:
    """The first of these columns that each other repeats in every row, or leaves empty."""
    for chosen in names:
        pairs = (
            (cell_in(row, other), cell_in(row, chosen)) for row in rows for other in names if other != chosen
        )
        if all(not cell_text(theirs) or repeats(theirs, ours) for theirs, ours in pairs):
            return chosen
    if names:
        raise AmbiguousColumns.among(role, names)
    return None
