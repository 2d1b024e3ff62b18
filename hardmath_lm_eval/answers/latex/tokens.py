"""LaTeX, Unicode or plain text to one spelling of each token.

A token is a string: a number, a letter, a sign, a command, or an English word after a `"`.
"""

import re

from . import notation
from .dialect import PLAIN, Dialect
from .rewriting import normalise
from .unit_names import UNIT_LETTERS, UNITS

WORD = '"'
OPENING = frozenset(["(", "[", "{", r"\{", r"\langle", r"\begin"])
CLOSING = frozenset([")", "]", "}", r"\}", r"\rangle", r"\end"])


_GAP = r"\quad"
_SIGNS = frozenset("+-=^_/,()[]") | {r"\frac", r"\sqrt", r"\pi"}  # the commonest, which stand for themselves
_TOKEN = re.compile(
    r"""\d*\.\d*\s?\\(?:overline|bar|dot)\s?(?:\{\d+\}|\d)
      | (?:\d+(?:\.\d+|\.(?!\.))?|\.\d+)(?:[eE][-+]?\d+)?
      | \\begin\{array\}\s*\{[lcr|\ ]*\} | \\(?:begin|end)\s*\{[A-Za-z*]+\}
      | \\not= | \\q?quad | \\[A-Za-z]+ | \\\\(?:\[\d+\w\w\])? | \\.
      | [A-Za-z]+ | \.\.\. | \*\* | \+/- | =/= | [<>=:]= | << | >> | -> | \S""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_NAME_OR_LETTER = re.compile("|".join(sorted(notation.NAMES.keys() - {"oo"}, key=len, reverse=True)) + "|.")
_EULER = re.compile(r"(0|[2-9]|\d\d+)e([-+])([1-9]\d*)")


def _letters(run: str, in_text: bool, previous: str, dialect: Dialect) -> list[str]:
    """A run of letters is a name (sqrt), a word (or, inches) or a product (xy)."""
    follows_value = previous[:1].isdigit() or previous in CLOSING or previous == r"\pi"
    if len(run) == 1:
        if dialect.asymptotic:
            return [{"I": "i", "E": "e"}.get(run, run)]
        in_unit = follows_value or previous[:1] == WORD or previous in ("/", r"\circ")
        return [WORD + run if in_text and in_unit and run in UNIT_LETTERS else run]
    if run in notation.NAMES and not (run in ("sec", "min") and in_text and run in UNITS):
        return [notation.NAMES[run]]
    lower = run.lower()
    is_unit = follows_value and lower in UNITS and (len(run) > 2 or run.islower()) and not dialect.asymptotic
    is_unit = is_unit and run not in dialect.products
    if lower in ("or", "and") and (in_text or not run.isupper()):
        return [WORD + lower]
    if in_text or is_unit or (lower in notation.SHORT_WORDS and not run.isupper()):
        return [WORD + run]
    pieces = _NAME_OR_LETTER.findall(run)
    is_mixed = len(pieces) <= 6 and not (run[1:].islower() or run.isupper())  # as no word is: GMmr
    if len(pieces) <= 3 or is_mixed or (run.islower() and pieces == sorted(set(pieces))):
        return [notation.NAMES.get(piece, piece) for piece in pieces]
    return [WORD + run]


def _number(raw: str, dialect: Dialect) -> list[str]:
    if "\\" in raw:  # 0.1\overline{6} becomes 0.1r6
        head, _, tail = raw.partition("\\")
        return ["0" + head.strip() + "r" + re.sub(r"\D", "", tail)]
    if not dialect.scientific and (euler := _EULER.fullmatch(raw)):
        return [euler[1], "e", euler[2], euler[3]]
    return ["0" + raw if raw[0] == "." else raw.rstrip(".")]


def _previous(tokens: list[str]) -> str:
    for token in tokens[:-3:-1]:
        if token != _GAP:
            return token
    return ""


def tokenize(text: str, dialect: Dialect = PLAIN) -> list[str]:
    tokens: list[str] = []
    braces: list[tuple[bool, bool]] = []  # for each open brace: is it kept, were we in text
    matrices: list[bool] = []  # for each open environment
    in_text = False
    style = ""
    for raw in _TOKEN.findall(normalise(text, dialect)):
        first = raw[0]
        if raw == "{":
            braces.append((not style, in_text))
            if not style:
                tokens.append(raw)
            in_text = in_text or style in notation.TEXT_STYLES
        elif raw == "}":
            kept, in_text = braces.pop() if braces else (True, False)
            if kept:
                tokens.append(raw)
        elif raw in _SIGNS:
            tokens.append(raw)
        elif first.isalnum() and not first.isascii():
            tokens.append("\\" + first)  # unknown, and never taken for a digit or a variable
        elif "0" <= first <= "9" or (first == "." and raw not in (".", "...")):
            tokens += _number(raw, dialect)
        elif first.isalpha() and first.isascii():
            tokens += _letters(raw, in_text, _previous(tokens), dialect)
        elif raw in notation.TEXT_STYLES or raw in notation.MATH_STYLES:
            style = raw
            continue
        elif raw.startswith((r"\begin", r"\end")) and "{" in raw:
            name = raw[raw.index("{") + 1 : raw.index("}")]
            # A determinant keeps its name, so that it is never taken for its matrix.
            if name.lower() == "vmatrix":
                tokens.append(r"\vmatrix")
            is_matrix = name in notation.MATRICES and not dialect.asymptotic
            if is_matrix:
                tokens.append(r"\begin" if raw[1] == "b" else r"\end")
            matrices = [*matrices, is_matrix] if raw[1] == "b" else matrices[:-1]
        elif raw.startswith("\\\\"):
            tokens.append("\\\\")
        elif raw in (r"\quad", r"\qquad") or (raw == "&" and not (matrices and matrices[-1])):
            if not dialect.asymptotic:
                tokens.append(_GAP)
        elif raw == r"\times" and dialect.vectors:
            tokens.append(raw)
        elif raw not in notation.IGNORED and not raw[1:].isspace():
            tokens.append(notation.SYNONYMS.get(raw, raw))
        style = ""
    return _close_gaps(tokens) if _GAP in tokens else tokens


def _close_gaps(tokens: list[str]) -> list[str]:
    """A wide gap between two values lists them. Anywhere else it is only layout."""
    kept: list[str] = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        if token != _GAP:
            kept.append(token)
        elif kept and (kept[-1][0].isalnum() or kept[-1] in CLOSING or kept[-1] == r"\pi"):
            if following[:1].isalnum() or following in ("-", "(", r"\frac", r"\sqrt", r"\pi"):
                kept.append(",")
    return kept


def split(tokens: list[str], separators: frozenset[str]) -> list[list[str]]:
    """Cut at the separators that stand outside all brackets."""
    pieces: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in OPENING) - (token in CLOSING)
        if depth <= 0 and token in separators:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces
