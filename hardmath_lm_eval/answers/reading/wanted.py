"""What a problem asks for, and so which of several values are its answer and which are working."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from . import segments, sentences, stance, statement
from .stance import Link

_NAME_BEFORE = re.compile(r"(?<![\w\\^}])([A-Za-z])\s*=\s*-?\s*\\?$")
_NAMED = re.compile(
    r"\s*((?:\\[a-z]+|[A-Za-z])(?:_\{?[\w\\]+\}?)?'*(?:\(-?[^()+-]{1,12}\))?|\\text\{[^{}]+\})\s*&?="
)
_RELATION = re.compile(r"=|\\(?:implies|Rightarrow|equiv)\b")
_UNSOLVED = re.compile(r"(?=.*(?:[<>]|\\[lg]e))(?:.*?(?:\d|\|)[a-z]|.*?(?<![\\a-z])[a-z]\s?[-+^])")
_ASKS_SEVERAL = re.compile(
    r"(?i)\b(?:all|both|and|each|respectively|roots|solutions|values|system|pairs|are"
    r"|eigenvalues|solve|equations)\b"
)
_ASKS_ONE = re.compile(
    r"(?i)\W*\w+(?: is)? the (?:sum|product|number|largest|smallest|larger|smaller)\b"
    r"|[^?]*\bhow m(?:(?!\band\b)[^?])*\??\s*\Z"
)
_ASKS_COMPOUND = re.compile(
    r"(?i)\A(?!.*\bhow m)(?:\w+ ){1,4}(?:\w{3,}[^\Wsui]s|point|cent(?:er|re)|vertex|intersection|solution"
    r"|vector|pair|triple|line|curve)\b"
)
_BLANK = re.compile(r"_{2,}|\\_\\_|\\underline|\([a-h]\)[^()]{0,9}[A-Za-z]{3,} ")


class Entry(NamedTuple):
    """One value of an answer. The prose on either side may label it or define its symbols."""

    text: str
    before: str = ""
    after: str = ""
    link: Link = Link.LIST  # to the next entry

    @property
    def named(self) -> str:
        """In x = \\boxed{4}, y = \\boxed{-1}, the names say which value is which."""
        if sentences.is_sentence(self.text):
            return next(iter(sentences.conclusions(self.text, "")), self.text)
        name = _NAME_BEFORE.search(self.before[-16:]) if "=" not in self.text else None
        return f"{name[1]} = {self.text}" if name else self.text


@dataclass(frozen=True)
class Wanted:
    """What the problem asks for, as far as it tells an answer from boxed working."""

    problem: str = ""

    @cached_property
    def parts(self) -> int:
        return max(1, len(_BLANK.findall(self.problem)))

    @cached_property
    def several(self) -> bool:
        """Whether the answer may be a list."""
        request = statement.request(self.problem)
        return (
            not self.problem
            or self.parts > 1
            or bool(_ASKS_SEVERAL.search(request) and not _ASKS_ONE.match(request))
        )

    @property
    def asks_one(self) -> bool:
        """Whether nothing suggests an answer of several values, such as a point or the components."""
        is_compound = _ASKS_COMPOUND.search(statement.request(self.problem))
        return not (self.several or is_compound or statement.asks_several(self.problem))

    def is_asked(self, equation: str) -> bool:
        """Whether its left side is what the problem asks for, as x + y or Area may be."""
        name = sentences.flattened(equation.partition("=")[0]).replace(" ", "")
        noun = re.findall(r"[a-z]{4,}", statement.request(self.problem).lower())[1:2]
        return bool(name) and (name == statement.formula_asked(self.problem) or [name.lower()] == noun)

    @property
    def may_have_headings(self) -> bool:
        """Whether the boxes may stand under (a), (b) and so on."""
        return not self.problem or "b)" in self.problem

    def is_whole(self, entries: Sequence[Entry]) -> bool:
        return len(entries) >= self.parts or any("," in entry.text for entry in entries)

    def goes_with(self, entry: Entry, later: Sequence[Entry]) -> bool:
        """Whether a box that prose sets apart supplies what the later ones lack."""
        return not self.is_whole([entry]) and not stance.is_revision(entry.after)

    def names_only(self, entry: Entry, later: Entry) -> bool:
        """Whether the entry names what is asked for, and the later one names nothing."""
        return False

    def is_step(self, entry: Entry, later: Sequence[Entry]) -> bool:
        """Whether the entry is only working towards the later ones."""
        if not later:
            return False
        text, last = entry.text, later[-1].named
        if sentences.is_sentence(text) or (text in last and sentences.is_sentence(later[-1].text)):
            return True
        if not _RELATION.search(text):
            return bool(_UNSOLVED.match(text[:200])) and not _UNSOLVED.match(last[:200])
        name, last_name = _NAMED.match(text), _NAMED.match(last)
        if not name or not last_name:
            return not (
                self.several and not last_name and not name and _RELATION.search(last) and "," not in last
            )
        if re.search(r"\(\d", name[1]) and re.search(r"\([a-z]", last_name[1]):
            return True  # f(0), and then f(x)
        if segments.variables(text[name.end() :]) - segments.variables(last.rpartition("=")[2]):
            return not self.several or name[1] == last_name[1]  # a formula, and then its value
        # x = 2, x = 3 is always a list. x = 2, y = 3 is one if it is written as one, or may be wanted.
        is_listed = not self.asks_one or re.search(r"(?<!\\),|\band\b", entry.after)
        return not is_listed and name[1].partition("_")[0] != last_name[1].partition("_")[0]

    def is_working(self, lines: list[str]) -> bool:
        """Whether the lines are equations that lead to the last, and are not all the answer together."""
        first, *later = (name and name[1] for name in map(_NAMED.match, lines))
        if first == later[-1] and first:  # a formula, and then its value
            return self.is_step(Entry(lines[0]), [Entry(lines[-1])])
        is_solved = not first and any(later) and segments.variables(lines[0]).issubset(later)
        is_part = later[-1] and later[-1] in statement.formula_asked(self.problem)  # y is not x + y
        return is_solved or (self.asks_one and not is_part)
