"""A value with its unit, degree, percent or currency sign: these may be left out, but may not conflict."""

from typing import NamedTuple

from ..latex import tree
from ..latex.tree import Node
from ..latex.unit_names import KIND_OF
from ..reading import statement
from ..verdict import Cause
from . import units
from .equality import Equality
from .mismatch import Mismatch

_SIGNS = ("degree", "percent")
_COMPATIBLE = [{"degree", "radian"}, {"degree", "C"}, {"degree", "F"}, {"hertz", "per second"}]


class Measure(NamedTuple):
    value: Node  # with any degree or percent sign still on it
    words: str
    unit: str | None
    directions: list[str]


def has_sign(node: Node, op: str) -> bool:
    """Whether a degree or percent sign stands on the value itself, not inside a function."""
    stack = [node]
    for part in stack:
        if part.op == op:
            return True
        if part.op != "call":
            stack += part.args
    return False


def without(node: Node, op: str) -> Node:
    if node.op == op:
        return node.args[0]
    if node.op == "call":
        return node
    return Node(node.op, tuple(without(arg, op) for arg in node.args), node.value)


def measure(node: Node, text: str) -> Measure:
    """`text` is the node's source, where a currency sign can still be seen."""
    value, words = (node.args[0], node.value) if node.op == "unit" else (node, "")
    directions = units.directions(words) if words else []
    words = units.without_directions(words) if directions else words
    unit, money = units.canonical(words) if words else None, units.currency(text)
    if money and (not unit or unit.startswith("per")):
        unit = f"{money} {unit or ''}".strip()
    if not unit and value.op not in ("bracket", "matrix", "set"):
        unit = next((op for op in _SIGNS if has_sign(value, op)), None)
    return Measure(value, words, unit, directions)


def conflict(ours: Measure, gold: Measure, problem: str) -> Mismatch | None:
    """Why the answer's unit or words rule it out, whatever its value."""
    if ours.directions != gold.directions:
        # "How far north" gives the direction, so that either side may leave it out.
        asked, stated = units.directions(statement.last_sentence(problem)), ours.directions or gold.directions
        if (ours.directions and gold.directions) or (asked != stated and (asked or gold.directions)):
            return Mismatch("its direction is not the gold's")
    if ours.words == gold.words and ours.unit == gold.unit:
        return None
    for words in filter(None, (ours.words, gold.words)):
        if not units.is_harmless(words, f"{problem} {gold.words}"):
            if words == ours.words and units.changes_value(words):
                return Mismatch(f"the words {words[:40]!r} change or qualify its value")
            return Mismatch(f"the words {words[:40]!r} cannot be read", Cause.UNREADABLE)
    if ours.unit and gold.unit:
        is_price = gold.unit == "dollar" and ours.unit.startswith("dollar per")
        if ours.unit != gold.unit and {ours.unit, gold.unit} not in _COMPATIBLE and not is_price:
            cause = Cause.UNPROVEN if units.may_be_derived(ours.unit, gold.unit) else Cause.OTHER_UNIT
            return Mismatch(f"its unit ({ours.unit}) is not the gold's ({gold.unit})", cause)
    elif ours.words and gold.words and not units.nouns(ours.words) & units.nouns(gold.words):
        return Mismatch(
            f"its unit ({ours.words[:40]}) conflicts with the gold's ({gold.words[:40]})", Cause.OTHER_UNIT
        )
    elif ours.unit and (
        units.is_other_kind(ours.unit, problem)
        or (" per " in ours.unit and units.is_asked_in_another(ours.unit, problem))
        or (ours.unit == "hertz" and units.is_asked_in_another("cycle per second", problem))
        or (ours.unit not in _SIGNS and units.contradicts(ours.unit, problem))
    ):
        return Mismatch(f"its unit ({ours.unit}) is not the problem's", Cause.UNASKED_UNIT)
    elif ours.unit and ours.unit not in (*_SIGNS, "C", "F") and len(asked_in := units.asked_in(problem)) == 1:
        wanted = asked_in.pop()
        if units.is_derived(wanted) and wanted not in ours.unit and {wanted, ours.unit} not in _COMPATIBLE:
            cause = Cause.UNASKED_UNIT if ours.unit in KIND_OF else Cause.UNPROVEN  # J/s is W
            return Mismatch(f"its unit ({ours.unit}) is not the problem's ({wanted})", cause)
    return None


def may_convert(ours: Measure, gold: Measure, problem: str) -> bool:
    """Whether the two have different units of one kind, and the problem does not ask for either."""
    kinds = {KIND_OF.get(side.unit or "") for side in (ours, gold)}
    is_one_kind = len(kinds) == 1 and None not in kinds and ours.unit != gold.unit
    return is_one_kind and not units.asked_in(problem)


def readings(answer: Node, gold: Node, equality: Equality) -> list[tuple[Node, Node]]:
    """The pairs to compare, where only one side has a degree or percent sign."""
    problem = equality.problem
    for op in _SIGNS:
        signed = has_sign(answer, op)
        if signed == has_sign(gold, op):
            continue
        converted, bare = (answer, gold), (without(answer, op), without(gold, op))
        if op == "degree":
            if tree.contains(answer, "pi") or tree.contains(gold, "pi"):
                return [converted, bare] if "degrees" in problem else [converted]
            return [converted] if signed and units.contradicts("degree", problem) else [converted, bare]
        if not signed:
            return [converted, bare]
        if statement.ASKS_PERCENT.search(problem):
            return [bare]
        is_share = not tree.variables(gold) and equality.order(tree.call("abs", gold), tree.number(1)) <= 0
        return [converted] if is_share else [converted, bare]
    return [(answer, gold)]
