"""Two filters for anyone's own lm-eval YAML: find the final answer, and compare it with the gold."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lm_eval.api.filter import Filter

from ..answers import LimitExceeded, Verdict
from ..answers.reading.errors import NoAnswer
from ..answers.reading.extract import final_answer
from ..benchmarks.cache import Row
from ..benchmarks.golds import GoldNotation, gold_column, item_from_cells
from ..benchmarks.own import checked, own_rows
from ..benchmarks.problem_table import problem_column
from ..grading import EXACT, SYMPY, Item, exact_within
from ..runs.logged import logged_verdict
from ..util.errors import InputError
from ..util.log import logger
from ..util.tables.columns import message_text, tags_of
from ..util.tables.finding import column_names
from ..util.tables.records import Record
from .clients.base import Reply
from .evaluator import ending_lm_eval
from .tasks import VerdictFilter, metrics, prepare_other_task

__all__ = ["Boxed", "Equivalent", "metrics"]

NO_ANSWER = "[no answer]"
_METHODS = ("hardmath", "sympy")
_SETTINGS = (
    "In this filter the flags are the settings `gold:`, `problem:`, `gold_lists:` and `decimal_comma:`."
)


class _Extracted(str):
    """An answer that remembers its response, so that the verdict is the one that our own tasks give."""

    response: Reply


def _repeats(texts: str | Sequence[str | None]) -> list[str]:
    """After lm-eval's take_first, a document has one text and not a list."""
    return [texts] if isinstance(texts, str) else ["" if text is None else text for text in texts]


def _extracted(response: str) -> _Extracted:
    try:
        answer = _Extracted(final_answer(response))
    except (NoAnswer, LimitExceeded):
        answer = _Extracted(NO_ANSWER)
    answer.response = Reply.known(response)
    return answer


def _as_response(text: str) -> Reply:
    """What reaches `Equivalent` is a response, or an answer that some filter has taken from one."""
    if isinstance(text, _Extracted):
        return text.response
    boxed = rf"\boxed{{{text}}}"
    if _extracted(text) == NO_ANSWER and "boxed" not in text and text != "[invalid]":
        with suppress(NoAnswer, LimitExceeded):
            if "\n" not in text.strip() and final_answer(boxed) == text.strip():
                return Reply.known(boxed)
    return Reply.known(text)


class Boxed(Filter):  # type: ignore[misc]
    """Each response's final answer, as our graders find it."""

    def apply(self, resps: Iterable[Any], docs: Iterable[Row]) -> list[list[str]]:
        prepare_other_task()
        return [list(map(_extracted, _repeats(texts))) for texts in resps]


class Equivalent(VerdictFilter):
    """Each document's verdicts as JSON text, which `metrics` scores and `hardmath report` reads."""

    def __init__(
        self,
        gold: str | None = None,
        problem: str | None = None,
        method: str = "hardmath",
        tolerance: float | None = None,
        decimal_comma: bool | None = None,
        gold_lists: str | None = None,
    ) -> None:
        self.gold, self.problem, self.method, self.tolerance = gold, problem, method, tolerance
        self.decimal_comma, self.gold_lists = decimal_comma, gold_lists

    def _items(self, docs: Sequence[Row]) -> list[Item]:
        names = column_names(docs)
        if not (gold := gold_column(docs, names, self.gold)):
            raise InputError(f"there is no column of golds among {', '.join(names)}")
        problem = problem_column(docs, [name for name in names if name != gold], self.problem)
        notation, grader = GoldNotation(self.decimal_comma, self.gold_lists), exact_within(self.tolerance)
        items = []
        for doc in docs:
            text = message_text(doc.get(problem or ""), "user")
            tags = tags_of({name: value for name, value in doc.items() if name not in (problem, gold)})
            record = Record("", doc, is_flat=True)  # It may have come from a sheet.
            items.append(item_from_cells(text, doc[gold], "", tags, record, notation, grader))
        return items

    def apply(self, resps: Iterable[Any], docs: Sequence[Row]) -> list[list[str]]:
        prepare_other_task()
        with ending_lm_eval("the filter Equivalent: "):
            if self.method not in _METHODS:
                raise InputError(f"there is no method {self.method!r}. Choose {' or '.join(_METHODS)}.")
            if self.tolerance and self.method == "sympy":
                raise InputError("SymPy's method is exact. Drop `tolerance:` or `method:`.")
            try:
                items = list(map(_with_fault, self._items(docs)))
            except InputError as error:
                raise InputError(f"{str(error).rstrip('.')}. {_SETTINGS}") from None
        rows, logged = own_rows([item for item, _ in items]), []
        for (item, fault), row, texts in zip(items, rows, map(_repeats, resps), strict=True):
            item = replace(item, grader=SYMPY) if self.method == "sympy" and not item.family else item
            verdicts = [
                logged_verdict(
                    item.grade(str(reply), reply.maybe_draft) if fault is None else fault, reply.finish_reason
                )
                for reply in map(_as_response, texts)
            ]
            logged.append([json.dumps([verdicts[0] | {"row": row}, *verdicts[1:]])])
        return logged


def _with_fault(item: Item) -> tuple[Item, Verdict | None]:
    """The checked item, with the verdict for every response if its gold is faulty."""
    try:
        return checked(item), None
    except InputError as error:
        logger.warning("Left out of the score: %s", error)
        return Item("", item.text, "", EXACT, item.tags), Verdict.faulty_gold(str(error))
