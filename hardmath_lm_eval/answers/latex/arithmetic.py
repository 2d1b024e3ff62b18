"""Arithmetic on values: exact while it is rational, else to a chosen precision."""

import threading
from fractions import Fraction
from typing import Any

from mpmath.ctx_mp import MPContext

from .limits import MAX_BITS, Budget, TooLarge, Undefined

# An int or a Fraction when exact, else one of mpmath's numbers (which carry no type information).
Value = Any

BASE_PRECISION = 256
GUARD_BITS = 40  # rounding error is taken to stay inside this many last bits
_MAX_EXPONENT_BITS = 400  # of the argument of exp, sin and the like
EXACT = (int, Fraction)
_local = threading.local()


def context(precision: int) -> Any:
    """mpmath's precision is mutable state, so each thread has its own contexts."""
    contexts: dict[int, Any] = _local.__dict__.setdefault("contexts", {})
    if precision not in contexts:
        contexts[precision] = MPContext()
        contexts[precision].prec = precision
    return contexts[precision]


def is_exact(value: Value) -> bool:
    return type(value) in EXACT


def bits(value: int | Fraction) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


class Arithmetic:
    """Operations on values, within a budget."""

    def __init__(
        self,
        budget: Budget,
        precision: int = BASE_PRECISION,
        real_roots: bool = True,
    ) -> None:
        self.budget = budget
        self.precision = precision
        self.real_roots = real_roots
        self.met_odd_root = False  # of a negative number: here `real_roots` made a difference
        self.rounded = False  # has anything left exact arithmetic
        self._function_cost = int(70 * (precision / BASE_PRECISION) ** 1.5)

    @property
    def mp(self) -> Any:
        self.rounded = True
        return context(self.precision)

    def inexact(self, value: Value) -> Value:
        if type(value) is Fraction:
            return self.mp.mpf(value.numerator) / value.denominator
        return self.mp.convert(value)

    def tidy(self, value: Value, scale: int | None = None) -> Value:
        """Clear rounding error, so that cos(pi/2) is 0 and log_2 8 is 3.

        `scale` is the size, in bits, of the numbers that the value came from.
        """
        mp = self.mp
        if not mp.isfinite(value):
            raise Undefined("it has no finite value")
        if not value:
            return 0
        size = mp.mag(value)
        noise = max(size, size if scale is None else scale) - self.precision + GUARD_BITS
        if size <= noise:
            return 0
        if type(value) is mp.mpc:
            if not value.real or mp.mag(value.real) <= noise:
                return mp.mpc(0, value.imag)
            if value.imag and mp.mag(value.imag) > noise:
                return value
            value = value.real
        if 0 <= size < self.precision // 2:
            nearest = mp.nint(value)
            if nearest == value or mp.mag(value - nearest) <= noise:
                return int(nearest)
        return value

    def add(self, terms: list[Value]) -> Value:
        exact: Value = 0
        rest = []
        for term in terms:
            if type(term) in EXACT:
                exact = self._bounded(exact + term)
            else:
                rest.append(term)
        if not rest:
            return exact
        if exact:
            rest.append(self.inexact(exact))
        return self.tidy(sum(rest[1:], rest[0]), max(self.mp.mag(term) for term in rest))

    def multiply(self, factors: list[Value]) -> Value:
        exact: Value = 1
        rest = None
        for factor in factors:
            if type(factor) in EXACT:
                exact = self._bounded(exact * factor)
            else:
                rest = factor if rest is None else rest * factor
        if rest is None or not exact:
            return exact
        return self.tidy(rest if exact == 1 else rest * self.inexact(exact))

    def _bounded(self, value: Value) -> Value:
        size = bits(value)
        if size > 512:
            if size > MAX_BITS:
                raise TooLarge
            self.budget.spend(size // (2000 if type(value) is int else 200))
        return value

    def invert(self, value: Value) -> Value:
        if not value:
            raise Undefined("it divides by zero")
        return Fraction(1, value) if type(value) is int else 1 / value

    def power(self, base: Value, exponent: Value) -> Value:
        if not base:
            if exponent and exponent.real > 0:
                return 0
            raise Undefined("it raises zero to a power that is not positive")
        if is_exact(base) and type(exponent) is int:
            if base in (1, -1):
                return base ** (exponent % 2)
            if (bits(base) - 2) * abs(exponent) <= MAX_BITS:
                return self._bounded(base**exponent if exponent >= 0 else Fraction(base) ** exponent)
        mp = self.mp
        base = self.inexact(base)
        sign = 1
        if type(exponent) is Fraction and exponent.denominator % 2 and not base.imag and base.real < 0:
            self.met_odd_root = True
            if self.real_roots:
                base, sign = -base, (-1) ** (exponent.numerator % 2)
        if type(exponent) is int and abs(exponent) < 1000:
            self.budget.spend(self._function_cost // 4)
            return self.tidy(base**exponent)
        if exponent == Fraction(1, 2):
            self.budget.spend(self._function_cost // 4)
            return self.tidy(mp.sqrt(base))
        self.budget.spend(self._function_cost)
        return sign * self.smooth("exp", mp.log(base) * self.inexact(exponent))

    def smooth(self, name: str, argument: Value) -> Value:
        """One of mpmath's functions, on an argument small enough to be quick."""
        mp = self.mp
        argument = self.inexact(argument)
        size = mp.mag(argument) if argument else 0
        if abs(size) > (MAX_BITS if name == "log" or size < 0 else _MAX_EXPONENT_BITS):
            raise TooLarge
        self.budget.spend(self._function_cost * (3 if argument.imag or name[0] == "a" else 1))
        if name == "exp" and size > 16 and self.precision > 600 and mp.isint(argument.real):
            # Here mpmath would multiply e by itself, at ten times the cost that was counted.
            return self.tidy(mp.exp(argument - 0.5) * mp.sqrt(mp.e))
        try:
            value = getattr(mp, name)(argument)
        except (ValueError, ZeroDivisionError) as error:
            raise Undefined(f"{name} has no value there") from error
        return self.tidy(value, size if name in ("sin", "cos") else None)
