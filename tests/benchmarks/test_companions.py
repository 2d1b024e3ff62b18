import pytest
from helpers import boxed, hardmath, json_lines, model_server, write_json_lines

from hardmath_lm_eval import load
from hardmath_lm_eval.benchmarks import catalogue, published
from hardmath_lm_eval.benchmarks.benchmark import problem_digest
from hardmath_lm_eval.grading import ROUNDED, Item
from hardmath_lm_eval.importers.opening import open_run

SIZES = {
    "aime26_boxed": 30,
    "hmmt_feb25_boxed": 30,
    "hmmt_nov25_boxed": 30,
    "amc23_boxed": 40,
    "minerva_boxed": 272,
    "olympiadbench_boxed": 675,
    "imo_answerbench_boxed": 400,
}


@pytest.mark.parametrize("task", SIZES)
def test_every_row_is_kept_and_can_be_scored(sources_folder, task):
    items = catalogue.items_of(task)
    assert len(items) == len(load(task)) == SIZES[task]
    assert problem_digest(items) == catalogue.TASKS[task].digest
    for item in items:
        assert item.grade(boxed(item.truth)).correct, item.id
        assert item.grade(boxed(987654321)).status in ("wrong", "undecided"), item.id
        assert published.published_rule(item.text) == item.grader, "run scripts/published_rules.py"
        assert "Please reason" not in item.text


@pytest.mark.parametrize(
    ("gold", "answer", "status"),
    [
        ("1.6", r"1.57 \text{ cm}", "right"),
        ("1.6", "1.66", "wrong"),
        ("0.10", "0.12", "wrong"),
        ("4.5e33", r"4.46 \times 10^{33}", "right"),
        ("4.5e33", r"4.4 \times 10^{33}", "wrong"),
        ("1538", "1538.2", "right"),
        ("1538", "1539", "wrong"),
        ("1200", "1230", "undecided"),
        ("1200", "1300", "wrong"),
        ("2", r"\sqrt{3}", "wrong"),
        (r"2.2 \tau", r"2.197 \tau", "right"),
    ],
)
def test_a_rounded_gold_stands_for_its_printed_digits(gold, answer, status):
    assert Item("", "", gold, ROUNDED).grade(boxed(answer)).status == status


@pytest.mark.parametrize(
    ("row", "answer", "status"),
    [
        ("hmmt_nov25_boxed/19", r"\frac{1 + \sqrt7}{2}", "right"),
        ("olympiadbench_boxed/316", "4.1", "right"),
        ("olympiadbench_boxed/316", "4.31", "wrong"),
        ("olympiadbench_boxed/13", "84, 69", "right"),
        ("olympiadbench_boxed/13", "69", "wrong"),
        ("olympiadbench_boxed/96", r"0 < t \le 4", "right"),
        ("olympiadbench_boxed/225", "(2, -1, -18)", "right"),
        ("olympiadbench_boxed/267", r"y = \frac{\sqrt{x}}{2}", "right"),
        ("imo_answerbench_boxed/35", r"Y(x) = -x + \frac{B}{x} + A", "right"),
        ("imo_answerbench_boxed/158", r"\text{the blank one}", "undecided"),
    ],
)
def test_errata_stated_errors_and_several_answers(sources_folder, row, answer, status):
    task, place = row.split("/")
    assert catalogue.items_of(task)[int(place)].grade(boxed(answer)).status == status


def test_a_remark_on_a_greek_letter_is_graded():
    assert Item("", "", "5", ROUNDED).grade(boxed(r"2\gamma \text{ for all } \gamma")).status != "right"


@pytest.fixture
def mixed(sources_folder):
    contest, science = catalogue.items_of("aime26_boxed")[0], catalogue.items_of("minerva_boxed")[0]
    rows = [
        ("a", contest.text, contest.truth, int(contest.truth) + 1),
        ("b", f"Solve this.\n\n{contest.text}\nBox the answer.", contest.truth, int(contest.truth) + 1),
        ("aime24-7", "A reworded problem.", "500", 501),
        ("d", science.text, science.truth, 1.57),
        ("e", "How heavy is it?", "500", 501),
    ]
    return [
        dict(zip(("id", "problem", "answer", "response"), (*row[:3], boxed(row[3])), strict=True))
        for row in rows
    ]


def test_a_tolerance_loosens_only_the_users_own_rows(mixed, tmp_path):
    graded, again = tmp_path / "graded.jsonl", tmp_path / "again.jsonl"
    hardmath(
        "grade", write_json_lines(tmp_path / "mixed.jsonl", mixed), "--tolerance", 0.01, "--output", graded
    )
    hardmath("grade", graded, "--output", again)
    for verdicts in (graded, again):
        assert [row["correct"] for row in json_lines(verdicts)] == [False, False, False, True, True]


@pytest.mark.slow
def test_a_run_keeps_each_sources_rule_and_its_report_says_what_was_left_out(mixed, tmp_path):
    rows = [*mixed[1:], {"id": "f", "problem": "What is missing?", "answer": "", "response": ""}]
    problems, run = write_json_lines(tmp_path / "mine.jsonl", rows), tmp_path / "run"

    def respond(body, _):
        return next(row["response"] for row in rows if row["problem"] in body["messages"][-1]["content"])

    with model_server(respond) as url:
        flags = "--tasks", problems, "--tolerance", 0.01, "--no-math-verify"
        hardmath("run", "--model", "org/model", "--base-url", url, "--output", run, *flags)
    assert [attempt.verdict.correct for attempt in open_run(run).attempts] == [False, False, True, True]
    hardmath("report", run, "--output", tmp_path / "report.md")
    assert "are left out: 1 of mine" in (tmp_path / "report.md").read_text()
