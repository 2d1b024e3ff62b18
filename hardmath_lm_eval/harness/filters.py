"""Two filters for anyone's own lm-eval YAML: find the final answer, and compare it with the gold."""

import json
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lm_eval.api.filter import Filter

from ..answers import LimitExceeded, Verdict
from ..answers.reading.extract import NoAnswer, final_answer
from ..benchmarks.cache import Row
from ..benchmarks.own import checked_item, own_rows
from ..grading import EXACT, SYMPY, Grader, Item, exact_within
from ..util.errors import InputError
from ..util.tables.columns import message_text, tags_of
from ..util.tables.finding import find_column
from .tasks import ending_lm_eval, metrics, with_open_traces

__all__ = ["Boxed", "Equivalent", "metrics"]

NO_ANSWER = "[no answer]"
_METHODS = ("hardmath", "sympy")
_logger = logging.getLogger("lm_eval")


class _Extracted(str):
    """An answer that remembers its response, so that the verdict is the one that our own tasks give."""

    response: str


def _repeats(found: str | Sequence[str | None]) -> list[str]:
    """After lm-eval's take_first, a document has one text and not a list."""
    return [found] if isinstance(found, str) else ["" if text is None else text for text in found]


def _extracted(response: str) -> _Extracted:
    try:
        answer = _Extracted(final_answer(response))
    except (NoAnswer, LimitExceeded):
        answer = _Extracted(NO_ANSWER)
    answer.response = response
    return answer


def _as_response(text: str) -> str:
    """What reaches `Equivalent` is a response, or an answer that some filter has taken from one."""
    if isinstance(text, _Extracted):
        return text.response
    boxed = rf"\boxed{{{text}}}"
    if _extracted(text) == NO_ANSWER and "boxed" not in text and text != "[invalid]":
        with suppress(NoAnswer, LimitExceeded):
            if "\n" not in text.strip() and final_answer(boxed) == text.strip():
                return boxed
    return text


class Boxed(Filter):  # type: ignore[misc]
    """Each response's final answer, as our graders find it."""

    def apply(self, resps: Iterable[Any], docs: Iterable[Row]) -> list[list[str]]:
        return [list(map(_extracted, found)) for found in with_open_traces(map(_repeats, resps))]


class Equivalent(Filter):  # type: ignore[misc]
    """Each document's verdicts as JSON text, which `metrics` scores and `hardmath report` reads."""

    def __init__(
        self,
        gold: str | None = None,
        problem: str | None = None,
        method: str = "hardmath",
        tolerance: float | None = None,
    ) -> None:
        self.gold, self.problem, self.method, self.tolerance = gold, problem, method, tolerance

    def apply(self, resps: Iterable[Any], docs: Sequence[Row]) -> list[list[str]]:
        with ending_lm_eval("the filter Equivalent: "):
            if self.method not in _METHODS:
                raise InputError(f"there is no method {self.method!r}. Choose {' or '.join(_METHODS)}.")
            if not (gold := find_column("gold", docs, self.gold, "`gold:`")):
                raise InputError(f"there is no column of golds. Give `gold:` one of: {', '.join(docs[0])}.")
            problem = find_column("problem", docs, self.problem, "`problem:`", [gold])
            if self.tolerance and self.method == "sympy":
                raise InputError("SymPy's method is exact. Drop `tolerance:` or `method:`.")
            grader = exact_within(self.tolerance)
        checked = [_item(doc, problem, gold, grader) for doc in docs]
        resps = with_open_traces(map(_repeats, resps))
        logged = []
        for (item, fault), row, found in zip(
            checked, own_rows([item for item, _ in checked]), resps, strict=True
        ):
            item = replace(item, grader=SYMPY) if self.method == "sympy" and not item.family else item
            verdicts = [
                (item.grade(_as_response(text)) if fault is None else fault).as_dict() for text in found
            ]
            logged.append([json.dumps([verdicts[0] | {"row": row}, *verdicts[1:]])])
        return logged


def _item(doc: Row, problem: str | None, gold: str, grader: Grader) -> tuple[Item, Verdict | None]:
    """With the verdict for every response, if the gold is faulty."""
    text = message_text(doc.get(problem or ""), "user")
    tags = tags_of({name: value for name, value in doc.items() if name not in (problem, gold)})
    try:
        return checked_item(text, "" if doc[gold] is None else doc[gold], "", tags, grader), None
    except InputError as error:
        _logger.warning("Left out of the score: %s", error)
        return Item("", text, "", EXACT, tags), Verdict(0.0, None, str(error), "gold")
