"""What belongs to different runs, problems or sources stays apart, and has one score in every command."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import boxed, hardmath, json_lines, scripted_run, write_json_lines
from typer.testing import CliRunner

from hardmath_lm_eval import open_run
from hardmath_lm_eval.answers import Verdict
from hardmath_lm_eval.benchmarks import catalogue
from hardmath_lm_eval.cli import app
from hardmath_lm_eval.grading import make_item
from hardmath_lm_eval.importers.opening import open_runs
from hardmath_lm_eval.runs import scores
from hardmath_lm_eval.runs.attempts import Attempt
from hardmath_lm_eval.runs.comparison import differences
from hardmath_lm_eval.runs.run import Run, keyed

TASK = "hardmath_fresh_nondim_numeric"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored") / "runs"
    scripted_run(folder / "qwen2.5-7b", [TASK], lambda row: "No.", "--limit", 2, model="small")
    scripted_run(folder / "qwen2.5-32b", [TASK], lambda row: row["solution"], "--limit", 2, model="large")
    return folder


def save(name, golds, answers=None):
    Path(name).parent.mkdir(exist_ok=True)
    pairs = enumerate(zip(golds, answers or golds, strict=True))
    return write_json_lines(Path(name), [{"id": n, "answer": g, "response": boxed(a)} for n, (g, a) in pairs])


def scores_in(path):
    return {run.name: (run.scores[TASK].value, len(list(run.responses()))) for run in open_runs(Path(path))}


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_verdicts_keep_their_run_and_tokens(runs, suffix):
    hardmath("grade", runs, "--output", f"all.{suffix}")
    assert scores_in(f"all.{suffix}") == {"small": (0, 2), "large": (1, 2)}
    attempt = open_runs(Path(f"all.{suffix}"))[0].attempts[0]
    assert (attempt.prompt_tokens, attempt.completion_tokens) == (11, 7)


def test_logs_and_verdicts_without_a_runs_name_go_by_their_source(runs):
    hardmath("grade", runs / "*" / "samples_*")
    assert scores_in("responses.graded.jsonl") == {"small": (0, 2), "large": (1, 2)}
    rows = [
        {name: row[name] for name in row if name != "run"} for row in json_lines("responses.graded.jsonl")
    ]
    named = scores_in(write_json_lines(Path("old.jsonl"), rows))
    assert named == {str(runs / "qwen2.5-7b"): (0, 2), str(runs / "qwen2.5-32b"): (1, 2)}


def test_a_run_is_graded_from_its_records(runs):
    copy = shutil.copytree(runs / "qwen2.5-32b", Path("copy"))
    (log,) = copy.glob("samples_*")
    shutil.copy(log, copy / f"samples_{TASK}_2020-01-02T03-04-05.6.jsonl")
    for flags in ([], ["--golds", TASK]):
        hardmath("grade", copy, *flags)
        assert len(json_lines("copy.graded.jsonl")) == 2
    _, first, _ = (copy / "attempts.jsonl").read_text().splitlines(keepends=True)
    for file in [*copy.glob("samples_*"), *copy.glob("results_*"), copy / "attempts.jsonl"]:
        file.unlink()
    (copy / "unfinished.jsonl").write_text(first)
    assert "unfinished" in hardmath("grade", copy)
    assert [row["status"] for row in json_lines("copy.graded.jsonl")] == ["right"]


def test_ids_from_0_in_each_file_are_one_problem_only_if_all_golds_agree():
    save("in/aime.jsonl", [1, 2])
    save("in/aime_again.jsonl", [1, 2], [0, 0])
    save("in/amc.jsonl", [1, 5, 6])
    (total,) = (line for line in hardmath("grade", "in").splitlines() if "all files" in line)
    assert total.split()[2:4] == ["7", "0.8000"]
    for source in ("in", "in.graded.jsonl"):
        score = open_run(source).scores["responses"]
        assert (score.value, score.problems) == (0.8, 5)


def test_two_tasks_on_the_same_problems_are_not_samples():
    benchmark = catalogue.named("math500_boxed")
    items = [make_item(f"Echo {n}.", n, f"{benchmark.id_start}{n}") for n in range(2)]
    tasks = {"math500_boxed": 1.0, "my_prompt": 0.0}
    attempts = keyed(Attempt(item, Verdict(tasks[task], "1", ""), task) for task in tasks for item in items)
    run = Run("m", Path(), attempts, list)
    assert [scores.measure(members).value for members in run.sets.values()] == [1, 0]
    assert not any("maj@2" in measures for measures in run.measures.values())
    assert [(change.first, change.second) for change in differences(run, [run])] == [(1, 1), (0, 0)]


def test_a_default_name_never_replaces_another_sources_result(runs):
    for _ in range(2):
        for source in (*runs.iterdir(), save("a/responses.jsonl", [1]), save("b/responses.jsonl", [2])):
            hardmath("grade", source)
            hardmath("judge", source, "--model", "dummy")
    names = ["qwen2.5-32b", "qwen2.5-7b", "responses-2", "responses"]
    for ending in (".graded.jsonl", ".judged"):
        assert sorted(map(str, Path().glob(f"*{ending}"))) == [name + ending for name in names]
    for gold in (3, 4):
        CliRunner().invoke(app, ["grade", "-"], input=json.dumps({"gold": gold, "response": "1"}))
    assert sorted(json_lines(file)[0]["gold"] for file in Path().glob("responses*.jsonl")) == list("1234")
    hardmath("grade", "b", "--output", "responses.graded.jsonl")
    assert "responses-5.graded.jsonl" in hardmath("grade", "a/responses.jsonl")


def test_grade_and_report_average_over_problems_and_show_a_new_metric(monkeypatch):
    monkeypatch.setitem(scores.METRICS, "ones", lambda attempt: attempt.verdict.answer == "1")
    rows = [{"problem": f"Echo {gold}.", "gold": gold, "response": boxed(1)} for gold in (1, 1, 1, 2)]
    printed = hardmath("grade", write_json_lines(Path("in.jsonl"), rows))
    assert "0.5000" in printed and "0.7500" not in printed and "ones" in printed
    run = open_run("in.graded.jsonl")
    measures, shares = run.measures["responses"], scores.Shares(run.attempts)
    assert (measures["acc"].value, measures["ones"].value) == (shares["acc"], shares["ones"]) == (0.5, 1)
