"""Speed and memory, each as a ratio to a peer that is measured in the same run.

    python scripts/benchmark NAME [FLAGS]

A benchmark is a module of this folder with a `main(flags)`, and a row of BENCHMARKS.
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from hardmath_lm_eval.util.errors import InputError

sys.path.append(str(Path(__file__).parents[2] / "tests"))  # The scripted server is the tests' own.

# name -> what it compares, and its flags. A number is a default, and a type means that there is none.
BENCHMARKS = {
    "exact": ("the exact grader beside Math-Verify and SymPy", {"limit": int, "hostile": Path}),
    "vote": ("a majority vote beside grading the same answers", {"answers": 256}),
    "reward": ("the rewards beside TRL's, on 30 KB traces", {"problems": 128}),
    "regrade": ("`grade` beside reading its file as JSON", {"responses": 100_000}),
    "traces": ("`run` beside regrading the same 80 KB traces", {"problems": 279, "samples": 8}),
    "report": (
        "`report` beside reading its logs as JSON",
        {"runs": 10, "problems": 2500, "trace-kb": 0, "browser": bool},
    ),
    "scale": ("the memory of `evaluate` beside a tenth of its size", {"problems": 20_000, "samples": 8}),
    "api": ("the api back end beside a client that parses nothing", {"rounds": 12}),
    "startup": ("`run` beside `lm_eval`, and the hook beside a start of Python", {"rounds": 3}),
    "preemption": (
        "the work of vLLM's scheduler with a preset's settings beside its defaults; run it in .venv-vllm",
        {"preset": str, "problems": 30, "median-tokens": 9000},
    ),
    "batching": (
        "generating in batches beside one problem at a time, with peak GPU memory",
        {"preset": str, "model": str, "backend": str, "model-args": str, "size": 30, "max-tokens": 2048},
    ),
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="name", required=True, metavar="NAME")
    for name, (summary, options) in BENCHMARKS.items():
        command = commands.add_parser(name, help=summary, description=f"Measures {summary}.")
        for option, kind in options.items():
            if kind is bool:
                command.add_argument(f"--{option}", action="store_true")
            elif isinstance(kind, int):
                command.add_argument(f"--{option}", type=int, default=kind, help=f"default: {kind:,}")
            else:
                command.add_argument(f"--{option}", type=kind)
    flags = parser.parse_args()
    try:
        import_module(flags.name).main(flags)
    except InputError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
