"""Words and limits that say which regime a formula is for.

Two labels are vague: "large" may mean intermediate or very large, and "below" only gives an upper bound.
"""

import re
from functools import cache, lru_cache

from ...latex.tokens import WORD
from .spec import AnswerSpec, token_of
from .spelling import plain_tokens
from .syntax import ORDERS, Tokens

_OF_ROOTS = r"(?![ _]+(?:\w+ )?roots?\b(?<!epsilon root)(?<!epsilon roots)(?<!eps roots))"
_TENDS = "(?:approaches|tends to)"
_WORDS = {
    "small": rf"small{_OF_ROOTS}|near (?:the origin|\$?(?:x ?= ?)?0)|{_TENDS} (?:0(?![.\d])|zero)",
    "middle": r"intermediate|in between|middle|moderate|(?<!\\)\bmid\b|not (?:too|very) large",
    "large": rf"large{_OF_ROOTS}|blow|singularity|singular (?:point|behavio|form)|{_TENDS} (?:inf|x)",
    "very large": r"(?<!not )(?:very|extremely)[ _-]*large|huge",
}
REGIMES = frozenset([*_WORDS, "below"])
_WORD_PATTERNS = {label: re.compile(pattern, re.IGNORECASE) for label, pattern in _WORDS.items()}
# What two or three signs in one label come to.
_TOGETHER = {
    frozenset(signs.split(", ")): label
    for label, all_signs in {
        "small": ["small, below"],
        "below": ["small, middle", "small, middle, below"],
        "middle": ["middle, large", "middle, below", "large, below", "middle, large, below"],
        "very large": ["very large, large"],
    }.items()
    for signs in all_signs
}
_NO_MIDDLE = re.compile(r"(?i)\bno (?:\w+ ){0,2}(?:intermediate|middle)")
_IN_WORDS = {"middle": "intermediate", "below": "small to intermediate"}
_JUST_AFTER = re.compile(
    r"[ $.,\\)\]]{0,12}(?:quad\s*)?(?:\\text\{ ?)?\(?(?:for|as|when|in the limit)\b[^\n]*"
)
_IN_BRACKETS = re.compile(r"(?:[ $]|\\[ ,;)]|\\q?quad|\\text\{)*+\([^()\n]{1,60}\)(?![ *$}]*:)")
_KIND_OF_ROOTS = re.compile(
    r"(?i)\b(regular|singular|remaining|other|real|complex|finite|bounded|diverg\w+)\b[^.\n]{0,20}?\broots?\b"
)
_SENTENCE_END = re.compile(r"\n|(?<=[a-z$)])\.\s")
_ORDERED = r"\b(?:respectively|in (?:that|this) order|in order)\b"
_ORDER_BEFORE = re.compile(rf"{_ORDERED}[\w ,:*)]{{0,30}}\Z")
_ORDER_AFTER = re.compile(
    rf"(?i)(?:for|as|in|near|valid|correspond\w+|these|the (?:\w+ )?(?:lists|entries|formulas))\b.*{_ORDERED}"
    r"|(?:\w+ ){0,2}(?:first (?:list|formula|expression|entry|one|is)|former)\b.*\b(?:second|latter)\b"
)
_LAYOUT = " \n$\\[]().,*"
_NEAR = 250  # characters before a box in which its label may stand


@cache
def _limits(variable: str) -> dict[str, re.Pattern[str]]:
    """Patterns for tokens with one space around each."""
    letter = re.escape(token_of(variable)) if variable else r"(?:x|\\epsilon)"
    alone = rf"(?<![-+*/^_|]) (?:\| |\\lvert )?{letter}(?: \|| \\rvert)? "
    less, more = (r"\\ll", r"\\gg") if variable == "x" else (r"(?:\\ll|<=?)", r"(?:\\gg|>=?)")
    patterns = {
        "small": rf"{alone}(?:\\to 0|\\ll 1) (?![*/])",
        "below": rf"{alone}{less} |{more}{alone}(?![_^])",
        "large": rf"{alone}{more} (?!0 )|(?<! 0) {less}{alone}(?![_^])",
        "very large": rf"{alone}\\to (?:\+ )?\\infty",
    }
    if variable == "x":
        patterns["small"] += rf"|{alone}(?:=|\\approx) 0 "
        distance = r"(?:- x|x - x [_^] \S+|(?<![-+]) [suz]|\\tau|\\xi|\\delta)(?: [|)])?"
        patterns["large"] += (
            rf"|\\to (?:[-+] )?\\infty|{alone}(?:\\to (?!0 )|(?:=|\\approx) x [_^])"
            rf"|{distance} (?:\\to 0 |\\ll)"
        )
    return {label: re.compile(pattern) for label, pattern in patterns.items()}


def _signs(text: str, tokens: Tokens, spec: AnswerSpec) -> set[str]:
    text = _NO_MIDDLE.sub("", text)
    labels = {label for label, pattern in _WORD_PATTERNS.items() if pattern.search(text)}
    if not ORDERS.isdisjoint(tokens) or "x" in tokens:
        spaced = f"  {' '.join(tokens)} "
        labels |= {label for label, pattern in _limits(spec.variable).items() if pattern.search(spaced)}
    return labels


def _label(signs: set[str], spec: AnswerSpec) -> str | None:
    label = next(iter(signs)) if len(signs) == 1 else _TOGETHER.get(frozenset(signs))
    return {"very large": "large", "below": "small"}.get(label, label) if label and spec.parts < 3 else label


def named_by(tokens: Tokens, spec: AnswerSpec) -> str | None:
    """The regime that the tokens name, if exactly one."""
    text = " ".join(token.lstrip(WORD) for token in tokens)
    return _label(_signs(text, tokens, spec), spec) if tokens else None


def denies_a_regime(tokens: Tokens) -> bool:
    return bool(_NO_MIDDLE.search(" ".join(tokens).replace(WORD, "")))


def in_words(label: str) -> str:
    """What is read as this label again."""
    return rf"\text{{{_IN_WORDS.get(label, label)}}}:"


def _signs_in_prose(text: str, spec: AnswerSpec) -> set[str]:
    return _signs(text, plain_tokens(text), spec)


def names_any(text: str, spec: AnswerSpec) -> bool:
    return bool(_signs_in_prose(text, spec))


def kind_of_roots(text: str) -> str | None:
    """The last word that picks some of a regime's roots."""
    return next((kind.lower() for kind in reversed(_KIND_OF_ROOTS.findall(text[-120:]))), None)


def in_turn(before: str, after: str, spec: AnswerSpec) -> list[str]:
    """The regimes that a sentence beside the answer gives to its members, one after another."""
    leading = _SENTENCE_END.split(before[-_NEAR:].rstrip(_LAYOUT))[-1]
    following = _SENTENCE_END.split(after[:_NEAR].lstrip(_LAYOUT))[0]
    said = following if _ORDER_AFTER.match(following) else leading if _ORDER_BEFORE.search(leading) else ""
    named = (_label(_signs_in_prose(words, spec), spec) for words in re.split(r"(?<!\\)[,;]|\band\b", said))
    order = [label for label in named if label]
    return order if len(set(order)) == len(order) > 1 else []


@lru_cache(maxsize=64)
def around(before: str, after: str, spec: AnswerSpec) -> str | None:
    """The regime that the prose next to a box names: its last line, or a "for ..." or "(...)" after it."""
    if just_after := _IN_BRACKETS.match(after) or _JUST_AFTER.match(after):
        if label := _label(_signs_in_prose(re.split(r"boxed|\band\b|[.;]\s", just_after[0])[0], spec), spec):
            return label
    if trailing := _IN_BRACKETS.match(before) or _JUST_AFTER.match(before):  # it is the previous box's
        before = before[len(re.split(r"\band\b|[.;,]\s", trailing[0])[0]) :]
    for sentence in reversed(_SENTENCE_END.split(before[-_NEAR:])):
        if signs := _signs_in_prose(sentence, spec):
            return _label(signs, spec)
        if len(re.findall(r"(?<!\\)\b[A-Za-z]{3,}", sentence)) > (3 if kind_of_roots(sentence) else 1):
            break
    return None
