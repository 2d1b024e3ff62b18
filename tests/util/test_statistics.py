import coverage_of_intervals as coverage
import numpy as np
import pytest
from scipy import stats as scipy_stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from hardmath_lm_eval.util.statistics import (
    beyond_sampling,
    detectable_difference,
    holm,
    mean_interval,
    paired_difference,
    paired_p_value,
    ranks,
    unpaired_difference,
)

RUNS = 3000


def verdicts(right, count):
    return [1.0] * right + [0.0] * (count - right)


@pytest.mark.parametrize(("right", "count"), [(0, 54), (20, 54), (140, 279), (279, 279)])
def test_right_or_wrong_scores_get_wilsons_interval(right, count):
    assert mean_interval(verdicts(right, count))[1:3] == pytest.approx(
        proportion_confint(right, count, method="wilson")
    )


def test_many_partial_scores_get_the_usual_interval():
    before, after = np.random.default_rng(0).uniform(size=(2, 5000))
    assert mean_interval(before)[1:3] == pytest.approx(DescrStatsW(before).tconfint_mean(), abs=1e-4)
    assert paired_difference(before, after)[1:3] == pytest.approx(
        DescrStatsW(after - before).tconfint_mean(), abs=1e-4
    )
    assert paired_p_value(before, after) == pytest.approx(
        scipy_stats.ttest_1samp(after - before, 0).pvalue, abs=1e-3
    )


def test_a_few_partial_changes_get_the_exact_test_of_signs():
    gaps = np.array([1, 0.5, 0.25, -0.125, 0.75, 1, -0.25, 0.5])
    exact = scipy_stats.permutation_test([gaps], np.sum, permutation_type="samples").pvalue
    assert paired_p_value(0 * gaps, gaps) == pytest.approx(exact)
    assert paired_p_value([0] * 5, [1 / 30] * 4 + [-1 / 1319]) >= paired_p_value([0] * 4, [1] * 4) == 0.125


def test_equal_models_are_seldom_ranked_apart():
    rng = np.random.default_rng(0)
    boards = (rng.uniform(size=(100, 10, 100)) < 0.5).astype(float).tolist()
    assert sum(max(ranks(board)) > 1 for board in boards) <= 5


def test_right_or_wrong_pairs_get_mcnemars_test():
    before, after = verdicts(25, 40), [0.0] * 3 + verdicts(32, 37)
    assert paired_p_value(before, after) == pytest.approx(mcnemar([[22, 3], [10, 5]], exact=True).pvalue)
    assert paired_p_value(before, before) == 1


def test_unpaired_scores_get_newcombes_interval():
    change = unpaired_difference(mean_interval(verdicts(30, 54)), mean_interval(verdicts(20, 50)))
    assert change[1:3] == pytest.approx(confint_proportions_2indep(20, 50, 30, 54, method="newcomb"))


def draw(rng, chances, samples):
    return list(rng.binomial(samples, chances) / samples)


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize(
    ("problems", "samples", "mean"), [(54, 1, 0.3), (279, 1, 0.6), (54, 8, 0.3), (279, 8, 0.1), (50, 3, 0.8)]
)
def test_intervals_cover_93_to_97_percent(problems, samples, mean):
    """Problems differ widely in difficulty, so a problem's samples are strongly correlated."""
    rng = np.random.default_rng(problems + samples)
    hits = np.zeros(3)
    for _ in range(RUNS):
        chances, others = rng.beta(mean, 1 - mean, (2, problems))
        before, after = draw(rng, chances, samples), draw(rng, 0.8 * chances, samples)
        apart = unpaired_difference(mean_interval(before), mean_interval(draw(rng, 0.8 * others, samples)))
        hits += [
            covers(mean_interval(before), mean),
            covers(paired_difference(before, after), -0.2 * mean),
            covers(apart, -0.2 * mean),
        ]
    assert all(0.93 <= share <= 0.97 for share in hits / RUNS), hits / RUNS


@pytest.mark.parametrize("problems", [30, 54, 279])
def test_right_or_wrong_intervals_cover_even_near_0_and_1(problems):
    covered = coverage.exactly(problems)
    assert min(covered.values()) > 0.929
    assert np.mean([share for chance, share in covered.items() if 0.15 < chance < 0.85]) < 0.96


@pytest.mark.parametrize("shape", [(0.3, 0.7), (2, 2), (5, 2), (0.05, 2)])
@pytest.mark.parametrize("k", [4, 16])
def test_intervals_of_pass_at_k_cover(shape, k):
    truth, covered = coverage.of_pass_at_k(40, shape, k, RUNS, np.random.default_rng(k))
    assert covered >= 0.93 and (covered <= 0.97 or not 0.15 < truth < 0.85)


@pytest.mark.parametrize("chance", [0.02, 0.5, 0.95])
@pytest.mark.parametrize("sizes", [(30, 30, 500), (50,) * 7])
def test_the_interval_of_an_average_of_sets_covers(sizes, chance):
    _, covered = coverage.of_an_average(sizes, chance, 3000, np.random.default_rng(0))
    assert 0.93 <= covered <= (0.97 if chance == 0.5 else 1)


def test_holm():
    p_values = [0.04, 0.001, 0.03, 0.5, 0.012]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_a_higher_score_never_has_a_worse_rank():
    rng = np.random.default_rng(0)
    for _ in range(60):
        ease = rng.uniform(size=60)
        noise = rng.choice([0, 0.05, 0.5], size=(8, 1)) * rng.normal(size=(8, 60))
        board = (ease + noise < rng.uniform(0.4, 0.65, size=(8, 1))).astype(float).tolist()
        ordered = sorted(zip(map(sum, board), ranks(board), strict=True))
        for (low, worse), (high, better) in zip(ordered, ordered[1:], strict=False):
            assert better <= worse and (low < high or better == worse)
    assert ranks([verdicts(right, 50) for right in (10, 45, 44)]) == [3, 1, 1]


def test_sampling_noise_is_no_flip_and_a_real_change_is():
    rng = np.random.default_rng(0)

    def same_model():
        return [
            (rng.uniform(size=(2, 8)) < chance).astype(float).tolist() for chance in rng.beta(0.5, 0.5, 200)
        ]

    assert np.mean([any(beyond_sampling(same_model())) for _ in range(100)]) <= 0.05
    assert beyond_sampling([([1.0] * 8, [0.0] * 8), *same_model()])[0]


@pytest.mark.parametrize("noise", [0, 0.1])
def test_the_detectable_difference_is_found_four_times_in_five(noise):
    rng = np.random.default_rng(0)

    def pair(change):
        gaps = rng.choice([1, -1, 0], 300, p=[noise + change, noise, 1 - 2 * noise - change])
        return (gaps < 0).astype(float), (gaps > 0).astype(float)

    size = np.mean([detectable_difference(paired_difference(*pair(0))) for _ in range(20)])
    assert (
        0.65 < np.mean([paired_p_value(*map(np.ndarray.tolist, pair(size))) < 0.05 for _ in range(400)]) < 0.9
    )
