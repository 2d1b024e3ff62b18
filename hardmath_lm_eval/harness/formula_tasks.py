"""The functions that the task files of formula retrieval name."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import datasets

from ..formulas import data, metrics
from ..formulas.config import Config, changed
from ..formulas.metrics import Metrics, Scored
from .evaluator import ending_lm_eval

_EXAMPLES = 2  # true formulas an identity, and as many false ones, for few-shot prompts
_PROMPTS = {
    "nmf": "Name: {query}\nFormula: ${formula}$\nDoes the formula correctly state the named identity?",
    "mfr": "Formula 1: ${query}$\nFormula 2: ${formula}$\nDo both formulas state the same identity?",
}


def dataset(kind: str, **metadata: Any) -> dict[str, datasets.Dataset]:
    """Few-shot examples come from the train split, so they are never test rows."""
    changes = {
        "identities": metadata["formula_identities"],
        "test_positives": metadata["formula_positives"],
        "data_seed": metadata["formula_seed"],
    }
    with ending_lm_eval(f"formula_{kind}: "):
        config = changed(Config(kind, train_positives=_EXAMPLES, validation_positives=0), changes)
        source = metadata.get("formula_data")
        splits = data.load(config, partial(data.hub_streams, source, config.data_seed) if source else None)
    chosen = {"train": data.epoch_pairs(splits["train"], "fixed", 0, 0), "test": splits["test"]}
    return {
        split: datasets.Dataset.from_list([pair._asdict() | {"kind": kind} for pair in pairs])
        for split, pairs in chosen.items()
    }


def prompt(row: dict[str, Any]) -> str:
    return _PROMPTS[row["kind"]].format(**row) + " Symbols may be renamed. Answer yes or no.\nAnswer:"


def target(row: dict[str, Any]) -> int:
    return int(row["label"])


def scored(row: dict[str, Any], results: Sequence[tuple[float, bool]]) -> dict[str, Any]:
    """Only accuracy is a mean over rows. Each other metric gets the whole pair, to aggregate."""
    (no, _), (yes, _) = results
    pair = Scored(row["identity"], row["strategy"], row["label"], yes - no)
    names = (*metrics.METRICS, "always_no_acc", "always_no_ap", "random_f1", "random_ap")
    return dict.fromkeys(names, list(pair)) | {"acc": float((pair.score > 0) == pair.label)}


def _aggregation(name: str, scorer: Callable[[Sequence[Scored]], Metrics]) -> Callable[[list[Any]], float]:
    def aggregate(pairs: list[Any]) -> float:
        return scorer([Scored(*pair) for pair in pairs])[name]

    return aggregate


precision = _aggregation("precision", metrics.measure)
recall = _aggregation("recall", metrics.measure)
f1 = _aggregation("f1", metrics.measure)
p_at_1 = _aggregation("p_at_1", metrics.measure)
p_at_5 = _aggregation("p_at_5", metrics.measure)
p_at_10 = _aggregation("p_at_10", metrics.measure)
ap = _aggregation("ap", metrics.measure)
ndcg = _aggregation("ndcg", metrics.measure)
always_no_acc = _aggregation("acc", metrics.always_no)
always_no_ap = _aggregation("ap", metrics.always_no)
random_f1 = _aggregation("f1", metrics.at_random)
random_ap = _aggregation("ap", metrics.at_random)
