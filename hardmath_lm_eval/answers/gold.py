"""The gold as text: from a number, from LaTeX, or from a whole worked solution."""

import re
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real

from . import statement
from .extract import boxes, final_answer
from .limits import Unreadable

Gold = str | int | float | Fraction | Decimal

_ASIDE = re.compile(r"\n\s*(?:Note|Remark)s?\b")
_DELIMITED = re.compile(r"\$\$([^$]*)\$\$|\$([^$]*)\$")


def gold_text(gold: Gold, problem: str = "") -> str:
    """Raises Unreadable, NoAnswer or LimitExceeded."""
    if isinstance(gold, str):
        if "boxed" in gold or "\\fbox" in gold or "answer is" in gold:
            return gold_of_solution(gold, problem)
        text = gold.strip()
        if text[:1] == "$" and (delimited := _DELIMITED.fullmatch(text)):
            text = (delimited[1] or delimited[2] or "").strip()
        if not text:
            raise Unreadable("it is empty")
        return text
    if isinstance(gold, bool | Fraction):
        return str(gold)
    if isinstance(gold, Integral):
        return format(Decimal(int(gold)), "f")
    if not isinstance(gold, Real | Decimal):
        raise Unreadable(f"it is a {type(gold).__name__}, not text or a number")
    return str(Decimal(str(gold))).replace("Infinity", r"\infty")


def gold_of_solution(solution: str, problem: str = "") -> str:
    """A solution's last box, or all of its boxes where the problem asks for a list."""
    body = _ASIDE.split(solution)[0]
    if "boxed" in body:  # a closing note may box other values
        solution = body
    if statement.ASKS_LIST.search(problem):
        found = list(dict.fromkeys(box.content for box in reversed(list(boxes(solution)))))
        if len(found) > 1 and not any("," in content for content in found):
            return ", ".join(found)
    return final_answer(solution)
