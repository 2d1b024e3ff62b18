"""Signs that a formula leaves Laplace's method undone: a quadrature, or a rate that was never chosen."""

from contextlib import suppress

from ...answers.latex import algebra, tree
from ...answers.latex.evaluate import Evaluator
from ...answers.latex.limits import Budget
from ...answers.latex.tree import Node
from .asymptotics import NO_VALUE

_SAMPLE_X = 1000  # at which a point that moves with x is taken
_MAX_DIVISORS = 100
_PLAIN = frozenset(["mul", "neg", "inv", "int", "decimal", "symbol"])


def is_closed_form(node: Node) -> bool:
    return not tree.contains(node, "sum", "prod", "integral")


def has_maximum(node: Node) -> bool:
    return any(part.op == "call" and part.value in ("max", "min") for part in tree.walk(node))


def exponents(node: Node, variable: str = "x") -> list[Node]:
    """The formula's exponents that hold the variable."""
    powers = (
        part for part in tree.walk(node) if part.op == "pow" or (part.op, part.value) == ("call", "exp")
    )
    return [part.args[-1] for part in powers if variable in tree.variables(part.args[-1])]


def has_plain_rate(node: Node) -> bool:
    """Whether each exponent is x times a number or a fraction, with no arithmetic left in it."""
    for exponent in exponents(node):
        parts = list(tree.walk(exponent))
        numbers = sum(part.op in ("int", "decimal") for part in parts)
        if not _PLAIN.issuperset(part.op for part in parts) or numbers > 1 + tree.contains(exponent, "inv"):
            return False
    return True


def _shape(node: Node) -> object:
    """What is done to the first argument, as cubing it or taking its sine."""
    return (node.op, node.value, node.args[1:]) if node.op in ("pow", "call") else None


def sampled_points(node: Node, phase: Node, budget: Budget) -> set[float]:
    """The sizes of the numbers to which the formula applies every function that the phase applies to t."""
    points: dict[object, set[float]] = {
        _shape(part): set() for part in tree.walk(phase) if _shape(part) and part.args[0] == tree.symbol("t")
    }
    evaluate = Evaluator({"x": _SAMPLE_X}, budget)
    for part in tree.walk(node):
        if (shape := _shape(part)) in points:
            try:
                size = abs(evaluate(part.args[0]))
            except NO_VALUE:
                continue
            points[shape].add(round(float(min(size, _SAMPLE_X)), 14))
    return set.intersection(*points.values()) if points else set()


def divisors(node: Node, budget: Budget) -> list[float]:
    """The size, at x = 1, of each part of the formula that it divides by."""
    evaluate = Evaluator({"x": 1}, budget)
    below = [part for over in tree.walk(node) if over.op == "inv" for part in tree.walk(over.args[0])]
    sizes = []
    for part in below[:_MAX_DIVISORS]:
        if part.op in ("add", "mul"):
            with suppress(*NO_VALUE):
                sizes.append(float(min(abs(evaluate(part)), 1e300)))
    return sizes


def rival_terms(node: Node) -> list[list[Node]]:
    """The terms of each sum that has an exponential in it."""
    sums = (part for part in tree.walk(node) if part.op == "add")
    return [algebra.terms(part) for part in sums if exponents(part)]
