"""The one tree that every answer is read into.

| op | args | value |
|---|---|---|
| int, decimal | | the number |
| symbol | | its name; `e` and `i` are constants unless given a value |
| pi, infinity, reals, ellipsis | | |
| add, mul | terms, factors | |
| neg, inv, pm, mp, degree, percent | one | |
| pow, root | base and exponent, radicand and index | |
| call, apply | arguments | a known, an unknown function's name |
| sum, prod | first, last, body | the index's name |
| integral | lower limit, upper limit, integrand | its variable's name, which nothing outside it has |
| unit | the quantity | the unit's words |
| label | | text before an `=` that only names the answer |
| bracket | members | the two brackets, as "[)" |
| list | members | what joins them: ",", "and" or "or" |
| set, ratio, union, intersection, difference | members | |
| builder | the condition | the variable's name |
| matrix | entries by row | (rows, columns) |
| relation | members | the signs between them |
| mod | value and modulus | |
| cross | a factor after a cross product's sign | |
| cases | each value, then its condition: a relation, a remainder or `otherwise` | |
| remainder | what is divided | (remainder, divisor) |
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from .limits import MAX_ITEMS, MAX_PARTS, LimitExceeded


class Node(NamedTuple):
    op: str
    args: tuple[Node, ...] = ()
    value: Any = None


PI = Node("pi")
INFINITY = Node("infinity")
REALS = Node("reals")
ELLIPSIS = Node("ellipsis")
EMPTY_SET = Node("set")
CONSTANT_LETTERS = frozenset("ei")


def number(value: int | Fraction) -> Node:
    return Node("int", (), int(value)) if value.denominator == 1 else Node("decimal", (), value)


def symbol(name: str) -> Node:
    return Node("symbol", (), name)


def negative(node: Node) -> Node:
    return Node("neg", (node,))


def times(*factors: Node) -> Node:
    return Node("mul", factors)


def over(top: Node, bottom: Node) -> Node:
    return Node("mul", (top, Node("inv", (bottom,))))


def minus(left: Node, right: Node) -> Node:
    return Node("add", (left, negative(right)))


def call(name: str, *args: Node) -> Node:
    return Node("call", args, name)


def integral(lower: Node, upper: Node, integrand: Node, variable: str) -> Node:
    """The variable is named after the integrals inside, so that its written name counts for nothing."""
    name = f"s_int{len({part.value for part in walk(integrand) if part.op == 'integral'})}"
    return Node("integral", (lower, upper, substitute(integrand, {variable: symbol(name)})), name)


def walk(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(node.args)


def size(node: Node) -> int:
    parts = [node]
    for part in parts:
        parts += part.args
    return len(parts)


def contains(node: Node, *ops: str) -> bool:
    parts = [node]
    for part in parts:
        if part.op in ops:
            return True
        parts += part.args
    return False


def in_order(node: Node) -> Node:
    """Terms or factors in one fixed order, at the top level only."""
    if node.op not in ("add", "mul"):
        return node
    args = [part for arg in node.args for part in (arg.args if arg.op == node.op else (arg,))]
    return Node(node.op, tuple(sorted(args, key=hash)))


def alike(a: Node, b: Node) -> bool:
    """Whether two trees differ at most in the order of terms and factors."""
    return a.op == b.op and rewrite(a, in_order) == rewrite(b, in_order)


def rewrite(node: Node, rule: Callable[[Node], Node]) -> Node:
    """Apply `rule` to every part, from the leaves up."""
    if node.args:
        node = Node(node.op, tuple([rewrite(arg, rule) for arg in node.args]), node.value)
    return rule(node)


def substitute(node: Node, values: dict[str, Node]) -> Node:
    return rewrite(node, lambda part: values.get(part.value, part) if part.op == "symbol" else part)


def variables(node: Node) -> set[str]:
    """The names that need a value: neither constants nor the index of a sum."""
    if node.op == "symbol":
        return set() if node.value in CONSTANT_LETTERS else {node.value}
    names: set[str] = set()
    for arg in node.args:
        names |= variables(arg)
    if node.op in ("sum", "prod", "integral", "builder"):
        names.discard(node.value)
    return names


def expand_signs(node: Node) -> list[Node]:
    """Every value that the plus-or-minus signs allow.

    Signs are independent, unless a minus-or-plus shows that they go together.
    """
    if not contains(node, "pm", "mp"):
        return [node]
    signs = [part.op for part in walk(node) if part.op in ("pm", "mp")]
    linked = "mp" in signs
    count = 2 if linked else 2 ** min(len(signs), 30)
    if count > MAX_ITEMS:
        raise LimitExceeded("list", MAX_ITEMS, "items")
    if count * size(node) > MAX_PARTS:
        raise LimitExceeded("size", MAX_PARTS, "parts")

    def choose(choice: int) -> Node:
        flips = (choice if linked else choice >> place & 1 for place in range(len(signs)))

        def fix(part: Node) -> Node:
            if part.op not in ("pm", "mp"):
                return part
            return negative(part.args[0]) if next(flips) != (part.op == "mp") else part.args[0]

        return rewrite(node, fix)

    return [choose(choice) for choice in range(count)]
