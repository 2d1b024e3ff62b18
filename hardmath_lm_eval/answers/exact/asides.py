"""What follows a value and is no part of it: a gloss, a conversion, or the place where the value is taken."""

import re
from typing import NamedTuple

from ..latex import notation, si
from ..reading import sentences
from . import units

_GAP = r"(?:[ ,]|\\[,;: ]|\\q?quad)"
_ASIDE = re.compile(
    rf"{_GAP}++(?:(?:\\left)?\((?P<bracketed>(?:[^()]|\([^()]*\)){{1,80}}?)(?:\\right)?\)"
    r"|(?:(?:attained|achieved|which occurs|occurring) (?:at|when|for) |at (?=[a-z] ?=)).{1,60})\Z"
)
_LIMIT = re.compile(r"(?:as )?\\?[a-z]+ ?(?:\\to|\\rightarrow|→)[^,]+")
_WORDS = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,}")
_MEASURE = re.compile(r"(?:=|\\approx|about)? ?-?[\d.]+(?: ?\\times ?10\^\{?-?\d+\}?)?([^\d]\D*(?:\d\}?)?)")
_CHANGES = (units.QUALIFIERS - set("is are was of to by from and over under".split())) | {
    *notation.MULTIPLIERS,
    *notation.NUMBER_WORDS,
    *"squared cubed imaginary".split(),
}


class Aside(NamedTuple):
    value: str  # the text without it
    conversion: str = ""  # the same amount in another unit
    is_harmless: bool = True  # else it may change or doubt the value


def split_aside(text: str) -> Aside | None:
    """None unless words, a limit or a unit show that what closes the text is no factor."""
    if len(text) > sentences.LONGEST or not (aside := _ASIDE.search(flat := sentences.flattened(text))):
        return None
    value, said = flat[: aside.start()], (aside["bracketed"] or "").strip()
    if not value or sentences.is_doubted(aside[0]):
        return None
    if not said or _LIMIT.fullmatch(said):
        return Aside(sentences.restyled(value))
    if re.fullmatch(r"[a-z] ?=[^=]+", said):  # where the value is taken, or else a second value
        return Aside(sentences.restyled(value), "", is_harmless=False)
    if (measure := _MEASURE.fullmatch(said)) and _is_unit(measure[1]):
        is_other_unit = not value.replace(" ", "").endswith(re.sub(r"^\\.| ", "", measure[1]))
        return Aside(sentences.restyled(value), said, is_other_unit and not value[-1].isdigit())
    words = [word.lower() for word in _WORDS.findall(said) if word not in notation.NAMES]
    if not any(len(word) > 2 for word in words) and " " not in said.strip("\\") or not words:
        return None
    return Aside(sentences.restyled(value), "", _CHANGES.isdisjoint(words[:1] if len(words) > 2 else words))


def _is_unit(text: str) -> bool:
    is_marked = "\\" in text or " " in text or "°" in text
    return is_marked and bool(re.search(r"\\circ|°|%", text) or si.in_words(text) or units.canonical(text))
