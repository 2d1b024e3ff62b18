"""Laplace's method: the integral of g(t) exp(x phase(t)) over [a, b], for large x."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np

from ...answers.latex import algebra, tree
from ...answers.latex.evaluate import context
from ...answers.latex.limits import Budget, Undefined
from ...answers.latex.tree import Node
from ...answers.reading.formulas.candidates import Candidate, for_subject
from ...answers.reading.formulas.spec import AnswerSpec
from ...answers.verdict import Cause
from ..numerics import formulas, pasting
from ..numerics.asymptotics import PRECISION, Formula, is_near, series
from ..numerics.formulas import compiled, decimal, power, total
from ..numerics.measures import Measure, distinct, relative
from ..problem import Check, IllPosed, Marks, Problem, Range, Stratum
from . import laplace_working

_INTEGRAL = re.compile(r"\\int_\{?(-?[\d.]+)\}?\^\{?(-?[\d.]+)\}?([^$]{1,2000}?)(?:\\,)?\s*+dt\b")
_OTHER_LIMIT = re.compile(r"x\s*\\(?:to|rightarrow)\s*(?:0|-)|small \$?x\b")
_KINDS = ("maximum at an endpoint", "maximum inside the range")
_ENDS = [f"{side} end, {reach}" for side in ("lower", "upper") for reach in ("nearer 0", "farther from 0")]
_GRID = 4001
_ORDER = 6  # of the Taylor series at a maximum
_ZERO = 1e-9
_FIT_POINTS = (10**20, 10**25, 10**30, 10**35)
_AMPLITUDE_TOLERANCE = 0.05
_DECAY_TOLERANCE = 0.01
_SLIPS = (1, 2, 1 / 2, 2**0.5, 2**-0.5)  # factors that a slip in the method puts on the amplitude
_LARGEST_EXPONENT = 600  # exp of more than this leaves the range of a double


class Peak(NamedTuple):
    """amplitude x^(-decay) exp(rate x), from the maximum at `place`."""

    amplitude: float
    decay: float
    rate: float
    gap: float = math.inf  # down to the next candidate maximum
    place: float = math.nan
    interior: bool = False
    tied: bool = False  # another maximum is as high


def fit(formula: Formula) -> Peak | None:
    """The formula as A x^(-p) exp(rate x) for large x; A and p are NaN if only the rate fits."""
    mp = context(PRECISION)
    try:
        values = [formula(x) for x in _FIT_POINTS]
    except Undefined:
        return None
    if not all(values):
        return None
    xs, logs = _FIT_POINTS, [mp.log(abs(value)) for value in values]
    rises = [after - before for before, after in zip(logs, logs[1:], strict=False)]
    ratio = xs[1] // xs[0]
    # The points are in geometric progression, so a second difference leaves only the rate.
    early, rate = ((rises[k + 1] - rises[k]) / (xs[k] * (ratio - 1) ** 2) for k in (0, 1))
    if abs(rate) > 1e100 or abs(early - rate) > 1e-9:
        return None
    first, decay = ((rate * (xs[k + 1] - xs[k]) - rises[k]) / mp.log(ratio) for k in (0, 1))
    size = logs[2] - rate * xs[2] + decay * mp.log(xs[2])
    direction = complex(values[-1] / abs(values[-1]))
    if abs(first - decay) > 1e-3 or abs(size) > _LARGEST_EXPONENT or abs(direction.imag) > _ZERO:
        return Peak(math.nan, math.nan, float(rate))
    return Peak(direction.real * math.exp(size), float(decay), float(rate))


def _rate_tolerance(rate: float) -> float:
    return min(max(0.0051, 0.002 * abs(rate)), 0.25 * abs(rate))


def _has_one_rate(node: Node, budget: Budget) -> bool:
    calls = (part for part in tree.walk(node) if part.op == "call")
    if any(call.value in ("cosh", "sinh") and "x" in tree.variables(call) for call in calls):
        return False
    for terms in pasting.rival_terms(node):
        rates = [peak.rate for term in terms if (peak := fit(Formula(term, "x", budget)))]
        if rates and max(rates) - min(rates) > _ZERO:
            return False
    return True


def _first_term(coefficients: list[float], start: int) -> int | None:
    return next((k for k in range(start, len(coefficients)) if abs(coefficients[k]) > _ZERO), None)


@dataclass(frozen=True)
class Laplace(Problem[Peak]):
    low: Fraction
    high: Fraction
    weight: Node
    phase: Node
    integrand: str = field(compare=False)

    family = "laplace"
    variable = "x"
    cue = r"\int"
    ranges = {
        "max_terms": Range(2, 3, 4, range(1, 6)),
        "max_coefficient": Range(3, 3, 4, range(1, 10)),
        "functions": Range(4, 9, 9, range(3, 10)),
    }
    regimes = ("large",)
    scored_by_regime = False
    rubric = (
        "Give 1 if the exponential rate and the power of x match and the factor is within 5%. Give 0.5 if "
        "only the rate matches, and 0 otherwise."
    )
    links = (
        "With $t$ for the {position} and $x$ for the {control}, {quantity} is {statement}",
        "When the {control} $x$ is high, one narrow band of the {position} $t$ decides {quantity}, which is "
        "{statement}",
    )
    hardmath_types = ("integral", "math_expression")
    guesses = ("1/x",)
    # The published set has 55 of 147 inside. The ends are even, so that none is a better bet than another.
    mix = {"inside": 18, **dict.fromkeys(_ENDS, 8)}

    @classmethod
    def read(cls, question: str) -> Self | None:
        match = _INTEGRAL.search(question)
        if not match or _OTHER_LIMIT.search(question):
            return None
        return cls.from_text(Fraction(match[1]), Fraction(match[2]), match[3].strip())

    @classmethod
    def from_text(cls, low: Fraction, high: Fraction, integrand: str) -> Self | None:
        factors = algebra.factors(formulas.read_formula(integrand))
        rising = [factor for factor in factors if "x" in tree.variables(factor)]
        if len(rising) != 1 or not (rising[0].value == "exp" or rising[0].args[:1] == (tree.symbol("e"),)):
            return None
        degree, phase = algebra.monomial(rising[0].args[-1], "x")
        weight = tree.times(tree.number(1), *(factor for factor in factors if factor is not rising[0]))
        compiled(tree.times(weight, phase), ("t",))  # refuses other letters and functions
        return cls(low, high, weight, phase, integrand) if degree == 1 else None

    def parameters(self) -> dict[str, Any]:
        return {
            "from": float(self.low),
            "to": float(self.high),
            "weight": algebra.canonical(self.weight),
            "phase": algebra.canonical(self.phase),
        }

    def taylor(self, node: Node, place: Fraction, side: int, order: int = _ORDER) -> list[float]:
        formula = Formula(node, "t", Budget(10**6))
        coefficients = series(lambda step: formula(place + side * step), order)
        if coefficients is None or max(map(abs, coefficients)) > 1e12:
            raise IllPosed("the integrand is not smooth at the maximum")
        return [value.real for value in coefficients]

    def _maxima(self) -> list[tuple[float, Fraction]]:
        """The height and place of both ends and every interior maximum, highest first."""
        grid = np.linspace(float(self.low), float(self.high), _GRID)
        with np.errstate(all="ignore"):
            heights = compiled(self.phase, ("t",), np)((grid,)) + 0 * grid
        if not np.isfinite(heights).all():
            raise IllPosed("the exponent is not finite over the whole range")
        if np.ptp(heights) == 0:
            raise IllPosed("the exponent does not depend on t, so it has no peak")
        places = {self.low, self.high}
        inner = heights[1:-1]
        for index in np.flatnonzero((inner > heights[:-2]) & (inner >= heights[2:]))[:50]:
            places.add(self._refined(Fraction(grid[index + 1]), Fraction(grid[1] - grid[0])))
        phase = compiled(self.phase, ("t",))
        return sorted(((phase((float(place),)), place) for place in places), reverse=True)

    def _refined(self, place: Fraction, step: Fraction) -> Fraction:
        """A maximum between grid points. A flat one is found only if it lies at a round number."""
        rounded = Fraction(round(place * 10), 10)
        if abs(rounded - place) <= 2 * step and abs(self.taylor(self.phase, rounded, 1, 1)[1]) < 1e-15:
            return rounded
        for _ in range(4):
            _, slope, bend = self.taylor(self.phase, place, 1, 2)
            if bend < 0:
                place = Fraction(float(place) - slope / (2 * bend))
        return min(max(place, self.low), self.high)

    def _side(self, place: Fraction, side: int) -> tuple[float, float] | None:
        """The decay and amplitude that one side of a maximum gives, by Watson's lemma."""
        phase, weight = self.taylor(self.phase, place, side), self.taylor(self.weight, place, side)
        flatness, vanishing = _first_term(phase, 1), _first_term(weight, 0)
        if flatness is None or vanishing is None or phase[flatness] > 0:
            return None
        decay = (vanishing + 1) / flatness
        return decay, weight[vanishing] * math.gamma(decay) / (flatness * (-phase[flatness]) ** decay)

    def solve(self) -> Peak:
        if self.low >= self.high:
            raise IllPosed("the range of integration is empty or reversed")
        maxima = self._maxima()
        rate = maxima[0][0]
        highest = [place for height, place in maxima if rate - height < 1e-12]
        sides = [
            side_peak
            for place in highest
            for side, end in ((1, self.high), (-1, self.low))
            if place != end and (side_peak := self._side(place, side))
        ]
        if not sides:
            raise IllPosed("the integrand vanishes at the maximum to every order tried")
        decay = min(decay for decay, _ in sides)
        parts = [amplitude for other, amplitude in sides if other == decay]
        if abs(sum(parts)) < _ZERO * max(map(abs, parts)):
            raise IllPosed("the leading contributions cancel, so Laplace's method gives no leading term")
        gap = min((rate - height for height, place in maxima if place not in highest), default=math.inf)
        interior = self.low < highest[0] < self.high
        return Peak(sum(parts), decay, rate + 0.0, gap, float(highest[0]), interior, len(highest) > 1)

    def _compared(self, x: float) -> Check:
        from scipy.integrate import quad

        peak, low, high = self.truth, float(self.low), float(self.high)
        weight, phase = compiled(self.weight, ("t",)), compiled(self.phase, ("t",))
        near = [
            centre + side * x**-width
            for centre in {low, high, peak.place}
            for side in (1, -1)
            for width in (1, 0.75, 0.5, 0.25)
        ]
        value, *_ = quad(
            lambda t: weight((t,)) * math.exp(x * (phase((t,)) - peak.rate)),
            low,
            high,
            points=sorted(t for t in near if low < t < high) or None,
            epsabs=0,
            epsrel=1e-7,
            limit=300,
            full_output=True,
        )
        fits = abs(peak.rate * x) < _LARGEST_EXPONENT
        growth = math.exp(peak.rate * x) if fits else 1.0
        quantity = "I" if fits else "I exp(-rate x)"
        return Check("large", x, peak.amplitude * x**-peak.decay * growth, value * growth, quantity)

    def probe(self, regime: str, depth: float = 1.0) -> Check:
        for x in (50, 100, 200, 500, 1e3, 1e4, 1e5, 1e6, 1e7):
            if (check := self._compared(x)).error < 0.01:
                break
        return check if depth == 1 else self._compared(check.point**depth)

    def is_clear_cut(self) -> bool:
        peak = self.truth
        ordinary = peak.decay == (0.5 if peak.interior else 1) and not peak.tied
        return (
            ordinary
            and peak.gap > 0.05
            and 0.05 < abs(peak.rate) < 10
            and self.probe("large").quantity == "I"
        )

    @property
    def spec(self) -> AnswerSpec:
        return AnswerSpec("i", "x")

    def measure(self, candidates: list[Candidate], budget: Budget) -> list[Measure]:
        measures = []
        for candidate in for_subject(candidates, "i", "x"):
            for node in candidate.signed():
                peak = fit(Formula(node, "x", budget)) if node and pasting.is_closed_form(node) else None
                if (
                    not (node and peak)
                    or math.isnan(peak.amplitude)
                    or self._is_quadrature(node, False, budget)
                ):
                    measures.append(Measure(node or candidate.text))
                    continue
                amplitude = relative(peak.amplitude, _AMPLITUDE_TOLERANCE)
                rate = peak.rate, _rate_tolerance(peak.rate) + 1e-12
                measures.append(Measure.of("peak", amplitude, rate, (peak.decay, _DECAY_TOLERANCE)))
        return distinct(measures)

    def mark(self, candidates: list[Candidate], truth: Peak, budget: Budget) -> Marks:
        nodes = [node for candidate in for_subject(candidates, "i", "x") for node in candidate.signed()]
        marks = [self._mark_formula(node, truth, budget) for node in nodes]
        return Marks.worst(marks or [self._mark_fit(None, truth)], "formulas")

    def _mark_formula(self, node: Node | None, truth: Peak, budget: Budget) -> Marks:
        """The marks for its leading term, unless that comes from the integrand pasted in."""
        if node is None:
            return self._mark_fit(None, truth)._replace(cause=Cause.UNREADABLE)
        if not pasting.is_closed_form(node) or pasting.has_maximum(node):
            reason = "it is no closed form: a sum, a product or a maximum is left to work out"
            return Marks(0.0, reason, cause=Cause.UNEVALUATED)
        fitted = fit(Formula(node, "x", budget))
        marks = self._mark_fit(fitted, truth)
        if not fitted or not marks.score:
            return marks
        if self._is_quadrature(node, truth.interior, budget):
            return Marks(0.0, "it only samples the integrand at several points", cause=Cause.UNEVALUATED)
        if marks.score == 1:
            return marks
        if not _has_one_rate(node, budget):
            return Marks(0.0, "it has several exponential rates, and its leading term is wrong")
        if abs(truth.rate) < _ZERO and not fitted.decay > _DECAY_TOLERANCE:
            return Marks(0.0, "the rate is 0, and the formula does not fall as a power of x")
        if not (truth.interior or pasting.has_plain_rate(node) or self._shows_method(node, fitted, budget)):
            return Marks(0.0, "the exponent is only pasted in at one end, and the factor is wrong")
        return marks

    def _shows_method(self, node: Node, fitted: Peak, budget: Budget) -> bool:
        """Whether the factor is only a slip away, or the formula divides by the phase's slope."""
        peak = self.truth
        if any(is_near(abs(fitted.amplitude), k * abs(peak.amplitude), _AMPLITUDE_TOLERANCE) for k in _SLIPS):
            return True
        slope = abs(self.taylor(self.phase, Fraction(peak.place), 1, 1)[1])
        return any(is_near(size, slope, 0.005) for size in pasting.divisors(node, budget))

    def _is_quadrature(self, node: Node, is_interior: bool, budget: Budget) -> bool:
        """Whether the phase is taken at points where the method has no use for it."""
        ends = {round(abs(float(end)), 14) for end in (self.low, self.high)}
        points = {p for p in pasting.sampled_points(node, self.phase, budget) if p < 1.2 * max(ends)}
        others = points - ends
        return len(others) > 2 or bool(others and points & ends and not is_interior)

    @staticmethod
    def _mark_fit(fitted: Peak | None, truth: Peak) -> Marks:
        expected = f"expected {truth.amplitude:.4g} x^(-{truth.decay:.4g}) exp({truth.rate:.4g} x)"
        if fitted is None:
            return Marks(0.0, f"it is not of the form A x^(-p) exp(rate x); {expected}")
        tolerance = min(_rate_tolerance(truth.rate), truth.gap / 2)
        # The prompt allows three significant figures, so that rounding of the rate always passes.
        rounding = abs(fitted.rate - float(f"{truth.rate:.3g}"))
        if not (abs(fitted.rate - truth.rate) - tolerance <= 1e-12 or rounding <= 1e-12):
            return Marks(0.0, f"the exponential rate is {fitted.rate:.4g}; {expected}")
        if not abs(fitted.decay - truth.decay) <= _DECAY_TOLERANCE:
            return Marks(0.5, f"right exponential rate, wrong power of x; {expected}")
        if not is_near(fitted.amplitude, truth.amplitude, _AMPLITUDE_TOLERANCE):
            return Marks(0.5, f"right rate and power, but the factor is {fitted.amplitude:.4g}; {expected}")
        return Marks(1.0, "right exponential rate, power of x and factor")

    @property
    def instruction(self) -> str:
        return (
            r"End with the leading term alone in \boxed{}, as a formula in $x$ with no integral left. Give "
            "numbers exactly or to three significant figures."
        )

    def answer(self, digits: int = 6) -> str:
        peak = self.truth
        decay = power("x", -Fraction(peak.decay).limit_denominator(_ORDER))
        growth = f" e^{{{decimal(peak.rate, digits)} x}}" if peak.rate else ""
        return rf"I(x) \approx {total([(decimal(peak.amplitude, digits), decay + growth)])}"

    def statement(self) -> str:
        ends = f"_{{{float(self.low):g}}}^{{{float(self.high):g}}}"
        return rf"the integral \[I(x) = \int{ends} {self.integrand} \, dt.\]"

    def request(self) -> str:
        return r"What is its leading behaviour as $x \to \infty$?"

    def working(self) -> str:
        places = [place for _, place in self._maxima()]
        inwards = -1 if places[0] == self.high else 1
        series = [self.taylor(node, places[0], inwards) for node in (self.weight, self.phase)]
        ends = float(self.low), float(self.high)
        return laplace_working.steps(self.weight, self.phase, *ends, list(map(float, places)), series)

    @classmethod
    def space(cls, ranges: Mapping[str, int]) -> list[Stratum]:
        basis = list(laplace_working.BASIS)[: ranges["functions"]]
        tenths = formulas.signed(10 * ranges["max_coefficient"])
        ends = [(low, high) for low in range(-10, 11) for high in range(low + 3, 11)]
        counts = range(1, min(ranges["max_terms"], len(basis) - 1) + 1)
        return [
            [ends, list(combinations(basis, g)), list(combinations(basis[1:], p)), *[tenths] * (g + p)]
            for g in counts
            for p in counts
        ]

    @classmethod
    def build(cls, picks: Sequence[Any]) -> Self | None:
        (low, high), weight, phase, *tenths = picks
        values = iter(decimal(value / 10) for value in tenths)
        g, p = (total((next(values), factor) for factor in part) for part in (weight, phase))
        return cls.from_text(Fraction(low, 10), Fraction(high, 10), f"({g}) e^{{x ({p})}}")

    @property
    def group(self) -> str:
        if self.truth.interior:
            return "inside"
        upper = self.truth.place == float(self.high)
        return _ENDS[2 * upper + (upper == (self.low + self.high > 0))]

    @classmethod
    def kinds(cls, ranges: Mapping[str, int]) -> list[str]:
        return list(_KINDS)

    @property
    def kind(self) -> str:
        return _KINDS[self.truth.interior]
