"""HARDMath2: the published problems, with our audit of each beside its key."""

import yaml

from ..families.hardmath2 import TYPES, checker_for
from ..families.hardmath2.checker import repaired
from ..grading import EQUATIONS
from . import hardmath, sources
from .benchmark import Benchmark, Repository, strings
from .cache import Row

_FOLDER = "JamesRoggeveen/hardmath2_data/29c32ae7674f5696b9ca75a19a421fa36dbd8074/data_src"
_BLOBS = {
    "asympytotic_series": "5a0f33fb48d41843d888e7e454820dcfa91b7196",
    "boundary_layers": "ed6b9878862021767b72a066adb5e8d50fbe6c53",
    "integrals": "342c21e8f44505e9b4c20aeb872e4618d6a32b45",
    "nonlinear_ode": "bcf184121202b1a1429456859b91e8e73cb44052",
    "nonlinear_pde": "417621f0fda85b3125186ef1df58262d53b1c4f6",
    "other": "6de68d5d7554b05edd27066869313b5bd51e33b5",
    "wkb": "4ca0ee4421afda385fd25d5f89c2f8546aee048f",
}
SOURCES = {stem: sources.pinned(f"hardmath2/{stem}.yaml", _FOLDER, blob) for stem, blob in _BLOBS.items()}


def _row(stem: str, index: int, published: Row) -> Row:
    checker = checker_for(f"hardmath2/{stem}/{index}")
    published_question, key = published["prompt"].strip(), published["solution"].strip()
    return {
        "id": checker.id,
        "family": checker.family,
        "question": repaired(published_question, checker.errata),
        "answer": None if checker.ill_posed else checker.answer or key,
        "verified": bool(checker.answer or checker.ill_posed),
        "published_question": published_question,
        "published_key": key,
        "key_status": "ill_posed" if checker.ill_posed else checker.key,
        "key_note": checker.note or None,
        "erratum": "; ".join(f"`{misprint}` is read as `{repair}`" for misprint, repair in checker.errata)
        or None,
        "ill_posed": checker.ill_posed or None,
        "ill_posed_as_published": checker.ill_posed or checker.ill_posed_as_published or None,
        "grader": EQUATIONS.name,
    }


def rows(part: str | None = None) -> list[Row]:
    """Build a row for each problem, including the ill-posed."""
    return [
        _row(stem, index, published)
        for stem, name in TYPES.items()
        if part in (None, name)
        for index, published in enumerate(yaml.safe_load(sources.fetch(SOURCES[stem]))["problems"])
    ]


def key_score(response: str, row: Row) -> float:
    """Whether the answer equals the published key. Nothing equals a key that cannot be read."""
    return checker_for(row["id"]).grade_by_key(response, row["published_key"]).score


HARDMATH2 = Benchmark(
    "hardmath2",
    Repository(
        "hardmath2",
        "HARDMath2 with verified answers",
        "mit",
        "family",
        tuple(TYPES.values()),
        is_unrestricted=True,
    ),
    "default",
    "hardmath2/",
    strings("id", "family", "question", "answer")
    | {"verified": "bool"}
    | strings("published_question", "published_key", "key_status", "key_note", "erratum", "ill_posed")
    | strings("ill_posed_as_published", "grader"),
    rows,
    lambda row, count: hardmath.examples({"family": "laplace"}, count),  # it has no worked problems itself
    tuple(TYPES.values()),
    extras={"key_score": key_score},
    digest="59dc82d072be8e18",
    version=1,
    title="HARDMath2",
    about="Graduate applied mathematics: boundary layers, WKB, nonlinear PDEs and integrals. An answer is "
    "right if it solves the problem's equation, whether or not it is the published formula.",
    about_parts={"other": "Give the expectation of a stochastic differential equation's solution."},
)
BENCHMARKS = [HARDMATH2]
