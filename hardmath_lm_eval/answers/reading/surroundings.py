"""A box that is only a part of its formula: a factor, a term or a root outside it belongs to the value."""

import re
from collections.abc import Callable

from ..latex import tree
from ..latex.limits import LimitExceeded, Unreadable
from ..latex.parser import read
from . import statement
from .boxed import Box

_REACH = 120  # characters beside a box that may belong to its formula
_RELATION = r"(?:[=≈∼]|\\(?:simeq|sim|approx)(?![a-z]))"
_PIECE = (
    r"(?:\\(?:frac|dfrac|tfrac|sqrt|pi|cdot|times|div|exp|ln|log|sin|cos|tan|(?:var)?epsilon|left|right)(?![a-z])"
    r"|\\[,!; ]|[-−+/^(){} \dεπ√×·]|\.(?=\d)|[a-z](?![A-Za-z]))"
)
_BEFORE = re.compile(rf"(?:{_RELATION}|\\[(\[]|\$(?! )|[(\[](?= ?[-−])|(?<!\S)(?=\S+\Z))({_PIECE}++)\\?\Z")
_AFTER = re.compile(rf"({_PIECE}++)(?=[.,;]?\s*+(?:\$|\\[)\]]|\\q?quad|\Z))")
_EQUATION_NUMBER = re.compile(r"[\\,; ]*\(\w\d?\)\s*")
_NAME = re.compile(rf"[^,]*{_RELATION}")

# Beside an exact answer a space is no product: it sets off a unit, a label or the value said twice.
_JOINS_BEFORE = re.compile(
    r"(?:[\d)}]|(?<!\\)[-−+/^{(×·√] ?|\\(?:cdot|times|div|pi|sqrt|ln|log|sin|cos|tan) ?)\\\Z"
)
_JOINS_AFTER = re.compile(
    r"(?: |\\,)?(?:[-−+×·π√]|/(?! ?[a-z])|\^(?!\{?o)|\\(?:cdot|times|div|pi|sqrt|[dt]?frac))|[(ixyz]"
)
_IN_AN_EQUATION = re.compile(rf"{_PIECE}*+=")
_ASKS_FOR_A_PART = re.compile(
    r"coefficient|exponent|numerator|denominator|blank|constant term|what power|multiple of"
    r"|remainder|quotient|last \w+ digits"
)
_LAYOUT = re.compile(r"\\(?:left|right|cdot|times|[,!; ])|[\s{}()]")


def _sides(text: str, box: Box) -> tuple[str, str]:
    lead = _BEFORE.search(text, max(0, box.start - _REACH), box.start)
    rest = _AFTER.match(text, box.end, box.end + _REACH)
    is_inner_term = not lead and text[max(0, box.start - 4) : box.start].rstrip(" \\").endswith(("+", "-"))
    before, after = (
        side[1].strip() if side and not _EQUATION_NUMBER.fullmatch(side[1]) else "" for side in (lead, rest)
    )
    return before, "" if is_inner_term else after


def _joined(box: Box, before: str, after: str, completes: Callable[[str], bool]) -> str | None:
    for left, right in dict.fromkeys([(before, after), (before, ""), ("", after)]):
        if (left or right) and completes(f"{left}(1){right}"):
            name = named[0] if (named := _NAME.match(box.content)) else ""
            return f"{name}{left}({box.content[len(name) :]}){right}"
    return None


def formula(text: str, box: Box, completes: Callable[[str], bool]) -> str | None:
    """The box's content with the rest of its formula; None if it stands alone.

    `completes` says whether a text, with (1) for the box, is a formula that says more than the box.
    """
    return _joined(box, *_sides(text, box), completes)


def _says_more(text: str) -> bool:
    try:
        return read(text) != tree.number(1)
    except (Unreadable, LimitExceeded):
        return False


def _is_asked_form(before: str, after: str, problem: str) -> bool:
    """Whether a formula of the problem has the same sides around a letter."""
    left, right = _LAYOUT.sub("", before), _LAYOUT.sub("", after)
    forms = (_LAYOUT.sub("", span).rpartition("=")[2].rstrip(".,") for span in statement.math_spans(problem))
    return any(
        form[len(left) : len(left) + 1].isalpha() and form == left + form[len(left)] + right for form in forms
    )


def exact_formula(text: str, box: Box, problem: str) -> str | None:
    """The formula around a box, unless the box fills a blank, as the k of the problem's k pi does."""
    is_led = _JOINS_BEFORE.search(text, max(0, box.start - 8), box.start)
    if not is_led and not _JOINS_AFTER.match(text, box.end):
        return None
    if _IN_AN_EQUATION.match(text, box.end, box.end + _REACH) or _ASKS_FOR_A_PART.search(problem[-200:]):
        return None
    before, after = _sides(text, box)
    before = before if is_led else ""
    after = (
        after
        if _JOINS_AFTER.match(text, box.end) or (is_led and after.startswith(("}", ")", r"\right")))
        else ""
    )
    if not after and before in ("", "-", "−"):
        return None  # it may be a dash, which the caller tells from a sign
    return None if _is_asked_form(before, after, problem) else _joined(box, before, after, _says_more)
