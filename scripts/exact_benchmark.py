"""Accuracy, speed, scaling and safety of the exact-answer grader, beside Math-Verify's and SymPy's.

    HARDMATH_SOURCES=... HARDMATH_RESPONSES=... python scripts/exact_benchmark.py [--hostile FILE.jsonl.gz]

A section whose folder is not set is skipped. Without --hostile, the rows are the tests' recipes.
"""

import argparse
import gzip
import json
import logging
import multiprocessing
import os
import platform
import runpy
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from hardmath_lm_eval import grade
from hardmath_lm_eval.answers import LimitExceeded
from hardmath_lm_eval.answers.peer import MathVerify, SympyEqual, verdict_here
from hardmath_lm_eval.answers.reading.extract import NoAnswer, final_answer

TESTS = Path(__file__).parents[1] / "tests" / "answers"
PEER_SECONDS = 3.0  # for one hostile row


def ours(row):
    return grade(row["response"], row["gold"], row.get("problem", "")).correct


def theirs(row):
    return verdict_here(row["response"], row["gold"])


def sympy_here(answer, gold):
    from hardmath_lm_eval.answers.exact.sympy_equality import (
        equal_here,  # late, to stay out of our peak memory
    )

    return equal_here(answer, gold)


def by_sympy(row, equal=sympy_here):
    """SymPy finds no answer in a response, so it is handed the one that our grader finds."""
    try:
        return equal(final_answer(row["response"]), str(row["gold"]))[0]
    except (NoAnswer, LimitExceeded):
        return False


GRADERS = (ours, theirs, by_sympy)


def read_rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def show(figure, *columns):
    print(f"{figure:<40}", *(f"{column:>26}" for column in columns), flush=True)


def timed(grader, rows):
    start = time.process_time()
    verdicts = [grader(row) for row in rows]
    return verdicts, time.process_time() - start


def accuracy(name, rows):
    """Each grader sees each row once, in this process. Ours remembers its last 64 comparisons, as in use."""
    runs = [timed(grader, rows) for grader in GRADERS]
    labelled = [
        [(got, row["correct"]) for got, row in zip(verdicts, rows, strict=True) if row["correct"] is not None]
        for verdicts, _ in runs
    ]
    right, total = [sum(got == label for got, label in pairs) for pairs in labelled], len(labelled[0])
    show(f"{name}: right", *(f"{count:,} of {total:,} ({count / total:.2%})" for count in right))
    show("  wrong answers accepted", *(str(pairs.count((True, False))) for pairs in labelled))
    show("  right answers refused", *(str(pairs.count((False, True))) for pairs in labelled))
    show("  CPU ms a response", *(f"{1000 * seconds / len(rows):.3f}" for _, seconds in runs))
    show("  times this grader's", *(f"{seconds / runs[0][1]:.1f}" for _, seconds in runs))


def scaling(rows):
    figures = []
    for repeats in (1, 10):
        seconds = timed(ours, rows * repeats)[1]
        tracemalloc.start()
        sum(ours(row) for _ in range(repeats) for row in rows)
        figures.append((seconds, tracemalloc.get_traced_memory()[1] / 1e6))
        tracemalloc.stop()
    (seconds, memory), (ten_seconds, ten_memory) = figures
    show("Ten times the rows: CPU time", f"{ten_seconds / seconds:.1f} times")
    show("  peak memory allocated", f"{memory:.2f} MB, then {ten_memory:.2f} MB")


def golds():
    from hardmath_lm_eval import load

    sets = [("math_level5",), ("math_perturb", "simple"), ("math_perturb", "hard")]
    pairs = [(row["answer"], row["problem"]) for name in sets for row in load(*name)]
    for figure, pattern, wanted in [
        ("accept themselves restyled", r"\boxed{{\displaystyle {}}}", True),
        ("reject themselves plus 1", r"\boxed{{{}+1}}", False),
    ]:
        rows = [{"response": pattern.format(g), "gold": g, "problem": problem} for g, problem in pairs]
        counts = (sum(grader(row) == wanted for row in rows) for grader in GRADERS)
        show(f"Golds that {figure}", *(f"{count:,} of {len(rows):,}" for count in counts))


def attempt(rows, grader=ours):
    """How many verdicts are right, and the longest wait for one."""
    right, longest = 0, 0.0
    for row in rows:
        start = time.perf_counter()
        verdict = grader(row)
        longest = max(longest, time.perf_counter() - start)
        right += row["correct"] in (None, verdict)
    return f"{right} of {len(rows)}, worst {longest:.3f} s"


def peak_memory():
    """Linux's own count, since getrusage would include the parent's peak."""
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((f"{int(line.split()[1]) / 1000:.0f} MB" for line in lines if "VmHWM" in line), "unknown")


def hostile(rows):
    with ThreadPoolExecutor(1) as pool:
        show("Hostile rows: in a thread", pool.submit(attempt, rows).result())
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        show("  in a spawned process", pool.submit(attempt, rows).result())
        show("  peak memory of that whole process", pool.submit(peak_memory).result())
    verify, equal = MathVerify(PEER_SECONDS), SympyEqual(PEER_SECONDS)
    show(
        f"  with {PEER_SECONDS:.0f} s a row",
        "",
        in_worker(rows, verify, lambda row: verify(row["response"], row["gold"])),
        in_worker(rows, equal, lambda row: by_sympy(row, equal)),
    )


def in_worker(rows, worker, grader):
    right = stopped = 0
    for row in rows:
        worker("1", "1")  # so that only this row can leave it stopped
        verdict = grader(row)
        stopped += worker.process is None
        right += worker.process is not None and row["correct"] in (None, verdict)
    worker.stop()
    return f"{right} of {len(rows)}, {stopped} stopped"


def recipes():
    tests = runpy.run_path(str(TESTS / "test_hostile.py"))
    cases = zip(tests["RESPONSES"], tests["GOLDS"], tests["EXPECTED"], strict=True)
    return [{"response": response, "gold": gold, "correct": correct} for response, gold, correct in cases]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hostile", type=Path, help="rows of gold, response and correct")
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # Math-Verify logs each of its timeouts
    for grader in GRADERS:  # so that imports are not timed
        grader({"response": r"\boxed{\sqrt{8}}", "gold": r"2\sqrt{2}"})
    show(f"Python {platform.python_version()}, {os.cpu_count()} cores", "this grader", "Math-Verify", "SymPy")
    accuracy("Hard cases", list(read_rows(TESTS / "exact_answers.jsonl")))
    if folder := os.environ.get("HARDMATH_RESPONSES"):
        accuracy("Math-Verify's tests", list(read_rows(Path(folder, "math_verify_suite.jsonl"))))
        accuracy("MATH responses", rows := list(read_rows(Path(folder, "math.jsonl"))))
        scaling(rows)
    else:
        print("Responses skipped: HARDMATH_RESPONSES is not set.")
    if os.environ.get("HARDMATH_SOURCES"):
        golds()
    else:
        print("Golds skipped: HARDMATH_SOURCES is not set.")
    hostile(list(read_rows(options.hostile)) if options.hostile else recipes())


if __name__ == "__main__":
    main()
