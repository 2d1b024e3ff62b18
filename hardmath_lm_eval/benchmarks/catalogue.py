"""Which rows each task name stands for."""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

from ..families import FAMILIES
from .cache import Row
from .sources import SUBJECTS


class Rows(NamedTuple):
    """The arguments of `load`."""

    benchmark: str
    config: str
    part: str | None = None


# Whole sets of problems, by their lm-eval name, with the start of their ids.
SETS = {
    "hardmath": (Rows("hardmath", "mini"), "hardmath/mini/"),
    "hardmath_word": (Rows("hardmath", "word"), "hardmath/word/"),
    "hardmath_full": (Rows("hardmath", "full"), "hardmath/full/"),
    "hardmath_fresh": (Rows("hardmath", "fresh"), "fresh/"),
    **{
        f"math_perturb_{kind}": (Rows("math_perturb", kind), f"math_perturb/{kind}/")
        for kind in ("original", "simple", "hard")
    },
    "math_level5": (Rows("math_level5", "default"), "math_level5/"),
}
_PARTS = {
    "hardmath": [family for family in FAMILIES if family != "root_corrections"],
    "hardmath_full": list(FAMILIES),
    "hardmath_fresh": list(FAMILIES),
    "math_level5": list(SUBJECTS),
}
FOUND = "hardmath_found_"  # starts the name of a task that a search exported
GROUPS = {name: [f"{name}_{part}" for part in parts] for name, parts in _PARTS.items()}
TASKS = {
    f"{name}_{part}" if part else name: rows._replace(part=part)
    for name, (rows, _) in SETS.items()
    for part in _PARTS.get(name, [None])
}
# Of the problems in each published set, so that a copy on the Hub can be checked.
PROBLEM_DIGESTS = {
    "hardmath": "806b17ce9f8db4fc",
    "hardmath_word": "4e132ae37f398bba",
    "hardmath_full": "d7f30b3c0967455e",
    "math_perturb_original": "1a8315b4495abbb6",
    "math_perturb_simple": "316acb2e0af2d1e1",
    "math_perturb_hard": "316f275b7a552367",
    "math_level5": "5f6c0c54cba37ebe",
}


def rows_of(name: str) -> Rows:
    return TASKS[name] if name in TASKS else SETS[name][0]


def set_of(row_id: str) -> str | None:
    return next((name for name, (_, start) in SETS.items() if row_id.startswith(start)), None)


def problem_digest(rows: Iterable[Row]) -> str:
    """HARDMath's answers are computed from its questions; the others' are part of the problem."""
    content = [
        [row["id"], row["question"]] if "family" in row else [row["id"], row["problem"], row["answer"]]
        for row in rows
    ]
    return hashlib.sha256(json.dumps(sorted(content)).encode()).hexdigest()[:16]
