"""How the benchmarks measure and print. Times are CPU times, which other work on the machine hardly moves."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def timed(work, *arguments, **options):
    """What the function returns, and its CPU seconds."""
    began = time.process_time()
    result = work(*arguments, **options)
    return result, time.process_time() - began


def command_cost(folder, *arguments):
    """The CPU time and peak memory of a `hardmath` command, with all the processes that it starts."""
    command = [sys.executable, "-m", "hardmath_lm_eval", *map(str, arguments)]
    peak, seconds, before = 0, {}, os.times()
    with tempfile.TemporaryFile() as errors:
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
                seconds |= {member.pid: sum(member.cpu_times()[:2]) for member in tree}
            time.sleep(0.05)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"hardmath {arguments[0]} failed:\n{errors.read().decode()[-3000:]}")
    # The system's count misses workers that nobody waited for, and our samples miss each process's end.
    after = os.times()
    counted = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(max(counted, sum(seconds.values())), peak / 1e6)


def reading_seconds(paths):
    """The CPU time to parse these files of JSON lines, which is the least that any reader of them pays."""
    began = time.process_time()
    for path in paths:
        with path.open("rb") as lines:
            for line in lines:
                json.loads(line)
    return time.process_time() - began


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")
