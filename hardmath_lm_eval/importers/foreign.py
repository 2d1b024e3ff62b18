"""Responses from rows that another tool or a person wrote."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..families import UnknownQuestion
from ..grading import Item, make_item
from ..runs.attempts import Attempt, Response
from ..util.errors import InputError
from ..util.tables.columns import (
    USUAL_NAMES,
    column_key,
    flattened,
    gold_cell,
    id_cell,
    message_text,
    tags_of,
)
from ..util.tables.finding import MISSING, cell_at, cell_in, is_working, repeats
from ..util.tables.literals import NESTED, parsed, unprinted
from ..util.tables.reading import Record
from .choices import Choices
from .chosen_columns import ELSEWHERE, ESSENTIAL, ChosenColumns
from .layouts import LAYOUTS, LM_EVAL, Row
from .samples import Sample, finish_reason, for_each, is_reply, samples_in, their_score, without_echo

_PLURALS = ("responses", "completions", "generations", "outputs", "predictions", "samples", "keyedvalue")
_RESPONSES, _GOLDS = (set(map(column_key, USUAL_NAMES[role])) for role in ("response", "gold"))
_TOTAL = re.compile(r"\s*(?:grand )?(?:total|sum|mean|average)s?:?\s*", re.IGNORECASE)
_FULL_CELL = 32_767  # characters, at which Excel and its writers cut a text


def _is_written_out(name: str, head: Sequence[Record]) -> bool:
    """Whether most of a column's cells are lists or objects as text."""
    cells = [cell for record in head if (cell := record.fields.get(name))]
    found = [cell for cell in cells if isinstance(cell, str) and NESTED.match(cell)]
    if not head[0].is_flat and column_key(name) in _RESPONSES and not column_key(name).endswith(_PLURALS):
        # What is neither a chat nor Python's object may be the model's own reply in JSON.
        found = [cell for cell in found if "role" in cell or cell.startswith("{'")]
    return 2 * len(found) > len(cells)


def _is_total(row: Row, problem: str) -> bool:
    """A problem may have the topic "mean"."""
    return any(_TOTAL.fullmatch(str(cell)) for cell in ([problem] if problem else row.values()))


class ForeignRows:
    def __init__(self, head: Sequence[Record], choices: Choices) -> None:
        self.choices = choices
        # A gold such as ['\frac{1}{2}'] is for the grader to read.
        self.verbatim = _GOLDS | set(map(column_key, [choices.gold or "", *(one.gold for one in LAYOUTS)]))
        self.verbatim -= {column_key(choices.response or "")}
        self.known = {name for record in head for name in record.fields}
        self.written_out = {name for name in self.known if _is_written_out(name, head)}
        self.chosen = chosen = ChosenColumns([self._expanded(record) for record in head], choices)
        self.layout, self.columns = chosen.layout, chosen.names
        self.response = response = self.columns["response"] or ""
        self.used = {column_key(self.columns[role] or "") for role in (*ESSENTIAL, "reasoning")}
        self.used |= set(map(column_key, chosen.responses))
        self.has_echoed = False
        self.as_chat = choices.as_chat
        if self.as_chat is None and column_key(response).endswith(_PLURALS):
            self.as_chat = False
        self.holds_lists = column_key(response) in map(column_key, self.written_out)
        self.prompts, self.errors = chosen.present(self.layout.prompt), chosen.present(self.layout.error)
        self.companions = {
            column_key(name) for row in chosen.rows if cell_at(row, response) is not MISSING for name in row
        }

    def _expanded(self, record: Record) -> Row:
        names = record.fields.keys() if record.is_flat else self.written_out
        return record.fields | {
            name: parsed(cell)
            for name in names
            if isinstance(cell := record.fields.get(name), str)
            and NESTED.match(cell)
            and column_key(name) not in self.verbatim
        }

    def _column(self, role: str, record: Record) -> str | None:
        """A field that only some responses have may first show after the rows that settle the columns."""
        if self.columns[role] or getattr(self.choices, role):
            return self.columns[role]
        return next(
            (name for name in USUAL_NAMES[role] if name in record.fields and name not in self.known), None
        )

    def _in_cell(self, name: str, row: Row, record: Record) -> list[Sample]:
        if (cell := cell_at(row, name)) is MISSING:
            usual = _RESPONSES - self.companions
            if other := next((n for n in row if column_key(n) in usual and row[n] and not self.errors), None):
                raise InputError(
                    f"it has {other!r} where other rows have {self.response!r}. Give all one name"
                )
            cell = None
        written = cell_in(record.fields, name) if record.is_flat or self.holds_lists else None
        if isinstance(written, str):
            if len(written) == _FULL_CELL and record.is_flat and not record.delimiter:
                raise InputError(
                    f"its response has the {_FULL_CELL:,} characters at which a spreadsheet cuts a cell. "
                    "Save the responses as JSON lines"
                )
            if isinstance(cell, dict) and not is_reply(cell):  # the model answered in JSON
                cell = written
            elif self.holds_lists and isinstance(cell, str) and cell[:1] == "[" and NESTED.match(cell):
                raise InputError(
                    "its list of responses is cut off, too long or not plain data. Save it as JSON lines"
                )
        return samples_in(cell if self.layout is LM_EVAL else unprinted(cell), self.as_chat)

    def _row(self, record: Record) -> Row:
        row = self._expanded(record)
        return self.layout.prepared(row) if self.layout.prepared else row

    def texts(self, record: Record) -> list[str]:
        return [one.text for one in self._samples(self._row(record), record)]

    def _samples(self, row: Row, record: Record) -> list[Sample]:
        samples = [one for name in self.chosen.responses for one in self._in_cell(name, row, record)]
        if name := self._column("reasoning", record):
            thoughts = cell_in(row, name)
            samples = [
                one._replace(reasoning=thought) if isinstance(thought, str) and thought else one
                for one, thought in zip(samples, for_each(thoughts, len(samples)), strict=True)
            ]
        if name := self._column("finish", record):
            if self.choices.finish and isinstance(cell_in(row, name), bool):
                raise InputError(
                    f"{name!r} is true or false. Give --finish-column one with words such as stop and length"
                )
            samples = [
                one._replace(finish_reason=one.finish_reason or finish_reason(ending))
                for one, ending in zip(samples, for_each(cell_in(row, name), len(samples)), strict=True)
            ]
        if any(cell_in(row, name) for name in self.errors):
            return [one if one.text else one._replace(finish_reason="failed") for one in samples]
        return samples

    def _tags(self, row: Row) -> Row:
        if self.layout.is_open:
            row = flattened(row)
        elif isinstance(more := cell_in(row, self.layout.tags), dict):
            row = more | row
        return tags_of({name: cell for name, cell in row.items() if column_key(name) not in self.used})

    def _require_one_gold(self, row: Row, record: Record) -> None:
        """A row may part from the first ones, or bring a column that they lacked."""
        if not (gold := self.columns["gold"]) or self.choices.gold:
            return
        late = [name for name in record.fields.keys() - self.known if column_key(name) in _GOLDS]
        for other in [*self.chosen.twins, *(name for name in late if not is_working(name, gold, [row]))]:
            if not repeats(other, gold, [row]):
                raise InputError(
                    f"the gold could be the column {gold!r} or {other!r}. Say which with --gold-column"
                )

    def _item(self, row: Row, problem: str, delimiter: str) -> Item:
        row_id, name, tags = id_cell(cell_in(row, self.columns["id"])), self.columns["gold"], self._tags(row)
        if self.choices.golds:
            item = self.choices.golds.item_for(row_id, problem, self.columns["id"] or "")
            if item and item.text:
                return replace(item, id=item.id or row_id, tags={**tags, **item.tags})
            return make_item(
                problem, item.gold if item else "", row_id, {**tags, **(item.tags if item else {})}
            )
        gold = gold_cell(cell_in(row, name), delimiter, self.choices.decimal_comma) if name else None
        try:
            return make_item(problem, gold, row_id, tags)
        except UnknownQuestion:
            raise InputError(
                "there is no gold, and the problem is of no known HARDMath family. Name the column of golds "
                f"with --gold-column, {ELSEWHERE}. {self.chosen.listing}"
            ) from None

    def read(self, record: Record) -> tuple[list[Response], list[Any]]:
        """With the prompts that the row holds, its problem first."""
        row = self._row(record)
        cell = cell_in(row, self.columns["problem"])
        try:
            problem = "" if cell != cell else message_text(cell, "user")
        except (AttributeError, TypeError):
            raise InputError("the problem is neither text nor a chat. See --problem-column") from None
        samples = self._samples(row, record)
        prompts = [problem, *(cell_in(row, name) for name in self.prompts)]
        if self.layout is not LM_EVAL:  # which logs only what was generated
            whole, samples = (
                samples,
                [one._replace(reply=without_echo(one.reply, prompts)) for one in samples],
            )
            self.has_echoed |= samples != whole
        if record.is_flat and not samples[0].text and _is_total(row, problem):
            item = make_item(problem, "")  # a sheet's row of totals must not count against the model
        else:
            self._require_one_gold(row, record)
            item = self._item(row, problem, record.delimiter)
        scores = map(their_score, for_each(cell_in(row, self.columns["score"]), len(samples)))
        epoch = id_cell(cell_in(row, self.layout.epoch))
        before = (int(epoch) - 1) * len(samples) if epoch.isdecimal() else 0
        found = [
            Response(
                Attempt(
                    item,
                    sample=number,
                    finish_reason=one.finish_reason,
                    extras={} if score is None else {"theirs": score},
                ),
                one.text,
            )
            for number, (one, score) in enumerate(zip(samples, scores, strict=True), before)
        ]
        return found, prompts
