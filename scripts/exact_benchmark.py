"""Accuracy, speed, scaling and safety of the exact-answer grader, beside Math-Verify's.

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
from hardmath_lm_eval.answers.peer import MathVerify, verdict_here

TESTS = Path(__file__).parents[1] / "tests" / "answers"
PEER_SECONDS = 3.0  # for one hostile row


def ours(row):
    return grade(row["response"], row["gold"], row.get("problem", "")).correct


def theirs(row):
    return verdict_here(row["response"], row["gold"])


def read_rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def show(figure, mine, other=""):
    print(f"{figure:<48}{mine:>28}{other:>28}", flush=True)


def timed(grader, rows):
    start = time.process_time()
    verdicts = [grader(row) for row in rows]
    return verdicts, time.process_time() - start


def accuracy(name, rows):
    """Each grader sees each row once, and neither keeps a verdict."""
    runs = [timed(grader, rows) for grader in (ours, theirs)]
    labelled = [
        [(got, row["correct"]) for got, row in zip(verdicts, rows, strict=True) if row["correct"] is not None]
        for verdicts, _ in runs
    ]
    right, total = [sum(got == label for got, label in pairs) for pairs in labelled], len(labelled[0])
    show(f"{name}: right", *(f"{count:,} of {total:,} ({count / total:.2%})" for count in right))
    show("  wrong answers accepted", *(str(pairs.count((True, False))) for pairs in labelled))
    show("  CPU ms a response", *(f"{1000 * seconds / len(rows):.3f}" for _, seconds in runs))
    show("  speed", f"{runs[1][1] / runs[0][1]:.0f} times Math-Verify's")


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
        counts = (sum(grader(row) == wanted for row in rows) for grader in (ours, theirs))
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
    peer = MathVerify(PEER_SECONDS)
    right = stopped = 0
    for row in rows:
        verdict = peer(row["response"], row["gold"])
        stopped += peer.process is None
        right += peer.process is not None and row["correct"] in (None, verdict)
    peer.stop()
    show(f"  with {PEER_SECONDS:.0f} s a row", "", f"{right} of {len(rows)}, {stopped} stopped")


def recipes():
    tests = runpy.run_path(str(TESTS / "test_hostile.py"))
    cases = zip(tests["RESPONSES"], tests["GOLDS"], tests["EXPECTED"], strict=True)
    return [{"response": response, "gold": gold, "correct": correct} for response, gold, correct in cases]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hostile", type=Path, help="rows of gold, response and correct")
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # Math-Verify logs each of its timeouts
    for grader in (ours, theirs):  # so that imports are not timed
        grader({"response": r"\boxed{\sqrt{8}}", "gold": r"2\sqrt{2}"})
    show(f"Python {platform.python_version()}, {os.cpu_count()} cores", "this grader", "Math-Verify")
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
