"""Third-order nonlinear ODEs: the solution near 0, and near the point where it blows up."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from ....answers.latex import algebra
from ....answers.latex.limits import Budget
from ....answers.latex.tree import Node
from ....answers.reading.formulas.candidates import Candidate
from ....answers.reading.formulas.spec import AnswerSpec
from ...numerics import formulas
from ...numerics.formulas import decimal, fraction, power, total
from ...numerics.measures import Measure
from ...problem import Check, IllPosed, Marks, Problem, Range, Stratum
from . import blow_up, rule, working
from .rule import OdeTruth
from .taylor import solution_series

_EQUATION = re.compile(r"y'''\s*=\s*+(.{1,2000}?)[,.]?\s*+(?:\$|\\\]|\\end)", re.DOTALL)
_NUMBER = r"(-?\d++(?:\.\d++)?+)(?![/^eE]|\s*\\(?:times|cdot|pi|sqrt|frac))"
_INITIAL = [re.compile(rf"(?<!')y{primes}\(0\)\s*&?=\s*{_NUMBER}") for primes in ("", "'", "''")]
_ASKS_SMALL = re.compile(r"small\s+(?:\$x\$|x\b|and\s+large)|near\s+\$x\s*=\s*0\$")
_GENERATED = re.compile(r"where\s+it\s+breaks\s+down")
_LONGEST_SERIES = 12
_POWERS = (2, 4, 5, 6, 7)  # y'^3 blows up as a logarithm


@dataclass(frozen=True)
class Ode(Problem[OdeTruth]):
    right_side: Node
    initial: tuple[Fraction, ...]
    text: str = field(compare=False)
    asks_small: bool = True
    asks_sign: bool = field(default=True, compare=False)  # the published keys take either

    family = "ode"
    variable = "x"
    cue = "y'''"
    ranges = {
        "powers": Range(1, 3, 5, range(1, 6)),
        "max_strength": Range(9, 9, 12, range(1, 20)),
        "max_coefficient": Range(5, 6, 9, range(2, 20)),
        "max_degree": Range(0, 4, 4, range(5)),
        "max_initial": Range(3, 3, 4, range(1, 6)),
    }
    rubric = (
        "Each regime that is asked for has equal weight. Near 0, the Taylor coefficients must be within 1% "
        "of the reference. Near the blow-up, the exponent and the amplitude must match; an added constant "
        "is free and the point may be a symbol. Halve that part if a numerical point is more than 5% off."
    )
    links = (
        "As a function of the {position} $x$, {quantity} $y$ obeys {statement}",
        "Feedback drives {quantity} $y$ to run away as the {position} $x$ grows. The model is {statement}",
    )
    hardmath_types = ("ODE", "list")
    guesses = (
        "6/(x^* - x)",
        r"-\sqrt[3]{30} (x^* - x)^{1/3}",
        r"12^{1/4} \sqrt{x^* - x}",
        "-1.6 (x^* - x)^{1/2}",
    )

    @classmethod
    def read(cls, question: str) -> Self | None:
        equation = _EQUATION.search(question)
        initial = [Fraction(match[1]) for pattern in _INITIAL if (match := pattern.search(question))]
        if not equation or len(initial) < 3:
            return None
        right_side = formulas.read_formula(equation[1])
        formulas.compiled(right_side, blow_up.STATE)  # refuses other letters and functions
        asks_small, asks_sign = (bool(wording.search(question)) for wording in (_ASKS_SMALL, _GENERATED))
        return cls(right_side, tuple(initial), equation[1], asks_small, asks_sign)

    def parameters(self) -> dict[str, Any]:
        initial = [formulas.plain(value) for value in self.initial]
        return {"right_side": algebra.canonical(self.right_side), "initial": initial}

    @property
    def regimes(self) -> tuple[str, ...]:
        return ("small", "large") if self.asks_small else ("large",)

    @cached_property
    def balance(self) -> blow_up.Balance:
        return blow_up.dominant_balance(self.right_side)

    @cached_property
    def pole(self) -> float | None:
        return blow_up.first_pole(self.right_side)

    @cached_property
    def run(self) -> blow_up.BlowUp | None:
        end = 0.999 * self.pole if self.pole else blow_up.HORIZON
        return blow_up.find_blow_up(self.right_side, self.initial, self.balance, end)

    def taylor(self, order: int) -> list[Fraction]:
        try:
            return solution_series(self.right_side, self.initial, order)
        except ZeroDivisionError:
            raise IllPosed("a coefficient is infinite at x = 0, where the initial values are given") from None

    def solve(self) -> OdeTruth:
        series = next((s for n in range(3, _LONGEST_SERIES) if (s := self.taylor(n))[-1]), None)
        if series is None or (self.run is None and self.pole is None):
            raise IllPosed(f"the solution does not blow up before x = {blow_up.HORIZON:g}")
        balance, run = self.balance, self.run
        return OdeTruth(
            series,
            balance.exponent,
            balance.amplitude(run.direction if run else 1),
            balance.sign_is_free and not (self.asks_sign and run),
            run.point if run else None,
            None if run else self.pole,
        )

    def probe(self, regime: str, depth: float = 1.0) -> Check | None:
        return self._probe_series(depth) if regime == "small" else self._probe_blow_up(depth)

    def _probe_series(self, depth: float) -> Check:
        series = [float(value) for value in self.truth.series]
        order = len(series) - 1
        later = self.taylor(order + 3)[order + 1 :]
        radii = [abs(series[-1] / value) ** (1 / k) for k, value in enumerate(later, 1) if value]
        x = float(f"{min([*radii, self.truth.point or self.truth.pole or 1]) * 100**-depth:.1e}")
        quadratic = sum(value * x**k for k, value in enumerate(series[:3]))
        last = series[-1] * x**order
        numerical = quadratic + blow_up.departure(self.right_side, self.initial, x)
        return Check("small", x, quadratic + last, numerical, "y", max(abs(last), 1e-13 * abs(quadratic)))

    def _probe_blow_up(self, depth: float) -> Check | None:
        if (run := self.run) is None:
            return None
        distance = min(1.0, run.point) * 1000**-depth
        x, exponent = run.point - distance, float(self.truth.exponent)
        if exponent > 1:
            return Check("large", x, self.balance.driver(distance, run.direction), run.state(x)[2], "y''")
        # Where y stays finite, its limit is read off at the end of the run.
        limit = run.state(run.end)[0] - self.truth.amplitude * (run.point - run.end) ** exponent
        singular = self.truth.amplitude * distance**exponent
        analytical = float(singular + (limit if exponent > 0 else 0))
        return Check("large", x, analytical, float(run.state(x)[0]), "y", abs(singular))

    def plot_scales(self, regime: str) -> tuple[str, str]:
        return "log" if regime == "small" else "linear", "linear"

    def is_clear_cut(self) -> bool:
        point = self.truth.point
        return point is not None and 0.02 < point < 20 and len(self.truth.series) == 4

    @property
    def denominators(self) -> Sequence[int]:
        return [self.balance.exponent.denominator]

    @property
    def spec(self) -> AnswerSpec:
        return AnswerSpec("y", "x", len(self.regimes), has_free_constants=True)

    def measure(self, candidates: list[Candidate], budget: Budget) -> list[Measure]:
        return rule.measure(
            candidates, self.regimes, self.balance.sign_is_free and not self.asks_sign, budget
        )

    def mark(self, candidates: list[Candidate], truth: OdeTruth, budget: Budget) -> Marks:
        return rule.mark(candidates, self.regimes, truth, budget)

    def as_guess(self) -> Mapping[str, str]:
        return {"large": f"{self.truth.amplitude:.3g} (x^* - x)^{{{self.truth.exponent}}}"}

    @property
    def instruction(self) -> str:
        blow_up_form = (
            r"the leading singular behaviour near the point $x^*$ where the solution or a derivative blows "
            r"up. You may leave $x^*$ and an added constant as symbols. Give other numbers exactly or to "
            "three significant figures."
        )
        if not self.asks_small:
            return rf"End with one formula for $y$ in \boxed{{}}: {blow_up_form}"
        return (
            r"End with one \boxed{} that lists two formulas for $y$. First the Taylor series at 0, through "
            f"its first non-zero term of order 3 or more. Then {blow_up_form}"
        )

    def written_series(self) -> str:
        return total((fraction(Fraction(c)), power("x", k)) for k, c in enumerate(self.truth.series))

    def answer(self, digits: int = 6) -> str:
        return self._answer(decimal(self.truth.point, min(digits, 4)) if self.truth.point else "x^*", digits)

    def _answer(self, point: str, digits: int) -> str:
        truth = self.truth
        free = [("1", term) for degree, term in enumerate(("C", "D x")) if truth.exponent > degree]
        singular = (decimal(truth.amplitude, digits), power(f"({point} - x)", truth.exponent))
        large = rf"y \approx {total([*free, singular])}"
        return rf"\left[y \approx {self.written_series()},\ {large}\right]" if self.asks_small else large

    def statement(self) -> str:
        y0, y1, y2 = map(fraction, self.initial)
        return rf"the equation \[y''' = {self.text}\] with $y(0) = {y0}$, $y'(0) = {y1}$ and $y''(0) = {y2}$."

    def request(self) -> str:
        return "Approximate the solution near $x = 0$, and again close to the point where it breaks down."

    def working(self) -> str:
        direction = self.run.direction if self.run else 1
        return "\n".join(
            [
                working.near_zero(self.right_side, self.initial, self.written_series()),
                working.dominant_balance(self.balance),
                working.amplitude(self.right_side, self.initial, self.balance, direction),
                "The point $x^*$ depends on the whole course of the solution, which no local argument sees. "
                f"It stays a symbol{', and so does $C$' if self.truth.exponent > 0 else ''}.",
            ]
        )

    def solution(self) -> str:
        """The solution leaves out the value of x*, which only a numerical integration gives."""
        return f"{self.working()}\n\\[\\boxed{{{self._answer('x^*', 6)}}}\\]"

    @classmethod
    def space(cls, ranges: Mapping[str, int]) -> list[Stratum]:
        sizes = range(1, ranges["max_coefficient"] + 1)
        shapes = [power("x", degree) for degree in range(1, ranges["max_degree"] + 1)]
        # Each denominator stays positive for x >= 0.
        denominators = [str(c) for c in sizes] + [
            total([(str(b), shape), (str(c), "")]) for shape in shapes for b in sizes for c in sizes
        ]
        waves = (r"\sin(x)", r"\cos(x)") if shapes else ()
        denominators += [f"{c} {sign} {wave}" for wave in waves for sign in "+-" for c in sizes[1:]]
        forcing = [
            (str(c), shape)
            for c in formulas.signed(ranges["max_coefficient"])
            for shape in ("", "x", "e^{-x}", *waves)
        ]
        strengths = sorted({Fraction(a, b) for a in range(1, ranges["max_strength"] + 1) for b in (1, 2, 3)})
        start = range(ranges["max_initial"] + 1)
        return [
            [_POWERS[: ranges["powers"]], strengths, ("1", "-1"), denominators, ("1", "-1"), denominators]
            + [forcing, start, start[1:], start]
        ]

    @classmethod
    def build(cls, picks: Sequence[Any]) -> Self:
        k, strength, y_sign, y_below, bend_sign, bend_below, forcing, *initial = picks

        def divided(name: str, below: str) -> str:
            return name if below == "1" else rf"\frac{{{name}}}{{{below}}}"

        text = total(
            [
                (fraction(strength), f"y'^{{{k}}}"),
                (y_sign, divided("y", y_below)),
                (bend_sign, divided("y''", bend_below)),
                forcing,
            ]
        )
        return cls(formulas.read_formula(text), tuple(map(Fraction, initial)), text)

    @classmethod
    def kinds(cls, ranges: Mapping[str, int]) -> list[str]:
        return [f"nonlinearity y'^{k}" for k in _POWERS[: ranges["powers"]]]

    @property
    def kind(self) -> str:
        return f"nonlinearity y'^{self.balance.power}"
