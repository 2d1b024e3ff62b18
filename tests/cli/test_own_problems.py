"""A user's own problems, from the file to the report."""

import csv
import io
import json
import shutil
from datetime import date
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import boxed, hardmath, json_lines, model_server, results_of, run, samples_of, write_json_lines
from openpyxl import Workbook
from typer.testing import CliRunner

from hardmath_lm_eval import generate, grade, load, open_run
from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.benchmarks.own import Origin, checked, read_problems
from hardmath_lm_eval.cli import app
from hardmath_lm_eval.util.errors import InputError

HEADER = ["id", "problem", "answer", "topic"]
CELLS = [
    ["a", 'Halve 1, "exactly";\nthen stop.', r"\frac{1}{2}", "fractions"],
    ["b", "A café has 3 × 4 chairs. How many?", "12", "counting"],
    ["c", r"Let $F(x) = \int_{0}^{1} t e^{x t} dt$. Find $F(0)$.", "0.5", "calculus"],
]
ROWS = [dict(zip(HEADER, cells, strict=True)) for cells in CELLS]


def table(rows=(HEADER, *CELLS), delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, content = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, content, **given):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_problems(Origin(name, **given))


def as_cells(problems):
    return [[item.id, item.text, item.gold, *item.tags.values()] for item in problems.items]


NUMBERS = [CELLS[0], [*CELLS[1][:2], 12.0, "counting"], [*CELLS[2][:2], 0.5, "calculus"]]
SAVED = {
    "plain.csv": table(),
    "excel.csv": table(delimiter=";").replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16.txt": table(delimiter="\t").encode("utf-16"),
    "titled.csv": "Problem,set 3,,\n\n" + table([[" ID", "Question", "Ground Truth", "Topic"], *CELLS]),
    "plain.jsonl": "".join(json.dumps(row) + "\n" for row in ROWS),
    "spellings.json": json.dumps([ROWS[0], *({k.title(): v for k, v in row.items()} for row in ROWS[1:])]),
    "joined.csv": table([HEADER, CELLS[0], [name.upper() for name in HEADER], *CELLS[1:]]),
    "columns.json": json.dumps(pd.DataFrame(ROWS).to_dict("list")),
    "plain.parquet": pd.DataFrame(ROWS).to_parquet(),
    "book.xlsx": workbook(Notes=[["Read", "me"]], Set=[["Held out"], [], HEADER, *NUMBERS]),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(name):
    assert as_cells(read(name, SAVED[name])) == CELLS


REFUSED = {
    "unnamed.csv": ("text,answer\nAdd.,1\n", "--problem-column"),
    "goldless.csv": ("problem,result\nAdd.,1\n", "--gold-column"),
    "lookalike.csv": (table([["problem"], [CELLS[2][1]]]), "--gold-column"),
    "golds.csv": ("problem,answer,ground_truth\nAdd.,1,2\n", "'answer' or 'ground_truth'.*--gold-column"),
    "short.csv": ("problem,answer,solution\nAdd.,1,2\n", "'answer' or 'solution'.*--gold-column"),
    "problems.csv": ("problem,question,answer\nAdd.,Halve.,1\n", "--problem-column"),
    "cases.json": ('[{"problem": "Add.", "answer": 1, "Answer": 2}]', "--gold-column"),
    "ids.csv": (
        "id,problem,answer\n7,Add.,1\n7,Halve.,2\n",
        "'7' is repeated.*line 2 and line 3.*--id-column",
    ),
    "thousand.csv": ("problem,answer,\nAdd.,1,000\n", "outside quotes"),
    "swapped.csv": ("problem,answer\nAdd.,1\nanswer,problem\n2,Halve.\n", "line 3.*another order"),
    "alpaca.csv": ("instruction,input,answer\nAdd.,2 and 3,5\n", "--problem-column"),
    "splits.json": (json.dumps({"train": ROWS[1:], "test": ROWS}), "train, test.*--split"),
    "chat.json": (
        json.dumps([{"prompt": [{"role": "user", "content": "Add."}] * 2, "answer": 1}]),
        "several turns",
    ),
    "header.csv": ("problem,answer\n", "no rows"),
    "blank.csv": ("problem,answer\nAdd.,\n", "none of its rows can be scored"),
    "commas.csv": ("problem;answer\nHalve.;0,5\n", "line 2.*--decimal-comma"),
    "sheets.xlsx": (workbook(A=[HEADER, *CELLS], B=[HEADER, *CELLS]), "A, B.*--sheet"),
    "chinese.csv": ("problem,answer\n计算一加一的结果是多少,2\n".encode("gbk"), "not UTF-8"),
    "mac.csv": ("problem,answer\nHalve a turn.,π\n".encode("mac_roman"), "not UTF-8.*--encoding"),
    "russian.csv": ("problem,answer\nНайдите сумму двух чисел,2\n".encode("cp1251"), "not UTF-8"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_cause_and_the_flag(name):
    with pytest.raises(InputError, match=REFUSED[name][1]):
        read(name, REFUSED[name][0])


@pytest.mark.parametrize(
    ("name", "given", "first"),
    [
        ("golds.csv", {"gold_column": "Ground Truth"}, ["1", "Add.", "2", "1"]),
        ("ids.csv", {"id_column": "none"}, ["1", "Add.", "1", "7"]),
        ("commas.csv", {"decimal_comma": True}, ["1", "Halve.", "0.5"]),
        ("splits.json", {"split": "test"}, CELLS[0]),
        ("mac.csv", {"encoding": "mac_roman"}, ["1", "Halve a turn.", "π"]),
        ("sheets.xlsx", {"subset": "B"}, CELLS[0]),
    ],
)
def test_the_flag_settles_it(name, given, first):
    assert as_cells(read(name, REFUSED[name][0], **given))[0] == first


def test_every_command_takes_an_encoding():
    problem = "一个半径为一的圆, 它的面积是多少? Give the area of this circle exactly."
    Path("mine.csv").write_text(table([["problem", "answer"], [problem, "π"]]), encoding="gbk")
    row = {"problem": problem, "response": boxed("π")}
    Path("replies.jsonl").write_text(json.dumps(row, ensure_ascii=False), encoding="utf-8")
    with pytest.raises(InputError, match="replies.jsonl reads as UTF-8.*FILE=gbk"):
        hardmath("grade", "replies.jsonl", "--golds", "mine.csv", "--encoding", "gbk")
    hardmath("grade", "replies.jsonl", "--golds", "mine.csv", "--encoding", "mine.csv=gbk")
    assert json_lines("replies.graded.jsonl")[0]["correct"]
    hardmath("tasks", "--export", "mine.csv", "--encoding", "gbk")
    origin = Origin(**yaml.load(Path("mine.yaml").read_text(), yaml.BaseLoader)["dataset_kwargs"]["subset"])
    assert read_problems(origin).items[0].gold == "π"
    done = CliRunner().invoke(app, "copies mine.csv --tasks mine.csv --encoding gbk", catch_exceptions=False)
    assert "1 of 1 rows hold a copy" in done.stdout


def test_a_column_that_adds_nothing_is_no_rival():
    row = {"problem": "Add.", "prompt": "Be brief. Add.", "solution": boxed(2), "answer": 2, "target": "2"}
    origin = read("math.json", json.dumps([row])).origin
    assert (origin.problem_column, origin.gold_column) == ("problem", "answer")


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        (["204"], "204"),
        (np.array(["204"]), "204"),
        ("['204']", "204"),
        (str([r"\frac{1}{2}"]), "0.5"),
        ("She has 1,200 + 4.\n#### 1,204", "1204"),
        (np.float32(0.1), "1/10"),
    ],
)
def test_golds_as_data_sets_store_them(gold, answer):
    assert grade(boxed(answer), gold).correct and not grade(boxed(7), gold).fault


def test_a_float32_column_gives_its_shortest_decimal():
    frame = pd.DataFrame({"problem": ["Divide 1 by 10."], "answer": np.float32([0.1])})
    assert read("floats.parquet", frame.to_parquet()).items[0].gold == "0.1"


def test_faulty_rows_are_listed_and_left_out():
    golds = [1, None, r"\frac{1}{", "#DIV/0!", date(2026, 1, 2), "1/0"]
    rows = [["problem", "answer"], *([f"Echo {n}.", gold] for n, gold in enumerate(golds)), [None, 3]]
    problems = read("faults.xlsx", workbook(Set=rows))
    assert [item.text for item in problems.items] == ["Echo 0."]
    assert [fault.partition(":")[0] for fault in problems.faults] == [f"row {n}" for n in range(3, 9)]


def test_faults_are_printed_before_any_model_loads():
    Path("mine.csv").write_text(table([HEADER, *CELLS, ["d", "Add.", "", "x"]]))
    command = (
        "run",
        "--model",
        "./no-such-model",
        "--backend",
        "api",
        "--tasks",
        "mine.csv",
        "--output",
        "out",
    )
    done = run("hardmath", *command, env={"OPENAI_API_KEY": None, "OPENAI_BASE_URL": None}, check=False)
    assert "gold = 'answer'" in done.stdout and "id d" in done.stdout and "Set OPENAI_API_KEY" in done.stderr


def test_a_dataset_folder_takes_its_test_split_or_asks():
    rows = datasets.Dataset.from_list(ROWS)
    datasets.DatasetDict(train=rows.select([0]), test=rows).save_to_disk("saved")
    assert as_cells(read_problems(Origin("saved"))) == CELLS
    datasets.DatasetDict(train=rows.select([0]), dev=rows).save_to_disk("unclear")
    with pytest.raises(InputError, match="--split one of: train, dev"):
        read_problems(Origin("unclear"))
    assert as_cells(read_problems(Origin("unclear", split="train"))) == CELLS[:1]


def evaluate(tasks, folder, answer, *flags):
    """Returns what was printed, and the prompts that the model was asked."""
    asked = []

    def respond(body, _):
        asked.append(body["messages"][-1]["content"])
        return answer(asked[-1])

    with model_server(respond) as url:
        return hardmath(
            "run", "--model", "m", "--base-url", url, "--tasks", tasks, "--output", folder, *flags
        ), asked


def half(_prompt):
    return boxed("1/2")


def test_a_run_reports_compares_regrades_and_resumes():
    Path("mine.csv").write_text(table(), encoding="utf-8")
    tasks = ("hardmath_fresh_roots,mine.csv", "one", half, "--metadata", "size=2")
    assert len(evaluate(*tasks)[1]) == 5
    opened = open_run("one")
    assert opened.scores["mine"].value == pytest.approx(2 / 3) and opened.settings["prompt"] == "standard"
    by_topic = hardmath("report", "one", "--by", "Topic").partition("By topic")[2]
    assert "calculus" in by_topic and "hardmath_fresh" not in by_topic.partition("By regime")[0]
    hardmath("grade", "one", "--output", "again.csv")
    assert open_run("again.csv").scores == opened.scores

    evaluate("mine.csv", "two", lambda _: boxed(12))
    flipped = hardmath("compare", "one", "two").partition("flipped")[2].split()
    assert {"a", "b", "c"} <= set(flipped)

    Path("mine.csv").write_text(table().replace(",12,", ",.5,") + "d,Add.,1,x\n", encoding="utf-8")
    (new,) = evaluate(*tasks, "--same-model")[1]
    assert "Add." in new and open_run("one").scores["mine"].value == 3 / 4


def test_names_never_stand_for_other_problems():
    generated = next(generate("nondim_numeric", 1))
    mixed = [
        {"id": generated["id"], "problem": generated["question"], "answer": "1"},
        ROWS[0] | {"family": "ode"},
    ]
    for name in ("a/test.jsonl", "b/test.jsonl", "hardmath.jsonl"):
        Path(name).parent.mkdir(exist_ok=True)
        write_json_lines(Path(name), mixed)
    evaluate(
        "a/test.jsonl,b/test.jsonl,hardmath.jsonl",
        "out",
        lambda p: half(p) if "Halve" in p else generated["solution"],
    )
    assert {name: score.value for name, score in open_run("out").scores.items()} == dict.fromkeys(
        ["a_test", "b_test", "own_hardmath"], 1
    )
    assert results_of("out")["results"]["a_test"]["score,none"] == 1
    with pytest.raises(InputError, match="cannot be submitted"):
        hardmath("submit", "out")


def test_a_problem_that_stands_twice_counts_twice():
    Path("twice.csv").write_text("problem,answer\nHalve 1.,1/2\nHalve 1.,1/2\nAdd.,2\n")
    printed, _ = evaluate("twice.csv", "out", half)
    assert "more than once" in printed and open_run("out").scores["twice"].problems == 3


def test_a_flag_can_be_for_one_file():
    Path("golds.csv").write_text(REFUSED["golds.csv"][0])
    Path("mine.csv").write_text(table(), encoding="utf-8")
    printed, _ = evaluate("golds.csv,mine.csv", "out", half, "--gold-column", "golds.csv=ground_truth")
    assert "gold = 'ground_truth'" in printed and "gold = 'answer'" in printed


def test_a_bundle_leaves_own_problems_out():
    Path("mine.csv").write_text(table(), encoding="utf-8")
    evaluate("hardmath_fresh_nondim_numeric,mine.csv", "out", half)
    assert "ranks them: mine" in hardmath("submit", "out", "--output", "bundle")
    assert {line["task"] for line in json_lines("bundle/responses.jsonl")} == {
        "hardmath_fresh_nondim_numeric"
    }


@pytest.mark.slow
def test_the_exported_task_runs_from_any_folder_in_plain_lm_eval(tmp_path):
    Path("first").mkdir()
    Path("first/mine.csv").write_text(table([["id", "text", "answer", "topic"], *CELLS]), encoding="utf-8")
    hardmath("tasks", "--export", "first/mine.csv", "--output", "first/mine.yaml", "--problem-column", "text")
    Path("moved").mkdir()
    shutil.move("first/mine.yaml", "moved")
    run(
        "lm_eval", "--model", "dummy", "--tasks", "moved/mine.yaml", "--log_samples", "--output_path", "plain"
    )
    assert [(line["doc"]["id"], line["target"]) for line in samples_of("plain")] == [
        (c[0], c[2]) for c in CELLS
    ]
    assert open_run("plain").scores["mine"].problems == 3


@pytest.mark.parametrize(
    ("name", "size"), [("math500", 500), ("aime24", 30), ("aime25", 30), ("gsm8k", 1319)]
)
def test_every_gold_of_a_companion_equals_itself(sources_folder, name, size):
    rows = load(f"{name}_boxed")
    assert len(set(rows["id"])) == size
    for row in rows:
        item = checked(item_of(row))
        assert item.grade(boxed(rf"\displaystyle {row['answer']}")).correct, row["id"]
        assert not item.grade(boxed("987654321")).correct


@pytest.mark.parametrize(
    "gold", ["2024-01-02", "1/2/2024", "2-Jan", "Jan-02", "\theta", "\frac12", "see solution"]
)
def test_a_gold_that_a_spreadsheet_or_json_damaged_is_faulty(gold):
    problems = read("mine.json", json.dumps([ROWS[0], ROWS[1] | {"answer": gold}]))
    assert len(problems.items) == len(problems.faults) == 1


def test_a_folder_of_text_files_keeps_every_digit():
    Path("folder").mkdir()
    Path("folder/test.csv").write_text("problem;answer\nA.;0011\nB.;12345678901234567891\nC.;\n")
    assert [item.gold for item in read_problems(Origin("folder")).items] == ["0011", "12345678901234567891"]


def test_a_nested_gold_is_found():
    row = {"prompt": [{"role": "user", "content": "Add."}], "reward_model": {"ground_truth": "2"}}
    assert as_cells(read("verl.json", json.dumps([row]))) == [["1", "Add.", "2"]]


def test_a_run_of_one_problem_is_read():
    Path("mine.csv").write_text(table(), encoding="utf-8")
    evaluate("mine.csv", "out", half, "--limit", 1)
    assert open_run("out").scores["mine"].value == 1


def test_a_tolerance_stays_with_the_run_and_its_verdicts():
    Path("mine.csv").write_text("problem,answer\nRound it.,0.501\n")
    evaluate("mine.csv", "out", half, "--tolerance", 0.01)
    hardmath("grade", "out", "--output", "again.csv")
    hardmath("grade", "again.csv", "--output", "twice.jsonl")
    hardmath("grade", "out", "--tolerance", 0, "--output", "exact.jsonl")
    assert [open_run(path).scores["mine"].value for path in ("out", "twice.jsonl", "exact.jsonl")] == [
        1,
        1,
        0,
    ]
