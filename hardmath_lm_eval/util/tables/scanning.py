"""JSON a value at a time. Python's decoder does the parsing, since logs hold NaN and ijson refuses it."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TextIO

from ..errors import InputError
from . import limits
from .decoding import require_utf8

_CHUNK = 1 << 16
_LONG_LINE = 1 << 22
_DECODER = json.JSONDecoder(parse_float=Decimal)  # a gold of 1.10 or of 30 digits stays as written
_GAPS = {skipping: re.compile(f"[ \t\r\n\ufeff\x1a{skipping}]*") for skipping in ("", ",")}
_LONGEST_WORD = 12  # as -Infinity, or an escape


class Scanner:
    """Holds no more of the file than the current value."""

    def __init__(self, text: TextIO) -> None:
        self.text = text
        self.buffer = ""
        self.at = 0
        self.line = 1

    def _refill(self) -> bool:
        rest = self.buffer[self.at :]
        limits.check_size(len(rest), f"line {self.line}")
        size = max(_CHUNK, min(len(rest), limits.ROW + 1 - len(rest)))
        # On to the end of the line, since a row that is cut in two is parsed twice.
        more = self.text.read(size) + self.text.readline(
            max(0, min(_LONG_LINE, limits.ROW - len(rest) - size))
        )
        if require_utf8(more, self.line + rest.count("\n")):
            self.buffer, self.at = rest + more, 0
        return bool(more)

    def _advance(self, to: int) -> None:
        self.line += self.buffer.count("\n", self.at, to)
        self.at = to

    def peek(self, skipping: str = "") -> str:
        """The next character that is no space; empty at the end."""
        while self.at < len(self.buffer) or self._refill():
            self._advance(_GAPS[skipping].match(self.buffer, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.buffer):
                return self.buffer[self.at]
        return ""

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                is_open = "Unterminated" in error.msg
                ran_out = is_open or len(self.buffer[error.pos :].rstrip()) < _LONGEST_WORD
                if ran_out and self._refill():
                    continue
                line = self.line + self.buffer.count("\n", self.at, min(error.pos, len(self.buffer.rstrip())))
                is_cut = is_open or (ran_out and set(self.buffer[error.pos :]).isdisjoint("]}"))
                cause = "is cut off" if is_cut else f"is not valid JSON ({error.msg.removesuffix(' at')})"
                raise InputError(f"line {line} {cause}. Mend or remove it") from None
            except RecursionError:
                raise limits.too_deep(f"line {self.line}") from None
            except (ValueError, ArithmeticError):
                raise InputError(f"line {self.line} has too long a number. Put it in quotes") from None
            may_go_on = not isinstance(value, dict) and len(self.buffer) - end < _LONGEST_WORD  # as a number
            if may_go_on and self._refill():
                continue
            limits.check_nesting(value, f"line {self.line}")
            self._advance(end)
            return value

    def entries(self) -> Iterator[str]:
        """Steps into a list or an object, and stops before each value, which the caller must read.

        Gives the value's key, or in a list its number.
        """
        closing = "]" if self.peek() == "[" else "}"
        self.at += 1
        count, last = 0, self.line
        while (following := self.peek(",")) != closing:
            if not following:
                raise InputError(f"line {last} is cut off: a {closing} is missing. Mend or remove it")
            count += 1
            if closing == "]":
                yield str(count)
            else:
                key = self.value() if following == '"' else None
                if key is None or self.peek() != ":":
                    cause = "is not valid JSON (expecting a quoted name)" if self.peek() else "is cut off"
                    raise InputError(f"line {self.line} {cause}. Mend or remove it")
                self.at += 1
                self.peek()
                yield key
            last = self.line
        self.at += 1

    def items(self) -> Iterator[tuple[str, Any]]:
        return ((key, self.value()) for key in self.entries())
