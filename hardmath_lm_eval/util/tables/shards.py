"""The files that one name stands for: a folder, a glob, a saved dataset, or standard input."""

import atexit
import glob
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from ..errors import InputError
from ..files import naming

STANDARD_INPUT = "-"
_PACKED = (".gz", ".gzip", ".zst", ".zstd")
_TABLES = ".jsonl .ndjson .json .csv .tsv .parquet .arrow .feather .eval .xlsx .xlsm .xlsb .xls .ods".split()
_UNREAD = (".bz2", ".xz", ".zip")  # These are taken from a folder too, so that they are refused by name.
_SAVED_DATASETS = (["dataset_dict.json"], ["state.json", "dataset_info.json"])
_copies: dict[Path, str] = {}


def name_of(path: Path) -> str:
    """The shard's path as the user typed it."""
    return _copies.get(path) or str(path)


def plain_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _PACKED else path


def source_name(path: Path) -> str:
    """A folder's name has no suffix, though it may have a dot, as qwen2.5-7b has."""
    return path.resolve().name if path.is_dir() else plain_name(path).stem


def _copied(stream: IO[bytes], name: str) -> Path:
    """A pipe can be read only once, and Parquet is read from its end."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with naming(path := Path(folder, "stdin")), path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    _copies[path] = name
    return path


def _saved_dataset(folder: Path) -> list[Path]:
    """The shards that `save_to_disk` wrote. The folder may also hold caches of earlier steps."""
    import datasets

    try:
        saved = datasets.load_from_disk(str(folder), keep_in_memory=False)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{folder} is not a whole saved dataset ({error}). Save it again.") from None
    if isinstance(saved, datasets.DatasetDict):
        if len(splits := list(saved)) != 1:
            raise InputError(
                f"{folder} has several splits ({', '.join(splits)}). Name one, as {folder}/SPLIT."
            )
        folder, saved = folder / splits[0], saved[splits[0]]
    return [folder / Path(shard["filename"]).name for shard in saved.cache_files]


def _in_order(files: Iterable[Path]) -> list[Path]:
    """Step 2 comes before step 10."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda run: run[0].zfill(20), str(file)))


def _in_folder(folder: Path) -> list[Path]:
    if any(all((folder / name).is_file() for name in marks) for marks in _SAVED_DATASETS):
        return _saved_dataset(folder)
    return [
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
        raise InputError(f"{path} does not exist. Check the path.")
    return _in_order(
        {file for match in matches for file in (_in_folder(match) if match.is_dir() else [match])}
    )
