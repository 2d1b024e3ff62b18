"""What a deep family provides."""

import hashlib
import json
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeVar

from ...answers.latex.evaluate import Value, context
from ..problem import Check
from .expansion import PRECISION, Leading
from .rule import LeadingTerm, read_term
from .terms import ExactTerm

DEPTHS = (1, 2, 3)
AGREEMENT = 0.003  # of a constant with numerics
Drawn = TypeVar("Drawn")


@dataclass(frozen=True)
class DeepProblem(ABC):
    """What a question prints. It knows nothing of the answer, so its numerics cannot lean on the solver.

    A field with `compare=False` only tells the numerics where to look.
    """

    family: ClassVar[str]
    rule: ClassVar[LeadingTerm]
    further: ClassVar[tuple[float, ...]] = ()  # factors on z, for the few that reach their limit late

    @abstractmethod
    def statement(self) -> str:
        """The mathematical object, as a noun phrase."""

    @property
    def asked(self) -> str:
        """The quantity, in LaTeX."""
        return self.rule.asked

    @abstractmethod
    def likeness(self) -> object:
        """Data that the problem shares with its copies: rescaled, mirrored, swapped or of another sign."""

    @abstractmethod
    def values(self, sizes: Sequence[Value]) -> Sequence[Value]:
        """The quantity at each z, by numerics."""

    @abstractmethod
    def sizes(self, term: Leading) -> Sequence[Value]:
        """The z at which the term is checked, rising."""

    def limit_of(self, term: Leading, sizes: Sequence[Value], ratios: Sequence[Value]) -> Value:
        """What the ratios of the quantity to the term tend to."""
        return ratios[-1]

    def question(self) -> str:
        return (
            f"We are given {self.statement()}\n"
            f"What is the leading term of ${self.asked}$ as ${self.rule.limit}$?"
        )

    def parameters(self) -> dict[str, Any]:
        return {member.name: getattr(self, member.name) for member in fields(self) if member.compare}

    @cached_property
    def digest(self) -> str:
        return self._hashed(self.parameters())

    @property
    def likeness_digest(self) -> str:
        return self._hashed(self.likeness())

    def _hashed(self, content: object) -> str:
        text = json.dumps([self.family, content], sort_keys=True, default=str)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def ratios(self, term: Leading, sizes: Sequence[Value]) -> list[Value]:
        samples = zip(sizes, self.values(sizes), strict=True)
        return [value / (term.constant * term.order.at(z)) for z, value in samples]

    def check(self, answer: str) -> Check:
        """The constant of the answer as printed, beside the one that numerics give for its order."""
        term = self.term(answer)
        for factor in (1, *self.further):
            sizes = [factor * z for z in self.sizes(term)]
            check = self._compared(term, sizes[-1], self.limit_of(term, sizes, self.ratios(term, sizes)))
            if check.error <= AGREEMENT:
                break
        return check

    def approach(self, answer: str, count: int = 12) -> list[Check]:
        """The same on the way into the limit, with nothing extrapolated."""
        term = self.term(answer)
        last = context(PRECISION).convert(self.sizes(term)[-1])
        sizes = [last ** (0.5 + 0.5 * step / (count - 1)) for step in range(count)]
        return [self._compared(term, *pair) for pair in zip(sizes, self.ratios(term, sizes), strict=True)]

    def term(self, answer: str) -> Leading:
        if not (term := read_term(answer, self.rule)):
            raise ValueError(f"{answer} is no leading term")
        return term

    def _compared(self, term: Leading, z: Value, ratio: Value) -> Check:
        regime, point = ("large", z) if self.rule.limit.is_large else ("small", 1 / z)
        return Check(regime, float(point), float(term.constant), float(term.constant * ratio), "constant")


class Solved(NamedTuple):
    problem: DeepProblem
    answer: ExactTerm
    decoy: ExactTerm  # what the standard method gives; on a twin, the answer
    working: str


class Pair(NamedTuple):
    deep: Solved
    twin: Solved


class DeepFamily(NamedTuple):
    problem: type[DeepProblem]
    # At a depth, or None to have another drawn. The twin's likeness chooses the split, so a problem and its
    # copies must have twins of one likeness, and no twin may also be drawn as a problem.
    draw: Callable[[random.Random, int], Pair | None]
    about: str  # for a leaderboard
    traps: tuple[str, str, str]  # at each depth, in words
    capacity: tuple[int, int, int]  # the pairs that each depth can be relied on for, in all splits


def twin(problem: DeepProblem, standard: ExactTerm, working: str) -> Solved:
    return Solved(problem, standard, standard, working)


def first_found(draw: Callable[[], Drawn | None]) -> Drawn:
    """Draw until a draw succeeds, so that a case whose parameters rarely work keeps its share."""
    while (drawn := draw()) is None:
        pass
    return drawn


def fitted(basis: Sequence[Sequence[Value]], values: Sequence[Value]) -> list[Value]:
    """The weights with which the functions take the values. `basis` has a row of them for each point."""
    mp = context(PRECISION)
    return list(mp.lu_solve(mp.matrix(basis), mp.matrix(values)))
