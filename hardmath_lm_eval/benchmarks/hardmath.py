"""HARDMath: the published sets, with our answer beside each key, and fresh problems."""

import csv
import io
import json
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from ..families import FAMILIES, read_question
from ..families.generation import generate
from ..families.grading import ill_posed_reason
from . import keys, sources
from .benchmark import Benchmark, Repository, strings
from .cache import Row, cached

FRESH_SIZE = 50  # problems a family

_EXAMPLE_POOL = 24  # generated examples a family, unless more are asked for
_AUTHORS = "sarahmart/HARDMath/9ade062a80b7d475666b11ae13a2fb0d7b7f0341"
_PROCESSED = "pafitis/HARDMath/1f6529f218613fc450ea0b3f511cc386b79886e3/data/HARDMath_processed.csv"
_DATA = f"{_AUTHORS}/evaluation/data"
SOURCES = {
    "mini": sources.pinned("hardmath/HARDMath_mini.csv", _DATA, "aacbecdc4b00615502c471f24700f6ea0858e971"),
    "word": sources.pinned(
        "hardmath/word_problems_HARDMath.csv", _DATA, "8a07f876c081485af6caab6ce89c3af3b874ccad"
    ),
    "full": sources.Source(
        "hardmath/HARDMath_processed.csv",
        (
            sources.Copy(_PROCESSED, "66dc8748673d1461f7c939aca827909bc637fdb4"),
            sources.Copy(f"{_AUTHORS}/data/HARDMath.csv", "becfc145276c9ee2d7206755e9bd73f4aa46577e"),
        ),
    ),
}
_FIRST_ID = {"mini": 0, "word": 436}  # as in the authors' JSON files


def published_rows(name: str) -> list[Row]:
    """Read the file's rows, and mend the doubled backslash that some questions have."""
    csv.field_size_limit(1 << 30)
    text = sources.fetch(SOURCES[name]).decode("utf-8-sig")
    return [
        row | {"question": row["question"].replace(r"\\epsilon", r"\epsilon").strip()}
        for row in csv.DictReader(io.StringIO(text, newline=""))
    ]


def rows(name: str, family: str | None = None) -> list[Row]:
    """Build a row for each distinct question, including the ill-posed."""
    published = published_rows(name)
    counts = Counter(row["question"] for row in published)
    by_question: dict[str, Row] = {}
    for place, source in enumerate(published):
        question = source["question"]
        if question in by_question or (family and not _may_be(source, family)):
            continue
        problem = read_question(question)
        if family and problem.family != family:
            continue
        # The full set has two files with different row numbers, so its ids come from the question.
        number = sources.text_digest(question) if name == "full" else place + _FIRST_ID[name]
        ill_posed = ill_posed_reason(question)
        key = keys.published_key(problem, source["solution"])
        by_question[question] = {
            "id": f"hardmath/{name}/{number}",
            "family": problem.family,
            "question": question,
            "answer": None if ill_posed else problem.answer(),
            "parameters": json.dumps(problem.parameters()),
            "published_key": key,
            "published_solution": source["solution"],
            "repeats": counts[question] if name == "mini" else None,
            "defects": [] if ill_posed else keys.defects(question, key),
            "ill_posed": ill_posed,
        }
    return (
        sorted(by_question.values(), key=lambda row: row["id"])
        if name == "full"
        else list(by_question.values())
    )


def _may_be(source: Row, family: str) -> bool:
    """Reading an ODE means solving it, so other families' tasks pass those rows by."""
    return bool(source["question_type"] == "ODE") == (family == "ode")


def _cached_rows(name: str, family: str | None) -> list[Row]:
    blob = sources.blob_id(sources.fetch(SOURCES[name]))
    return cached(f"hardmath-{name}-{family or 'all'}", blob, lambda: rows(name, family))


def _generated(family: str, size: int, seed: int, level: str, words: bool, split: str = "test") -> list[Row]:
    return cached(
        f"fresh-{family}",
        [size, seed, level, split, words],
        lambda: list(generate(family, size, seed, level=level, split=split, words=words)),
    )


def _fresh_rows(part: str | None, **settings: Any) -> list[Row]:
    return [row for family in ([part] if part else FAMILIES) for row in _generated(family, **settings)]


@cache
def _example_pool(family: str, size: int) -> list[Row]:
    return _generated(family, size, seed=0, level="published", words=False, split="example")


def examples(row: Row, count: int) -> list[Row]:
    return _example_pool(row["family"], max(count, _EXAMPLE_POOL))


REPOSITORY = Repository(
    "hardmath", "HARDMath with computed answers", "mit", "family", tuple(FAMILIES), is_unrestricted=True
)
COLUMNS = strings("id", "family", "question", "answer", "parameters")
CHECK = strings("regime", "quantity") | dict.fromkeys(
    ("point", "analytical", "numerical", "analytical_imag", "numerical_imag", "error"), "float64"
)
_FULL = ("nondim_symbolic", "nondim_numeric", "roots", "root_corrections", "ode", "integral", "laplace")


_ABOUT = {
    "mini": "Graduate asymptotics: roots, integrals and differential equations where a parameter is small or "
    "large. Each limit earns part of the score, against an answer that is computed from the question.",
    "word": "HARDMath's kinds of problem, set in a physical story from which the equation must be taken.",
    "full": "Every distinct, well-posed problem of HARDMath, graded as HARDMath mini is.",
}
_ABOUT_FAMILIES = {
    "nondim_symbolic": "Rescale a polynomial with symbolic coefficients so that one parameter is left.",
    "nondim_numeric": "Rescale a polynomial with numbers for coefficients, and give the parameter's value.",
    "roots": "Approximate all roots of a polynomial, for a small parameter and for a large one.",
    "root_corrections": "Approximate those roots, and add the next terms of each one's series.",
    "ode": "Approximate the solution of a nonlinear third-order equation near 0, and where it blows up.",
    "integral": "Approximate an integral in each regime of its parameter.",
    "laplace": "Give the leading term of an integral with a large exponent, by Laplace's method.",
}


def _published(name: str, config: str, digest: str, parts: Sequence[str] = ()) -> Benchmark:
    return Benchmark(
        name,
        REPOSITORY,
        config,
        f"hardmath/{config}/",
        COLUMNS
        | strings("published_key", "published_solution", "ill_posed")
        | {"repeats": "int32", "defects": ["string"]},
        partial(_cached_rows, config),
        examples,
        parts,
        extras={
            "key_score": lambda response, row: keys.key_score(response, row["question"], row["published_key"])
        },
        digest=digest,
        title=f"HARDMath {config}",
        about=_ABOUT[config],
        about_parts=_ABOUT_FAMILIES,
    )


FRESH = Benchmark(
    "hardmath_fresh",
    REPOSITORY,
    "fresh",
    "fresh/",
    COLUMNS
    | strings("solution", "level", "split")
    | {"checks": [CHECK], "seed": "int64", "format_version": "int32"},
    _fresh_rows,
    examples,
    tuple(FAMILIES),
    settings={"seed": 0, "size": FRESH_SIZE, "level": "published", "words": False},
    title="HARDMath fresh",
    about="Problems of HARDMath's families that are generated anew, so that its published solutions are no "
    "help. They vary more, and are harder to guess.",
    about_parts=_ABOUT_FAMILIES,
)
BENCHMARKS = [
    _published(
        "hardmath", "mini", "806b17ce9f8db4fc", tuple(name for name in _FULL if name != "root_corrections")
    ),
    _published("hardmath_word", "word", "4e132ae37f398bba"),
    _published("hardmath_full", "full", "d7f30b3c0967455e", _FULL),
    FRESH,
]
