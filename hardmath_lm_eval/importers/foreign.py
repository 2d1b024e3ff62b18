"""Responses from rows that another tool or a person wrote."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

from ..benchmarks.benchmark import item_of
from ..benchmarks.golds import item_from_cells
from ..benchmarks.problem_table import problem_text
from ..families import UnknownQuestion
from ..grading import Item, exact_within, make_item
from ..runs.attempts import Attempt, Response
from ..util.errors import InputError
from ..util.tables.columns import column_key, flattened, id_cell, tags_of
from ..util.tables.finding import cell_in
from ..util.tables.literals import NESTED, parsed
from ..util.tables.records import Record
from .choices import Choices
from .chosen_columns import ELSEWHERE, ROLE_OF, ChosenColumns
from .joining import with_gold_of
from .layouts import LAYOUTS, LM_EVAL, NoResponses, Row
from .samples import Sample, finish_reason, for_each, is_reply, samples_in, their_score, without_echo

_PLURALS = ("responses", "completions", "generations", "outputs", "predictions", "samples", "keyedvalue")
_TOTAL = re.compile(r"(?i)\s*(?:grand )?(?:total|(?P<also_a_topic>sum|mean|average))s?:?\s*")
_PRINTED_LIST = re.compile(r"""\[(?:\[|\{'|array\(|['"].*['"]\]\Z)|\{'""", re.DOTALL)
_UNREAD_LIST = "is cut off, too long, printed by NumPy or not plain data. Save the rows as JSON lines"
_FULL_CELL = 32_767  # characters, at which Excel and its writers cut a text


def _is_plural(name: str) -> bool:
    return column_key(name).endswith(_PLURALS)


class ForeignRows:
    def __init__(self, head: Sequence[Record], choices: Choices) -> None:
        self.head, self.choices = head, choices
        # A gold such as ['\frac{1}{2}'] has a reader of its own.
        self.golds = {key for key, role in ROLE_OF.items() if role == "gold"}
        self.golds |= set(map(column_key, [choices.gold or "", *(layout.gold for layout in LAYOUTS)]))
        self.golds -= {column_key(choices.response or "")}
        rows = list(map(self._expanded, head))
        try:
            self.columns = columns = ChosenColumns(rows, choices)
        except NoResponses:
            for name, cell in rows[0].items():
                if head[0].is_flat and isinstance(cell, str) and cell.startswith(("[{'", "{'")):
                    raise InputError(f"the list or object in {name!r} {_UNREAD_LIST}") from None
            raise
        self.layout, self.exact = columns.layout, exact_within(choices.tolerance)
        self.notation = replace(choices.notation, lists=choices.notation.lists or self.layout.gold_lists)
        self.prompts, self.errors = columns.present(self.layout.prompt), columns.present(self.layout.error)
        self.has_echoed = False

    @cached_property
    def _without_golds(self) -> "ForeignRows":
        """For the rows that --golds lacks, since it may correct only a few keys."""
        return ForeignRows(self.head, replace(self.choices, golds=None))

    def _expanded(self, record: Record) -> Row:
        """The row, with each list or object that was saved as text read back."""
        return record.fields | {
            name: parsed(cell)
            for name, cell in record.fields.items()
            if isinstance(cell, str) and NESTED.match(cell) and column_key(name) not in self.golds
        }

    def row(self, record: Record) -> Row:
        row = self._expanded(record)
        row = self.layout.prepared(row) if self.layout.prepared else row
        self.columns.add_late_columns(row)
        return row

    def _in_cell(self, name: str, row: Row, record: Record) -> list[Sample]:
        cell, written = cell_in(row, name), cell_in(record.fields, name)
        if isinstance(written, str):
            if len(written) == _FULL_CELL and record.is_flat and not record.delimiter:
                raise InputError(
                    f"its response has exactly {_FULL_CELL:,} characters, so a spreadsheet has probably cut "
                    "it off. Save the responses as JSON lines"
                )
            may_be_list = record.is_flat or _is_plural(name) or not self.layout.is_open
            if isinstance(cell, str):
                if may_be_list and NESTED.match(cell) and (_is_plural(name) or _PRINTED_LIST.match(cell)):
                    raise InputError(f"its list of responses {_UNREAD_LIST}")
            elif isinstance(cell, dict) and not is_reply(cell):  # the model answered in JSON
                cell = written
            elif not may_be_list and "role" not in written and not written.startswith("{'"):  # likewise
                cell = written
        as_chat = False if self.choices.as_chat is None and _is_plural(name) else self.choices.as_chat
        return samples_in(cell, as_chat)

    def _samples(self, row: Row, record: Record) -> list[Sample]:
        names = self.columns.responses_in(row)
        samples = [sample for name in names for sample in self._in_cell(name, row, record)]
        if thoughts := self.columns.cell("reasoning", row):
            samples = [
                sample._replace(reasoning=thought) if isinstance(thought, str) and thought else sample
                for sample, thought in zip(samples, for_each(thoughts, len(samples)), strict=True)
            ]
        if (endings := self.columns.cell("finish", row)) is not None:
            if self.choices.finish and isinstance(endings, bool):
                raise InputError(
                    f"{self.choices.finish!r} is true or false. Give --finish-column a column with words "
                    "such as stop and length"
                )
            samples = [
                sample._replace(finish_reason=sample.finish_reason or finish_reason(ending))
                for sample, ending in zip(samples, for_each(endings, len(samples)), strict=True)
            ]
        if any(cell_in(row, name) for name in self.errors):
            return [sample if sample.text else sample._replace(finish_reason="failed") for sample in samples]
        return samples

    def _is_total(self, row: Row, problem: str) -> bool:
        """Whether a sheet's label for totals stands in the place of the problem, or of its id or gold."""
        cells = [problem] if problem else [self.columns.cell(role, row) for role in ("id", "gold")]
        labels = filter(None, (_TOTAL.fullmatch(str(cell)) for cell in cells))
        return any(self.columns.by_role["problem"] or not label["also_a_topic"] for label in labels)

    def _tags(self, row: Row, gold: str | None) -> Row:
        by_role = self.columns.by_role
        used = [
            gold or "",
            *by_role["response"],
            *by_role["problem"][:1],
            *by_role["id"],
            *by_role["reasoning"],
        ]
        keys = set(map(column_key, chain(used, *self.columns.samples.values())))
        if self.layout.is_open:
            row = flattened(row)
        elif isinstance(more := cell_in(row, self.layout.tags), dict):
            row = more | row
        return tags_of({name: cell for name, cell in row.items() if column_key(name) not in keys})

    def _item(self, row: Row, record: Record, problem: str, response: str) -> Item:
        if not self.choices.names_columns and (ours := cell_in(row, self.layout.our_row)):
            logged = item_of(json.loads(ours))
            names = {name: cell_in(row, f"{self.layout.tags}.{name}") for name in ("task", "model")}
            return replace(logged, tags={**logged.tags, **names})
        row_id, gold = id_cell(self.columns.cell("id", row)), self.columns.gold_in(row)
        tags = self._tags(row, gold)
        if gold:
            self.columns.require_true_gold(gold, row, response)
            return item_from_cells(
                problem, cell_in(row, gold), row_id, tags, record, self.notation, self.exact
            )
        self.columns.require_golds()
        if self.choices.golds:
            item = self.choices.golds.item_for(row_id, problem, next(iter(self.columns.by_role["id"]), ""))
            if item:
                return with_gold_of(item, Item(row_id, problem, "", self.exact, tags))
            with suppress(InputError):  # It may have no gold of its own.
                return self._without_golds._item(row, record, problem, response)
            return make_item(problem, "", row_id, tags)
        try:
            return make_item(problem, None, row_id, tags)
        except UnknownQuestion:
            raise InputError(
                "there is no gold, and the problem belongs to no known HARDMath family. Name the column of "
                f"golds with --gold-column, {ELSEWHERE}. {self.columns.listing}"
            ) from None

    def read(self, record: Record) -> tuple[list[Response], list[Any]]:
        """The row's responses, and the prompts that it holds, its problem first."""
        row = self.row(record)
        problem = problem_text(self.columns.cell("problem", row))
        samples = self._samples(row, record)
        prompts = [problem, *(cell_in(row, name) for name in self.prompts)]
        if self.layout is not LM_EVAL:  # which logs only what was generated
            trimmed = [sample._replace(reply=without_echo(sample.reply, prompts)) for sample in samples]
            self.has_echoed |= trimmed != samples
            samples = trimmed
        if record.is_flat and not samples[0].text and self._is_total(row, problem):
            item = make_item(problem, "")  # a sheet's row of totals must not count against the model
        else:
            item = self._item(row, record, problem, samples[0].text)
        theirs = self.columns.cell("score", row)
        scores = list(map(their_score, for_each(theirs, len(samples))))
        if samples[1:] and their_score(theirs) is not None:
            self.columns.no_verdicts[self.columns.by_role["score"][0]] = "it has no verdict for each response"
        epoch = id_cell(cell_in(row, self.layout.epoch))
        before = (int(epoch) - 1) * len(samples) if epoch.isdecimal() else 0
        responses = []
        for number, (sample, score) in enumerate(zip(samples, scores, strict=True), before):
            extras = {} if score is None else {"theirs": score}
            attempt = Attempt(item, sample=number, finish_reason=sample.finish_reason, extras=extras)
            responses.append(Response(attempt, sample.text))
        return responses, prompts
