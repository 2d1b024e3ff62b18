"""Roots of a eps x^n + b x^m + c for small and large eps, by dominant balance."""

import cmath
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, Self

from ....answers.latex import algebra, tree
from ....answers.latex.limits import Budget
from ....answers.reading.formulas.candidates import Candidate
from ....answers.reading.formulas.spec import AnswerSpec
from ...numerics import formulas
from ...numerics.asymptotics import LARGE, SMALL
from ...numerics.formulas import Rational, complex_decimal, decimal, fraction, power, total
from ...numerics.measures import Measure
from ...problem import Check, Marks, Range, Stratum, Trinomial
from .rule import Root, RootRule, RootTruth, measure_lists

_ORDER_ASKED = re.compile(
    r"\border\s+([1-9])\b(?=.{0,400}correction)|first\s+([1-9]\s+)?corrections?", re.DOTALL
)
_EPSILON = r"\epsilon"
UNIT_ROOTS = ("1, -1", "1, -1, i, -i", r"1, -1, i, -i, \frac{\pm 1 \pm i \sqrt{3}}{2}")


class Balance(NamedTuple):
    """Two terms cancel where x^many = value eps^(many exponent).

    With x a root of that and u the true root over x, u^many = 1 + weight x^degree eps^shift u^degree.
    """

    regime: str
    many: int
    value: Fraction
    exponent: Fraction
    weight: Fraction
    degree: int
    shift: int

    @property
    def step(self) -> Fraction:
        return self.shift + self.degree * self.exponent

    @property
    def modulus(self) -> float:
        return float(float(abs(self.value)) ** (1 / self.many))

    def factor(self, k: int) -> Fraction:
        """The k-th coefficient of u, by Lagrange's inversion theorem."""
        top = Fraction(1 + k * self.degree, self.many)
        return math.prod((top - j for j in range(1, k)), start=Fraction(1, self.many * math.factorial(k)))

    def roots(self, order: int) -> list[Root]:
        roots = []
        for j in range(self.many):
            lead = cmath.rect(self.modulus, math.pi * (2 * j + (self.value < 0)) / self.many)
            small = float(self.weight) * lead**self.degree
            series = [lead * float(self.factor(k)) * small**k for k in range(1, order + 1)]
            roots.append(Root(self.exponent, self.step, (lead, *series)))
        return roots

    def solved(self) -> str:
        """Its roots, in words."""
        scale = power(_EPSILON, self.exponent)
        if self.many == 1:
            return f"It gives one root, $x = {total([(fraction(self.value), scale)])}$."
        angle = "(2 k + 1)" if self.value < 0 else "2 k"
        return (
            rf"With $r = \left({fraction(abs(self.value))}\right)^{{1/{self.many}}} \approx "
            rf"{decimal(self.modulus)}$, its {self.many} roots are $x = {f'r {scale}'.strip()} "
            rf"e^{{{angle} \pi i/{self.many}}}$ for $k$ from 0 to {self.many - 1}."
        )


@dataclass(frozen=True)
class Roots(Trinomial[RootTruth]):
    a: Rational
    b: Rational
    c: Rational
    order: int = 0  # corrections asked for

    family = "roots"
    variable = cue = "epsilon"
    ranges = {
        "max_degree": Range(5, 10, 12, range(2, 13)),
        "max_coefficient": Range(9, 9, 15, range(1, 20)),
    }
    regimes = ("small", "large")
    rubric = (
        "For small and for large epsilon, find the share of the reference's roots whose power of epsilon "
        "and coefficient are matched. Roots in excess lower that share. Give the mean of the two shares."
    )
    links = (
        r"Here $x$ stands for the {position} and $\epsilon$ for the {control}. The system is at rest where "
        "{quantity} vanishes, and that quantity is given by {statement}",
        r"The modes of the system, complex ones included, depend on the {control} $\epsilon$. They are the "
        "zeros of {statement}",
    )
    hardmath_types = ("polynomial_roots", "list")
    guesses = (*UNIT_ROOTS, *(rf"\epsilon^{{-1/{n}}} e^{{2 \pi i k/{n}}}" for n in range(6, 11)))

    @classmethod
    def read(cls, question: str) -> Self | None:
        asked = _ORDER_ASKED.search(question)
        if "root" not in question or bool(asked) != (cls is not Roots):
            return None
        for node in formulas.polynomials(question):
            if tree.variables(node) == {"epsilon", "x"} and len(terms := algebra.monomials(node, "x")) == 3:
                (n, first), (m, second), (zero, constant) = terms
                a, b, c = formulas.multiple_of_symbol(first)[0], *map(algebra.exact, (second, constant))
                if n > m > zero == 0 and a * b * c:
                    return cls(n, m, a, b, c, int(asked[1] or asked[2] or 1) if asked else 0)
        return None

    def parameters(self) -> dict[str, Any]:
        values = {"n": self.n, "m": self.m, "a": self.a, "b": self.b, "c": self.c, "order": self.order}
        return {name: formulas.plain(value) for name, value in values.items()}

    def balances(self) -> list[Balance]:
        n, m, a, b, c = self.n, self.m, Fraction(self.a), Fraction(self.b), Fraction(self.c)
        return [
            Balance("small", m, -c / b, Fraction(0), a / c, n, 1),
            Balance("small", n - m, -b / a, Fraction(-1, n - m), c / b, -m, 0),
            Balance("large", n, -c / a, Fraction(-1, n), b / c, m, 0),
        ]

    def solve(self) -> RootTruth:
        return {
            regime: [r for b in self.balances() if b.regime == regime for r in b.roots(self.order)]
            for regime in self.regimes
        }

    def probe(self, regime: str, depth: float = 1.0) -> Check:
        """Newton's method from each approximation must reach n different roots; report the worst."""
        sizes = [
            (10 ** (-2.5 * depth) / (abs(b.weight) * b.modulus**b.degree * abs(b.degree))) ** (1 / b.step)
            for b in self.balances()
            if b.regime == regime
        ]
        epsilon = float(f"{min(sizes) if regime == 'small' else max(sizes):.1e}")
        checks: list[Check] = []
        for root in self.truth[regime]:
            x = guess = root.at(epsilon)
            for _ in range(50):
                high, low = float(self.a) * epsilon * x**self.n, float(self.b) * x**self.m
                x -= x * (high + low + float(self.c)) / (self.n * high + self.m * low)
            # An error is judged against the last correction kept, unless rounding hides that.
            last = next(k for k in range(self.order, -1, -1) if root.series[k])
            kept = abs(root.series[last]) * epsilon ** float(root.exponent + last * root.step)
            repeated = any(abs(x - check.numerical) < 1e-6 * abs(x) for check in checks)
            checks.append(
                Check(regime, epsilon, guess, 0j if repeated else x, "root", max(kept, 1e-11 * abs(x)))
            )
        return max(checks, key=lambda check: check.error)

    @property
    def spec(self) -> AnswerSpec:
        return AnswerSpec("x", "epsilon", len(self.regimes), as_lists=True)

    def measure(self, candidates: list[Candidate], budget: Budget) -> list[Measure]:
        scales = {
            regime: [Root(b.exponent, b.step, ()) for b in self.balances() if b.regime == regime]
            for regime in self.regimes
        }
        return measure_lists(candidates, self.n, self.order, scales, budget)

    @property
    def denominators(self) -> Sequence[int]:
        return [self.n, self.m, self.n - self.m]

    def mark(self, candidates: list[Candidate], truth: RootTruth, budget: Budget) -> Marks:
        marks = RootRule(self.n, self.order, truth, budget).mark(candidates)
        roots = [candidate for candidate in candidates if candidate.formula != tree.ELLIPSIS]
        return marks.or_undecided(roots, "epsilon", (SMALL[-1], LARGE[-1]), budget)

    @property
    def instruction(self) -> str:
        return (
            rf"End with one \boxed{{}} that holds two lists in square brackets: all {self.n} roots for small "
            rf"$\epsilon$, then all {self.n} for large $\epsilon$. Include complex roots. Give numbers "
            "exactly or to three significant figures."
        )

    def answer(self, digits: int = 6) -> str:
        def written(root: Root) -> str:
            return total(
                (complex_decimal(value, digits), power(_EPSILON, root.exponent + k * root.step))
                for k, value in enumerate(root.series)
            )

        return ", ".join(
            rf"\text{{{regime} }} \epsilon: \left[{', '.join(map(written, roots))}\right]"
            for regime, roots in self.truth.items()
        )

    def written_terms(self) -> list[tuple[str, str]]:
        return [
            (fraction(self.a), rf"\epsilon {power('x', self.n)}"),
            (fraction(self.b), power("x", self.m)),
            (fraction(self.c), ""),
        ]

    def statement(self) -> str:
        return rf"the polynomial \[{total(self.written_terms())},\] where $\epsilon > 0$."

    def request(self) -> str:
        return (
            r"Give the leading term of each of its roots, once for small $\epsilon$ and once for large "
            r"$\epsilon$."
        )

    def working(self) -> str:
        lines = [
            "At a root the three terms add up to 0, so the two largest nearly cancel. Try each pair, and "
            "check "
            "in which limit the third term is indeed smaller."
        ]
        terms = self.written_terms()
        for balance, left_out in zip(self.balances(), (0, 2, 1), strict=True):
            pair = total(term for place, term in enumerate(terms) if place != left_out)
            side = total([(fraction(balance.value), power(_EPSILON, balance.exponent * balance.many))])
            dropped = (1 + self.n * balance.exponent, self.m * balance.exponent, 0)[left_out]
            kept, third = (power(_EPSILON, order) or "1" for order in (dropped - balance.step, dropped))
            lines += [
                f"Drop ${total([terms[left_out]])}$. Then ${pair} = 0$, and for $x \\neq 0$ this is "
                f"${power('x', balance.many)} = {side}$.",
                f"The terms kept are then of order ${kept}$, and the third of order ${third}$, which is "
                "smaller "
                rf"for {balance.regime} $\epsilon$. {balance.solved()}",
            ]
        return "\n".join(
            [
                *lines,
                rf"That makes ${self.m} + {self.n - self.m} = {self.n}$ roots for small $\epsilon$ and "
                f"{self.n} "
                "for large. The degree allows no more.",
            ]
        )

    def reward(self, score: float, parts: Mapping[str, float]) -> float:
        """High roots of small numbers are near 1, so a guessed circle often fits one regime."""
        return score if self.order else score**2

    def is_guessable(self) -> bool:
        """Whether roots of unity, times a power of epsilon, pass for half of a regime's roots or more."""
        is_stock = any(abs(b.modulus - 1) <= 0.05 and 2 * b.many >= self.n for b in self.balances())
        return is_stock and not self.order

    @classmethod
    def space(cls, ranges: Mapping[str, int]) -> list[Stratum]:
        largest = ranges["max_coefficient"]
        values = formulas.signed(largest)
        return [[cls.degrees(ranges), range(1, largest + 1), values, values]]

    @classmethod
    def build(cls, picks: Sequence[Any]) -> Self | None:
        (n, m), a, b, c, *order = picks
        return cls(n, m, a, b, c, *order) if math.gcd(a, b, c) == 1 else None
