"""Rows below a header, from CSV text or a workbook."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from ..errors import InputError
from . import limits
from .columns import column_key
from .decoding import require_utf8
from .records import IsHeader, Record

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30  # lines
_LONGEST_NAME = 100  # characters
_ESCAPED = re.compile(r"'+(?:[-=+@\t\r\n]|\s+[-=+@])")  # see `writing`


def _lines(text: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(limits.ROW + 1), ""), 1):
        limits.check_size(len(line), f"line {number}")
        yield require_utf8(line, number)


def _names(cells: Iterable[Any], place: str) -> list[str]:
    names = [str(cell).strip() for cell in cells]
    keys = [column_key(name) or name for name in names if name]
    if repeated := sorted({key for key in keys if keys.count(key) > 1}):
        raise InputError(f"{place} names the column {repeated[0]!r} twice. Rename one")
    return names


def _repeats(cells: Sequence[Any], names: list[str], place: str) -> bool:
    """Whether the row is the header again, as where files were joined."""
    if any(len(str(cell)) > _LONGEST_NAME for cell in cells):
        return False
    keys, wanted = ([column_key(str(cell)) for cell in row if str(cell).strip()] for row in (cells, names))
    if keys != wanted and sorted(keys) == sorted(wanted):
        raise InputError(f"{place} names the columns again in another order. Give every part one order")
    return keys == wanted


def workbook_rows(path: Path, is_header: IsHeader, sheet: str | None) -> Iterator[Record]:
    from .sheets import Cells, read_sheet

    def fits(rows: Cells) -> list[tuple[int, bool]]:
        filled = ([str(cell) for cell in row if cell != ""] for row in rows[:_HEADER_WITHIN])
        return [(is_header(cells), len(cells) > 1) for cells in filled]

    if rows := read_sheet(path, sheet, lambda rows: max(fits(rows))[0]):
        start = fits(rows).index(max(fits(rows)))
        names = _names(rows[start], f"row {start + 1}")
        for number, cells in enumerate(rows[start + 1 :], start + 2):
            if any(str(cell).strip() for cell in cells) and not _repeats(cells, names, f"row {number}"):
                yield Record(
                    f"row {number}",
                    {name: cell for name, cell in zip(names, cells, strict=True) if name},
                    is_flat=True,
                )


def _header(head: list[str], is_header: IsHeader) -> tuple[int, str]:
    """The header's line and the delimiter. With no line recognised, the widest one is taken."""
    candidates = [
        (is_header(cells), len(cells), place, delimiter)
        for place, line in enumerate(head)
        for delimiter in _DELIMITERS
        if (
            cells := [
                cell for cell in next(csv.reader([line.rstrip()], delimiter=delimiter), []) if cell.strip()
            ]
        )
    ]
    if not candidates:
        raise InputError("it is empty")
    _, _, place, delimiter = min(candidates, key=lambda c: (-c[0], c[1] < 2, c[2], -c[1]))
    return place, delimiter


def csv_rows(text: TextIO, is_header: IsHeader) -> Iterator[Record]:
    csv.field_size_limit(limits.ROW)
    lines = _lines(text)
    head = list(islice(lines, _HEADER_WITHIN))
    skipped, delimiter = _header(head, is_header)
    spaced = f"{delimiter} " in head[skipped]
    reader = csv.reader(
        chain(head[skipped:], lines), delimiter=delimiter, strict=True, skipinitialspace=spaced
    )
    line = skipped + 1
    try:
        names = _names(next(reader), f"line {line}")
        width = max(place for place, name in enumerate(names, 1) if name)
        line = skipped + reader.line_num + 1
        for cells in reader:
            if any(cell.strip(" \t\x1a") for cell in cells) and not _repeats(cells, names, f"line {line}"):
                is_split_number = "".join(cell[:1] for cell in cells[width : width + 1]).isdigit()
                if (
                    len(cells) < width
                    or any(cells[len(names) :])
                    or (is_split_number and cells[width - 1][-1:].isdigit())
                ):
                    cause = "is cut off" if len(cells) < width else f"has a {delimiter!r} outside quotes"
                    raise InputError(
                        f"line {line} has {len(cells)} of {width} fields, so it {cause}. Mend or remove it"
                    )
                values = (cell[1:] if _ESCAPED.match(cell) else cell for cell in cells)
                yield Record(
                    f"line {line}",
                    {n: v for n, v in zip(names, values, strict=False) if n},
                    delimiter,
                    is_flat=True,
                )
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            limits.check_size(limits.ROW + 1, f"the row at line {line}")
        raise InputError(
            f"the row at line {line} is cut off or badly quoted ({error}). Mend or remove it"
        ) from None
