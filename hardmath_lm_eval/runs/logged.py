"""Verdicts in lm-eval's log, which holds a problem's verdicts as JSON text."""

import json
from collections.abc import Iterable
from typing import Any

from ..answers import Verdict
from ..answers.verdict import GAVE_DECOY
from ..benchmarks.benchmark import item_of
from .attempts import Attempt, edit_in, seal_of

_VERDICT_FIELDS = {"score", "correct", "status", "answer", "reason", "parts"}
_NO_EXTRAS = _VERDICT_FIELDS | {GAVE_DECOY, "cause", "finish_reason", "seal"}


def logged_verdict(verdict: Verdict, finish_reason: str | None) -> dict[str, Any]:
    """lm-eval's log has no other place for how a response ended."""
    ending = {"finish_reason": finish_reason} if finish_reason else {}
    return verdict.as_dict() | {"seal": seal_of(verdict)} | ending


def logged_verdicts(attempts: Iterable[Attempt]) -> str:
    return json.dumps(
        [
            logged_verdict(attempt.verdict, attempt.finish_reason) | dict(attempt.extras)
            for attempt in attempts
        ]
    )


def filtered_attempts(row: dict[str, Any], filtered: Any) -> tuple[list[Attempt], dict[str, Any]]:
    """What our filters made of one row's repeats, and the row as they read it. Another filter gives none."""
    try:
        verdicts = json.loads(filtered[0] if isinstance(filtered, list) else filtered)
        if not verdicts or not all(verdict.keys() >= _VERDICT_FIELDS for verdict in verdicts):
            return [], row
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return [], row
    item = item_of(row := verdicts[0].pop("row", row))
    attempts = []
    for number, verdict in enumerate(verdicts):
        extras = {name: value for name, value in verdict.items() if name not in _NO_EXTRAS}
        ending, stored = verdict.get("finish_reason"), Verdict.from_dict(verdict)
        edit = edit_in(verdict, stored)
        attempts.append(
            Attempt(item, stored, sample=number, finish_reason=ending, extras=extras, ruled_by=edit)
        )
    return attempts, row
