"""Progress bars and tables. Text from files stays text: it is neither markup nor a control code."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from rich import box, progress
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..reports import tables

Item = TypeVar("Item")
Column = list[str]  # its header, then its cells
WIDTH, _GAP = 100, 2
_LONGEST_FIGURE = len("100.0 [100.0, 100.0] +100.0 *")


def harmless(text: str) -> str:
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]", "?", text)


def tracked(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    columns = progress.TextColumn(description), progress.BarColumn(), progress.MofNCompleteColumn()
    console = Console(stderr=True)
    with progress.Progress(*columns, progress.TimeElapsedColumn(), console=console) as bar:
        yield from bar.track(items, total=total)


def _blocks(columns: list[Column], width: int) -> Iterator[list[Column]]:
    """Figures are never folded. Those that do not fit follow below, beside the first column again."""
    labels, *rest = columns
    block = [labels]
    for column in rest:
        needed = sum(max(map(cell_len, cells)) + _GAP for cells in (*block, column)) - _GAP
        if needed > width and len(block) > 1:
            yield block
            block = [labels]
        block.append(column)
    yield block


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A column with nothing in it is left out."""
    columns = [[harmless(str(cell)) for cell in column] for column in zip(headers, *rows, strict=True)]
    columns[1:] = [column for column in columns[1:] if set(column[1:]) - {"", "-"}]
    has_prose = any(len(cell) > _LONGEST_FIGURE for column in columns[1:] for cell in column[1:])
    console = Console()
    width = console.width if console.is_terminal else 2 * WIDTH if has_prose else WIDTH
    for block in [columns] if has_prose else _blocks(columns, min(width, WIDTH)):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for header, *_ in block:
            table.add_column(Text(header), overflow="fold")
        for row in list(zip(*block, strict=True))[1:]:
            table.add_row(*map(Text, row))
        Console(width=width).print("", table, "")


def say(*lines: str) -> None:
    for line in lines:
        print(harmless(line))


def _marked(cell: tables.Cell) -> str:
    text = tables.cell_text(cell)
    return f"{text} *" if tables.is_marked(cell) else text


def print_figures(table: tables.Table) -> None:
    say(f"\n{table.title}")
    print_table(table.headers, [list(map(_marked, row)) for row in table.rows])
    say(*filter(None, [table.note.replace("Bold marks", "A star marks")]))
