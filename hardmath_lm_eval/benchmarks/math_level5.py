"""MATH Level 5, whose train split gives every set of exact answers its worked examples."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from ..answers.exact.gold import gold_of_solution
from ..answers.reading.errors import NoAnswer
from ..util.errors import InputError
from . import sources
from .benchmark import MATH_VERIFY, Benchmark, Repository, strings
from .cache import Row
from .errata import corrected

COLUMNS = strings("id", "problem", "answer", "published_answer", "erratum", "solution", "subject")
SUBJECT_KEYS = {name: key for key, name in sources.SUBJECTS.items()}
_DATA = Path(__file__).with_name("data")
_LONGEST_EXAMPLE = 900  # characters, so that four examples leave a 4,096-token context its answer


def perturb_originals() -> list[Row]:
    matches = sources.json_lines((_DATA / "perturb_originals.jsonl").read_bytes())
    return sorted(matches, key=lambda match: match["problem_id"])


def math_row(row_id: str, source: Row, answer: str | None = None) -> Row:
    """Without an answer, the solution's is taken."""
    return corrected(
        {
            "id": row_id,
            "problem": source["problem"],
            "answer": answer or gold_of_solution(source["solution"], source["problem"]),
            "solution": source.get("solution"),
            "subject": SUBJECT_KEYS[source["type"]],
        }
    )


def by_digest(split: str) -> dict[str, Row]:
    """The rows come in an order of our own, since the source's is not fixed."""
    rows = sorted(
        sources.fetch_math(split), key=lambda row: (sources.text_digest(row["problem"]), row["solution"])
    )
    return {sources.text_digest(row["problem"]): row for row in rows}


def _rows(_part: str | None) -> list[Row]:
    return [math_row(f"math_level5/{digest}", row) for digest, row in by_digest("test").items()]


@cache
def all_examples() -> list[Row]:
    """List the train split's short worked problems that are no original of MATH-Perturb."""
    held_out = {match["original_digest"] for match in perturb_originals()}
    rows = []
    for digest, row in by_digest("train").items():
        text = row["problem"] + row["solution"]
        if digest not in held_out and len(text) <= _LONGEST_EXAMPLE and "[asy]" not in text:
            with suppress(NoAnswer):  # its box is empty
                rows.append(math_row(f"math_level5/train/{digest}", row))
    return rows


def examples(row: Row, count: int) -> list[Row]:
    """The examples are of the row's subject, if MATH has that subject."""
    subject = row.get("subject")
    pool = all_examples()
    if subject in sources.SUBJECTS:
        pool = [example for example in pool if example["subject"] == subject]
    if count > len(pool):
        raise InputError(
            f"{subject or 'MATH'} has only {len(pool)} examples. Lower --shots or --num_fewshot."
        )
    return pool


BENCHMARKS = [
    Benchmark(
        "math_level5",
        Repository("math_level5", "MATH Level 5", "mit", parts=tuple(sources.SUBJECTS)),
        "default",
        "math_level5/",
        COLUMNS,
        _rows,
        examples,
        parts=tuple(sources.SUBJECTS),
        extras=MATH_VERIFY,
        digest="5f6c0c54cba37ebe",
        title="MATH Level 5",
        about="The hardest level of MATH: competition problems in seven subjects, with exact answers.",
    )
]
