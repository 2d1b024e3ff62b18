"""The rule for an ODE's two regimes: the Taylor series at 0, and the form of the blow-up."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import permutations

from ....answers.latex import algebra, tree
from ....answers.latex.evaluate import Value
from ....answers.latex.limits import Budget
from ....answers.latex.tree import Node
from ....answers.reading.formulas.candidates import Candidate, for_subject
from ...numerics.asymptotics import (
    EXPONENT_TOLERANCE,
    NO_VALUE,
    SMALL,
    Formula,
    Term,
    is_near,
    leading_term,
    series,
)
from ...numerics.measures import Measure, distinct, relative
from ...problem import Marks, Note, mean_of
from .blow_up import STATE

_SERIES_TOLERANCE = 0.01
_AMPLITUDE_TOLERANCE = 0.02
_POINT_TOLERANCE = 0.05
_MAX_SINGULAR_POINTS = 6
_LONGEST_SERIES = 7  # that a vote compares
_Y = tree.symbol("y")


@dataclass(frozen=True)
class OdeTruth:
    series: Sequence[float | Fraction]  # through the first non-zero term of order 3 or more
    exponent: Fraction  # of amplitude (x* - x)^exponent
    amplitude: float
    sign_is_free: bool
    point: float | None  # x*; None where a coefficient's pole comes first
    pole: float | None = None


def mark_series(node: Node, truth: OdeTruth, budget: Budget) -> Note:
    coefficients = series(Formula(node, "x", budget), len(truth.series) - 1)
    if coefficients is None:
        return 0.0, "the formula has no value near 0"
    for order, (value, target) in enumerate(zip(coefficients, truth.series, strict=True)):
        if not is_near(value, float(target), _SERIES_TOLERANCE):
            if abs(value) > 1e9:
                return 0.0, "the formula is no Taylor series at 0"
            shown = round(value.real, 12) + 0.0
            return 0.0, f"the coefficient of x^{order} is {shown:.4g}, expected {float(target):.4g}"
    return 1.0, f"right through x^{len(coefficients) - 1}"


def _zeros(node: Node, constants: dict[str, Value], budget: Budget) -> list[tuple[Value, bool]]:
    """Where each sum that is linear in x vanishes, and whether a symbol sets that place."""
    zeros = {}
    for part in tree.walk(node):
        if part.op == "add" and "x" in (names := tree.variables(part)):
            line = Formula(part, "x", budget, constants)
            try:
                at_0, at_1, at_2 = (line(x) for x in (0, 1, 2))
            except NO_VALUE:
                continue
            slope = at_1 - at_0
            if slope and abs(at_2 - at_1 - slope) < 1e-100 * abs(slope) and not (at_0 / slope).imag:
                zeros[(-at_0 / slope).real] = len(names) > 1
    usable = [
        (zero, symbolic) for zero, symbolic in zeros.items() if (symbolic or zero > 0) and abs(zero) < 1e9
    ]
    return usable[:_MAX_SINGULAR_POINTS]


def singularities(node: Node, budget: Budget, seed: int = 0) -> list[tuple[Term, float | None]]:
    """The formula's leading singular term at each candidate x*, and x* if it is a number."""
    names = sorted(tree.variables(node) - {"x"})
    constants = {name: Fraction(137 + 61 * k + 43 * seed * (k + 1) ** 2, 100) for k, name in enumerate(names)}
    formula = Formula(node, "x", budget, constants)
    singular_terms = []
    for zero, symbolic in _zeros(node, constants, budget):

        def bend(s: Fraction, zero: Value = zero) -> Value:
            """A second difference, which drops any added constant or line."""
            y1, y2, y3 = (formula(zero - formula.evaluate.inexact(k * s)) for k in (1, 2, 3))
            return y1 - 2 * y2 + y3

        if (term := leading_term(bend, SMALL)) and -50 < term.exponent < 1.99:
            if abs(factor := 1 - 2 * 2**term.exponent + 3**term.exponent) > 1e-9:
                singular_terms.append(
                    (Term(term.coefficient / factor, term.exponent), None if symbolic else float(zero))
                )
    return singular_terms


def mark_blow_up(node: Node, truth: OdeTruth, budget: Budget) -> Note:
    expected = f"expected {truth.amplitude:.4g} (x* - x)^({truth.exponent})"

    def judge(term: Term, point: float | None) -> Note:
        if not term.has_exponent(truth.exponent):
            return 0.0, f"the exponent is {term.exponent:.3g}, {expected}"
        amplitude = abs(term.coefficient) if truth.sign_is_free else term.coefficient
        target = abs(truth.amplitude) if truth.sign_is_free else truth.amplitude
        if not is_near(amplitude, target, _AMPLITUDE_TOLERANCE):
            return 0.0, f"right exponent, but the amplitude is wrong or undetermined, {expected}"
        if point and truth.point and not is_near(point, truth.point, _POINT_TOLERANCE):
            return 0.5, f"right form, but x* is {truth.point:.4g}, not {point:.4g}"
        return 1.0, "right blow-up form"

    # With two sets of values for its symbols, an undetermined amplitude cannot pass by chance.
    notes = []
    for seed in range(2 if tree.variables(node) - {"x"} else 1):
        judged = [judge(*singularity) for singularity in singularities(node, budget, seed)]
        notes.append(min(judged, default=(0.0, f"not singular at a positive x*, {expected}")))
    return min(notes)


_RULES: dict[str, Callable[[Node, OdeTruth, Budget], Note]] = {"small": mark_series, "large": mark_blow_up}


def _solved_for_y(candidate: Candidate) -> Candidate:
    """Rewrite y^* - y = f as y = y^* - f. Any other function of y on the left gives no formula for it."""
    if (
        not candidate.left
        or not candidate.formula
        or candidate.left == _Y
        or "y" not in tree.variables(candidate.left)
    ):
        return candidate
    terms = algebra.terms(candidate.left)
    own = [term for term in terms if "y" in tree.variables(term)]
    if own not in ([_Y], [tree.negative(_Y)]):
        return replace(candidate, formula=None)
    moved = Node("add", (candidate.formula, *(tree.negative(term) for term in terms if term not in own)))
    # The constant has no value, however it is written.
    moved = tree.rewrite(moved, lambda part: tree.symbol("C") if part.op == "apply" else part)
    return replace(candidate, formula=moved if own == [_Y] else tree.negative(moved), name="y")


def _for_y(candidates: list[Candidate], regimes: tuple[str, ...]) -> list[Candidate]:
    """The distinct formulas for y. One for a derivative, or for the constant y^*, is only working."""
    asked = [
        candidate
        for candidate in for_subject(list(map(_solved_for_y, candidates)), "y", "x")
        if candidate.label in (None, *regimes)
        and "'" not in candidate.name
        and (candidate.name in ("", "y") or "x" in candidate.variables)
    ]
    return list(
        {(candidate.formula or candidate.text, candidate.label): candidate for candidate in asked}.values()
    )


def _measured(node: Node, sign_is_free: bool, budget: Budget) -> Measure:
    if singular_terms := singularities(node, budget):
        (term, point), *_ = singular_terms
        amplitude = abs(term.coefficient) if sign_is_free else term.coefficient
        place = relative(point or math.nan, _POINT_TOLERANCE)  # a symbol stands for any
        exponent = term.exponent, EXPONENT_TOLERANCE
        return Measure.of("large", relative(amplitude, _AMPLITUDE_TOLERANCE), exponent, place)
    for order in range(3, _LONGEST_SERIES + 1):
        coefficients = series(Formula(node, "x", budget), order)
        if not coefficients or max(map(abs, coefficients)) > 1e12:
            return Measure(node)
        if abs(coefficients[-1]) > 1e-9:
            break
    rounded = (value if abs(value) > 1e-9 else 0 for value in reversed(coefficients or ()))
    return Measure.of("small", *(relative(value, _SERIES_TOLERANCE) for value in rounded))


def measure(
    candidates: list[Candidate], regimes: tuple[str, ...], sign_is_free: bool, budget: Budget
) -> list[Measure]:
    measures = []
    for candidate in _for_y(candidates, regimes):
        for node in candidate.signed():
            measured = _measured(node, sign_is_free, budget) if node else Measure(candidate.text)
            if measured.kind != "small" or "small" in regimes:
                measures.append(
                    measured
                    if candidate.label in (None, measured.kind)
                    else measured._replace(kind=(measured.kind, candidate.label))
                )
    return distinct(measures)


def mark(candidates: list[Candidate], regimes: tuple[str, ...], truth: OdeTruth, budget: Budget) -> Marks:
    asked = _for_y(candidates, regimes)

    def note(candidate: Candidate | None, regime: str) -> Note:
        if candidate is None or candidate.label not in (None, regime):
            return 0.0, "nothing offered"
        if candidate.formula is None or not candidate.variables.isdisjoint(STATE[1:]):
            return 0.0, "not a formula in x"
        signs = [_RULES[regime](node, truth, budget) for node in tree.expand_signs(candidate.formula)]
        return sum(score for score, _ in signs) / len(signs), min(signs)[1]

    padded: list[Candidate | None] = [*asked, *[None] * (len(regimes) - len(asked))]
    notes = [{regime: note(candidate, regime) for regime in regimes} for candidate in padded]
    best = max(
        (
            mean_of({regime: pick[regime] for regime, pick in zip(regimes, picks, strict=True)})
            for picks in permutations(notes, len(regimes))
        ),
        key=lambda marks: marks.score,
    )
    # The series beside the blow-up is no second guess, even where only the blow-up is asked for.
    spare_series = "small" not in regimes and any(note(candidate, "small")[0] for candidate in asked)
    # Two guesses labelled for one regime are a hedge, even if the other regime has none.
    by_label = sum(max(1, sum(candidate.label == regime for candidate in asked)) for regime in regimes)
    best = best.or_undecided(candidates, "x", SMALL[-1:], budget)
    return best.shared(len(regimes), max(len(asked) - spare_series, by_label), "formulas")
