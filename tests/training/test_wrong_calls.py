"""Calls that would otherwise be rewarded wrongly, or ignored in part."""

import pytest
from helpers import boxed

from hardmath_lm_eval import compute_score, format_reward, generate, grade, reward, training_set
from hardmath_lm_eval.families.deep import DEEP_FAMILIES
from hardmath_lm_eval.util.errors import InputError


def test_a_trace_that_a_chat_opened_must_be_closed():
    prompts = [[{"role": "user", "content": "Go."}, {"role": "assistant", "content": "<think>\n"}]] * 2
    completions = [boxed(1), f"Hm.</think>{boxed(1)}"]
    assert (
        reward(completions, ["1", "1"], prompts=prompts)
        == format_reward(completions, prompts=prompts)
        == [0, 1]
    )


def test_empty_reasoning_closes_no_trace():
    completion = [{"role": "assistant", "content": f"maybe {boxed(1)} but wait", "reasoning_content": ""}]
    assert reward([completion], ["1"], trace_opened=True) == [0]


def test_a_response_under_another_name_is_an_error():
    with pytest.raises(TypeError, match="solution_str"):
        compute_score(data_source="x", response=boxed(1), ground_truth="1")


@pytest.mark.parametrize("lost", ["grader", "family"])
def test_a_deep_row_without_its_question_needs_its_columns(lost):
    (row,) = generate("resonance", 1, depth=1)
    with pytest.raises(InputError, match="its columns grader and family"):
        reward([row["solution"]], **{name: [row[name]] for name in row.keys() - {lost, "question"}})


@pytest.mark.parametrize("family", DEEP_FAMILIES)
def test_a_deep_row_is_known_by_its_question(family):
    (row,) = generate(family, 1, depth=1)
    near, far = (boxed(rf"{factor} \cdot ({row['answer']})") for factor in (1.001, 1.1))
    assert reward([near, far], problem=[row["question"]] * 2, answer=[row["answer"]] * 2) == [1, 0]
    assert [grade(text, row["answer"], row["question"]).status for text in (near, far)] == [
        "right",
        "wrong",
    ]
    assert compute_score(f"hardmath_{family}", near, row["answer"], {"problem": row["question"]}) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"depths": 2}, "deep families"),
        ({"families": "resonance", "levels": "hard"}, "neither"),
        ({"levels": 1}, "no level"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        training_set(1, **options)
