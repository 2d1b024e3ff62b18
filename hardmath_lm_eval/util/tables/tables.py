"""Rows below a header: what CSV and workbooks share, and the reader of CSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TextIO

from ..errors import InputError
from . import limits
from .columns import column_key
from .decoding import lines_of
from .records import IsHeader, Record

HEADER_WITHIN = 30  # lines
_DELIMITERS = ",;\t|"
_LONGEST_NAME = 100  # characters
_ESCAPED = re.compile(r"'+(?:[-=+@\t\r\n]|\s+[-=+@])")  # `writing` puts an apostrophe before a formula.


def filled(cells: Iterable[Any]) -> list[str]:
    return [text for text in map(str, cells) if text.strip().strip("\x1a")]


def column_names(cells: Iterable[Any], place: str) -> list[str]:
    names = [str(cell).strip() for cell in cells]
    for key, count in Counter(column_key(name) or name for name in names if name).items():
        if count > 1:
            raise InputError(f"{place} names the column {key!r} twice. Rename one")
    return names


def holds_data(cells: Sequence[Any], names: list[str], place: str) -> bool:
    """A row holds none if it is blank, or is the header again, as where files were joined."""
    texts, header = filled(cells), [column_key(name) for name in names if name]
    if len(texts) != len(header) or any(len(text) > _LONGEST_NAME for text in texts):
        return bool(texts)
    keys = list(map(column_key, texts))
    if keys != header and sorted(keys) == sorted(header):
        raise InputError(
            f"{place} names the columns again in another order. Put the columns in the same order throughout"
        )
    return keys != header


def _header(head: list[str], is_header: IsHeader) -> tuple[int, str]:
    """The first line and delimiter that give the best header. csv.Sniffer is misled by titles and LaTeX."""

    def rank(candidate: tuple[int, str]) -> tuple[int, ...]:
        index, delimiter = candidate
        cells = filled(next(csv.reader([head[index].rstrip()], delimiter=delimiter), []))
        return bool(cells), is_header(cells), len(cells) > 1, -index, len(cells)

    return max(((index, delimiter) for index in range(len(head)) for delimiter in _DELIMITERS), key=rank)


def _check_width(cells: list[str], names: list[str], delimiter: str, place: str) -> None:
    """Columns without a name may end the header, but 1,000 must not spill into the first of them."""
    width = max(number for number, name in enumerate(names, 1) if name)
    is_split_number = len(cells) > width and cells[width - 1][-1:].isdigit() and cells[width][:1].isdigit()
    if len(cells) < width or any(cells[len(names) :]) or is_split_number:
        cause = "is cut off" if len(cells) < width else f"has a {delimiter!r} outside quotes"
        raise InputError(f"{place} has {len(cells)} of {width} fields, so it {cause}. Fix or remove it")


def csv_rows(text: TextIO, is_header: IsHeader) -> Iterator[Record]:
    csv.field_size_limit(limits.ROW)
    lines = lines_of(text)
    head = list(islice(lines, HEADER_WITHIN))
    skipped, delimiter = _header(head, is_header)
    is_spaced = f"{delimiter} " in head[skipped]
    names: list[str] = []
    place, row_size = f"line {skipped + 1}", 0

    def limited(line: str) -> str:
        nonlocal row_size
        limits.check_size(row_size := row_size + len(line), f"the row at {place}")
        return line

    rest = map(limited, chain(head[skipped:], lines))
    reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
    try:
        for cells in reader:
            if not any(names):
                names = column_names(cells, place)
            elif holds_data(cells, names, place):
                _check_width(cells, names, delimiter, place)
                values = (cell[1:] if _ESCAPED.match(cell) else cell for cell in cells)
                fields = {name: value for name, value in zip(names, values, strict=False) if name}
                yield Record(place, fields, delimiter, is_flat=True)
            place, row_size = f"line {skipped + reader.line_num + 1}", 0
    except csv.Error as error:
        raise InputError(
            f"the row at {place} is cut off or badly quoted ({error}). Fix or remove it"
        ) from None
