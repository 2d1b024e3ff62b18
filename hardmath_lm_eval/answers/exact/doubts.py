"""Where a difference from the gold may come from our reading of the notation, it refutes nothing."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..latex import notation, tree
from ..latex.dialect import Ambiguity
from ..latex.limits import LimitExceeded, Undefined, Unreadable
from ..latex.tree import Node
from ..verdict import Cause
from .compare import Comparison
from .context import read_gold, read_like
from .letters import in_mathematics
from .mismatch import Mismatch
from .naming import is_chain

_PART_OF_COMPLEX = re.compile(r"(?<![A-Za-z])(?:Re|Im)\}?\s?(?:\\left)?(?:[(\[]|\\\{)")
_RECURRENT = re.compile("Fibonacci|Lucas|Catalan|harmonic number|recurrence")
_CALLED_AS = {letter.lstrip("\\"): name for letter, name in notation.LETTERED_FUNCTIONS.items()} | {"H": "H"}


def doubt(answer: Node, gold: Node, comparison: Comparison) -> Mismatch | None:
    """Why an answer that differs from the gold may still be right."""
    if not (answer.args and gold.args):
        return None
    if _PART_OF_COMPLEX.search(comparison.answer_text + comparison.gold_text):
        return Mismatch("real and imaginary parts are not evaluated", Cause.UNPROVEN)
    if reason := _unknown_notation(_value(answer), _value(gold), comparison.problem):
        return Mismatch(reason, Cause.UNPROVEN)
    for reason, *pair in _second_readings(answer, gold, comparison):
        with suppress(Undefined, LimitExceeded):
            if pair != [answer, gold] and not comparison.whole(*pair):
                return Mismatch(f"it is the gold only {reason}", Cause.UNPROVEN)
    return None


def _value(node: Node) -> Node:
    return node.args[-1] if is_chain(node) else node


def _functions(node: Node, *ops: str) -> set[str]:
    return {part.value for part in tree.walk(node) if part.op in ops}


def _unknown_notation(answer: Node, gold: Node, problem: str) -> str:
    for part in (*tree.walk(answer), *tree.walk(gold)):
        if part.op in ("integral", "sum", "prod") and tree.contains(part, "infinity"):
            return f"its {part.op} has an infinite limit"
        if part.op in ("add", "mul") and tree.ELLIPSIS in part.args[:-1]:
            return "it leaves out terms"
    called = _functions(gold, "call", "apply")
    own = _functions(answer, "apply") - called
    if any(
        _CALLED_AS.get(re.sub("_.*", "_", name)) in called
        for name in (own | tree.variables(answer)) - tree.variables(gold)
    ):
        return "it is not clear whether one of its letters is a function"
    if tree.variables(gold):
        known = in_mathematics(problem) | {name[0] for name in tree.variables(gold)} | {"O", "o"}
        if unknown := sorted(name for name in own if name.partition("_")[0] not in known):
            return f"its function {unknown[0].rstrip('_')} is not known"
    ours, theirs = ({part for part in tree.walk(side) if part.op == "apply"} for side in (answer, gold))
    if len(ours) != len(theirs) and _RECURRENT.search(problem) and ours and theirs:
        return "it has other terms of a sequence, whose recurrence is not used"
    if tree.contains(answer, "integral") and tree.contains(gold, "apply"):
        return "the gold's function is not known"
    return ""


def _without_bars(node: Node) -> Node:
    """ln|x| is ln x wherever that is real."""

    def bare(part: Node) -> Node:
        return part.args[0] if part.op == "call" and part.value == "abs" else part

    return tree.rewrite(node, bare) if node.op in ("root", "pow") or node.value == "ln" else node


def _second_readings(answer: Node, gold: Node, comparison: Comparison) -> Iterator[tuple[str, Node, Node]]:
    problem, dialect = comparison.problem, comparison.equality.dialect
    for ambiguity in Ambiguity:
        reason = f"on another reading of {ambiguity.value!r}"
        with suppress(Unreadable, LimitExceeded):
            if ambiguity.value in comparison.answer_text:
                unusual = replace(dialect, unusual=ambiguity)
                yield reason, read_like(comparison.answer_text, gold, problem, unusual), gold
            if ambiguity.value in comparison.gold_text:
                yield reason, answer, read_gold(comparison.gold_text, problem, ambiguity)
    if not (names := tree.variables(_value(gold))):
        return
    if is_chain(answer) and not is_chain(gold) and not tree.variables(answer.args[0]) & names:
        yield "if its left side is a name", _value(answer), gold

    if "abs" in _functions(answer, "call") - _functions(gold, "call"):
        yield "where the gold is real", tree.rewrite(answer, _without_bars), gold
