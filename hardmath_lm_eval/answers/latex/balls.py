"""Ball arithmetic: a value is exact while it is rational, else a midpoint and a radius that enclose it."""

import os
import threading
from fractions import Fraction
from typing import Any, Self

from flint import acb, arb, ctx, fmpq

from .limits import MAX_BITS, Budget, Imprecise, TooLarge, Undefined

# An int or an fmpq when exact, else a real ball (arb) or a complex one (acb).
Ball = Any

EXACT = (int, fmpq)
MAX_EXPONENT_BITS = 400  # of an exponent, or the argument of exp, sin and the like
_ROOT_BITS = 7  # of a fraction to which a root raises faster than a logarithm does
_MARGIN = 128  # bits to which values of ordinary size must agree to count as equal

# flint has one precision for the whole process. A fork waits for the lock, so that no child is born with
# it held by a thread that the child lacks.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def to_ball(number: Any) -> Ball:
    """One of Python's or mpmath's numbers, with nothing rounded."""
    if type(number) in (int, fmpq, arb, acb):
        return number
    if type(number) is Fraction:
        return fmpq(number.numerator, number.denominator)
    return acb(number) if number.imag else arb(number.real)


def magnitude(value: Ball) -> int:
    """About log2 of the size of an exact number, or of a ball's midpoint."""
    if type(value) in EXACT:
        return int(value.numerator.bit_length() - value.denominator.bit_length())
    mantissa, exponent = (value if type(value) is arb else value.abs_upper()).mid().man_exp()
    return int(exponent + mantissa.bit_length())


def narrowed(value: acb) -> Ball:
    return value.real if value.imag.is_zero() else value


class Balls:
    """Operations within a budget. They run inside a `with` block, which holds flint at their precision.

    Balls can prove that two values differ, but never that they are equal. Where a ball holds 0 or another
    whole number and the next step depends on it, it is taken for that number. `missing_bits` then says
    whether all such balls were tight enough.
    """

    must_be_analytic = False  # quadrature asks for this, where it bounds its error

    def __init__(self, budget: Budget, precision: int, real_roots: bool = True) -> None:
        self.budget = budget
        self.precision = precision
        self.real_roots = real_roots
        self.met_odd_root = False  # of a negative number: here `real_roots` made a difference
        self.met_cut = False  # a root of a negative number, whose branch is a convention
        self.margin = _MARGIN
        self.span = 0  # the most bits by which a value met so far stood from 1
        self.doubt: int | None = None  # log2 of the widest radius that was taken for none
        self.slowness = (precision / 256) ** 1.6  # of a function, beside the same at 256 bits

    def __enter__(self) -> Self:
        _lock.acquire()
        self._outer_precision, ctx.prec = ctx.prec, self.precision
        return self

    def __exit__(self, *error: object) -> None:
        ctx.prec = self._outer_precision
        _lock.release()

    @property
    def missing_bits(self) -> int:
        """A value of size t may hide a difference of about t^3, as sin t does from t."""
        return 0 if self.doubt is None else max(0, self.doubt + self.margin + 3 * self.span)

    def is_zero(self, value: Ball) -> bool:
        if type(value) in EXACT:
            return not value
        if not value.is_finite():
            raise Imprecise
        if not value.contains(0):
            return False
        if not value.is_zero():
            width = magnitude(value.rad())
            self.doubt = width if self.doubt is None else max(self.doubt, width)
        return True

    def settled(self, value: Ball) -> Ball:
        """The whole number or the real ball that the value cannot be told from, else the value."""
        if type(value) is acb:
            real, imaginary = self.settled(value.real), self.settled(value.imag)
            return real if imaginary == 0 else acb(real, imaginary)
        if type(value) is not arb:
            return int(value.numerator) if value.denominator == 1 else value
        if not value.contains_integer():
            return value
        if self.is_zero(value):
            return 0
        whole = value.unique_fmpz() if magnitude(value) < self.precision else None
        return int(whole) if whole is not None and self.is_zero(value - whole) else value

    def real(self, value: Ball) -> Ball:
        if type(value) is not acb:
            return value
        if not self.is_zero(value.imag):
            raise Undefined("a real number is needed")
        return value.real

    def integer(self, value: Ball) -> int:
        value = self.settled(value)
        if type(value) is int:
            return value
        if type(value) is arb and value.contains_integer():
            raise Imprecise
        raise Undefined("a whole number is needed")

    def sign(self, value: Ball) -> int:
        value = self.real(value)
        return 0 if self.is_zero(value) else 1 if value > 0 else -1

    def bounded(self, value: Ball) -> Ball:
        """The value, after paying for a long exact one."""
        if type(value) in EXACT:
            size = value.bit_length() if type(value) is int else value.height_bits()
            if size > MAX_BITS:
                raise TooLarge
            if size > 512:
                self.budget.spend(size // 200)
        return value

    def add(self, terms: list[Ball]) -> Ball:
        total = terms[0] if terms else 0
        for term in terms[1:]:
            total = self.bounded(total + term)
        return total

    def multiply(self, factors: list[Ball]) -> Ball:
        product = factors[0] if factors else 1
        for factor in factors[1:]:
            product = self.bounded(product * factor)
        return product

    def invert(self, value: Ball) -> Ball:
        if self.is_zero(value):
            raise Undefined("it divides by zero")
        return fmpq(1, value) if type(value) is int else 1 / value

    def power(self, base: Ball, exponent: Ball) -> Ball:
        if type(exponent) is not int and (type(base) is acb or not base > 0):
            base, exponent = self.settled(base), self.settled(exponent)
        if type(base) in EXACT and not base:
            if self.sign(acb(exponent).real) > 0:
                return 0
            raise Undefined("it raises zero to a power that is not positive")
        if type(exponent) is int:
            return self._whole_power(base, exponent)
        if type(exponent) not in EXACT and not exponent.is_finite():
            raise Imprecise
        if magnitude(exponent) > MAX_EXPONENT_BITS:
            raise TooLarge
        self.budget.spend(int(4 * self.slowness))
        if type(exponent) is fmpq and type(base) is not acb and exponent.height_bits() < _ROOT_BITS:
            if base > 0:
                return arb(base).root(int(exponent.denominator)) ** exponent.numerator
        if type(exponent) is fmpq and exponent.denominator % 2 and type(base) is not acb and base < 0:
            self.met_odd_root = True
            if self.real_roots:
                return arb(-base) ** exponent * (-1 if exponent.numerator % 2 else 1)
        self.met_cut |= type(base) is not acb and base < 0
        return narrowed(acb(base).pow(acb(exponent), analytic=self.must_be_analytic))

    def _whole_power(self, base: Ball, exponent: int) -> Ball:
        if exponent < 0:
            base, exponent = self.invert(base), -exponent
        if type(base) in EXACT:
            if base in (1, -1):
                return base ** (exponent % 2)
            size = base.bit_length() if type(base) is int else base.height_bits()
            if (size - 1) * exponent <= MAX_BITS:
                return self.bounded(base**exponent)
            base = arb(base)
        if exponent.bit_length() > MAX_EXPONENT_BITS:
            raise TooLarge
        self.budget.spend(int(exponent.bit_length() * self.slowness / 4))
        return base**exponent
