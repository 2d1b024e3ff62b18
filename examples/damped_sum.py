"""An example family: the sum of c n^k exp(-eps n), which is about c k! / eps^(k+1) for small eps.

docs/development.md says how to add it to the package.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from hardmath_lm_eval.answers.latex.limits import Budget
from hardmath_lm_eval.answers.reading.formulas.candidates import Candidate, for_subject
from hardmath_lm_eval.families.numerics.asymptotics import SMALL, Formula, Term, is_near, leading_term
from hardmath_lm_eval.families.problem import Check, Marks, Problem, Range, Stratum, mean_of

_SUM = re.compile(r"\\sum_n\s*(\d{1,3})\s*n\^\{(\d)\}\s*e\^\{-\\epsilon\s+n\}")


@dataclass(frozen=True)
class DampedSum(Problem[Term]):
    c: int
    k: int

    family = "damped_sum"
    variable = "epsilon"
    cue = r"\sum_n"
    regimes = ("small",)
    ranges = {"max_coefficient": Range(easy=20, published=99, hard=999, allowed=range(2, 1000))}
    instruction = r"End with the leading term alone in \boxed{}."

    @classmethod
    def read(cls, question: str) -> Self | None:
        return cls(int(match[1]), int(match[2])) if (match := _SUM.search(question)) else None

    def parameters(self) -> dict[str, Any]:
        return {"c": self.c, "k": self.k}

    def solve(self) -> Term:
        return Term(self.c * math.factorial(self.k), -self.k - 1)

    def probe(self, regime: str, depth: float = 1.0) -> Check:
        epsilon = 0.01**depth
        value = sum(self.c * n**self.k * math.exp(-epsilon * n) for n in range(1, int(50 / epsilon)))
        return Check(regime, epsilon, self.truth.coefficient * epsilon**self.truth.exponent, value, "S")

    def mark(self, candidates: list[Candidate], truth: Term, budget: Budget) -> Marks:
        nodes = [node for candidate in for_subject(candidates, "s", "epsilon") for node in candidate.signed()]
        terms = [leading_term(Formula(node, "epsilon", budget), SMALL) for node in nodes if node]
        right = any(
            term and term.has_exponent(truth.exponent) and is_near(term.coefficient, truth.coefficient, 0.01)
            for term in terms
        )
        note = (1.0, "right") if right else (0.0, f"expected {self.answer()}")
        return mean_of({"small": note}).shared(1, len(nodes), "formulas")

    def answer(self, digits: int = 6) -> str:
        return rf"{self.truth.coefficient} \epsilon^{{{self.truth.exponent}}}"

    def statement(self) -> str:
        return rf"the sum \[S = \sum_n {self.c} n^{{{self.k}}} e^{{-\epsilon n}}\] over $n \ge 1$."

    def request(self) -> str:
        return r"What is its leading term for small positive $\epsilon$?"

    def working(self) -> str:
        return r"The terms vary slowly, so the sum is near the integral, which is $c \, k! / \epsilon^{k+1}$:"

    @classmethod
    def space(cls, ranges: Mapping[str, int]) -> list[Stratum]:
        return [[range(2, ranges["max_coefficient"] + 1), range(1, 10)]]

    @classmethod
    def build(cls, picks: Sequence[Any]) -> Self:
        return cls(*picks)
