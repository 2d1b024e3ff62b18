"""From the settings of `hardmath run` to each model's parts, and then one model after another."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..benchmarks.own import Origin, OwnProblems
from ..benchmarks.prompts import read_template
from ..evaluation import runner
from ..evaluation.parts import Part
from ..harness.exported import named_tasks
from ..harness.requests import Job, require_tasks
from ..models.backends import backend_for
from ..models.costs import Price, dollars
from ..models.options import ModelOptions, model_options, parse_arguments
from ..runs.ledger import Spent, meter_for, spending
from ..runs.shards import Shard
from ..util.errors import InputError
from .own import read_own
from .run_summary import print_results, warn
from .suite import Model, Settings
from .terminal import say

_READING = [option.name for option in fields(Origin) if option.name != "source"]


class Planned(NamedTuple):
    output: Path
    parts: list[Part]
    shard: Shard | None
    shared_price: Price | None  # Its price, if its cap is that of the whole suite.

    def spent(self) -> Spent:
        return spending(self.output, self.shared_price, self.shard) if self.shared_price else Spent()


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def _own_problems(model: Model, sources: list[str], read: dict[str, list[OwnProblems]]) -> list[OwnProblems]:
    """Sources with the same settings are read together, and only once for all models."""
    alike: dict[str, list[str]] = {}
    for name, task in model.tasks.items():
        reading = {key: task.settings[key] for key in _READING}
        if name in sources:
            alike.setdefault(repr(reading), []).append(name)
        elif idle := [key for key in task.own_keys if key in _READING]:
            raise InputError(f"{task.place}: {idle[0]} is for your own problems, not for {name}. Drop it.")
        elif not (model.place or sources):
            read_own([], **reading)  # It refuses the flags that are set.
    problems: dict[str, OwnProblems] = {}
    for names in alike.values():
        reading = {key: model.tasks[names[0]].settings[key] for key in _READING}
        if (key := repr((names, reading))) not in read:
            read[key] = read_own(names, **reading)
        problems |= zip(names, read[key], strict=True)
    return [problems[source] for source in sources]


def _asked(settings: Mapping[str, Any]) -> tuple[Job, ModelOptions]:
    """Without any tasks yet."""
    job = Job(
        (),
        settings["shots"] or 0,
        settings["limit"],
        settings["samples"] or 1,
        read_template(Path(settings["prompt_file"])) if settings["prompt_file"] else None,
        parse_arguments(settings["metadata"], "--metadata"),
        settings["name"],
        bool(settings["allow_failures"]),
        settings["math_verify"] is not False,
    )
    flags: Settings = {option.name: settings[option.name] for option in ModelOptions.flags()}
    return job, model_options(**flags).for_samples(job.samples)


def _plan(model: Model, position: int, read: dict[str, list[OwnProblems]]) -> Planned:
    """All that can be checked without the model is checked, before any model of the suite runs."""
    with _at(model.place):
        _asked(model.settings | {"samples": 1})
        shard = Shard.parse(model.settings["shard"]) if model.settings["shard"] is not None else None
    names, problems = named_tasks(list(model.tasks), lambda sources: _own_problems(model, sources, read))
    alike: dict[str, tuple[Job, ModelOptions]] = {}
    for name, task in zip(names, model.tasks.values(), strict=True):
        own = {name: problems[name]} if name in problems else {}
        with _at(task.place):
            job, options = _asked(task.settings)
            if task.place:
                require_tasks(replace(job, tasks=[name], own=own))
        earlier, _ = alike.get(key := repr((job, options)), (job, options))
        alike[key] = replace(job, tasks=[*earlier.tasks, name], own={**earlier.own, **own}), options
    require_tasks(Job(names, own=problems))
    parts = [Part(replace(job, position=position), backend_for(options)) for job, options in alike.values()]
    shared_price = options.price if model.shares_cap and options.max_cost is not None else None
    return Planned(Path(model.settings["output"] or "run"), parts, shard, shared_price)


def plan_all(models: list[Model]) -> list[Planned]:
    read: dict[str, list[OwnProblems]] = {}
    return [_plan(model, number if models[1:] else 0, read) for number, model in enumerate(models, 1)]


def _run(planned: Planned, others: list[Spent]) -> bool:
    """Whether the run is finished. The model's memory is free afterwards."""
    if price := planned.shared_price:
        backend = planned.parts[0].backend
        backend.meter = meter_for(planned.output, price, backend.options.max_cost, planned.shard, others)
    try:
        results = runner.run(planned.parts, planned.output, planned.shard)
    finally:
        for part in planned.parts:
            part.backend.hand_over(None)
    if results:
        warn(results)
        print_results(results)
    return bool(results)


def run_all(runs: list[Planned]) -> None:
    """A model that fails does not hold up the others."""
    spent, folders = [planned.spent() for planned in runs], [planned.output for planned in runs]
    faults, finished = [], []
    for number in range(len(runs)):
        planned = runs.pop(0)  # So that no tokenizer outlasts its model.
        name = planned.parts[0].job.name
        if folders[1:]:
            say(f"\n{name} ({number + 1} of {len(folders)})")
        try:
            finished.append(_run(planned, spent[:number] + spent[number + 1 :]))
        except InputError as error:
            if not folders[1:]:
                raise
            faults.append(f"{name}: {error}")
            say(faults[-1])
        spent[number] = planned.spent()
    if faults:
        cost = sum(run.by_all_jobs for run in spent)
        so_far = f" Together all have used {dollars(cost)} of the cap." if cost else ""
        summary = f"{len(faults)} of {len(folders)} runs are unfinished.{so_far}"
        raise InputError("\n".join([summary, *faults]))
    if all(finished):
        shown = list(dict.fromkeys(str(folder.parent if folders[1:] else folder) for folder in folders))
        say(f"Results are in {', '.join(shown)}. Next: hardmath report {shlex.join(shown)}")
