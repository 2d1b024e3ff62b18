"""Golds from a task or a second file, for responses that were stored without them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ..benchmarks import catalogue
from ..benchmarks.golds import item_from_cells
from ..benchmarks.problem_table import ProblemColumns, problem_columns, problem_text
from ..grading import Item, exact_within, hardmath_family, make_item
from ..util.errors import InputError
from ..util.tables.columns import USUAL_NAMES, column_key, counting, flattened, id_cell, message_text, tags_of
from ..util.tables.finding import cell_in, column_names, located
from ..util.tables.reading import read_rows
from ..util.tables.records import KEYED
from ..util.tables.shards import shards_of
from .choices import Choices

_START = re.compile(r'(?<![^\s>\]:"])\S')  # after a space, a template's token, a label or a quote
_END = re.compile(r'[ <["]|$|(?<=[.?])[A-Z]')  # an instruction may follow with no space
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:u?u?id|qid|idx|index))$|[a-z]I[dD]$")
_ROW_NUMBERS = ("index", "idx")
_UNCHECKED, _NOT_FOUND = "by id alone", "not found"
_NUMBER = re.compile(r"\d{1,9}")
_TYPESET = str.maketrans("‘’“”", "''\"\"")
# A sentence beside a problem must be an instruction or a label. Any other may change what is asked.
_FRAME = re.compile(
    r"(?i)box|answer|step|reason|solution|solve|problem|question|think|respon|explain|work|math|following"
    r"|please|assistant|user|human|model|system|task|inst|:\s*$|^\W*$"
)
_TOKEN = re.compile(r"<[^<>\s]{1,40}>")
_ANOTHER_PROBLEM = re.compile(r"\b(?:Problem|Question|Q):|\buser\b")
_PREFIX = 24  # characters by which a problem is looked up


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_TYPESET).split())


def _shown(row_id: str, problem: str) -> str:
    cells = {"id": row_id, "problem": problem}
    parts = [f"the {name} {cell[:60]!r}" for name, cell in cells.items() if cell]
    return " and ".join(parts) or "no id and no problem"


def _is_all_that_is_asked(text: str, prompt: str) -> bool:
    """Not an example before the real question, nor a part of a longer one."""
    before, _, after = (_TOKEN.sub(" ", part) for part in prompt.rpartition(text))
    beside = re.split(r"[.?!]\s+(?=\S)", before)[-1], re.split(r"(?<=\w)[.?!]\s", after)[0]
    return all(map(_FRAME.search, beside)) and not _ANOTHER_PROBLEM.search(after)


def with_gold_of(given: Item, row: Item) -> Item:
    tags = {**row.tags, **given.tags}
    if given.text or given.gold == "":
        return replace(given, id=given.id or row.id, text=given.text or row.text, tags=tags)
    return make_item(row.text, given.gold, row.id, tags)


class Golds:
    """Problems by id and by text. A row that two different ones would fit gets neither."""

    def __init__(
        self, description: str, items: Iterable[Item], prompts: Mapping[str, str], id_name: str = "id"
    ) -> None:
        """`prompts` are by id, for rows that hold none. `id_name` is the column of the items' ids."""
        self.description, self.prompts, self.id_key = description, prompts, column_key(id_name)
        self.first_missed = ""
        self.by_id: dict[str, list[Item]] = defaultdict(list)
        self.by_text: dict[str, list[Item]] = defaultdict(list)
        self.by_prefix: dict[str, list[str]] = defaultdict(list)
        self.joined: Counter[str] = Counter()
        self.numbered: tuple[int, int, str] | None = None  # of unchecked ids: least, most, and their column
        # By each column of ids, as MATH-500's own unique_id.
        self.indexes: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
        for item in items:
            for index, key in ((self.by_id, item.id), (self.by_text, _plain(item.text))):
                if key:
                    index[key].append(item)
            for name, cell in item.tags.items():
                if _ID_NAME.search(name) and id_cell(cell):
                    self.indexes[column_key(name)][id_cell(cell)].append(item)
        self.indexes[self.id_key] = self.by_id
        self.prefix = min([_PREFIX, *map(len, self.by_text)])
        for text in self.by_text:
            self.by_prefix[text[: self.prefix]].append(text)

    def _within(self, prompt: str) -> list[str]:
        """The problems that stand whole in a prompt, less those that are only a part of another there."""
        texts = {
            text
            for start in (match.start() for match in _START.finditer(prompt))
            for text in self.by_prefix.get(prompt[start : start + self.prefix], ())
            if prompt.startswith(text, start) and _END.match(prompt, start + len(text))
        }
        return [text for text in texts if not any(text != other and text in other for other in texts)]

    def _index(self, column: str) -> Mapping[str, list[Item]]:
        return self.indexes.get(column_key(column), self.by_id)

    def _with_id(self, row_id: str, column: str) -> list[Item]:
        """An id that is no mere number may stand under any name."""
        indexes = [self._index(column), *([] if row_id.isdecimal() else self.indexes.values())]
        return next((index[row_id] for index in indexes if row_id in index), [])

    def id_columns(self, usual: list[str], free: list[str]) -> list[str]:
        """One whose own name both sides have, as unique_id. A column of row numbers comes last."""
        shared = [name for name in free if column_key(name) in self.indexes.keys() - {"id", *_ROW_NUMBERS}]
        return shared[:1] or [name for name in usual if column_key(name) not in _ROW_NUMBERS] or usual

    def _fitting(self, same_id: list[Item], text: str) -> tuple[str, list[Item]]:
        """Ids are often only row numbers, so one counts only if the texts do not gainsay it."""
        if not text or not self.by_text:
            return _UNCHECKED, same_id
        is_exact = text in self.by_text
        texts = [text] if is_exact else self._within(text)
        if agreed := [item for item in same_id if _plain(item.text) in texts]:
            return "by id and text", agreed
        items = [
            item for known in texts if _is_all_that_is_asked(known, text) for item in self.by_text[known]
        ]
        return "by text" if is_exact else "by text within a prompt", items

    def item_for(self, row_id: str, problem: str, column: str) -> Item | None:
        """`column` holds the id."""
        problem = problem or self.prompts.get(row_id, "")
        way, items = self._fitting(self._with_id(row_id, column), _plain(problem))
        if way == _UNCHECKED and _NUMBER.fullmatch(row_id):
            least, most, _ = self.numbered or (int(row_id), 0, "")
            self.numbered = min(least, int(row_id)), max(most, int(row_id)), column
        if not items and not self.first_missed:
            self.first_missed = _shown(row_id, problem)
        if len({(item.text if item.family else str(item.gold)) for item in items}) > 1:
            raise InputError(
                f"it fits {len(items)} problems of --golds {way}, with different golds. Name a column that "
                "tells them apart with --id-column or --problem-column"
            )
        self.joined[way if items else _NOT_FOUND] += 1
        return items[0] if items else None

    def corrected(self, item: Item) -> Item:
        """One of our own stored problems. It keeps its rule, and its gold unless another is given here."""
        if not (given := self.item_for(item.id, item.text, "id")) or item.family:
            return item
        if item.gold == "" or given.family:
            return with_gold_of(given, item)
        return replace(item, gold=given.gold)

    def _shift(self) -> tuple[str, bool]:
        """How the rows' numbers start one apart from the golds', and whether they end so too."""
        least, most, column = self.numbered or (-1, -1, "")
        numbers = [int(row_id) for row_id in self._index(column) if _NUMBER.fullmatch(row_id)]
        if not numbers or {least, min(numbers)} != {0, 1}:
            return "", False
        low, high = min(numbers), max(numbers)
        shown = f"The rows' ids run from {least} to {most}, and those of --golds from {low} to {high}"
        return shown, most - high == least - low

    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {way}" for way, count in self.joined.items())
        missed = ""
        if self.first_missed:
            missed = f" The first that was not found has {self.first_missed}. Such rows keep their own gold."
        shift = (
            f" {shown}: check that both count from the same number." if (shown := self._shift()[0]) else ""
        )
        return f"Rows joined to golds: {counts}.{missed}{shift}"

    def require_a_match(self) -> None:
        shown, is_shifted = self._shift()
        if is_shifted:
            raise InputError(
                f"{shown}, so each row would get its neighbour's gold. Number both files the same way, or "
                "name another column to join by with --problem-column or --id-column."
            )
        if self.joined.keys() <= {_NOT_FOUND}:
            example = _shown(next(iter(self.by_id), ""), next(iter(self.by_text), ""))
            raise InputError(
                f"No row fits a problem of {self.description}. The first row has {self.first_missed}; the "
                f"first gold has {example}. Name the column to join by with --id-column or --problem-column, "
                "or give a batch's input file with --requests."
            )


def _from_file(path: Path, gold: str | None, choices: Choices) -> tuple[ProblemColumns, list[Item]]:
    """--id-column and --problem-column name the responses' columns, so here they hold only if they fit."""
    usual = (name for role in ProblemColumns._fields for name in USUAL_NAMES[role])
    is_header = counting([*usual, *filter(None, [gold, choices.id])])
    records = list(read_rows(path, is_header, choices.part, choices.encoding_of(path)))
    rows = [flattened(record.fields) for record in records]
    names, exact, items = column_names(rows), exact_within(choices.tolerance), []
    problem, ids = (name if name in names else None for name in (choices.problem, choices.id))
    with located(str(path)):
        columns = problem_columns(rows, ProblemColumns(problem, KEYED if KEYED in names else gold, ids))
        if not columns.problem and not (columns.gold and columns.id):
            raise InputError(
                "--golds needs a column of golds, and one of ids or problems. Name them with --gold-column, "
                "and --id-column or --problem-column"
            )
    for record, row in zip(records, rows, strict=True):
        tags = tags_of({name: cell for name, cell in row.items() if name not in columns})
        text, cell, row_id = (cell_in(row, name) for name in columns)
        with located(f"{path}, {record.place}"):
            text, row_id = problem_text(text), id_cell(row_id)
            if not columns.gold and not hardmath_family(text):
                raise InputError("it has no column of golds. Name it with --gold-column")
            items.append(item_from_cells(text, cell, row_id, tags, record, choices.notation, exact))
    return columns, items


def _prompts(requests: Path, encoding_of: Callable[[Path], str | None]) -> dict[str, str]:
    """By custom_id, from the input files of a batch."""
    prompts: dict[str, str] = {}
    for file in shards_of(requests):
        for place, row, *_ in read_rows(file, lambda cells: "custom_id" in cells, encoding=encoding_of(file)):
            try:
                body, row_id = row.get("params") or row["body"], id_cell(row["custom_id"])
                prompt = message_text(body.get("messages") or body.get("input") or body["prompt"], "user")
            except (LookupError, AttributeError, TypeError):
                raise InputError(
                    f"{file}, {place}: it has no custom_id, or no body with a prompt. Give --requests the "
                    "batch's input file."
                ) from None
            if prompts.setdefault(row_id, prompt) != prompt:
                raise InputError(
                    f"{file}, {place}: the id {row_id[:60]!r} has two prompts. Grade each batch separately."
                )
    return prompts


def open_golds(source: str, gold: str | None, requests: Path | None, choices: Choices) -> Golds:
    """`source` is one of our tasks or benchmarks, or files, whose column of golds `gold` may name."""
    prompts = _prompts(requests, choices.encoding_of) if requests else {}
    if benchmark := catalogue.named(source):
        if gold:
            raise InputError(f"The task {source} has its own golds. Drop --gold-column.")
        tasks = [source] if source in benchmark.tasks else benchmark.tasks
        items = (item for task in tasks for item in catalogue.items_of(task))
        return Golds(f"the task {source}", items, prompts)
    try:
        files = shards_of(Path(source))
    except InputError as error:
        raise InputError(f"--golds takes a file, or a task from `hardmath tasks`. {error}") from None
    tables = [_from_file(file, gold, choices) for file in files]
    shown = "; ".join(dict.fromkeys(str(columns) for columns, _ in tables))
    id_name = next((columns.id for columns, _ in tables if columns.id), "id")
    return Golds(f"{source} ({shown})", (item for _, items in tables for item in items), prompts, id_name)
