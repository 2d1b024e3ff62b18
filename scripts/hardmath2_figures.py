"""The audit of HARDMath2's keys, and what it does to ten models' scores.

    python scripts/hardmath2_figures.py

It needs HARDMATH_RESPONSES, a folder with hardmath2.jsonl: the responses that the authors published.
"""

import json
import os
import sys
from collections import Counter, defaultdict
from pathlib import Path

from hardmath_lm_eval.benchmarks import hardmath2
from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.families.hardmath2 import recognise

STATUSES = ("sound", "one_of_several", "faulty", "ill_posed", "unverified")


def print_table(headers, rows):
    for cells in (headers, ["---"] * len(headers), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print()


def print_audit(rows):
    counts = defaultdict(Counter)
    for row in rows:
        counts[row["family"]][row["key_status"]] += 1
    counts["all"] = sum(counts.values(), Counter())
    print_table(
        ["Type", *STATUSES], ([name, *(count[s] for s in STATUSES)] for name, count in counts.items())
    )
    mended = [row for row in rows if row["erratum"]]
    broken = sum(bool(row["ill_posed_as_published"]) for row in mended)
    print(f"{len(mended)} questions have an erratum, without which {broken} are ill-posed.\n")


def print_scores(rows, path):
    by_id, marks = {row["id"]: row for row in rows}, defaultdict(list)
    for record in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        row = by_id.get(recognise(record["problem"]))
        if row and not row["ill_posed_as_published"]:  # the models saw no erratum
            verdict = item_of(row).grade(record["response"])
            by_key = hardmath2.key_score(record["response"], row)
            mark = record["authors_verdict"], by_key, verdict.score, verdict.status == "undecided"
            marks[record["model"]].append(mark)
    marks = dict(sorted(marks.items())) | {"all": [mark for own in marks.values() for mark in own]}
    print_table(
        ["Model", "Responses", "Authors' verdict", "`key_score`", "`score`", "`undecided`"],
        (
            [model, len(own), *(f"{sum(column) / len(own):.2f}" for column in zip(*own, strict=True))]
            for model, own in marks.items()
        ),
    )
    changes = Counter((authors, bool(ours)) for authors, _, ours, _ in marks["all"])
    gained, lost = changes[False, True], changes[True, False]
    print(f"{gained} rejected responses are right, and {lost} accepted ones are not.")


if __name__ == "__main__":
    print_audit(problems := hardmath2.rows())
    if "HARDMATH_RESPONSES" not in os.environ:
        sys.exit("For the models' scores, set HARDMATH_RESPONSES to the folder that holds hardmath2.jsonl.")
    print_scores(problems, Path(os.environ["HARDMATH_RESPONSES"]) / "hardmath2.jsonl")
