"""A table of figures, which the terminal, a page, a card and a paper each draw in their own way."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..models.costs import dollars
from ..runs.figures import Figure as Figure
from ..util.statistics import Change, Estimate
from ..util.statistics import Leading as Leading

INDENT = "\u2003"  # before the name of a part


class Dollars(float):
    __slots__ = ()


Cell = str | int | float | Estimate | Figure | None  # a float is a share


class Table(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    meanings: Mapping[str, str] = {}  # a sentence for each header that needs one
    links: Mapping[tuple[int, str], str] = {}  # addresses in the report's page, by row and header
    footers: int = 0  # last rows that are about the columns, and stay below when the page sorts the others


class Linked(NamedTuple):
    cell: Cell
    address: str


Row = Sequence[Cell | Linked]


def with_links(
    title: str, headers: Sequence[str], rows: Sequence[Row], note: str, meanings: Mapping[str, str] = {}
) -> Table:
    links = {
        (number, header): cell.address
        for number, row in enumerate(rows)
        for header, cell in zip(headers, row, strict=True)
        if isinstance(cell, Linked) and cell.cell is not None and cell.address
    }
    cells = [[cell.cell if isinstance(cell, Linked) else cell for cell in row] for row in rows]
    return Table(title, headers, cells, note, meanings, links)


def percent(share: float, signed: bool = False) -> str:
    """What rounds to zero has no sign."""
    rounded = round(100 * share, 1)
    return format(rounded, "+.1f" if signed else ".1f") if rounded else "0.0"


def rise_text(rise: float) -> str:
    """It is a bound, so the least rise still shows."""
    return f"+{percent(max(rise, 0.001))}" if rise else ""


def is_marked(cell: Cell) -> bool:
    return cell.is_best if isinstance(cell, Figure) else isinstance(cell, Leading)


def cell_text(cell: Cell) -> str:
    """Shares and scores are given in percent."""
    if isinstance(cell, Figure):
        return f"{cell_text(cell.score)} {rise_text(cell.rise)}".strip()
    if isinstance(cell, Dollars):
        return dollars(cell)
    if isinstance(cell, Estimate):
        value, low, high = (percent(share, isinstance(cell, Change)) for share in cell[:3])
        return f"{value} [{low}, {high}]"
    if isinstance(cell, float):
        return percent(cell)
    return "-" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell


def without_empty_columns(table: Table) -> Table:
    kept = [k for k in range(len(table.headers)) if any(row[k] is not None for row in table.rows)]
    headers = [table.headers[k] for k in kept]
    return table._replace(
        headers=headers,
        rows=[[row[k] for k in kept] for row in table.rows],
        meanings={header: table.meanings[header] for header in headers if header in table.meanings},
    )


def ready(drafts: Iterable[Table], caveats: Sequence[str]) -> list[Table]:
    """The tables that have rows, each without its empty columns and with the caveats in its note."""
    return [
        without_empty_columns(table._replace(note=" ".join([table.note, *caveats]).strip()))
        for table in drafts
        if table.rows
    ]


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
