from itertools import permutations
from random import Random

import numpy as np
import pytest
from sklearn import metrics as sklearn

from hardmath_lm_eval.formulas import metrics
from hardmath_lm_eval.formulas.metrics import Scored


@pytest.mark.parametrize("digits", [0, 1, 9])  # few digits make ties
def test_metrics_match_scikit_learn(digits):
    rng = Random(digits)
    labels = np.array([[k == 0 or rng.random() < 0.2 for k in range(40)] for _ in range(5)])
    scores = np.array([[round(rng.gauss(label - 0.5, 1), digits) for label in row] for row in labels])
    figures = metrics.measure(
        [Scored(str(q), "", bool(labels[q, k]), scores[q, k]) for q, k in np.ndindex(5, 40)]
    )
    true, said = labels.ravel(), scores.ravel() > 0
    expected = {
        "acc": sklearn.accuracy_score(true, said),
        "precision": sklearn.precision_score(true, said),
        "recall": sklearn.recall_score(true, said),
        "f1": sklearn.f1_score(true, said),
        "ap": np.mean(list(map(sklearn.average_precision_score, labels, scores))),
        "ndcg": sklearn.ndcg_score(labels, scores),
        "p_at_1": np.mean(
            [sklearn.dcg_score([a], [b], k=1) for a, b in zip(labels * 1, scores, strict=True)]
        ),
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_a_tie_is_shared_out_and_any_score_or_size_can_be_ranked():
    ranked = zip([True, False, False, False, True, False], [np.inf, 3, 2, 2, -np.inf, -np.inf], strict=True)
    figures = metrics.measure([Scored("a", "", label, score) for label, score in ranked])
    assert (figures["p_at_5"], figures["ap"]) == pytest.approx((1.5 / 5, (1 + 2 / 6) / 2))
    assert metrics.measure([Scored("a", "", True, 0)])["ndcg"] == 1


def test_baselines():
    pairs = [Scored(str(k % 3), "", k < 30, 5.0) for k in range(330)]
    no, chance = metrics.always_no(pairs), metrics.at_random(pairs)
    assert (no["acc"], no["f1"], no["ap"]) == pytest.approx((10 / 11, 0, 1 / 11))
    said = [k % 2 for k in range(330)]
    assert chance["f1"] == pytest.approx(sklearn.f1_score([pair.label for pair in pairs], said))


def test_the_random_baseline_is_the_mean_over_every_order():
    pairs = [Scored("a", "", k < 2, 0) for k in range(4)]
    orders = [
        [p._replace(score=s) for p, s in zip(pairs, order, strict=True)] for order in permutations(range(4))
    ]
    mean, chance = metrics.mean_of(list(map(metrics.measure, orders))), metrics.at_random(pairs)
    for name in ("p_at_1", "p_at_5", "p_at_10", "ap", "ndcg"):
        assert chance[name] == pytest.approx(mean[name])


def test_a_strategy_is_measured_on_the_identities_that_it_applies_to():
    a, b = Scored("a", "none", True, 1), Scored("b", "none", True, 1)
    both, swap = Scored("a", "swap+constants", False, 2), Scored("b", "swap", False, 0)
    assert metrics.by_strategy([a, b, both, swap]) == {"constants": [both, a], "swap": [both, swap, a, b]}
