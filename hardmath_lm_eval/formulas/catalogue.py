"""The named identities of identities.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from random import Random

from ..answers.latex.tree import Node
from . import points
from .numerics import Point, holds
from .syntax import free_names, parse


@dataclass(frozen=True, eq=False)
class Identity:
    id: int
    key: str
    name: str
    statement: Node
    domains: dict[str, str]
    setting: str | None
    definition: bool
    unverified: str | None
    mistakes: dict[Node, str | None]  # with a reason where no counterexample can be computed

    @cached_property
    def points(self) -> list[Point]:
        """A wrong inequality may fail only here and there, so it gets more."""
        count = 40 if self.statement.value != ("=",) else 10 if free_names(self.statement) else 2
        rng = Random(self.key)
        return [points.draw(rng, self.domains, self.setting) for _ in range(count)]

    def is_verified(self) -> bool:
        return not self.unverified and all(holds(self.statement, at) for at in self.points)


@cache
def identities() -> tuple[Identity, ...]:
    entries = tomllib.loads(Path(__file__).with_name("identities.toml").read_text(encoding="utf-8"))
    return tuple(
        Identity(
            place,
            key,
            entry["name"],
            parse(entry["statement"]),
            entry.get("domains", {}),
            entry.get("setting"),
            entry.get("definition", False),
            entry.get("unverified"),
            dict.fromkeys(map(parse, entry.get("mistakes", [])))
            | {parse(text): reason for text, reason in entry.get("refuted", {}).items()},
        )
        for place, (key, entry) in enumerate(entries.items())
    )
