"""Values by number that lie in a scratch file, so that a long run holds only their offsets."""

import pickle
import threading
import weakref
from array import array
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import Generic, TypeVar

from .files import naming

Value = TypeVar("Value")
_IN_MEMORY = 1 << 21  # bytes


class Spool(Generic[Value]):
    """Threads may share it. The file has no name, so nothing but this object's own pickles is ever read."""

    def __init__(self) -> None:
        self._offsets = array("q")
        self._file, self._lock = SpooledTemporaryFile(_IN_MEMORY), threading.Lock()
        weakref.finalize(self, self._file.close)

    def __contains__(self, place: int) -> bool:
        return place < len(self._offsets) and self._offsets[place] >= 0

    def __iter__(self) -> Iterator[Value]:
        return (self[place] for place in range(len(self._offsets)) if place in self)

    def __setitem__(self, place: int, value: Value) -> None:
        with self._lock, naming(Path(gettempdir())):
            self._offsets.extend([-1] * (place + 1 - len(self._offsets)))
            self._offsets[place] = self._file.seek(0, 2)
            pickle.dump(value, self._file)

    def __getitem__(self, place: int) -> Value:
        with self._lock:
            self._file.seek(self._offsets[place])
            value: Value = pickle.load(self._file)
        return value
