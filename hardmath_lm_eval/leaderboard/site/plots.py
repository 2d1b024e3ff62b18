"""Where a chart's marks go. They are drawn in HTML, so that each is a link and fits any width and theme."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..board import Standing
from ..entries import Entry


class Dot(NamedTuple):
    entry: Entry
    standing: Standing
    across: float  # from 0 to 1
    is_thrifty: bool  # no entry scores as much with fewer tokens


class Scatter(NamedTuple):
    dots: list[Dot]
    ticks: dict[str, float]


def by_tokens(standings: Mapping[Entry, Standing]) -> Scatter | None:
    """Plot score against tokens on a doubling scale, if two entries differ in their tokens."""
    counts = {entry: standing.tokens for entry, standing in standings.items() if standing.tokens}
    if len(set(counts.values())) < 2:
        return None
    low, high = (
        math.floor(math.log2(min(counts.values())) - 0.2),
        math.ceil(math.log2(max(counts.values())) + 0.2),
    )
    dots: list[Dot] = []
    for entry in sorted(counts, key=lambda entry: (-standings[entry].score.value, counts[entry])):
        across = (math.log2(counts[entry]) - low) / (high - low)
        is_thrifty = all(across < dot.across for dot in dots)
        dots.append(Dot(entry, standings[entry], across, is_thrifty))
    powers = range(max(low, 0), high + 1, 1 + (high - low) // 7)
    return Scatter(
        dots, {f"{2 ** (k - 10)}K" if k >= 10 else str(2**k): (k - low) / (high - low) for k in powers}
    )


def shade(score: float) -> int:
    """A shade is from 0 to 4, and the two ends are kept for nothing and for full marks."""
    return 0 if score <= 0 else 4 if score >= 1 else 1 + int(3 * score)
