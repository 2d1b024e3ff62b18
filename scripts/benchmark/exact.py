"""Accuracy, speed, scaling and safety of the exact-answer grader, beside Math-Verify's and SymPy's.

HARDMATH_RESPONSES names the folder of the labelled responses; without it, that part is skipped. --limit takes
the first rows of each file. --hostile names a file with a `gold`, a `response` and `correct` in each row.
"""

import gzip
import json
import logging
import os
import tracemalloc
from pathlib import Path

from measuring import print_header, print_row, timed

from hardmath_lm_eval import grade, load
from hardmath_lm_eval.answers.exact.sympy_equality import equal_here
from hardmath_lm_eval.answers.peer import MathVerify, SympyEqual, verdict_here

HARD_CASES = Path(__file__).parents[2] / "tests/answers/exact_answers.jsonl"
PEER_SECONDS = 3.0  # for one hostile row


def verdict_on(row):
    return grade(row["response"], row["gold"], row.get("problem", ""))


def ours(row):
    return verdict_on(row).correct


def by_math_verify(row, verify=verdict_here):
    return verify(row["response"], row["gold"])


def by_sympy(row, equal=equal_here):
    return row["answer"] is not None and equal(row["answer"], str(row["gold"]))[0]


GRADERS = (ours, by_math_verify, by_sympy)


def with_answers(rows):
    """SymPy finds no answer in a response, so it is handed the one that our grader finds."""
    return [row | {"answer": verdict_on(row).answer} for row in rows]


def read_rows(path, limit):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return with_answers(list(map(json.loads, lines))[:limit])


def grade_all(grader, rows):
    return timed(lambda: [grader(row) for row in rows])


def accuracy(name, rows):
    """All three grade in this process, so that no figure includes the cost of a pipe."""
    verdicts, seconds = zip(*(grade_all(grader, rows) for grader in GRADERS), strict=True)
    labels = [row["correct"] for row in rows]
    pairs = [list(zip(given, labels, strict=True)) for given in verdicts]

    def counts(*outcomes):
        return [f"{sum(map(graded.count, outcomes)):,}" for graded in pairs]

    print_row(f"{len(rows) - labels.count(None):,} {name}: right", *counts((True, True), (False, False)))
    print_row("wrong answers accepted", *counts((True, False)))
    print_row("right answers refused", *counts((False, True)))
    print_row("time a response", *(f"{1000 * time / len(rows):.2f} ms" for time in seconds))
    print_row("times ours", *(f"{time / seconds[0]:.1f}" for time in seconds))


def golds(limit):
    sets = [("math_level5",), ("math_perturb", "simple"), ("math_perturb", "hard")]
    problems = [row for names in sets for row in load(*names)][:limit]
    for figure, pattern, wanted in [
        ("accept themselves restyled", r"\boxed{{\displaystyle {}}}", True),
        ("reject themselves plus 1", r"\boxed{{{}+1}}", False),
    ]:
        rows = with_answers(
            {"response": pattern.format(row["answer"]), "gold": row["answer"], "problem": row["problem"]}
            for row in problems
        )
        counts = (sum(grader(row) == wanted for row in rows) for grader in GRADERS)
        print_row(f"{len(rows):,} golds: {figure}", *(f"{count:,}" for count in counts))


def hostile(rows):
    """The peers grade in processes that can be stopped."""
    verify, equal = MathVerify(PEER_SECONDS), SympyEqual(PEER_SECONDS)
    graders = (ours, lambda row: by_math_verify(row, verify), lambda row: by_sympy(row, equal))
    counts = []
    for grader, worker in zip(graders, (None, verify, equal), strict=True):
        right = stopped = 0
        for row in rows:
            if worker:
                worker("1", "1")  # Now only this row can leave it stopped.
            verdict = grader(row)
            if worker and worker.process is None:
                stopped += 1
            elif row["correct"] in (None, verdict):
                right += 1
        counts.append(f"{right}; {stopped} stopped")
    print_row(f"{len(rows)} hostile rows: right", *counts)
    print_row("the slowest", f"{max(timed(ours, row)[1] for row in rows):.3f} s", "", "")


def scaling(rows):
    seconds, megabytes = [], []
    for many in (rows, rows * 10):
        seconds.append(grade_all(ours, many)[1])
        tracemalloc.start()
        sum(map(ours, many))
        megabytes.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    print_row("ten times the rows: time", f"{seconds[1] / seconds[0]:.1f} times", "", "")
    print_row("peak allocation", f"{megabytes[0]:.2f} MB, then {megabytes[1]:.2f} MB", "", "")


def main(flags):
    logging.disable(logging.WARNING)  # Math-Verify logs each of its time-outs.
    (warm_up,) = with_answers([{"response": r"\boxed{\sqrt{8}}", "gold": r"2\sqrt{2}"}])
    for grader in GRADERS:
        grader(warm_up)
    print_header("", "Ours", "Math-Verify", "SymPy")
    accuracy("hard cases", read_rows(HARD_CASES, flags.limit))
    if folder := os.environ.get("HARDMATH_RESPONSES"):
        accuracy("of Math-Verify's tests", read_rows(Path(folder, "math_verify_suite.jsonl"), flags.limit))
        accuracy("MATH responses", responses := read_rows(Path(folder, "math.jsonl"), flags.limit))
        scaling(responses)
    else:
        print_row("responses", "skipped: HARDMATH_RESPONSES is not set", "", "")
    golds(flags.limit)
    if flags.hostile:
        hostile(read_rows(flags.hostile, flags.limit))
