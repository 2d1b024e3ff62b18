"""Values for an identity's symbols, at which it and its mutations are tried.

A setting ties symbols together as the identity's hypothesis does, without using the identity itself.
"""

import cmath
import math
from collections.abc import Callable, Iterable, Mapping
from random import Random
from statistics import NormalDist
from typing import Any

import numpy as np

from .numerics import WEIGHTS, Point, Smooth
from .syntax import GROUP_OF

OUTCOMES = 12
Values = dict[str, Any]


def _real(rng: Random, low: float = 0.3, high: float = 2.5) -> float:
    return round(rng.uniform(low, high), 3)


DOMAINS: dict[str, Callable[[Random], Any]] = {
    "real": lambda rng: rng.choice((-1, 1)) * _real(rng),
    "positive": _real,
    "small": lambda rng: rng.choice((-1, 1)) * _real(rng, 0.2, 0.6),
    "above_minus_one": lambda rng: _real(rng, -0.95, 2),
    "above_one": lambda rng: _real(rng, 1.2, 4),
    "natural": lambda rng: rng.randint(2, 6),
    "function": lambda rng: Smooth(*(_real(rng, 0.3, 0.9) for _ in range(5))),
    "sequence": lambda rng: tuple(_real(rng, -3, 3) for _ in range(OUTCOMES)),
    "set": lambda rng: frozenset(rng.sample(range(OUTCOMES), rng.randint(4, 8))),
    "random": lambda rng: np.array([_real(rng, -2, 4) for _ in range(OUTCOMES)]),
}
_USUAL = {"integer": "natural", "count": "natural", "function": "function", "set": "set", "random": "random"}


def _triangle(rng: Random, at: Values) -> Values:
    """Measured between three points of the complex plane."""
    a, b, c = 0j, complex(_real(rng)), complex(_real(rng, -1, 3), _real(rng))

    def angle(corner: complex, first: complex, second: complex) -> float:
        return abs(cmath.phase((first - corner) / (second - corner)))

    sides = {"a": abs(b - c), "b": abs(a - c), "c": abs(a - b)}
    return sides | {"alpha": angle(a, b, c), "beta": angle(b, a, c), "gamma": angle(c, a, b)}


def _polyhedron(rng: Random, at: Values) -> Values:
    """Counted on the convex hull of random points, whose faces are triangles."""
    from scipy.spatial import ConvexHull

    faces = ConvexHull([[rng.gauss(0, 1) for _ in range(3)] for _ in range(rng.randint(6, 14))]).simplices
    edges = {frozenset((face[k], face[k - 1])) for face in faces for k in range(3)}
    return {"V": len(set(faces.flat)), "E": len(edges), "F": len(faces)}


def _binomial(rng: Random, at: Values) -> Values:
    """The outcomes are all runs of n trials."""
    n, p = rng.randint(3, 6), _real(rng, 0.15, 0.85)
    runs = [[run >> trial & 1 for trial in range(n)] for run in range(2**n)]
    weights = np.where(runs, p, 1 - p).prod(axis=1)
    return {"n": n, "p": p, "k": rng.randint(1, n), "X": np.sum(runs, axis=1), WEIGHTS: weights}


def _poisson(rng: Random, at: Values) -> Values:
    from scipy.stats import poisson

    return {"X": np.arange(60), WEIGHTS: poisson.pmf(np.arange(60), at["lam"])}


def _partition(rng: Random, at: Values) -> Values:
    return {"B": tuple(frozenset(range(k, OUTCOMES, at["n"])) for k in range(at["n"]))}


def _vanishing(rng: Random, at: Values) -> Values:
    return {name: at[name]._replace(shift=at[name].shift - at[name](at["a"])) for name in "fg"}


SETTINGS: dict[str, Callable[[Random, Values], Values]] = {
    "root": lambda rng, at: {"c": -at["a"] * at["x"] ** 2 - at["b"] * at["x"]},
    "monic_root": lambda rng, at: {"q": -(at["x"] ** 2) - at["p"] * at["x"]},
    "k_up_to_n": lambda rng, at: {"n": at["k"] + rng.randint(1, 4)},
    "right_triangle": lambda rng, at: {"c": math.dist((at["a"], 0), (0, at["b"]))},
    "triangle": _triangle,
    "polyhedron": _polyhedron,
    "vanishing_at_a": _vanishing,
    "conjugate_exponents": lambda rng, at: {"q": at["p"] / (at["p"] - 1)},
    "partition": _partition,
    "binomial": _binomial,
    "poisson": _poisson,
    "normal": lambda rng, at: {"f": NormalDist(at["mu"], at["sigma"]).pdf},
    "values_of_X": lambda rng, at: {"x": (values := tuple(np.unique(at["X"]))), "n": len(values)},
}


def draw(rng: Random, domains: Mapping[str, str], setting: str | None) -> Point:
    """Every letter gets a value, since a mutation may bring in a new one."""
    at = {
        name: DOMAINS[domains.get(name, _USUAL.get(group, "real"))](rng) for name, group in GROUP_OF.items()
    }
    weights = np.array([_real(rng) for _ in range(OUTCOMES)])
    at[WEIGHTS] = weights / weights.sum()
    return at | SETTINGS[setting](rng, at) if setting else at


def describe(at: Point, names: Iterable[str]) -> str:
    def shown(item: Any) -> str:
        if isinstance(item, Smooth):
            return "{:g} exp({:g} t) - {:g} exp(-{:g} t) {:+g}".format(*item)
        if isinstance(item, frozenset):
            return "{" + ", ".join(map(str, sorted(item))) + "}"
        if isinstance(item, tuple | np.ndarray):
            return "(" + ", ".join(map(shown, item[:OUTCOMES])) + (", ...)" if len(item) > OUTCOMES else ")")
        return "its density" if callable(item) else f"{item:g}"

    return ", ".join(f"{name} = {shown(at[name])}" for name in names)
