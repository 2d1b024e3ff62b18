"""Nondimensionalization: scale a_1 x^n + a_2 x^m + a_3 to eps y^n + y^m + 1.

The two families share their mathematics; one has letters for coefficients and the other numbers.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from ...answers.latex import algebra, tree
from ...answers.latex.evaluate import Evaluator
from ...answers.latex.limits import Budget, TooLarge
from ...answers.latex.tree import Node
from ...answers.reading.formulas.candidates import Candidate
from ...answers.reading.formulas.spec import AnswerSpec
from ...answers.verdict import Cause, cause_of
from ..numerics import formulas
from ..numerics.asymptotics import NO_VALUE, is_near
from ..numerics.formulas import Rational, decimal, fraction, power, total
from ..numerics.measures import Measure, distinct, relative
from ..problem import Check, IllPosed, Marks, Range, Stratum, Trinomial, Truth

_TARGET = re.compile(r"\\epsilon\s*y\^\{?(\d+)\}?\s*(?:[-+]|\\pm)\s*y(?:\^\{?(\d+))?")
_LETTERS = (("a_1", "a_2", "a_3"), ("a", "b", "c"), ("p", "q", "r"), ("c_1", "c_2", "c_3"))
_POINTS = (
    (Fraction(17, 7), Fraction(31, 11), Fraction(59, 13)),
    (Fraction(3, 19), Fraction(97, 5), Fraction(23, 29)),
    (Fraction(211, 3), Fraction(5, 41), Fraction(71, 9)),
)
_NUMERIC_TOLERANCE = 0.01
_MAX_DEGREE = Range(5, 10, 16, range(2, 17))


def _read(question: str) -> tuple[int, int, list[tuple[int, Node]]] | None:
    """The target's two degrees, and the terms of the polynomial to be scaled."""
    target = _TARGET.search(question)
    for node in formulas.polynomials(question) if target else ():
        names = tree.variables(node)
        if target and "epsilon" not in names and (variable := next((v for v in "xtzsu" if v in names), "")):
            return int(target[1]), int(target[2] or 1), algebra.monomials(node, variable)
    return None


def _size(n: int, m: int, coefficients: Sequence[Rational]) -> float:
    first, second, constant = (abs(float(value)) for value in coefficients)
    return float(first / constant * (constant / second) ** (n / m))


def _probe(n: int, m: int, coefficients: Sequence[Rational]) -> Check:
    """Find the scale by a root search, and read epsilon off the scaled polynomial."""
    from scipy.optimize import brentq

    first, second, constant = (abs(float(value)) for value in coefficients)
    scale = math.exp(brentq(lambda u: second * math.exp(m * u) - constant, -10, 10, xtol=1e-14))
    return Check("all", scale, _size(n, m, coefficients), first * scale**n / constant, "epsilon")


def _for_epsilon(candidates: list[Candidate]) -> list[Candidate]:
    """The scaled polynomial, the scale and a power of epsilon are working; a value without a name is not."""
    named = any(candidate.name == "epsilon" for candidate in candidates)
    return [
        candidate
        for candidate in candidates
        if not (named and (candidate.name not in ("", "epsilon") or candidate.variables & {"x", "y"}))
        and r"\epsilon" not in candidate.name
    ]


def _measure_each(candidates: list[Candidate], measure: Callable[[Node], Measure]) -> list[Measure]:
    measures = []
    for candidate in _for_epsilon(candidates):
        for node in candidate.signed():
            try:
                measures.append(measure(node) if node else Measure(candidate.text))
            except NO_VALUE:
                measures.append(Measure(node))
    return distinct(measures)


def _float_size(formula: Node, budget: Budget) -> float:
    evaluate = Evaluator({}, budget)
    return float(min(abs(evaluate.inexact(evaluate(formula))), 1e300))


def _is_hundredths(size: float) -> bool:
    return size < 1e15 and abs(size * 100 - round(size * 100)) < 1e-9 and round(size * 100) > 0


def _mark_each(candidates: list[Candidate], is_right: Callable[[Node], bool], expected: str) -> Marks:
    """One value is asked for, so every value offered for epsilon must be right."""

    def mark(node: Node | None) -> Marks:
        if node is None:
            return Marks(0.0, f"it is not a formula; expected {expected}", cause=Cause.UNREADABLE)
        try:
            is_equal = is_right(node)
        except NO_VALUE as error:
            return Marks(0.0, f"it has no value ({error}); expected {expected}", cause=cause_of(error))
        return (
            Marks(1.0, f"equal to {expected}") if is_equal else Marks(0.0, f"it differs; expected {expected}")
        )

    marks = [mark(node) for candidate in _for_epsilon(candidates) for node in candidate.signed()]
    return Marks.worst(
        marks or [Marks(0.0, f"it gives no value for epsilon; expected {expected}")], "answers"
    )


class _Scaling(Trinomial[Truth]):
    variable = "scale"
    cue = "epsilon"
    regimes = ("all",)
    scored_by_regime = False
    links = (
        "With $x$ for the {position}, {quantity} is described by {statement}",
        "Before sites can be compared, units must be removed. In terms of the {position} $x$, {quantity} "
        "follows {statement}",
    )

    @classmethod
    def space(cls, ranges: Mapping[str, int]) -> list[Stratum]:
        sizes = range(1, ranges["max_coefficient"] + 1)
        return [[cls.degrees(ranges), sizes, sizes, sizes]]

    def is_guessable(self) -> bool:
        """Epsilon is a c / b^2, as for a quadratic, or else has the formula of a lower pair of degrees."""
        return self.n == 2 * self.m or math.gcd(self.n, self.m) > 1

    def _scaled(self, coefficients: Sequence[tuple[str, str]]) -> str:
        """The first two steps. Each coefficient is a number and a symbol, as `total` takes them."""
        signs = ["-1" if number[0] == "-" else "1" for number, _ in coefficients]
        *sizes, last = (total([(number.lstrip("-"), symbol)]) for number, symbol in coefficients)
        scaled, divided = [], []
        for sign, size, degree in zip(signs, sizes, (self.n, self.m), strict=False):
            factor = total([(size, power("s", degree))])
            scaled.append((sign, f"{factor} {power('y', degree)}"))
            divided.append((sign, rf"\frac{{{factor}}}{{{last}}} {power('y', degree)}"))
        return (
            rf"Put $x = s y$, with a scale $s > 0$ to be chosen: \[{total([*scaled, (signs[2], last)])}.\]"
            "\n"
            f"The last term must have size 1, so divide by ${last}$: "
            rf"\[{total([*divided, (signs[2], '')])}.\]"
        )


@dataclass(frozen=True)
class NondimSymbolic(_Scaling[Node]):
    multiples: tuple[Rational, ...]  # the numbers before the three letters
    letters: tuple[str, ...]

    family = "nondim_symbolic"
    ranges = {"max_degree": _MAX_DEGREE, "max_coefficient": Range(9, 9, 20, range(1, 100))}
    rubric = (
        "Give 1 if the formula equals the reference for positive coefficients. Give 0.5 if only one "
        "exponent or a numerical factor is wrong, and 0 otherwise."
    )
    hardmath_types = ("nondimensionalization_symbolic", "math_expression")

    @classmethod
    def read(cls, question: str) -> Self | None:
        parsed = _read(question)
        if not parsed or not all(tree.variables(coefficient) for _, coefficient in parsed[2]):
            return None
        n, m, terms = parsed
        multiples, letters = zip(*(formulas.multiple_of_symbol(c) for _, c in terms), strict=True)
        if [degree for degree, _ in terms] != [n, m, 0] or min(multiples) <= 0 or len(set(letters)) < 3:
            return None
        return cls(n, m, multiples, letters)

    def parameters(self) -> dict[str, Any]:
        return {"n": self.n, "m": self.m, "multiples": [formulas.plain(k) for k in self.multiples]}

    def solve(self) -> Node:
        return formulas.read_formula(self.answer().partition("=")[2])

    def probe(self, regime: str, depth: float = 1.0) -> Check:
        first, second, constant = (k * value for k, value in zip(self.multiples, _POINTS[0], strict=True))
        return _probe(self.n, self.m, (first, second, constant * Fraction(depth)))

    @property
    def spec(self) -> AnswerSpec:
        return AnswerSpec("epsilon", letters=self.letters)

    @property
    def denominators(self) -> Sequence[int]:
        return [self.m]

    def mark(self, candidates: list[Candidate], truth: Node, budget: Budget) -> Marks:
        def is_right(formula: Node) -> bool:
            ratios = []
            for point in _POINTS:
                evaluate = Evaluator(dict(zip(self.letters, point, strict=True)), budget)
                ratios.append(evaluate.inexact(evaluate(tree.over(formula, truth))))
            # A factor that is not 1 may be rounded, as the prompt allows.
            rounded = set(self.multiples) != {1} and tree.contains(formula, "decimal")
            same_form = all(abs(ratio - ratios[0]) < 1e-40 for ratio in ratios)
            return bool(same_form and abs(ratios[0] - 1) < (_NUMERIC_TOLERANCE if rounded else 1e-40))

        return _mark_each(candidates, is_right, self.answer())

    def measure(self, candidates: list[Candidate], budget: Budget) -> list[Measure]:
        def measured(formula: Node) -> Measure:
            evaluators = (Evaluator(dict(zip(self.letters, point, strict=True)), budget) for point in _POINTS)
            first, *others = (evaluate.inexact(evaluate(formula)) for evaluate in evaluators)
            if not all(1e-100 < abs(value) < 1e100 for value in (first, *others)):
                raise TooLarge
            rounded = set(self.multiples) != {1} and tree.contains(formula, "decimal")
            shape = (relative(complex(value / first), 1e-12) for value in others)
            return Measure.of(
                "value", relative(complex(first), _NUMERIC_TOLERANCE if rounded else 1e-12), *shape
            )

        return _measure_each(candidates, measured)

    @property
    def instruction(self) -> str:
        return (
            r"Take every coefficient to be positive. End with the formula for $\epsilon$ alone in \boxed{}."
        )

    def written_coefficients(self) -> list[str]:
        return [total([(fraction(k), a)]) for k, a in zip(self.multiples, self.letters, strict=True)]

    def answer(self, digits: int = 6) -> str:
        first, second, constant = self.written_coefficients()
        scaled = power(rf"\left(\frac{{{constant}}}{{{second}}}\right)", Fraction(self.n, self.m))
        return rf"\epsilon = \frac{{{first}}}{{{constant}}} {scaled}"

    def statement(self) -> str:
        first, second, constant = self.written_coefficients()
        return (
            rf"the polynomial \[{first} {power('x', self.n)} + {second} {power('x', self.m)} + {constant}\]"
            f" with positive ${', '.join(self.letters)}$."
        )

    def request(self) -> str:
        return (
            rf"Rescale $x$ and divide by a constant to reach the form $\epsilon {power('y', self.n)} + "
            rf"{power('y', self.m)} + 1$. What is $\epsilon$ in terms of the coefficients?"
        )

    def working(self) -> str:
        first, second, constant = self.written_coefficients()
        ratio = rf"\left(\frac{{{constant}}}{{{second}}}\right)"
        return (
            f"{self._scaled([('1', first), ('1', second), ('1', constant)])}\n"
            f"The coefficient of ${power('y', self.m)}$ must be 1 too, so ${second} {power('s', self.m)} = "
            f"{constant}$ and $s = {power(ratio, Fraction(1, self.m))}$.\n"
            rf"Nothing is left to choose, so $\epsilon$ is the coefficient of ${power('y', self.n)}$. Put in "
            f"${power('s', self.n)} = {power(ratio, Fraction(self.n, self.m))}$:"
        )

    @classmethod
    def build(cls, picks: Sequence[Any]) -> Self | None:
        (n, m), *multiples = picks
        letters = _LETTERS[(n + m + sum(multiples)) % len(_LETTERS)]
        return cls(n, m, tuple(multiples), letters) if math.gcd(*multiples) == 1 else None


@dataclass(frozen=True)
class NondimNumeric(_Scaling[float]):
    terms: tuple[tuple[int, Rational], ...]  # degree and coefficient, highest first

    family = "nondim_numeric"
    ranges = {"max_degree": _MAX_DEGREE, "max_coefficient": Range(9, 10, 30, range(1, 100))}
    rubric = (
        "Ignore the sign. Give 1 within 1% of the reference or for its rounding to two decimals, 0.5 for a "
        "right expression that is evaluated wrongly, and 0 otherwise."
    )
    hardmath_types = ("nondimensionalization_numeric", "float")
    guesses = ("0.01", "0.02", "0.03", "1")

    @classmethod
    def read(cls, question: str) -> Self | None:
        parsed = _read(question)
        if not parsed or any(tree.variables(coefficient) for _, coefficient in parsed[2]):
            return None
        return cls(parsed[0], parsed[1], tuple((d, algebra.exact(c)) for d, c in parsed[2]))

    def parameters(self) -> dict[str, Any]:
        return {"terms": [[degree, formulas.plain(value)] for degree, value in self.terms]}

    @property
    def coefficients(self) -> list[Rational]:
        return [value for _, value in self.terms]

    def solve(self) -> float:
        if self.terms[-1][0] or not self.terms[-1][1]:
            raise IllPosed("the polynomial has no constant term, so no scaling gives the form asked for")
        if [degree for degree, value in self.terms if value] != [self.n, self.m, 0]:
            raise IllPosed("the polynomial's degrees are not those of the form asked for")
        if not 1e-300 < (size := _size(self.n, self.m, self.coefficients)) < 1e300:
            raise TooLarge
        return size

    def is_guessable(self) -> bool:
        """Also where epsilon is a / b, or rounds to 0.01."""
        ratio = abs(float(self.coefficients[0] / self.coefficients[1]))
        is_ratio = is_near(ratio, self.truth, _NUMERIC_TOLERANCE)
        return super().is_guessable() or is_ratio or abs(self.truth - 0.01) <= 0.005

    def probe(self, regime: str, depth: float = 1.0) -> Check:
        first, second, constant = self.coefficients
        return _probe(self.n, self.m, (first, second, constant * Fraction(depth)))

    @property
    def spec(self) -> AnswerSpec:
        return AnswerSpec("epsilon")

    def measure(self, candidates: list[Candidate], budget: Budget) -> list[Measure]:
        def measured(formula: Node) -> Measure:
            size = _float_size(formula, budget)
            rounding = 0.005 if _is_hundredths(size) else 0.0
            return Measure.of("size", (size, max(_NUMERIC_TOLERANCE * size, rounding)))

        return _measure_each(candidates, measured)

    def mark(self, candidates: list[Candidate], truth: float, budget: Budget) -> Marks:
        def is_right(formula: Node) -> bool:
            size = _float_size(formula, budget)
            if _is_hundredths(size) and abs(size - truth) * 100 <= 0.5 + 1e-9:
                return True
            return is_near(size, truth, _NUMERIC_TOLERANCE) and bool(size) == bool(truth)

        return _mark_each(candidates, is_right, f"{truth:.4g} in absolute value")

    @property
    def instruction(self) -> str:
        return (
            r"The sign of $\epsilon$ does not matter. End with its value alone in \boxed{}, exact or to "
            "three significant figures."
        )

    def answer(self, digits: int = 6) -> str:
        return rf"\epsilon \approx {decimal(self.truth, digits)}"

    def statement(self) -> str:
        return rf"the polynomial \[{total((fraction(c), power('x', d)) for d, c in self.terms)}.\]"

    def request(self) -> str:
        return (
            rf"Rescale $x$ and divide by a constant to reach the form $\epsilon {power('y', self.n)} \pm "
            rf"{power('y', self.m)} \pm 1$. What is the size of $\epsilon$?"
        )

    def working(self) -> str:
        first, second, constant = (abs(Fraction(value)) for value in self.coefficients)
        ratio, exponent = constant / second, Fraction(self.n, self.m)
        base, grown = rf"\left({fraction(ratio)}\right)", decimal(float(ratio) ** float(exponent))
        return (
            f"{self._scaled([(fraction(value), '') for value in self.coefficients])}\n"
            f"The coefficient of ${power('y', self.m)}$ must have size 1 too, so "
            f"${power('s', self.m)} = {fraction(ratio)}$.\n"
            rf"Then ${power('s', self.n)} = {power(base, exponent)} \approx {grown}$."
            "\n"
            rf"Nothing is left to choose, so $\epsilon$ is the coefficient of ${power('y', self.n)}$, of "
            "size "
            rf"${fraction(first / constant)} \cdot {grown} \approx {decimal(self.truth)}$."
        )

    @classmethod
    def build(cls, picks: Sequence[Any]) -> Self | None:
        (n, m), *sizes = picks
        # Signs and a common factor leave the answer as it is: each set of sizes gets one pattern.
        pattern = n + 3 * m + sizes[0] + 2 * sizes[1] + 5 * sizes[2]
        chosen = [size if pattern >> place & 1 else -size for place, size in enumerate(sizes)]
        if math.gcd(*sizes) != 1:
            return None
        return cls(n, m, tuple(zip((n, m, 0), chosen, strict=True)))
