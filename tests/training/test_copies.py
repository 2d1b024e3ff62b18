import csv
import json
from dataclasses import replace

import pytest
from helpers import json_lines, write_json_lines
from typer.testing import CliRunner

from hardmath_lm_eval import generate, load, training_set
from hardmath_lm_eval.cli import app
from hardmath_lm_eval.families import read_question
from hardmath_lm_eval.search import story_dataset
from hardmath_lm_eval.search.stories import calculation
from hardmath_lm_eval.training.copies import KnownProblems
from hardmath_lm_eval.training.passages import Passages
from hardmath_lm_eval.training.sets import write_training_set
from hardmath_lm_eval.util.errors import InputError

BEADS = (
    r"A jar holds 12 red and 7 blue beads. Mira draws $\frac{1}{2}$ of the red ones. "
    "How many beads are left in the jar?"
)
SHORT = "Compute $2 + 3$."
ROOTS = "hardmath_fresh_roots"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json_lines(tmp_path / "mine.jsonl", [{"id": "beads", "problem": BEADS, "answer": "13"}])


def copies(line):
    return CliRunner().invoke(app, ["copies", *line.split()], catch_exceptions=False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BEADS, [(0, True)]),
        (f"<|user|>Problem:\n{BEADS.upper()}\nThink first. {'Hmm. ' * 20_000}", [(0, True)]),
        (BEADS.replace("$\\f", "\\(\\df").replace("$", "\\)").replace(" ", "\xa0 "), [(0, True)]),
        (BEADS.replace("12", "14"), [(0, False)]),
        (BEADS.replace("Mira", "Noor"), [(0, False)]),
        ("A jar holds 12 red and 7 blue beads. What is the chance of drawing a red one?", []),
        (f" {'and so on ' * 60}".join(BEADS[at : at + 60] for at in (0, 25, 55)), []),
        (f"First. {SHORT} Then rest.", [(1, True)]),
        ("Compute $2 + 3 / 7$.", []),
        ("Compute $2 + 31$.", []),
        ("Compute $2 - 3$.", []),
    ],
    ids=range(11),
)
def test_passages(text, expected):
    assert [found[:2] for found in Passages([BEADS, SHORT]).within(text)] == expected


def test_hardmath_is_known_by_its_parameters_in_any_wording():
    known = KnownProblems([ROOTS])
    row, later = load("hardmath", "fresh", "roots")[0], list(generate("roots", 51, split="test"))[-1]
    reworded = f"Find all roots of {read_question(row['question']).statement()}"

    def kinds(cells):
        return [(copy.kind, copy.id) for copy in known.copies_in(cells)]

    assert kinds({"text": row["question"]}) == [("exact", row["id"])]
    assert kinds({"messages": [{"role": "user", "content": reworded}]}) == [("same parameters", row["id"])]
    assert kinds({"text": f"Problem:\n{reworded}\nSolution: {'so ' * 9000}\nProblem:\nAdd."}) == [
        ("same parameters", row["id"])
    ]
    assert kinds({"question": later["question"]}) == [("test split", later["id"])]
    assert row["id"] not in dict(
        map(reversed, kinds({"q": replace(read_question(reworded), c=77).question()}))
    )


def test_published_problems_are_found(sources_folder):
    known = KnownProblems(["hardmath_roots", "math_perturb_hard"])
    ours, perturbed = load("hardmath", "mini", "roots")[0], load("math_perturb", "hard")[0]
    found = known.copies_in({"a": read_question(ours["question"]).question(), "b": perturbed["problem"]})
    assert {(copy.kind, copy.id) for copy in found} >= {
        ("same parameters", ours["id"]),
        ("exact", perturbed["id"]),
    }


@pytest.mark.parametrize("layout", ["trl", "sft", "verl"])
def test_our_own_training_sets_are_clean(layout, tmp_path):
    families = ["roots", "root_corrections", "stories"]
    write_training_set(training_set(60, 0, layout, families=families, words=0.5), tmp_path / "set.parquet")
    done = copies(f"set.parquet --tasks {ROOTS},hardmath_fresh_root_corrections,arithmetic_stories")
    assert done.exit_code == 0 and "0 of 60 rows" in done.stdout


def test_the_command_lists_each_copy_and_exits_with_1(tmp_path):
    story = story_dataset()[3]
    with open("train.csv", "w", newline="", encoding="utf-16") as file:
        texts = ["Add 1 and 1.", BEADS.replace("12", "20"), story["problem"]]
        csv.writer(file, delimiter=";").writerows([("n", "Aufgabe"), *enumerate(texts)])
    done = copies("train.csv --tasks mine.jsonl,arithmetic_stories --output found.jsonl")
    assert done.exit_code == 1 and "2 of 3 rows" in done.stdout
    assert [(one["row"], one["kind"], one["id"]) for one in json_lines("found.jsonl")] == [
        (1, "near", "beads"),
        (2, "exact", story["id"]),
    ]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ('{"input_ids": [1, 2, 3]}\n', "", "no text"),
        (f"{BEADS}\nAdd 1 and 1.\n", "", "as a column's name"),
        ('{"text": "Add 1."}\n', "--output train.txt", "would replace"),
        ('{"text": "Add 1."}\n', "--tasks math_levl5", "Did you mean math_level5"),
    ],
)
def test_a_file_that_cannot_be_checked_never_passes_for_clean(tmp_path, content, flags, message):
    (tmp_path / "train.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        copies(f"train.txt --tasks mine.jsonl {flags}")
    assert (tmp_path / "train.txt").read_text() == content


@pytest.mark.parametrize("known", [BEADS, SHORT])
@pytest.mark.parametrize("after", ["\n\n**Solution:**", "\n---", "\n- Think first.", " /no_think"])
def test_markup_after_a_problem_does_not_hide_it(known, after):
    assert [found.is_exact for found in Passages([known]).within(known + after)] == [True]


def test_a_chat_that_is_stored_as_text_is_read(tmp_path):
    question = load("hardmath", "fresh", "nondim_numeric")[0]["question"]
    write_json_lines(
        tmp_path / "in.jsonl", [{"messages": json.dumps([{"role": "user", "content": question}])}]
    )
    assert copies("in.jsonl --tasks hardmath_fresh_nondim_numeric").exit_code == 1


def test_a_story_is_known_by_its_arithmetic_in_any_order():
    first, swapped, other = (
        {"solution": f"So ${text}$."} for text in ("3 + 5 = 8", "5 + 3 = 8", "2 + 6 = 8")
    )
    assert calculation(first) == calculation(swapped) != calculation(other)
