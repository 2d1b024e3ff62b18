"""Rows to a JSONL, JSON, CSV or Parquet file, which appears only when it is whole."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

from ..errors import InputError
from ..files import printable
from ..outputs import writing
from ..parallel import batches

Row = Mapping[str, Any]
Columns = Mapping[str, type]  # str, int, float or bool; list or dict for what is nested

# A spreadsheet would take these as formulas. An apostrophe before them keeps them text.
_FORMULA = re.compile(r"'*(?:[-=+@\t\r\n]|\s+[-=+@])")
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")


def _flat(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value)
    return printable(value) if isinstance(value, str) else value


def _cell(value: Any) -> Any:
    value = _flat(value)
    return (
        f"'{value}"
        if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
        else value
    )


def _json_lines(path: Path, rows: Iterator[Row], columns: Columns) -> None:
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def _json(path: Path, rows: Iterator[Row], columns: Columns) -> None:
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write("[")
        file.writelines(f"{',' if place else ''}\n{json.dumps(row)}" for place, row in enumerate(rows))
        file.write("\n]\n")


def write_csv(file: TextIO, rows: Iterable[Row], columns: Collection[str]) -> None:
    # Quoted, or a spreadsheet that splits at semicolons could start a cell in the middle of a text.
    csv.writer(file).writerow(map(_cell, columns))
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(row[name]) for name in columns] for row in rows)


def _csv(path: Path, rows: Iterator[Row], columns: Columns) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, rows, columns)


def _parquet(path: Path, rows: Iterator[Row], columns: Columns) -> None:
    import pyarrow
    import pyarrow.parquet

    kinds = {int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    schema = pyarrow.schema({name: kinds.get(kind, pyarrow.string()) for name, kind in columns.items()})
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for batch in batches(
            rows, 1000, lambda row: sum(len(cell) for cell in row.values() if isinstance(cell, str))
        ):
            writer.write_table(
                pyarrow.table({name: [_flat(row[name]) for row in batch] for name in columns}, schema)
            )


_WRITERS = {".jsonl": _json_lines, ".json": _json, ".csv": _csv, ".parquet": _parquet}


def write_rows(path: Path, rows: Iterable[Row], columns: Columns, job: str) -> None:
    """The format follows the suffix. In CSV and Parquet, nested values are JSON text."""
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise InputError(f"{path}: the output's name must end in one of {', '.join(_WRITERS)}.")
    with writing(path, job) as scratch:
        writer(scratch, iter(rows), columns)
