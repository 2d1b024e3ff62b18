"""A first look in floating point, which tells most unequal numbers apart cheaply."""

import math

from ..latex.tree import Node

_ROUNDING = 1e-15  # relative, in one operation
_MARGIN = 1e-6  # relative; nearer values, or less certain ones, are left to exact arithmetic
_LARGEST = 1e100
_MOST_ARGUMENTS = 12
_LETTERS = {"e": math.e, "i": 1j}
_SCALES = {"degree": math.pi / 180, "percent": 0.01}


def _estimate(node: Node, depth: int = 0) -> tuple[complex, float]:
    """The value and a bound on its relative error. Raises ArithmeticError or LookupError."""
    op = node.op
    if not node.args:
        return complex(
            node.value
            if op in ("int", "decimal")
            else {"pi": math.pi}[op]
            if op != "symbol"
            else _LETTERS[node.value]
        ), _ROUNDING
    if depth > 8 or len(node.args) > _MOST_ARGUMENTS:
        raise LookupError
    values, errors = [], []
    for arg in node.args:
        value, error = _estimate(arg, depth + 1)
        values.append(value)
        errors.append(error)
    if op == "add":
        value = sum(values)
        error = sum(
            abs(term) * (wrong + _ROUNDING * len(values)) for term, wrong in zip(values, errors, strict=True)
        ) / abs(value)
    elif op in ("mul", "neg", "inv"):
        value, error = (
            math.prod(values) if op == "mul" else -values[0] if op == "neg" else 1 / values[0],
            sum(errors),
        )
    elif op in _SCALES:
        value, error = values[0] * _SCALES[op], errors[0] + _ROUNDING
    elif op in ("pow", "root") and not values[1].imag and not values[0].imag and values[0].real > 0:
        power = values[1].real if op == "pow" else 1 / values[1].real
        value = values[0].real ** power
        error = abs(power) * (errors[0] + abs(math.log(values[0].real)) * (errors[1] + _ROUNDING))
    else:
        raise LookupError
    if not 1 / _LARGEST < abs(value) < _LARGEST or error > _MARGIN / 1000:
        raise ArithmeticError
    return value, error + _ROUNDING * len(values)


def plainly_apart(a: Node, b: Node) -> bool:
    """True only for two numbers that certainly differ."""
    try:
        first, second = _estimate(a)[0], _estimate(b)[0]
    except (ArithmeticError, LookupError):
        return False
    return abs(first - second) > _MARGIN * max(abs(first), abs(second)) > 1 / _LARGEST
