"""The deep families through lm-eval, reports, regrading and a leaderboard."""

import json

import pandas as pd
import pytest
from helpers import (
    boxed,
    hardmath,
    json_lines,
    model_server,
    reply,
    results_of,
    scripted_run,
    write_json_lines,
)

from hardmath_lm_eval import load, open_run
from hardmath_lm_eval.reports.findings import findings
from hardmath_lm_eval.runs.comparison import differences
from hardmath_lm_eval.runs.robustness import paired_twins

TASK = "hardmath_deep_double_laplace"


def lured(row):
    """Right on twins and at depth 1, the decoy at depth 2, and cut off at depth 3."""
    return {2: boxed(row["decoy"]), 3: reply("Hm", "length")}.get(row["depth"], row["solution"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return scripted_run(tmp_path_factory.mktemp("deep"), [TASK], lured, model="org/lured")


def figures(path):
    return {
        label: [scores[name].value for name in ("twin", "problem", "twin to problem", "decoy")]
        for label, scores in paired_twins(open_run(path)).items()
        if label.startswith("depth")
    }


BY_DEPTH = {"depth 1": [1, 1, 0, 0], "depth 2": [1, 0, -1, 1], "depth 3": [1, 0, -1, 0]}


def test_the_twins_count_in_their_own_figure_alone(folder):
    scores = results_of(folder)["results"][TASK]
    expected = {"acc": 9 / 25, "score": 9 / 25, "decoy": 8 / 25, "cut_off": 8 / 25, "twin_acc": 1}
    assert {name: scores[f"{name},none"] for name in expected} == pytest.approx(expected)
    hardmath("report", folder, "--output", "out.csv")
    table = pd.read_csv("out.csv").set_index(["task", "metric"])
    assert {name: table.loc[(TASK, name), "value"] for name in expected} == pytest.approx(expected)
    run = open_run(folder)
    assert (run.scores[TASK].value, run.scores[TASK].problems, run.notes) == (9 / 25, 25, [])
    assert [gap.first for gap in differences(run, [run])] == [9 / 25]


@pytest.mark.slow
def test_a_file_of_twins_alone_is_scored_on_them(tmp_path):
    hardmath(*"generate double_laplace --depth 0 --count 2 --output twins.jsonl".split())
    with model_server(lambda *_: json_lines("twins.jsonl")[0]["solution"]) as url:
        hardmath("run", "--model", "m", "--base-url", url, "--tasks", "twins.jsonl", "--output", "run")
    run = open_run(tmp_path / "run")
    assert (
        results_of(tmp_path / "run")["results"]["twins"]["twin_acc,none"] == run.scores["twins"].value == 0.5
    )
    assert not run.notes


def test_the_report_pairs_each_problem_with_its_twin(folder):
    assert figures(folder) == BY_DEPTH
    assert any(
        "drops by 64.0 points" in line and "cannot explain" in line for line in findings([open_run(folder)])
    )
    hardmath("report", folder, "--output", "out.html")
    assert "Deep problems, paired with their twins" in open("out.html", encoding="utf-8").read()


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_regrading_twice_keeps_the_verdicts_and_the_pairs(folder, suffix):
    hardmath("grade", folder, "--output", f"first.{suffix}")
    hardmath("grade", f"first.{suffix}", "--output", "second.jsonl")
    assert figures(f"first.{suffix}") == figures("second.jsonl") == BY_DEPTH


def test_another_tools_responses_are_graded_beside_their_rows_or_by_id(tmp_path):
    rows = load("hardmath", "deep", "double_laplace").to_list()
    whole = write_json_lines(tmp_path / "whole.jsonl", [row | {"response": lured(row)} for row in rows])
    bare = write_json_lines(
        tmp_path / "bare.jsonl", [{"id": row["id"], "response": lured(row)} for row in rows]
    )
    hardmath("grade", whole, "--output", "a.jsonl")
    hardmath("grade", bare, "--golds", TASK, "--output", "b.jsonl")
    assert figures("a.jsonl") == figures("b.jsonl") == BY_DEPTH


def test_a_run_enters_a_leaderboard(folder, tmp_path):
    hardmath("submit", folder, "--namespace", "lab", "--output", "bundles/lured")
    manifest = json.loads((tmp_path / "bundles/lured/bundle.json").read_bytes())
    assert manifest["grader_versions"] == {"leading_term": 2}
    hardmath("leaderboard", "bundles", "--output", "site")
    pages = "".join(page.read_text(encoding="utf-8") for page in (tmp_path / "site").rglob("*.html"))
    assert "double Laplace integral" in pages and "36.0" in pages and "68.0" not in pages
    assert "Twins right" in pages and "25 problems" in pages


def test_the_command_writes_pairs_and_plots_the_first(tmp_path):
    hardmath(*"generate resonance --depth 3 --twins --count 4 --output out.jsonl --plot plot.png".split())
    assert [row["depth"] for row in json_lines("out.jsonl")] == [3, 0, 3, 0]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
