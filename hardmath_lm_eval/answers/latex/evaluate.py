"""A tree's value at a point, by one rule for each kind of node."""

import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import TypeVar

from flint import acb, arb, fmpq

from .arithmetic import BASE_PRECISION, Arithmetic, Value, context, is_exact
from .balls import EXACT, Ball, Balls, magnitude, narrowed, to_ball
from .functions import call
from .limits import MAX_PRECISION, MAX_TERMS, Budget, Imprecise, LimitExceeded, TooLarge, Undefined, Unproven
from .tree import Node

__all__ = ["BASE_PRECISION", "DRAW", "BallEvaluator", "Evaluator", "Value", "context", "is_exact", "proven"]

DRAW = "#"  # among the values of a point: which arbitrary function f stands for there
FIRST_PRECISION = 320  # bits; enough for nearly every proof
_INTEGRAL_MARGIN = 64  # bits of agreement, since each costs a value of the integrand
_INTEGRAND_VALUES = 2  # at most, for each bit of precision

Result = TypeVar("Result")


class BallEvaluator(Balls):
    """Evaluates trees at one point, and notes how widely their magnitudes ranged."""

    def __init__(
        self, values: Mapping[str, Value], budget: Budget, precision: int, real_roots: bool = True
    ) -> None:
        super().__init__(budget, precision, real_roots)
        self.values = {name: to_ball(value) for name, value in values.items()}
        self.stayed_real = True
        self.node_cost = 2 + precision // 512

    def __call__(self, node: Node) -> Ball:
        value = _RULES.get(node.op, _no_number)(self, node)
        self.budget.spend(self.node_cost)
        if type(value) is int:
            size = self.bounded(value).bit_length()
        elif type(value) is fmpq:
            # A long fraction may be very near an irrational number, but not at an arbitrary point.
            size = abs(magnitude(value)) if self.values and node.args else value.height_bits()
            if value.denominator == 1:
                value = int(value.numerator)
        elif not value.is_finite():
            raise Imprecise
        else:
            size = abs(magnitude(value)) if value.rel_accuracy_bits() > 0 else 0
            if type(value) is acb and not value.imag.contains(0):
                self.stayed_real = False
        if size > self.span:
            self.span = size
        return value

    def holds(self, condition: Node) -> bool:
        if condition.op == "remainder":
            return bool(self.integer(self(condition.args[0])) % condition.value[1] == condition.value[0])
        values = [self.real(self(arg)) for arg in condition.args]
        signs = ("<=>"[self.sign(left - right) + 1] for left, right in pairwise(values))
        return all(
            sign != "=" if wanted == r"\ne" else sign in wanted
            for sign, wanted in zip(signs, condition.value, strict=True)
        )


def proven(
    question: Callable[[BallEvaluator], Result],
    point: Mapping[str, Value],
    budget: Budget,
    ceiling: int = MAX_PRECISION,
) -> Result:
    """The answer to the question, at a precision where no ball that it rests on is too wide.

    Raises Unproven if that takes more bits than the ceiling.
    """
    precision = FIRST_PRECISION
    while True:
        with BallEvaluator(point, budget, precision) as evaluate:
            try:
                result = question(evaluate)
                if not evaluate.missing_bits:
                    return result
            except Imprecise:
                pass
            except Undefined:
                if not evaluate.missing_bits:
                    raise
        needed = precision + evaluate.missing_bits
        if needed > ceiling or precision == ceiling:
            raise Unproven
        precision = min(max(2 * precision, needed + 64), ceiling)


class _Unwatched(BallEvaluator):
    """Where nothing is to be proven, it saves the time of noting magnitudes."""

    def __call__(self, node: Node) -> Ball:
        self.budget.spend(self.node_cost)
        value = _RULES.get(node.op, _no_number)(self, node)
        return int(value.numerator) if type(value) is fmpq and value.denominator == 1 else value


class Evaluator(Arithmetic):
    """A tree's value at a point, as a plain number: `Evaluator({"x": 0.5 + 1j}, Budget(), 256)(node)`.

    The precision is in bits. Raises Undefined where there is no value, and a LimitExceeded where it
    is too large, too imprecise or too much work.
    """

    balls: BallEvaluator

    def __init__(
        self,
        values: Mapping[str, Value],
        budget: Budget,
        precision: int = BASE_PRECISION,
        real_roots: bool = True,
    ) -> None:
        self.budget, self.real_roots = budget, real_roots
        self.balls = _Unwatched(values, budget, precision, real_roots)
        self.values = self.balls.values

    def __call__(self, node: Node) -> Value:
        return self.midpoint(lambda: self.balls(node))

    def real(self, node: Node) -> Value:
        return self.midpoint(lambda: self.balls.real(self.balls(node)))

    @property
    def met_odd_root(self) -> bool:
        return self.balls.met_odd_root


class _Integrand(_Unwatched):
    """Here a ball stands for a whole region, so none is taken for a number that it holds."""

    def is_zero(self, value: Ball) -> bool:
        if type(value) not in EXACT and value.contains(0) and not value.is_zero():
            raise Imprecise
        return super().is_zero(value)

    def settled(self, value: Ball) -> Ball:
        return narrowed(value) if type(value) is acb else value


def _integral(ev: BallEvaluator, node: Node) -> Ball:
    if isinstance(ev, _Integrand) or "infinity" in (_unsigned(end).op for end in node.args[:2]):
        raise Unproven("an integral that is nested or has no finite limits")
    low, high, body = ev(node.args[0]), ev(node.args[1]), node.args[2]
    # The integrand's sizes say how near the integral may be to another number.
    probe = BallEvaluator(ev.values, ev.budget, ev.precision, ev.real_roots)
    for probe.values[node.value] in (low, high, (low + high) * fmpq(1, 2)):
        with suppress(Undefined, TooLarge):
            probe(body)
    ev.span, ev.margin = max(ev.span, probe.span), _INTEGRAL_MARGIN
    ev.stayed_real &= probe.stayed_real
    inner = _Integrand(ev.values, ev.budget, ev.precision, ev.real_roots)
    inner.node_cost -= 1

    def integrand(place: acb, analytic: bool) -> acb:
        """No exception can pass through flint, so a failure is a ball without bounds."""
        inner.values[node.value], inner.must_be_analytic = place, analytic
        try:
            return acb(inner(body) if ev.budget.left > 0 else "nan")
        except (Undefined, LimitExceeded):
            return acb("nan")

    tolerance, most = arb(2) ** (-3 * ev.precision // 8), _INTEGRAND_VALUES * ev.precision
    value = acb.integral(integrand, acb(low), acb(high), None, tolerance, tolerance, eval_limit=most)
    ev.budget.spend(1)
    if not value.is_finite():
        raise Unproven("an integral whose error could not be bounded")
    return narrowed(value)


def _unsigned(node: Node) -> Node:
    return node.args[0] if node.op == "neg" else node


def _no_number(ev: BallEvaluator, node: Node) -> Ball:
    raise Undefined(f"a {node.op} is not a number")


def _symbol(ev: BallEvaluator, node: Node) -> Ball:
    if node.value in ev.values:
        return ev.values[node.value]
    if node.value == "e":
        return arb.const_e()
    if node.value == "i":
        return acb(0, 1)
    raise Undefined(f"{node.value} is not determined")


def _power(ev: BallEvaluator, node: Node) -> Ball:
    base, exponent = node.args
    if base.value == "e" and base.op == "symbol" and "e" not in ev.values:
        return call(ev, "exp", ev(exponent))
    return ev.power(ev(base), ev(exponent))


def _root(ev: BallEvaluator, node: Node) -> Ball:
    return ev.power(ev(node.args[0]), ev.settled(ev.invert(ev.settled(ev(node.args[1])))))


def _series(ev: BallEvaluator, node: Node) -> Ball:
    first, last = ev.integer(ev(node.args[0])), ev.integer(ev(node.args[1]))
    if last - first >= MAX_TERMS:
        raise LimitExceeded("sum", MAX_TERMS, "terms")
    outer = ev.values
    terms = []
    try:
        for index in range(first, last + 1):
            ev.values = {**outer, node.value: index}
            terms.append(ev(node.args[2]))
    finally:
        ev.values = outer
    return ev.add(terms) if node.op == "sum" else ev.multiply(terms)


def _unknown_function(ev: BallEvaluator, node: Node) -> Ball:
    """Let f(x) or a_n be an arbitrary function, the same for the same name and draw."""

    def arbitrary(*key: object) -> fmpq:
        code = zlib.crc32(repr((node.value, ev.values.get(DRAW), *key)).encode())
        return fmpq(code**2 % 1_000_003 - 300_000, 10_007)

    args = [ev.settled(ev(arg)) for arg in node.args]
    ev.budget.spend(20 + 20 * len(args))
    if all(type(arg) is int for arg in args):
        return arbitrary(*map(hex, args))
    # Between whole numbers it is continuous, so that equal balls get equal values.
    mixed = ev.add([arbitrary("weight", place) * arg / 40 for place, arg in enumerate(args)])
    return arbitrary("level") + arbitrary("height") * ev.invert(1 + (mixed - arbitrary("centre") / 40) ** 2)


def _by_cases(ev: BallEvaluator, node: Node) -> Ball:
    """Where no case holds, or two disagree, its value is arbitrary, and so equals nothing else."""
    rows = list(zip(node.args[::2], node.args[1::2], strict=True))
    held = [value for value, condition in rows if condition.op != "otherwise" and ev.holds(condition)]
    values = [
        ev(value) for value in held or [value for value, condition in rows if condition.op == "otherwise"]
    ]
    if values and all(ev.is_zero(value - values[0]) for value in values[1:]):
        return values[0]
    return _unknown_function(ev, Node("apply", (), "no case"))


_RULES: dict[str, Callable[[BallEvaluator, Node], Ball]] = {
    "int": lambda ev, node: node.value,
    "decimal": lambda ev, node: to_ball(node.value),
    "ball": lambda ev, node: node.value,  # a part that was worked out before
    "symbol": _symbol,
    "pi": lambda ev, node: arb.pi(),
    "add": lambda ev, node: ev.add(list(map(ev, node.args))),
    "mul": lambda ev, node: ev.multiply(list(map(ev, node.args))),
    "neg": lambda ev, node: -ev(node.args[0]),
    "inv": lambda ev, node: ev.invert(ev(node.args[0])),
    "degree": lambda ev, node: ev(node.args[0]) * arb.pi() / 180,
    "percent": lambda ev, node: ev(node.args[0]) * fmpq(1, 100),
    "pow": _power,
    "root": _root,
    "call": lambda ev, node: call(ev, node.value, *map(ev, node.args)),
    "apply": _unknown_function,
    "cases": _by_cases,
    "cross": lambda ev, node: ev(node.args[0]),
    "sum": _series,
    "prod": _series,
    "integral": _integral,
}
