"""Boundary-value problems with turning points, at which the solution is exponentially small."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction as F
from typing import NamedTuple

from ...answers.latex.evaluate import Value, context
from ..numerics.formulas import Rational, polynomial, power, signed
from .expansion import PRECISION, Leading
from .problem import DeepFamily, DeepProblem, Pair, Solved, fitted, twin
from .rule import LeadingTerm
from .terms import HALF, ONE, PI, ZERO, Constant, ExactTerm, Limit, gamma, named, raised

_ORDINARY = (F(-3, 2), F(-1), -HALF, HALF, F(3, 2), F(5, 2))  # values of nu
_RESONANT = (F(0), F(1), F(2))
_AROUND_BOTH = ((1, -1, 2), (2, -2, 3), (2, -3, 3), (2, -2, 4), (3, -2, 4), (3, -3, 4))  # s and the ends


@dataclass(frozen=True)
class BoundaryLayer(DeepProblem):
    """eps y'' + a y' + b y = 0. The coefficients of a and b begin with the constant."""

    a: tuple[int, ...]
    b: tuple[int, ...]
    ends: tuple[int, int]
    end_values: tuple[int, int]
    point: int
    asks_slope: bool

    family = "boundary_layer"
    rule = LeadingTerm("y", Limit("epsilon", is_large=False))
    further = (4, 16)

    @property
    def asked(self) -> str:
        return f"y'({self.point})" if self.asks_slope else f"y({self.point})"

    def statement(self) -> str:
        a, b = (polynomial(part, "x") for part in (self.a, self.b))
        left, right = (f"$y({end}) = {value}$" for end, value in zip(self.ends, self.end_values, strict=True))
        return rf"the equation \[\epsilon y'' + ({a}) y' + ({b}) y = 0\] with {left} and {right}."

    def likeness(self) -> object:
        """With the range's length and a's last coefficient as units. The end values only scale the answer."""

        def rescaled(length: int) -> tuple[list[F], ...]:
            unit = abs(self.a[-1] * length ** len(self.a))
            a = [F(value * length ** (j + 1), unit) for j, value in enumerate(self.a)]
            b = [F(value * length ** (j + 2), unit) for j, value in enumerate(self.b)]
            return a, b, sorted(F(end, length) for end in self.ends), [F(self.point, length)]

        return self.asks_slope, min(rescaled(sign * (self.ends[1] - self.ends[0])) for sign in (1, -1))

    def sizes(self, term: Leading) -> list[float]:
        rate = abs(float(term.order.rate))
        return [500 * 2.5**step / rate for step in range(6)] if rate else [1e4, 1e5]

    def limit_of(self, term: Leading, sizes: Sequence[Value], ratios: Sequence[Value]) -> Value:
        if len(sizes) == 2:
            return (10 * ratios[1] - ratios[0]) / 9
        if min(ratios) <= 0:
            return ratios[-1]
        mp, q = context(PRECISION), len(self.a) - 1  # the layer at the turning point is eps^(1/q) wide
        widths = [mp.root(size, -q) for size in sizes]
        basis = [[*(h**j for j in range(5)), h**q * mp.log(h)] for h in widths]
        return mp.exp(fitted(basis, list(map(mp.log, ratios)))[0])

    def values(self, sizes: Sequence[Value]) -> list[Value]:
        return [self._shot(float(size), 0) + self._shot(float(size), 1) for size in sizes]

    def _shot(self, size: float, start: int) -> Value:
        """The solution that is 0 at one end and right at the other, as y = e^u cos t and y' = K e^u sin t."""
        from scipy.integrate import odeint

        scale = math.sqrt(size)
        (a0, a1, a2, a3, a4), (b0, b1, b2, b3, b4) = ((*part, 0, 0)[:5] for part in (self.a, self.b))

        def slopes(state: Sequence[float], x: float) -> tuple[float, float]:
            sine, cosine = math.sin(state[0]), math.cos(state[0])
            b = b0 + x * (b1 + x * (b2 + x * (b3 + x * b4)))
            pull = size * (a0 + x * (a1 + x * (a2 + x * (a3 + x * a4)))) * sine + scale * b * cosine
            return -pull * cosine - scale * sine * sine, (scale * cosine - pull) * sine

        path = self.ends[start], self.point, self.ends[1 - start]
        _, (angle, log), (far_angle, far_log) = odeint(
            slopes, (math.pi / 2, 0), path, rtol=1e-12, atol=1e-12, hmax=0.02, mxstep=100_000
        )
        part = scale * math.sin(angle) if self.asks_slope else math.cos(angle)
        return self.end_values[1 - start] * part / math.cos(far_angle) * context(PRECISION).exp(log - far_log)


def _mirrored(a: Sequence[int], b: Sequence[Rational], sign: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The coefficients with sign x for x."""
    return (
        tuple(value * sign ** (j + 1) for j, value in enumerate(a)),
        tuple(int(value) * sign**j for j, value in enumerate(b)),
    )


def _near_pole(argument: F, shift: F) -> ExactTerm:
    """Gamma(argument + shift eps). It is 0 where the shift does not leave a pole."""
    if argument > 0 or argument.denominator > 1:
        return ExactTerm(gamma(argument))
    return ExactTerm(
        ONE * (-1) ** int(-argument) / (math.factorial(int(-argument)) * shift) if shift else ZERO, 1
    )


class Equation(NamedTuple):
    """Here a = c x^m (x - s) and b = a (k - nu/x + mu/(x - s)). A `mirror` of -1 puts -x for x."""

    c: int
    m: int
    s: int
    k: int
    nu: F
    mu: int
    ends: tuple[int, int]
    end_values: tuple[int, int]
    asks_slope: bool
    mirror: int = 1

    @property
    def b(self) -> list[Rational]:
        lowest = (self.nu * self.s, self.mu - self.nu - self.k * self.s, self.k)
        return [0] * (self.m - 1) + [self.c * value for value in lowest]

    def posed(self, point: int = 0) -> BoundaryLayer:
        sign, a = self.mirror, [0] * self.m + [-self.c * self.s, self.c]
        (left, at_left), (right, at_right) = sorted(
            zip((sign * end for end in self.ends), self.end_values, strict=True)
        )
        return BoundaryLayer(
            *_mirrored(a, self.b, sign),
            (left, right),
            (at_left, at_right),
            sign * point,
            self.asks_slope,
        )

    @property
    def sign(self) -> int:
        """What the mirror does to the answer."""
        return self.mirror if self.asks_slope else 1

    def barrier(self, x: int) -> F:
        """Minus the integral of a from 0."""
        return self.c * F(x) ** (self.m + 1) * (F(self.s, self.m + 1) - F(x, self.m + 2))

    def psi(self, x: int) -> Constant:
        """The outer solution is a multiple of its inverse."""
        return named("e", self.k * x) * raised(abs(x), -self.nu) * abs(1 - F(x, self.s)) ** self.mu

    def drift(self, own: Rational, other: Rational, distance: int) -> F:
        """The residue of (w' - w^2)/a at a simple turning point, from those of w there and at the other."""
        value, slope = self.k - F(other, distance), -F(other, distance**2)
        inner = slope - value**2 - 2 * own * (slope + value / distance) - F(own + own**2, distance**2)
        return -inner / (self.c * distance)

    def at_origin(self, flux: ExactTerm, side: int) -> ExactTerm:
        """What is asked for, from the size of the solution that tunnels to 0 from one side."""
        q, g, r = self.m + 1, self.c * self.s, self.k - F(self.mu, self.s)
        is_resonant = self.m == 1 and self.nu in _RESONANT
        slope = self.nu == 1 if is_resonant else self.asks_slope  # only the formula with the pole is right
        inner = _near_pole((slope - self.nu) / q, -self.drift(-self.nu, self.mu, self.s) / q)
        order = (self.nu + self.m + slope) / q
        below = gamma(1 + F(1, q)) * side if slope else gamma(F(self.m, q))
        value = flux.times(inner.constant * raised(F(g, q), order) / below / 2, order + inner.power)
        if slope and not self.asks_slope:
            value = value.times(2 * r / g, -1)
        elif self.asks_slope and not slope:
            value = value.times(-6 * r - F(self.b[1], g) if self.nu else -r)
        return value.times(self.sign)

    def through_second(self, factor: ExactTerm) -> ExactTerm:
        """`factor` stands for Gamma(1 - mu)."""
        order = self.mu - HALF
        matched = self.psi(self.ends[1]) * self.end_values[1] * raised(self.c * self.s, order)
        scale = (
            (PI * 2) ** HALF * named("e", 2 * self.k * self.s) * raised(self.s, -2 * self.nu - 2 * self.mu)
        )
        flux = ExactTerm(matched / scale, order, 0, Constant.of(-self.barrier(self.s)))
        return self.at_origin(flux.times(factor.constant, factor.power), 1)

    def pair(self) -> Pair | None:
        if not any(self.b) or any(value.denominator > 1 for value in self.b) or self.ends[1] == self.s:
            return None
        both = self._two_turning_points() if self.ends[1] > self.s else self._one_turning_point()
        return both if both and all(solved.answer.constant != ZERO for solved in both) else None

    def _opening(self) -> str:
        growth = f"e^{{{polynomial([0, -self.k], 'x')}}}" if self.k else ""
        outer = " ".join(filter(None, [growth, power("|x|", self.nu), power(f"|x - {self.s}|", -self.mu)]))
        mirrored = "Put $-x$ for $x$. " if self.mirror < 0 else ""
        return (
            f"{mirrored}Without its first term, the equation gives outer solutions that are multiples of "
            f"${outer}$."
        )

    def _matching(self) -> str:
        resonance = (
            f" The exponent ${self.nu}$ puts a Gamma function of that matching on a pole. The next order "
            rf"moves the exponent by $({self.drift(-self.nu, self.mu, self.s)}) \epsilon$, which makes it "
            "finite."
        )
        steps = rf" Match it to the inner solution at 0, of width $\epsilon^{{1/{self.m + 1}}}$."
        if self.m == 1 and self.nu in _RESONANT:
            steps += resonance
        return steps + " This gives:"

    def _one_turning_point(self) -> Pair | None:
        (lower, end, value), (higher, *_) = sorted(
            zip(map(self.barrier, self.ends), self.ends, self.end_values, strict=True)
        )
        if lower == higher:
            return None
        side, is_resonant = (1 if end > 0 else -1), self.m == 1 and self.nu in _RESONANT
        entering = Constant.of(value * F(abs(end**self.m * (end - self.s)), self.s)) / self.psi(end)
        answer = self.at_origin(ExactTerm(entering, 0, 0, Constant.of(-lower)), side)
        # The outer solution that meets that end is x^nu (1 - r x + ...) times a constant.
        series = {0: F(1), 1: F(self.mu, self.s) - self.k}
        taylor = series.get(int(self.asks_slope - self.nu), 0) if is_resonant else 0
        decoy = ExactTerm(self.psi(end) * value * taylor * side ** int(abs(self.nu)) * self.sign)
        mistake = (
            "They are smooth at 0, so the standard method carries one through to a boundary. It fails: the "
            "resonance is broken at the next order, so both ends have layers and the outer solution is 0."
            if is_resonant
            else "Both ends have layers, so the standard method fails: it gives 0 inside, and no more."
        )
        working = (
            f"{self._opening()} {mistake} What reaches the turning point is the tail of the layer at $x = "
            rf"{end}$, whose factor $e^{{-({lower}) / \epsilon}}$ is the larger of the "
            f"two.{self._matching()}"
        )
        # The twin's interval is moved clear of the turning points.
        moved = self._replace(ends=(self.ends[0] - self.ends[1] - 1, -1))
        outer = self.psi(-1) * self.end_values[1] / self.psi(-2) * self.sign
        slope = -self.k - self.nu / 2 + F(self.mu, 2 + self.s)
        plain = (
            f"{self._opening()} The coefficient of $y'$ is positive throughout, so the only layer is at the "
            "left end, and the outer solution takes its value from $x = -1$. At $x = -2$ this gives:"
        )
        return Pair(
            Solved(self.posed(), answer, decoy, working),
            twin(moved.posed(-2), ExactTerm(outer * (slope if self.asks_slope else 1)), plain),
        )

    def _two_turning_points(self) -> Pair:
        shift = self.drift(self.mu, -self.nu, -self.s)
        # The twin's exponents at 0 and at s are both clear of the poles.
        nu = -1 - self.nu if self.nu in _RESONANT else self.nu
        for other in (self._replace(nu=nu, mu=1 - self.mu - more) for more in range(3)):
            if (standard := other.through_second(ExactTerm(gamma(1 - other.mu)))).constant != ZERO:
                break

        def opening(equation: "Equation") -> str:
            return (
                f"{equation._opening()} One of them meets the right end. At the turning point $x = "
                f"{self.s}$, parabolic cylinder functions join it to a tail with the factors "
                rf"$\Gamma({1 - equation.mu})$ and $e^{{-({self.barrier(self.s)}) / \epsilon}}$, which is "
                "larger than the left end's."
            )

        working = (
            f"{opening(self)} So the standard matching fails: that Gamma function is infinite. The next "
            rf"order moves its argument by $({shift}) \epsilon$, so the tail is larger by a factor of order "
            r"$1/\epsilon$."
        )
        answer = self.through_second(_near_pole(F(1 - self.mu), shift))
        return Pair(
            Solved(self.posed(), answer, self.through_second(ExactTerm(ONE)), working + self._matching()),
            twin(other.posed(), standard, opening(other) + other._matching()),
        )


def _draw(rng: random.Random, depth: int) -> Pair | None:
    m = rng.choice((1, 3)) if depth == 1 else 1
    is_resonant = depth == 2 or (depth == 3 and rng.random() < 0.5)
    ordinary = (*_ORDINARY, F(2), F(3)) if m == 3 else _ORDINARY
    nu = rng.choice(_RESONANT if is_resonant else ordinary)
    s, left, right = (
        rng.choice(_AROUND_BOTH)
        if depth == 3
        else (rng.randint(2, 4), *rng.choice([(-1, 1), (-2, 1), (-1, 2)]))
    )
    mu = rng.randint(1, 3) if depth == 3 else rng.randint(-2, 2)
    values = rng.choice(signed(3)), rng.choice(signed(3))
    shape = rng.randint(1, 4), m, s, rng.choice((-1, 0, 0, 1)), nu, mu
    return Equation(*shape, (left, right), values, rng.random() < 0.5, rng.choice((1, -1))).pair()


FAMILY = DeepFamily(
    BoundaryLayer,
    _draw,
    about="Give the leading term of a boundary-value problem's solution at a turning point.",
    traps=("a value that tunnels in", "a resonance that fails", "a resonance at a second turning point"),
    capacity=(200_000, 75_000, 50_000),
)
