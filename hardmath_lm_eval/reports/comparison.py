"""Two runs on the same problems: how far they differ, whether by chance, and where."""

from statistics import fmean

from ..errors import InputError
from ..stats import paired_difference, paired_p_value
from .runs import Graded, Run, grouped, problem_scores
from .summary import INDENT
from .tables import Cell, Change, Table


def _shared(first: Run, second: Run) -> list[Graded]:
    keys = {one.key for one in second.responses}
    shared = [one for one in first.responses if one.key in keys]
    if not shared:
        raise InputError(
            "The two runs share no problem. Run the same tasks, and for fresh ones the same seed."
        )
    return shared


def warnings(first: Run, second: Run) -> list[str]:
    """What, besides the model, differs between the runs."""
    found = [
        f"The version of {task} differs: {version} against {second.task_versions[task]}."
        for task, version in first.task_versions.items()
        if second.task_versions.get(task, version) != version
    ]
    if first.settings and second.settings:
        ignored = {"revision"} if first.model != second.model else set()
        for name in sorted((first.settings.keys() | second.settings.keys()) - ignored):
            if (old := first.settings.get(name)) != (new := second.settings.get(name)):
                found.append(f"The setting {name} differs: {old!r:.60} against {new!r:.60}.")
    else:
        found.append("A file of verdicts records no prompts or settings, so they cannot be checked.")
    ours, theirs = ({one.key: (one.problem, one.truth) for one in run.responses} for run in (first, second))
    if alone := len(ours.keys() ^ theirs.keys()):
        found.append(f"{alone} problems are in only one run, and are left out.")
    if changed := sum(ours[key] != theirs[key] for key in ours.keys() & theirs.keys()):
        found.append(f"The text or the gold of {changed} problems differs.")
    return found


def differences(first: Run, second: Run) -> Table:
    before, after = problem_scores(first.responses), problem_scores(second.responses)

    def row(label: str, responses: list[Graded]) -> list[Cell]:
        keys = list(grouped(responses, "key"))
        old, new = [before[key] for key in keys], [after[key] for key in keys]
        moves = [sum(after[key] > before[key] for key in keys), sum(after[key] < before[key] for key in keys)]
        change = Change(*paired_difference(old, new))
        return [label, len(keys), fmean(old), fmean(new), change, f"{paired_p_value(old, new):.2g}", *moves]

    rows = []
    for name, responses in grouped(_shared(first, second), "set").items():
        parts = grouped(responses, "family") or grouped(responses, "subject")
        rows += [
            row(name, responses),
            *(row(f"{INDENT}{part}", parts[part]) for part in sorted(parts, key=str)),
        ]
    headers = ["set", "problems", "first", "second", "change", "p", "up", "down"]
    note = "Percent, paired by problem, with 95% intervals. The p-values are not adjusted for their number."
    return Table(f"{first.model} against {second.model}", headers, rows, note)


def flips(first: Run, second: Run) -> Table:
    """The problems whose score changed, the largest change first."""
    before, after = problem_scores(first.responses), problem_scores(second.responses)
    theirs = grouped(second.responses, "key")
    moved = [
        (key, samples[0])
        for key, samples in grouped(_shared(first, second), "key").items()
        if before[key] != after[key]
    ]
    moved.sort(key=lambda pair: -abs(after[pair[0]] - before[pair[0]]))
    rows: list[list[Cell]] = [
        [
            one.id,
            before[key],
            after[key],
            *((text or "-")[:40] for text in (one.answer, theirs[key][0].answer, one.truth)),
        ]
        for key, one in moved
    ]
    return Table(
        "Problems that flipped",
        ["problem", "first", "second", "first answer", "second answer", "truth"],
        rows,
    )
