"""Rows from JSON lines, a JSON list, or one JSON object. None is read whole."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import islice, zip_longest
from typing import Any, NamedTuple, TextIO

from ..errors import InputError
from .records import KEYED, IsHeader, Record
from .scanning import Scanner

Opener = Callable[[], AbstractContextManager[TextIO]]
_MOST_COLUMNS = 1000  # an object of more objects than this holds rows by id
_KEYS_KEPT = 100
_ID = re.compile(r"\d")
_NO_ROWS = re.compile(r"\[\s*[^\s{]")  # a list that does not start with an object


class _Shape(NamedTuple):
    """What is kept of one value of an object, to tell how the object holds its rows."""

    bracket: str = ""
    keys: list[str] = []
    first: Any = None
    size: int = 0


def _record(place: str, value: Any) -> Record:
    if not isinstance(value, dict):
        raise InputError(f"{place} is not an object with named fields. Mend or remove it")
    return Record(place, value)


def _shape(scanner: Scanner, may_be_column: bool = True) -> _Shape:
    """What can hold no rows is read as one value, which is quicker and keeps to a row's limit."""
    bracket = scanner.peek()
    if bracket not in ("[", "{") or (not may_be_column and _NO_ROWS.match(scanner.buffer, scanner.at)):
        scanner.value()
        return _Shape()
    items = scanner.items()
    first = list(islice(items, 1))
    keys = [key for key, _ in first] + [key for key, _ in islice(items, _KEYS_KEPT)]
    return _Shape(bracket, keys, first[0][1] if first else None, len(keys) + sum(1 for _ in items))


def _outline(scanner: Scanner) -> dict[str, _Shape]:
    """Empty unless the file is one object."""
    shapes: dict[str, _Shape] = {}
    may_be_columns = True
    for name in scanner.entries():
        shapes[name] = _shape(scanner, may_be_columns)
        may_be_columns &= bool(shapes[name].bracket)
        if len(shapes) == _MOST_COLUMNS and all(shape.bracket == "{" for shape in shapes.values()):
            return shapes
    return {} if scanner.peek(",") else shapes


def _items_of(opened: Opener, name: str) -> Iterator[tuple[str, Any]]:
    with opened() as text:
        scanner = Scanner(text)
        for key in scanner.entries():
            if key == name:
                yield from scanner.items()
            else:
                _shape(scanner)


def _columns(opened: Opener, names: list[str], has_ids: bool) -> Iterator[Record]:
    """Each column has a reader of its own, and all move in step."""
    for cells in zip_longest(*(_items_of(opened, name) for name in names), fillvalue=("", None)):
        key = cells[0][0]
        if any(other != key for other, _ in cells):
            raise InputError(
                f"its columns do not list the same rows, from entry {key}. Save it as JSON lines"
            )
        row = {name: value for name, (_, value) in zip(names, cells, strict=True)}
        yield Record(f"entry {key}", {"id": key} | row if has_ids else row)


def _by_id(opened: Opener, is_bare: bool = False) -> Iterator[Record]:
    with opened() as text:
        scanner = Scanner(text)
        for key, row in scanner.items():
            fields = {KEYED: row} if is_bare else _record(f"entry {key}", row).fields
            yield Record(f"entry {key}", {"id": key} | fields)
        if scanner.peek():
            raise InputError(f"line {scanner.line} follows the end of the object. Remove it")


def _unwrapped(
    opened: Opener, shapes: dict[str, _Shape], is_header: IsHeader, part: str | None
) -> Iterator[Record] | None:
    """One object holds rows by id, or columns by name, or lists of rows. None if it is itself one row."""
    own, first = is_header(list(shapes)), next(iter(shapes.values()))
    brackets = {shape.bracket for shape in shapes.values()}
    is_even = len(shapes) > 1 and all(shape.size == first.size for shape in shapes.values())
    if brackets == {"{"}:
        if first.keys and all(key.isdigit() for key in first.keys):  # as pandas writes it
            return _columns(opened, list(shapes), True)
        are_alike = all(set(first.keys) & set(shape.keys) for shape in shapes.values())
        if own <= is_header(first.keys) and (are_alike or not own):
            return _by_id(opened)
        is_indexed = is_even and all(shape.keys == first.keys for shape in shapes.values())
        return _columns(opened, list(shapes), True) if is_indexed else None
    fits = {
        name: is_header(list(shape.first))
        for name, shape in shapes.items()
        if shape.bracket == "[" and isinstance(shape.first, dict) and "role" not in shape.first
    }
    lists = [name for name, fit in fits.items() if fit > own] or ([] if own else list(fits))
    if lists := [part] if part and part in fits else lists:
        if part not in (None, lists[0]):
            raise InputError(f"it has no list of rows {part!r}. Give --split one of: {', '.join(fits)}")
        if len(lists) > 1:
            raise InputError(f"it has several lists of rows ({', '.join(lists)}). Name one with --split")
        return (_record(f"entry {number}", row) for number, row in _items_of(opened, lists[0]))
    if shapes.keys() - {"index"} == {"columns", "data"} and brackets == {"["}:  # pandas' orient="split"
        names = [str(name) for _, name in _items_of(opened, "columns")]
        return (_named(f"entry {number}", names, row) for number, row in _items_of(opened, "data"))
    if not own and all(_ID.search(name) for name in shapes):
        return _by_id(opened, is_bare=True)
    return _columns(opened, list(shapes), False) if brackets == {"["} and is_even and first.size > 1 else None


def _named(place: str, names: list[str], cells: Any) -> Record:
    if not isinstance(cells, list) or len(cells) != len(names):
        raise InputError(f"{place} does not have a value for each column. Mend or remove it")
    return Record(place, dict(zip(names, cells, strict=True)))


def json_rows(opened: Opener, is_header: IsHeader, part: str | None) -> Iterator[Record]:
    with opened() as text:
        scanner = Scanner(text)
        if scanner.peek() == "[":
            for _ in scanner.entries():
                yield _record(f"line {scanner.line}", scanner.value())
            if scanner.peek():
                raise InputError(f"line {scanner.line} follows the end of the list. Remove it")
            return
        shapes = _outline(scanner) if scanner.peek() == "{" else {}
    if shapes and (rows := _unwrapped(opened, shapes, is_header, part)):
        yield from rows
        return
    with opened() as text:
        scanner = Scanner(text)
        while scanner.peek(","):
            if (record := _record(f"line {scanner.line}", scanner.value())).fields:
                yield record
