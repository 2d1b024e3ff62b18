"""Laplace and integral problems changed in version 2. Bundles on version 1's are still ranked, apart."""

import json
from pathlib import Path

import pytest
from helpers import boxed
from simulated_entries import PLAIN, submit

from hardmath_lm_eval.benchmarks import retired
from hardmath_lm_eval.benchmarks.benchmark import problem_digest
from hardmath_lm_eval.leaderboard.board import board_of
from hardmath_lm_eval.leaderboard.entries import admit, bundle_folders
from hardmath_lm_eval.leaderboard.site import words
from hardmath_lm_eval.leaderboard.submitting import write_bundle
from hardmath_lm_eval.reports.cards import model_card
from hardmath_lm_eval.runs.attempts import Attempt
from hardmath_lm_eval.runs.run import Run, keyed

INTEGRAL, ALL = "hardmath_fresh_integral", Path("all")
# A bundle that f042da1 wrote on version 1 has these digests.
RELEASED = {"hardmath_fresh_integral": "f0d540d5c873f0f8", "hardmath_fresh_laplace": "05c0b0c6d0a76a94"}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def submit_first_version(name, task_versions):
    items = retired.items_of(INTEGRAL, "1")
    texts = [f"{name} {boxed(item.gold)}" for item in items]
    attempts = keyed(Attempt(item, task=INTEGRAL) for item in items)
    write_bundle(
        Run(name, Path(), attempts, lambda: texts, PLAIN, task_versions), ALL / name, "lab", model_card
    )


def edit_manifest(name, **changes):
    path = ALL / name / "bundle.json"
    manifest = json.loads(path.read_bytes()) | changes
    path.write_text(json.dumps({key: value for key, value in manifest.items() if value is not None}))


@pytest.mark.parametrize("task", RELEASED)
def test_the_questions_are_the_released_ones(task):
    assert problem_digest(retired.items_of(task, "1")) == RELEASED[task]


def test_bundles_are_ranked_with_those_on_the_same_problems():
    submit_first_version("old", {INTEGRAL: "1"})
    submit_first_version("unstated", {})
    submit("all/new", "new", [INTEGRAL], 1)
    edit_manifest("old", format_version=1, grader_versions=None, problems=None, groups=None, submitted=None)
    board = board_of(admit(ALL, bundle_folders(ALL)))
    tables = map(words.contest_table, board.contests)
    assert {table.title: [(row[1], row[2].value) for row in table.rows] for table in tables} == {
        INTEGRAL: [("new", 1)],
        f"{INTEGRAL}, version 1": [("old", 1), ("unstated", 1)],
    }
    for stated, reason in (("2", "are not those of"), ("99", "has no version 99")):
        edit_manifest("old", task_versions={INTEGRAL: stated})
        assert reason in admit(ALL, [ALL / "old"]).rejected["old"]
