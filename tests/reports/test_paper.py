"""The one table that a paper prints, and what a run cost."""

import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import boxed, hardmath, write_json_lines

from hardmath_lm_eval.answers import Cause, Verdict
from hardmath_lm_eval.benchmarks import catalogue
from hardmath_lm_eval.grading import EXACT, Item
from hardmath_lm_eval.importers.opening import settled
from hardmath_lm_eval.reports import charts, formats, overview, paper, writing
from hardmath_lm_eval.reports.tables import cell_text
from hardmath_lm_eval.runs import lineup
from hardmath_lm_eval.runs.attempts import Attempt
from hardmath_lm_eval.runs.run import Run, keyed

RIGHT, WRONG = Verdict(1.0, "1", ""), Verdict(0.0, "2", "")
UNDECIDED = Verdict(0.0, "?", "", cause=Cause.UNREADABLE)


def run_of(name, tasks, place="run", **settings):
    """`tasks` gives each task's samples, and how many of its 40 problems are right. The last is undecided."""
    attempts = keyed(
        Attempt(Item(f"{task}{n}", f"{task} {n}", "1", EXACT), verdict, task, sample, "stop", 1000, 2000)
        for task, (samples, right) in tasks.items()
        for n, verdict in enumerate([RIGHT] * right + [WRONG] * (39 - right) + [UNDECIDED])
        for sample in range(samples)
    )
    return Run(name, Path(place), attempts, lambda: [name] * len(attempts), {"seed": 0, **settings})


def test_only_a_real_lead_is_bold():
    runs = [
        run_of("a", {"aime25_boxed": (8, 30), "mine": (1, 20)}),
        run_of("b", {"aime25_boxed": (8, 10), "mine": (1, 22)}),
    ]
    head, _, first, second, metric, problems = formats.markdown(paper.paper_table(runs)).splitlines()[2:8]
    assert head == "| Model | AIME 2025 | mine | Average |"
    assert re.sub(r" \[.*?\]", "", first) == "| a | **75.0** +2.5 | 50.0 +2.5 | **62.5** +2.5 |"
    assert re.sub(r" \[.*?\]", "", second) == "| b | 25.0 +2.5 | 55.0 +2.5 | 40.0 +2.5 |"
    assert (metric, problems) == ("| Metric | avg@8 | avg@1 |  |", "| Problems | 40 | 40 |  |")


def test_the_note_says_who_had_how_many_samples():
    table = paper.paper_table([run_of("a", {"x": (2, 30)}), run_of("b", {"x": (4, 30)})])
    assert table.rows[-2][1] == "avg@2–4" and "Samples of x: 2 for a and 4 for b." in table.note


def test_a_model_that_lacks_a_task_has_no_average():
    runs = [run_of("a", {"x": (1, 30), "y": (1, 10)}), run_of("b", {"x": (1, 39)})]
    first, second, *_ = paper.paper_table(runs).rows
    assert (first[-1].score.value, first[-1].is_best, second[-1]) == (0.5, False, None)


def test_runs_of_one_model_give_one_row():
    runs = [run_of(name, {task: (k, 9)}, name + task) for name in "ab" for task, k in (("x", 4), ("y", 2))]
    joined = lineup.by_model(runs)
    assert [(run.name, list(run.tasks)) for run in joined] == [("a", ["x", "y"]), ("b", ["x", "y"])]
    assert {text for _, text in joined[1].responses()} == {"b"}


@pytest.mark.parametrize(
    ("task", "place", "settings"),
    [("x", "step-1", {}), ("y", "step-2", {}), ("y", "step-1", {"revision": "other"})],
)
def test_a_repeated_task_or_another_checkpoint_stays_apart(task, place, settings):
    runs = [run_of("m", {"x": (1, 9)}, "step-1"), run_of("m", {task: (1, 9)}, place, **settings)]
    assert len(lineup.by_model(runs)) == 2


def test_runs_that_share_a_step_lose_no_task():
    tasks = [(1, "x"), (1, "xy"), (2, "x")]
    runs = [run_of(f"step-{step}", dict.fromkeys(names, (1, 9)), names) for step, names in tasks]
    rows = overview.step_table(lineup.named_apart(lineup.by_model(runs))).rows
    assert [(step, *map(bool, scores)) for _, step, *scores in rows] == [(1, 1, 0), (2, 1, 0), (1, 1, 1)]


def test_the_cost_comes_from_the_price_and_the_tokens():
    runs = settled([run_of("a", {"x": (2, 20)}, price=[1, 10]), run_of("b", {"x": (2, 20)})])
    assert [run.cost for run in runs] == [pytest.approx(80 * 0.021), None]
    ((name, _, score, *costs),) = overview.cost_table(runs).rows
    assert (name, score.value, list(map(cell_text, costs))) == ("a", 0.5, ["$1.68", "$21.00"])
    assert json.loads(formats.long_json(runs))["runs"][0]["cost"] == pytest.approx(1.68)
    uncounted = replace(runs[0], attempts=[*runs[0].attempts, runs[1].attempts[0]])
    assert uncounted.cost is None and charts.charts(runs)[-1].name == "cost"


def test_a_flag_gives_the_other_tables():
    rows = [{"problem": f"Echo {n}.", "gold": n, "response": boxed(1)} for n in (1, 1, 2, 2)]
    hardmath("report", write_json_lines(Path("a.jsonl"), rows), "--output", "one.tex")
    hardmath("report", "a.jsonl", "--output", "all.tex", "--all-tables")
    assert (
        Path("one.tex").read_text().count(r"\begin{tabular}") == 1 and "maj@2" in Path("all.tex").read_text()
    )


@pytest.mark.slow
@pytest.mark.parametrize("options", ["onecolumn", "twocolumn"])
def test_three_models_on_every_set_fit_one_page(pdflatex, options):
    names = enumerate(["Qwen/Qwen3-8B-Base", "sft_step_500", "grpo"], 1)
    runs = [run_of(name, dict.fromkeys(catalogue.BENCHMARKS, (1, 12 * k))) for k, name in names]
    writing.write(Path("table.tex"), runs, [], [])
    Path("paper.tex").write_text(
        rf"\documentclass[{options}]{{article}}\usepackage{{booktabs,graphicx}}"
        r"\begin{document}\input{table}\end{document}"
    )
    done = subprocess.run([pdflatex, "-halt-on-error", "paper"], capture_output=True, check=True, text=True)
    assert "(1 page" in done.stdout and "Overfull" not in done.stdout and "too large" not in done.stdout
    assert Path("table.tex").read_text().count(r"\begin{tabular}") == 1
