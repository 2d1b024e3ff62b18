"""The cells of a workbook: .xlsx, .xls, .xlsb or .ods."""

from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ..errors import InputError

Cells = list[list[Any]]


def _value(cell: Any) -> Any:
    """A sheet holds every number as a double, of which it shows at most 15 digits."""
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


def read_sheet(path: Path, name: str | None, fit: Callable[[Cells], int]) -> Cells:
    """Without a name, the one visible sheet that fits best."""
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if name and name not in book.sheet_names:
            raise InputError(f"it has no sheet {name!r}. Give --sheet one of: {', '.join(book.sheet_names)}")
        names = (
            [name]
            if name
            else [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
        )
        sheets = {one: _cells(book.get_sheet_by_name(one)) for one in names}
    except CalamineError as error:
        if "limit" in str(error):
            raise InputError(
                f"a sheet is too large ({error}). Delete any cell far outside its table"
            ) from None
        raise InputError("it is an archive or a damaged workbook. Unpack it, or save it again") from None
    fits = {one: fit(cells) for one, cells in sheets.items() if cells}
    best = [one for one in fits if fits[one] == max(fits.values())]
    if len(best) > 1:
        raise InputError(
            f"it has several sheets that could be meant ({', '.join(best)}). Name one with --sheet"
        )
    return [list(map(_value, row)) for row in sheets[best[0]]] if best else []
