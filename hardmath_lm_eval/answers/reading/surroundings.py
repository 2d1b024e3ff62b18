"""A box that is only a part of its formula: a sign, a factor or a term outside it belongs to the value."""

import re

from ..latex import tree
from ..latex.limits import LimitExceeded, Unreadable
from ..latex.parser import read
from . import statement
from .boxed import Box

_REACH = 120  # characters beside a box that may belong to its formula
_RELATION = r"(?:[=≈∼]|\\(?:simeq|sim|approx)(?![a-z]))"
_PIECE = (
    r"(?:\\(?:frac|dfrac|tfrac|sqrt|pi|cdot|times|div|exp|ln|log|sin|cos|tan|(?:var)?epsilon"
    r"|left|right)(?![a-z])"
    r"|\\[,!; ]|[-−+/^(){} \dεπ√×·]|\.(?=\d)|[a-z](?![A-Za-z]))"
)
_BEFORE = re.compile(rf"(?:{_RELATION}|\\[(\[]|\$(?! )|[(\[](?= ?[-−])|(?<!\S)(?=\S+\Z))({_PIECE}++)\\?\Z")
_AFTER = re.compile(rf"({_PIECE}++)(?=[.,;]?\s*+(?:\$|\\[)\]]|\\q?quad|\Z))")
_NAME = re.compile(rf"[^,]*{_RELATION}")
# A space alone is no product: it sets off a unit, a label or the value said twice.
_JOINS_BEFORE = re.compile(
    r"(?:[\d)}]|(?<!\\)[-−+/^{(×·√] ?|\\(?:cdot|times|div|pi|sqrt|ln|log|sin|cos|tan) ?)(?:\\[,!])?\\\Z"
)
_JOINS_AFTER = re.compile(
    r"(?: |\\,)?(?:[-−+×·π√ε]|/(?! ?[a-wyz])|\^(?!\{?o)|[ex]\^|\\(?:cdot|times|div|pi|sqrt"
    r"|[dt]?frac|exp|ln|(?:var)?eps))|[(ixyz]"
)
# After a relation or at the start of a formula, a sign is the value's. A bullet or a dash is not.
_SIGN = re.compile(
    rf"(?:(?:{_RELATION}|\\[(\[]|(?:^|\s)\$\$?)\s{{0,3}}([-−]|\\pm)(?:\s|\\[,!])*"
    r"|(?:^|[\s(])([-−])\$?|is negative \$?)\\?\Z"
)
_MULTIPLE = re.compile(r"\$? ([mb]illion)\b")
_IN_AN_EQUATION = re.compile(rf"{_PIECE}*+=")
_ASKS_FOR_A_PART = re.compile(
    r"coefficient|exponent|numerator|denominator|blank|constant term|what power|multiple of"
    r"|remainder|quotient|last \w+ digits"
)
_LAYOUT = re.compile(r"\\(?:left|right|cdot|times|[,!; ])|[\s{}()]")


def whole_value(text: str, box: Box, problem: str) -> str:
    """The box's content, with what stands outside it of the same value."""
    if formula := _formula(text, box, problem):
        return formula
    if (multiple := _MULTIPLE.match(text, box.end)) and multiple[1] not in problem:
        return f"({box.content}) {multiple[1]}"
    return signed(text, box)


def signed(text: str, box: Box) -> str:
    before = text[max(0, box.start - 16) : box.start]
    if not any(mark in before for mark in ("-", "−", "pm", "neg")) or not (sign := _SIGN.search(before)):
        return box.content
    is_sum = re.search(r"[-+]", box.content) and "," not in box.content
    return f"{sign[1] or sign[2] or '-'} " + (f"({box.content})" if is_sum else box.content)


def _formula(text: str, box: Box, problem: str) -> str | None:
    """The formula around a box, unless the box fills a blank, as the k of the problem's k pi does."""
    is_led = _JOINS_BEFORE.search(text, max(0, box.start - 10), box.start)
    goes_on = _JOINS_AFTER.match(text, box.end)
    if not is_led and not goes_on:
        return None
    if _IN_AN_EQUATION.match(text, box.end, box.end + _REACH) or _ASKS_FOR_A_PART.search(problem[-200:]):
        return None
    lead = is_led and _BEFORE.search(text, max(0, box.start - _REACH), box.start)
    rest = _AFTER.match(text, box.end, box.end + _REACH)
    before, after = (side[1].strip() if side else "" for side in (lead, rest))
    if not goes_on and not after.startswith(("}", ")", r"\right")):
        after = ""
    if (not after and re.fullmatch(r"[-−]?|\(\w\)", before)) or _is_asked_form(before, after, problem):
        return None
    name = named[0] if (named := _NAME.match(box.content)) else ""
    for left, right in dict.fromkeys([(before, after), (before, ""), ("", after)]):
        if _says_more(f"{left}(1){right}"):
            return f"{name}{left}({box.content[len(name) :]}){right}"
    return None


def _says_more(formula: str) -> bool:
    try:
        return read(formula) != tree.number(1)
    except (Unreadable, LimitExceeded):
        return False


def _is_asked_form(before: str, after: str, problem: str) -> bool:
    """Whether a formula of the problem has the same sides around a letter."""
    left, right = _LAYOUT.sub("", before), _LAYOUT.sub("", after)
    forms = (_LAYOUT.sub("", span).rpartition("=")[2].rstrip(".,") for span in statement.math_spans(problem))
    return any(
        form[len(left) : len(left) + 1].isalpha() and form == left + form[len(left)] + right for form in forms
    )
