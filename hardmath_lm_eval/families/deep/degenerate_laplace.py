"""Laplace integrals whose maximum is flat, tied with others, or on the move."""

import math
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction as F
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from ...answers.latex.evaluate import Value, context
from ..numerics.formulas import compiled, fraction, polynomial, power, read_formula, signed, total
from .expansion import Leading
from .problem import DeepFamily, DeepProblem, Pair, Solved, twin
from .rule import LeadingTerm
from .terms import HALF, PI, Constant, ExactTerm, Limit, gamma, named, raised, surd_or

_DROP = 100  # of the exponent, from a peak to the ends of its window
_POINTS = 120
_INFINITY = r"\infty"


@dataclass(frozen=True)
class DegenerateLaplace(DeepProblem):
    """The integral of amplitude exp(-exponent)."""

    low: str
    high: str
    amplitude: str
    exponent: str
    digits: int = field(compare=False)  # of the x at which it is checked
    shape: object = field(compare=False)  # of the exponent: what no rescaling of t or x changes

    family = "degenerate_laplace"
    rule = LeadingTerm("i", Limit("x", is_large=True), "I(x)")

    def statement(self) -> str:
        integrand = rf"{self.amplitude} \exp\left(-{self.exponent}\right)"
        return rf"the integral \[I(x) = \int_{{{self.low}}}^{{{self.high}}} {integrand} \, dt.\]"

    def likeness(self) -> object:
        return self.shape

    def sizes(self, term: Leading) -> list[int]:
        return [10**self.digits]

    def values(self, sizes: Sequence[Value]) -> list[Value]:
        return [self._integral(context(320).convert(x)) for x in sizes]

    def _integral(self, x: Value) -> Value:
        """The midpoint rule about each peak. The rest of the range is exponentially smaller."""
        mp, node = context(320), read_formula(f"-{self.exponent}")
        amplitude, height = (compiled(part, ("x", "t"), mp) for part in (read_formula(self.amplitude), node))
        low, high = (float(F(end.replace(_INFINITY, "20"))) for end in (self.low, self.high))
        grid = np.linspace(low, high, 8000)[1:-1]
        grid = np.concatenate([np.geomspace(1e-8, 0.9 * grid[0], 100), grid]) if low == 0 else grid
        with np.errstate(all="ignore"):
            rough = compiled(node, ("x", "t"), np)((float(x), grid))
        result = mp.zero
        for place in np.flatnonzero((rough[1:-1] > rough[:-2]) & (rough[1:-1] >= rough[2:])):
            left, right = _window(lambda t: height((x, t)), mp.mpf(grid[place]), mp.mpf(grid[place + 2]))
            step = (min(right, high) - (left := max(left, low))) / _POINTS
            points = [(x, left + step * (k + 0.5)) for k in range(_POINTS)]
            result += step * mp.fsum(amplitude(point) * mp.exp(height(point)) for point in points)
        return result


def _window(height: Callable[[Value], Value], left: Value, right: Value) -> list[Value]:
    """About the maximum between two points."""
    peak = (left + right) / 2
    top = height(peak)
    while top - min(height(left), height(right)) > 1:
        halves = [(left + peak) / 2, peak, (peak + right) / 2]
        top, peak = max((top if t is peak else height(t), t) for t in halves)
        left, right = peak - (right - left) / 4, peak + (right - left) / 4
    ends = []
    for reach in (left - peak, right - peak):
        while top - height(peak + reach) < _DROP and abs(reach) < 0.05:
            reach *= 1.2
        ends.append(peak + reach)
    return ends


def _at(block: str, scale: Constant) -> str:
    """The block at u = scale t."""

    def put(match: re.Match[str]) -> str:
        degree = int(match["degree"] or 1)
        factor = scale**degree * int(match["factor"] or 1) * (-1 if match["sign"] == "- " else 1)
        text = total([(str(factor), power("t", degree))])
        return (f"- {text[1:]}" if text[0] == "-" else f"+ {text}") if match["sign"] else text

    return re.sub(r"(?P<sign>[-+] )?(?:(?P<factor>\d) )?u(?:\^(?P<degree>2))?", put, block)


def _peak(weight: Constant | F | int, order: int, m: int, a: F | int) -> ExactTerm:
    """The integral of weight v^order exp(-a x v^m) over the real line, for an even order."""
    mu = F(order + 1, m)
    return ExactTerm(gamma(mu) * raised(a, -mu) * weight * F(2, m), -mu)


# Depth 1.


class Block(NamedTuple):
    """It begins first u^order (1 + skew u)."""

    text: str
    order: int
    first: F
    skew: F
    kin: int  # the place of a block like it, whose order has the other parity


BLOCKS = [
    Block(text, order, F(first), F(skew), kin)
    for text, order, first, skew, kin in (
        ("(e^{u} - 1)", 1, "1", "1/2", 4),
        (r"\ln(1 + u)", 1, "1", "-1/2", 5),
        (r"\sin(u)", 1, "1", "0", 6),
        (r"\frac{u}{1 + u}", 1, "1", "-1", 8),
        ("(e^{u} - 1 - u)", 2, "1/2", "1/3", 0),
        (r"(u - \ln(1 + u))", 2, "1/2", "-2/3", 1),
        (r"(1 - \cos(u))", 2, "1/2", "0", 2),
        (r"(e^{u} - 1 - \sin(u))", 2, "1/2", "2/3", 0),
        (r"\left(\ln(1 + u) - \frac{u}{1 + u}\right)", 2, "1/2", "-4/3", 3),
        (r"(u - \sin(u))", 3, "1/6", "0", 6),
        ("(2 e^{u} - 2 - 2 u - u^2)", 3, "1/3", "1/4", 4),
        (r"((2 + u) \ln(1 + u) - 2 u)", 3, "1/6", "-1", 5),
    )
]
_Product = Sequence[tuple[int, int]]  # each block's place, and its scale
_EVEN, _ODD = (6,), (2, 9)  # blocks that a negative scale would only repeat


def _expanded(product: _Product) -> tuple[str, int, F, F]:
    blocks = [(BLOCKS[place], scale) for place, scale in sorted(product)]
    return (
        " ".join(_at(block.text, Constant.of(scale)) for block, scale in blocks),
        sum(block.order for block, _ in blocks),
        math.prod((block.first * scale**block.order for block, scale in blocks), start=F(1)),
        sum((block.skew * scale for block, scale in blocks), F(0)),
    )


def _draw_skewed(rng: random.Random) -> Pair | None:
    def product(count: int) -> _Product:
        places = sorted(rng.sample(range(len(BLOCKS)), count))
        return [(place, rng.choice(range(1, 4) if place in _EVEN + _ODD else signed(3))) for place in places]

    return skewed(product(rng.randint(1, 2)), product(2))


def skewed(amplitude: _Product, phase: _Product) -> Pair | None:
    (g, k, g0, g1), (h, m, a, h1) = _expanded(amplitude), _expanded(phase)
    mu = F(k + 2, m)
    if m not in (4, 6) or k % 2 == 0 or a < 0 or not (h1 and g1 and g1 - mu * h1):
        return None
    shape = [(place, abs(F(scale, min(phase)[1]))) for place, scale in sorted(phase)]
    problem = DegenerateLaplace("-1/4", "1/4", g, f"x {h}", 5 * m, shape)
    opening = (
        "Write the integrand as $g e^{-x h}$. The only zero of $h$ is $t = 0$, where "
        rf"$h = {polynomial([0] * m + [a, a * h1], 't', rising=True)} + \dots$"
    )
    skew = total([("1", ""), (fraction(-a * h1), f"x t^{m + 1}")])
    working = (
        rf"{opening} and $g = {polynomial([0] * k + [g0, g0 * g1], 't', rising=True)} + \dots$. The first "
        "term of $g$ is odd and integrates to 0. The standard method goes on to its first even term alone, "
        f"and fails: the skew of $h$ puts a factor ${skew}$ on the odd term, which is of the same order. By "
        f"parts, the two together act as ${polynomial([0] * (k + 1) + [g0 * (g1 - mu * h1)], 't')}$, whose "
        "integral against the first term of the exponent is:"
    )
    (place, scale), *others = amplitude
    kin = BLOCKS[place].kin
    even, order, first, _ = _expanded([(kin, abs(scale) if kin in _EVEN + _ODD else scale), *others])
    plain = (
        f"{opening} and $g$ begins with ${polynomial([0] * order + [first], 't')}$. That is even, and "
        "decides:"
    )
    return Pair(
        Solved(problem, _peak(g0 * (g1 - mu * h1), k + 1, m, a), _peak(g0 * g1, k + 1, m, a), working),
        twin(replace(problem, amplitude=even), _peak(first, order, m, a), plain),
    )


# Depth 2.


def _whole(numbers: Any) -> list[int]:
    return [round(value) for value in numbers.coef]


def _tied(
    problem: DegenerateLaplace,
    v: str,
    a: int,
    m: int,
    summed: tuple[Constant, int],
    last: tuple[int, Constant],
) -> Pair:
    """`summed` is the first even term of the sum of g/v' over the branches, and its order.

    `last` is a point with one maximum to its right, and g/v' at that maximum.
    """
    (weight, order), (start, ordinary) = summed, last
    opening = (
        f"Put $v = {v}$, so that the exponent is $-{total([(str(a), 'x')])} v^{m}$, and call the amplitude "
        "$g$."
    )
    working = (
        f"{opening} Every zero of $v$ is a maximum of the same height. The standard method takes the "
        f"ordinary term of one, of order $x^{{-1/{m}}}$, and fails: those terms add up to 0. Integrate over "
        "$v$ instead, with the sum of $g / |v'|$ over the branches. Its odd terms give nothing, and its "
        f"first even term is ${total([(str(weight), power('v', order))])}$. Integrated against the "
        "exponential, it gives:"
    )
    plain = (
        rf"{opening} The range holds one zero of $v$, where $g / v' = {ordinary}$. Laplace's method gives:"
    )
    standard = _peak(ordinary, 0, m, a)
    return Pair(
        Solved(problem, _peak(weight, order, m, a), standard, working),
        twin(replace(problem, low=str(start)), standard, plain),
    )


def _quotient(a: int, top: Polynomial, bottom: Polynomial, m: int) -> str:
    above, below = (polynomial(_whole(part), "t") for part in (top, bottom))
    return total([(str(a), rf"x \left(\frac{{{above}}}{{{below}}}\right)^{m}")])


def _draw_fold(rng: random.Random) -> Pair | None:
    lower = [rng.choice(signed(4)), *(rng.randint(-3, 3) for _ in range(rng.randint(0, 2)))]
    shape = rng.randint(1, 3), rng.randint(1, 5), rng.randint(3, 7), rng.choice((2, 4, 6))
    return fold(*shape, rng.choice(signed(2)), lower)


def fold(a: int, b: int, c: int, m: int, weight: int, lower: Sequence[int]) -> Pair | None:
    """The amplitude is (weight v^k + (t - b/t) lower(v))/t, where `lower` has k coefficients."""
    k, spread = len(lower), c * c - 4 * b
    if spread <= 0 or math.isqrt(spread) ** 2 == spread:
        return None
    t, quadratic = Polynomial([0, 1]), Polynomial([b, -c, 1])
    parts = (value * quadratic**j * t ** (k - 1 - j) for j, value in enumerate(lower))
    cleared = _whole(weight * quadratic**k + (t * t - b) * sum(parts))  # times t^(k + 1)
    g = total((str(value), power("t", j - k - 1)) for j, value in reversed(list(enumerate(cleared))))
    problem = DegenerateLaplace(
        "0", _INFINITY, f"({g})", _quotient(a, quadratic, t, m), 5 * m, (m, k, F(b, c * c))
    )
    summed = raised(spread, F(-3, 2)) * -c if k % 2 else raised(spread, -HALF)
    v = rf"t + \frac{{{b}}}{{t}} - {c}"
    return _tied(problem, v, a, m, (summed * 2 * weight, k + k % 2), (c // 2, Constant.of(lower[0])))


def _draw_trace(rng: random.Random) -> Pair | None:
    a, m, shift = rng.randint(1, 3), rng.choice((2, 4, 6)), rng.randint(-2, 2)
    poles = [(place, rng.randint(1, 4)) for place in sorted(rng.sample(range(-3, 4), 2))]
    g = [*(rng.randint(-3, 3) for _ in range(rng.randint(3, 5))), 1]
    t, traces = Polynomial([0, 1]), [Polynomial([1])]  # of each t^j / v' over the three branches
    for j in range(1, len(g)):
        earlier = (sum(b * c ** (i - 2) for c, b in poles) * traces[j - i] for i in range(2, j + 1))
        traces.append((t + shift) * traces[-1] + sum(earlier))

    def summed() -> list[int]:
        return _whole(sum(value * trace for value, trace in zip(g, traces, strict=True)))

    if len(g) > 4 and rng.random() < 0.6:
        g[2] -= summed()[2]
    g[0] -= summed()[0]
    (c1, b1), (c2, b2) = poles
    below = (t - c1) * (t - c2)
    cubic = (t - shift) * below - b1 * (t - c2) - b2 * (t - c1)
    roots = sorted(map(float, cubic.roots().real))
    order = next((j for j, value in enumerate(summed()) if value and j % 2 == 0), None)
    ordinary = float((Polynomial(g) * below)(roots[-1]) / cubic.deriv()(roots[-1]))
    if order is None or max(map(abs, g)) > 200 or abs(ordinary) < 0.01 or not all(cubic(np.round(roots))):
        return None
    amplitude, exponent = f"({polynomial(g, 't')})", _quotient(a, cubic, below, m)
    shape = m, sorted(F(b, (c - shift) ** 2 + (c2 - c1) ** 2) for c, b in poles)
    problem = DegenerateLaplace(f"-{_INFINITY}", _INFINITY, amplitude, exponent, 5 * m, shape)
    v = polynomial([-shift, 1], "t") + "".join(
        rf" - \frac{{{b}}}{{{polynomial([-c, 1], 't')}}}" for c, b in poles
    )
    return _tied(problem, v, a, m, (Constant.of(summed()[order]), order), (c2, surd_or(ordinary)))


# Depth 3. By d, blocks that begin u (1 + c u^d + e u^(2d)), with their c and e.
CURVES = {
    1: {
        "(e^{u} - 1)": ("1/2", "1/6"),
        r"(\ln(1 + u))": ("-1/2", "1/3"),
        r"\left(\frac{u}{1 + u}\right)": ("-1", "1"),
        "(u e^{u})": ("1", "1/2"),
        "(u (1 + u))": ("1", "0"),
        r"(\sqrt{1 + 2 u} - 1)": ("-1/2", "1/2"),
        r"(u \sqrt{1 + 2 u})": ("1", "-1/2"),
    },
    2: {
        r"(\sin(u))": ("-1/6", "1/120"),
        r"(\sinh(u))": ("1/6", "1/120"),
        r"(\tan(u))": ("1/3", "2/15"),
        r"(\arctan(u))": ("-1/3", "1/5"),
        r"(u \cos(u))": ("-1/2", "1/24"),
    },
}


def _draw_moving(rng: random.Random) -> Pair | None:
    d = rng.choice((1, 1, 2))
    first, second = rng.sample(list(CURVES[d]), 2)
    alpha = rng.choice(signed(2) if d == 1 else (1, 2))
    # For k = 1 the amplitude is linear across the peak, and its value at the maximum is right.
    a, b, n, k, q = (rng.randint(*ends) for ends in ((1, 3), (1, 4), (1, 4), (2, 3), (0, 3)))
    return moving(d, first, second, alpha, a, b, n, k, q)


def moving(
    d: int, first: str, second: str, alpha: int, a: int, b: int, n: int, k: int, q: int
) -> Pair | None:
    """The exponent is -b x H^n - a / W^(2d), for H from the first curve and W from the second."""
    (c1, e1), (c2, e2) = (map(F, CURVES[d][curve]) for curve in (first, second))
    m, top, c = 2 * d, 2 * d + n, c1 * alpha**d
    scale = c / c2  # the second curve's, to the power d
    shift = a * m * (e2 * scale**2 - e1 * alpha**m)
    if abs(scale) > 2**d or (d == 2 and scale < 0) or not shift:
        return None
    inner, outer = _at(first, Constant.of(alpha)), _at(second, raised(scale, F(1, d)))
    falling = total([(fraction(F(b) / alpha**n), f"x {power(inner, n)}")])
    wall = a * scale**2
    below = total([(str(wall.denominator), power(outer, m))])
    exponent = rf"\left({falling} + \frac{{{wall.numerator}}}{{{below}}}\right)"
    kappa, variance = F(a * m, b * n), F(1, a * m * top)

    def posed(sign: int) -> DegenerateLaplace:
        factor = total([(str(b * n), f"x t^{top}"), (str(sign * a * m), "")])
        amplitude = f"{power('t', q)} ({factor})^{k}".strip()
        return DegenerateLaplace("0", "1/5", amplitude, exponent, 6 * top, (first, second, n, k))

    def term(weight: F | int, widths: int) -> ExactTerm:
        rho, stretch = F(q + 1 + d * widths, top), F(m, top)
        constant = (PI * 2 * variance) ** HALF * named("e", shift) * raised(kappa, rho) * weight
        return ExactTerm(constant, -rho, 0, raised(kappa, -stretch) * F(-a * top, n), stretch)

    moment = c * c + variance if k == 2 else -(c**3) - 3 * c * variance
    opening = (
        f"The maximum moves with $x$: it is near $t_0 = ({fraction(kappa)} / x)^{{1/{top}}}$. Put $t = t_0 "
        f"(1 + {power('t_0', d)} z)$. The exponent becomes $-{fraction(F(a * top, n))} t_0^{{-{m}}}$, plus "
        f"the constant ${fraction(shift)}$, plus that of a Gaussian in $z$ with mean ${fraction(-c)}$ and "
        f"variance ${fraction(variance)}$."
    )
    working = (
        f"{opening} The standard method takes the amplitude at the maximum, and fails: the bracket is "
        f"${a * m * top} {power('t_0', d)} z$, which changes sign within the peak. So the mean of $z^{k}$ "
        f"is needed, which is ${fraction(moment)}$, and not the mean of $z$ to that power:"
    )
    plain = f"{opening} The bracket is ${2 * a * m}$ across the peak, so its value at the maximum will do:"
    size = (a * m * top) ** k
    return Pair(
        Solved(posed(-1), term(size * moment, k + 1), term(size * (-c) ** k, k + 1), working),
        twin(posed(1), term((2 * a * m) ** k, 1), plain),
    )


def _draw(rng: random.Random, depth: int) -> Pair | None:
    return (_draw_skewed, rng.choice((_draw_fold, _draw_trace)), _draw_moving)[depth - 1](rng)


FAMILY = DeepFamily(
    DegenerateLaplace,
    _draw,
    about="Give the leading term of a Laplace integral whose maximum is flat, tied with others or moving.",
    traps=(
        "a flat and skewed maximum",
        "tied maxima that cancel",
        "a moving maximum at a zero of the amplitude",
    ),
    capacity=(15_000, 50_000, 40_000),
)
