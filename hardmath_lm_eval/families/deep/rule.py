"""The one rule of the deep families: the leading term's order must be right, and its constant within 1%."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ...answers.latex import tree
from ...answers.latex.limits import Budget, LimitExceeded, Undefined, Unevaluated, Unproven
from ...answers.latex.tree import Node
from ...answers.reading.errors import NoAnswer
from ...answers.reading.formulas.candidates import Candidate, for_subject
from ...answers.reading.formulas.spec import AnswerSpec
from ...answers.verdict import Cause, Verdict, cause_of
from ..grading import MAX_STEPS, grade_against
from ..numerics import pasting
from ..numerics.asymptotics import EXPONENT_TOLERANCE
from ..numerics.measures import Measure, distinct, relative
from ..problem import Marks, Rule
from .expansion import Leading, Order, first_term
from .special import CATALAN, EULER, FUNCTIONS, REMAINDERS
from .terms import Limit

GRADER = "leading_term"
TOLERANCE = 0.01
_DECOY = "the decoy, which the standard method gives"
_HALF_A_UNIT = Fraction(1, 2) + Fraction(1, 10**9)
_MOST_PLACES = 30  # a decimal with more is exact
_EXACTLY = 1e-9
_DECIMAL = re.compile(r"\b\d{1,30}\.(\d{1,30})(?![\dr])")
_Places = Mapping[Fraction, int]  # with which each decimal is printed


class Truth(NamedTuple):
    term: Leading
    decoys: Sequence[Leading]


@dataclass(frozen=True)
class LeadingTerm(Rule[Truth]):
    subject: str  # the letter of what is asked for, as the reader spells it
    limit: Limit
    asked: str = ""  # in LaTeX; empty where it differs among a family's rows and a row does not say
    has_catalan: bool = False
    lures_to_zero: bool = False  # whether 0 is a second decoy of an exponentially small answer
    exact_powers: tuple[int, ...] = field(default=(), compare=False)  # their denominators

    rubric = (  # for a judge
        "Give 1 if the leading term has the reference's power, logarithm and exponential, and its constant "
        "is within 1%. Otherwise give 0."
    )

    @property
    def spec(self) -> AnswerSpec:
        return AnswerSpec(
            self.subject,
            self.limit.variable,
            letters=("G",) if self.has_catalan else (),
            is_always_small=not self.limit.is_large,
            functions=FUNCTIONS + REMAINDERS,
            keeps_remainders=True,
            has_one_value=True,
            asked=self.asked,
        )

    @property
    def constants(self) -> Mapping[str, float]:
        return {"gamma": EULER} | ({"G": CATALAN} if self.has_catalan else {})

    @property
    def denominators(self) -> Sequence[int]:
        return self.exact_powers

    @property
    def instruction(self) -> str:
        catalan = " Write $G$ for Catalan's constant, if it occurs." if self.has_catalan else ""
        return (
            rf"End with the leading term alone in \boxed{{}}, as a formula in ${self.limit.letter}$ with no "
            f"sum or integral left. Give numbers exactly or to four significant figures.{catalan}"
        )

    def grade(self, response: str, answer: str, decoy: str = "") -> Verdict:
        """`answer` and `decoy` are a row's."""
        if not (term := read_term(answer, self)) or not term.constant:
            return Verdict.faulty_gold(f"the gold is no leading term in {self.limit.variable}")
        lure = read_term(decoy, self) if decoy else None
        decoys = [lure] if lure and lure != term else []
        if decoys and self.lures_to_zero and term.order.rate:
            decoys.append(Leading(0))
        exact = (term.order.power.denominator, term.order.stretch.denominator)
        return grade_against(response, replace(self, exact_powers=exact), Truth(term, decoys))

    def formulas(self, candidates: list[Candidate]) -> Iterator[Node | None]:
        spec = self.spec
        asked = [candidate for candidate in candidates if spec.is_asked(candidate.name) is not False]
        for candidate in for_subject(asked, self.subject, self.limit.variable):
            yield from [None] if self._is_about_another(candidate) else candidate.signed()

    def _is_about_another(self, candidate: Candidate) -> bool:
        """Whether its left side is a function of the subject, as in ln S ~ ... and 2 S ~ ..."""

        def is_subject(node: Node) -> bool:
            return node.op in ("symbol", "apply") and node.value.rstrip("'") == self.subject

        if not (left := candidate.left) or not any(map(is_subject, tree.walk(left))):
            return False
        if left.op == "mul" and left.args[1:] == (tree.symbol(self.limit.variable),):  # S(x), as it is read
            left = left.args[0]
        return not is_subject(left)

    def term_of(self, node: Node | None, budget: Budget) -> Leading:
        """Raises Undefined if it has none, and Unproven if none can be worked out."""
        if node is None:
            raise Undefined("it is no formula for what was asked")
        if not pasting.is_closed_form(node) or pasting.has_maximum(node):
            raise Unevaluated("a sum, a product or a maximum is left to work out")
        return first_term(node, self.limit, budget, self.constants)

    def mark(self, candidates: list[Candidate], truth: Truth, budget: Budget) -> Marks:
        # A tree keeps no zeros at a decimal's end.
        printed = _DECIMAL.finditer(" ".join(candidate.text for candidate in candidates))
        places = {Fraction(match[0]): len(match[1]) for match in printed}
        nodes = list(self.formulas(candidates)) or [None]
        marks = [self._mark_formula(node, places, truth, budget) for node in nodes]
        return Marks.worst(marks, "formulas")

    def _mark_formula(self, node: Node | None, places: _Places, truth: Truth, budget: Budget) -> Marks:
        try:
            term = self.term_of(node, budget)
        except (Undefined, Unproven) as error:
            return Marks(0.0, f"no leading term can be read: {error}", cause=cause_of(error))
        for known in (truth.term, *truth.decoys):
            if node and self._rounds_rate(node, places, term.order, known.order, budget):
                term = term._replace(order=term.order._replace(rate=known.order.rate))
                break
        if not (fault := self.fault(term, truth.term)):
            return Marks(1.0, "right order and constant")
        if any(not self.fault(term, decoy) for decoy in truth.decoys):
            return Marks(0.0, f"{fault}; it is {_DECOY}", cause=Cause.DECOY)
        if term.constant and self._order_fault(term.order, truth.term.order):
            if any(
                decoy.constant and not self._order_fault(term.order, decoy.order) for decoy in truth.decoys
            ):
                return Marks(0.0, f"{fault}; it has the order of {_DECOY}", cause=Cause.DECOY)
        return Marks(0.0, fault)

    def _rounds_rate(self, node: Node, places: _Places, given: Order, true: Order, budget: Budget) -> bool:
        """Whether the true rate is among those that the formula's decimals may stand for."""
        if not true.rate or given.stretch != true.stretch:
            return False
        miss, size = true.rate - given.rate, abs(float(true.rate))
        if abs(miss) <= _EXACTLY * size:
            return True
        if float(abs(miss)) > _HALF_A_UNIT * _third_figure(size):
            return False
        exponents = pasting.exponents(node, self.limit.variable)
        reach = 0
        for decimal in {
            part for exponent in exponents for part in tree.walk(exponent) if part.op == "decimal"
        }:
            for moved in _unrounded(node, decimal, places.get(decimal.value, 0)):
                with suppress(Undefined, Unproven):
                    order = self.term_of(moved, budget).order
                    if order.stretch == given.stretch:  # else the decimal was a power
                        reach += max((order.rate - given.rate) / miss, 0)
        return reach >= 1

    def fault(self, term: Leading, true: Leading, tolerance: float = TOLERANCE) -> str:
        """Which part is wrong; empty if none is."""
        if not term.constant or not true.constant:
            return "" if term.constant == true.constant else "0 is not a leading term"
        if fault := self._order_fault(term.order, true.order):
            return fault
        if abs(term.constant - true.constant) <= tolerance * (1 + _EXACTLY) * abs(true.constant):
            return ""
        given = complex(term.constant)
        shown = "unknown" if math.isnan(given.real) else f"{given if given.imag else given.real:.5g}"
        return f"right order, but the constant is {shown}, not {float(true.constant):.5g}"

    def _order_fault(self, given: Order, true: Order) -> str:
        if given.stretch != true.stretch or abs(given.rate - true.rate) > _EXACTLY * abs(true.rate):
            return f"the exponential is {self._exponential(given)}, not {self._exponential(true)}"
        if given.power != true.power:
            sign = 1 if self.limit.is_large else -1
            return f"the power of {self.limit.variable} is {sign * given.power}, not {sign * true.power}"
        return (
            "" if given.logs == true.logs else f"the power of the logarithm is {given.logs}, not {true.logs}"
        )

    def _exponential(self, order: Order) -> str:
        stretch = order.stretch if self.limit.is_large else -order.stretch
        return f"exp({float(order.rate):.6g} {self.limit.variable}^({stretch}))" if order.rate else "1"

    def measure(self, candidates: list[Candidate], budget: Budget) -> list[Measure]:
        measures = []
        for node in self.formulas(candidates):
            try:
                constant, order = self.term_of(node, budget)
            except (Undefined, Unproven):
                constant = math.nan
            if not abs(constant) < 1e300:
                measures.append(Measure(node))
                continue
            powers = ((float(power), EXPONENT_TOLERANCE) for power in (order.power, order.stretch))
            sizes = relative(complex(constant), TOLERANCE), relative(float(order.rate), EXPONENT_TOLERANCE)
            measures.append(Measure.of(order.logs, *sizes, *powers))
        return distinct(measures)


def _third_figure(size: float | Fraction) -> Fraction:
    return Fraction(10) ** (math.floor(math.log10(size)) - 2)


def _unrounded(node: Node, decimal: Node, printed: int) -> Iterator[Node]:
    """The formula with the least and the most that may have been rounded or cut off to that decimal."""
    places = next((n for n in range(printed, _MOST_PLACES) if 10**n % decimal.value.denominator == 0), None)
    if places is not None and 0 < decimal.value < 10**_MOST_PLACES:
        unit = min(Fraction(1, 10**places), _third_figure(decimal.value))
        for step in (-_HALF_A_UNIT * unit, unit):
            yield _replaced(node, decimal, tree.number(decimal.value + step))


def _replaced(node: Node, old: Node, new: Node) -> Node:
    return tree.rewrite(node, lambda part: new if part == old else part)


@lru_cache(maxsize=4096)
def read_term(text: str, rule: LeadingTerm) -> Leading | None:
    """Read a row's answer, decoy or solution. It is None unless it is one term with a real constant."""
    try:
        nodes = list(rule.formulas(rule.candidates_in(text if "boxed" in text else rf"\boxed{{{text}}}")[1]))
        term = rule.term_of(nodes[0] if len(nodes) == 1 else None, Budget(MAX_STEPS))
    except (NoAnswer, LimitExceeded, Undefined):
        return None
    return term if not term.constant.imag and abs(term.constant) < 1e300 else None
