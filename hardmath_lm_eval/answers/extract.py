"""Which text of a response is its final answer. Every search runs back from the end, and is bounded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .limits import MAX_BOXES, MAX_LENGTH, LimitExceeded


class NoAnswer(ValueError):
    """The response gives no final answer; the message says why."""


class Box(NamedTuple):
    start: int
    end: int
    content: str


_OPENING = re.compile(r"(?:boxed|fbox)\s{0,20}\{|(?<=\\)boxed\s{1,20}(-?[\d.]*\d|\\?[A-Za-z]+)")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_BLANK = re.compile(r"(?:\s|\\[,;:! ]|\\q?quad|\\text|\\phantom\{\w*\}|[{}~])*")
_JOINT = re.compile(
    r"""(?:[\s,;$&{}~*]|\\[()\[\],;:!\ \\]|\\q?quad|\\(?:text|mbox|textbf|mathrm)\b
        |\b(?:and|or(?:\s(?:maybe|perhaps|possibly|else|alternatively))?)\b
        |\\?[A-Za-z]{1,8}(?:_\{?\w{1,8}\}?)?(?:\([^()]{1,12}\))?\s{0,3}&?=)*+""",
    re.VERBOSE,
)
_CLAIM = re.compile(r"answers?[*_]{0,2}(?:\s(?:is|are)\b[*_]{0,2}\s?:?|\s?:|[*_]{0,2}\s?\n)", re.I)
_STATED = re.compile(
    r"""(?:\$\$.+?\$\$|\$[^$\n]+\$|\\\[.+?\\\]|\\\(.+?\\\)
        |(?!\.(?:\s|$|\*)|,\s(?!and\b|or\b|but\b)[a-z]{2,}|\s(?:because|since|which)\b|<\|)[^\n])++""",
    re.VERBOSE | re.DOTALL,
)
_STATEMENT_WINDOW = 20_000  # characters from the end in which a statement is looked for


def visible_text(response: str) -> str:
    """What follows the reasoning trace."""
    closed = response.rfind("</think>")
    text = response[closed + len("</think>") :] if closed >= 0 else response
    if "<think>" in text:
        raise NoAnswer("the reasoning trace is never closed, so the response was cut off")
    if not text or text.isspace():
        raise NoAnswer("the response is empty")
    return text


def _box_at(text: str, opening: re.Match[str]) -> Box | None:
    """None if it is not closed within the length limit."""
    if opening[1]:
        return Box(opening.start(), opening.end(), opening[1])
    depth = 1
    for brace in _BRACE.finditer(text, opening.end(), opening.end() + MAX_LENGTH + 1):
        if brace[0] == "{":
            depth += 1
        elif brace[0] == "}":
            depth -= 1
            if not depth:
                return Box(opening.start(), brace.end(), text[opening.end() : brace.start()].strip())
    return None


def _openings(text: str) -> Iterator[re.Match[str]]:
    boxed, fbox = text.rfind("boxed"), text.rfind("\\fbox")
    for _ in range(4 * MAX_BOXES):
        if boxed > fbox:
            at, boxed = boxed, text.rfind("boxed", 0, boxed)
        elif fbox >= 0:
            at, fbox = fbox + 1, text.rfind("\\fbox", 0, fbox)
        else:
            return
        if opening := _OPENING.match(text, at):
            yield opening


def boxes(text: str) -> Iterator[Box]:
    """The outermost non-empty boxes, last first. Raises if the last one is not closed."""
    held: Box | None = None
    found = scanned = 0
    for opening in _openings(text):
        box = _box_at(text, opening)
        scanned += box.end - box.start if box else MAX_LENGTH
        if box is None and held is None:
            if len(text) - opening.end() > MAX_LENGTH:
                raise LimitExceeded("length", MAX_LENGTH, "characters")
            raise NoAnswer("the last box is never closed, so the response was cut off")
        if box and not _BLANK.fullmatch(box.content):
            if held and box.end <= held.start:
                yield held
                found += 1
            held = box
        if found >= MAX_BOXES or scanned > 5 * MAX_LENGTH:
            break
    if held:
        yield held


def are_joined(text: str, earlier: Box, later: Box) -> bool:
    """Whether only commas, "and", "or", space or a name stand between two boxes."""
    end = later.start - (text[later.start - 1] == "\\")
    return end - earlier.end < 200 and _JOINT.fullmatch(text, earlier.end, end) is not None


def closing_run(text: str) -> list[Box]:
    """The last box, with those joined to it, in reading order."""
    run: list[Box] = []
    for box in boxes(text):
        if run and not are_joined(text, box, run[-1]):
            break
        run.append(box)
    return run[::-1]


def last_statement(text: str) -> str:
    """What follows the last "the answer is" or "Answer:", to the end of its clause."""
    text = text[-_STATEMENT_WINDOW:]
    claims = [claim for claim in _CLAIM.finditer(text) if _is_claim(text, claim)]
    if claims:
        rest = text[claims[-1].end() :].lstrip(" \t\r\n*:")[:1000]
        if stated := _STATED.match(rest):
            answer = stated[0].strip().strip("*_ ")
            if answer and not re.search(r"boxed\s*\{\s*\}", answer):
                return answer
    raise NoAnswer("there is no boxed answer and no statement of a final answer")


def _is_claim(text: str, claim: re.Match[str]) -> bool:
    before = text[max(0, claim.start() - 24) : claim.start()].lower()
    if claim[0].endswith("\n"):  # a heading
        return before.rpartition("\n")[2].strip("#*_ ") in ("", "final")
    return not re.search(r"\b(?:if|whether|suppose|assume|unless) (?:that )?(?:the )?(?:final )?$", before)


def printable(text: str) -> str:
    """A lone surrogate in model text would stop any log from being written."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def final_answer(response: str) -> str:
    """Raises NoAnswer or LimitExceeded."""
    text = visible_text(response)
    run = closing_run(text)
    if not run:
        return printable(last_statement(text))
    if len(run) == 1:
        return printable(run[0].content)
    named = [_with_name(text, box) for box in run]
    joiner = r" \text{ or } " if re.search(r"\bor\b", text[run[0].end : run[-1].start]) else ", "
    if len({box.content for box in run}) == 1 and len(set(named)) < len(run):
        return printable(run[0].content)
    return printable(joiner.join(dict.fromkeys(named)))


def _with_name(text: str, box: Box) -> str:
    """In x = \\boxed{4}, y = \\boxed{-1}, the names say which value is which."""
    before = text[max(0, box.start - 16) : box.start]
    name = re.search(r"(?<![\w\\^}])([A-Za-z])\s*=\s*\\?$", before)
    return f"{name[1]} = {box.content}" if name and "=" not in box.content else box.content
