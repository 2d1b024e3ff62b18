"""Majority vote over answers, where equal values vote together."""

import re
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, pairwise
from zlib import crc32

from ..latex import tree
from ..latex.arithmetic import Arithmetic
from ..latex.evaluate import DRAW, Evaluator, Value, context, is_exact
from ..latex.limits import Budget, LimitExceeded, Undefined, Unreadable
from ..latex.tree import Node
from ..reading import sentences
from . import literals, options
from .containers import as_array
from .context import read_gold
from .grading import equivalent
from .matching import plain_number
from .measures import without
from .naming import split_name

_STEPS = 8_000  # for the keys of one answer
_KEY_BITS = 128  # of a value: well inside what is computed, so that equal values round alike
_ENDLESS = (tree.INFINITY, tree.negative(tree.INFINITY), tree.REALS, tree.ELLIPSIS)
_RENAMABLE = re.compile(r"[ABCDKcjklmn](?:_\d)?")
_HOLDERS = (
    "list",
    "set",
    "bracket",
    "matrix",
    "unit",
    "mod",
    "union",
    "intersection",
    "difference",
    "builder",
)


def majority(answers: Sequence[str | None], problem: str = "") -> int | None:
    """The index of the first answer of the largest group; None if nothing was answered.

    A missing answer has no vote. Of groups of one size, the one that began first wins.
    """
    # Only answers that share a key are compared, so that the work is linear in their number.
    votes: dict[int, int] = {}
    leader_of: dict[str, int] = {}
    leaders: dict[Hashable, list[int]] = {}
    for index, answer in enumerate(answers):
        if answer is None:
            continue
        if answer not in leader_of:
            own = _keys(answer, problem) | _keys_of_option(answer, problem)
            near = sorted({first for key in own for first in leaders.get(key, ())})
            leader_of[answer] = next(
                (first for first in near if equivalent(answer, answers[first] or "", problem)), index
            )
            for key in own if leader_of[answer] == index else ():
                leaders.setdefault(key, []).append(index)
        votes[leader_of[answer]] = votes.get(leader_of[answer], 0) + 1
    return max(votes, key=lambda first: votes[first], default=None)


def _sample(name: str, draw: int) -> int | Fraction:
    """Letters that may be renamed, or may have to be whole, all get one whole number."""
    return (
        37 + draw
        if _RENAMABLE.fullmatch(name)
        else Fraction(crc32(f"{name}{draw}".encode()) % 500 + 400, 1009)
    )


def _size(node: Node, budget: Budget, draw: int = 0) -> Value:
    point = {name: _sample(name, draw) for name in tree.variables(node)} | {DRAW: 0}
    return Evaluator(point, budget)(node)


def _rounded(value: Value) -> Value:
    if type(value) is int and value.bit_length() <= _KEY_BITS:
        return value  # it equals its rounding, and hashes alike
    mp = context(_KEY_BITS)
    return mp.fdiv(value.numerator, value.denominator) if is_exact(value) else +mp.convert(value)


def _number(value: Value) -> Value:
    """A long fraction is kept whole: arithmetic that rounds does not arrive at one."""
    is_long = is_exact(value) and max(abs(value.numerator), value.denominator).bit_length() > _KEY_BITS // 2
    return value if is_long else _rounded(value)


def _shapes(relation: Node, budget: Budget) -> list[Hashable]:
    """For each sign, a number that no factor on both sides changes."""
    arithmetic = Arithmetic(budget)
    gaps = (tree.minus(*pair) for pair in pairwise(relation.args))
    return [
        _rounded(arithmetic.multiply([_size(gap, budget), arithmetic.invert(_size(gap, budget, 1))]))
        for gap in gaps
        if tree.variables(gap)
    ]


def _values(node: Node, problem: str, budget: Budget) -> list[Hashable]:
    """The numbers that the answer holds, whatever holds them."""
    node = split_name(node, problem)[1] if node.op == "relation" else node
    if array := as_array(node):
        parts: Iterable[Node] = array[1]
    elif node.op == "relation":
        parts = [side for side in node.args if side.op != "symbol" or not tree.variables(side)]
        is_solved = len(parts) < len(node.args) and node.value != ("=",)  # so it may be an interval
        if tree.variables(node) and not is_solved and not tree.contains(node, "infinity"):
            return _shapes(node, budget)
    elif node.op in _HOLDERS:
        parts = node.args[:1] if node.op == "mod" else node.args
    elif node.op == "ratio":
        parts = [tree.over(*pair) for pair in pairwise(node.args)]
    elif tree.contains(node, "infinity", "reals", "ellipsis", "set"):
        return [] if node in _ENDLESS else [node]  # with no value, it equals only itself
    else:
        key = _rounded if tree.variables(node) else _number
        return [key(_size(choice, budget)) for choice in tree.expand_signs(node)]
    return [value for part in parts for value in _values(part, problem, budget)]


def _keys_of_option(answer: str, problem: str) -> set[Hashable]:
    """An option's letter votes with its value."""
    if (listed := options.listed(problem)) and (choice := options.chosen(answer)) and choice[0] in listed:
        return _keys(listed[choice[0]], problem) | {("option", choice[0])}
    return set()


def _keys(answer: str, problem: str) -> set[Hashable]:
    """Equivalent answers share one of these: their values at a fixed point, or their spelling."""
    if number := plain_number(answer):
        return {frozenset([_number(number[0] if number[1] == 1 else Fraction(*number))])}
    keys: set[Hashable] = set()
    with suppress(LimitExceeded):
        plain = literals.plain_text(answer)
        keys.add(
            "".join(sorted(re.sub(r"\W|\b(?:the|an?(?= )|and)\b", "", plain.lower())))
            if re.search(r"(?<![\\a-z])[a-z]{2}|^\W*[a-z]\W*$|_|:", plain.lower())
            else plain
        )
        for text in chain([literals.as_mathematics(answer, plain)], _conclusions(answer, problem)):
            with suppress(Unreadable, Undefined, LimitExceeded, ArithmeticError):
                node = read_gold(text, problem)
                readings = {node, without(without(node, "degree"), "percent")}  # either sign may be left out
                if node.op == "relation" and (node.value != ("=",) or tree.variables(node.args[1])):
                    with suppress(Undefined, ArithmeticError):  # y = 2x + 1 is an equation too
                        keys.add(frozenset(_shapes(node, Budget(_STEPS))) or plain)
                return keys | {frozenset(_values(reading, problem, Budget(_STEPS))) for reading in readings}
    return keys


def _conclusions(answer: str, problem: str) -> Iterable[str]:
    yield from sentences.conclusions(answer, problem)
