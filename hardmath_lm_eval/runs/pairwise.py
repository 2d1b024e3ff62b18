"""Every two runs against each other, on each task and on average."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from statistics import fmean
from typing import Any

from ..util import statistics as stats
from .figures import averaged_tasks
from .lineup import headline_tasks
from .run import Run

Scores = dict[str, dict[int, float]]  # a run's, by set or task and by the problem's number


def _test(pairs: Sequence[Sequence[float]], entries: int) -> dict[str, Any]:
    """The one that marks a column's leader in the overview, so that the two views agree."""
    old, new = zip(*pairs, strict=True)
    p_value = stats.paired_p_value(old, new)
    adjusted = stats.for_all_pairs(p_value, entries)
    change, is_real = stats.paired_difference(old, new), adjusted < stats.SIGNIFICANCE
    return {
        "change": change,
        "from": fmean(old),
        "to": fmean(new),
        "p": p_value,
        "adjusted": adjusted,
        "isReal": is_real,
    }


def _on_task(task: str, before: Scores, after: Scores) -> list[tuple[float, float]]:
    """The two scores of each problem that they share. The first run may have it under another name."""
    theirs = before.get(task) or ChainMap(*before.values())
    return [(theirs[number], score) for number, score in after.get(task, {}).items() if number in theirs]


def changes(compared: Sequence[Run], scores_of: Callable[[Run], Scores]) -> Iterator[dict[str, Any]]:
    """For any two runs, on each of the overview's columns."""
    runs = {run.name: scores_of(run) for run in compared}
    columns = {task: {run.name for run in compared if task in run.tasks} for task in headline_tasks(compared)}
    averaged = averaged_tasks(columns)
    complete = set(runs).intersection(*(columns[task] for task in averaged))
    for first, second in permutations(runs, 2):
        pairs = {task: own for task in columns if (own := _on_task(task, runs[first], runs[second]))}
        tests = [{"task": task} | _test(own, len(columns[task])) for task, own in pairs.items()]
        average = None
        if len(averaged) > 1 and {first, second} <= complete and pairs.keys() >= set(averaged):
            # Tasks weigh alike, so a problem counts for less the more problems its task has.
            size = fmean(len(pairs[task]) for task in averaged)
            weighted = [
                [score * size / len(pairs[task]) for score in pair]
                for task in averaged
                for pair in pairs[task]
            ]
            average = _test(weighted, len(complete))
        yield {"against": first, "run": second, "tasks": tests, "average": average}
