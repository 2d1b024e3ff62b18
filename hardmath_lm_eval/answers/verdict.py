"""The result of grading one response."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from .latex.limits import LimitExceeded, Undefined, Unevaluated, Unproven, Unreadable
from .reading.errors import NoAnswer, TraceOpen

Fault = Literal["gold", "question"]
GAVE_DECOY = "gave_decoy"  # a key that is stored only where it is true
_FAULTS: dict[str, Fault] = {"bad_gold": "gold", "ill_posed": "question"}


class Cause(StrEnum):
    """Why a verdict is what it is, for programs. `Verdict.reason` says the same to people."""

    # The answer is right.
    EQUAL = "equal"
    # There is an answer, and it earns less than full marks.
    DIFFERS = "differs"
    OTHER_WORDS = "other_words"  # the gold is a word, a time or a choice, and the answer does not spell it
    OTHER_UNIT = "other_unit"  # its unit conflicts with the gold's
    UNASKED_UNIT = "unasked_unit"  # its unit conflicts with the problem's
    OTHER_FORM = "other_form"  # it is not factored, reduced or solved as the problem asks
    SEVERAL_ANSWERS = "several_answers"  # it offers more than is asked for
    UNEVALUATED = "unevaluated"  # it leaves the problem's work to be done
    DECOY = "decoy"  # it is what the standard method gives for a deep problem
    NO_VALUE = "no_value"  # as 1/0 has none
    # There is an answer, and the rules can neither accept nor refute it.
    UNREADABLE = "unreadable"
    PAST_LIMIT = "past_limit"
    UNPROVEN = "unproven"  # the arithmetic shows neither that it is equal nor that it differs
    ROUNDS_TO_GOLD = "rounds_to_gold"  # the gold is a short decimal, which may have been rounded
    UNSETTLED = "unsettled"  # the reply also states another value
    MAYBE_DRAFT = "maybe_draft"  # it was cut off, and nothing shows whether a trace was open
    # There is no answer.
    NO_FINAL_ANSWER = "no_final_answer"
    TRACE_OPEN = "trace_open"
    REQUEST_FAILED = "request_failed"
    # The problem is to blame.
    FAULTY_GOLD = "faulty_gold"
    ILL_POSED = "ill_posed"


UNDECIDED = {
    Cause.UNREADABLE,
    Cause.PAST_LIMIT,
    Cause.UNPROVEN,
    Cause.ROUNDS_TO_GOLD,
    Cause.UNSETTLED,
    Cause.MAYBE_DRAFT,
}
_ERROR_CAUSES: dict[type, Cause] = {
    TraceOpen: Cause.TRACE_OPEN,
    NoAnswer: Cause.NO_FINAL_ANSWER,
    Unreadable: Cause.UNREADABLE,
    Unevaluated: Cause.UNEVALUATED,
    Undefined: Cause.NO_VALUE,
    LimitExceeded: Cause.PAST_LIMIT,
    Unproven: Cause.UNPROVEN,
}


def cause_of(error: NoAnswer | Unreadable | Undefined | LimitExceeded) -> Cause:
    """The cause that an error's type stands for. The most specific type decides."""
    return next(_ERROR_CAUSES[kind] for kind in type(error).__mro__ if kind in _ERROR_CAUSES)


def _stored_cause(stored: Mapping[str, Any]) -> Cause | None:
    """Verdicts of format 1 have no cause. Two of their reasons had fixed words, which stand for one."""
    if stored.get("cause"):
        return Cause(stored["cause"])
    if stored["reason"].endswith("the reasoning trace is never closed, so the response was cut off"):
        return Cause.TRACE_OPEN
    return Cause.REQUEST_FAILED if stored["reason"].startswith("no answer: the request failed") else None


@dataclass(frozen=True, slots=True)
class Verdict:
    """A score from 0 to 1, the text read as the answer, and the reason for the score.

    `fault` is set when the gold or the question is to blame, so the score says nothing about the
    model. `parts` holds the score in each regime of a HARDMath problem. `gave_decoy` says that the
    answer to a deep problem is the standard method's. `cause` gives the reason to programs; only a verdict
    that was stored without one lacks it.
    """

    score: float
    answer: str | None
    reason: str
    fault: Fault | None = None
    parts: Mapping[str, float] = field(default_factory=dict, hash=False)
    gave_decoy: bool = False
    cause: Cause | None = None

    @property
    def correct(self) -> bool:
        return self.score == 1

    @property
    def status(self) -> str:
        """One of right, partial, wrong, undecided, no_answer, bad_gold and ill_posed."""
        if self.fault:
            return "bad_gold" if self.fault == "gold" else "ill_posed"
        if self.answer is None:
            return "no_answer"
        if self.score:
            return "right" if self.correct else "partial"
        return "undecided" if self.cause in UNDECIDED else "wrong"

    def __bool__(self) -> bool:
        # Without this, `if grade(...)` would accept every answer.
        return self.correct

    @classmethod
    def faulty_gold(cls, reason: str, answer: str | None = None) -> "Verdict":
        return cls(0.0, answer, reason, "gold", cause=Cause.FAULTY_GOLD)

    @classmethod
    def ill_posed(cls, reason: str, answer: str | None = None) -> "Verdict":
        return cls(0.0, answer, reason, "question", cause=Cause.ILL_POSED)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Verdict":
        """Raises ValueError where the score and the status do not agree."""
        status = stored["status"]
        fault = _FAULTS.get(status)
        answer = None if status == "no_answer" or stored["answer"] is None else str(stored["answer"])
        parts = {str(regime): float(part) for regime, part in stored["parts"].items()}
        score = 0.0 if fault else float(stored["score"])
        gave_decoy = stored.get(GAVE_DECOY) is True
        verdict = cls(score, answer, stored["reason"], fault, parts, gave_decoy, _stored_cause(stored))
        if verdict.status != status or not 0 <= verdict.score <= 1 or (verdict.score and answer is None):
            raise ValueError(f"it has the status {status!r} beside the score {verdict.score}")
        return verdict

    def as_dict(self) -> dict[str, Any]:
        return {
            "score": self.score,
            "correct": self.correct,
            "status": self.status,
            "answer": self.answer,
            "reason": self.reason,
            "cause": self.cause and self.cause.value,
            "parts": dict(self.parts),
            **({GAVE_DECOY: True} if self.gave_decoy else {}),
        }
