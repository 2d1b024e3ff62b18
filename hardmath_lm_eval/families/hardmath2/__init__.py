"""HARDMath2: a row of data for each problem, and a checker for each kind of row."""

import tomllib
from functools import cache
from pathlib import Path

from .checker import TYPES, Checker
from .expansion import Expansion
from .pde import Pde
from .solution import Solution
from .wordings import recognise

__all__ = ["CHECKERS", "DATA", "TYPES", "Checker", "checker_for", "recognise"]

DATA = Path(__file__).with_name("data")
# By the `check` of a row.
CHECKERS: dict[str, type[Checker]] = {
    "expansion": Expansion,
    "pde": Pde,
    "solution": Solution,
}


@cache
def _rows(stem: str) -> dict[str, dict[str, object]]:
    return tomllib.loads((DATA / f"{stem}.toml").read_text(encoding="utf-8"))


@cache
def checker_for(problem_id: str) -> Checker:
    """A row's fields are those of its checker. It takes what it does not state from its file's defaults."""
    _, stem, index = problem_id.split("/")
    defaults, row = _rows(stem)["defaults"], dict(_rows(stem).get(index, {}))
    checker = CHECKERS[str(row.pop("check", defaults["check"]))]
    shared = {name: value for name, value in defaults.items() if name in checker.model_fields}
    return checker.model_validate({"id": problem_id, **shared, **row})
