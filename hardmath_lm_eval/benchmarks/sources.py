"""The benchmarks' own files: from HARDMATH_SOURCES, the cache or their pinned address, always checked."""

import hashlib
import http.client
import json
import os
import urllib.request
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from tqdm.auto import tqdm

from ..util.errors import InputError
from ..util.files import replacing
from .cache import Row, cache_folder

GITHUB = "https://raw.githubusercontent.com"
MATH_REPOSITORY = "EleutherAI/hendrycks_math"
SUBJECTS = {
    "algebra": "Algebra",
    "counting_and_probability": "Counting & Probability",
    "geometry": "Geometry",
    "intermediate_algebra": "Intermediate Algebra",
    "number_theory": "Number Theory",
    "prealgebra": "Prealgebra",
    "precalculus": "Precalculus",
}
# Rows, and the digest of their content; neither bytes nor order are fixed on the Hub.
MATH_CONTENT = {"test": (1324, "fecc356d17e5580d"), "train": (2304, "97d228912347bd86")}
_TIMEOUT_SECONDS = 30
_MAX_BYTES = 64 << 20
Content = TypeVar("Content")


class SourceError(InputError):
    """A benchmark's file cannot be had, or is not the pinned one."""


@dataclass(frozen=True)
class Copy:
    address: str  # repository, commit and path on GitHub
    blob: str  # git's id of the content


@dataclass(frozen=True)
class Source:
    path: str  # inside HARDMATH_SOURCES
    copies: tuple[Copy, ...]  # in the order to try


def pinned(path: str, folder: str, blob: str) -> Source:
    """A file with one copy, which has the same name in `folder` on GitHub."""
    return Source(path, (Copy(f"{folder}/{Path(path).name}", blob),))


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def text_digest(text: str) -> str:
    """The same for a text however it is spaced."""
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:16]


def _unavailable(path: str, cause: str) -> SourceError:
    return SourceError(
        f"Cannot get {path}: {cause}. Connect to the internet, or set HARDMATH_SOURCES to a folder that "
        "holds this file. The generated tasks (hardmath_fresh) need no download."
    )


def _stored(path: str, digests: Iterable[str], checked: Callable[[bytes], Content | None]) -> Content | None:
    """From HARDMATH_SOURCES or else the cache. None means that it may be downloaded."""
    folder = os.environ.get("HARDMATH_SOURCES")
    local = Path(folder).expanduser() / path if folder else None
    if local and local.is_file():
        if content := checked(local.read_bytes()):
            return content
        raise SourceError(
            f"{local} is not the pinned file: it is cut off or edited. Copy it to HARDMATH_SOURCES again."
        )
    for kept in map(_kept, digests):
        if kept.is_file() and (content := checked(kept.read_bytes())):
            return content
    if local:
        raise SourceError(
            f"HARDMATH_SOURCES is set, but {local} does not exist. Put the file there, or unset "
            "HARDMATH_SOURCES to download it. The generated tasks (hardmath_fresh) need no file."
        )
    return None


def _download(copy: Copy) -> bytes:
    content = bytearray()
    with urllib.request.urlopen(f"{GITHUB}/{copy.address}", timeout=_TIMEOUT_SECONDS) as reply:
        with tqdm(desc=Path(copy.address).name, total=reply.length, unit="B", unit_scale=True) as bar:
            while len(content) < _MAX_BYTES and (chunk := reply.read(1 << 16)):
                content += chunk
                bar.update(len(chunk))
    return bytes(content)


def _kept(digest: str) -> Path:
    return cache_folder() / "sources" / digest


def _keep(digest: str, content: bytes) -> None:
    with suppress(OSError), replacing(_kept(digest)) as scratch:
        scratch.write_bytes(content)


def fetch(source: Source) -> bytes:
    """The file's bytes. With HARDMATH_SOURCES set, the network is never tried."""
    blobs = [copy.blob for copy in source.copies]

    def checked(content: bytes) -> bytes | None:
        versions = content, content.replace(b"\r\n", b"\n")  # Git on Windows may have changed the line ends.
        return next((version for version in versions if blob_id(version) in blobs), None)

    if stored := _stored(source.path, blobs, checked):
        return stored
    cause = ""
    for copy in source.copies:
        try:
            content = _download(copy)
        except (OSError, http.client.HTTPException) as error:
            cause = cause or f"the download failed ({getattr(error, 'reason', error)})"
            continue
        if blob_id(content) == copy.blob:
            _keep(copy.blob, content)
            return content
        cause = "the download was corrupt or cut off, and was not kept"
    raise _unavailable(source.path, cause)


def json_lines(content: bytes) -> list[Row]:
    return [json.loads(line) for line in content.splitlines() if line.strip()]


def math_content(rows: list[Row]) -> tuple[int, str]:
    digests = sorted(text_digest(row["problem"] + row["solution"] + row["type"]) for row in rows)
    return len(rows), text_digest("".join(digests))


def _checked_math(split: str, content: bytes) -> list[Row] | None:
    with suppress(ValueError, KeyError, TypeError):
        if math_content(rows := json_lines(content)) == MATH_CONTENT[split]:
            return rows
    return None


def fetch_math(split: str) -> list[Row]:
    """The Level 5 rows of MATH."""
    path = f"math/level5_{split}.jsonl"
    _, digest = MATH_CONTENT[split]
    if stored := _stored(path, [digest], partial(_checked_math, split)):
        return stored
    import datasets

    try:
        subjects = [datasets.load_dataset(MATH_REPOSITORY, subject, split=split) for subject in SUBJECTS]
    except Exception as error:  # the Hub's clients raise many unrelated kinds
        raise _unavailable(path, f"{MATH_REPOSITORY} did not load ({type(error).__name__})") from None
    rows = [row for subject in subjects for row in subject if row["level"] == "Level 5"]
    if math_content(rows) != MATH_CONTENT[split]:
        raise _unavailable(path, f"{MATH_REPOSITORY} no longer holds the pinned problems")
    _keep(digest, "".join(json.dumps(row) + "\n" for row in rows).encode())
    return rows
