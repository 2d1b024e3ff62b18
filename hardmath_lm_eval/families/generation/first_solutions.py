"""The worked solutions of version 1 of the tasks. They were released, so their text never changes."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from ..numerics.formulas import decimal, fraction, power, total
from ..problem import Problem
from ..published.integral import Integral
from ..published.laplace import Laplace
from ..published.nondim import NondimNumeric, NondimSymbolic
from ..published.ode import Ode, blow_up
from ..published.root_corrections import RootCorrections
from ..published.roots import Roots

_EPSILON = r"\epsilon"


def _nondim_symbolic(problem: NondimSymbolic) -> str:
    first, second, constant = problem.written_coefficients()
    return (
        f"Put $x = s y$ and divide by ${constant}$, which makes the last term 1. The middle term "
        rf"has coefficient 1 when ${second} {power('s', problem.m)} = {constant}$, so "
        rf"$s = {power(f'({constant} / ({second}))', Fraction(1, problem.m))}$. What is left before "
        rf"${power('y', problem.n)}$ is ${first} {power('s', problem.n)} / ({constant})$:"
    )


def _nondim_numeric(problem: NondimNumeric) -> str:
    sizes = [abs(Fraction(value)) for value in problem.coefficients]
    first, second, constant = map(fraction, sizes)
    scale = decimal(float(sizes[2] / sizes[1]) ** (1 / problem.m))
    return (
        f"Put $x = s y$ and divide by ${constant}$, which gives the last term size 1. The middle term "
        rf"has size 1 when ${second} {power('s', problem.m)} = {constant}$, so $s = {scale}$. The size of "
        f"what stands before ${power('y', problem.n)}$ is then ${first} {power('s', problem.n)} / "
        f"{constant}$:"
    )


def _roots(problem: Roots) -> str:
    lines = ["At a root, two terms nearly cancel while the third is much smaller."]
    terms = problem.written_terms()
    for balance, left_out in zip(problem.balances(), (0, 2, 1), strict=True):
        pair = total(term for place, term in enumerate(terms) if place != left_out)
        side = total([(fraction(balance.value), power(_EPSILON, balance.exponent * balance.many))])
        lines.append(
            f"${pair} = 0$ gives ${power('x', balance.many)} = {side}$, with {balance.many} non-zero "
            f"root{'s' * (balance.many > 1)}. There the third term is smaller by a factor of order "
            rf"${power(_EPSILON, balance.step)}$, so this balance holds for {balance.regime} $\epsilon$."
        )
    return "\n".join([*lines, f"That makes {problem.n} roots in each regime."])


def _root_corrections(problem: RootCorrections) -> str:
    lines = [_roots(problem), "Now write a root as $x u$, with $x$ its leading term, and expand $u$."]
    for balance in problem.balances():
        powers = " ".join([power(r"\epsilon", balance.shift), power("x", balance.degree)])
        small = total([(fraction(balance.weight), powers.strip())])
        factors = [(fraction(balance.factor(k)), power("t", k)) for k in range(1, problem.order + 1)]
        lines.append(
            f"With $t = {small}$ the equation reads ${power('u', balance.many)} = 1 + t "
            rf"{power('u', balance.degree)}$, so $u \approx {total([('1', ''), *factors])}$."
        )
    return "\n".join([*lines, "These are the three balances in turn. Multiplying out:"])


def _integral(problem: Integral) -> str:
    lines = [
        r"The integrand has height $1/\epsilon$ and falls off where the polynomial reaches $\epsilon$. "
        r"If one term $c x^d$ rules there, putting $x = (\epsilon/c)^{1/d} u$ gives "
        r"$I \approx \frac{\pi/d}{\sin(\pi/d)} c^{-1/d} \epsilon^{1/d - 1}$."
    ]
    reasons = {
        "small": (r"For small $\epsilon$ the peak is narrow, and the lowest term rules", problem.terms[0]),
        "middle": ("Once the peak is much wider than 1, the highest term rules", problem.terms[-1]),
    }
    for regime in problem.regimes[:-1]:
        reason, (degree, value) = reasons[regime]
        factor = decimal(problem.truth[regime].coefficient)
        if degree == 1:
            lines.append(
                rf"{reason}. It is linear, so the integral over $u$ diverges and that formula fails. "
                r"Instead $\int_0^w dx / (\epsilon + c x) = \ln(1 + c w / \epsilon) / c$, which is "
                rf"$\ln(1/\epsilon) / c$ to leading order for any fixed $w$: $c = {fraction(value)}$ "
                f"gives the factor ${factor}$."
            )
            continue
        lines.append(f"{reason}: $c = {fraction(value)}$ and $d = {degree}$ give the factor ${factor}$.")
    lines.append(
        rf"For very large $\epsilon$ the integrand is flat over the range, whose length is {problem.length}."
    )
    return "\n".join(lines)


def _laplace(problem: Laplace) -> str:
    peak = problem.truth
    weight = problem.taylor(problem.weight, Fraction(peak.place), 1, 0)[0]
    _, slope, bend = problem.taylor(problem.phase, Fraction(peak.place), 1, 2)
    opening = (
        r"Write the integrand as $g(t) e^{x \phi(t)}$. For large $x$ only the neighbourhood of the "
        rf"highest point of $\phi$ counts. That is $t_0 = {decimal(peak.place)}$, where "
        rf"$\phi = {decimal(peak.rate)}$ and $g = {decimal(weight)}$."
    )
    if peak.interior:
        return (
            rf"{opening} It lies inside the range, with $\phi'' = {decimal(2 * bend)}$, so the peak is a "
            r"Gaussian and $I \approx g \sqrt{2 \pi / (x |\phi''|)} \, e^{x \phi}$:"
        )
    return (
        rf"{opening} It is an end of the range, with slope $\phi' = {decimal(slope)}$, so the integrand "
        r"decays exponentially from there and $I \approx g e^{x \phi} / (x |\phi'|)$:"
    )


def _ode(problem: Ode) -> str:
    truth, balance = problem.truth, problem.balance
    driver = total(
        [(fraction(balance.strength), power(blow_up.STATE[balance.derivative + 1], balance.power))]
    )
    sign = " The sign follows from the direction of the blow-up." * balance.sign_is_free
    return (
        f"At $x = 0$ the equation gives $y'''(0) = {fraction(6 * Fraction(truth.series[3]))}$. With the "
        rf"initial values, the Taylor series begins $y \approx {problem.written_series()}$."
        f"\nNear the blow-up point $x^*$ the nonlinear term outgrows the rest: $y''' \\approx {driver}$. "
        f"Put $s = x^* - x$ and try $A s^p$ for the singular part. Equal powers of $s$ need "
        f"$p = {fraction(truth.exponent)}$, and equal coefficients need "
        f"${power('A', balance.power - 1)} = {fraction(balance.amplitude_power)}$, "
        f"so $A = {decimal(truth.amplitude)}$.{sign}\n"
        rf"Numerical integration places $x^*$ at about ${decimal(truth.point or 0, 4)}$."
    )


_WORKING: dict[str, Callable[[Any], str]] = {
    "nondim_symbolic": _nondim_symbolic,
    "nondim_numeric": _nondim_numeric,
    "roots": _roots,
    "root_corrections": _root_corrections,
    "integral": _integral,
    "laplace": _laplace,
    "ode": _ode,
}


def first_solution(problem: Problem[Any]) -> str:
    """A family that came later has only today's."""
    if problem.family not in _WORKING:
        return problem.solution()
    return f"{_WORKING[problem.family](problem)}\n\\[\\boxed{{{problem.answer()}}}\\]"
