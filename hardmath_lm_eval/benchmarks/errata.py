"""Misprints in published problems and golds, each with its repair and its reason."""

import json
from functools import cache
from pathlib import Path

from .cache import Row


@cache
def _errata() -> dict[str, Row]:
    listed = json.loads((Path(__file__).with_name("data") / "errata.json").read_bytes())
    return {erratum["id"]: erratum for erratum in listed}


def corrected(row: Row) -> Row:
    """Add the columns `published_answer` and `erratum`, and repair what the row's erratum names."""
    row = row | {"published_answer": row.get("published_answer", row["answer"]), "erratum": None}
    if erratum := _errata().get(row["id"]):
        column = erratum.get("column", "answer")
        repaired = row[column].replace(erratum["published"], erratum["corrected"])
        row |= {column: repaired, "erratum": erratum["reason"]}
    return row
