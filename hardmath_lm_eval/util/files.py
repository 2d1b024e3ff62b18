"""Tables in and out, and writing a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def printable(text: str) -> str:
    """A lone surrogate in model text would stop any log from being written."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def visible(text: str) -> str:
    """On one line, and without unseen characters, by which one name could pass for another."""
    return " ".join("".join(one for one in text if one.isprintable() or one.isspace()).split())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path` on success. Safe for several processes at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        yield scratch
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)
