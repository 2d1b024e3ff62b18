"""Formulas on NumPy's arrays, for the integrals that a boundary layer or a WKB phase may keep.

Ball arithmetic cannot bound an integral with a singular end, an infinite one or an inner integral. The
tanh-sinh rule takes all three, and its points crowd at the ends, which is where the layers are.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from flint import acb
from scipy import special

from ...answers.latex import algebra, tree
from ...answers.latex.limits import Budget, LimitExceeded, Undefined, Unproven
from ...answers.latex.tree import Node

_STEPS = np.arange(-256, 257) / 64
_INNER_STRIDE = 8  # an inner integral is needed at every outer point, so it starts with fewer
_AGREEMENT = 1e-4  # with half the points. The error is then about its square.
_VALUES_A_STEP = 800
_MOST_POINTS = 2_000_000
_CONSTANTS = {"e": np.e, "i": 1j}
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    **{name: getattr(np, name) for name in "exp sin cos tan sinh cosh tanh abs sign".split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in "sin cos tan sinh cosh tanh".split()},
    **{name: getattr(special, name) for name in ("erf", "erfc", "erfi")},
    **dict.fromkeys(("ln", "log"), np.emath.log),
    "Gamma": special.gamma,
    "cot": lambda x: 1 / np.tan(x),
    "sec": lambda x: 1 / np.cos(x),
    "csc": lambda x: 1 / np.sin(x),
    "sech": lambda x: 1 / np.cosh(x),
    "coth": lambda x: 1 / np.tanh(x),
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "pi": lambda: np.pi,
    "infinity": lambda: np.inf,
    "add": lambda *terms: reduce(np.add, terms),
    "mul": lambda *factors: reduce(np.multiply, factors),
    "neg": np.negative,
    "inv": np.reciprocal,
    "pow": lambda base, exponent: np.emath.power(base, exponent) if np.any(exponent % 1) else base**exponent,
    "root": lambda base, index: np.emath.power(base, 1 / index),
}


class OnArrays:
    """Evaluates trees in floating point. An integral is split at `breaks`, where it may have a sharp peak."""

    def __init__(self, values: Mapping[str, Any], budget: Budget, breaks: Sequence[float] = ()) -> None:
        self.values, self.budget, self.breaks = {**_CONSTANTS, **values}, budget, breaks

    def __call__(self, node: Node) -> Any:
        if node.op in ("int", "decimal") and abs(node.value) < 1e300:
            return np.float64(node.value)
        if node.op == "symbol":
            if node.value not in self.values:
                raise Undefined(f"{node.value} is not determined")
            return self.values[node.value]
        if node.op == "integral":
            size, exponent = self.integral(node, _INNER_STRIDE)
            return size * np.exp(exponent)
        if (power := _exponent(node)) is not None:
            node = tree.call("exp", power)
        is_call = node.op == "call" and len(node.args) == 1
        if not (function := _FUNCTIONS.get(node.value) if is_call else _OPERATIONS.get(node.op)):
            raise Unproven(f"its integral holds {node.value if node.op == 'call' else 'an unknown form'}")
        try:
            value = function(*map(self, node.args))
        except TypeError:  # as for a complex exponent
            raise Unproven("its integral could not be worked out") from None
        self.budget.spend(1 + np.size(value) // _VALUES_A_STEP)
        return value

    def integral(self, node: Node, stride: int = 1) -> tuple[Any, Any]:
        """A factor and an exponent, so that e^(x^2/epsilon) may be integrated past the range of a double."""
        low, high = (np.real(self(end)) for end in node.args[:2])
        least, most = np.minimum(low, high), np.maximum(low, high)
        inside = [np.clip(at, least, most) for at in self.breaks if np.any((least < at) & (at < most))]
        cuts = np.stack(np.broadcast_arrays(least, *inside, most), axis=-1)
        steps = _STEPS[::stride]
        if cuts.size * steps.size > _MOST_POINTS:
            raise LimitExceeded("integral", _MOST_POINTS, "points")
        starts, ends = cuts[..., :-1, None], cuts[..., 1:, None]
        places, terms = _points_and_weights(starts, ends, steps)
        values = {name: np.asarray(value)[..., None, None] for name, value in self.values.items()}
        inner = OnArrays(values | {node.value: places}, self.budget, self.breaks)
        exponents = np.zeros(places.shape)
        for factor in algebra.factors(node.args[2]):
            if (power := _exponent(factor)) is None:
                terms = terms * inner(factor)
            else:
                exponents = exponents + inner(power)
        # A point that was rounded to a singular end has no value, and next to no weight.
        is_lost = ((places == starts) | (places == ends)) & ~np.isfinite(terms * exponents)
        exponents = np.where(is_lost, -1e300, exponents)
        peak = np.real(exponents).max(axis=(-2, -1))
        self.budget.spend(10 + 2 * places.size // _VALUES_A_STEP)
        terms = np.where(is_lost, 0, terms) * np.exp(exponents - peak[..., None, None])
        total, rough = terms.sum(axis=(-2, -1)), 2 * terms[..., ::2].sum(axis=(-2, -1))
        if np.all(abs(total - rough) <= _AGREEMENT * abs(terms).sum(axis=(-2, -1)) + 1e-100):
            return np.sign(high - low) * total, peak
        if stride == 1:
            raise Unproven("its integral could not be worked out")
        return self.integral(node, stride // 2)


def _points_and_weights(starts: Any, ends: Any, steps: Any) -> tuple[Any, Any]:
    """Each point is measured from the nearer end, so that it keeps its digits there."""
    odds, density = np.exp(np.pi * np.sinh(steps)), np.pi * np.cosh(steps) * (steps[1] - steps[0])
    widths = ends - starts
    places = np.where(steps < 0, starts + widths / (1 + 1 / odds), ends - widths / (1 + odds))
    weights = widths * (density * odds / (1 + odds) ** 2)
    if np.any(is_endless := np.isinf(widths)):
        places = np.where(is_endless, np.where(np.isinf(ends), starts + odds, ends - odds), places)
        weights = np.where(is_endless, density * odds, weights)
    return places, weights


def _exponent(node: Node) -> Node | None:
    is_exponential = node.op == "pow" and node.args[0] == tree.symbol("e")
    return node.args[-1] if is_exponential or (node.op, node.value) == ("call", "exp") else None


def without_integrals(
    formula: Node, point: Mapping[str, Any], budget: Budget, breaks: Sequence[float]
) -> tuple[Node, dict[str, Any]]:
    """The formula with a symbol for each outermost integral, and the point with those symbols' values."""
    values = dict(point)

    def replaced(node: Node) -> Node:
        if node.op != "integral":
            return node._replace(args=tuple(map(replaced, node.args)))
        with np.errstate(all="ignore"):
            floats = {name: np.float64(value) for name, value in point.items()}
            size, exponent = OnArrays(floats, budget, breaks).integral(node)
        size_name, exponent_name = f"size {len(values)}", f"exponent {len(values)}"
        values.update({size_name: acb(complex(size)), exponent_name: acb(complex(exponent))})
        return tree.times(tree.symbol(size_name), tree.call("exp", tree.symbol(exponent_name)))

    return (replaced(formula) if tree.contains(formula, "integral") else formula), values
