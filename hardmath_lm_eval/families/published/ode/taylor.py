"""The exact Taylor series at 0 of the solution of y''' = F(x, y, y', y'')."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

from ....answers.latex import tree
from ....answers.latex.algebra import exact
from ....answers.latex.limits import Undefined
from ....answers.latex.tree import Node

Series = list[Fraction]  # coefficients from order 0; all series of one calculation have one length

_AT_ZERO = {
    "exp": lambda k: Fraction(1, math.factorial(k)),
    "sin": lambda k: Fraction((-1) ** (k // 2) * (k % 2), math.factorial(k)),
    "cos": lambda k: Fraction((-1) ** (k // 2) * (1 - k % 2), math.factorial(k)),
    "atan": lambda k: Fraction((-1) ** (k // 2) * (k % 2), k or 1),
}
_LARGEST_POWER = 60


def _constant(value: Fraction | int, length: int) -> Series:
    return [Fraction(value)] + [Fraction(0)] * (length - 1)


def _times(a: Series, b: Series) -> Series:
    return [sum((a[j] * b[k - j] for j in range(k + 1) if a[j]), Fraction(0)) for k in range(len(a))]


def _inverse(a: Series) -> Series:
    if not a[0]:
        raise ZeroDivisionError
    result = [1 / a[0]]
    for k in range(1, len(a)):
        result.append(-sum(a[j] * result[k - j] for j in range(1, k + 1)) / a[0])
    return result


def _composed(name: str, a: Series) -> Series:
    if name == "tan":
        return _times(_composed("sin", a), _inverse(_composed("cos", a)))
    if name not in _AT_ZERO or a[0]:
        raise Undefined(f"{name} has no rational series here")
    result = _constant(0, len(a))
    for k in reversed(range(len(a))):
        result = _times(result, a)
        result[0] += _AT_ZERO[name](k)
    return result


def _expand(node: Node, known: Mapping[str, Series]) -> Series:
    length = len(known["x"])
    if node.op == "symbol" and node.value in known:
        return known[node.value]
    if not tree.variables(node):
        return _constant(exact(node), length)
    if node.op == "pow" and node.args[0] == tree.symbol("e"):
        return _composed("exp", _expand(node.args[1], known))
    args = [_expand(arg, known) for arg in node.args]
    if node.op == "pow":
        exponent = exact(node.args[1])
        if exponent.denominator != 1 or abs(exponent) > _LARGEST_POWER:
            raise Undefined("only small whole powers have a rational series")
        args = [args[0] if exponent > 0 else _inverse(args[0])] * abs(int(exponent))
    if node.op in ("mul", "pow"):
        product = _constant(1, length)
        for arg in args:
            product = _times(product, arg)
        return product
    if node.op == "add":
        return [sum(column, Fraction(0)) for column in zip(*args, strict=True)]
    if node.op == "neg":
        return [-value for value in args[0]]
    if node.op == "inv":
        return _inverse(args[0])
    if node.op == "call":
        return _composed(node.value, args[0])
    raise Undefined(f"{node.value or node.op} has no rational series")


def solution_series(right_side: Node, initial: Sequence[Fraction], order: int) -> Series:
    """Raises ZeroDivisionError if the equation is singular at 0."""
    y = [initial[0], initial[1], initial[2] / 2]
    while len(y) <= order:
        length = len(y) - 2
        known = {
            "x": [Fraction(k == 1) for k in range(length)],
            "y": y[:length],
            "y'": [(k + 1) * y[k + 1] for k in range(length)],
            "y''": [(k + 1) * (k + 2) * y[k + 2] for k in range(length)],
        }
        y.append(_expand(right_side, known)[-1] / (length * (length + 1) * (length + 2)))
    return y
