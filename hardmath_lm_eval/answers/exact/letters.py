"""What the gold and the problem make of each letter: a function, a matrix, a vector or a free constant."""

import re
from dataclasses import replace
from functools import lru_cache

from ..latex import notation
from ..latex.dialect import Dialect
from ..latex.rewriting import OPENS, SCRIPT, normalise, with_special_functions
from ..reading import statement

_LETTER = r"(\\[A-Za-z]+|[A-Za-z])"
_SIMPLE = r"\s*(?:-?[\d.]+(?:/\d+)?|-?\\d?frac\{?\d+\}?\{?\d+\}?|\\[a-z]+|[A-Za-z])\s*"
_CALLED = re.compile(rf"{_LETTER}'*\s?(?:\\left)?\(({_SIMPLE})(?:,|(?:\\right)?\))")
_DECLARED = re.compile(
    rf"(?:function|polynomial|map)s? \${_LETTER}\$|\${_LETTER}\$ (?:be|is"
    rf"|denotes?)\b[^.$]{{0,40}}(?:function|polynomial|CDF|cdf)"
    rf"|{_LETTER}\s?(?::|\\colon)\s?(?:\\mathbb|[(\[])"
)
_ANY = re.compile(rf"{_LETTER}(?:_{SCRIPT})?'*({OPENS})?")
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z][a-z]{2,}")
_USED = re.compile(rf"{_LETTER}\}}?(_?)")
# The words that announce each special function.
_ANNOUNCED = {
    **dict.fromkeys(("besselj", "bessely", "besseli", "besselk"), "bessel"),
    **dict.fromkeys(("Heaviside", "delayedstep"), r"heaviside|step function|unit step|step\(|laplace|cases"),
    "LambertW": "lambert|product ?log",
    "expint": "exponential integral",
    "polygamma": r"(?:di|tri|poly)gamma|\\psi\^\{\(",
    "Zeta": r"(?<!\\)zeta|riemann|hurwitz",
    "lowergamma": r"incomplete|\\int|(?-i:\\Gamma)",
    "Beta": r"(?<!\\)beta|\\int|(?-i:\\Gamma)",
    "normalcdf": "normal",
}
# These letters have no other usual meaning before a bracket, and so need no announcement.
_DISTINCTIVE = frozenset(r"J_ Y_ I_ K_ E_ W W_ \psi \zeta \Phi".split())
FRACTIONAL_PARTS = re.compile(r"(?i)fractional|\\lfloor|greatest integer|\\\{\s?\\?[a-z]+\s?(?:\\right)?\\\}")
_SPELLINGS = {
    "varphi": "phi",
    "vartheta": "theta",
    "varepsilon": "epsilon",
    "φ": "phi",
    "ζ": "zeta",
    "Φ": "Phi",
}
_CALCULUS = re.compile(
    r"\\i+nt|∫|\\lim|\\partial|\bd[xtyz]\b|\de\^|\be\^|[a-z]'[(= ]*[=(]|\\infty\}|\^\\infty"
    r"|(?i:derivative|differentia|integra[lt]|\blimit|converge|asymptotic|series|calculus|holomorphic"
    r"|analytic|likelihood|natural log)"
)
_HAS_FUNCTIONS = re.compile("(?i)function|polynomial|continuous|differentia|derivative|step|transform")
_IMAGINARY_J = re.compile(r"(?<![A-Za-z_])(?<!_\{)j\s?(?:\\omega|2\s?\\pi)")
_LN_OF_LETTER = re.compile(r"ln(?:\\left|\\d?frac|[\s({|\d+-])*+(?!\\sqrt|\\pi|\\right)\\?[A-Za-z]")
_COMMON_LOG = re.compile(r"(?i)base[- $]*(?:10|ten)|common log|decibel|\bpH\b")
_LEIBNIZ = re.compile(r"(?:\}\s?\{|/)\s?(?:\\(?:mathrm|text)\{d\}|d)\s?([a-z])(?![a-z])")
_BOLD = re.compile(r"\\(?:mathbf|vec|boldsymbol|bm|overrightarrow)\s?\{?\s?([A-Za-z])(?![A-Za-z])")
_UNIT = re.compile(
    r"\\(?:mathrm|textrm|mbox)\s?\{[^{}]*\}"
    r"|(?<=\d)(?:[ ~]|\\[,; ])+[A-Za-z]{1,3}\b(?:/[a-z]+)?|(?<=\bin )[A-Za-z]\b"
)
_MATRICES = re.compile(r"(?i)\bmatri(?:x|ces)\b|\boperators?\b")
_GROUP = re.compile(r"(?i)non-?abelian|elements? of (?:a|the) group|in a group|quaternions?")
_COMMUTE = re.compile(
    r"(?<!not )(?<!non-)(?<!necessarily )\bcommut(?:e|ing)\b|(?<!non-)\babelian|diagonal matrices|AB\s?=\s?BA"
)


def _name(letter: str) -> str:
    return _SPELLINGS.get(letter.lstrip("\\"), letter.lstrip("\\"))


def _called(text: str) -> set[str]:
    return {_name(letter) for letter, inside in _CALLED.findall(text) if inside.strip() != letter}


def in_mathematics(problem: str) -> set[str]:
    """The letters of the problem's formulas; without delimiters, those that stand alone."""
    spans = re.sub(r"\\(?:text|mathbb)\s?\{[^{}]*\}", " ", " ".join(statement.math_spans(problem)))
    if spans:
        return set(map(_name, re.findall(_LETTER, spans)))
    return set(re.findall(r"(?<![A-Za-z'’])(?!A |I |a [a-z]{2})[A-Za-z](?![A-Za-z])", problem))


def declared_in(problem: str) -> set[str]:
    """The letters that the problem uses as quantities: not a unit after a number, nor one set as text."""
    return in_mathematics(_UNIT.sub(" ", problem))


def _not_commuting(gold: str, problem: str) -> tuple[frozenset[str], frozenset[str]]:
    """The matrices and the vectors among the gold's and the problem's letters."""
    if "matrix}" in gold:
        return frozenset(), frozenset()
    bold = set(_BOLD.findall(f"{gold} {problem}"))
    matrices: set[str] = set()
    if _MATRICES.search(problem) and not _COMMUTE.search(problem):
        matrices = {
            letter for letter in in_mathematics(problem) | {"I"} if letter.isupper() and len(letter) == 1
        } - {"T"}
    elif _GROUP.search(problem) and not _COMMUTE.search(problem):
        matrices = {letter for letter in in_mathematics(problem) if letter in "abcghxyz"}
    if not bold and re.search(r"(?i)\bvectors\b|cross product", problem) and re.search(r"\\times|×", gold):
        bold = {letter for letter in in_mathematics(problem) if letter in "abcuvwABC"}
    return frozenset(matrices), frozenset(bold - matrices - set("ijk"))


@lru_cache(maxsize=64)
def is_special(letter: str, gold: str, problem: str) -> bool:
    """Whether a letter such as J_ or W is the special function, and no quantity of the problem or gold."""
    if not (function := notation.LETTERED_FUNCTIONS.get(letter)):
        return False
    words, sign = f"(?i:{_ANNOUNCED[function]})", re.escape(letter.rstrip("_"))
    if re.search(rf"{words}[a-z ]{{0,30}},? (?:\$|\\\( ?)?{sign}(?![a-z])", problem) or re.search(
        words if letter in _DISTINCTIVE else rf"{sign}\S{{0,12}} (?:is|denotes) [\w ]{{0,20}}{words}", problem
    ):
        return True
    elsewhere = with_special_functions(normalise(gold), frozenset([letter]))
    formulas = " ".join(statement.math_spans(problem)) or problem
    if letter in map("".join, _USED.findall(_WORD.sub(" ", f"{elsewhere.split('=')[-1]} {formulas}"))):
        return False
    if letter == "K_" and "K_" not in gold and re.search(r"[cC]_?\d", gold):
        return False  # an arbitrary constant
    return letter in _DISTINCTIVE or bool(re.search(words, f"{problem} {gold}"))


@lru_cache(maxsize=64)
def dialect_for(gold: str, problem: str) -> Dialect:
    bare = {_name(letter) for letter, bracket in _ANY.findall(gold) if not bracket}
    declared = {_name("".join(groups)) for groups in _DECLARED.findall(problem)} if "$" in problem else set()
    functions = _called(gold) | ((declared | (_called(problem) if "(" in problem else set())) - bare)
    if problem and not _HAS_FUNCTIONS.search(problem):  # then g is gravity, and f may be a focal length
        given = {"g", *(in_mathematics(problem) & {"f", "H"} if "f(" in gold or "H(" in gold else ())}
        bare |= {letter for letter in given if not re.search(rf"{letter}(?:_\w)?'*{OPENS}", problem)}
    if "elliptic" in problem:
        functions |= {"K", "E", "F"} - bare
    dialect = Dialect(
        functions=frozenset(functions),
        variables=frozenset(bare - functions),
        imaginary_j=bool(_IMAGINARY_J.search(gold)),
    )
    if along := _LEIBNIZ.search(gold) or ("'" in gold and _LEIBNIZ.search(problem)):
        dialect = replace(dialect, along=along[1])
    if bare and any(
        sign in problem or sign in gold
        for sign in ("atri", "perator", "ector", "group", "belian", "\\math", "\\vec", "\\b", "cross")
    ):
        matrices, vectors = _not_commuting(gold, problem)
        if bare & (matrices | vectors):
            dialect = replace(dialect, matrices=matrices, vectors=vectors)
    return dialect


def has_natural_log(gold: str, problem: str) -> bool:
    is_likely = _CALCULUS.search(problem) or (_LN_OF_LETTER.search(gold) and "log" not in gold + problem)
    return bool(is_likely) and not _COMMON_LOG.search(problem)
