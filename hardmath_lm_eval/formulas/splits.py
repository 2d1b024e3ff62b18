"""A user's own splits, from a folder or the Hub."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..util.errors import InputError
from ..util.tables.columns import column_key
from ..util.tables.reading import read_rows
from .data import Rows, hub_streams
from .generation import COLUMNS, SPLITS

_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".parquet")
_NAMES = {
    column_key(name): name
    for name in (*COLUMNS["nmf"], *COLUMNS["mfr"], "label", "strategy", "format_version")
}


def _rows(path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for record in read_rows(path, lambda cells: any(column_key(cell) in _NAMES for cell in cells)):
        yield f"{path}, {record.place},", {_NAMES.get(column_key(k), k): v for k, v in record.fields.items()}


def open_splits(source: str, seed: int) -> dict[str, Rows]:
    """A folder with train.jsonl and the like, or else whatever `datasets` can stream."""
    if Path(source).is_file():
        raise InputError(f"{source} is a file. Give --data the folder that holds train.jsonl and test.jsonl.")
    splits: dict[str, Rows] = {}
    for split in SPLITS:
        files = [path for suffix in _SUFFIXES if (path := Path(source, split + suffix)).is_file()]
        if len(files) > 1:
            raise InputError(f"{source} has both {files[0].name} and {files[1].name}. Remove one.")
        if files:
            splits[split] = _rows(files[0])
    return splits or hub_streams(source, seed)
