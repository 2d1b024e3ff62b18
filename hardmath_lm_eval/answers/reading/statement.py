"""What the wording of a problem says about how to read and compare its answers."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from ..latex import notation


def _phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


ASKS_LIST = _phrases(
    r"separated by commas|(?:find|enter|list|give|determine|compute|what are) (?:all|both)\b"
)
ASKS_ORDER = _phrases(
    r"(?:(?<!necessarily )in (?:\w+ing |alphabetical |that |this )?order\b(?! to| for| that)"
    r"|(?:smallest|largest|least|greatest|smaller|larger) first|from (?:least|smallest|greatest|largest) to)"
    r"[^.?]*[.?]?\s*$"
    r"|(?:find|determine|compute|calculate|list|write|give|state|enter|what)[^.?]{0,80}"
    r"(?:first|next|last|following|missing) (?:\$?\w+\$? )(?:non-?zero )?(?:terms|digits|iterates"
    r"|partial sums|convergents)"
    r"|(?:list|write|give)(?: out| down)? the terms"
)
ASKS_TUPLE = _phrases(r"ordered (?:pair|\w*uple|triple)|coordinates|the point\b|vector")
ASKS_SET = _phrases(r"interval|inequalit|domain|range\b|all (?:real|possible|values)|set of")
ASKS_EQUATION = _phrases(
    r"(?:find|give|enter|write|what is|determine) (?:an?|the) (?:differential )?equation"
)
ASKS_PERCENT = _phrases(
    r"(?:what|many|nearest|nearest whole|in|as a|is the|find the|of a) percent(?!\w* chance)"
)
ASKS_ROUNDING = _phrases(r"nearest|round|decimal place|approximate")
ASKS_LETTER = _phrases(r"letter|option|choice")
ASKS_TIME = _phrases(r"(?:what|the) time\b|when (?:does|did|will)\b|clock|[ap]\.m\.")
ASKS_SOLUTION = _phrases(r"solve\b|(?:the|all|what) values? of")
ASKS_VARIABLE = re.compile(r"(?:[Ss]olve for|[Ff]ind|[Cc]ompute|[Ww]hat is|values? of) \$([A-Za-z])[.?,]?\$")
_ASKS_ONLY_VARIABLE = re.compile(
    r"(?:[Ss]olve for|[Ff]ind|[Cc]ompute|[Ww]hat is)(?: the value of)? "
    r"(?:\$|\\\( ?)?([A-Za-z])[.?]?(?:\$| ?\\\))?"
    r"(?: (?:if|when|given)\b(?:(?! find| what)[^.?])*)?[.?]?\s*$"
)

_ASKING = _phrases(r"(?:find|determine|compute|calculate|evaluate|solve for|what (?:is|are))\b")
_LETTERS_ASKED = re.compile(
    r"(?!Let|Suppose|If|Given)(?:\w+ ){1,2}(?:the )?(?:values? of |constants "
    r"|numbers )?(?:\$\\?[A-Za-z]+,?\$,? )+and \$\\?[A-Za-z]+[.?]?\$"
)
_FORMULA_ASKED = re.compile(
    r"(?i:(?:find|determine|compute|calculate|evaluate|solve for|what is)(?: the value of)?"
    r"|(?:what|which|the) value of) "
    r"(?!a [a-z]{2})(?:\$|\\\()?((?:[-+*/^\d ]|[A-Za-z](?![A-Za-z]))+)"
)
_IN_TERMS_OF = re.compile(
    r"(?:in terms|as a function) of((?:[\s,$]|\\[()]|\band\b|\\[A-Za-z]+|\b[A-Za-z](?:_\w)?\b)+)"
)
_PARTS = re.compile(
    "|".join(
        rf"(?<![\w^]){first}(?:[^()]{{0,9}}[A-Za-z]{{3,}} |\s?[\u4e00-\u9fff]).*(?<![\w^]){second}"
        for first, second in (
            (r"\(?a\)", r"\(?b\)"),
            (r"\(i\)", r"\(ii\)"),
            ("[(（]1[)）]", "[(（]2[)）]"),
            (r"[1a]\.(?= [A-Z])", r"[2b]\.(?= [A-Z])"),
            (r"Part [1Aa]\b", r"Part [2Bb]\b"),
        )
    ),
    re.DOTALL,
)
_BLANK = re.compile(
    r"\[ANS\]|(?:\\?_){2,}+|\\underline\{(?:\\q?quad|\\hspace\{\w+\}|[\\~ ])*\}|\\square|□"
    r"|[(（](?:\s|\\q?quad)+[)）]|= ?\?"
)
_ALIKE_BLANKS = re.compile(r"[\s$]*(?:and|or|和|或)[\s$]*(?:\w ?=[\s$]*)?")  # the roots are __ and __
_SEVERAL = re.compile(
    r"(?i)(?:(?:\A(?:find|determine|compute|calculate|evaluate|solve|what)|\b(?:give|state|identify)) )"
    r"(?:\w+ )?(?:the (?:values of )?)?(?:(?:(?!all|of|between|both|if|for|such|with|when)[\w-]+"
    r"|\$[^$=<>]+\$),? ){1,5}and "
)
_USUAL_MEANINGS = {"m": "m|slope", "b": "b|intercept", "T": "t|period", "mu": "mean", "lambda": "wavelength"}
_ALIKE = ("max|largest|greatest|highest|larger", "min|smallest|least|lowest|smaller")
_MATH = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]|\\\((.+?)\\\)|(?<!\\)\$(.+?)\$", re.DOTALL)


def math_spans(text: str) -> list[str]:
    return [match[match.lastindex or 0] for match in _MATH.finditer(text)]


def last_sentence(problem: str) -> str:
    """The problem's last sentence, with any instruction on the form of the answer that follows it."""
    return re.split(
        r"(?<=[a-z$])\. +(?!(?:Express|Give|Round|Write|Use|Assume|Take|Please|Note)\b)", problem
    )[-1]


def request(problem: str) -> str:
    """The problem's text from the last words that ask for something."""
    starts = [match.start() for match in _ASKING.finditer(problem)]
    return problem[starts[-1] :] if starts else problem


@lru_cache(maxsize=64)
def asks_order(problem: str) -> bool:
    """Whether the members of a list must stand in the gold's order."""
    asked = request(problem)
    if "respectively" in asked and not ASKS_LIST.search(asked):
        return True
    if not all(map(_ALIKE_BLANKS.fullmatch, _BLANK.split(problem)[1:-1])):
        return True
    # Numbered conditions may come before one request for all solutions.
    parts = _PARTS.search(problem)
    has_parts = parts and (parts[0][1] == "a" or not ASKS_LIST.match(problem, len(problem) - len(asked)))
    return bool(has_parts or ASKS_ORDER.search(problem))


def asks_several(problem: str) -> bool:
    """Whether it seems to ask for different things at once, as "find the amplitude and the period" does."""
    asked = request(problem)
    if all(re.search(extreme, asked) for extreme in _ALIKE):  # their sizes tell which is which
        return False
    if not ASKS_LIST.search(problem) and max(problem.count("?"), len(_ASKING.findall(problem))) > 1:
        return True
    return bool(_SEVERAL.search(asked) or re.search(r"\band (?:where|when|how|what)\b", asked))


def place_asked(name: str, problem: str) -> int | None:
    """Where the problem's request names a quantity: by its letter, or by a word like one in its label."""
    asked = request(problem)
    words = re.findall(r"[a-z]{3,}", name.lower())
    if not words or name in notation.GREEK:
        letter = re.sub(r"\W*_\W*", r"_\\{?", re.escape(name.rstrip("_"))) + r"\}?"
        patterns = [
            rf"(?:\$|\\\(|, ?)\\?{letter}(?:\(\w\))?[.,?]?(?:\$|\\\)|,)",
            rf"(?<![\w\\'$^])\\?{letter}(?=[ ,.?]|$)(?! ?[-+=*/^<>])",
        ]
    else:
        asked = asked.lower()
        patterns = [
            next((alike for alike in _ALIKE if re.match(alike, word)), word)
            for word in words
            if word not in ("the", "value")
        ]
    place = next((match.start() for pattern in patterns if (match := re.search(pattern, asked))), None)
    return _place_abbreviated(name, problem) if place is None and asks_several(problem) else place


def _place_abbreviated(name: str, problem: str) -> int | None:
    """The one word of the requests that the name abbreviates, as w does width, and Re real."""
    if not (stem := re.match(r"[A-Za-z]+\b", name)) or not (first := _ASKING.search(problem)):
        return None
    start = _USUAL_MEANINGS.get(name, stem[0])
    word = rf"(?i)(?<=[ -])(?!(?:the|and|for|its|are|with|that|find|what)\b)(?=[a-z]{{3}})(?:{start})"
    places = [match.start() for match in re.compile(word).finditer(problem, first.end())]
    return places[0] - (len(problem) - len(request(problem))) if len(places) == 1 else None


def asked_letters(problem: str) -> list[str]:
    """The letters that the problem asks for, as a and b in "find a and b"."""
    match = _LETTERS_ASKED.match(request(problem))
    return re.findall(r"\$\\?(\w+)[.?,]?\$", match[0]) if match else []


def formula_asked(problem: str) -> str:
    """The formula that is asked for, as x+y in "find x + y". It is empty for a request in words."""
    match = _FORMULA_ASKED.search(request(problem))
    return match[1].replace(" ", "") if match else ""


def in_terms_of(problem: str) -> set[str]:
    """The letters that the answer is to be given in."""
    return set(re.findall(r"\b[A-Za-z]\b", " ".join(_IN_TERMS_OF.findall(problem))))


def only_variable_asked(problem: str) -> str | None:
    return asked[1] if (asked := _ASKS_ONLY_VARIABLE.search(problem[-200:])) else None


def is_rival(name: str, problem: str) -> bool:
    """Whether the problem has this variable, but ends by asking for another."""
    asked = only_variable_asked(problem)
    if not asked or asked == name or len(name) > 1:
        return False
    return name in re.sub(r"\\[A-Za-z]+", " ", " ".join(math_spans(problem)))


@dataclass(frozen=True, slots=True)
class Domain:
    """The values that a variable may take."""

    low: int | None = None
    high: int | None = None
    integer: bool = False
    parity: int | None = None

    def holds(self, value: int | Fraction) -> bool:
        return (
            (self.low is None or value > self.low)
            and (self.high is None or value < self.high)
            and (not self.integer or value.denominator == 1)
            and (self.parity is None or value % 2 == self.parity)
        )

    def place(self, value: int | Fraction) -> int | Fraction:
        """Move a non-zero sample into the domain."""
        size = -value if value < 0 else value
        if self.low is not None and self.high is not None and not self.integer:
            return self.low + (self.high - self.low) * Fraction(size) / (size + 2)
        if self.low is not None:
            value = self.low + size
        elif self.high is not None:
            value = self.high - size
        if self.parity is not None and value % 2 != self.parity:
            value += 1 if self.high is None else -1
        return value


_NAMES = r"\$[\w\\{}, .]{1,40}\$(?:,? (?:and )?\$[\w\\{}, .]{1,20}\$){0,6}"
_KIND = r"(?:(?:non-?)?(?:positive|negative)|natural|whole|integer|real|number|distinct|odd|even)s?"
_KINDS = rf"{_KIND}(?: {_KIND}){{0,4}}"
_MEASURE = r"radius|diameter|lengths?|sides?|area|volume|height|width|perimeter"
_DECLARATION = re.compile(
    rf"({_NAMES}),? (?:is|are|be) (?:an? |all |both )?({_KINDS})|({_KINDS}|{_MEASURE}) ({_NAMES})"
)
_COUNTS = _phrases(
    r"how many|number of|ways\b|(?<=\$)[nmk]\$(?: \w+)? (?:\w+s|people|children)\b|[nmk]\$?-?(?:th"
    r"|gon|digit|element)"
)
_CONTINUOUS = _phrases(r"real\b|mass|slope|spring|radius|\\mathbb\s?\{?R")
_ABOVE = r"(?:>|\\geq?|\\gt)"
_BELOW = r"(?:<|\\leq?|\\lt)"
_BOUND = re.compile(f"{_ABOVE}|{_BELOW}")
_END = r"\s*(?=[$,.]\D|[$,.]$|\\[\])]|\\text)"


@lru_cache(maxsize=256)
def domain_of(name: str, problem: str) -> Domain:
    if not problem:
        return Domain()
    itself = rf"(?<![A-Za-z\\])\\?{re.escape(name)}(?![A-Za-z_])"
    words = " ".join(
        match[2] or match[3]
        for match in _DECLARATION.finditer(problem)
        if re.search(itself, match[1] or match[4])
    )
    alone = rf"(?:[$,(\[]|\\text\{{[^{{}}]*\}})\s*{itself}\s*"
    number = r"(-?\d{1,6})"
    lows: list[str] = []
    highs: list[str] = []
    if _BOUND.search(problem):  # the patterns below are compiled anew for each name
        lows = re.findall(rf"{alone}{_ABOVE}\s*{number}{_END}", problem)
        lows += re.findall(rf"\$\s*{number}\s*{_BELOW}\s*{itself}\s*(?:\$|{_BELOW})", problem)
        highs = re.findall(rf"(?:{alone}|{_BELOW}\s*{itself}\s*){_BELOW}\s*{number}{_END}", problem)
    low, high = min(map(int, lows), default=None), max(map(int, highs), default=None)
    if low is not None and high is not None and low >= high:  # the cases of a piecewise function
        low = high = None
    if low is None and re.search(rf"(?<!non)(?<!-)positive|non-?negative|natural|whole|{_MEASURE}", words):
        low = 0
    elif high is None and low is None and re.search("negative|non-?positive", words):
        high = 0
    if (
        name in "nmk"
        and not words
        and high is None
        and _COUNTS.search(problem)
        and not _CONTINUOUS.search(problem)
    ):
        return Domain(low or 0, None, integer=True)
    parity = None if ("odd" in words) == ("even" in words) else int("odd" in words)
    return Domain(low, high, bool(re.search("integer|natural|whole|odd|even", words)), parity)
