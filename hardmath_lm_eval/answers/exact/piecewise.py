"""A function that is given by cases, on inequalities or on a remainder."""

import re
from collections.abc import Callable

from ..latex import tree
from ..latex.limits import Unreadable
from ..latex.tree import Node
from ..reading.sentences import LONGEST, flattened

PLACEHOLDER = "Z_{0000}"  # stands for the cases while the rest is read
_ENVIRONMENT = re.compile(
    r"\\begin\{[dr]?cases\}(.*?)\\end\{[dr]?cases\}|\\left\\\{\s*\\begin\{array\}\{\w+\}(.*?)\\end\{array\}\s*\\right\.",
    re.DOTALL,
)
_IF = r"\b(?:if|for|when)\b"
_PARITY = re.compile(r"(?:(?P<before>\w) )?(?:is )?(?P<parity>even|odd)(?: (?P<after>\w))?")
_REMAINDER = re.compile(r"(\w) ?(?:\\equiv|≡) ?(\d{1,3}) ?\(?\\[pb]?mod ?\{?(\d{1,3})\}?\)?")
_DIVIDES = re.compile(r"2 ?(?:(\\nmid|\\not ?\|)|\\mid|\|) ?([a-z])")


def _rows(text: str) -> tuple[str, list[list[str]]]:
    """The text with a placeholder for its cases, and each case as its value and its condition."""
    if match := _ENVIRONMENT.search(text):
        rows = [
            row.split("&") for row in re.split(r"\\\\(?:\[\w+\])?", match[1] or match[2] or "") if row.strip()
        ]
        rows = [row if len(row) > 1 else re.split(_IF, flattened(row[0])) for row in rows]
        return text[: match.start()] + PLACEHOLDER + text[match.end() :], rows
    name, sign, rest = flattened(text).partition("=")
    is_named = sign and not re.search(_IF, name)
    pieces = re.split(
        r"(?:(?<=even)|(?<=odd))(?: \w\b)? ?(?:[,;]|and|\\q?quad| )+",
        rest if is_named else name + sign + rest,
    )
    frame = name + sign + PLACEHOLDER if is_named else PLACEHOLDER
    return frame, [re.split(_IF, piece) for piece in pieces]


def _condition(text: str, letter: str, read: Callable[[str], Node]) -> Node:
    words = " ".join(re.sub(rf"{_IF}|\\q?quad|\\,", " ", flattened(text)).split()).strip(" ,;.()")
    if words in ("otherwise", "else", "elsewhere"):
        return Node("otherwise")
    if parity := _PARITY.fullmatch(words):
        subject = tree.symbol(parity["before"] or parity["after"] or letter)
        return Node("remainder", (subject,), (int(parity["parity"] == "odd"), 2))
    if match := _DIVIDES.fullmatch(words):
        return Node("remainder", (tree.symbol(match[2]),), (int(bool(match[1])), 2))
    if (match := _REMAINDER.fullmatch(words)) and int(match[3]):
        return Node("remainder", (tree.symbol(match[1]),), (int(match[2]) % int(match[3]), int(match[3])))
    condition = read(words)
    if condition.op != "relation" or not {"<", ">", "<=", ">=", "=", r"\ne"}.issuperset(condition.value):
        raise Unreadable(f"the condition {words[:30]!r} is not understood")
    return condition


def read_cases(text: str, read: Callable[[str], Node]) -> Node | None:
    """Read a piecewise function. A text without conditions, such as a system of equations, gives None."""
    if len(text) > LONGEST or not (
        "cases" in text or r"\left\{" in text or ("even" in text and "odd" in text)
    ):
        return None
    outline, rows = _rows(text)
    if not rows or any(len(row) != 2 or "=" in row[0] or not row[0].strip() for row in rows):
        return None
    values = [read(re.sub(r"\\q?quad", " ", value).strip().rstrip(",")) for value, _ in rows]
    letter = min(tree.variables(Node("list", tuple(values))), default="n")
    parts = [
        part
        for value, row in zip(values, rows, strict=True)
        for part in (value, _condition(row[1], letter, read))
    ]
    return tree.substitute(read(outline), {"Z_0000": Node("cases", tuple(parts))})
