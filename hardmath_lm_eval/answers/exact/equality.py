"""Whether two expressions are equal: exactly as numbers, or as functions of their variables."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from ..latex import tree
from ..latex.evaluate import BASE_PRECISION, Evaluator, Value, is_exact
from ..latex.limits import MAX_PRECISION, Budget, LimitExceeded, TooLarge, Undefined
from ..latex.tokens import PLAIN, Dialect
from ..latex.tree import Node
from . import linear
from .rough import plainly_apart
from .sampling import sample_points

_ENOUGH_POINTS = 3
_VANISHING = ("binomial", "floor", "ceil", "max", "min")
_NORMAL_FORM_PARTS = 400
_POINT_PRECISION = 1024  # a point that needs more is passed over: there are others


def normal_form(node: Node) -> Node:
    """The tree with small constants worked out and terms in order: for what is too large to evaluate."""

    def rule(part: Node) -> Node:
        if budget.left > 0 and part.args and all(arg.op in ("int", "decimal") for arg in part.args):
            try:
                evaluate = Evaluator({}, budget)
                value = evaluate(part)
                if not evaluate.rounded:
                    return tree.number(value)
            except (Undefined, LimitExceeded):
                pass
            if part.op == "pow" and all(arg.op == "int" for arg in part.args):
                base, power = _perfect_power(part.args[0].value)
                return Node("pow", (tree.number(base), tree.number(power * part.args[1].value)))
        return tree.in_order(part)

    budget = Budget(10_000)
    return tree.rewrite(node, rule)


def _perfect_power(n: int) -> tuple[int, int]:
    for power in range(n.bit_length() if 1 < n < 2**50 else 0, 1, -1):
        if (base := round(math.pow(n, 1 / power))) ** power == n:
            return base, power
    return n, 1


@dataclass(frozen=True, slots=True)
class Equality:
    """Compares expressions under one problem's assumptions, within one budget."""

    problem: str
    budget: Budget
    dialect: Dialect = PLAIN
    tolerance: Fraction | int = 0  # relative to the second of two values

    def same(self, a: Node, b: Node) -> bool:
        """Raises Undefined if either has no value, and LimitExceeded if that cannot be decided."""
        if a == b:
            return True
        if self.dialect.matrices or self.dialect.vectors:
            return linear.same_arrays(a, b, self.dialect, self.budget)
        if not self.tolerance and plainly_apart(a, b):
            return False
        try:
            if points := sample_points(a, b, self.problem, self.budget):
                return self._same_function(a, b, points)
            return not self.difference(a, b, {})[0]
        except (LimitExceeded, Undefined) as error:
            parts = tree.size(a) + tree.size(b)
            if parts <= _NORMAL_FORM_PARTS and normal_form(a) == normal_form(b):
                return True
            if isinstance(error, Undefined):  # a list goes on to its next pair, so this is not free
                self.budget.spend(10 * parts)
            raise

    def order(self, a: Node, b: Node) -> int:
        """-1, 0 or 1 as the real number a is below, at or above b."""
        gap = self.difference(a, b, {})[0]
        if gap.imag:
            raise Undefined("complex numbers have no order")
        return int(gap > 0) - int(gap < 0)

    def factor_sign(self, a: Node, b: Node) -> int:
        """The sign of the constant c with a = c b, or 0 if there is no such non-zero constant."""
        for point in sample_points(a, b, self.problem, self.budget) or [{}]:
            evaluate = Evaluator(point, self.budget)
            try:
                top, bottom = evaluate(a), evaluate(b)
            except (Undefined, TooLarge):
                continue
            if top and bottom:
                fixed = {name: tree.number(value) for name, value in point.items()}
                left = tree.times(a, tree.substitute(b, fixed))
                right = tree.times(b, tree.substitute(a, fixed))
                sign = 1 if (top.real > 0) == (bottom.real > 0) else -1
                return sign if self.same(left, right) else 0
        return 0

    def difference(self, a: Node, b: Node, point: Mapping[str, Value]) -> tuple[Value, Value, Value]:
        """Return a - b, a and b, at a precision where a difference of 0 means that they are equal."""
        ceiling = _POINT_PRECISION if point else MAX_PRECISION
        precision = BASE_PRECISION
        while True:
            evaluate = Evaluator(point, self.budget, precision)
            left, right = evaluate(a), evaluate(b)
            gap = evaluate.add([left, -right])
            if (
                self.tolerance
                and gap
                and evaluate.add([abs(gap), evaluate.multiply([-self.tolerance, abs(right)])]) <= 0
            ):
                gap = 0
            needed = 160 + 4 * evaluate.span
            is_apart = gap and (is_exact(gap) or evaluate.mp.mag(gap) > evaluate.top - 100)
            if not evaluate.rounded or precision >= needed or (is_apart and evaluate.top < 100):
                return gap, left, right
            if needed > ceiling:
                if is_apart:
                    return gap, 0, right
                raise TooLarge
            precision = 1 << (needed - 1).bit_length()

    def _same_function(self, a: Node, b: Node, points: list[dict[str, Value]]) -> bool:
        is_complex = any(part == tree.symbol("i") for side in (a, b) for part in tree.walk(side))
        # These are 0 over whole ranges, where agreement is no evidence.
        can_vanish = any(
            part.value in _VANISHING for side in (a, b) for part in tree.walk(side) if part.op == "call"
        )
        agreed = 0
        failure: Exception | None = None
        for point in points:
            try:
                gap, left, right = self.difference(a, b, point)
            except (Undefined, TooLarge) as error:
                failure = error
                continue
            # Outside the real domain of both, a branch of a root is no real difference.
            if gap and (is_complex or not (left.imag and right.imag)):
                return False
            agreed += not gap and bool(right or not can_vanish)
        if agreed < _ENOUGH_POINTS and failure:
            raise failure
        return agreed >= _ENOUGH_POINTS
