"""Worked examples, and random problems against numerics that see only what is printed."""

import random
from fractions import Fraction

import pytest

from hardmath_lm_eval.answers.latex.evaluate import Evaluator
from hardmath_lm_eval.answers.latex.limits import Budget
from hardmath_lm_eval.families.deep import DEEP_FAMILIES, double_laplace, resonance
from hardmath_lm_eval.families.deep import degenerate_laplace as laplace
from hardmath_lm_eval.families.deep.boundary_layer import Equation
from hardmath_lm_eval.families.deep.mellin_sum import divisors, harmonics, periodic
from hardmath_lm_eval.families.deep.problem import AGREEMENT, first_found
from hardmath_lm_eval.families.deep.special import PLAIN
from hardmath_lm_eval.families.numerics.formulas import read_formula


def _divisor_example():
    kernel = next(one for one in divisors.KERNELS if one.text == r"-\ln(1 - e^{-u})")
    series = divisors.Series(PLAIN, 3, 1), divisors.Series(PLAIN, 3, 0)
    return divisors.divisors(divisors.Divisors(kernel, *series, 1, -1))


def _harmonic_example():
    a = harmonics.mixed([(0, 1, -1), (0, 3, 0, -3)], -1)
    b = harmonics.mixed([(-4, 2, 2), (4, -2, 0, 0, -2)], 1)
    return harmonics.divisor_form(a, 3, b._replace(table=tuple(entry + 1 for entry in b.table)), 1, 1)


# How each is built, a piece of its question, and its answer as it was worked out apart from this code.
EXAMPLES = [
    (
        lambda: laplace.skewed([(1, -2)], [(8, -3), (7, -2)]),
        r"\ln(1 - 2 t) \exp\left(-x (e^{-2 t} - 1 - \sin(-2 t))",
        r"\frac{\sqrt{3}}{9} \Gamma(3/4) x^{-3/4}",
    ),
    (
        lambda: laplace.fold(2, 3, 6, 4, -1, [-2, 1]),
        "(4 - 42 t^{-1} + 60 t^{-2} - 18 t^{-3})",
        r"-\frac{2^{3/4} \sqrt{3} \Gamma(3/4)}{24} x^{-3/4}",
    ),
    (
        lambda: laplace.moving(1, "(u e^{u})", r"(\ln(1 + u))", 1, 3, 4, 2, 2, 2),
        r"t^{2} (8 x t^4 - 6)^2",
        r"\frac{225}{2} \sqrt{\pi} e^5 x^{-3/2} e^{-4 \sqrt{3 x}}",
    ),
    (
        lambda: double_laplace.mixed(((2, 10, 0), (1, 3, 2), (2, 1, 4), (3, 0, 7)), 2, 1),
        "2 s^{10} + s^{3} t^{2} + 2 s t^{4} + 3 t^{7}",
        r"\frac{\ln x}{20 x}",
    ),
    (
        lambda: double_laplace.cancelled(((2, 7, 0), (2, 1, 1), (1, 0, 8)), 1, 2, (2, 7, 1)),
        "-12 s^{7} t - s t^{2} + 4 t^{9}",
        r"2^{1/7} \Gamma(6/7) x^{-20/7} / 28",
    ),
    (
        lambda: double_laplace.curved(((3, 10, 0), (4, 3, 2), (2, 0, 4)), 5, 3, 1, 3),
        "-s^{14} + 3 s^{11} t - 3 s^{8} t^{2} + s^{5} t^{3}",
        r"\frac{\ln x}{576 x^2}",
    ),
    (lambda: periodic.periodic((0, -1, 1), 1, 3, "1 + e^{-u}"), "$-1, 1, 0$", r"-\frac{5}{18} x"),
    (_divisor_example, "$1, 1, -2$", r"\frac{1}{3} \ln^2(1/x)"),
    (
        _harmonic_example,
        "$1, 3, -3, 1, 7, -5, 3, 3, -5, 7, 1, -3, 3, 1, 1$",
        r"\frac{12}{625} (5 - \sqrt{5}) \pi^5 x^{-5} e^{-\pi^2/(5 x)}",
    ),
    (
        lambda: Equation(2, 1, 3, 0, Fraction(1, 2), 1, (-1, 1), (1, -3), False, -1).pair(),
        r"(-2 x^{2} - 6 x) y' + (-x + 3) y",
        r"-\frac{3^{7/4} \Gamma(-1/4)}{2 \sqrt{\pi}} \epsilon^{-3/4} e^{-7/(3 \epsilon)}",
    ),
    (
        lambda: Equation(2, 1, 2, 0, Fraction(2), -1, (-1, 1), (3, 2), True).pair(),
        r"(2 x^{2} - 4 x) y' + (-6 x + 8) y",
        r"4 \sqrt{2/\pi} \epsilon^{-5/2} e^{-4/(3 \epsilon)}",
    ),
    (
        lambda: Equation(1, 1, 2, 0, Fraction(0), 2, (-2, 4), (3, -2), True, -1).pair(),
        r"(-x^{2} - 2 x) y' + (-2 x) y",
        r"-\frac{1024}{9 \pi} \epsilon^{-4} e^{-4/(3 \epsilon)}",
    ),
    (lambda: resonance.backward(5, [(1, 1, -3), (4, 2, 3), (6, 2, 2)]), "25/4", r"\frac{5}{4} \epsilon^3"),
    (lambda: resonance.cancelling(3, [(1, 1, 2), (2, 1, 3), (4, 1, 6)]), "9/4", r"\frac{11}{5} \epsilon^3"),
    (lambda: resonance.cancelling(3, [(1, 1, 2), (4, 2, -1)]), "9/4", r"\frac{3}{160} \epsilon^5"),
    (lambda: resonance.coexistence(4, 1, -1, (6, 6, 1)), "$d = 4$", r"\frac{6}{25} \epsilon^8"),
]


@pytest.mark.parametrize(("build", "printed", "expected"), EXAMPLES, ids=[one[2] for one in EXAMPLES])
def test_a_worked_example(build, printed, expected):
    problem, answer, _, _ = build().deep
    assert printed in problem.question()
    ours = problem.term(answer.latex(problem.rule.limit))
    assert problem.rule.fault(ours, problem.term(expected), tolerance=1e-12) == ""
    assert problem.check(expected).error < AGREEMENT


def test_the_decoys_of_the_worked_examples():
    pairs = [build() for build, _, _ in (EXAMPLES[-4], EXAMPLES[-2])]
    assert [pair.deep.decoy.constant.rational for pair in pairs] == [Fraction(9, 4), Fraction(11, 80)]


def drawn(family, depth, seed=0):
    rng = random.Random(seed)
    return first_found(lambda: DEEP_FAMILIES[family].draw(rng, depth))


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("family", DEEP_FAMILIES)
def test_numerics_agree_with_the_answer_and_the_twins_and_not_with_the_decoy(family, depth):
    deep, twin = drawn(family, depth)
    limit = deep.problem.rule.limit
    assert twin.answer == twin.decoy
    assert all(one.problem.check(one.answer.latex(limit)).error < AGREEMENT for one in (deep, twin))
    assert "standard" in deep.working and "fails" in deep.working
    if deep.decoy.constant.rational:
        term, sizes = (deep.problem.term(one.latex(limit)) for one in (deep.decoy, deep.answer))
        assert abs(deep.problem.ratios(term, deep.problem.sizes(sizes)[-1:])[0] - 1) > 0.02


def test_a_claimed_cancellation_is_not_taken_on_trust():
    problem, answer, _, _ = EXAMPLES[4][0]().deep
    more = ((1, 1, 2),)
    spoiled = double_laplace.DoubleLaplace(problem.amplitude + more, problem.phase, 40, problem.null + more)
    assert spoiled.check(answer.latex(problem.rule.limit)).error > 0.5


def test_a_double_integral_prints_the_polynomials_that_are_integrated():
    problem = drawn("double_laplace", 3).deep.problem
    text = problem.statement().partition(r"\exp\left(-x")[2].partition(r"\right)")[0]
    value = Evaluator({"s": 2, "t": 101}, Budget())(read_formula(text))
    assert value == sum(c * 2**m * 101**n for c, m, n in problem.phase)
