"""Rows of the published HARDMath sets, with our answer beside each key."""

import csv
import io
import json
from collections import Counter

from ..families import read_question
from ..families.grading import ill_posed_reason
from . import keys, sources
from .cache import Row

_FIRST_ID = {"mini": 0, "word": 436}  # as in the authors' JSON files


def published_rows(name: str) -> list[Row]:
    """The file's rows, with the doubled backslash of some questions mended."""
    csv.field_size_limit(1 << 30)
    text = sources.fetch(sources.HARDMATH[name]).decode("utf-8-sig")
    return [
        row | {"question": row["question"].replace(r"\\epsilon", r"\epsilon").strip()}
        for row in csv.DictReader(io.StringIO(text, newline=""))
    ]


def rows(name: str, family: str | None = None) -> list[Row]:
    """One row a distinct question, ill-posed ones included."""
    published = published_rows(name)
    counts = Counter(row["question"] for row in published)
    found: dict[str, Row] = {}
    for place, source in enumerate(published):
        question = source["question"]
        if question in found or (family and not _may_be(source, family)):
            continue
        problem = read_question(question)
        if family and problem.family != family:
            continue
        # The full set has two files with different row numbers, so its ids come from the question.
        number = sources.text_digest(question) if name == "full" else place + _FIRST_ID[name]
        ill_posed = ill_posed_reason(question)
        key = keys.published_key(problem, source["solution"])
        found[question] = {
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
    return sorted(found.values(), key=lambda row: row["id"]) if name == "full" else list(found.values())


def _may_be(source: Row, family: str) -> bool:
    """Reading an ODE means solving it, so other families' tasks pass those rows by."""
    return bool(source["question_type"] == "ODE") == (family == "ode")
