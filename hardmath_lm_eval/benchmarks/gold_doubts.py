"""What spreadsheets do to golds. A number is read back where that is sure, and any other damage is named."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..grading import Item

# Short months as spreadsheets write them in languages with Latin letters, one month a line.
_MONTHS = """jan janv ene gen ian jän sty oca tammi sij led
    feb febr févr fév fev lut şub helmi velj vlj úno
    mar mars märz mrz mär mrt márc maalis ožu bře
    apr avr abr ápr kwi nis huhti tra dub
    may mai mei maj mag máj touko svi kvě
    jun juni juin giu iun jún cze haz kesä lip čvn
    jul juli juil lug iul júl tem heinä srp čvc
    aug août ago agu agt sie ağu elo kol
    sep sept set szept wrz eyl syys ruj zář
    oct okt ott out paź eki loka lis říj
    nov noi kas marras stu
    dec dez dic déc des gru ara joulu pro""".split()
_MONTH = rf"(?:{'|'.join(_MONTHS)})\.?"
_WORD = r"[^\W\d_]{3,9}\.?"
_OTHER_SCRIPT = r"[\u0400-\u1dff][\u0400-\u1dff.]{2,9}|[\u0386-\u03ce]{3,4}"
_DATE = rf"""(?:
      \d\d?[-./]\ ?(?:{_MONTH}|{_OTHER_SCRIPT})(?:[-./\ ]\ ?\d{{2,4}})?
    | (?:{_MONTH}|{_OTHER_SCRIPT})[-./]\ ?\d{{1,4}}\.?
    | 0\d[-./]\ ?(?:{_WORD}|[IVX]+) | \d\d?\.\ {_WORD}
    | (?:\d{{2,4}}\ ?[年년]\ ?)?\d\d?\ ?[月월]\ ?\d\d?\ ?[日일]
    | \d{{4}}\ ?[年년]\ ?\d\d?\ ?[月월]
    | \d{{4}}(?P<first>[-/]|\.\ ?)\d\d?(?P=first)\d\d?\.?
    | \d\d?(?P<last>/|\.\ ?)\d\d?(?P=last)(?:\d\d){{1,2}} | \d\d?-\d\d?-(?:19|20)\d\d
    | 0\d[-/]\d\d(?:-\d\d)? | \d\d?[-/]0\d(?:-\d\d)? | \d\d?\.\d\d?\.
    )(?:[\ T]\d\d?:[\d:.]+(?:\ ?[AP]M)?)?"""
_AMOUNT = r"(?:\d+(?:\.\d+)?|\d+,\d+(?=\ ?[%€]|\)\ ?€)|\d{1,3}(?:[,.\ ]\d{3})+(?:[.,]\d\d)?)"
_TUPLE = r"\(\d{1,3}(?:,[1-9]\d\d)+\)"  # as (100,101)
_ASKS_PAIR = r"\b(?:interval|pair|triple|tuple|coordinate|point)s?\b|\([a-z], ?[a-z]"
_ASKS_LIST = r"\b(?:all|list|commas?|roots|solutions|values|zeros)\b"
_DECIMAL_COMMA_ONLY = r"-?(?:\d+,\d{1,2}\ ?[%€]|\d,\d+E[-+]\d+|\d{1,3}(?:\.\d{3})+,\d\d|\d+,0\d|0,\d{3,})"
_A_DATE = (
    "it looks like a date, which a spreadsheet may have made from 1/2. If it is right, put it between $ signs"
)
_A_TIME = (
    "it looks like a time, which a spreadsheet may have made from 3:4. If it is right, put it between $ signs"
)


class Damage(NamedTuple):
    pattern: str  # of the whole cell, in any case
    cause: str
    honest_if: str = ""  # a problem with these words may well have such an answer


_DAMAGES = (
    Damage(r"nat|\#+|\#[^\s{}]+[!?]|\#[^\W\d]+(?:[/.][^\W\d]+)*|Err:\d+", "it stands for a missing value"),
    Damage("nan", "it stands for a missing value", r"\bNaN\b"),
    Damage(_DATE, _A_DATE),
    Damage(rf"\d\d?\ {_MONTH}(?:\ \d{{2,4}})?|{_MONTH}\ \d\d", _A_DATE, r"\b(?:date|day|month|birthday)s?\b"),
    Damage(r"\d+:\d\d:\d\d\ ?[^\W\d][^\d]{0,5}|[^\W\d]{2}\ ?\d+:\d\d:\d\d", _A_TIME),
    Damage(
        r"(?!\d+:00(?!:))(?=(?:.*:)?0\d)\d+(?::\d\d){1,2}(?:[.,]\d+)?(?:\ ?[^\W\d][^\d]{0,5})?",
        _A_TIME,
        r"\A(?!.*\b(?:ratio|odds)\b).*(?:\b(?:time|clock|when|noon|midnight|[ap]\.m)\b|\d:\d\d|hh:mm)",
    ),
    Damage(
        rf"(?!{_TUPLE}\Z)[$€£¥]?\ ?\(\ ?[$€£¥]?\ ?{_AMOUNT}\ ?[%€]?\ ?\)\ ?€?",
        "it may be negative, as accountants write -3 as (3). If it is meant, put it between $ signs",
        rf"\(1\).*\(2\)|{_ASKS_PAIR}",
    ),
    Damage(rf"{_AMOUNT}-", "it may be negative, as some ledgers write -3 as 3-. Put the sign first"),
    Damage(
        r"(?=.*,0)-?\d\d?(?:,\d\d)+,\d{3}(?:\.\d+)?",  # No item of a list starts with 0.
        "it seems to be one number in Indian groups. Remove the commas",
    ),
    Damage(_DECIMAL_COMMA_ONLY, "it seems to have a decimal comma. If so, add --decimal-comma"),
)
_ANY_DAMAGE = re.compile("|".join(f"(?:{damage.pattern})" for damage in _DAMAGES), re.I | re.VERBOSE)
_SHORTENED = re.compile(
    r"-?\d\.\d{5}E\+(?:1[1-9]|[2-9]\d+)"
)  # a spreadsheet keeps six digits of a long number
_LONGEST = 60  # characters of anything that a spreadsheet makes

_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:(?:['’]\d{3})+(?:[.,]\d+)?|(?:\.\d{3}){2,})")
_WITH_DECIMAL_COMMA = re.compile(
    r"""(?P<before>(?:[a-z]\ ?=\ ?)?[-−+$€£\ ]{0,3})
        (?P<whole>[1-9]\d{0,2}(?:[.\ ]\d{3})+|\d*)(?P<decimals>,\d+)?
        (?P<after>(?:E[-+]?\d+)?(?:[^\d,.()\[\]][^\d,()\[\]]*)?)""",
    re.I | re.VERBOSE,
)
# In brackets and subscripts, as in [0,1] and x_{1,2}, a comma parts items.
_COMMA_IN_FORMULA = re.compile(
    r"(?:[(\[\]]|\\\{|_\{)[^()\[\]]*?(?:[)\[\]]|\\\}|(?<=\d)\})|(?<![\d,.])(?P<whole>\d+),(?=\d+(?![\d.]|,\d))"
)
_BRACED_COMMA = re.compile(r"(?<=\d)\{,\}(?=\d)")  # as LaTeX sets a comma within a number
_TRUTH_VALUES = dict.fromkeys("WAHR VRAI VERDADERO VERDADEIRO VERO WAAR SANT PRAWDA ИСТИНА".split(), "True")
_TRUTH_VALUES |= dict.fromkeys("FALSCH FAUX FALSO ONWAAR FALSKT FAŁSZ ЛОЖЬ".split(), "False")


def in_english(text: str) -> str:
    """Undo what has one meaning in every locale: 1'500, 1.500.000, 0{,}5 and WAHR."""
    if len(text) > _LONGEST:
        return text
    text = re.sub("[\xa0\u202f\u2009]", " ", text).strip()
    if _GROUPED.fullmatch(text):
        return re.sub("['’]", "", text) if "'" in text or "’" in text else text.replace(".", "")
    text = re.sub(r"(?<=\d)\{,\}(?=\d\d?(?!\d|\{,))|(?<=(?<!\d)0)\{,\}(?=\d)", ".", text)
    return _TRUTH_VALUES.get(text, text)


def shows_decimal_comma(text: str, problem: str) -> bool:
    """Whether a gold casts doubt on how all of its file's numbers are written."""
    if re.fullmatch(r"-?0,\d\d?", text):
        return not re.search(_ASKS_LIST, problem, re.I)
    return len(text) <= _LONGEST and bool(re.fullmatch(_DECIMAL_COMMA_ONLY, text, re.I))


def with_decimal_point(text: str, problem: str) -> str:
    """Read a cell as one of a sheet in which 1.500,5 is 1500.5, and semicolons part the items of a list."""
    if len(text) > _LONGEST:
        return text
    is_bracketed = re.fullmatch(r"\([\d.]+,\d+\)", text) and not re.search(_ASKS_PAIR, problem, re.I)
    if is_bracketed or re.search(r"(?<!\\);|\d,\d+, ", text):
        return re.sub(r"(?<=\d)(?:,|\{,\})(?=\d)", ".", text)
    if not (number := _WITH_DECIMAL_COMMA.fullmatch(_BRACED_COMMA.sub(",", text))):
        text = _BRACED_COMMA.sub(".", text)
        return _COMMA_IN_FORMULA.sub(lambda match: f"{match['whole']}." if match["whole"] else match[0], text)
    whole, decimals = number["whole"].replace(".", ""), (number["decimals"] or "").replace(",", ".")
    return number["before"] + whole + decimals + number["after"]


def damage_in(text: str, problem: str, is_exact: bool) -> str | None:
    """Why a gold cannot be trusted, if it cannot. `is_exact` says that no tolerance is given."""
    if is_exact and _SHORTENED.fullmatch(text):
        return "it may be rounded, as a spreadsheet shortens a long number. Restore it, or give --tolerance"
    if len(text) > _LONGEST or not _ANY_DAMAGE.fullmatch(text):
        return None
    for pattern, cause, honest_if in _DAMAGES:
        if re.fullmatch(pattern, text, re.I | re.VERBOSE):
            return None if honest_if and re.search(honest_if, problem, re.I | re.DOTALL) else cause
    return None


_ROUNDED = re.compile(r"-?\d\.\d{3,10}E\+\d+")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d{1,2}|-?0,\d+")
_MAYBE_GROUPED = re.compile(rf"-?\d\d?(?:,\d\d)+,\d{{3}}|{_TUPLE}")
# These golds stand, since honest ones look the same.
GOLD_DOUBTS: dict[str, Callable[[Item], object]] = {
    "Golds that may be rounded; see --tolerance": lambda item: (
        not item.grader.tolerance and _ROUNDED.fullmatch(str(item.gold))
    ),
    "Golds like 1,23,456 or (1,500), read as lists": lambda item: _MAYBE_GROUPED.fullmatch(str(item.gold)),
    "Golds like 0,5, read as lists without --decimal-comma": lambda item: _DECIMAL_COMMA.fullmatch(
        str(item.gold)
    ),
}
