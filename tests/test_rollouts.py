"""A draft in a trace that was cut off earns nothing, and a finished reply keeps its reward."""

import pytest

from hardmath_lm_eval import compute_score, format_reward, reward

CHAT = [{"role": "user", "content": "Add 5 and 7."}]
REPLY = r"It is $\boxed{12}$."
DRAFT = f"{REPLY} Wait, let me check that"
WHOLE_SENTENCES = f"{REPLY} Seven and three make ten."


def in_a_chat(*texts, function=reward, **more):
    turns = [[{"role": "assistant", "content": text}] for text in texts]
    return function(turns, prompts=[CHAT] * len(texts), answer=[12] * len(texts), **more)


@pytest.mark.parametrize(
    "ending",
    [
        " Wait, let me check that",
        " Hmm, let me see.",
        "\n\nThe other way to get at this sum is 5 +",
        " But 5 +",
    ],
)
def test_a_response_that_breaks_off_is_undecided(ending):
    assert in_a_chat(REPLY + ending) == in_a_chat(REPLY + ending, function=format_reward) == [0]
    details = compute_score("any", REPLY + ending, "12", details=True)
    assert (details["score"], details["status"]) == (0, "undecided")


@pytest.mark.parametrize(
    "text",
    [
        r"\boxed{12}",
        r"We add the one to the other, and the answer is 12",
        r"So there are \boxed{12} apples left in the basket",
        f"{REPLY}\n\nHope this helps",
        f"{REPLY} Let me know if you have any other questions!",
        f"{REPLY}\n\nLet me check: five and seven do make twelve ✓",
        f"Hm.</think>{DRAFT}",
        WHOLE_SENTENCES,
    ],
)
def test_a_finished_reply_keeps_its_reward(text):
    assert in_a_chat(text) == [1] and compute_score("any", text, "12") == 1


def test_a_model_that_is_known_not_to_think_keeps_its_box():
    assert in_a_chat(DRAFT, trace_opened=False) == reward([DRAFT], [12], prompts=["Add."]) == [1]


def test_the_other_completions_show_the_trace():
    texts = [WHOLE_SENTENCES, f"Hm.</think>{REPLY}"]
    assert in_a_chat(*texts) == compute_score(solution_strs=texts, ground_truths=[12, 12]) == [0, 1]


def test_the_tokens_or_the_row_show_the_cut():
    ids = [[5, 0], [5, 6, 0], [5, 6, 7, 8]]
    assert in_a_chat(DRAFT, WHOLE_SENTENCES, WHOLE_SENTENCES, completion_ids=ids) == [1, 1, 0]
    assert in_a_chat(REPLY, DRAFT, finish_reason=["length", "stop"]) == [0, 1]
    assert compute_score("any", REPLY, "12", {"truncated": True}) == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("opening", "expected"), [("<think>", [0, 0, 0, 1]), ("", [1, 1, 0, 1])], ids=["opened", "not opened"]
)
def test_trls_trainer_shows_its_template_and_its_special_markers(opening, expected, tmp_path):
    import tiny_models
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    tokenizer = tiny_models.tokenizer(tiny_models.TURNS + opening)
    tokenizer.add_special_tokens({"additional_special_tokens": ["<think>", "</think>"]})
    rows = [{"prompt": CHAT, "answer": "12"}] * 4
    config = GRPOConfig(str(tmp_path), bf16=False, use_cpu=True)
    trainer = GRPOTrainer(
        tiny_models.model(), reward, config, train_dataset=Dataset.from_list(rows), processing_class=tokenizer
    )
    ids = tokenizer([REPLY, DRAFT, f"<think>{REPLY}", f"Hm.</think>{REPLY}<end>"]).input_ids
    texts = tokenizer.batch_decode(ids, skip_special_tokens=True)
    turns = [[{"role": "assistant", "content": text}] for text in texts]
    assert trainer._calculate_rewards(rows, [CHAT] * 4, turns, ids).flatten().tolist() == expected
