"""Settling what rules cannot: the sheet, a judge, corrected keys and edited verdicts."""

import csv
import json
from pathlib import Path

import pytest
from helpers import boxed, hardmath, json_lines, model_server, write_json_lines

from hardmath_lm_eval import open_run
from hardmath_lm_eval.util.errors import InputError

SHEET = Path("runs/review.csv")
PROSE, FORMULA = r"\text{the sole even prime, née deux}", '=HYPERLINK("x")'


def stored(name, answers=([1, 1], [PROSE, PROSE], [FORMULA, 3], [5, r"\frac{10}{2}"])):
    """The key of the fourth problem is 4, and its samples say 5."""
    Path("runs").mkdir(exist_ok=True)
    rows = [
        {"id": f"p{gold}", "problem": f"Problem {gold}.", "gold": gold, "response": boxed(answer)}
        for gold, samples in enumerate(answers, 1)
        for answer in samples
    ]
    return write_json_lines(Path(f"runs/{name}.jsonl"), rows)


def sheet():
    return list(csv.DictReader(SHEET.open(newline="", encoding="utf-8-sig")))


def mark(marks, column="mark", encoding="utf-8-sig", delimiter=","):
    rows = [row | {column: marks.get(row["problem id"], row[column])} for row in sheet()]
    with SHEET.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def score(path, **options):
    return open_run(path, **options).scores["responses"].value


def test_each_undecided_answer_and_suspect_key_is_listed_once():
    hardmath("review", stored("a"), stored("b"), stored("weak", [[9, 9], [7, 8], [7, 8], [7, 8]]))
    assert [(row["kind"], row["problem id"], row["answer"], row["responses"]) for row in sheet()] == [
        ("key", "p4", "$5$", "4"),
        ("answer", "p2", f"${PROSE}$", "4"),
        ("answer", "p3", f"${FORMULA}$", "2"),
    ]


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8", ","), ("cp1252", ";"), ("utf-16", "\t")])
def test_marks_hold_for_every_model_and_after_regrading(encoding, delimiter):
    hardmath("review", stored("a"))
    mark({"p2": " Right", "p3": "wrong", "p4": "TRUE"}, encoding=encoding, delimiter=delimiter)
    assert score("runs/a.jsonl") == 7 / 8
    hardmath("review", "runs/a.jsonl")
    SHEET.unlink()
    hardmath("grade", stored("later"))
    assert (score("later.graded.jsonl"), score("later.graded.jsonl", rules_only=True)) == (7 / 8, 3 / 8)


def test_select_counts_a_corrected_key_and_grade_says_that_it_does_not():
    hardmath("review", stored("a"))
    mark({"p4": "right"})
    Path("mine.csv").write_text("id,problem,answer\n" + "".join(f"p{n},Problem {n}.,{n}\n" for n in (3, 4)))
    printed = hardmath("select", "mine.csv", "--run", "runs/a.jsonl", "--min-pass", 1, "--output", "kept.csv")
    assert Path("kept.csv").read_text().splitlines()[1:] == ["p4,Problem 4.,4"] and "mend it: p4" in printed
    assert "by the rules alone" in hardmath("grade", "runs/a.jsonl")


def test_every_table_counts_the_rulings():
    hardmath("review", stored("a"))
    mark({"p2": "right", "p4": "right"})
    outputs = [part for kind in ("md", "tex", "csv", "json") for part in ("--output", f"r.{kind}")]
    printed = hardmath("report", "runs/a.jsonl", *outputs)
    said = "Of the 8 verdicts of a, 2 came from a person and 2 rest on a corrected key."
    compared = hardmath("compare", "runs/a.jsonl", stored("b"))
    assert all(
        said in text for text in (printed, compared, Path("r.md").read_text(), Path("r.tex").read_text())
    )
    assert '"ruled_by_person",2,' in Path("r.csv").read_text()
    assert json.loads(Path("r.json").read_text())["runs"][0]["ruled"] == {"person": 2, "key": 2}
    assert "Every verdict is by rule" in hardmath("report", "runs/a.jsonl", "--rules-only", *outputs)


def test_a_second_review_loses_no_mark():
    hardmath("review", stored("a"))
    mark({"p2": "right"})
    hardmath("review", stored("other", [[1]]))
    assert [(row["problem id"], row["mark"]) for row in sheet()] == [("p2", "right")]
    mark({"p2": ""})
    assert score("runs/a.jsonl") == 5 / 8
    mark({"p2": "undecided"})
    assert score("runs/a.jsonl") == 3 / 8


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [("mark", "rihgt", "line 3: the mark 'rihgt'"), ("corrected key", "02-Jan", "between dollar signs")],
)
def test_a_bad_cell_is_named_and_the_sheet_stays(column, cell, message):
    hardmath("review", stored("a"))
    mark({"p2": cell}, column)
    before = SHEET.read_bytes()
    with pytest.raises(InputError, match=message):
        hardmath("review", "runs/a.jsonl")
    assert SHEET.read_bytes() == before


def test_any_key_can_be_corrected():
    hardmath("review", stored("a", [[1], [0.5], [3]]), "--problem", "p2")
    mark({"p2": r"$\frac12$"}, "corrected key")
    assert score("runs/a.jsonl") == 1


def test_a_judge_fills_in_the_sheet_and_a_person_overrules_it():
    hardmath("review", stored("a"))
    with model_server(lambda body, _: boxed(1)) as url:
        hardmath("judge", SHEET, "--model", "j", "--base-url", url)
    assert [row["judge"] for row in sheet()] == ["", "right", "right"]
    mark({"p3": "wrong"})
    assert score("runs/a.jsonl") == 5 / 8 and open_run("runs/a.jsonl").ruled == {"judge": 2, "person": 1}
    assert len(open_run("runs").attempts) == 8  # The review's files are no responses.


def test_an_edited_verdict_is_marked_and_a_review_keeps_it():
    hardmath("grade", stored("a", [[7], [2]]))
    first, second = json_lines(graded := Path("a.graded.jsonl"))
    write_json_lines(graded, [first | {"score": 1.0, "correct": True, "status": "right"}, second])
    assert "1 were edited in the file" in hardmath("report", graded, "--output", "r.md")
    assert (score(graded), score(graded, rules_only=True)) == (1, 0.5)
    assert "edited in the input: 1." in hardmath("grade", graded, "--output", "again.jsonl")
    hardmath("review", graded)
    assert score("again.jsonl") == 1 and open_run("again.jsonl").ruled == {"person": 1}


@pytest.mark.parametrize("is_graded", [False, True])
def test_one_corrected_key_in_golds_leaves_the_other_problems(is_graded):
    hardmath("grade", stored("a", [[1], [2], [9]]))
    Path("keys.csv").write_text("id,answer\np3,9\n")
    source = "a.graded.jsonl" if is_graded else "runs/a.jsonl"
    hardmath("grade", source, "--golds", "keys.csv", "--output", "new.jsonl")
    assert [row["status"] for row in json_lines("new.jsonl")] == ["right"] * 3


def test_a_runs_key_is_corrected_by_golds_or_by_review():
    Path("mine.csv").write_text("id,problem,answer\np1,Say 5.,5\np2,Say five.,4\n")
    with model_server(lambda body, _: boxed(5)) as url:
        flags = "--tasks mine.csv --samples 2 --output runs/m --no-math-verify".split()
        hardmath("run", "--model", "m", "--base-url", url, *flags)
    Path("keys.csv").write_text("id,answer\np2,5\n")
    hardmath("grade", "runs/m", "--golds", "keys.csv")
    assert [row["status"] for row in json_lines("m.graded.jsonl")] == ["right"] * 4
    hardmath("review", "runs/m")
    mark({"p2": "right"})
    ruled, plain = (open_run("runs/m", rules_only).measures["mine"]["maj@2"] for rules_only in (False, True))
    assert (ruled.value, plain.value) == (1, 0.5)
