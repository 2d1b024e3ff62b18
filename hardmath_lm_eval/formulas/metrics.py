"""Classification and ranking metrics of scored pairs, and of the two baselines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

_RANKING = ("p_at_1", "p_at_5", "p_at_10", "ap", "ndcg")
METRICS = ("acc", "precision", "recall", "f1", *_RANKING)
Metrics = dict[str, float]


class Scored(NamedTuple):
    identity: str  # the query
    strategy: str  # several are joined by +
    label: bool
    score: float  # the log-odds of yes


def by_identity(pairs: Iterable[Scored]) -> dict[str, list[Scored]]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[pair.identity].append(pair)
    return dict(groups)


def by_strategy(pairs: Sequence[Scored]) -> dict[str, list[Scored]]:
    """A strategy's false formulas, with the true ones of the identities that it applies to."""
    groups = {}
    for strategy in sorted({name for pair in pairs if not pair.label for name in pair.strategy.split("+")}):
        misses = [pair for pair in pairs if not pair.label and strategy in pair.strategy.split("+")]
        queries = {pair.identity for pair in misses}
        groups[strategy] = misses + [pair for pair in pairs if pair.label and pair.identity in queries]
    return groups


def _ranking(pairs: Sequence[Scored]) -> Metrics:
    """For one query. Equal scores share their ranks, so the order of rows does not matter."""
    import numpy as np
    from sklearn.metrics import average_precision_score, ndcg_score

    labels = np.array([pair.label for pair in pairs])
    # scikit-learn refuses an infinite score, which a log-probability can be.
    _, ranks = np.unique([pair.score for pair in pairs], return_inverse=True)
    shares = np.bincount(ranks, labels) / np.bincount(ranks)
    gains = shares[np.sort(ranks)[::-1]]  # the chance of a true formula at each place
    return {f"p_at_{k}": float(gains[:k].sum() / k) for k in (1, 5, 10)} | {
        "ap": float(average_precision_score(labels, ranks)),
        "ndcg": float(ndcg_score([labels], [ranks])) if len(pairs) > 1 else 1.0,
    }


def measure(pairs: Sequence[Scored]) -> Metrics:
    """Ranking metrics are means over the queries that have a true formula. What has no cases is 0."""
    said, true = sum(pair.score > 0 for pair in pairs), sum(pair.label for pair in pairs)
    hits = sum(pair.label and pair.score > 0 for pair in pairs)
    classification = {
        "acc": fmean((pair.score > 0) == pair.label for pair in pairs),
        "precision": hits / max(said, 1),
        "recall": hits / max(true, 1),
        "f1": 2 * hits / max(said + true, 1),
    }
    queries = [_ranking(group) for group in by_identity(pairs).values() if any(pair.label for pair in group)]
    return classification | {name: fmean([query[name] for query in queries] or [0]) for name in _RANKING}


def mean_of(runs: Sequence[Metrics]) -> Metrics:
    return {name: fmean(run[name] for run in runs) for name in METRICS}


def always_no(pairs: Sequence[Scored]) -> Metrics:
    return measure([pair._replace(score=-1.0) for pair in pairs])


def _expected_ap(count: int, true: int) -> float:
    """Over all orders of `count` formulas."""
    others = (true - 1) / max(count - 1, 1)  # the chance that a given other formula is true too
    return fmean((1 + others * (rank - 1)) / rank for rank in range(1, count + 1))


def at_random(pairs: Sequence[Scored]) -> Metrics:
    """The expected counts of a fair coin, and the expected ranking metrics of a random order."""
    share = fmean(pair.label for pair in pairs)
    sizes = [(len(group), sum(pair.label for pair in group)) for group in by_identity(pairs).values()]
    ap = fmean([_expected_ap(count, true) for count, true in sizes if true] or [0])
    # P@k and nDCG average over ties, so those of always no are already the expected ones.
    return always_no(pairs) | {
        "acc": 0.5,
        "precision": share,
        "recall": 0.5,
        "f1": share / (share + 0.5),
        "ap": ap,
    }
