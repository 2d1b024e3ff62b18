"""What a person or a judge settled where rules cannot. Stored verdicts stay the rules' own, and rulings are
laid over them when a run is opened, so they hold for every model and outlast any regrading."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel

from ..answers import Cause, Verdict
from ..benchmarks.sources import text_digest
from ..grading import Item
from ..util.errors import InputError
from .attempts import Attempt, RuledBy
from .run import Run

FORMAT_VERSION = 1
Kind = Literal["answer", "key"]
Mark = Literal["right", "wrong", "undecided"]
_SCORES = {"right": 1.0, "wrong": 0.0}


class Ruling(BaseModel):
    """One answer to one problem, and what was said of it. Without a mark it is still an open question."""

    format_version: int = FORMAT_VERSION
    id: str
    kind: Kind  # If the answer of a `key` is right, it becomes the problem's key.
    problem_digest: str
    problem_id: str
    problem: str
    gold: str
    answer: str
    reason: str
    responses: int  # in the runs that were last reviewed
    mark: Mark | None = None  # a person's
    corrected_key: str | None = None
    judge: str | None = None
    judge_score: float | None = None

    @property
    def key(self) -> str | None:
        return self.corrected_key or (self.answer if (self.kind, self.mark) == ("key", "right") else None)

    @property
    def is_open(self) -> bool:
        return not (self.mark or self.corrected_key) and self.judge_score is None


Rulings = Mapping[str, Ruling]  # by id


def _digest(*parts: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "r" + hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:15]


def _key_of(item: Item) -> str:
    return "" if item.family else item.truth


@lru_cache(maxsize=1024)  # A problem's samples follow each other.
def _problem_digest(text: str, label: str, key: str) -> str:
    return _digest(text_digest(text) if text else label, key)


def problem_digest(attempt: Attempt) -> str:
    """The same in any run and file, and with or without a corrected key."""
    item = (attempt.by_rules or attempt).item
    return _problem_digest(item.text, attempt.label, _key_of(item))


def ruling_id(attempt: Attempt, kind: Kind = "answer") -> str:
    """An answer is ruled on against one key, so under a corrected key it is a new question."""
    return _digest(kind, problem_digest(attempt), _key_of(attempt.item), attempt.verdict.answer or "")


def is_rulable(attempt: Attempt) -> bool:
    """No ruling on an answer can say whether it was only a draft."""
    return attempt.verdict.answer is not None and not (attempt.is_maybe_draft or attempt.verdict.fault)


def _corrected_keys(rulings: Iterable[Ruling]) -> dict[str, str]:
    first: dict[str, Ruling] = {}
    for ruling in rulings:
        if ruling.key and (other := first.setdefault(ruling.problem_digest, ruling)).key != ruling.key:
            raise InputError(
                f"The rows {other.id} and {ruling.id} of the review give {ruling.problem_id} two keys. "
                "In one of them, clear the corrected key and write the mark undecided."
            )
    return {problem: str(ruling.key) for problem, ruling in first.items()}


def _regraded(run: Run, items: Mapping[int, Item]) -> list[Attempt]:
    """The run's attempts, of which those at the given places are graded as answers to these items."""
    attempts = list(run.attempts)
    for place, text in enumerate(run.texts() if items else ()):
        if item := items.get(place):
            old = attempts[place]
            verdict = old.verdict if old.failed else item.grade(text, old.is_maybe_draft)
            attempts[place] = replace(old, item=item, verdict=verdict, ruled_by=None)
    return attempts


def _with_attempts(run: Run, attempts: list[Attempt]) -> Run:
    """A vote that was stored with the rules' verdicts must be counted again."""
    if all(new is old for new, old in zip(attempts, run.attempts, strict=True)):
        return run
    for place, attempt in enumerate(attempts):
        extras = {name: figure for name, figure in attempt.extras.items() if not name.startswith("maj@")}
        if len(extras) < len(attempt.extras):
            attempts[place] = replace(attempt, extras=extras)
    return replace(run, attempts=attempts)


def by_rules_alone(run: Run) -> Run:
    """A verdict that was edited in its file is graded again."""
    edited = {place: attempt.item for place, attempt in enumerate(run.attempts) if attempt.ruled_by}
    return _with_attempts(run, _regraded(run, edited))


def with_corrected_keys(run: Run, rulings: Rulings) -> Run:
    if not (keys := _corrected_keys(rulings.values())):
        return run
    items = {
        place: replace(attempt.item, gold=key)
        for place, attempt in enumerate(run.attempts)
        if not attempt.item.family and (key := keys.get(problem_digest(attempt)))
    }
    attempts = _regraded(run, items)
    for place in items:
        attempts[place] = replace(attempts[place], ruled_by="key", by_rules=run.attempts[place])
    return _with_attempts(run, attempts)


def _ruled(attempt: Attempt, rulings: Rulings) -> Attempt:
    """A person overrules the rules and a judge. A judge settles only what the rules leave undecided."""
    if not is_rulable(attempt) or not (ruling := rulings.get(ruling_id(attempt))):
        return attempt
    old, is_undecided = attempt.verdict, attempt.verdict.status == "undecided"
    by: RuledBy = "person" if ruling.mark else "judge"
    score = _SCORES.get(ruling.mark) if ruling.mark else ruling.judge_score
    if score is None or not (is_undecided or (ruling.mark and (score != old.score or attempt.is_edited))):
        return attempt
    reason = f"a person marked it {ruling.mark}" if ruling.mark else f"the judge {ruling.judge} marked it"
    cause = Cause.EQUAL if score == 1 else Cause.DIFFERS
    verdict = Verdict(score, old.answer, reason, parts=dict.fromkeys(old.parts, score), cause=cause)
    return replace(attempt, verdict=verdict, ruled_by=by, by_rules=attempt.by_rules or attempt)


def with_rulings(run: Run, rulings: Rulings) -> Run:
    if all(ruling.is_open for ruling in rulings.values()):
        return run
    run = with_corrected_keys(run, rulings)
    return _with_attempts(run, [_ruled(attempt, rulings) for attempt in run.attempts])
