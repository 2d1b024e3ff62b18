import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from hardmath_lm_eval import answer_check, equivalent, grade, majority, to_sympy
from hardmath_lm_eval.answers import Unreadable

x = sp.Symbol("x")


def test_a_verdict_explains_itself():
    verdict = grade(r"\boxed{3}", "4")
    assert (verdict.score, verdict.answer, verdict.status, bool(verdict)) == (0, "3", "wrong", False)
    assert "expected 4" in verdict.as_dict()["reason"]
    assert grade(r"\boxed{4}", "4").status == "right"
    assert grade("I give up.", "4").status == grade(None, "4").status == "no_answer"


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        (7, "7"),
        (np.int64(7), "7"),
        (0.1, r"\frac1{10}"),
        (np.float64(2.5), "5/2"),
        (1e-7, "10^{-7}"),
        (1e22, "10^{22}"),
        ("2e-05", "0.00002"),
        (10**200, "10^{200}"),
        (Fraction(-2, 3), r"-\frac23"),
        (Decimal("1.40"), "1.4"),
        (float("inf"), r"\infty"),
        (r"$\frac12$", "0.5"),
        (r"$$\frac12$$", "0.5"),
        (r"Hence $\boxed{\frac12}$.", "0.5"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_kinds_of_gold(gold, answer):
    assert grade(rf"\boxed{{{answer}}}", gold).correct
    assert not grade(r"\boxed{3}", gold).correct


@pytest.mark.parametrize("gold", ["", "  ", "$$", None, [1, 2], r"\frac{1}{", "3 +", "1/0", "1+" * 9000])
@pytest.mark.parametrize("response", [r"\boxed{1}", "No idea."])
def test_a_bad_gold_is_the_golds_fault(gold, response):
    verdict = grade(response, gold)
    assert (verdict.status, verdict.correct) == ("bad_gold", False)


def test_a_response_must_be_text():
    with pytest.raises(TypeError, match="must be text"):
        grade(7, "7")


@pytest.mark.parametrize(
    ("problem", "answer", "truth", "kind", "correct"),
    [
        ("", "0.5", r"First $\boxed{3}$ rows. So the share is $\boxed{\frac12}$.", "original", True),
        ("", "3", r"First $\boxed{3}$ rows. So the share is $\boxed{\frac12}$.", "original", False),
        ("Find all roots.", "5,2", r"One is $\boxed{2}$. The other is $\boxed{5}$.", "original", True),
        ("Find all roots.", "5", r"One is $\boxed{2}$. The other is $\boxed{5}$.", "original", False),
        ("", "4", "4", "original", True),
        ("", "4", "A solution with no box.", "original", False),
        ("", "4.0", 4, "perturb", True),
        ("", r"\frac75", 1.4, "perturb", True),
        ("", r"\sqrt8", r"2\sqrt2", "perturb", True),
        ("", "5", 4, "perturb", False),
    ],
)
def test_answer_check(problem, answer, truth, kind, correct):
    assert answer_check(problem, rf"\boxed{{{answer}}}", truth, kind) is correct


def test_answer_check_names_its_dataset_types():
    with pytest.raises(ValueError, match='"original" or "perturb"'):
        answer_check("", r"\boxed{1}", 1, "hard")


def test_equivalence_holds_both_ways_or_not_at_all():
    assert equivalent("1/2", "0.5") and equivalent(r"\foo", r"\foo")
    assert not equivalent("1/2", "0.6") and not equivalent(r"\foo", "1") and not equivalent("", "1")
    assert grade(r"\boxed{7(x+3)}", "7x+21", "Factor it.") and equivalent("7(x+3)", "7x+21")
    assert not equivalent("7(x+3)", "7x+21", "Factor it.") and not equivalent("7x+21", "7(x+3)", "Factor it.")


@pytest.mark.parametrize(
    ("answers", "winner"),
    [
        (["3", "1/2", "3", "0.5", r"\frac24"], 1),
        (["1", "2", "2", "1"], 0),
        ([None, None, "4"], 2),
        ([r"\foo", "1", r"\foo"], 0),
        ([None], None),
        ([], None),
    ],
)
def test_majority(answers, winner):
    assert majority(answers) == winner


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"2\frac12", sp.Rational(5, 2)),
        (r"\sqrt8+i", 2 * sp.sqrt(2) + sp.I),
        (r"\sqrt[3]{-8}", -2),
        (r"\cos60^\circ", sp.Rational(1, 2)),
        (r"\binom52+3!", 16),
        (r"\sum_{i=1}^4 i", 10),
        (r"x^2-\ln x", x**2 - sp.log(x)),
        (r"35\%", sp.Rational(7, 20)),
        (r"5\text{ cm}", 5),
        ("101_2", 5),
        ("(1,2)", sp.Tuple(1, 2)),
        (r"\pm2", sp.FiniteSet(-2, 2)),
        (r"[1,\infty)", sp.Interval(1, sp.oo)),
        (r"(0,1)\cup[2,3]", sp.Interval.open(0, 1) | sp.Interval(2, 3)),
        (r"\mathbb R\setminus\{0\}", sp.S.Reals - sp.FiniteSet(0)),
        (r"\text{no solution}", sp.S.EmptySet),
        ("x<2", x < 2),
        ("1<x<2", (sp.Lt(1, x)) & (x < 2)),
        (r"x=\pm2", sp.Eq(x, 2) | sp.Eq(x, -2)),
        ("2x=3", sp.Eq(2 * x, 3)),
        (r"\begin{pmatrix}1&2\\3&4\end{pmatrix}", sp.ImmutableMatrix([[1, 2], [3, 4]])),
        (r"\text{east}", sp.core.symbol.Str("east")),
    ],
    ids=str,
)
def test_to_sympy(text, expected):
    converted = to_sympy(text)
    assert converted == expected or converted.doit() == expected


def test_sympys_own_methods_work_on_what_is_converted():
    assert to_sympy("2,1") == sp.FiniteSet(1, 2) and 2 in to_sympy("2,1")
    assert sp.And.make_args(to_sympy("1<x<2")) == {sp.Lt(1, x), x < 2}
    assert sp.Union.make_args(to_sympy(r"[0,1]\cup[2,3]")) == {sp.Interval(0, 1), sp.Interval(2, 3)}
    assert to_sympy("2x+1").is_commutative


def test_a_member_that_sympy_cannot_sort_is_held_until_doit():
    held = to_sympy("2^{20000},2^{20001},x")
    assert str(held).count("Held(...)") == 2 and held == to_sympy("x,2^{20001},2^{20000}")
    assert held.doit() == pickle.loads(pickle.dumps(held)).doit() == sp.FiniteSet(2**20000, 2**20001, x)
    assert isinstance(to_sympy(r"[0\cdot\infty,1]\cup[2,3]"), sp.Union)


@pytest.mark.parametrize("text", [r"\foo", "1+", "(1,2)^2", r"\mathbb R\pm3", r"1\cup2"])
def test_to_sympy_refuses_what_it_cannot_read(text):
    with pytest.raises(Unreadable):
        to_sympy(text)


@pytest.mark.parametrize(
    ("answer", "gold", "correct"),
    [
        (r"\frac23", "0.667", True),
        ("101", "100", True),
        ("101.1", "100", False),
        (r"\sqrt2\text{ m}", 1.41, True),
        (r"(\pi, e)", "(3.14, 2.72)", True),
        (r"\frac{x}{3}", "0.333x", True),
        (r"6.63\times10^{-34}", "6.626e-34", True),
        (r"6.63\times10^{-33}", "6.626e-34", False),
        ("0.001", "0", False),
    ],
)
def test_a_tolerance_is_relative_and_off_by_default(answer, gold, correct):
    assert grade(rf"\boxed{{{answer}}}", gold, tolerance=0.01).correct == correct
    assert not grade(rf"\boxed{{{answer}}}", gold).correct


@pytest.mark.parametrize("tolerance", [-0.1, 1, "0.01", float("nan")])
def test_a_tolerance_is_a_share(tolerance):
    with pytest.raises(ValueError, match="0.01 for 1%"):
        grade("1", "1", tolerance=tolerance)


@pytest.mark.parametrize("gold", [None, float("nan"), "", " ", [], ["1", "2"]])
def test_a_missing_gold_is_the_golds_fault(gold):
    assert grade(r"\boxed{NaN}", gold).fault == "gold"


@pytest.mark.parametrize(
    "pair",
    [
        ("0.5", r"\frac12"),
        (r"25\%", r"\frac14"),
        (r"90^\circ", r"\frac\pi2"),
        ("x=3", r"3\text{ cm}"),
        ("(x+1)^2", "x^2+2x+1"),
        (r"1\pm\sqrt2", r"1-\sqrt2, 1+\sqrt2"),
        ("[1,2)", r"1\le x<2"),
        ("2x+4y=6", "x+2y-3=0"),
        ("y=2x+1", "2x-y+1=0"),
        (r"\text{Monday}", "monday"),
        (r"\text{(B)}", "B"),
        (r"\text{The total is } 84", "84"),
        (r"k\pi", r"n\pi"),
    ],
)
def test_equal_answers_vote_together(pair):
    assert majority(["777", *pair]) == 1


def test_an_option_votes_with_its_value():
    assert majority(["7", "7", "B", "12", "(B) 12"], "Which? (A) 7 (B) 12 (C) 15") == 2


@pytest.mark.parametrize(
    "pattern",
    [
        "x<Ky",
        "x+Ky<3",
        r"K+\infty",
        r"(K,\infty)",
        "1.000000000000K",
        r"\sqrt2+K\cdot10^{-20}",
        "10^{60}+K",
        "e^{1K00}",
        "1:2:K",
    ],
)
def test_a_vote_compares_few_of_many_distinct_answers(pattern, monkeypatch):
    compared = []
    monkeypatch.setattr(
        "hardmath_lm_eval.answers.exact.voting.equivalent", lambda *pair: compared.append(pair)
    )
    assert majority([pattern.replace("K", str(k)) for k in range(11, 75)]) == 0
    assert len(compared) < 64
