"""Which encoding a text file has."""

import codecs
import re
from itertools import chain, islice
from pathlib import Path

from ..errors import InputError
from .unpacking import open_bytes

_SAMPLE = 200  # lines that are not ASCII
_BLOCK = 1 << 16
_UNDECODED = re.compile("[\udc80-\udcff]")


def encoding_of(path: Path) -> str:
    """UTF-8, unless the file is UTF-16, or has no UTF-8 in it and reads well as Windows-1252."""
    with open_bytes(path) as file:
        start = file.read(_BLOCK)
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf-16"
        if b"\0" in start[:2]:
            return "utf-16-be" if start[0] == 0 else "utf-16-le"
        blocks = chain([start], iter(lambda: file.read(_BLOCK), b""))
        whole = (block + file.readline(_BLOCK) for block in blocks)  # so that no character is cut in two
        lines = (line for block in whole if not block.isascii() for line in block.splitlines(keepends=True))
        sample = b"".join(islice((line for line in lines if not line.isascii()), _SAMPLE))
    if sample.isascii() or not sample.decode(errors="ignore").isascii():
        return "utf-8-sig"
    from charset_normalizer import from_bytes

    # Where this is unsure, reading as UTF-8 fails and names the line.
    return "cp1252" if from_bytes(sample, cp_isolation=["cp1252"]).best() else "utf-8-sig"


def require_utf8(text: str, line: int) -> str:
    if not text.isascii() and (found := _UNDECODED.search(text)):
        line += text.count("\n", 0, found.start())
        raise InputError(f"line {line} is not UTF-8 text. Save the file as UTF-8")
    return text
