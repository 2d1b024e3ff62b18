"""Bundles of imagined models, written by the real code but without a model server."""

import random
from datetime import date
from pathlib import Path

from helpers import boxed, rows_of

from hardmath_lm_eval.benchmarks import catalogue
from hardmath_lm_eval.benchmarks.benchmark import item_of
from hardmath_lm_eval.leaderboard.submitting import write_bundle
from hardmath_lm_eval.reports import cards
from hardmath_lm_eval.runs.attempts import Attempt
from hardmath_lm_eval.runs.run import Run, keyed

PLAIN = {"prompt": "standard", "chat_template": True, "shots": 0, "max_gen_toks": 4096, "temperature": 0.0}


def submit(folder, name, tasks, skill, tokens=100, samples=1, words="", answer=None, **settings):
    """It solves about the share `skill` of each task, and the same problems are hard for all."""
    chance, attempts, texts = random.Random(f"{name} {settings}"), [], []
    for task in tasks:
        rows = [row for row in rows_of(task) if not row.get("ill_posed")]
        random.Random(task).shuffle(rows)
        for place, row in enumerate(rows):
            for _ in range(samples):
                is_right = skill >= 1 or (place + 0.5) / len(rows) + chance.gauss(0, 0.1) < skill > 0
                ending = "length" if not is_right and place % 5 == 0 else "stop"
                last = "" if ending == "length" else boxed(answer or row["answer"] if is_right else "-777")
                texts.append(f"{words}Try {chance.randrange(10**6)}. {last}")
                attempts.append(
                    Attempt(
                        item_of(row),
                        task=task,
                        finish_reason=ending,
                        prompt_tokens=50,
                        completion_tokens=tokens,
                    )
                )
    versions = {task: str(catalogue.TASKS[task].version) for task in tasks}
    run = Run(name, Path(), keyed(attempts), lambda: texts, PLAIN | settings, versions, date=date(2026, 3, 1))
    return write_bundle(run, folder and Path(folder), "lab", cards.model_card).run.source
