"""For every published problem, and generated ones: our answer scores 1, and cheap imitations do not."""

from functools import cache

import pytest

from hardmath_lm_eval import generate, grade_hardmath
from hardmath_lm_eval.benchmarks import hardmath
from hardmath_lm_eval.families import FAMILIES, read_question
from hardmath_lm_eval.families.grading import grade_against, ill_posed_reason
from hardmath_lm_eval.families.numerics.formulas import complex_decimal, decimal
from hardmath_lm_eval.families.problem import LEVELS


@cache
def published():
    rows = [row for name in ("mini", "word", "full") for row in hardmath.published_rows(name)]
    return [q for q in dict.fromkeys(row["question"] for row in rows) if not ill_posed_reason(q)]


@cache
def generated(family):
    return [row["question"] for level in LEVELS for row in generate(family, 8, 5, level=level)]


@pytest.fixture(
    params=[pytest.param(f"published {family}", marks=pytest.mark.slow) for family in FAMILIES]
    + [f"generated {family}" for family in FAMILIES]
)
def problems(request):
    """Pairs of a problem and a function that scores a boxed answer to it."""
    kind, family = request.param.split()
    if kind == "published":
        request.getfixturevalue("sources_folder")
    questions = published() if kind == "published" else generated(family)
    pairs = [
        (problem, lambda answer, question=question: grade_hardmath(rf"\boxed{{{answer}}}", question).score)
        for question in questions
        if (problem := read_question(question)).family == family
    ]
    assert pairs
    return pairs


def by_regime(problem):
    """Our answer's formulas, as a list for each regime."""
    candidates = problem.candidates_in(rf"\boxed{{{problem.answer()}}}")[1]
    each = len(candidates) // len(problem.regimes)
    return [
        [candidate.text for candidate in candidates[at : at + each]] for at in range(0, len(candidates), each)
    ]


def written(lists):
    return ", ".join(f"[{', '.join(formulas)}]" for formulas in lists)


def test_our_answer_scores_one_also_at_three_figures(problems):
    for problem, score in problems:
        assert score(problem.answer()) == score(problem.answer(3)) == 1, problem
        assert score(written(by_regime(problem))) == 1, problem


def test_a_verdict_has_parts_if_the_family_says_so(problems):
    for problem, _ in problems:
        parts = grade_against(rf"\boxed{{{problem.answer()}}}", problem, problem.truth).parts
        assert tuple(parts) == (problem.regimes if problem.scored_by_regime else ()), problem


def test_our_answer_agrees_with_numerics(problems):
    for problem, _ in problems:
        checks = problem.checks()
        # Where a coefficient's pole comes first, there is no blow-up to measure.
        assert len(checks) == len(problem.regimes) - (problem.family == "ode" and not problem.truth.point)
        for check in checks:
            # A published integral's range may be too short for its middle regime to set in fully.
            assert check.error < (0.05 if check.regime == "middle" else 0.03), (problem, check)


def test_constants_fail(problems):
    for problem, score in problems:
        assert score("0") == score("C") == 0, problem
        if problem.family.startswith("root"):
            assert score("[1, -1, i, -i]") <= 0.4, problem  # 4 of 5 roots, in one regime
        elif problem.family == "nondim_numeric":
            assert score("1") == score("[1, -1, i, -i]") == (abs(problem.truth - 1) <= 0.01), problem
        else:
            assert score("1") == score("[1, -1, i, -i]") == 0, problem


def test_swapped_regimes_fail(problems):
    for problem, score in problems:
        if len(problem.regimes) > 1:
            small, *_, large = (written([formulas]) for formulas in by_regime(problem))
            assert score(rf"\text{{large}}: {small}, \text{{small}}: {large}") == 0, problem


def test_the_restated_question_fails(problems):
    for problem, score in problems:
        assert score(problem.statement().partition(r"\[")[2].partition(r"\]")[0]) == 0, problem


def test_a_flood_of_guesses_fails(problems):
    for problem, score in problems:
        flood = [[f"{k} ({f})" for k in (2, 1, 3) for f in formulas] for formulas in by_regime(problem)]
        # One guess in three is right. Where one formula is asked for, the worst counts.
        expected = 1 / 3 if problem.scored_by_regime else 0.5 if problem.family == "laplace" else 0
        assert score(written(flood)) == pytest.approx(expected), problem


def test_a_right_value_with_the_wrong_scaling_fails(problems):
    """Each formula is bent by a factor that is 1 where it was checked, or replaced by its value there."""
    for problem, score in problems:
        if problem.family == "nondim_numeric":
            assert score(f"10 ({by_regime(problem)[0][0]})") == 0, problem
            continue
        checks = [check for regime in problem.regimes if (check := problem.probe(regime))]
        bent = [
            [rf"({formula}) \sqrt{{{unit_factor(problem, check)}}}" for formula in formulas]
            for formulas, check in zip(by_regime(problem), checks, strict=False)
        ]
        # Where Laplace's rate is 0, the half mark needs a falling power of x.
        keeps_half = problem.family == "laplace" and (problem.truth.rate or problem.truth.decay > 0.5)
        assert score(written(bent)) == (0.5 if keeps_half else 0), problem
        values = [[complex_decimal(complex(check.numerical))] for check in checks]
        allowed = 0.25 if "root" in problem.family else 0
        assert score(written(values)) <= allowed, problem


def unit_factor(problem, check):
    if problem.family == "ode" and check.regime == "large":
        point = decimal(problem.truth.point, 4)
        return f"({point} - x) / ({decimal(problem.truth.point - check.point)})"
    letter = problem.letters[0] if problem.variable == "scale" else problem.variable
    return f"{letter} / ({decimal(check.point)})"
