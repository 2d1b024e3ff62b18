"""Responses on disk as they finish, so that no run pays for one twice."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from ..models.completion import Completion
from ..util.errors import InputError
from ..util.files import naming
from .shards import Shard, label

FORMAT_VERSION = 1
PATTERN = "journal-*.jsonl"
_LARGEST_FILE = 1 << 48


class _Entry(BaseModel):
    format_version: int
    key: str
    text: str
    finish_reason: str
    prompt_tokens: int | None
    completion_tokens: int | None
    reasoned: bool = False
    max_tokens: int | None = None
    refused: tuple[str, ...] = ()
    in_ledger: bool = False


class TextPlace(NamedTuple):
    """Where a response's text lies. A response that was continued has several entries."""

    keys: Sequence[str] = ()
    opening: str = ""  # The marker of a trace that the prompt opened.
    length: int = 0  # Anything after this follows a stop text.


def _entry(line: bytes, path: Path) -> _Entry | None:
    """None for a line that a kill or a full disk cut off. That response is generated again."""
    try:
        fields = json.loads(line)  # Unlike pydantic's parser, this takes the lone surrogates of model text.
        is_newer = fields["format_version"] > FORMAT_VERSION
        entry = None if is_newer else _Entry.model_validate(fields)
    except (ValueError, ValidationError, KeyError, TypeError):
        return None
    if is_newer:
        raise InputError(f"{path} was written by a later release. Upgrade hardmath-lm-eval.")
    return entry


def entries(folder: Path) -> Iterator[tuple[Path, int, _Entry]]:
    """Each with its file and its offset there."""
    for path in sorted(folder.glob(PATTERN)):
        with path.open("rb") as lines:
            offset = 0
            for line in lines:
                if entry := _entry(line, path):
                    yield path, offset, entry
                offset += len(line)


def has_responses(folder: Path) -> bool:
    return any(entries(folder))


def joined(texts: Sequence[str]) -> str:
    """A response and its continuations. A cut may fall inside a character."""
    return "".join([*(text.rstrip("\ufffd") for text in texts[:-1]), *texts[-1:]])


class Journal:
    """Each process appends to a file of its own, and reads them all. It holds no text in memory."""

    def __init__(self, folder: Path, rank: int = 0, shard: Shard | None = None) -> None:
        self.path = folder / f"journal-{rank}{label(shard)}.jsonl"
        self._files: list[Path] = []
        # A file's number and an offset in it. As one integer they take a third of the memory of a pair.
        self.places: dict[str, int] = {}
        self.refresh()

    def refresh(self) -> None:
        """Take in what other processes have written."""
        for path, group in groupby(entries(self.path.parent), itemgetter(0)):
            start = self._start(path)
            self.places.update((entry.key, start + offset) for _, offset, entry in group)

    def _start(self, path: Path) -> int:
        if path not in self._files:
            self._files.append(path)
        return self._files.index(path) * _LARGEST_FILE

    def __contains__(self, key: str) -> bool:
        return key in self.places

    def __getitem__(self, key: str) -> Completion:
        number, offset = divmod(self.places[key], _LARGEST_FILE)
        with self._files[number].open("rb", buffering=1 << 16) as file:
            file.seek(offset)
            entry = _Entry.model_validate(json.loads(file.readline()))
        return Completion(*(getattr(entry, name) for name in Completion._fields))

    def text_at(self, place: TextPlace) -> str:
        if not all(key in self for key in place.keys):
            raise InputError(
                f"The journal in {self.path.parent} lacks some responses. Restore it, or open the "
                "results_*.json there, which has its own copy of them."
            )
        return (place.opening + joined([self[key].text for key in place.keys]))[: place.length]

    def add(self, finished: Mapping[str, Completion], in_ledger: bool = False) -> None:
        if not finished:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        places, start = {}, self._start(self.path)
        with naming(self.path), self.path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            if file.read(1) not in (b"", b"\n"):  # The last line was cut off.
                file.write(b"\n")
            for key, completion in finished.items():
                places[key] = start + file.tell()
                entry = {"format_version": FORMAT_VERSION, "key": key, **completion._asdict()}
                entry |= {"in_ledger": True} if in_ledger else {}
                file.write(json.dumps(entry).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self.places |= places
