import random
import runpy

import pytest
from helpers import CHECKOUT
from hypothesis import given
from hypothesis import strategies as st

from hardmath_lm_eval.search import find_weakest
from hardmath_lm_eval.search.weakest import METHODS
from hardmath_lm_eval.util.errors import InputError


def coin(accuracy, seed=0):
    rng = random.Random(seed)
    return lambda arms: [float(rng.random() < accuracy(arm)) for arm in arms]


@pytest.mark.slow
def test_the_simulation_meets_its_targets():
    figures = runpy.run_path(CHECKOUT / "tests/search_simulation.py")["figures"]("halving", 1000)
    assert figures["needle found"] >= 0.8 and figures["five: recall"] >= 0.7 and figures["batches"] <= 6
    assert abs(figures["five: bias, points"]) <= 0.5 and 0.93 <= figures["needle: coverage"] <= 0.97
    assert figures["none: false claims"] <= 0.05


@given(
    st.integers(1, 500_000),
    st.integers(50, 600),
    st.sampled_from(METHODS),
    st.integers(1, 8),
    st.integers(1, 30),
)
def test_the_budget_is_never_exceeded(n_arms, budget, method, top, per_pull):
    asked = []

    def evaluate(arms):
        assert arms and all(0 <= arm < n_arms for arm in arms)
        asked.extend(arms)
        return [arm % 3 / 2 for arm in arms]

    findings = find_weakest(n_arms, evaluate, budget=budget, method=method, top=top, per_pull=per_pull)
    assert len(asked) == findings.queries <= budget
    assert findings and all(f.low <= f.score == f.arm % 3 / 2 <= f.high for f in findings)
    assert [f.score for f in findings] == sorted(f.score for f in findings)
    assert bool(findings.notes) == (findings.searched < n_arms)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("strongest", "odd_one"), [(False, 0.1), (True, 0.9)])
def test_each_method_finds_the_odd_arm_of_a_model_near_half(method, strongest, odd_one):
    model = coin(lambda arm: odd_one if arm == 7 else 0.5)
    findings = find_weakest(30, model, budget=1500, method=method, strongest=strongest)
    assert [f.arm for f in findings if f.stands_out] == [findings[0].arm] == [7]
    assert findings.average.low < 0.5 < findings.average.high


def test_figures_come_only_from_the_last_batch():
    calls = []

    def unlucky_until_confirmed(arms):
        calls.append(arms)
        return [float(arm != 3 or len(calls) == 6) for arm in arms]

    findings = find_weakest(20, unlucky_until_confirmed, budget=1000)
    assert 3 in calls[-1] and 3 in [f.arm for f in findings]
    assert all(f.score == 1 and not f.stands_out for f in findings)


def test_a_seed_repeats_and_thompsons_settings_count():
    def batches(**options):
        calls, model = [], coin(lambda arm: 0.8)
        find_weakest(
            40, lambda arms: calls.append(arms) or model(arms), budget=500, method="thompson", **options
        )
        return calls

    assert batches() == batches() != batches(seed=1)
    assert batches() != batches(prior=(9, 1))
    assert len(batches(per_pull=4, pulls_per_batch=3)[0]) == 12


def test_a_small_budget_says_what_it_needs():
    with pytest.raises(InputError, match="at least 50"):
        find_weakest(200, coin(lambda arm: 1), budget=20)
    (note,) = find_weakest(200, coin(lambda arm: 1), budget=100).notes
    needed = int(note.split()[-2].replace(",", ""))
    assert "random" in note and not find_weakest(200, coin(lambda arm: 1), budget=needed).notes


@pytest.mark.parametrize(
    "scores", [lambda arms: [1.0], lambda arms: [2] * len(arms), lambda arms: [float("nan")] * len(arms)]
)
def test_a_faulty_callback_is_named(scores):
    with pytest.raises(InputError, match="a score from 0 to 1 for each"):
        find_weakest(10, scores)
