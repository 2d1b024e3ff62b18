"""Problems that ask for a form: an answer of the right value can still leave the work undone."""

import math
import re
from collections.abc import Callable

from . import tree
from .limits import LimitExceeded, Unreadable
from .parser import read
from .statement import math_spans
from .tree import Node

_TASK = re.compile(
    r"\b(?:factor(?:i[sz]e)?|expand|simplify|compute|evaluate|calculate|rationali[sz]e|express|write"
    r"|convert|reduce|find|determine|what is|multiply|solve)"
    r"(?:[ ,:\n]+(?:the|this|following|value|of|exact|expression|product|sum|polynomial|quadratic"
    r"|fraction|denominator|completely|fully|and|simplify|out|equation|inequality))*+[ ,:.\n]*+"
    r"(?:(?=\$|\\\[|\\\()|([\d(][\d.+*/^() -]*+)(?=as |to |in |[?]|$))"
)


def _factors(node: Node) -> int:
    """How many factors hold a variable, counted with their powers."""
    if node.op in ("mul", "neg"):
        return sum(map(_factors, node.args))
    if node.op == "pow" and node.args[1].op == "int":
        return int(node.args[1].value) * _factors(node.args[0])
    return int(bool(tree.variables(node)))


def _number_in_front(node: Node) -> int:
    if node.op in ("mul", "neg"):
        return math.prod(map(_number_in_front, node.args))
    return int(node.value) if node.op == "int" else 1


def _is_unfactored(answer: Node, gold: Node) -> bool:
    return _factors(answer) < _factors(gold) or (
        _factors(gold) == 1 and _number_in_front(answer) < _number_in_front(gold)
    )


def _has_bracketed_sum(node: Node) -> bool:
    return any(
        part.op in ("mul", "pow")
        and any(arg.op == "add" and tree.variables(arg) for arg in part.args)
        and not any(arg.op == "inv" for arg in part.args)
        for part in tree.walk(node)
    )


def _has_root_below(node: Node) -> bool:
    return any(part.op == "inv" and tree.contains(part, "root") for part in tree.walk(node))


def _bases(node: Node) -> set[Node]:
    factors = node.args if node.op == "mul" else (node,)
    return {factor.args[0] if factor.op == "pow" else factor for factor in factors}


# A word that the request must hold, the request, whether an answer falls short of the gold, and why.
_FORMS: list[tuple[str, str, Callable[[Node, Node], bool], str]] = [
    (
        "factor",
        r"(?:^|[.:,] +|\n|completely |fully )factor(?:i[sz]e)?\b|factored form",
        _is_unfactored,
        "it is not fully factored",
    ),
    (
        "expand",
        r"\bexpand\b|expanded form",
        lambda answer, gold: _has_bracketed_sum(answer) and not _has_bracketed_sum(gold),
        "it is not expanded",
    ),
    (
        "rationali",
        r"rationali[sz]e",
        lambda answer, gold: _has_root_below(answer) and not _has_root_below(gold),
        "its denominator is not rational",
    ),
    (
        "prime factori",
        r"(?:find|what is|write|give) the prime factori[sz]ation",
        lambda answer, gold: gold.op in ("mul", "pow") and _bases(answer) != _bases(gold),
        "it is not a product of primes",
    ),
]


def undone(answer: Node, gold: Node, problem: str) -> str | None:
    """Why an answer that equals the gold is not in the form asked for; None if it is."""
    if answer == gold:
        return None
    wording = problem.lower()
    for word, request, falls_short, reason in _FORMS:
        if word in wording and re.search(request, wording) and falls_short(answer, gold):
            return reason
    for task in _TASK.finditer(wording):
        try:
            asked = read(task[1] or "".join(math_spans(problem[task.end() :])[:1]).rstrip("?= "))
        except (Unreadable, LimitExceeded):
            continue
        if tree.alike(answer, asked) and not tree.alike(asked, gold):
            return "it only repeats the problem's own expression"
    return None
