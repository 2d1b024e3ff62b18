"""The leading term and the series of a formula, measured from its values at extreme points."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from flint import acb

from ...answers.latex import tree
from ...answers.latex.balls import Ball, Balls, magnitude, to_ball
from ...answers.latex.evaluate import Evaluator, Value
from ...answers.latex.limits import Budget, TooLarge, Undefined, Unevaluated
from ...answers.latex.tree import Node

PRECISION = 672  # bits: 200 digits
EXPONENT_TOLERANCE = 0.0051  # admits an exponent rounded to two decimals
SMALL = tuple(Fraction(1, 10**power) for power in (40, 60, 80))
LARGE = tuple(10**power for power in (40, 60, 80))
NO_VALUE = (Undefined, TooLarge)
_DOUBLE = 64  # bits that fill a float
_SLOPES_AGREE = 1e-3
_SERIES_STEP = Fraction(1, 10**20)

Function = Callable[[Value], Value]


class Term(NamedTuple):
    coefficient: complex
    exponent: float

    def has_exponent(self, exponent: float | Fraction) -> bool:
        return abs(self.exponent - exponent) <= EXPONENT_TOLERANCE


class Formula:
    """A tree as a function of one variable. Its constant parts are worked out once."""

    def __init__(
        self,
        node: Node,
        variable: str,
        budget: Budget,
        constants: Mapping[str, Value] | None = None,
        real_roots: bool = True,
    ) -> None:
        self.variable = variable
        self.evaluate = Evaluator(constants or {}, budget, PRECISION, real_roots)
        self.node = node
        self.folded: Node | None = None

    def __call__(self, point: Value) -> Value:
        return self.evaluate.inexact(self.evaluate.midpoint(lambda: self._ball(point)))

    def ball(self, point: Value) -> Ball:
        return self.evaluate.tight(lambda: self._ball(point))

    def _ball(self, point: Value) -> Ball:
        if self.folded is None:
            self.folded = self._fold(self.node) or self._constant(self.node)
        self.evaluate.values[self.variable] = to_ball(point)
        return self.evaluate.balls(self.folded)

    def _fold(self, node: Node) -> Node | None:
        """The tree with its constant parts as balls, or None if all of it is constant."""
        if node.op in ("integral", "sum", "prod", "cases"):
            if tree.contains(node, "integral"):
                raise Unevaluated("its integral is left to work out")
            return node
        if not node.args:
            return node if node.op == "symbol" and node.value == self.variable else None
        if not any(folded := list(map(self._fold, node.args))):
            return None
        args = [new or self._constant(arg) for new, arg in zip(folded, node.args, strict=True)]
        return Node(node.op, tuple(args), node.value)

    def _constant(self, node: Node) -> Node:
        return Node("ball", (), self.evaluate.balls(node)) if node.args else node


def _balls(function: Function, points: Iterable[Value]) -> list[Ball]:
    if isinstance(function, Formula):  # it need not go through mpmath and back
        return list(map(function.ball, points))
    return [to_ball(function(point)) for point in points]


def leading_term(function: Function, points: Sequence[Value]) -> Term | None:
    """The c and p of c t^p, if the function follows one power over the three points."""
    try:
        numbers = _balls(function, points)
    except NO_VALUE:
        return None
    if any(number == 0 or abs(magnitude(number)) > 10**300 for number in numbers):
        return None
    with Balls(Budget(), _DOUBLE):  # the values lie far outside a double's range
        values = list(map(acb, numbers))
        xs = [float(acb(to_ball(point)).log().real) for point in points]
        ys = [float(value.log().real) for value in values]
        earlier, direction = (complex(value.sgn()) for value in values[1:])
    first, last = ((ys[k + 1] - ys[k]) / (xs[k + 1] - xs[k]) for k in (0, 1))
    size = ys[2] - last * xs[2]
    if abs(first - last) > _SLOPES_AGREE or abs(size) > 600:
        return None
    return Term(direction * math.exp(size), last) if abs(earlier - direction) < 0.01 else None


def series(function: Function, order: int) -> list[complex] | None:
    """Taylor coefficients at 0, from the right, by forward differences.

    A term that no Taylor series has, such as a square root, shows as a huge coefficient.
    """
    step = max(_SERIES_STEP, Fraction(1, 10 ** (160 // max(order, 1))))
    try:
        row = _balls(function, (step * k for k in range(1, order + 2)))
    except NO_VALUE:
        return None
    coefficients = []
    with Balls(Budget(), PRECISION):
        for k in range(order + 1):
            value = acb(row[0]) * step.denominator**k / math.factorial(k)
            coefficients.append(complex(value) if magnitude(value) < 900 else complex(math.inf))
            row = [after - before for before, after in pairwise(row)]
    return coefficients


def is_near(value: complex, target: complex, tolerance: float) -> bool:
    """Relatively, with room for the last bit."""
    return abs(value - target) <= tolerance * abs(target) * (1 + 1e-9) + (0 if target else 1e-12)
