"""Laplace and integral problems changed in version 2. What began on version 1 stays on it.

stored/ has none of them, so these files are made at version 1 and stripped of what the release did not write.
"""

import json
from pathlib import Path

import pytest
import yaml
from helpers import boxed, hardmath, model_server, samples_of
from released.commands import MODEL
from released.tables import task_manager

from hardmath_lm_eval import generate, load, open_run, tasks_folder
from hardmath_lm_eval.families import read_question
from hardmath_lm_eval.leaderboard.board import board_of
from hardmath_lm_eval.leaderboard.entries import admit, bundle_folders
from hardmath_lm_eval.leaderboard.site import words
from hardmath_lm_eval.reports import summary
from hardmath_lm_eval.runs import folder as run_folder
from hardmath_lm_eval.util.errors import InputError

LAPLACE, NUMERIC = "hardmath_fresh_laplace", "hardmath_fresh_nondim_numeric"
RUN = ("run", "--tasks", f"{LAPLACE},{NUMERIC}", "--shots", 1)
SEARCH = "search --space integral --level easy --budget 100 --top 1 --output found".split()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def requests_of(*command):
    """Put to a model that is always right."""
    asked = []

    def solve(body, _):
        asked.append(body["messages"])
        return boxed(read_question(body["messages"][-1]["content"]).answer())

    with model_server(solve) as url:
        hardmath(*command, *MODEL, "--base-url", url)
    return asked


def edit(path, change):
    content = json.loads(Path(path).read_bytes())
    change(content)
    Path(path).write_text(json.dumps(content))


def as_released(monkeypatch, folder, *command):
    with monkeypatch.context() as patch:
        patch.setattr(run_folder, "VERSION", 1)
        requests_of(*command)
    edit(f"{folder}/run.json", lambda run: run["settings"].pop("fresh_version"))


def ids(version, family="laplace", size=50):
    return list(load("hardmath", "fresh", family, version=version, size=size)["id"])


def docs(name, **metadata):
    (task,) = task_manager(**metadata).load([name])["tasks"].values()
    return list(task.eval_docs)


def test_every_way_to_ask_gives_the_same_rows():
    first = list(generate("laplace", 3, split="test", version=1))
    assert list(load("hardmath", "fresh", "laplace", size=3, version=1)) == first
    assert docs(LAPLACE, size=3, fresh_version=1) == docs(LAPLACE, size=3, version=1) == first
    assert [row["id"] for row in docs(LAPLACE)] == ids(2) != ids(1)
    with pytest.raises(InputError, match="no task version 3"):
        docs(LAPLACE, fresh_version=3)


@pytest.mark.parametrize("own", ["", "metadata: {version: 1}", "metadata: {version: 7.0}"])
def test_a_users_file_that_includes_ours_gets_the_new_problems(own):
    Path("mine.yaml").write_text(
        f"include: {tasks_folder()}/hardmath_fresh/{LAPLACE}.yaml\ntask: mine\n{own}"
    )
    assert [row["id"] for row in docs("mine.yaml")] == ids(2)


@pytest.mark.parametrize("version", [1, 2])
def test_examples_follow_the_version(version):
    task = task_manager(size=1, fresh_version=version).load([LAPLACE])["tasks"][LAPLACE]
    shown = task.fewshot_context(task.eval_docs[0], 24)
    assert all(row["question"] in shown for row in generate("laplace", 24, split="example", version=version))


@pytest.mark.slow
def test_a_run_resumes_on_its_own_problems(monkeypatch):
    as_released(monkeypatch, "old", *RUN, "--output", "old")
    journal = Path("old/journal-0.jsonl")
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[5:]))
    assert len(requests_of(*RUN, "--output", "old")) == 5
    assert requests_of(*RUN, "--output", "old") == []
    assert [sample["doc"]["id"] for sample in samples_of("old")][:50] == ids(1)
    run = open_run("old")
    assert run.task_versions[LAPLACE] == "1"
    floors = {row[0].strip(): row[-1] for row in summary.score_table(run).rows}
    assert floors["laplace"] is None and floors["nondim_numeric"] > 0


@pytest.mark.slow
def test_bundles_are_ranked_with_those_on_the_same_problems():
    for name, flags in (("old", ("--metadata", "fresh_version=1")), ("new", ())):
        requests_of(*RUN, *flags, "--output", name)
        hardmath("submit", name, "--model", name, "--output", f"all/{name}")
    hardmath("grade", "old", "--output", "verdicts.jsonl", "--workers", 1)
    hardmath("submit", "verdicts.jsonl", "--model", "unstated", "--output", "all/unstated")

    def release(manifest):
        manifest |= {"format_version": 1, "grader_version": "0.1.0"}
        for name in ("grader_versions", "problems", "groups"):
            del manifest[name]

    edit("all/old/bundle.json", release)
    folders = bundle_folders(Path("all"))
    board = board_of(admit(Path("all"), folders))
    assert board.admission.rejected == {}
    tables = map(words.contest_table, board.contests)
    assert {table.title: [(row[1], row[2].value) for row in table.rows] for table in tables} == {
        NUMERIC: [("new", 1), ("old", 1)],
        LAPLACE: [("new", 1)],
        f"{LAPLACE}, version 1": [("old", 1)],
    }
    (copy,) = board.admission.copies
    assert (copy.name, copy.bundle.old_problems) == ("unstated", {LAPLACE: 1})
    for stated, reason in (("2", "are not those of"), ("3", "has no version 3")):
        edit(
            "all/old/bundle.json",
            lambda found, stated=stated: found["task_versions"].update({LAPLACE: stated}),
        )
        assert reason in admit(Path("all"), folders).rejected["old"]


def test_a_search_resumes_and_its_task_keeps_its_problems(monkeypatch):
    as_released(monkeypatch, "found", *SEARCH)
    assert requests_of(*SEARCH) == []
    text = Path("found/task.yaml").read_text()
    assert yaml.load(text, yaml.BaseLoader)["metadata"]["fresh_version"] == "1"
    Path("released.yaml").write_text(
        text.replace("  fresh_version: 1\n", "").replace(" version: 2", " version: 1")
    )
    assert docs("released.yaml") == docs("found/task.yaml") != docs("found/task.yaml", fresh_version=2)
