"""Classification and ranking metrics of scored pairs, and of the two baselines."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from ..util.statistics import average_precision, ndcg, precision_at_k

_RANKING: dict[str, Callable[[Sequence[bool], Sequence[float]], float]] = {
    **{f"p_at_{k}": partial(precision_at_k, k=k) for k in (1, 5, 10)},
    "ap": average_precision,
    "ndcg": ndcg,
}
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
    found = {}
    for strategy in sorted({name for pair in pairs if not pair.label for name in pair.strategy.split("+")}):
        misses = [pair for pair in pairs if not pair.label and strategy in pair.strategy.split("+")]
        queries = {pair.identity for pair in misses}
        found[strategy] = misses + [pair for pair in pairs if pair.label and pair.identity in queries]
    return found


def measure(pairs: Sequence[Scored]) -> Metrics:
    """Ranking metrics are means over the queries that have a true formula. What has no cases is 0."""
    said, true = sum(pair.score > 0 for pair in pairs), sum(pair.label for pair in pairs)
    hits = sum(pair.label and pair.score > 0 for pair in pairs)
    found = {
        "acc": fmean((pair.score > 0) == pair.label for pair in pairs),
        "precision": hits / max(said, 1),
        "recall": hits / max(true, 1),
        "f1": 2 * hits / max(said + true, 1),
    }
    queries = [([p.label for p in group], [p.score for p in group]) for group in by_identity(pairs).values()]
    queries = [(labels, scores) for labels, scores in queries if any(labels)]
    return found | {name: fmean([f(*query) for query in queries] or [0]) for name, f in _RANKING.items()}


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
