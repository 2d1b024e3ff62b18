"""How and where the solution of y''' = F(x, y, y', y'') blows up."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ....answers.latex import algebra, tree
from ....answers.latex.limits import Undefined
from ....answers.latex.tree import Node
from ...numerics.formulas import compiled

STATE = ("x", "y", "y'", "y''")
HORIZON = 60.0  # how far a blow-up is looked for
_CLOSEST = 1e-6  # distance from the blow-up point at which integration stops
_MAX_EVALUATIONS = 400_000


@dataclass(frozen=True)
class Balance:
    """y''' = strength (the `derivative`-th derivative of y)^power, the term that drives the blow-up.

    Its solution is amplitude s^exponent, with s the distance to the blow-up point.
    """

    derivative: int
    power: int
    strength: Fraction

    @property
    def exponent(self) -> Fraction:
        return self.derivative - Fraction(3 - self.derivative, self.power - 1)

    @property
    def sign_is_free(self) -> bool:
        return self.power % 2 == 1

    @property
    def _descent(self) -> Fraction:
        """The driving derivative of s^exponent, over its own power of s."""
        return math.prod((j - self.exponent for j in range(self.derivative)), start=Fraction(1))

    @property
    def amplitude_power(self) -> Fraction:
        """The amplitude, raised to power - 1."""
        third = math.prod((j - self.exponent for j in range(3)), start=Fraction(1))
        return third / (self.strength * self._descent**self.power)

    def amplitude(self, direction: int = 1) -> float:
        """`direction` is the sign of the driving derivative, where the equation leaves it free."""
        sign = direction * self._descent if self.sign_is_free else self.amplitude_power
        return math.copysign(float(abs(self.amplitude_power)) ** (1 / (self.power - 1)), sign)

    def driver(self, distance: float, direction: int = 1) -> float:
        """The driving derivative at this distance from the blow-up point."""
        growth = float(self.exponent - self.derivative)
        return float(self.amplitude(direction) * float(self._descent) * distance**growth)


def dominant_balance(right_side: Node) -> Balance:
    """The one nonlinear term that outgrows all others. Raises Undefined if there is none."""
    nonlinear = []
    for term in algebra.terms(right_side):
        for name in tree.variables(term) - {"x"}:
            power, coefficient = algebra.monomial(term, name)
            if tree.variables(coefficient) - {"x"}:
                raise Undefined("a term multiplies two derivatives")
            if power > 1:
                nonlinear.append(Balance(STATE.index(name) - 1, power, algebra.exact(coefficient)))
    for balance in nonlinear:
        p = balance.exponent
        others = [other for other in nonlinear if other is not balance]
        is_singular = p < 0 or p.denominator > 1
        if is_singular and all(
            other.power * min(p - other.derivative, Fraction(0)) > p - 3 for other in others
        ):
            if balance.amplitude_power > 0 or not balance.sign_is_free:
                return balance
    raise Undefined("no single term drives a blow-up of power form")


def first_pole(right_side: Node) -> float | None:
    """The least positive x, up to the horizon, at which a coefficient is infinite."""
    from scipy.optimize import minimize_scalar

    grid = np.linspace(0, HORIZON, 30_001)
    poles = []
    for denominator in _denominators(right_side):
        with np.errstate(all="ignore"):
            size = np.abs(compiled(denominator, ("x",), np)((grid,)))
        at = compiled(denominator, ("x",))
        inner, beside = size[1:-1], np.maximum(size[:-2], size[2:])
        # A zero need not change sign, as in sin x + 1, so look at every dip.
        for dip in np.flatnonzero((inner < size[:-2]) & (inner <= size[2:]) & (inner < 0.6 * beside)):
            centre = grid[dip + 1]
            minimum = minimize_scalar(
                lambda step, at=at, centre=centre: abs(at((centre + step,))),
                bounds=(-grid[1], grid[1]),
                options={"xatol": 1e-13},
            )
            if minimum.fun < 1e-4 * beside[dip]:
                poles.append(float(centre + minimum.x))
                break
    return min(poles, default=None)


def _denominators(node: Node) -> list[Node]:
    if node.op == "inv" or (node.op == "pow" and node.args[1].op == "neg" and node.args[0].value != "e"):
        return [node.args[0]] if tree.variables(node.args[0]) == {"x"} else []
    if node.op == "call" and node.value == "tan":
        return [tree.call("cos", *node.args)]
    return [denominator for arg in node.args for denominator in _denominators(arg)]


@dataclass(frozen=True)
class BlowUp:
    point: float
    direction: int
    end: float  # where integration stopped
    state: Callable[[float], Any]  # y, y' and y'' at any x up to there


class _GaveUp(Exception):
    pass


def find_blow_up(
    right_side: Node, initial: Sequence[Fraction], balance: Balance, end: float
) -> BlowUp | None:
    """Integrate until the driving derivative shows that the blow-up is at hand."""
    from scipy.integrate import solve_ivp

    third = compiled(right_side, STATE)
    threshold = abs(balance.driver(_CLOSEST))
    evaluations = 0

    def slope(x: float, y: Any) -> tuple[float, float, float]:
        nonlocal evaluations
        evaluations += 1
        if evaluations > _MAX_EVALUATIONS:
            raise _GaveUp
        state = (float(x), *y.tolist())  # plain floats are several times quicker than NumPy's
        try:
            return state[2], state[3], third(state)
        except ArithmeticError:  # a trial step went too far, and the solver will shorten it
            return state[2], state[3], math.inf

    def near(x: float, y: Any) -> float:
        return float(abs(y[balance.derivative]) - threshold)

    near.terminal = True  # type: ignore[attr-defined]
    try:
        with np.errstate(all="ignore"):
            start = [float(value) for value in initial]
            run = solve_ivp(
                slope, (0, end), start, "DOP853", events=near, dense_output=True, rtol=1e-10, atol=1e-12
            )
    except _GaveUp:
        return None
    if run.status != 1:
        return None
    stop = float(run.t[-1])
    return BlowUp(stop + _CLOSEST, 1 if run.y[balance.derivative, -1] > 0 else -1, stop, run.sol)


def departure(right_side: Node, initial: Sequence[Fraction], x: float) -> float:
    """y(x) less the quadratic that the initial values give, to full relative accuracy."""
    from scipy.integrate import solve_ivp

    third = compiled(right_side, STATE)
    y0, y1, y2 = map(float, initial)

    def slope(t: float, z: Any) -> tuple[float, float, float]:
        return z[1], z[2], third((t, y0 + y1 * t + y2 * t * t / 2 + z[0], y1 + y2 * t + z[1], y2 + z[2]))

    return float(
        solve_ivp(slope, (0, x), [0, 0, 0], "DOP853", rtol=1e-9, atol=1e-14, max_step=x / 4).y[0, -1]
    )
