"""Ranges of an index, as in k = 0, ..., 6, found in a line of tokens."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...latex.limits import MAX_ITEMS, LimitExceeded
from .spec import token_of
from .syntax import MARK

LETTERS = frozenset([*"jklmnpq", "ell", "nu"])
_MARK = MARK + "range:"
_LEAD = r'(?:(?:[|:]|\\mid|"for|"where|"with|"all|\\forall) ){0,4}'
_INDEX = rf"(?<!\S)\\?(?P<index>{'|'.join(sorted(LETTERS))})"
_N = r"(?:- |\\pm )?\d{1,12}"
_LISTED = rf'{_N}(?: , {_N})*(?: ,)? (?:\\dots|"to|\. \.|0\.)(?: ,)? (?:{_N}|[nmN] - 1)|{_N}(?: , {_N})+'
_INTEGERS = r"(?:\\mathbb (?:\{ Z \}|Z)|Z)"
_RANGES = (
    rf'{_INDEX} (?:"in|\\in) "range \( (?:(?P<first>{_N}) , )?(?P<stop>{_N}) \)',
    rf"(?P<first>{_N}) <= {_INDEX} (?:<= (?P<last>{_N})|< (?P<stop>{_N}))",
    rf'{_INDEX} (?:=|\\in|"in|"from) (?:\\\{{|\[) (?P<listed>{_LISTED}) (?:\\\}}|\])',
    rf'{_INDEX} (?:=|"from) (?P<listed>{_LISTED})',
    rf"{_INDEX} \\in {_INTEGERS}"
    rf"(?: [_/] (?P<brace>\{{ )?(?P<stop>\d{{1,12}})(?(brace) \}})(?: {_INTEGERS})?)?",
)
_FORMS = [re.compile(rf"{_LEAD}{pattern}(?!\S)") for pattern in _RANGES]
_AFTER_A_LIST = r"(?:(?<=[\])}] )|(?:\||\\rvert) )"
_BOUNDS = re.compile(
    rf"{_AFTER_A_LIST}_ \{{ {_INDEX} = (?P<first>{_N}) \}} \^ (\{{ )?(?P<last>{_N})(?(3) \}})(?!\S)"
)
_UNION = re.compile(r"\\cup (_ \{ \S+ = \d+ \} \^ (?:\{ \d+ \}|\d+)) (\\\{ (?:(?!\\\}).){1,400} \\\})")
_ENCLOSED = re.compile(rf"(?:(?:\| |\\rvert )?_ \{{|\() +(, {_MARK}\S+ ,) +[)}}]")
# Right after a range: k \ne 0, or k odd.
_NARROWED = re.compile(
    rf"{_MARK}(\w+):(\S+) ,[ ,(]*+(?:\"(?:with|and|but|for) )?"
    rf'(?:(?:\\?\1 \\ne|"except|"excluding)(?: \\?\1 =)? ({_N})|(?:\\?\1 )?"(odd|even))(?: \)(?= ))?(?!\S)'
)
_MENTION = re.compile(rf"{_INDEX} (?:=|<|\\in|\"in|\"from)")


class IndexRange(NamedTuple):
    letter: str
    values: Sequence[int]

    @classmethod
    def from_token(cls, token: str) -> "IndexRange | None":
        if not token.startswith(_MARK):
            return None
        index, *values = token.removeprefix(_MARK).split(":")
        return cls(index, [int(value) for value in values])

    def __str__(self) -> str:
        return f"{token_of(self.letter)} = {', '.join(map(str, self.values))}"


def _integer(text: str) -> int:
    return int(text.removeprefix(r"\pm").replace(" ", ""))


def _values(groups: dict[str, str | None]) -> Sequence[int]:
    """Empty where the range is not given in numbers."""
    if listed := groups.get("listed"):
        numbers = [_integer(number) for number in re.findall(_N, listed)]
        if re.search("[nmN] - 1", listed):
            return []
        if r"\pm" in listed:
            return (
                range(-numbers[-1], numbers[-1] + 1) if 0 in numbers else [*numbers, *(-n for n in numbers)]
            )
        if not re.search(r'dots|"to|\.', listed):
            return numbers
        step = numbers[1] - numbers[0] if len(numbers) > 2 else 1
        return range(numbers[0], numbers[-1] + 1, step) if step > 0 else numbers
    first, last, stop = (groups.get(key) for key in ("first", "last", "stop"))
    return range(_integer(first or "0"), _integer(last) + 1 if last else _integer(stop or "0"))


def _narrowed(match: re.Match[str]) -> str:
    index, values, left_out, parity = match.groups()
    kept = [
        value
        for value in values.split(":")
        if (int(value) % 2 == (parity == "odd") if parity else int(value) != _integer(left_out))
    ]
    closing = ")" * (match[0].count(")") - match[0].count("("))
    return f"{_MARK}{':'.join([index, *kept])} , {closing}"


def mark_ranges(text: str) -> str:
    """Replace each range with one token, so that its commas separate nothing."""

    def mark(match: re.Match[str]) -> str:
        values = _values(match.groupdict())
        if len(values) > MAX_ITEMS:
            raise LimitExceeded("list", MAX_ITEMS, "items")
        return f" , {_MARK}{':'.join([match['index'], *map(str, values)])} , " if values else " "

    if not _MENTION.search(text):
        return text
    text = _BOUNDS.sub(mark, _UNION.sub(r"\2 \1", text))
    for spec in _FORMS:
        text = spec.sub(mark, text)
    return _ENCLOSED.sub(r"\1", _NARROWED.sub(_narrowed, _ENCLOSED.sub(r"\1", text)))
