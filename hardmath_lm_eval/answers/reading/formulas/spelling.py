"""The text of a box as tokens, with one spelling for each thing that models write in many ways."""

import re

from ...latex.dialect import ASYMPTOTIC
from ...latex.limits import MAX_ITEMS, MAX_LENGTH, LimitExceeded
from ...latex.tokens import CLOSING, OPENING, WORD, split, tokenize
from . import indices
from .spec import AnswerSpec
from .syntax import EQUALS, LETTER, MARK, NAME, SEPARATORS, Tokens

NOTE = MARK + "note"  # before a group that stood over or under a relation

_MAX_TOKENS = 3_000  # of a box: twenty roots of 150 each
_ENVIRONMENT = re.compile(
    r"\\begin\{([pbB]?matrix|d?cases\*?|array)\}(?:\{[lcr| ]*\})?(.*?)\\end\{\1\}", re.DOTALL
)
# A bare comma groups digits only where no entry of a list could begin.
_THOUSANDS = re.compile(
    r"(?<![\d.^_])[1-9]\d{0,2}(?:(?:\{,\}|,\\!|\\,)\d{3})+(?!\d)"
    r"|(?:(?<=[\w)}][-+])|(?<=[\w)}] [-+] )|(?<=[^\\]\{))[1-9]\d{0,2}(?:,\d{3})+(?!\d)"
)
_BARE_ARGUMENT = (
    r"(?:(\\(?:ln|log)(?:\^\d|\^\{\d\})?)\s?(\d{1,3}|x)"
    r"|(\\(?:ln|log|sin|cos|tan|cot)(?:\^\d|\^\{\d\})?)\s?(\\[dt]?frac\{[^{}]{1,12}\}\{[^{}]{1,12}\}))"
)
# As e^{-1/2x}. Where x is small, nobody means a factor that tends to 1.
_DIVIDED_RATE = re.compile(r"(e\^\{(?:[^{}/]|\{\d\}){1,30}/)(\d{1,3}\s?(?:\\(?:var)?epsilon|[xεϵ]))\}")
_QUANTITY = r"(?:[ISWy]'{0,3}(?:_\w|_\{[^{}]{1,20}\})?(?:\([^()]{1,20}\))?)"
_IS_CATALAN = (
    r"\b([A-Z])[\s,]*+(?:=\s?)?(\\text\{\s?)?(?:(?:is|denotes) (?:the )?)?Catalan(?:['’]s)? constant(?(2)\})"
)
_Table = list[tuple[tuple[str, ...], re.Pattern[str], str]]
_RESTATES = r"(?:\\approx|[=≈]|\\text\{ ?(?:approximately|about|exactly|approx\.?) ?\})"
_REGIME = re.compile(r"(?i)small|large|intermediate|\\ll|\\gg|\\to\b")
_COMMENTARY = re.compile(r"(?i)dominant|balance|width|height|reason|remark|comment|number|count")
_RESULT = re.compile(r"(?i)I\(|behavio|approx|asympt|result|formula|leading|^[^{]*\{roots")
_HEADINGS = re.compile(r"(?:\s|&|\\hline|\\text(?:bf)?\{[^{}]*\}|I\(\\epsilon\))*+")


def _table(*rows: tuple[str, str, str]) -> _Table:
    """Each row has pieces of text of which one must be present, a pattern, and what stands for it."""
    return [(tuple(needles.split()), re.compile(pattern), usual) for needles, pattern, usual in rows]


# Slips and habits of models that leave no doubt about the formula.
_REPAIRS = _table(
    ("\\\\", r"(?<!\\)\\\\(?=(?:epsilon|frac|sqrt|left|right|pi|cdot|text)\b)", r"\\"),  # doubled backslash
    ("\\", r"(?<!\\)\\(?=[-*\d])|\\(?:left|up)root\{-?\d*\}|\\(?:num|mathrel|mathop)\b", ""),
    # Decimals in groups of three.
    (r"\,", r"(?<=\.\d{3})(?:\\,(\d{3}))?(?:\\,(\d{3}))?\\,(\d{1,3})(?![\d^]|\.\d)", r"\1\2\3"),
    ("dots ...", r"(\.\d{1,30})\s?(?:\\l?dots|\.\.\.)", r"\1"),  # 0.1402...
    ("..", r"(?<=\d)\.\.(?=\d)", r", \\dots, "),
    ("in", r"(?<=\\pi)(\s?(?:\\,)?\s?i)n(?=[/}])", r"\1 n"),  # e^{2 \pi in/3}
    ("j", r"(\.\d{0,30}|\b1)j\b", r"\1i"),  # Python's imaginary unit
    ("'", r"(?<![A-Za-z'])'|(?<=[A-Za-z])(?<!\by)'(?=\s?[\],])", " "),  # Python's quotes
    # A formula goes on in the next line.
    ("&", r"\\\\\s*+&\s*+(?:\\q?quad\s*+)?(?=[+=]|\\approx|\\sim)", " "),
    ("(", rf"\(\s*+{_RESTATES}((?:[^()]|\([^()]{{0,80}}\)){{1,120}})\)", r" = \1 "),  # 3/8 (= 0.375)
    ("ln log sin cos tan cot", rf"{_BARE_ARGUMENT}\s?\\[,;: ]", r"\1\3(\2\4) "),  # a space ends an argument
    ("Catalan", r"\\(?:mathrm|text|operatorname)\{Catalan\}", "G"),
    ("prime", r"(?<=y)\^(?:\{\s?\\prime\s?\}|\\prime)(?=\s?(?:\\left)?\()", "'"),
    ("Catalan", _IS_CATALAN, r"\1 = G"),
    (
        "~",
        rf"(?<![\w\\}}^])({_QUANTITY})\s?~(?!~|\s?(?:[=≈,<>]|\\(?:approx|sim|to|text|in)))",
        r"\1 \\sim ",
    ),  # no space
    (r"\n ≁ ≉", r"\\not\s?(?:\\(?:approx|simeq|sim|equiv|cong)|[≈∼])|\\nsim|\\napprox|[≁≉]", r"\\ne "),
    ("i.e", r"\bi\.e\.,?", ", "),
    ("{(", r"(\\text(?:bf|rm)?\{)\((?:i{1,3}|[a-c1-3])\)", r"\1"),  # numbered parts
    # A gap between formulas.
    ("quad", r"(?<![-+=:\s])\s*+(?:\\q?quad\s*+){1,4}+(?![-+=]|\\approx|\\sim)", ", "),
)
_SYNONYMS = {
    spelling: token
    for token, spellings in {
        r"\to": r"\uparrow \downarrow \nearrow \searrow ↑ ↓ ↗ ↘ ⟶",
        "<": r"\lesssim \lessapprox ≲",
        ">": r"\gtrsim \gtrapprox ≳",
        r"\ll": r"\lll",
        r"\gg": r"\ggg",
        "=": r"\equiv \coloneqq \triangleq ≔",
        r"\approx": r"\thicksim",
    }.items()
    for spelling in spellings.split()
}
_PLUS = r" (?:[-+]|\\pm) "
_ARGUMENT = r"\((?:[^()]|\([^()]*+\))*+\)"
_SMALLER = (
    r'(?:"(?:exponentially|much) )?'
    r'"(?:higher(?: -)? "order|smaller|small(?= "\w)|subleading|subdominant|negligible)\b'
    r'(?: "(?:terms?|corrections?|contributions?)\b)?'
)
_AND_SO_ON = rf'{_PLUS}(?:\\dots|"higher(?: -)? "order "\w+|"?h \. o \. t \.?|{_SMALLER}|\( {_SMALLER} \))'
_DROPPED_REMAINDERS = _table(("O o", rf"{_PLUS}[Oo] (?:\{{ )?{_ARGUMENT}(?: \}}(?=$| [,\]]))??", ""))
_KEPT_REMAINDERS = _table(("O o", rf"(?<= )([Oo]) \{{ ({_ARGUMENT}) \}}", r"\1 \2"))
_FIGURES = r'(?:"sig\w*(?: \.)? "(?:fig|dig)\w*|s \. f|"sf|d \. p|"decimal(?: "places|s))(?: \.)?'
_PRECISION = (
    rf' (?:"(?:correct|rounded) )?(?:"to )?(?:\d|"two|"three|"four) {_FIGURES}'
    r'| "(?:to|at) "leading(?: -)? "order| "in "(?:magnitude|absolute "value)| "up "to(?: a)? "sign'
)
_CONSTANT = r'(?:"[Cc]onst(?:ant)?(?: \.)?|\( "[Cc]onst(?:ant)?(?: \.)? \))'
_ACCENTED = rf"(?:\{{ (?P<braced>{NAME}) \}}|(?P<bare>{NAME}))"
_CONJUGATE = re.compile(rf"\\(?:bar|overline) {_ACCENTED}(?= )")
_ACCENT = re.compile(rf"\\(?:wide|over)?(bar|line|hat|tilde) (?:\{{ ({LETTER}) \}}|({LETTER}))(?= )")
_TAG = r"\^ \{ \( (\w+) \) \}"
_ORDINALS = "square cube fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_ROOTS_IN_WORDS = re.compile(
    rf"(?<!\S)(?:(?P<name>{NAME})(?: ,)? "
    r'(?:"(?:is|denotes|runs|ranges|being|over|through|any|each|the)|"?a)|"the|"all) '
    r'(?:"\w+ ){0,5}?(?P<primitive>"primitive )?'
    rf'(?:"(?P<word>{"|".join(_ORDINALS)})|(?:, )?(?P<number>\d\d?) (?:[-,] )*(?:"th|t h))'
    r' "roots? "of (?:(?P<unity>"unity)|,?)'
)
# These match tokens with one space around each.
_HABITS = _table(
    (r'o \dots "', _AND_SO_ON, ""),
    ('" .', _PRECISION, ""),
    ("(", r" \( \)", ""),
    ("onst", rf"(?<=[-+] ){_CONSTANT}|{_CONSTANT}(?= [-+])", "C"),
    ("*", r"(?<= [xy]) \*(?= (?:[-+=),;]|\\approx|$))", " ^ *"),
    ("*", r"(?<= x )(?:\^ \{ \* - \}|\^ \* \^ -)", "^ *"),
    ("-", r"(?<= \( x )(_ \S+|_ \{ \S+ \}) \^ (?:-|\{ - \})(?= \))", r"\1"),  # y(x_c^-)
    ("^", rf"(?<= )({LETTER}) _ (?:\{{ ([^{{}}]{{1,12}}) \}}|(\w+)) {_TAG}", r"\1 _ { ( \4 ) , \2\3 }"),
    ("^", rf"(?<= )({LETTER}) {_TAG} _ (?:\{{ ([^{{}}]{{1,12}}) \}}|(\w+))", r"\1 _ { ( \2 ) , \3\4 }"),
    ("^", rf"(?<= )(x|{LETTER}(?= \^ \{{ \( [a-z]{{3}})) {_TAG}", r"\1 _ { ( \2 ) }"),
    ('"', r'(?<=[a-z]{2} )a(?= ")', '"a'),
)
_UNDER_A_LIST = re.compile(r"(?:(?<=\] )|(?<=\\\} ))_ \{ ([^{}]{1,80}) \}")
# Where the note stands among a command's two groups.
_DECORATIONS = {r"\underbrace": 1, r"\overbrace": 1, r"\underset": 0, r"\overset": 0, r"\stackrel": 0}
_BEFORE_AN_ENTRY = SEPARATORS | EQUALS | {":", "[", r"\{"}
_AFTER_AN_ENTRY = SEPARATORS | {".", "]", r"\}"}


def tokens_of(content: str, spec: AnswerSpec) -> Tokens:
    """Raises LimitExceeded."""
    if len(content) > MAX_LENGTH:
        raise LimitExceeded("length", MAX_LENGTH, "characters")
    content = _ENVIRONMENT.sub(_as_lists, spec.respell(content))
    if spec.is_always_small:
        content = _DIVIDED_RATE.sub(r"\1(\2)}", content)
    content = _THOUSANDS.sub(lambda number: re.sub(r"\D", "", number[0]), content)
    tokens = plain_tokens(_rewritten(content, _REPAIRS))
    if len(tokens) > _MAX_TOKENS:
        raise LimitExceeded("length", _MAX_TOKENS, "symbols")
    text = f" {' '.join(_undecorated(tokens))} "
    if spec.as_lists:
        text = _CONJUGATE.sub(r"( \\frac { \\lvert \1\2 \\rvert ^ 2 } { \1\2 } )", text)
    remainders = _KEPT_REMAINDERS if spec.keeps_remainders else _DROPPED_REMAINDERS
    text = _rewritten(_ACCENT.sub(r"\2\3 ^ { ( \1 ) }", text), remainders + _HABITS)
    if '"root' in text:
        text = _ROOTS_IN_WORDS.sub(_as_equation, text)
    return _UNDER_A_LIST.sub(r'( "note \1 )', indices.mark_ranges(text)).split()


def plain_tokens(text: str) -> Tokens:
    return [_SYNONYMS.get(token, token) for token in tokenize(text, ASYMPTOTIC)]


def _rewritten(text: str, table: _Table) -> str:
    for needles, pattern, usual in table:
        if any(needle in text for needle in needles):
            text = pattern.sub(usual, text)
    return text


def _as_lists(environment: re.Match[str]) -> str:
    """Cells become entries. A matrix is a list, and so is each row of it that has several cells."""
    rows = _without_headings([row for row in environment[2].split("\\\\") if row.strip()])
    rows = [re.sub(r"(?<![=:])\s?&(?!\s*+(?:[=:]|\\approx|\\sim))", ",", row) for row in rows]
    if "matrix" not in environment[1]:
        return "\\\\".join(rows)
    if "&" in environment[2] and "\\text" not in environment[2]:
        rows = [f"[{row}]" for row in rows]
    return "[" + "\\\\".join(rows) + "]"


def _without_headings(rows: list[str]) -> list[str]:
    """A first row of regimes labels the cells below it. One of other words may mark working."""
    if len(rows) < 2 or "&" not in rows[0]:
        return rows
    above, below = (row.split("&") for row in rows[:2])
    if len(rows) == 2 and len(above) == len(below) and all(map(_REGIME.search, above)):
        if not _REGIME.search(rows[1]):
            return [f"{label}: {cell}" for label, cell in zip(above, below, strict=True)]
    if not _HEADINGS.fullmatch(rows[0]) or _REGIME.search(rows[0]):
        return rows
    # A "dominant term" is working only if another column holds the answer.
    results = {at for at, heading in enumerate(above) if _RESULT.search(heading)}
    working = {at for at, heading in enumerate(above) if results and _COMMENTARY.search(heading)} - results
    return ["&".join(cell for at, cell in enumerate(row.split("&")) if at not in working) for row in rows[1:]]


def _as_equation(match: re.Match[str]) -> str:
    degree = match["number"] or _ORDINALS.index(match["word"]) + 2
    name = match["name"] or "x : x"
    if match["primitive"] and match["unity"]:
        return rf"{name} = e ^ {{ 2 \pi i / {degree} }} "
    only = f"{name} > 0 , " if match["name"] and re.search('"(?:positive|principal)', match[0]) else ""
    if match["name"] and not only and re.search('"real (?!"(?:and|or))', match[0]):
        only = f'{name} "real , '
    return f"{only}{name} ^ {{ {degree} }} = {'1 ' if match['unity'] else ''}"


def _group(tokens: Tokens, start: int) -> tuple[Tokens, int]:
    """What a command applies to, and where that ends."""
    if tokens[start : start + 1] != ["{"]:
        return tokens[start : start + 1], start + 1
    depth = 0
    for place in range(start, min(len(tokens), start + 400)):
        depth += (tokens[place] in OPENING) - (tokens[place] in CLOSING)
        if not depth:
            return tokens[start + 1 : place], place + 1
    return [], start


def _undecorated(tokens: Tokens) -> Tokens:
    """Notes over and under a formula become remarks after it, and are dropped inside one."""
    places = [
        place
        for place, token in enumerate(tokens)
        if token in _DECORATIONS or (token == r"\approx" and tokens[place + 1 : place + 2] == ["_"])
    ]
    for start in reversed(places[:MAX_ITEMS]):
        command = tokens[start]
        first, end = _group(tokens, start + (command != r"\approx"))
        second: Tokens = []
        if not _DECORATIONS.get(command, 1):
            second, end = _group(tokens, end)
        elif tokens[end : end + 1] in (["_"], ["^"]):
            second, end = _group(tokens, end + 1)
        body, note = (first, second) if _DECORATIONS.get(command, 1) else (second, first)
        before, after = tokens[start - 1] if start else ",", tokens[end] if end < len(tokens) else ","
        if len(body) == 1 and body[0] in EQUALS | {r"\to"}:
            is_wrapped = (before, after) == ("{", "}")
            tokens[start - is_wrapped : end + is_wrapped] = [NOTE, "{", *note, "}", r"\approx"]
        elif before in _BEFORE_AN_ENTRY and after in _AFTER_AN_ENTRY:
            entry = [r"\{", *body, r"\}"] if len(split(body, SEPARATORS)) > 1 else body
            tokens[start:end] = [*entry, "(", WORD + "note", *note, ")"]
        else:
            tokens[start:end] = ["(", *body, ")"]
    return tokens
