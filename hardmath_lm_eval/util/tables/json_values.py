"""JSON as Python writes it: a short text through `json`, and a document of any size through ijson."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TextIO

import ijson

from ..errors import InputError
from . import limits

Event = tuple[str, Any]
OBJECT, LIST = "start_map", "start_array"

_DECODER = json.JSONDecoder(parse_float=Decimal)  # A gold of 1.10 or of 30 digits stays as written.
_BLOCK = 1 << 16
_MARK = "\ufdd0"  # Unicode keeps this code point for a program's own use.
_ODD_NUMBER = re.compile(r"(?<![-+.\w])(?:NaN|-?Infinity|[-+.\deE]{100,}|[-.\d]+[eE][-+]?\d{18,})")
_SURROGATES = re.compile(r"\\u[dD](?:([89abAB]\w\w\\u[dD][c-fC-F]\w\w)|[89a-fA-F]\w\w)")


def parse(text: str, place: str) -> Any:
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        is_cut = error.pos == len(text) or error.msg.startswith("Unterminated")
        cause = "is cut off" if is_cut else f"is not valid JSON ({error.msg.removesuffix(' at')})"
        raise InputError(f"{place} {cause}. Fix or remove it") from None
    except RecursionError:
        raise limits.too_deep(place) from None
    except (ValueError, ArithmeticError):
        raise InputError(f"{place} has too long a number. Put it in quotes") from None
    limits.check_nesting(value, place)
    return value


def _for_ijson(block: str, in_string: bool) -> tuple[bytes, bool]:
    """Rewrites what ijson cannot read, and tells whether the block ends inside a string.

    ijson refuses NaN, crashes on a huge number and garbles half a surrogate pair. Such numbers pass
    through it as marked strings, and half a pair becomes U+FFFD.
    """
    block = block.replace("\\\\", r"\u005c").replace('\\"', r"\u0022")  # Now each quote bounds a string.
    parts = _SURROGATES.sub(lambda match: match[0] if match[1] else "\ufffd", block).split('"')
    if _ODD_NUMBER.search(" ".join(outside := parts[in_string::2])):
        parts[in_string::2] = [_ODD_NUMBER.sub(rf'"{_MARK}\g<0>"', part) for part in outside]
    return '"'.join(parts).encode(), in_string == (len(parts) % 2 == 1)


class Document:
    """Values are built from ijson's events, since its own paths cannot name a key with a dot in it."""

    def __init__(self, text: TextIO) -> None:
        self.line = 1
        self.row_size = 0  # The characters that were read since the last row ended.
        self.events = self._events(text)

    def _blocks(self, text: TextIO) -> Iterator[bytes]:
        """Each ends at a comma, so no number or escape is split. They grow with a row, or ijson crawls."""
        rest, in_string = "", False
        while more := text.read(max(_BLOCK, self.row_size // 4)):
            self.row_size += len(more)
            whole, comma, rest = (rest + more).rpartition(",")
            block, in_string = _for_ijson(whole + comma, in_string)
            yield block
            limits.check_size(self.row_size, f"line {self.line}")
        yield _for_ijson(rest.rstrip(" \t\r\n\x1a"), in_string)[0]

    def _events(self, text: TextIO) -> Iterator[Event]:
        """ijson counts no lines, so it is given one at a time."""
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        try:
            for block in self._blocks(text):
                for piece in block.splitlines(keepends=True):
                    parser.send(piece)
                    yield from events
                    events.clear()
                    self.line += piece.endswith((b"\n", b"\r"))
        except ijson.JSONError as error:
            yield from events
            message = (
                error.args[0] if isinstance(error.args[0], str) else error.args[0].decode(errors="ignore")
            )
            cause = message.splitlines()[0].partition(": ")[2].rstrip(".")
            raise InputError(
                f"line {self.line} is not valid JSON ({cause}). Look for a stray comma, quote or text there"
            ) from None
        try:
            parser.close()
        except ijson.JSONError:
            raise InputError(f"line {self.line} is cut off. Fix or remove it") from None
        yield from events

    def entries(self, opening: Event) -> Iterator[tuple[str, Event]]:
        """Each key, or number in a list, with the first event of its value. The caller reads that value."""
        if opening[0] == OBJECT:
            return ((key, next(self.events)) for _, key in iter(self.events.__next__, ("end_map", None)))
        openings = iter(self.events.__next__, ("end_array", None))
        return ((str(number), event) for number, event in enumerate(openings, 1))

    def value(self, opening: Event, depth: int = 0) -> Any:
        kind, scalar = opening
        if kind not in (OBJECT, LIST):
            is_marked = kind == "string" and scalar[:1] == _MARK and _ODD_NUMBER.fullmatch(scalar, 1)
            return parse(scalar[1:], f"line {self.line}") if is_marked else scalar
        if depth == limits.NESTING:
            raise limits.too_deep(f"line {self.line}")
        if kind == LIST:
            return [self.value(event, depth + 1) for _, event in self.entries(opening)]
        return {key: self.value(event, depth + 1) for key, event in self.entries(opening)}

    def end_row(self) -> None:
        """The limit on a row's size counts anew from here."""
        self.row_size = 0

    def row(self, opening: Event) -> Any:
        value = self.value(opening)
        self.end_row()
        return value

    def require_end(self) -> None:
        if next(self.events, None):
            raise InputError(f"line {self.line} follows the end of its rows. Remove it")
