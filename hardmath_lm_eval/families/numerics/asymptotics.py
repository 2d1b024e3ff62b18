"""The leading term and the series of a formula, measured from its values at extreme points."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from ...answers.latex import tree
from ...answers.latex.evaluate import Evaluator, Value, context
from ...answers.latex.limits import Budget, TooLarge, Undefined
from ...answers.latex.tree import Node

PRECISION = 672  # bits: 200 digits
EXPONENT_TOLERANCE = 0.0051  # admits an exponent rounded to two decimals
SMALL = tuple(Fraction(1, 10**power) for power in (40, 60, 80))
LARGE = tuple(10**power for power in (40, 60, 80))
NO_VALUE = (Undefined, TooLarge)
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
        if self.folded is None:
            self.folded = self._fold(self.node)
        self.evaluate.values[self.variable] = point
        return self.evaluate.inexact(self.evaluate(self.folded))

    def _fold(self, node: Node) -> Node:
        if not node.args or node.op in ("sum", "prod"):
            return node
        if self.variable not in tree.variables(node):
            return Node("decimal", (), self.evaluate(node))
        return Node(node.op, tuple(map(self._fold, node.args)), node.value)


def log_size(value: Value) -> float:
    """ln |value| in double precision, for values far outside a double's range."""
    mp = context(PRECISION)
    value = mp.mpf(value.numerator) / value.denominator if type(value) is Fraction else mp.convert(value)
    bits = mp.mag(value)
    if abs(bits) > 10**300:
        raise TooLarge
    return math.log(abs(complex(value * mp.ldexp(1, -bits)))) + int(bits) * math.log(2)


def leading_term(function: Function, points: Sequence[Value]) -> Term | None:
    """The c and p of c t^p, if the function follows one power over the three points."""
    try:
        values = [function(point) for point in points]
        if not all(values):
            return None
        xs, ys = [log_size(point) for point in points], [log_size(value) for value in values]
    except NO_VALUE:
        return None
    first, last = ((ys[k + 1] - ys[k]) / (xs[k + 1] - xs[k]) for k in (0, 1))
    size = ys[2] - last * xs[2]
    if abs(first - last) > _SLOPES_AGREE or abs(size) > 600:
        return None
    earlier, direction = (complex(value / abs(value)) for value in values[1:])
    return Term(direction * math.exp(size), last) if abs(earlier - direction) < 0.01 else None


def series(function: Function, order: int) -> list[complex] | None:
    """Taylor coefficients at 0, from the right, by forward differences.

    A term that no Taylor series has, such as a square root, shows as a huge coefficient.
    """
    mp = context(PRECISION)
    step = max(_SERIES_STEP, Fraction(1, 10 ** (160 // max(order, 1))))
    try:
        row = [function(step * k) for k in range(1, order + 2)]
    except NO_VALUE:
        return None
    coefficients = []
    for k in range(order + 1):
        value = row[0] * step.denominator**k / math.factorial(k)
        coefficients.append(complex(value) if not value or mp.mag(value) < 900 else complex(math.inf))
        row = [after - before for before, after in zip(row, row[1:], strict=False)]
    return coefficients


def is_near(value: complex, target: complex, tolerance: float) -> bool:
    """Relatively, with room for the last bit."""
    return abs(value - target) <= tolerance * abs(target) * (1 + 1e-9) + (0 if target else 1e-12)
