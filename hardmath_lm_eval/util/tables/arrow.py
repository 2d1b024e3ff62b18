"""Rows from Parquet and Arrow."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from . import limits
from .records import Record

_BATCH, _BATCH_BYTES = 512, 1 << 23


def _batch_rows(rows: int, size: int) -> int:
    """A batch has fewer rows where they are long, since a row may hold 64 traces."""
    return max(1, min(_BATCH, _BATCH_BYTES * rows // max(size, 1)))


def _slices(batch: Any) -> Iterator[Any]:
    step = _batch_rows(len(batch), batch.nbytes)
    return (batch.slice(start, step) for start in range(0, len(batch), step))


def _decoded(value: Any, kind: Any) -> Any:
    """`datasets` stores values of mixed types as JSON text."""
    if value is None or "arrow.json" not in str(kind):
        return value
    if isinstance(value, list):
        return [_decoded(item, kind.value_type) for item in value]
    if isinstance(value, dict):
        return {name: _decoded(item, kind.field(name).type) for name, item in value.items()}
    return json.loads(value)


def _rows(batch: Any) -> list[dict[str, Any]]:
    for place, column in enumerate(batch.columns):
        if column.type == "float32":  # Cast directly, 0.1 would become 0.10000000149.
            batch = batch.set_column(place, batch.schema.names[place], column.cast("string").cast("float64"))
    if batch.nbytes > limits.ROW:
        limits.check_size(max(batch.slice(row, 1).nbytes for row in range(len(batch))), "a row")
    mixed = [field for field in batch.schema if "arrow.json" in str(field.type)]
    rows = list(batch.to_pylist())
    for field in mixed:
        for row in rows:
            row[field.name] = _decoded(row[field.name], field.type)
    return rows


def arrow_records(batches: Iterable[Any]) -> Iterator[Record]:
    rows = (row for batch in batches for small in _slices(batch) for row in _rows(small))
    return (Record(f"row {number}", row) for number, row in enumerate(rows, 1))


def parquet_rows(path: Path) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            size = sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups))
            limits.check_expansion(size, path.stat().st_size)
            yield from arrow_records(file.iter_batches(_batch_rows(file.metadata.num_rows, size)))
    except (pyarrow.ArrowException, json.JSONDecodeError) as error:
        raise InputError(f"it is not a whole Parquet file ({error}). Write it again") from None


def _within_limit(batches: Iterable[Any], packed: int) -> Iterator[Any]:
    size = 0
    for batch in batches:
        limits.check_expansion(size := size + batch.nbytes, packed)
        yield batch


def arrow_rows(path: Path, has_index: bool) -> Iterator[Record]:
    """Arrow's file format has an index of its batches; `datasets` writes the stream format."""
    import pyarrow
    import pyarrow.ipc

    try:
        with pyarrow.OSFile(str(path)) as file:
            if has_index:
                reader = pyarrow.ipc.open_file(file)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                batches = pyarrow.ipc.open_stream(file)
            yield from arrow_records(_within_limit(batches, file.size()))
    except (pyarrow.ArrowException, OSError, json.JSONDecodeError) as error:
        raise InputError(f"it is not a whole Arrow file ({error}). Write it again") from None
