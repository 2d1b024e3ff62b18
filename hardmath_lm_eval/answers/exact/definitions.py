"""Definitions that close a formula, as in e^{-t/tau}, where tau = RC."""

import re

from ..latex import tree
from ..latex.limits import MAX_PARTS, LimitExceeded, Unreadable
from ..latex.tree import Node
from .naming import is_chain

WHERE = re.compile(r"(?:\\text\{[ ,]*)(?:where|with) ?\}(?=[^=]{1,30}=)|\b(?:where|with)\b(?=[^={}]{1,30}=)")


def _replaced(node: Node, letter: Node, meaning: Node) -> Node:
    if tree.size(node) * tree.size(meaning) > 10 * MAX_PARTS:
        raise LimitExceeded("size", MAX_PARTS, "parts")
    return tree.rewrite(node, lambda part: meaning if part == letter else part)


def with_definitions(node: Node, free: set[str]) -> Node:
    """The list's first member, if all others define its letters. The gold's `free` letters must stay free."""
    if node.op != "list" or node.value == "or":
        return node
    formula, *definitions = node.args
    *names, value = formula.args if is_chain(formula) else (formula,)
    meanings: dict[Node, Node] = {}
    for definition in definitions:
        if definition.value != ("=",) or definition.args[0].op not in ("symbol", "apply"):
            return node
        letter, meaning = definition.args
        is_used = any(
            letter in tree.walk(part)
            for part in (value, *(other.args[-1] for other in definitions if other.args))
        )
        if not is_used or letter in meanings or letter in names or letter in tree.walk(meaning):
            return node
        for earlier, earlier_meaning in meanings.items():
            meaning = _replaced(meaning, earlier, earlier_meaning)
        meanings[letter] = meaning
        value = _replaced(value, letter, meaning)
    if fixed := sorted(free & {letter.value for letter in meanings}):
        raise Unreadable(f"it defines {fixed[0]}, which the gold leaves free")
    return formula._replace(args=(*names, value)) if names else value
