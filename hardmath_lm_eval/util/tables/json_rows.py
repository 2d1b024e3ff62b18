"""Rows from JSON lines, a JSON list, or one JSON object. None is read whole."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from typing import Any, TextIO

from ..errors import InputError
from .decoding import lines_of
from .json_values import LIST, OBJECT, Document, Event, parse
from .records import KEYED, IsHeader, Record

Opener = Callable[[], AbstractContextManager[TextIO]]
Rows = Iterator[Record]
_MOST_COLUMNS = 1000  # An object with this many names holds rows by id.
_KEYS_KEPT = 100
_DIGIT = re.compile(r"\d")


@dataclass
class _Shape:
    """What is kept of one value of an object, to tell how the object holds its rows."""

    kind: str
    keys: list[str] = field(default_factory=list)
    first: Any = None
    size: int = 0


def record_of(place: str, value: Any) -> Record:
    if not isinstance(value, dict):
        raise InputError(f"{place} is not an object with named fields. Fix or remove it")
    return Record(place, value)


def _shape(document: Document, opening: Event, may_be_column: bool = True) -> _Shape:
    shape = _Shape(opening[0])
    for key, event in document.entries(opening) if shape.kind in (OBJECT, LIST) else ():
        value = document.row(event) if may_be_column or event[0] == OBJECT else document.value(event)
        if not shape.size:
            shape.first = value
        if shape.size < _KEYS_KEPT:
            shape.keys.append(key)
        shape.size += 1
    document.end_row()
    return shape


def _outline(document: Document, opening: Event) -> dict[str, _Shape]:
    shapes, may_be_columns = {}, True
    for name, event in islice(document.entries(opening), _MOST_COLUMNS):
        shapes[name] = _shape(document, event, may_be_columns)
        may_be_columns &= event[0] in (OBJECT, LIST)
    return shapes


def _entries(opened: Opener, name: str | None = None) -> Iterator[tuple[str, Any]]:
    """The keys and values of the document, or of what it holds under this name."""
    with opened() as text:
        document = Document(text)
        entries = document.entries(next(document.events))
        if name is not None:
            for key, event in entries:
                if key == name:
                    entries = document.entries(event)
                    break
                _shape(document, event)
        yield from ((key, document.row(event)) for key, event in entries)
        if name is None:
            document.require_end()


def _listed(opened: Opener) -> Rows:
    """A row without an id is known by its place, so rows that share a line are numbered."""
    with opened() as text:
        document, taken = Document(text), 0
        for number, event in document.entries(next(document.events)):
            place = f"line {document.line}" if document.line > taken else f"entry {number}"
            taken = document.line
            yield record_of(place, document.row(event))
        document.require_end()


def _by_id(opened: Opener, is_bare: bool = False) -> Rows:
    for key, row in _entries(opened):
        fields = {KEYED: row} if is_bare else record_of(f"entry {key}", row).fields
        yield Record(f"entry {key}", {"id": key} | fields)


def _by_column(opened: Opener, names: list[str], has_ids: bool) -> Rows:
    """Each column has a reader of its own, and all move in step."""
    for cells in zip_longest(*(_entries(opened, name) for name in names), fillvalue=("", None)):
        key = cells[0][0]
        if any(other != key for other, _ in cells):
            raise InputError(f"its columns list different rows from entry {key} on. Save it as JSON lines")
        row = {name: value for name, (_, value) in zip(names, cells, strict=True)}
        yield Record(f"entry {key}", {"id": key} | row if has_ids else row)


def _pandas_split(opened: Opener) -> Rows:
    names = [str(name) for _, name in _entries(opened, "columns")]
    for number, cells in _entries(opened, "data"):
        if not isinstance(cells, list) or len(cells) != len(names):
            raise InputError(f"entry {number} does not have a value for each column. Fix or remove it")
        yield Record(f"entry {number}", dict(zip(names, cells, strict=True)))


def _list_of_rows(shapes: dict[str, _Shape], is_header: IsHeader, part: str | None) -> str | None:
    """The list that the user named, or the only one whose rows fit better than the object itself."""
    own_fit = is_header(list(shapes))
    fits = {
        name: is_header(list(shape.first))
        for name, shape in shapes.items()
        if shape.kind == LIST and isinstance(shape.first, dict) and "role" not in shape.first
    }
    if part in fits:
        return part
    names = [name for name, fit in fits.items() if fit > own_fit] or ([] if own_fit else list(fits))
    if names and part is not None:
        raise InputError(f"it has no list of rows {part!r}. Give --split one of: {', '.join(fits)}")
    if len(names) > 1:
        raise InputError(f"it has several lists of rows ({', '.join(names)}). Name one with --split")
    return names[0] if names else None


def _held_rows(
    opened: Opener, shapes: dict[str, _Shape], is_header: IsHeader, part: str | None
) -> Rows | None:
    """One object holds rows by id, columns by name, or lists of rows. None means that it is itself a row."""
    names, first = list(shapes), next(iter(shapes.values()))
    own_fit, kinds = is_header(names), {shape.kind for shape in shapes.values()}
    is_even = len(names) > 1 and all(shape.size == first.size for shape in shapes.values())
    if kinds == {OBJECT}:
        if first.keys and all(key.isdigit() for key in first.keys):  # pandas numbers its rows.
            return _by_column(opened, names, has_ids=True)
        are_alike = all(set(first.keys) & set(shape.keys) for shape in shapes.values())
        if own_fit <= is_header(first.keys) and (are_alike or not own_fit):
            return _by_id(opened)
        is_indexed = is_even and all(shape.keys == first.keys for shape in shapes.values())
        return _by_column(opened, names, has_ids=True) if is_indexed else None
    if (name := _list_of_rows(shapes, is_header, part)) is not None:
        return (record_of(f"entry {number}", row) for number, row in _entries(opened, name))
    if kinds == {LIST} and shapes.keys() - {"index"} == {"columns", "data"}:
        return _pandas_split(opened)
    if not own_fit and all(map(_DIGIT.search, names)):
        return _by_id(opened, is_bare=True)
    if kinds == {LIST} and is_even and first.size > 1:
        return _by_column(opened, names, has_ids=False)
    return None


def _lines(opened: Opener) -> Rows:
    with opened() as text:
        for number, line in enumerate(lines_of(text), 1):
            if line := line.strip(" \t\r\n\x1a").removesuffix(","):
                yield record_of(f"line {number}", parse(line, f"line {number}"))


def _indented(opened: Opener) -> Rows:
    """Objects of several lines each, as jq prints them."""
    with opened() as text:
        document = Document(text)
        for event in document.events:
            yield record_of(f"line {document.line}", document.row(event))


def _is_at_end(document: Document) -> bool:
    try:
        return next(document.events, None) is None
    except InputError:  # Whatever follows is read again as a row, and named then.
        return False


def json_rows(opened: Opener, is_header: IsHeader, part: str | None) -> Rows:
    with opened() as text:
        document = Document(text)
        opening = next(document.events)
        if opening[0] == LIST:
            return _listed(opened)
        first_line = document.line
        shapes = _outline(document, opening) if opening[0] == OBJECT else {}
        read = _lines if document.line == first_line else _indented
        is_alone = len(shapes) == _MOST_COLUMNS or _is_at_end(document)
    if shapes and is_alone and (rows := _held_rows(opened, shapes, is_header, part)):
        return rows
    return (record for record in read(opened) if record.fields)
