"""The one rule for a user's files: a command replaces or deletes only what it wrote itself, for the same job.

A file shows that by a receipt. Each folder that we write into has a hidden list of them, with the digest, the
job and the name of each file. A file that the user made, or edited since, matches no receipt.
"""

import errno
import glob
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from .errors import InputError
from .files import replacing

RECEIPTS = ".hardmath-receipts"
LOCK = ".lock"
NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SOFT_WAIT = 600  # Seconds. A killed command leaves such a lock behind.
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def _receipt(content: Path, name: str, job: str) -> bytes:
    with content.open("rb") as file:
        return json.dumps([hashlib.file_digest(file, "sha256").hexdigest(), job, name]).encode()


def is_ours(path: Path, job: str) -> bool:
    """Whether `job` wrote this file, and nobody has changed it since."""
    receipts = path.with_name(RECEIPTS)
    if not (path.is_file() and receipts.is_file()):
        return False
    return _receipt(path, path.name, job) in receipts.read_bytes().splitlines()


def require_writable(path: Path, job: str) -> None:
    """Raise InputError if writing `path` would lose anything. `job` is the command, such as "report"."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give --output a file's name.")
    is_empty = path.is_file() and not path.stat().st_size
    if path.exists() and not is_empty and not is_ours(path, job):
        raise InputError(
            f"{path} exists, and `hardmath {job}` did not write it or it was edited since, so it is not "
            "replaced. Choose another --output, or delete the file."
        )


def give_receipt(path: Path, job: str, content: Path | None = None) -> None:
    """Record that `job` wrote the file, whose bytes may still lie in a scratch file."""
    with path.with_name(RECEIPTS).open("ab") as receipts:
        receipts.write(b"\n" + _receipt(content or path, path.name, job))


def adopt(path: Path, job: str) -> None:
    """Give a receipt to a file that is ours by other proof. One that had a receipt gets no new one."""
    receipts = path.with_name(RECEIPTS)
    if path.is_file() and not (receipts.is_file() and json.dumps(path.name) in receipts.read_text("ascii")):
        give_receipt(path, job)


def cannot_write(path: Path | str, error: OSError) -> InputError:
    advice = (
        "Free some space and repeat the command" if error.errno in NO_SPACE else "Choose another --output"
    )
    return InputError(f"Cannot write {path}: {error.strerror or error}. {advice}.")


def remove_scratch_files(folder: Path, pattern: str = "*") -> None:
    """Those that a killed command left behind, of the files whose names fit the pattern."""
    for path in folder.glob(f".{pattern}.*.{'[0-9a-f]' * 32}.part"):
        writer = path.name.split(".")[-3]
        # In a container, the command that retries often gets the id of the one that was killed.
        if writer.isdecimal() and (int(writer) == os.getpid() or not psutil.pid_exists(int(writer))):
            path.unlink(missing_ok=True)


@contextmanager
def writing(path: Path, job: str) -> Iterator[Path]:
    """A scratch file that becomes `path` when it is whole, unless that would lose anything."""
    require_writable(path, job)
    try:
        with replacing(path) as scratch:
            yield scratch
            require_writable(path, job)  # Writing may have taken hours.
            # The receipt comes first, so that a kill never leaves a file of ours without one.
            give_receipt(path, job, scratch)
    except OSError as error:
        raise cannot_write(path, error) from None
    remove_scratch_files(path.parent, glob.escape(path.name))


def write_text(path: Path, text: str, job: str) -> None:
    with writing(path, job) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def remove(path: Path, job: str) -> None:
    """Delete the file if `job` wrote it. Any other stays."""
    if is_ours(path, job):
        path.unlink()


def _acquired(path: Path, wait: bool) -> BaseFileLock:
    try:
        (lock := FileLock(path, blocking=wait)).acquire()
        return lock
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
    # Some network file systems have no locks. There a file stands for one.
    (soft_lock := SoftFileLock(f"{path}.soft", _SOFT_WAIT, blocking=wait)).acquire()
    return soft_lock


@contextmanager
def locked(folder: Path, part: str = "", wait: bool = False) -> Iterator[None]:
    """Keep other commands out of a folder, or out of one part of it."""
    try:
        lock = _acquired(folder / (LOCK + part), wait)
    except Timeout as busy:
        raise InputError(
            f"Another command is running in {folder}. Wait for it, or choose another --output. "
            f"If none is, delete {busy.lock_file}."
        ) from None
    try:
        yield
    finally:
        lock.release()
