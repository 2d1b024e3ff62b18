import pandas as pd
import pytest
from helpers import json_lines, run
from typer.testing import CliRunner

from hardmath_lm_eval import generate
from hardmath_lm_eval.cli import app
from hardmath_lm_eval.util.errors import InputError


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hardmath(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_formats_hold_the_same_problems():
    for suffix in ("jsonl", "csv", "parquet"):
        hardmath(f"generate roots --count 5 --seed 3 --range max_degree=4 --output out.{suffix}")
    expected = list(generate("roots", 5, 3, ranges={"max_degree": 4}))
    assert json_lines("out.jsonl") == expected
    for table in (pd.read_csv("out.csv"), pd.read_parquet("out.parquet")):
        assert list(table["solution"]) == [row["solution"] for row in expected]


def test_hardmaths_columns_grade_as_right_and_a_plot_is_drawn(tmp_path):
    hardmath("generate integral --count 3 --words --hardmath-columns --output out.csv --plot plot.png")
    table = pd.read_csv("out.csv")
    assert list(table["small_analytical"]) == pytest.approx(list(table["small_numerical"]), rel=0.03)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    hardmath("grade out.csv")
    assert [row["score"] for row in json_lines("out.graded.jsonl")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pde --output out.csv", "Choose one of: nondim_symbolic"),
        ("roots --output out.xlsx", "must end in"),
        ("roots --output out.csv --range degree=3", "max_degree"),
        ("nondim_symbolic --count 1000000 --output out.csv", "distinct problems"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(line, message, tmp_path):
    done = run("hardmath", "generate", *line.split(), check=False)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "flags",
    ["--output {}.jsonl", "--output {}.parquet --layout trl", "--output rows.csv --plot {}.svg"],
)
def test_only_its_own_files_are_replaced(flags, tmp_path):
    for seed in (1, 2):
        assert (
            hardmath(f"generate nondim_numeric --count 2 --seed {seed} {flags.format('ours')}").exit_code == 0
        )
    (edited,) = tmp_path.glob("ours.*")
    edited.write_text("Mine.")
    with pytest.raises(InputError, match="not replaced"):  # A million would be refused later, as too many.
        hardmath(f"generate nondim_numeric --count 1000000 {flags.format('ours')}")
    assert edited.read_text() == "Mine."
