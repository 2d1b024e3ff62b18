"""Problems that list options, where a letter and its value are one answer."""

import re
from functools import lru_cache

from ..reading.sentences import flattened, is_doubted

_LABEL = re.compile(r"(?:(?<![\w)])\(([A-Ha-h])\)|(?:^|(?<=\s))([A-H])[.):](?=\s))")
_CHOSEN = re.compile(
    r"(?:(?i:option|choice) )?(?:\( ?([A-Ha-h]) ?\)|([A-H])(?:\)|[.:](?= )|\Z|(?= \(| ?, )))[.:,]? ?(.*)",
    re.DOTALL,
)
_BOLD = re.compile(r"\\(?:mathbf|mathrm)\s?\{(\(?[A-H]\)?)[\\ ]*\}|\\q?quad|\\checkmark")
_SENTENCE = re.compile(r"^[A-Z][a-z]+ |\?|(?:[a-z]{2,} ){3}")
_AFTERWORD = re.compile(r"(?:[.;] |(?<=\S) )(?:Please|Give|Answer|Choose|Select|Put|Which|Respond)\b.*|请.*")
_WIDE = str.maketrans({"（": "(", "）": ")", "．": ". "})
_MARK = re.compile(r"\\[A-Za-z]+|[A-Za-z]+(?:['’][a-z]+)?|[^\s.,;:(){}'’-]")


def _plain(text: str) -> str:
    return flattened(_BOLD.sub(r" \1 ", text)).translate(_WIDE)


@lru_cache(maxsize=64)
def listed(problem: str) -> dict[str, str]:
    """Each option's text, by its capital letter. Small letters must be many and short, or they are parts."""
    if not re.search(r"[Bb]\s?[).:）．]", problem):
        return {}
    text = _plain(problem[-3000:])
    run: list[re.Match[str]] = []
    for label in _LABEL.finditer(text):
        letter = label[1] or label[2]
        if letter in "Aa":
            run = [label]
        elif run and ord(letter) == ord(run[-1][1] or run[-1][2]) + 1:
            run.append(label)
    ends = [*(label.start() for label in run[1:]), len(text)]
    options = {
        (label[1] or label[2]).upper(): _AFTERWORD.sub("", text[label.end() : end])
        .strip(" ,;.")
        .removesuffix(" or")
        for label, end in zip(run, ends, strict=False)
    }
    small = bool(run) and (run[0][1] or "").islower()
    if (
        len(options) < 2 + small
        or not all(options.values())
        or (small and any(map(_SENTENCE.search, options.values())))
    ):
        return {}
    return options


def chosen(answer: str) -> tuple[str, str] | None:
    """The letter that an answer starts with, and whatever follows it."""
    match = _CHOSEN.fullmatch(_plain(answer)) if len(answer) < 400 else None
    if not match or re.match(r"[+*/^_=]|\(?[A-H]\)?(?:\Z|[ ,])|(?:or|and)\b", match[3]):
        return None
    return (match[1] or match[2]).upper(), match[3]


def rewords(letter: str, text: str, options: dict[str, str]) -> bool:
    """Whether the text after a letter only puts that option in other words, and brings in no other."""
    ours, own = _MARK.findall(text), _MARK.findall(options[letter])
    if ours == own and "-" not in text + options[letter]:
        return True
    words = {mark for mark in ours if mark == "a" or (len(mark) > 1 and mark[0] != "\\")}
    if not words or is_doubted(text) or re.search(r"\d", text) or set(ours) - words - {letter, *own}:
        return not ours
    return not any(
        re.search(rf"(?i)(?<!\w){re.escape(other)}(?!\w)", text)
        and other.lower() not in options[letter].lower()
        for other in options.values()
    )
