"""Problems that ask for a form: an answer of the right value can still leave the work undone."""

import re

from . import tree
from .equality import in_order
from .limits import LimitExceeded, Unreadable
from .parser import read
from .statement import math_spans
from .tree import Node

_TASK = re.compile(
    r"\b(factor(?:i[sz]e)?|expand|simplify|compute|evaluate|calculate|rationali[sz]e|express|write"
    r"|convert|reduce|find|determine|what is|multiply)"
    r"(?:[ ,:\n]+(?:the|this|following|value|of|exact|expression|product|sum|polynomial|quadratic"
    r"|fraction|denominator|completely|fully|and|simplify|out))*[ ,:.\n]*(?=\$|\\\[|\\\()",
    re.IGNORECASE,
)


def _shape(node: Node) -> Node:
    return tree.rewrite(node, in_order)


def _factors(node: Node) -> int:
    """How many factors hold a variable, counted with their powers."""
    if node.op in ("mul", "neg"):
        return sum(map(_factors, node.args))
    if node.op == "pow" and node.args[1].op == "int":
        return int(node.args[1].value) * _factors(node.args[0])
    return int(bool(tree.variables(node)))


def _has_unexpanded_sum(node: Node) -> bool:
    return any(
        part.op in ("mul", "pow")
        and any(arg.op == "add" and tree.variables(arg) for arg in part.args)
        and not any(arg.op == "inv" for arg in part.args)
        for part in tree.walk(node)
    )


def undone(answer: Node, gold: Node, problem: str) -> str | None:
    """Why an answer that equals the gold is not in the form asked for; None if it is."""
    for task in _TASK.finditer(problem):
        verb = task[1].lower()
        if verb.startswith("factor") and _factors(answer) < _factors(gold):
            return "it is not fully factored"
        if verb == "expand" and _has_unexpanded_sum(answer) and not _has_unexpanded_sum(gold):
            return "it is not expanded"
        try:
            asked = read("".join(math_spans(problem[task.end() :])[:1]).rstrip("?= "))
        except (Unreadable, LimitExceeded):
            continue
        if _shape(answer) == _shape(asked) != _shape(gold):
            return "it only repeats the problem's own expression"
    return None
