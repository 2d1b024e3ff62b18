"""Whether an answer's tree is the gold's: lists, names, units, tuples, equations and sets.

Each method returns None for a match, and otherwise a Mismatch.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import permutations

from ..latex import tree
from ..latex.limits import Undefined
from ..latex.sets import SET_OPERATIONS, is_set
from ..latex.tree import Node
from ..reading import statement
from ..verdict import Cause
from . import bound, equations, forms, linear, measures, realsets, rounding, unevaluated
from .arranging import are_unlike, asked_for, by_name, in_tuples, joins_with, names_may_bind, one_name_each
from .containers import Array, as_array, in_components, members
from .equality import Equality
from .letters import in_mathematics
from .measures import has_sign, without
from .mismatch import DIFFERS, Mismatch
from .naming import is_chain, keys_of, names_of, split_name

_PLANCK = {"h": tree.times(tree.number(2), tree.PI, tree.symbol("hbar"))}
_SLIP = Fraction(1, 20)  # by which the decimal after an exact answer may be off


@dataclass(frozen=True, slots=True)
class Comparison:
    problem: str
    answer_text: str
    gold_text: str
    equality: Equality
    has_parts: bool = False  # (a), (b) and so on, whose order counts
    doubts: list[Mismatch] = field(default_factory=list)  # about members that were not refuted
    is_lenient: bool = False  # such members count as matches

    def asks(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(self.problem) is not None

    def whole(self, answer: Node, gold: Node) -> Mismatch | None:
        flaw = self.all_values(answer, gold)
        if flaw and self.doubts and not replace(self, is_lenient=True).all_values(answer, gold):
            return self.doubts[0]
        if flaw or answer == gold:
            return flaw
        value, gold_value = (split_name(side, self.problem)[1] for side in (answer, gold))
        undone = unevaluated.undone_arithmetic(value, gold_value, self.problem)
        return undone or unevaluated.repeated_condition(answer, gold, self.problem)

    def all_values(self, answer: Node, gold: Node) -> Mismatch | None:
        if answer == gold:  # but trees hold no currency signs
            return self.quantity(answer, gold)
        if answer.op in SET_OPERATIONS or gold.op in SET_OPERATIONS:
            if (same := linear.same_sets(answer, gold)) is not None:
                return None if same else Mismatch("it is another set than the gold")
        are_separate = joins_with(gold, ",", "and") and (
            self.has_order(len(gold.args)) or statement.asks_several(self.problem)
        )
        if not are_separate and (is_set(gold) or is_set(answer)):
            with suppress(realsets.NotASet):
                return self.real_sets(answer, gold)
        if gold.op in ("list", "set") and answer.op == "bracket":
            is_ordered = answer.value == "()" and gold.op == "list"
            is_ordered &= self.has_order(len(gold.args)) or statement.asks_several(self.problem)
            is_ordered = is_ordered and not any(map(as_array, gold.args))
            if is_ordered or (answer.value == "[]" and len(answer.args) > 2):
                answer = Node("list", answer.args, ",")
        if answer.op == "relation" and gold.op == "list" and answer.args == gold.args:
            return Mismatch("it is the gold's list as a chain of inequalities", Cause.UNPROVEN)
        offered, wanted = members(answer), members(gold)
        if len(offered) > 1 or len(wanted) > 1:
            offered, wanted = one_name_each(offered), one_name_each(wanted)
            all_at_once = len(set(names_of(wanted))) > 1 or (len(wanted) > 1 and self.has_order(len(wanted)))
            if all_at_once and joins_with(answer, "or") and not joins_with(gold, "or"):
                return Mismatch(
                    "it offers a choice where the gold has all of its values at once", Cause.SEVERAL_ANSWERS
                )
            offered, wanted = (
                in_tuples(answer, offered, wanted, self.problem),
                in_tuples(gold, wanted, offered, self.problem),
            )
        return self.lists(offered, wanted)

    def real_sets(self, answer: Node, gold: Node) -> Mismatch | None:
        if not is_set(gold):
            is_pair = gold.op == "bracket" and (
                self.asks(statement.ASKS_SET) or not self.asks(statement.ASKS_TUPLE)
            )
            if not is_pair and gold.op != "set":
                raise realsets.NotASet
        ours, theirs = realsets.subjects(answer), realsets.subjects(gold)
        if ours and theirs and ours != theirs and all(s.op == "symbol" for s in ours | theirs):
            return Mismatch("it bounds another variable than the gold does")
        if has_sign(answer, "degree") != has_sign(gold, "degree"):
            if not tree.contains(answer, "pi") and not tree.contains(gold, "pi"):
                answer, gold = without(answer, "degree"), without(gold, "degree")
        same = realsets.same_set(answer, gold, self.equality)
        return None if same else Mismatch("it is another set of numbers than the gold")

    def lists(self, offered: list[Node], wanted: list[Node]) -> Mismatch | None:
        if len(offered) > 1 and "or" not in self.answer_text:
            offered, wanted = asked_for(offered, self.problem), asked_for(wanted, self.problem)
        if len(offered) == len(wanted) == 1:
            return self.item(offered[0], wanted[0])
        for listed, formulas in ((offered, wanted), (wanted, offered)):
            if tree.ELLIPSIS in listed and tree.ELLIPSIS not in formulas:
                if any(tree.variables(split_name(item, self.problem)[1]) for item in formulas):
                    return Mismatch("a list with dots may be a formula's values", Cause.UNPROVEN)
        is_choice = len(wanted) == 1 and "or" in self.answer_text
        if not is_choice and (
            arranged := by_name(offered, wanted, self.problem, self.has_order(len(offered)))
        ):
            return (
                None
                if all(map(self.matches, arranged, wanted))
                else Mismatch("a named value differs from the gold's")
            )
        # Against x = 1, y = 2, only its place says which value is which.
        by_place = len({name.partition("_")[0] for name in names_of(wanted)}) > 1 and not names_of(offered)
        by_place |= bool(keys_of(wanted)) and not names_of(wanted) and not keys_of(offered)
        is_ordered = by_place or tree.ELLIPSIS in wanted or (len(wanted) > 1 and self.has_order(len(wanted)))
        if is_ordered and len(offered) == len(wanted) and all(map(self.matches, offered, wanted)):
            return None
        if is_ordered and not keys_of(offered):  # names that tell nothing here may still be right
            return Mismatch("it is not the gold's sequence")
        if len(set(wanted)) < len(wanted):  # the gold repeats a value, so repeats count
            if len(offered) != len(wanted):
                return Mismatch(f"it has {len(offered)} values where the gold has {len(wanted)}")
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
            may_be_swapped = len(wanted) > 1 and names_may_bind(offered, wanted, self.problem)
            may_be_swapped &= not (self.asks(statement.ASKS_LIST) and as_array(wanted[0]))
            if is_ordered or (may_be_swapped and not all(map(self.matches, offered, wanted))):
                return Mismatch("it has the gold's values in an order that may matter", Cause.UNPROVEN)
            return None
        if len(wanted) == 1 and len(offered) > 1:
            has_steps = not is_choice and all(map(is_chain, offered)) and are_unlike(offered)
            if has_steps and self.matches(offered[-1], wanted[0]):
                return Mismatch("it gives several quantities, of which the last is the gold", Cause.UNPROVEN)
            return Mismatch(f"it offers {len(offered)} answers where one is asked for", Cause.SEVERAL_ANSWERS)
        return Mismatch(f"it misses {missing} of the gold's {len(wanted)} values and has {extra} besides")

    def has_order(self, count: int) -> bool:
        return (
            self.has_parts
            or statement.asks_order(self.problem)
            or len(statement.asked_letters(self.problem)) == count
        )

    def matches(self, answer: Node, gold: Node) -> bool:
        self.equality.budget.spend(20 + tree.size(answer))
        try:
            with suppress(realsets.NotASet):
                if answer.op != gold.op and is_set(answer) | is_set(gold):
                    return self.real_sets(answer, gold) is None
            return self.passes(self.item(answer, gold))
        except Undefined:
            return False

    def passes(self, flaw: Mismatch | None) -> bool:
        if flaw and not flaw.refutes:
            self.doubts.append(flaw)
            return self.is_lenient
        return not flaw

    def item(self, answer: Node, gold: Node) -> Mismatch | None:
        """An answer that gives a value both exactly and rounded is right for either, if the two agree."""
        if answer == gold:
            return None
        flaw = self.named_value(answer, gold)
        if flaw and flaw.cause is Cause.UNASKED_UNIT and is_chain(answer) and answer.args[-2].op == "unit":
            return self.quantity(answer.args[-2], gold)  # 3000 m = 3 km
        if not is_chain(answer) or answer.value[-1] != r"\approx":
            return flaw
        exact, printed = (measures.measure(side, "") for side in answer.args[-2:])
        is_number = not tree.variables(answer._replace(args=answer.args[-2:]))
        if not is_number or tree.contains(exact.value, "label", "apply") or as_array(exact.value):
            return flaw
        if not flaw:
            is_comparable = exact.unit in (None, printed.unit) and printed.unit not in ("degree", "percent")
            slack = rounding.last_place(printed.value, self.answer_text) or Fraction(1, 2)
            agree = not is_comparable or self.is_within(max(slack, _SLIP), exact.value, printed.value)
            return None if agree else Mismatch("its exact value and its decimal disagree", Cause.UNPROVEN)
        if self.named_value(answer.args[-1], gold):
            return flaw
        if exact.value.op == "decimal" and printed.value.args:  # the decimal stands first
            return self.item(answer._replace(args=answer.args[:-3:-1], value=answer.value[-1:]), gold)
        if place := rounding.last_place(printed.value, self.answer_text):
            if self.is_within(place / 2, exact.value, printed.value) and "." in self.gold_text:
                return None
        elif self.asks(statement.ASKS_ROUNDING) and printed.value.op == "int" and printed.value.value:
            if self.is_within(Fraction(1, 2 * printed.value.value), exact.value, printed.value):
                return None
        if self.is_within(_SLIP, exact.value, printed.value):
            return Mismatch("only its rounded value is the gold", Cause.ROUNDS_TO_GOLD)
        return flaw

    def is_within(self, share: Fraction, value: Node, printed: Node) -> bool:
        return rounding.is_within(share, value, printed, self.equality)

    def named_value(self, answer: Node, gold: Node) -> Mismatch | None:
        name, value = split_name(answer, self.problem)
        gold_name, gold_value = split_name(gold, self.problem)
        if answer.op == gold.op == "relation":
            if equations.same_relation(answer, gold, self.equality):
                if (
                    self.asks(statement.ASKS_SOLUTION)
                    and equations.is_solved(gold)
                    and not equations.is_solved(answer)
                ):
                    return Mismatch("it is not solved for the variable", Cause.OTHER_FORM)
                return None
            if "relation" in (value.op, gold_value.op):
                if any(
                    equations.same_relation(renamed, gold, self.equality)
                    for renamed in bound.renamings(answer, gold, self.problem)
                ):
                    return None
                return Mismatch("it is not the gold's equation or inequality")
            if name and gold_name and not equations.same_subject(name, gold_name):
                return Mismatch("it gives the value of another quantity than the gold does")
            is_unread = name and name.op == "label" and gold_name and gold_name.op != "symbol"
            if is_unread and gold_name and equations.needs_both_sides(gold_name, gold_value, self.problem):
                return Mismatch(
                    "its left side cannot be read, and an equation is asked for", Cause.UNREADABLE
                )
        elif gold_name and equations.needs_both_sides(gold_name, gold_value, self.problem):
            return Mismatch("an equation is asked for", Cause.OTHER_FORM)
        if is_chain(value) and self.is_identity(value):
            value = value.args[-1]
        if (value.op == "relation") != (gold_value.op == "relation"):
            if is_chain(value) and not tree.variables(gold) and not self.quantity(value.args[-1], gold_value):
                if gold.op == "matrix":  # A^{-1} = ...
                    return None
                # x + y = 5 may answer a request in words, and a left side may be a name that was misread.
                if len(tree.variables(value)) > 1 or tree.contains(value.args[0], "pi", "apply", "unit"):
                    return Mismatch("it gives the gold as the value of a formula", Cause.UNPROVEN)
            kind = "is" if value.op == "relation" else "is not"
            return Mismatch(f"it {kind} an equation or inequality, unlike the gold")
        if value.op == "mod" and gold_value.op != "mod" and self.is_the_modulus(value.args[1]):
            value = value.args[0]
        if value.op == "apply" and gold_value.op == "bracket" and re.fullmatch("[A-Z]'?", value.value):
            value = Node("bracket", value.args, "()")  # the point P(2, 5)
        value = bound.with_arguments_of(name, value, gold_name, gold_value, self.problem)
        if (mismatch := self.quantity(value, gold_value)) and not self.is_renamed(value, gold_value):
            return mismatch
        value, gold_value = (side.args[0] if side.op == "unit" else side for side in (value, gold_value))
        return forms.in_another_form(value, gold_value, self.problem) or unevaluated.repeated_work(
            value, gold_value, self.problem
        )

    def is_renamed(self, answer: Node, gold: Node) -> bool:
        """Whether it is the gold but for the names of bound letters, or an antiderivative's constant."""
        if gap := bound.antiderivative_gap(answer, gold, self.problem):
            if len(names := tree.variables(gap)) == 1:
                return self.equality.same(
                    gap, tree.substitute(gap, {names.pop(): tree.number(Fraction(3, 7))})
                )
        return any(
            self.quantity(renamed, gold) is None for renamed in bound.renamings(answer, gold, self.problem)
        )

    def is_identity(self, chain: Node) -> bool:
        try:
            return self.equality.same(chain.args[0], chain.args[-1])
        except Undefined:
            return False

    def is_the_modulus(self, modulus: Node) -> bool:
        pattern = rf"(?:mod(?:ulo)?|divided by)[\s${{~]*{modulus.value}(?!\d)"
        return modulus.op == "int" and re.search(pattern, self.problem) is not None

    def quantity(self, answer: Node, gold: Node) -> Mismatch | None:
        ours, theirs = measures.measure(answer, self.answer_text), measures.measure(gold, self.gold_text)
        if {ours.unit, theirs.unit} == {"degree", "radian"} and not self.equality.same(
            ours.value, theirs.value
        ):
            return Mismatch("it is another angle than the gold")
        if not (conflict := measures.conflict(ours, theirs, self.problem)):
            return self.value(ours.value, theirs.value)
        if conflict.refutes and not measures.may_convert(ours, theirs, self.problem):
            return conflict
        flaw = self.value(ours.value, theirs.value)
        if conflict.refutes:  # one amount in two units needs two numbers
            return (
                Mismatch("it is in another unit, which is not converted", Cause.UNPROVEN)
                if flaw
                else conflict
            )
        return flaw or conflict

    def value(self, answer: Node, gold: Node) -> Mismatch | None:
        if answer == gold:
            return None
        if answer.op == "set" and gold.op == "set":
            return self.lists(members(answer), members(gold))
        if array := as_array(answer) or as_array(gold):
            answer, gold = (
                in_components(side, len(array[1])) if "j" in self.answer_text + self.gold_text else side
                for side in (answer, gold)
            )
        ours, theirs = (as_array(answer), as_array(gold)) if array else (None, None)
        if ours and theirs:
            return self.arrays(answer, gold, ours, theirs)
        if ours or theirs:
            return Mismatch("one of it and the gold is a tuple, interval or matrix, and the other is not")
        if "ratio" in (answer.op, gold.op):
            return self.ratios(answer, gold)
        if tree.contains(answer, "infinity", "ellipsis") or tree.contains(gold, "infinity", "ellipsis"):
            return DIFFERS
        if "hbar" in self.answer_text + self.gold_text and "h" not in in_mathematics(self.problem):
            answer, gold = (tree.substitute(side, _PLANCK) for side in (answer, gold))
        pairs = measures.readings(answer, gold, self.equality)
        if any(self.equality.same(*pair) for pair in pairs):
            return None
        if self.is_in_other_terms(answer, gold):
            return Mismatch("it is the gold but for letters of unknown meaning", Cause.UNPROVEN)
        flaws = [rounding.near_miss(*pair, self.gold_text, self.equality) for pair in pairs]
        return min(flaws, key=lambda flaw: (bool(flaw), flaw is DIFFERS))

    def is_in_other_terms(self, answer: Node, gold: Node) -> bool:
        """Whether it is the gold but for letters that the problem lacks: other names, or an unknown unit."""
        ours, theirs = tree.variables(answer), tree.variables(gold)
        own, gold_own = sorted(ours - theirs), theirs - ours
        if not 0 < len(own) <= 3 or (gold_own or set(own)) & in_mathematics(self.problem):
            return False
        if not theirs and answer.op == "mul" and not tree.variables(answer.args[0]):
            return self.equality.same(tree.substitute(answer, dict.fromkeys(own, tree.number(1))), gold)
        is_derivative = any(name.endswith("'") for name in own)
        return (
            not is_derivative
            and len(own) == len(gold_own)
            and any(
                self.equality.same(tree.substitute(answer, dict(zip(own, letters, strict=True))), gold)
                for letters in permutations(map(tree.symbol, sorted(gold_own)))
            )
        )

    def arrays(self, answer: Node, gold: Node, ours: Array, theirs: Array) -> Mismatch | None:
        (shape, entries), (gold_shape, gold_entries) = ours, theirs
        brackets = {node.value for node in (answer, gold) if node.op == "bracket"}
        if answer.value != gold.value and (
            brackets & {"[)", "(]"} or (len(entries) == 2 and brackets == {"()", "[]"})
        ):
            return Mismatch("its brackets differ from the gold's")
        flat = all(1 in given for given in (shape, gold_shape) if given)
        if len(entries) != len(gold_entries) or not (
            shape == gold_shape or (flat and None in (shape, gold_shape))
        ):
            return Mismatch("its shape differs from the gold's")
        for place, (entry, gold_entry) in enumerate(zip(entries, gold_entries, strict=True), 1):
            if not self.passes(self.item(entry, gold_entry)):
                return Mismatch(f"its entry {place} differs from the gold's")
        return None

    def ratios(self, answer: Node, gold: Node) -> Mismatch | None:
        unity = tree.number(1)
        ours, theirs = (node.args if node.op == "ratio" else (node, unity) for node in (answer, gold))
        same = len(ours) == len(theirs) and all(
            self.equality.same(tree.over(a, ours[-1]), tree.over(g, theirs[-1]))
            for a, g in zip(ours[:-1], theirs[:-1], strict=True)
        )
        return None if same else Mismatch("it is another ratio than the gold")
