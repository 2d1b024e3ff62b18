"""What a family asks of an answer, as far as the reader needs to know."""

import re
from collections.abc import Callable
from dataclasses import dataclass

_VALUE = re.compile(
    r"(?P<letter>\w)(?:_[^'(]+)?(?P<primes>'*)(?:_[^'(]+)?(?:\((?P<point>-?\d+)?(?(point)[,;)]).*)?"
)


@dataclass(frozen=True, slots=True)
class AnswerSpec:
    subject: str = ""  # the name of what is asked for; the reader spells I as i
    variable: str = ""  # what the answer is a function of
    parts: int = 1  # formulas, or with `as_lists` lists of them
    as_lists: bool = False
    letters: tuple[str, ...] = ()  # the question's own, which an answer cannot redefine
    has_free_constants: bool = False
    is_always_small: bool = False  # the variable
    functions: tuple[str, ...] = ()  # as tokens: names whose calls are left for the rule to work out
    respell: Callable[[str], str] = str  # puts a box's special notation into the usual one
    keeps_remainders: bool = False  # whether O(...) and o(...) are left for the rule too
    has_one_value: bool = False  # so each value that is offered for it, or for a symbol in it, counts
    asked: str = ""  # as y'(0), where an answer may state other values of the subject beside it

    @property
    def known(self) -> set[str]:
        return {self.variable, *self.letters}

    def is_subject(self, name: str) -> bool:
        """Whether the name is the subject's, as x_1 and I_small are, and y' and x^3 are not."""
        if (is_asked := self.is_asked(name)) is not None:
            return is_asked
        return not self.subject or (name.partition("_")[0] == self.subject and "^" not in name)

    def is_asked(self, name: str) -> bool | None:
        """False for another derivative or another point. None if the name is no value of the subject."""
        asked, named = _VALUE.fullmatch(self.asked), _VALUE.fullmatch(name)
        if not asked or not named or named["letter"] != self.subject:
            return None
        return named["primes"] == asked["primes"] and named["point"] in (None, asked["point"])


def token_of(name: str) -> str:
    return name if len(name) < 2 else "\\" + name
