"""Progress bars and tables. Text from files stays text: it is neither markup nor a control code."""

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import fill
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


def _width(columns: Sequence[Column]) -> int:
    return sum(max(map(cell_len, column)) + _GAP for column in columns) - _GAP


def _draw(columns: Sequence[Column], width: int) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    headers, *rows = zip(*columns, strict=True)
    for header in headers:
        table.add_column(Text(header), overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    Console(width=width).print("", table)


def _draw_figures(labels: Column, columns: list[Column], width: int) -> None:
    """A figure is never folded. Columns of zeros give way first, and then the table goes on below."""
    is_too_wide = _width([labels, *columns]) > width
    zeros = [column for column in columns if is_too_wide and not "".join(column[1:]).strip("0.")]
    block = [labels]
    for column in (column for column in columns if column not in zeros):
        if block[1:] and _width([*block, column]) > width:
            _draw(block, width)
            block = [labels]
        block.append(column)
    _draw(block, width)
    if zeros:
        say(fill(f"Zero in every row: {', '.join(column[0] for column in zeros)}.", width))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A column with nothing in it is left out."""
    labels, *columns = ([harmless(str(cell)) for cell in cells] for cells in zip(headers, *rows, strict=True))
    columns = [column for column in columns if set(column[1:]) - {"", "-"}]
    console = Console()
    if any(len(cell) > _LONGEST_FIGURE for column in columns for cell in column[1:]):  # Prose may be folded.
        _draw([labels, *columns], console.width if console.is_terminal else 2 * WIDTH)
    else:
        _draw_figures(labels, columns, min(console.width, WIDTH) if console.is_terminal else WIDTH)
    print()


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
