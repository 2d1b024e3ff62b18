import runpy
from collections import Counter
from fractions import Fraction
from random import Random

import pytest
from helpers import CHECKOUT, hardmath, json_lines, run

from hardmath_lm_eval import grade
from hardmath_lm_eval.answers.latex.tree import walk
from hardmath_lm_eval.formulas.catalogue import identities
from hardmath_lm_eval.formulas.falsify import STRATEGIES, counterexample, falsehoods
from hardmath_lm_eval.formulas.generation import SPLITS, generate
from hardmath_lm_eval.formulas.numerics import value
from hardmath_lm_eval.formulas.printing import Version
from hardmath_lm_eval.formulas.syntax import is_renaming, parse
from hardmath_lm_eval.util.errors import InputError

NAMED = {identity.key: identity for identity in identities()}


@pytest.fixture(scope="module")
def splits():
    return generate("nmf", 0, (2, 2, 8))


def test_every_identity_holds_but_the_one_that_cannot_be_computed():
    assert len({identity.name for identity in identities()}) == 71
    assert [identity.key for identity in identities() if not identity.is_verified()] == [
        "law_of_large_numbers"
    ]


def test_every_misconception_is_refuted_and_every_strategy_is_used():
    for identity in identities():
        assert [miss.statement for miss in falsehoods(identity)["manual"]] == list(identity.mistakes), (
            identity.key
        )
    assert {strategy for identity in identities() for strategy in falsehoods(identity)} == set(STRATEGIES)


@pytest.mark.parametrize(
    ("key", "statement", "is_false"),
    [
        ("pythagorean_theorem", "a**2 + b**2 == c**3", True),
        ("pythagorean_theorem", "c**2 + b**2 == a**2", False),  # renamed
        ("pythagorean_theorem", "a**2 - b**2 == c**2", False),  # renamed and rearranged
        ("quadratic_formula", "x == (-a + pm(sqrt(a**2 - 4*b*c)))/(2*b)", False),
        ("quadratic_formula", "x == (-b - pm(sqrt(b**2 - 4*a*c)))/(2*a)", False),
        ("quadratic_formula", "x == (-b + sqrt(b**2 - 4*a*c))/(2*a)", True),
        ("first_binomial_formula", "(a - b)**2 == a**2 - 2*a*b + b**2", False),  # true, though another
        ("bernoullis_inequality", "(1 + x)**n >= n*x", False),  # weaker, so true
        ("bernoullis_inequality", "(1 + x)**n <= 1 + n*x", True),
        ("harmonic_series", "sum(n, 2, oo, 1/n) == oo", False),
        ("harmonic_series", "sum(n, 1, oo, 1/n**2) == oo", True),
        ("basel_problem", "sum(n, 0, oo, 1/n**2) == pi**2/6", False),  # it has no value
        ("gregory_leibniz_series", "sum(n, 0, oo, (-1)**n) == pi/4", False),  # nor has this
        ("determinant_2x2", "det([[a, b], [c, d]] + 1) == a*d - b*c", False),
    ],
)
def test_only_a_counterexample_makes_a_formula_false(key, statement, is_false):
    assert bool(counterexample(NAMED[key], parse(statement))) == is_false


def test_a_renaming_is_one_to_one():
    assert is_renaming(parse("a*b + c <= f(a)"), parse("g(y) >= z + x*y"))
    assert not is_renaming(parse("a*b + c <= f(a)"), parse("g(y) <= z + x*y"))
    assert not is_renaming(parse("a + b == c"), parse("a + a == c"))


def test_the_grader_agrees_with_what_is_printed():
    """The reader of `answers` shares no code with the printer, so a lost bracket would show here."""
    rng, plain, checked = Random(0), {"add", "mul", "neg", "div", "pow", "int", "symbol"}, 0
    at = {name: Fraction(rng.randint(2, 4)) for name in "abcdpqrsxyztuvwnmkjl"}
    sides = {
        s: None
        for identity in identities()
        for fs in falsehoods(identity).values()
        for f in fs
        for s in f.statement.args
    }
    for side in sides:
        nodes = list(walk(side))
        if any(node.op not in plain or (node.op == "symbol" and node.value not in at) for node in nodes):
            continue
        version = Version(parse("0 == 0"), rng)
        version.letters = {name: name for name in at}
        version.times = r" \cdot "
        text = version.show(side)
        for command, mark in (
            (r"\dfrac", "@"),
            (r"\frac", "@"),
            (r"\cdot", "*"),
            (r"\left", ""),
            (r"\right", ""),
        ):
            text = text.replace(command, mark)
        text = "".join(f"{{{at[c]}}}" if c in at else c for c in text).replace("@", r"\frac")
        try:
            expected = value(side, at)
        except ZeroDivisionError:
            continue
        exact = Fraction(expected).limit_denominator(5000) if not isinstance(expected, complex) else None
        if exact is not None and abs(exact - expected) < 1e-12 and abs(exact) < 1e6:
            checked += 1
            assert grade(rf"\boxed{{{text}}}", str(exact)).correct, text
    assert checked > 200


def test_splits_share_no_formula_with_each_other_or_another_seed(splits):
    other = generate("nmf", 1, (8, 2, 2), 10)
    texts = [{row["formula"] for row in splits[split] + other[split]} for split in SPLITS]
    assert len(set.union(*texts)) == sum(map(len, texts))
    rows = [row for split in SPLITS for row in splits[split]]
    assert len({(row["name"], row["formula"]) for row in rows}) == len(rows)
    assert all(bool(row["evidence"]) != row["label"] for row in rows)
    counts = Counter((row["name"], row["label"]) for row in splits["test"])
    assert all(
        counts[identity.name, False] == 10 * counts[identity.name, True] > 0 for identity in identities()
    )


def test_falseness_has_no_surface_tell_and_a_planted_one_is_found(splits):
    script = runpy.run_path(str(CHECKOUT / "tests/formula_surface.py"))
    auc = script["surface_auc"](splits["test"])
    # An AUC far below a half is a tell too: the classifier need only be read the other way.
    assert [auc["all"], auc["all but random"]] == pytest.approx([0.5, 0.5], abs=0.1)
    assert script["surface_auc"](script["with_tell"](splits["test"]))["all"] > 0.8


def test_mfr_files_are_the_same_in_another_process_and_fix_the_test_query(tmp_path):
    flags = (
        "formulas",
        "generate",
        "mfr",
        "--identities",
        3,
        "--positives",
        6,
        2,
        2,
        "--seed",
        4,
        "--output",
    )
    hardmath(*flags, tmp_path / "a")
    run("python", "-m", "hardmath_lm_eval", *flags, tmp_path / "b", env={"PYTHONHASHSEED": 7})
    for split in SPLITS:
        rows = json_lines(tmp_path / f"a/{split}.jsonl")
        assert rows == json_lines(tmp_path / f"b/{split}.jsonl")
        assert rows[0].keys() >= {"formula1", "formula2", "label", "formula1_name_id", "strategy"}
        assert all(row["formula1"] != row["formula2"] for row in rows)
        assert (len({row["formula1"] for row in rows}) == 3) == (split != "train")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["nfm"], "nmf or mfr"),
        (["nmf", "--identities", 72], "1 to 71"),
        (["nmf", "--positives", 1, 0, 1], "three positive numbers"),
    ],
)
def test_bad_requests(tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        hardmath("formulas", "generate", *flags, "--output", tmp_path)
