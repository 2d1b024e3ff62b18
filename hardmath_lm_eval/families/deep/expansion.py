"""The leading term of a formula, from arithmetic on the first terms of its parts' expansions.

No point is far enough into the limit to tell (ln z)^2 from (ln z)^2 + 50 ln z within 1%, so none is sampled.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from ...answers.latex import tree
from ...answers.latex.evaluate import Evaluator, Value, context
from ...answers.latex.limits import Budget, TooLarge, Undefined, Unevaluated, Unproven
from ...answers.latex.tree import Node
from .special import REMAINDERS, with_values
from .terms import Limit

PRECISION = 256  # bits
_KEPT = 6  # terms of each part
_TERM_COST = 30  # steps
_LARGEST_POWER = 10**6
_SLIGHT = Fraction(1, 1000)  # the c and the delta of O(exp(-c z)) and O(z^-delta)
_HYPERBOLIC = {"sinh": -1, "cosh": 1}


class Order(NamedTuple):
    """The order z^power (ln z)^logs exp(rate z^stretch). The stretch is 0 where the rate is."""

    power: Fraction = Fraction(0)
    logs: Fraction = Fraction(0)
    rate: Value = 0
    stretch: Fraction = Fraction(0)

    @property
    def size(self) -> tuple[Fraction, float, Fraction, Fraction]:
        """Greater for what grows faster."""
        return self.stretch * (1 if self.rate > 0 else -1), float(self.rate), self.power, self.logs

    def times(self, other: "Order") -> "Order":
        if self.rate and other.rate and self.stretch != other.stretch:
            raise Unproven("its exponent has several powers that grow")
        rate = _sum(self.rate, other.rate)
        stretch = (self.stretch or other.stretch) if rate else Fraction(0)
        return Order(self.power + other.power, self.logs + other.logs, rate, stretch)

    def raised(self, exponent: Fraction) -> "Order":
        rate = self.rate and self.rate * exponent.numerator / exponent.denominator
        stretch = self.stretch if rate else Fraction(0)
        return Order(_bounded(self.power * exponent), _bounded(self.logs * exponent), rate, stretch)

    def at(self, z: Value) -> Value:
        mp = context(PRECISION)
        z, power, logs, stretch = map(mp.convert, (z, self.power, self.logs, self.stretch))
        return z**power * mp.log(z) ** logs * mp.exp(self.rate * z**stretch)


UNIT, _LOG = Order(), Order(logs=Fraction(1))
_VANISHING = Order(
    logs=Fraction(-1, _LARGEST_POWER)
)  # o(1): no order that can be written lies between it and 1


class Leading(NamedTuple):
    """One term. Its constant is NaN if it holds a symbol without a value, and 0 for the formula 0."""

    constant: Value
    order: Order = UNIT


class _Series(NamedTuple):
    terms: list[Leading]  # the greatest first
    rest: Order | None = None  # of what is left out


def _sum(a: Value, b: Value) -> Value:
    return 0 if abs(a + b) * 2 ** (PRECISION - 56) < abs(a) else a + b


def _bounded(value: Value) -> Fraction:
    if value.imag or not abs(value) <= _LARGEST_POWER:
        raise Undefined("a power is not a real number of moderate size")
    return Fraction(float(value)).limit_denominator(_LARGEST_POWER)


def first_term(node: Node, limit: Limit, budget: Budget, constants: Mapping[str, float] = {}) -> Leading:
    """Raises Undefined if it has none, Unproven if none can be worked out, and LimitExceeded."""
    expander = _Expander(limit, Evaluator(constants, budget, PRECISION))
    try:
        series = expander.expanded(with_values(node, expander.evaluate))
    except TooLarge:
        raise Unproven("a number in it is too large") from None
    if series.rest and not series.terms and any(part.value in REMAINDERS for part in tree.walk(node)):
        raise Undefined("its remainder is no smaller than its terms")
    return _first(series) if series.terms or series.rest else Leading(0)


def _first(series: _Series) -> Leading:
    if not series.terms:
        raise Unproven("its first terms cancel")
    return series.terms[0]


class _Expander:
    def __init__(self, limit: Limit, evaluate: Evaluator) -> None:
        self.limit, self.evaluate, self.mp = limit, evaluate, evaluate.mp

    def series(self, terms: Iterable[Leading], *rests: Order | None) -> _Series:
        merged: dict[object, Leading] = {}
        for constant, order in terms:
            self.evaluate.budget.spend(_TERM_COST)
            earlier = merged.get(order.size, Leading(0))
            merged[order.size] = Leading(_sum(self.mp.convert(constant), earlier.constant), order)
        kept = sorted((term for term in merged.values() if term.constant), key=lambda t: t.order.size)[::-1]
        dropped = [*filter(None, rests), *(term.order for term in kept[_KEPT:])]
        rest = max(dropped, key=lambda order: order.size, default=None)
        return _Series([term for term in kept if not rest or term.order.size > rest.size], rest)

    def number(self, value: Value) -> _Series:
        return self.series([Leading(value)])

    def expanded(self, node: Node) -> _Series:
        names = tree.variables(node)
        if node.op == "apply" and node.value in REMAINDERS and len(node.args) == 1:
            return self.remainder(node.args[0], node.value == "o")
        if self.limit.variable not in names and not tree.contains(node, "apply"):
            is_known = names <= self.evaluate.values.keys()
            return self.number(self.evaluate.inexact(self.evaluate(node)) if is_known else self.mp.nan)
        if node.op == "symbol":
            return self.series([Leading(1, Order(Fraction(1 if self.limit.is_large else -1)))])
        args = [self.expanded(arg) for arg in node.args]
        match node.value if node.op == "call" else node.op, args:
            case "add", _:
                return self.added(*args)
            case "mul", _:
                return reduce(self.multiplied, args)
            case "neg", [inner]:
                return self.multiplied(inner, self.number(-1))
            case "inv", [inner]:
                return self.raised(inner, Fraction(-1))
            case "pow", [base, exponent]:
                return self.power(base, exponent)
            case "root", [base, index]:
                return self.power(base, self.raised(index, Fraction(-1)))
            case "exp", [inner]:
                return self.exponential(inner)
            case "ln", [inner]:
                return self.logarithm(inner)
            case "log", [inner, base]:
                return self.multiplied(self.logarithm(inner), self.raised(self.logarithm(base), Fraction(-1)))
            case "abs", [inner]:
                return self.multiplied(inner, self.number(1 / self.mp.sign(_first(inner).constant)))
            case name, [inner] if name in _HYPERBOLIC:
                rising = self.exponential(inner)
                falling = self.multiplied(self.raised(rising, Fraction(-1)), self.number(_HYPERBOLIC[name]))
                return self.multiplied(self.added(rising, falling), self.number(0.5))
            case "sech", _:
                return self.raised(self.expanded(tree.call("cosh", *node.args)), Fraction(-1))
        raise Unevaluated(f"its {node.value or node.op} is left to expand")

    def remainder(self, bound: Node, is_strict: bool) -> _Series:
        """It swallows each term that is not larger."""
        free = tree.variables(bound) - {self.limit.variable, *self.evaluate.values}
        bound = tree.substitute(bound, dict.fromkeys(free, tree.number(_SLIGHT)))
        bound = tree.rewrite(bound, lambda part: tree.number(1 / _SLIGHT) if part == tree.INFINITY else part)
        order = _first(self.expanded(bound)).order
        return _Series([], order.times(_VANISHING) if is_strict else order)

    def added(self, *parts: _Series) -> _Series:
        return self.series((term for part in parts for term in part.terms), *(part.rest for part in parts))

    def multiplied(self, a: _Series, b: _Series) -> _Series:
        terms = (Leading(s.constant * t.constant, s.order.times(t.order)) for s in a.terms for t in b.terms)
        rests = (
            first.rest.times(largest)
            for first, other in ((a, b), (b, a))
            if first.rest and (largest := other.terms[0].order if other.terms else other.rest)
        )
        return self.series(terms, *rests)

    def relative(self, series: _Series) -> _Series:
        """The u of first (1 + u)."""
        constant, order = _first(series)
        inverse = self.series([Leading(1 / constant, order.raised(Fraction(-1)))])
        return self.multiplied(_Series(series.terms[1:], series.rest), inverse)

    def linear(self, value: Value, slope: Value, small: _Series) -> _Series:
        """value + slope u + O(u^2)."""
        square = _Series([], small.terms[0].order.raised(Fraction(2)) if small.terms else None)
        return self.added(self.number(value), self.multiplied(small, self.number(slope)), square)

    def known(self, value: Value, function: str) -> Value:
        return value if self.mp.isnan(value) else self.evaluate.smooth(function, value)

    def raised(self, base: _Series, exponent: Fraction) -> _Series:
        constant, order = _first(base)
        if not self.mp.isnan(constant):
            constant = self.evaluate.power(constant, int(exponent) if exponent.denominator == 1 else exponent)
        first = self.series([Leading(constant, order.raised(exponent))])
        return self.multiplied(first, self.linear(1, exponent, self.relative(base)))

    def power(self, base: _Series, exponent: _Series) -> _Series:
        if not exponent.rest and all(term.order == UNIT for term in exponent.terms):
            return self.raised(base, _bounded(sum(term.constant for term in exponent.terms)))
        return self.exponential(self.multiplied(exponent, self.logarithm(base)))

    def exponential(self, exponent: _Series) -> _Series:
        if exponent.rest and exponent.rest.size >= UNIT.size:
            raise Unevaluated("its exponent is left to expand")
        factor, growth, small = 1, UNIT, []
        for constant, order in exponent.terms:
            if order.size < UNIT.size:
                small.append(Leading(constant, order))
            elif order == UNIT:
                factor = self.known(constant, "exp")
            elif order == _LOG:
                growth = growth.times(Order(_bounded(constant)))
            elif order == Order(order.power) and not constant.imag and 1e-100 < abs(constant) < 1e100:
                growth = growth.times(Order(rate=constant, stretch=order.power))
            else:
                raise Undefined("its exponent is no known real multiple of a power")
        first = self.series([Leading(factor, growth)])
        return self.multiplied(first, self.linear(1, 1, _Series(small, exponent.rest)))

    def logarithm(self, inner: _Series) -> _Series:
        constant, order = _first(inner)
        if order.logs:
            raise Unproven("it has a logarithm of a logarithm")
        growing = self.series([Leading(order.power, _LOG), Leading(order.rate, Order(order.stretch))])
        return self.added(growing, self.linear(self.known(constant, "log"), 1, self.relative(inner)))
