"""HARDMath's published keys: their text, the truth that they claim, and what is wrong with them."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import Any

from ..answers.latex.evaluate import Evaluator
from ..answers.latex.limits import Budget
from ..answers.latex.tree import Node
from ..answers.reading.boxed import boxes
from ..answers.reading.formulas.candidates import Candidate
from ..answers.reading.formulas.closing import read_candidates
from ..answers.reading.formulas.spec import AnswerSpec
from ..families import Problem, read_question
from ..families.grading import grade_against, ill_posed_reason
from ..families.numerics.asymptotics import LARGE, SMALL, Formula, is_near, leading_term, series
from ..families.published import laplace
from ..families.published.integral import Integral, Law
from ..families.published.nondim import NondimNumeric
from ..families.published.ode import Ode
from ..families.published.ode.rule import OdeTruth, singularities
from ..families.published.root_corrections import RootCorrections
from ..families.published.roots import Roots
from ..families.published.roots.rule import POINTS, Root, series_along

# The examples can be checked on paper. docs/hardmath.md has those of the commonest defects.
DEFECTS = {
    "wrong_value": "the key is not the truth",
    # In mini/103, epsilon is 5 (1/8)^7.
    "rounds_to_zero": "the key is rounded to 0.00",
    "wrong_series": "the small-x key is not the Taylor series",
    # In full/a54ea8bf0001d7e2, the first term that the equation decides is x^5/24.
    "short_series": "the small-x key stops at a cubic term that vanishes",
    "wrong_blow_up_form": "the large-x key has the wrong exponent or amplitude",
    # In full/f55edb5094b3bee2, integration gives 0.118 and the key has 0.11.
    "wrong_blow_up_point": "the key's blow-up point is more than 2% off",
    "pole_before_blow_up": "a coefficient has a pole before any blow-up, so the key's point is undetermined",
    # The full set swaps the small and middle regimes, as in full/2a5805c65f3808a0.
    "wrong_small_regime": "the key for small epsilon is wrong",
    "wrong_middle_regime": "the key for intermediate epsilon is wrong",
    "wrong_large_regime": "the key for large epsilon is wrong",
    # Keys of order 2 have plain numbers, so full/0e54463477f23851 lacks its term (2/9) epsilon^(1/3).
    "wrong_corrections": "the key's corrections are not the roots' series",
}
_CORRECTED_ROOT = re.compile(
    r"valid for (small|large) \$\\epsilon\$\}|underline\{Root [\d.]+: \$(.+?)\$\}"
    r"|boxed\{ ?\\delta \\approx(.+?)\.?\} \\\]",
    re.DOTALL,
)
_PLUS = r" + \displaystyle "  # between a root and its correction
_STEPS = 10**7


def published_key(problem: Problem[Any], solution: str) -> str:
    """Take the answer that the published solution ends on. The files' answer columns are less complete.

    Corrected roots are spread over the solution; they are gathered, one a line.
    """
    if isinstance(problem, RootCorrections):
        lines, regime, root = [], "", ""
        for new_regime, new_root, correction in _CORRECTED_ROOT.findall(solution):
            regime, root = new_regime or regime, new_root or root
            if correction:
                lines.append(f"{regime}: {root}{_PLUS}{' '.join(correction.split())}")
        return "\n".join(lines)
    last, *earlier = (box.content for box in islice(boxes(solution), 2))
    if isinstance(problem, Roots):
        return rf"\text{{small}}: {last}, \text{{large}}: {earlier[0]}"
    return last.strip("[]")


def _formula(candidate: Candidate, variable: str) -> Formula:
    return Formula(candidate.formula or Node("label"), variable, Budget(_STEPS), real_roots=variable == "x")


def _candidates(key: str, regimes: int = 1, as_lists: bool = False) -> list[Candidate]:
    return read_candidates(rf"\boxed{{{key}}}", AnswerSpec(parts=regimes, as_lists=as_lists))[1]


def _roots(problem: Roots, key: str) -> dict[str, list[Root]]:
    if problem.order:
        lines = [line.split(": ", 1) for line in key.splitlines()]
        entries = [
            (regime, _candidates(text.partition(_PLUS)[0])[0], _candidates(text)[0]) for regime, text in lines
        ]
    else:
        entries = [
            (str(candidate.label), candidate, candidate) for candidate in _candidates(key, 2, as_lists=True)
        ]
    by_regime: dict[str, list[Root]] = {regime: [] for regime in problem.regimes}
    for regime, leading, whole in entries:
        if term := leading_term(_formula(leading, "epsilon"), POINTS[regime]):
            exponent = Fraction(term.exponent).limit_denominator(problem.n)
            step = next(
                (root.step for root in problem.truth[regime] if root.exponent == exponent), Fraction(1)
            )
            root = Root(exponent, step, (term.coefficient,))
            later = series_along(_formula(whole, "epsilon"), root, problem.order) if problem.order else None
            # A correction that swamps its root has no series; then only the leading term can be matched.
            if later and is_near(later[0], term.coefficient, 1e-3):
                root = root._replace(series=tuple(later))
            by_regime[regime].append(root)
    return by_regime


def _ode(problem: Ode, candidates: list[Candidate]) -> OdeTruth:
    truth = problem.truth
    if problem.asks_small:
        coefficients = series(_formula(candidates[0], "x"), 3) or [math.nan] * 4
        truth = replace(truth, series=[round(value.real, 12) for value in coefficients])
    large = candidates[-1].formula
    terms = singularities(large, Budget(_STEPS)) if large else []
    if not terms:
        return replace(truth, amplitude=math.nan)
    term, point = terms[0]
    amplitude = abs(term.coefficient) if truth.sign_is_free else term.coefficient.real
    return replace(
        truth, exponent=Fraction(term.exponent).limit_denominator(12), amplitude=amplitude, point=point
    )


def _integral(problem: Integral, candidates: list[Candidate]) -> dict[str, Law]:
    laws = {}
    for regime, candidate in zip(("small", "middle", "large"), candidates, strict=True):
        if regime in problem.truth:
            term = leading_term(_formula(candidate, "epsilon"), SMALL if regime == "small" else LARGE)
            coefficient, exponent = (term.coefficient.real, term.exponent) if term else (math.nan, math.nan)
            # A key is a height times a width; our rule centres on the exact term above it.
            ours = problem.truth[regime]
            shape = 1 if regime == "large" or ours.logarithmic else 1 / (1.02 - ours.tolerance)
            laws[regime] = Law(coefficient * shape, exponent, ours.tolerance)
    return laws


@lru_cache(maxsize=2048)
def key_truth(question: str, key: str) -> Any:
    """Put the key in the form of the family's truth, so that the same rule can grade against it."""
    problem = read_question(question)
    if isinstance(problem, Roots):
        return _roots(problem, key)
    candidates = _candidates(key, len(problem.regimes))
    if isinstance(problem, Ode):
        return _ode(problem, candidates)
    if isinstance(problem, Integral):
        return _integral(problem, candidates)
    if isinstance(problem, laplace.Laplace):
        peak = laplace.fit(_formula(candidates[0], "x")) or laplace.Peak(math.nan, math.nan, math.inf)
        return peak._replace(gap=problem.truth.gap, interior=problem.truth.interior)
    if isinstance(problem, NondimNumeric):
        return abs(float(Evaluator({}, Budget())(candidates[0].formula or Node("label"))))
    return candidates[0].formula


def key_score(response: str, question: str, key: str) -> float:
    """Score with the published key as the truth. An ill-posed question gets 0, as it does for `score`."""
    if ill_posed_reason(question):
        return 0.0
    return grade_against(response, read_question(question), key_truth(question, key)).score


def defects(question: str, key: str) -> list[str]:
    """List where the key is further from our truth than its own rounding explains. See DEFECTS."""
    problem = read_question(question)
    truth, claimed = problem.truth, key_truth(question, key)
    if isinstance(problem, Ode):
        series_pairs = zip(claimed.series, truth.series, strict=False)
        agrees = all(is_near(theirs, float(ours), 1e-6) for theirs, ours in series_pairs)
        sign = abs if truth.sign_is_free else float
        has_defect = {
            "wrong_series": not agrees,
            "short_series": agrees and len(claimed.series) < len(truth.series),
            "wrong_blow_up_form": claimed.exponent != truth.exponent
            or not is_near(sign(claimed.amplitude), sign(truth.amplitude), 0.02),
            "wrong_blow_up_point": bool(truth.point and claimed.point)
            and abs(claimed.point - truth.point) > max(0.02 * truth.point, 0.005),
            "pole_before_blow_up": truth.point is None,
        }
    elif isinstance(problem, Integral):
        has_defect = {
            f"wrong_{regime}_regime": _is_off(claimed[regime], law) for regime, law in truth.items()
        }
    elif isinstance(problem, Roots):
        has_defect = {f"wrong_{r}_regime": not _covers(claimed[r], truth[r], 1) for r in truth}
        has_defect["wrong_corrections"] = bool(problem.order) and not all(
            _covers(claimed[regime], truth[regime], problem.order + 1) for regime in truth
        )
    elif isinstance(problem, laplace.Laplace):
        rounding = 0.0051 * math.sqrt(math.pi)  # two decimals, before a factor sqrt(pi)
        has_defect = {
            "wrong_value": abs(claimed.rate - truth.rate) > 0.0051
            or not abs(claimed.decay - truth.decay) < 0.01
            or not abs(claimed.amplitude - truth.amplitude) <= rounding,
        }
        if has_defect["wrong_value"] and math.isinf(claimed.rate) and abs(truth.amplitude) < 0.005:
            has_defect = {"rounds_to_zero": True}
    elif claimed == 0:
        has_defect = {"rounds_to_zero" if truth < 0.005 else "wrong_value": True}
    else:
        has_defect = {"wrong_value": not grade_against(rf"\boxed{{{key}}}", problem, truth).correct}
    return [name for name, holds in has_defect.items() if holds]


def _covers(claimed: list[Root], roots: list[Root], terms: int) -> bool:
    """Tell whether the key has every root, right in its first so many terms."""
    return len(claimed) == len(roots) and all(
        any(
            other.exponent == root.exponent
            and len(other.series) >= terms
            and all(is_near(a, b, 0.01) for a, b in zip(other.series[:terms], root.series, strict=False))
            for other in claimed
        )
        for root in roots
    )


def _is_off(claimed: Law, law: Law) -> bool:
    """Tell whether the key is off by more than its rounding to two or four decimals explains."""
    places = 2 if abs(claimed.exponent * 100 - round(claimed.exponent * 100)) < 1e-6 else 4
    exponent_is_off = law.logarithmic or abs(claimed.exponent - law.exponent) > 0.51 * 10**-places
    return exponent_is_off or not is_near(claimed.coefficient, law.coefficient, law.tolerance)
