import numpy as np
import pytest
from scipy import stats as scipy_stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from hardmath_lm_eval.stats import mean_interval, paired_difference, paired_p_value, unpaired_difference

RUNS = 3000


def verdicts(right, count):
    return [1.0] * right + [0.0] * (count - right)


@pytest.mark.parametrize(("right", "count"), [(0, 54), (1, 1), (7, 54), (140, 279), (279, 279)])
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
    assert paired_p_value(before, after) == pytest.approx(scipy_stats.ttest_1samp(after - before, 0).pvalue)


def test_right_or_wrong_pairs_get_mcnemars_test():
    before, after = verdicts(25, 40), [0.0] * 3 + verdicts(32, 37)
    assert paired_p_value(before, after) == pytest.approx(mcnemar([[22, 3], [10, 5]], exact=True).pvalue)
    assert paired_p_value(before, before) == 1


def test_unpaired_scores_get_newcombes_interval():
    found = unpaired_difference(mean_interval(verdicts(30, 54)), mean_interval(verdicts(12, 50)))
    assert found[1:3] == pytest.approx(confint_proportions_2indep(12, 50, 30, 54, method="newcomb"))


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
