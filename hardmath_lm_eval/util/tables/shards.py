"""The files that one name stands for: a folder, a glob, a saved dataset, or standard input."""

import atexit
import glob
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from ..errors import InputError

STANDARD_INPUT = "-"
_PACKED = (".gz", ".gzip", ".zst", ".zstd")
_TABLES = ".jsonl .ndjson .json .csv .tsv .parquet .arrow .feather .eval .xlsx .xlsm .xlsb .xls .ods".split()
_UNREAD = (".bz2", ".xz", ".zip")  # taken from a folder so that they are refused, and not passed over
_copies: dict[Path, str] = {}


def name_of(path: Path) -> str:
    """As the user knows it."""
    return _copies.get(path) or str(path)


def plain_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _PACKED else path


def _copied(stream: IO[bytes], name: str) -> Path:
    """A pipe can be read only once, and Parquet is read from its end."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with (path := Path(folder, "stdin")).open("wb") as file:
        shutil.copyfileobj(stream, file)
    _copies[path] = name
    return path


def _saved_dataset(folder: Path) -> list[Path]:
    """The shards that `save_to_disk` lists; the folder may also hold caches of earlier steps."""
    try:
        if (index := folder / "dataset_dict.json").is_file():
            splits = json.loads(index.read_bytes())["splits"]
            if len(splits) > 1:
                raise InputError(
                    f"{folder} has several splits ({', '.join(splits)}). Name one, as {folder / splits[-1]}."
                )
            folder /= splits[0]
        return [
            folder / one["filename"]
            for one in json.loads((folder / "state.json").read_bytes())["_data_files"]
        ]
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _in_order(files: Iterable[Path]) -> list[Path]:
    """Step 2 comes before step 10."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda run: run[0].zfill(20), str(file)))


def _in_folder(folder: Path) -> list[Path]:
    return _saved_dataset(folder) or [
        file
        for file in folder.rglob("*")
        if plain_name(file.with_suffix("") if file.suffix in _UNREAD else file).suffix.lower() in _TABLES
        and file.is_file()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    ]


def shards_of(path: Path) -> list[Path]:
    if str(path) == STANDARD_INPUT:
        return [_copied(sys.stdin.buffer, "standard input")]
    if path.is_file():
        return [path]
    if path.is_dir():
        return _in_order(_in_folder(path))
    if path.exists():
        with path.open("rb") as pipe:
            return [_copied(pipe, str(path))]
    if not (matches := list(map(Path, glob.glob(str(path), recursive=True)))):
        raise InputError(f"{path} does not exist.")
    return _in_order({file for one in matches for file in (_in_folder(one) if one.is_dir() else [one])})
