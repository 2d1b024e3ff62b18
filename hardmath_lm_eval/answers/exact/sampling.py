"""The points at which two expressions are compared as functions. They depend on nothing but the text."""

import math
import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, islice, pairwise

from ..latex import tree
from ..latex.evaluate import DRAW, Evaluator, Value, is_exact, proven
from ..latex.limits import Budget, TooLarge, Undefined, Unproven
from ..latex.tree import Node
from ..reading.statement import Domain, domain_of

Point = dict[str, Value]

_POINTS = 18
_POSITIVE_POINTS = 4
_MAX_KINKS = 16
_TURNING = ("abs", "root", "sign", "Heaviside", "ln", "log")
# Sizes that reach both sides of most corners and domains, and both parities.
_SIZES = (0.4, 1.6, 2.7, 4.3, 9, 23, 140)
# Sizes at which few formulas overflow or leave their domain.
_SMALL = (0.13, 0.3, 0.55, 0.8)
_INTEGRAL_POINTS = 7  # the nearest to 0, since quadrature is slow over a long range
_WHOLE = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 17, 24)


def _near(size: float, rng: random.Random) -> Fraction:
    return Fraction(int(size * rng.uniform(0.8, 1.2) * 1009), 1009)


@lru_cache(maxsize=256)
def _samples(name: str, domain: Domain) -> tuple[Value, ...]:
    """Fixed values for one variable, unrelated to those of any other."""
    rng = random.Random(name)
    signs = [1, -1, -1, -1, -1, -1, -1, 1, 1, 1]
    rng.shuffle(signs)
    sizes: list[Value] = list(_WHOLE)
    if not domain.integer:
        sizes = [_near(size, rng) for size in _SIZES]
        sizes += [*(size + Fraction(1, 13) for size in sizes[::2]), 2, 3, 5]
    rng.shuffle(sizes)
    values = [sign * size for sign, size in zip([1] * _POSITIVE_POINTS + signs, sizes, strict=True)]
    if not domain.integer:
        values[-2:] = [abs(values[-2]) + 1000, -abs(values[-1]) - 1000]
    small = [1, 2, 3, 4] if domain.integer else [_near(size, rng) for size in _SMALL]
    rng.shuffle(small)
    return tuple(domain.place(value) for value in values + small)


def _counted(node: Node) -> Iterator[tuple[str, bool]]:
    """Variables that make sense only as integers, and whether they must be positive too."""
    for part in tree.walk(node):
        if part.op in ("sum", "prod"):
            sources, positive = part.args[:2], True
        elif part.op == "call" and part.value in ("factorial", "factorial2", "binomial", "gcd", "lcm"):
            sources, positive = part.args, True
        elif part.op == "remainder":
            sources, positive = part.args, False
        elif part.op == "pow" and part.args[0].op == "neg" and not tree.variables(part.args[0]):
            sources, positive = part.args[1:], False
        else:
            continue
        yield from ((name, positive) for source in sources for name in tree.variables(source))


def _kinks(node: Node) -> Iterator[Node]:
    """Expressions at whose zeros the function may turn or jump."""
    for part in tree.walk(node):
        name = part.value if part.op == "call" else part.op
        if name in ("max", "min", "gcd", "lcm", "binomial", "sum", "prod", "relation"):
            yield from (
                tree.minus(*pair)
                for pair in combinations(part.args[: 2 if part.op in ("sum", "prod") else None], 2)
            )
        elif name in ("floor", "ceil"):
            yield from (part.args[0], tree.minus(part.args[0], tree.number(1)))
        elif name in _TURNING or (name == "pow" and tree.contains(part.args[1], "inv", "decimal")):
            yield from (inner for inner in tree.walk(part.args[0]) if inner.op == "add")


def _zero(kink: Node, name: str, point: Point, budget: Budget) -> Fraction | None:
    """Where the kink vanishes as one variable moves: exact if it is linear, else only a guess."""
    try:
        values = [Evaluator(point | {name: x}, budget)(kink) for x in (1, 2)]
        first, second = (Fraction(value if is_exact(value) else float(value.real)) for value in values)
    except (Undefined, TooLarge, Unproven, OverflowError):
        return None
    return None if first == second else 1 - first / (second - first)


def _around(zeros: list[Fraction], integer: bool) -> list[Value]:
    if integer:
        return sorted({math.floor(zero) + step for zero in zeros for step in (-1, 0, 1, 4)})
    between = [(low + high) / 2 for low, high in pairwise(zeros)]
    return [zeros[0] - Fraction(4, 3), *zeros, *between, zeros[-1] + Fraction(4, 3)]


def _reaches_every_case(cases: Node, points: list[Point], budget: Budget) -> bool:
    conditions = set(cases.args[1::2])
    stated = [condition for condition in cases.args[1::2] if condition.op != "otherwise"]
    for point in points:
        with suppress(Undefined, TooLarge, Unproven):
            held = proven(lambda evaluate: set(filter(evaluate.holds, stated)), point, budget)
            conditions -= held or {Node("otherwise")}
        if not conditions:
            return True
    return False


def sample_points(a: Node, b: Node, problem: str, budget: Budget) -> list[Point]:
    """Raises Undefined if a case is met at no point, unless it is the problem's domain that rules it out."""
    points = _points(a, b, problem, budget)
    for cases in (part for side in (a, b) for part in tree.walk(side) if part.op == "cases"):
        if not any(
            _reaches_every_case(cases, tried, budget) for tried in (points, _points(a, b, "", budget))
        ):
            raise Undefined("no point was found at which one of its cases holds")
    return points


def _points(a: Node, b: Node, problem: str, budget: Budget) -> list[Point]:
    """Scattered points, then points around each corner, so that |2024 - x| is not 2024 - x."""
    names = sorted(tree.variables(a) | tree.variables(b))
    if not names and not tree.contains(a, "apply") and not tree.contains(b, "apply"):
        return []
    budget.spend(100 * len(names))
    domains = {name: domain_of(name, problem) for name in names}
    for name, positive in (*_counted(a), *_counted(b)):
        if domain := domains.get(name):
            low = 0 if positive and domain.low is None else domain.low
            domains[name] = replace(domain, integer=True, low=low)
    samples = {name: _samples(name, domain) for name, domain in domains.items()}
    points = [{name: samples[name][k] for name in names} | {DRAW: k} for k in range(_POINTS)]
    if tree.contains(a, "integral") or tree.contains(b, "integral"):
        points.sort(key=lambda point: max((abs(point[name]) for name in names), default=0))
        del points[_INTEGRAL_POINTS:]
    kinks = {kink: tree.variables(kink) for side in (a, b) for kink in islice(_kinks(side), _MAX_KINKS)}
    for name, domain in domains.items():
        corners = {_zero(kink, name, points[0], budget) for kink, held in kinks.items() if name in held}
        if zeros := sorted(zero for zero in corners if zero is not None):
            points += [points[0] | {name: x} for x in _around(zeros, domain.integer) if domain.holds(x)]
    for part in (part for side in (a, b) for part in tree.walk(side) if part.op == "remainder"):
        (remainder, divisor), name = part.value, part.args[0].value
        if divisor > 2 and name in domains:  # the scattered points have both parities
            first = remainder + divisor * ((domains[name].low or 0) // divisor + 1)
            points += [points[0] | {name: x} for x in (first, first + divisor) if domains[name].holds(x)]
    return points
