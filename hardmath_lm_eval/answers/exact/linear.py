"""Equality where letters are matrices, vectors or sets, so that the order of a product matters."""

import random
from functools import reduce
from typing import Any

from ..latex import tree
from ..latex.evaluate import BASE_PRECISION, Evaluator, context, is_exact
from ..latex.limits import Budget, TooLarge, Undefined
from ..latex.tokens import Dialect
from ..latex.tree import Node

_SIZE = 3
_DRAWS = 2
_COST = 250  # steps, for one operation on matrices
_HIGHEST_POWER = 64
_SET_OPERATIONS = {"union": int.__or__, "intersection": int.__and__, "difference": lambda a, b: a & ~b}
_MOST_SETS = 8


class _Algebra:
    """A tree's value when each letter is an arbitrary matrix, vector or number."""

    def __init__(self, dialect: Dialect, draw: int, budget: Budget) -> None:
        self.dialect, self.draw, self.budget = dialect, draw, budget
        self.mp = context(BASE_PRECISION)
        self.letters = dialect.matrices | dialect.vectors

    def is_array(self, value: Any) -> bool:
        return isinstance(value, self.mp.matrix)

    def letter(self, name: str) -> Any:
        if name.partition("_")[0] == "I":
            return self.mp.eye(_SIZE)
        rng, width = random.Random(f"{name}/{self.draw}"), _SIZE if name[0] in self.dialect.matrices else 1
        return self.mp.matrix([[rng.uniform(-2, 2) for _ in range(width)] for _ in range(_SIZE)])

    def number(self, node: Node) -> Any:
        # Whole numbers, so that a letter can be an exponent.
        point = {name: random.Random(f"{name}/{self.draw}").randrange(3, 30) for name in tree.variables(node)}
        return Evaluator(point, self.budget)(node)

    def __call__(self, node: Node) -> Any:
        if not any(name.partition("_")[0] in self.letters for name in tree.variables(node)):
            return Evaluator({}, self.budget).inexact(self.number(node))
        self.budget.spend(_COST * max(1, len(node.args)))
        match node.op, node.value:
            case "symbol", name:
                return self.letter(name)
            case "neg", _:
                return -self(node.args[0])
            case "add", _:
                return reduce(self.add, map(self, node.args))
            case "mul", _:
                return self.product(node.args)
            case "pow", _:
                return self.power(self(node.args[0]), node.args[1])
            case (("inv" | "call" | "root"), _) if not self.is_array(inner := self(node.args[0])):
                return self.of_number(node, inner)
            case "call", "abs" | "det" | "tr":
                return self.measure(node.value, self(node.args[0]))
        raise Undefined("it does to a matrix or vector what only a number allows")

    def of_number(self, node: Node, value: Any) -> Any:
        return Evaluator({"#1": value}, self.budget)(node._replace(args=(tree.symbol("#1"), *node.args[1:])))

    def measure(self, name: str, value: Any) -> Any:
        if value.cols == 1:
            return self.mp.norm(value)
        return sum(value[k, k] for k in range(_SIZE)) if name == "tr" else self.mp.det(value)

    def add(self, first: Any, second: Any) -> Any:
        if self.is_array(first) != self.is_array(second):
            raise Undefined("it adds a number to a matrix or vector")
        return first + second

    def product(self, factors: tuple[Node, ...]) -> Any:
        values: list[Any] = []
        crossed: int | None = None  # the place of the vector before a cross product's sign
        for factor in factors:
            value = self(factor.args[0] if factor.op == "cross" else factor)
            if factor.op == "cross":
                crossed = next((k for k in reversed(range(len(values))) if self.is_vector(values[k])), None)
            if crossed is not None and self.is_vector(value):
                a, b, crossed = values.pop(crossed), value, None
                value = self.mp.matrix(
                    [a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3] for k in range(3)]
                )
            values.append(value)
        return reduce(self.times, values)

    def is_vector(self, value: Any) -> bool:
        return self.is_array(value) and value.cols == 1

    def times(self, first: Any, second: Any) -> Any:
        product = (first.T if self.is_vector(first) and self.is_vector(second) else first) * second
        return product[0, 0] if self.is_array(product) and product.rows == product.cols == 1 else product

    def power(self, base: Any, exponent: Node) -> Any:
        if self.is_array(base) and exponent in (tree.symbol("T"), tree.negative(tree.symbol("T"))):
            return base.T if exponent.op == "symbol" else base.T**-1
        times = self.number(exponent)
        if not self.is_array(base):
            return Evaluator({}, self.budget).power(base, times)
        if not is_exact(times) or times.denominator != 1 or abs(times) > _HIGHEST_POWER:
            raise TooLarge
        self.budget.spend(_COST * 8)
        return self.times(base, base) if self.is_vector(base) and times == 2 else base ** int(times)

    def same(self, a: Node, b: Node) -> bool:
        left, right = self(a), self(b)
        if self.is_array(left) != self.is_array(right):  # only 0 is both
            left, right = (self.mp.mnorm(v, 1) if self.is_array(v) else abs(v) for v in (left, right))
            return bool(left + right < 1e-50)
        size = (lambda value: self.mp.mnorm(value, 1)) if self.is_array(left) else abs
        return bool(size(left - right) <= 1e-50 * (1 + size(right)))


def same_arrays(a: Node, b: Node, dialect: Dialect, budget: Budget) -> bool:
    try:
        return all(_Algebra(dialect, draw, budget).same(a, b) for draw in range(_DRAWS))
    except (ZeroDivisionError, TypeError) as error:
        raise Undefined("it inverts what has no inverse") from error
    except ValueError as error:
        if type(error) is not ValueError:  # one of our limits
            raise
        raise Undefined("the shapes of its factors do not fit") from error


def same_sets(a: Node, b: Node) -> bool | None:
    """Whether two combinations of named sets are equal. It is None for anything else."""
    names = sorted({name.removesuffix("_*").rstrip("'") for side in (a, b) for name in tree.variables(side)})
    if not 0 < len(names) <= _MOST_SETS:
        return None
    regions = range(2 ** len(names))
    members = {
        name: sum(1 << region for region in regions if region >> k & 1) for k, name in enumerate(names)
    }

    def value(node: Node) -> int:
        """A bit for each region of the Venn diagram."""
        if node.op == "symbol" and node.value[0].isupper():
            return (
                members[node.value]
                if node.value in members
                else ~members[node.value.removesuffix("_*").rstrip("'")]
            )
        if node.op == "pow" and node.args[1] in (tree.symbol("c"), tree.symbol("C")):
            return ~value(node.args[0])
        if node.op == "add" and all(term.op == "neg" for term in node.args[1:]):
            return reduce(
                _SET_OPERATIONS["difference"],
                (value(term.args[0]) for term in node.args[1:]),
                value(node.args[0]),
            )
        return 0 if node == tree.EMPTY_SET else reduce(_SET_OPERATIONS[node.op], map(value, node.args))

    try:
        return not (value(a) ^ value(b)) & (2 ** len(regions) - 1)
    except KeyError:
        return None
