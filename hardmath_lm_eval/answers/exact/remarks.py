"""A remark on a letter after the answer, such as "for all x"."""

import re
from typing import NamedTuple

from ..reading.sentences import LONGEST, flattened

_LETTERS = r"(?P<letter>[A-Za-z])(?:_\{?\w\}?)?(?:\s?(?:,|and)\s?[A-Za-z](?:_\{?\w\}?)?){0,3}"
_SET = (
    r"(?:\\(?:mathbb|mathbf|Bbb)\s?\{?\s?"
    r"|\\)?(?P<set>[RZNQCℝℤℕ])\s?\}?(?P<positive>\s?[_^]\{?\s?(?:\+|>\s?0|\\geq?\s?[01]|0|\*)\s?\}?)?"
)
_KIND = (
    r"(?:(?:an?|any|some|the)\s)?(?:arbitrary\s)?(?P<kind>(?:positive\s|real\s)?(?:integer|real"
    r"|number|natural\snumber|constant))s?(?:\sof\sintegration)?"
)
_REMARK = re.compile(
    rf"""(?:\s?(?:[,;(]|\\q?quad|\\,|\b(?:for|where|with)\b|\b(?:all|any|every|each|some)\b|\\forall|∀)\s?){{1,6}}
        (?:{_KIND.replace("<kind>", "<before>")}\s)?{_LETTERS}\s?
        (?:(?:\\in|∈)\s?{_SET}|(?:(?:is|are)\s)?{_KIND}|(?:(?:is|are)\s)?(?P<free>arbitrary)|(?P<bound>(?:>|≥|\\geq?)\s?[01])
          |=\s?0,\s?(?P<listed>\\pm\s?1,\s?\\pm\s?2),\s?\\l?dots|(?P<counted>=\s?[01],\s?\d,\s?(?:\d,\s?)?\\l?dots))?\s?\)?\Z""",
    re.VERBOSE,
)
# A density or a transform comes with the range on which it holds.
_HAS_DOMAIN = re.compile(
    r"(?i)densit|\b[pcm][dmg]f\b|distribution|Poisson|Laplace transform|generating function"
)
_DOMAIN = re.compile(
    r" ?(?:(?:,|\\q?quad|\bfor\b|\() ?){1,3}(?P<letter>[a-z]) ?(?:(?:[<>]|\\[lg]eq?) ?-?(?:\d+|\\?[a-z]+)"
    r"|= ?[01], ?\d, ?(?:\d, ?)?\\[lc]?dots) ?\)?\Z"
)
_BOUND = re.compile(r"([<>≥]|\\[lg]eq?) ?(-?(?:\d{1,9}|\\?[a-z]+))|= ?([01]), ?\d")
_FAMILY = re.compile(
    r"(?:\\left)?\\\{([^:|]+?)(?::|\\mid|\|)\s*([a-z]\s?\\in\s?\\mathbb\s?\{?Z\}?)\s*(?:\\right)?\\\}"
)
_NEEDLE = re.compile(r"for|\\in(?![a-z])|where|with|[∀∈≥]|\\geq?\s?[01]|integer|constant|arbitrary|dots")


class Scope(NamedTuple):
    """The values that a remark gives its letter. A part is empty where the remark is silent on it."""

    kind: str = ""
    bound: str = ""


def _bound(remark: str, letter: str) -> str:
    """The remark's bound on the letter, such as ">0". An end point matters only to a letter that counts."""
    if not (match := _BOUND.search(remark)):
        return ""
    sign, end = match[1] or "≥", match[2] or match[3]
    is_upper = sign.startswith(("<", r"\l"))
    if letter in "jklmn" and sign in "<>" and end.lstrip("-").isdigit():
        end = str(int(end) + (-1 if is_upper else 1))
    return "><"[is_upper] + end


def contradicts(answer: str, gold: str, problem: str) -> bool:
    """Whether both close with a remark, and the two give their letters other values."""
    if not any(theirs := split_remark(gold, problem)[1]):
        return False
    ours = split_remark(answer, problem)[1]
    return any(bound and other and bound != other for bound, other in zip(ours, theirs, strict=True))


def split_remark(text: str, problem: str) -> tuple[str, Scope]:
    """The text less a closing "for all x", "k in Z" or "where C is a constant", if that narrows nothing."""
    if len(text) > LONGEST:
        return text, Scope()
    if _HAS_DOMAIN.search(problem) and (domain := _DOMAIN.search(flat := flattened(text))):
        if _has_letter(body := flat[: domain.start()], domain["letter"]):
            return body, Scope(bound=_bound(domain[0], domain["letter"]))
    return _split_kind(text, problem) if _NEEDLE.search(text) else (text, Scope())


def _has_letter(text: str, letter: str) -> bool:
    return letter in re.sub(r"\\[A-Za-z]+", " ", text)


def _split_kind(text: str, problem: str) -> tuple[str, Scope]:
    if family := _FAMILY.fullmatch(text):
        text = f"{family[1]}, {family[2]}"
    flat = flattened(text).replace(r"\left", "").replace(r"\right", "")
    if not (remark := _REMARK.search(flat)) or not remark.start():
        return text, Scope()
    body, letter = flat[: remark.start()], remark["letter"]
    kind = remark["kind"] or remark["before"] or ""
    is_integer = (
        remark["set"] in ("Z", "ℤ") and not remark["positive"] or kind == "integer" or bool(remark["listed"])
    )
    is_real = (
        remark["set"] in ("R", "ℝ", "C")
        and not remark["positive"]
        or kind in ("real", "real number", "constant", "real constant")
        or bool(remark["free"])
    )
    is_argument = re.search(rf"[A-Za-z](?:\({letter}\)|_\{{?{letter}\}}?)\s?=", body)
    if not _has_letter(body, letter) or re.search(r"[<>]|\\[lgn]eq?(?![a-z])", body) and not is_integer:
        return text, Scope()
    if not any(remark[name] for name in ("set", "kind", "before", "free", "bound", "listed", "counted")):
        holds = bool(re.search(r"all|any|every|each|∀", remark[0]))
    elif letter in "jklmn" and not is_argument and re.search(r"\\pi|π|\\circ|°", body):
        holds = is_integer
    elif is_real or (is_integer and letter in "jklmn"):
        holds = True
    else:  # narrower than the reals, so it must be the problem's own domain
        own = (
            r"integer|\\mathbb\s?\{?Z"
            if is_integer
            else r"positive|natural|sequence|\\mathbb\s?\{?N|\^\{?\+|>\s?0|\\geq?\s?[01]|\(0,\s?\\infty"
        )
        holds = bool(re.search(own, problem)) or (letter == "n" and bool(is_argument))
    if not holds:
        return text, Scope()
    is_natural = remark["set"] in ("N", "ℕ") or "natural" in kind or "positive integer" in kind
    is_natural |= bool(remark["counted"] or (remark["set"] in ("Z", "ℤ") and remark["positive"]))
    named = "integer" if is_integer else "real" if is_real else "natural" if is_natural else ""
    named = "rational" if remark["set"] == "Q" else named
    # An argument's domain is the problem's, whatever either side calls it.
    scope = Scope("" if is_argument else named, _bound(remark[0], letter))
    return body.replace(" or ", r"\text{ or }"), scope
