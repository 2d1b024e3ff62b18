"""Grading an exact answer: the one path that live runs, regrading and rewards share."""

from decimal import Decimal
from fractions import Fraction
from itertools import permutations
from numbers import Real

from ...util.errors import InputError
from ..latex import si
from ..latex.limits import LimitExceeded, Unreadable
from ..latex.unit_names import UNITS
from ..reading import sentences, traces
from ..reading.errors import NoAnswer
from ..reading.extract import Answer, select
from ..reading.stance import Link
from ..reading.wanted import Wanted
from ..verdict import UNDECIDED, Cause, Verdict, cause_of
from . import units
from .gold import Gold, gold_of_solution, gold_text
from .matching import EXACTLY, BadGold, mismatch, plain_number
from .mismatch import Mismatch

_ROUNDING = Fraction(1, 50)  # relative; two figures are within it of most values


def grade(
    response: str,
    gold: Gold,
    problem: str = "",
    tolerance: float | None = None,
    *,
    trace_opened: bool = False,
) -> Verdict:
    """Grade a MATH-style response against the gold: LaTeX text, with or without $, or a number.

    The problem's text settles what is ambiguous, such as whether 1,200 is a list. `tolerance` is relative,
    for rounded golds. `trace_opened` says that the prompt opened a reasoning trace, which must then be
    closed.
    """
    if response is not None and not isinstance(response, str):
        raise TypeError(f"The response must be text, not {type(response).__name__}.")
    response = traces.reopened(response or "", traces.THINK if trace_opened else "")
    problem = problem or ""
    slack = EXACTLY if tolerance is None else checked_tolerance(tolerance)
    answer = None
    try:
        try:
            expected = gold_text(gold, problem)
        except (Unreadable, NoAnswer, LimitExceeded) as error:
            raise BadGold(error) from error
        try:
            given = select(response, Wanted(problem))
        except (NoAnswer, LimitExceeded) as error:
            mismatch("0", expected, problem)  # a faulty gold is reported whatever the response
            return Verdict(0.0, None, f"no answer: {error}", cause=cause_of(error))
        answer = _text_of(given, problem)
        flaw = mismatch(answer, expected, problem, slack) or _unit_conflict(
            given.unit, answer, expected, problem
        )
        if _is_unsettled(given, not flaw, expected, problem, slack):
            reason = f"it also states {given.last_word[:40]}, and may not stand by its answer"
            flaw = Mismatch(reason, Cause.UNSETTLED)
    except BadGold as error:
        return Verdict.faulty_gold(f"the gold cannot be read ({error}); correct the gold", answer)
    shown = expected if len(expected) <= 80 else expected[:77] + "..."
    if flaw:
        return Verdict(0.0, answer, f"{flaw.reason}; expected {shown}", cause=flaw.cause)
    reason = f"within {tolerance:g} of the gold, {shown}" if slack else f"equal to the gold, {shown}"
    return Verdict(1.0, answer, reason, cause=Cause.EQUAL)


def checked_tolerance(tolerance: float) -> Fraction:
    if isinstance(tolerance, bool) or not isinstance(tolerance, Real | Decimal) or not 0 <= tolerance < 1:
        raise InputError(
            f"The tolerance must be at least 0 and below 1, such as 0.01 for 1%, not {tolerance!r}."
        )
    return Fraction(str(tolerance))


def _text_of(answer: Answer, problem: str) -> str:
    """The answer with each alternative that does more than restate it."""
    text = answer.text
    if others := [other for other in answer.alternatives if _differs(other, text, problem)]:
        return Link.CHOICE.value.join([text, *others])
    return text


def _is_unsettled(answer: Answer, is_right: bool, gold: str, problem: str, slack: Fraction | int) -> bool:
    """Whether the verdict hangs on the choice between the answer and a later value."""
    if not answer.last_word or is_right != bool(mismatch(answer.last_word, gold, problem, slack)):
        return False
    return _differs(answer.last_word, answer.text, problem)


def _differs(other: str, answer: str, problem: str) -> bool:
    """A decimal may be the answer rounded, and what cannot be read is not held against it."""
    slack = _ROUNDING if "." in other + answer else EXACTLY
    try:
        flaws = [
            mismatch(*pair, problem, slack) for pair in permutations((other, _as_value(answer, problem)))
        ]
    except BadGold:
        return False
    return all(flaw and flaw.cause not in UNDECIDED for flaw in flaws)


def _unit_conflict(word: str, answer: str, gold: str, problem: str) -> Mismatch | None:
    """A unit may stand just outside the box, and may conflict no more than one inside it."""
    if not word or not (unit := UNITS.get(si.SYMBOLS.get(word, word))) or not plain_number(answer):
        return None
    flaw = mismatch(rf"{answer}\text{{ {word}}}", gold, problem)
    if flaw and flaw.cause is Cause.UNASKED_UNIT and units.is_asked_in_another(unit, problem):
        return flaw
    return flaw if flaw and flaw.cause is Cause.OTHER_UNIT else None


def equivalent(first: str, second: str, problem: str = "") -> bool:
    """Whether two answers, each without its response, are the same answer."""
    first, second = (
        (_as_value(answer, problem) for answer in (first, second)) if first != second else (first, first)
    )
    try:
        return not mismatch(first, second, problem) and not mismatch(second, first, problem)
    except BadGold:
        return False


def _as_value(answer: str, problem: str) -> str:
    """A sentence cannot stand as a gold, but the value that it ends in can."""
    values = sentences.conclusions(answer, problem) if sentences.is_sentence(answer) else []
    return values[0] if values else answer


def answer_check(problem: str, solution_str: str, ground_truth: Gold, dataset_type: str) -> bool:
    """A drop-in for MATH-Perturb's function.

    For "original" the ground truth is a whole worked solution; for "perturb" it is the answer.
    """
    if dataset_type not in ("original", "perturb"):
        raise ValueError(f'dataset_type must be "original" or "perturb", not {dataset_type!r}.')
    if dataset_type == "original" and isinstance(ground_truth, str):
        try:
            ground_truth = gold_of_solution(ground_truth, problem or "")
        except (NoAnswer, LimitExceeded):
            pass  # a bare answer, or else `grade` finds it unreadable
    return grade(solution_str, ground_truth, problem).correct
