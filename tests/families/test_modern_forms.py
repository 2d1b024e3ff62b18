"""Responses as today's models write them."""

import pytest
from families.modern_forms import HERE, QUESTIONS, cases, generated_cases, generated_question
from helpers import json_lines

from hardmath_lm_eval import grade_hardmath
from hardmath_lm_eval.answers.reading.formulas.closing import read_answer
from hardmath_lm_eval.families import read_question


@pytest.mark.parametrize(("question", "response", "score"), list(cases()))
def test_form(question, response, score):
    verdict = grade_hardmath(response, question)
    is_right = verdict.score < 1 if score == "<1" else verdict.score == pytest.approx(float(score), abs=1e-4)
    assert is_right, verdict


@pytest.mark.parametrize(
    "case", json_lines(HERE.parent / "released/cases/modern_hardmath.jsonl"), ids=lambda case: case["id"]
)
def test_example(case):
    verdict = grade_hardmath(case["response"], case["question"])
    assert verdict.correct == case["full"], verdict
    assert case["score"] is None or verdict.score == pytest.approx(case["score"], abs=1e-4), verdict


@pytest.mark.parametrize(("family", "place", "response", "is_right"), list(generated_cases()))
def test_form_on_a_generated_question(family, place, response, is_right):
    question = generated_question(family, place)
    verdict = grade_hardmath(response, question)
    assert verdict.correct == is_right, verdict
    if verdict.answer:  # a vote sees only this text
        problem = read_question(question)
        assert read_answer(verdict.answer, problem.spec) == problem.candidates_in(response)[1]


def test_an_undefined_symbol_is_named():
    verdict = grade_hardmath(r"\boxed{A e^{1.458 x} / x}", QUESTIONS["END"])
    assert verdict.reason.endswith("the answer does not define A")


def test_the_answer_holds_what_stood_outside_the_box():
    response = r"For small $\epsilon$, $\boxed{A / \sqrt{\epsilon}}$, where $A = 0.594$."
    answer = grade_hardmath(response, QUESTIONS["INTEGRAL"]).answer
    assert answer == r"\text{small}: A / \sqrt{\epsilon}, \text{where } A = 0.594"
