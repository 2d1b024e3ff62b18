"""Grading an exact answer: the one path that live runs, regrading and rewards share."""

import re
from dataclasses import replace
from functools import lru_cache

from . import literals, statement, tree, units
from .compare import DIFFERS, Comparison
from .equality import Equality
from .extract import NoAnswer, final_answer
from .gold import Gold, gold_of_solution, gold_text
from .limits import Budget, LimitExceeded, Undefined, Unreadable
from .naming import read_answer
from .tokens import PLAIN, Dialect
from .tree import Node
from .verdict import Verdict

_PLAIN_NUMBER = re.compile(r"(-?)(?:(\d{1,99})|\\d?frac\{(\d{1,99})\}\{([1-9]\d{0,99})\})", re.ASCII)
# Text that cannot be words, a choice, a time or a numeral needs no look for those.
_MAY_BE_LITERAL = re.compile(r"(?<![\\A-Za-z])[^\W\d]|[:_]")
_SCIENTIFIC = re.compile(r"-?\d+e(?:-[3-9]|[-+]\d\d+)")  # but 2e-1 has Euler's number
_RATIO_WORD = re.compile(r"\\text\{\s*to\s*\}| to ")
_METERS = re.compile(r"(?<=[\d}])(?: |\\[, ])m(?=(?:\^\{?\d\}?)?$)")
_GOLD = Dialect(scientific=False)


class _BadGold(ValueError):
    pass


def grade(response: str, gold: Gold, problem: str = "") -> Verdict:
    """Grade a MATH-style response against the gold: LaTeX text, with or without $, or a number.

    The problem's text settles what is ambiguous, such as whether 1,200 is a list.
    """
    if response is not None and not isinstance(response, str):
        raise TypeError(f"The response must be text, not {type(response).__name__}.")
    problem = problem or ""
    answer = None
    try:
        try:
            expected = gold_text(gold, problem)
        except (Unreadable, NoAnswer, LimitExceeded) as error:
            raise _BadGold(error) from error
        try:
            answer = final_answer(response or "")
        except (NoAnswer, LimitExceeded) as error:
            _mismatch("0", expected, problem)  # a faulty gold is reported whatever the response
            return Verdict(0.0, None, f"no answer: {error}")
        reason = _mismatch(answer, expected, problem)
    except _BadGold as error:
        return Verdict(0.0, answer, f"the gold cannot be read ({error}); correct the gold", "gold")
    shown = expected if len(expected) <= 80 else expected[:77] + "..."
    if reason is None:
        return Verdict(1.0, answer, f"equal to the gold, {shown}")
    return Verdict(0.0, answer, f"{reason}; expected {shown}")


def equivalent(first: str, second: str, problem: str = "") -> bool:
    """Whether two answers, each without its response, are the same answer."""
    if first == second:
        return True
    try:
        return not _mismatch(first, second, problem) and not _mismatch(second, first, problem)
    except _BadGold:
        return False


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


@lru_cache(maxsize=64)  # the samples of one problem come together
def read_gold(gold: str, problem: str = "") -> Node:
    if _SCIENTIFIC.fullmatch(gold) and not re.search(r"\be\^|\\ln|\$e\$", problem):
        return read_answer(gold, PLAIN)
    dialect = _GOLD
    if "," in gold and ", " not in gold and statement.ASKS_LIST.search(problem):
        dialect = replace(dialect, thousands=False)
    if "in terms of" in problem:
        dialect = replace(dialect, ordinals=False)
    return read_answer(gold, dialect)


def _plain(text: str) -> str:
    return literals.plain_text(text) if _MAY_BE_LITERAL.search(text) else ""


def _plain_number(text: str) -> tuple[int, int] | None:
    """Most answers are an integer or a fraction, and need no tree: its top and bottom."""
    if not (match := _PLAIN_NUMBER.fullmatch(text)):
        return None
    sign, whole, top, bottom = match.groups()
    return int(sign + (whole or top)), int(bottom or 1)


def _mismatch(answer: str, gold: str, problem: str) -> str | None:
    """Why the answer is not the gold; None if it is. Raises _BadGold."""
    if answer == gold:
        return None
    if (theirs := _plain_number(gold)) and (ours := _plain_number(answer)):
        if ours[0] * theirs[1] != theirs[0] * ours[1]:
            return DIFFERS
    try:
        if plain_gold := _plain(gold):
            spelled = literals.as_mathematics(gold, plain_gold)
            if spelled == gold and (literal := literals.matcher(gold, plain_gold, problem)):
                kind, matches = literal
                return None if _spelled_alike(answer, matches) else f"it is not the gold's {kind}"
            gold = spelled
        wanted = read_gold(gold, problem)
    except (Unreadable, LimitExceeded) as error:
        if "".join(answer.split()) == "".join(gold.split()):
            return None
        raise _BadGold(error) from error
    try:
        if plain := _plain(answer):
            answer = literals.as_mathematics(answer, plain)
            if numeral := literals.numeral(plain):
                if numeral[1] != 10 and not literals.asks_base(numeral[1], problem):
                    return f"it is written in base {numeral[1]}, which the problem does not ask for"
                answer = numeral[0]
        comparison = Comparison(problem, answer, gold, Equality(problem, Budget()))
        return comparison.whole(_read_like(answer, wanted, problem), wanted)
    except Unreadable as error:
        return f"the answer cannot be read as mathematics: {error}"
    except LimitExceeded as error:
        return f"the answer is {error}"
    except Undefined as error:
        _require_value(wanted)
        return f"the answer cannot be compared: {error}"


def _spelled_alike(answer: str, matches: literals.Test) -> bool:
    try:
        return matches(literals.plain_text(answer))
    except LimitExceeded:
        return False


def _require_value(gold: Node) -> None:
    """Blame the gold if it is plain arithmetic with no value, such as 1/0."""
    if all(part.op in ("int", "decimal", "add", "mul", "neg", "inv") for part in tree.walk(gold)):
        try:
            Equality("", Budget()).order(gold, gold)
        except (Undefined, LimitExceeded) as error:
            raise _BadGold(error) from error


def _read_like(answer: str, gold: Node, problem: str) -> Node:
    """Read the answer's commas, its letters e and m, and "to", as the gold and the problem suggest."""
    if gold.op == "ratio":
        answer = _RATIO_WORD.sub(":", answer)
    if _METERS.search(answer) and not tree.variables(gold):
        if gold.op == "unit" or "m" in units.named_in(re.sub(r"\$[^$]*\$", "", problem)):
            answer = _METERS.sub(r"\\text{ m}", answer)
    dialect = _GOLD if "e" in answer and tree.symbol("e") in tree.walk(gold) else PLAIN
    if "," not in answer or gold.op not in ("list", "set", "bracket"):
        return read_answer(answer, dialect)
    apart = read_answer(answer, replace(dialect, thousands=False))
    if len(apart.args) <= len(gold.args) or not re.search(r",\s", answer):
        return apart
    return read_answer(answer, replace(dialect, bracketed_thousands=True))
