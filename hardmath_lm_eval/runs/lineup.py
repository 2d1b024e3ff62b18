"""Several runs side by side: their names, the tasks that head a table, and the checkpoints among them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..benchmarks import catalogue
from ..util.tables.columns import column_key
from .attempts import by_problem
from .folder import ATTEMPTS, INTERIM
from .run import Run

_STEP = re.compile(
    r"(?<![a-z])(?:checkpoint|ckpt|(?:global_)?steps?|iter(?:ation)?)[-_ =]?(\d{1,12})(k\b)?", re.I
)
_MOST_TAG_VALUES = 20


def _folder(run: Run) -> Path:
    """Or the file, where that is the whole run."""
    is_results = run.source.name.startswith(("results_", ATTEMPTS, INTERIM))
    return run.source.absolute().parent if is_results else run.source.absolute()


def _place(run: Run) -> str:
    return _folder(run).name


def is_same(run: Run, other: Run) -> bool:
    return run.name == other.name and run.source.samefile(other.source)


def named_apart(runs: Sequence[Run]) -> list[Run]:
    """Runs of one name are told apart by where they lie, or else by their order."""
    places = Counter((run.name, _place(run)) for run in runs)

    def where(_: int, run: Run) -> str:
        is_shared = places[run.name, _place(run)] > 1
        return f"{_folder(run).parent.name}/{_place(run)}" if is_shared else _place(run)

    for mark in (where, lambda number, _: f"run {number}"):
        counts = Counter(run.name for run in runs)
        runs = [
            replace(run, name=f"{run.name} ({mark(number, run)})") if counts[run.name] > 1 else run
            for number, run in enumerate(runs, 1)
        ]
    return list(runs)


def headline_tasks(runs: Sequence[Run]) -> list[str]:
    """Whole benchmarks, the parts that some run has without the rest, and any other task."""
    names = dict.fromkeys(
        name
        for run in runs
        for name in run.tasks
        if not (whole := catalogue.TASKS.get(name)) or whole.name == name or whole.name not in run.tasks
    )
    ours = [
        name for benchmark in catalogue.BENCHMARKS.values() for name in (benchmark.name, *benchmark.tasks)
    ]
    return list(dict.fromkeys([*(name for name in ours if name in names), *names]))


def own_tags(runs: Sequence[Run]) -> list[str]:
    """The columns of a user's problems that sort them into a few groups."""
    values: dict[str, Counter[str]] = {}
    problems = by_problem(
        attempt
        for run in runs
        for name, attempts in run.sets.items()
        for attempt in attempts
        if name not in catalogue.BENCHMARKS
    )
    of_responses = set()  # as another tool's verdict is
    for first, *others in problems.values():
        for tag, value in first.item.tags.items():
            if any(attempt.item.tags.get(tag, value) != value for attempt in others):
                of_responses.add(tag)
            is_shown = column_key(tag) in ("subject", "model", "task", "finish_reason") or (
                tag == "family" and value == first.item.family
            )
            if not is_shown and len(str(value)) <= 60:
                values.setdefault(tag, Counter())[str(value)] += 1
    return [
        tag
        for tag, counts in values.items()
        if tag not in of_responses and 1 < len(counts) <= min(_MOST_TAG_VALUES, counts.total() / 2)
    ]


def _step(run: Run) -> tuple[str, int] | None:
    """The training that a checkpoint is from, and its step."""
    for text in (run.name, f"{run.name} {run.settings.get('revision', '')}", f"{run.name} {_place(run)}"):
        if matches := list(_STEP.finditer(text)):
            training = re.sub(r"\(.*\)$", "", _STEP.sub("", text)).strip(" /\\-_:,@()")
            return training or "training", int(matches[-1][1]) * (1000 if matches[-1][2] else 1)
    return None


def trainings(runs: Sequence[Run]) -> dict[str, dict[int, Run]]:
    """Those with several checkpoints, each by rising step."""
    by_name: dict[str, dict[int, Run]] = {}
    steps = [(run, *step) for run in runs if (step := _step(run))]
    counts = Counter((name, step) for _, name, step in steps)
    shared = {name for (name, _), count in counts.items() if count > 1}  # by trainings in several folders
    for run, name, number in steps:
        by_name.setdefault(f"{name} ({_folder(run).parent.name})" if name in shared else name, {})[number] = (
            run
        )
    return {name: dict(sorted(steps.items())) for name, steps in by_name.items() if len(steps) > 1}


def in_order(runs: Sequence[Run]) -> list[Run]:
    """As given, but with a training's checkpoints by step: a folder lists 1000 before 200."""
    ordered = list(runs)
    for steps in trainings(runs).values():
        places = [place for place, run in enumerate(runs) if any(run is step for step in steps.values())]
        for place, run in zip(places, steps.values(), strict=True):
            ordered[place] = run
    return ordered
