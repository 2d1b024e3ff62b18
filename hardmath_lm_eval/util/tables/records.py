"""A row as every container gives it."""

from collections.abc import Callable
from typing import Any, NamedTuple

IsHeader = Callable[[list[str]], int]
KEYED = "keyed_value"  # the column of a JSON object that holds a bare value under each id


class Record(NamedTuple):
    place: str  # as "line 12", for messages
    fields: dict[str, Any]
    delimiter: str = ""
    is_flat: bool = False  # its container has no lists, so a cell may hold one as text
