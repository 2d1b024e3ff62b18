"""Attempts at the same problems, set against each other."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from ..util import statistics as stats
from ..util.errors import InputError
from ..util.statistics import SIGNIFICANCE, Change, Estimate, Leading
from .attempts import Attempt, by_part, by_problem
from .run import Run
from .scores import counted, problem_value, problem_values


class Difference(NamedTuple):
    """A run against a baseline, on the problems of a task, or of one of its parts, that both have."""

    run: Run
    task: str
    part: str | None
    first: float
    second: float
    change: Change
    p_value: float
    adjusted: float = 1.0  # for the number of tests
    detectable: float = 1.0
    up: int = 0  # problems that flipped
    down: int = 0

    @property
    def is_real(self) -> bool:
        return self.adjusted < SIGNIFICANCE


class Flip(NamedTuple):
    first: Attempt  # the problem's most typical sample in each run
    second: Attempt
    before: float
    after: float


class Changes(NamedTuple):
    flips: list[Flip]  # the largest first
    within_noise: int  # other problems whose score changed


def shared_tasks(first: Run, second: Run) -> dict[str, tuple[list[Attempt], list[Attempt]]]:
    """For each set of the first run, both runs' attempts at the problems that they share."""
    shared, anywhere = {}, dict[str, list[Attempt]]()
    for attempts in second.sets.values():  # Of two sets with one problem, the first stands for it.
        anywhere = by_problem(attempts) | anywhere
    for name, ours in first.sets.items():
        theirs = second.sets.get(name) or list(chain(*anywhere.values()))
        if keys := {attempt.key for attempt in ours} & {attempt.key for attempt in theirs}:
            shared[name] = (
                [attempt for attempt in ours if attempt.key in keys],
                [attempt for attempt in theirs if attempt.key in keys],
            )
    if not shared:
        raise InputError(
            f"{first.name} and {second.name} share no problem. Run both on the same tasks, and give "
            "generated tasks the same seed."
        )
    return shared


def _paired(before: Mapping[str, float], after: Mapping[str, float]) -> tuple[list[float], list[float]]:
    keys = [key for key in before if key in after]
    return [before[key] for key in keys], [after[key] for key in keys]


def _is_sampled(run: Run) -> bool:
    """Whether asking again could have given other scores."""
    problems = [samples for attempts in run.sets.values() for samples in by_problem(attempts).values()]
    if all(len(samples) == 1 for samples in problems):
        return bool(run.settings.get("temperature"))
    return any(len({attempt.verdict.score for attempt in samples}) > 1 for samples in problems)


def _typical(samples: Sequence[Attempt]) -> Attempt:
    mean = problem_value(samples)
    return min(samples, key=lambda attempt: abs(attempt.verdict.score - mean))


def changes(first: Run, second: Run) -> Changes:
    pairs = []
    for ours, theirs in shared_tasks(first, second).values():
        others = by_problem(theirs)
        pairs += [(samples, others[key]) for key, samples in by_problem(ours).items()]
    scores = [
        ([attempt.verdict.score for attempt in old], [attempt.verdict.score for attempt in new])
        for old, new in pairs
    ]
    changed = [round(fmean(new) - fmean(old), 12) != 0 for old, new in scores]
    real = stats.beyond_sampling(scores) if _is_sampled(first) or _is_sampled(second) else changed
    flips = [
        Flip(_typical(old), _typical(new), problem_value(old), problem_value(new))
        for (old, new), moved, is_real in zip(pairs, changed, real, strict=True)
        if moved and is_real
    ]
    return Changes(sorted(flips, key=lambda flip: -abs(flip.after - flip.before)), sum(changed) - len(flips))


def _unadjusted(baseline: Run, run: Run) -> Iterator[Difference]:
    flips = changes(baseline, run).flips
    moves = {(flip.first.task, flip.first.key): flip.after > flip.before for flip in flips}
    for task, (ours, theirs) in shared_tasks(baseline, run).items():
        after, parts = problem_values(theirs), by_part(ours)
        if len(parts) == 1:
            task = f"{task} ({next(iter(parts))})"
        for part, members in [(None, ours), *(parts.items() if len(parts) > 1 else ())]:
            before = problem_values(members)
            old, new = _paired(before, after)
            moved = Counter(map(moves.get, {(attempt.task, attempt.key) for attempt in counted(members)}))
            tests = stats.paired_difference(old, new), stats.paired_p_value(old, new)
            yield Difference(
                run, task, part, fmean(old), fmean(new), *tests, up=moved[True], down=moved[False]
            )


def differences(baseline: Run, others: Sequence[Run]) -> list[Difference]:
    """Whole sets are corrected for their own number, and parts for that of all rows."""
    changes = [change for run in others for change in _unadjusted(baseline, run)]
    for of_parts in (False, True):
        places = [place for place, change in enumerate(changes) if of_parts or change.part is None]
        for place, adjusted in zip(places, stats.holm([changes[k].p_value for k in places]), strict=True):
            if (changes[place].part is not None) == of_parts:
                detectable = stats.detectable_difference(changes[place].change, len(places))
                changes[place] = changes[place]._replace(adjusted=adjusted, detectable=detectable)
    return changes


def clear_leader(values: Sequence[Mapping[str, float]]) -> int | None:
    """The place of the entry that scores most, and is shown to be ahead of every other on what they share."""
    given = {place: own for place, own in enumerate(values) if own}
    if len(given) < 2:
        return None
    best = max(given, key=lambda place: fmean(given[place].values()))
    rivals = (own for place, own in given.items() if place != best)
    is_ahead = all(stats.is_behind(*_paired(rival, given[best]), len(given)) for rival in rivals)
    return best if is_ahead else None


def standings(entries: Sequence[Sequence[Attempt]], metric: str = "score") -> list[Estimate | None]:
    """Each entry's figure, which is Leading for the clear leader."""
    values = [problem_values(entry, metric) for entry in entries]
    estimates = [stats.mean_interval(list(own.values())) if own else None for own in values]
    best = clear_leader(values)
    return [Leading(*score) if score and place == best else score for place, score in enumerate(estimates)]


def warnings(first: Run, second: Run) -> Iterator[str]:
    """What, besides the model, differs between the runs."""
    for task, version in first.task_versions.items():
        if second.task_versions.get(task, version) != version:
            yield f"The version of {task} differs: {version} against {second.task_versions[task]}."
    if first.settings and second.settings:
        ignored = {"price", "revision"} if first.name != second.name else {"price"}
        for name in sorted((first.settings.keys() | second.settings.keys()) - ignored):
            if (old := first.settings.get(name)) != (new := second.settings.get(name)):
                yield f"The setting {name} differs: {old!r:.60} against {new!r:.60}."
    else:
        yield (
            "A file of verdicts records no prompts or settings, so they cannot be checked. "
            "If single responses were sampled, their flips may be chance."
        )
    ours, theirs = (
        {
            attempt.key: (attempt.item.text, attempt.item.family or attempt.item.truth)
            for attempt in run.attempts
        }
        for run in (first, second)
    )
    if alone := len(ours.keys() ^ theirs.keys()):
        yield f"{alone} problems are in only one run, and are left out."
    if changed := sum(ours[key] != theirs[key] for key in ours.keys() & theirs.keys()):
        yield f"The text or the gold of {changed} problems differs."
