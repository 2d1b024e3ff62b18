"""Statistics of scores. Each value passed in is one problem's mean, so samples are clustered by problem."""

import math
from collections.abc import Sequence
from functools import cache, partial
from statistics import NormalDist, fmean
from typing import NamedTuple

SIGNIFICANCE = 0.05
Z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)
_POWER = 0.8
_FEW = 30  # problems
_MOST_COUNTED = 60  # changes; the sum of more is as good as normal
_STEPS = 1680  # into which the largest change is divided, exactly for up to 8 samples
# Both are set by tests/coverage_of_intervals.py.
_UNSEEN = 1 / 3  # of a problem
_WIDEST_TAIL = 0.04


class Estimate(NamedTuple):
    """A value with its 95% interval, from so many problems."""

    value: float
    low: float
    high: float
    problems: int


class Change(Estimate):
    """A difference of two scores."""

    __slots__ = ()


class Leading(Estimate):
    """A score that is shown to be above every other in its column."""

    __slots__ = ()


def pass_at_k(samples: int, right: int, k: int) -> float:
    """The chance that k of the samples, drawn without replacement, hold a right one.

    This is the unbiased estimator of Chen et al. (2021).
    """
    if not (0 <= right <= samples and 1 <= k <= samples):
        raise ValueError(f"pass@{k} needs k <= samples and right <= samples; got {right} right of {samples}.")
    return 1 - math.comb(samples - right, k) / math.comb(samples, k)


def _lower_bound(mean: float, squares: float, count: int) -> float:
    """`squares` is the sum of the scores' squared deviations."""
    from scipy.special import betaincinv

    if mean <= 0:
        return 0.0
    # A problem that scores 0 may be rare and unseen, so like scores must not look certain.
    unseen = _UNSEEN * mean**2
    widest = mean * (1 - mean)
    trials = count * (count * widest + unseen) / (squares + unseen)
    centre = mean + Z**2 / (2 * trials)
    wilson = (centre - Z * math.sqrt(widest / trials + Z**2 / (4 * trials**2))) / (1 + Z**2 / trials)
    exact = float(betaincinv(mean * trials, (1 - mean) * trials + 1, _WIDEST_TAIL))
    return max(0.0, min(wilson, exact, mean))


def mean_interval(scores: Sequence[float]) -> Estimate:
    """Wilson's interval, at the number of right-or-wrong trials that would have the scores' variance.

    Near 0 and 1, where Wilson's is too short, the exact binomial bound takes over.
    """
    count, mean = len(scores), fmean(scores)
    squares = sum((score - mean) ** 2 for score in scores)
    high = 1 - _lower_bound(1 - mean, squares, count)
    return Estimate(mean, _lower_bound(mean, squares, count), max(mean, high), count)


def paired_difference(before: Sequence[float], after: Sequence[float]) -> Change:
    """After less before, on the same problems. For right-or-wrong scores it is Agresti and Min's interval."""
    gaps = [new - old for old, new in zip(before, after, strict=True)]
    # Add half an imagined problem for each way that two verdicts can fall, with a change of typical size.
    count = len(gaps) + 2
    squares = [gap**2 for gap in gaps if gap]
    centre = sum(gaps) / count
    typical = max(fmean(squares or [1]), 1 - len(gaps) / _FEW)  # a few problems cannot show what is typical
    half = Z * math.sqrt((sum(squares) + typical) / count - centre**2) / math.sqrt(count)
    return Change(fmean(gaps), max(-1.0, centre - half), min(1.0, centre + half), len(gaps))


def paired_p_value(before: Sequence[float], after: Sequence[float]) -> float:
    """Two-sided, from the chance of so large a sum if each change had a random sign.

    Where all changes have one size, that is McNemar's exact test.
    """
    from scipy.special import bdtr

    gaps = [gap for old, new in zip(before, after, strict=True) if (gap := round(new - old, 12))]
    if len(sizes := set(map(abs, gaps))) < 2:
        up = sum(gap > 0 for gap in gaps)
        return min(1.0, float(2 * bdtr(min(up, len(gaps) - up), len(gaps), 0.5))) if gaps else 1.0
    if len(gaps) > _MOST_COUNTED:
        excess = max(0.0, abs(sum(gaps)) - min(sizes))  # a correction for continuity
        return 2 * NormalDist().cdf(-excess / math.hypot(*gaps))
    return _of_random_signs([round(_STEPS * gap / max(sizes)) for gap in gaps])


def _of_random_signs(gaps: Sequence[int]) -> float:
    import numpy as np

    chances = np.ones(1)  # of each total of the sizes that get a minus
    for size in map(abs, gaps):
        chances = (np.append(chances, np.zeros(size)) + np.append(np.zeros(size), chances)) / 2
    lesser = min(sum(gap for gap in gaps if gap > 0), -sum(gap for gap in gaps if gap < 0))
    return min(1.0, 2 * float(chances[: lesser + 1].sum()))


def for_all_pairs(p_value: float, entries: int) -> float:
    """Bonferroni's correction for the pairs that so many entries make."""
    return min(1.0, p_value * max(1, math.comb(entries, 2)))


def is_behind(own: Sequence[float], other: Sequence[float], entries: int) -> bool:
    """On the same problems, as two of so many entries."""
    return sum(own) < sum(other) and for_all_pairs(paired_p_value(own, other), entries) < SIGNIFICANCE


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them is what one test's would be."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for done, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - done) * p_values[place])
        adjusted[place] = min(1.0, highest)
    return adjusted


def detectable_difference(change: Change, tests: int = 1) -> float:
    """The true change that so many problems, as noisy as these, would show four times in five."""
    errors = NormalDist().inv_cdf(1 - SIGNIFICANCE / (2 * tests)) + NormalDist().inv_cdf(_POWER)
    # Even with no noise, the problems that make up the change are a sample.
    least = errors**2 / (change.problems + errors**2)
    return min(1.0, max(least, errors * (change.high - change.low) / (2 * Z)))


@cache
def _fisher(first: int, second: int, right: int, held: int) -> float:
    """The p-value where the first samples hold `held` of all the right ones."""
    from scipy.stats import fisher_exact

    table = [[held, first - held], [right - held, second - right + held]]
    return round(float(fisher_exact(table).pvalue), 14)


def beyond_sampling(pairs: Sequence[tuple[Sequence[float], Sequence[float]]]) -> list[bool]:
    """For each problem's two sets of samples, whether they differ by more than sampling explains.

    Fisher's exact test of the samples that score above the problem's mean, at a false discovery rate of 5%.
    """
    from scipy.stats import false_discovery_control

    p_values = {}
    for place, (first, second) in enumerate(pairs):
        mean = fmean([*first, *second]) + 1e-12
        held, others = (sum(score > mean for score in scores) for scores in (first, second))
        test = partial(_fisher, len(first), len(second), right := held + others)
        # A test that cannot succeed, even at its extremes, needs no correction.
        if min(test(max(0, right - len(second))), test(min(len(first), right))) <= SIGNIFICANCE:
            p_values[place] = test(held)
    adjusted = dict(zip(p_values, false_discovery_control(list(p_values.values())), strict=True))
    return [bool(round(adjusted.get(place, 1), 10) <= SIGNIFICANCE) for place in range(len(pairs))]


def ranks(scores: Sequence[Sequence[float]]) -> list[int]:
    """For entries on the same problems: 1 plus those that are significantly better.

    No entry ranks above one that scores as much or more.
    """
    means = [round(fmean(own), 12) for own in scores]
    beaten = [
        sum(is_behind(own, other, len(scores)) for other in scores if other is not own) for own in scores
    ]
    return [1 + max(n for n, other in zip(beaten, means, strict=True) if other >= mean) for mean in means]


def unpaired_difference(before: Estimate, after: Estimate) -> Change:
    """After less before, on different problems: Newcombe's interval."""
    gap = after.value - before.value
    down = math.hypot(after.value - after.low, before.high - before.value)
    up = math.hypot(after.high - after.value, before.value - before.low)
    return Change(gap, gap - down, gap + up, before.problems + after.problems)


def mean_of(parts: Sequence[Estimate]) -> Estimate:
    """Of scores on different problems, each with the same weight. Their intervals add as in Newcombe's."""
    mean = fmean(part.value for part in parts)
    downs, ups = [part.value - part.low for part in parts], [part.high - part.value for part in parts]
    # A mean is less skewed than its parts, so the short side grows towards the other with their number.
    evened = math.sqrt(sum(down * up for down, up in zip(downs, ups, strict=True)))
    down, up = (
        (side + max(0.0, evened - side) * (1 - len(parts) ** -0.5)) / len(parts)
        for side in (math.hypot(*downs), math.hypot(*ups))
    )
    return Estimate(mean, max(0.0, mean - down), min(1.0, mean + up), sum(part.problems for part in parts))
