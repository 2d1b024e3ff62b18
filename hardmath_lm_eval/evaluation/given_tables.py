"""Problems that a program holds become files, and so are read and checked as a user's files are."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import chain, count
from numbers import Number
from pathlib import Path
from typing import Any

import datasets
import pandas
import pyarrow
import pyarrow.parquet

from ..util.errors import InputError


def _arrow(table: Any) -> Any:
    if isinstance(table, datasets.Dataset):
        return table.with_format("arrow")[:]
    if not isinstance(table, pandas.DataFrame):
        raise InputError(f"A task is a name, a file, a Dataset or a DataFrame, not {table!r:.60}.")
    frame = table.reset_index(
        drop=not any(table.index.names) or any(map(table.__contains__, table.index.names))
    )
    for name in frame.columns[frame.dtypes == "object"]:  # Golds often mix numbers with text.
        frame[name] = frame[name].map(lambda cell: str(cell) if isinstance(cell, Number) else cell, "ignore")
    return pyarrow.Table.from_pandas(frame, preserve_index=False)


def _saved(table: Any, name: str, folder: Path) -> str:
    path = folder / (re.sub(r"[^\w-]+", "_", name) + ".parquet")
    if path.exists():
        raise InputError(f"Two tables would have the name {path.stem}. Rename one.")
    try:
        pyarrow.parquet.write_table(_arrow(table), path)
    except (pyarrow.ArrowException, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"The table {name} cannot be read: {error}. Drop or mend that column.") from None
    return str(path)


def as_files(tasks: Any, folder: Path) -> str | list[str]:
    """A table's task is named by its key, or else problems, problems_2 and so on."""
    if isinstance(tasks, str | os.PathLike):
        return str(tasks)
    if isinstance(tasks, Mapping):
        return [_saved(table, str(name), folder) for name, table in tasks.items()]
    is_list = isinstance(tasks, Iterable) and not hasattr(tasks, "shape")
    names = chain(["problems"], (f"problems_{number}" for number in count(2)))
    return [
        str(task) if isinstance(task, str | os.PathLike) else _saved(task, next(names), folder)
        for task in (tasks if is_list else [tasks])
    ]
