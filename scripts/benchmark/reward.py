"""The rewards beside TRL's own, on completions with 30 KB traces, eight to a problem of MATH-500."""

import random

import psutil
from measuring import print_header, print_row, timed
from trl.rewards import accuracy_reward, reasoning_accuracy_reward

from hardmath_lm_eval import load, reward, training_set

SAMPLES, TRACE_BYTES = 8, 30_000
rng = random.Random(0)


def completion(answer):
    trace = ""
    while len(trace) < TRACE_BYTES:
        a, b = rng.randrange(999), rng.randrange(1, 999)
        trace += rf"Wait, let me check that again. If the ratio is right, then $x = \frac{{{a}}}{{{b}}}$. "
    return [{"role": "assistant", "content": rf"<think>{trace}</think>So it is $\boxed{{{answer}}}$."}]


def batch(problems):
    """Half of the completions have their own problem's answer, and the rest another's."""
    rows = [row for row in problems for _ in range(SAMPLES)]
    answers = [(row if k % 2 else rng.choice(rows))["answer"] for k, row in enumerate(rows)]
    return {
        "completions": list(map(completion, answers)),
        "solution": [f"${row['answer']}$" for row in rows],
        "problem": [row["problem"] for row in rows],
    }


def children_seconds():
    """TRL grades in a process of its own."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def measured(function, columns):
    function(completions=[completion(1)], solution=["$1$"], problem=["Warm up."])
    before = children_seconds()
    scores, seconds = timed(function, **columns)
    return scores, seconds + children_seconds() - before


def main(flags):
    exact = batch(load("math500_boxed").select(range(flags.problems)))
    results = {
        "reward, exact answers": measured(reward, exact),
        "TRL's accuracy_reward": measured(accuracy_reward, exact),
        "TRL's reasoning_accuracy_reward": measured(reasoning_accuracy_reward, exact),
        "reward, HARDMath's families": measured(reward, batch(training_set(flags.problems))),
    }
    _, ours = results["reward, exact answers"]
    print_header("Reward", "CPU seconds", "Completions a second", "Full marks", "Times the first")
    for name, (scores, seconds) in results.items():
        print_row(
            name, f"{seconds:.3g}", f"{len(scores) / seconds:,.0f}", scores.count(1), f"{seconds / ours:.0f}"
        )
