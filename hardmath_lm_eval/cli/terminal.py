"""Progress bars and tables. Text from files stays text: it is neither markup nor a control code."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..reports import tables

Item = TypeVar("Item")


def harmless(text: str) -> str:
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]", "?", text)


def tracked(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    columns = progress.TextColumn(description), progress.BarColumn(), progress.MofNCompleteColumn()
    console = Console(stderr=True)
    with progress.Progress(*columns, progress.TimeElapsedColumn(), console=console) as bar:
        yield from bar.track(items, total=total)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(Text(harmless(str(cell))) for cell in row))
    console = Console()
    Console(width=console.width if console.is_terminal else 200).print(table)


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
