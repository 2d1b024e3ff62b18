"""A user's own problems, from a file or a Hub dataset, with the faulty ones set apart."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..answers.exact.gold import gold_text
from ..grading import COMPUTED, LEADING_TERM, Grader, Item, exact_within, hardmath_family
from ..util.errors import InputError
from ..util.files import printable
from ..util.tables.columns import USUAL_NAMES, column_key, flattened
from ..util.tables.finding import NO_COLUMN, column_names, located
from ..util.tables.reading import Record, read_rows
from . import catalogue, hub
from .cache import Row
from .gold_doubts import GOLD_DOUBTS
from .golds import LOST_BACKSLASH, UNREADABLE, GoldNotation, item_from_cells
from .problem_table import ProblemColumns, problem_columns, problem_text

_FILE_SUFFIXES = """.csv .tsv .txt .json .jsonl .ndjson .parquet .arrow .xlsx .xlsm .xlsb .xls .ods .yaml .yml
    .gz .zst .zip""".split()


@dataclass(frozen=True)
class Origin:
    """Where the problems are, and what the user said about them; None leaves it to be found."""

    source: str
    problem_column: str | None = None
    gold_column: str | None = None
    id_column: str | None = None
    subset: str | None = None  # a Hub dataset's config, or a workbook's sheet
    split: str | None = None
    decimal_comma: bool | None = None
    tolerance: float | None = None
    encoding: str | None = None
    gold_lists: str | None = None

    @property
    def columns(self) -> ProblemColumns:
        return ProblemColumns(self.problem_column, self.gold_column, self.id_column)


@dataclass(frozen=True)
class OwnProblems:
    origin: Origin  # with all that was found filled in
    items: list[Item]
    faults: list[str]  # of the rows that are left out
    remarks: list[str]
    row_numbers: Sequence[int] = ()  # of the items in their source, from 0

    def description(self) -> list[str]:
        origin, tags = self.origin, ", ".join(dict.fromkeys(tag for item in self.items for tag in item.tags))
        where = ", ".join(
            filter(None, [origin.source, origin.subset, origin.split and f"split {origin.split}"])
        )
        lines = [f"{where}: {len(self.items):,} problems. Columns: {origin.columns}. Tags: {tags or 'none'}."]
        lines += [f"  {remark}" for remark in self.remarks]
        if self.faults:
            lines.append(f"  Left out as faulty, {len(self.faults)}:")
            lines += [f"    {fault}" for fault in self.faults]
        return lines


def is_source(name: str) -> bool:
    """Whether a name that is no task's looks like a file or a Hub dataset."""
    return "/" in name or "\\" in name or Path(name).suffix.lower() in _FILE_SUFFIXES or Path(name).is_file()


def own_rows(items: Sequence[Item]) -> list[Row]:
    """For lm-eval. The tags are JSON text, so that none can clash with a column or a type."""
    partial_credit = any(item.family for item in items)
    return [
        {
            "id": item.id,
            "problem": item.text,
            "answer": item.truth,
            "grader": item.grader.name,
            "tolerance": item.grader.tolerance,
            "own_tags": json.dumps(item.tags, default=str),
            "partial_credit": partial_credit,
        }
        for item in items
    ]


def records_of(origin: Origin) -> tuple[list[Record], str | None, list[str]]:
    """With the split and the files that were read, if they are a dataset's."""
    roles = [
        set(map(column_key, [given] if given else USUAL_NAMES[role]))
        for role, given in (("problem", origin.problem_column), ("gold", origin.gold_column))
    ]

    def roles_in(cells: list[str]) -> int:
        return sum(not keys.isdisjoint(map(column_key, cells)) for keys in roles)

    path = Path(origin.source).expanduser()
    if path.is_file():
        return (
            list(read_rows(path, roles_in, origin.subset or origin.split, origin.encoding)),
            origin.split,
            [],
        )
    if not path.is_dir() and (path.suffix.lower() in _FILE_SUFFIXES or not hub.is_repository(origin.source)):
        raise InputError(f"{origin.source} does not exist. Check the path.")
    rows_or_files, split = hub.open_dataset(origin.source, origin.subset, origin.split)
    if isinstance(rows_or_files, list):
        return rows_or_files, split, []
    records = [
        record._replace(place=f"{name}, {record.place}")
        for name, file in rows_or_files.items()
        for record in read_rows(file, roles_in, encoding=origin.encoding)
    ]
    return records, split, [f"Files read: {', '.join(rows_or_files)[:300]}."]


def _tidy(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = printable(value.replace("\r\n", "\n").replace("\xa0", " "))
    return text.rstrip() if LOST_BACKSLASH.match(text) else text.strip()


def _problem_text(cell: Any) -> str:
    text = problem_text(cell)
    if isinstance(cell, list) and sum(turn.get("role") == "user" for turn in cell) > 1:
        raise InputError("the problem is a chat of several turns. Give each problem as one text")
    return str(_tidy(text))


def checked(item: Item) -> Item:
    """Raises InputError with the fault. A gold that is given must equal itself."""
    if not item.family and item.gold is not None and item.gold != "":
        try:
            item = replace(item, gold=gold_text(item.gold, item.text))
        except UNREADABLE as error:
            raise InputError(f"the gold {item.truth[:60]!r} cannot be read: {error}") from None
    if (verdict := item.grade("")).fault:
        raise InputError(f"{item.truth[:60]!r}: {verdict.reason}" if item.gold else verdict.reason)
    if not item.family:
        for answer in item.alternatives:
            if not item.grade(rf"\boxed{{{answer}}}").correct:
                raise InputError(f"the gold {item.truth[:60]!r} is not accepted as its own answer")
    return item


def _ids(records: Sequence[Record], column: str | None) -> list[str]:
    cells = [record.fields.get(column or "") for record in records]
    label = "row " if column else ""
    ids = [f"{label}{number}" if cell in (None, "") else str(cell) for number, cell in enumerate(cells, 1)]
    places: dict[str, str] = {}
    for item_id, record in zip(ids, records, strict=True):
        if item_id in places:
            raise InputError(
                f"the id {item_id[:60]!r} is repeated in the column {column!r}, at {places[item_id]} and "
                f"{record.place}. Name another with --id-column, or number the rows with "
                f"--id-column {NO_COLUMN}"
            )
        places[item_id] = record.place
    # An id of ours would pass these problems off as that benchmark's.
    return [f"own/{item_id}" if catalogue.benchmark_of(item_id) else item_id for item_id in ids]


def _remarks(items: Sequence[Item], asked: Grader) -> Iterator[str]:
    texts = Counter(item.text for item in items)
    doubts: dict[str, Callable[[Item], object]] = {
        "HARDMath questions, graded against computed truth": lambda item: item.grader == COMPUTED,
        "Deep problems, graded by their leading term": lambda item: item.grader == LEADING_TERM,
        "Problems of a published set, graded by its own rule": lambda item: (
            not item.family and item.grader != asked
        ),
        "Problems that stand more than once, all kept": lambda item: texts[item.text] > 1,
        **GOLD_DOUBTS,
        "Problems with a control character, as from a single backslash": lambda item: LOST_BACKSLASH.search(
            item.text
        ),
    }
    for doubt, holds in doubts.items():
        if ids := [item.id for item in items if holds(item)]:
            yield f"{doubt}: {len(ids)} (id {', '.join(ids[:5])}{', ...' if ids[5:] else ''})."


def _problems(origin: Origin, records: list[Record], split: str | None, remarks: list[str]) -> OwnProblems:
    rows = [record.fields for record in records]
    if not rows:
        raise InputError("it has no rows. Add problems below the header")
    listing = f"Its columns are: {', '.join(column_names(rows))[:300]}"
    problem, gold, ids = problem_columns(rows, origin.columns)
    if not problem:
        raise InputError(f"it has no column of problems. Name it with --problem-column. {listing}")
    notation, grader = GoldNotation(origin.decimal_comma, origin.gold_lists), exact_within(origin.tolerance)
    items, faults, row_numbers = [], [], []
    for number, (item_id, record) in enumerate(zip(_ids(records, ids), records, strict=True)):
        tags = {name: cell for name, cell in record.fields.items() if name not in (problem, gold, ids)}
        with located(record.place):
            text = _problem_text(record.fields.get(problem))
            item = item_from_cells(
                text, record.fields.get(gold or ""), item_id, tags, record, notation, grader
            )
        if not gold and text and not hardmath_family(text):
            raise InputError(f"it has no column of golds. Name it with --gold-column. {listing}")
        try:
            if not text:
                raise InputError("the problem is empty")
            items.append(checked(item))
            row_numbers.append(number)
        except InputError as error:
            faults.append(f"{record.place}, id {item_id}: {error}" if ids else f"{record.place}: {error}")
    if not items:
        raise InputError(
            f"none of its rows can be scored ({faults[0]}). Fix them, or name the right columns with "
            "--problem-column and --gold-column"
        )
    origin = replace(
        origin, problem_column=problem, gold_column=gold, id_column=ids or NO_COLUMN, split=split
    )
    return OwnProblems(origin, items, faults, [*remarks, *_remarks(items, grader)], row_numbers)


def read_problems(origin: Origin) -> OwnProblems:
    records, split, remarks = records_of(origin)
    spelling: dict[str, str] = {}  # JSON rows may spell one name in several ways
    for place, record in enumerate(records):
        record = record._replace(fields=flattened(record.fields))
        names = [spelling.setdefault(column_key(name), name) for name in record.fields]
        names = names if len(set(names)) == len(names) else list(record.fields)
        records[place] = record._replace(
            fields=dict(zip(names, map(_tidy, record.fields.values()), strict=True))
        )
    with located(origin.source):
        return _problems(origin, records, split, remarks)
