"""The policies of policies/, on a few fresh problems."""

import pytest
from policies.common import box, echoes, numbers
from policies.floors import floor_of, over_the_limit
from policies.pasted import PASTED
from policies.playing import Earned, play, rewarded

from hardmath_lm_eval import compute_score, generate
from hardmath_lm_eval.benchmarks import catalogue
from hardmath_lm_eval.families import FAMILIES
from hardmath_lm_eval.families.published.integral import Integral
from hardmath_lm_eval.families.published.roots import Roots
from hardmath_lm_eval.grading import make_item
from hardmath_lm_eval.training.mixture import distinct_rows, mixture_of


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_no_guess_solves_more_than_one_of_a_few_problems(family):
    """A constant is taken from the set's own answers, so it solves one."""
    rows = list(generate(family, 5, seed=1))
    earned = play(rows)
    assert earned["constant: best"].partial > 0
    assert [name for name, marks in earned.items() if marks.guessed and marks.full > 1 / len(rows)] == []
    if family == "integral":
        assert earned["L/eps: alone"].partial >= 1 / 3


def test_the_free_regime_pays_only_beside_work():
    item = make_item(Integral(30, ((2, 3), (5, 4))).question(), None)
    small, middle, free = item.truth.removeprefix(r"\left[").removesuffix(r"\right]").split(", ")
    answers = [[free], [small], [small, free], [small, middle], [small, middle, free]]
    responses = [box(", ".join(parts)) for parts in answers]
    assert [item.grade(text).score for text in responses] == pytest.approx([1 / 3, 1 / 3, 2 / 3, 2 / 3, 1])
    expected = pytest.approx([0, 1 / 3, 1 / 2, 2 / 3, 1])
    assert [rewarded(item, text) for text in responses] == expected
    assert [compute_score("any", text, item.text) for text in responses] == expected


def test_a_partial_score_on_roots_is_squared():
    item = make_item(Roots(n=4, m=1, a=1, b=5, c=-1).question(), None)
    response = PASTED["roots"](item.solved, {})["roots: of unity, by both degrees"]
    score = item.grade(response).score
    assert 0 < score < 1 and rewarded(item, response) == score**2


@pytest.mark.parametrize("level", ["easy", "published"])
def test_few_training_stories_are_the_product_of_their_numbers(level):
    rows = distinct_rows(mixture_of("stories", level, 0), 50, 0, 1, iter)
    items = [make_item(row["problem"], row["answer"]) for row in rows]
    assert sum(rewarded(item, numbers(item)["numbers: their product"]) for item in items) <= 5


@pytest.mark.parametrize("degree", range(13, 24))
def test_neighbouring_degrees_are_told_apart(degree):
    for own, other in ((degree, degree + 1), (degree + 1, degree)):
        item = make_item(Integral(30, ((own, 1),)).question(), None)
        assert item.grade(box(rf"\epsilon^{{{1 / own - 1:.3f}}}")).parts["small"] == 1
        assert item.grade(box(rf"\epsilon^{{1/{other} - 1}}")).parts["small"] == 0


def test_guesses_are_rarely_right_on_training_problems_of_nondim_numeric():
    items = [make_item(row["question"], None) for row in generate("nondim_numeric", 200)]
    guesses = [PASTED["nondim_numeric"](item.solved, {}) | {"0.01": box(0.01)} for item in items]
    for name in guesses[0]:
        assert sum(rewarded(item, own[name]) for item, own in zip(items, guesses, strict=True)) <= 20, name


def test_an_echo_is_dressed():
    echoed = echoes(make_item(r"Find $S = \sum_{k=1}^{9} k + \ln(k)$.", "1"))
    assert r"{0 + (\sum_{k=1}^{9} k + \ln(k))}" in echoed["echo: longest formula, 0 + (...)"]
    assert r"{\sum_{j=1}^{9} j + \ln(j)}" in echoed["echo: last formula, index renamed"]


def test_the_limit_and_the_floor():
    policies = {
        "half": Earned(0, 0.3),
        "leak": Earned(1, 1, guessed=False),
        "early": Earned(1, 1, whole=False),
    }
    failures = [line.partition(":")[0] for line in over_the_limit({"ode": policies})]
    assert failures == ["ode, half", "ode, leak"]
    assert floor_of(policies) == 0.3


def test_every_part_of_every_benchmark_has_a_floor():
    for benchmark in catalogue.BENCHMARKS.values():
        assert benchmark.floors and benchmark.floors.keys() >= set(benchmark.parts), benchmark.name
