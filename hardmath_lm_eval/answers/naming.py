"""Equals signs that name an answer (x = 3), as against those that make an equation (2x = 3)."""

import re

from . import statement, tree
from .limits import LimitExceeded, Unreadable
from .parser import JOINERS, RELATIONS, parse, read
from .tokens import Dialect, split, tokenize
from .tree import Node
from .units import QUALIFIERS

_EQUALS = frozenset(["=", r"\approx", r"\equiv"])
_LEAD_IN = re.compile(r'(?:"[Tt]he )?(?:"[Ff]inal )?"[Aa]nswer (?:"is |: )(?:: )?')


def read_answer(text: str, dialect: Dialect) -> Node:
    """As `read`, but what stands before an equals sign may be words or unknown notation."""
    tokens = tokenize(text, dialect)
    try:
        return parse(tokens, dialect)
    except Unreadable:
        if lead_in := _LEAD_IN.match(" ".join(tokens[:6])):
            return parse(tokens[lead_in[0].count(" ") :], dialect)
        *names, last = split(tokens, _EQUALS)
        before = [token for name in names for token in name]
        breaks = (RELATIONS | JOINERS.keys()) - _EQUALS
        doubts = {token[1:].lower() for token in before} & (QUALIFIERS - {"of", "roots", "root"})
        if not names or doubts or len(split(before, breaks)) > 1 or r"\not" in before:
            raise
        value = parse(last, dialect)
        if value.op == "relation":
            raise
        label = Node("label", (), " ".join(before))
        first, *rest = value.args if value.op == "list" else (value,)
        named = Node("relation", (label, first), ("=",))
        return Node("list", (named, *rest), value.value) if rest else named


def is_chain(node: Node) -> bool:
    return node.op == "relation" and _EQUALS.issuperset(node.value)


def _asked_for(node: Node, problem: str) -> bool:
    for span in statement.math_spans(problem)[-3:]:
        try:
            if read(span.rstrip("?= ")) == node:
                return True
        except (Unreadable, LimitExceeded):
            continue
    return False


def _is_monomial(node: Node) -> bool:
    """AD^2, |z|, f(3) or cos(a - b): no sum, sign or coefficient on the outside."""
    if node.op in ("mul", "inv", "ratio", "bracket", "matrix"):
        return all(map(_is_monomial, node.args))
    if node.op in ("pow", "root"):
        return _is_monomial(node.args[0]) and not tree.variables(node.args[1])
    return node.op in ("symbol", "apply", "call", "label", "sum", "prod", "unit")


def is_name(node: Node, problem: str) -> bool:
    """Whether `node = value` gives the value as the answer."""
    if node.op in ("symbol", "label", "apply"):
        return True
    names = tree.variables(node)
    if not names:
        return True  # a calculation, as in 3 * 7 = 21
    if node.op == "mul" and [arg.op for arg in node.args] in (["symbol", "int"], ["symbol", "neg"]):
        return True  # p(3)
    unknowns = statement.ASKS_VARIABLE.findall(problem)[-1:]
    if _is_monomial(node) and names != set(unknowns):
        return True
    return _asked_for(node, problem)


def split_name(node: Node, problem: str, keep_rounded: bool = False) -> tuple[Node | None, Node]:
    """The name, if any, and the value. An equation has no name, and is its own value."""
    if not is_chain(node):
        return None, node
    members, signs = node.args, node.value
    rounded = signs[-1] == r"\approx" and (len(members) > 2 or not tree.variables(members[0]))
    if rounded and not keep_rounded and members[-2].op not in ("label", "apply"):
        members = members[:-1]
        if len(members) == 1:
            return None, members[0]
    first, last = members[0], members[-1]
    shared = tree.variables(first) & tree.variables(last) if first.op == "symbol" else set()
    if shared or not any(is_name(member, problem) for member in members[:-1]):
        return None, node
    if first.op != "label" and not tree.variables(first) and not tree.contains(first, "apply"):
        return (None, node) if tree.variables(last) else (None, last)
    return first, last


def as_tuples(items: list[Node], problem: str) -> list[Node] | None:
    """x = 4, y = -1 as (4, -1); p = 5, q = 2; p = 7, q = 2 as two pairs."""
    if not items or not all(is_chain(item) and item.args[0].op == "symbol" for item in items):
        return None
    names = [item.args[0].value for item in items]
    order = sorted(set(names))
    for listed in re.findall(r"\(([^()]{3,40})\)", problem):
        if sorted(stated := re.sub(r"[\s\\{}]", "", listed).split(",")) == order:
            order = stated
            break
    size = len(order)
    groups = [
        {item.args[0].value: item.args[-1] for item in items[start : start + size]}
        for start in range(0, len(items), size)
    ]
    if size < 2 or any(len(group) != size for group in groups):
        return None
    return [Node("bracket", tuple(group[name] for name in order), "()") for group in groups]
