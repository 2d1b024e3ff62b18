import pytest

from hardmath_lm_eval import grade
from hardmath_lm_eval.benchmarks import hardmath2, prompts
from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.families.hardmath2 import checker_for
from hardmath_lm_eval.families.hardmath2.checker import repaired
from hardmath_lm_eval.grading import hardmath2_checker
from hardmath_lm_eval.rewards import compute_score, reward


@pytest.fixture(scope="module")
def rows(sources_folder):
    return hardmath2.rows()


def test_each_question_is_recognised_as_published_as_repaired_and_in_a_prompt(rows):
    assert len(rows) == 215
    for row in rows:
        assert (row["question"] != row["published_question"]) == bool(row["erratum"]), row["id"]
        for text in (row["question"], row["published_question"], prompts.prompt_for(item_of(row))):
            assert hardmath2_checker(text).answer == checker_for(row["id"]).answer, row["id"]


def test_a_question_that_is_only_an_example_is_not_recognised(rows):
    assert hardmath2_checker(f"Problem: {rows[0]['question']} Solution: ... Problem: What is 1 + 1?") is None


def test_grade_and_the_rewards_use_the_problems_rule(rows):
    row = rows[28]
    right, wrong = r"\boxed{y = \frac{8}{(1+x)^3} - 7e^{-x/\varepsilon}}", r"\boxed{y = \frac{8}{(1+x)^3}}"
    question, key = row["published_question"], row["published_key"]
    assert [grade(response, key, question).score for response in (right, wrong)] == [1, 0]
    assert reward([right, wrong], [key] * 2, prompts=[question] * 2) == [1, 0]
    assert compute_score("hardmath2", right, row["answer"], {"question": question}) == 1
    assert [hardmath2.key_score(response, row) for response in (right, wrong)] == [1, 0]


def test_a_question_that_an_erratum_mends_still_says_that_it_was_ill_posed(rows):
    row = next(row for row in rows if row["id"] == "hardmath2/nonlinear_pde/42")
    assert row["erratum"] and row["ill_posed_as_published"] and not row["ill_posed"]
    assert all(row["ill_posed"] or row["erratum"] for row in rows if row["ill_posed_as_published"])


@pytest.mark.slow
def test_a_key_is_called_faulty_if_it_fails_and_then_our_answer_does_not_equal_it(rows):
    for row in (row for row in rows if not row["ill_posed"]):
        checker, is_faulty = checker_for(row["id"]), row["key_status"] == "faulty"
        key = repaired(row["published_key"], checker.key_errata)
        assert checker.grade(key).status == ("wrong" if is_faulty else "right"), row["id"]
        if is_faulty:
            assert not hardmath2.key_score(rf"\boxed{{{row['answer']}}}", row), row["id"]
        else:
            assert hardmath2.key_score(key, row), row["id"]


def test_a_place_that_is_named_after_the_box_is_no_rival():
    reply = r"\boxed{y(x) = e^{(x-1)/\epsilon}} The outer solution is 0, but a layer lies near x = 1."
    assert checker_for("hardmath2/boundary_layers/81").grade(reply).correct


def test_a_constant_is_compared_with_the_key_of_a_problem_that_has_no_equation():
    assert checker_for("hardmath2/nonlinear_pde/20").grade_by_key(r"\boxed{-1}", "u = x").status == "wrong"
