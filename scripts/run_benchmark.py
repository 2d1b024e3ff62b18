"""The overhead of `hardmath run` beside `lm_eval`, on hardmath_ode with a dummy model, and of --help."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 3
COMMANDS = {
    "hardmath run": "hardmath run --model dummy --tasks hardmath_ode --output out",
    "lm_eval": "lm_eval --model dummy --tasks hardmath_ode --log_samples --output_path out",
    "hardmath --help": "hardmath --help",
}


def seconds(command: str) -> float:
    program, *arguments = command.split()
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        subprocess.run(
            [Path(sys.executable).with_name(program), *arguments], cwd=folder, capture_output=True, check=True
        )
        return time.perf_counter() - began


seconds(COMMANDS["hardmath run"])  # fills the dataset's cache for both
times = {name: statistics.median(seconds(command) for _ in range(RUNS)) for name, command in COMMANDS.items()}
for name, value in times.items():
    print(f"{name:16} {value:6.2f} s")
print(
    f"hardmath run takes {times['hardmath run'] / times['lm_eval']:.2f} of lm_eval's time (medians of {RUNS})"
)
