"""Values as plain numbers, for rules that measure within a tolerance and need no proof.

They are the midpoints of balls, held as mpmath's numbers, with which any thread can calculate.
"""

import threading
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from flint import acb, fmpq

from .balls import EXACT, Ball, Balls, to_ball
from .functions import call
from .limits import Budget, Imprecise

# An int or a Fraction when exact, else one of mpmath's numbers (which carry no type information).
Value = Any

BASE_PRECISION = 256
_LEAST_BITS = 20  # that must be known of a value
_local = threading.local()


def context(precision: int) -> Any:
    """mpmath's precision is mutable state, so each thread has its own contexts."""
    contexts: dict[int, Any] = _local.__dict__.setdefault("contexts", {})
    if precision not in contexts:
        from mpmath.ctx_mp import MPContext

        contexts[precision] = MPContext()
        contexts[precision].prec = precision
    return contexts[precision]


def is_exact(value: Value) -> bool:
    return type(value) in (int, Fraction)


class Arithmetic:
    """Operations on values, within a budget. Rounding error is cleared, so that cos(pi/2) is 0."""

    def __init__(self, budget: Budget, precision: int = BASE_PRECISION) -> None:
        self.budget = budget
        self.balls = Balls(budget, precision)

    @property
    def mp(self) -> Any:
        return context(self.balls.precision)

    def inexact(self, value: Value) -> Value:
        return self.mp.convert(value)

    def tight(self, calculate: Callable[[], Ball]) -> Ball:
        """The result, if it is narrow enough for its midpoint to stand for it."""
        with self.balls as balls:
            balls.doubt = None
            value = balls.settled(calculate())
        if balls.doubt is not None and balls.doubt > -_LEAST_BITS:
            raise Imprecise
        if type(value) not in EXACT and value.rel_accuracy_bits() < _LEAST_BITS:
            raise Imprecise
        return value

    def midpoint(self, calculate: Callable[[], Ball]) -> Value:
        value = self.tight(calculate)
        if type(value) is int:
            return value
        if type(value) is fmpq:
            return Fraction(int(value.numerator), int(value.denominator))
        return self.mp.make_mpc(value._mpc_) if type(value) is acb else self.mp.make_mpf(value._mpf_)

    def multiply(self, factors: list[Value]) -> Value:
        return self.midpoint(lambda: self.balls.multiply(list(map(to_ball, factors))))

    def invert(self, value: Value) -> Value:
        return self.midpoint(lambda: self.balls.invert(to_ball(value)))

    def power(self, base: Value, exponent: Value) -> Value:
        return self.midpoint(lambda: self.balls.power(to_ball(base), self.balls.settled(to_ball(exponent))))

    def smooth(self, name: str, argument: Value) -> Value:
        return self.midpoint(lambda: call(self.balls, "ln" if name == "log" else name, to_ball(argument)))
