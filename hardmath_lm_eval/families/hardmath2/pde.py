"""Nonlinear PDEs: the residual vanishes, the side conditions hold, and the solution is not trivial."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from ...answers.latex import algebra, tree
from ...answers.latex.limits import Budget, Undefined, Unproven
from ...answers.latex.tree import Node
from ...answers.reading.formulas.candidates import Candidate
from ...answers.reading.formulas.spec import AnswerSpec
from ..problem import Marks
from .checker import Checker, Point, shown, tolerance_for
from .limit import PRECISION, along, parsed, respelled, size_of, vanishes, with_arbitrary_constants
from .trial import NEAR_PRECISION, STEP, Trial

_REACH = 30  # from x = 0, within which a wave is looked for
_FLAT = 1e-6  # a slope that counts as none
_FAR_STAGES = (1e6, 1e24, 1e96)


class Pde(Checker):
    """An equation for u(x, t). Whatever the conditions do not fix is free, as a number or as a letter."""

    equation: str = ""
    conditions: tuple[str, ...] = ()
    speed: str = ""  # of a travelling wave: a formula, or "free"
    given: Mapping[str, str] = {}  # values that the question gives to letters which an answer may keep
    far_field: Mapping[str, str] = {}  # a path, on which the residual vanishes relative to the right side

    @property
    def spec(self) -> AnswerSpec:
        return replace(super().spec, respell=respelled)

    def formulas(self, candidates: list[Candidate]) -> list[Node | None]:
        """Constants that solve the equation may be listed beside the solution."""
        values = {name: parsed(text) for name, text in self.given.items()}
        offered = [formula and tree.substitute(formula, values) for formula in super().formulas(candidates)]
        return [formula for formula in offered if not (formula and self._is_steady_state(formula))] or offered

    def _is_steady_state(self, formula: Node) -> bool:
        """The constant is approached, since an equation may hold ln u or 1/u."""
        if not self.equation or tree.variables(formula) - {"e"}:
            return False
        trial = Trial(tree.minus(formula, parsed("-2^{-100}")), Budget())
        with suppress(Undefined, Unproven):
            (residual,) = trial.values([tree.minus(*parsed(self.equation).args)], self.points()[0])
            return size_of(residual) <= tolerance_for(formula)
        return False

    def check(self, formula: Node, budget: Budget) -> Marks:
        precision = PRECISION if self.far_field else NEAR_PRECISION
        trial = Trial(with_arbitrary_constants(formula, self.variables), budget, precision)
        fault_of = self._fault_far_away if self.far_field else self._fault
        if fault := fault_of(trial, tolerance_for(formula)):
            return Marks(0.0, fault)
        return Marks(1.0, "it solves the equation and meets the conditions")

    def _fault(self, trial: Trial, tolerance: float) -> str | None:
        points = self._on_the_wave(trial) if self.speed else self.points()
        steepest = max(points, key=lambda point: abs(trial.at("u_x", point)))
        if abs(trial.at("u_x", steepest)) < _FLAT:
            return "it is trivial: it does not vary with x"
        if any(abs(trial.at("u", point).imag) > _FLAT for point in points):
            return "it is not real"
        equation = parsed(self.equation)
        terms = [term for side in equation.args for term in algebra.terms(side)]
        rows = [trial.values([tree.minus(*equation.args), *terms], point) for point in points]
        size = max(abs(term).mid() for row in rows for term in row[1:]) + STEP
        # A rounded number enters several terms, and in powers.
        if (residual := max(size_of(row[0] / size) for row in rows)) > 2 * tolerance:
            return f"it does not solve the equation: the residual is {residual:.2g} of its largest term"
        if self.speed and not self._travels(trial, steepest, tolerance):
            return f"it fails the condition of a travelling wave whose speed is {self.speed}"
        return trial.failed_condition(self.conditions, points, tolerance)

    def _fault_far_away(self, trial: Trial, tolerance: float) -> str | None:
        left, right = parsed(self.equation).args
        points = list(along(self.far_field, _FAR_STAGES, {}, trial.budget))
        residuals = [trial.values([tree.over(tree.minus(left, right), right)], point)[0] for point in points]
        if not vanishes(errors := [size_of(residual) for residual in residuals], 2 * tolerance):
            return f"it does not solve the equation: far away, the residual is {shown(errors)} of the forcing"
        # The least offset would swamp the tail, so no rounding is allowed for.
        return trial.failed_condition(self.conditions, points[-1:], tolerance_for())

    def _on_the_wave(self, trial: Trial) -> list[Point]:
        """Points near the steepest place, since in a wave's tails the nonlinear terms cannot be seen."""
        points = self.points()
        start = points[0]
        heights = [trial.at("u", {**start, "x": start["x"] + x}) for x in range(-_REACH, _REACH + 1)]
        rises = [abs(after - before) for before, after in pairwise(heights)]
        shift = rises.index(max(rises)) - _REACH
        return [{**point, "x": point["x"] + shift + place - 2} for place, point in enumerate(points)]

    def _travels(self, trial: Trial, point: Point, tolerance: float) -> bool:
        """A free speed is measured at the point, and must be the same a little later and further on."""
        speed = trial.at("-u_t / u_x" if self.speed == "free" else self.speed, point)
        slope, rate = (
            trial.at(name, {**point, "x": point["x"] + 1, "t": 2 * point["t"]}) for name in ("u_x", "u_t")
        )
        return abs(rate + speed * slope) <= tolerance * (abs(slope) + abs(rate))
