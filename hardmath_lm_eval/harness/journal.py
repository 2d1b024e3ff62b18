"""Responses on disk as they finish, so that no run pays for one twice."""

import json
import os
from pathlib import Path

from ..errors import InputError
from .backends.base import Completion

FORMAT_VERSION = 1


class Journal:
    """Each process appends to a file of its own, and reads them all."""

    def __init__(self, folder: Path, rank: int = 0) -> None:
        self.path = folder / f"journal-{rank}.jsonl"
        self.entries: dict[str, Completion] = {}
        for path in sorted(folder.glob("journal-*.jsonl")):
            with path.open("rb") as lines:
                for line in lines:
                    self._read(line, path)

    def _read(self, line: bytes, path: Path) -> None:
        try:
            entry = json.loads(line)
            newer = entry["format_version"] > FORMAT_VERSION
            if not newer:
                self.entries[entry["key"]] = Completion(*(entry[name] for name in Completion._fields))
        except (ValueError, KeyError, TypeError):
            return  # cut off by a kill: that response is generated again
        if newer:
            raise InputError(f"{path} was written by a later release. Upgrade hardmath-lm-eval.")

    def add(self, finished: dict[str, Completion]) -> None:
        lines = "".join(
            json.dumps({"format_version": FORMAT_VERSION, "key": key, **completion._asdict()}) + "\n"
            for key, completion in finished.items()
        )
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            after_a_cut = file.read(1) not in (b"", b"\n")
            file.write(b"\n" * after_a_cut + lines.encode())
            file.flush()
            os.fsync(file.fileno())
        self.entries |= finished
