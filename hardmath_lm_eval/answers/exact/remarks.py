"""A remark on a letter after the answer, such as "for all x"."""

import re
from typing import NamedTuple

from ..latex import tree
from ..latex.limits import Unreadable
from ..latex.tree import Node
from ..reading.sentences import LONGEST, flattened

_LETTER = r"(?:[A-Za-z]|\\(?:alpha|beta|gamma|lambda|mu))"
_LETTERS = rf"(?P<letter>{_LETTER})(?:_\{{?\w\}}?)?(?:\s?(?:,|and)\s?{_LETTER}(?:_\{{?\w\}}?)?){{0,3}}"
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
# A formula may come with the range on which it holds, unless the range is part of what is asked.
_ASKS_RANGE = re.compile(
    r"(?i)\b(?:all|which|what) (?:\w+ ){0,2}(?:functions|polynomials|values)|convergence|validity"
    r"|(?:its|the) (?:domain|range|interval)\b(?! \$)"
)
_HAS_DOMAIN = re.compile(
    r"(?i)densit|\b[pcm][dmg]f\b|distribution|Poisson|Laplace transform|generating function"
)
_SIDE = (
    r"(?:(?!\\q?quad|\\[lg][eqlg]|\\to|\\end|\\\\|\b(?:or|and|for|if|otherwise|else)\b)[^<>=,;&≤≥]){1,30}?"
)
_ORDER = r"(?:[<>]=?|[≤≥≪≫]|\\(?:[lg]eq?|ll|gg|[lg]t)(?![a-z]))"
_LIMIT = rf"{_SIDE}(?:\\to|\\rightarrow|→) ?[-+]?(?:\\pm ?)?(?:\\infty|∞|\d)(?:\^\{{?[-+]\}}?)?"
_SIZE = r"(?:large|small) \\?[a-z]+"
_CONDITION = (
    rf"(?:{_SIDE}(?:{_ORDER}{_SIDE}){{1,2}}"
    rf"|[a-z] ?\\in ?(?:[\[(]{_SIDE},{_SIDE}[\])]|\\mathbb ?\{{?R\}}?(?=,))"
    rf"|[a-z] ?= ?[01], ?\d, ?(?:\d, ?)?\\[lc]?dots|{_LIMIT}|{_SIZE})"
)
_DOMAIN = re.compile(
    rf"(?P<lead>(?:(?:[,;]|\\q?quad|\b(?:valid|for|as|on|in the limit)\b|(?<= )\()(?: |\\,)*+){{1,4}}+)"
    rf"(?P<condition>{_CONDITION}(?:(?:,| and)(?: |\\,|\\q?quad)*+{_CONDITION})?) ?\)?\Z"
)
_GLOSS = re.compile(
    r"(?:[,;( ]|\\q?quad|\\,){0,8}\bwhere [^=<>]{1,40}? (?:is|denotes) (?:the|Euler)[A-Za-z'’– -]{0,40}"
    r"(?:function|constant|integral)(?: of the \w+ kind)?\)?\.?\Z"
)
_HAS_CONDITION = re.compile(rf"{_ORDER}|\\to|\\rightarrow|→|\\in\b|dots|large|small")
_NUMBER = re.compile("[0-9]+")
_BOUND = re.compile(r"([<>≥]|\\[lg]eq?) ?(-?(?:\d{1,9}|\\?[a-z]+))|= ?([01]), ?\d")
_FAMILY = re.compile(
    r"(?:\\left)?\\\{([^:|]+?)(?::|\\mid|\|)\s*([a-z]\s?\\in\s?\\mathbb\s?\{?Z\}?)\s*(?:\\right)?\\\}"
)
_NEEDLE = re.compile(r"for|\\in(?![a-z])|where|with|[∀∈≥]|\\geq?\s?[01]|integer|constant|arbitrary|dots")


class Scope(NamedTuple):
    """The values that a remark gives its letter. A part is empty where the remark is silent on it."""

    kind: str = ""
    bound: str = ""
    condition: str = ""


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
    ours = split_remark(answer, problem, after_comma=True)[1]
    if ours.condition and theirs.condition not in ("", ours.condition) and not (ours.bound and theirs.bound):
        raise Unreadable("its range is written otherwise than the gold's")
    return any(bound and other and bound != other for bound, other in zip(ours[:2], theirs[:2], strict=True))


def split_remark(text: str, problem: str, after_comma: bool = False) -> tuple[str, Scope]:
    """The text less a closing "for all x", "k in Z" or "where C is a constant", if that narrows nothing.

    After a mere comma a range may be a second answer, unless the caller knows that there is only one.
    """
    if len(text) > LONGEST:
        return text, Scope()
    if "where" in text and (gloss := _GLOSS.search(flattened(text))):  # it only names what is standard
        text = flattened(text)[: gloss.start()]
    body, scope = _split_kind(text, problem) if _NEEDLE.search(text) else (text, Scope())
    if body != text or not _HAS_CONDITION.search(text):
        return body, scope
    flat = flattened(text)
    if not (domain := _DOMAIN.search(flat)) or _HAS_CONDITION.search(
        re.sub(r"\\[lc]?dots", "", body := flat[: domain.start()])
    ):
        return text, Scope()
    condition = domain["condition"].strip()
    if re.fullmatch(rf"{_LIMIT}|{_SIZE}|\S+ ?(?:\\ll|\\gg|[≪≫]) ?1", condition):
        return body, Scope()
    is_remark = after_comma or re.search("for|on", domain["lead"]) or _HAS_DOMAIN.search(problem)
    subjects = set(re.findall(r"\\[a-z]+|[a-z]", condition))
    if not is_remark or _ASKS_RANGE.search(problem) or not any(_has_letter(body, x) for x in subjects):
        return text, Scope()
    if not _is_own_range(condition, body, problem):
        return text, Scope()
    simple = re.fullmatch(rf"([a-z]) ?(?:{_ORDER} ?-?(?:\d+|\\?[a-z]+)|=.*)", condition)
    return body, Scope("", _bound(condition, simple[1]) if simple else "", condition.replace(" ", ""))


def _is_own_range(condition: str, formula: str, problem: str) -> bool:
    """Whether its ends are the problem's, or may be where a root or a pole ends the formula."""
    has_end = re.search(r"sqrt|ln|log|frac|/|\^\{-", formula)
    given = {"0", "1", *_NUMBER.findall(f"{problem} {formula if has_end else ''}")}
    ends = _NUMBER.findall(condition) if "dots" not in condition else []
    return all(end in given or str(int(end) ** 2) in given for end in ends)


def without_remainders(node: Node) -> Node:
    """Each sum less its closing O(x^2) or dots."""

    def rule(part: Node) -> Node:
        if part.op != "add":
            return part
        last = part.args[-1].args[0] if part.args[-1].op in ("neg", "pm", "mp") else part.args[-1]
        if last != tree.ELLIPSIS and (last.op != "apply" or last.value not in ("O", "o")):
            return part
        return part.args[0] if len(part.args) == 2 else Node("add", part.args[:-1])

    return tree.rewrite(node, rule) if tree.contains(node, "ellipsis", "apply") else node


def _has_letter(text: str, letter: str) -> bool:
    return letter in re.findall(r"\\[A-Za-z]+|[A-Za-z]", text)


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
    escaped = re.escape(letter)
    is_argument = re.search(rf"[A-Za-z](?:\({escaped}\)|_\{{?{escaped}\}}?)\s?=", body)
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
