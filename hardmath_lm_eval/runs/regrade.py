"""Grading stored responses again without a model, and the file of verdicts that this leaves."""

import json
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from ..answers import Verdict
from ..answers.peer import math_verify
from ..answers.verdict import GAVE_DECOY, Cause
from ..benchmarks import catalogue
from ..benchmarks.benchmark import item_of
from ..benchmarks.cache import Row
from ..benchmarks.published import published_rule
from ..grading import COMPUTED, EXACT, Item, exact_within, hardmath2_checker, is_deep, make_item
from ..util.errors import InputError
from ..util.parallel import ordered_map, usable_cores
from .attempts import UNGRADED, Attempt, Response, edit_in, seal_of

FORMAT_VERSION = 1
_TOKENS = ("prompt_tokens", "completion_tokens")
COLUMNS: dict[str, type] = {
    "id": str,
    "sample": int,
    "score": float,
    "correct": bool,
    "status": str,
    "answer": str,
    "reason": str,
    "cause": str,
    "parts": dict,
    "math_verify": bool,
    "theirs": float,
    **dict.fromkeys(("gold", "problem", "response", "task", "family", "source", "place", "run"), str),
    **dict.fromkeys(_TOKENS, int),
    "other": dict,
    "seal": str,
    "format_version": int,
}
_BATCH = 400
_TOLERANCE = "graded_with_tolerance"  # among the other columns


def attempt_at(row: Row, response: str, without: Collection[str] = (), maybe_draft: bool = False) -> Attempt:
    """A response to a task's row, graded, with the figures that are reported beside its score."""
    item, extras = item_of(row), catalogue.extras_of(row)
    figures = {name: extra(response, row) for name, extra in extras.items() if name not in without}
    return Attempt(item, item.grade(response, maybe_draft), extras=figures)


def failed_attempt(row: Row, failure: str, without: Collection[str] = ()) -> Attempt:
    attempt = attempt_at(row, "", without)
    reason = f"no answer: the request failed ({failure})"
    return replace(attempt, verdict=replace(attempt.verdict, reason=reason, cause=Cause.REQUEST_FAILED))


def _graded(response: Response, with_peer: bool) -> Attempt:
    attempt, text = response
    item = attempt.item
    extras: dict[str, float | None] = {}
    if with_peer and not item.family:
        extras["math_verify"] = math_verify(text, item.truth)
    extras |= {name: score for name, score in attempt.extras.items() if name == "theirs"}
    keeps_reason = attempt.verdict.cause is Cause.REQUEST_FAILED
    verdict = attempt.verdict if keeps_reason else item.grade(text, attempt.is_maybe_draft)
    return replace(attempt, verdict=verdict, extras=extras)


def regrade(responses: Iterable[Response], workers: int = 1, with_peer: bool = False) -> Iterator[Response]:
    """In order, each with today's verdict."""
    waiting: deque[str] = deque()  # so that no text is sent back

    def sent() -> Iterator[Response]:
        for response in responses:
            waiting.append(response.text)
            yield response

    attempts = ordered_map(
        partial(_graded, with_peer=with_peer),
        sent(),
        workers,
        _BATCH,
        weight=lambda response: len(response.text),
    )
    return (Response(attempt, waiting.popleft()) for attempt in attempts)


def with_verdicts(responses: Iterator[Response]) -> Iterator[Attempt]:
    """Those that the file holds; a file of bare responses is graded here."""
    for is_bare, stream in groupby(responses, lambda response: response.attempt.verdict is UNGRADED):
        yield from (response.attempt for response in (regrade(stream, usable_cores()) if is_bare else stream))


def as_row(response: Response) -> dict[str, Any]:
    attempt, item = response.attempt, response.attempt.item
    other = {name: value for name, value in item.tags.items() if name != "family" or not item.family}
    other |= {_TOLERANCE: item.grader.tolerance} if item.grader.tolerance else {}
    other |= {GAVE_DECOY: True} if attempt.verdict.gave_decoy else {}
    row = attempt.verdict.as_dict() | {
        "id": item.id or None,
        "sample": attempt.sample,
        "math_verify": attempt.extras.get("math_verify"),
        "theirs": attempt.extras.get("theirs"),
        "gold": None if item.grader == COMPUTED else item.truth,
        "problem": item.text,
        "response": response.text,
        "task": attempt.task,
        "family": item.family,
        "source": attempt.source,
        "place": attempt.place,
        "run": attempt.run or None,
        **{name: getattr(attempt, name) for name in _TOKENS},
        "other": other | ({"finish_reason": attempt.finish_reason} if attempt.finish_reason else {}),
        "seal": seal_of(attempt.verdict),
        "format_version": FORMAT_VERSION,
    }
    if attempt.verdict.fault:  # so that no mean of the column counts it against the model
        row |= {"score": None, "correct": None}
    return {name: row[name] for name in COLUMNS}


def from_row(stored: Mapping[str, Any]) -> Response:
    """From any format: a CSV has only text, and Parquet has nested values as JSON."""
    if float(stored["format_version"]) > FORMAT_VERSION:
        raise InputError("it was written by a later release. Upgrade hardmath-lm-eval")
    row = dict(stored)
    for name in ("parts", "other"):
        row[name] = json.loads(
            row[name] if isinstance(row[name], str) else json.dumps(row[name], default=float)
        )
    row[GAVE_DECOY] = row["other"].pop(GAVE_DECOY, False)
    row_id, problem = (str(row[name] or "") for name in ("id", "problem"))
    tags = row["other"] | {"family": row["family"]}
    if is_deep(tags) or (row["family"] and hardmath2_checker(problem)):
        item = make_item(problem, row["gold"], row_id, tags)
    elif row["family"]:
        item = Item(row_id, problem, None, COMPUTED, tags)
    else:
        tolerance = row["other"].pop(_TOLERANCE, None)
        grader = exact_within(tolerance) if tolerance else published_rule(problem) or EXACT
        item = Item(row_id, problem, "" if row["gold"] is None else row["gold"], grader, row["other"])
    asked, written = (None if row.get(name) in (None, "") else int(float(row[name])) for name in _TOKENS)
    attempt = Attempt(
        item,
        verdict := Verdict.from_dict(row),
        row["task"] or None,
        int(float(row["sample"])),
        row["other"].get("finish_reason"),
        asked,
        written,
        extras={} if row.get("theirs") in (None, "") else {"theirs": float(row["theirs"])},
        source=row["source"],
        place=row["place"],
        run=str(row.get("run") or ""),
        ruled_by=edit_in(row, verdict),
    )
    return Response(attempt, row["response"] or "")
