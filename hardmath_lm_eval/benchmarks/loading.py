"""Each benchmark as a `datasets.Dataset` with typed features."""

from typing import Any

from datasets import Dataset, Features, List, Value

from ..util.errors import InputError
from . import catalogue
from .hardmath import FRESH_SIZE


def _feature(kind: Any) -> Any:
    if isinstance(kind, list):
        return List(_feature(kind[0]))
    return Value(kind) if isinstance(kind, str) else {name: _feature(inner) for name, inner in kind.items()}


def load(
    benchmark: str,
    config: str | None = None,
    part: str | None = None,
    *,
    size: int = FRESH_SIZE,
    seed: int = 0,
    level: str = "published",
    words: bool = False,
) -> Dataset:
    """Load a benchmark's test rows, as in load("hardmath", "mini", "ode") or load("math_perturb", "hard").

    `part` is a family or a subject. The keywords are for the config "fresh"; "deep" takes `size` and `seed`.
    """
    configs = catalogue.configs_of(benchmark)
    if not (chosen := configs.get(config or next(iter(configs), ""))):
        names = dict.fromkeys(other.repository.name for other in catalogue.BENCHMARKS.values())
        known = "; ".join(f"{name} ({', '.join(catalogue.configs_of(name))})" for name in names)
        raise InputError(f"There is no dataset {benchmark!r} with the config {config!r}. There are: {known}.")
    if part not in (None, *(parts := chosen.repository.parts)):
        advice = f"Choose one of: {', '.join(parts)}." if parts else "It has none."
        raise InputError(f"{benchmark} has no part {part!r}. {advice}")
    settings = {"size": size, "seed": seed, "level": level, "words": words}
    rows = catalogue.rows_of(chosen, part, settings)
    table = {name: [row[name] for row in rows] for name in chosen.columns}
    return Dataset.from_dict(table, Features(_feature(chosen.columns)))
