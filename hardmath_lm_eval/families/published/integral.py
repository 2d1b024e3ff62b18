"""The integral of 1 / (eps + P(x)) over [0, L], in each regime of eps."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple, Self

from ...answers.latex import algebra, tree
from ...answers.latex.evaluate import Value
from ...answers.latex.limits import Budget, Undefined
from ...answers.latex.tree import Node
from ...answers.reading.formulas.candidates import Candidate, for_subject
from ...answers.reading.formulas.spec import AnswerSpec
from ..numerics import formulas
from ..numerics.asymptotics import EXPONENT_TOLERANCE, LARGE, SMALL, Formula, Term, is_near, leading_term
from ..numerics.formulas import Rational, decimal, fraction, power, total
from ..numerics.measures import Measure, distinct, relative
from ..numerics.pasting import is_closed_form
from ..problem import Check, IllPosed, Marks, Problem, Range, Stratum, mean_of

_INTEGRAL = re.compile(
    r"\\int_\{?0\}?\^\{?([\d.]+)\}?\s*\\frac\{(?:1|dx)\}\{(\\epsilon[^$]{0,2000}?)\}"
    r"\s*+(?:\\,)?\s*+(?:dx|[.,]?\s*+(?:\$|\\\]))"
)
_MIDDLE_WIDTHS = (1 / 2, 5 / 8, 3 / 4)  # as powers of L
_COVERED = {
    None: {"small", "middle", "large"},
    "small": {"small"},
    "below": {"small", "middle"},
    "middle": {"middle"},
    "large": {"middle", "large"},
    "very large": {"large"},
}
_LOW = frozenset(["small", "below"])
_LARGEST = 10**4  # of a length or a coefficient


class Law(NamedTuple):
    """coefficient eps^exponent, and how far, relatively, an offered coefficient may be off.

    A linear term gives coefficient ln(1/eps) instead.
    """

    coefficient: float
    exponent: float
    tolerance: float
    logarithmic: bool = False

    def at(self, epsilon: float) -> float:
        return float(self.coefficient * (-math.log(epsilon) if self.logarithmic else epsilon**self.exponent))

    def written(self, digits: int) -> str:
        exponent = Fraction(self.exponent).limit_denominator(algebra.MAX_DEGREE)
        factor = r"\ln(1/\epsilon)" if self.logarithmic else power(r"\epsilon", exponent)
        return total([(decimal(self.coefficient, digits), factor)])


def shape_factor(degree: int) -> float:
    """The integral of 1 / (1 + u^degree) over all positive u."""
    return math.pi / degree / math.sin(math.pi / degree)


def height_times_width(degree: int, coefficient: Rational) -> float:
    return float(float(coefficient) ** (-1 / degree))


def _peak_law(degree: int, coefficient: Rational) -> Law:
    if degree == 1:
        return Law(1 / float(coefficient), 0.0, 0.02, logarithmic=True)
    shape = shape_factor(degree)
    # The tolerance admits the plain height-times-width estimate too.
    return Law(shape * height_times_width(degree, coefficient), 1 / degree - 1, 1 - 1 / shape + 0.02)


def _peak_working(degree: int, coefficient: Rational) -> str:
    c, law = fraction(coefficient), _peak_law(degree, coefficient)
    if degree == 1:
        return (
            r"Up to a small fixed $b$, $\int_0^b \frac{dx}{\epsilon + c x} = \frac{1}{c} "
            rf"\ln(1 + c b / \epsilon)$, with $c = {c}$. The rest of the range adds a bounded amount and $b$ "
            "only shifts the "
            rf"logarithm by a constant, so $I \approx {law.written(6)}$."
        )
    shape, width = decimal(shape_factor(degree)), decimal(height_times_width(degree, coefficient))
    scale = power(r"\epsilon", Fraction(1, degree))
    return (
        rf"So $w = {c}^{{-1/{degree}}} {scale} \approx {total([(width, scale)])}$. Put $x = w u$. The tail "
        "converges, "
        rf"so the range may run to infinity: $I \approx \frac{{w}}{{\epsilon}} \int_0^\infty "
        rf"\frac{{du}}{{1 + u^{{{degree}}}}}$."
        "\n"
        rf"This Beta integral is $\frac{{\pi/{degree}}}{{\sin(\pi/{degree})}} \approx {shape}$. The factor "
        "is "
        rf"${shape} \cdot {width} \approx {decimal(law.coefficient)}$, so $I \approx {law.written(6)}$."
    )


def _exponent_tolerance(exponent: float) -> float:
    """From the degree 14 up, two decimals no longer tell neighbours apart, so the nearest degree counts."""
    inverse = 1 + exponent  # of the degree
    gap = inverse**2 / (1 + abs(inverse))  # to the exponent of the next degree
    return gap / 2 if 1e-4 < gap < EXPONENT_TOLERANCE else EXPONENT_TOLERANCE


def _measure(term: Term) -> Measure:
    """Measure a term with the tolerance of the law that has the term's exponent."""
    degree = round(1 / (1 + term.exponent)) if -0.99 < term.exponent < 0.01 else 0
    tolerance = _peak_law(degree, 1).tolerance if degree else 0.01
    exponent = term.exponent, _exponent_tolerance(term.exponent)
    return Measure.of("term", relative(term.coefficient, tolerance), exponent)


def _kind(terms: int, lowest: int) -> str:
    band = "at most 3" if lowest <= 3 else "4 to 7" if lowest <= 7 else "8 or more"
    return f"{terms} {'terms' if terms > 1 else 'term'}, lowest degree {band}"


@dataclass(frozen=True)
class Integral(Problem[Mapping[str, Law]]):
    length: Rational
    terms: tuple[tuple[int, Rational], ...]  # degree and coefficient, lowest first

    family = "integral"
    variable = cue = "epsilon"
    free_regime = "large"  # L / epsilon
    ranges = {
        "max_degree": Range(10, 20, 24, range(2, 25)),
        "max_coefficient": Range(12, 20, 60, range(1, 100)),
        "max_terms": Range(2, 4, 5, range(1, 6)),
        "max_length": Range(100, 100, 500, range(10, 1000)),
    }
    rubric = (
        "Give the share of the reference's regimes for which a formula has the right power of epsilon and "
        "nearly the right coefficient. An estimate by height times width is near enough."
    )
    links = (
        r"Summed over the {position} $x$, with $\epsilon$ for the {control}, {quantity} is {statement}",
        r"The {control} $\epsilon$ varies over many decades from case to case, and it sets {quantity} "
        "through {statement}",
    )
    hardmath_types = ("integral", "list")
    guesses = [rf"{c} \epsilon^{{-{p}}}" for c in (0.85, 0.9) for p in (0.9, 0.92, 0.935, 0.945)]
    mix = {"power": 49, "logarithm": 1}  # the published set has 1 in 143; this puts one in a task of 50

    @classmethod
    def read(cls, question: str) -> Self | None:
        if not (match := _INTEGRAL.search(question)):
            return None
        first, *rest = algebra.terms(formulas.read_formula(match[2]))
        terms: dict[int, Fraction] = {}
        for degree, coefficient in (algebra.monomial(term, "x") for term in rest):
            terms[degree] = terms.get(degree, 0) + algebra.exact(coefficient)
        if first != tree.symbol("epsilon") or not terms:
            return None
        return cls(Fraction(match[1]), tuple(sorted(terms.items())))

    def parameters(self) -> dict[str, Any]:
        terms = [[degree, formulas.plain(value)] for degree, value in self.terms]
        return {"length": formulas.plain(self.length), "terms": terms}

    @property
    def regimes(self) -> tuple[str, ...]:
        return ("small", "middle", "large") if len(self.terms) > 1 else ("small", "large")

    def solve(self) -> Mapping[str, Law]:
        if min(value for _, value in self.terms) <= 0:
            raise IllPosed("a coefficient is not positive, so the integrand may have a pole")
        if self.terms[0][0] == 0:
            raise IllPosed("with a constant beside epsilon, the integrand has no peak")
        if not self.length:
            raise IllPosed("the range of integration is empty")
        if self.length <= 1 and len(self.terms) > 1:
            raise IllPosed("the range ends before the highest term takes over")
        sizes = [self.length, *(value for _, value in self.terms)]
        if not all(1 / _LARGEST <= size <= _LARGEST for size in sizes) or 1 < self.length < 1.01:
            raise Undefined("its numbers are too extreme for the regimes to be told apart")
        laws = {
            "small": _peak_law(*self.terms[0]),
            "middle": _peak_law(*self.terms[-1]),
            "large": Law(float(self.length), -1.0, 0.01),
        }
        return {regime: laws[regime] for regime in self.regimes}

    def polynomial(self, x: float) -> float:
        return sum(float(value) * x**degree for degree, value in self.terms)

    def probe(self, regime: str, depth: float = 1.0) -> Check:
        from scipy.integrate import quad

        length = float(self.length)
        width = {
            "small": 10 ** (-(60 if self.terms[0][0] == 1 else 4) * depth),
            "middle": length ** (0.75 * depth),
            "large": length * 1000 ** (depth / self.terms[-1][0]),
        }[regime]
        epsilon = float(f"{self.polynomial(width):.1e}")
        # In u = ln x the peak is one smooth bump.
        peak = math.log(min(width, length))
        value, _ = quad(
            lambda u: math.exp(u) * epsilon / (epsilon + self.polynomial(math.exp(u))),
            peak - 30,
            math.log(length),
            points=[peak - 2, peak] if width < length else None,
            epsabs=0,
            limit=200,
        )
        law = self.truth[regime]
        return Check(regime, epsilon, law.at(epsilon), value / epsilon, "I")

    def _points(self, regime: str) -> Sequence[Rational]:
        if regime == "middle":
            return [Fraction(self.polynomial(float(self.length) ** u)) for u in _MIDDLE_WIDTHS]
        return SMALL if regime == "small" else LARGE

    def _fits(self, node: Node | None, logarithmic: Mapping[str, bool], budget: Budget) -> dict[str, Term]:
        """The formula's leading term in each of these regimes where it has one."""
        if node is None or not is_closed_form(node):
            return {}
        formula = Formula(node, "epsilon", budget)

        def rise(epsilon: Fraction) -> Value:
            """Turns c ln(1/eps) into the constant c."""
            return (formula(epsilon / 2) - formula(epsilon)) / math.log(2)

        return {
            regime: term
            for regime, is_logarithmic in logarithmic.items()
            if (term := leading_term(rise if is_logarithmic else formula, self._points(regime)))
        }

    def _allowed(self, label: str | None, candidates: list[Candidate]) -> set[str]:
        """The regimes that a label covers. A vague one leaves out what another label has taken."""
        others = {candidate.label for candidate in candidates}
        has_middle, has_last = "middle" in others, "very large" in others
        if label == "large" and has_last and not has_middle:
            label = "middle"
        elif label in ("large", "below") and (has_middle or (len(self.terms) == 1 and others & _LOW)):
            label = {"large": "very large", "below": "small"}[label]
        regimes = _COVERED[label]
        # A monomial's small and middle regimes are one.
        return regimes | {"small"} if len(self.terms) == 1 and "middle" in regimes else regimes

    @property
    def spec(self) -> AnswerSpec:
        return AnswerSpec("i", "epsilon", 3)  # for a monomial too, whose answer may name a middle regime

    def measure(self, candidates: list[Candidate], budget: Budget) -> list[Measure]:
        """Each formula's leading term, in the regime that its place among the exponents gives it."""
        candidates = for_subject(candidates, "i", "epsilon")
        logarithmic = {regime: regime == "small" and self.terms[0][0] == 1 for regime in self.regimes}
        measured: list[tuple[Measure, set[str]]] = []
        for candidate in candidates:
            allowed = self._allowed(candidate.label, candidates)
            for node in candidate.signed():
                fits = self._fits(node, logarithmic, budget)
                # Corrections outgrow their term outside its regime, so the regime in turn is tried first.
                turn = self.regimes[min(len(measured), len(self.regimes) - 1)]
                regime = min(fits, key=lambda name: (name not in allowed, name != turn), default=None)
                measured.append(
                    (_measure(fits[regime]) if regime else Measure(node or candidate.text), allowed)
                )
        measures = distinct([measure for measure, _ in measured])
        falling = sorted((m for m in measures if m.values), key=lambda measure: -measure.values[1].real)
        misplaced = [
            Measure(("misplaced", regime))
            for regime, measure in zip(self.regimes, falling, strict=False)
            if len(falling) == len(self.regimes)
            and any(regime not in allowed and other.agrees_with(measure) for other, allowed in measured)
        ]
        return measures + misplaced

    def mark(self, candidates: list[Candidate], truth: Mapping[str, Law], budget: Budget) -> Marks:
        candidates = for_subject(candidates, "i", "epsilon")
        logarithmic = {regime: law.logarithmic for regime, law in truth.items()}
        notes = dict.fromkeys(truth, "no formula has its exponent")
        met: set[str] = set()
        different: set[object] = set()
        for candidate in candidates:
            for node in candidate.signed():
                fits = self._fits(node, logarithmic, budget)
                own = set()
                for regime, fit in fits.items():
                    law = truth[regime]
                    if abs(fit.exponent - law.exponent) > _exponent_tolerance(law.exponent):
                        continue
                    if not is_near(fit.coefficient, law.coefficient, law.tolerance):
                        notes[regime] = f"right exponent, but the coefficient is {fit.coefficient.real:.3g}"
                    elif regime in self._allowed(candidate.label, candidates):
                        own.add(regime)
                    else:
                        notes[regime] = f"its formula is labelled {candidate.label}"
                met |= own
                behaviour = tuple(f"{r} {fit.coefficient:.5g} {fit.exponent:.5f}" for r, fit in fits.items())
                different.add(frozenset(own) or behaviour or node or candidate.text)
        marks = mean_of(
            {
                regime: (1.0, "right")
                if regime in met
                else (0.0, f"{notes[regime]}, expected {law.written(3)}")
                for regime, law in truth.items()
            }
        )
        marks = marks.or_undecided(candidates, "epsilon", (SMALL[-1], LARGE[-1]), budget)
        return marks.shared(len(truth), len(different), "formulas")

    @property
    def instruction(self) -> str:
        regimes = "small, intermediate and very large" if len(self.terms) > 1 else "small and very large"
        return (
            rf"End with one \boxed{{}} that lists the leading term for {regimes} $\epsilon$, in that order. "
            "Give numbers exactly or to three significant figures."
        )

    def answer(self, digits: int = 6) -> str:
        laws = [self.truth[regime].written(digits) for regime in self.regimes[:-1]]
        return rf"\left[{', '.join(laws)}, \frac{{{fraction(self.length)}}}{{\epsilon}}\right]"

    def statement(self) -> str:
        polynomial = total((fraction(value), power("x", degree)) for degree, value in self.terms)
        integrand = rf"\frac{{1}}{{\epsilon + {polynomial}}}"
        return rf"the integral \[I(\epsilon) = \int_0^{{{self.length}}} {integrand} \, dx.\]"

    def request(self) -> str:
        return r"How does it behave, to leading order, in each regime of positive $\epsilon$?"

    def working(self) -> str:
        lines = [
            r"Call the polynomial $P(x)$. It rises from 0, so the integrand starts at $1/\epsilon$ and falls "
            "off "
            r"at the width $w$ where $P(w) = \epsilon$. Only the term that is largest near $w$ matters."
        ]
        reasons = {
            "small": r"For small $\epsilon$ the width is far below 1, where the lowest power is the largest",
            "middle": rf"For intermediate $\epsilon$ the width is far above 1 but well inside {self.length}. "
            "There the highest power is the largest",
        }
        if len(self.terms) == 1:
            reasons["small"] = (
                rf"For small $\epsilon$ the width is well inside {self.length}. Here $P$ is one term"
            )
        for regime, (degree, value) in zip(self.regimes[:-1], (self.terms[0], self.terms[-1]), strict=False):
            term = total([(fraction(value), power("x", degree))])
            lines += [f"{reasons[regime]}: ${term}$.", _peak_working(degree, value)]
        lines.append(
            rf"For very large $\epsilon$, far above $P({self.length})$, the polynomial is negligible over "
            "the whole "
            rf"range. The integrand is then $1/\epsilon$ on a length of {self.length}."
        )
        return "\n".join(lines)

    @classmethod
    def space(cls, ranges: Mapping[str, int]) -> list[Stratum]:
        values = range(1, ranges["max_coefficient"] + 1)
        degrees = range(1, ranges["max_degree"] + 1)
        return [
            [range(10, ranges["max_length"] + 1), list(combinations(degrees, count)), *[values] * count]
            for count in range(1, min(ranges["max_terms"], len(degrees)) + 1)
        ]

    @classmethod
    def build(cls, picks: Sequence[Any]) -> Self:
        length, degrees, *values = picks
        return cls(length, tuple(zip(degrees, values, strict=True)))

    @property
    def group(self) -> str:
        return "logarithm" if self.terms[0][0] == 1 else "power"

    @classmethod
    def kinds(cls, ranges: Mapping[str, int]) -> list[str]:
        return [_kind(terms, lowest) for terms in range(1, ranges["max_terms"] + 1) for lowest in (2, 4, 8)]

    @property
    def kind(self) -> str:
        return _kind(len(self.terms), self.terms[0][0])
