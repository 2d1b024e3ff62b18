"""Reading a question's formulas into numbers and functions, and writing them back as LaTeX."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any

from ...answers.latex import tree
from ...answers.latex.algebra import exact, factors
from ...answers.latex.dialect import ASYMPTOTIC
from ...answers.latex.limits import Undefined, Unreadable
from ...answers.latex.parser import read
from ...answers.latex.tree import Node
from ...answers.reading.statement import math_spans

Rational = int | Fraction
_NUMPY_NAMES = {"atan": "arctan", "ln": "log"}
_SMOOTH = frozenset(["sin", "cos", "tan", "atan", "exp", "ln", "sinh", "cosh", "tanh"])


def read_formula(text: str) -> Node:
    return read(text, ASYMPTOTIC)


def polynomials(question: str) -> Iterator[Node]:
    """Each sum in the question's mathematics, without a P(x) = before it or an = 0 after it."""
    for span in math_spans(question):
        sides = span.split("=")
        if len(sides) > 1 and sides[-1].strip(" \n.,") == "0":
            sides.pop()
        sums = [side for side in sides if re.search("[-+]|pm", side) and "^" in side]
        try:
            if sums == sides[-1:] and (node := read_formula(sums[0])).op == "add":
                yield node
        except Unreadable:
            continue


def multiple_of_symbol(node: Node) -> tuple[Fraction, str]:
    """Split a product such as 3 a_1 into its number and its symbol's name."""
    names = [factor for factor in factors(node) if factor.op == "symbol"]
    if len(names) != 1:
        raise Undefined("one symbol is needed")
    return exact(tree.substitute(node, {names[0].value: tree.number(1)})), names[0].value


def compiled(node: Node, names: tuple[str, ...], library: Any = math) -> Callable[[Any], Any]:
    """The tree as a function of a tuple of floats, NumPy's arrays or mpmath's numbers. No text is run."""
    args = [compiled(arg, names, library) for arg in node.args]
    if node.op == "symbol" and node.value in names:
        place = names.index(node.value)
        return lambda point: point[place]
    if node.op in ("int", "decimal", "pi") or node == tree.symbol("e"):
        known = {"pi": library.pi, "symbol": library.e}
        constant = getattr(library, "convert", float)(known.get(node.op, node.value))
        return lambda point: constant
    if node.op in ("add", "mul"):
        combine = add if node.op == "add" else mul
        return reduce(lambda f, g: lambda point: combine(f(point), g(point)), args)
    if node.op == "neg":
        return lambda point: -args[0](point)
    if node.op == "inv":
        return lambda point: 1 / args[0](point)
    if node.op == "pow":
        return lambda point: args[0](point) ** args[1](point)
    if node.op == "root":
        return lambda point: args[0](point) ** (1 / args[1](point))
    if node.op == "call" and node.value in _SMOOTH and len(args) == 1:
        name = node.value if hasattr(library, node.value) else _NUMPY_NAMES[node.value]
        function = getattr(library, name)
        return lambda point: function(args[0](point))
    raise Undefined(f"{node.value or node.op} is not known in a question")


def plain(value: Rational) -> int | str:
    """A rational for JSON, with nothing rounded."""
    return int(value) if value.denominator == 1 else str(value)


def fraction(value: Rational) -> str:
    if value.denominator == 1:
        return str(value)
    return f"{'-' if value < 0 else ''}\\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"


def decimal(value: float, digits: int = 6) -> str:
    mantissa, _, exponent = f"{value + 0.0:.{digits}g}".partition("e")
    return f"{mantissa} \\times 10^{{{int(exponent)}}}" if exponent else mantissa


def complex_decimal(value: complex, digits: int = 6) -> str:
    real, imaginary = (part if abs(part) > 1e-12 * abs(value) else 0 for part in (value.real, value.imag))
    text = total([(decimal(real, digits), ""), (decimal(imaginary, digits), "i")])
    return f"({text})" if real and imaginary else text


def power(base: str, exponent: Rational) -> str:
    return "" if exponent == 0 else base if exponent == 1 else f"{base}^{{{exponent}}}"


def total(parts: Iterable[tuple[str, str]]) -> str:
    """A sum of coefficient times factor, without zeros, needless ones or "+ -"."""
    text = ""
    for coefficient, factor in parts:
        size = coefficient.removeprefix("-")
        if size != "0":
            sign = "-" if coefficient[0] == "-" else "+"
            body = factor if size == "1" and factor else f"{size} {factor}".strip()
            text += f" {sign} {body}" if text else sign.strip("+") + body
    return text or "0"


def signed(largest: int) -> list[int]:
    return [n for n in range(-largest, largest + 1) if n]


def polynomial(coefficients: Sequence[Rational], variable: str, rising: bool = False) -> str:
    """The coefficients begin with the constant."""
    parts = [(fraction(value), power(variable, degree)) for degree, value in enumerate(coefficients)]
    return total(parts if rising else parts[::-1])
