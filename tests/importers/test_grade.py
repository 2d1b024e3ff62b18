import csv
import io
import json

import pandas as pd
import pytest
from helpers import boxed, hardmath, json_lines, run, write_json_lines
from typer.testing import CliRunner

from hardmath_lm_eval.cli import app
from hardmath_lm_eval.util.errors import InputError
from hardmath_lm_eval.util.outputs import RECEIPTS

ROWS = [
    {"id": "a", "gold": r"\frac{1}{2}", "response": 'First "halve" it;\nthen, ' + boxed("0.5")},
    {"id": "b", "gold": "-x", "response": "=SUM(A1) " + boxed("−x")},
    {"id": "c", "gold": "3", "response": boxed("4")},
    {"id": "d", "gold": "3", "response": "No idea"},
]
STATUSES = ["right", "right", "wrong", "no_answer"]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def table(delimiter=",", header=("id", "gold", "response")):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(
        [header, *(r.values() for r in ROWS)]
    )
    return text.getvalue()


@pytest.fixture
def grade(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def graded(name, content=None, *flags):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        arguments = ["grade", str(name), "--output", "out.jsonl", *flags]
        graded.printed = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
        return json_lines(tmp_path / "out.jsonl")

    return graded


SAVED = {
    "plain.csv": table(),
    "bom.csv": table().encode("utf-8-sig"),
    "utf16.tsv": table("\t").encode("utf-16"),
    "crlf.csv": table().replace("\n", "\r\n"),
    "semicolons.csv": "sep=;\n" + table(";"),
    "headers.csv": table(header=("ID", " Ground Truth", "Model-Output")),
    "title.csv": "Results, week 3,\n\n" + table() + ",,\n\n",
    "plain.jsonl": JSONL,
    "windows.jsonl": ("\n" + JSONL + "\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "lines.json": JSONL.strip(),
    "list.json": json.dumps(ROWS, indent=1),
    "wrapped.json": json.dumps({"model": "m", "rows": ROWS}),
    "by_id.json": json.dumps({row["id"]: row for row in ROWS}),
    "pandas.json": pd.DataFrame(ROWS).to_json(),
    "table.parquet": pd.DataFrame(ROWS).to_parquet(),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(grade, name):
    rows = grade(name, SAVED[name])
    assert [(row["id"], row["status"]) for row in rows] == list(zip("abcd", STATUSES, strict=True))


BROKEN = {
    "cut.jsonl": (JSONL[:-8], "line 4 is cut off"),
    "cut.json": (json.dumps(ROWS)[:-1], "cut off"),
    "bad.jsonl": (JSONL.replace('"gold": "-x"', "'gold': '-x'"), "line 2 is not valid JSON"),
    "cut.csv": (table()[:-9], "line 6 has 2 of 3 fields"),
    "quote.csv": (table()[:50], "line 2 is cut off"),
    "extra.csv": (table() + "e,1,2,3\n", "line 7 has 4 of 3"),
    "mixed.csv": (table().encode().replace(b"No idea", b"caf\xe9"), "line 6 is not UTF-8"),
    "twice.csv": (table(header=("gold", "Gold", "response")), "twice"),
    "unnamed.csv": (table(header=("id", "gold", "text")), "--response-column"),
    "goldless.jsonl": ('{"question": "What is 1?", "response": "1"}\n' * 2, "line 1: there is no gold"),
    "comma.csv": ("gold;response\n0,5;x\n", "line 2.*--decimal-comma"),
    "cut.parquet": (pd.DataFrame(ROWS).to_parquet()[:-20], "not a whole Parquet"),
    "empty.jsonl": ("", "no rows"),
    "book.xlsx": (b"PK\x03\x04", "workbook"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_names_the_cause_and_loses_nothing(grade, name, tmp_path):
    earlier = grade("in.jsonl", JSONL)
    with pytest.raises(InputError, match=BROKEN[name][1]):
        grade(name, BROKEN[name][0])
    assert json_lines(tmp_path / "out.jsonl") == earlier
    assert {file.name for file in tmp_path.iterdir()} == {name, "in.jsonl", "out.jsonl", RECEIPTS}


def test_flags_name_columns_and_settle_commas(grade):
    content = "truth;text;model\n0,5;" + boxed("1/2") + ";m1\n"
    (row,) = grade(
        "own.csv", content, "--gold-column", "Truth", "--response-column", "text", "--decimal-comma"
    )
    assert row["correct"] and row["other"] == {"model": "m1"}


def test_several_samples_chats_and_a_faulty_gold(grade):
    rows = [
        {"answer": 1.10, "responses": [boxed("1.1"), boxed("1")]},
        {"answer": 2, "responses": [{"role": "assistant", "content": boxed("2")}]},
        {"answer": r"\frac{", "responses": boxed("2")},
    ]
    graded = grade("samples.json", json.dumps(rows))
    assert [(row["sample"], row["score"]) for row in graded] == [(0, 1), (1, 0), (0, 1), (0, None)]
    assert "0.7500" in grade.printed


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".json"])
def test_every_output_format_grades_again_alike(grade, tmp_path, suffix):
    source = write_json_lines(tmp_path / "in.jsonl", [*ROWS, {"id": "e", "gold": "1", "response": "\ud800"}])
    CliRunner().invoke(app, ["grade", str(source), "--output", f"first{suffix}"], catch_exceptions=False)
    assert [row["status"] for row in grade(f"first{suffix}")] == [*STATUSES, "no_answer"]
    assert "--golds" not in grade.printed


def test_no_csv_cell_is_a_formula(grade, tmp_path):
    texts = ["=1+1", "+cmd", "@x", "-2+3", " =1", "\t=1"]
    source = write_json_lines(tmp_path / "in.jsonl", [{"id": t, "gold": t, "response": t} for t in texts])
    CliRunner().invoke(app, ["grade", str(source), "--output", "out.csv"], catch_exceptions=False)
    with open("out.csv", newline="") as file:
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)
    assert [row["response"] for row in grade("out.csv")] == texts


def test_the_input_is_never_overwritten(tmp_path):
    source = write_json_lines(tmp_path / "in.jsonl", ROWS)
    (tmp_path / "link.jsonl").symlink_to(source)
    done = run("hardmath", "grade", source, "--output", tmp_path / "link.jsonl", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert json_lines(source) == ROWS


@pytest.mark.parametrize("content", ["", "kept", None])
def test_a_runs_files_are_no_output(tmp_path, content):
    (tmp_path / "run.json").write_text("{}")
    journal = tmp_path / "journal-0.jsonl"
    if content is not None:
        journal.write_text(content)
    with pytest.raises(InputError, match="a run's own files"):
        hardmath("grade", tmp_path, "--output", journal)
    assert (journal.read_text() if journal.exists() else None) == content


@pytest.mark.parametrize(
    ("command", "name"),
    [(["grade"], "mine.csv"), (["copies"], "mine.csv"), (["tasks", "--export"], "mine.yaml")],
)
def test_a_users_file_is_refused_as_the_output_before_any_is_read(tmp_path, command, name):
    (tmp_path / name).write_text("kept")
    (tmp_path / "broken.jsonl").write_text("{")
    with pytest.raises(InputError, match="is not replaced"):
        hardmath(*command, tmp_path / "broken.jsonl", "--output", tmp_path / name)
    assert (tmp_path / name).read_text() == "kept"


def test_a_time_out_of_math_verify_is_no_disagreement(grade, monkeypatch):
    monkeypatch.setattr("hardmath_lm_eval.runs.regrade.math_verify", lambda *_: None)
    grade("in.jsonl", JSONL, "--math-verify", "--workers", "1")
    assert "Math-Verify timed out: 4." in grade.printed and "disagrees on 0 rows" in grade.printed


def test_a_terminal_without_unicode(tmp_path):
    source = write_json_lines(tmp_path / "in.jsonl", [ROWS[1]])
    run("hardmath", "grade", source, "--output", tmp_path / "out.jsonl", env={"PYTHONIOENCODING": "ascii"})
    assert json_lines(tmp_path / "out.jsonl")[0]["correct"]


def test_workers_keep_the_order(monkeypatch, tmp_path):
    monkeypatch.setattr("hardmath_lm_eval.util.parallel._while_cheap", lambda *_: ())
    rows = [{"id": n, "gold": n, "response": boxed(n - n % 2)} for n in range(2500)]
    (tmp_path / "in.json").write_text(json.dumps(rows))
    hardmath("grade", tmp_path / "in.json", "--workers", 2, "--output", tmp_path / "in.graded.jsonl")
    graded = json_lines(tmp_path / "in.graded.jsonl")
    assert [(row["id"], row["correct"]) for row in graded] == [(str(n), n % 2 == 0) for n in range(2500)]


def test_disagreements_with_math_verify_are_listed(grade):
    rows = [{"id": "rounded", "gold": "1/3", "response": boxed("0.333333")}, ROWS[2]]
    assert [row["math_verify"] for row in grade("in.json", json.dumps(rows), "--math-verify")] == [
        True,
        False,
    ]
    assert "rounded" in grade.printed and "disagrees on 1 rows" in grade.printed


def test_hardmaths_own_result_and_problem_files(grade, responses_folder, sources_folder):
    rows = grade(responses_folder / "hardmath_result_file.json")
    assert [(row["id"], row["family"]) for row in rows] == [(n, "ode") for n in ("193", "194", "196", "197")]
    from_json, from_csv = (
        grade(sources_folder / f"hardmath/word_problems_HARDMath.{s}") for s in ("json", "csv")
    )
    assert [row["score"] for row in from_json] == [row["score"] for row in from_csv]
    assert sum(row["correct"] for row in from_csv) == 31
