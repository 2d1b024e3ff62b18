"""The value of a formula at a point, in floating point.

The evaluator of `answers` is exact but knows only numbers. Identities also need calculus, matrices (arrays of
two axes), random variables (one axis), events (frozensets of outcomes) and sequences (tuples).
"""

import cmath
import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import mpmath
import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq

from ..answers.latex.tree import Node, expand_signs

Point = Mapping[str, Any]
WEIGHTS = "#weights"  # among the values of a point: the probability of each outcome
# A relative gap between these two decides nothing, so that rounding never makes a counterexample.
AGREE, DIFFER = 1e-5, 1e-2
_STEPS = (8, 16, 32, 64, 128)
# A mutation may be nonsense.
_NO_VALUE = (ArithmeticError, ValueError, TypeError, LookupError, AttributeError)


class Smooth(NamedTuple):
    """An arbitrary function, a e^(bx) - c e^(-dx) + shift. It is invertible, with known derivatives."""

    a: float
    b: float
    c: float
    d: float
    shift: float

    def __call__(self, x: float, order: int = 0) -> float:
        rising = self.a * self.b**order * math.exp(self.b * x)
        return rising - self.c * (-self.d) ** order * math.exp(-self.d * x) + (0 if order else self.shift)


def _whole(value: Any, least: int = 0) -> int:
    if value != int(value) or not least <= value <= 400:
        raise ValueError("a small whole number is needed")
    return int(value)


def _limit(values: Sequence[Any]) -> Any:
    """Richardson's extrapolation of values at `_STEPS`; infinite if they climb without slowing."""
    gaps = [new - old for old, new in pairwise(values)]
    if abs(gaps[-1]) < 1e-12 * abs(values[-1]):
        return values[-1]
    if all(old and (new / old).real >= 1 and not (new / old).imag for old, new in pairwise(gaps)):
        return math.copysign(math.inf, gaps[-1].real)
    for order in range(1, len(values) - 1):
        values = [new + (new - old) / (2**order - 1) for old, new in pairwise(values)]
    if abs(values[1] - values[0]) > 1e-4 * max(abs(values[1]), 1e-3):
        raise ValueError("no limit is in sight")
    return values[1] + (values[1] - values[0]) / (2 ** (len(_STEPS) - 1) - 1)


def _body(node: Node, at: Point) -> Callable[[Any], Any]:
    return lambda bound: value(node.args[-1], {**at, node.value: bound})


def _series(node: Node, at: Point) -> Any:
    first, last, term = _whole(value(node.args[0], at)), value(node.args[1], at), _body(node, at)
    combine, neutral = (_add, 0) if node.op == "sum" else (_multiply, 1)
    if last != math.inf:
        return reduce(combine, map(term, range(first, _whole(last) + 1)), neutral)
    total, partials, sizes = neutral, [], []
    for count in range(1, _STEPS[-1] + 1):
        total = combine(total, latest := term(first + count - 1))
        sizes.append(abs(latest - neutral))
        if count >= _STEPS[0] and max(sizes[-4:]) < 1e-13:
            return total
        if count in _STEPS:
            partials.append(total)
    limit = _limit(partials)
    if abs(limit) != math.inf and sizes[-1] > 0.75 * sizes[_STEPS[-2] - 1]:
        raise ValueError("the terms do not die away")
    return limit


def _lim(node: Node, at: Point) -> Any:
    point, body = value(node.args[0], at), _body(node, at)
    return _limit([body(n if point == math.inf else point + 1 / (4 * n)) for n in _STEPS])


def _integral(node: Node, at: Point) -> float:
    low, high = value(node.args[0], at), value(node.args[1], at)
    area, _, _, *trouble = quad(_body(node, at), low, high, epsrel=1e-6, limit=12, full_output=True)
    if trouble:
        raise ValueError("the integral does not converge")
    return float(area)


def _diff(node: Node, at: Point) -> Any:
    body, x, step = _body(node, at), at[node.value], 1e-5
    return (body(x + step) - body(x - step)) / (2 * step)


def _is_matrix(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.ndim == 2


def _add(a: Any, b: Any) -> Any:
    if _is_matrix(a) != _is_matrix(b) or isinstance(a, tuple):
        raise TypeError("these cannot be added")
    return a + b


def _multiply(a: Any, b: Any) -> Any:
    if isinstance(a, tuple) or isinstance(b, tuple):
        raise TypeError("a sequence is not a factor")
    return a @ b if _is_matrix(a) and _is_matrix(b) else a * b


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, np.ndarray):
        raise TypeError("an exponent is a number")
    return np.linalg.matrix_power(base, exponent) if _is_matrix(base) else (base * 1.0) ** exponent


def _divide(top: Any, bottom: Any) -> Any:
    if _is_matrix(bottom):
        raise TypeError("a matrix is not a divisor")
    return top / bottom


def _chance(at: Point, event: frozenset[int], given: frozenset[int] | None = None) -> float:
    if given is not None:
        return _chance(at, event & given) / _chance(at, given)
    return float(at[WEIGHTS][sorted(event | frozenset())].sum())


def _mean(at: Point, variable: Any) -> float:
    return float((at[WEIGHTS] * variable).sum())


def _covariance(at: Point, x: Any, y: Any) -> float:
    return float(np.cov(x, y, aweights=at[WEIGHTS], bias=True)[0, 1])


_CALLS: dict[str, Callable[..., Any]] = {
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
    "ln": math.log,
    "log": math.log,
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else cmath.sqrt(x),
    "abs": abs,
    "factorial": lambda n: float(math.factorial(_whole(n))),
    "binomial": lambda top, k: math.prod((top - j) / (j + 1) for j in range(_whole(k))),
    "Gamma": math.gamma,
    "zeta": lambda s: float(mpmath.zeta(s)),
    "det": lambda matrix: float(np.linalg.det(matrix)),
    "card": lambda members: len(members | frozenset()),
}
_CALLS_OF_CHANCE: dict[str, Callable[..., Any]] = {
    "P": _chance,
    "E": _mean,
    "Var": lambda at, x: _covariance(at, x, x),
    "Cov": _covariance,
}
_OF_ARGUMENTS: dict[str, Callable[..., Any]] = {
    "pi": lambda: math.pi,
    "e": lambda: math.e,
    "i": lambda: 1j,
    "infinity": lambda: math.inf,
    "neg": lambda x: -x,
    "bracket": lambda x: x,
    "add": lambda *terms: reduce(_add, terms),
    "mul": lambda *factors: reduce(_multiply, factors),
    "matmul": _multiply,
    "div": _divide,
    "pow": _power,
    "union": frozenset.union,
    "intersection": frozenset.intersection,
    "index": lambda sequence, place: tuple.__getitem__(sequence, _whole(place, 1) - 1),
    "relation": lambda variable, level: frozenset(np.flatnonzero(variable == level).tolist()),  # an event
}
_BINDERS = {"sum": _series, "prod": _series, "lim": _lim, "integral": _integral, "diff": _diff}


def value(node: Node, at: Point) -> Any:
    op = node.op
    if op in ("int", "symbol"):
        return node.value if op == "int" else at[node.value]
    if op in _BINDERS:
        return _BINDERS[op](node, at)
    args = [value(arg, at) for arg in node.args]
    match op:
        case "call":
            return (
                _CALLS[node.value](*args) if node.value in _CALLS else _CALLS_OF_CHANCE[node.value](at, *args)
            )
        case "apply":
            return at[node.value](args[0])
        case "prime":
            return at[node.value](args[0], 1)
        case "nth":
            return at[node.value](args[1], _whole(args[0]))
        case "inverse":
            return brentq(lambda x: at[node.value](x) - args[0], -60, 60, xtol=1e-14)
        case "matrix":
            return np.array(args, dtype=float).reshape(node.value)
        case "complement":
            return frozenset(range(len(at[WEIGHTS]))) - args[0]
    return _OF_ARGUMENTS[op](*args)


def _compare(left: Any, sign: str, right: Any) -> bool | None:
    if isinstance(left, frozenset) and isinstance(right, frozenset):
        return left == right
    if np.shape(left) != np.shape(right):
        return None
    if math.inf in (np.abs(left).max(), np.abs(right).max()):
        return bool(left == right) if sign == "=" else None
    excess = {"=": np.abs(left - right).max(), "<=": left - right, ">=": right - left}[sign]
    if isinstance(excess, complex):
        return None
    gap = excess / max(np.abs(left).max(), np.abs(right).max(), 0.01)
    return True if gap < AGREE else False if gap > DIFFER else None


def holds(statement: Node, at: Point) -> bool | None:
    """None where a side has no value, or the gap is too narrow to tell. With ±, either sign may serve."""
    verdicts = []
    for version in expand_signs(statement):
        try:
            with np.errstate(all="raise", under="ignore"):
                left, right = (value(side, at) for side in version.args)
                verdicts.append(_compare(left, version.value[0], right))
        except _NO_VALUE:
            verdicts.append(None)
    return True if True in verdicts else None if None in verdicts else False
