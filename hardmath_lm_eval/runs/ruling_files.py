"""The file of rulings beside the runs, and the sheet in which a person marks them."""

import io
import json
import os
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from ..benchmarks.golds import GoldNotation, item_from_cells
from ..grading import EXACT
from ..util import outputs
from ..util.errors import InputError
from ..util.files import visible
from ..util.tables.columns import column_key, counting
from ..util.tables.reading import Record, read_rows
from ..util.tables.writing import write_csv
from .lineup import location
from .rulings import FORMAT_VERSION, Ruling, Rulings
from .run import Run

RULINGS = "hardmath-rulings.jsonl"
SHEET = "review.csv"
SHEETS = (SHEET, "review.xlsx", "review.xls", "review.ods")  # as a spreadsheet may save it
JUDGED = "review.judged"  # the folder of a judge's replies
_JOB = "review"
_COLUMNS = "id,kind,mark,corrected key,judge,gold,answer,responses,reason,problem id,problem".split(",")
_MARKS = {
    **dict.fromkeys("right correct yes y true 1 1.0".split(), "right"),
    **dict.fromkeys("wrong incorrect no n false 0 0.0".split(), "wrong"),
    "undecided": "undecided",
}
_LONGEST_CELL = 8000  # characters
_ANY_BYTES = "cp437"  # Only ASCII cells are read back, so the encoding that a sheet has does not matter.


def _stored(path: Path) -> dict[str, Ruling]:
    rulings = {}
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if not line.strip():
                continue
            if (fields := json.loads(line))["format_version"] <= FORMAT_VERSION:
                rulings[fields["id"]] = Ruling.model_validate(fields)
                continue
        except (ValueError, LookupError, TypeError):
            raise InputError(f"Line {number} of {path} is damaged. Restore or delete that line.") from None
        raise InputError(f"{path} was written by a later release. Upgrade hardmath-lm-eval.")
    return rulings


def _corrected_key(cell: Any, record: Record) -> str | None:
    if not (text := str(cell).strip()):
        return None
    is_wrapped = len(text) > 2 and text[0] == text[-1] == "$"
    try:
        item = item_from_cells("", text if is_wrapped else cell, "", {}, record, GoldNotation(), EXACT)
        if text.isascii() and not item.grade(r"\boxed{0}").fault:
            return text[1:-1] if is_wrapped else item.truth
    except InputError:
        pass  # Its advice names flags of other commands.
    raise InputError(
        f"the corrected key {text[:60]!r} cannot be used, or a spreadsheet changed it. Write it as LaTeX "
        r"between dollar signs, as in $\frac{1}{2}$"
    )


def _marked(record: Record, rulings: Rulings) -> Ruling | None:
    cells = {column_key(name): "" if cell is None else cell for name, cell in record.fields.items()}
    if not cells.keys() >= {"id", "mark"}:
        raise InputError("it lacks the column id or mark. Restore the header")
    word = str(cells["mark"]).strip().lower()
    key = _corrected_key(cells.get(column_key("corrected key"), ""), record)
    if not (word or key):  # An empty cell takes nothing back, so an old copy of the sheet does no harm.
        return None
    if word and word not in _MARKS:
        raise InputError(f"the mark {word[:60]!r} is not known. Write right, wrong or undecided")
    if not (ruling := rulings.get(name := str(cells["id"]).strip().lower())):
        raise InputError(f"the id {name[:60]!r} is not in {RULINGS}. Restore the id, or delete the row")
    if _MARKS.get(word) == "right" and not (ruling.answer or key):
        raise InputError("it has no answer that could be right. Write a corrected key, or clear the mark")
    return ruling.model_copy(update={"mark": _MARKS.get(word), "corrected_key": key})


def marks_in(sheet: Path, rulings: Rulings) -> dict[str, Ruling]:
    marked: dict[str, Ruling] = {}
    for record in read_rows(sheet, counting(_COLUMNS), encoding=_ANY_BYTES):
        try:
            if (ruling := _marked(record, rulings)) and marked.setdefault(ruling.id, ruling) != ruling:
                raise InputError(f"the id {ruling.id} has another mark above. Delete one of the rows")
        except InputError as error:
            raise InputError(f"{sheet}, {record.place}: {error}.") from None
    return marked


def _files(folder: Path) -> list[Path]:
    """The rulings and the sheets that were edited, the latest last."""
    sheets = [folder / name for name in SHEETS if (folder / name).is_file()]
    edited = [sheet for sheet in sheets if not outputs.is_ours(sheet, _JOB)]
    return sorted([folder / RULINGS, *edited], key=lambda file: file.stat().st_mtime_ns)


def load(folder: Path) -> dict[str, Ruling]:
    """A folder's rulings, with the marks in its sheets. Where two files differ, the later one holds."""
    if not (path := folder / RULINGS).is_file():
        return {}
    rulings = _stored(path)
    saved = {name: ruling for name, ruling in rulings.items() if ruling.mark or ruling.corrected_key}
    for file in _files(folder):
        rulings |= saved if file == path else marks_in(file, rulings)
    return rulings


def _homes(run: Run) -> set[Path]:
    """The folders with rulings above a run, or above the file that it was regraded from."""
    return homes_above({str(run.source)} | {attempt.source for attempt in run.attempts if attempt.source})


def homes_above(sources: Iterable[str | Path]) -> set[Path]:
    folders = {folder for source in sources for folder in Path(source).resolve().parents}
    return {folder for folder in folders if os.path.isfile(folder / RULINGS)}


def home_of(runs: Sequence[Run]) -> Path:
    """The nearest folder with rulings that all the runs have, or else the one in which they lie."""
    beside = Path(os.path.commonpath([location(run).resolve().parent for run in runs]))
    return max(set.intersection(*map(_homes, runs)), key=lambda home: (len(home.parts), home), default=beside)


def rulings_for(runs: Iterable[Run]) -> dict[str, Ruling]:
    """From all their folders. The later file holds, but never a judge against a person."""
    rulings: dict[str, Ruling] = {}
    homes = {home for run in runs for home in _homes(run)}
    for home in sorted(homes, key=lambda home: (_files(home)[-1].stat().st_mtime_ns, home)):
        for name, ruling in load(home).items():
            if not ruling.is_open and (ruling.mark or not rulings.get(name, ruling).mark):
                rulings[name] = ruling
    return rulings


def _sheet_row(ruling: Ruling) -> dict[str, Any]:
    def text(cell: str) -> str:
        return visible(cell[:_LONGEST_CELL])

    def formula(cell: str | None) -> str:
        """Between dollar signs, no spreadsheet runs it, or turns 1/2 into a date."""
        return f"${text(cell)}$" if cell else ""

    score = ruling.judge_score
    judged = "" if score is None else {1.0: "right", 0.0: "wrong"}.get(score, f"{score:g}")
    cells = [ruling.id, ruling.kind, ruling.mark or "", formula(ruling.corrected_key), judged]
    cells += [formula(ruling.gold), formula(ruling.answer)]
    about = map(text, (ruling.reason, ruling.problem_id, ruling.problem))
    return dict(zip(_COLUMNS, [*cells, ruling.responses, *about], strict=True))


def save(folder: Path, rulings: Rulings) -> None:
    """`rulings` must hold what `load` gave. An edited sheet is kept, since it may have notes in it."""
    path, sheet = folder / RULINGS, folder / SHEET
    is_edited = sheet.exists() and not outputs.is_ours(sheet, _JOB)
    if is_edited and not path.exists():
        raise InputError(f"{sheet} exists without its {RULINGS}. Restore that file, or move the sheet away.")
    if path.exists():
        outputs.give_receipt(path, _JOB)  # It may come from version control, and all of it is written again.
    lines = (json.dumps(ruling.model_dump()) + "\n" for ruling in rulings.values())
    outputs.write_text(path, "".join(lines), _JOB)
    if is_edited:
        sheet.rename(next(old for k in count(1) if not (old := folder / f"{SHEET}.{k}.bak").exists()))
    listed = [ruling for ruling in rulings.values() if ruling.responses or not ruling.is_open]
    listed.sort(key=lambda ruling: (not ruling.is_open, ruling.kind != "key", -ruling.responses))
    text = io.StringIO(newline="")
    write_csv(text, map(_sheet_row, listed), _COLUMNS)
    outputs.write_text(sheet, "\N{BYTE ORDER MARK}" + text.getvalue(), _JOB)  # Excel needs it for UTF-8.
