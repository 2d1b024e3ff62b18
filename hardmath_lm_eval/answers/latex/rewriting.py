"""Text rewritten into its usual spelling, before it is cut into tokens."""

import re
import unicodedata

from . import notation
from .dialect import PLAIN, Dialect
from .limits import MAX_LENGTH, LimitExceeded

_SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]+")
_SUBSCRIPTS = re.compile("[₀-₉]+")
_VULGAR = re.compile("[¼-¾⅐-⅞]")
_UNICODE = str.maketrans(notation.UNICODE)
_LOOKS = re.compile(r"\\(?:color|hspace\*?|vspace|phantom|label|tag)\s*\{[^{}]*\}|\\(?:left|right)\s*\.")
_THREE_DIGITS = re.compile(r"\d\d\d")
_GROUPED = re.compile(r"(?<![\d.^_])[1-9]\d{0,2}(?:(?:\s?\{,\s?\}\s?|,\\!\s?|\\[, ]\s?| )\d{3}(?![\d/]))+")
_COMMAS = re.compile(r"[(\[]|[)\]]|\\[{}]|\\[lr]angle|(?<![\d.^_])(?<!\d,)[1-9]\d{0,2}(?:,\d{3})+(?!\d|,\d)")
_MIXED = re.compile(r"(?<![\d.^_/])(\d+)(?: |\\[, ])+(\d+)/(\d+)(?![\d.])")
_TRAILING_OFF = re.compile(r"(\.\d{0,12}?)(?:(\d)\2{2,30}|(\d{2,6}?)\3{1,15})\s*(?:\.\.\.|\\[lc]?dots)")
_OVERLINED = re.compile("(?:[0-9][\u0304\u0305])+")
_ORDINAL_ENDING = re.compile("st|nd|rd|th")
_ORDINAL = re.compile(
    r"^([^\d+*/^-]*(?:\d*1\d(?=\D*th)|\d*1(?=\D*st)|\d*2(?=\D*nd)|\d*3(?=\D*rd)|\d*[04-9](?=\D*th)))"
    r"\^?\{?(?:\\(?:text|mathrm)\{\s?)?(?:st|nd|rd|th)(?:\}*\s*$|\}+(?=\s*\\text)|(?= [a-z]{2}))"
)
_LETTER = r"(?:\\[a-z]{2,7}|[A-Za-z](?![A-Za-z]))"
SCRIPT = r"(?:\{(?:[^{}]|\{[^{}]{0,20}\}){0,20}+\}|\\[a-z]+|\w)"
OPENS = r"(?:\s|\\[!,]|\\left|\\[bB]igg?l?){0,5}+\("
_SPECIAL_NAMES = "|".join(
    (r"(?<!\\)" if name[0].isupper() else r"(?<![A-Za-z\\])") + re.escape(name.rstrip("_"))
    for name in notation.SPECIAL_FUNCTIONS | notation.LETTERED_FUNCTIONS
)
# A name and its subscript before a bracket, unless it is being defined, as in W(x) = 2x.
_SPECIAL_CALL = re.compile(
    rf"(?=[A-Z\\abdehlpstu])(?P<style>\\(?:operatorname|mathrm|mathcal|text)\s?\{{\s?)?(?P<name>{_SPECIAL_NAMES})"
    rf"(?(style)\s?\}})(?=(?:(?P<index>_){SCRIPT}|'*)(?:\^{SCRIPT})?\{{?{OPENS}"
    r"(?![\w\\, ]{1,20}\)(?:\s|\\[,;])*(?:=|\\approx|\\sim)))"
)
_SECOND_ARGUMENT = re.compile(r"[^(]*+\((?:[^()]|\([^()]*+\)){1,200}?(?<!\\),")
_COMMENT = re.compile(r"(?<!\\)%.*")
_INNER_COMMENT = re.compile(r"(?<![\\\d])(?<!\d )%.*+\n")  # after a number, it is a percentage
_Rewrites = list[tuple[str, re.Pattern[str], str]]


def _rewrites(*rows: tuple[str, str, str]) -> _Rewrites:
    """Each row has a piece of text that must be present, a pattern, and the usual way to write it."""
    return [(needle, re.compile(pattern), usual) for needle, pattern, usual in rows]


_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,80}+\}){0,80}+\}){0,200}+\}"
_COMMAND_REWRITES = _rewrites(
    ("brace", rf"\\(?:under|over)brace\s?({_GROUP})\s?[_^]\{{\s?\\text\s?\{{[a-zA-Z -]+\}}\s?\}}", r"\1"),
    ("color", r"\\(?:textcolor|colorbox)\s*\{[^{}]*\}", r"\\mathbf"),
    ("|", r"\\(l|r)(?:eft|ight)\s*\|", r"\\\1vert "),
    ("vert", r"\\(l|r)(?:eft|ight)\s*\\vert(?![a-z])", r"\\\1vert "),
    ("bb", r"\\(?:mathbb|Bbb)\s*(?:\{\s*R\s*\}|R)", r"\\reals "),
)
_REWRITES = _rewrites(
    ("set", rf"\\(?:under|over)set\s?{_GROUP}\s?\{{\s?(=|\\sim|\\approx)\s?\}}", r"\1 "),
    ("stackrel", rf"\\stackrel\s?{_GROUP}\s?\{{\s?(=|\\sim|\\approx)\s?\}}", r"\1 "),
    # An array that holds a chain, or one value, only lays it out.
    (
        "array",
        r"\A\s*\\begin\{array\}\s?\{[lcr]+\}((?=[^=]*=)(?s:.*)|(?:(?!\\\\)[^&]){0,80}?)\\end\{array\}",
        r"\1",
    ),
    ("\\\\", r"\\\\(?:\[\w+\])?\s*&?\s*(?==|\\approx)", " "),  # a chain that goes on in the next row
    ("at", r"(?<=[-({\d])at(?=[)}])(?<![a-z]\{at)", "a t"),  # the product in e^{at}, not the word
    ("mapsto", r"\A(\w)\s?(?::|\\colon)\s?(\w)\s?\\mapsto", r"\1(\2)="),
    ("+", r"\+\s?\\(?:text|mathrm)\{ ?(?i:h\.o\.t\.?|higher[- ]order terms) ?\}", r"+\\dots "),
    ("ln^", r"(\\ln\^\d)(?=\d)", r"\1 "),
    ("np.", r"\bnp\.(?=[a-z])", ""),
    ("!=", r"(?<![\d)}!])!=", r"\\ne "),  # but 3!=6 is a factorial
    ("**", r"^\s*\*\*([^*]+)\*\*\s*$", r"\1"),
    (".(", r"(?<![\d.])(\d+\.)\((\d+)\)", r"\1\\overline{\2}"),
    (r"\dot", r"\\dot\{?(\d)\}?(\d*)\\dot(?:\{(\d)\}|(\d))", r"\\overline{\1\2\3\4}"),
    (" x 10", r"(?<=\d) x (?=10\s?\^)", "*"),
    ("approx", r"(?:\\left)?\(\s*(\\approx[^()]{1,60}?)(?:\\right)?\)\s*$", r"\1"),
    ("C_", r"(?:\{\})?(?<!\w)[_^]\{?(\d+)\}?C_(?:\{(\d+)\}|(\d+))", r"\\binom{\1}{\2\3}"),
    ("^o", r"(?<=\d)\^o\b", r"^\\circ "),
    ("^{o}", r"(?<=\d)\^\{o\}", r"^\\circ "),
    ("circ", r"(\\circ\s?\}?\s?)([CF])\s*$", r"\1\\text{\2}"),
    ("log", r"(?<![\\a-z])log(2|10)\(", r"log_{\1}("),
    ("text", r"\\text\{ ?\(([a-z ]{2,30})\) ?\}$", r"\\text{ \1}"),
    ("per cent", r"per cent\b", "percent"),
    (
        "_",
        r"(?<=[A-Za-z])(?<!sum)(?<!prod)(?<!int)(\^(?:\w|\{[^{}]{1,20}\}))(_(?:\w|\{[^{}]{1,20}\}))",
        r"\2\1",
    ),
    ("prime", r"\^\{((?:\\prime ?){1,4})\}|\^(\\prime)", r"\1\2 "),
    *(
        (
            dots,
            rf"\\{dots}(?![a-z])\s?(\{{)?({_LETTER})(_{SCRIPT})?(?(1)\}})(_{SCRIPT})?",
            r" \2\3\4" + "'" * order,
        )
        for order, dots in enumerate(("dot", "ddot", "dddot"), 1)
    ),
    ("\\", r"\\(?:vec|overrightarrow)\s?\{([A-Z]) ?([A-Z])\}", r"\\segment \1 \2 "),
    ("tr", r"\\(?:operatorname|mathrm|text)\{tr\}|\\tr\b|\btr(?=\()", r"\\trace "),
    ("reals", r"\\reals\s*(?:[_^]\+|[_^]\{\s*(?:\+|>\s*0)\s*\})", r"(0,\\infty)"),
    ("[", r"^([\[\]][^\[\],]+,[^\[\],]+)\[$", r"\1)"),  # French intervals
    ("]", r"^\]([^\[\],]+,[^\[\],]+[\])])$", r"(\1"),
)
_D = r"(?:\\(?:mathrm|text)\{d\}|d|\\partial)\s?"
_ORDER = r"(?:\^\{?([2-4])\}?\s?)?"
_ONE = r"(\\[a-z]{2,7}|[A-Za-z])"
_LEIBNIZ = re.compile(
    rf"\\[dt]?frac\s?\{{\s?{_D}{_ORDER}{_ONE}?\s?\}}\s?\{{\s?{_D}{_ONE}\s?{_ORDER}\}}|(?<![A-Za-z\\]){_D}{_ORDER}{_ONE}/{_D}{_ONE}{_ORDER}(?![a-z])"
)
_MEASURE_WORD = re.compile(
    r"(?<=[\d}])\s?(?:\\text\{\s?)?[个只本人种岁天次条张件名元块辆颗朵页位组棵项][\u4e00-\u9fff]{0,6}?(?<![或不多半万千百亿上下右])\s?\}?[。.]?\Z"
)
_PYTHON = re.compile(r"\b(?:sympy|sp|np|numpy|math|cmath)\.(?=[A-Za-z])")
_NUMBERED = re.compile(r"(?<![A-Za-z\\])(?<!frac )([axtC])(\d)(?![\d.])")


def _from_unicode(text: str) -> str:
    def plain(match: re.Match[str]) -> str:
        return unicodedata.normalize("NFKC", match[0])

    text = _OVERLINED.sub(lambda match: rf"\overline{{{match[0][::2]}}}", text)
    text = _SUPERSCRIPTS.sub(lambda match: f"^{{{plain(match)}}}", text)
    text = _SUBSCRIPTS.sub(lambda match: f"_{{{plain(match)}}}", text)
    text = _VULGAR.sub(lambda match: r"\frac{" + plain(match).replace("⁄", "}{") + "}", text)
    return unicodedata.normalize("NFKC", text.translate(_UNICODE)).translate(_UNICODE)


def _join_thousands(text: str, in_brackets_too: bool) -> str:
    depth = 0

    def join(match: re.Match[str]) -> str:
        nonlocal depth
        written = match[0]
        if written[0].isdigit():
            return written.replace(",", "") if in_brackets_too or depth <= 0 else written
        depth += 1 if written in ("(", "[", r"\{", r"\langle") else -1
        return written

    return _COMMAS.sub(join, text)


def _rewritten(text: str, rewrites: _Rewrites) -> str:
    for needle, pattern, usual in rewrites:
        if needle in text:
            text = pattern.sub(usual, text)
    return text


def _mixed_number(match: re.Match[str]) -> str:
    whole, top, bottom = match.groups()
    is_proper = (len(top), top) < (len(bottom), bottom)
    return rf"{whole}\frac{{{top}}}{{{bottom}}}" if is_proper else match[0]


def _with_primes(text: str, along: str) -> str:
    """dy/dx as y', so that no d is ever cancelled. One by another variable keeps that in its name."""

    def primed(match: re.Match[str]) -> str:
        order, name, variable, _ = match.groups()[:4] if match[3] else match.groups()[4:]
        if not name:
            return r"\derivative "  # unknown, since it is left unevaluated
        is_usual = variable == (along or variable) and "partial" not in match[0]
        subscript = "" if is_usual else f"_{{0{sum(map(ord, variable))}}}"
        return f" {name}{subscript}" + "'" * int(order or 1)

    return _LEIBNIZ.sub(primed, text)


def without_comments(text: str) -> str:
    return (_COMMENT if text.lstrip()[:1] == "%" else _INNER_COMMENT).sub(" ", text) if "%" in text else text


def special_calls(text: str) -> set[str]:
    """The letters and names that stand as a special function would."""
    return {name + index for _, name, index in _SPECIAL_CALL.findall(text)}


def with_special_functions(text: str, letters: frozenset[str]) -> str:
    """Give each special function its command, so that J_0(x) becomes \\besselj _0(x)."""

    def command(match: re.Match[str]) -> str:
        spelling = match["name"] + (match["index"] or "")
        table = notation.LETTERED_FUNCTIONS if spelling in letters else notation.SPECIAL_FUNCTIONS
        if spelling in letters and spelling != r"\zeta":  # B(1 - x) is a product, and u(x, t) no step
            takes_two = table[spelling] in ("Beta", "lowergamma")
            if takes_two != bool(_SECOND_ARGUMENT.match(text, match.end())):
                return match[0]
        return f"\\{table[spelling]} " if spelling in table else match[0]

    return _SPECIAL_CALL.sub(command, text) if "(" in text else text


def normalise(text: str, dialect: Dialect = PLAIN) -> str:
    """Rewrite what depends on spacing or on single characters, which tokens no longer show."""
    if len(text) > MAX_LENGTH:
        raise LimitExceeded("length", MAX_LENGTH, "characters")
    text = without_comments(text)
    if not text.isascii():
        text = _from_unicode(_MEASURE_WORD.sub(lambda m: "}" * (m[0].count("}") - m[0].count("{")), text))
        if len(text) > 2 * MAX_LENGTH:  # one character can stand for many
            raise LimitExceeded("length", MAX_LENGTH, "characters")
    if "\\" in text:
        text = _rewritten(_LOOKS.sub(" ", text), _COMMAND_REWRITES)
    if dialect.asymptotic:
        return _NUMBERED.sub(r"\1_\2", _PYTHON.sub("", text))
    if ("d" in text or "partial" in text) and ("frac" in text or "/" in text):
        text = _with_primes(text, dialect.along)
    text = with_special_functions(_rewritten(text, _REWRITES), dialect.special)
    if _THREE_DIGITS.search(text):
        text = _GROUPED.sub(lambda match: re.sub(r"\D", "", match[0]), text)
    if dialect.thousands and "," in text:
        text = _join_thousands(text, dialect.bracketed_thousands)
    if "/" in text:
        text = _MIXED.sub(_mixed_number, text)
    if "dots" in text or "..." in text:
        text = _TRAILING_OFF.sub(r"\1\\overline{\2\3}", text)
    ordinal = dialect.ordinals and len(text) < 80 and _ORDINAL_ENDING.search(text) and _ORDINAL.match(text)
    return ordinal[1] + text[ordinal.end() :] if ordinal else text
