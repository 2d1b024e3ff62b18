"""Every verdict tells a program why it is what it is."""

import pytest
from helpers import boxed

from hardmath_lm_eval import Verdict, generate, grade, grade_hardmath
from hardmath_lm_eval.answers import Cause
from hardmath_lm_eval.grading import make_item


@pytest.mark.parametrize(
    ("response", "gold", "problem", "cause"),
    [
        (boxed("0.5"), "1/2", "", Cause.EQUAL),
        (boxed("x + 1"), "x", "", Cause.DIFFERS),
        (boxed(r"\text{Monday}"), r"\text{Tuesday}", "", Cause.OTHER_WORDS),
        (boxed(r"5 \text{ cm}"), r"5 \text{ km}", "", Cause.OTHER_UNIT),
        (r"\boxed{5} cm.", r"5 \text{ km}", "", Cause.OTHER_UNIT),
        (boxed(r"5 \text{ hours}"), "5", "How many minutes does it take?", Cause.UNASKED_UNIT),
        (boxed(r"\frac{2}{4}"), r"\frac{1}{2}", "Give the chance in lowest terms.", Cause.OTHER_FORM),
        (boxed(r"2 \text{ or } 3"), "2", "", Cause.SEVERAL_ANSWERS),
        (boxed("2^{10}"), "1024", "Compute $2^{10}$.", Cause.UNEVALUATED),
        (boxed("2 + ("), "2", "", Cause.UNREADABLE),
        (boxed("1/0"), "2", "", Cause.NO_VALUE),
        (boxed("(" * 50 + "x" + ")" * 50), "2", "", Cause.PAST_LIMIT),
        ("I do not know.", "2", "", Cause.NO_FINAL_ANSWER),
        ("<think>" + boxed("2"), "2", "", Cause.TRACE_OPEN),
        (boxed("2"), "", "", Cause.FAULTY_GOLD),
    ],
    ids=lambda value: value.value if isinstance(value, Cause) else "",
)
def test_an_exact_verdict_has_its_cause_and_stores_it(response, gold, problem, cause):
    verdict = grade(response, gold, problem)
    assert verdict.cause is cause
    assert Verdict.from_dict(verdict.as_dict()) == verdict


def test_a_familys_verdicts_have_their_causes():
    row = next(generate("nondim_numeric", 1))
    causes = {
        boxed(row["answer"]): Cause.EQUAL,
        boxed("123456"): Cause.DIFFERS,
        boxed(row["answer"] + ", 123456"): Cause.SEVERAL_ANSWERS,
        boxed(r"\text{something small}"): Cause.UNREADABLE,
        boxed("1/0"): Cause.NO_VALUE,
        "I do not know.": Cause.NO_FINAL_ANSWER,
        "<think>" + boxed(row["answer"]): Cause.TRACE_OPEN,
    }
    assert {response: grade_hardmath(response, row["question"]).cause for response in causes} == causes


def test_a_deep_verdict_names_the_decoy_and_work_that_is_left():
    tags = {"grader": "leading_term", "family": "double_laplace", "decoy": "3/x"}
    item = make_item("", "2/x^2", tags=tags)
    decoy = item.grade(boxed("3/x"))
    assert decoy.cause is Cause.DECOY and decoy.gave_decoy
    assert item.grade(boxed(r"\sum_{k=1}^{2} 1/x^2")).cause is Cause.UNEVALUATED
    assert make_item("", "?", tags=tags).grade(boxed("3/x")).cause is Cause.FAULTY_GOLD


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ("no answer: the reasoning trace is never closed, so the response was cut off", Cause.TRACE_OPEN),
        ("no answer: the request failed", Cause.REQUEST_FAILED),
        ("no answer: the response is empty", None),
    ],
)
def test_a_verdict_stored_without_a_cause_opens(reason, cause):
    stored = {"score": 0, "status": "no_answer", "answer": None, "reason": reason, "parts": {}}
    assert Verdict.from_dict(stored).cause is cause
