"""Deep problems and their twins: drawn at random, never twice, and checked against numerics."""

import json
import random
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...util.errors import InputError
from ...util.parallel import ordered_map
from ..deep import DEEP_FAMILIES
from ..deep.problem import AGREEMENT, DEPTHS, Pair, Solved
from ..deep.rule import GRADER
from ..problem import Check
from .rows import FORMAT_VERSION, SPLIT_SHARES, check_row, split_by

TWINS = 0  # their depth
_MARGIN = 0.05  # by which a decoy's constant must be wrong, if its order is right
_RECENT = 100  # answers that a new problem should not repeat
_CHOOSY = 30  # draws that may be passed over for that
_MOST_FAILURES = 20_000  # draws in a row that may fail


class _Case(NamedTuple):
    solved: Solved
    depth: int
    pair: str


@dataclass(frozen=True)
class DeepRows:
    """Without a depth, the three take turns; so they do for the twins alone, at depth 0."""

    family: str
    seed: int
    split: str
    depth: int | None = None
    twins: bool = False  # whether each problem is followed by its twin

    def __post_init__(self) -> None:
        if self.depth is not None and (type(self.depth) is not int or self.depth not in (TWINS, *DEPTHS)):
            raise InputError(
                f"{self.family} has no depth {self.depth!r:.40}. Choose 1, 2 or 3, or 0 for their twins."
            )
        if self.twins and self.depth == TWINS:
            raise InputError(
                "Depth 0 is the twins themselves. For pairs of problem and twin, choose depth 1, 2 or 3."
            )

    @property
    def depths(self) -> Sequence[int]:
        return [self.depth] if self.depth else DEPTHS

    def _capacity(self, depth: int) -> int:
        return DEEP_FAMILIES[self.family].capacity[depth - 1] * len(SPLIT_SHARES[self.split]) // 100

    @property
    def size(self) -> int:
        return sum(map(self._capacity, self.depths)) * (2 if self.twins else 1)

    def shortage(self, count: int, available: int) -> InputError:
        where = "" if self.depth is None else f" at depth {self.depth}"
        return InputError(
            f"{self.family} gives at most {available:,} distinct problems{where} in its {self.split} split, "
            f"and {count:,} were asked for. Ask for fewer."
        )

    def _pairs(self, depth: int, seen: set[str]) -> Iterator[Pair]:
        family, rng = (
            DEEP_FAMILIES[self.family],
            random.Random(f"{self.family}/{depth}/{self.split}/{self.seed}"),
        )
        rule, recent = family.problem.rule, deque[str](maxlen=_RECENT)
        left, failures, passed_over = self._capacity(depth), 0, 0
        while left and (failures := failures + 1) < _MOST_FAILURES:
            # The twin decides the split, since two problems may share one.
            pair = family.draw(rng, depth)
            if not pair or split_by(pair.twin.problem.likeness_digest) != self.split:
                continue
            digests, (problem, answer, decoy, _) = {solved.problem.digest for solved in pair}, pair.deep
            text = answer.latex(rule.limit)
            if digests & seen or (text in recent and (passed_over := passed_over + 1) < _CHOOSY):
                continue
            if rule.fault(problem.term(decoy.latex(rule.limit)), problem.term(text), tolerance=_MARGIN):
                seen |= digests
                recent.append(text)
                left, failures, passed_over = left - 1, 0, 0
                yield pair

    def cases(self) -> Iterator[list[_Case]]:
        """Yield what is wanted of each pair, before it is checked."""
        seen: set[str] = set()
        streams = deque((depth, self._pairs(depth, seen)) for depth in self.depths)
        while streams:
            depth, stream = streams.popleft()
            if pair := next(stream, None):
                streams.append((depth, stream))
                digest = pair.deep.problem.digest
                deep, twin = _Case(pair.deep, depth, digest), _Case(pair.twin, TWINS, digest)
                if self.depth == TWINS:
                    yield [twin]
                else:
                    yield [deep, twin] if self.twins else [deep]

    def _row(self, case: _Case) -> dict[str, Any] | None:
        problem, limit = case.solved.problem, case.solved.problem.rule.limit
        answer = case.solved.answer.latex(limit)
        if not (check := problem.check(answer)).error <= AGREEMENT:
            return None
        return {
            "id": f"deep/{self.family}/{problem.digest}",
            "family": self.family,
            "depth": case.depth,
            "pair": f"deep/{self.family}/{case.pair}",
            "question": problem.question(),
            "solution": f"{case.solved.working}\n\\[\\boxed{{{problem.asked} \\sim {answer}}}\\]",
            "answer": answer,
            "decoy": case.solved.decoy.latex(limit),
            "asked": problem.asked,
            "grader": GRADER,
            "parameters": json.dumps(problem.parameters()),
            "checks": [check_row(check)],
            "seed": self.seed,
            "split": self.split,
            "format_version": FORMAT_VERSION,
        }

    def checked(self, cases: list[_Case]) -> list[dict[str, Any]]:
        """Return the rows of all the cases, or none if any fails its check."""
        rows = [row for case in cases if (row := self._row(case))]
        return rows if len(rows) == len(cases) else []

    def rows(self, workers: int = 1) -> Generator[dict[str, Any], None, None]:
        with closing(ordered_map(self.checked, self.cases(), workers, batch=8, alone=32)) as made:
            for rows in made:
                yield from rows

    def approach(self, row: dict[str, Any]) -> list[Check]:
        """Show how the numerics approach the answer of a row that this object made."""
        problems = (case.solved.problem for cases in self.cases() for case in cases)
        problem = next(problem for problem in problems if row["id"].endswith(problem.digest))
        return problem.approach(row["answer"])
