"""What every row of HARDMath2's data has, and the plainest rule: the answer equals ours."""

import random
from collections.abc import Mapping, Sequence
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
    errata: tuple[tuple[str, str], ...] = ()  # a few characters of the question, and their replacement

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
        if not (formulas := self.read(key)):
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
        return Marks.worst([self._mark_formula(formula, truth, budget) for formula in formulas], "formulas")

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
            tolerance = tolerance_for(formula, gold)
            pairs = ((self.value(formula, at, budget), self.value(gold, at, budget)) for at in self.points())
            if not any(abs(given - true) > tolerance * abs(true) for given, true in pairs):
                return Marks(1.0, f"it equals {name}")
        return Marks(0.0, f"it differs from {name}")

    def value(self, formula: Node, point: Point, budget: Budget, floor: float = 0.0) -> Ball:
        return value_at(formula, point, budget, floor)

    def points(self) -> list[Point]:
        """The same arbitrary values of the variables on every machine."""
        draw = random.Random(0).uniform
        return [
            {name: Fraction(draw(*self.ranges.get(name, (0.3, 0.9)))) for name in self.variables}
            for _ in range(_POINTS)
        ]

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
