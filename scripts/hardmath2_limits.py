"""Verify HARDMath2's expansions by quadrature, by integrating the ODE, or by marching the PDE.

For each problem it prints what our answer leaves of the computed truth, relative to the answer's last term,
ever further into the limit. A right answer's figures fall to 0, or to the rounding of its decimals.
The other PDEs need no script: their checker puts our answer into the equation.
"""

import sys
from collections.abc import Iterator

import mpmath as mp
import numpy as np
import sympy
from mpmath import cos, exp, log, pi, quad, sin, sqrt
from scipy import sparse
from scipy.integrate import quad as integrate
from scipy.integrate import solve_ivp

from hardmath_lm_eval.answers.latex import algebra
from hardmath_lm_eval.answers.latex.evaluate import Evaluator
from hardmath_lm_eval.answers.latex.limits import Budget
from hardmath_lm_eval.families.hardmath2 import checker_for

mp.mp.dps = 40
Samples = Iterator[tuple[dict[str, float], float]]  # a point, and the truth there


def peaked(integrand, width, low, high, *peaks):
    """An integral, split ever more finely towards each peak."""
    cuts = {peak + side * width * 4**n for peak in peaks for side in (-1, 0, 1) for n in range(-2, 5)}
    return quad(integrand, [low, *sorted(cut for cut in cuts if low < cut < high), high])


def tail(integrand, x, width):
    return integrand(x) * peaked(lambda t: integrand(t) / integrand(x), width, x, x + 200 * width, x)


def oscillating(x):
    """The integral of ln(x t^2) cos(t^3) from 1 to x, with both ends on rays where e^(i t^3) decays."""

    def to_infinity(end):
        def integrand(p):
            t = mp.cbrt(end**3 + 1j * p)
            return log(x * t**2) * exp(1j * end**3 - p) * 1j / (3 * t**2)

        return quad(integrand, [0, 1, 10, 100])

    return (to_infinity(1) - to_infinity(x)).real


def binet(t):
    with mp.workdps(150):
        return 1 / mp.expm1(t) - 1 / t + 0.5


def polynomial(terms, power):
    return lambda eps: quad(lambda x: (1 + terms(x) / eps) ** -power, range(11)) * eps**-power


LARGE = (10, 100, 1000)
SMALL = (0.1, 0.01, 0.001)
STEEP = polynomial(lambda x: 9 * x**5 + x**11, mp.mpf(13) / 7)
# The values of the variable, and the integral as a function of it.
INTEGRALS = {
    "integrals/0": (
        (1e3, 1e5, 1e7),
        lambda e: peaked(lambda x: exp(-x - e * sin(x) ** 2 / (1 + x**4)) / (1 + x**2), e**-0.5, 0, 5, 0, pi),
    ),
    "integrals/1": (SMALL, lambda x: quad(lambda t: exp(-x * t) / (1 + t**2), [0, 1])),
    "integrals/2": (
        LARGE,
        lambda x: peaked(
            lambda t: 85 / (t**6 - t) * exp(-x * (log(t - 1) ** 2 + cos(pi * t / 2) + 1)),
            x**-0.5,
            1.001,
            50,
            2,
        ),
    ),
    "integrals/3": (SMALL, lambda x: quad(lambda t: cos(x * t), [x, 1])),
    "integrals/4": (LARGE, lambda x: tail(lambda t: exp(-0.5 * t**2.5), x, x**-1.5)),
    "integrals/5": (
        (200, 2000),
        lambda x: exp(-x) * quad(lambda p: exp(x - x * mp.cosh(p)) / mp.cosh(p), [0, 1]),
    ),
    "integrals/6": ((1e3, 1e10, 1e50), lambda x: peaked(lambda p: exp(-p) / log(p / x), 1, 0, 200, 0) / x),
    "integrals/7": ((1e9, 1e11, 1e13), polynomial(lambda x: 4 * x**3 + 2 * x**9, 1.5)),
    "integrals/8": (LARGE, lambda x: -peaked(lambda t: binet(t) * exp(-x * t), 1 / x, 0, 200 / x, 0)),
    "integrals/9": ((1e11, 1e13, 1e15), STEEP),
    "integrals/10": ((1e6,), STEEP),
    "integrals/11": (
        LARGE,
        lambda x: (
            exp(-9 * x)
            * peaked(
                lambda t: (cos(t**2) + 5 + 2 * t**3) * exp(-x * (2 * exp(t) - 2 + sin(t))), 1 / x, 0, 3, 0
            )
        ),
    ),
    "integrals/12": (
        LARGE,
        lambda x: peaked(lambda t: t ** (x - 1) * exp(-t) / (t + x), x**0.5, 0, 20 * x, x),
    ),
    "integrals/13": (
        LARGE,
        lambda x: peaked(lambda t: sqrt(sin(t)) * exp(-((x * t) ** 2)), 1 / x, 0, pi / 4, 0),
    ),
    "asympytotic_series/0": ((2, 4, 8), lambda x: tail(lambda t: t**4 * exp(-3 * t**4), x, x**-3 / 12)),
    "asympytotic_series/1": (
        (3, 10, 100),
        lambda x: quad(lambda t: cos(t) / sqrt(x * sin(t) + log(1 + t**2)), [0, pi / 2]),
    ),
    "asympytotic_series/2": (
        LARGE,
        lambda x: peaked(
            lambda t: exp(-x * (mp.tan(t) - t**3 / 6)) * sqrt(1 + sin(t) ** 2), 1 / x, 0, pi / 4, 0
        ),
    ),
    "asympytotic_series/3": (LARGE, mp.si),
    "asympytotic_series/4": (LARGE, lambda x: tail(lambda t: exp(-(t**2)) / (1 + t**5), x, 1 / x)),
    "asympytotic_series/5": ((10, 100, 1e4), oscillating),
}


def by_quadrature(name, places, integral) -> Samples:
    variable = checker_for(f"hardmath2/{name}").variables[0]
    for place in map(mp.mpf, places):
        yield {variable: place, "a": 0.5, "b": 2.5}, integral(place)


def ode(highest, start, values, places, method="DOP853") -> Samples:
    """The highest derivative is a function of x and the lower ones."""
    solution = solve_ivp(
        lambda x, y: [*y[1:], highest(x, *y)],
        (start, max(places)),
        values,
        method,
        dense_output=True,
        rtol=1e-9,
        atol=1e-14,
    )
    for x in places:
        yield {"x": x}, solution.sol(x)[0]


def march(rate, grid, initial, times, boundary=None, events=None):
    """The method of lines. The left end is held at boundary(t), or else is a mirror. The right end is 0."""
    before, after = np.diff(grid, prepend=-grid[1])[:-1], np.diff(grid)

    def slopes(t, u):
        padded = np.concatenate([u[1:2], u, [0]])
        if boundary:
            padded[1] = boundary(t)
        left, right = np.diff(padded)[:-1] / before, np.diff(padded)[1:] / after
        return rate(t, padded[1:-1], (left + right) / 2, 2 * (right - left) / (before + after))

    pattern = sparse.diags([1.0, 1.0, 1.0], [-1, 0, 1], (len(after),) * 2)
    return solve_ivp(
        slopes,
        (0, times[-1]),
        initial[:-1],
        "BDF",
        times,
        True,
        events,
        jac_sparsity=pattern,
        rtol=1e-8,
        atol=1e-13,
    )


def half_line(rate, boundary, places) -> Samples:
    grid = np.sinh(np.linspace(0, 12, 600)) / 2
    solution = march(rate, grid, 0 * grid, [t for _, t in places], boundary)
    for (x, t), u in zip(places, solution.y.T, strict=True):
        yield {"x": x, "t": t}, np.interp(x, grid[:-1], u)


def decaying_bump() -> Samples:
    """The unknown is u e^t."""
    grid = np.sinh(np.linspace(0, 6, 1201)) * 3 / np.sinh(1.0025)
    times = [10, 100, 1000, 10_000]
    solution = march(lambda t, u, _, u_xx: u_xx + np.exp(-t) * u**2, grid, 0.1 * (grid < 3), times)
    for t, height in zip(times, solution.y[0], strict=True):
        yield {"x": 0, "t": t}, height * exp(-t)


def blow_up(power) -> Samples:
    """Time is counted back from the blow-up, which the question puts at t = 0.5."""
    grid = np.sinh(np.linspace(0, 12, 200)) * 2 / np.sinh(12)

    def nearly_there(t, u):
        return np.pi / 2 - 1e-5 - u[0]

    nearly_there.terminal = True
    solution = march(
        lambda t, u, _, u2: u**power * u2 + np.tan(u), grid, 1 + 0 * grid, [1], events=nearly_there
    )
    for left in (1e-3, 1e-5, 1e-7):
        yield {"x": 0, "t": 0.5 - left}, solution.sol(solution.t_events[0][0] - left)[0]


def spreading() -> Samples:
    grid = np.linspace(0, 30, 601)
    times = [1, 30, 1000]
    initial = 6 / np.sqrt(np.pi) * np.exp(-(grid**2))
    # As u_t = (u^3)_xx / 3, the equation keeps its mass on the grid.
    laplacian = sparse.diags([1.0, -2.0, 1.0], [-1, 0, 1], (601, 601)).tolil()
    laplacian[0, 1] = 2
    laplacian = laplacian.tocsr() / grid[1] ** 2
    solution = solve_ivp(
        lambda t, u: laplacian @ u**3 / 3, (0, 1000), initial, "BDF", times, jac_sparsity=laplacian, rtol=1e-5
    )
    for t, u in zip(times, solution.y.T, strict=True):
        yield {"x": t**0.25, "t": t}, np.interp(t**0.25, grid, u)


def layer() -> Samples:
    for eps in (0.1, 0.03, 0.01):
        grid = np.linspace(0, 1, 201)
        # The unknown is 1 - u, and the grid starts at x = 1.
        solution = march(
            lambda t, v, _, v_xx, eps=eps: eps * v_xx - v * (1 - v), grid, 0 * grid, [40], lambda t: 0.5
        )
        yield {"x": 1 - eps**0.5, "epsilon": eps}, 1 - np.interp(eps**0.5, grid[:-1], solution.y[:, 0])


def first_correction(operator, rate, forcing, nonlinear) -> Samples:
    """The decaying steady state with u(0) = 1. The operator multiplies e^(-k x) by operator(k)."""
    x = sympy.Symbol("x")

    def response(source, at_wall):
        terms = sympy.Add.make_args(sympy.expand(source)) if source else ()
        forced = sum((term / operator(-sympy.simplify(term.diff(x) / term)) for term in terms), sympy.S.Zero)
        return forced + (at_wall - forced.subs(x, 0)) * sympy.exp(-rate * x)

    linear = response(forcing * sympy.exp(-3 * x), 1)
    truth = linear + response(nonlinear(linear, linear.diff(x), linear.diff(x, 2)), 0)
    for place in (0.5, 1, 2):
        yield {"x": place}, float(truth.subs(x, place))


def expectation(drift, start, value, times) -> Samples:
    """The noise has mean 0, so the expectation is the integral of the drift's mean over B ~ N(0, t)."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(120)

    def mean(t):
        return weights @ drift(t, np.sqrt(t) * nodes) / weights.sum()

    for t in times:
        yield {"t": t}, value + integrate(mean, start, t, limit=500)[0]


def exponential(rate, slope, times) -> Samples:
    """The three equations whose noise is rate(t) e^(rate(t) B) / (1 + t^2), from X = 1 at t = 0."""

    def drift(t, b):
        return np.exp(rate(t) * b) * (-2 * t / (1 + t**2) + b * slope(t) + rate(t) ** 2 / 2) / (1 + t**2)

    return expectation(drift, 0, 1, times)


def polynomial_drift(t, b):
    waves = -np.sin(t**-0.5) / t**2 - (1 + 1 / t) / (2 * t**1.5) * np.cos(t**-0.5)
    return waves - b / (2 * t**1.5) + 1 / (t + 1) + b**2 * (6 / t**3 - 1 / (t + 1) ** 2) - 3 * b**4 / t**4


def cosine_drift(t, b):
    logarithmic = 1 / t**2 - 4 / t**3 - (1 - 1 / t + 2 / t**2) / 2
    return (1 / t - 1 / t**2 + 2 / t**3 + np.log(t) * logarithmic) * np.cos(b)


STEADY = [(1, 1), (1, 10), (1, 1000)]
TRUTHS: dict[str, Samples] = {
    **{name: by_quadrature(name, *row) for name, row in INTEGRALS.items()},
    "nonlinear_ode/0": ode(lambda x, y, y1: (x**2 - x * y - y1) / y, 2, [2, 0], LARGE),
    "nonlinear_ode/1": ode(
        lambda x, y, y1, y2, y3: np.cos(x**2 * y2) + np.arctan(x**3 * y1) + np.exp(x),
        0,
        [1, 1, 1, 1],
        (6, 7, 8),
    ),
    "nonlinear_ode/2": ode(
        lambda x, y, y1, y2, y3, y4: x**3 * y**3 - x * y4 - y3 - np.exp(x) * y2**2 - x**4 * y1,
        0,
        [1, 1, -1, 2, 1],
        SMALL,
    ),
    "nonlinear_ode/4": ode(
        lambda x, y, y1, y2, y3: y2**2 - y1 + 1 / (x**3 + 1), 0, [0, 1, 0, 1], (0.5, 0.2, 0.05)
    ),
    "nonlinear_ode/6": ode(lambda x, y, y1: 2 * x * y / (x**3 + y**3), 0, [1, 1], (1e6, 1e24, 1e96)),
    "wkb/17": ode(lambda x, y, y1: 10 * np.exp(x) * y, 0, [0, 1], SMALL),
    "nonlinear_pde/9": blow_up(2),
    "nonlinear_pde/10": blow_up(4),
    "nonlinear_pde/11": first_correction(
        lambda k: 0.3 * k**2 - 1.5, 5**0.5, 0, lambda u, u1, u2: 3 * u**2 * u1
    ),
    "nonlinear_pde/21": layer(),
    "nonlinear_pde/23": spreading(),
    "nonlinear_pde/34": first_correction(lambda k: k**4 - 16, 2, 0, lambda u, u1, u2: 0.1 * u1**2),
    "nonlinear_pde/44": half_line(
        lambda t, u, u1, u2: u2 - u * u1 - u**2,
        lambda t: (t + 0.01) ** -0.5,
        [(s, s**4) for s in (3, 10, 100)],
    ),
    "nonlinear_pde/46": first_correction(
        lambda k: k**4 - 16, 2, -0.2, lambda u, u1, u2: 0.1 * u1**2 + 0.05 * u * u2
    ),
    "nonlinear_pde/55": half_line(lambda t, u, u1, u2: u2 - u * u1 - u**3, lambda t: 1, STEADY),
    "nonlinear_pde/56": half_line(
        lambda t, u, u1, u2: u2 - abs(u) ** 0.5 * u1 - 2.5 * u**2, lambda t: 1, STEADY
    ),
    "nonlinear_pde/58": decaying_bump(),
    "other/0": (next(expectation(polynomial_drift, np.inf, 0, [t])) for t in (100, 1000, 10_000)),
    "other/1": expectation(cosine_drift, 1, 0, (0.5, 2, 5)),
    "other/2": exponential(
        lambda t: t**0.5 * np.sin(2 * t),
        lambda t: np.sin(2 * t) / (2 * t**0.5) + 2 * t**0.5 * np.cos(2 * t),
        (1, 2, 4),
    ),
    "other/3": exponential(np.cos, lambda t: -np.sin(t), (1, 4, 10)),
    "other/4": exponential(
        lambda t: 2**0.5 * np.sin(t) / t**0.25,
        lambda t: 2**0.5 * (np.cos(t) - np.sin(t) / (4 * t)) / t**0.25,
        (1, 4, 10),
    ),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or TRUTHS:
        checker = checker_for(f"hardmath2/{name}")
        terms, remainders = algebra.terms(checker.read(checker.answer)[0]), []
        for point, truth in TRUTHS[name]:
            evaluate = Evaluator({letter: mp.mpf(value) for letter, value in point.items()}, Budget(), 256)
            values = [mp.mpmathify(evaluate(term)) for term in terms]
            remainders.append(f"{float(abs((truth - sum(values)) / values[-1])):.2g}")
        print(name, *remainders, flush=True)
