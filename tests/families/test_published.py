"""Our reading and grading against the independent audit and the model-labelled responses."""

import json
from collections import Counter
from fractions import Fraction

import pytest

from hardmath_lm_eval import generate, grade_hardmath
from hardmath_lm_eval.benchmarks import hardmath
from hardmath_lm_eval.families import read_question
from hardmath_lm_eval.families.generation import split_of
from hardmath_lm_eval.families.grading import ill_posed_reason
from hardmath_lm_eval.families.published.integral import height_times_width


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def compare_ode(problem, audit):
    truth = problem.truth
    assert problem.taylor(7) == [Fraction(value) for value in audit["taylor"]]
    assert problem.balance.power == audit["k"]
    if "xstar" in audit:
        assert truth.point == pytest.approx(audit["xstar"], rel=1e-5)
        assert (truth.exponent, truth.amplitude) == pytest.approx((audit["p"], audit["alpha"]))
    else:
        assert truth.point is None
        assert truth.pole == pytest.approx(min(place for place, _ in audit["poles"]), abs=1e-4)


def compare_integral(problem, audit):
    assert (problem.length, [list(term) for term in problem.terms]) == (audit["L"], audit["terms"])
    for regime, (degree, value), shape in (
        ("small", audit["terms"][0], audit["C_small"]),
        ("middle", audit["terms"][-1], audit["C_mid"]),
    ):
        law = problem.truth.get(regime, problem.truth["small"])
        assert law[:2] == pytest.approx((shape * height_times_width(degree, value), 1 / degree - 1))


def test_our_truth_agrees_with_the_audit(sources_folder, responses_folder):
    rows = hardmath.published_rows("mini") + hardmath.published_rows("word")
    audited = lines(responses_folder / "hardmath_audit.jsonl")
    assert len(rows) == len(audited) == 406
    for row, entry in zip(rows, audited, strict=True):
        problem, audit = read_question(row["question"]), entry["params"]
        match entry["kind"]:
            case "nondim_symbolic":
                assert (problem.n, problem.m, problem.multiples) == (audit["n1"], audit["n2"], (1, 1, 1))
            case "nondim_numeric":
                assert problem.truth == pytest.approx(abs(audit["eps"]))
            case "roots":
                assert (problem.n, problem.m, problem.a) == (audit["n"], audit["m"], 1)
                assert (problem.b, problem.c) == (audit["s2"], audit["s3"])
            case "integral_laplace":
                assert problem.truth[:3] == pytest.approx((audit["A"], audit["p"], audit["rate"]), rel=1e-6)
            case "integral_traditional":
                compare_integral(problem, audit)
            case _:
                compare_ode(problem, audit)


def test_the_full_set_is_read(sources_folder):
    questions = [row["question"] for row in hardmath.published_rows("full")]
    families = [read_question(question).family for question in questions]
    assert len(families) == 853
    ill_posed = Counter(family for family, q in zip(families, questions, strict=True) if ill_posed_reason(q))
    assert ill_posed == {"nondim_numeric": 136, "ode": 28}


def test_no_split_holds_a_published_problem(sources_folder):
    for name in ("mini", "word", "full"):
        assert not any(split_of(read_question(row["question"])) for row in hardmath.published_rows(name))


def test_scores_agree_with_the_labels(responses_folder):
    rows = lines(responses_folder / "hardmath_scored.jsonl")
    assert len(rows) == 284
    scores = {row["id"]: round(grade_hardmath(row["response"], row["question"]).score, 4) for row in rows}
    # Labelled 0.5 for its rate, but it is the integrand pasted at one end, which earns nothing.
    pasted = {"laplace_integral/gpt4/1shot/358": 0}
    assert scores == {row["id"]: row["score"] for row in rows} | pasted


def test_the_papers_earlier_wording_is_read(responses_folder):
    rows = lines(responses_folder / "hardmath_paper.jsonl")
    assert len(rows) == 6517
    assert [row["id"] for row in rows if ill_posed_reason(row["question"])] == []


@pytest.mark.parametrize("family", ["nondim_numeric", "roots", "integral", "laplace"])
def test_only_a_refuted_answer_is_wrong(family):
    question = next(generate(family, 1))["question"]
    variable = {"laplace": "x", "nondim_numeric": "99"}.get(family, r"\epsilon")
    assert grade_hardmath(rf"\boxed{{e^{{e^{{e^{{{variable}}}}}}}}}", question).status == "undecided"
    assert grade_hardmath(rf"\boxed{{1234 \cdot {variable}^7}}", question).status == "wrong"
