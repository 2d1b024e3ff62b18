"""Exact leading terms, as the solvers build them and the rows print them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from ..numerics.formulas import Rational, decimal, power

HALF = Fraction(1, 2)
_Base = int | str  # a prime, or a positive number in LaTeX


class Limit(NamedTuple):
    """Terms are written in z, which is the variable if that is large and its inverse if it is small."""

    variable: str
    is_large: bool

    @property
    def letter(self) -> str:
        return self.variable if len(self.variable) == 1 else f"\\{self.variable}"

    def __str__(self) -> str:
        return rf"{self.letter} \to " + (r"+\infty" if self.is_large else "0^+")


def _primes(number: int) -> Iterator[int]:
    prime = 2
    while number > 1:
        if number % prime:
            prime += 1
        else:
            number //= prime
            yield prime


def _raised(base: _Base, exponent: Rational) -> str:
    return rf"\sqrt{{{base}}}" if exponent == HALF and base != "e" else power(str(base), exponent)


def _product(number: int, factors: Iterable[str]) -> str:
    parts = factors if number == 1 else [str(number), *factors]
    joined = (rf"\cdot {part}" if place and part[0].isdigit() else part for place, part in enumerate(parts))
    return " ".join(joined) or "1"


@dataclass(frozen=True)
class Constant:
    """A rational times powers of primes and of named numbers."""

    rational: Fraction
    factors: tuple[tuple[_Base, Fraction], ...] = ()

    @classmethod
    def of(cls, rational: Rational, factors: Iterable[tuple[_Base, Rational]] = ()) -> "Constant":
        exponents: dict[_Base, Fraction] = defaultdict(Fraction)
        for base, exponent in factors if rational else ():
            exponents[base] += exponent
        for base, exponent in exponents.items():
            if isinstance(base, int):
                rational *= Fraction(base) ** math.floor(exponent)
                exponents[base] %= 1
        kept = ((base, exponent) for base, exponent in exponents.items() if exponent)
        return cls(Fraction(rational), tuple(sorted(kept, key=lambda factor: str(factor[0]).swapcase())))

    def __mul__(self, other: "Constant | Rational") -> "Constant":
        other = other if isinstance(other, Constant) else Constant(Fraction(other))
        return Constant.of(self.rational * other.rational, self.factors + other.factors)

    __rmul__ = __mul__

    def __truediv__(self, other: "Constant | Rational") -> "Constant":
        return self * (other**-1 if isinstance(other, Constant) else 1 / Fraction(other))

    def __pow__(self, exponent: Rational) -> "Constant":
        factors = [(base, own * exponent) for base, own in self.factors]
        if exponent.denominator == 1:
            return Constant.of(self.rational ** int(exponent), factors)
        if self.rational <= 0:
            raise ValueError("only a positive constant has a fractional power")
        for whole, sign in ((self.rational.numerator, 1), (self.rational.denominator, -1)):
            factors += [(prime, Fraction(sign * exponent)) for prime in _primes(whole)]
        return Constant.of(1, factors)

    def __str__(self) -> str:
        radicands: dict[Fraction, int] = defaultdict(lambda: 1)
        for base, exponent in self.factors:
            if isinstance(base, int):
                radicands[exponent] *= base
        named = [(base, exponent) for base, exponent in self.factors if isinstance(base, str)]
        above = [_raised(base, exponent) for exponent, base in radicands.items()]
        above += [_raised(base, exponent) for base, exponent in named if exponent > 0]
        top = _product(abs(self.rational.numerator), above)
        bottom = _product(self.rational.denominator, (_raised(b, -e) for b, e in named if e < 0))
        size = top if bottom == "1" else rf"\frac{{{top}}}{{{bottom}}}"
        return f"-{size}" if self.rational < 0 else size


def named(latex: str, exponent: Rational = 1) -> Constant:
    return Constant.of(1, [(latex, exponent)])


ZERO, ONE, PI = Constant.of(0), Constant.of(1), named(r"\pi")


def raised(base: Rational, exponent: Rational) -> Constant:
    return Constant.of(base) ** exponent


def gamma(argument: Rational) -> Constant:
    """Brought to an argument between 0 and 1. It must be no pole."""
    if argument > 1:
        return gamma(argument - 1) * (argument - 1)
    if argument < 0:
        return gamma(argument + 1) / argument
    known: Mapping[Rational, Constant] = {1: ONE, HALF: PI**HALF}
    return known.get(argument) or named(rf"\Gamma({argument})")


def surd_or(value: float, latex: str = "") -> Constant:
    """The square root of a simple fraction, if the value is one. Else as given, or to six figures."""
    square, sign = Fraction(value**2).limit_denominator(100), 1 if value > 0 else -1
    if abs(square - value**2) < 1e-11 and latex:
        return raised(square, HALF) * sign if square else ZERO
    return named(latex) if latex else named(decimal(abs(value))) * sign


@dataclass(frozen=True)
class ExactTerm:
    """constant z^power (ln z)^logs exp(rate z^stretch)."""

    constant: Constant
    power: Rational = 0
    logs: int = 0
    rate: Constant = ZERO
    stretch: Rational = 1

    def times(self, factor: Constant | Rational, power: Rational = 0) -> "ExactTerm":
        return replace(self, constant=self.constant * factor, power=self.power + power)

    def latex(self, limit: Limit) -> str:
        if self.constant == ZERO:
            return "0"
        letter, sign = limit.letter, 1 if limit.is_large else -1
        logarithm = power(r"\ln", self.logs) + (f"({letter})" if limit.is_large else f"(1/{letter})")
        exponent = _before(self.rate, power(letter, sign * self.stretch))
        parts = (
            power(letter, sign * self.power),
            logarithm if self.logs else "",
            rf"\exp\left({exponent}\right)" if self.rate != ZERO else "",
        )
        return _before(self.constant, " ".join(filter(None, parts)))


def _before(constant: Constant, rest: str) -> str:
    text = str(constant)
    return text[:-1] + rest if rest and text in ("1", "-1") else f"{text} {rest}".strip()
