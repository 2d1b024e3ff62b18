"""Each benchmark as a `datasets.Dataset` with typed features."""

import os
from typing import Any

import datasets
from datasets import Features, List, Value

from ..errors import InputError
from ..families import FAMILIES
from ..families.generation import generate
from . import catalogue, hardmath, math_sets, sources
from .cache import Row, cached

FRESH_SIZE = 50  # problems a family


def _strings(*names: str) -> dict[str, Value]:
    return {name: Value("string") for name in names}


_MATH = _strings("id", "problem", "answer", "published_answer", "erratum", "solution", "subject")
_CHECK = _strings("regime", "quantity") | {
    name: Value("float64")
    for name in ("point", "analytical", "numerical", "analytical_imag", "numerical_imag", "error")
}
_QUESTION = _strings("id", "family", "question", "answer", "parameters")
FEATURES = {
    "math_level5": Features(_MATH),
    "math_perturb": Features(
        _MATH | {"problem_id": Value("int32")} | _strings("original_split", "recovered")
    ),
    "hardmath": Features(
        _QUESTION
        | _strings("published_key", "published_solution", "ill_posed")
        | {"repeats": Value("int32"), "defects": List(Value("string"))}
    ),
    "fresh": Features(
        _QUESTION
        | _strings("solution", "level", "split")
        | {"checks": List(_CHECK), "seed": Value("int64"), "format_version": Value("int32")}
    ),
}
CONFIGS = {
    "hardmath": ("mini", "word", "full", "fresh"),
    "math_perturb": ("original", "simple", "hard"),
    "math_level5": ("default",),
}


def fresh_rows(
    family: str, size: int, seed: int, level: str, split: str = "test", words: bool = False
) -> list[Row]:
    return cached(
        f"fresh-{family}",
        [size, seed, level, split, words],
        lambda: list(generate(family, size, seed, level=level, split=split, words=words)),
    )


def _from_hub(namespace: str, wanted: catalogue.Rows) -> list[Row]:
    repository = f"{namespace}/{wanted.benchmark}"
    try:
        table = datasets.load_dataset(repository, wanted.config, split="test")
    except Exception as error:  # the Hub's clients raise many unrelated kinds
        raise InputError(
            f"Cannot load {repository} ({type(error).__name__}). If it is private, run `hf auth login`. "
            "Otherwise check HARDMATH_HUB_NAMESPACE, or unset it to use the original sources."
        ) from None
    name = next(name for name, (rows, _) in catalogue.SETS.items() if rows == wanted)
    has_columns = table.features.keys() >= FEATURES[wanted.benchmark].keys()
    if not has_columns or catalogue.problem_digest(table) != catalogue.PROBLEM_DIGESTS[name]:
        raise InputError(
            f"{repository} does not hold this release's problems of {name}. Upload it again with "
            "`hardmath datasets push`, or unset HARDMATH_HUB_NAMESPACE."
        )
    return list(table)


def _rows(benchmark: str, config: str, part: str | None, fresh: dict[str, Any]) -> list[Row]:
    if config == "fresh":
        return [row for family in ([part] if part else FAMILIES) for row in fresh_rows(family, **fresh)]
    if namespace := os.environ.get("HARDMATH_HUB_NAMESPACE"):
        rows = _from_hub(namespace, catalogue.Rows(benchmark, config))
        return [row for row in rows if part in (None, row.get("family"), row.get("subject"))]
    if benchmark == "hardmath":
        blob = sources.blob_id(sources.fetch(sources.HARDMATH[config]))
        return cached(f"hardmath-{config}-{part or 'all'}", blob, lambda: hardmath.rows(config, part))
    if benchmark == "math_level5":
        rows = math_sets.level5()
    else:
        rows = math_sets.originals() if config == "original" else math_sets.perturbed(config)
    return [row for row in rows if part in (None, row["subject"])]


def load(
    benchmark: str,
    config: str | None = None,
    part: str | None = None,
    *,
    size: int = FRESH_SIZE,
    seed: int = 0,
    level: str = "published",
    words: bool = False,
) -> datasets.Dataset:
    """A benchmark's test rows, as in load("hardmath", "mini", "ode") or load("math_perturb", "hard").

    `part` is a family or a subject. The keywords are for the config "fresh".
    """
    configs = CONFIGS.get(benchmark)
    if configs is None or config not in (None, *configs):
        known = "; ".join(f"{name} ({', '.join(options)})" for name, options in CONFIGS.items())
        raise InputError(f"There is no dataset {benchmark!r} with the config {config!r}. There are: {known}.")
    parts = FAMILIES if benchmark == "hardmath" else sources.SUBJECTS
    if part not in (None, *parts):
        raise InputError(f"{benchmark} has no part {part!r}. Choose one of: {', '.join(parts)}.")
    config = config or configs[0]
    rows = _rows(benchmark, config, part, {"size": size, "seed": seed, "level": level, "words": words})
    features = FEATURES["fresh" if config == "fresh" else benchmark]
    return datasets.Dataset.from_dict({name: [row[name] for row in rows] for name in features}, features)
