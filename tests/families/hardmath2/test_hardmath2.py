import pytest

from hardmath_lm_eval import grade
from hardmath_lm_eval.benchmarks import hardmath2, prompts
from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.families.hardmath2 import checker_for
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
