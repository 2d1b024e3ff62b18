"""Boundary layers and WKB: an answer is right if its error against the numerical solution keeps falling."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from operator import sub
from pathlib import Path
from typing import ClassVar, NamedTuple

from ...answers.latex import tree
from ...answers.latex.balls import Ball
from ...answers.latex.limits import Budget
from ...answers.latex.tree import Node
from ...answers.reading.formulas.candidates import Candidate
from ...answers.reading.formulas.spec import AnswerSpec
from ..problem import Marks
from . import notation
from .checker import Checker, Point, shown, unrounded, value_at
from .quadrature import without_integrals

REFERENCES = Path(__file__).with_name("data") / "solutions.jsonl"  # written by scripts/hardmath2_solutions.py
_NOISE = 1e-6  # an error that the reference cannot tell from none
_FIXED = 5e-3  # the error allowed where epsilon is a given number
_MOST_ROUNDING = 0.02
_SLOWLY = 0.7  # of the error left after a stage, where it falls at all
_LARGEST = 0.2  # a last error above this fell only by chance, as near a false resonance
_INSIDE = Fraction(1, 10**20)  # samples are moved by this, since x Ei(x) has only a limit at 0
_STEP = Fraction(1, 10**4)  # of a difference quotient, in units of epsilon


class Sample(NamedTuple):
    place: float
    value: float  # in units of the scale
    log_scale: float  # of what the error is relative to: the solution's size there, or its envelope
    is_slope: bool = False


class Stage(NamedTuple):
    """The numerical solution, one step further into the limit. Its first samples may be the conditions."""

    parameters: Mapping[str, float]
    samples: Sequence[Sample]
    conditions: int


@cache
def _references() -> dict[str, str]:
    """Each line is parsed only when its problem comes up."""
    return {line.split('"')[1]: line for line in REFERENCES.read_text("ascii").splitlines()}


@cache
def ladders_of(problem_id: str) -> list[list[Stage]]:
    """The stages for each choice of the problem's symbolic parameters."""
    return [
        [
            Stage(parameters, [Sample(*sample) for sample in samples], count)
            for parameters, samples, count in ladder
        ]
        for ladder in json.loads(_references()[problem_id])[1]
    ]


class Solution(Checker):
    """An ordinary differential equation in a limit. Most fields are for the script that solves it."""

    instruction: ClassVar[str] = (
        r"End with one formula alone in \boxed{}. Give numbers exactly, or outside a growing exponent or a "
        "phase to four significant figures."
    )

    equation: str = ""  # the side that is 0
    conditions: tuple[str, ...] = ()
    epsilons: tuple[float, ...] = ()  # one for each stage
    window: tuple[float, float] | None = None  # where the solution is compared, if not between the conditions
    windows: tuple[tuple[float, float], ...] = ()  # one for each stage, where the limit is one of x
    turning_point: float | None = None  # inside the interval
    parameters: tuple[Mapping[str, float], ...] = ({},)
    oscillates_or_grows: bool = False  # so that errors are relative to the envelope
    fall: float = 0.4  # the share of the error that may be left after a stage

    @property
    def spec(self) -> AnswerSpec:
        return replace(super().spec, functions=notation.FUNCTIONS, respell=notation.respelled)

    def formulas(self, candidates: list[Candidate]) -> list[Node | None]:
        return [formula and notation.defined(formula) for formula in super().formulas(candidates)]

    def range_of(self, variable: str) -> tuple[float, float]:
        """Far into a limit, formulas that differ would agree."""
        if not self.equation or self.windows or variable != self.variables[0]:
            return super().range_of(variable)
        places = [sample.place for sample in ladders_of(self.id)[0][0].samples]
        return min(places), max(places)

    def value(self, formula: Node, point: Point, budget: Budget, floor: float = 0.0) -> Ball:
        formula, point = without_integrals(formula, point, budget, sorted({0, self.turning_point or 0}))
        return value_at(formula, point, budget, floor)

    def check(self, formula: Node, budget: Budget) -> Marks:
        if not self.equation:
            return super().check(formula, budget)
        for ladder in ladders_of(self.id):
            if not (marks := self._climb(formula, ladder, budget)).score:
                break
        return marks

    def misses(self, formula: Node, stage: Stage, budget: Budget, count: int | None = None) -> list[Ball]:
        """The formula less the solution at each of the first `count` samples, relative to its scale."""
        variable, misses = self.variables[0], []
        last = max(sample.place for sample in stage.samples)
        point = {name: Fraction(value) for name, value in stage.parameters.items()}
        for place, value, log_scale, is_slope in stage.samples[:count]:
            point[variable] = Fraction(place) + (_INSIDE if place < last else -_INSIDE)
            given = _slope(formula, variable, _STEP * point["epsilon"]) if is_slope else formula
            scaled = tree.times(given, tree.call("exp", tree.number(Fraction(-log_scale))))
            misses.append(self.value(scaled, point, budget, _NOISE / 100) - value)
        return misses

    def _floor(self, formula: Node, ladder: list[Stage], budget: Budget) -> float:
        """The error that need not fall: the reference's own, and what the formula's rounding explains."""
        if len(ladder) == 1:
            return _FIXED
        floor, others = _NOISE, list(unrounded(formula))
        misses = self.misses(formula, ladder[-1], budget) if others else []
        for other in others:
            shifts = map(sub, self.misses(other, ladder[-1], budget), misses)
            floor += max(_sizes(shifts))
        return min(floor, _MOST_ROUNDING)

    def _climb(self, formula: Node, ladder: list[Stage], budget: Budget) -> Marks:
        floor = self._floor(formula, ladder, budget)

        def falls(errors: Sequence[float], share: float) -> bool:
            last, *earlier = errors[::-1]
            bounds = [error * share**stages for stages, error in enumerate(earlier, 1)]
            return last <= floor or (bool(bounds) and last <= min(_LARGEST, *bounds))

        def by_stage(errors: Sequence[float]) -> str:
            name = "epsilon" if self.epsilons else self.variables[0]
            places = [stage.parameters.get(name, stage.samples[0].place) for stage in ladder]
            scale = "envelope" if self.oscillates_or_grows else "solution's size"
            return f"{shown(errors)} of the {scale} at {name} = {shown(places)}"

        at_conditions = [_sizes(self.misses(formula, stage, budget, stage.conditions)) for stage in ladder]
        for condition, *errors in zip(self.conditions, *at_conditions, strict=False):
            if not falls(errors, _SLOWLY):
                return Marks(0.0, f"it fails the condition {condition}: the error is {by_stage(errors)}")
        greatest = [max(_sizes(self.misses(formula, stage, budget))) for stage in ladder]
        if falls(greatest, self.fall):
            return Marks(1.0, f"it solves the problem: the greatest error is {by_stage(greatest)}")
        fault = "is not of the order asked for" if falls(greatest, _SLOWLY) else "does not solve the equation"
        return Marks(0.0, f"it {fault}: the greatest error is {by_stage(greatest)}")


def _sizes(misses: Iterable[Ball]) -> list[float]:
    return [float(abs(miss)) for miss in misses]


def _slope(formula: Node, variable: str, step: Fraction) -> Node:
    after, before = (
        tree.substitute(formula, {variable: tree.minus(tree.symbol(variable), tree.number(shift))})
        for shift in (-step, step)
    )
    return tree.over(tree.minus(after, before), tree.number(2 * step))
