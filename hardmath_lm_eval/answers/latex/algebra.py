"""A tree taken apart into terms, factors and powers of a variable."""

from fractions import Fraction

from . import tree
from .evaluate import Evaluator, is_exact
from .limits import Budget, Undefined
from .tree import Node

MAX_DEGREE = 60


def exact(node: Node) -> Fraction:
    value = Evaluator({}, Budget())(node)
    if not is_exact(value):
        raise Undefined("a rational number is needed")
    return Fraction(value)


def factors(node: Node) -> list[Node]:
    """A product's factors, with a minus sign as the factor -1."""
    if node.op == "neg":
        return [tree.number(-1), *factors(node.args[0])]
    return [part for arg in node.args for part in factors(arg)] if node.op == "mul" else [node]


def terms(node: Node) -> list[Node]:
    return [part for arg in node.args for part in terms(arg)] if node.op == "add" else [node]


def monomial(term: Node, variable: str) -> tuple[int, Node]:
    """The degree in the variable, and the coefficient. Raises Undefined for anything else."""
    degree, rest = Fraction(0), [tree.number(1)]
    for factor in factors(term):
        if factor == tree.symbol(variable):
            degree += 1
        elif factor.op == "pow" and factor.args[0] == tree.symbol(variable):
            degree += exact(factor.args[1])
        elif variable in tree.variables(factor):
            raise Undefined(f"it is not a power of {variable}")
        else:
            rest.append(factor)
    if degree.denominator != 1 or not 0 <= degree <= MAX_DEGREE:
        raise Undefined(f"a degree is not a whole number from 0 to {MAX_DEGREE}")
    return int(degree), tree.times(*rest)


def monomials(node: Node, variable: str) -> list[tuple[int, Node]]:
    """Each term's degree and coefficient, with the highest degree first."""
    return sorted((monomial(term, variable) for term in terms(node)), key=lambda term: -term[0])


def canonical(node: Node) -> str:
    """One text for a tree, whatever the order of its terms and factors."""
    if node.op == "add":
        return "(" + " + ".join(sorted(map(canonical, terms(node)))) + ")"
    if node.op in ("mul", "neg"):
        return "*".join(sorted(canonical(part) for part in factors(node) if part.value != 1)) or "1"
    if node.op in ("inv", "pow"):
        base, exponent, *_ = (*node.args, tree.number(-1))
        return f"{_grouped(base)}^{_grouped(exponent)}"
    name = str(node.op if node.value is None else node.value)
    return f"{name}({', '.join(map(canonical, node.args))})" if node.args else name


def _grouped(node: Node) -> str:
    return canonical(node) if node.op in ("add", "symbol", "int") else f"({canonical(node)})"
