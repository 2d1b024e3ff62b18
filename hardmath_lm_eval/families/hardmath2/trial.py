"""A formula that is put for u(x, t), into an equation or a side condition."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, product

from flint import acb, arb

from ...answers.latex import tree
from ...answers.latex.balls import Ball
from ...answers.latex.evaluate import BallEvaluator
from ...answers.latex.limits import Budget, TooLarge, Unproven
from ...answers.latex.tree import Node
from .checker import Point
from .limit import parsed

NEAR_PRECISION = 384  # bits, of which a fourth difference takes 160
STEP = 2.0**-40  # of a difference quotient
_INSIDE = " + 2^{-100}"  # a condition is a limit, since t ln t has no value at 0
_INFINITY = (10**6, 200, 20)  # the first of these at which the answer can be evaluated


class Trial:
    """In an equation, u_xxt stands for its derivative."""

    def __init__(self, formula: Node, budget: Budget, precision: int = NEAR_PRECISION) -> None:
        self.formula, self.budget, self.precision = formula, budget, precision

    def values(self, nodes: Sequence[Node], point: Mapping[str, Ball]) -> list[acb]:
        with BallEvaluator(point, self.budget, self.precision) as evaluate:
            for name in {name for node in nodes for name in tree.variables(node) if name[0] == "u"}:
                evaluate.values[name] = self._derivative(name.count("x"), name.count("t"), evaluate)
            return [acb(evaluate(node)) for node in nodes]

    def at(self, text: str, point: Mapping[str, Ball]) -> complex:
        return complex(self.values([parsed(text)], point)[0])

    def _derivative(self, in_x: int, in_t: int, outer: BallEvaluator) -> Ball:
        """A central difference, whose error is about the square of the step."""
        step, total = arb(STEP), acb(0)
        evaluate = BallEvaluator(outer.values, self.budget, self.precision)
        for i, j in product(range(in_x + 1), range(in_t + 1)):
            evaluate.values["x"] = outer.values["x"] + (in_x / 2 - i) * step
            evaluate.values["t"] = outer.values["t"] + (in_t / 2 - j) * step
            total += (-1) ** (i + j) * math.comb(in_x, i) * math.comb(in_t, j) * evaluate(self.formula)
        return total / step ** (in_x + in_t)

    def failed_condition(
        self, conditions: Sequence[str], points: Sequence[Point], tolerance: float
    ) -> str | None:
        """A condition reads "u = 1 at x = -\\infty, t = 0". Without a place, it holds everywhere."""
        for condition in conditions:
            relation, _, place = condition.partition(" at ")
            for point in points:
                values = self._values_at(parsed(relation).args, point, place)
                holds = (
                    abs(left - right) <= tolerance * max(1, abs(right))
                    if sign == "="
                    else left.real < right.real
                    for (left, right), sign in zip(pairwise(values), parsed(relation).value, strict=True)
                )
                if not all(holds):
                    return f"it fails the condition {condition}"
        return None

    def _values_at(self, sides: Sequence[Node], point: Point, place: str) -> list[complex]:
        """The place, as "x = 0, t = \\infty", replaces some of the point's coordinates."""
        for far in _INFINITY:
            moved: dict[str, Ball] = dict(point)
            for coordinate in filter(None, place.replace(r"\infty", str(far)).split(", ")):
                name, _, value = coordinate.partition(" = ")
                moved[name] = self.values([parsed(value + _INSIDE)], point)[0].real
            with suppress(TooLarge):
                return [complex(value) for value in self.values(sides, moved)]
        raise Unproven("too large to evaluate at a condition")
