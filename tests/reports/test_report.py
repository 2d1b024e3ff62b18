import json
import shutil
from itertools import cycle
from pathlib import Path

import pytest
from helpers import boxed, hardmath, run, scripted_run, write_json_lines
from huggingface_hub import ModelCard

from hardmath_lm_eval import load
from hardmath_lm_eval.importers.opening import open_run
from hardmath_lm_eval.importers.responses import read_responses
from hardmath_lm_eval.leaderboard.bundle_files import CARD, EVAL_RESULTS, MANIFEST, RESPONSES
from hardmath_lm_eval.reports import comparison, summary
from hardmath_lm_eval.runs.comparison import warnings
from hardmath_lm_eval.runs.folder import ATTEMPTS
from hardmath_lm_eval.runs.scores import problem_values
from hardmath_lm_eval.util import folders
from hardmath_lm_eval.util.errors import InputError


def figures(path, title):
    table = next(table for table in summary.tables(open_run(path)) if table.title.startswith(title))
    return {row[0].strip(): dict(zip(table.headers, row, strict=True)) for row in table.rows}


def test_shares_floors_and_regimes(good_run):
    numeric = figures(good_run, "Scores")["nondim_numeric"]
    shares = {"right": 0.8, "partial": 0, "wrong": 0, "undecided": 0.1, "no answer": 0.1, "cut off": 0.1}
    assert shares.items() <= numeric.items()
    assert numeric["score"].low < 0.8 < numeric["score"].high and 0 < numeric["guessing"] < 0.25
    roots = figures(good_run, "By regime")["hardmath_fresh"]
    assert (roots["small"].value, roots["large"].value) == (1, 0)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_regraded_file_reports_as_its_run_does(good_run, tmp_path, suffix):
    hardmath("grade", good_run, "--output", f"again.{suffix}")
    for name, row in figures(tmp_path / f"again.{suffix}", "Scores").items():
        assert row.items() <= figures(good_run, "Scores")[name].items() and "cut off" in row


def test_an_edited_verdict_is_named(good_run, tmp_path):
    hardmath("grade", good_run, "--output", "again.csv")
    path = tmp_path / "again.csv"
    path.write_text(path.read_text().replace('"no_answer"', '"right"', 1))
    with pytest.raises(InputError, match="damaged.*has the status 'right' beside the score 0"):
        hardmath("report", path)


def test_samples_are_clustered_by_problem(tmp_path):
    rows = [{"problem": f"Echo {n}.", "gold": n, "response": boxed(n * (n % 2))} for n in range(1, 21)]
    once, often = (
        figures(write_json_lines(tmp_path / f"{k}.jsonl", rows * k), "Scores")["responses"] for k in (1, 8)
    )
    assert often["responses"] == 160 and often["score"] == once["score"]
    assert figures(tmp_path / "8.jsonl", "pass@k")["responses"]["pass@8"].value == 0.5


@pytest.mark.slow
def test_a_plain_lm_eval_run_is_read_and_leaks_no_key(tmp_path):
    tasks = (
        "--tasks",
        "hardmath_fresh_nondim_numeric",
        "--model_args",
        "pretrained=org/plain,api_key=sk-0123456789",
    )
    run("lm_eval", "--model", "dummy", *tasks, "--log_samples", "--output_path", "plain")
    assert "does not record which responses were cut off" in hardmath("report", "plain")
    hardmath("submit", "plain", "--output", "bundle")
    written = [
        Path("report.html"),
        *(Path("bundle", name) for name in (MANIFEST, RESPONSES, CARD, EVAL_RESULTS)),
    ]
    assert "org/plain" in Path("bundle", MANIFEST).read_text()
    assert [path for path in written if "sk-0123456789" in path.read_text()] == []
    assert {Path("bundle", name) for name in folders.files_in(Path("bundle"))} == set(written[1:])


@pytest.mark.slow
def test_a_model_that_recalls_the_originals(sources_folder, tmp_path):
    originals = {row["problem_id"]: row["answer"] for row in load("math_perturb", "original")}
    tasks = [f"math_perturb_{kind}" for kind in ("original", "simple", "hard")]
    scripted_run("recall", tasks, lambda row: boxed(originals[row["problem_id"]]), "--limit", 30)
    paired = figures(tmp_path / "recall", "MATH-Perturb")
    assert paired["all"]["original"].value == 1 and paired["all"]["original to hard"].high < -0.5
    assert "to its hard ones, the score drops by" in hardmath("report", "recall", "--output", "r.md")
    assert paired["from train"]["paired"] + paired["from test"]["paired"] == 30 and "algebra" in paired
    assert figures(tmp_path / "recall", "The original's answer")["hard"]["share"].value == 1
    with pytest.raises(InputError, match="partial, with 30 of the 279"):
        hardmath("submit", "recall")


def test_published_against_fresh(sources_folder, tmp_path):
    tasks = ["hardmath_nondim_numeric", "hardmath_fresh_nondim_numeric"]
    scripted_run("both", tasks, lambda row: boxed(row["answer"]) if "published_key" in row else "New to me.")
    change = figures(tmp_path / "both", "HARDMath, published")["hardmath"]["change"]
    assert change.value == -1 and change.high < -0.9


def test_compare_gives_changes_flips_and_warnings(good_run, poor_run):
    printed = hardmath("compare", poor_run, good_run)
    assert "Warning: The setting samples differs: 2 against 1" in printed
    assert "The largest 30 of 90" in printed
    runs = open_run(poor_run), open_run(good_run)
    _, problems, first, second, change, p, *_, up, down = comparison.differences(runs[0], runs[1:])[0].rows[0]
    assert (problems, first, second, up, down) == (100, 0, 0.65, 90, 0)
    assert change.low > 0.5 and float(p) < 1e-9
    assert list(warnings(runs[1], runs[1])) == []


def test_compare_warns_of_another_prompt_or_version(good_run, tmp_path):
    shutil.copytree(good_run, "edited")
    path = tmp_path / "edited" / ATTEMPTS
    first, *attempts = path.read_text().splitlines(keepends=True)
    heading = json.loads(first)
    heading["task_versions"]["hardmath_fresh_roots"] = "99"
    heading["settings"]["prompt"] = "Quick: {problem}"
    path.write_text("".join([json.dumps(heading), "\n", *attempts]))
    printed = hardmath("compare", good_run, "edited")
    assert "version of hardmath_fresh_roots differs" in printed and "prompt differs" in printed


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("attempts.jsonl", lambda text: text[:-200], "damaged: it is cut off"),
        ("attempts.jsonl", lambda text: text[:-1].rpartition("\n")[0], "has 99 of 100 responses"),
        ("results_*", None, "is unfinished"),
        ("results_*", lambda text: text[:500], "damaged: it is cut off"),
        ("samples_*roots*", None, "--log_samples"),
        ("samples_*roots*", lambda text: text[:-200], "damaged.*line 50 is cut off"),
        ("samples_*roots*", lambda text: text.partition("\n")[2], "has 49 of 50 problems"),
    ],
)
def test_a_damaged_or_unfinished_run_is_named(good_run, tmp_path, pattern, damage, message):
    shutil.copytree(good_run, "run")
    if pattern != "attempts.jsonl":  # Without its records, a run opens from lm-eval's files.
        (tmp_path / "run/attempts.jsonl").unlink()
    (path,) = (tmp_path / "run").glob(pattern)
    path.write_text(damage(path.read_text())) if damage else path.unlink()
    with pytest.raises(InputError, match=message):
        hardmath("report", "run")


def test_a_models_name_stays_text_in_its_card(tmp_path):
    name = "../../x|<img src=x>\n---\nlicense: [a](http://b)"
    write_json_lines(
        tmp_path / "in.jsonl", [{"model": name, "gold": 1, "response": boxed(n)} for n in (1, 2)]
    )
    hardmath("report", "in.jsonl", "--cards", "cards")
    (path,) = (tmp_path / "cards").glob("*.md")
    card = ModelCard.load(path)
    assert card.data.license is None and card.data.eval_results[0].metric_value == 50
    assert r"\|\<img src=x\> --- license: \[a\](http\://b)" in card.text


def test_a_report_replaces_only_what_it_wrote(tmp_path):
    def responses(model):
        rows = [{"model": model, "id": 1, "gold": 1, "response": boxed(n)} for n in (1, 2)]
        return write_json_lines(tmp_path / "in.jsonl", rows)

    for name in ("mine.csv", "mine.html", "mine.png"):
        (tmp_path / name).write_text("mine")
        with pytest.raises(InputError, match=f"{name} exists"):
            hardmath("report", "not even opened", "--output", name)
    (tmp_path / "chart-pass-at-k.svg").write_text("mine")
    with pytest.raises(InputError, match="chart-pass-at-k.svg exists"):
        hardmath("report", responses("lab/b"), "--output", "chart.svg")
    assert not (tmp_path / "chart.svg").exists()
    for _ in range(2):
        hardmath("report", responses("lab/b"), "--output", "r.md", "--cards", "cards")
    for other in (shutil.copy("in.jsonl", "sampled.jsonl"), responses("lab_b")):
        with pytest.raises(InputError, match="lab_b.md exists"):
            hardmath("report", other, "--output", "r.md", "--cards", "cards")
    (tmp_path / "r.md").write_text("edited")
    with pytest.raises(InputError, match="r.md exists"):
        hardmath("report", "in.jsonl", "--output", "r.md")


def test_a_logs_votes_and_texts_are_those_that_a_full_reading_gives(tmp_path):
    turns = cycle([None, "<think>Hm", boxed(7), boxed(7), None, boxed(8), None])
    task = "hardmath_fresh_nondim_numeric"
    scripted_run("run", [task], lambda row: next(turns) or row["solution"], "--samples", 4, "--limit", 14)
    logged = open_run("run")
    (log,) = (tmp_path / "run").glob("samples_*")
    assert list(logged.texts()) == [text for _, text in read_responses(log)]
    hardmath("grade", "run", "--output", "again.jsonl")
    counted = open_run("again.jsonl")
    assert "maj@4" in logged.attempts[0].extras and "maj@4" not in counted.attempts[0].extras
    assert problem_values(logged.attempts, "maj@4") == problem_values(counted.attempts, "maj@4")
