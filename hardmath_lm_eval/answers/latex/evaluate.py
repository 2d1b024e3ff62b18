"""A tree's value at a point: one rule for each kind of node, and for each known function."""

import math
import zlib
from collections.abc import Callable, Mapping
from fractions import Fraction
from itertools import pairwise

from .arithmetic import BASE_PRECISION, EXACT, Arithmetic, Value, bits, context, is_exact
from .limits import MAX_BITS, MAX_TERMS, Budget, LimitExceeded, TooLarge, Undefined
from .tree import Node

__all__ = ["BASE_PRECISION", "DRAW", "Evaluator", "Value", "context", "holds", "is_exact"]

DRAW = "#"  # among the values of a point: which arbitrary function f stands for there


class Evaluator(Arithmetic):
    """Evaluates trees at one point, and notes how widely their magnitudes ranged.

    `span` is the greatest number of bits by which a value met on the way stood from 1, and `top`
    the size of the largest. Together they say what precision a comparison needs.
    """

    def __init__(
        self,
        values: Mapping[str, Value],
        budget: Budget,
        precision: int = BASE_PRECISION,
        real_roots: bool = True,
    ) -> None:
        super().__init__(budget, precision, real_roots)
        self.values = dict(values)
        self.span = self.top = 0

    def __call__(self, node: Node) -> Value:
        rule = _RULES.get(node.op)
        if rule is None:
            raise Undefined(f"a {node.op} is not a number")
        value = rule(self, node)
        if type(value) in EXACT:
            size = bits(value)
            if size > MAX_BITS:
                raise TooLarge
            self.budget.spend(3 + size * size // (4_000_000 if type(value) is int else 400_000))
            if type(value) is not int and value.denominator == 1:
                value = value.numerator
            magnitude = value.numerator.bit_length() - value.denominator.bit_length()
        else:
            self.budget.spend(12 + self.precision // 64)
            magnitude = self.mp.mag(value) if value else 0
            size = abs(magnitude)
        if size > self.span:
            self.span = size
        if magnitude > self.top:
            self.top = magnitude
        return value

    def real(self, node: Node) -> Value:
        value = self(node)
        if not is_exact(value) and value.imag:
            raise Undefined("a real number is needed")
        return value

    def integer(self, node: Node) -> int:
        value = self(node)
        if type(value) is not int:
            raise Undefined("a whole number is needed") if is_exact(value) else TooLarge()
        return value


def _symbol(ev: Evaluator, node: Node) -> Value:
    if node.value in ev.values:
        return ev.values[node.value]
    if node.value == "e":
        return +ev.mp.e
    if node.value == "i":
        return ev.mp.j
    raise Undefined(f"{node.value} is not determined")


def _power(ev: Evaluator, node: Node) -> Value:
    base, exponent = node.args
    if base.value == "e" and base.op == "symbol" and "e" not in ev.values:
        return ev.smooth("exp", ev(exponent))
    return ev.power(ev(base), ev(exponent))


def _root(ev: Evaluator, node: Node) -> Value:
    exponent = ev.invert(ev(node.args[1]))
    return ev.power(ev(node.args[0]), exponent)


def _series(ev: Evaluator, node: Node) -> Value:
    first, last = ev.integer(node.args[0]), ev.integer(node.args[1])
    if last - first >= MAX_TERMS:
        raise LimitExceeded("sum", MAX_TERMS, "terms")
    outer = ev.values
    terms = []
    try:
        for index in range(first, last + 1):
            ev.values = {**outer, node.value: index}
            terms.append(ev(node.args[2]))
    finally:
        ev.values = outer
    return ev.add(terms) if node.op == "sum" else ev.multiply(terms)


def _fingerprint(ev: Evaluator, value: Value) -> str:
    if is_exact(value):
        return f"{value.numerator:x}/{value.denominator:x}"
    size = ev.mp.mag(value)  # taken out first: a huge number is slow to print
    return f"{ev.mp.nstr(value * ev.mp.ldexp(1, -size), 30)} {size:x}"


def _unknown_function(ev: Evaluator, node: Node) -> Value:
    """Give f(x) or a_n an arbitrary value, the same for the same name, arguments and draw."""
    key = [node.value, ev.values.get(DRAW), *(_fingerprint(ev, ev(arg)) for arg in node.args)]
    ev.budget.spend(40 * len(key))
    return Fraction(zlib.crc32(repr(key).encode()) % 1_000_003 - 300_000, 10_007)


def holds(ev: Evaluator, condition: Node) -> bool:
    if condition.op == "remainder":
        return bool(ev.integer(condition.args[0]) % condition.value[1] == condition.value[0])
    values = list(map(ev.real, condition.args))
    gaps = (ev.add([left, -right]) for left, right in pairwise(values))
    signs = ("<" if gap < 0 else ">" if gap > 0 else "=" for gap in gaps)
    return all(
        sign != "=" if wanted == r"\ne" else sign in wanted
        for sign, wanted in zip(signs, condition.value, strict=True)
    )


def _by_cases(ev: Evaluator, node: Node) -> Value:
    """Where no case holds, or two disagree, its value is arbitrary, and so equals nothing else."""
    rows = list(zip(node.args[::2], node.args[1::2], strict=True))
    held = [value for value, condition in rows if condition.op != "otherwise" and holds(ev, condition)]
    values = [
        ev(value) for value in held or [value for value, condition in rows if condition.op == "otherwise"]
    ]
    if values and not any(ev.add([value, -values[0]]) for value in values):
        return values[0]
    return _unknown_function(ev, Node("apply", (), "no case"))


def _falling_product(ev: Evaluator, first: int, count: int, step: int = 1) -> int:
    if count * (first.bit_length() - 2) > MAX_BITS or count > MAX_BITS:
        raise TooLarge
    ev.budget.spend(count * count // 2000 + count // 2)
    return math.prod(range(first, first - count * step, -step))


def _factorial(ev: Evaluator, argument: Node, step: int = 1) -> Value:
    n = ev.integer(argument)
    if n < 1 - step:
        raise Undefined("a negative number has no factorial")
    return _falling_product(ev, n, -(-n // step), step)


def _binomial(ev: Evaluator, top: Node, bottom: Node) -> Value:
    n, k = ev(top), ev.integer(bottom)
    if type(n) is int and n >= 0:
        k = min(k, n - k)
    if k < 0:
        return 0
    if type(n) is int:
        return _falling_product(ev, n, k) // _falling_product(ev, k, k)
    if k > 100:
        raise TooLarge
    ev.budget.spend(20 * k)
    return ev.multiply([*(ev.add([n, -j]) for j in range(k)), Fraction(1, math.factorial(k))])


def _rounded(ev: Evaluator, argument: Node, sign: int) -> int:
    value = sign * ev.real(argument)
    if is_exact(value):
        return sign * int(math.floor(value))
    if ev.mp.mag(value) > MAX_BITS:
        raise TooLarge
    return sign * int(ev.mp.floor(value))


def _logarithm(ev: Evaluator, argument: Node, base: Node | None = None) -> Value:
    scale = ev.smooth("log", ev(base) if base else 10)
    return ev.multiply([ev.smooth("log", ev(argument)), ev.invert(scale)])


def _special(ev: Evaluator, name: str, argument: Node) -> Value:
    """Gamma and erf are slow at high precision, and on large arguments."""
    value = ev.real(argument)
    if name == "gamma" and type(value) is int and value > 0:
        return _falling_product(ev, value - 1, value - 1)
    if ev.precision > 1024 or (name == "gamma" and abs(value) > 1000):
        raise TooLarge
    if name == "erf":  # erf(x) is within exp(-x^2) of 1
        ev.span = max(ev.span, int(min(abs(value), 1000)) ** 2)
    ev.budget.spend(3000)
    return ev.smooth(name, value)


def _hyperbolic(ev: Evaluator, argument: Node, sign: int) -> Value:
    # Through exp, so that `span` sees how close tanh(100) is to 1.
    rising = ev(Node("call", (argument,), "exp"))
    return ev.multiply([ev.add([rising, sign * ev.invert(rising)]), Fraction(1, 2)])


def _quotient(top: str, bottom: str) -> Callable[[Evaluator, Node], Value]:
    def function(ev: Evaluator, x: Node) -> Value:
        above = _FUNCTIONS[top](ev, x) if top else 1
        return ev.multiply([above, ev.invert(_FUNCTIONS[bottom](ev, x))])

    return function


def _of_value(name: str, inverted: bool = False) -> Callable[[Evaluator, Node], Value]:
    return lambda ev, x: ev.smooth(name, ev.invert(ev(x)) if inverted else ev(x))


def _extreme(ev: Evaluator, args: tuple[Node, ...], pick: Callable[..., Value]) -> Value:
    values = [ev.real(arg) for arg in args]
    return pick(values, key=None if all(map(is_exact, values)) else ev.inexact)


def _of_integers(ev: Evaluator, args: tuple[Node, ...], function: Callable[..., int]) -> int:
    values = [ev.integer(arg) for arg in args]
    ev.budget.spend(sum(map(bits, values)) ** 2 // 1_000_000)
    return function(*values)


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{
        name: _of_value(name)
        for name in ("sin", "cos", "asin", "acos", "atan", "asinh", "acosh", "atanh", "exp")
    },
    "ln": _of_value("log"),
    "acot": _of_value("atan", inverted=True),
    "asec": _of_value("acos", inverted=True),
    "acsc": _of_value("asin", inverted=True),
    "tan": _quotient("sin", "cos"),
    "cot": _quotient("cos", "sin"),
    "sec": _quotient("", "cos"),
    "csc": _quotient("", "sin"),
    "tanh": _quotient("sinh", "cosh"),
    "coth": _quotient("cosh", "sinh"),
    "sech": _quotient("", "cosh"),
    "sinh": lambda ev, x: _hyperbolic(ev, x, -1),
    "cosh": lambda ev, x: _hyperbolic(ev, x, 1),
    "log": _logarithm,
    "abs": lambda ev, x: abs(ev(x)),
    "floor": lambda ev, x: _rounded(ev, x, 1),
    "ceil": lambda ev, x: _rounded(ev, x, -1),
    "factorial": _factorial,
    "factorial2": lambda ev, x: _factorial(ev, x, 2),
    "binomial": _binomial,
    "Gamma": lambda ev, x: _special(ev, "gamma", x),
    "zeta": lambda ev, x: _special(ev, "zeta", x),
    "erf": lambda ev, x: _special(ev, "erf", x),
    "gcd": lambda ev, *args: _of_integers(ev, args, math.gcd),
    "lcm": lambda ev, *args: _of_integers(ev, args, math.lcm),
    "max": lambda ev, *args: _extreme(ev, args, max),
    "min": lambda ev, *args: _extreme(ev, args, min),
}
_ARGUMENT_COUNTS = {"log": (1, 2), "binomial": (2,)} | dict.fromkeys(
    ("gcd", "lcm", "max", "min"), (2, 3, 4, 5, 6)
)


def _call(ev: Evaluator, node: Node) -> Value:
    if node.value not in _FUNCTIONS or len(node.args) not in _ARGUMENT_COUNTS.get(node.value, (1,)):
        raise Undefined(f"{node.value} does not take {len(node.args)} arguments")
    return _FUNCTIONS[node.value](ev, *node.args)


_RULES: dict[str, Callable[[Evaluator, Node], Value]] = {
    "int": lambda ev, node: node.value,
    "decimal": lambda ev, node: node.value,
    "symbol": _symbol,
    "pi": lambda ev, node: +ev.mp.pi,
    "add": lambda ev, node: ev.add([ev(arg) for arg in node.args]),
    "mul": lambda ev, node: ev.multiply([ev(arg) for arg in node.args]),
    "neg": lambda ev, node: -ev(node.args[0]),
    "inv": lambda ev, node: ev.invert(ev(node.args[0])),
    "degree": lambda ev, node: ev.multiply([ev(node.args[0]), ev.mp.pi / 180]),
    "percent": lambda ev, node: ev.multiply([ev(node.args[0]), Fraction(1, 100)]),
    "pow": _power,
    "root": _root,
    "call": _call,
    "apply": _unknown_function,
    "cases": _by_cases,
    "cross": lambda ev, node: ev(node.args[0]),
    "sum": _series,
    "prod": _series,
}
