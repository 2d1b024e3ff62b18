"""The files of responses that a name stands for. Any that is left out is named."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path

from ..runs.folder import SCRATCH
from ..util.errors import InputError
from ..util.tables.columns import flattened
from ..util.tables.finding import candidates
from ..util.tables.shards import plain_name, shards_of
from .choices import Choices
from .layouts import VERDICTS, NoResponses
from .responses import LOG, STAMP, Reader, Tell, quiet

_OF_A_RUN = re.compile(r"samples_.*|results_.*|journal-.*|run\.json|unfinished\.jsonl")
_FAULTS = (InputError, ValueError, LookupError, TypeError, AttributeError)  # for reading to name
_REGRADED = "it holds an earlier regrading, which would count twice"


def _holds_settings(reader: Reader) -> bool:
    """One object with no gold and no id, whose `output` is a word or a path."""
    rows = [flattened(record.fields) for record in reader.head]
    if (
        len(rows) != 1
        or reader.choices.response
        or candidates("gold", rows, None, "")
        or candidates("id", rows, None, "")
    ):
        return False
    cells = [rows[0][name] for name in candidates("response", rows, None, "")]
    return bool(cells) and all(re.fullmatch(r"[\w./~:\\-]+", str(cell)) for cell in cells)


def _without_responses(file: Path, choices: Choices) -> str | None:
    """What shows that the file holds something else. Any other fault is for reading to name."""
    try:
        reader = Reader(file, choices, None)
        if file.suffix == ".json" and _holds_settings(reader):
            return "it holds settings"
        if reader.head and not reader.is_ours(reader.head[0]):
            reader.foreign  # noqa: B018
    except NoResponses as error:
        return str(error).partition(". ")[0]
    except _FAULTS:
        pass
    return None


def _regraded_from(file: Path, choices: Choices) -> str | None:
    """The name of the file that was graded, if this one holds our verdicts."""
    with suppress(*_FAULTS):
        if VERDICTS.fits([row := Reader(file, Choices(part=choices.part), None).head[0].fields]):
            return Path(row["source"]).name
    return None


def _texts(file: Path, choices: Choices) -> Iterator[list[str]]:
    reader = Reader(file, choices, None)
    return map(reader.foreign.texts, chain(reader.head, reader.rest))


def _rows_alike(file: Path, other: Path, choices: Choices) -> tuple[bool, bool]:
    """Whether the first responses are the same, and whether all are."""
    with suppress(*_FAULTS):
        alike = (one == two for one, two in zip_longest(_texts(file, choices), _texts(other, choices)))
        return (first := next(alike, False)), first and all(alike)
    return False, False


def without_copies(files: list[Path], choices: Choices, tell: Tell) -> list[Path]:
    """Less our verdicts on another of them, and any that is another in a second format."""
    names, kept = {file.name for file in files}, dict[Path, list[Path]]()
    for file in files:
        namesakes = kept.setdefault(plain_name(file).with_suffix(""), [])
        is_regraded = len(files) > 1 and _regraded_from(file, choices) in names - {file.name}
        reason = _REGRADED * is_regraded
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
    reasons |= dict.fromkeys(regraded, _REGRADED * has_others)
    series = {file: re.sub(r"\d+", "0", str(plain_name(file))) for file in files}
    wanted = {series[file] for file in files if not reasons[file]}
    for file in files:
        if series[file] not in wanted:
            tell(f"Passed over {file}: {reasons[file]}.")
    return without_copies([file for file in files if series[file] in wanted], choices, tell)


def input_files(path: Path, choices: Choices | None = None, tell: Tell = quiet) -> list[Path]:
    """The file itself, or a folder's or a glob's shards. For a run's folder or results file, its logs."""
    if path.is_file() and (stamp := re.fullmatch(rf"results_({STAMP})\.json", path.name)):
        found = sorted(path.parent.glob(f"samples_*_{stamp[1]}.jsonl"))
    elif path.is_dir() and (
        any(LOG.fullmatch(file.name) for file in path.rglob("samples_*"))
        or any(path.rglob("journal-*.jsonl"))
    ):
        found = sorted(file for file in path.rglob("samples_*.jsonl") if SCRATCH not in file.parent.name)
        for file in shards_of(path):
            if not _OF_A_RUN.fullmatch(file.name):
                tell(f"Passed over {file}: it is not one of the run's logs. Name it to grade it.")
    elif len(found := shards_of(path)) == 1 and not path.is_dir():
        return found
    if not (found := _with_responses(found, choices or Choices(), tell)):
        raise InputError(
            f"{path} has no samples_*.jsonl or other responses. Name their column with --response-column, "
            "or give lm_eval --log_samples."
        )
    return found
