"""Memory and CPU of the commands on 80 KB traces from a scripted server, and a run's use of a slow server."""

import random
import tempfile
import time

from helpers import model_server
from measuring import command_cost, print_header, print_row

from hardmath_lm_eval import load

TASK = "math_perturb_hard"
DELAY, CONCURRENT = 0.25, 32
_rng = random.Random(0)
STEPS = [
    rf"Then $x = \frac{{{_rng.randrange(999)}}}{{{_rng.randrange(999)}}}$, so check it. " for _ in range(9000)
]
PEERS = {"run": "grade --math-verify", "run --no-math-verify": "grade"}


def long_response(body, _headers):
    rng = random.Random(body["seed"])
    return f"<think>{''.join(rng.sample(STEPS, 1950))}</think>So it is $\\boxed{{{rng.randrange(9)}}}$."


def run_command(url, problems, samples):
    return (
        "run",
        "--model",
        "m",
        "--base-url",
        url,
        "--tasks",
        TASK,
        "--limit",
        problems,
        "--samples",
        samples,
    )


def costs(problems, samples):
    with tempfile.TemporaryDirectory() as folder, model_server(long_response) as url:
        run = run_command(url, problems, samples)
        commands = {
            "run": (*run, "--output", "run"),
            "run --no-math-verify": (*run, "--output", "bare", "--no-math-verify"),
            "grade": ("grade", "run", "--output", "ours.jsonl"),
            "grade --math-verify": ("grade", "run", "--math-verify", "--output", "both.jsonl"),
            "report": ("report", "run"),
        }
        if problems >= len(load("math_perturb", "hard")):  # Only a whole task can be submitted.
            commands |= {"submit": ("submit", "run"), "leaderboard": ("leaderboard", "submissions")}
        return {name: command_cost(folder, *command) for name, command in commands.items()}


def throughput(problems, samples):
    """As a share of what the concurrency allows, from the first request to the last reply."""
    arrivals = []

    def slow(body, headers):
        arrivals.append(arrived := time.perf_counter())
        text = long_response(body, headers)
        time.sleep(max(0, DELAY - (time.perf_counter() - arrived)))
        return text

    with tempfile.TemporaryDirectory() as folder, model_server(slow) as url:
        flags = ("--model-args", f"num_concurrent={CONCURRENT}", "--output", "slow")
        command_cost(folder, *run_command(url, problems, samples), *flags)
    return len(arrivals) * DELAY / CONCURRENT / (max(arrivals) + DELAY - min(arrivals))


def main(flags):
    few, many = costs(flags.problems, 1), costs(flags.problems, flags.samples)
    print_header("Command", "Peak memory, 1 sample", f"{flags.samples} samples", "Ratio", "CPU")
    for name, (seconds, megabytes) in many.items():
        least = few[name].megabytes
        print_row(
            name, f"{least:.0f} MB", f"{megabytes:.0f} MB", f"{megabytes / least:.2f}", f"{seconds:.1f} s"
        )
    print()
    for run, regrade in PEERS.items():
        print(f"CPU of {run}: {many[run].seconds / many[regrade].seconds:.1f} times that of {regrade}")
    share = throughput(flags.problems, flags.samples)
    print(f"At {DELAY} s a reply and {CONCURRENT} at once: {share:.0%} of the possible throughput")
