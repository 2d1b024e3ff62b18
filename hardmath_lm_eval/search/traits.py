"""What the kinds of a space have in common, in words that complete "they have ..."."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .structures import Structure

_OPERATIONS = {
    "multiply": "a multiplication",
    "add": "an addition",
    "subtract": "a subtraction",
    "divide": "a division",
}
_MOST_TRAITS = 3
Traits = frozenset[str]


class Shared(NamedTuple):
    traits: list[str]
    kinds: int  # of the whole space, that have them all


def _steps(structure: Structure) -> list[Structure]:
    return [structure, *(step for part in structure.parts for step in _steps(part))]


def of_story(structure: Structure) -> Traits:
    steps = _steps(structure)
    return frozenset(
        [
            *(_OPERATIONS[step.operation] for step in steps),
            f"{_OPERATIONS[structure.operation]} as the last step",
            *(
                f"{_OPERATIONS[step.operation]} straight after {_OPERATIONS[part.operation]}"
                for step in steps
                for part in step.parts
            ),
            *(f"at least {count} steps" for count in range(2, len(steps) + 1)),
        ]
    )


def of_family(kind: str) -> Traits:
    """A family's kind is two degrees, or its traits with commas between them."""
    if not (degrees := re.fullmatch(r"degrees (\d+) and (\d+)", kind)):
        return frozenset(kind.split(", "))
    higher, lower = map(int, degrees.groups())
    return frozenset(
        [
            f"a higher degree of {higher}",
            f"a lower degree of {lower}",
            f"degrees that differ by {higher - lower}",
            *(f"a higher degree of at least {least}" for least in range(2, higher + 1)),
            *(f"a lower degree of at least {least}" for least in range(2, lower + 1)),
        ]
    )


def shared(space: Sequence[Traits], findings: Sequence[int]) -> Shared:
    """Choose a few traits that all the findings have, and as few other kinds as possible."""
    common = frozenset.intersection(*(space[kind] for kind in findings)) if findings else frozenset()
    chosen: list[str] = []
    while common and len(chosen) < _MOST_TRAITS:
        count, _, trait = min((sum(trait in kind for kind in space), len(trait), trait) for trait in common)
        if count == len(space):
            break
        chosen.append(trait)
        space = [kind for kind in space if trait in kind]
    return Shared(chosen, len(space))
