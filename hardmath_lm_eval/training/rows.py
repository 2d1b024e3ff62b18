"""A user's own rows, written out again with every column as it was."""

import csv
import json
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from ..util.errors import InputError
from ..util.outputs import require_writable, writing
from ..util.tables.writing import write_rows

Row = dict[str, Any]
Position = tuple[Path, int]  # a file, and a row's number in it from 0
_JOB = "rows"
_SUFFIXES = (".jsonl", ".json", ".csv", ".parquet")


def require_output(output: Path, sources: Sequence[Path]) -> None:
    if output.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{output}: the output's name must end in one of {', '.join(_SUFFIXES)}.")
    for source in sources:
        if output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"The output would replace {source}. Choose another name.")
    require_writable(output, _JOB)


def _text(cell: Any) -> str | None:
    return (
        cell if cell is None or isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, default=str)
    )


def _column(cells: list[Any]) -> Any:
    """Parquet has one type for a column, so one that mixes types is stored as text."""
    try:
        column = pyarrow.array(cells)
    except (pyarrow.ArrowException, OverflowError):
        column = None
    return (
        pyarrow.array(map(_text, cells), "string")
        if column is None or "struct<>" in str(column.type)
        else column
    )


def _shared_schema(sources: Sequence[Path]) -> Any:
    if not sources or any(source.suffix.lower() != ".parquet" for source in sources):
        return None
    first, *others = map(pyarrow.parquet.read_schema, sources)
    return first if all(first.equals(other) for other in others) else None


def _copy_parquet(sources: Sequence[Path], kept: Collection[Position], schema: Any, path: Path) -> None:
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for source in sources:
            start = 0
            for batch in pyarrow.parquet.ParquetFile(source).iter_batches(1000):
                writer.write(batch.filter([(source, start + row) in kept for row in range(len(batch))]))
                start += len(batch)


def write_kept(
    output: Path, sources: Sequence[Path], rows: Iterable[tuple[Position, Row]], kept: Collection[Position]
) -> None:
    """`rows` are those of the sources. Parquet from Parquet is copied without them, so it keeps its types."""
    suffix, chosen = output.suffix.lower(), (row for position, row in rows if position in kept)
    if suffix in (".jsonl", ".json"):
        write_rows(output, (json.loads(json.dumps(row, default=str)) for row in chosen), {}, _JOB)
        return
    with writing(output, _JOB) as scratch:
        if suffix == ".parquet" and (schema := _shared_schema(sources)):
            _copy_parquet(sources, kept, schema, scratch)
            return
        table = list(chosen)
        names = dict.fromkeys(name for row in table for name in row)
        if suffix == ".parquet":
            columns = {name: _column([row.get(name) for row in table]) for name in names}
            pyarrow.parquet.write_table(pyarrow.table(columns), scratch)
            return
        # A trainer reads this file, so a gold such as -x gets no apostrophe against spreadsheets.
        with scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            csv.writer(file).writerows([names, *([_text(row.get(name)) for name in names] for row in table)])
