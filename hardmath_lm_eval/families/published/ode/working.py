"""The steps of a generated ODE's worked solution. Its blow-up is driven by a power of y'."""

from collections.abc import Sequence
from fractions import Fraction

from ....answers.latex import algebra
from ....answers.latex.tree import Node
from ...numerics.formulas import compiled, decimal, fraction, power, total
from .blow_up import STATE, Balance
from .taylor import solution_series

State = tuple[float, ...]  # x, y and three derivatives
_STEP_SIZES = (0.25, 0.1)
_MOST_STEPS = 16  # that anyone would take by hand


def near_zero(right_side: Node, initial: Sequence[Fraction], series: str) -> str:
    values = [6 * solution_series(term, initial, 3)[3] for term in algebra.terms(right_side)]
    each = " + ".join(map(fraction, values)).replace("+ -", "- ")
    return (
        "Near 0 the solution is smooth, so it has a Taylor series. The equation gives the third derivative: "
        "with "
        f"$x = 0$ and the initial values, term by term, $y'''(0) = {each} = {fraction(sum(values))}$.\n"
        r"The series $y(0) + y'(0) x + \frac{y''(0)}{2} x^{2} + \frac{y'''(0)}{6} x^{3}$ is therefore "
        rf"$y \approx {series}$."
    )


def dominant_balance(balance: Balance) -> str:
    k, p = balance.power, balance.exponent
    driver = total([(fraction(balance.strength), power("y'", k))])
    slope, third = (total([(fraction(size), "A")]) for size in (-p, -p * (p - 1) * (p - 2)))
    return (
        f"The term ${driver}$ feeds on itself, and drives $y'$ to infinity at a finite point $x^*$. Suppose "
        "that "
        rf"it outgrows the rest there: $y''' \approx {driver}$."
        "\n"
        "Put $s = x^* - x$ and try $y = C + A s^{p}$. Each derivative in $x$ brings a minus sign, so "
        "$y' = -p A s^{p - 1}$ and $y''' = -p (p - 1) (p - 2) A s^{p - 3}$.\n"
        f"Equal powers of $s$ need $p - 3 = {k} (p - 1)$, so $p = {fraction(p)}$."
        f"{' Then $y$ itself diverges, and $C$ is negligible.' if p < 0 else ''}\n"
        f"Check: the terms kept grow as ${power('s', p - 3)}$. The others have bounded coefficients, and "
        "grow at "
        f"most as $y''$ does, as ${power('s', p - 2)}$. So they were rightly dropped.\n"
        rf"Equal coefficients need ${third} = {fraction(balance.strength)} \left({slope}\right)^{{{k}}}$, so "
        f"${power('A', k - 1)} = {fraction(balance.amplitude_power)}$."
    )


def _runaway(right_side: Node, initial: Sequence[Fraction], size: float) -> list[State]:
    """Taylor steps, until the three derivatives have one sign and the slope is large; else none."""
    third = compiled(right_side, STATE)
    x, (y, slope, bend) = 0.0, map(float, initial)
    path: list[State] = []
    while len(path) <= _MOST_STEPS and abs(slope) < 1e6:
        jerk = third((x, y, slope, bend))
        path.append((x, y, slope, bend, jerk))
        if abs(slope) >= 1 and slope * bend >= 0 and slope * jerk > 0:
            return path
        y += size * slope + size**2 * bend / 2
        slope += size * bend + size**2 * jerk / 2
        x, bend = x + size, bend + size * jerk
    return []


def _direction(right_side: Node, initial: Sequence[Fraction], direction: int) -> str:
    """An odd power pushes y' away from 0 on either side, so the start decides where it goes."""
    side = "positive" if direction > 0 else "negative"
    for size in _STEP_SIZES:
        if not (path := _runaway(right_side, initial, size)) or path[-1][2] * direction < 0:
            continue
        ending = f"$y'$ is {side} and moves away from 0 ever faster, and the odd power pushes it on."
        if len(path) == 1:
            return f"Already at $x = 0$, {ending}"
        rows = "; ".join(f"$({', '.join(decimal(value, 4) for value in state)})$" for state in path)
        return (
            f"At first the other terms hold $y'$ back, so follow it by Taylor steps of {size}. The values of "
            f"$(x, y, y', y'', y''')$ are roughly {rows}. By then {ending}"
        )
    return f"The start is too finely balanced for a few steps by hand. Followed closely, $y'$ ends {side}."


def amplitude(right_side: Node, initial: Sequence[Fraction], balance: Balance, direction: int) -> str:
    estimate = rf"$A \approx {decimal(balance.amplitude(direction))}$"
    if not balance.sign_is_free:
        return f"Its only real root is {estimate}."
    return (
        f"That leaves the sign open. {_direction(right_side, initial, direction)} Since $y'$ has the sign of "
        f"$-p A$, {estimate}."
    )
