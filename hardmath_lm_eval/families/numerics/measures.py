"""An answer as a few numbers with their tolerances, so that a vote measures each answer once."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple


class Measure(NamedTuple):
    """One formula. Two agree if they are of one kind, and each value is within the larger slack.

    A value of NaN agrees with any, but the first must be a number.
    """

    kind: Hashable
    values: tuple[complex, ...] = ()
    slacks: tuple[float, ...] = ()

    @classmethod
    def of(cls, kind: Hashable, *values: tuple[complex, float]) -> "Measure":
        return cls(kind, tuple(value for value, _ in values), tuple(slack for _, slack in values))

    def agrees_with(self, other: "Measure") -> bool:
        return self[:2] == other[:2] or (
            self.kind == other.kind
            and len(self.values) == len(other.values)
            and not any(
                abs(a - b) > max(own, theirs) * (1 + 1e-9) + 1e-12 * min(abs(a) + abs(b), 1)
                for a, b, own, theirs in zip(
                    self.values, other.values, self.slacks, other.slacks, strict=True
                )
            )
        )


def relative(value: complex, tolerance: float) -> tuple[complex, float]:
    return value, tolerance * abs(value)


def agree(first: Sequence[Measure], second: Sequence[Measure]) -> bool:
    """Whether the measures can be paired off."""
    left = list(second)
    for measure in first:
        place = next((place for place, other in enumerate(left) if measure.agrees_with(other)), None)
        if place is None:
            return False
        del left[place]
    return not left


def distinct(measures: Sequence[Measure]) -> list[Measure]:
    kept: list[Measure] = []
    for measure in measures:
        if not any(map(measure.agrees_with, kept)):
            kept.append(measure)
    return kept
