"""`hardmath run` and `hardmath judge` against a stand-in server that misbehaves."""

import json
import time
from collections import Counter

import pytest
from helpers import boxed, hardmath, json_lines, model_server, reply, results_of, samples_of, write_json_lines

from hardmath_lm_eval import load
from hardmath_lm_eval.util.errors import InputError

TASK = "hardmath_fresh_nondim_numeric"
KEY = "sk-not-a-real-key-0123456789"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def row_of(body):
    asked = body["messages"][-1]["content"] if "messages" in body else body["prompt"]
    return next(
        row for row in load("hardmath", "fresh", "nondim_numeric", size=4) if row["question"] in asked
    )


def solver(body, headers):
    return row_of(body)["solution"]


def run(url, *flags, arguments=""):
    options = ("--metadata", "size=4", "--model-args", f"retry_wait=0,{arguments}", "--output", "out")
    hardmath("run", "--model", "org/model", "--base-url", url, "--tasks", TASK, *options, *flags)
    return results_of("out")["results"][TASK]


def test_every_kind_of_failure_is_retried_and_no_key_is_stored(tmp_path, capfd):
    tries = Counter()

    def flaky(body, headers):
        assert headers["Authorization"] == f"Bearer {KEY}"
        tries[name := row_of(body)["id"]] += 1
        if tries[name] == 1:
            time.sleep(3)
        failures = [
            (200, b""),
            (429, b"slow down"),
            (500, KEY.encode()),
            (200, b"<html>"),
            reply(""),
            {"choices": []},
        ]
        return failures[tries[name] - 1] if tries[name] <= len(failures) else f"{KEY} {solver(body, headers)}"

    with model_server(flaky) as url:
        assert run(url, arguments="timeout=2,max_retries=12")["acc,none"] == 1
    assert min(tries.values()) >= 7
    assert KEY not in "".join(path.read_text() for path in (tmp_path / "out").iterdir()) + str(
        capfd.readouterr()
    )
    recorded = results_of("out")["hardmath"]
    assert (
        recorded["versions"]["lm_eval"]
        and recorded["data_digests"][TASK]
        and recorded["settings"]["seed"] == 0
    )
    assert samples_of("out")[0]["generations"] == [
        {"finish_reason": "stop", "prompt_tokens": 11, "completion_tokens": 7}
    ]


def test_a_failed_request_is_never_scored_and_only_it_is_repeated(tmp_path):
    asked = []
    first = load("hardmath", "fresh", "nondim_numeric", size=4)[0]["id"]

    def fails_at_first(body, headers):
        asked.append(row_of(body)["id"])
        return (
            (503, KEY.encode()) if asked[-1] == first and asked.count(first) <= 3 else solver(body, headers)
        )

    with model_server(fails_at_first) as url:
        with pytest.raises(
            InputError, match=r"1 of 4 requests failed(.|\n)*HTTP 503: \[key\], after 3 tries"
        ):
            run(url, arguments="max_retries=2")
        assert not list(tmp_path.rglob("results_*"))
        assert run(url)["acc,none"] == 1
        assert run(url)["acc,none"] == 1
    assert len(asked) == 7


def test_the_server_may_come_from_the_environment(monkeypatch):
    with model_server(solver) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        hardmath(
            "run",
            "--model",
            "m",
            "--backend",
            "api",
            "--tasks",
            TASK,
            "--metadata",
            "size=4",
            "--output",
            "out",
        )
    assert results_of("out")["results"][TASK]["acc,none"] == 1


def test_a_refused_key_stops_at_once():
    with model_server(lambda *_: (401, KEY[:12].encode())) as url, pytest.raises(InputError) as error:
        run(url)
    assert "OPENAI_API_KEY" in str(error.value) and KEY[:12] not in str(error.value)


def test_samples_have_their_own_seeds_and_vote():
    seeds = {}

    def right_three_times_in_four(body, headers):
        assert body["temperature"] == 0.7
        seen = seeds.setdefault(row_of(body)["id"], [])
        seen.append(body["seed"])
        return boxed("-1/7") if seen[0] == body["seed"] else solver(body, headers)

    with model_server(right_three_times_in_four) as url:
        scores = run(url, "--samples", 4)
    assert [len(set(found)) for found in seeds.values()] == [4] * 4
    assert (scores["acc,none"], scores["maj@4,none"], scores["pass@2,none"]) == (0.75, 1, 1)


def test_a_cut_off_trace_is_no_answer_until_it_is_continued():
    def thinker(body, headers):
        solution = solver(body, headers)
        if body["max_tokens"] == 4096:
            return reply("", "length", reasoning_content=solution)
        return reply(solution, reasoning_content="Hmm.\n\nProblem:\n" + boxed(0))

    with model_server(thinker) as url:
        cut = run(url, "--max-tokens", 4096)
        continued = run(url, "--max-tokens", 4096, "--continue", 100)
    assert (cut["cut_off,none"], cut["no_answer,none"]) == (1, 1)
    assert (continued["cut_off,none"], continued["acc,none"]) == (0, 1)


def test_system_prompt_shots_prompt_file_and_further_arguments(tmp_path):
    (tmp_path / "prompt.txt").write_bytes(
        "Solve \\frac{a}{b}:\r\n{problem}\r\n{instruction}\r\n".encode("utf-8-sig")
    )
    bodies = []
    with model_server(lambda body, headers: bodies.append(body) or solver(body, headers)) as url:
        run(url, "--system", "Be brief.", "--shots", 2, "--prompt-file", "prompt.txt", arguments="top_k=5")
    assert [turn["role"] for turn in bodies[0]["messages"]] == ["system", *["user", "assistant"] * 2, "user"]
    assert all(turn["content"].startswith("Solve \\frac{a}{b}:\nWe") for turn in bodies[0]["messages"][1::2])
    assert bodies[0]["top_k"] == 5 and bodies[0]["messages"][:-1] == bodies[1]["messages"][:-1]


def test_a_base_model_is_stopped_at_its_next_problem():
    with model_server(lambda body, headers: solver(body, headers) + "\n\nProblem:\nMore. " + boxed(0)) as url:
        assert run(url, "--no-chat")["acc,none"] == 1


def test_identical_greedy_prompts_are_asked_once(tmp_path):
    rows = [{"id": name, "problem": "Add 1 and 1.", "gold": 2, "response": boxed(2)} for name in "ab"]
    asked = []
    with model_server(lambda body, _: asked.append(body) or boxed(1)) as url:
        hardmath(
            "judge", write_json_lines(tmp_path / "two.jsonl", rows), "--model", "judge", "--base-url", url
        )
    assert len(asked) == 1 and len(json_lines("two.judged/opinions.jsonl")) == 2


def test_the_judge_lists_disagreements_and_changes_nothing(tmp_path):
    with model_server(solver) as url:
        run(url)
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    marks = dict(
        zip((row["doc"]["id"] for row in samples_of("out")), ("1", r"\frac12", "7", "1.0"), strict=True)
    )

    def judge(body, headers):
        assert (
            "Ignore the sign" in json.dumps(body) and row_of(body)["answer"] in body["messages"][0]["content"]
        )
        return boxed(marks[row_of(body)["id"]])

    with model_server(judge) as url:
        printed = hardmath("judge", "out", "--model", "judge", "--base-url", url)
    opinions = json_lines("out.judged/opinions.jsonl")
    assert [(row["judge_score"], row["disagrees"]) for row in opinions] == [
        (1, False),
        (0.5, True),
        (None, False),
        (1, False),
    ]
    assert opinions[1]["id"] in printed and "disagrees on 1 and gave no mark on 1" in printed
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before
