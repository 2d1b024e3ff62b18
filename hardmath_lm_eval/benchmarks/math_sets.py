"""Rows of MATH Level 5 and MATH-Perturb."""

import json
from functools import cache
from pathlib import Path

from ..answers.extract import NoAnswer
from ..answers.gold import gold_of_solution
from . import sources
from .cache import Row

_DATA = Path(__file__).with_name("data")
_SUBJECT_KEYS = {name: key for key, name in sources.SUBJECTS.items()}
_LONGEST_EXAMPLE = 900  # characters, so that four examples leave a 4,096-token context its answer


@cache
def _originals() -> dict[int, Row]:
    return {
        row["problem_id"]: row for row in sources.json_lines((_DATA / "perturb_originals.jsonl").read_bytes())
    }


@cache
def errata() -> dict[str, Row]:
    return {entry["id"]: entry for entry in json.loads((_DATA / "errata.json").read_bytes())}


def _row(row_id: str, source: Row, answer: str) -> Row:
    erratum = errata().get(row_id)
    return {
        "id": row_id,
        "problem": source["problem"],
        "answer": erratum["corrected"] if erratum else answer,
        "published_answer": answer,
        "erratum": erratum["reason"] if erratum else None,
        "solution": source.get("solution"),
        "subject": _SUBJECT_KEYS[source["type"]],
    }


def _solved_row(row_id: str, source: Row) -> Row:
    return _row(row_id, source, gold_of_solution(source["solution"], source["problem"]))


def _by_digest(split: str) -> dict[str, Row]:
    """In an order of our own, since the source's is not fixed."""
    rows = sorted(
        sources.fetch_math(split), key=lambda row: (sources.text_digest(row["problem"]), row["solution"])
    )
    return {sources.text_digest(row["problem"]): row for row in rows}


def level5() -> list[Row]:
    return [_solved_row(f"math_level5/{digest}", row) for digest, row in _by_digest("test").items()]


def perturbed(kind: str) -> list[Row]:
    content = sources.fetch(sources.PERTURB[kind])
    # Numbers stay as written, so that 1.40 keeps its zero and NaN its spelling.
    rows = [json.loads(line, parse_float=str, parse_constant=str) for line in content.splitlines() if line]
    return [
        _row(f"math_perturb/{kind}/{row['problem_id']}", row, str(row["answer"]).strip())
        | {"problem_id": row["problem_id"], "original_split": row["original_split"], "recovered": None}
        for row in sorted(rows, key=lambda row: row["problem_id"])
    ]


def originals() -> list[Row]:
    """The MATH problems behind MATH-Perturb. Its authors do not list them: the match is ours."""
    splits = {split: _by_digest(split) for split in ("train", "test")}
    rows = []
    for problem_id, match in sorted(_originals().items()):
        split = next(name for name, problems in splits.items() if match["original_digest"] in problems)
        row = _solved_row(f"math_perturb/original/{problem_id}", splits[split][match["original_digest"]])
        rows.append(
            row | {"problem_id": problem_id, "original_split": split, "recovered": match["confidence"]}
        )
    return rows


def examples() -> list[Row]:
    """Short worked problems from the train split that are no original of MATH-Perturb."""
    held_out = {match["original_digest"] for match in _originals().values()}
    rows = []
    for digest, row in _by_digest("train").items():
        text = row["problem"] + row["solution"]
        if digest not in held_out and len(text) <= _LONGEST_EXAMPLE and "[asy]" not in text:
            try:
                rows.append(_solved_row(f"math_level5/train/{digest}", row))
            except NoAnswer:  # its box is empty
                continue
    return rows
