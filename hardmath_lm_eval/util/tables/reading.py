"""Rows from a file as people and tools save it, as a stream. The first bytes tell the container."""

import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..errors import InputError
from . import limits
from .arrow import arrow_records, arrow_rows, parquet_rows
from .decoding import open_text
from .json_rows import json_rows, record_of
from .json_values import parse
from .records import IsHeader, Record
from .shards import name_of, plain_name
from .sheets import workbook_rows
from .tables import csv_rows
from .unpacking import open_bytes

__all__ = ["Record", "arrow_records", "read_rows"]

_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ARROW_FILE, _ARROW_STREAM, _PARQUET = b"ARROW1", b"\xff\xff\xff\xff", b"PAR1"
_ARCHIVES = (_ZIP, _PARQUET, _ARROW_FILE, _ARROW_STREAM, b"BZh91AY", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x1f\x8b")
_INSPECT_MARKS = {"header.json", "_journal/start.json"}


def _inspect_rows(path: Path, names: list[str]) -> Iterator[Record]:
    """An .eval log is a zip file with a JSON file for each sample."""
    import zipfile_zstd  # noqa: F401 (importing it teaches zipfile the codec)
    from zstandard import ZstdError

    with zipfile.ZipFile(path) as archive:
        for name in names:
            limits.check_size(archive.getinfo(name).file_size, name)
            try:
                text = archive.read(name).decode()
            except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError, UnicodeError):
                raise InputError(f"its part {name} is damaged. Copy or write it again") from None
            yield record_of(name, parse(text, name))


def _zip_names(path: Path) -> list[str]:
    """A sample that was retried stands twice in a log, and zipfile reads the later one."""
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
    except zipfile.BadZipFile:
        raise InputError(
            "it is a workbook or log that is cut off or damaged. Copy or save it again"
        ) from None
    limits.check_expansion(sum(sizes.values()), path.stat().st_size)
    return list(sizes)


def _text_rows(path: Path, is_header: IsHeader, part: str | None, encoding: str | None) -> Iterator[Record]:
    with open_bytes(path) as file:
        start = file.read(512)
    if start.startswith(_ARCHIVES) or start[257:265] in (b"ustar\x0000", b"ustar  \0"):
        raise InputError("it is an archive. Unpack it")
    opened, suffix = partial(open_text, path, encoding), plain_name(path).suffix.lower()
    with opened() as text:
        blocks = iter(lambda: text.read(4096), "")
        first = next(filter(None, (block.lstrip(" \t\r\n\x1a") for block in blocks)), "")[:1]
    if not first:
        return
    if suffix not in (".csv", ".tsv") and (first in "[{" or "json" in suffix):
        yield from json_rows(opened, is_header, part)
    else:
        with opened() as text:
            yield from csv_rows(text, is_header)


def _rows(path: Path, is_header: IsHeader, part: str | None, encoding: str | None) -> Iterator[Record]:
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(_PARQUET) or path.suffix.lower() == ".parquet":
        return parquet_rows(path)
    if start.startswith((_ARROW_FILE, _ARROW_STREAM)):
        return arrow_rows(path, has_index=start.startswith(_ARROW_FILE))
    if start.startswith(_ZIP) and _INSPECT_MARKS.intersection(names := _zip_names(path)):
        return _inspect_rows(path, [name for name in names if name.startswith("samples/")])
    if start.startswith((_ZIP, _OLD_WORKBOOK)):
        return workbook_rows(path, is_header, part)
    return _text_rows(path, is_header, part, encoding)


def read_rows(
    path: Path, is_header: IsHeader, part: str | None = None, encoding: str | None = None
) -> Iterator[Record]:
    """`is_header` tells a table's header from a title above it: it gives the header the highest count.

    `part` names a workbook's sheet, or one of a JSON object's lists. `encoding` is that of a text file
    without a byte-order mark, if it is not UTF-8.
    """
    try:
        yield from _rows(path, is_header, part, encoding)
    except InputError as error:
        raise InputError(f"{name_of(path)}: {error}.") from None
    except OSError as error:
        raise InputError(f"{name_of(path)}: {error.strerror or error}. Check the path.") from None
