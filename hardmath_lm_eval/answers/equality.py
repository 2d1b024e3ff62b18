"""Whether two expressions are equal: exactly as numbers, or as functions of their variables."""

import math
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from . import tree
from .evaluate import BASE_PRECISION, Evaluator, Value, is_exact
from .limits import MAX_PRECISION, Budget, LimitExceeded, TooLarge, Undefined
from .statement import Domain, domain_of
from .tree import Node

POINTS = 14
_ENOUGH_POINTS = 3
_POSITIVE_POINTS = 4
_POINT_PRECISION = 1024  # a point that needs more is passed over: there are others
# Sizes that reach both sides of the corners and domains that answers have, and both parities.
_SIZES = (0.4, 1.6, 2.7, 4.3, 9, 23, 140)
_WHOLE = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 17, 24)


@lru_cache(maxsize=256)
def _samples(name: str, domain: Domain) -> tuple[Value, ...]:
    """Fixed values for one variable, unrelated to those of any other."""
    rng = random.Random(name)
    signs = [1, -1, -1, -1, -1, -1, -1, 1, 1, 1]
    rng.shuffle(signs)
    sizes: list[Value] = list(_WHOLE)
    if not domain.integer:
        sizes = [Fraction(int(size * rng.uniform(0.8, 1.2) * 1009), 1009) for size in _SIZES]
        sizes += [*(size + Fraction(1, 13) for size in sizes[::2]), 2, 3, 5]
    rng.shuffle(sizes)
    values = [sign * size for sign, size in zip([1] * _POSITIVE_POINTS + signs, sizes, strict=True)]
    if not domain.integer:
        values[-2:] = [abs(values[-2]) + 1000, -abs(values[-1]) - 1000]
    return tuple(domain.place(value) for value in values)


def _counted(node: Node) -> Iterator[tuple[str, bool]]:
    """Variables that make sense only as integers, and whether they must be positive too."""
    for part in tree.walk(node):
        if part.op in ("sum", "prod"):
            sources, positive = part.args[:2], True
        elif part.op == "call" and part.value in ("factorial", "factorial2", "binomial", "gcd", "lcm"):
            sources, positive = part.args, True
        elif part.op == "pow" and part.args[0].op == "neg" and not tree.variables(part.args[0]):
            sources, positive = part.args[1:], False
        else:
            continue
        yield from ((name, positive) for source in sources for name in tree.variables(source))


def normal_form(node: Node) -> Node:
    """The tree with small constants worked out and terms in order: for what is too large to evaluate."""

    def rule(part: Node) -> Node:
        if part.args and all(arg.op in ("int", "decimal") for arg in part.args):
            try:
                if is_exact(value := Evaluator({}, budget)(part)):
                    return tree.number(value)
            except (Undefined, TooLarge):
                pass
            if part.op == "pow" and all(arg.op == "int" for arg in part.args):
                base, power = _perfect_power(part.args[0].value)
                return Node("pow", (tree.number(base), tree.number(power * part.args[1].value)))
        return in_order(part)

    budget = Budget(10_000)
    return tree.rewrite(node, rule)


def in_order(node: Node) -> Node:
    if node.op not in ("add", "mul"):
        return node
    args = [part for arg in node.args for part in (arg.args if arg.op == node.op else (arg,))]
    return Node(node.op, tuple(sorted(args, key=hash)))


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

    def same(self, a: Node, b: Node) -> bool:
        """Raises Undefined if either has no value, and LimitExceeded if that cannot be decided."""
        if a == b:
            return True
        try:
            if points := self._points(a, b):
                return self._same_function(a, b, points)
            return not self.difference(a, b, {})[0]
        except (LimitExceeded, Undefined):
            if normal_form(a) == normal_form(b):
                return True
            raise

    def order(self, a: Node, b: Node) -> int:
        """-1, 0 or 1 as the real number a is below, at or above b."""
        gap = self.difference(a, b, {})[0]
        if gap.imag:
            raise Undefined("complex numbers have no order")
        return int(gap > 0) - int(gap < 0)

    def factor_sign(self, a: Node, b: Node) -> int:
        """The sign of the constant c with a = c b, or 0 if there is no such non-zero constant."""
        for point in self._points(a, b) or [{}]:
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

    def difference(self, a: Node, b: Node, point: Mapping[str, Value]) -> tuple[Value, bool]:
        """a - b, at a precision where 0 means equal; and whether both are non-real."""
        ceiling = _POINT_PRECISION if point else MAX_PRECISION
        precision = BASE_PRECISION
        while True:
            evaluate = Evaluator(point, self.budget, precision)
            left, right = evaluate(a), evaluate(b)
            gap = evaluate.add([left, -right])
            needed = 160 + 4 * evaluate.span
            plainly_apart = gap and (is_exact(gap) or evaluate.mp.mag(gap) > evaluate.top - 100)
            if not evaluate.rounded or precision >= needed or (plainly_apart and evaluate.top < 100):
                return gap, bool(left.imag and right.imag)
            if needed > ceiling:
                if plainly_apart:
                    return gap, False
                raise TooLarge
            precision = 1 << (needed - 1).bit_length()

    def _points(self, a: Node, b: Node) -> list[dict[str, Value]]:
        names = tree.variables(a) | tree.variables(b)
        if not names:
            return []
        self.budget.spend(100 * len(names))
        domains = {name: domain_of(name, self.problem) for name in names}
        for name, positive in (*_counted(a), *_counted(b)):
            if domain := domains.get(name):
                low = 0 if positive and domain.low is None else domain.low
                domains[name] = replace(domain, integer=True, low=low)
        samples = {name: _samples(name, domain) for name, domain in domains.items()}
        return [{name: samples[name][k] for name in names} for k in range(POINTS)]

    def _same_function(self, a: Node, b: Node, points: list[dict[str, Value]]) -> bool:
        is_complex = any(part == tree.symbol("i") for side in (a, b) for part in tree.walk(side))
        agreed = 0
        failure: Exception | None = None
        for point in points:
            try:
                gap, both_non_real = self.difference(a, b, point)
            except (Undefined, TooLarge) as error:
                failure = error
                continue
            # Outside the real domain of both, a branch of a root is no real difference.
            if gap and (is_complex or not both_non_real):
                return False
            agreed += not gap
        if agreed < _ENOUGH_POINTS and failure:
            raise failure
        return agreed >= _ENOUGH_POINTS
