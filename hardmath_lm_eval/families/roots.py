"""Roots of a eps x^n + b x^m + c for small and large eps, by dominant balance."""

import cmath
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import permutations
from typing import Any, NamedTuple, Self

from ..answers import tree
from ..answers.limits import MAX_ITEMS, Budget, LimitExceeded
from ..answers.tree import Node
from . import formulas
from .asymptotics import LARGE, SMALL, Formula, Term, leading_term
from .formulas import Rational, complex_decimal, fraction, power, total
from .offers import Offer
from .problem import Check, Marks, Problem, Range, Stratum, mean_of

POINTS = {"small": SMALL, "large": LARGE}
ORDER_ASKED = re.compile(r"\border (\d)\b(?=.*correction)|first (\d )?corrections?", re.DOTALL)
_COEFFICIENT_TOLERANCE = 0.05
_INDICES = frozenset("jklmn")
_EPSILON = r"\epsilon"


class Root(NamedTuple):
    """eps^exponent (series[0] + series[1] eps^step + series[2] eps^(2 step) + ...)"""

    exponent: Fraction
    step: Fraction
    series: tuple[complex, ...]

    def at(self, epsilon: float) -> complex:
        powers = (float(self.exponent + k * self.step) for k in range(len(self.series)))
        return complex(sum(c * epsilon**p for c, p in zip(self.series, powers, strict=True)))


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
        found = []
        for j in range(self.many):
            lead = cmath.rect(self.modulus, math.pi * (2 * j + (self.value < 0)) / self.many)
            small = float(self.weight) * lead**self.degree
            series = [lead * float(self.factor(k)) * small**k for k in range(1, order + 1)]
            found.append(Root(self.exponent, self.step, (lead, *series)))
        return found


RootTruth = Mapping[str, Sequence[Root]]


@dataclass(frozen=True)
class Roots(Problem[RootTruth]):
    n: int
    m: int
    a: Rational
    b: Rational
    c: Rational
    order: int = 0  # corrections asked for

    family = "roots"
    variable = "epsilon"
    ranges = {
        "max_degree": Range(5, 10, 12, range(2, 13)),
        "max_coefficient": Range(9, 9, 15, range(1, 20)),
    }
    regimes = ("small", "large")

    @classmethod
    def read(cls, question: str) -> Self | None:
        asked = ORDER_ASKED.search(question)
        if "root" not in question or bool(asked) != (cls is not Roots):
            return None
        for node in formulas.polynomials(question):
            if tree.variables(node) == {"epsilon", "x"} and len(terms := formulas.monomials(node, "x")) == 3:
                (n, first), (m, second), (zero, constant) = terms
                a, b, c = formulas.multiple_of_symbol(first)[0], *map(formulas.exact, (second, constant))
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
        checks = []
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

    def credit(self, formula: Formula, root: Root) -> float:
        """What an offer with the root's leading term earns."""
        return 1.0

    def _members(self, offers: list[Offer]) -> list[tuple[Node | None, int | None]]:
        """One entry a root offered. An index without a range runs through n values, under one mark."""
        members: list[tuple[Node | None, int | None]] = []
        for place, offer in enumerate(offers):
            if offer.formula is None:
                members.append((None, None))
                continue
            indices = tree.variables(offer.formula) & _INDICES
            for signed in tree.expand_signs(offer.formula):
                if len(indices) == 1:
                    values = [dict.fromkeys(indices, tree.number(k)) for k in range(self.n)]
                    members += [(tree.substitute(signed, value), place) for value in values]
                else:
                    members.append((signed, None))
            if len(members) > MAX_ITEMS:
                raise LimitExceeded("list", MAX_ITEMS, "items")
        return members

    def _mark_list(
        self, offers: list[Offer], regime: str, roots: Sequence[Root], budget: Budget, real: bool = False
    ) -> tuple[float, str]:
        missing, credits = list(roots), []
        offered, met_odd_root = 0, False
        seen: dict[int, list[Term | None]] = {}
        for node, family in self._members(offers):
            formula = Formula(node, "epsilon", budget, real_roots=real) if node else None
            term = leading_term(formula, POINTS[regime]) if formula else None
            if family is not None:
                if any(_is_repeat(term, other) for other in seen.setdefault(family, [])):
                    continue
                seen[family].append(term)
            offered += 1
            met_odd_root |= bool(formula and formula.evaluate.met_odd_root)
            if formula and term and (root := next((r for r in missing if _leads(term, r)), None)):
                missing.remove(root)
                credits.append(self.credit(formula, root))
        note = f"{len(credits)} of {len(roots)} roots" if offers else "nothing offered"
        if self.order and credits:
            note += f", {credits.count(1)} of them with right corrections"
        if offers and missing:
            orders = [f"eps^({e})" if e else "1" for e in sorted({r.exponent for r in missing}, reverse=True)]
            note += f", missing those of order {' and '.join(orders)}"
        if offered > self.n:
            note += f", among {offered} offered"
        marks = sum(credits) / max(self.n, offered), note
        if met_odd_root and not real:
            return max(marks, self._mark_list(offers, regime, roots, budget, True), key=lambda m: m[0])
        return marks

    @property
    def denominators(self) -> Sequence[int]:
        return [self.n, self.m, self.n - self.m]

    def mark(self, offers: list[Offer], truth: RootTruth, budget: Budget) -> Marks:
        labelled = {r: [offer for offer in offers if offer.label == r] for r in self.regimes}
        lists: dict[int, list[Offer]] = {}
        for offer in offers:
            if offer.label not in labelled:
                lists.setdefault(offer.group, []).append(offer)
        free = [regime for regime in self.regimes if not labelled[regime]]
        loose = list({tuple(o.text for o in group): group for group in lists.values()}.values())
        if len(lists) == len(free):
            loose = list(lists.values())
        elif len(free) == 1:
            loose = [[offer for group in loose for offer in group]]
        fixed = {r: self._mark_list(labelled[r], r, truth[r], budget) for r in self.regimes}
        tried = [{r: self._mark_list(group, r, truth[r], budget) for r in free} for group in loose]
        tried += [fixed] * (len(free) - len(loose))
        best = max(
            (
                mean_of(fixed | {regime: pick[regime] for regime, pick in zip(free, picks, strict=True)})
                for picks in permutations(tried, len(free))
            ),
            key=lambda marks: marks.score,
        )
        if len(loose) > len(free) > 0:
            share = len(free) / len(loose)
            return Marks(best.score * share, f"{best.reason}; {len(loose)} lists offered", best.parts)
        return best

    @property
    def instruction(self) -> str:
        return (
            rf"End with one \boxed{{}} that holds two lists in square brackets: all {self.n} roots for small "
            rf"$\epsilon$, then all {self.n} for large $\epsilon$. Include complex roots. Give numbers exactly "
            "or to three significant figures."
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

    def _terms(self) -> list[tuple[str, str]]:
        return [
            (fraction(self.a), rf"\epsilon {power('x', self.n)}"),
            (fraction(self.b), power("x", self.m)),
            (fraction(self.c), ""),
        ]

    def statement(self) -> str:
        return rf"the polynomial \[{total(self._terms())},\] where $\epsilon > 0$."

    def request(self) -> str:
        return (
            r"Give the leading term of each of its roots, once for small $\epsilon$ and once for large "
            r"$\epsilon$."
        )

    def working(self) -> str:
        lines = ["At a root, two terms nearly cancel while the third is much smaller."]
        terms = self._terms()
        for balance, left_out in zip(self.balances(), (0, 2, 1), strict=True):
            pair = total(term for place, term in enumerate(terms) if place != left_out)
            side = total([(fraction(balance.value), power(_EPSILON, balance.exponent * balance.many))])
            lines.append(
                f"${pair} = 0$ gives ${power('x', balance.many)} = {side}$, with {balance.many} non-zero "
                f"root{'s' * (balance.many > 1)}. There the third term is smaller by a factor of order "
                rf"${power(_EPSILON, balance.step)}$, so this balance holds for {balance.regime} $\epsilon$."
            )
        return "\n".join([*lines, f"That makes {self.n} roots in each regime."])

    @classmethod
    def space(cls, ranges: Mapping[str, int]) -> list[Stratum]:
        largest = ranges["max_coefficient"]
        values = formulas.signed(largest)
        return [[formulas.degree_pairs(ranges["max_degree"]), range(1, largest + 1), values, values]]

    @classmethod
    def build(cls, picks: Sequence[Any]) -> Self | None:
        (n, m), a, b, c, *order = picks
        return cls(n, m, a, b, c, *order) if math.gcd(a, b, c) == 1 else None


def _leads(term: Term, root: Root) -> bool:
    close = abs(term.coefficient - root.series[0]) <= _COEFFICIENT_TOLERANCE
    return close and term.has_exponent(root.exponent)


def _is_repeat(term: Term | None, other: Term | None) -> bool:
    if term is None or other is None:
        return term is other
    return abs(term.coefficient - other.coefficient) < 1e-6 and term.has_exponent(other.exponent)
