"""A model's second opinion on our verdicts. It changes no score."""

from collections.abc import Sequence
from typing import Any

from ..answers import LimitExceeded, Unreadable, read
from ..answers.evaluate import Evaluator, is_exact
from ..answers.extract import NoAnswer, final_answer
from ..answers.limits import Budget, Undefined
from ..benchmarks.rubrics import judge_prompt
from ..harness.responder import Ask, Responder

FORMAT_VERSION = 1
COLUMNS: dict[str, type] = {
    **dict.fromkeys(("id", "task", "answer", "reason"), str),
    "sample": int,
    "score": float,
    "judge_score": float,
    "disagrees": bool,
    "judge_reply": str,
    "judge_finish_reason": str,
    "format_version": int,
}
_NOTABLE_GAP = 0.25


def mark_in(reply: str) -> float | None:
    """None unless the reply ends on a number from 0 to 1."""
    try:
        value = Evaluator({}, Budget())(read(final_answer(reply)))
    except (NoAnswer, Unreadable, LimitExceeded, Undefined):
        return None
    return float(value) if is_exact(value) and 0 <= value <= 1 else None


def opinions(graded: Sequence[dict[str, Any]], responder: Responder) -> list[dict[str, Any]]:
    """A row of COLUMNS for each regraded row that has a score."""
    graded = [row for row in graded if row["score"] is not None]
    asks = [
        Ask(
            responder.prompt_for(judge_prompt(row["problem"], row["gold"], row["family"], row["response"])),
            name=row["id"] or row["place"],
        )
        for row in graded
    ]
    rows = []
    for row, reply in zip(graded, responder.respond(asks), strict=True):
        mark = mark_in(reply.text) if reply.finish_reason == "stop" else None
        found = row | {
            "id": row["id"] or row["place"],
            "judge_score": mark,
            "disagrees": mark is not None
            and ((mark == 1) != row["correct"] or abs(mark - row["score"]) >= _NOTABLE_GAP),
            "judge_reply": reply.text,
            "judge_finish_reason": reply.finish_reason,
            "format_version": FORMAT_VERSION,
        }
        rows.append({name: found[name] for name in COLUMNS})
    return rows
