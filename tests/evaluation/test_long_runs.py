"""Runs that grow, fail in part, are read while they go on, or are stopped."""

import os
import re
import runpy
import subprocess
import threading
import time
from pathlib import Path

import pytest
from helpers import BIN, CHECKOUT, boxed, hardmath, json_lines, model_server, reply, results_of, samples_of

from hardmath_lm_eval import open_run
from hardmath_lm_eval.answers.peer import MathVerify
from hardmath_lm_eval.evaluation.progress import Progress
from hardmath_lm_eval.runs import folder as run_folder
from hardmath_lm_eval.util.errors import InputError

NUMERIC = "hardmath_fresh_nondim_numeric"


@pytest.fixture(autouse=True)
def problems(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, start in (("a", 0), ("b", 10)):
        Path(f"{name}.csv").write_text(
            "problem,answer\n" + "".join(f"Echo {n}.,{n}\n" for n in range(start, start + 4))
        )


def echo(number):
    return boxed(number)


def run(respond, *flags, tasks="a.csv"):
    """Returns what was printed, and how many requests were made."""
    asked = []

    def answer(body, _):
        asked.append(body)
        return respond(int(re.search(r"\d+", body["messages"][-1]["content"])[0]))

    with model_server(answer) as url:
        command = (
            "run",
            "--model",
            "m",
            "--base-url",
            url,
            "--tasks",
            tasks,
            "--output",
            "out",
            "--no-math-verify",
        )
        return hardmath(*command, "--same-model", *flags), len(asked)


def test_a_run_grows_and_pays_only_for_what_is_new():
    assert run(echo, "--limit", 2, "--samples", 2, "--name", "step 100")[1] == 4
    assert run(echo, "--limit", 3, "--samples", 2)[1] == 2
    assert run(echo, "--samples", 3)[1] == 6
    assert run(echo, "--samples", 3, tasks="b.csv,a.csv")[1] == 12
    grown = open_run("out")
    assert (grown.name, len(grown.attempts), grown.scores["b"].value) == ("step 100", 24, 1)
    for flags, tasks in ((("--samples", 2), "a.csv,b.csv"), (("--samples", 3), "b.csv")):
        with pytest.raises(InputError, match="can only grow"):
            run(echo, *flags, tasks=tasks)


def test_a_greedy_run_is_not_mixed_with_samples():
    run(echo)
    with pytest.raises(InputError, match="greedy run has one response"):
        run(echo, "--samples", 2)


def failing(number):
    return (400, b"too long") if number == 1 else echo(number)


def test_failures_count_as_wrong_only_on_request_and_show_everywhere():
    with pytest.raises(InputError, match="1 of 4 requests failed(?s:.*)--allow-failures"):
        run(failing)
    assert "unfinished: it has 3 of 4" in hardmath("report", "out")
    printed, asked = run(failing, "--allow-failures")
    scores = results_of("out")["results"]["a"]
    assert (asked, scores["acc,none"], scores["failed,none"]) == (1, 0.75, 0.25)
    assert samples_of("out")[1]["resps"] == [[""]]
    for text in (
        printed,
        hardmath("report", "out"),
        hardmath("compare", "out", "out"),
        hardmath("grade", "out"),
    ):
        assert "failed" in text
    assert "HTTP 400" in json_lines("out.graded.jsonl")[1]["reason"]
    assert "failed" not in run(echo)[0] and open_run("out").scores["a"].value == 1


def test_a_run_with_failures_cannot_be_submitted():
    once = iter([(400, b"no")])
    run(lambda _: next(once, "No."), "--allow-failures", tasks=NUMERIC)
    with pytest.raises(InputError, match="requests failed"):
        hardmath("submit", "out")


def test_a_run_is_reported_while_it_goes_on_and_keeps_a_second_command_out():
    release = threading.Event()

    def slow(body, _):
        if "Echo 3" in str(body):
            release.wait(120)
        return boxed(0)

    with model_server(slow) as url:
        command = (
            "run",
            "--model",
            "m",
            "--base-url",
            url,
            "--tasks",
            "a.csv",
            "--output",
            "out",
            "--no-math-verify",
        )
        with subprocess.Popen(
            [BIN / "hardmath", *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as first:
            try:
                interim = Path("out/unfinished.jsonl")
                while first.poll() is None and not (
                    interim.exists() and interim.read_text().count("\n") == 3
                ):
                    time.sleep(0.1)
                assert "unfinished: it has 3 of 4 responses" in hardmath("report", "out")
                so_far = open_run("out")
                with pytest.raises(InputError, match="unfinished"):
                    hardmath("submit", "out")
                with pytest.raises(InputError, match="Another command is running"):
                    hardmath(*command)
            finally:
                release.set()
            printed, progress = first.communicate()
    assert list(so_far.texts()) == [boxed(0)] * 3 and open_run("out").finished
    assert progress.startswith("4 of 4 responses, score 0.250") and progress.count("\n") == 1
    assert printed.rstrip().endswith("hardmath report out")


def test_a_full_disk_keeps_the_earlier_results(monkeypatch):
    run(echo)
    before = {path.name: path.read_bytes() for path in Path("out").glob("*_20*")}

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(run_folder.os, "fsync", full)
    with pytest.raises(InputError, match="No space left.*Free some space"):
        run(echo)
    assert {path.name: path.read_bytes() for path in Path("out").glob("*_20*")} == before != {}


def test_only_arguments_that_are_known_to_be_harmless_are_saved():
    given = "api-key=AAAAAAAA,x-api-key=BBBBBBBB,api_token=CCCCCCCC,novel=DDDDDDDD,"
    given += "reasoning_effort=high,min_p=0.1"
    run(echo, "--model-args", given, "--metadata", "ticket=EEEEEEEE")
    saved = "".join(path.read_text() for path in Path("out").iterdir())
    assert not re.search(r"([A-E])\1{7}", saved) and '"high"' in saved and '"min_p": 0.1' in saved
    assert run(echo, "--model-args", given, "--metadata", "ticket=EEEEEEEE")[1] == 0


def test_many_cut_off_responses_are_warned_of():
    printed, _ = run(lambda number: reply("Hm", "length") if number else echo(number), "--max-tokens", 64)
    assert re.search("WARNING.*75% of a.*--continue 64", printed)
    assert "math_verify" not in printed


def test_a_larger_continue_pays_only_for_what_is_still_cut_off():
    needs = {0: 0, 1: 1, 2: 1, 3: 2}  # cuts before each ends

    def respond(number):
        needs[number] -= 1
        return reply("Hm", "length") if needs[number] >= 0 else echo(number)

    assert run(respond, "--max-tokens", 64, "--continue", 100)[1] == 7
    assert run(respond, "--max-tokens", 64, "--continue", 200)[1] == 1
    assert open_run("out").scores["a"].value == 1
    assert run(respond, "--max-tokens", 64, "--continue", 200)[1] == 0


@pytest.mark.parametrize(
    ("flag", "first", "second"),
    [
        ("--model-args", "extra=a", "extra=b"),
        ("--metadata", "seed=abc", "seed=xyz"),
        ("--metadata", "x=1", "x=1,size=3"),
        ("--metadata", "fresh_size=3", "fresh_size=2"),
    ],
)
def test_a_changed_text_or_a_smaller_size_is_another_run(flag, first, second):
    run(echo, flag, first)
    with pytest.raises(InputError, match="holds another run"):
        run(echo, flag, second)


def test_one_stop_text_in_a_task_file_is_not_split_into_letters():
    hardmath("tasks", "--export", "a.csv")
    task = Path("a.yaml")
    task.write_text(task.read_text() + 'generation_kwargs:\n  until: "Problem:"\n')
    with model_server(lambda body, _: echo(re.search(r"Echo (\d)", body["prompt"])[1])) as url:
        hardmath("run", "--model", "m", "--base-url", url, "--tasks", task, "--output", "out", "--no-chat")
    assert open_run("out").scores["a"].value == 1


def test_a_fault_in_grading_costs_no_response(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("hardmath_lm_eval.evaluation.live_grading.attempt_at", lambda *_: 1 / 0)
        run(lambda number: time.sleep(0.05) or echo(number), "--model-args", "num_concurrent=1")
    assert run(echo)[1] == 0


def test_an_unfinished_run_counts_a_response_once_when_its_trace_is_found_late():
    def respond(number):
        cut = reply(echo(2), "length")
        return {2: cut, 3: (400, b"no")}.get(number, f"Hm.</think>{echo(number)}")

    with pytest.raises(InputError, match="requests failed"):
        run(respond)
    assert sorted(one.verdict.score for one in open_run("out").attempts) == [0, 1, 1]


def test_math_verify_gets_only_the_visible_reply(monkeypatch):
    verify, sent = MathVerify(), []
    monkeypatch.setattr(verify, "ask", lambda response, gold: sent.append(response) or True)
    assert [verify(text, "1") for text in ("<think>long</think>1", "<think>1")] == [True, False]
    assert sent == ["1"]


def test_the_progress_line(monkeypatch):
    clock = iter([100.0, 110.0])
    monkeypatch.setattr(
        "hardmath_lm_eval.evaluation.progress.time", type("", (), {"monotonic": lambda: next(clock)})
    )
    progress = Progress(10)
    progress.start_clock()
    progress.generated(5000)
    progress.done, progress.graded, progress.points = 4, 4, 3
    assert str(progress) == "4 of 10 responses, score 0.750, 500 tokens/s, 0:01:00 left"


@pytest.mark.slow
def test_a_stopped_run_resumes_to_the_same_results(tmp_path):
    """One fault in a quick run of the tests, and each of the four in a full one."""
    chaos = runpy.run_path(str(CHECKOUT / "tests/chaos.py"))
    seeds = range(4) if os.environ.get("HARDMATH_REQUIRE_FILES") else [1]
    assert all(status != 0 for _, status in chaos["trials"](seeds, tmp_path))
