"""What the wording of a problem says about how to read and compare its answers."""

import re
from dataclasses import dataclass
from fractions import Fraction


def _phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


ASKS_LIST = _phrases(
    r"separated by commas|(?:find|enter|list|give|determine|compute|what are) (?:all|both)\b"
)
ASKS_ORDER = _phrases(
    r"(?:(?<!necessarily )in (?:\w+ing |alphabetical |that |this )?order\b(?! to| for| that)"
    r"|from (?:least|smallest|greatest|largest) to)[^.?]*[.?]?\s*$"
)
ASKS_TUPLE = _phrases(r"ordered (?:pair|\w*uple|triple)|coordinates|the point\b|vector")
ASKS_SET = _phrases(r"interval|inequalit|domain|range\b|all (?:real|possible|values)|set of")
ASKS_EQUATION = _phrases(r"(?:find|give|enter|write|what is|determine) (?:an|the) equation")
ASKS_PERCENT = _phrases(
    r"(?:what|many|nearest|nearest whole|in|as a|is the|find the|of a) percent(?!\w* chance)"
)
ASKS_ROUNDING = _phrases(r"nearest|round|decimal place|approximate")
ASKS_LETTER = _phrases(r"letter|option|choice")
ASKS_TIME = _phrases(r"(?:what|the) time\b|when (?:does|did|will)\b|clock|[ap]\.m\.")
ASKS_SOLUTION = _phrases(r"solve\b|(?:the|all|what) values? of")
ASKS_VARIABLE = re.compile(r"(?:[Ss]olve for|[Ff]ind|[Cc]ompute|[Ww]hat is|values? of) \$([A-Za-z])[.?,]?\$")
_ASKS_ONLY_VARIABLE = re.compile(
    r"(?:[Ss]olve for|[Ff]ind|[Cc]ompute|[Ww]hat is)(?: the value of)? \$([A-Za-z])[.?]?\$"
    r"(?: (?:if|when|given)\b(?:(?! find| what)[^.?])*)?[.?]?\s*$"
)

_MATH = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]|\\\((.+?)\\\)|(?<!\\)\$(.+?)\$", re.DOTALL)


def math_spans(text: str) -> list[str]:
    return [match[match.lastindex or 0] for match in _MATH.finditer(text)]


def is_rival(name: str, problem: str) -> bool:
    """Whether the problem has this variable, but ends by asking for another."""
    asked = _ASKS_ONLY_VARIABLE.search(problem[-200:])
    if not asked or asked[1] == name or len(name) > 1:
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
_ABOVE = r"(?:>|\\geq?|\\gt)"
_BELOW = r"(?:<|\\leq?|\\lt)"
_END = r"\s*(?=[$,.]\D|[$,.]$|\\[\])]|\\text)"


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
    parity = None if ("odd" in words) == ("even" in words) else int("odd" in words)
    return Domain(low, high, bool(re.search("integer|natural|whole|odd|even", words)), parity)
