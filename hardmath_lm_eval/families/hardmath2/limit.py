"""What PDEs and expansions share: their notation, a path into a limit, and a test that an error vanishes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise

from flint import acb

from ...answers.latex import tree
from ...answers.latex.balls import Ball
from ...answers.latex.evaluate import BallEvaluator
from ...answers.latex.limits import Budget, Unproven
from ...answers.latex.tree import Node
from ..numerics.formulas import read_formula
from . import notation
from .checker import Point

PRECISION = 2560  # bits, since what is left at 10^96 lies far below the terms that cancel
_FALL = 0.6  # the share of an error that may be left after a stage
_LARGEST = 0.1  # of a last error that counts as falling
_ARROW_IN_A_NAME = re.compile(r"\(x,\s?t\s?\\(?:to|rightarrow)\s?\\infty\)")
_INTEGRAL_AS_A_NAME = re.compile(
    r"(?:^|(?<==))\s?\\int[^=]{1,300}?\\(?:sim(?:eq)?|approx)|^\s?\\int[^=]{1,300}="
)
_POSITIVE_PART = re.compile(r"(?<=[])}])_(?:\+|\{\+\})")
_ELSE_ZERO = re.compile(
    r"\\begin\{d?cases\}([^&]{1,500}?),?\s?&[^&]{1,300}?\\\\(?:\[\w{1,6}\])?\s?0\s?,?\s?&[^&]{1,300}?\\end\{d?cases\}"
)

parsed = cache(read_formula)  # for the formulas of a row


def respelled(content: str) -> str:
    """A solution with a compact support is graded inside it, so what cuts it off is dropped."""
    content = _INTEGRAL_AS_A_NAME.sub("", _ARROW_IN_A_NAME.sub("(x, t)", content))
    return notation.respelled(_ELSE_ZERO.sub(r"\1", _POSITIVE_PART.sub("", content)))


def along(
    path: Mapping[str, str], steps: Sequence[float], start: Point, budget: Budget
) -> Iterator[dict[str, Ball]]:
    """The point at each value of s, in which the path gives some of the variables."""
    for step in steps:
        with BallEvaluator({"s": acb(step).real}, budget, PRECISION) as evaluate:
            point = {**start, **{name: evaluate(parsed(text)) for name, text in path.items()}}
        yield point


def vanishes(errors: Sequence[float], tolerance: float) -> bool:
    """By its rate, since a right answer's error may fall as slowly as 1 / ln x."""
    falls = all(later <= _FALL * earlier for earlier, later in pairwise(errors))
    return errors[-1] <= tolerance or (falls and errors[-1] < _LARGEST)


def size_of(error: acb) -> float:
    """Raises Unproven where cancellation has left nothing of it."""
    if not error.is_finite() or (error.contains(0) and error.rad() > 1e-12):
        raise Unproven("its terms cancel too far to be compared")
    return float(abs(error))


def with_arbitrary_constants(formula: Node, variables: Sequence[str]) -> Node:
    """A constant that is left free must do at any value, so each gets one that no problem has."""
    free = sorted(tree.variables(formula) - set(variables))
    values = {name: tree.number(Fraction(73 + 13 * place, 101)) for place, name in enumerate(free)}
    return tree.substitute(formula, values)
