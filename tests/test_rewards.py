import json
import pickle
from functools import partial

import numpy
import pytest
from helpers import boxed, run
from hypothesis import given
from hypothesis import strategies as st

from hardmath_lm_eval import (
    UnknownQuestion,
    compute_score,
    format_reward,
    generate,
    pass_at_k,
    reward,
    strict_reward,
)
from hardmath_lm_eval.harness.tasks import prompt
from hardmath_lm_eval.util.errors import InputError


@pytest.fixture(scope="module")
def ode():
    return next(generate("ode", 1))


def series_only(ode):
    return boxed(ode["answer"].split(",")[0] + r"\right]")


def test_reward_takes_what_trl_passes():
    rewards = reward(
        prompts=["Halve 1.", "Halve 1."],
        completions=[boxed("0.5"), boxed("2")],
        completion_ids=[[1], [2]],
        solution=[r"Halving gives $\boxed{\frac12}$.", "1/2"],
        trainer_state=object(),
        log_metric=print,
    )
    assert rewards == [1.0, 0.0]


def test_reward_reads_the_last_assistant_turn_of_a_chat():
    chats = [
        [{"role": "assistant", "content": boxed("7")}],
        [{"role": "assistant", "content": boxed("3")}, {"role": "tool", "content": boxed("7")}],
        [{"role": "assistant", "content": [{"type": "text", "text": boxed("7")}]}],
        [{"role": "assistant", "content": None}],
    ]
    assert reward(chats, answer=[7] * 4) == [1.0, 0.0, 1.0, 0.0]


def test_a_faulty_gold_is_left_out():
    assert reward([boxed("1")] * 2, answer=[r"\frac{1}{", None]) == [None, None]


def test_hardmath_is_graded_from_the_prompt_with_partial_credit(ode):
    prompts = [[{"role": "user", "content": prompt(ode)}]] * 2
    assert reward([ode["solution"], series_only(ode)], prompts=prompts) == [1.0, 0.5]


def test_reward_without_a_gold_says_so():
    with pytest.raises(ValueError, match="needs a gold"):
        reward([boxed("1")])
    with pytest.raises(UnknownQuestion):
        reward([boxed("1")], prompts=["What is 1?"])


def test_compute_score_takes_what_verl_passes(ode):
    call = {"data_source": "any", "solution_str": boxed("1/2"), "extra_info": None}
    assert compute_score(**call, ground_truth="0.5") == 1.0
    assert compute_score(**call, ground_truth="0.6") == 0.0
    assert compute_score("hardmath", ode["solution"], ode["question"]) == 1.0
    assert compute_score("hardmath", ode["solution"], ode["answer"], {"question": ode["question"]}) == 1.0


def test_pass_at_k():
    assert pass_at_k(4, 1, 2) == pytest.approx(0.5)
    assert (pass_at_k(8, 0, 8), pass_at_k(8, 1, 8)) == (0, 1)
    with pytest.raises(ValueError, match="pass@5"):
        pass_at_k(4, 1, 5)


def test_grading_loads_no_heavy_library(ode):
    program = f"""
import sys, hardmath_lm_eval as h
assert h.grade(r"\\boxed{{2^{{1/2}}}}", r"\\sqrt2").correct
assert h.grade_hardmath({ode["solution"]!r}, {ode["question"]!r}).correct
print(sorted({{"torch", "datasets", "lm_eval"}} & set(sys.modules)))"""
    assert run("python", "-c", program).stdout == "[]\n"


def test_an_explicit_gold_wins_over_a_familiar_formula(ode):
    problem = r"Let $F(x) = \int_{0}^{1} t e^{x t} dt$. Find $F(0)$."
    assert reward([boxed("1/2"), boxed("e^x/x")], problem=[problem] * 2, answer=["0.5"] * 2) == [1.0, 0.0]
    assert compute_score("mine", boxed("1/2"), "0.5", {"problem": problem}) == 1.0
    assert reward([ode["solution"], boxed(7)], question=[ode["question"]] * 2, answer=[7, 7]) == [1.0, 0.0]


@pytest.mark.parametrize("more", ["Give the coefficients to two decimals.", "For example, write x = 1.5."])
def test_an_added_instruction_keeps_the_computed_truth(ode, more):
    for gold in ("", ode["answer"], ode["solution"]):
        assert compute_score("any", series_only(ode), gold, {"question": f"{ode['question']} {more}"}) == 0.5


def test_a_faulty_gold_warns_once(monkeypatch):
    monkeypatch.setattr("hardmath_lm_eval.rewards._warned", [])
    with pytest.warns(UserWarning, match="A gold is faulty") as seen:
        assert reward([boxed(1)] * 2, answer=[float("nan"), None]) == [None, None]
        assert compute_score("any", boxed(1), None, {"question": "What is 1?"}) == 0
    assert len(seen) == 1


def test_a_tolerance_is_a_number_or_a_column():
    assert reward([boxed("1/3")] * 2, answer=["0.333"] * 2, tolerance=[0.01, None]) == [1, 0]
    assert compute_score("any", boxed("1/3"), "0.333", tolerance=0.01) == 1


def test_the_strict_reward_is_full_marks_or_nothing(ode):
    completions = [ode["solution"], series_only(ode)]
    assert strict_reward(completions, question=[ode["question"]] * 2) == [1, 0]
    assert compute_score("any", completions[1], ode["question"], strict=True) == 0
    assert strict_reward([boxed(1)], answer=[None]) == [None]


@pytest.mark.parametrize(
    ("completion", "plain", "opened", "needed"),
    [
        (boxed(1), 1, 0, 0),
        (f"<think>a</think>{boxed(1)}", 1, 1, 1),
        (f"a</think>{boxed(1)}", 1, 1, 0),
        (f"<think>{boxed(1)}", 0, 0, 0),
        (f"<think>{boxed(1)}</think>So 1.", 0, 0, 0),
        (f"<think>a</think>b</think>{boxed(1)}", 0, 0, 0),
        (r"<think>a</think>\boxed{ }", 0, 0, 0),
        (r"<think>a</think>\boxed{1", 0, 0, 0),
        ([{"role": "assistant", "reasoning_content": "a", "content": boxed(1)}], 1, 1, 1),
        ([{"role": "assistant", "reasoning_content": boxed(1), "content": ""}], 0, 0, 0),
    ],
)
def test_the_format_reward(completion, plain, opened, needed):
    assert format_reward([completion]) == [plain] and format_reward([completion], needs_trace=True) == [
        needed
    ]
    assert format_reward([completion], prompts=["Add.<think>\n"], needs_trace=True) == [opened]
    assert reward([completion], answer=[1], trace_opened=True) >= [opened]


def test_rewards_pickle_and_have_names():
    for function in (reward, strict_reward, format_reward):
        again = pickle.loads(pickle.dumps(partial(function, trace_opened=True)))
        assert again([f"</think>{boxed(1)}"], answer=[1]) == [1] and again.func.__name__.endswith("reward")


_KEYS = st.sampled_from(["role", "content", "text", "reasoning_content"])
_PIECES = st.sampled_from(
    [r"\boxed{", "}", "<think>", "</think>", "^", "9", r"\epsilon", "[", ",", "x", "\ud800"]
)
_TEXTS = st.text() | st.lists(_PIECES).map("".join) | st.just("assistant")
_ANYTHING = st.recursive(
    _TEXTS | st.none() | st.floats() | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(_KEYS, inner),
    max_leaves=6,
)


@given(completion=_ANYTHING)
def test_no_completion_raises(ode, completion):
    for function in (reward, strict_reward, format_reward):
        scores = function([completion] * 2, problem=["Add.", ode["question"]], answer=["7", ""])
        assert set(scores) <= {0, 1}
    assert compute_score("any", completion, "7") in (0, 1)


def test_missing_columns_are_named():
    with pytest.raises(InputError, match="gold, answer, .* The dataset has: label, prompts"):
        reward([boxed(1)], label=[1], prompts=["What is 1?"], trainer_state=object())
    with pytest.raises(InputError, match="answer must be a list"):
        reward([boxed(1)] * 2, answer="12")


def test_a_verl_row_without_its_question_says_so(ode, monkeypatch):
    monkeypatch.setattr("hardmath_lm_eval.rewards._warned", [])
    with pytest.raises(InputError, match="has no question.* Its extra_info has: index"):
        compute_score("hardmath_ode", ode["solution"], ode["answer"], {"index": 3})
    with pytest.warns(UserWarning, match="has no question"):
        compute_score("mine", ode["solution"], ode["answer"])


def test_verls_batch_signature_and_the_details(ode):
    batch = {
        "data_sources": numpy.array(["hardmath", "gsm"], object),
        "solution_strs": [series_only(ode), "No idea."],
        "ground_truths": [ode["answer"], "7"],
        "extra_infos": numpy.array([{"problem": ode["question"]}, {}], object),
    }
    assert compute_score(**batch) == [0.5, 0]
    first, second = compute_score(**batch, details=True, strict=True)
    assert json.loads(first["parts"]) == {"small": 1, "large": 0} and "nothing offered" in first["reason"]
    assert (first["score"], first["status"], second["status"]) == (0, "partial", "no_answer")
    assert {name: type(cell) for name, cell in first.items()} == {
        name: type(cell) for name, cell in second.items()
    }
