from collections import Counter

import pytest

from hardmath_lm_eval import load
from hardmath_lm_eval.benchmarks import math_level5
from hardmath_lm_eval.util.errors import InputError


def test_level5_has_its_subjects_and_stable_ids(sources_folder):
    rows = load("math_level5")
    assert sorted(Counter(rows["subject"]).values()) == [123, 132, 135, 154, 193, 280, 307]
    assert len(set(rows["id"])) == 1324
    assert list(rows["id"]) == sorted(rows["id"])
    assert len(load("math_level5", part="geometry")) == 132


def test_perturb_sets_are_paired_and_originals_marked(sources_folder):
    original, simple, hard = (load("math_perturb", kind) for kind in ("original", "simple", "hard"))
    assert len(original) == 279
    assert list(original["problem_id"]) == list(simple["problem_id"]) == list(hard["problem_id"])
    assert list(original["original_split"]) == list(simple["original_split"])
    assert Counter(original["recovered"])["probable"] == 7
    assert all(original["recovered"]) and not any(simple["recovered"])
    assert {"NaN", "1.40"} <= {*simple["answer"], *hard["answer"]}


def test_the_erratum_keeps_the_published_answer_and_its_reason(sources_folder):
    (row,) = [row for row in load("math_perturb", "simple") if row["erratum"]]
    assert (row["problem_id"], row["published_answer"], row["answer"]) == (2675, "0.5", "50")


def test_examples_are_no_test_problem(sources_folder):
    examples = math_level5.all_examples()
    tested = {*load("math_perturb", "original")["problem"], *load("math_level5")["problem"]}
    assert tested.isdisjoint(row["problem"] for row in examples)
    assert min(Counter(row["subject"] for row in examples).values()) >= 16


def test_mini_odes(sources_folder):
    rows = load("hardmath", "mini", "ode")
    assert list(rows["id"]) == [f"hardmath/mini/{number}" for number in range(192, 246)]
    assert rows.features["repeats"].dtype == "int32"


def test_fresh_rows_need_no_source(monkeypatch, tmp_path):
    monkeypatch.setenv("HARDMATH_SOURCES", str(tmp_path))
    rows = load("hardmath", "fresh", size=2)
    assert len(rows) == 14
    assert set(rows["split"]) == {"test"}


@pytest.mark.parametrize("arguments", [("gsm8k",), ("hardmath", "tiny"), ("hardmath", "mini", "pde")])
def test_an_unknown_name_lists_the_known_ones(arguments):
    with pytest.raises(InputError, match="mini|laplace"):
        load(*arguments)
