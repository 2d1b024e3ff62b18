"""Responses on disk as they finish, so that no run pays for one twice."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from ..models.completion import Completion
from ..util.errors import InputError

FORMAT_VERSION = 1


def _completion(entry: Mapping[str, object]) -> Completion:
    return Completion._make(entry[name] for name in Completion._fields)


class Journal:
    """Each process appends to a file of its own, and reads them all. It holds no text."""

    def __init__(self, folder: Path, rank: int = 0) -> None:
        self.path = folder / f"journal-{rank}.jsonl"
        self.places: dict[str, tuple[Path, int]] = {}
        for path in sorted(folder.glob("journal-*.jsonl")):
            with path.open("rb") as lines:
                offset = 0
                for line in lines:
                    self._note(line, path, offset)
                    offset += len(line)

    def _note(self, line: bytes, path: Path, offset: int) -> None:
        try:
            entry = json.loads(line)
            newer = entry["format_version"] > FORMAT_VERSION
            if not newer and _completion(entry):
                self.places[entry["key"]] = path, offset
        except (ValueError, KeyError, TypeError):
            return  # cut off by a kill or a full disk: that response is generated again
        if newer:
            raise InputError(f"{path} was written by a later release. Upgrade hardmath-lm-eval.")

    def __contains__(self, key: str) -> bool:
        return key in self.places

    def __getitem__(self, key: str) -> Completion:
        path, offset = self.places[key]
        with path.open("rb") as file:
            file.seek(offset)
            return _completion(json.loads(file.readline()))

    def add(self, finished: Mapping[str, Completion]) -> None:
        if not finished:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        places = {}
        with self.path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            if file.read(1) not in (b"", b"\n"):  # after a cut
                file.write(b"\n")
            for key, completion in finished.items():
                places[key] = self.path, file.tell()
                entry = {"format_version": FORMAT_VERSION, "key": key, **completion._asdict()}
                file.write(json.dumps(entry).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self.places |= places
