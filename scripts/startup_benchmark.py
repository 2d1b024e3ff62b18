"""What the discovery hook adds to a Python start, beside the start itself."""

import re
import statistics
import subprocess
import sys
import time

RUNS = 30


def hook_milliseconds() -> float:
    log = subprocess.run([sys.executable, "-X", "importtime", "-c", "pass"], capture_output=True, text=True)
    found = re.search(r"\|\s*(\d+) \|\s*_hardmath_lm_eval_hook", log.stderr)
    if not found:
        sys.exit("The hook is not installed. Run: make install")
    return int(found[1]) / 1000


def start_milliseconds() -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", "pass"], check=True)
    return (time.perf_counter() - began) * 1000


hook, start = (
    statistics.median(run() for _ in range(RUNS)) for run in (hook_milliseconds, start_milliseconds)
)
print(f"hook: {hook:.2f} ms, {hook / start:.1%} of a {start:.0f} ms start (medians of {RUNS})")
