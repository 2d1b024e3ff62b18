"""Depth 1: coefficients of mean zero, which also kill the first term of the kernel."""

import math
import random
from fractions import Fraction as F
from functools import cache

import numpy as np

from ...numerics.formulas import fraction, power, total
from ..problem import Pair, Solved, twin
from ..terms import Constant, ExactTerm
from .sums import Kernel, MellinSum, Table, regularised

DENOMINATORS = {
    "1 + e^{-u}": (1, 1),
    "1 - e^{-u}": (1, -1),
    "1 + e^{-2 u}": (1, 0, 1),
    "1 + e^{-u} + e^{-2 u}": (1, 1, 1),
    "1 - e^{-u} + e^{-2 u}": (1, -1, 1),
    "(1 + e^{-u})^2": (1, 2, 1),
    "(1 - e^{-u})^2": (1, -2, 1),
}


@cache
def _laurent(c: int, bottom: Table) -> dict[int, F]:
    """The first six terms of exp(-c u) / bottom(exp(-u)), by their powers."""
    below = [F(sum(value * (-m) ** j for m, value in enumerate(bottom)), math.factorial(j)) for j in range(8)]
    pole, coefficients = next(j for j, value in enumerate(below) if value), list[F]()
    for j in range(6):
        earlier = sum(value * below[pole + j - i] for i, value in enumerate(coefficients))
        coefficients.append((F((-c) ** j, math.factorial(j)) - earlier) / below[pole])
    return {j - pole: value for j, value in enumerate(coefficients)}


def draw_periodic(rng: random.Random, case: int) -> Pair | None:
    """`case` is the answer's power of x."""
    period, parity = rng.randint(3, 10), rng.choice((1, -1))
    free = [rng.randint(-3, 3) for _ in range(period)]
    rest = [
        free[min(n, period - n)] * (1 if parity > 0 else np.sign(period - 2 * n).item())
        for n in range(1, period)
    ]
    table = (-sum(rest), *rest)
    if math.gcd(*table) != 1 or any(table == table[n:] + table[:n] for n in range(1, period)):
        return None
    pair = periodic(table, rng.randint(0, 4), rng.randint(1, 3), rng.choice(list(DENOMINATORS)))
    return pair if pair and -pair.deep.answer.power == case else None


def periodic(table: Table, q: int, c: int, denominator: str) -> Pair | None:
    series = _laurent(c, DENOMINATORS[denominator])
    lowest = min(series)
    if q + lowest < 0 or regularised(table, q + lowest) or not (plain := regularised(table, q + lowest + 1)):
        return None
    if (j := next((j for j, value in series.items() if value and regularised(table, q + j)), None)) is None:
        return None
    kernel = Kernel(
        rf"\frac{{e^{{{total([(str(-c), 'u')])}}}}}{{{denominator}}}",
        (0,) * c + (1,),
        DENOMINATORS[denominator],
    )
    terms = total((fraction(value), power("u", k)) for k, value in series.items() if k <= j)
    opening = (
        rf"$A$ has mean 0, so no integral contributes. Each term $f_j u^j$ of $f = {terms} + \dots$ gives "
        r"$f_j L(-q - j) x^j$, where $q$ is the power of $n$ and $L(s)$ continues $\sum A(n) n^{-s}$."
    )
    value = regularised(table, q + j)
    working = (
        f"{opening} The standard method stops at the first term of $f$, and fails: $L({-q - lowest}) = 0$. "
        f"The first product that is not 0 has $j = {j}$, with $L({-q - j}) = {fraction(value)}$:"
    )
    first = ExactTerm(Constant.of(series[lowest]), -lowest)
    return Pair(
        Solved(MellinSum(kernel, q, table), ExactTerm(Constant.of(series[j] * value), -j), first, working),
        twin(
            MellinSum(kernel, q + 1, table),
            first.times(plain),
            f"{opening} The first has $L({-q - 1 - lowest}) = {fraction(plain)}$:",
        ),
    )
