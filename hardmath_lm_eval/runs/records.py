"""A run's attempts as they are stored. The texts stay in the journal."""

import datetime
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from ..answers import Verdict
from ..grading import GRADERS, Item
from ..util.errors import InputError
from ..util.spool import Spool
from .attempts import Attempt, edit_in, seal_of
from .folder import interim_lines
from .journal import Journal, TextPlace
from .marker import Marker
from .run import Run, keyed

FORMAT_VERSION = 2  # In format 1, an unfinished run had a file of verdicts, and a finished one no records.
_NO_EXTRAS: Mapping[str, float | None] = {}
Placed = tuple[Attempt, TextPlace]


class Heading(BaseModel):
    """The first line of a finished run's attempts."""

    format_version: int = FORMAT_VERSION
    name: str
    responses: int
    settings: dict[str, Any]
    task_versions: dict[str, str]
    notes: list[str]
    left_out: dict[str, list[str]] = {}
    whole_sizes: dict[str, int] = {}
    date: datetime.date


class AttemptRecord(BaseModel):
    """The verdict's own fields stand beside these."""

    model_config = ConfigDict(extra="allow")

    format_version: int = FORMAT_VERSION
    task: str
    id: str
    sample: int
    problem: str
    gold: Any
    grader: str
    tolerance: float | None
    tags: dict[str, Any]
    finish_reason: str | None
    prompt_tokens: int | None
    completion_tokens: int | None
    extras: dict[str, bool | float | None]
    text: TextPlace


def attempt_line(attempt: Attempt, place: TextPlace) -> str:
    item = attempt.item
    record = {
        "format_version": FORMAT_VERSION,
        "task": attempt.task,
        "id": item.id,
        "sample": attempt.sample,
        **attempt.verdict.as_dict(),
        "seal": seal_of(attempt.verdict),
        "problem": item.text,
        "gold": item.gold,
        "grader": item.grader.name,
        "tolerance": item.grader.tolerance,
        "tags": dict(item.tags),
        "finish_reason": attempt.finish_reason,
        "prompt_tokens": attempt.prompt_tokens,
        "completion_tokens": attempt.completion_tokens,
        "extras": dict(attempt.extras),
        "text": place,
    }
    return json.dumps(record) + "\n"


def run_lines(heading: Heading, attempts: Iterable[Placed]) -> Iterator[str]:
    yield json.dumps(heading.model_dump(mode="json")) + "\n"
    for attempt, place in attempts:
        yield attempt_line(attempt, place)


def _fields(line: bytes, path: Path) -> Any:
    fields = json.loads(line)
    if fields["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later release. Upgrade hardmath-lm-eval.")
    return fields


def _attempts(lines: Iterable[bytes], path: Path) -> Iterator[Placed]:
    item = None
    for line in lines:
        record = AttemptRecord.model_validate(_fields(line, path))
        grader = replace(GRADERS[record.grader], tolerance=record.tolerance)
        stored = Item(record.id, record.problem, record.gold, grader, record.tags)
        item = item if item == stored else stored  # A problem's samples share one.
        assert item is not None
        stored_verdict = record.model_extra or {}
        stored_verdict["reason"] = sys.intern(stored_verdict["reason"])  # Most are repeated.
        attempt = Attempt(
            item,
            verdict := Verdict.from_dict(stored_verdict),
            sys.intern(record.task),
            record.sample,
            record.finish_reason and sys.intern(record.finish_reason),
            record.prompt_tokens,
            record.completion_tokens,
            record.extras or _NO_EXTRAS,
            source=str(path),
            place=item.id,
            ruled_by=edit_in(stored_verdict, verdict),
        )
        yield attempt, record.text


def _run(name: str, path: Path, placed: Iterable[Placed], **about: Any) -> Run:
    journal, places = cache(lambda: Journal(path.parent)), Spool[TextPlace]()

    def without_places() -> Iterator[Attempt]:
        for number, (attempt, place) in enumerate(placed):
            places[number] = place
            yield attempt

    return Run(name, path, keyed(without_places()), lambda: map(journal().text_at, places), **about)


def finished_run(path: Path) -> Run:
    with path.open("rb") as lines:
        heading = Heading.model_validate(_fields(lines.readline(), path))
        about = heading.model_dump(exclude={"format_version", "name", "responses"})
        run = _run(heading.name, path, _attempts(lines, path), **about)
    if len(run.attempts) != heading.responses:
        raise ValueError(f"it has {len(run.attempts)} of {heading.responses} responses")
    return run


def unfinished_run(path: Path, marker: Marker) -> Run:
    """From the whole lines so far. Of a response that was graded again, only the later verdict counts."""
    latest = {
        (attempt.task, attempt.item.id, attempt.item.text, attempt.sample): (attempt, place)
        for attempt, place in _attempts(interim_lines(path.parent), path)
    }
    return _run(marker.name or "", path, latest.values())
