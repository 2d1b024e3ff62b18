"""What a reader should take from the tables: a sentence of each kind, and the most important first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..models.costs import dollars
from ..runs import robustness, scores
from ..runs.comparison import standings
from ..runs.figures import AVERAGE, figures_by_task
from ..runs.run import Run
from ..util.statistics import Estimate, Leading
from . import overview
from .tables import listed, percent

_MANY_UNANSWERED = 0.2
_Standings = Mapping[str, Mapping[str, Estimate]]  # by task, and then by run


def _each(figures: Mapping[str, str]) -> str:
    return listed([f"{name} ({figure})" for name, figure in figures.items()])


def _best_overall(runs: Sequence[Run]) -> Iterator[str]:
    column = figures_by_task(overview.task_columns(runs)).get(AVERAGE, ())
    averages = {runs[place].name: figure for place, figure in enumerate(column) if figure}
    if len(averages) > 1:
        best, second, *_ = sorted(averages, key=lambda name: -averages[name].score.value)
        lead = "its lead is real" if averages[best].is_best else "chance could explain its lead"
        among = "" if len(averages) == len(runs) else " of those that have every task"
        yield (
            f"{best} scores most overall{among}, with {percent(averages[best].score.value)}% on average "
            f"against {percent(averages[second].score.value)}% for {second}, and {lead}."
        )


def _leaders(by_task: _Standings) -> Iterator[str]:
    """It is one finding, however many tasks there are."""
    tasks = defaultdict(list)
    for task, standing in by_task.items():
        if len(standing) > 1:
            tasks[next((name for name in standing if isinstance(standing[name], Leading)), None)].append(task)
    sentences = [
        f"On the task{'s' if tasks[leader][1:] else ''} {listed(tasks[leader])}, "
        + (f"{leader} is best, and its lead is real." if leader else "there is no clear winner.")
        for leader in sorted(tasks, key=lambda leader: (not leader, -len(tasks[leader])))
    ]
    if sentences:
        yield " ".join(sentences)


def _guessing(runs: Sequence[Run], by_task: _Standings) -> Iterator[str]:
    tasks = defaultdict(list)
    for task, entries in overview.task_columns(runs).items():
        floor = overview.floor_of(runs, entries)
        if floor and (names := [name for name, score in by_task[task].items() if score.low <= floor]):
            tasks[listed(names)].append(f"{task} ({percent(floor)}%)")
    if clauses := [
        f"{names} may do no better than guessing on {listed(own)}" for names, own in tasks.items()
    ]:
        yield "; ".join(clauses) + "."


def _drops(runs: Sequence[Run]) -> Iterator[str]:
    """Only those that are real. Each run's tables have the others."""
    sizes = defaultdict(list)
    for run in runs:
        for drop in robustness.drops(run):
            if drop.is_real:
                verb = "rises" if drop.change.value > 0 else "drops"
                opening = f"From {drop.before} to {drop.after}, the score {verb} by"
                sizes[opening].append(f"{percent(abs(drop.change.value))} points for {run.name}")
    if sizes:
        yield " ".join(f"{start} {listed(own)}, which chance cannot explain." for start, own in sizes.items())


def _lost_responses(runs: Sequence[Run]) -> Iterator[str]:
    cut_off, unanswered = {}, {}
    for run in runs:
        shares = scores.Shares(run.attempts)
        cut, failed, without = (shares[name] or 0 for name in ("cut_off", "failed", "no_answer"))
        if cut > scores.MANY_CUT_OFF:
            cut_off[run.name] = f"{cut:.0%}"
        if without - cut - failed > _MANY_UNANSWERED:
            unanswered[run.name] = f"{without:.0%}"
    if cut_off:
        yield f"Many responses of {_each(cut_off)} were cut off, so the scores are too low."
    if unanswered:
        yield (
            f"Many responses of {_each(unanswered)} state no final answer that can be found, and earn "
            "nothing. Read some: the prompt may not have asked for a box."
        )


def findings(runs: Sequence[Run]) -> list[str]:
    if not (runs := overview.scored(runs)):
        return []
    by_task = {
        task: {run.name: score for run, score in zip(runs, standings(entries), strict=True) if score}
        for task, entries in overview.task_columns(runs).items()
    }
    said = [*_best_overall(runs), *_leaders(by_task), *_lost_responses(runs)]
    if caveats := overview.caveats(runs):
        said.append(" ".join(caveats))
    said += [*_drops(runs), *_guessing(runs, by_task)]
    if costs := {run.name: dollars(run.cost) for run in runs if run.cost is not None}:
        said.append(f"The responses cost {listed([f'{cost} for {name}' for name, cost in costs.items()])}.")
    return said
