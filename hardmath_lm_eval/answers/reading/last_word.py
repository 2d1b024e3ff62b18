"""A value that a reply states after or beside its answer, and that may take the answer's place."""

import re

from . import cues
from .boxed import Box
from .segments import lead, tail, unboxed_values, variables, words
from .stance import NEAR, afterword, is_dismissed, is_like
from .statement import request

_MOST_VALUES = 12  # that are looked at, from the end
# What may follow the value that ends a statement, such as a counting word in another script.
_AFTER_STATEMENT = re.compile(r"(?:instead|after all|[^\x00-\x7f]{0,6})(?:,? ?not .*)?[.!]?")
_AFTER_COUNT = re.compile(r"(?:[^\W\d]+ ?){0,3}(?:, not .*)?[.!]?")
_COMMITS = re.compile(r"(?:\b(?:is|be|so|thus|hence|only|leav\w+|gives?|get)|[=:])$")
_STANDS_ALONE = re.compile(r"$|[,;.]|(?:and|is|seems|on|with|while)\b")
_NAME_BEFORE = re.compile(r"(?<!\S)[A-Za-z] ?=\Z")
_NO_VALUE = re.compile(r"\A\\?[A-Za-z]+\Z|\\to\b|[<>]|\\[lgn]eq?\b")  # a letter or a condition


def last_word(text: str, answer: Box, problem: str) -> str:
    """The value in which the reply goes on to end a statement, unless something shows it to be a remark.

    No wording is needed to take a box back, so this holds in any language. It is empty if the box stands.
    """
    if not (passage := afterword(text, answer)):
        return ""
    for value in reversed(list(unboxed_values(text, answer, 0, len(passage)))[-_MOST_VALUES:]):
        if value.start < answer.end or value.end > answer.end + len(passage):
            continue
        if value.content in (answer.content, answer.content.rpartition("=")[2].strip()):
            break
        gap = words(text[answer.end : value.start])
        objection, remark = (_last_end(cue, gap) for cue in (cues.OBJECTION, cues.REMARK))
        said, rest = lead(text, value.start), tail(text, value.end)
        counts_what_is_asked = said.endswith("there are") and rest.rstrip(".!") in request(problem)
        is_count = (objection > remark or counts_what_is_asked) and value.content.isdigit()
        ends_it = (_AFTER_COUNT if is_count else _AFTER_STATEMENT).fullmatch(rest)
        if not ends_it or cues.OPERAND.search(said) or _NO_VALUE.search(value.content):
            continue
        if remark > objection or cues.UNREAL.search(said) or said.count("(") > said.count(")"):
            break
        if is_dismissed(text, value) or text.startswith("?", value.end):
            continue
        if cues.CONFIRMATION.search(passage, value.end - answer.end):
            break
        # In plain text, the name stands before the value and not in it.
        stated = name[0] if (name := _NAME_BEFORE.search(said)) else value.content
        if "=" in answer.content and "=" in stated and _name(stated) != _name(answer.content):
            continue
        if objection:
            return value.content if "=" in answer.content else value.content.rpartition("=")[2].strip()
        # A number beside a formula is its value somewhere, unless it is called the result.
        kinds = {bool(variables(side.content.rpartition("=")[2])) for side in (value, answer)}
        is_rival = (len(kinds) == 1 or said.endswith("the result is")) and is_like(value, answer)
        return value.content if is_rival and not _is_of_another(said, problem) else ""
    return ""


def weighed_against(text: str, answer: Box) -> str:
    """Another value of the answer's own sentence, where that weighs values and does not conclude."""
    said, rest = lead(text, answer.start), tail(text, answer.end)
    if _COMMITS.search(said) or not cues.WEIGHING.search(f"{said} {rest}"):
        return ""
    for value in unboxed_values(text, answer, NEAR, NEAR):
        left, right = sorted((value, answer))
        is_beside = len(words(text[left.end : right.start])) < len(said if value is left else rest)
        is_open = _STANDS_ALONE.match(tail(text, value.end)) and not is_dismissed(text, value)
        if is_beside and is_open and is_like(value, answer) and value.content != answer.content:
            return value.content
    return ""


def _name(equation: str) -> str:
    return words(equation.partition("=")[0]).replace(" ", "")


def _last_end(cue: re.Pattern[str], passage: str) -> int:
    return max((match.end() for match in cue.finditer(passage)), default=0)


def _is_of_another(said: str, problem: str) -> bool:
    """Whether the words make the value an operand, or that of a thing which is not asked for."""
    if subject := cues.ASKED_SUBJECT.search(said):
        return bool(subject["noun"]) and subject["noun"] not in request(problem)
    return bool(cues.OTHER_SUBJECT.search(said))
