"""Which bundles enter a leaderboard, and how they rank."""

import csv
import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import hardmath
from simulated_entries import submit
from typer.testing import CliRunner

from hardmath_lm_eval.benchmarks import catalogue
from hardmath_lm_eval.cli import app
from hardmath_lm_eval.leaderboard.board import _ranks, board_of
from hardmath_lm_eval.leaderboard.bundle_files import CARD, EVAL_RESULTS, MANIFEST, RESPONSES
from hardmath_lm_eval.leaderboard.conditions import conditions
from hardmath_lm_eval.leaderboard.entries import Entry, admit, bundle_folders, check
from hardmath_lm_eval.leaderboard.site import words
from hardmath_lm_eval.util.errors import InputError

NUMERIC, SYMBOLIC = BOTH = "hardmath_fresh_nondim_numeric", "hardmath_fresh_nondim_symbolic"
ALL = Path("all")


def board(*average):
    return board_of(admit(ALL, bundle_folders(ALL)), average)


def ranked(standings):
    return [(entry.label, str(standing.rank)) for entry, standing in standings.items()]


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


@pytest.mark.parametrize(
    ("name", "old", "new", "reason"),
    [
        (MANIFEST, '"score": 1.0', '"score": 0.9', "regrading gives"),
        (MANIFEST, '"score": 1.0', '"score": NaN', "regrading gives"),
        (MANIFEST, '"score": 1.0', '"score": 1' + "0" * 400, "regrading gives"),
        (MANIFEST, "{", "[" * 2000, "bundle.json is damaged"),
        (MANIFEST, '"format_version": 2', '"format_version": 3', "later release"),
        (MANIFEST, '"org/bad"', '"\\u200b"', "names no model"),
        (MANIFEST, '"org/bad"', "[]", "bundle.json is damaged"),
        (MANIFEST, '"2026-03-01"', '"spring"', "bundle.json is damaged"),
        (MANIFEST, '"settings"', '"padding": "' + "x" * 500_000 + '", "settings"', "larger than 500,000"),
        (RESPONSES, "fresh/", "easy/", "not those of"),
        (RESPONSES, "boxed", "hidden", "regrading gives"),
        (RESPONSES, NUMERIC, "../../etc", "no task of this release"),
        (RESPONSES, '"response": ', '"response": 5, "rest": ', "damaged at response"),
        (RESPONSES, '"tokens": 100', '"tokens": 1' + "0" * 400, "damaged at tokens"),
        (RESPONSES, '{"task"', 'version https://git-lfs.example\n{"task"', "git lfs pull"),
        (EVAL_RESULTS, "100.0", "90.0", "figures in .eval_results"),
        (EVAL_RESULTS, "100.0", "9" * 5000, "yaml is damaged"),
        (EVAL_RESULTS, "100.0", "1" + ":59" * 400 + ".5", "yaml is damaged"),
        (EVAL_RESULTS, "100.0", "&a [*a, *a]", "yaml is damaged"),
        (CARD, "value: 100.0", "value: 90.0", "figures in README"),
        (CARD, "value: 100.0", "value: 1" + ":59" * 400 + ".5", "README.md is damaged"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_bundle_is_rejected_alone_with_the_reason(name, old, new, reason):
    submit("all/good", "org/good", [NUMERIC], 0.5)
    edit(submit("all/bad", "org/bad", [NUMERIC], 1) / name, old, new)
    ranking = board()
    assert ranked(ranking.overall) == [("org/good", "1")] and reason in ranking.admission.rejected["bad"]


def test_a_bundle_that_lacks_something_is_rejected_and_the_site_still_built(tmp_path):
    lines = (submit("all/good", "org/good", [NUMERIC], 0.5) / RESPONSES).read_text().splitlines(keepends=True)
    for name in ("short", "uneven", "bare", "linked"):
        shutil.copytree("all/good", ALL / name)
    (ALL / "short" / RESPONSES).write_text("".join(lines[1:]))
    (ALL / "uneven" / RESPONSES).write_text("".join([*lines, lines[2]]))
    (ALL / "bare" / MANIFEST).unlink()
    (ALL / "linked" / RESPONSES).rename("outside.jsonl")
    (ALL / "linked" / RESPONSES).symlink_to(tmp_path / "outside.jsonl")
    done = CliRunner().invoke(app, ["leaderboard", "all", "--no-responses"], catch_exceptions=False)
    page = Path("leaderboard/index.html").read_text()
    assert done.exit_code == 1 and "org/good scores" in page
    for reason in (
        "49 of the 50",
        "different numbers of samples",
        "bundle.json is missing",
        "responses.jsonl is missing, or is a link",
    ):
        assert reason in done.stdout and reason in page


@pytest.mark.slow
def test_odd_settings_and_names_stop_no_page():
    odd = ["\ud800\0\u202e$^{", "", 10**400, -1, float("nan"), True, "=1+1\n" * 999]
    keys = """weights shots system_prompt prompt max_gen_toks temperature samples limit revision thinking
        fresh_level fresh_version kv_cache_dtype reasoning_effort""".split()
    for place, value in enumerate(odd):
        folder = submit(ALL / f"{place}%#?", f"m{place}", [NUMERIC], 0.5, tokens=[0, None, 10**8][place % 3])
        manifest = json.loads((folder / MANIFEST).read_text())
        manifest |= {"settings": dict.fromkeys([*keys, str(value)], value), "grader_version": value}
        manifest["task_versions"][str(value)] = value
        manifest["model"] = "=cmd|$x^$ step-" + "9" * (place % 2 * 20)
        (folder / MANIFEST).write_text(json.dumps(manifest))
    hardmath("leaderboard", "all")
    assert len(list(Path("leaderboard/entries").glob("*.html"))) == len(odd)
    rows = csv.DictReader(Path("leaderboard/scores.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["run"][:2] for row in rows} == {"'="}


def test_a_copy_counts_once_however_it_is_dressed():
    submit("all/strong", "org/strong", BOTH, 0.9)
    submit("all/weak", "org/weak", BOTH, 0.2)
    for name in ("copy", "renamed"):
        shutil.copytree("all/strong", ALL / "again" / name)
    edit(ALL / "again/renamed" / MANIFEST, "org/strong", "else/body")
    responses = ALL / "again/renamed" / RESPONSES
    responses.write_text("\n".join(responses.read_text().replace("Try ", "Try  ").splitlines()[::-1]))
    submit("all/before", "org/strong", [NUMERIC], 0.9)  # the same responses, before a task was added
    ranking = board()
    assert ranked(ranking.overall) == [("org/strong", "1"), ("org/weak", "2")]
    copies = {copy.place: entry.place for copy, entry in ranking.admission.copies.items()}
    assert copies == dict.fromkeys(("again/copy", "again/renamed", "before"), "strong")
    assert "again/copy has the responses of strong" in hardmath("leaderboard", "all", "--no-responses")
    assert "also submitted as <bdi>else/body" in Path("leaderboard/entries/strong.html").read_text()


def test_a_task_that_is_copied_into_another_bundle_pushes_nobody_down():
    submit("all/strong", "org/strong", [NUMERIC], 0.9)
    edit(submit("all/mixed", "org/strong", BOTH, 0.9) / MANIFEST, "org/strong", "else/body")
    submit("all/weak", "org/weak", [NUMERIC], 0.2)
    assert ranked(board().overall) == [("else/body", "1="), ("org/strong", "1="), ("org/weak", "2")]


def test_a_check_grades_only_what_changed_and_refuses_a_copy():
    edit(submit("all/broken", "org/broken", [NUMERIC], 1) / CARD, "100.0", "9.0")
    shutil.copytree(submit("all/old", "org/old", [NUMERIC], 0.4), "all/copy")
    submit("all/new", "org/new", [NUMERIC], 0.6)
    Path("all/loose").mkdir()
    for name in ("README.md", "loose/notes.txt"):
        (ALL / name).write_text("Hello.")
    changed = ["new/" + EVAL_RESULTS, "new/" + CARD, "copy", "README.md", "loose/notes.txt"]
    admission = check(ALL, [ALL / name for name in changed])
    assert [entry.place for entry in admission.entries] == ["new"] and admission.rejected.keys() == {
        "copy",
        "loose",
    }
    assert admission.rejected["copy"] == "its responses are those of old"
    assert "Accepted: new" in hardmath("leaderboard", "all", "--check", "all/new")
    assert not Path("leaderboard").exists()
    assert check(ALL, [ALL]).rejected.keys() == {"broken", "copy"}
    with pytest.raises(InputError, match="all/nwe is not a bundle"):
        hardmath("leaderboard", "all", "--check", "all/nwe")


def test_the_average_takes_the_sets_that_most_entries_have_each_alike(sources_folder):
    for name, skill in (("strong", 0.8), ("close", 0.78), ("weak", 0.2)):
        submit(ALL / name, name, [*(BOTH if name == "weak" else [NUMERIC]), "aime25_boxed"], skill)
    submit("all/partial", "partial", ["aime25_boxed"], 1)
    ranking = board()
    assert ranking.average == [NUMERIC, "aime25_boxed"]
    assert sorted(ranked(ranking.overall)) == [("close", "1="), ("strong", "1="), ("weak", "3")]
    for entry, standing in ranking.overall.items():
        assert standing.score.value == pytest.approx(
            sum(entry.bundle.figures[name]["score"] for name in ranking.average) / 2
        )
    assert "shares first place" in words.who_leads(ranking.overall)
    assert ranked(board("aime25_boxed").overall)[0] == ("partial", "1=")
    assert board("aime25_boxed", "gsm8k_boxed").overall == {}
    with pytest.raises(InputError, match="no set 'aime'"):
        hardmath("leaderboard", "all", "--average", "aime")


def test_one_model_run_in_several_ways_has_an_entry_for_each():
    for place, settings in enumerate(
        [{}, {"quantize": "nf4"}, {"shots": 4, "system_prompt": "Hi"}, {"seed": 1}]
    ):
        submit(ALL / f"run{place}", "org/m", [NUMERIC], 0.5, **settings)
    assert sorted(entry.label for entry in board().overall) == [
        "org/m (4-shot, system prompt)",
        "org/m (quantised: nf4)",
        "org/m (run0)",
        "org/m (run3)",
    ]


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({"prompt": "standard", "shots": 0, "chat_template": True, "load_in_4bit": "False"}, []),
        ({}, ["settings unknown"]),
        ({"weights": "awq 4-bit", "quantization": "awq"}, ["quantised: awq 4-bit"]),
        ({"load_in_8bit": "True", "kv_cache_dtype": "fp8"}, ["quantised: 8-bit", "fp8 cache"]),
        ({"prompt": "custom 1a2b", "chat_template": False}, ["custom prompt", "no chat template"]),
        ({"thinking": False, "reasoning_effort": "low"}, ["thinking off", "effort: low"]),
    ],
)
def test_conditions(settings, shown):
    assert list(conditions(settings)) == shown


def forge(folder, **fields):
    """Raise the figure to 96.7 in every file that states it. A field that is None is deleted."""
    manifest = json.loads((folder / MANIFEST).read_text()) | fields
    manifest["figures"][NUMERIC] |= {"score": 0.967, "acc": 0.967}
    (folder / MANIFEST).write_text(
        json.dumps({name: value for name, value in manifest.items() if value is not None})
    )
    for name in (CARD, EVAL_RESULTS):
        edit(folder / name, "value: 0.0", "value: 96.7")


def test_no_page_shows_a_figure_that_was_not_computed():
    forgeries = {
        "plain": {},
        "no_graders": {"grader_versions": None},
        "no_problems": {"problems": {}},
        "old_graders": {"grader_versions": {"hardmath": 1}},
        "old_format": {"format_version": 1, "grader_versions": None},
    }
    for name, fields in forgeries.items():
        forge(submit(ALL / name, name, [NUMERIC], 0), **fields)
    ranking = board()
    assert ranking.admission.rejected.keys() == {"plain", "no_graders", "no_problems"}
    assert [standing.score.value for standing in ranking.overall.values()] == [0, 0]
    printed = CliRunner().invoke(app, ["leaderboard", "all", "--no-responses"], catch_exceptions=False).stdout
    shown = printed + "".join(path.read_text() for path in Path("leaderboard").rglob("*.html"))
    assert "under other rules" in shown and "96.7" not in shown and "0.967" not in shown


@pytest.mark.parametrize("is_in_git", [False, True])
def test_a_copy_never_displaces_the_original_whatever_date_it_states(is_in_git):
    def merge(year):
        author = "-c user.name=Test -c user.email=test@example.org -c commit.gpgsign=false"
        script = f"git init -q && git add . && git {author} commit -qm Add"
        dated = os.environ | {"GIT_COMMITTER_DATE": f"{year}-01-01T00:00:00Z"}
        subprocess.run(script if is_in_git else "true", shell=True, env=dated, check=True)

    original = submit("all/original", "org/original", [NUMERIC], 0.9)
    merge(2024)
    manifest = json.loads((original / MANIFEST).read_text()) | {"model": "else/body"}
    copies = {
        "a": {"submitted": None},
        "b": {"submitted": "2001-01-01T00:00:00Z"},
        "c": {"submitted": None, "format_version": 1},
    }
    for name, fields in copies.items():
        (shutil.copytree(original, ALL / name) / MANIFEST).write_text(json.dumps(manifest | fields))
    larger = submit("all/d", "org/original", BOTH, 0.9) / MANIFEST
    larger.write_text(json.dumps(json.loads(larger.read_text()) | copies["b"] | {"model": "more/tasks"}))
    merge(2025)
    if is_in_git:  # A new checkout writes the files in any order.
        (original / RESPONSES).touch()
    admission = board().admission
    assert {entry.place for entry in admission.entries} == {"original", "d"}
    assert {copy.place for copy in admission.copies} == {"b", "c"} and admission.rejected.keys() == {"a"}


def test_a_rank_below_several_leaders_is_a_range():
    """Only the best is shown to be ahead of the worst."""
    values = {
        Entry(str(top), None, {NUMERIC: top}, str(top), None): [float(n < top) for n in range(30)]
        for top in (20, 16, 15, 10)
    }
    assert list(map(str, _ranks(values, [NUMERIC]).values())) == ["1=", "1=", "1=", "2–4"]


def test_a_fault_of_ours_is_not_called_damage(monkeypatch):
    submit("all/sound", "org/sound", [NUMERIC], 0.5)
    monkeypatch.setattr("hardmath_lm_eval.leaderboard.bundles.figures_of", None)
    assert board().admission.rejected == {"sound": "a fault of ours (TypeError) stopped its grading"}


def test_the_last_entry_is_in_the_last_place_whatever_rank_it_shares():
    for name, skill in (("a", 1), ("b", 0.2), ("c", 0.15), ("d", 0.1)):
        submit(ALL / name, name, [NUMERIC], skill)
    overall = board().overall
    last = list(overall)[-1]
    assert overall[last].rank.number == 2 and words.who_leads(overall).endswith("more than chance.")
    hardmath("leaderboard", "all", "--no-responses")
    page = Path(f"leaderboard/entries/{last.place}.html").read_text()
    assert "Place 4 of 4" in page and "1 entry is better" in page and "2 of 4" not in page


def test_an_entry_with_a_price_shows_its_cost():
    submit("all/paid", "paid", BOTH, 1, tokens=1000, price=[2, 10])
    submit("all/local", "local", BOTH, 0.5)
    edit(submit("all/odd", "odd", BOTH, 0.5, price=[2, 10]) / MANIFEST, "10.0", "NaN")
    ranking = board()
    assert [standing.cost for standing in ranking.overall.values()] == [pytest.approx(10.1), None]
    assert "damaged at price" in ranking.admission.rejected["odd"]
    CliRunner().invoke(app, ["leaderboard", "all"], catch_exceptions=False)
    for page in ("index", "entries/paid", f"sets/{NUMERIC}"):
        assert "$10.10" in Path(f"leaderboard/{page}.html").read_text()


def test_undecided_answers_earn_nothing_and_show_how_far_a_score_could_rise(sources_folder):
    submit("all/vague", "vague", ["aime25_boxed"], 1, answer=r"\mystery{3}")
    assert "undecided" in hardmath("leaderboard", "all", "--no-responses")
    page = Path("leaderboard/index.html").read_text()
    assert "<b>0.0</b>" in page and "+100.0 undecided" in page


def test_a_bundle_outlives_a_new_family(monkeypatch):
    with monkeypatch.context() as earlier:
        smaller = replace(catalogue.BENCHMARKS["hardmath_fresh"], parts=("nondim_numeric", "nondim_symbolic"))
        earlier.setitem(catalogue.BENCHMARKS, "hardmath_fresh", smaller)
        submit("all/old", "org/old", BOTH, 1)
    assert "hardmath_fresh, without hardmath_fresh_integral" in hardmath(
        "leaderboard", "all", "--no-responses"
    )
    assert json.loads(Path("leaderboard/leaderboard.json").read_text())["format_version"] == 1
    assert "org/old scores 100.0%" in Path("leaderboard/index.html").read_text()
