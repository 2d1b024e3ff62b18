"""The boxes of a response. Every search runs back from the end, and is bounded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..latex.limits import MAX_BOXES, MAX_LENGTH, LimitExceeded
from .errors import NoAnswer


class Box(NamedTuple):
    start: int
    end: int
    content: str


# Without braces a box holds the rest of its formula, so that \boxed 1/2 is never read as 1.
_OPENING = re.compile(
    r"(?:boxed|fbox)\s{0,20}\{|(?<=\\)boxed\s{1,20}+((?:(?!\\[)\]]|[.,](?:\s|$)| [a-z]{2})[^$\n]){1,200}+)"
)
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_SPACE = r"(?:[\s~]|\\(?:[,;:! ]|q?quad|displaystyle)(?:\.\s*\Z)?)"
_BLANK = re.compile(rf"(?:{_SPACE}|\\text|\\phantom\{{\w*\}}|[{{}}])*+")
_STARTS, _ENDS = (r"\,", r"\;", r"\:", r"\!", "\\ ", r"\q", r"\dis", "~"), (*",;:!.~\\", "quad")
_PADDED = re.compile(rf"{_SPACE}*+((?:{_SPACE}*+(?:\\.|\w++|[^\\]))*)", re.DOTALL)


def _unpadded(content: str) -> str:
    may_be_padded = (bare := content.strip()).startswith(_STARTS) or bare.endswith(_ENDS)
    return inner[1] if may_be_padded and (inner := _PADDED.match(content)) else bare


def _box_at(text: str, opening: re.Match[str]) -> Box | None:
    """The box that opens here, or None if it is not closed within the length limit."""
    if opening[1]:
        return Box(opening.start(), opening.end(), opening[1].strip())
    close = text.find("}", opening.end(), opening.end() + MAX_LENGTH + 1)
    if close < 0:
        return None
    content = text[opening.end() : close]
    if "{" not in content and not content.endswith("\\"):
        return Box(opening.start(), close + 1, _unpadded(content))
    depth = 1
    for brace in _BRACE.finditer(text, opening.end(), opening.end() + MAX_LENGTH + 1):
        if brace[0] == "{":
            depth += 1
        elif brace[0] == "}":
            depth -= 1
            if not depth:
                return Box(opening.start(), brace.end(), _unpadded(text[opening.end() : brace.start()]))
    return None


def _openings(text: str) -> Iterator[re.Match[str]]:
    boxed, fbox = text.rfind("boxed"), text.rfind("\\fbox") if "\\fbox" in text else -1
    for _ in range(4 * MAX_BOXES):
        if boxed > fbox:
            at, boxed = boxed, text.rfind("boxed", 0, boxed)
        elif fbox >= 0:
            at, fbox = fbox + 1, text.rfind("\\fbox", 0, fbox)
        else:
            return
        if opening := _OPENING.match(text, at):
            yield opening


def boxes(text: str) -> Iterator[Box]:
    """The outermost non-empty boxes, last first. Raises if the last one is not closed."""
    held: Box | None = None
    count = scanned = 0
    for opening in _openings(text):
        box = _box_at(text, opening)
        scanned += box.end - box.start if box else MAX_LENGTH
        if box is None and held is None:
            if len(text) - opening.end() > MAX_LENGTH:
                raise LimitExceeded("length", MAX_LENGTH, "characters")
            raise NoAnswer("the last box is never closed, so the response was cut off")
        if box and not _BLANK.fullmatch(box.content):
            if held and box.end <= held.start:
                yield held
                count += 1
            held = box
        if count >= MAX_BOXES or scanned > 5 * MAX_LENGTH:
            break
    if held:
        yield held
