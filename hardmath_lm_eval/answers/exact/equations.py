"""When two equations or inequalities say the same, and when a left side is more than a name."""

import re
from fractions import Fraction

from ..latex import tree
from ..latex.limits import Undefined
from ..latex.tree import Node
from ..reading import statement
from .equality import Equality

_FLIPPED = {">": "<", ">=": "<="}


def is_solved(node: Node) -> bool:
    """Whether a variable stands alone, as in x = 3 or 3 < x, but not in 2x = 6."""
    return any(
        side.op == "symbol" and sum(side.value in tree.variables(other) for other in node.args) == 1
        for side in node.args
    )


def same_subject(name: Node, gold_name: Node) -> bool:
    """Whether two names can stand for one quantity, as f(x) and y can."""
    ops = {name.op, gold_name.op}
    if "label" in ops or "unit" in ops or tree.alike(name, gold_name):
        return True
    if ops == {"apply"}:
        is_derived = any(re.search(r"(?:'|(?<!_)1)$", side.value) for side in (name, gold_name))
        if is_derived and name.value != gold_name.value and name.value[0] == gold_name.value[0]:
            return False  # a derivative or an inverse
        return name.args == gold_name.args or all(arg.op == "symbol" for arg in (*name.args, *gold_name.args))
    return ops == {"apply", "symbol"}


def _with_fixed_parameters(side: Node, gold_side: Node) -> tuple[Node, Node]:
    """A differential equation may be divided by a parameter, such as a mass."""
    names = tree.variables(side) | tree.variables(gold_side)
    if not (unknowns := {name.rstrip("'") for name in names if name[-1] == "'"}):
        return side, gold_side
    parameters = sorted(name for name in names if name.rstrip("'") not in unknowns | {"x", "t"})
    values = {name: tree.number(Fraction(1009 + 97 * place**2, 613)) for place, name in enumerate(parameters)}
    return tree.substitute(side, values), tree.substitute(gold_side, values)


def _inequalities(node: Node) -> list[tuple[str, Node]]:
    """Each link of a chain as a sign and a side that is compared with 0."""
    links = [
        (_FLIPPED[sign], tree.minus(right, left)) if sign in _FLIPPED else (sign, tree.minus(left, right))
        for sign, left, right in zip(node.value, node.args, node.args[1:], strict=False)
    ]
    return links[::-1] if node.value[0] in _FLIPPED else links


def needs_both_sides(name: Node, value: Node, problem: str) -> bool:
    """Whether the gold is a curve's equation, so that its right side alone is no answer."""
    if name.op in ("apply", "label") or tree.contains(name, "apply"):
        return False
    marks = [name.op != "symbol", bool(tree.variables(value)), bool(statement.ASKS_EQUATION.search(problem))]
    return sum(marks) >= 2


def same_relation(answer: Node, gold: Node, equality: Equality) -> bool:
    """Whether each link is a multiple of the gold's, and for an inequality a positive one."""
    ours, theirs = _inequalities(answer), _inequalities(gold)
    if [sign for sign, _ in ours] != [sign for sign, _ in theirs]:
        return False
    try:
        for (sign, side), (_, gold_side) in zip(ours, theirs, strict=True):
            if not tree.variables(gold_side):  # f(2) < f(1) is no multiple of f(4) < f(1)
                if not tree.contains(gold_side, "apply") or not equality.same(side, gold_side):
                    return False
                continue
            factor = equality.factor_sign(*_with_fixed_parameters(side, gold_side))
            if factor == 0 or (factor < 0 and sign[0] == "<"):
                return False
    except Undefined:
        return False
    return True
