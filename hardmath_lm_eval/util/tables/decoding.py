"""A file's text: UTF-8, UTF-16 by its byte-order mark, or the encoding that the user names."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import webencodings

from ..errors import InputError
from . import limits
from .unpacking import open_bytes

_BLOCK = 1 << 16
_EXAMPLES = "such as cp1252, mac_roman, gbk, shift_jis or utf-16-le"


def _codec(encoding: str, start: bytes) -> str:
    """The web's names come first, since its Latin-1 is what Windows writes. A mark overrides any name."""
    try:
        named = webencodings.lookup(encoding) or webencodings.lookup(codecs.lookup(encoding).name)
        named = named or webencodings.Encoding(encoding, codecs.lookup(encoding))
        if not named.codec_info.name.startswith("utf-32"):  # Its mark starts as UTF-16's does.
            named = webencodings.decode(start, named, "ignore")[1]
        codec: str = named.codec_info.name
        "".encode(codec)  # Some of Python's codecs, such as hex, are not for text.
    except (LookupError, ValueError, TypeError, AssertionError):
        raise InputError(f"{encoding!r} is not a known encoding. Give --encoding one {_EXAMPLES}") from None
    return codec


def _undecodable_line(path: Path, codec: str) -> int:
    """Replacing bad bytes and dropping them give the same text up to the first of them."""
    with open_bytes(path) as first, open_bytes(path) as second:
        replaced, dropped = (
            io.TextIOWrapper(first, codec, "replace"),
            io.TextIOWrapper(second, codec, "ignore"),
        )
        line = 1
        while (piece := replaced.readline(_BLOCK)) and piece == dropped.readline(_BLOCK):
            line += piece.endswith("\n")
    return line


def _not_text(line: int, codec: str) -> InputError:
    return InputError(
        f"line {line} is not {codec.upper()} text. Unless the file is damaged there, name its encoding with "
        f"--encoding, {_EXAMPLES}, or save it as UTF-8"
    )


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    with open_bytes(path) as file:
        start = file.peek(4)[:4]
        codec = _codec(encoding or "utf-8", start)
        try:
            if "\0" in (opening := start.decode(codec, "ignore")):  # UTF-16 without a mark is valid UTF-8.
                raise _not_text(1, codec)
            text = io.TextIOWrapper(file, codec, newline="")
            if opening.startswith("\ufeff"):
                text.read(1)
            yield text
        except UnicodeError:
            raise _not_text(_undecodable_line(path, codec), codec) from None


def lines_of(text: TextIO) -> Iterator[str]:
    """Files that were joined have a byte-order mark at the start of each part."""
    for number, line in enumerate(iter(lambda: text.readline(limits.ROW + 1), ""), 1):
        limits.check_size(len(line), f"line {number}")
        yield line.removeprefix("\ufeff")
