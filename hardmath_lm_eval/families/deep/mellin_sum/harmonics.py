"""Depth 3: every pole cancels, and the sum is exponentially small. A parity is 1 for even, -1 for odd."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction as F
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ...numerics.formulas import power, signed, total
from ..problem import Pair, Solved, twin
from ..special import MOD_3, MOD_4
from ..terms import HALF, ONE, PI, Constant, ExactTerm, surd_or
from .sums import EXPONENTIAL, Kernel, MellinSum, Table

_PARTS = {
    1: {2: (1, -1), 3: (2, -1, -1), 4: (1, 0, -1, 0), 6: (2, 1, -1, -2, -1, 1)},
    -1: {3: MOD_3, 4: MOD_4, 6: (0, 1, 1, 0, -1, -1)},
}
_PERIODS = {-1: [(3, 4), (4, 6), (3, 5)], 1: [(3, 4), (4, 6), (3, 5), (2, 3), (2, 5)]}


class Wave(NamedTuple):
    """A sequence, with its lowest harmonic and the period of that."""

    table: Table
    period: int
    hat: Constant  # for an odd sequence, without a factor -i

    def filled(self, parity: int) -> "Wave":
        """Change a few entries by 1, so that the wave has the first harmonic of its printed period."""
        period = len(self.table)
        added = {1: 1, period - 1: parity} | ({2: -1, period - 2: -1} if parity > 0 else {})
        sign = 1 if next(filter(None, self.table)) > 0 else -1  # so that opposite tables have opposite twins
        change = tuple(sign * added.get(n, 0) for n in range(period))
        return Wave(tuple(map(sum, zip(self.table, change, strict=True))), period, _hat(change, parity))


def _hat(part: Table, parity: int) -> Constant:
    period, name = len(part), "cos" if parity > 0 else "sin"
    value = sum(entry * getattr(math, name)(2 * math.pi * n / period) for n, entry in enumerate(part))
    waves = ((str(2 * part[n]), _of_angle(name, F(2 * n, period))) for n in range(1, (period + 1) // 2))
    return surd_or(value, f"({total([(str(part[0]), ''), *waves])})") / period


def _of_angle(name: str, turn: F) -> str:
    return rf"\{name}({PI * turn.numerator}/{turn.denominator})"


def mixed(parts: Sequence[Table], parity: int) -> Wave:
    """The sum of two sequences of mean zero, the one of the longer period last."""
    table = tuple(sum(part[n % len(part)] for part in parts) for n in range(math.lcm(*map(len, parts))))
    return Wave(table, len(parts[-1]), _hat(parts[-1], parity))


def _draw_wave(rng: random.Random, parity: int) -> Wave:
    def part(period: int) -> Table:
        if period != 5:
            return tuple(map(rng.choice(signed(3)).__mul__, _PARTS[parity][period]))
        a, b = rng.choice([(a, b) for a in range(-2, 3) for b in range(-2, 3) if a or b])
        return (-(a + b) * (1 + parity), a, b, parity * b, parity * a)

    return mixed([part(period) for period in rng.choice(_PERIODS[parity])], parity)


class Pole(NamedTuple):
    """f(u) is near size i^turns / (u - i pi height)^order."""

    height: F
    order: int
    size: Constant
    turns: int
    gap: F  # to the next, as a share of the height

    def term(self, wave: Wave, parity: int, q: int) -> ExactTerm:
        """This pole's term in the sum of A(n) n^q f(n x), by Poisson's formula."""
        step = PI * F(2, wave.period)
        size = PI * 2 * wave.hat * self.size * (PI * self.height) ** q * step ** (self.order - 1)
        sign = (-1) ** ((self.turns + q + self.order - (parity < 0)) // 2 % 2)
        return ExactTerm(
            size * sign / math.factorial(self.order - 1), q + self.order, 0, step * PI * -self.height
        )


def _beyond_all_orders(
    posed: Sequence[MellinSum], a: Wave, parity: int, q: int, poles: Sequence[Pole], kernel: str
) -> Pair:
    """`posed` is the problem and its twin. The poles are the true one, the seeming one and the twin's."""
    (true, seeming, plain), filled = poles, a.filled(parity)
    opening = (
        "The summand is even in $n$ and vanishes at 0, so every power of $x$ cancels. By Poisson's formula, "
        f"the lowest harmonic of $A$ and the lowest pole of {kernel} above the real axis decide."
    )

    def choice(wave: Wave, pole: Pole) -> str:
        return f"Take the period {wave.period}, and the pole of order {pole.order} at ${PI * pole.height} i$:"

    working = (
        f"{opening} The standard method takes the harmonic of period {len(a.table)} and a pole at "
        rf"${PI * seeming.height} i$, and fails: both have the coefficient 0. {choice(a, true)}"
    )
    decoy = seeming.term(Wave(a.table, len(a.table), ONE), parity, q)
    deep = replace(posed[0], decay=math.ceil(18 / min(F(1, 3), true.gap)))
    other = replace(posed[1], a=filled.table, decay=math.ceil(18 / min(F(1), plain.gap)))
    return Pair(
        Solved(deep, true.term(a, parity, q), decoy, working),
        twin(other, plain.term(filled, parity, q), f"{opening} {choice(filled, plain)}"),
    )


def draw_divisor_form(rng: random.Random) -> Pair | None:
    q, e, parity = rng.randint(1, 3), rng.randint(0, 2), rng.choice((1, -1))
    a, b = _draw_wave(rng, (-1) ** (q + e + 1) * parity), _draw_wave(rng, parity)
    shift = (rng.randint(-2, 2) if e else -b.table[0]) if parity > 0 and q >= e + 2 else 0
    b = b._replace(table=tuple(entry + shift for entry in b.table))
    return divisor_form(a, q, b, e, parity) if e or not b.table[0] else None


def divisor_form(a: Wave, q: int, b: Wave, e: int, parity: int) -> Pair:
    """`parity` is that of B."""
    filled = b.filled(parity)
    poles = [
        Pole(F(2, wave.period), e + 1, wave.hat * math.factorial(e), -(parity < 0), gap)
        for wave, gap in ((b, F(1, 3)), (filled._replace(hat=ONE), F(1)), (filled, F(1)))
    ]
    posed = [MellinSum(EXPONENTIAL, 0, a.table, wave.table, q, e) for wave in (b, filled)]
    kernel = rf"$\sum_k B(k) {power('k', e)} e^{{-k u}}$"
    return _beyond_all_orders(posed, a, (-1) ** (q + e + 1) * parity, q, poles, kernel)


class Factor(NamedTuple):
    """sinh(b u), cosh(b u), or 2 cosh(b u) + offset."""

    name: str
    b: int
    offset: int = 0

    @property
    def text(self) -> str:
        plain = rf"\{self.name}({total([(str(self.b), 'u')])})"
        return f"({total([('2', plain), (str(self.offset), '')])})" if self.offset else plain

    @property
    def doubled(self) -> Any:
        """A multiple of it over E^b, as a polynomial in E."""
        gap = [0] * (self.b - 1)
        return np.array([1, *gap, self.offset, *gap, -1 if self.name == "sinh" else 1])

    @property
    def zeros(self) -> set[F]:
        """Their heights over pi, up to 2."""
        first = F(1) if self.name == "sinh" else {0: HALF, 1: F(2, 3), -1: F(1, 3)}[self.offset]
        angles = {first, 2 - first} | ({F(2)} if self.name == "sinh" else set())
        return {(angle + 2 * turn) / self.b for angle in angles for turn in range(self.b)}

    def at(self, height: F) -> tuple[Constant, int]:
        """Its value at i pi height, or its slope if that is 0, as a size and a power of i."""
        turn, is_zero, twice = self.b * height % 2, height in self.zeros, 2 if self.offset else 1
        name = "sin" if (self.name == "sinh") != is_zero else "cos"
        offset = 0 if is_zero else self.offset
        value = twice * getattr(math, name)(math.pi * turn) + offset
        text = total([(str(twice), _of_angle(name, turn)), (str(offset), "")])
        return surd_or(value, f"({text})") * (self.b if is_zero else 1), name == "sin"


_FACTORS = [
    Factor(name, b, offset)
    for name, offset in (("sinh", 0), ("cosh", 0), ("cosh", 1), ("cosh", -1))
    for b in range(1, 5)
]


def _lowest_pole(top: Factor | None, bottom: Sequence[Factor]) -> Pole | None:
    zeros = [factor.zeros for factor in bottom]
    above = top.zeros if top else set()
    orders = {y: sum(y in heights for heights in zeros) - (y in above) for y in set[F]().union(*zeros)}
    height, following, *_ = (*sorted(y for y, order in orders.items() if order > 0), F(2), F(2))
    if following < F(6, 5) * height or 12 % height.denominator:
        return None
    size, turns = top.at(height) if top else (ONE, 0)
    for part, turn in (factor.at(height) for factor in bottom):
        size, turns = size / part, turns - turn
    return Pole(height, orders[height], size, turns, following / height - 1)


def _quotient(top: Factor, bottom: Sequence[Factor]) -> Kernel:
    scale = 2.0 ** (sum(not factor.offset for factor in bottom) - (not top.offset))
    above = [0.0] * (sum(factor.b for factor in bottom) - top.b) + (scale * top.doubled).tolist()
    below = reduce(np.convolve, (factor.doubled for factor in bottom)).tolist()
    return Kernel(
        rf"\frac{{{top.text}}}{{{' '.join(factor.text for factor in bottom)}}}", tuple(above), tuple(below)
    )


def draw_kernel_form(rng: random.Random) -> Pair | None:
    top, bottom, q = (
        rng.choice(_FACTORS),
        sorted(rng.choices(_FACTORS, k=rng.randint(2, 3))),
        rng.randint(0, 3),
    )
    first, growth = min(min(factor.zeros) for factor in bottom), sum(factor.b for factor in bottom)
    vanishing = q + (top.name == "sinh") - sum(factor.name == "sinh" for factor in bottom)
    if top in bottom or top.b >= growth or vanishing < 1 or first not in top.zeros:
        return None
    others = (
        factor
        for factor in sorted(
            _FACTORS, key=lambda factor: (factor.offset != top.offset, abs(factor.b - top.b))
        )
        if factor.name == top.name
        and factor.b < growth
        and first not in factor.zeros
        and factor not in bottom
    )
    true, seeming, other = _lowest_pole(top, bottom), _lowest_pole(None, bottom), next(others, None)
    if not (true and true.height > first and seeming and other and (plain := _lowest_pole(other, bottom))):
        return None
    a = _draw_wave(rng, parity := (-1) ** vanishing)
    posed = [MellinSum(_quotient(factor, bottom), q, a.table) for factor in (top, other)]
    return _beyond_all_orders(posed, a, parity, q, (true, seeming, plain), "$f$")
