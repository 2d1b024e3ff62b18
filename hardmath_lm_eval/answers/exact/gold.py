"""The gold as text: from a number, from LaTeX, or from a whole worked solution."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real

from ..latex.limits import Unreadable
from ..reading import statement
from ..reading.boxed import boxes
from ..reading.extract import boxes_by_part, final_answer
from ..reading.stated import hashed_answer

Gold = str | int | float | Fraction | Decimal

_ASIDE = re.compile(r"\n\s*(?:Note|Remark)s?\b")
_DELIMITED = re.compile(r"\$\$([^$]*)\$\$|\$([^$]*)\$")
_MONTH = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_NO_GOLD = re.compile(
    rf"""nan|null|NULL|NA|<NA>|(?i:n/a|tbd|todo|see\ (?:the\ )?solution)|[-?.—–]+|\#[A-Z/0]+[!?]?
        |(?P<date>(?:\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.](?:19|20)\d\d)(?:[\ T][\d:]+)?
            |\d\d?-(?:{_MONTH})(?:-\d+)?|(?:{_MONTH})-\d\d)""",
    re.VERBOSE,
)
_LISTED = re.compile(r"""\s*\[(['"])((?:(?!\1).)+)\1\]\s*""")  # a list of one text, as Python prints it
_PART = re.compile(r"(?<![\w)])\([a-h]\)(?=[ }:]+[^ ,}])")


def _unescaped(text: str) -> str:
    """Python doubles every backslash when it prints a list; a person who types one does not."""
    return text if "\\" in text.replace("\\\\", "") else text.replace("\\\\", "\\")


def parts_in(gold: str) -> int:
    """How many parts (a), (b) and so on a gold's text has."""
    return max(1, len(_PART.findall(gold))) if "(b)" in gold else 1


def gold_text(gold: Gold, problem: str = "") -> str:
    """Raises Unreadable, NoAnswer or LimitExceeded."""
    if isinstance(gold, str):
        if gold.isdigit():
            return gold
        if "[" in gold and (listed := _LISTED.fullmatch(gold)):
            return gold_text(_unescaped(listed[2]), problem)
        if "####" in gold and "boxed" not in gold and (closing := hashed_answer(gold)):
            return gold_text(closing, problem)
        if "boxed" in gold or "\\fbox" in gold or "answer is" in gold:
            return gold_of_solution(gold, problem)
        text = gold.strip()
        if text[:1] == "$" and (delimited := _DELIMITED.fullmatch(text)):
            text = (delimited[1] or delimited[2] or "").strip()
        if not text:
            raise Unreadable("it is empty")
        if damaged := _NO_GOLD.fullmatch(text):
            raise Unreadable(
                "it looks like a date, as a spreadsheet makes of 1/2"
                if damaged["date"]
                else "it stands for a missing value"
            )
        return text
    if getattr(gold, "ndim", None) == 0 and not isinstance(gold, Real):  # an array of no dimensions
        return gold_text(gold.item(), problem)  # type: ignore[union-attr]
    if isinstance(gold, Iterable) and not isinstance(gold, bytes | Mapping) and len(items := list(gold)) == 1:
        return gold_text(items[0], problem)
    if isinstance(gold, bool | Fraction):
        return str(gold)
    if isinstance(gold, Integral):
        return format(Decimal(int(gold)), "f")
    if gold is None or (isinstance(gold, Real | Decimal) and gold != gold):
        raise Unreadable("it is missing")
    if not isinstance(gold, Real | Decimal):
        raise Unreadable(f"it is a {type(gold).__name__}, not text or a number")
    return str(Decimal(str(gold))).replace("Infinity", r"\infty")


def gold_of_solution(solution: str, problem: str = "") -> str:
    """A solution's last box, or all of its boxes where the problem asks for a list."""
    body = _ASIDE.split(solution)[0]
    if "boxed" in body:  # a closing note may box other values
        solution = body
    if "b)" in solution and (parts := boxes_by_part(solution)):
        return ", ".join(
            rf"\text{{({letter}) }}{part}" for letter, part in zip("abcdefgh", parts, strict=False)
        )
    if statement.ASKS_LIST.search(problem):
        contents = list(dict.fromkeys(box.content for box in reversed(list(boxes(solution)))))
        if len(contents) > 1 and not any("," in content for content in contents):
            return ", ".join(contents)
    return final_answer(solution, is_gold=True)
