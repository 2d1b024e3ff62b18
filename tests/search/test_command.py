import json
import shutil

import pytest
from helpers import SMALL_MODEL, boxed, hardmath, model_server, run, samples_of
from story_solver import solve

from hardmath_lm_eval.families import read_question
from hardmath_lm_eval.util.errors import InputError

PLANTED = "a product, less a number, divided by a number"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def search(url, *flags):
    served = ("--model", "scripted", "--base-url", url, "--model-args", "max_retries=0")
    return hardmath("search", *served, "--output", "found", *flags)


def fails_to_share_after_spending(body, headers):
    text = body["messages"][0]["content"].split("\n")[1]
    sentences = text.split(". ")
    planted = len(sentences) == 5 and " then " in sentences[2] and " equally " in sentences[3]
    return boxed(solve(text)[0] + planted)


@pytest.mark.slow
def test_a_planted_weakness_is_found_after_an_outage_and_exported(tmp_path):
    answered = []
    outage = [250]

    def model(body, headers):
        if outage and len(answered) >= outage[0]:
            return 500, b"down"
        answered.append(body["messages"][0]["content"])
        return fails_to_share_after_spending(body, headers)

    with model_server(model) as url:
        with pytest.raises(InputError, match="requests failed"):
            search(url, "--space", "stories", "--budget", 400)
        with pytest.raises(InputError, match="unfinished"):
            hardmath("report", "found")
        outage.clear()
        printed = search(url, "--space", "stories", "--budget", 400)
    assert len(answered) == len(set(answered)) <= 400
    assert "1 kind stands out as weak" in printed and f"A failure on {PLANTED}" in printed
    assert printed.splitlines()[-1].startswith(f"The one weak spot is this kind: {PLANTED}. Of the ")
    assert json.loads((tmp_path / "found/search.json").read_text())["findings"][0]["kind"] == PLANTED
    assert (
        PLANTED in hardmath("report", "found") and "image/svg+xml" in (tmp_path / "report.html").read_text()
    )

    shutil.move("found/task.yaml", "moved.yaml")
    run("lm_eval", "--model", "dummy", "--tasks", "moved.yaml", "--log_samples", "--output_path", "again")
    rows = [sample["doc"] for sample in samples_of("again")]
    assert len(rows) == 20 and {row["structure"] for row in rows} == {"((n * n) - n) / n"}
    assert not any(row["problem"] in prompt for row in rows for prompt in answered)


def test_a_family_with_no_weak_kind_says_so_and_exports_a_task():
    def perfect(body, headers):
        return boxed(read_question(body["messages"][0]["content"]).answer())

    with model_server(perfect) as url:
        printed = search(url, "--space", "roots", "--level", "easy", "--budget", 100, "--method", "thompson")
    assert "No kind stands out as weak" in printed and "found no weak spot" in printed.splitlines()[-1]
    hardmath("run", "--model", "dummy", "--tasks", "found/task.yaml", "--limit", 2, "--output", "again")
    assert "hardmath_found_roots" in hardmath("report", "again")


@pytest.mark.slow
def test_a_real_search_with_the_small_model(tmp_path):
    printed = hardmath(
        "search",
        "--model",
        SMALL_MODEL,
        "--backend",
        "hf",
        "--space",
        "stories",
        "--max-depth",
        2,
        "--budget",
        50,
        "--max-tokens",
        2,
    )
    (path,) = tmp_path.glob("searches/*/search.json")
    assert json.loads(path.read_text())["queries"] == 50 and "were cut off" in printed
