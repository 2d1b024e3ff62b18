"""Runs from files of responses or verdicts."""

from dataclasses import replace
from pathlib import Path

from ..runs.attempts import Attempt
from ..runs.regrade import with_verdicts
from ..runs.run import Run, keyed
from ..util.errors import InputError
from ..util.tables.shards import plain_name
from .flips import Flips
from .inputs import input_files
from .responses import read_files


def _notes(attempts: list[Attempt], layouts: list[str], files: int) -> list[str]:
    """How another tool's rows were read, and how its verdicts compare."""
    flips = Flips()
    for attempt in attempts:
        flips.add(attempt)
    notes = list(layouts)
    if files > 1:
        notes.append(f"{files} files are read as one run.")
    return notes + flips.summary()


def runs_in_files(path: Path) -> list[Run]:
    """One run for each value of the rows' model column. In a task's rows, that is a tag of the problem."""
    files, layouts = input_files(path), list[str]()
    try:
        attempts = list(with_verdicts(read_files(files, note=layouts.append)))
    except InputError as error:
        error.args = (
            f"{error} Where a file needs flags, give them to `hardmath grade`, and its output here.",
        )
        raise
    if not attempts:
        raise InputError(f"{path} holds no responses. Name the folder that it lies in.")
    named_after = files[0] if len(files) == 1 and not path.is_dir() else path
    stem = plain_name(named_after).stem.removesuffix(".graded")
    names = [str((not attempt.task and attempt.item.tags.get("model")) or stem) for attempt in attempts]
    whole = Run("", path, keyed(attempts), lambda: (text for _, text in read_files(files)))
    runs = {model: whole.only(name == model for name in names) for model in dict.fromkeys(names)}
    return [
        replace(run, name=model, notes=_notes(run.attempts, layouts, len(files)))
        for model, run in runs.items()
    ]
