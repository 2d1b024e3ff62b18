"""The share of a run that one of several jobs answers."""

import re
import zlib
from typing import NamedTuple

from ..util.errors import InputError

_MOST = 10_000


class Shard(NamedTuple):
    number: int  # from 1
    total: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
        if not match or not 1 <= int(match[1]) <= int(match[2]) <= _MOST:
            raise InputError(
                f"--shard takes K/N, such as 2/4, with K from 1 to N and N up to {_MOST:,}, not {text!r}."
            )
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"

    def holds(self, task: str, problem: int, sample: int) -> bool:
        """Dealt in turn, so that shares are even, and none changes hands when the run grows."""
        return (zlib.crc32(task.encode()) + problem + sample) % self.total == self.number - 1


def label(shard: Shard | None) -> str:
    """What the names of a shard's own files hold, so that folders merge by copying."""
    return f"-shard-{shard.number}-of-{shard.total}" if shard else ""
