"""A submit loses no bundle, and no file of the user's."""

import os
import shutil
from pathlib import Path

import pytest
from simulated_entries import submit

from hardmath_lm_eval.leaderboard.bundle_files import CARD, MANIFEST, RESPONSES
from hardmath_lm_eval.leaderboard.bundles import read_bundle
from hardmath_lm_eval.util.errors import InputError
from hardmath_lm_eval.util.folders import files_in

NUMERIC, SYMBOLIC = BOTH = "hardmath_fresh_nondim_numeric", "hardmath_fresh_nondim_symbolic"


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


def score(folder):
    return read_bundle(folder).figures[NUMERIC]["score"]


@pytest.mark.parametrize(
    ("first_name", "name", "tasks", "settings"),
    [
        ("lab/b", "lab/b", BOTH, {"temperature": 0.7}),
        ("lab/b", "lab/b", BOTH, {"max_gen_toks": 64}),
        ("tuned", "tuned", BOTH, {}),
        ("lab/b", "lab_b", BOTH, {}),
        ("lab/b", "lab/b", [NUMERIC], {}),
        ("/runs/a/step-5", "/runs/b/step-5", BOTH, {}),
    ],
)
def test_both_bundles_are_kept(first_name, name, tasks, settings):
    first = submit(None, first_name, BOTH, 1)
    before = contents(first)
    second = submit(None, name, tasks, 0, **settings)
    assert submit(None, name, tasks, 0, **settings) == second != first
    with pytest.raises(InputError, match="Choose another --output"):
        submit(first, name, tasks, 0, **settings)
    assert contents(first) == before and (score(first), score(second)) == (1, 0)


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("/data/expA/checkpoint-500", "checkpoint-500"),
        ("expA/checkpoint-500", "checkpoint-500"),
        ("expA/final/", "final"),
        ("~/expA", "expA"),
        ("C:/expA/best", "best"),
        ("org/model-7B", "org/model-7B"),
    ],
)
def test_no_local_path_leaves(name, public):
    Path("expA/final").mkdir(parents=True)
    folder = submit(None, name, [NUMERIC], 0, system_prompt=f"You are {name}." * (len(name) > 7))
    assert read_bundle(folder).run.name == public and folder.name == public.replace("/", "_")
    assert b"expA/" not in b"".join(contents(folder).values())


def test_the_same_model_and_settings_replace_their_bundle_and_keep_an_added_file():
    folder = submit(None, "lab/b", [NUMERIC], 1)
    (folder / "notes.txt").write_text("Mine.")
    assert submit(None, "lab/b", BOTH, 1) == folder
    assert score(folder) == 1 and (folder / "notes.txt").read_text() == "Mine."


@pytest.mark.parametrize("name", [CARD, MANIFEST, RESPONSES])
def test_an_edited_file_is_kept(name):
    folder = submit(None, "lab/b", [NUMERIC], 0)
    with (folder / name).open("a") as file:
        file.write("\n")
    before = contents(folder)
    assert submit(None, "lab/b", [NUMERIC], 1) != folder
    with pytest.raises(InputError, match=name):
        submit(folder, "lab/b", [NUMERIC], 1)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["notes.txt", MANIFEST])
def test_a_folder_that_is_no_bundle_is_left_alone(name):
    (folder := Path("submissions/m")).mkdir(parents=True)
    (folder / name).write_text("{}")
    assert submit(None, "m", [NUMERIC], 1) != folder
    with pytest.raises(InputError, match="Choose another --output"):
        submit(folder, "m", [NUMERIC], 1)
    assert contents(folder) == {name: b"{}"}


@pytest.mark.parametrize("is_first", [True, False])
def test_a_retry_works_wherever_a_submit_was_killed(is_first, monkeypatch):
    """A copy of the folder before each rename is what a kill at that point would leave."""
    folder, rename, states = Path("bundle"), os.replace, []
    if not is_first:
        submit(folder, "m", [NUMERIC], 1)

    def copy_and_rename(scratch, path):
        if path.is_relative_to(folder):
            states.append(shutil.copytree(folder, Path(f"killed{len(states)}")))
        rename(scratch, path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", copy_and_rename)
        submit(folder, "m", BOTH, 1)
    assert len(states) == 4
    for state in states:
        assert score(submit(state, "m", BOTH, 1)) == 1 and files_in(state) == files_in(folder)
