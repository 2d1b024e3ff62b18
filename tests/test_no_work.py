"""The policies of policies/, on a few fresh problems."""

import pytest
from policies.common import echoes
from policies.floors import floor_of, over_the_limit
from policies.playing import Earned, play

from hardmath_lm_eval import generate
from hardmath_lm_eval.benchmarks import catalogue
from hardmath_lm_eval.families import FAMILIES
from hardmath_lm_eval.grading import make_item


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
    failures = [line.partition(":")[0] for line in over_the_limit({"laplace": policies, "ode": policies})]
    assert failures == ["laplace, half", "laplace, leak", "ode, leak"]
    assert floor_of(policies) == 0.3


def test_every_part_of_every_benchmark_has_a_floor():
    for benchmark in catalogue.BENCHMARKS.values():
        assert benchmark.floors and benchmark.floors.keys() >= set(benchmark.parts), benchmark.name
