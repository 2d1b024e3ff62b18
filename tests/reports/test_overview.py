"""Several runs side by side, and as files for a paper."""

import csv
import json
import random
import subprocess
from itertools import product
from pathlib import Path
from string import ascii_lowercase

import pytest
from helpers import boxed, hardmath, model_server, reply, results_of, write_json_lines

from hardmath_lm_eval import open_run
from hardmath_lm_eval.reports import charts, formats, overview, paper
from hardmath_lm_eval.reports.findings import findings
from hardmath_lm_eval.reports.tables import Leading, Table, cell_text, is_marked
from hardmath_lm_eval.runs import comparison, lineup
from hardmath_lm_eval.util.errors import InputError
from hardmath_lm_eval.util.statistics import Change, ranks

ODD_NAME = '=a_b & 100% \\input{/etc/passwd} $x^2$ #1 ~|<b>"é 模型 α\n[x]'


def stored(name, is_right, problems=60, samples=1, model=None):
    rows = [
        {
            "problem": f"Echo {n}.",
            "gold": n,
            "response": boxed(n if is_right(n) else -1),
            "topic": "ab"[n % 2],
        }
        | ({"model": model} if model else {})
        for n in range(problems)
        for _ in range(samples)
    ]
    return write_json_lines(Path(f"{name}.jsonl"), rows)


def titled(runs, title):
    return next(table for table in overview.tables(runs) if table.title == title)


def test_the_overview_marks_no_lead_that_could_be_chance():
    runs = [open_run(stored(f"m{top}", lambda n, top=top: n < top)) for top in (20, 50, 48)]
    table = overview.tables(runs)[0]
    assert [isinstance(row[1], Leading) for row in table.rows] == [False] * 4
    assert table.rows[-1] == ["problems", 60]
    assert findings(runs) == ["On the task responses, there is no clear winner."]
    assert "its lead is real" in findings(runs[:2])[0]
    assert titled(runs, "responses by topic").headers == ["model", "a", "b"]


def test_a_part_of_a_benchmark_does_not_stand_under_its_name(good_run):
    table = overview.tables([open_run(good_run)])[0]
    assert table.headers == ["model", "hardmath_fresh_nondim_numeric", "hardmath_fresh_roots", "Average"]
    assert table.rows[1][0] == "guessing floor" and set(table.headers[1:]) == table.meanings.keys()


def test_the_long_form_has_lm_evals_names_and_figures(good_run, poor_run):
    hardmath("report", good_run, poor_run, "--output", "r.csv", "--output", "r.json")
    rows = list(csv.DictReader(Path("r.csv").open(newline="")))
    assert list(rows[0]) == ["run", "task", "metric", "value", "low", "high"]
    values = {(row["run"], row["task"], row["metric"]): float(row["value"]) for row in rows}
    for name, folder in (("org/good", good_run), ("org/poor", poor_run)):
        for task, figures in results_of(folder)["results"].items():
            for key, value in figures.items():
                if key.endswith(",none") and "stderr" not in key:
                    assert values[name, task, key.removesuffix(",none")] == pytest.approx(value)
    assert ("org/poor", "hardmath_fresh_roots", "maj@2") in values
    assert [row["value"] for row in json.loads(Path("r.json").read_text())["scores"]] == list(values.values())


def test_names_stay_text_in_csv_and_markdown():
    hardmath("report", stored("a", bool, model=ODD_NAME), "--output", "r.csv", "--output", "r.md")
    assert next(csv.DictReader(Path("r.csv").open(newline="", encoding="utf-8")))["run"] == f"'{ODD_NAME}"
    assert r'\$x^2\$ \#1 \~\|\<b\>"é 模型 α \[x\] | 98.3 [' in Path("r.md").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["r.tex", "paper.tex"])
def test_the_latex_compiles_alone_and_in_a_paper(good_run, poor_run, pdflatex, source):
    hardmath("report", good_run, poor_run, stored("a", bool, model=ODD_NAME), "--output", "r.tex")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{r}\end{document}"
    )
    done = subprocess.run(
        [pdflatex, "-interaction=nonstopmode", "-halt-on-error", source], capture_output=True
    )
    assert done.returncode == 0 and b"passwd" not in done.stdout, done.stdout[-1500:]


def test_charts_are_written_as_images(poor_run):
    hardmath("report", poor_run, stored("a", bool, model=ODD_NAME), "--output", "r.png", "--output", "r.pdf")
    assert Path("r.png").read_bytes()[1:4] == b"PNG" and Path("r-pass-at-k.pdf").read_bytes()[:4] == b"%PDF"


def test_a_report_never_replaces_its_input():
    Path("in.csv").write_text("gold,response\n1,\\boxed{1}\n")
    for output, message in (("in.csv", "is not replaced"), ("r.docx", "must end in")):
        with pytest.raises(InputError, match=message):
            hardmath("report", "in.csv", "--output", output)


def test_checkpoints_make_a_curve_in_the_order_of_their_steps():
    names = [f"out/checkpoint-{step}" for step in (1000, 200)] + ["other step 5", "Step-3-Flash"]
    runs = [open_run(stored(n, lambda k, n=n: k < 30 // (n + 1), model=name)) for n, name in enumerate(names)]
    assert [run.name for run in lineup.in_order(runs)] == [names[1], names[0], *names[2:]]
    rows = titled(runs, "Score by training step").rows
    assert [(name, step, score.value) for name, step, score in rows] == [
        ("out", 200, 0.25),
        ("out", 1000, 0.5),
    ]
    assert "steps" in [chart.name for chart in charts.charts(runs)]


def test_runs_of_one_name_are_told_apart():
    runs = [open_run(stored(name, bool, model="m")) for name in "aab"]
    assert len({run.name for run in lineup.named_apart(runs)}) == 3


def test_tokens_and_the_score_within_a_budget():
    Path("a.csv").write_text("problem,answer\n" + "".join(f"Echo {n},{n}\n" for n in (100, 300, 600, 1000)))

    def respond(body, _):
        n = int(body["messages"][-1]["content"].split("Echo ")[1].split()[0])
        return reply(boxed(n % 1000)) | {"usage": {"prompt_tokens": 1, "completion_tokens": n}}

    with model_server(respond) as url:
        hardmath(
            "run", "--model", "m", "--base-url", url, "--tasks", "a.csv", "--output", "o", "--no-math-verify"
        )
    runs = [open_run("o")]
    assert titled(runs, "Tokens used").rows == [["m", "a", 2000, 500, 300, 1000, 333, 1000]]
    budgets = titled(runs, "Score by token budget")
    assert budgets.headers[-4:] == ["128", "256", "512", "1024"]
    assert [cell.value for cell in budgets.rows[0][-5:]] == [0, 0.25, 0.25, 0.5, 0.75]


def test_compare_corrects_for_the_number_of_runs():
    base, better = stored("base", lambda n: n < 20), stored("better", lambda n: n < 26)
    same = [stored(f"same{k}", lambda n: n < 20) for k in range(3)]
    alone, among = (
        comparison.differences(open_run(base), list(map(open_run, paths)))[0]
        for paths in ([better], [better, *same])
    )
    assert alone.is_real and among.adjusted == 4 * among.p_value and not among.is_real
    assert among.detectable > alone.detectable > 0.1
    assert hardmath("compare", base, better, *same).count("base against") == 4


def test_two_samplings_of_one_model_have_no_flips():
    rng = random.Random(1)
    first, second = (stored(name, lambda n: rng.random() < n / 60, samples=8) for name in "ab")
    printed = hardmath("compare", first, second)
    assert "Problems that flipped" not in printed and "no more than sampling explains" in printed
    third = stored("c", lambda n: n == 0 or rng.random() < n / 60, samples=8)
    assert [flip.first.item.text for flip in comparison.changes(open_run(first), open_run(third)).flips] == [
        "Echo 0."
    ]


def test_zero_has_no_sign():
    assert cell_text(Change(-1e-9, -0.0004, 0.02, 9)) == "0.0 [0.0, +2.0]" and cell_text(-0.0) == "0.0"


@pytest.mark.parametrize("tops", [(20, 14, 3), (30, 14, 14), (9, 9, 9), (25, 24, 10)])
def test_the_report_marks_the_run_that_a_leaderboard_ranks_first_alone(tops):
    runs = [open_run(stored(f"m{k}", lambda n, top=top: n < top, problems=30)) for k, top in enumerate(tops)]
    marked = [isinstance(score, Leading) for score in comparison.standings([run.attempts for run in runs])]
    ranked = ranks([[float(n < top) for n in range(30)] for top in tops])
    assert marked == [rank == 1 and ranked.count(1) == 1 for rank in ranked]


def test_no_lead_is_real_over_a_run_that_shares_no_problem():
    runs = [open_run(stored(name, lambda n, top=top: n < top)) for name, top in (("a", 60), ("b", 9))]
    other = write_json_lines(Path("c.jsonl"), [{"problem": "Another.", "gold": 1, "response": boxed(1)}])
    assert "no clear winner" in findings([*runs, open_run(other)])[0]


def test_two_trainings_of_one_model_stay_apart():
    runs = []
    for training, step in product(("sft", "grpo"), (1, 2)):
        Path(training).mkdir(exist_ok=True)
        runs.append(open_run(stored(f"{training}/checkpoint-{step}", bool, problems=2, model="m")))
    assert [list(steps) for steps in lineup.trainings(lineup.named_apart(runs)).values()] == [[1, 2]] * 2


@pytest.mark.slow
def test_a_long_table_loses_no_row_in_latex(pdflatex):
    rows = [[f"row{number}", *[0.5] * 26] for number in range(60)]
    text = formats.latex_file([Table("Long and wide", ["model", *ascii_lowercase], rows)])
    Path("t.tex").write_text(text)
    log = subprocess.run(
        [pdflatex, "-halt-on-error", "t.tex"], capture_output=True, check=True, text=True
    ).stdout
    assert "too large" not in log and text.count("50.0") == 60 * 26
    assert text.count("row0 ") == text.count("row59 ") > 1


def test_many_responses_without_an_answer_are_pointed_out():
    rows = [{"problem": f"Echo {n}.", "gold": n, "response": "Let me see, hm."} for n in range(4)]
    assert (
        "responses of a (100%) state no final answer"
        in findings([open_run(write_json_lines(Path("a.jsonl"), rows))])[0]
    )


def test_a_few_problems_mark_nobody():
    runs = [open_run(stored(f"m{top}", lambda n, top=top: n < top, problems=4)) for top in (0, 4)]
    assert not any(isinstance(row[1], Leading) for row in overview.main_table(runs).rows)


def test_the_findings_name_the_best_overall_and_say_each_thing_once():
    def run(name, top):
        rows = [
            {"task": task, "problem": f"Echo {task} {n}.", "gold": n, "response": boxed(n if n < top else -1)}
            for task in "abc"
            for n in range(30)
        ]
        return open_run(write_json_lines(Path(f"{name}.jsonl"), rows))

    runs = [run("weak", 3), run("strong", 27)]
    for page, printed in zip(
        overview.main_table(runs).rows[:2], paper.paper_table(runs).rows[:2], strict=True
    ):
        assert [(cell_text(cell), is_marked(cell)) for cell in page] == [
            (cell_text(cell), is_marked(cell)) for cell in printed
        ]
    assert findings(runs) == [
        "strong scores most overall, with 90.0% on average against 10.0% for weak, and its lead is real.",
        "On the tasks a, b and c, strong is best, and its lead is real.",
    ]
