"""Intervals, unions, inequalities and set-builder forms, compared as sets of real numbers."""

from functools import cmp_to_key
from itertools import combinations
from typing import NamedTuple

from ..latex import tree
from ..latex.limits import Undefined
from ..latex.sets import MIRRORED, SET_OPERATIONS, is_set, subject_place
from ..latex.tree import Node
from .equality import Equality

_BOTTOM = tree.negative(tree.INFINITY)


class NotASet(Undefined):
    def __init__(self) -> None:
        super().__init__("it is not a set of real numbers")


class _Span(NamedTuple):
    low: Node
    high: Node
    brackets: str


def _span(low: Node, high: Node, brackets: str) -> Node:
    """Infinity is never a member, whichever bracket stands beside it."""
    left = "(" if low == _BOTTOM else brackets[0]
    right = ")" if high == tree.INFINITY else brackets[1]
    return Node("span", (), _Span(low, high, left + right))


_LINE = _span(_BOTTOM, tree.INFINITY, "()")


def is_plain_subject(node: Node) -> bool:
    """Whether `node in S` or `node = S` gives S as the answer: x does, 2x and x^2 do not."""
    if node.op in ("bracket", *SET_OPERATIONS):
        return all(map(is_plain_subject, node.args))
    return node.op in ("symbol", "apply", "label")


def subjects(node: Node) -> set[Node]:
    """What the node's inequalities speak of, such as x."""
    if node.op == "list":
        return {subject for member in node.args for subject in subjects(member)}
    place = subject_place(node) if node.op == "relation" else None
    if place is None:
        return set()
    subject = node.args[place]
    return {subject.args[0] if subject.op == "call" else subject}


def _half_line(sign: str, bound: Node) -> Node:
    if sign in ("=", r"\ne"):
        points = Node("union", tuple(_span(p, p, "[]") for p in tree.expand_signs(bound)))
        return points if sign == "=" else Node("difference", (_LINE, points))
    if sign[0] == "<":
        return _span(_BOTTOM, bound, "(]" if sign == "<=" else "()")
    return _span(bound, tree.INFINITY, "[)" if sign == ">=" else "()")


def _from_relation(node: Node) -> Node:
    if node.value == (r"\in",) or (node.value == ("=",) and is_set(node.args[1])):
        if not is_plain_subject(node.args[0]):
            raise NotASet
        return _region(node.args[1])
    place = subject_place(node)
    if place is None:
        raise NotASet
    if len(node.args) == 3:
        low, _, high = node.args
        signs = node.value
        if all(sign[0] == ">" for sign in signs):
            low, high, signs = high, low, signs[::-1]
        elif not all(sign[0] == "<" for sign in signs):
            raise NotASet
        return _span(low, high, "(["["=" in signs[0]] + ")]"["=" in signs[1]])
    sign = MIRRORED[node.value[0]] if place else node.value[0]
    bound = node.args[1 - place]
    if node.args[place].op != "call":
        return _half_line(sign, bound)
    sides = (_half_line(sign, bound), _half_line(MIRRORED[sign], tree.negative(bound)))
    return Node("union" if sign[0] in ">=" else "intersection", sides)


def _from_list(node: Node) -> Node:
    if len(subjects(node)) > 1:
        raise NotASet
    members = list(node.args)
    for k in range(1, len(members)):  # x != 1, 2 excludes both
        before = members[k - 1]
        if before.value == (r"\ne",) and members[k].op != "relation":
            members[k] = Node("relation", (before.args[0], members[k]), before.value)
    conditions = all(member.op in ("relation", "reals") for member in members)
    excludes = any(member.value == (r"\ne",) for member in members)
    regions = tuple(map(_region, members))
    if conditions and (node.value == "and" or (node.value == "," and excludes)):
        return Node("intersection", regions)
    return Node("conditions" if conditions and node.value == "," else "pieces", regions, node.value)


def _region(node: Node) -> Node:
    """The node as spans, joined by set operations."""
    if node.op == "reals":
        return _LINE
    if node.op == "bracket" and len(node.args) == 2 and node.value != "<>":
        return _span(node.args[0], node.args[1], node.value)
    if node.op == "set":
        return Node("union", tuple(_half_line("=", member) for member in node.args))
    if node.op in SET_OPERATIONS:
        return Node(node.op, tuple(map(_region, node.args)))
    if node.op == "add" and is_set(node):
        return Node("difference", (_region(node.args[0]), *(_region(term.args[0]) for term in node.args[1:])))
    if node.op == "builder" and subjects(node.args[0]) <= {tree.symbol(node.value)}:
        return _region(node.args[0])
    if node.op == "relation":
        return _from_relation(node)
    if node.op == "list":
        return _from_list(node)
    if tree.variables(node):
        raise NotASet
    return _half_line("=", node)


def _spans(region: Node) -> list[_Span]:
    return [part.value for part in tree.walk(region) if part.op == "span"]


def same_set(a: Node, b: Node, equality: Equality) -> bool:
    """Raises NotASet if either is something else."""
    regions = _region(a), _region(b)
    spans = _spans(regions[0]) + _spans(regions[1])
    ends = list(dict.fromkeys(end for span in spans for end in (span.low, span.high)))
    ends = [end for end in ends if end not in (_BOTTOM, tree.INFINITY)]
    if any(tree.variables(end) or tree.contains(end, "apply") for end in ends):
        return _same_spans(*regions, equality)

    # Number the ends in order, 2 apart: the odd numbers stand for the gaps between them.
    ends.sort(key=cmp_to_key(equality.order))
    rank = {_BOTTOM: 0}
    last = 0
    for k, end in enumerate(ends):
        last += 2 if k == 0 or equality.order(ends[k - 1], end) else 0
        rank[end] = last
    rank[tree.INFINITY] = last + 2
    if any(rank[span.low] > rank[span.high] for span in spans):
        raise NotASet  # as the point (5, 2) is not

    def members(region: Node) -> set[int]:
        if region.op == "span":
            low, high, brackets = region.value
            return set(range(rank[low] + (brackets[0] == "("), rank[high] + (brackets[1] == "]")))
        first, *rest = [members(arg) for arg in region.args] or [set()]
        if region.op in SET_OPERATIONS:
            return set(getattr(first, region.op)(*rest))
        # x > 1, x < 2 holds both at once; x < 1, x > 2 cannot, so it lists pieces.
        if region.op == "conditions" and (common := first.intersection(*rest)):
            return common
        pieces = set(map(frozenset, (first, *rest))) - {frozenset()}
        for a, b in combinations(pieces, 2):
            overlap = a <= b or b <= a or any(n % 2 for n in a & b)
            touch = any(n in b or n + 1 in b or n - 1 in b for n in a)
            if overlap or (touch and region.value != "or"):
                raise NotASet  # nobody cuts one set so, and so they are separate answers
        return first.union(*rest)

    return members(regions[0]) == members(regions[1])


def _same_spans(a: Node, b: Node, equality: Equality) -> bool:
    """Ends that hold variables have no order, so unions are matched piece by piece."""
    if tree.contains(a, "intersection", "difference") or tree.contains(b, "intersection", "difference"):
        return a == b

    def same_end(end: Node, other: Node) -> bool:
        infinite = tree.contains(end, "infinity") or tree.contains(other, "infinity")
        return end == other if infinite else equality.same(end, other)

    def covered(these: list[_Span], those: list[_Span]) -> bool:
        return all(
            any(s.brackets == t.brackets and all(map(same_end, s[:2], t[:2])) for t in those) for s in these
        )

    return covered(_spans(a), _spans(b)) and covered(_spans(b), _spans(a))
