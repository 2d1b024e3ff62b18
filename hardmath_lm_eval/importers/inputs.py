"""The files of responses that a name stands for. Any that is left out is named."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ..runs.folder import ATTEMPTS, INTERIM, MARKER
from ..runs.journal import has_responses
from ..runs.ruling_files import JUDGED, RULINGS, SHEETS
from ..util.errors import InputError
from ..util.outputs import LOCK, RECEIPTS
from ..util.tables.shards import plain_name, shards_of
from .choices import AS_NAMED, Choices
from .layouts import VERDICTS, NoResponses
from .responses import LOG, MALFORMED, STAMP, Reader

Tell = Callable[[str], None]
_OF_A_RUN = re.compile(
    f"samples_.*|results_.*|journal-.*|ledger.*|.*-shard-[0-9]+-of-.*|{MARKER}|{INTERIM}|{ATTEMPTS}"
)
_REGRADED = "it holds an earlier regrading, which would count twice"


def is_bookkeeping(file: Path) -> bool:
    """Whether this is one of the files that we keep beside our outputs and runs."""
    is_of_review = file.name in SHEETS or file.parent.name == JUDGED
    if is_of_review and any((folder / RULINGS).exists() for folder in file.parents[:2]):
        return True
    return file.name in (RECEIPTS, LOCK, f"{LOCK}.soft", RULINGS)


def belongs_to_a_run(file: Path) -> bool:
    """Whether a run keeps a file of this name here, even if it is empty or not written yet."""
    is_in_run = any((folder / MARKER).is_file() for folder in file.resolve().parents[:2])
    return is_in_run and bool(_OF_A_RUN.fullmatch(file.name))


def _of_one_run(files: list[Path], choices: Choices) -> list[Path]:
    """Of one folder's files: our records, or else lm-eval's logs. Only logs have columns to name."""
    folder, logs = files[0].parent, {file: log[2] for file in files if (log := LOG.fullmatch(file.name))}
    if folder / MARKER not in files or not has_responses(folder):
        return list(logs)
    if folder / ATTEMPTS in files and not choices.names_columns:
        return [folder / ATTEMPTS]
    latest = max(logs.values(), default="")
    return [file for file in logs if logs[file] == latest] or [file for file in files if file.name == INTERIM]


def _in_source(path: Path, choices: Choices, tell: Tell) -> list[Path]:
    if path.is_file() and (stamp := re.fullmatch(rf"results_({STAMP})\.json", path.name)):
        return sorted(path.parent.glob(f"samples_*_{stamp[1]}.jsonl"))
    files, folders = [file for file in shards_of(path) if not is_bookkeeping(file)], dict[Path, list[Path]]()
    for file in files:
        folders.setdefault(file.parent, []).append(file)
    if not (of_runs := [file for members in folders.values() for file in _of_one_run(members, choices)]):
        return files
    for file in files:
        if not _OF_A_RUN.fullmatch(file.name):
            tell(f"Passed over {file}: it is not one of a run's files. Name it to grade it.")
    return of_runs


def _content(file: Path, choices: Choices) -> tuple[str | None, str | None]:
    """Why it has no responses, and the file that was graded if it holds our verdicts."""
    with suppress(InputError, *MALFORMED):  # Reading names any other fault.
        try:
            reader = Reader(file, choices)
            if VERDICTS.fits([row := reader.head[0].fields]):
                return None, Path(row["source"]).name
            if not is_records(file) and not reader.is_ours(reader.head[0]):
                reader.foreign.row(reader.head[0])
        except NoResponses as error:
            return error.cause, None
    return None, None


def is_records(file: Path) -> bool:
    return file.name in (ATTEMPTS, INTERIM) and file.with_name(MARKER).is_file()


def input_files(
    sources: Sequence[Path], choices: Choices = AS_NAMED, tell: Tell = lambda _: None
) -> list[Path]:
    """The files that were named, and those with responses in folders, globs and runs."""
    listed = [file for source in sources for file in _in_source(source, choices, tell)]
    files = list({file.resolve(): file for file in listed}.values())
    if len(files) == 1 and (files[0] in sources or not sources[0].is_dir()):
        return files
    contents, names = {file: _content(file, choices) for file in files}, {file.name for file in files}
    has_ungraded = (None, None) in contents.values()
    kept: dict[Path, Path] = {}
    for file, (cause, graded) in contents.items():
        if graded is not None and (graded in names - {file.name} if file in sources else has_ungraded):
            cause = _REGRADED
        elif file in sources:
            cause = None
        if cause:
            tell(f"Passed over {file}: {cause}.")
        elif (other := kept.setdefault(plain_name(file).with_suffix(""), file)) != file:
            raise InputError(
                f"{other} and {file} may be one file in two formats, and would count twice. Give only one of "
                "them, or rename one if they differ."
            )
    if not kept:
        raise InputError(
            f"{sources[0]} has no samples_*.jsonl or other responses. Name the column of responses with "
            "--response-column, or run lm_eval again with --log_samples."
        )
    return list(kept.values())
