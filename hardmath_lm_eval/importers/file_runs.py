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


def _notes(attempts: list[Attempt], told: list[str], files: int) -> list[str]:
    """How another tool's rows were read, and how its verdicts compare."""
    flips = Flips()
    for attempt in attempts:
        flips.add(attempt)
    layouts = [line.strip() for text in told for line in text.splitlines() if " Columns: " in line[:100]]
    return [*layouts, *[f"{files} files are read as one run."] * (files > 1), *flips.summary()]


def runs_in_files(path: Path) -> list[Run]:
    """One run for each value of the rows' model column. In a task's rows, that is a tag of the problem."""
    files, told = input_files(path), list[str]()
    try:
        attempts = list(with_verdicts(read_files(files, tell=told.append)))
    except InputError as error:
        if " --" not in str(error):
            raise
        raise InputError(f"{error} The flags are those of `hardmath grade`; give its output here.") from None
    stem = plain_name(files[0] if len(files) == 1 and not path.is_dir() else path).stem.removesuffix(
        ".graded"
    )
    names = [str((not one.task and one.item.tags.get("model")) or stem) for one in attempts]
    whole = Run("", path, keyed(attempts), lambda: (text for _, text in read_files(files)))
    runs = {model: whole.only(name == model for name in names) for model in dict.fromkeys(names)}
    return [
        replace(run, name=model, notes=_notes(run.attempts, told, len(files))) for model, run in runs.items()
    ]
