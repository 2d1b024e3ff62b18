"""Nonlinear PDEs: the residual vanishes, the side conditions hold, and the solution is not trivial."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, product

from flint import acb, arb

from ...answers.latex import algebra, tree
from ...answers.latex.balls import Ball
from ...answers.latex.evaluate import BallEvaluator
from ...answers.latex.limits import Budget, TooLarge, Unproven
from ...answers.latex.tree import Node
from ...answers.reading.formulas.candidates import Candidate
from ...answers.reading.formulas.spec import AnswerSpec
from ..problem import Marks
from .checker import Checker, Point, tolerance_for
from .limit import PRECISION, along, parsed, respelled, shown, size_of, vanishes, with_arbitrary_constants

_PRECISION = 384  # bits, of which a fourth difference takes 160
_STEP = 2.0**-40  # of a difference quotient
_INSIDE = " + 2^{-100}"  # a condition is a limit, since t ln t has no value at 0
_INFINITY = (10**6, 200, 20)  # the first of these at which the answer can be evaluated
_REACH = 30  # from x = 0, within which a wave is looked for
_FLAT = 1e-6  # a slope that counts as none
_FAR_STAGES = (1e6, 1e24, 1e96)


class _Trial:
    """A formula that is put for u. In an equation, u_xxt stands for its derivative."""

    def __init__(self, formula: Node, budget: Budget, precision: int) -> None:
        self.formula, self.budget, self.precision = formula, budget, precision

    def values(self, nodes: Sequence[Node], point: Mapping[str, Ball]) -> list[acb]:
        with BallEvaluator(point, self.budget, self.precision) as evaluate:
            for name in {name for node in nodes for name in tree.variables(node) if name[0] == "u"}:
                evaluate.values[name] = self._derivative(name.count("x"), name.count("t"), evaluate)
            return [acb(evaluate(node)) for node in nodes]

    def at(self, text: str, point: Mapping[str, Ball]) -> complex:
        return complex(self.values([parsed(text)], point)[0])

    def _derivative(self, in_x: int, in_t: int, outer: BallEvaluator) -> Ball:
        """A central difference, whose error is about the square of the step."""
        step, total = arb(_STEP), acb(0)
        evaluate = BallEvaluator(outer.values, self.budget, self.precision)
        for i, j in product(range(in_x + 1), range(in_t + 1)):
            evaluate.values["x"] = outer.values["x"] + (in_x / 2 - i) * step
            evaluate.values["t"] = outer.values["t"] + (in_t / 2 - j) * step
            total += (-1) ** (i + j) * math.comb(in_x, i) * math.comb(in_t, j) * evaluate(self.formula)
        return total / step ** (in_x + in_t)


class Pde(Checker):
    """An equation for u(x, t). Whatever the conditions do not fix is free, as a number or as a letter."""

    equation: str = ""
    conditions: tuple[str, ...] = ()  # as "u = 1 at x = -\infty, t = 0"; without a place, it holds everywhere
    speed: str = ""  # of a travelling wave: a formula, or "free"
    given: Mapping[str, str] = {}  # values that the question gives to letters which an answer may keep
    far_field: Mapping[
        str, str
    ] = {}  # a path. Along it the residual only vanishes relative to the right side

    @property
    def spec(self) -> AnswerSpec:
        return replace(super().spec, respell=respelled)

    def formulas(self, candidates: list[Candidate]) -> list[Node | None]:
        """Where all solutions are asked for, 0 may be listed beside the others."""
        values = {name: parsed(text) for name, text in self.given.items()}
        offered = [formula and tree.substitute(formula, values) for formula in super().formulas(candidates)]
        return [formula for formula in offered if formula != tree.number(0)] or offered

    def check(self, formula: Node, budget: Budget) -> Marks:
        precision = PRECISION if self.far_field else _PRECISION
        trial = _Trial(with_arbitrary_constants(formula, self.variables), budget, precision)
        fault_of = self._fault_far_away if self.far_field else self._fault
        if fault := fault_of(trial, tolerance_for(formula)):
            return Marks(0.0, fault)
        return Marks(1.0, "it solves the equation and meets the conditions")

    def _fault(self, trial: _Trial, tolerance: float) -> str | None:
        points = self._on_the_wave(trial) if self.speed else self.points()
        steepest = max(points, key=lambda point: abs(trial.at("u_x", point)))
        if abs(trial.at("u_x", steepest)) < _FLAT:
            return "it is trivial: it does not vary with x"
        if any(abs(trial.at("u", point).imag) > _FLAT for point in points):
            return "it is not real"
        equation = parsed(self.equation)
        terms = [term for side in equation.args for term in algebra.terms(side)]
        rows = [trial.values([tree.minus(*equation.args), *terms], point) for point in points]
        size = max(abs(term).mid() for row in rows for term in row[1:]) + _STEP
        # A rounded number enters several terms, and in powers.
        if (residual := max(size_of(row[0] / size) for row in rows)) > 2 * tolerance:
            return f"it does not solve the equation: the residual is {residual:.2g} of its largest term"
        if self.speed and not self._travels(trial, steepest, tolerance):
            return f"it fails the condition of a travelling wave whose speed is {self.speed}"
        return self._failed_condition(trial, points, tolerance)

    def _fault_far_away(self, trial: _Trial, tolerance: float) -> str | None:
        left, right = parsed(self.equation).args
        points = list(along(self.far_field, _FAR_STAGES, {}, trial.budget))
        residuals = [trial.values([tree.over(tree.minus(left, right), right)], point)[0] for point in points]
        if not vanishes(errors := [size_of(residual) for residual in residuals], 2 * tolerance):
            return f"it does not solve the equation: far away, the residual is {shown(errors)} of the forcing"
        # The least offset would swamp the tail, so no rounding is allowed for.
        return self._failed_condition(trial, points[-1:], tolerance_for())

    def _on_the_wave(self, trial: _Trial) -> list[Point]:
        """Points near the steepest place, since in a wave's tails the nonlinear terms cannot be seen."""
        points = self.points()
        start = points[0]
        heights = [trial.at("u", {**start, "x": start["x"] + x}) for x in range(-_REACH, _REACH + 1)]
        rises = [abs(after - before) for before, after in pairwise(heights)]
        shift = rises.index(max(rises)) - _REACH
        return [{**point, "x": point["x"] + shift + place - 2} for place, point in enumerate(points)]

    def _travels(self, trial: _Trial, point: Point, tolerance: float) -> bool:
        """A free speed is measured at the point, and must be the same a little later and further on."""
        speed = trial.at("-u_t / u_x" if self.speed == "free" else self.speed, point)
        slope, rate = (
            trial.at(name, {**point, "x": point["x"] + 1, "t": 2 * point["t"]}) for name in ("u_x", "u_t")
        )
        return abs(rate + speed * slope) <= tolerance * (abs(slope) + abs(rate))

    def _failed_condition(self, trial: _Trial, points: Sequence[Point], tolerance: float) -> str | None:
        for condition in self.conditions:
            relation, _, place = condition.partition(" at ")
            for point in points:
                values = _values_at(trial, parsed(relation).args, point, place)
                holds = (
                    abs(left - right) <= tolerance * max(1, abs(right))
                    if sign == "="
                    else left.real < right.real
                    for (left, right), sign in zip(pairwise(values), parsed(relation).value, strict=True)
                )
                if not all(holds):
                    return f"it fails the condition {condition}"
        return None


def _values_at(trial: _Trial, sides: Sequence[Node], point: Point, place: str) -> list[complex]:
    """The place, as "x = 0, t = \\infty", replaces some of the point's coordinates."""
    for far in _INFINITY:
        moved: dict[str, Ball] = dict(point)
        for coordinate in filter(None, place.replace(r"\infty", str(far)).split(", ")):
            name, _, value = coordinate.partition(" = ")
            moved[name] = trial.values([parsed(value + _INSIDE)], point)[0].real
        with suppress(TooLarge):
            return [complex(value) for value in trial.values(sides, moved)]
    raise Unproven("too large to evaluate at a condition")
