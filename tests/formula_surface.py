"""Can falseness be told from a formula's characters alone? Prints the AUC on identities never trained on."""

import argparse

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from hardmath_lm_eval.formulas.generation import generate


def surface_auc(rows):
    """Overall and by strategy. Each of five folds is scored by a classifier of the other identities."""
    labels, groups, strategies = (
        np.array([row[name] for row in rows]) for name in ("label", "formula_name_id", "strategy")
    )
    counter = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), lowercase=False, min_df=2)
    features = counter.fit_transform(row["formula"] for row in rows)
    scores = np.zeros(len(rows))
    for train, test in GroupKFold(5).split(features, labels, groups):
        model = LogisticRegression(class_weight="balanced", solver="liblinear", random_state=0)
        scores[test] = model.fit(features[train], labels[train]).decision_function(features[test])
    parts = {"all": ~labels, "all but random": strategies != "random"}
    parts |= {name: strategies == name for name in sorted(set(strategies[~labels]))}
    found = {
        name: roc_auc_score(labels[labels | part], scores[labels | part]) for name, part in parts.items()
    }
    within = [roc_auc_score(labels[groups == one], scores[groups == one]) for one in set(groups)]
    return found | {"mean within an identity": np.mean(within)}


def with_tell(rows):
    """A control: every false formula ends alike, which the classifier must find."""
    return [row | {"formula": row["formula"] + " + 7" * (not row["label"])} for row in rows]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    rows = generate("nmf", parser.parse_args().seed, (0, 0, 37))["test"]
    print(f"{len(rows):,} formulas")
    for name, auc in (surface_auc(rows) | {"control": surface_auc(with_tell(rows))["all"]}).items():
        print(f"{name:24} {auc:.3f}")
