"""The files of responses that a name stands for. Any that is left out is named."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path

from ..runs.folder import ATTEMPTS, INTERIM, MARKER, SCRATCH
from ..util.errors import InputError
from ..util.outputs import LOCK, RECEIPTS
from ..util.tables.shards import plain_name, shards_of
from .choices import Choices
from .layouts import VERDICTS, NoResponses
from .responses import LOG, STAMP, Reader, Tell, quiet

_OF_A_RUN = re.compile(f"samples_.*|results_.*|journal-.*|{MARKER}|{INTERIM}|{ATTEMPTS}")
_FAULTS = (InputError, ValueError, LookupError, TypeError, AttributeError)  # for reading to name
_REGRADED = "it holds an earlier regrading, which would count twice"


def is_bookkeeping(file: Path) -> bool:
    """Whether this is one of the hidden files that we keep beside our outputs."""
    return file.name in (RECEIPTS, LOCK, f"{LOCK}.soft")


def belongs_to_a_run(file: Path) -> bool:
    """Whether a run keeps a file of this name here, even if it is empty or not written yet."""
    is_in_run = any((folder / MARKER).is_file() for folder in file.resolve().parents[:2])
    return is_in_run and bool(_OF_A_RUN.fullmatch(file.name))


def _holds_settings(file: Path, reader: Reader) -> bool:
    """Whether it is one object with no gold and no id, whose `output` is a word or a path."""
    if file.suffix != ".json" or len(reader.head) != 1 or reader.choices.response:
        return False
    columns, (text, *_) = reader.foreign.columns.by_role, reader.foreign.texts(reader.head[0])
    return not columns["gold"] and not columns["id"] and bool(re.fullmatch(r"[\w./~:\\-]+", text))


def _without_responses(file: Path, choices: Choices) -> str | None:
    """What shows that the file holds something else. Any other fault is for reading to name."""
    try:
        reader = Reader(file, choices, None)
        if reader.head and not reader.is_ours(reader.head[0]):
            reader.foreign.texts(reader.head[0])
            return "it holds settings" if _holds_settings(file, reader) else None
    except NoResponses as error:
        return error.cause
    except _FAULTS:
        pass
    return None


def _regraded_from(file: Path, choices: Choices) -> str | None:
    """The name of the file that was graded, if this one holds our verdicts."""
    with suppress(*_FAULTS):
        if VERDICTS.fits([row := Reader(file, choices, None).head[0].fields]):
            return Path(row["source"]).name
    return None


def _texts(file: Path, choices: Choices) -> Iterator[list[str]]:
    reader = Reader(file, choices, None)
    return map(reader.foreign.texts, chain(reader.head, reader.rest))


def _rows_alike(file: Path, other: Path, choices: Choices) -> tuple[bool, bool]:
    """Whether the first responses are the same, and whether all are."""
    with suppress(*_FAULTS):
        alike = (
            ours == theirs for ours, theirs in zip_longest(_texts(file, choices), _texts(other, choices))
        )
        return (first := next(alike, False)), first and all(alike)
    return False, False


def without_copies(files: list[Path], choices: Choices, tell: Tell) -> list[Path]:
    """Less our verdicts on another of them, and any that is another in a second format."""
    names, kept = {file.name for file in files}, dict[Path, list[Path]]()
    for file in files:
        namesakes = kept.setdefault(plain_name(file).with_suffix(""), [])
        is_regraded = len(files) > 1 and _regraded_from(file, choices) in names - {file.name}
        reason = _REGRADED if is_regraded else ""
        for other in [] if is_regraded else namesakes:
            starts_alike, is_copy = _rows_alike(file, other, choices)
            if starts_alike and not is_copy:
                raise InputError(
                    f"{other} and {file} start with the same responses, and then differ. Name one."
                )
            reason = f"it has the same responses as {other}" if is_copy else reason
        if reason:
            tell(f"Passed over {file}: {reason}.")
        else:
            namesakes.append(file)
    wanted = set(chain(*kept.values()))
    return [file for file in files if file in wanted]


def _with_responses(files: list[Path], choices: Choices, tell: Tell) -> list[Path]:
    """Tools leave problems and metrics beside the shards. A file that is named like a shard stays."""
    regraded = {file for file in files if ".graded." in file.name or _regraded_from(file, choices)}
    reasons = {file: _without_responses(file, choices) for file in files if file not in regraded}
    has_others = not all(reasons.values())
    reasons |= dict.fromkeys(regraded, _REGRADED if has_others else None)
    series = {file: re.sub(r"\d+", "0", str(plain_name(file))) for file in files}
    wanted = {series[file] for file in files if not reasons[file]}
    for file in files:
        if series[file] not in wanted:
            tell(f"Passed over {file}: {reasons[file]}.")
    return without_copies([file for file in files if series[file] in wanted], choices, tell)


def input_files(path: Path, choices: Choices | None = None, tell: Tell = quiet) -> list[Path]:
    """The file itself, or a folder's or a glob's shards. For a run's folder or results file, its logs."""
    if is_bookkeeping(path):
        return []
    if path.is_file() and (stamp := re.fullmatch(rf"results_({STAMP})\.json", path.name)):
        files = sorted(path.parent.glob(f"samples_*_{stamp[1]}.jsonl"))
    elif path.is_dir() and (
        any(LOG.fullmatch(file.name) for file in path.rglob("samples_*"))
        or any(path.rglob("journal-*.jsonl"))
    ):
        files = sorted(file for file in path.rglob("samples_*.jsonl") if SCRATCH not in file.parent.name)
        for file in shards_of(path):
            if not _OF_A_RUN.fullmatch(file.name):
                tell(f"Passed over {file}: it is not one of the run's logs. Name it to grade it.")
    elif len(files := shards_of(path)) == 1 and not path.is_dir():
        return files
    files = [file for file in files if not is_bookkeeping(file)]
    if not (files := _with_responses(files, choices or Choices(), tell)):
        raise InputError(
            f"{path} has no samples_*.jsonl or other responses. Name their column with --response-column, "
            "or give lm_eval --log_samples."
        )
    return files
