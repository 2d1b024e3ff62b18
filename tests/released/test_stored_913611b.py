"""The second promise, on what commit 913611b wrote: it opens with the same figures, counts and texts."""

import csv
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
import yaml
from helpers import boxed, hardmath, json_lines, results_of, run, samples_of
from released import commands
from released.commands import tags
from released.opening import contents, holds, logged, page_text, regraded, served, without
from released.tables import EVERYTHING, HERE, digest

from hardmath_lm_eval.util.errors import InputError

STORED = HERE / "stored"
NUMBER = re.compile(r"(?<![\w.])[-+]?\d+(?:\.\d+)?(?!\w)")


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def numbers(line):
    return Counter(map(float, NUMBER.findall(line)))


def released_rows(name):
    """Each row of the tables that the release printed, less what no run stores and was corrected since.

    That is the guessing floor, the intervals, and the flips, which took noise for a change.
    """
    text = (HERE / f"printed/{name}.txt").read_text(encoding="utf-8")
    for header, body in re.findall(r"(.*)\n[ ─]+\n((?:.+\n)+)", text):
        for row in body.splitlines() if "first answer" not in header else ():
            cells = re.split(r"\s{2,}", re.sub(r" \[.*?\]", "", row).strip())
            yield cells[: {"guessing": -1, "down": -2}.get(header.split()[-1])]


def assert_shows_the_released_figures(name, printed):
    """Columns and rows may be added or moved, if each figure but a zero stands beside its row's name."""
    rows = list(released_rows(name))
    assert rows
    for cells in rows:
        lines = [line for line in printed.splitlines() if cells[0] in line]
        assert set(numbers(" ".join(cells)) - numbers(" ".join(lines))) <= {0}, f"{cells}\n{printed}"


def stored_json(name):
    return json.loads((STORED / name).read_bytes())


@pytest.mark.parametrize(
    ("name", "responses", "count"),
    [
        ("finished", "finished/journal-0.jsonl", 100),
        ("plain", "verdicts.jsonl", 12),
        ("verdicts_jsonl", "verdicts.jsonl", 12),
        ("verdicts_csv", "verdicts.jsonl", 12),
        ("search", "search/search.json", 20),
    ],
)
def test_a_report_has_the_figures_and_every_response(name, responses, count):
    assert_shows_the_released_figures(name, hardmath(*commands.READERS[name].split()))
    expected = tags((STORED / responses).read_text(encoding="utf-8"))
    assert len(expected) == count and expected <= tags(page_text("report.html"))


@pytest.mark.parametrize("name", ["finetuned", "formula_run", "compare", "leaderboard"])
def test_the_figures_of(name):
    assert_shows_the_released_figures(name, hardmath(*commands.READERS[name].split()))


@pytest.mark.parametrize(
    ("source", "origin"),
    [("finished", "finished"), ("plain", "plain"), ("verdicts.jsonl", "plain"), ("verdicts.csv", "plain")],
)
def test_regrading_gives_back_each_text_and_verdict(source, origin):
    verdicts = [(row["id"], row["response"], row["score"], row["status"]) for row in regraded(source)]
    expected = [(key[0], *rest) for key, rest in logged(STORED / origin).items()]
    assert sorted(verdicts, key=lambda row: row[:2]) == sorted(expected, key=lambda row: row[:2])


def test_verdicts_keep_their_columns():
    before = json_lines(STORED / "verdicts.jsonl")
    assert holds(regraded("plain"), without(before, "reason", "other", "format_version"))
    hardmath("grade", "plain", "--output", "again.csv", "--workers", 1)
    with open("again.csv", newline="", encoding="utf-8-sig") as file:
        assert set(before[0]) <= set(next(csv.reader(file)))


@pytest.mark.parametrize("command", [commands.FINISHED, commands.UNFINISHED], ids=lambda command: command[-1])
def test_a_run_on_the_problems_of_version_1_does_not_resume_and_stays_as_it_is(command):
    with pytest.raises(InputError, match="version 1"):
        served(*command)
    assert contents(command[-1]) == contents(STORED / command[-1])


def test_a_finished_run_gives_the_same_bundle():
    hardmath("submit", "finished", "--output", "again")
    manifest, before = json.loads(Path("again/bundle.json").read_bytes()), stored_json("bundle/bundle.json")
    assert holds(manifest, {name: before[name] for name in ("model", "settings", "figures")})
    assert holds(json_lines("again/responses.jsonl"), json_lines("bundle/responses.jsonl"))
    entries = ".eval_results/hardmath-lm-eval.yaml"
    assert holds(*(yaml.safe_load(Path(folder, entries).read_bytes()) for folder in ("again", "bundle")))


def test_a_search_asks_nothing_and_keeps_its_findings():
    Path("search/search.json").unlink()
    printed, requests = served(*commands.SEARCH)
    assert requests == []
    assert_shows_the_released_figures("search", printed)
    now, before = json.loads(Path("search/search.json").read_bytes()), stored_json("search/search.json")
    assert holds(now, {name: before[name] for name in ("kinds", "queries")})
    assert holds(
        [now["average"], *now["findings"]], without([before["average"], *before["findings"]], "low", "high")
    )
    assert holds(now["confirmation"], without(before["confirmation"], "reason"))


def assert_holds_the_exported_problems(folder):
    rows = [sample["doc"] for sample in samples_of(folder)]
    assert {row["structure"] for row in rows} == {"(n * n) / n"}
    assert digest([[row["problem"], row["answer"]] for row in rows]) == "d8db0616"
    return results_of(folder)["results"]["hardmath_found_stories"]


@pytest.mark.slow
def test_a_searchs_exported_task_runs():
    flags = "--tasks search/task.yaml --shots 1 --output again".split()
    _, requests = served("run", *commands.MODEL, *flags, answer=boxed(7))
    assert len(requests) == 20
    scores = assert_holds_the_exported_problems("again")
    assert holds(scores, {"acc,none": 0.05, "no_answer,none": 0.0, "math_verify,none": 0.05})
    if EVERYTHING:  # lm_eval takes long to start
        run("lm_eval", *"--model dummy --tasks search/task.yaml --log_samples --output_path dummy".split())
        assert assert_holds_the_exported_problems("dummy")["no_answer,none"] == 1


def test_a_judge_asks_nothing_and_keeps_its_opinions():
    Path("judged/opinions.jsonl").unlink()
    _, requests = served(*commands.JUDGE)
    assert requests == []
    before = without(json_lines(STORED / "judged/opinions.jsonl"), "reason", "format_version")
    assert holds(json_lines("judged/opinions.jsonl"), before)


def test_a_generated_set_is_graded():
    before = json_lines("generated.jsonl")
    verdicts = regraded("generated.jsonl", "--response-column", "solution")
    assert [(row["id"], row["response"], row["score"]) for row in verdicts] == [
        (row["id"], row["solution"], 1) for row in before
    ]


def test_formula_data_is_made_again():
    hardmath(*commands.FORMULAS, "--output", "again")
    for split in ("train", "validation", "test"):
        before = without(json_lines(f"formula_data/{split}.jsonl"), "evidence", "format_version")
        assert holds(json_lines(f"again/{split}.jsonl"), before)


def test_a_finetune_reads_its_data_and_trains_nothing():
    """The stored encoder has no weights, so any training would fail."""
    hardmath(*commands.FINETUNE)
    name = "finetuned/nmf/formula_results.json"
    now, before = json.loads(Path(name).read_bytes()), stored_json(name)
    assert holds(now, {key: before[key] for key in ("pairs", "cut", "test", "seeds")})
