"""Answers as SymPy objects, built from the tree. No text reaches SymPy's own parsers."""

from typing import Any

from ..latex.dialect import PLAIN
from ..latex.limits import MAX_DIGITS, LimitExceeded
from ..latex.tree import Node
from . import literals
from .naming import read_answer


def to_sympy(answer: str | Node) -> Any:
    """An answer's text, or its tree, as SymPy. Raises Unreadable or LimitExceeded.

    Nothing is evaluated, so a tower of powers costs no time until you call `.doit()`. Words become
    a `Str`, a list a `FiniteSet`, and a unit is dropped. A large member of a set is wrapped in `Held`.
    """
    import sympy
    from sympy.core.symbol import Str

    from ..latex.sympy_objects import convert

    if isinstance(answer, str):
        plain = literals.plain_text(answer)
        text = literals.as_mathematics(answer, plain)
        if numeral := literals.numeral(plain):
            if len(numeral[0]) > MAX_DIGITS:
                raise LimitExceeded("length", MAX_DIGITS, "digits")
            whole, _, part = numeral[0].partition(".")
            return sympy.Rational(int(whole + part, numeral[1]), numeral[1] ** len(part))
        if text == answer and len(plain) > 1 and literals.matcher(answer, plain, ""):
            return Str(plain)
        answer = read_answer(text, PLAIN)
    return convert(answer)
