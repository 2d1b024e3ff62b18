"""Depth 2: a divisor sum, in whose transform a pole cancels and then poles collide."""

import math
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction as F
from functools import cache, reduce
from operator import mul
from typing import NamedTuple

from ...numerics.formulas import total
from ..problem import Pair, Solved, twin
from ..special import MOD_3, MOD_4, PLAIN
from ..terms import HALF, ONE, PI, Constant, ExactTerm, named, raised
from .sums import EXPONENTIAL, Kernel, MellinSum, Table, bernoulli, regularised

_Near = tuple[
    int, Constant | None
]  # the order of a zero, negative for a pole; the first coefficient, if known
_L_VALUES = {
    (MOD_3, 1): PI / raised(27, HALF),
    (MOD_3, 3): PI**3 * F(4, 81) / raised(3, HALF),
    (MOD_3, 5): PI**5 * F(4, 729) / raised(3, HALF),
    (MOD_4, -1): named("G") * 2 / PI,  # the slope
    (MOD_4, 1): PI / 4,
    (MOD_4, 2): named("G"),
    (MOD_4, 3): PI**3 / 32,
    (MOD_4, 5): PI**5 * F(5, 1536),
}


@cache
def _near(character: Table, s: int) -> _Near:
    """How its Dirichlet series begins at s."""
    if s <= 0 and (value := regularised(character, -s)):
        return 0, Constant.of(value)
    if character != PLAIN:
        return int(s < 0), _L_VALUES.get((character, s))
    if s < 0:
        return 1, named(rf"\zeta({1 - s})") * math.factorial(-s) * (-1) ** (-s // 2) * (PI * 2) ** s / 2
    if s % 2:
        return (-1, ONE) if s == 1 else (0, named(rf"\zeta({s})"))
    return 0, (PI * 2) ** s * abs(bernoulli(s, F(0))) / (2 * math.factorial(s))


class Series(NamedTuple):
    """The series (1 - r^(j - s)) L(s, character), where an r of 1 leaves out the first factor."""

    character: Table
    r: int = 1
    j: int = 0

    @property
    def table(self) -> Table:
        period, size = len(self.character), self.r**self.j if self.r > 1 else 0
        return tuple(
            self.character[n % period] - (0 if n % self.r else size * self.character[n // self.r % period])
            for n in range(period * self.r)
        )

    def factors(self, s: int) -> list[_Near]:
        if self.r == 1:
            return [_near(self.character, s)]
        first = Constant.of(1 - F(self.r) ** (self.j - s)) if s != self.j else named(rf"(\ln {self.r})")
        return [_near(self.character, s), (int(s == self.j), first)]

    def latex(self, shift: int) -> str:
        s = total([("1", "s"), (str(shift), "")])
        series = rf"\zeta({s})" if self.character == PLAIN else rf"L({s}, \chi_{len(self.character)})"
        if self.r == 1:
            return series
        return f"(1 - {self.r}^{{{total([(str(self.j - shift), ''), ('-1', 's')])}}}) {series}"


_SEQUENCES = [
    Series(character, r, j)
    for character in (PLAIN, MOD_3, MOD_4)
    for r in (1, 2, 3)
    for j in range(3 if r > 1 else 1)
]
_ZETA, _ETA, _LAMBDA = Series(PLAIN), Series(PLAIN, 2, 1), Series(PLAIN, 2, 0)
# The Mellin transform of each is Gamma(s) times its series at s - weight.
KERNELS = {EXPONENTIAL: None} | {
    Kernel(
        text, (0, *series.table[1:], series.table[0]), (1, *[0] * (len(series.table) - 1), -1), weight
    ): series
    for text, series, weight in (
        (r"\frac{1}{e^{u} - 1}", _ZETA, 0),
        (r"\frac{1}{e^{u} + 1}", _ETA, 0),
        (r"\frac{1}{2 \sinh(u)}", _LAMBDA, 0),
        (r"\frac{1}{2 \cosh(u)}", Series(MOD_4), 0),
        (r"\frac{1}{1 + 2 \cosh(u)}", Series(MOD_3), 0),
        (r"-\ln(1 - e^{-u})", _ZETA, -1),
        (r"\ln(1 + e^{-u})", _ETA, -1),
        (r"\frac{1}{2} \ln\left(\frac{1 + e^{-u}}{1 - e^{-u}}\right)", _LAMBDA, -1),
        (r"\arctan(e^{-u})", Series(MOD_4), -1),
        (r"\frac{1}{4 \sinh^2(u/2)}", _ZETA, 1),
        (r"\frac{1}{4 \cosh^2(u/2)}", _ETA, 1),
    )
}


class Divisors(NamedTuple):
    kernel: Kernel
    a: Series
    b: Series
    alpha: int
    beta: int

    @property
    def shifted(self) -> list[tuple[Series, int]]:
        shifts = (
            (KERNELS[self.kernel], -self.kernel.weight),
            (self.a, -self.alpha - self.beta),
            (self.b, -self.beta),
        )
        return [(series, shift) for series, shift in shifts if series]

    def singular_points(self) -> Iterator[tuple[int, list[_Near]]]:
        """The poles of the transform's factors, from the right, and how each factor begins there."""
        poles = {1 - shift for series, shift in self.shifted if series.character == PLAIN}
        for s in sorted(poles.union(range(-4, 1)), reverse=True):
            own = (0, ONE * math.factorial(s - 1)) if s > 0 else (-1, ONE * (-1) ** -s / math.factorial(-s))
            yield (
                s,
                [own, *(factor for series, shift in self.shifted for factor in series.factors(s + shift))],
            )

    def posed(self) -> MellinSum:
        return MellinSum(self.kernel, self.beta, self.a.table, self.b.table, self.alpha)

    def opening(self) -> str:
        transform = " ".join(series.latex(shift) for series, shift in self.shifted)
        return rf"The Mellin transform of $S$ is $\Gamma(s) {transform}$, and its rightmost pole decides."

    def neighbours(self) -> Iterator["Divisors"]:
        for step in (1, -1, 2, -2):
            a, b = (series._replace(j=series.j + step) for series in (self.a, self.b))
            if a in _SEQUENCES:
                yield self._replace(a=a)
            if b in _SEQUENCES:
                yield self._replace(b=b)
            if 0 <= self.alpha + step <= 4:
                yield self._replace(alpha=self.alpha + step)
            if abs(self.beta + step) <= 3:
                yield self._replace(beta=self.beta + step)


def _residue(s: int, factors: Sequence[_Near]) -> ExactTerm | None:
    known = [value for _, value in factors if value]
    logs = -sum(order for order, _ in factors) - 1
    return (
        ExactTerm(reduce(mul, known) / math.factorial(logs), s, logs)
        if len(known) == len(factors) and logs < 3
        else None
    )


def draw_divisors(rng: random.Random, has_log: int) -> Pair | None:
    a, b = rng.choices(_SEQUENCES, k=2)
    drawn = Divisors(rng.choice(list(KERNELS)), a, b, rng.randint(0, 3), rng.randint(-2, 2))
    pair = divisors(drawn) if drawn.alpha or a <= b else None
    return pair if pair and bool(pair.deep.answer.logs) == has_log else None


def divisors(drawn: Divisors) -> Pair | None:
    if math.prod(len(series.table) for series, _ in drawn.shifted) > 72:
        return None
    points = drawn.singular_points()
    first, cancelled = next(points)
    if sum(order for order, _ in cancelled) < 0:
        return None
    s, factors = next(((s, near) for s, near in points if sum(order for order, _ in near) < 0), (0, []))
    if sum(order < 0 for order, _ in factors) not in (2, 3) or not (answer := _residue(s, factors)):
        return None
    # The decoy's constant lacks the factors that vanish, and any that has no closed form.
    decoy = _residue(first, [(order, value) for order, value in cancelled if order <= 0 and value])
    working = (
        f"{drawn.opening()} The standard method takes the first pole of a factor, at $s = {first}$, and "
        f"fails: another factor vanishes there. The first pole that is left is at $s = {s}$, where several "
        f"factors are singular, and with the zeros counted its order is {answer.logs + 1}. Its residue "
        "gives:"
    )
    for other in drawn.neighbours():
        pole, plain = next(other.singular_points())
        if decoy and all(order <= 0 for order, _ in plain) and (standard := _residue(pole, plain)):
            steps = f"{other.opening()} It is at $s = {pole}$, where no factor vanishes. Its residue gives:"
            return Pair(Solved(drawn.posed(), answer, decoy, working), twin(other.posed(), standard, steps))
    return None
