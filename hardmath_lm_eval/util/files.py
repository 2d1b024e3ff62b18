"""Writing a file whole or not at all, and text that is fit to be written."""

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
    return " ".join("".join(sign for sign in text if sign.isprintable() or sign.isspace()).split())


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """The error of a write to a full disk names no file, so it is given this one."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path)
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path` on success. Safe for several processes at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.{uuid.uuid4().hex}.part")
    try:
        with naming(path):
            yield scratch
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)
