"""How often our 95% intervals hold the truth: exactly for right-or-wrong scores, else by simulation."""

from functools import cache
from itertools import product

import numpy as np
from scipy import special, stats

from hardmath_lm_eval.util.statistics import mean_interval, mean_of, paired_difference, pass_at_k

SAMPLES = 16
RUNS = 2000
AVERAGES = ((30, 30), (30, 30, 500), (350, 279, 279, 30, 30), (50,) * 7, (308, 1324))
SIZES = (30, 54, 279)
# The problems' chances of a right answer are drawn from beta distributions of these shapes.
SHAPES = ((0.3, 0.7), (0.1, 0.9), (1, 1), (2, 2), (5, 2), (2, 8), (0.2, 0.2), (0.05, 2), (1, 30), (3, 0.3))


def exactly(problems: int) -> dict[float, float]:
    """By the true chance. This is the case of `acc` on one sample, and of maj@K."""
    counts = np.arange(problems + 1)
    low, high = np.transpose([mean_interval([1] * n + [0] * (problems - n))[1:3] for n in counts])
    return {
        chance: stats.binom.pmf(counts, problems, chance)[(low <= chance) & (chance <= high)].sum()
        for chance in np.arange(0.001, 1, 0.001)
    }


def of_pass_at_k(
    problems: int, shape: tuple[float, float], k: int, runs: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The true figure, and the coverage. pass@1 is `acc` over several samples."""
    truth = 1 - np.exp(special.betaln(shape[0], shape[1] + k) - special.betaln(*shape))
    values = np.array([pass_at_k(SAMPLES, right, k) for right in range(SAMPLES + 1)])
    drawn = values[rng.binomial(SAMPLES, rng.beta(*shape, (runs, problems)))].tolist()
    return truth, np.mean([found.low <= truth <= found.high for found in map(mean_interval, drawn)])


def of_a_change(
    problems: int, shape: tuple[float, float], samples: int, runs: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The first score, and the coverage of a fall by a fifth."""
    mean, chances = shape[0] / sum(shape), rng.beta(*shape, (runs, problems))
    before, after = ((rng.binomial(samples, share * chances) / samples).tolist() for share in (1, 0.8))
    return mean, np.mean(
        [found.low <= -0.2 * mean <= found.high for found in map(paired_difference, before, after)]
    )


def of_an_average(
    sizes: tuple[int, ...], chance: float, runs: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The true figure, and the coverage, of a leaderboard's mean over sets of these sizes."""
    interval = cache(lambda right, size: mean_interval([1] * right + [0] * (size - right)))
    drawn = rng.binomial(sizes, chance, (runs, len(sizes))).tolist()
    found = [mean_of(list(map(interval, rights, sizes))) for rights in drawn]
    return chance, np.mean([one.low <= chance <= one.high for one in found])


def _print(name: str, cases: list[tuple[float, float]]) -> None:
    covered = np.array([share for _, share in cases])
    middle = np.array([share for truth, share in cases if 0.15 < truth < 0.85])
    outside = (covered < 0.93).sum() + (middle > 0.97).sum()
    print(f"{name}: at least {covered.min():.1%}; away from 0 and 1, at most {middle.max():.1%}; ", end="")
    print(f"{outside} of {len(cases)} cases are outside 93 to 97%")


def main() -> None:
    rng = np.random.default_rng(0)
    _print("Right or wrong", [case for size in SIZES for case in exactly(size).items()])
    _print("pass@k", [of_pass_at_k(*case, RUNS, rng) for case in product(SIZES, SHAPES, (1, 2, 4, 8, 16))])
    _print("Paired change", [of_a_change(*case, RUNS, rng) for case in product(SIZES, SHAPES, (1, 8))])
    rng, chances = np.random.default_rng(0), (0.005, 0.02, 0.05, 0.1, 0.2, 0.5, 0.8, 0.95)
    _print("Average of sets", [of_an_average(*case, RUNS, rng) for case in product(AVERAGES, chances)])


if __name__ == "__main__":
    main()
