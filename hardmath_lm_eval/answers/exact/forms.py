"""Problems that ask for a form: an answer of the right value can still be in another."""

import math
import re
from collections.abc import Callable

from ..latex import tree
from ..latex.tree import Node
from ..verdict import Cause
from .mismatch import Mismatch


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


def _degree(node: Node) -> int:
    """The total degree of a polynomial, as it is written."""
    if node.op == "pow" and node.args[1].op == "int":
        return int(node.args[1].value) * _degree(node.args[0])
    if node.op == "mul":
        return sum(_degree(factor) for factor in node.args if factor.op != "inv")
    return max(map(_degree, node.args)) if node.args else len(tree.variables(node))


def _denominators(node: Node) -> list[int]:
    """The degree below the line in each term that has a variable there, in order."""
    if node.op in ("add", "neg"):
        return sorted(degree for term in node.args for degree in _denominators(term))
    if (
        node.op == "mul"
        and len(held := [factor for factor in node.args if tree.variables(factor)]) == 1
        and held[0].op != "inv"
    ):
        return _denominators(held[0])
    below = [
        part.args[0]
        for part in tree.walk(node)
        if part.op == "inv" or (part.op == "pow" and part.args[1].op == "neg")
    ]
    return [degree] if (degree := sum(map(_degree, below))) else []


def _is_unreduced(answer: Node, gold: Node) -> bool:
    def cancels(node: Node) -> bool:
        return any(
            part.op == "mul"
            and part.args[-1].op == "inv"
            and math.gcd(_number_in_front(part), _number_in_front(part.args[-1].args[0])) > 1
            for part in tree.walk(node)
        )

    return (cancels(answer) and not cancels(gold)) or sum(_denominators(answer)) > sum(_denominators(gold))


def _has_power_under_root(node: Node) -> bool:
    roots = (
        part.args
        for part in tree.walk(node)
        if part.op == "root" and part.args[1].op == "int" and 1 < part.args[1].value < 9
    )
    return any(
        (inside.op == "mul" and inside.args[-1].op == "inv")
        or any(_number_in_front(inside) % base**index.value == 0 for base in range(2, 200))
        for inside, index in roots
    )


def _is_unsimplified_radical(answer: Node, gold: Node) -> bool:
    def roots(node: Node) -> int:
        return sum(part.op == "root" for part in tree.walk(node))

    return (_has_power_under_root(answer) and not _has_power_under_root(gold)) or roots(answer) > roots(
        gold
    ) > 0


def _mentions(node: Node) -> int:
    return sum(part.op == "symbol" for part in tree.walk(node))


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
    (
        "simpl",
        r"simpl\w+ (?:the |this )?(?:radical|surd|square root)|simplify:? \$\\sqrt|(?:radical"
        r"|surd)[^.]*simplest form",
        _is_unsimplified_radical,
        "its radical is not simplified",
    ),
    (
        "",
        r"(?:lowest|simplest) terms|(?:simplest|reduced) form|(?:reduced|simplified"
        r"|irreducible) (?:common )?fraction"
        r"|(?:reduce|simplify) (?:the fraction|\$\\d?frac)",
        _is_unreduced,
        "it is not in lowest terms",
    ),
    (
        "",
        r"complet\w+ the square|completed.square|vertex form|form \$a?\s?\(x\s?[-+]\s?[a-z]\)\^",
        lambda answer, gold: _mentions(answer) > _mentions(gold),
        "its square is not completed",
    ),
    (
        "partial",
        r"partial.fraction",
        lambda answer, gold: (
            len(_denominators(answer)) < len(_denominators(gold))
            or sum(_denominators(answer)) > sum(_denominators(gold))
        ),
        "it is not in partial fractions",
    ),
]


def in_another_form(answer: Node, gold: Node, problem: str) -> Mismatch | None:
    """Why an answer that equals the gold is not in the form asked for; None if it is."""
    if answer == gold:
        return None
    wording = problem.lower()
    for word, request, falls_short, reason in _FORMS:
        if word in wording and re.search(request, wording) and falls_short(answer, gold):
            return Mismatch(reason, Cause.OTHER_FORM)
    return None
