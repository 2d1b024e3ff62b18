"""Equality where letters are matrices, vectors or sets, so that the order of a product matters."""

import random
from functools import partial, reduce
from typing import Any

from flint import acb, acb_mat

from ..latex import tree
from ..latex.dialect import Dialect
from ..latex.evaluate import BallEvaluator, proven
from ..latex.limits import Budget, TooLarge, Undefined
from ..latex.tree import Node

_SIZE = 3
_DRAWS = 2
_COST = 30  # steps, for one operation on matrices
_HIGHEST_POWER = 64
_SET_OPERATIONS = {"union": int.__or__, "intersection": int.__and__, "difference": lambda a, b: a & ~b}
_MOST_SETS = 8


def _is_array(value: Any) -> bool:
    return isinstance(value, acb_mat)


def _is_vector(value: Any) -> bool:
    return _is_array(value) and value.ncols() == 1


def _add(first: Any, second: Any) -> Any:
    if _is_array(first) != _is_array(second):
        raise Undefined("it adds a number to a matrix or vector")
    return first + second


def _times(first: Any, second: Any) -> Any:
    product = (first.transpose() if _is_vector(first) and _is_vector(second) else first) * second
    return product[0, 0] if _is_array(product) and product.nrows() == product.ncols() == 1 else product


def _cross(a: Any, b: Any) -> Any:
    return acb_mat([[a[j, 0] * b[k, 0] - a[k, 0] * b[j, 0]] for j, k in ((1, 2), (2, 0), (0, 1))])


class _Algebra:
    """A tree's value when each letter is an arbitrary matrix, vector or number."""

    def __init__(self, dialect: Dialect, draw: int, evaluate: BallEvaluator) -> None:
        self.dialect, self.draw, self.evaluate = dialect, draw, evaluate
        self.letters = dialect.matrices | dialect.vectors

    def letter(self, name: str) -> Any:
        if name.partition("_")[0] == "I":
            return acb_mat([[int(row == column) for column in range(_SIZE)] for row in range(_SIZE)])
        rng, width = random.Random(f"{name}/{self.draw}"), _SIZE if name[0] in self.dialect.matrices else 1
        return acb_mat([[rng.uniform(-2, 2) for _ in range(width)] for _ in range(_SIZE)])

    def number(self, node: Node) -> Any:
        for name in tree.variables(node):  # whole numbers, so that a letter can be an exponent
            self.evaluate.values[name] = random.Random(f"{name}/{self.draw}").randrange(3, 30)
        return self.evaluate(node)

    def __call__(self, node: Node) -> Any:
        if not any(name.partition("_")[0] in self.letters for name in tree.variables(node)):
            return acb(self.number(node))
        self.evaluate.budget.spend(int(_COST * self.evaluate.slowness) * max(1, len(node.args)))
        match node.op, node.value:
            case "symbol", name:
                return self.letter(name)
            case "neg", _:
                return -self(node.args[0])
            case "add", _:
                return reduce(_add, map(self, node.args))
            case "mul", _:
                return self.product(node.args)
            case "pow", _:
                return self.power(self(node.args[0]), node.args[1])
            case (("inv" | "call" | "root"), _):
                if not _is_array(inner := self(node.args[0])):
                    return acb(self.number(node._replace(args=(Node("decimal", (), inner), *node.args[1:]))))
                if node.value in ("abs", "det", "tr"):
                    if _is_vector(inner):
                        return acb(sum(abs(entry) ** 2 for entry in inner.entries())).sqrt()
                    return inner.trace() if node.value == "tr" else inner.det()
        raise Undefined("it does to a matrix or vector what only a number allows")

    def product(self, factors: tuple[Node, ...]) -> Any:
        values: list[Any] = []
        crossed: int | None = None  # the place of the vector before a cross product's sign
        for factor in factors:
            value = self(factor.args[0] if factor.op == "cross" else factor)
            if factor.op == "cross":
                crossed = next((k for k in reversed(range(len(values))) if _is_vector(values[k])), None)
            if crossed is not None and _is_vector(value):
                value, crossed = _cross(values.pop(crossed), value), None
            values.append(value)
        return reduce(_times, values)

    def power(self, base: Any, exponent: Node) -> Any:
        if _is_array(base) and exponent in (tree.symbol("T"), tree.negative(tree.symbol("T"))):
            return base.transpose() if exponent.op == "symbol" else base.transpose().inv()
        times = self.number(exponent)
        if not _is_array(base):
            return acb(self.evaluate.power(base, times))
        if type(times) is not int or abs(times) > _HIGHEST_POWER:
            raise TooLarge
        self.evaluate.budget.spend(int(8 * _COST * self.evaluate.slowness))
        if _is_vector(base) and times in (1, 2):
            return reduce(_times, [base] * times)
        return (base.inv() if times < 0 else base) ** abs(times)


def _same_at(a: Node, b: Node, dialect: Dialect, draw: int, evaluate: BallEvaluator) -> bool:
    sides = list(map(_Algebra(dialect, draw, evaluate), (a, b)))
    if _is_array(sides[0]) == _is_array(sides[1]):  # else both must be 0
        sides = [sides[0] - sides[1]]
    entries = (entry for side in sides for entry in (side.entries() if _is_array(side) else [side]))
    return all(map(evaluate.is_zero, entries))


def same_arrays(a: Node, b: Node, dialect: Dialect, budget: Budget) -> bool:
    try:
        return all(proven(partial(_same_at, a, b, dialect, draw), {}, budget) for draw in range(_DRAWS))
    except ZeroDivisionError as error:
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
