"""Rows from a file as people and tools save it, as a stream. The first bytes tell the container."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ..errors import InputError
from .arrow import arrow_records, arrow_rows, parquet_rows
from .decoding import encoding_of
from .json_rows import json_rows
from .records import IsHeader, Record
from .scanning import Scanner
from .shards import name_of, plain_name
from .tables import csv_rows, workbook_rows
from .unpacking import member_bytes, open_bytes, zip_members

__all__ = ["Record", "arrow_records", "read_rows"]

_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf"
_ARROW_FILE, _ARROW_STREAM, _PARQUET = b"ARROW1", b"\xff\xff\xff\xff", b"PAR1"
_OTHER_ARCHIVES = (b"BZh91AY", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x1f\x8b")


def _inspect_rows(path: Path, members: list[zipfile.ZipInfo]) -> Iterator[Record]:
    """An .eval log is a zip file with a JSON file for each sample."""
    with zipfile.ZipFile(path) as archive:
        for member in members:
            text = io.StringIO(member_bytes(archive, member).decode())
            if not isinstance(sample := Scanner(text).value(), dict):
                raise InputError(f"{member.filename} is no sample. Write the log again")
            yield Record(member.filename, sample)


def _text_rows(path: Path, is_header: IsHeader, part: str | None) -> Iterator[Record]:
    with open_bytes(path) as file:
        start = file.read(512)
    if start.startswith((_ZIP, _PARQUET, _ARROW_FILE, _ARROW_STREAM, *_OTHER_ARCHIVES)) or (
        start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start
    ):
        raise InputError("it is an archive. Unpack it")
    encoding, suffix = encoding_of(path), plain_name(path).suffix.lower()

    @contextmanager
    def opened() -> Iterator[TextIO]:
        with open_bytes(path) as file, io.TextIOWrapper(file, encoding, "surrogateescape", "") as text:
            yield text

    with opened() as text:
        first = text.read(4096).lstrip()[:1]
    if suffix not in (".csv", ".tsv") and (first in "[{" or "json" in suffix):
        yield from json_rows(opened, is_header, part)
    else:
        with opened() as text:
            yield from csv_rows(text, is_header)


def _rows(path: Path, is_header: IsHeader, part: str | None) -> Iterator[Record]:
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(_PARQUET) or path.suffix.lower() == ".parquet":
        return parquet_rows(path)
    if start.startswith((_ARROW_FILE, _ARROW_STREAM)):
        return arrow_rows(path, start.startswith(_ARROW_FILE))
    if start.startswith((_ZIP, _OLD_WORKBOOK)):
        members = zip_members(path)
        if members.keys() & {"header.json", "_journal/start.json"}:
            return _inspect_rows(path, [one for name, one in members.items() if name.startswith("samples/")])
        return workbook_rows(path, is_header, part)
    return _text_rows(path, is_header, part)


def read_rows(
    path: Path, is_header: IsHeader, part: str | None = None, encoding: str | None = None
) -> Iterator[Record]:
    """`is_header` tells a table's header from a title above it: it gives the header the highest count.

    `part` names a workbook's sheet, or one of a JSON object's lists.
    """
    try:
        yield from _rows(path, is_header, part)
    except InputError as error:
        raise InputError(f"{name_of(path)}: {error}.") from None
    except UnicodeError:
        raise InputError(f"{name_of(path)}: it is cut off or not text. Save it again as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{name_of(path)}: {error.strerror or error}. Check the path.") from None
