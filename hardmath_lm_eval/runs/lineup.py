"""Several runs side by side: their names, the tasks that head a table, and the checkpoints among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from ..benchmarks import catalogue
from ..util.tables.columns import column_key
from .attempts import by_problem
from .folder import ATTEMPTS, INTERIM
from .run import Run

_STEP = re.compile(
    r"(?<![a-z])(?:checkpoint|ckpt|(?:global_)?steps?|iter(?:ation)?)[-_ =]?(\d{1,12})(k\b)?", re.I
)
_MOST_TAG_VALUES = 20
# Runs of one name that differ in one of these are of different models.
_OF_THE_MODEL = """revision weights quantize quantization load_in_4bit load_in_8bit enable_thinking
    reasoning_effort""".split()


def location(run: Run) -> Path:
    """Its folder, or the file that is the whole run."""
    is_results = run.source.name.startswith(("results_", ATTEMPTS, INTERIM))
    return run.source.absolute().parent if is_results else run.source.absolute()


def _place(run: Run) -> str:
    return location(run).name


def is_same(run: Run, other: Run) -> bool:
    return run.name == other.name and run.source.samefile(other.source)


def named_apart(runs: Sequence[Run]) -> list[Run]:
    """Runs of one name are told apart by where they lie, or else by their order."""
    places = Counter((run.name, _place(run)) for run in runs)

    def where(_: int, run: Run) -> str:
        is_shared = places[run.name, _place(run)] > 1
        return f"{location(run).parent.name}/{_place(run)}" if is_shared else _place(run)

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
    """Those with several checkpoints, each by rising step. Runs that share a step get a line each."""
    steps = sorted(((run, *step) for run in runs if (step := _step(run))), key=lambda step: step[2])
    counts = Counter((name, step) for _, name, step in steps)
    lengths = Counter(name for name, _ in counts)
    folders = Counter(name for name, _ in {(name, location(run).parent) for run, name, _ in steps})
    shared = {name for (name, _), runs in counts.items() if runs > 1 and folders[name] > 1}
    by_name: dict[str, dict[int, Run]] = defaultdict(dict)
    for run, name, number in steps:
        if lengths[name] > 1:
            label = f"{name} ({location(run).parent.name})" if name in shared else name
            lines = (f"{label}, run {k}" if k > 1 else label for k in count(1))
            by_name[next(line for line in lines if number not in by_name[line])][number] = run
    return dict(by_name)


def _model(run: Run) -> Hashable:
    """A run that is only named after its file may be any model's."""
    if run.search or (not run.settings and run.source.name.startswith(run.name)):
        return id(run)
    step = _step(run)
    return run.name, step and step[1], *(str(run.settings.get(name)) for name in _OF_THE_MODEL)


def _as_one(runs: Sequence[Run]) -> Run:
    settings: dict[str, Any] = {}
    for name in dict.fromkeys(name for run in runs for name in run.settings):
        values = {str(run.settings[name]): run.settings[name] for run in runs if name in run.settings}
        settings[name] = ", ".join(values) if len(values) > 1 else values.popitem()[1]
    note = f"These runs of one model stand together: {', '.join(_place(run) for run in runs)}."
    return replace(
        runs[0],
        attempts=[attempt for run in runs for attempt in run.attempts],
        texts=lambda: chain.from_iterable(run.texts() for run in runs),
        settings=settings,
        task_versions={task: version for run in runs for task, version in run.task_versions.items()},
        notes=[*dict.fromkeys(note for run in runs for note in run.notes), note],
        left_out={task: rows for run in runs for task, rows in run.left_out.items()},
        whole_sizes={task: size for run in runs for task, size in run.whole_sizes.items()},
        finished=all(run.finished for run in runs),
        secrets=[secret for run in runs for secret in run.secrets],
    )


def _joined(runs: Sequence[Run], model_of: Callable[[Run], Hashable]) -> list[Run]:
    groups = defaultdict(list)
    for run in runs:
        groups[model_of(run)].append(run)
    joined = {id(run): run for run in runs}
    for first, *others in groups.values():
        tasks = [task for run in (first, *others) for task in {attempt.task for attempt in run.attempts}]
        if others and len(tasks) == len(set(tasks)):
            joined[id(first)] = _as_one([first, *(joined.pop(id(run)) for run in others)])
    return list(joined.values())


def by_model(runs: Sequence[Run]) -> list[Run]:
    """A model's runs as one, unless two share a task. Then only those in one folder are joined."""
    return _joined(_joined(runs, _model), lambda run: (_model(run), location(run).parent))


def in_order(runs: Sequence[Run]) -> list[Run]:
    """As given, but with a training's checkpoints by step: a folder lists 1000 before 200."""
    ordered = list(runs)
    for steps in trainings(runs).values():
        places = [place for place, run in enumerate(runs) if any(run is step for step in steps.values())]
        for place, run in zip(places, steps.values(), strict=True):
            ordered[place] = run
    return ordered
