"""Problems of the train split, mixed over families, levels and wordings by weights."""

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import count, islice, product
from numbers import Real
from typing import NamedTuple

from ..benchmarks.cache import Row
from ..families import FAMILIES, generation
from ..families.deep import DEEP_FAMILIES
from ..families.deep.problem import DEPTHS
from ..families.generation.deep import DeepRows
from ..families.problem import LEVELS
from ..search.stories import training_stories
from ..util.errors import InputError

STORIES = "stories"
Weights = str | Sequence[str] | Mapping[str, float]  # one name, several of equal weight, or each one's weight
Depths = int | Sequence[int] | Mapping[int, float]
Mixture = Mapping["Source", float]
_STORY_DEPTHS = {"easy": (1, 2), "published": (1, 4), "hard": (4, 6)}
_STORIES_BETWEEN_GUESSES = 15


class Source(NamedTuple):
    family: str
    level: str  # of a deep family, its depth
    words: bool

    def rows(self, seed: int, lap: int = 0, workers: int = 1) -> Generator[Row, None, None]:
        """Yield distinct rows until they run out."""
        own_seed = random.Random(f"training/{seed}/{self.words}/{lap}").getrandbits(48)
        if self.family == STORIES:
            for row in _rarely_guessable(training_stories(own_seed, *_STORY_DEPTHS[self.level])):
                yield row | {"family": STORIES, "level": self.level}
        elif self.family in DEEP_FAMILIES:
            with closing(DeepRows(self.family, own_seed, "train", int(self.level)).rows(workers)) as rows:
                yield from (row | {"level": f"depth {self.level}"} for row in rows)
        else:
            yield from generation.stream(
                self.family, own_seed, self.level, "train", words=self.words, workers=workers
            )


def _rarely_guessable(stories: Iterable[Row]) -> Iterator[Row]:
    """Few answers may be one of the story's numbers, their sum or their product: those need no reading."""
    others = 0  # since the last guessable story
    for row in stories:
        numbers = [int(digits) for digits in re.findall(r"\d+", row["problem"])]
        is_guessable = int(row["answer"]) in (*numbers, sum(numbers), math.prod(numbers))
        if not is_guessable or others >= _STORIES_BETWEEN_GUESSES:
            others = 0 if is_guessable else others + 1
            yield row


def _shares(kind: str, given: Weights, known: Sequence[str]) -> dict[str, float]:
    """The shares come in the order of `known`, so that the order of naming changes nothing."""
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
    weights = names if isinstance(names, Mapping) else dict.fromkeys(names, 1.0)
    for name, weight in weights.items():
        if name not in known:
            why = " MATH-Perturb may never be trained on." if "perturb" in str(name).lower() else ""
            raise InputError(
                f"There is no {kind} {name!r} to train on.{why} Choose from: {', '.join(known)}."
            )
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise InputError(f"The weight of {name} must be a number from 0 up, not {weight!r}.")
    if not (whole := sum(weights.values())):
        raise InputError(f"Give at least one {kind} a weight above 0. There are: {', '.join(known)}.")
    return {name: weights[name] / whole for name in known if weights.get(name)}


def mixture_of(families: Weights | None, levels: Weights, words: float, depths: Depths = DEPTHS) -> Mixture:
    if not isinstance(words, Real) or not 0 <= float(words) <= 1:
        raise InputError(f"`words` is the share of word problems, from 0 to 1, not {words!r}.")
    named = _shares(
        "family",
        list(FAMILIES) if families is None or families == "all" else families,
        [*FAMILIES, *DEEP_FAMILIES, STORIES],
    )
    if depths != DEPTHS and named.keys().isdisjoint(DEEP_FAMILIES):
        raise InputError(f"Depths are for the deep families. Name one: {', '.join(DEEP_FAMILIES)}.")
    if (levels not in ("published", {"published": 1}) or words) and named.keys() <= DEEP_FAMILIES.keys():
        raise InputError("The deep families have depths, and neither levels nor words. Leave those out.")
    given = depths if isinstance(depths, Mapping | Sequence) else [depths]
    weights = given if isinstance(given, Mapping) else dict.fromkeys(given, 1.0)
    by_depth = _shares("depth", {str(depth): weight for depth, weight in weights.items()}, list("0123"))
    by_level, tellings = _shares("level", levels, LEVELS), ((False, 1 - words), (True, words))
    mixture: dict[Source, float] = {}
    for family, family_share in named.items():
        own = by_depth if family in DEEP_FAMILIES else by_level
        for (level, level_share), (told, wording_share) in product(own.items(), tellings):
            if share := family_share * level_share * wording_share:
                source = Source(family, level, told and family in FAMILIES)
                mixture[source] = mixture.get(source, 0) + share
    return mixture


def _turns(mixture: Mixture) -> Iterator[Source]:
    """A turn goes to the source that is furthest behind its share, so that any stretch holds the mixture."""
    owed = dict.fromkeys(mixture, 0.0)
    while True:
        for source, share in mixture.items():
            owed[source] += share
        source = max(owed, key=owed.__getitem__)
        owed[source] -= 1
        yield source


def _unseen(rows: Iterable[Row], seen: set[str]) -> Iterator[Row]:
    for row in rows:
        if row["id"] not in seen:
            seen.add(row["id"])
            yield row


def distinct_rows(
    mixture: Mixture, size: int, seed: int, workers: int, track: Callable[[Iterator[Row]], Iterable[Row]]
) -> list[Row]:
    """One source is drawn at a time, so that it has all the workers. `track` sees each row as it is made."""
    turns = list(islice(_turns(mixture), size))
    places = sorted(range(size), key=turns.__getitem__)
    seen: set[str] = set()  # the levels overlap

    def made() -> Iterator[Row]:
        for source, wanted in sorted(Counter(turns).items()):
            had = len(seen)
            with closing(source.rows(seed, workers=workers)) as rows:
                yield from islice(_unseen(rows, seen), wanted)
            if (available := len(seen) - had) < wanted:
                is_deep = source.family in DEEP_FAMILIES
                kind, other = ("depth", "another depth") if is_deep else ("level", "a harder level")
                raise InputError(
                    f"{source.family} has only {available:,} distinct problems at the {kind} {source.level}, "
                    f"and its share is {wanted:,}. Ask for fewer, lower its weight, or choose {other}."
                )

    by_place = dict(zip(places, track(made()), strict=True))
    return [by_place[place] for place in range(size)]


def endless_rows(mixture: Mixture, seed: int) -> Iterator[Row]:
    """A source that has given all its problems begins again, in a new order."""

    def laps(source: Source) -> Iterator[Row]:
        for lap in count():
            yield from source.rows(seed, lap)

    streams = {source: laps(source) for source in mixture}
    return (next(streams[source]) for source in _turns(mixture))
