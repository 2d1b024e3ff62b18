"""A file's bytes as a stream, whether or not it is compressed."""

import io
from pathlib import Path
from typing import Any

from ..errors import InputError
from . import limits

# Standard input has no suffix, so the first bytes tell. The last are those that pzstd writes.
_CODECS = {b"\x1f\x8b\x08": "gzip", b"\x28\xb5\x2f": "zstd", b"\x50\x2a\x4d\x18": "zstd"}


class _Unpacked(io.RawIOBase):
    """Arrow's codecs report a stream that is cut off. This adds the limit on its expansion."""

    def __init__(self, path: Path, codec: str) -> None:
        import pyarrow

        self.stream = pyarrow.input_stream(path, compression=codec)
        self.codec, self.packed, self.expanded = codec, path.stat().st_size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self.stream.readinto(buffer)
        except OSError:
            raise InputError(f"its {self.codec} data is cut off or damaged. Copy or write it again") from None
        self.expanded += count
        limits.check_expansion(self.expanded, self.packed)
        return count

    def close(self) -> None:
        self.stream.close()


def open_bytes(path: Path) -> io.BufferedReader:
    with path.open("rb") as file:
        start = file.read(4)
    for signature, codec in _CODECS.items():
        if start.startswith(signature):
            return io.BufferedReader(_Unpacked(path, codec), 1 << 16)
    return path.open("rb")
