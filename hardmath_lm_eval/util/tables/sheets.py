"""The rows of a workbook: .xlsx, .xls, .xlsb or .ods."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ..errors import InputError
from .records import IsHeader, Record
from .tables import HEADER_WITHIN, column_names, filled, holds_data

Cells = list[list[Any]]


def _value(cell: Any) -> Any:
    """A sheet holds every number as a double, of which it shows 15 digits. Dates and times stay typed."""
    if not isinstance(cell, float):
        return cell
    return int(cell) if cell.is_integer() and abs(cell) < 1e15 else Decimal(f"{cell:.15g}")


def _cells(sheet: CalamineSheet) -> Cells:
    """A cell that is merged down over several rows belongs to each that holds something of its own."""
    rows: Cells = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left] = rows[top][left]
    return rows


def _sheets(path: Path, wanted: str | None) -> dict[str, Cells]:
    """The sheet of that name, or all that are visible."""
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
    except CalamineError:
        raise InputError("it is an archive or a damaged workbook. Unpack it, or save it again") from None
    if wanted and wanted not in book.sheet_names:
        raise InputError(f"it has no sheet {wanted!r}. Give --sheet one of: {', '.join(book.sheet_names)}")
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    try:
        return {name: _cells(book.get_sheet_by_name(name)) for name in ([wanted] if wanted else visible)}
    except CalamineError as error:
        raise InputError(
            f"a sheet cannot be read ({error}). Delete any cell far outside its table, and save it again"
        ) from None


def _header(rows: Cells, is_header: IsHeader) -> tuple[int, int]:
    """How well the best header fits, and its index. Among equals, the first of several cells wins."""
    ranks = [(is_header(cells), min(len(cells), 2)) for cells in map(filled, rows[:HEADER_WITHIN])]
    return max(ranks)[0], ranks.index(max(ranks))


def workbook_rows(path: Path, is_header: IsHeader, sheet: str | None) -> Iterator[Record]:
    """Without a name, the one visible sheet whose header fits best is read."""
    sheets = _sheets(path, sheet)
    headers = {name: _header(rows, is_header) for name, rows in sheets.items() if rows}
    if not headers:
        return
    best = [name for name, (fit, _) in headers.items() if fit == max(headers.values())[0]]
    if len(best) > 1:
        raise InputError(
            f"it has several sheets that could be meant ({', '.join(best)}). Name one with --sheet"
        )
    rows, start = sheets[best[0]], headers[best[0]][1]
    names = column_names(map(_value, rows[start]), f"row {start + 1}")
    for number, cells in enumerate(rows[start + 1 :], start + 2):
        if holds_data(cells, names, f"row {number}"):
            fields = {name: _value(cell) for name, cell in zip(names, cells, strict=True) if name}
            yield Record(f"row {number}", fields, is_flat=True)
