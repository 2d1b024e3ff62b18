"""Whether a text is a HARDMath question, or only holds a formula like one's.

A reader looks at the formula alone. Here the whole wording must be a published or a generated
question's, and what stands around it may give general instructions but ask nothing more.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from .generation.scenes import word_problem
from .grading import FAMILIES, MAX_QUESTION, grade_hardmath, mended, read_unsolved
from .problem import Problem, UnknownQuestion

PUBLISHED_WORDINGS = Path(__file__).with_name("published_wordings.txt")
_LONGEST_ANSWER = 600  # characters; a gold with more is a worked solution
_OPENING = 3  # tokens by which a wording is looked up

_TOKEN = re.compile(r"\\?[A-Za-z]+|\d+|\S")
# What differs between two published questions of one wording.
_PARAMETERS = "|".join(
    (
        r"\\int_[^$]{1,2000}?d[tx]\b",
        r"y'''\s*=[^$]{1,2000}",
        r"(?<=[=\[])[^=$\[\]]{1,200}(?=\\\])",  # a displayed polynomial
        r"y\s*\^\{\d+\}",
        r"\(0\)\s*&?=\s*-?\d+(?:\.\d+)?",
    )
)
_TOKEN_OR_PARAMETERS = re.compile(rf"(?P<parameters>{_PARAMETERS})|{_TOKEN.pattern}")

# The rest match text with one space between tokens.
_NO_QUESTION = re.compile(r"\bHint : .*?(?=Solution :|$)|\\boxed \{(?:[^{}]|\{[^{}]*\})*\}")
_SENTENCE_START = re.compile(r"[.?!>\]] (?=\S)|\b(?:Question|Problem) :")
_THE_TASK = r"(?:\w+ ){0,2}(?:answer|solution|result|problem|question|following|reasoning|expression)"
_ASKS_MORE = re.compile(
    "|".join(
        (
            rf"\b(?:what (?:is|are|' s)|how (?:many|much)|which of) (?!{_THE_TASK})",
            r"(?:^|[.?!,:)] |\b(?:then|now|also|and|hence|next|please) )"
            r"(?:find|compute|calculate|evaluate|determine|estimate|count|prove|show) "
            rf"(?=the |its |their |all |that |\$ |\\ )(?!{_THE_TASK}|all (?:\w+ )?(?:work|steps)|the steps)",
            r"\b(?:the|its|their) (?:\w+ )?(?:exponent|coefficient|prefactor|root|sum|derivative)s?\b",
            r"(?:\b[a-z]|\\epsilon|\)) (?:=|\\to) (?:- )?[\d\\]",
            r"\b[a-z] (?:' )*\( \d",
            r"\\int\b|\\ \[ [^\]]{0,200}\^|y ' ' '",  # the formula of a second question
        )
    ),
    re.IGNORECASE,
)


def recognise(question: str, gold: object = None) -> Problem[Any] | None:
    """`read_unsolved`, but None unless the text is a published or generated question.

    It may be spaced otherwise, and stand in a prompt or a chat template. Where the words around it seem
    to ask for something more, a `gold` that is blank or its own answer shows that they do not.
    """
    if not isinstance(question, str) or not any(kind.cue in question for kind in FAMILIES.values()):
        return None
    problem, asks_more = _recognised(question)
    return None if asks_more and (gold is None or not _is_own_answer(str(gold), question)) else problem


def _is_own_answer(gold: str, question: str) -> bool:
    if not gold.strip() or ("boxed" in gold and len(gold) > _LONGEST_ANSWER):
        return True
    with suppress(UnknownQuestion):
        return grade_hardmath(gold if "boxed" in gold else rf"\boxed{{{gold}}}", question).score > 0.5
    return False


@lru_cache(maxsize=4096)
def _recognised(question: str) -> tuple[Problem[Any] | None, bool]:
    """The problem, if its whole wording is there; and whether what stands around it seems to ask more."""
    text, problem = mended(question[-2 * MAX_QUESTION :]), read_unsolved(question)
    if not problem or not (around := _around_generated(text, problem) or _around_published(text, problem)):
        return None, False
    before, after = (_NO_QUESTION.sub("", part.replace(_spaced(problem.instruction), "")) for part in around)
    # Further back lie examples and system prompts, which may say anything.
    lead_in = _SENTENCE_START.split(before)[-1]
    return problem, any(_ASKS_MORE.search(_spaced(part)) for part in (lead_in, after))


def _spaced(text: str) -> str:
    return " ".join(_TOKEN.findall(text))


def _around_generated(text: str, problem: Problem[Any]) -> tuple[str, str] | None:
    """What stands before and after the problem, as the generator would write it."""
    spaced = _spaced(text)
    if _spaced(problem.request()) not in spaced:
        return None
    try:
        wordings = problem.question(), word_problem(problem)
    except (ArithmeticError, ValueError):  # a number past the range of a double
        return None
    for wording in wordings:
        before, matched, after = spaced.rpartition(_spaced(wording))
        if matched:
            return before.strip(), after
    return None


def _around_published(text: str, problem: Problem[Any]) -> tuple[str, str] | None:
    """What stands before and after the last published wording, if that holds the problem."""
    tokens = list(_TOKEN_OR_PARAMETERS.finditer(text))
    words = [_masked(token) for token in tokens]
    for first in reversed(range(len(words))):
        for length, digest in _published().get(_digest(problem.family, words[first : first + _OPENING]), ()):
            if _digest(problem.family, words[first : first + length]) == digest:
                start, end = tokens[first].start(), tokens[first + length - 1].end()
                if read_unsolved(text[start:end]) != problem:
                    return None
                return _spaced(text[:start]), _spaced(text[end:])
    return None


def _masked(token: re.Match[str]) -> str:
    return "..." if token["parameters"] else token[0]


def _digest(family: str, words: Sequence[str]) -> str:
    return hashlib.sha256(ascii([family, *words]).encode()).hexdigest()[:16]


def wording_line(question: str, family: str) -> str:
    """A published question's line of PUBLISHED_WORDINGS: digests that find it without holding its text."""
    words = [_masked(token) for token in _TOKEN_OR_PARAMETERS.finditer(mended(question))]
    return f"{_digest(family, words[:_OPENING])} {len(words)} {_digest(family, words)}"


@cache
def _published() -> dict[str, list[tuple[int, str]]]:
    """By opening, each wording's length and digest. One wording may begin another, so longest first."""
    by_opening = defaultdict(list)
    for opening, length, digest in map(
        str.split, PUBLISHED_WORDINGS.read_text(encoding="ascii").splitlines()
    ):
        by_opening[opening].append((int(length), digest))
    return {opening: sorted(wordings, reverse=True) for opening, wordings in by_opening.items()}
