import pytest
from helpers import boxed, hardmath, json_lines, model_server, reply, results_of, write_json_lines

from hardmath_lm_eval import compute_score, generate, grade, grade_hardmath, reward
from hardmath_lm_eval.answers.reading import traces
from hardmath_lm_eval.models.backends.base import before_stop


@pytest.mark.parametrize(("opening", "closing"), [*traces.MARKERS.items(), ("analysis", "assistantfinal")])
def test_only_what_follows_a_trace_counts(opening, closing):
    row = next(generate("nondim_numeric", 1))
    for grader, right in (
        (lambda text: grade(text, 7), boxed(7)),
        (lambda text: grade_hardmath(text, row["question"]), row["solution"]),
    ):
        assert grader(f"{opening}Try {boxed(9)}{closing}{right}").correct
        assert grader(f"{opening}Try {right}").status == "no_answer"
        assert grader(f"{opening}Try {right}{closing}I give up.").status == "no_answer"
    assert before_stop(f"{opening}A STOP b{closing}c STOP d", ["STOP"]) == f"{opening}A STOP b{closing}c "


K3_REPLY = "<|open|>response<|sep|>{}<|close|>response<|sep|><|close|>message<|sep|>"


@pytest.mark.parametrize(
    ("trace", "reply"),
    [
        (" to=self<|message|>{}<|eom|>", "<|start|>assistant to=user<|message|>{}<|eot|>"),
        ("<|content_thinking|>{}<|end_message|>", "<|message_model|><|content_text|>{}<|end_message|>"),
        ("<|open|>think<|sep|>{}", "<|close|>think<|sep|>" + K3_REPLY),
        ("<|open|>think<|sep|>{}", K3_REPLY),
    ],
)
def test_whole_turns_of_muse_inkling_and_kimi(trace, reply):
    assert grade(trace.format(boxed(7)), 7).status == "no_answer"
    for answer in (boxed(7), "The answer is 7", "7"):
        assert grade(trace.format(boxed(9)) + reply.format(answer), 7).correct


@pytest.mark.parametrize("opening", traces.MARKERS)
def test_a_prompt_that_opens_the_trace(opening):
    cut, whole = f"Try {boxed(7)}", f"Hm.{traces.MARKERS[opening]}{boxed(7)}"
    assert reward([cut, whole], answer=[7, 7], prompts=[f"Add.<|assistant|>{opening}\n"] * 2) == [0, 1]
    assert reward([cut, whole], answer=[7, 7], trace_opened=True) == [0, 1]
    assert [compute_score("any", text, 7, trace_opened=True) for text in (cut, whole)] == [0, 1]
    assert [grade(text, 7, trace_opened=True).score for text in (cut, whole)] == [0, 1]


def test_a_file_is_told_by_its_prompts_or_its_user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [{"gold": 7, "response": text} for text in (boxed(7), f"Hm.</think>{boxed(7)}")]
    write_json_lines(tmp_path / "bare.jsonl", rows)
    write_json_lines(tmp_path / "shown.jsonl", [row | {"prompt": "Add.<think>\n"} for row in rows])
    assert "add --trace-opened" in hardmath("grade", "bare.jsonl")
    for arguments in (("bare.jsonl", "--trace-opened"), ("shown.jsonl",)):
        hardmath("grade", *arguments, "--output", "out.jsonl")
        assert [row["status"] for row in json_lines("out.jsonl")] == ["no_answer", "right"]


@pytest.mark.parametrize(("flags", "acc"), [((), 0.5), (("--no-trace-opened",), 1)])
def test_a_server_shows_it_by_its_other_responses(tmp_path, flags, acc):
    source = write_json_lines(
        tmp_path / "mine.jsonl", [{"problem": p, "answer": 7} for p in ("Easy.", "Hard.")]
    )

    def respond(body, _):
        return reply(boxed(7), "length") if "Hard" in str(body) else f"Hm.</think>{boxed(7)}"

    with model_server(respond) as url:
        hardmath(
            "run", "--model", "m", "--base-url", url, "--tasks", source, "--output", tmp_path / "out", *flags
        )
    assert results_of(tmp_path / "out")["results"]["mine"]["acc,none"] == acc


@pytest.mark.parametrize(("flags", "acc"), [([], 0), (["--no-trace-opened"], 1), (["--no-thinking"], 1)])
def test_where_all_are_cut_off_a_model_that_thinks_was_still_thinking(tmp_path, flags, acc):
    source = write_json_lines(tmp_path / "mine.jsonl", [{"problem": "Hard.", "answer": 7}])
    with model_server(lambda *_: reply(f"Maybe {boxed(7)}. Wait", "length")) as url:
        model = "--model", "qwen3-8b", "--base-url", url, "--no-math-verify"
        hardmath("run", *model, "--tasks", source, "--output", tmp_path / "out", *flags)
    assert results_of(tmp_path / "out")["results"]["mine"]["acc,none"] == acc
