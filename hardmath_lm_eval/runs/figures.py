"""Several runs' scores on each task and on average, as a paper gives them."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ..benchmarks import catalogue
from ..util.statistics import Estimate, mean_interval, mean_of
from .attempts import Attempt
from .comparison import clear_leader
from .scores import measure, problem_values

AVERAGE = "Average"
Values = Mapping[str, float]  # a run's score on each problem of a task


class Figure(NamedTuple):
    score: Estimate
    rise: float  # if its undecided answers were right
    is_best: bool  # and its lead is real


def _figures(
    estimates: Sequence[Estimate | None], rises: Sequence[float], values: Sequence[Values]
) -> list[Figure | None]:
    best = clear_leader(values)
    return [
        estimate and Figure(estimate, rise, place == best)
        for place, (estimate, rise) in enumerate(zip(estimates, rises, strict=True))
    ]


def _column(entries: Sequence[Sequence[Attempt]], values: Sequence[Values]) -> list[Figure | None]:
    estimates = [mean_interval(list(own.values())) if own else None for own in values]
    rises = [measure(entry, "undecided").value if entry else 0.0 for entry in entries]
    return _figures(estimates, rises, values)


def _average(
    figures: Mapping[str, Sequence[Figure | None]], values: Mapping[str, Sequence[Values]]
) -> list[Figure | None]:
    """Tasks weigh alike, so in the test a problem counts for less the more problems its task has."""
    rows = [list(filter(None, row)) if all(row) else [] for row in zip(*figures.values(), strict=True)]
    weighted = [
        {
            f"{task}/{key}": score / len(values[task][place])
            for task in figures
            for key, score in values[task][place].items()
            if row
        }
        for place, row in enumerate(rows)
    ]
    estimates = [mean_of([figure.score for figure in row]) if row else None for row in rows]
    return _figures(estimates, [fmean([figure.rise for figure in row] or [0]) for row in rows], weighted)


def averaged_tasks(tasks: Collection[str]) -> list[str]:
    """A part of a benchmark that also stands whole would count twice."""
    wholes = {task: known.name for task in tasks if (known := catalogue.TASKS.get(task))}
    return [task for task in tasks if wholes.get(task) not in set(tasks) - {task}]


def figures_by_task(columns: Mapping[str, Sequence[Sequence[Attempt]]]) -> dict[str, list[Figure | None]]:
    """Under each task, a figure for each run's attempts. Several tasks also get their average."""
    values = {task: list(map(problem_values, entries)) for task, entries in columns.items()}
    figures = {task: _column(columns[task], values[task]) for task in columns}
    apart = {task: figures[task] for task in averaged_tasks(columns)}
    if len(apart) > 1 and any(average := _average(apart, values)):
        figures[AVERAGE] = average
    return figures
