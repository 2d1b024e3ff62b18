"""The segmenter: a reply's closing as values, each with the words that lead to it and follow it."""

import re
from collections.abc import Iterator

from .boxed import Box

_REACH = 200  # characters of a sentence beside a value
_VALUE = re.compile(
    r"""\$\$(.{1,2000}?)\$\$|\\\[(.{1,2000}?)\\\]|\\\((.{1,2000}?)\\\)|(?<!\\)\$([^$\n]{1,2000}+)\$
        |(?<![A-Za-z\d_^{.\\/])(-?\d(?:[^\s,;.*)$\u3000-\uffff]|[.,](?=\d|\\!)){0,40}+)""",
    re.VERBOSE | re.DOTALL,
)
_AFTER_WORDS = re.compile(
    r"\\text\{[^{}]*\}(?:\s|\\q?quad|\\[,; ])*+((?:(?!\\q?quad\s*\\text|\\boxed).)+)", re.DOTALL
)
_LAYOUT = re.compile(r"\\(?:[()\[\],;:! \\]|q?quad|text\w*|mbox|mathrm|displaystyle|\Z)|[$*{}&~#>]")
_VARIABLE = re.compile(r"\\[A-Za-z]+(?:\{ ?[A-Za-z ]+\})?|([A-Za-df-hj-z])")
_SENTENCE_END = re.compile(r"[.!?](?<!\.\.)(?<!i\.e\.)(?=[\s*)])|。|\n\n")
_IN_A_STRING = re.compile(r"""\w\(r?(f?)r?["'][^"'\n]*\Z""")
_GAP = re.compile(r"""\{\}|["'] ?[+,]|%\.?\d?[sdf]""")
_END_OF_PROOF = re.compile(r"\.?(?: ?\\q?quad ?)?\\(?:blacksquare|qed|checkmark)\Z")
_LINES = re.compile(
    r"(?:\s|\\[,;! ]|\\displaystyle)*+\\begin\{(aligned|gathered|split|align\*?|array)\}(?:\{[lcr]{1,3}\})?"
    r"(.*)\\end\{\1\}(?:[\s.]|\\[,;! ]|\\\Z)*",
    re.DOTALL,
)
_ARROW = r"\\(?:implies|Rightarrow|Longrightarrow)\b"
_LINE_BREAK = re.compile(rf"(\\begin|(?<!\\)\{{)|(\\end|(?<!\\)\}})|\\\\(?:\[[\d.]+\w\w\])?|(?={_ARROW})")
_GOES_ON = re.compile(
    r"(?:[\s&]|\\q?quad)*+(?:[=+]|\\(?:approx|sim|cdot|times))|\s*&(?:\s|\\q?quad)*+\\q?quad\s*-"
)


def words(passage: str) -> str:
    """A passage without its delimiters and markup, as the cues read it."""
    return " ".join(_LAYOUT.sub(" ", passage).split()).replace(" ,", ",").replace(" :", ":")


def variables(formula: str) -> set[str]:
    """Its Latin letters, other than e and i."""
    return set(_VARIABLE.findall(formula)) - {""}


def lead(text: str, end: int) -> str:
    """The words of the sentence up to this place. A display belongs to the sentence before it."""
    passage = text[max(0, end - _REACH) : end].rstrip("\\$[(* \n")
    return words(_SENTENCE_END.split(passage)[-1])


def tail(text: str, start: int) -> str:
    """The words of the sentence from this place on."""
    return words(_SENTENCE_END.split(text[start : start + _REACH], maxsplit=1)[0])


def unboxed_values(text: str, box: Box, before: int, after: int) -> Iterator[Box]:
    """The formulas and numbers within so many characters of a box, in reading order."""
    # Delimiters pair up rightly only from the start of a paragraph or a line.
    earliest = max(0, box.start - before)
    start = earliest and max(text.find("\n\n", earliest, box.start), text.rfind("\n", 0, earliest), 0)
    for match in _VALUE.finditer(text, max(start, earliest - 2000), box.end + after + 2000):
        if match.start() > box.end + after:
            return
        if match.start() <= box.start and box.end <= match.end():
            for rest in _AFTER_WORDS.finditer(text, box.end, match.end(match.lastindex or 0)):
                yield Box(*rest.span(1), rest[1].strip(" \n.,"))
        elif "boxed" not in match[0] and (earliest < match.end() <= box.start or match.start() >= box.end):
            yield Box(*match.span(), match[match.lastindex or 0].strip(" \n.,"))


def is_template(text: str, box: Box) -> bool:
    """Whether the box stands in a program's string, with a gap for the program to fill."""
    call = _IN_A_STRING.search(text, max(0, box.start - 80), box.start)
    return bool(call and (call[1] or _GAP.search(box.content)))


def has_lines(content: str) -> bool:
    return "\\\\" in content or "ightarrow" in content or "implies" in content


def lines(content: str) -> list[str]:
    """A box's lines, which an arrow also starts. A formula that runs on, a matrix or cases are one."""
    body = environment[2] if (environment := _LINES.fullmatch(content)) else content
    rows, depth, start = [], 0, 0
    for mark in _LINE_BREAK.finditer(body):
        depth += bool(mark[1]) - bool(mark[2])
        if not depth and not mark.lastindex:
            rows.append(body[start : mark.start()])
            start = mark.end()
    joined: list[str] = []
    for row in [*rows, body[start:]]:
        line = _END_OF_PROOF.sub("", (row if "cases}" in row else row.replace("&", " ")).strip())
        if joined and _GOES_ON.match(row):
            joined[-1] += " " + line
        elif line:
            joined.append(line)
    return joined
