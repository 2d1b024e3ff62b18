"""The deep families: generated problems on which the standard method fails, each with its twin."""

from dataclasses import replace

from ..families.deep import DEEP_FAMILIES
from ..families.generation import generate
from . import hardmath
from .benchmark import Benchmark, strings
from .cache import Row, cached


def _generated(family: str, size: int, seed: int) -> list[Row]:
    return cached(
        f"deep-{family}", [size, seed], lambda: list(generate(family, size, seed, split="test", twins=True))
    )


def _rows(part: str | None, size: int, seed: int) -> list[Row]:
    return [row for family in ([part] if part else DEEP_FAMILIES) for row in _generated(family, size, seed)]


DEEP = Benchmark(
    "hardmath_deep",
    replace(hardmath.REPOSITORY, parts=tuple(DEEP_FAMILIES)),
    "deep",
    "deep/",
    hardmath.COLUMNS
    | strings("asked", "decoy", "grader", "pair", "solution", "split")
    | {"depth": "int32", "checks": [hardmath.CHECK], "seed": "int64", "format_version": "int32"},
    _rows,
    hardmath.examples,
    tuple(DEEP_FAMILIES),
    settings={"seed": 0, "size": hardmath.FRESH_SIZE},
    version=2,
    title="HARDMath deep",
    about="Generated problems in asymptotics on which the textbook method gives a wrong answer. Each has a "
    "twin, which looks alike but lacks the trap. The twins are answered too, and count in no score.",
    about_parts={name: family.about for name, family in DEEP_FAMILIES.items()},
)
BENCHMARKS = [DEEP]
