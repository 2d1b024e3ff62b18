"""Answers that match by spelling, not by value: words, choice letters, times and numerals in a base."""

import re
from collections.abc import Callable

from ..latex import notation
from ..latex.tokens import normalise
from ..reading import statement

Test = Callable[[str], bool]

_SWITCHES = {r"\displaystyle", r"\textstyle", r"\bf", r"\rm", r"\it", r"\large", r"\Large"}
_STYLES = "|".join(map(re.escape, notation.TEXT_STYLES | notation.MATH_STYLES | _SWITCHES))
_MARKUP = re.compile(rf"(?:{_STYLES})(?![a-z])|\\[!()\[\]{{}}]|\\left|\\right|\*\*|[{{}}$\"`]")
_SPACES = re.compile(r"(?:\\[,;: ]|\\q?quad|[~\s])+")
_JOINERS = re.compile(r"\s*(?:[,;]|\band\b)[\s,]*(?:and\b\s*)?")
_LETTER = re.compile(r"\(([A-Za-z])\)|([A-Za-z])\)?")
_CHOICE = re.compile(r"(?:(?i:option|choice|graph) )?(?:\(([A-Za-z])\)|([A-Za-z])(?:[.:)]|$))(.*)")
# After a choice letter, this is arithmetic, another choice or a doubt, not the choice's own text.
_ANOTHER_CHOICE = re.compile(
    r"^\s*[-+*/^_,]\D|^[-+*/^_\d]|(?<!\w)\([A-Za-h]\)|\b(?:and|not) \(?[A-Z]\b|\bor\b"
    r"|(?:^|[,;]) ?[A-H](?:[.:)]|$)|^\s*(?:is|was)n?\b"
    r"|(?:^\W*(?:\\[a-z]+\W*)?|\b(?i:also|maybe|perhaps|possibly|else|then)\W+)[A-H]\)?$"
)
_NAMED = re.compile(r"^[A-Za-z] ?= ?")
_TIME = re.compile(r"(\d{1,2})(?: ?: ?(\d\d)(?: ?: ?(\d\d))?)? ?(?:([ap])\.? ?m)?", re.IGNORECASE)
_NUMERAL = re.compile(
    r"(-?)\(?([0-9A-Z][0-9A-Za-z]*(?:\.[0-9A-Z]+)?)\)?(?: ?_ ?|,? \(?(?:in )?base[ -])(\w+)\)?"
)
_BASE = re.compile(r"base[- ~$]*(\w+)|(binary|octal|hexadecimal)")
_BASE_NAMES = notation.NUMBER_WORDS | {"binary": 2, "octal": 8, "hexadecimal": 16}
_MONTHS = "january february march april may june july august september october november december"
_DATE = re.compile(rf"\b(?:{'|'.join(_MONTHS.split())})\b")
_WORDS = re.compile(r"[^\W\d_]+(?:[ ,;'-]+[^\W\d_]+)*")
_YES_OR_NO = ("yes", "no", "true", "false")
_FILLER = frozenset(["a", "an", "the", "it", "is"])
_SAME_PHRASE = dict.fromkeys(["dne", "does not exist", "do not exist", "doesn t exist"], "not exist")

# Phrases that are mathematics, as the mathematics.
_PHRASES = {
    r"(?:there (?:is|are) )?no (?:real )?(?:solutions?|roots?)(?: exists?)?|(?:the )?empty set|none": (
        r"\emptyset"
    ),
    r"(?:the set of )?(?:all|any|every) reals?(?: numbers?)?(?: [a-z])?": r"\reals",
    r"(?:the set of )?(?:all|any|every) positive reals?(?: numbers?)?(?: [a-z])?": r"(0,\infty)",
    r"(?:positive )?infinity": r"\infty",
    r"(?:negative|minus) infinity": r"-\infty",
    **{word: str(value) for word, value in notation.NUMBER_WORDS.items()},
    **{f"(?:the )?{word}": str(value) for word, value in notation.ORDINAL_WORDS.items()},
    **{f"(?:negative|minus) {word}": f"-{value}" for word, value in notation.NUMBER_WORDS.items()},
}
_PHRASE = re.compile("|".join(f"({pattern})" for pattern in _PHRASES), re.IGNORECASE)
_MEANINGS = list(_PHRASES.values())
_EXCEPT = re.compile(r"all real(?: number)?s?(?: [a-z])?,? except(?: for)? (?:[a-z] ?=)?", re.I)


def plain_text(text: str) -> str:
    """What a reader sees: no styles, braces or final stop."""
    return _SPACES.sub(" ", _MARKUP.sub("", normalise(text))).strip(" .")


def as_mathematics(text: str, plain: str) -> str:
    """ "No solutions" as the empty set, and so on; other text unchanged."""
    if phrase := _PHRASE.fullmatch(plain):
        return _MEANINGS[(phrase.lastindex or 1) - 1]
    if (start := _EXCEPT.match(plain)) and "\\" not in plain:
        return rf"\reals \setminus \{{{plain[start.end() :]}\}}"
    return text


def _letters(plain: str) -> list[str] | None:
    matches = [_LETTER.fullmatch(item) for item in _JOINERS.split(plain)]
    letters = [match[1] or match[2] for match in matches if match]
    return letters if len(letters) == len(matches) else None


def _same_choice(plain: str, letters: list[str], problem: str) -> bool:
    offered = _letters(plain)
    if offered is None and (choice := _CHOICE.fullmatch(plain)) and not _ANOTHER_CHOICE.search(choice[3]):
        offered = [choice[1] or choice[2]]
    arranged = list if statement.asks_order(problem) else set
    return arranged(map(str.upper, offered or ())) == arranged(map(str.upper, letters))


def _time(plain: str) -> tuple[int, int, int, str] | None:
    match = _TIME.fullmatch(plain)
    if not match or not (match[2] or match[4]):
        return None
    hour, half = int(match[1]), (match[4] or "").lower()
    if hour > 12 and not half:
        hour, half = hour - 12, "p"
    return hour, int(match[2] or 0), int(match[3] or 0), half


def _same_time(plain: str, gold: tuple[int, int, int, str]) -> bool:
    offered = _time(plain)
    return offered is not None and offered[:3] == gold[:3] and (not gold[3] or offered[3] == gold[3])


def numeral(plain: str) -> tuple[str, int] | None:
    """2314_5 as its digits and its base."""
    match = _NUMERAL.fullmatch(_NAMED.sub("", plain))
    if not match or (match[2].isalpha() and len(match[2]) == 1 and match[3] != "16"):
        return None
    base = int(match[3]) if re.fullmatch(r"[0-9]{1,2}", match[3]) else notation.NUMBER_WORDS.get(match[3])
    if not base or not 2 <= base <= 36 or any(int(d, 36) >= base for d in match[2].replace(".", "")):
        return None
    return _digits(match[1] + match[2]), base


def _digits(text: str) -> str:
    return re.sub(r"^(-?)0+(?=[^.])", r"\1", text.replace(" ", "").upper())


def asks_base(base: int, problem: str) -> bool:
    """Whether this is the last base that the problem names: any before it are those of its data."""
    named = [
        _BASE_NAMES.get(word, word) for match in _BASE.findall(problem.lower()) for word in match if word
    ]
    bases = [str(name) for name in named if str(name).isdigit()]
    return bases[-1:] == [str(base)]


def _phrases(plain: str) -> list[str]:
    phrases = []
    for item in _JOINERS.split(plain.lower()):
        words = [word for word in re.split(r"[ '-]+", item) if word not in _FILLER]
        if _DATE.search(item):
            words = sorted(re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", w) for w in words if w != "of")
        phrases.append(_SAME_PHRASE.get(" ".join(words), " ".join(words)))
    return phrases


def _says(offered: str, word: str) -> bool:
    """A yes or a no, with any explanation after it that does not waver."""
    first, _, rest = re.sub(r"[,.:;!] | [-—–(] ?", ",", offered, count=1).partition(",")
    wavers = re.search(r"\b(?:yes|or|maybe|perhaps|but|unless|if|true|false)\b|\bno\W*$|\?", rest)
    return _phrases(first) == [word] and not wavers


def _is_words(gold: str, plain: str, problem: str) -> bool:
    if _DATE.search(plain.lower()):
        return True
    if not _WORDS.fullmatch(plain) or not plain.isascii() and len(plain) == 1:
        return False
    words = re.findall(r"[^\W\d_]+", plain)
    if all(len(word) == 1 or word in notation.NAMES or word in ("or", "and") for word in words):
        return False
    if "\\text" in gold or "\\mbox" in gold or plain.lower() == "no":
        return True
    if "-" in plain and any(len(word) < 4 for word in words):  # abc - a
        return False
    if len(words) == 1:  # xy is a product; so is bca, where the problem has these variables
        spans = re.sub(r"\\[A-Za-z]+", " ", " ".join(statement.math_spans(problem)))
        declared = plain.islower() and all(letter in spans for letter in plain) and len(plain) < 5
        in_sequence = len(plain) == 2 or plain in "abcdefghijklmnopqrstuvwxyz"
        return not (in_sequence or (declared and not re.search(rf"(?<!\$)\b{plain} ", problem)))
    return any(len(word) > 2 for word in words)


def matcher(gold: str, plain: str, problem: str) -> tuple[str, Test] | None:
    """If the gold matches by spelling: its kind, and a test for an answer's plain text."""
    if (time := _time(plain)) and (time[3] or ":0" in plain or statement.ASKS_TIME.search(problem)):
        if time[3] or "ratio" not in problem:
            return "time", lambda offered: _same_time(offered, time)
    if "_" in plain and (written := numeral(plain)):
        return (
            "numeral",
            lambda offered: (numeral(offered) or (_digits(_NAMED.sub("", offered)), written[1])) == written,
        )
    if (letters := _letters(plain)) and (
        "(" in plain
        or ("\\text" in gold and letters != ["i"])
        or (plain.replace("and", "").isupper() and (max(letters) <= "H" or len(letters) > 1))
        or statement.ASKS_LETTER.search(problem)
    ):
        cased = gold.strip("$ ") == plain and "(" not in plain and not statement.ASKS_LETTER.search(problem)
        return (
            "choice",
            lambda offered: _same_choice(offered, letters, problem) and not (cased and offered.islower()),
        )
    if _is_words(gold, plain, problem):
        if plain.lower() in _YES_OR_NO:
            return "word", lambda offered: _says(offered.lower(), plain.lower())
        order = list if statement.asks_order(problem) else sorted
        return "words", lambda offered: order(_phrases(offered)) == order(_phrases(plain))
    return None
