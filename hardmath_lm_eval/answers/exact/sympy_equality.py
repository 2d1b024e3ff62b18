"""Equality as `simplify` decides it. Its work has no bound, so call it through `peer.sympy_equal`."""

from typing import Any, NamedTuple

import sympy
from sympy.core.symbol import Str

from ..latex.dialect import PLAIN
from ..latex.limits import LimitExceeded, Unreadable
from ..latex.tree import Node
from . import literals, naming
from .symbolic import to_sympy

_UNORDERED = (sympy.FiniteSet, sympy.Union, sympy.Intersection, sympy.And, sympy.Or)
_GREATER = (sympy.Gt, sympy.Ge)


class _Answer(NamedTuple):
    whole: Any
    name: Node | None  # x, in x = 3
    value: Any  # the whole, if it has no name


def equal_here(answer: str, gold: str) -> tuple[bool, str]:
    read = []
    for role, text in (("gold", gold), ("answer", answer)):
        try:
            read.append(_read(text))
        except (Unreadable, LimitExceeded) as error:
            return False, f"the {role} cannot be read: {error}"
    theirs, ours = read
    try:
        # With different names, as in y = 2x and x = y/2, they can only be equal as equations.
        same_subject = ours.name == theirs.name or None in (ours.name, theirs.name)
        equal = same_subject and _equal(ours.value, theirs.value)
        if not equal and (ours.name or theirs.name):
            equal = _equal(ours.whole, theirs.whole)
    except Exception as error:  # SymPy raises errors of every kind on objects that it cannot handle
        return False, f"SymPy failed with {type(error).__name__}"
    return equal, "SymPy simplifies the difference to 0" if equal else "SymPy does not find them equal"


def _read(text: str) -> _Answer:
    whole = to_sympy(text)
    if isinstance(whole, Str | sympy.Rational):  # words and numerals have no tree
        return _Answer(whole, None, whole)
    node = naming.read_answer(literals.as_mathematics(text, literals.plain_text(text)), PLAIN)
    name, value = _split_name(node)
    return _Answer(whole, name, whole if value is node else to_sympy(value))


def _split_name(node: Node) -> tuple[Node | None, Node]:
    if node.op == "relation" and node.value == (r"\in",) and node.args[0].op == "symbol":
        return node.args[0], node.args[1]
    if node.op != "list":
        return naming.split_name(node, "")
    names, values = zip(*(naming.split_name(item, "") for item in node.args), strict=True)
    if len(distinct := set(names) - {None}) == 1:  # x = 1 or x = 2, but not x = 1 and y = 2
        return distinct.pop(), node._replace(args=values)
    return None, node


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, sympy.Expr) and isinstance(b, sympy.Expr):
        return _equal_values(a.doit(), b.doit())
    a, b = (side.reversed if isinstance(side, _GREATER) else side for side in (a, b))
    if type(a) is not type(b):
        return False
    if isinstance(a, Str):
        return bool(a.name.casefold() == b.name.casefold())
    if isinstance(a, sympy.Rel):
        return _equal_relations(a, b) or (
            isinstance(a, sympy.Eq | sympy.Ne) and _equal_relations(a, b.reversed)
        )
    if isinstance(a, _UNORDERED):
        return _covers(a, b) and _covers(b, a)
    return _in_order(a.args, b.args)


def _equal_values(a: Any, b: Any) -> bool:
    if not isinstance(a, sympy.Expr) or not isinstance(b, sympy.Expr):  # a held tuple or set
        return _equal(a, b)
    if a.is_Matrix or b.is_Matrix:
        return bool(a.is_Matrix and b.is_Matrix and a.shape == b.shape) and _in_order(list(a), list(b))
    if a.has(sympy.nan, sympy.zoo) or b.has(sympy.nan, sympy.zoo):  # 1/0 is not 2/0
        return False
    return bool(a == b or sympy.simplify(a - b) == 0)  # infinity less itself is not 0


def _equal_relations(a: Any, b: Any) -> bool:
    if _in_order(a.args, b.args):
        return True
    sides = (*a.args, *b.args)
    are_scalars = all(isinstance(side, sympy.Expr) and not side.is_Matrix for side in sides)
    return are_scalars and _equal(a.lhs - a.rhs, b.lhs - b.rhs)


def _covers(a: Any, b: Any) -> bool:
    return all(any(_equal(member, other) for member in a.args) for other in b.args)


def _in_order(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all(map(_equal, a, b))
