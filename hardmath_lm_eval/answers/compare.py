"""Whether an answer's tree is the gold's: lists, names, units, tuples, equations and sets.

Each method returns None for a match, and otherwise the reason.
"""

import re
from dataclasses import dataclass

from . import forms, realsets, statement, tree, units
from .equality import Equality
from .limits import MAX_ITEMS, LimitExceeded, Undefined
from .naming import as_tuples, is_chain, split_name
from .tree import Node

DIFFERS = "it differs from the gold"
_FLIPPED = {">": "<", ">=": "<="}
_TRANSPOSE = (tree.symbol("T"), tree.symbol("t"))


def members(node: Node) -> list[Node]:
    """The answers that a list, a set or a plus-or-minus sign offers."""
    if is_chain(node) and node.args[-1].op == "set" and node.args[0].op == "symbol":
        node = node.args[-1]
    if node.op == "relation" and node.value == (r"\in",) and node.args[1].op == "set":
        node = node.args[1]
    items = node.args if node.op in ("list", "set") else (node,)
    found: list[Node] = []
    for item in items:
        found += [item] if item.op == "set" else tree.expand_signs(item)
        if len(found) > MAX_ITEMS:
            raise LimitExceeded("list", MAX_ITEMS, "items")
    return found


def _array(node: Node) -> tuple[tuple[int, int] | None, list[Node]] | None:
    """The shape and entries of a matrix, or a tuple (no shape), with any scalar multiplied in."""
    if node.op == "matrix":
        return node.value, list(node.args)
    if node.op == "bracket":
        rows = [row.args for row in node.args if row.op == "bracket" and row.value == "[]"]
        if node.value == "[]" and len(rows) == len(node.args) and len(set(map(len, rows))) == 1:
            return (len(rows), len(rows[0])), [entry for row in rows for entry in row]
        return None, list(node.args)
    if node.op == "pow" and node.args[1] in _TRANSPOSE and (inner := _array(node.args[0])):
        height, width = inner[0] or (1, len(inner[1]))
        return (width, height), [inner[1][r * width + c] for c in range(width) for r in range(height)]
    if node.op in ("mul", "neg"):
        arrays = [(k, array) for k, arg in enumerate(node.args) if (array := _array(arg))]
        if len(arrays) == 1:
            k, (shape, entries) = arrays[0]
            return shape, [Node(node.op, (*node.args[:k], e, *node.args[k + 1 :])) for e in entries]
    return None


def _has_sign(node: Node, op: str) -> bool:
    """Whether a degree or percent sign stands on the value itself, not inside a function."""
    return node.op == op or (node.op != "call" and any(_has_sign(arg, op) for arg in node.args))


def _without(node: Node, op: str) -> Node:
    if node.op == op:
        return node.args[0]
    if node.op == "call":
        return node
    return Node(node.op, tuple(_without(arg, op) for arg in node.args), node.value)


def _inequalities(node: Node) -> list[tuple[str, Node]]:
    """Each link of a chain as a sign and a side that is compared with 0."""
    links = [
        (_FLIPPED[sign], tree.minus(right, left)) if sign in _FLIPPED else (sign, tree.minus(left, right))
        for sign, left, right in zip(node.value, node.args, node.args[1:], strict=False)
    ]
    return links[::-1] if node.value[0] in _FLIPPED else links


@dataclass(frozen=True, slots=True)
class Comparison:
    problem: str
    gold_text: str
    equality: Equality

    def asks(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(self.problem) is not None

    def whole(self, answer: Node, gold: Node) -> str | None:
        if answer == gold:
            return None
        if realsets.is_set(gold) or realsets.is_set(answer):
            try:
                return self.real_sets(answer, gold)
            except realsets.NotASet:
                pass
        if gold.op in ("list", "set") and answer.op == "bracket":
            if answer.value == "[]" and len(answer.args) > 2:
                answer = Node("list", answer.args, ",")
        return self.lists(members(answer), members(gold))

    def real_sets(self, answer: Node, gold: Node) -> str | None:
        if not realsets.is_set(gold):
            is_pair = gold.op == "bracket" and (
                self.asks(statement.ASKS_SET) or not self.asks(statement.ASKS_TUPLE)
            )
            if not is_pair and gold.op != "set":
                raise realsets.NotASet
        ours, theirs = realsets.subjects(answer), realsets.subjects(gold)
        if ours and theirs and ours != theirs and all(s.op == "symbol" for s in ours | theirs):
            return "it bounds another variable than the gold does"
        if _has_sign(answer, "degree") != _has_sign(gold, "degree"):
            if not tree.contains(answer, "pi") and not tree.contains(gold, "pi"):
                answer, gold = _without(answer, "degree"), _without(gold, "degree")
        same = realsets.same_set(answer, gold, self.equality)
        return None if same else "it is another set of numbers than the gold"

    def lists(self, offered: list[Node], wanted: list[Node]) -> str | None:
        if len(offered) == len(wanted) == 1:
            return self.item(offered[0], wanted[0])
        offered, wanted = self.group_tuples(offered, wanted), self.group_tuples(wanted, offered)
        ordered = tree.ELLIPSIS in wanted or (len(wanted) > 1 and self.asks(statement.ASKS_ORDER))
        if ordered:
            same = len(offered) == len(wanted) and all(map(self.matches, offered, wanted))
            return None if same else "it is not the gold's sequence"
        if len(set(wanted)) < len(wanted):  # the gold repeats a value, so repeats count
            if len(offered) != len(wanted):
                return f"it has {len(offered)} values where the gold has {len(wanted)}"
        else:
            offered = list(dict.fromkeys(offered))
        spare, missing = list(offered), 0
        for gold in wanted:
            match = gold if gold in spare else next((a for a in spare if self.matches(a, gold)), None)
            if match is None:
                missing += 1
            else:
                spare.remove(match)
        extra = sum(not any(self.matches(answer, gold) for gold in wanted) for answer in spare)
        if not missing and not extra:
            return None
        if len(wanted) == 1 and len(offered) > 1:
            return f"it offers {len(offered)} answers where one is asked for"
        return f"it misses {missing} of the gold's {len(wanted)} values and has {extra} besides"

    def group_tuples(self, items: list[Node], others: list[Node]) -> list[Node]:
        """Read x = 4, y = -1 as a tuple, if the other side has tuples."""
        if not others or not all(_array(split_name(other, self.problem)[1]) for other in others):
            return items
        if tuples := as_tuples(items, self.problem):
            return tuples
        bare = len(items) > 1 and not any(_array(item) or is_chain(item) for item in items)
        if bare and len(others) == 1 and self.asks(statement.ASKS_TUPLE):
            return [Node("bracket", tuple(items), "()")]
        return items

    def matches(self, answer: Node, gold: Node) -> bool:
        self.equality.budget.spend(20)
        try:
            return self.item(answer, gold) is None
        except Undefined:
            return False

    def item(self, answer: Node, gold: Node) -> str | None:
        if answer == gold:
            return None
        rounded = answer.op == "relation" and self.asks(statement.ASKS_ROUNDING)
        name, value = split_name(answer, self.problem, keep_rounded=rounded and "." in self.gold_text)
        gold_name, gold_value = split_name(gold, self.problem)
        if answer.op == gold.op == "relation":
            if self.same_relation(answer, gold):
                return None
            if not name or not gold_name:
                if gold_value.op == "relation" or value.op == "relation":
                    return "it is not the gold's equation or inequality"
            elif name != gold_name and (name.op == gold_name.op == "symbol" or self.is_curve(gold)):
                if not (name.op == "apply" and gold_name.op == "symbol"):
                    return "it gives the value of another quantity than the gold does"
        elif self.is_curve(gold) and self.asks(statement.ASKS_EQUATION):
            return "an equation is asked for"
        if (value.op == "relation") != (gold_value.op == "relation"):
            kind = "is" if value.op == "relation" else "is not"
            return f"it {kind} an equation or inequality, unlike the gold"
        if value.op == "mod" and value.args[1].op == "int":
            if re.search(rf"(?<!\d){value.args[1].value}(?!\d)", self.problem):
                value = value.args[0]
        return self.quantity(value, gold_value) or forms.undone(value, gold_value, self.problem)

    @staticmethod
    def is_curve(node: Node) -> bool:
        return is_chain(node) and node.args[0].op != "apply" and bool(tree.variables(node.args[-1]))

    def same_relation(self, answer: Node, gold: Node) -> bool:
        ours, theirs = _inequalities(answer), _inequalities(gold)
        if [sign for sign, _ in ours] != [sign for sign, _ in theirs]:
            return False
        try:
            for (sign, side), (_, gold_side) in zip(ours, theirs, strict=True):
                if not tree.variables(gold_side):  # f(2) < f(1) is no multiple of f(4) < f(1)
                    if not tree.contains(gold_side, "apply") or not self.equality.same(side, gold_side):
                        return False
                    continue
                factor = self.equality.factor_sign(side, gold_side)
                if factor == 0 or (factor < 0 and sign[0] == "<"):
                    return False
        except Undefined:
            return False
        return True

    def quantity(self, answer: Node, gold: Node) -> str | None:
        unit = gold_unit = None
        if answer.op == "unit":
            if answer.value != gold.value and not units.is_harmless(answer.value, self.problem):
                return f"the words {answer.value[:40]!r} change or qualify its value"
            unit, answer = units.canonical(answer.value), answer.args[0]
        if gold.op == "unit":
            if not units.is_harmless(gold.value, gold.value):
                return DIFFERS
            gold_unit, gold = units.canonical(gold.value), gold.args[0]
        gold_unit = gold_unit or ("dollar" if r"\$" in self.gold_text else None)
        if unit == "radian" and _has_sign(gold, "degree"):
            return None if self.equality.same(answer, gold) else "it is another angle than the gold"
        for op in ("degree", "percent"):
            if (unit or gold_unit) not in (None, "C", "F", "radian"):
                unit = unit or (op if _has_sign(answer, op) else None)
                gold_unit = gold_unit or (op if _has_sign(gold, op) else None)
        if unit and gold_unit and unit != gold_unit:
            return f"its unit ({unit}) conflicts with the gold's ({gold_unit})"
        if unit and not gold_unit and units.contradicts(unit, self.problem):
            return f"its unit ({unit}) is not the problem's"
        if gold_unit == "radian" and _has_sign(answer, "degree"):
            return None if self.equality.same(answer, gold) else "it is another angle than the gold"
        return self.value(answer, gold)

    def value(self, answer: Node, gold: Node) -> str | None:
        if answer == gold:
            return None
        if answer.op == "set" and gold.op == "set":
            return self.lists(members(answer), members(gold))
        ours, theirs = _array(answer), _array(gold)
        if ours and theirs:
            return self.arrays(answer, gold, ours, theirs)
        if ours or theirs:
            return "one of it and the gold is a tuple, interval or matrix, and the other is not"
        if "ratio" in (answer.op, gold.op):
            return self.ratios(answer, gold)
        if tree.contains(answer, "infinity", "ellipsis") or tree.contains(gold, "infinity", "ellipsis"):
            return DIFFERS
        return None if any(self.equality.same(*pair) for pair in self.readings(answer, gold)) else DIFFERS

    def arrays(
        self,
        answer: Node,
        gold: Node,
        ours: tuple[tuple[int, int] | None, list[Node]],
        theirs: tuple[tuple[int, int] | None, list[Node]],
    ) -> str | None:
        (shape, entries), (gold_shape, gold_entries) = ours, theirs
        if answer.op == gold.op == "bracket" and len(entries) == 2:
            if answer.value != gold.value and "<>" not in (answer.value, gold.value):
                return "its brackets differ from the gold's"
        if any(node.op == "bracket" and node.value in ("[)", "(]") for node in (answer, gold)):
            if answer.value != gold.value:
                return "its brackets differ from the gold's"
        flat = all(1 in given for given in (shape, gold_shape) if given)
        if len(entries) != len(gold_entries) or not (
            shape == gold_shape or (flat and None in (shape, gold_shape))
        ):
            return "its shape differs from the gold's"
        for place, (entry, gold_entry) in enumerate(zip(entries, gold_entries, strict=True), 1):
            if self.item(entry, gold_entry):
                return f"its entry {place} differs from the gold's"
        return None

    def ratios(self, answer: Node, gold: Node) -> str | None:
        one = tree.number(1)
        ours, theirs = (node.args if node.op == "ratio" else (node, one) for node in (answer, gold))
        same = len(ours) == len(theirs) and all(
            self.equality.same(tree.over(a, ours[-1]), tree.over(g, theirs[-1]))
            for a, g in zip(ours[:-1], theirs[:-1], strict=True)
        )
        return None if same else "it is another ratio than the gold"

    def readings(self, answer: Node, gold: Node) -> list[tuple[Node, Node]]:
        """The pairs to compare, where only one side has a degree or percent sign."""
        for op in ("degree", "percent"):
            signed = _has_sign(answer, op)
            if signed == _has_sign(gold, op):
                continue
            both = [(answer, gold), (_without(answer, op), _without(gold, op))]
            if op == "degree":
                in_radians = tree.contains(answer, "pi") or tree.contains(gold, "pi")
                if signed and not in_radians and units.contradicts("degree", self.problem):
                    return both[:1]
                return both[:1] if in_radians and "degrees" not in self.problem else both
            if _has_sign(answer, "degree") or _has_sign(gold, "degree"):
                return []
            if not signed:
                return both
            if self.asks(statement.ASKS_PERCENT):
                return both[1:]
            is_share = not tree.variables(gold) and self.equality.order(gold, tree.number(1)) <= 0
            return both[:1] if is_share else both
        return [(answer, gold)]
