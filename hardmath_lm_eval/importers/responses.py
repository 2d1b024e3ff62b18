"""Responses with their problems from any file: a log of ours, our verdicts, or another tool's rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from ..answers.reading import traces
from ..answers.verdict import Cause
from ..benchmarks.published import exact_rule
from ..grading import COMPUTED, exact_within
from ..runs import regrade
from ..runs.attempts import UNGRADED, Response
from ..runs.logged import filtered_attempts
from ..util.errors import InputError
from ..util.tables.columns import counting
from ..util.tables.finding import cell_at, located
from ..util.tables.reading import Record, read_rows
from ..util.tables.shards import name_of, plain_name
from .choices import AS_NAMED, Choices
from .foreign import ForeignRows
from .layouts import LM_EVAL, VERDICTS, header_names
from .samples import samples_in

STAMP = r"\d{4}-\d\d-\d\dT[\d.-]+"  # in the names of lm-eval's files
LOG = re.compile(rf"samples_(.+)_({STAMP})\.jsonl")
MALFORMED = (ValueError, LookupError, TypeError, AttributeError)  # what data of another shape raises
_ENDING = ("finish_reason", "prompt_tokens", "completion_tokens")
_VERDICT_MARKS = set(VERDICTS.marks.split())
_HEAD_ROWS, _HEAD_SIZE = 100, 10_000_000  # the most that is held while the columns are chosen
_SHOWN = 70  # characters


class Reading(NamedTuple):
    """How a file is read, for the user to check."""

    source: str
    layout: str
    first_row: str
    is_foreign: bool

    def __str__(self) -> str:
        return f"{self.source}\n  {self.layout}\n{self.first_row}".rstrip()


def _is_log(record: Record) -> bool:
    return "resps" in record.fields and isinstance(record.fields.get("doc"), dict)


class Reader:
    """One file's rows. The first settles which of lm-eval's filters is read."""

    def __init__(self, path: Path, choices: Choices, pipeline: str | None = None) -> None:
        self.choices, self.pipeline = choices, pipeline
        rows = read_rows(
            path, counting(header_names(choices.columns)), choices.part, choices.encoding_of(path)
        )
        self.rest = filter(self._is_wanted, rows)
        self.head: list[Record] = []
        size = 0
        for record in self.rest:
            self.head.append(record)
            size += len(str(record.fields))
            if len(self.head) == _HEAD_ROWS or size > _HEAD_SIZE or self.is_ours(record):
                break

    def _is_wanted(self, record: Record) -> bool:
        if not _is_log(record):
            return True
        self.pipeline = self.pipeline or record.fields.get("filter")
        return record.fields.get("filter") == self.pipeline  # lm-eval logs a row for each filter

    @cached_property
    def foreign(self) -> ForeignRows:
        return ForeignRows(self.head, self.choices)

    def is_ours(self, record: Record) -> bool:
        try:
            return bool(self._stored(record))
        except (InputError, *MALFORMED):  # reading names the damage
            return True

    def _stored(self, record: Record) -> list[Response]:
        """With the verdicts that we gave; none if the row is another tool's."""
        line = record.fields
        if self.choices.names_columns:
            return []
        if not _is_log(record):
            return [regrade.from_row(line)] if line.keys() >= _VERDICT_MARKS else []
        if not (stored := filtered_attempts(line["doc"], (line.get("filtered_resps") or [None])[0])[0]):
            return []
        if not stored[0].item.id:
            item = replace(stored[0].item, id=str(line["doc_id"]))
            stored = [replace(attempt, item=item) for attempt in stored]
        if (won := line.get(vote := f"maj@{len(stored)}")) in (0, 1):  # counting it again would be slow
            stored[0] = replace(stored[0], extras={**stored[0].extras, vote: float(won)})
        return [
            Response(attempt, sample.text)
            for attempt, sample in zip(stored, samples_in(line["resps"], True), strict=False)
        ]

    def read(self, record: Record) -> tuple[list[Response], list[Any]]:
        """With the row's prompts, its problem first."""
        if responses := self._stored(record):
            prompts = [responses[0].attempt.item.text, cell_at(record.fields, "arguments.gen_args_0.arg_0")]
        else:
            try:
                responses, prompts = self.foreign.read(record)
            except InputError:
                raise
            except MALFORMED as error:
                raise InputError(
                    f"its layout is not recognised ({str(error)[:80]}). Name the response's text with "
                    "--response-column, writing a.b for a nested column"
                ) from None
        if _is_log(record) and (endings := record.fields.get("generations")):
            responses = [
                Response(replace(attempt, **{name: ending.get(name) for name in _ENDING}), text)
                for (attempt, text), ending in zip(responses, endings[: len(responses)], strict=True)
            ]
        return responses, prompts

    def description(self) -> str:
        first = self.head[0]
        named = "" if self.pipeline in (None, "none") else f", filter {self.pipeline!r}"
        if self.is_ours(first):
            layout = f"{LM_EVAL.name} with our verdicts" if _is_log(first) else VERDICTS.name
            return f"Layout: {layout}{named}."
        description = f"Layout: {self.foreign.layout.name}{named}. {self.foreign.columns.description()}"
        if self.foreign.has_echoed:
            description += " A response that starts with its prompt is read from the prompt's end."
        return description


def _short(text: str) -> str:
    return repr(text if len(text) <= _SHOWN else f"{text[: _SHOWN // 2]} ... {text[-_SHOWN // 2 :]}")


def _first_row(responses: Sequence[Response], problem: str) -> str:
    """`problem` is the row's own."""
    (attempt, text), item = responses[0], responses[0].attempt.item
    cells = {
        "id": item.id and _short(item.id),
        "problem": problem and _short(problem),
        "problem in --golds": item.text not in ("", problem) and _short(item.text),
        "gold": f"computed, as HARDMath's {item.family}" if item.grader == COMPUTED else _short(item.truth),
        "response" if len(responses) == 1 else f"response 1 of {len(responses)}": _short(text),
        "finish": attempt.finish_reason,
        "their score": str(attempt.extras.get("theirs", "")),
    }
    return "\n".join(["  First row:", *(f"    {name}: {cell}" for name, cell in cells.items() if cell)])


@contextmanager
def _naming(source: str, place: str) -> Iterator[None]:
    try:
        with located(f"{source}, {place}"):
            yield
    except InputError:
        raise
    except MALFORMED as error:
        raise InputError(
            f"{source} is damaged: {place} was edited ({str(error)[:80]}). Restore it."
        ) from None


def restated(response: Response, choices: Choices, prompts: Iterable[Any] = ()) -> Response:
    """With the user's golds and tolerance, and with the trace that the prompts or the user say was opened."""
    (attempt, text), texts = response, [prompt for prompt in prompts if isinstance(prompt, str)]
    if attempt.verdict is UNGRADED and attempt.cut_off:
        is_known = choices.trace_opened is not None or any(map(traces.is_rendered, texts))
        attempt = replace(attempt, maybe_draft=not is_known)
    if choices.golds and attempt.verdict is not UNGRADED:  # Another tool's rows are joined as they are read.
        attempt = replace(attempt, item=choices.golds.corrected(attempt.item))
    if choices.tolerance is not None and not attempt.item.family and attempt.item.gold != "":
        item, tags = attempt.item, {"task": attempt.task, **attempt.item.tags}
        grader = exact_rule(item.text, item.id, tags, exact_within(choices.tolerance))
        attempt = replace(attempt, item=replace(item, grader=grader))
    opening = traces.THINK if choices.trace_opened else next(filter(None, map(traces.opened_by, texts)), "")
    if attempt.verdict.cause is Cause.TRACE_OPEN:
        return Response(attempt, traces.reopened(text, opening or traces.THINK))
    return Response(attempt, text and traces.reopened(text, opening))


def read_responses(
    path: Path,
    choices: Choices = AS_NAMED,
    pipeline: str | None = None,
    *,
    chosen: Callable[[Reading], None] | None = None,
    is_shard: bool = False,
) -> Iterator[Response]:
    """With the verdicts that the file holds, if they are ours. `pipeline` names one of a log's filters."""
    reader, source = Reader(path, choices, pipeline), name_of(path)
    if not reader.head:
        raise InputError(f"{source} has no rows.")
    task = match[1] if (match := LOG.fullmatch(plain_name(path).name)) else None
    for record in chain(reader.head, reader.rest):
        with _naming(source, record.place):
            responses, prompts = reader.read(record)
        if chosen and record is reader.head[0]:
            first_row = _first_row(responses, prompts[0])
            chosen(Reading(source, reader.description(), first_row, not reader.is_ours(record)))
        # A row without an id is known by its place, which each shard has anew.
        place = f"{source}, {record.place}" if is_shard and not task else record.place
        for attempt, text in responses:
            attempt = replace(
                attempt,
                task=attempt.task or task,
                source=attempt.source or source,
                place=attempt.place or place,
            )
            yield restated(Response(attempt, text), choices, prompts)
