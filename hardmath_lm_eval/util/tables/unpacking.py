"""A file's bytes as a stream, whether or not it is compressed."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from . import limits

_CODECS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",
}  # the last is pzstd's
_ZIP_ZSTD = 93


class _Unpacked(io.RawIOBase):
    """Arrow's codecs, since they report a stream that is cut off."""

    def __init__(self, packed: IO[bytes], codec: str, size: int) -> None:
        import pyarrow

        self.stream = pyarrow.CompressedInputStream(packed, codec)
        self.codec, self.size, self.given = codec, size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self.stream.readinto(buffer)
        except OSError:
            raise InputError(f"its {self.codec} data is cut off or damaged. Copy or write it again") from None
        self.given += count
        limits.check_expansion(self.given, self.size)
        return count


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        start = file.read(4)
        file.seek(0)
        codec = next((codec for magic, codec in _CODECS.items() if start.startswith(magic)), None)
        yield io.BufferedReader(_Unpacked(file, codec, path.stat().st_size), 1 << 16) if codec else file


def zip_members(path: Path) -> dict[str, zipfile.ZipInfo]:
    """Of a name that was written twice, the last. What is no zip file has none."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename: member for member in archive.infolist()}
    except zipfile.BadZipFile:
        return {}
    limits.check_expansion(sum(member.file_size for member in members.values()), path.stat().st_size)
    return members


def member_bytes(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    limits.check_size(member.file_size, member.filename)
    try:
        if member.compress_type != _ZIP_ZSTD:
            return archive.read(member)
        raw = copy(member)  # zipfile has no zstd before Python 3.14, so it hands over the packed bytes
        raw.compress_type, raw.file_size = zipfile.ZIP_STORED, member.compress_size
        del raw.CRC
        unpacked = _Unpacked(io.BytesIO(archive.read(raw)), "zstd", member.file_size)
        if zlib.crc32(content := io.BufferedReader(unpacked).read(member.file_size)) == member.CRC:
            return content
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        pass
    raise InputError(f"its part {member.filename} is damaged. Copy or write it again")
