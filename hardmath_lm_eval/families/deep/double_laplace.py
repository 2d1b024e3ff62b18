"""Double Laplace integrals over a quadrant, which the Newton polygon of the phase decides."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction as F
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...answers.latex.evaluate import Value, context
from ..numerics.formulas import power, signed, total
from .expansion import PRECISION, Leading
from .problem import DeepFamily, DeepProblem, Pair, Solved, first_found, twin
from .rule import LeadingTerm
from .terms import ExactTerm, Limit, gamma, raised

Monomial = tuple[int, int, int]  # c, m and n of c s^m t^n
Polynomial = tuple[Monomial, ...]
_Point = tuple[Any, Any]
_Map = Callable[[Any, Any], _Point]  # from ln s and v, to ln t and ln(dt/dv)
_LEAST_GAP = F(1, 25)
_DROP = 25  # of the integrand's logarithm, at the edge of the grid


@dataclass(frozen=True)
class DoubleLaplace(DeepProblem):
    amplitude: Polynomial
    phase: Polynomial
    reach: int = field(compare=False)  # ln x, where it is checked
    null: Polynomial = field(default=(), compare=False)  # a part of the amplitude that may integrate to 0
    curve: tuple[int, int] = field(
        default=(0, 0), compare=False
    )  # kappa and r of a valley along t = kappa s^r

    family = "double_laplace"
    rule = LeadingTerm("i", Limit("x", is_large=True), "I(x)")

    def statement(self) -> str:
        g = _latex(self.amplitude) if self.amplitude != ((1, 0, 0),) else ""
        integrand = (f"({g})" if self.amplitude[1:] else g) + rf" \exp\left(-x ({_latex(self.phase)})\right)"
        return rf"the integral \[I(x) = \int_0^\infty \int_0^\infty {integrand.strip()} \, ds \, dt.\]"

    def likeness(self) -> object:
        """The phase's exponents, in either order. Rescaling s, t and x changes only its coefficients."""
        return min(sorted((m, n)[::order] for _, m, n in self.phase) for order in (1, -1))

    def sizes(self, term: Leading) -> list[Value]:
        shares = (1, 1.25) if term.order.logs else (1,)
        return [context(PRECISION).exp(self.reach * share) for share in shares]

    def limit_of(self, term: Leading, sizes: Sequence[Value], ratios: Sequence[Value]) -> Value:
        """The limit of the ratios. Where the term has a logarithm, it is their slope against ln x."""
        return 5 * ratios[1] - 4 * ratios[0] if term.order.logs else ratios[0]

    def values(self, sizes: Sequence[Value]) -> list[Value]:
        logs = [float(context(PRECISION).log(x)) for x in sizes]
        if self.curve[0]:
            return [self._along_curve(log) for log in logs]
        # The cancellation is too deep for a double at a large x, so it is tested at a small one.
        parts = [_integral(term, self.phase, 8, fineness=0.25) for term in self.null]
        rest = _merged(self.amplitude, ((-c, m, n) for c, m, n in self.null))
        kept = self.amplitude if abs(sum(parts)) > 1e-8 * sum(map(abs, parts)) else rest
        return [sum(_integral(term, self.phase, log) for term in kept) for log in logs]

    def _along_curve(self, log: float) -> Value:
        """Integrate in u = t - kappa s^r, with u and -u taken together as far as both are in the range."""
        kappa, r = self.curve
        g, phase = (_substituted(part, kappa, r) for part in (self.amplitude, self.phase))
        if any(n % 2 for _, _, n in phase):
            return math.nan

        def beyond(s: Any, v: Any) -> _Point:
            return np.logaddexp(math.log(kappa) + r * s, v), v

        def within(s: Any, v: Any) -> _Point:
            u = math.log(kappa) + r * s - np.logaddexp(0, -v)
            return u, u - np.logaddexp(0, v)

        degree = max(m + r * n for _, m, n in phase)
        return sum(
            count * _integral(term, phase, log, region, degree)
            for term in g
            for region, count in ((beyond, 1), (within, 0 if term[2] % 2 else 2))
            if count
        )


def _integral(
    term: Monomial,
    phase: Polynomial,
    log: float,
    region: _Map = lambda s, v: (v, v),
    degree: int = 0,
    fineness: float = 0.7,
) -> Value:
    """The trapezoid rule in logarithms, on the box that a coarse grid finds. `log` is ln x."""

    def heights(axes: Sequence[Any]) -> Any:
        s = axes[0][:, None]
        t, jacobian = region(s, axes[1][None, :])
        exponent = sum(c * np.exp(np.clip(log + m * s + n * t, -60, 60)) for c, m, n in phase)
        return (term[1] + 1) * s + term[2] * t + jacobian - exponent

    coarse = [np.linspace(-log - 2 * _DROP, top, 150) for top in (3, _DROP)]
    rough = heights(coarse)
    steps = [fineness / max(degree, *(m for _, m, _ in phase)), fineness / max(n for _, _, n in phase)]
    axes = []
    for axis, step, places in zip(coarse, steps, np.nonzero(rough > rough.max() - _DROP), strict=True):
        margin = axis[1] - axis[0]
        axes.append(np.arange(axis[places.min()] - margin, axis[places.max()] + 2 * margin, step))
    fine = heights(axes)
    scaled = np.exp(np.maximum(fine - fine.max(), -60)).sum() * math.prod(steps)
    return term[0] * float(scaled) * context(PRECISION).exp(float(fine.max()))


def _merged(*parts: Iterable[Monomial]) -> Polynomial:
    coefficients: Counter[tuple[int, int]] = Counter()
    for c, m, n in (term for part in parts for term in part):
        coefficients[m, n] += c
    return tuple((c, m, n) for (m, n), c in sorted(coefficients.items(), reverse=True) if c)


def _substituted(terms: Polynomial, kappa: int, r: int) -> Polynomial:
    """The polynomial with t + kappa s^r put for t."""
    return _merged(
        (c * math.comb(n, j) * kappa**j, m + r * j, n - j) for c, m, n in terms for j in range(n + 1)
    )


def _latex(terms: Polynomial, second: str = "t") -> str:
    return total((str(c), f"{power('s', m)} {power(second, n)}".strip()) for c, m, n in terms)


def _cross(a: Sequence[Any], b: Sequence[Any]) -> Any:
    return a[0] * b[1] - a[1] * b[0]


def _dot(weight: _Point, m: int, n: int) -> F:
    return F(weight[0] * m + weight[1] * n)


def _weights(phase: Polynomial) -> list[_Point]:
    """Each edge's weights. There are none unless the terms, in order, form a strictly convex polygon."""
    edges = [(a[1:], b[1:]) for a, b in pairwise(phase)]
    if any(a[0] <= b[0] or a[1] >= b[1] for a, b in edges):
        return []
    weights = [(F(b[1] - a[1], _cross(a, b)), F(a[0] - b[0], _cross(a, b))) for a, b in edges]
    return weights if all(_cross(w, later) < 0 for w, later in pairwise(weights)) else []


class Core(NamedTuple):
    term: ExactTerm
    gap: F  # the relative error is about x^(-gap)
    how: str


def core(monomial: Monomial, phase: Polynomial) -> Core:
    """The integral of one monomial."""
    (factor, a, b), weights = monomial, _weights(phase)
    e = a + 1, b + 1
    powers = [_dot(weight, *e) for weight in weights]
    mu = min(powers)
    edge, *other = (place for place, decay in enumerate(powers) if decay == mu)
    excesses = (_dot(weights[place], m, n) - 1 for place in (edge, *other) for _, m, n in phase)
    gap = min((step for step in (*excesses, *(decay - mu for decay in powers)) if step > 0), default=F(1))
    (c, *first), (d, *second) = phase[edge : edge + 2]
    if other:
        constant = gamma(mu) * raised(d, -mu) * abs(_cross(*weights[edge : edge + 2]))
        how = (
            f"The ray through ${e}$ meets the Newton polygon at the vertex ${tuple(second)}$, which gives a "
            "logarithm"
        )
        return Core(ExactTerm(constant * factor, -mu, 1), gap, f"{how} and the power $-{mu}$")
    area = _cross(first, second)
    alpha, beta = F(_cross(e, second), area), F(_cross(first, e), area)
    constant = gamma(alpha) * gamma(beta) * raised(c, -alpha) * raised(d, -beta) / area
    how = (
        f"The ray through ${e} = ({alpha}) {tuple(first)} + ({beta}) {tuple(second)}$ meets the Newton "
        "polygon on an edge. With its two terms as variables, the integral is a product with "
        rf"$\Gamma({alpha}) \Gamma({beta})$"
    )
    return Core(ExactTerm(constant * factor, -mu), gap, how)


def _reach(gap: F) -> int:
    return max(40, math.ceil(12 / gap))


def _draw_polygon(rng: random.Random) -> Polynomial | None:
    mixed = sorted(((rng.randint(1, 5), rng.randint(1, 5)) for _ in range(rng.randint(1, 2))), reverse=True)
    vertices = [(rng.randint(4, 10), 0), *mixed, (0, rng.randint(4, 10))]
    phase = tuple((rng.randint(1, 5), m, n) for m, n in vertices)
    return phase if _weights(phase) else None


def _draw_mixed(rng: random.Random, logs: int) -> Pair | None:
    phase, a, b = first_found(lambda: _draw_polygon(rng)), rng.randrange(5), rng.randrange(5)
    is_vertex = any(not _cross((a + 1, b + 1), (m, n)) for _, m, n in phase)
    return mixed(phase, a, b) if is_vertex == logs else None


def mixed(phase: Polynomial, a: int, b: int) -> Pair | None:
    g, (first, *inner, last) = (1, a, b), phase
    leading, standard = core(g, phase), core(g, (first, last)).term
    if leading.gap < _LEAST_GAP:
        return None
    pure = F(1, first[1]), F(1, last[2])
    lowest = min(_dot(pure, m, n) for _, m, n in inner)
    lift = math.ceil((F(9, 8) - lowest) / sum(pure))
    lifted = _merged((first, last), ((c, m + lift, n + lift) for c, m, n in inner))
    scales = rf"$s \sim x^{{-1/{first[1]}}}$ and $t \sim x^{{-1/{last[2]}}}$"
    working = (
        "The standard method drops the mixed terms and multiplies two Gamma integrals. It fails: on its "
        f"scales, {scales}, a mixed term is larger than those that are kept. {leading.how}:"
    )
    plain = f"On the scales {scales}, every mixed term is negligible. Two Gamma integrals are left:"
    return Pair(
        Solved(DoubleLaplace((g,), phase, _reach(leading.gap)), leading.term, standard, working),
        twin(DoubleLaplace((g,), lifted, _reach(lowest + lift * sum(pure) - 1)), standard, plain),
    )


def _draw_cancelled(rng: random.Random) -> Pair | None:
    phase, i, j = first_found(lambda: _draw_polygon(rng)), rng.randint(1, 3), rng.randint(1, 3)
    _, m, n = rng.choice(phase)
    a, b = rng.choice([(i + m - 1, j + n - 1), (rng.randrange(10), rng.randrange(10))])
    return cancelled(phase, i, j, (rng.choice(signed(3)), a, b))


def cancelled(phase: Polynomial, i: int, j: int, extra: Monomial) -> Pair | None:
    """The amplitude is `extra` plus the Jacobian of s^i t^j and the phase, which integrates to 0."""
    weights = _weights(phase)

    def decay(term: Monomial) -> F:
        return min(_dot(weight, term[1] + 1, term[2] + 1) for weight in weights)

    jacobian = [(c * (i * n - j * m), i + m - 1, j + n - 1) for c, m, n in phase]
    common = math.gcd(*(c for c, _, _ in jacobian))
    null = tuple((c // common, m, n) for c, m, n in jacobian)
    g, least = _merged(null, [extra]), min(map(decay, null))
    is_hidden = decay(extra) <= least + 1 and any(least < decay(term) <= decay(extra) for term in null)
    if not is_hidden or not all(c for c, _, _ in null) or len(g) < len(null):
        return None
    top, (c, m, n), *others = sorted(g, key=decay)
    changed = _merged([top, (c, m + 1, n + 1)], others)
    leading, standard = core(extra, phase), core(top, phase)
    gap = min(standard.gap, *(decay(term) - least for term in changed if term != top))
    if min(leading.gap, gap) < _LEAST_GAP:
        return None
    working = (
        f"The standard method takes a dominant term of the amplitude, such as ${_latex((top,))}$, and "
        f"fails: ${_latex(null)}$ is a multiple of the Jacobian of ${_latex(((1, i, j),))}$ and the phase. "
        f"That makes its integrand a divergence, and its integral exactly 0. Only ${_latex((extra,))}$ is "
        f"left. {leading.how}:"
    )
    plain = f"Of the amplitude's terms, ${_latex((top,))}$ alone gives the slowest decay. {standard.how}:"
    return Pair(
        Solved(DoubleLaplace(g, phase, _reach(leading.gap), null), leading.term, standard.term, working),
        twin(DoubleLaplace(changed, phase, _reach(gap)), standard.term, plain),
    )


def _draw_curved(rng: random.Random, side: int) -> Pair | None:
    (top, n), r = rng.choice([(4, 2), (4, 2), (6, 2), (6, 4)]), rng.randint(1, 3)
    m, a, b = rng.randint(1, 6), rng.randint(0, 5), rng.randint(0, 3)
    if top * r > 12 or m + n * r >= top * r or np.sign(n * (a + 1) - m * (b + 1)) != side:
        return None
    first = (rng.randint(1, 5), m + n * r + rng.randint(1, 5), 0)
    phase = (first, (rng.randint(1, 5), m, n), (rng.randint(1, 2), 0, top))
    return curved(phase, a, b, rng.randint(1, 3 if top == 4 else 2), r)


def curved(phase: Polynomial, a: int, b: int, kappa: int, r: int) -> Pair | None:
    """The phase and the amplitude s^a u^b are given in s and u = t - kappa s^r."""
    (_, far, _), (c, m, n), (_, _, top) = phase
    corner = F(1, m + n * r), F(r, m + n * r)
    lean, leading, (near, steep) = n * (a + 1) - m * (b + 1), core((1, a, b), phase), _weights(phase)
    mu, excess = _dot(corner, a + 1, b + 1), F(min(far, top * r), m + n * r) - 1
    if lean == 0:
        share = 1 + (-1) ** b * _cross(near, corner) / _cross(near, steep)
        answer, gap = leading.term.times(share), min(leading.gap, excess)
        how = (
            f"{leading.how}. The side $u < 0$ holds only part of its range, so the side $u > 0$ counts "
            f"${share}$ times"
        )
    elif lean < 0:
        answer, gap = leading.term, min(leading.gap, mu + leading.term.power)
        how = f"{leading.how}. There $|u|$ is far above ${power('s', r)}$, so only the side $u > 0$ counts"
    else:
        answer = ExactTerm(gamma(mu) * raised(c * kappa**n, -mu) * kappa ** (b + 1) / lean, -mu)
        gap = min(excess, _dot(steep, a + 1, b + 1) - mu)
        how = (
            f"The two sides cancel as far as both reach. Beyond that, the term ${_latex(phase[1:2], 'u')}$ "
            f"alone matters, and gives the power $-{mu}$"
        )
    # The twin's power of u is even, and its power of s so high that both sides of the curve are whole.
    least = max(a, m * (b // 2 * 2 + 1) // n)
    for even in ((1, least + more, b // 2 * 2) for more in range(4)):
        whole = core(even, phase)
        twin_gap = min(whole.gap, _dot(corner, even[1] + 1, even[2] + 1) + whole.term.power)
        if twin_gap >= _LEAST_GAP:
            break
    if min(gap, twin_gap) < _LEAST_GAP or (lean > 0 and b % 2 == 0):
        return None
    g, printed = _substituted(((1, a, b),), -kappa, r), _substituted(phase, -kappa, r)
    problem = DoubleLaplace(g, printed, _reach(gap), curve=(kappa, r))
    opening = (
        f"With $u = {_latex(((1, 0, 1), (-kappa, r, 0)))}$, the phase is ${_latex(phase, 'u')}$ and the "
        "amplitude"
    )
    working = (
        f"{opening} ${_latex(((1, a, b),), 'u')}$. The standard method lets $u$ run over the whole line, "
        f"and fails: the boundary $t = 0$ cuts off the side $u < 0$ where it matters. {how}:"
    )
    plain = (
        f"{opening} ${_latex((even,), 'u')}$. {whole.how}. There $|u|$ is far below ${power('s', r)}$, so "
        "both sides count:"
    )
    changed = replace(problem, amplitude=_substituted((even,), -kappa, r), reach=_reach(twin_gap))
    return Pair(
        Solved(problem, answer, leading.term.times(1 + (-1) ** b), working),
        twin(changed, whole.term.times(2), plain),
    )


def _draw(rng: random.Random, depth: int) -> Pair | None:
    if depth == 2:
        return _draw_cancelled(rng)
    case = rng.choice((0, 1) if depth == 1 else (-1, 0, 0, 1, 1))
    return first_found(lambda: (_draw_mixed if depth == 1 else _draw_curved)(rng, case))


FAMILY = DeepFamily(
    DoubleLaplace,
    _draw,
    about="Give the leading term of a double Laplace integral with a degenerate polynomial phase.",
    traps=("mixed terms that decide", "an exact cancellation", "a hidden curve that the boundary cuts"),
    capacity=(200_000, 200_000, 25_000),
)
