"""A sum as it is printed, and its value by direct summation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction as F
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from mpmath import bernfrac

from ....answers.latex.evaluate import Value, context
from ...numerics.formulas import compiled, power, read_formula
from ..expansion import Leading
from ..problem import DeepProblem, fitted
from ..rule import LeadingTerm
from ..terms import Limit

Table = tuple[int, ...]  # one period of a sequence, from n = 0


class Kernel(NamedTuple):
    """f(u), and its series in E = exp(-u): that of top/bottom, times m^weight at each E^m."""

    text: str
    top: tuple[float, ...]
    bottom: tuple[int, ...] = (1,)
    weight: int = 0


EXPONENTIAL = Kernel("e^{-u}", (0, 1))


@dataclass(frozen=True)
class MellinSum(DeepProblem):
    """The sum of c_n n^q f(n x), where c_n is A(n), or with a B the sum of A(d) d^alpha B(n/d) (n/d)^e."""

    kernel: Kernel
    q: int
    a: Table
    b: Table = ()
    alpha: int = 0
    e: int = 0
    decay: int = field(default=0, compare=False)  # an exponentially small sum is checked at exp(-decay)

    family = "mellin_sum"
    rule = LeadingTerm("S", Limit("x", is_large=False), "S(x)", has_catalan=True, lures_to_zero=True)
    further = (2, 4, 10)

    def statement(self) -> str:
        term = " ".join(filter(None, ["c_n" if self.b else "A(n)", power("n", self.q), "f(n x)"]))
        factors = " ".join(filter(None, ["A(d)", power("d", self.alpha), "B(n/d)", power("(n/d)", self.e)]))
        periods = (
            f" The sequence ${name}$ has period {len(table)}, and from $n = 1$ it begins "
            f"${', '.join(map(str, (*table[1:], table[0])))}$."
            for name, table in (("A", self.a), ("B", self.b))
            if table
        )
        divisors = rf" and $c_n = \sum_{{d \mid n}} {factors}$" if self.b else ""
        return (
            rf"the sum \[S(x) = \sum_{{n=1}}^\infty {term},\] where $f(u) = "
            f"{self.kernel.text}${divisors}.{''.join(periods)}"
        )

    def likeness(self) -> object:
        """An exponentially small sum keeps only the periods, since its twin's entries differ by 1."""
        factors = ((self.a, self.alpha), (self.b, self.e))
        tables = ((len(table) if self.decay else _reduced(table, len(table)), k) for table, k in factors)
        return self.kernel.text if self.b else _reduced(self.kernel.bottom), self.q, sorted(tables)

    def sizes(self, term: Leading) -> list[Value]:
        mp = context(256)
        if term.order.rate:
            count = int(term.order.power) - (self.alpha if self.b else self.q)  # the order of the pole
            return [self.decay * (1 + mp.mpf(step) / 16) / -term.order.rate for step in range(max(count, 1))]
        return [70 * mp.mpf(1.12) ** step for step in range(12)] if self.b else [50, 65, 80, 95, 110]

    def limit_of(self, term: Leading, sizes: Sequence[Value], ratios: Sequence[Value]) -> Value:
        mp, logs = context(256), int(term.order.logs)
        if len(sizes) < 12:
            return fitted([[mp.mpf(z) ** -j for j in range(len(sizes))] for z in sizes], ratios)[0]
        # The terms with x^j (ln z)^k for j up to 3 and k up to 2. None may be above the leading one.
        basis = [[mp.log(z) ** (k - logs) / z**j for j in range(4) for k in range(3)] for z in sizes]
        weights = fitted(basis, ratios)
        return weights[logs] + mp.sign(weights[logs] - 1) * sum(map(abs, weights[logs + 1 : 3]))

    def values(self, sizes: Sequence[Value]) -> list[Value]:
        """Sum it as a power series in exp(-x), in fixed point."""
        growth = max(self.alpha, self.e) + abs(self.q) + 1  # of the coefficients, as a power of n
        reach = 1.2 * self.decay + 40 + growth * math.log(100 * max(sizes))  # the last n x that counts
        bits = int(1.5 * reach) + 30
        mp, count = context(64 * (bits // 64 + 1)), int(reach * max(sizes)) + 1
        n = np.arange(count).astype(object)
        c = np.resize(np.array(self.a, dtype=object), count) * n**self.alpha
        if self.b:
            c = _convolved(c, np.resize(np.array(self.b, dtype=object), count) * n**self.e)
        c = (_convolved(_weighted(c << bits, self.q), _series(self.kernel, count, bits)) >> bits).tolist()
        sums = []
        for z in sizes:
            ratio, result = int(mp.ldexp(mp.exp(-1 / mp.mpf(z)), bits)), 0
            for coefficient in c[int(reach * z) : 0 : -1]:
                result = (result + coefficient) * ratio >> bits
            sums.append(mp.ldexp(result, -bits))
        return sums


def _reduced(values: Table, period: int = 0) -> Table:
    """Without its sign, and without the gaps that rescaling x would put between its entries."""
    packed = values[:: math.gcd(period, *(place for place, value in enumerate(values) if value)) or 1]
    return max(packed, tuple(-value for value in packed))


def _weighted(values: Any, exponent: int) -> Any:
    scales = np.maximum(np.arange(len(values)), 1).astype(object) ** abs(exponent)
    return values // scales if exponent < 0 else values * scales


def _convolved(a: Any, b: Any) -> Any:
    """Dirichlet's product. The entries at 0 are ignored."""
    convolution, root = np.zeros(len(a), dtype=object), math.isqrt(len(a))
    for d in range(1, root + 1):
        last = (len(a) - 1) // d
        if a[d]:
            convolution[d::d] += a[d] * b[1 : last + 1]
        if b[d]:
            convolution[d * (root + 1) :: d] += b[d] * a[root + 1 : last + 1]
    return convolution


def _series(kernel: Kernel, count: int, bits: int) -> Any:
    """The kernel's series in fixed point. Raises ValueError unless it is that of the printed function."""
    steps = [(lag, value) for lag, value in enumerate(kernel.bottom) if lag and value]
    coefficients = [int(4 * value) for value in kernel.top] + [0] * (count + len(kernel.bottom))
    for place in range(count):
        if value := coefficients[place]:
            for lag, factor in steps:
                coefficients[place + lag] -= factor * value
    summed = sum(coefficients[m] / 4 * m**kernel.weight * math.exp(-m) for m in range(1, 100))
    if not math.isclose(summed, compiled(read_formula(kernel.text), ("u",))((1.0,))):
        raise ValueError(f"{kernel} has the series of another function")
    return _weighted(np.array(coefficients[:count], dtype=object) << bits - 2, kernel.weight)


@cache
def bernoulli(degree: int, point: F) -> F:
    return sum(
        (math.comb(degree, j) * F(*map(int, bernfrac(j))) * point ** (degree - j) for j in range(degree + 1)),
        F(0),
    )


def regularised(table: Table, k: int) -> F:
    """The Dirichlet series of the sequence at -k."""
    period = len(table)
    values = (table[n % period] * bernoulli(k + 1, F(n, period)) for n in range(1, period + 1))
    return -sum(values, F(0)) * F(period**k, k + 1)
