"""Regrade the responses behind the HARDMath paper, and set its scores beside ours.

HARDMATH_RESPONSES names the folder of hardmath_paper.jsonl and hardmath_scored.jsonl.
"""

import json
import os
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from hardmath_lm_eval import grade_hardmath
from hardmath_lm_eval.benchmarks import hardmath, keys
from hardmath_lm_eval.families import FAMILIES, read_question

SAME = 0.02


def lines(name):
    if not (folder := os.environ.get("HARDMATH_RESPONSES")):
        sys.exit(f"Set HARDMATH_RESPONSES to the folder of {name}.")
    return [json.loads(line) for line in (Path(folder) / name).read_text(encoding="utf-8").splitlines()]


def difference(row, verdict, published):
    """The first description that fits."""
    paper, ours = row["paper_score"], verdict.score
    if abs(paper - ours) <= SAME:
        return "Same score"
    side = "Paper higher" if paper > ours else "Ours higher"
    if verdict.answer is None:
        return f"{side}: no final answer"
    if published and published["defects"]:
        by_key = keys.key_score(row["response"], published["question"], published["published_key"])
        if abs(by_key - paper) < abs(ours - paper) - SAME:
            return f"{side}: a defective key explains some or all"
    if ours == 0:
        return f"{side}: nothing in the answer is right"
    return f"{side}: the answer is {'fully' if ours == 1 else 'partly'} right"


def table(heading, columns, rows):
    print(f"\n| {heading} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, cells in rows:
        print(f"| {name} | {' | '.join(map(str, cells))} |")


def pair(scores):
    return " / ".join(f"{100 * fmean(side):.1f}" for side in zip(*scores, strict=True))


def main():
    rows = lines("hardmath_paper.jsonl")
    start = time.perf_counter()
    verdicts = [grade_hardmath(row["response"], row["question"]) for row in rows]
    print(f"{len(rows):,} responses regraded in {time.perf_counter() - start:.1f} s by one process")
    labelled = lines("hardmath_scored.jsonl")
    near = sum(abs(grade_hardmath(r["response"], r["question"]).score - r["score"]) <= SAME for r in labelled)
    print(f"{near} of {len(labelled)} model-labelled scores are met within {SAME}")

    published = {read_question(row["question"]).digest: row for row in hardmath.rows("mini")}
    scores, differences, left_out = defaultdict(list), defaultdict(Counter), Counter()
    for row, verdict in zip(rows, verdicts, strict=True):
        if row["question_in_shots"] or row["paper_score"] is None:
            left_out["own solution in the prompt" if row["question_in_shots"] else "no score"] += 1
            continue
        problem = read_question(row["question"])
        for column in (problem.family, "all", row["shots"]):
            for model in (row["model"], "all"):
                scores[model, column].append((row["paper_score"], verdict.score))
        differences[difference(row, verdict, published.get(problem.digest))].update([problem.family, "all"])
    print(f"Left out: {dict(left_out)}")

    models = [*sorted({row["model"] for row in rows}), "all"]
    columns = [family for family in [*FAMILIES, "all"] if scores["all", family]]
    cells = [(m, [len(scores[m, "all"]), *(pair(scores[m, c]) for c in columns)]) for m in models]
    table("Paper / ours", ["Responses", *columns], cells)
    shots = sorted({row["shots"] for row in rows})
    cells = [
        (m, [f"{pair(found)} ({len(found)})" if (found := scores[m, n]) else "" for n in shots])
        for m in models[:-1]
    ]
    table("Paper / ours (responses)", [f"{n}-shot" for n in shots], cells)
    table(
        "Responses",
        columns,
        [(name, [differences[name][c] for c in columns]) for name in sorted(differences)],
    )


if __name__ == "__main__":
    main()
