"""Simulated searches: 200 arms with accuracies uniform on 0.9 to 1, and 2,500 queries.

"Needle" sets one arm to 0.68, "five" sets five to 0.68 to 0.76, and "none" sets none.
"""

import random
import sys
from statistics import fmean

from hardmath_lm_eval.search import find_weakest
from hardmath_lm_eval.search.weakest import METHODS

ARMS, BUDGET = 200, 2500
WEAK = {"needle": [0.68], "five": [0.68, 0.70, 0.72, 0.74, 0.76], "none": []}


def simulate(world: str, method: str, seed: int):
    """The findings, each arm's true accuracy, the weak arms and the number of batches."""
    rng = random.Random(f"{world}/{seed}")
    truth = [rng.uniform(0.9, 1) for _ in range(ARMS)]
    weak = rng.sample(range(ARMS), len(WEAK[world]))
    for arm, accuracy in zip(weak, WEAK[world], strict=True):
        truth[arm] = accuracy
    batches = []

    def evaluate(arms):
        batches.append(len(arms))
        return [float(rng.random() < truth[arm]) for arm in arms]

    return find_weakest(ARMS, evaluate, BUDGET, seed, method=method), truth, weak, len(batches)


def figures(method: str, runs: int) -> dict[str, float]:
    needle, five, none = ([simulate(world, method, seed) for seed in range(runs)] for world in WEAK)
    return {
        "needle found": fmean(found[0].arm in weak for found, _, weak, _ in needle),
        "five: recall": fmean(f.arm in weak for found, _, weak, _ in five for f in found),
        "five: bias, points": 100
        * fmean(f.score - truth[f.arm] for found, truth, _, _ in five for f in found),
        "needle: coverage": fmean(
            found[0].low <= truth[found[0].arm] <= found[0].high for found, truth, _, _ in needle
        ),
        "none: false claims": fmean(any(f.stands_out for f in found) for found, _, _, _ in none),
        "batches": max(batches for *_, batches in needle),
    }


if __name__ == "__main__":
    for name in sys.argv[1:] or METHODS:
        print(
            f"{name:9}",
            *(f"{label} {value:.3g};" for label, value in figures(name, 1000).items()),
            flush=True,
        )
