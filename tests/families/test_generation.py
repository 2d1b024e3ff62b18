import hashlib
import json
import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import combinations

import pytest

from hardmath_lm_eval import generate, grade_hardmath
from hardmath_lm_eval.families import FAMILIES, read_question
from hardmath_lm_eval.families.generation import CHECK_TOLERANCE, SPLIT_SHARES, split_of
from hardmath_lm_eval.families.generation.mixing import dealt
from hardmath_lm_eval.families.problem import LEVELS
from hardmath_lm_eval.util.errors import InputError

# A change here changes the fresh tasks' problems, so their versions must rise with it.
PINNED = {
    "nondim_symbolic": "c37a615316183e3b",
    "nondim_numeric": "e64f044b5bcee2c0",
    "roots": "16f81906c6300ee6",
    "root_corrections": "e8910c44a84f7aca",
    "ode": "b22e09603c62a0c6",
    "integral": "10598a5e632bc87b",
    "laplace": "da0710222196dd53",
}
every_family = pytest.mark.parametrize("family", FAMILIES)


@cache
def rows(family, seed=0, count=20, **settings):
    return list(generate(family, count, seed, **settings))


def ids(made):
    return {row["id"] for row in made}


def assert_sound(row):
    assert read_question(row["question"]).digest in row["id"]
    assert grade_hardmath(row["solution"], row["question"]).correct, row["question"]
    assert row["checks"] and all(check["error"] <= CHECK_TOLERANCE for check in row["checks"])


@every_family
def test_pinned_digest(family):
    # The checks' last digits depend on the platform's arithmetic.
    text = json.dumps([[row["id"], row["question"], row["solution"]] for row in rows(family)])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == PINNED[family]


@pytest.mark.parametrize("family", ["integral", "laplace"])
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.slow
def test_a_task_holds_the_mix(family, level):
    made = rows(family, count=50, level=level, split="test")
    assert Counter(read_question(row["question"]).group for row in made) == FAMILIES[family].mix
    assert sum(r"\ln" in row["answer"] for row in made) == (family == "integral")
    assert sum("x^{-1/2}" in row["answer"] for row in made) == 18 * (family == "laplace")
    for row in made:
        assert_sound(row)


def test_the_mix_has_no_fixed_order():
    assert len({read_question(rows("laplace", seed, 1)[0]["question"]).group for seed in range(8)}) > 2


def test_a_group_that_the_ranges_lack_loses_no_rows():
    only_one = (("common", number) for number in range(1000))
    assert list(dealt(only_one, {"common": 1, "absent": 1}, random.Random(0))) == list(range(1000))


def test_another_process_gives_the_same_rows(monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    code = (
        "import json, sys; from hardmath_lm_eval import generate;"
        "print(json.dumps([list(generate(family, 5)) for family in sys.argv[1:]]))"
    )
    output = subprocess.run([sys.executable, "-c", code, *FAMILIES], capture_output=True, check=True).stdout
    assert json.loads(output) == [rows(family)[:5] for family in FAMILIES]


@pytest.mark.parametrize(("family", "count"), [("roots", 200), ("laplace", 50)])
@pytest.mark.slow
def test_two_workers_give_the_same_rows(family, count):
    assert rows(family, count=count, workers=2) == rows(family, count=count)


@every_family
def test_neighbouring_seeds_are_unrelated(family):
    assert not ids(rows(family)) & ids(rows(family, 1))


@every_family
def test_splits_are_disjoint(family):
    splits = {split: rows(family, count=8, split=split) for split in SPLIT_SHARES}
    for split, made in splits.items():
        assert {split_of(read_question(row["question"])) for row in made} == {split}
    assert not any(ids(left) & ids(right) for left, right in combinations(splits.values(), 2))


def test_published_parameters_are_left_out():
    published = read_question(r"Find the roots of $\epsilon x^{9} + x^{4} - 1$.")
    assert split_of(published) is None
    assert split_of(replace(published, c=-2)) in SPLIT_SHARES


@every_family
def test_word_problems_have_the_same_mathematics(family):
    told = rows(family, words=True)
    for word, plain in zip(told, rows(family), strict=True):
        assert word | {"question": plain["question"]} == plain != word
        assert_sound(word)
    assert len({row["question"].partition(".")[0] for row in told}) >= 15


@every_family
@pytest.mark.parametrize("level", LEVELS)
def test_levels(family, level):
    made = rows(family, count=10, level=level)
    assert len(ids(made)) == 10
    for row in made:
        assert row["level"] == level
        assert_sound(row)


@every_family
@pytest.mark.slow
def test_extreme_ranges(family):
    allowed = {name: setting.allowed for name, setting in FAMILIES[family].ranges.items()}
    cases = [{name: values[end]} for name, values in allowed.items() for end in (0, -1)]
    for ranges in [*cases, {name: values[-1] for name, values in allowed.items()}]:
        try:
            made = list(generate(family, 3, ranges=ranges))
        except InputError as error:
            assert "distinct problems" in str(error) and ranges.get("max_coefficient") == 1
            continue
        for row in made:
            assert_sound(row)


def test_ranges_are_obeyed():
    for row in generate("roots", 30, ranges={"max_degree": 3, "max_coefficient": 4}):
        parameters = json.loads(row["parameters"])
        assert parameters["n"] <= 3 and max(abs(parameters[name]) for name in "abc") <= 4


@pytest.mark.parametrize(
    ("family", "ranges"),
    [
        ("roots", {"max_degree": 3, "max_coefficient": 3}),
        ("nondim_numeric", {"max_degree": 4, "max_coefficient": 3}),
        ("integral", {"max_degree": 4, "max_coefficient": 5, "max_terms": 2, "max_length": 11}),
    ],
)
def test_a_shortage_gives_the_true_count(family, ranges):
    with pytest.raises(InputError, match="has only") as raised:
        list(generate(family, 10**9, ranges=ranges))
    count = int(str(raised.value).split()[3])
    assert len(ids(generate(family, count, ranges=ranges))) == count
    with pytest.raises(InputError, match=f"has only {count} "):
        list(generate(family, count + 1, ranges=ranges))


@every_family
def test_an_impossible_count_is_refused_at_once(family):
    with pytest.raises(InputError, match="distinct problems"):
        generate(family, 10**30)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"family": "cubics"}, "no family"),
        ({"level": "extreme"}, "no level"),
        ({"split": "dev"}, "no split"),
        ({"count": 0}, "positive integer"),
        ({"seed": 1.5}, "integer"),
        ({"ranges": {"size": 3}}, "max_degree"),
        ({"ranges": {"max_degree": 99}}, "from 2 to 12"),
        ({"ranges": {"max_degree": 3.0}}, "from 2 to 12"),
    ],
)
def test_bad_settings(arguments, message):
    with pytest.raises(InputError, match=message):
        generate(**{"family": "roots", "count": 1} | arguments)


def test_the_digest_follows_the_mathematics_and_not_the_wording():
    def digest(right_side):
        return read_question(f"$y''' = {right_side}$, $y(0) = 1, y'(0) = 1, y''(0) = 0$").digest

    assert digest(r"y'^2 + \frac{y}{x + 1}") == digest(r"\frac{y}{1 + x} + y'^{2}")
    assert len({digest("y'^2 + y"), digest("y'^2 + y + 1"), digest("y'^2 + y - 1")}) == 3


def test_two_equal_maxima_are_solved_but_never_set():
    problem = read_question(r"$\int_{-1}^{1} (2 + t) e^{x t^2} dt$")
    assert problem.truth[:3] == pytest.approx((2, 1, 1))
    assert not problem.is_clear_cut()
