import csv

import pyarrow
import pyarrow.parquet
import pytest
from helpers import boxed, hardmath, json_lines, write_json_lines

from hardmath_lm_eval.util.errors import InputError

ROWS = [
    {"problem": f"Simplify the expression -{n}x + x - x.", "answer": f"-{n}x", "extra": {"steps": [n, 1]}}
    for n in (2, 3, 4)
]


@pytest.fixture
def graded(tmp_path):
    """Their pass rates are 0, 1/2 and 1."""
    responses = [
        row | {"response": boxed(row["answer"] if sample < right else 7)}
        for right, row in enumerate(ROWS)
        for sample in range(2)
    ]
    return write_json_lines(tmp_path / "responses.jsonl", responses)


def test_rows_in_a_range_of_pass_rates_keep_their_cells(tmp_path, graded):
    mine = write_json_lines(tmp_path / "mine.jsonl", [{"problem": "It has no gold.", "answer": ""}, *ROWS])
    for suffix in ("jsonl", "parquet", "csv"):
        limits = "--min-pass", 0.5, "--max-pass", 0.9
        hardmath("select", mine, "--run", graded, *limits, "--output", tmp_path / f"kept.{suffix}")
    assert json_lines(tmp_path / "kept.jsonl") == ROWS[1:2]
    assert pyarrow.parquet.read_table(tmp_path / "kept.parquet").to_pylist() == ROWS[1:2]
    (row,) = csv.DictReader((tmp_path / "kept.csv").read_text().splitlines())
    assert row == ROWS[1] | {"extra": '{"steps": [3, 1]}'}


def test_the_source_is_never_replaced_and_another_run_is_refused(tmp_path, graded):
    mine = write_json_lines(tmp_path / "mine.jsonl", [{"problem": "What is 1 + 1?", "answer": "2"}])
    with pytest.raises(InputError, match="would replace"):
        hardmath("select", mine, "--run", graded, "--output", mine)
    with pytest.raises(InputError, match="has none of the problems"):
        hardmath("select", mine, "--run", graded, "--output", tmp_path / "kept.csv")


def test_a_training_file_less_its_copies_keeps_its_types(tmp_path):
    test = {
        "problem": "How many of the forty sheep on the hill are left when nine have gone home?",
        "answer": "31",
    }
    chats = [[{"role": "user", "content": text}] for text in (test["problem"], ROWS[0]["problem"])]
    table = pyarrow.table({"prompt": chats, "weight": pyarrow.array([0.1, 0.2], "float32")})
    pyarrow.parquet.write_table(table, train := tmp_path / "train.parquet")
    tests = write_json_lines(tmp_path / "test.jsonl", [test])
    hardmath("copies", train, "--tasks", tests, "--clean", tmp_path / "clean.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "clean.parquet").equals(table.slice(1))


def test_a_column_of_mixed_types_is_text_in_parquet(tmp_path):
    rows = [ROWS[0], ROWS[1] | {"answer": 3}]
    tests = write_json_lines(tmp_path / "test.jsonl", [{"problem": "How far is the moon?", "answer": "1"}])
    train = write_json_lines(tmp_path / "train.jsonl", rows)
    hardmath("copies", train, "--tasks", tests, "--clean", tmp_path / "clean.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "clean.parquet")["answer"].to_pylist() == ["-2x", "3"]
