"""What a run learns from a server's replies: whether the model thinks, its room, and what it refuses."""

import json
import re
from pathlib import Path

import pytest
from helpers import boxed, hardmath, json_lines, model_server, reply, results_of

from hardmath_lm_eval import open_run
from hardmath_lm_eval.util.errors import InputError

PROMPT_TOKENS = 11


@pytest.fixture(autouse=True)
def problems(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("problem,answer\n" + "".join(f"Echo {n}.,{n}\n" for n in range(4)))


def run(respond, *flags):
    """The limits that were asked for. `respond` is given the problem's number and the request."""
    limits = []

    def answer(body, _):
        limits.append(body["max_tokens"])
        return respond(int(re.search(r"Echo (\d+)", json.dumps(body))[1]), body)

    command = "run --model m --tasks a.csv --output out --no-math-verify --same-model".split()
    with model_server(answer) as url:
        hardmath(*command, "--base-url", url, "--model-args", "num_concurrent=1,max_retries=0", *flags)
    return limits


def scores():
    return [attempt.verdict.score for attempt in open_run("out").attempts]


def counted(text, ending, **usage):
    return reply(text, ending) | {"usage": {"prompt_tokens": 11, "completion_tokens": 7, **usage}}


# A reply's trace, its answer (None if it was cut off before), and how a kind of server shows the two.
THINKERS = {
    "apart": lambda trace, answer, ending: reply(answer, ending, reasoning_content=trace),
    "inline": lambda trace, answer, ending: reply(
        f"<think>{trace}" + (f"</think>{answer}" if answer else ""), ending
    ),
    "opened": lambda trace, answer, ending: reply(trace + (f"</think>{answer}" if answer else ""), ending),
    "hidden": lambda _, answer, ending: counted(answer or "So", ending, total_tokens=900),
}


def thinker(kind, needs=(9000,) * 4):
    def respond(number, body):
        is_cut = body["max_tokens"] < needs[number]
        return THINKERS[kind](
            boxed(number), None if is_cut else boxed(number), "length" if is_cut else "stop"
        )

    return respond


@pytest.mark.parametrize("kind", THINKERS)
def test_a_thinker_gets_its_limit_whatever_its_name(kind):
    limits = run(thinker(kind, needs=(9000, 9000, 9000, 40000)))
    assert limits.count(32768) == 4 and limits.count(4096) == (4 if kind == "opened" else 1)
    first = open_run("out")
    assert scores() == [1, 1, 1, 0] and first.settings["max_gen_toks"] == 32768
    assert run(thinker(kind)) == []
    assert (open_run("out").settings, scores()) == (first.settings, [1, 1, 1, 0])
    assert run(thinker(kind, needs=(40000,) * 4), "--continue", 10000) == [42768] and scores() == [1] * 4


def test_a_run_that_stopped_anywhere_resumes_to_the_same_result():
    model = thinker("opened", needs=(9000, 100, 9000, 100))
    run(model)
    whole, entries = open_run("out"), Path("out/journal-0.jsonl").read_text().splitlines(keepends=True)
    expected = list(whole.texts()), whole.settings
    for kept in range(1, len(entries)):
        Path("out/journal-0.jsonl").write_text("".join(entries[:kept]))
        assert len(run(model)) == len(entries) - kept
        assert (list(open_run("out").texts()), open_run("out").settings) == expected


def test_a_model_without_a_trace_keeps_its_limit_and_its_cut_off_answer():
    assert run(lambda number, _: reply(boxed(number), "stop" if number else "length")) == [4096] * 4
    assert scores() == [1] * 4


def test_a_stray_closing_does_not_undo_the_answers_to_prompts_that_are_seen_to_open_no_trace():
    texts = [f"Hm.</think>{boxed(0)}", boxed(1), boxed(2), boxed(3)]
    ending = lambda number: "length" if number == 3 else "stop"  # noqa: E731
    run(lambda n, _: {"choices": [{"text": texts[n], "finish_reason": ending(n)}]}, "--no-chat")
    assert scores() == [1, 1, 1, 0]


def test_a_cut_off_answer_is_undecided_where_nothing_shows_whether_a_trace_was_open():
    assert run(thinker("opened"), "--max-tokens", 64) == [64] * 4
    hardmath("grade", "out")
    assert {attempt.verdict.status for attempt in open_run("out").attempts} == {"undecided"}
    assert {row["status"] for row in json_lines("out.graded.jsonl")} == {"undecided"}
    assert run(thinker("opened"), "--max-tokens", 64, "--no-trace-opened") == [] and scores() == [1] * 4


@pytest.mark.parametrize(
    ("most", "complaint", "fitted"),
    [
        (32768 - PROMPT_TOKENS, "'max_tokens' is too large: {}. The maximum context length is 32768.", 32704),
        (3000 - PROMPT_TOKENS, "It exceeds the model's maximum context length of 3000 tokens.", 2944),
        (8192, "Invalid max_tokens value {}, the valid range of max_tokens is [1, 8192]", 8192),
    ],
)
def test_the_default_is_fitted_to_the_server(most, complaint, fitted):
    def respond(number, body):
        if body["max_tokens"] > most:
            return 400, json.dumps({"error": {"message": complaint.format(body["max_tokens"])}}).encode()
        return thinker("apart", needs=(2900, fitted, fitted, 40000))(number, body)

    run(respond)
    assert scores() == [1, 1, 1, 0] and open_run("out").settings["max_gen_toks"] == fitted
    assert run(respond) == run(respond, "--continue", 100) == []


def test_what_was_refused_is_recorded_also_by_a_repeated_run():
    def respond(number, body):
        refused = body.keys() & {"temperature", "seed", "random_seed"}
        return (400, f"Unsupported parameter: {min(refused)}".encode()) if refused else boxed(number)

    for _ in range(2):
        run(respond)
        assert results_of("out")["hardmath"]["refused"] == ["seed", "temperature"]
        assert not open_run("out").settings.keys() & {"temperature", "seed"}
        assert "refused seed, temperature" in hardmath("report", "out")


def test_a_wrong_parser_leaves_nothing_behind_and_one_slip_is_no_answer():
    with pytest.raises(InputError, match="reasoning parser"):
        run(lambda number, _: reply(None, reasoning=boxed(number)))
    run(lambda number, _: reply(boxed(number) if number > 1 else None, reasoning=boxed(number)))
    assert scores() == [0, 0, 1, 1]


@pytest.mark.parametrize("is_same", [True, False])
def test_samples_that_are_all_the_same_are_noted(is_same):
    run(lambda number, body: boxed(number if is_same or number else body["seed"]), "--samples", 2)
    assert ("All samples of every problem" in hardmath("report", "out")) == is_same
