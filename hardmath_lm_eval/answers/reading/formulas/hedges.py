"""What the prose around a box says, where one value is asked for: other values, and other quantities."""

import re

from ...latex import tree
from ...latex.limits import LimitExceeded
from ...latex.tokens import WORD, split
from ..boxed import Box
from . import syntax
from .candidates import Candidate
from .clauses import OR
from .listing import read_box
from .spec import AnswerSpec
from .syntax import EQUALS, Tokens, words

_REACH = 300  # characters on either side of a box
_MOST_VALUES = 8
_LAYOUT = r"(?:[\s$*,(]|\\[()\[\]]|\\q?quad)"
_MATH = r"(?:\$\$?([^$]+)\$\$?|\\[(\[]((?:(?!\\[()\[\]]).)+)\\[)\]])"
_OR = r"\b[Oo]r(?:,? (?:possibly|maybe|perhaps|else|alternatively|it (?:could|might) be),?)?"
_OR_AFTER = re.compile(rf"(?:{_LAYOUT}|\.)*+{_OR}\s*{_MATH}", re.DOTALL)
_OR_BEFORE = re.compile(rf"{_MATH}[\s,]*{_OR}{_LAYOUT}*+\\?\Z", re.DOTALL)
_CONDITION = re.compile(rf"{_LAYOUT}*+(?:if|unless|otherwise|provided|assuming)\b")
_MOVES_ON = re.compile(
    r"(?i)\b(?:wrong|incorrect|mistake|slip|error|oops|wait|actually|rather|correct\w*|sorry|but|however|no"
    r"|so|therefore|thus|hence|final\w*|answer)\b"
)
_ANOTHER_QUANTITY = re.compile(
    r"(?i)\b(?:half[- ]?width|growth rate|(?:next|second|subleading)(?:[- ]order)? (?:term|correction))"
    rf"(?: is| equals|:)(?: then| thus| therefore)?{_LAYOUT}*+\\?\Z"
)
_ENDS_WITH_THE_TERM = re.compile(
    rf"\bleading(?:[- ]order)? (?:term|behaviou?r)(?: of \S+)? is:?[\s*]*{_MATH}[\s.*]*\Z", re.DOTALL
)
_BETWEEN_VALUES = frozenset([",", OR]) | words("possibly maybe perhaps")


def stated_term(text: str) -> str | None:
    """The formula of a last sentence "the leading term is ..."."""
    match = _ENDS_WITH_THE_TERM.search(text[-_REACH:])
    return match and (match[1] or match[2])


def is_of_another_quantity(text: str, box: Box) -> bool:
    return bool(_ANOTHER_QUANTITY.search(text, max(0, box.start - 80), box.start))


def are_rivals(text: str, earlier: Box, later: Box, candidates: list[Candidate], spec: AnswerSpec) -> bool:
    """Whether the later box leaves the earlier standing: each has an "if", or only the earlier is named."""
    if _MOVES_ON.search(text, earlier.end, later.start):
        return False
    if all(_CONDITION.match(text, box.end) for box in (earlier, later)):
        return True
    if any(candidate.name for candidate in candidates):
        return False
    return any(spec.is_asked(candidate.name) for candidate in _candidates(earlier.content, spec))


def unboxed_alternatives(text: str, box: Box, spec: AnswerSpec) -> list[str]:
    """The formulas that an "or" joins to the box."""
    before = _OR_BEFORE.search(text, max(0, box.start - _REACH), box.start)
    after = _OR_AFTER.match(text, box.end, box.end + _REACH)
    formulas = (match[1] or match[2] for match in (before, after) if match)
    return [formula for formula in formulas if "boxed" not in formula and _is_value(formula, spec)]


def _candidates(formula: str, spec: AnswerSpec) -> list[Candidate]:
    try:
        return read_box(formula, spec)
    except LimitExceeded:
        return []


def _is_value(formula: str, spec: AnswerSpec) -> bool:
    candidates = _candidates(formula, spec)
    return any(
        candidate.formula and candidate.variables <= spec.known and not candidate.is_aside
        for candidate in candidates
    )


def rival_definitions(clause: Tokens) -> list[str]:
    """Write each value as an equation, where a symbol is given several: p = 5 or p = 9, or C = 3, 6."""
    values: dict[str, list[str]] = {}
    name: Tokens = []
    for piece in filter(None, split(clause, _BETWEEN_VALUES)):
        while piece and piece[0][0] == WORD:
            piece, name = piece[1:], []
        if len(sides := split(piece, EQUALS)) > 1:
            name = sides[0]
        value = syntax.parsed(sides[-1]) if name and sides[-1] else None
        if value and not tree.variables(value):
            values.setdefault(syntax.as_text(name), []).append(syntax.as_text(sides[-1]))
        else:
            name = []
    return [f"{name} = {rival}" for name, given in values.items() if given[1:] for rival in given][
        :_MOST_VALUES
    ]
