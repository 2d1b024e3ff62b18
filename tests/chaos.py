"""Kill, interrupt, starve or cut off a run at random points, and check that it resumes to the same results.

    python tests/chaos.py [COUNT]

Each seed draws a fault and the request at which it strikes. The model is a scripted server on loopback.
A full disk is a limit on the size of the run's files, so this needs Linux or macOS.
"""

import hashlib
import json
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

from helpers import model_server, results_of, samples_of

FAULTS = ("killed", "interrupted", "starved of disk", "cut from its server")
PROBLEMS, SAMPLES = 20, 4
PADDING = "Let me think. " * 150


def response_to(body):
    draw = hashlib.sha256(json.dumps([body["messages"], body["seed"]]).encode()).hexdigest()
    return rf"<think>{draw} {PADDING}</think>So it is $\boxed{{{int(draw, 16) % 3}}}$."


def journalled(folder):
    lines = b"".join(path.read_bytes() for path in folder.glob("journal-*.jsonl")).split(b"\n")
    return {json.loads(line)["text"] for line in lines if line.endswith(b"}")}


def attempt(server, problems, folder, fault=None, rng=None):
    """One command. Returns its exit status, what it printed, and the responses that it asked for."""
    asked, lock, started = [], threading.Lock(), threading.Event()
    strikes_at = rng.randrange(1, PROBLEMS * SAMPLES + 1) if fault else None
    # With a delay, a fault at the last request can fall in the writing of the results.
    delay = rng.choice([0, 0, 0.01, 0.05]) if fault else 0

    def respond(body, _):
        with lock:
            asked.append(response_to(body))
            count = len(asked)
        if count == strikes_at and fault in FAULTS[:2]:
            started.wait()
            threading.Timer(delay, stop, [process, fault]).start()
        time.sleep(0.004)
        return (503, b"gone") if fault == FAULTS[3] and count >= strikes_at else response_to(body)

    server.respond = respond
    flags = f"--model m --samples {SAMPLES} --no-math-verify --model-args max_retries=0".split()
    places = ["--base-url", server.url, "--tasks", problems, "--output", folder]
    process = subprocess.Popen(
        [sys.executable, "-B", "-m", "hardmath_lm_eval", "run", *flags, *places],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
        preexec_fn=lambda: prepare(fault, strikes_at),
    )
    started.set()
    printed = process.communicate()[0]
    return process.returncode, printed, asked


def stop(process, fault):
    if fault == "killed":
        process.kill()
    elif process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does, to the workers too


def prepare(fault, strikes_at):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background would ignore it
    if fault == FAULTS[2]:
        size = 8000 + strikes_at * len(PADDING) * 3 // 2  # the later points fall in the logs
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def outcome(folder):
    return results_of(folder)["results"], [
        (row["doc"], row["resps"], row["filtered_resps"]) for row in samples_of(folder)
    ]


def trials(seeds, scratch):
    """Yields each seed's fault and exit status. Raises AssertionError where a promise is broken."""
    server = SimpleNamespace()  # It keeps one address, so that the very same command resumes a run.
    with model_server(lambda body, headers: server.respond(body, headers)) as server.url:
        yield from trials_on(server, seeds, scratch)


def trials_on(server, seeds, scratch):
    problems = scratch / "sums.csv"
    problems.write_text(
        "problem,answer\n" + "".join(f"What is {n} mod 3?,{n % 3}\n" for n in range(PROBLEMS))
    )
    status, printed, every = attempt(server, problems, scratch / "whole")
    assert status == 0, printed
    for seed in seeds:
        folder, fault = scratch / str(seed), FAULTS[seed % len(FAULTS)]
        first, printed, _ = attempt(server, problems, folder, fault, random.Random(seed))
        # A kill cannot be put off, so it may orphan a half-started worker, which Python reports.
        assert fault == "killed" or "Traceback" not in printed, (seed, printed)
        assert first != 0 or outcome(folder) == outcome(scratch / "whole"), (seed, "it claimed success")
        advice = {130: "repeat the command", 2: "the command" if fault == FAULTS[2] else "--allow-failures"}
        assert advice.get(first, "") in printed, (seed, printed)
        kept = journalled(folder)
        status, printed, asked = attempt(server, problems, folder)
        assert status == 0, (seed, printed)
        assert sorted(asked) == sorted(set(every) - kept), (seed, "it paid again for a journalled response")
        assert outcome(folder) == outcome(scratch / "whole"), (seed, "the results differ")
        yield fault, first


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        seen = Counter(trials(range(int(sys.argv[1]) if sys.argv[1:] else 100), Path(name)))
    for (fault, status), count in sorted(seen.items()):
        print(f"{fault}, exit status {status}: {count} resumed to the same results")
