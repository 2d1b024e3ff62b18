"""Spaces to search: kinds of problem, each with an endless supply of new ones."""

import json
import random
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..families import FAMILIES, generation, read_question
from ..families.deep import DEEP_FAMILIES
from ..families.generation.deep import DeepRows
from ..util.errors import InputError
from .stories import stories_of
from .structures import Structures, feasible
from .themes import Theme, load_themes
from .traits import Traits, of_family, of_story

Row = dict[str, Any]
SPACES = ("stories", *FAMILIES, *DEEP_FAMILIES)
_MOST_STRUCTURES = 5000  # beyond this, a sample is searched


@dataclass(frozen=True)
class SpaceSettings:
    """These fix a space's kinds and their order."""

    name: str
    min_depth: int = 1
    max_depth: int = 3
    theme: Theme | None = None
    level: str = "published"


@dataclass
class Space:
    kinds: Sequence[str]  # in words
    traits: Sequence[Traits]  # of each kind
    draw: Callable[[int], Row]  # the next problem of a kind
    notes: list[str] = field(default_factory=list)


def _story_space(settings: SpaceSettings, seed: str) -> Space:
    every, notes = Structures(settings.min_depth, settings.max_depth), []
    places: Sequence[int] = range(len(every))
    if len(every) > _MOST_STRUCTURES:
        places = sorted(random.Random(0).sample(places, _MOST_STRUCTURES))
        notes.append(f"The space is a fixed sample of {len(places):,} of the {len(every):,} structures.")
    structures = [structure for place in places if feasible(structure := every[place])]
    if left_out := len(places) - len(structures):
        notes.append(f"Structures left out for having no valid numbers: {left_out:,}.")
    themes = load_themes(settings.theme)
    streams = [stories_of(structure, themes, seed) for structure in structures]
    kinds = [structure.in_words() for structure in structures]
    return Space(kinds, list(map(of_story, structures)), lambda arm: next(streams[arm]), notes)


def _family_space(settings: SpaceSettings, seed: int, split: str) -> Space:
    rows: Iterator[Row] = generation.stream(settings.name, seed, settings.level, split)
    kinds = FAMILIES[settings.name].kinds(generation.ranges_of(settings.name, settings.level, {}))
    waiting: dict[str, deque[Row]] = defaultdict(deque)

    def draw(arm: int) -> Row:
        while not waiting[kinds[arm]]:
            if (row := next(rows, None)) is None:
                raise InputError(f"{settings.name} has no more problems with {kinds[arm]}. Ask for fewer.")
            waiting[read_question(row["question"]).kind].append(row)
        return waiting[kinds[arm]].popleft()

    return Space(kinds, list(map(of_family, kinds)), draw)


def _deep_space(settings: SpaceSettings, seed: int, split: str) -> Space:
    if settings.level != "published":
        raise InputError(f"{settings.name} has no levels, and all its depths are searched. Drop --level.")
    traps = ("the twins of the others", *DEEP_FAMILIES[settings.name].traps)
    kinds = [f"depth {depth}, {trap}" for depth, trap in enumerate(traps)]
    streams = [DeepRows(settings.name, seed, split, depth).rows() for depth in range(len(kinds))]

    def draw(arm: int) -> Row:
        if (row := next(streams[arm], None)) is None:
            raise InputError(f"{settings.name} has no more problems with {kinds[arm]}. Ask for fewer.")
        return row

    return Space(kinds, list(map(of_family, kinds)), draw)


def open_space(settings: SpaceSettings, seed: int, split: str = "train") -> Space:
    """A search draws from "train", and the task that it exports from "test"."""
    if settings.name not in SPACES:
        raise InputError(f"There is no space {settings.name!r}. Choose one of: {', '.join(SPACES)}.")
    if settings.name == "stories":
        return _story_space(settings, f"{split}/{seed}")
    if settings.name in DEEP_FAMILIES:
        return _deep_space(settings, seed, split)
    return _family_space(settings, seed, split)


def rows_of_kinds(settings: SpaceSettings, kinds: Sequence[str], size: int, seed: int) -> list[Row]:
    """Draw `size` new problems of each kind."""
    space = open_space(settings, seed, "test")
    if unknown := [kind for kind in kinds if kind not in space.kinds]:
        raise InputError(f"{settings.name} has no kind {json.dumps(unknown[0])}. Export the task again.")
    return [space.draw(space.kinds.index(kind)) | {"kind": kind} for _ in range(size) for kind in kinds]
