"""Fresh problems: drawn without replacement, solved, checked against numerics, and split by content."""

import json
import math
import random
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import Any

from ...util.errors import InputError
from ...util.parallel import ordered_map
from ..deep import DEEP_FAMILIES
from ..grading import FAMILIES
from ..problem import LEVELS, IllPosed, Problem, Stratum
from .deep import DeepRows
from .mixing import dealt
from .rows import FORMAT_VERSION, SPLIT_SHARES, check_row, split_by
from .scenes import word_problem

CHECK_TOLERANCE = 0.03
PUBLISHED_DIGESTS = Path(__file__).with_name("published_digests.txt")
_COUNTABLE = 400_000  # spaces up to this size are counted one by one
_CHECKABLE = 2_000  # and so many problems are also solved, to count the well-posed
_GUESSABLE_KEPT = 0.25  # of the train split's problems on which a guess earns marks
_MOST_FAILURES = 20_000  # draws in a row that may fail


@cache
def _published() -> frozenset[str]:
    return frozenset(PUBLISHED_DIGESTS.read_text(encoding="ascii").split())


def split_of(problem: Problem[Any]) -> str | None:
    """The problem's split, or None if it has the parameters of a published problem."""
    if problem.digest in _published():
        return None
    return split_by(problem.digest)


@dataclass(frozen=True)
class _Maker:
    """Calling it turns picks into a row with its group, or None. It is sent to worker processes."""

    family: str
    seed: int
    level: str
    split: str
    words: bool

    def space(self, changes: Mapping[str, int]) -> list[Stratum]:
        return FAMILIES[self.family].space(ranges_of(self.family, self.level, changes))

    def candidate(self, picks: Sequence[Any]) -> Problem[Any] | None:
        problem = FAMILIES[self.family].build(picks)
        if not problem or split_of(problem) != self.split:
            return None
        is_spare = self.split == "train" and int(problem.digest[:2], 16) >= 256 * _GUESSABLE_KEPT
        return None if is_spare and problem.is_guessable() else problem

    def __call__(self, picks: Sequence[Any]) -> tuple[str, dict[str, Any]] | None:
        problem = self.candidate(picks)
        try:
            if problem is None or not problem.is_clear_cut():
                return None
            checks = problem.checks()
        except IllPosed:
            return None
        if len(checks) < len(problem.regimes) or not all(check.error <= CHECK_TOLERANCE for check in checks):
            return None
        return problem.group, {
            "id": f"fresh/{self.family}/{problem.digest}",
            "family": self.family,
            "question": word_problem(problem) if self.words else problem.question(),
            "solution": problem.solution(),
            "answer": problem.answer(),
            "parameters": json.dumps(problem.parameters()),
            "checks": [check_row(check) for check in checks],
            "seed": self.seed,
            "level": self.level,
            "split": self.split,
            "format_version": FORMAT_VERSION,
        }


def _size(stratum: Stratum) -> int:
    return math.prod(map(len, stratum))


def _shuffled(stratum: Stratum, rng: random.Random) -> Iterator[list[Any]]:
    """Yield every combination once, by a Fisher-Yates shuffle that stores only its swaps."""
    size = _size(stratum)
    moved: dict[int, int] = {}
    for done in range(size):
        drawn = rng.randrange(done, size)
        index = moved.get(drawn, drawn)
        moved[drawn] = moved.pop(done, done)
        picks = []
        for axis in stratum:
            index, place = divmod(index, len(axis))
            picks.append(axis[place])
        yield picks


def _draws(space: list[Stratum], rng: random.Random) -> Iterator[list[Any]]:
    strata = [_shuffled(stratum, rng) for stratum in space]
    while strata:
        stratum = rng.choice(strata)
        if picks := next(stratum, None):
            yield picks
        else:
            strata.remove(stratum)


def _require_choice(kind: str, value: str, known: Sequence[str]) -> None:
    if value not in known:
        raise InputError(f"There is no {kind} {value!r}. Choose one of: {', '.join(known)}.")


def ranges_of(family: str, level: str, changes: Mapping[str, int]) -> dict[str, int]:
    settings = FAMILIES[family].ranges
    for name, value in changes.items():
        _require_choice(f"{family} range", name, list(settings))
        allowed = settings[name].allowed
        if type(value) is not int or value not in allowed:
            raise InputError(f"{name} must be from {allowed[0]} to {allowed[-1]} for {family}, not {value}.")
    return {name: changes.get(name, getattr(setting, level)) for name, setting in settings.items()}


def _shortage(maker: _Maker, count: int, amount: str) -> InputError:
    return InputError(
        f"{maker.family} has {amount} distinct problems in its {maker.split} split at these ranges, and "
        f"{count:,} were asked for. Ask for fewer, choose a harder level, or widen a range."
    )


def _require_enough(maker: _Maker, space: list[Stratum], count: int) -> None:
    size = sum(map(_size, space))
    expected = size * len(SPLIT_SHARES[maker.split]) // 100
    if size <= _COUNTABLE and count > expected // 2:
        candidates = [picks for stratum in space for picks in product(*stratum) if maker.candidate(picks)]
        if count > len(candidates) > _CHECKABLE:
            raise _shortage(maker, count, f"at most {len(candidates):,}")
        if count > len(candidates):
            kept = {row["id"] for _, row in filter(None, map(maker, candidates))}
            raise _shortage(maker, count, f"only {len(kept):,}")
    elif count > expected:
        raise _shortage(maker, count, f"at most about {expected:,}")


def generate(
    family: str,
    count: int,
    seed: int = 0,
    *,
    level: str = "published",
    split: str = "train",
    words: bool = False,
    ranges: Mapping[str, int] | None = None,
    workers: int = 1,
    depth: int | None = None,
    twins: bool = False,
) -> Iterator[dict[str, Any]]:
    """Return `count` distinct, verified problems. The rows do not depend on `workers`.

    A larger count with the same seed begins with the same rows.

    A deep family has a `depth` in place of levels: 1 to 3, or 0 for their twins. Without one, the three take
    turns. With `twins`, every second row is the twin of the one before.
    """
    if type(count) is not int or type(seed) is not int or count < 1:
        raise InputError(
            f"The count must be a positive integer and the seed an integer, not {count!r} and {seed!r}."
        )
    maker = _maker(family, seed, level, split, words)
    if family in DEEP_FAMILIES:
        if level != "published" or words or ranges:
            raise InputError(f"{family} has no levels, ranges or word problems. Choose a depth from 0 to 3.")
        deep = DeepRows(family, seed, split, depth, twins)
        if count > deep.size:
            raise deep.shortage(count, deep.size)
        return _first(count, deep.rows(workers), lambda available: deep.shortage(count, available))
    if depth is not None or twins:
        raise InputError(
            f"{family} has the levels {', '.join(LEVELS)}, and no depths or twins. Those are for "
            f"{', '.join(DEEP_FAMILIES)}."
        )
    space = maker.space(ranges or {})
    _require_enough(maker, space, count)
    return _first(
        count, _rows(maker, space, workers), lambda available: _shortage(maker, count, f"only {available:,}")
    )


def stream(
    family: str, seed: int, level: str, split: str, words: bool = False, workers: int = 1
) -> Iterator[dict[str, Any]]:
    """Yield the rows of `generate` for as long as there are any."""
    maker = _maker(family, seed, level, split, words)
    return _rows(maker, maker.space({}), workers)


def _maker(family: str, seed: int, level: str, split: str, words: bool) -> _Maker:
    _require_choice("family", family, [*FAMILIES, *DEEP_FAMILIES])
    _require_choice("level", level, LEVELS)
    _require_choice("split", split, list(SPLIT_SHARES))
    return _Maker(family, seed, level, split, words)


def _rows(maker: _Maker, space: list[Stratum], workers: int) -> Generator[dict[str, Any], None, None]:
    # A text seed is hashed, so neighbouring seeds have nothing in common.
    seed = f"{maker.family}/{maker.level}/{maker.split}/{maker.seed}"
    with closing(ordered_map(maker, _draws(space, random.Random(seed)), workers, batch=64, alone=64)) as made:
        if mix := FAMILIES[maker.family].mix:
            yield from dealt(_distinct(made), mix, random.Random(f"{seed}/mix"))
        else:
            yield from (row for _, row in _distinct(made))


def _distinct(made: Iterator[tuple[str, dict[str, Any]] | None]) -> Iterator[tuple[str, dict[str, Any]]]:
    seen: set[str] = set()
    failures = 0
    for grouped_row in made:
        failures += 1
        if grouped_row and (row_id := grouped_row[1]["id"]) not in seen:
            seen.add(row_id)
            failures = 0
            yield grouped_row
        if failures > _MOST_FAILURES:
            return


def _first(
    count: int, rows: Generator[dict[str, Any], None, None], shortage: Callable[[int], InputError]
) -> Iterator[dict[str, Any]]:
    given = 0
    with closing(rows):
        for row in islice(rows, count):
            given += 1
            yield row
    if given < count:
        raise shortage(given)
