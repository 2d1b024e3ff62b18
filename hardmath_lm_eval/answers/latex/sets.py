"""Which trees stand for sets of real numbers."""

from . import tree
from .tree import Node

MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "=": "=", r"\ne": r"\ne"}
SET_OPERATIONS = ("union", "intersection", "difference")


def is_set(node: Node) -> bool:
    """Whether the node can only be a set of reals. (2, 5) may also be a point."""
    if node.op == "bracket" and len(node.args) == 2:
        return node.value in ("[]", "[)", "(]") or tree.contains(node, "infinity")
    if node.op == "relation":
        if node.value[0] in ("=", r"\approx"):
            return is_set(node.args[-1])
        return node.args[0].op != "bracket" if node.value == (r"\in",) else subject_place(node) is not None
    if node.op == "list":
        return any(map(is_set, node.args))
    if node.op == "add":
        first, *rest = node.args
        removes_sets = all(term.op == "neg" and term.args[0].op in ("set", "bracket") for term in rest)
        return removes_sets and (
            first == tree.REALS or (first.op == "bracket" and rest[0].args[0].op == "set")
        )
    return node.op in ("reals", "builder", *SET_OPERATIONS)


def subject_place(relation: Node) -> int | None:
    """The place of the member that the inequality bounds."""
    if not all(sign in MIRRORED for sign in relation.value) or len(relation.args) > 3:
        return None
    places = [1] if len(relation.args) == 3 else [0, 1]
    for place in places:
        member = relation.args[place]
        if member.op == "call" and member.value == "abs" and len(relation.args) == 2:
            member = member.args[0]
        others = [other for k, other in enumerate(relation.args) if k != place]
        if member.op == "symbol" and member.value not in tree.CONSTANT_LETTERS:
            if not any(member.value in tree.variables(other) for other in others):
                return place
        elif member.op == "apply" and not any(tree.contains(other, "apply") for other in others):
            return place
    return None
