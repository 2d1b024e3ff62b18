"""The grammar of stories: which operations a story has, and numbers that fit them.

A structure is number x number, the sum of two structures, or a structure less or over a number.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..util.errors import InputError

VALUES = range(2, 100)  # every number in a story, and every result on the way
MAX_DEPTH = 6


class Structure(NamedTuple):
    operation: str  # multiply, add, subtract or divide
    parts: tuple[Structure, ...] = ()

    @property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts), default=0)

    def __str__(self) -> str:
        inner = [f"({part})" for part in self.parts]
        sign = {"multiply": "*", "add": "+", "subtract": "-", "divide": "/"}[self.operation]
        return f" {sign} ".join([*inner, "n", "n"][:2])

    def in_words(self) -> str:
        if self.operation == "multiply":
            return "a product"
        first, *others = (part.in_words() for part in self.parts)
        if self.operation == "add":
            return f"the sum of ({first}) and ({others[0]})"
        return f"{first}, {'less' if self.operation == 'subtract' else 'divided by'} a number"


class Step(NamedTuple):
    """A structure with its numbers."""

    operation: str
    parts: tuple[Step, ...]
    numbers: tuple[int, ...]
    value: int


def count_up_to(depth: int) -> int:
    return (count_up_to(depth - 1) + 1) ** 2 if depth else 0


def _structure(number: int) -> Structure:
    """Build the structure with this number. They are numbered in order of depth."""
    if number == 0:
        return Structure("multiply")
    depth = next(d for d in range(1, MAX_DEPTH + 1) if number < count_up_to(d))
    below, shallow = count_up_to(depth - 1), count_up_to(depth - 2)
    deepest = below - shallow  # the structures of exactly depth - 1, one of which must be a part
    row, place = divmod(number - below, deepest)
    deep = _structure(shallow + place)
    if row < 2:
        return Structure(("subtract", "divide")[row], (deep,))
    if row - 2 < below:
        return Structure("add", (deep, _structure(row - 2)))
    return Structure("add", (_structure(row - 2 - below), deep))


class Structures(Sequence[Structure]):
    """The structures within two depths are made on demand, so that millions can be sampled."""

    def __init__(self, min_depth: int, max_depth: int) -> None:
        if (
            type(min_depth) is not int
            or type(max_depth) is not int
            or not 1 <= min_depth <= max_depth <= MAX_DEPTH
        ):
            raise InputError(
                f"Depths must be from 1 to {MAX_DEPTH}, with the least first, not {min_depth} and "
                f"{max_depth}."
            )
        self.numbers = range(count_up_to(min_depth - 1), count_up_to(max_depth))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, place: int) -> Structure:  # type: ignore[override]
        return _structure(self.numbers[place])


@lru_cache(maxsize=20_000)
def feasible(structure: Structure, values: range = VALUES) -> frozenset[int]:
    """The results that valid numbers can give. It is empty if there are none."""
    return frozenset(value for value in values if _operands(structure, value, values))


def _operands(structure: Structure, value: int, values: range) -> list[tuple[int, int]]:
    lefts, rights = [*(feasible(part, values) for part in structure.parts), values, values][:2]
    other: Callable[[int], int] = {
        "multiply": lambda left: 0 if value % left else value // left,
        "add": lambda left: value - left,
        "subtract": lambda left: left - value,
        "divide": lambda left: 0 if left % value else left // value,
    }[structure.operation]
    return [(left, right) for left in sorted(lefts) if (right := other(left)) in rights]


def fill(structure: Structure, rng: random.Random, value: int | None = None, values: range = VALUES) -> Step:
    """Draw the result first, then operands that give it."""
    value = value or rng.choice(sorted(feasible(structure, values)))
    operands = rng.choice(_operands(structure, value, values))
    parts = tuple(
        fill(part, rng, operand, values) for part, operand in zip(structure.parts, operands, strict=False)
    )
    return Step(structure.operation, parts, operands[len(parts) :], value)
