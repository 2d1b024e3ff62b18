"""What it costs to start: `hardmath run` and `lm_eval` with a dummy model, and the discovery hook."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

RUN = "hardmath run --model dummy --tasks hardmath_ode --output out"
LM_EVAL = "lm_eval --model dummy --tasks hardmath_ode --log_samples --output_path out"


def seconds(command):
    program, *arguments = command.split()
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        path = Path(sys.executable).with_name(program)
        subprocess.run([path, *arguments], cwd=folder, capture_output=True, check=True)
        return time.perf_counter() - began


def hook_seconds():
    log = subprocess.run([sys.executable, "-X", "importtime", "-c", "pass"], capture_output=True, text=True)
    match = re.search(r"\|\s*(\d+) \|\s*_hardmath_lm_eval_hook", log.stderr)
    if not match:
        sys.exit("The hook is not installed. Run: make install")
    return int(match[1]) / 1e6


def main(flags):
    hook = median(hook_seconds() for _ in range(10 * flags.rounds))
    start = median(seconds("python -c pass") for _ in range(10 * flags.rounds))
    print(f"The hook: {1000 * hook:.2f} ms, {hook / start:.1%} of a start of Python")
    seconds(RUN)  # This fills the dataset's cache for both.
    ours, theirs, usage = (
        median(seconds(command) for _ in range(flags.rounds)) for command in (RUN, LM_EVAL, "hardmath --help")
    )
    print(f"hardmath run: {ours:.2f} s, {ours / theirs:.2f} of lm_eval's time")
    print(f"hardmath --help: {usage:.2f} s")
