"""A run's peak memory, beside that of a run with a tenth of the problems."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import print_header, print_row

_RUN = r"""
import os, resource
os.environ["TQDM_DISABLE"] = "1"
from hardmath_lm_eval import evaluate

def model(prompts):
    return [rf"Try {number}. So we get $\boxed{{{number % 7}}}$." for number in range(len(prompts))]

evaluate(model, "problems.jsonl", samples=SAMPLES, output="run").scores
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def _peak(problems, samples):
    """In megabytes. `evaluate` grades in its own process, and the run that it returns counts too."""
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            {"problem": f"What is left when {n} is divided by 7?", "answer": n % 7} for n in range(problems)
        )
        Path(folder, "problems.jsonl").write_text("\n".join(map(json.dumps, rows)))
        command = [sys.executable, "-c", _RUN.replace("SAMPLES", str(samples))]
        peak = int(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)
    return peak / 1e6 * (1 if sys.platform == "darwin" else 1024)


def main(flags):
    print_header("Problems", "Samples", "Peak memory", "Ratio")
    least = None
    for problems in (flags.problems // 10, flags.problems):
        peak = _peak(problems, flags.samples)
        least = least or peak
        print_row(f"{problems:,}", flags.samples, f"{peak:.0f} MB", f"{peak / least:.2f}")
