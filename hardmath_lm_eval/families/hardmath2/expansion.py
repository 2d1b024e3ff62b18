"""Integrals, series and other limits: what an answer leaves is smaller than the last term asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from flint import acb, acb_mat

from ...answers.latex import algebra, tree
from ...answers.latex.evaluate import BallEvaluator
from ...answers.latex.limits import Budget
from ...answers.latex.tree import Node
from ...answers.reading.formulas.spec import AnswerSpec
from ..problem import Marks
from .checker import Checker, shown, tolerance_for
from .limit import PRECISION, along, respelled, size_of, vanishes, with_arbitrary_constants
from .quadrature import without_integrals
from .trial import Trial

# Functions that only give an integral a name.
_INTEGRALS = frozenset("Si Ci Ei expint uppergamma lowergamma polygamma besselk".split())
_SPREAD = 0.618  # between the points of a stage, as a share of the first


class Expansion(Checker):
    """Our answer is the sum of the terms asked for, largest first. scripts/hardmath2_limits.py verifies it.

    The difference from it is fitted by those terms, ever further into the limit, and each share must vanish.
    So a rounded first coefficient cannot hide the second, and further terms do no harm.
    """

    paths: tuple[Mapping[str, str], ...] = ()  # into the limit as s grows, if the variable is not s itself
    stages: tuple[float, ...] = (1e4, 1e8, 1e16)  # of s
    is_fixed: bool = False  # a prescribed truncation or a fixed parameter: each stage must agree
    tolerances: tuple[float, ...] = ()  # for each term, where fair methods differ
    has_free_constant: bool = False  # that may be added
    conditions: tuple[str, ...] = ()  # of a PDE, where the terms alone cannot show them
    branches: tuple[str, ...] = ()  # the expansions of other solutions
    also: tuple[str, ...] = ()  # answers to another fair reading of the question

    @property
    def spec(self) -> AnswerSpec:
        return replace(super().spec, functions=(r"\int",), respell=respelled)

    @property
    def denominators(self) -> Sequence[int]:
        return (3, 7)

    def check(self, formula: Node, budget: Budget) -> Marks:
        integrals = (part for part in tree.walk(formula) if part.op == "integral" or part.value in _INTEGRALS)
        if any(map(tree.variables, integrals)):
            return Marks(0.0, "it restates the problem: it holds an integral that is yet to be expanded")
        # A coefficient may be left as an integral.
        formula, values = without_integrals(tree.rewrite(formula, _by_gamma), {}, budget, ())
        formula = tree.substitute(formula, {name: Node("ball", (), value) for name, value in values.items()})
        formula = with_arbitrary_constants(formula, self.variables)
        others = [other for text in self.also for other in self.read(text)]
        if (marks := self.compare(formula, others, "a verified answer", budget)).score:
            return marks
        truths = (self.read(text)[0] for text in (self.answer, *self.branches))
        marks = max((self._against(formula, truth, budget) for truth in truths), key=lambda each: each.score)
        trial, tolerance = Trial(formula, budget), tolerance_for(formula)
        if marks.score and (fault := trial.failed_condition(self.conditions, self.points(), tolerance)):
            return Marks(0.0, fault)
        return marks

    def _against(self, formula: Node, truth: Node, budget: Budget) -> Marks:
        terms = algebra.terms(truth)
        tolerances = self.tolerances or [tolerance_for(formula, truth)] * len(terms)
        for path in self.paths or ({self.variables[0]: "s"},):
            by_stage = [self._shares(formula, terms, path, stage, budget) for stage in self.stages]
            for place, tolerance in enumerate(tolerances):
                errors = [shares[place] for shares in by_stage]
                if not (max(errors) <= tolerance if self.is_fixed else vanishes(errors, tolerance)):
                    fault = "it is not of the order asked for" if place else "its leading order is wrong"
                    fault = "it differs from the verified answer" if self.is_fixed else fault
                    return Marks(0.0, f"{fault}: relative to term {place + 1}, the error is {shown(errors)}")
        return Marks(1.0, "it agrees with the verified answer in each term asked for")

    def _shares(
        self, formula: Node, terms: list[Node], path: Mapping[str, str], stage: float, budget: Budget
    ) -> list[float]:
        """The multiple of each term by which the formula differs from their sum."""
        basis = [*terms, tree.number(1)] if self.has_free_constant else terms
        steps = [stage * (1 + _SPREAD * place) for place in range(len(basis))]
        rows, differences = [], []
        for point in along(path, steps, self.points()[0], budget):
            with BallEvaluator(point, budget, PRECISION) as evaluate:
                rows.append([acb(evaluate(term)) for term in basis])
                differences.append([evaluate(formula) - sum(rows[-1][: len(terms)])])
        with BallEvaluator({}, budget, PRECISION):
            fit = acb_mat(rows).solve(acb_mat(differences), nonstop=True, algorithm="lu")
        return [size_of(share) for share in fit.entries()[: len(terms)]]


def _by_gamma(node: Node) -> Node:
    """A factorial is worked out only for small whole numbers."""
    if (node.op, node.value) == ("call", "factorial"):
        return tree.call("Gamma", tree.minus(node.args[0], tree.number(-1)))
    return node
