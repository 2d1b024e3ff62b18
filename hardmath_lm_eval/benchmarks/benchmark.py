"""What a benchmark is, and how the rows of a dataset become items."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ..answers.peer import math_verify
from ..grading import COMPUTED, EQUATIONS, EXACT, GRADERS, LEADING_TERM, Grader, Item, exact_within, is_deep
from ..util.tables.columns import tags_of
from .cache import Row

FLOORS = Path(__file__).with_name("data") / "floors.json"  # written by scripts/no_work.py
# An extra is a figure for a response, reported beside the score. None is unknown, as after a time-out.
Extra = Callable[[str, Row], float | None]
MATH_VERIFY: Mapping[str, Extra] = {"math_verify": lambda response, row: math_verify(response, row["answer"])}


@dataclass(frozen=True)
class Repository:
    """A dataset as `load` and the Hub name it. Each of its configs is a benchmark."""

    name: str
    title: str
    licence: str
    part_column: str = "subject"
    parts: Sequence[str] = ()
    on_hub: bool = True  # whether `hardmath datasets` publishes it
    is_unrestricted: bool = (
        False  # Nobody disputes its text or forbids training on it, so a Space may show it.
    )


@dataclass(frozen=True)
class Benchmark:
    """One set of items."""

    name: str  # of its lm-eval task, or of the group of its parts
    repository: Repository
    config: str
    id_start: str
    columns: Mapping[str, Any] = field(hash=False)  # Arrow's name of each type; a list for a list of it
    rows: Callable[..., list[Row]]  # takes a part, which it may ignore, and the settings
    examples: Callable[[Row, int], list[Row]]  # at least so many worked problems like this one
    parts: Sequence[str] = ()  # those that are tasks of their own
    extras: Mapping[str, Extra] = field(default_factory=dict, hash=False)
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)  # of generated rows, with defaults
    digest: str | None = None  # of its problems, so that a copy on the Hub can be checked
    version: int = 3  # as in its task files
    title: str = ""  # in tables and on a leaderboard
    about: str = ""  # what it measures, in a sentence or two for a visitor
    about_parts: Mapping[str, str] = field(default_factory=dict, hash=False)  # where a name says too little

    @property
    def tasks(self) -> dict[str, str | None]:
        """The part that each task's name stands for."""
        return {f"{self.name}_{part}": part for part in self.parts} or {self.name: None}

    @property
    def floors(self) -> Mapping[str, float]:
        """The most that a guess earns in each family or subject. The key is "" if rows have neither."""
        return _floors().get(self.name, {})


@cache
def _floors() -> Mapping[str, Mapping[str, float]]:
    return dict(json.loads(FLOORS.read_bytes()))


def strings(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, "string")


def named_grader(row: Row) -> Grader:
    if tolerance := row.get("tolerance"):
        return exact_within(float(tolerance))
    return GRADERS.get(row.get("grader") or "", EXACT)


def item_of(row: Row) -> Item:
    """The rows of HARDMath have a `question` and a `family`, and all others a `problem`."""
    if "own_tags" in row:
        return Item(
            row["id"],
            row["problem"],
            row["answer"],
            named_grader(row),
            tags_of(json.loads(row["own_tags"])),
        )
    computed = "family" in row and "question" in row
    rest = dict(row)
    row_id, text, gold = (
        rest.pop("id", ""),
        rest.pop("question" if computed else "problem"),
        rest.pop("answer", None),
    )
    grader = LEADING_TERM if is_deep(row) else COMPUTED if computed else named_grader(row)
    if computed and row.get("grader") == EQUATIONS.name:
        grader, gold = EQUATIONS, gold or ""  # an ill-posed row has no answer
    return Item(str(row_id), text, gold, grader, tags_of(rest))


def problem_digest(items: Iterable[Item]) -> str:
    """HARDMath's answers are computed from its questions; the others' are part of the problem."""
    content = [
        [item.id, item.text] if item.grader == COMPUTED else [item.id, item.text, item.truth]
        for item in items
    ]
    return hashlib.sha256(json.dumps(sorted(content)).encode()).hexdigest()[:16]
