"""What every row of HARDMath2's data has, and the plainest rule: the answer equals ours."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import ClassVar, Literal

from flint import acb
from pydantic import BaseModel, ConfigDict

from ...answers.latex import tree
from ...answers.latex.balls import Ball
from ...answers.latex.evaluate import BallEvaluator
from ...answers.latex.limits import Budget, Imprecise, LimitExceeded, Undefined, Unproven
from ...answers.latex.tree import Node
from ...answers.reading.errors import NoAnswer
from ...answers.reading.formulas.candidates import Candidate, for_subject
from ...answers.reading.formulas.closing import read_candidates
from ...answers.reading.formulas.spec import AnswerSpec
from ...answers.verdict import Cause, Verdict, cause_of
from ..grading import grade_against
from ..numerics.measures import Measure
from ..problem import Marks, Rule

Point = Mapping[str, Fraction]
# Each type, by the stem of its file. One stem has the authors' misprint, which the ids keep.
TYPES = {
    "boundary_layers": "boundary_layers",
    "wkb": "wkb",
    "nonlinear_pde": "nonlinear_pde",
    "integrals": "integrals",
    "asympytotic_series": "asymptotic_series",
    "nonlinear_ode": "nonlinear_ode",
    "other": "other",
}
_PRECISIONS = (96, 384, 1536, 6144)  # bits, tried in turn
_POINTS = 5  # at which two formulas are compared
_EXACTLY, _ROUNDED = 1e-9, 2e-3  # relative tolerances, without and with decimals
_UNITS = [Fraction(1, 10**places) for places in range(1, 25)]


def value_at(formula: Node, point: Point, budget: Budget, floor: float = 0.0) -> Ball:
    """A complex ball that is good to 30 bits, or narrower than `floor`. Raises Undefined or Unproven."""
    for precision in _PRECISIONS:
        with BallEvaluator(point, budget, precision) as evaluate, suppress(Imprecise):
            value = acb(evaluate(formula))
            if value.rel_accuracy_bits() >= 30 or value.rad() <= (floor or 1e-100):
                return value
    raise Unproven


def tolerance_for(*formulas: Node) -> float:
    decimals = (part for formula in formulas for part in tree.walk(formula) if part.op == "decimal")
    is_rounded = any(10 % part.value.denominator for part in decimals)  # it has two places or more
    return _ROUNDED if is_rounded else _EXACTLY


def unrounded(formula: Node) -> Iterator[Node]:
    """The formula with each rounded decimal in turn moved by a unit of its last place.

    A short one such as 0.25 is exact. Any other has three figures or more, though 0.0520 is read as 0.052.
    """
    for decimal in {part for part in tree.walk(formula) if part.op == "decimal"}:
        units = (unit for unit in _UNITS if not decimal.value % unit and decimal.value >= 100 * unit)
        is_exact = decimal.value.denominator <= 10 and decimal.value < 10
        if not is_exact and (unit := next(units, None)):
            moves = {decimal: tree.number(decimal.value + unit)}
            yield tree.rewrite(formula, lambda part, moves=moves: moves.get(part, part))  # type: ignore[misc]


def repaired(text: str, errata: Sequence[tuple[str, str]]) -> str:
    for misprint, repair in errata:
        text = text.replace(misprint, repair, 1)
    return text


def shown(numbers: Sequence[float]) -> str:
    return ", ".join(f"{number:.2g}" for number in numbers)


class Checker(BaseModel, Rule[Sequence[Node] | None]):
    """One problem. A subclass adds its equation and conditions as fields, and overrides `check`.

    The truth that `mark` takes is None for the problem's own rule, or the formulas of a key to be equalled.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")
    rubric: ClassVar[str] = "Give 1 if it solves the problem to the order asked for. Otherwise give 0."
    instruction: ClassVar[str] = (
        r"End with the answer alone in \boxed{}. Give numbers exactly or to four significant figures."
    )

    id: str
    subject: str  # the letter of what is asked for, as the reader spells it
    variables: tuple[str, ...]  # that an answer may hold; it is a function of the first
    ranges: Mapping[str, tuple[float, float]] = {}  # where formulas are compared, if not from 0.3 to 0.9
    answer: str = ""  # ours, in LaTeX; empty if the problem is unverified or ill-posed
    key: Literal["sound", "faulty", "one_of_several", "unverified"] = "unverified"
    note: str = ""  # what is wrong with the key, or why the problem is unverified
    ill_posed: str = ""  # the reason
    ill_posed_as_published: str = ""  # the reason, where the errata remove it
    errata: tuple[tuple[str, str], ...] = ()  # a few characters of the question, and their replacement
    key_errata: tuple[tuple[str, str], ...] = ()  # likewise, where a slip makes the key unreadable

    @property
    def family(self) -> str:
        return TYPES[self.id.split("/")[1]]

    @property
    def spec(self) -> AnswerSpec:
        return AnswerSpec(self.subject, self.variables[0], letters=self.variables[1:], has_one_value=True)

    def grade(self, response: str, key: str = "") -> Verdict:
        """The published key counts only where the problem is unverified."""
        if self.ill_posed:
            return Verdict.ill_posed(f"the question is ill-posed: {self.ill_posed}")
        return grade_against(response, self, None) if self.answer else self.grade_by_key(response, key)

    def grade_by_key(self, response: str, key: str) -> Verdict:
        if not (formulas := self.read(repaired(key, self.key_errata))):
            return Verdict.faulty_gold("the published key is missing or is no formula")
        return grade_against(response, self, formulas)

    def read(self, text: str) -> Sequence[Node]:
        """The formulas of our answer or of a key. There are none if any is unreadable."""
        try:
            formulas = self.formulas(_candidates(text, self.spec))
        except (NoAnswer, LimitExceeded):
            return ()
        return [formula for formula in formulas if formula] if all(formulas) else ()

    def formulas(self, candidates: list[Candidate]) -> list[Node | None]:
        offered = for_subject(candidates, self.subject, self.variables[0])
        return [formula for candidate in offered for formula in candidate.signed()]

    def mark(self, candidates: list[Candidate], truth: Sequence[Node] | None, budget: Budget) -> Marks:
        """Every formula that is offered must be right."""
        formulas = self.formulas(candidates) or [None]
        each = [self._mark_formula(formula, truth, budget) for formula in formulas]
        if (worst := Marks.worst(each, "formulas")).cause is not Cause.SEVERAL_ANSWERS:
            return worst
        place, wrong = next((place, marks) for place, marks in enumerate(each, 1) if not marks.score)
        return worst._replace(reason=f"formula {place} of the {len(each)} offered is wrong: {wrong.reason}")

    def _mark_formula(self, formula: Node | None, key: Sequence[Node] | None, budget: Budget) -> Marks:
        if formula is None:
            return Marks(0.0, "it cannot be read as a formula", cause=Cause.UNREADABLE)
        try:
            if key is None:
                return self.check(formula, budget)
            return self.compare(formula, key, "the published key, which is not verified", budget)
        except (Undefined, Unproven) as error:
            return Marks(0.0, f"it cannot be evaluated: {error}", cause=cause_of(error))

    def check(self, formula: Node, budget: Budget) -> Marks:
        """The problem's own rule for one formula. May raise Undefined, Unproven or LimitExceeded."""
        return self.compare(formula, self.read(self.answer), "the verified answer", budget)

    def compare(self, formula: Node, golds: Sequence[Node], name: str, budget: Budget) -> Marks:
        for gold in golds:
            if all(self._agree(formula, gold, point, budget) for point in self.points()):
                return Marks(1.0, f"it equals {name}")
        return Marks(0.0, f"it differs from {name}")

    def _agree(self, formula: Node, gold: Node, point: Point, budget: Budget) -> bool:
        """They may differ by what the rounding of their decimals explains."""
        given, true = (self.value(side, point, budget) for side in (formula, gold))
        shifts = [
            abs(self.value(other, point, budget) - value)
            for side, value in ((formula, given), (gold, true))
            for other in unrounded(side)
        ]
        return not abs(given - true) > _EXACTLY * abs(true) + sum(shifts)

    def value(self, formula: Node, point: Point, budget: Budget, floor: float = 0.0) -> Ball:
        return value_at(formula, point, budget, floor)

    def points(self) -> list[Point]:
        """The same arbitrary values of the variables on every machine."""
        draw = random.Random(0).uniform
        ranges = {name: self.range_of(name) for name in self.variables}
        return [{name: Fraction(draw(*ends)) for name, ends in ranges.items()} for _ in range(_POINTS)]

    def range_of(self, variable: str) -> tuple[float, float]:
        return self.ranges.get(variable, (0.3, 0.9))

    def measure(self, candidates: list[Candidate], budget: Budget) -> list[Measure]:
        """Formulas with the same values vote together."""
        measures = []
        for formula in self.formulas(candidates):
            measures.append(Measure(formula))
            with suppress(Undefined, Unproven):
                values = [complex(self.value(formula, at, budget)) for at in self.points()] if formula else []
                if values and all(abs(value) < 1e300 for value in values):
                    measures[-1] = Measure.of("values", *((value, _ROUNDED * abs(value)) for value in values))
        return measures


@lru_cache(maxsize=1024)
def _candidates(text: str, spec: AnswerSpec) -> list[Candidate]:
    return read_candidates(text if "boxed" in text else rf"\boxed{{{text}}}", spec)[1]
