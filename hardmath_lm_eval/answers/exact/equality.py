"""Whether two expressions are equal: exactly as numbers, or as functions of their variables."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import partial

from ..latex import tree
from ..latex.algebra import canonical, exact
from ..latex.balls import EXACT, Ball, to_ball
from ..latex.dialect import PLAIN, Dialect
from ..latex.evaluate import FIRST_PRECISION, BallEvaluator, Evaluator, proven
from ..latex.limits import MAX_PRECISION, Budget, LimitExceeded, TooLarge, Undefined, Unproven
from ..latex.tree import Node
from . import linear
from .sampling import Point, sample_points

_ENOUGH_POINTS = 3
_VANISHING = {"binomial", "floor", "ceil", "max", "min", "Heaviside"}
_SIGN_AWARE = {"abs", "sign", *_VANISHING}
_NORMAL_FORM_PARTS = 400
# A point is tried at the next of these only while there is too little evidence.
_CEILINGS = (FIRST_PRECISION, 4 * FIRST_PRECISION, MAX_PRECISION)


class _Evidence(Enum):
    """What one point shows. It is outside if a part of either formula is not real there."""

    AGREE = auto()
    DIFFER = auto()
    AGREE_OUTSIDE = auto()
    DIFFER_OUTSIDE = auto()  # perhaps only by the branch of a root or a logarithm
    DIFFER_BY_SIGN = auto()  # where a variable is negative, as the root of x^2 does from x
    BOTH_VANISH = auto()


def normal_form(node: Node) -> Node:
    """The tree with small constants worked out and terms in order: for what is too large to evaluate."""

    def rule(part: Node) -> Node:
        if budget.left > 0 and part.args and all(arg.op in ("int", "decimal") for arg in part.args):
            try:
                if (value := proven(partial(_exact_value, part), {}, budget)) is not None:
                    return tree.number(value)
            except (Undefined, LimitExceeded):
                pass
            if part.op == "pow" and all(arg.op == "int" for arg in part.args):
                base, power = _perfect_power(part.args[0].value)
                return Node("pow", (tree.number(base), tree.number(power * part.args[1].value)))
        return tree.in_order(part)

    budget = Budget(10_000)
    return tree.rewrite(node, rule)


def _exact_value(node: Node, evaluate: BallEvaluator) -> Fraction | None:
    value = evaluate(node)
    return Fraction(int(value.numerator), int(value.denominator)) if type(value) in EXACT else None


def _with_integrals_named(node: Node) -> Node:
    """Each integral as an unknown function, so that one on both sides need not be worked out."""

    def rule(part: Node) -> Node:
        if part.op != "integral":
            return part
        return Node("apply", tuple(map(tree.symbol, sorted(tree.variables(part)))), canonical(part))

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
        if a.op == b.op == "int" and not self.tolerance:
            return False
        try:
            if tree.contains(a, "integral") and tree.contains(b, "integral"):
                with suppress(Unproven):
                    if self.same(_with_integrals_named(a), _with_integrals_named(b)):
                        return True
            if points := sample_points(a, b, self.problem, self.budget):
                return self._same_function(a, b, points)
            return proven(lambda evaluate: self._meet(evaluate, evaluate(a), evaluate(b)), {}, self.budget)
        except (LimitExceeded, Undefined) as error:
            parts = tree.size(a) + tree.size(b)
            if parts <= _NORMAL_FORM_PARTS and normal_form(a) == normal_form(b):
                return True
            if isinstance(error, Undefined):  # a list goes on to its next pair, so this is not free
                self.budget.spend(10 * parts)
            raise

    def order(self, a: Node, b: Node) -> int:
        """-1, 0 or 1 as the real number a is below, at or above b."""
        return proven(lambda evaluate: evaluate.sign(evaluate(a) - evaluate(b)), {}, self.budget)

    def factor_sign(self, a: Node, b: Node) -> int:
        """The sign of the constant c with a = c b, or 0 if there is no such non-zero constant."""
        for point in sample_points(a, b, self.problem, self.budget) or [{}]:
            evaluate = Evaluator(point, self.budget)
            try:
                top, bottom = evaluate(a), evaluate(b)
            except (Undefined, TooLarge, Unproven):
                continue
            if top and bottom:
                fixed = {name: tree.number(value) for name, value in point.items()}
                left = tree.times(a, tree.substitute(b, fixed))
                right = tree.times(b, tree.substitute(a, fixed))
                sign = 1 if (top.real > 0) == (bottom.real > 0) else -1
                return sign if self.same(left, right) else 0
        return 0

    def _meet(self, evaluate: BallEvaluator, left: Ball, right: Ball) -> bool:
        if self.tolerance:
            return evaluate.sign(abs(left - right) - to_ball(self.tolerance) * abs(right)) <= 0
        return evaluate.is_zero(left - right)

    def _evidence(self, a: Node, b: Node, names: set[str], evaluate: BallEvaluator) -> _Evidence:
        left, right = evaluate(a), evaluate(b)
        is_inside = evaluate.stayed_real or ("i" in names and not evaluate.met_cut)
        if self._meet(evaluate, left, right):
            if names & _VANISHING and evaluate.is_zero(right):  # as these do over whole ranges
                return _Evidence.BOTH_VANISH
            return _Evidence.AGREE if is_inside else _Evidence.AGREE_OUTSIDE
        if "abs" in names and not is_inside:  # it shows that both signs are meant, so ln|x| is not ln x
            is_inside = any(type(side) in EXACT or evaluate.is_zero(side.imag) for side in (left, right))
        return _Evidence.DIFFER if is_inside else _Evidence.DIFFER_OUTSIDE

    def _same_function(self, a: Node, b: Node, points: list[Point]) -> bool:
        parts = [*tree.walk(a), *tree.walk(b)]
        names = {part.value for part in parts if part.op in ("call", "symbol")}
        radicands = [] if names & _SIGN_AWARE else [part.args[0] for part in parts if _is_root(part)]
        question = partial(self._evidence, a, b, names)
        seen: Counter[_Evidence] = Counter()
        failure: Exception = Unproven()
        for ceiling in _CEILINGS:
            too_wide = []
            for point in points:
                try:
                    evidence = proven(question, point, self.budget, ceiling)
                except Unproven:
                    too_wide.append(point)
                    continue
                except (Undefined, TooLarge) as error:
                    failure = error
                    continue
                if evidence is _Evidence.DIFFER:
                    if not radicands or min(point.values()) >= 0:
                        return False
                    evidence = _Evidence.DIFFER_BY_SIGN
                seen[evidence] += 1
                if ceiling > FIRST_PRECISION and _is_enough(seen):
                    break
            points = too_wide
            if _is_enough(seen):
                break
        if not _is_enough(seen):
            if seen[_Evidence.DIFFER_BY_SIGN] or seen.keys() == {_Evidence.DIFFER_OUTSIDE}:
                return False
            raise Unproven() if seen or points else failure
        logged = [part.args[0] for part in parts if part.op == "call" and part.value in ("ln", "log")]
        if seen[_Evidence.DIFFER_BY_SIGN] and not any(map(_needs_positive_letter, radicands + logged)):
            raise Unproven("equal to the gold only where the variables are positive")
        return True


def _is_root(node: Node) -> bool:
    """Whether it is an even root, or a power that may be one, of something that varies."""
    if node.op not in ("root", "pow") or not tree.variables(node.args[0]):
        return False
    try:
        degree = exact(node.args[1])
    except (Undefined, LimitExceeded):
        return not tree.contains(node.args[0], "neg")
    return (degree.numerator if node.op == "root" else degree.denominator) % 2 == 0


def _needs_positive_letter(node: Node) -> bool:
    """Whether it is a product with an odd power of a letter in it, as k/m is."""
    if node.op == "pow":
        exponent = node.args[1]
        return exponent.op == "int" and exponent.value % 2 == 1 and _needs_positive_letter(node.args[0])
    if node.op in ("mul", "inv"):
        return any(map(_needs_positive_letter, node.args))
    return node.op == "symbol" and bool(tree.variables(node))


def _is_enough(seen: Counter[_Evidence]) -> bool:
    differs = seen[_Evidence.DIFFER_OUTSIDE] or seen[_Evidence.DIFFER_BY_SIGN]
    outside = 0 if differs else seen[_Evidence.AGREE_OUTSIDE]
    return seen[_Evidence.AGREE] + outside >= _ENOUGH_POINTS
