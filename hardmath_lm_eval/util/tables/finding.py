"""Which column holds the response, the gold or the problem, and the cell that a dotted name leads to."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..errors import InputError
from .columns import USUAL_NAMES, column_key, message_text

Table = Sequence[Mapping[str, Any]]
MISSING: Any = object()
NO_COLUMN = "none"
SURE_GOLDS = {
    column_key(name)
    for name in USUAL_NAMES["gold"]
    if re.match("gold|ground|gt|true|correct|expected_", name)
}
_WORKED_WORDS = 5  # a cell with more is a worked solution, not another answer


@lru_cache(maxsize=1024)
def _splits(name: str) -> list[tuple[str, str]]:
    """Each way to read it as a field and a rest, since a field's own name may hold dots."""
    steps = re.sub(r"\[(\d+)\]", r".\1", name).replace("[]", "").split(".")
    return [(".".join(steps[:cut]), ".".join(steps[cut:])) for cut in range(len(steps), 0, -1)]


def cell_at(value: Any, name: str) -> Any:
    """Or MISSING. In a list, a number takes one item, and a name takes that field of each."""
    if isinstance(value, dict):
        if name in value:
            return value[name]
        keys = {column_key(key): key for key in value}
        for first, rest in _splits(name):
            if (key := first if first in value else keys.get(column_key(first))) is not None:
                if (found := cell_at(value[key], rest) if rest else value[key]) is not MISSING:
                    return found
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


def cell_text(value: Any) -> str:
    if value is MISSING or value != value:  # NaN
        return ""
    try:
        return " ".join(message_text(value, "user").split())
    except (AttributeError, TypeError):
        return cell_text(value[0]) if isinstance(value, list) and len(value) == 1 else str(value)


def is_filled(name: str, rows: Table) -> bool:
    """In most rows."""
    return 2 * sum(bool(cell_text(cell_at(row, name))) for row in rows) > len(rows)


def _keys(name: str) -> set[str]:
    """A nested field is also known by its last name."""
    return {column_key(name), column_key(name.rpartition(".")[2])}


def _pairs(other: str, chosen: str, rows: Table) -> list[tuple[str, str]]:
    return [
        (text, cell_text(cell_at(row, chosen))) for row in rows if (text := cell_text(cell_at(row, other)))
    ]


def is_working(other: str, chosen: str, rows: Table) -> bool:
    """Whether a column holds worked solutions: by its name, or since most end in the chosen one's answers."""
    pairs, is_named = _pairs(other, chosen, rows), column_key(other) == "solution"
    worked = sum(
        (is_named and (len(text.split()) > _WORKED_WORDS or "boxed" in text))
        or f"boxed{{{ours}}}" in text
        or text.endswith(f"#### {ours}")
        for text, ours in pairs
    )
    return 2 * worked > len(pairs)


def repeats(other: str, chosen: str, rows: Table) -> bool:
    """Whether a column is empty, says what the chosen one does, or wraps that as a prompt."""
    wraps = column_key(other) in ("prompt", "userprompt", "query", "input", "solution")
    return all(ours in text if wraps and ours else ours == text for text, ours in _pairs(other, chosen, rows))


def candidates(
    role: str, rows: Table, given: str | None, flag: str, taken: Sequence[str | None] = ()
) -> list[str]:
    """The likeliest first, as the rows spell them. `flag` is how a user names one."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    if given and given in names:
        return [given]
    wanted = [given] if given else USUAL_NAMES[role]
    found = [
        name for key in map(column_key, wanted) for name in names if key in _keys(name) and name not in taken
    ]
    if given and not found:
        raise InputError(f"it has no column {given!r}. Give {flag} one of: {', '.join(names)[:300]}")
    # A column of its own comes before one that is nested, unless that can be nothing but a gold.
    first = [name for name in found if given or "." not in name or _keys(name) & SURE_GOLDS]
    return list(dict.fromkeys(first or found))


def find_column(
    role: str, rows: Table, given: str | None, flag: str, taken: Sequence[str | None] = ()
) -> str | None:
    """None if there is none. Of several, the one that the others add nothing to; none is guessed."""
    found = candidates(role, rows, given, flag, taken)
    if role == "id" or len(found) < 2:  # any id will do
        return next(iter(found), None)
    for chosen in found:
        others = [other for other in found if other != chosen]
        if all(is_working(other, chosen, rows) or repeats(other, chosen, rows) for other in others):
            return chosen
    raise InputError(f"the {role} could be the column {' or '.join(map(repr, found))}. Say which with {flag}")
