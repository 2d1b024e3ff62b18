"""Statistics of scores."""

import math


def pass_at_k(samples: int, right: int, k: int) -> float:
    """The chance that k of the samples, drawn without replacement, hold a right one.

    This is the unbiased estimator of Chen et al. (2021).
    """
    if not (0 <= right <= samples and 1 <= k <= samples):
        raise ValueError(f"pass@{k} needs k <= samples and right <= samples; got {right} right of {samples}.")
    return 1 - math.comb(samples - right, k) / math.comb(samples, k)
