"""What `hardmath run --dry-run` prints. It is of use on a machine that cannot run it, so faults are notes."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from ..evaluation.forecast import forecasts
from ..evaluation.parts import Part
from ..evaluation.plain_command import lm_eval_command
from ..models.costs import dollars
from ..util.errors import InputError
from .run_models import Planned
from .terminal import print_table, say

_NO_PLAN = "There is no memory plan, since no GPU was found. To plan for one, give --memory-gb."


def _print_command(part: Part, output: Path) -> None:
    job, backend = part
    notes, chat = [], backend.options.chat is not False
    try:
        backend.check()
        chat = backend.chat
    except InputError as error:
        notes.append(f"This run cannot start on this machine: {error}")
    command, ours_only = lm_eval_command(job, backend, chat, output)
    for name, problems in job.own.items():
        notes.append(
            f"Write {name}.yaml first, with the same column flags: "
            f"hardmath tasks --export {shlex.quote(problems.origin.source)}"
        )
    if ours_only:
        notes.append(f"lm_eval has no flag for {', '.join(ours_only)}.")
    print(f"\nThe equivalent command:\n{command}", *notes, sep="\n\n")


def print_plans(runs: Sequence[Planned]) -> None:
    rows, costs, requests, is_whole = [], [], 0, True
    for output, parts, shard, _ in runs:
        job, backend = max(parts, key=lambda part: part.backend.options.max_tokens or 0)
        name, price = job.name or backend.name, backend.options.price
        if backend.loaded_attributes:  # A server's memory is not ours to plan.
            print(f"{name}: " if runs[1:] else "", backend.plan() or _NO_PLAN, sep="")
        for part in parts if len(runs) == 1 else ():  # For a suite they would bury the table.
            _print_command(part, output)
        try:
            for task, problems, samples, pending, tokens in forecasts(parts, output, shard):
                requests += pending
                costs += [tokens.cost(price)] if price else []
                counts = (f"{count:,}" for count in (problems, samples, pending, *tokens))
                rows.append([name, task, *counts, dollars(costs[-1]) if price else "no price"])
        except InputError as error:
            is_whole = False
            say(f"\nThe requests of {name} cannot be counted: {error}")
    if rows:
        print_table(
            ["model", "task", "problems", "samples", "requests", "tokens in", "tokens out", "cost"], rows
        )
        total = f"{requests:,} requests are left to make" + (
            f", for at most {dollars(sum(costs))}" if costs else ""
        )
        say(f"{total if is_whole else f'Of those counted, {total}'}. Tokens and costs are upper bounds.")
