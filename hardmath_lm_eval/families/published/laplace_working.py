"""The worked solution of a generated Laplace integral, whose two functions are sums over one basis."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from math import gamma, pi, sqrt

from ...answers.latex import algebra, tree
from ...answers.latex.tree import Node
from ..numerics import formulas
from ..numerics.formulas import compiled, decimal, power, total

Sum = list[tuple[Fraction, str]]  # each term's coefficient and function
BASIS: dict[str, tuple[int, str]] = {  # each function with its derivative
    "": (0, ""),
    "t": (1, ""),
    "t^{2}": (2, "t"),
    "t^{3}": (3, "t^{2}"),
    r"\sin(t)": (1, r"\cos(t)"),
    r"\cos(t)": (-1, r"\sin(t)"),
    "t^{4}": (4, "t^{3}"),
    "t^{5}": (5, "t^{4}"),
    r"\arctan(t)": (1, r"\frac{1}{1 + t^{2}}"),
}
_DERIVATIVES = BASIS | {r"\frac{1}{1 + t^{2}}": (-2, r"\frac{t}{(1 + t^{2})^{2}}")}
_SAMPLES = 5  # of the slope, which show its sign


@cache
def _node(function: str) -> Node:
    return formulas.read_formula(function or "1")


def _as_sum(node: Node) -> Sum:
    factors = algebra.factors(node)
    scale = algebra.exact(
        tree.times(tree.number(1), *(factor for factor in factors if not tree.variables(factor)))
    )
    varying = next((factor for factor in factors if tree.variables(factor)), _node(""))
    if varying.op == "add":
        return [(scale * size, function) for term in varying.args for size, function in _as_sum(term)]
    return [(scale, next(function for function in BASIS if _node(function) == varying))]


def _derivative(terms: Sum) -> Sum:
    return [(size * _DERIVATIVES[function][0], _DERIVATIVES[function][1]) for size, function in terms]


def _written(terms: Sum) -> str:
    return total((decimal(float(size)), function) for size, function in terms)


def _function(terms: Sum) -> Callable[[float], float]:
    parts = [(float(size), compiled(_node(function), ("t",))) for size, function in terms]
    return lambda t: round(sum(size * part((t,)) for size, part in parts), 12)


def _values(name: str, terms: Sum, places: Sequence[float], digits: int = 6) -> str:
    at = _function(terms)
    return ", ".join(rf"${name}({decimal(t)}) \approx {decimal(at(t), digits)}$" for t in places)


def _inner_maximum(slope: Sum, place: float) -> str:
    """Found as one would by hand, from the nearest tenth at which the phase bends about as much."""
    first, second = _function(slope), _function(_derivative(slope))
    starts = (round(place, digits) for digits in range(1, 7))
    path = [next((t for t in starts if abs(second(t) - second(place)) < -second(place) / 2), place)]
    while abs(path[-1] - place) > 1e-6 * abs(place) + 1e-9 and len(path) < 8:
        path.append(path[-1] - first(path[-1]) / second(path[-1]))
    opening = r"$\phi'$ falls through 0"
    if len(path) == 1:
        return rf"{opening} at $t = {decimal(place)}$, which is a local maximum."
    steps = ", ".join(f"${decimal(t)}$" for t in [*path[1:-1], place])
    return (
        rf"{opening} near ${decimal(path[0])}$, so a local maximum lies there. Newton's steps "
        rf"$t \to t - \phi'/\phi''$ give {steps}."
    )


def _vanishing(weight: Sequence[float], phase: Sequence[float], is_inside: bool) -> str:
    """Where g is 0 at the peak, the first terms of both series decide."""
    k, m = (
        next(n for n in range(1, len(coefficients)) if abs(coefficients[n]) > 1e-9)
        for coefficients in (weight, phase)
    )
    g, fall, decay = decimal(weight[k]), decimal(-phase[m]), Fraction(k + 1, m)
    sides, each_side = (r"2 \cdot ", ", once for each side") if is_inside else ("", "")
    factor = (2 if is_inside else 1) * weight[k] * gamma(decay) / (m * (-phase[m]) ** float(decay))
    return (
        r"There $g$ is 0, so the usual formula fails. At a distance $u$ from $t_0$, the Taylor series begin "
        rf"$g \approx {total([(g, power('u', k))])}$ and $\phi \approx \phi(t_0) - "
        f"{total([(fall, power('u', m))])}$."
        "\n"
        rf"Put $v = {fall} x {power('u', m)}$, which turns the integral over $u$ into a Gamma function"
        f"{each_side}. "
        rf"The factor before ${power('x', -decay)} e^{{x \phi(t_0)}}$ is ${sides}\frac{{{g} \cdot "
        rf"\Gamma({decay})}}{{{m} \cdot {fall}^{{{decay}}}}} \approx {decimal(factor)}$."
    )


def steps(
    weight: Node,
    phase: Node,
    low: float,
    high: float,
    places: Sequence[float],
    series: Sequence[Sequence[float]],
) -> str:
    """`places` are the two ends and each maximum between them, the highest first.

    `series` are those of the weight and the phase there, in the distance into the range.
    """
    g, phi, top = _as_sum(weight), _as_sum(phase), places[0]
    slope, inner = _derivative(phi), sorted(place for place in places if low < place < high)
    grid = [round(low + (high - low) * k / (_SAMPLES - 1), 3) for k in range(_SAMPLES)]
    lines = [
        rf"The integrand is $g(t) e^{{x \phi(t)}}$, with $g(t) = {_written(g)}$ and $\phi(t) = "
        f"{_written(phi)}$. For "
        r"large $x$, all but the neighbourhood of the highest point of $\phi$ is exponentially smaller.",
        rf"Its slope is $\phi'(t) = {_written(slope)}$. Across the range: "
        + _values(r"\phi'", slope, grid, 3)
        + ".",
    ]
    if inner:
        lines.append(rf"Also $\phi''(t) = {_written(_derivative(slope))}$.")
        lines += [_inner_maximum(slope, place) for place in inner]
    else:
        lines.append("It never falls through 0, so there is no maximum inside.")
    heights = _values(r"\phi", phi, sorted(places))
    lines.append(f"Compare the heights: {heights}. The highest is at $t_0 = {decimal(top)}$.")
    if not (size := _function(g)(top)):
        return "\n".join([*lines, _vanishing(series[0], series[1], top in inner)])
    lines.append(
        "There $g$ hardly varies over the peak, so it is taken out of the integral: "
        f"{_values('g', g, [top])}."
    )
    if top in inner:
        bend = -_function(_derivative(slope))(top)
        lines += [
            "At $t_0$ the slope is 0 and " + _values(r"\phi''", _derivative(slope), [top]) + ", so "
            rf"$\phi \approx \phi(t_0) - {decimal(bend)} (t - t_0)^{{2}} / 2$. The peak is a narrow "
            "Gaussian, whose "
            rf"integral is $\sqrt{{2 \pi / ({decimal(bend)} x)}}$.",
            rf"The factor before $x^{{-1/2}} e^{{x \phi(t_0)}}$ is ${decimal(size)} \cdot \sqrt{{2 \pi / "
            rf"{decimal(bend)}}} \approx {decimal(size * sqrt(2 * pi / bend))}$.",
        ]
    else:
        fall = abs(_function(slope)(top))
        lines += [
            "It is an end of the range, with "
            + _values(r"\phi'", slope, [top])
            + ". At a distance $u$ from it, "
            rf"$\phi \approx \phi(t_0) - {decimal(fall)} u$, and $\int_0^\infty e^{{-{decimal(fall)} x u}} "
            "du = "
            rf"\frac{{1}}{{{decimal(fall)} x}}$.",
            r"The factor before $x^{-1} e^{x \phi(t_0)}$ is "
            rf"$\frac{{{decimal(size)}}}{{{decimal(fall)}}} \approx "
            f"{decimal(size / fall)}$.",
        ]
    return "\n".join(lines)
