"""Random formulas equal their rewritings by SymPy, and differ from their near misses."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import flint
import pytest
import sympy as sp

from hardmath_lm_eval import grade, to_sympy
from hardmath_lm_eval.answers.latex import tree
from hardmath_lm_eval.answers.latex.evaluate import Evaluator
from hardmath_lm_eval.answers.latex.functions import _FUNCTIONS
from hardmath_lm_eval.answers.latex.limits import Budget

x, t, epsilon = sp.symbols("x t epsilon", positive=True)
FUNCTIONS = [sp.sin, sp.cos, sp.tan, sp.exp, sp.sinh, sp.cosh, sp.tanh, sp.sech, sp.atan, sp.erf, sp.erfc]
OF_POSITIVE = [sp.log, sp.sqrt, sp.cbrt, sp.gamma]
REWRITES = [
    sp.expand,
    sp.together,
    sp.expand_trig,
    sp.expand_func,
    sp.powsimp,
    sp.logcombine,
    sp.factor_terms,
    lambda formula: formula.rewrite(sp.erf),
    lambda formula: formula.rewrite([sp.sinh, sp.cosh, sp.tanh, sp.sech], sp.exp),
    lambda formula: formula.rewrite([sp.sin, sp.tan], sp.exp),
]


def positive(rng):
    term = sp.Rational(rng.randint(1, 5), rng.randint(1, 4)) * rng.choice([x, x, t, x**2, x * t, x / epsilon])
    return term + rng.choice([0, 0, 1, 2, t])


def formula(rng, depth):
    if not depth:
        return positive(rng) * rng.choice([1, 1, -1])
    match rng.randrange(6):
        case 0:
            return formula(rng, depth - 1) + formula(rng, depth - 1)
        case 1:
            return formula(rng, depth - 1) * formula(rng, depth - 1)
        case 2:
            return formula(rng, depth - 1) / (positive(rng) + formula(rng, depth - 1) ** 2)
        case 3:
            return rng.choice(OF_POSITIVE)(positive(rng)) * formula(rng, depth - 1)
    return rng.choice(FUNCTIONS)(formula(rng, depth - 1))


def near_miss(rng, right):
    small = rng.choice([sp.Rational(1, 10 ** rng.randint(1, 60)), sp.exp(-rng.randint(5, 900))])
    return rng.choice([right + small, right * (1 + small), right + small * x, right - small / t])


def status(answer, gold):
    answer, gold = (sp.latex(side, ln_notation=True) for side in (answer, gold))
    return grade(rf"\boxed{{{answer}}}", gold).status, answer, gold


def trials(seed, count):
    """The verdicts on a rewriting and on a near miss of each formula."""
    rng = random.Random(seed)
    while count:
        gold = formula(rng, rng.randint(1, 3))
        rewritings = (rewrite(gold) for rewrite in rng.sample(REWRITES, len(REWRITES)))
        if (right := next((other for other in rewritings if other != gold), None)) is not None:
            count -= 1
            yield status(right, gold), status(near_miss(rng, right), gold)


@pytest.mark.slow
def test_identities_are_accepted_and_near_misses_are_not():
    identities, near_misses = zip(*trials(seed=0, count=200), strict=True)
    assert [case for case in identities if case[0] not in ("right", "undecided")] == []
    assert Counter(case[0] for case in identities)["right"] >= 199
    assert [case for case in near_misses if case[0] == "right"] == []
    assert Counter(case[0] for case in near_misses)["wrong"] >= 190


CASES = Path(__file__).with_name("arithmetic_cases.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("case", [line for line in CASES if " ;; " in line])
def test_arithmetic_proves_refutes_or_leaves_undecided(case):
    expected, answer, gold, *problem = case.split(" ;; ")
    assert grade(rf"\boxed{{{answer}}}", gold, *problem).status == expected


@pytest.mark.parametrize(
    "name, count", [key for key in _FUNCTIONS if key[1] < 3 and key[0] not in ("gcd", "lcm")]
)
def test_each_function_has_the_value_that_sympy_gives_it(name, count):
    is_whole = name in ("factorial", "factorial2", "binomial")
    for value in (3, 8) if is_whole else (Fraction(3, 7), Fraction(-17, 7)):
        args = [value] if count == 1 else [value, -1] if name == "LambertW" else [2, value]
        node = tree.call(name, *map(tree.number, args))
        assert complex(Evaluator({}, Budget())(node)) == pytest.approx(complex(to_sympy(node).doit()))


def test_an_integral_becomes_sympys():
    assert to_sympy(r"\int_0^x 2s\,ds").doit() == sp.Symbol("x") ** 2


def test_threads_neither_see_nor_change_flints_precision(monkeypatch):
    monkeypatch.setattr(flint.ctx, "prec", 20)
    answers = [rf"\boxed{{\ln(e^{{{n}}})+e^{{-{100 * n}}}\sin {n % 2}}}" for n in range(1, 25)]
    with ThreadPoolExecutor(6) as pool:
        statuses = [verdict.status for verdict in pool.map(grade, answers, range(1, 25))]
    assert statuses == ["wrong", "right"] * 12
    assert flint.ctx.prec == 20
