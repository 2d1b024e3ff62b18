"""Reading a gold and an answer as the problem, and each other, suggest."""

import re
from dataclasses import replace
from functools import lru_cache

from ..latex import si, tree
from ..latex.tokens import PLAIN, Dialect
from ..latex.tree import Node
from ..latex.unit_names import UNITS
from ..reading import statement
from . import letters, units
from .naming import read_answer
from .remarks import split_remark

_SCIENTIFIC = re.compile(r"-?\d+e(?:-[3-9]|[-+]\d\d+)")  # but 2e-1 has Euler's number
_LAID_OUT = re.compile(r"\\(?:begin|end)\{aligned\}")
_RATIO_WORD = re.compile(r"\\text\{\s*to\s*\}| to ")
_HAS_LETTER = re.compile(
    r"(?<![\\A-Za-z])[^\W\d_]|\\(?!d?frac|sqrt|pi|left|right|infty|circ|cdot|times|pm)[A-Za-z]"
)
_MEASURED = re.compile(r"-?[\d.]+(?: ?\\times ?10\^\{?-?\d+\}?)?(?: |\\[, ])+[^\d+-][^+]*")
_LIKE_A_UNIT = re.compile(r"(?:[\d})]|\\pi\b)(?:[ ~]|\\[,;: ]){0,4}([A-Za-z]{1,3})(?![A-Za-z])")


def _products(text: str, gold: str, problem: str) -> frozenset[str]:
    """What could be a unit after a number, but is made of the problem's own letters, as 5 mg may be."""
    runs = {run for run in _LIKE_A_UNIT.findall(text) if run in si.SYMBOLS or run in UNITS}
    if not runs:
        return frozenset()
    wanted = statement.in_terms_of(problem)
    declared = letters.declared_in(problem) | wanted

    def is_named(run: str) -> bool:
        unit = si.SYMBOLS.get(run, run)
        named = units.named_in(
            f"{_without_letters(problem)} {gold if 'text' in gold or 'rm' in gold else ''}"
        )
        return UNITS.get(unit) in named or (unit in si.KINDS and _asks_kind(unit, _words(problem)))

    return frozenset(
        run for run in runs if declared.issuperset(run) and (wanted.issuperset(run) or not is_named(run))
    )


def dialect_of(text: str, gold: str, problem: str) -> Dialect:
    """How the gold and the problem would have a text's letters read."""
    dialect = (
        letters.dialect_for(gold, problem)
        if _HAS_LETTER.search(gold) or ("(" in text and _HAS_LETTER.search(text))
        else PLAIN
    )
    if problem and (products := _products(text, gold, problem)):
        dialect = replace(dialect, products=products)
    return (
        replace(dialect, natural_log=True) if "log" in text and letters.has_natural_log(problem) else dialect
    )


@lru_cache(maxsize=64)  # the samples of one problem come together
def read_gold(gold: str, problem: str = "") -> Node:
    if _SCIENTIFIC.fullmatch(gold) and not re.search(r"\be\^|\\ln|\$e\$", problem):
        return read_answer(gold, PLAIN)
    dialect = dialect_of(gold, gold, problem)
    if "e" in gold:
        dialect = replace(dialect, scientific=False)
    if "," in gold and ", " not in gold and statement.ASKS_LIST.search(problem):
        dialect = replace(dialect, thousands=False)
    if "in terms of" in problem:
        dialect = replace(dialect, ordinals=False)
    if dialect is not PLAIN:
        gold = split_remark(gold, problem)[0]
        if (
            "\\text" in gold
            or "\\mathrm" in gold
            or ("in terms of" not in problem and _MEASURED.fullmatch(gold))
        ):
            gold = si.spelled_out(gold, lambda: _units_named(problem), dialect.products)
    return read_answer(gold, dialect)


def _without_letters(text: str) -> str:
    return re.sub(r"\$[^$]*[A-Za-z]\s?[-+=^][^$]*\$|\$[A-Za-z]\$", "", text)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", text.lower()))


def _asks_kind(unit: str, words: set[str]) -> bool:
    """A length, a time or a mass is too common to tell a unit by."""
    kind = si.KINDS[unit]
    return kind not in ("length", "time", "mass") and kind in words


def _units_named(text: str) -> set[str]:
    named, words = units.named_in(_without_letters(text)), _words(text)
    return {
        unit
        for unit in si.KINDS
        if unit in ("joule", "newton", "watt", "volt") or UNITS.get(unit) in named or _asks_kind(unit, words)
    }


def read_like(answer: str, gold: Node, problem: str, dialect: Dialect) -> Node:
    """Read the answer's commas, its letter e, its unit and "to", as the gold and the problem suggest."""
    if gold.op == "ratio":
        answer = _RATIO_WORD.sub(":", answer)
    if _HAS_LETTER.search(answer):
        answer = split_remark(_LAID_OUT.sub("", answer) if "aligned" in answer else answer, problem)[0]
        if not tree.variables(gold) or gold.op == "unit":
            answer = si.spelled_out(
                answer,
                lambda: _units_named(f"{problem} {gold.value if gold.op == 'unit' else ''}"),
                dialect.products,
            )
        if "e" in answer and tree.symbol("e") in tree.walk(gold):
            dialect = replace(dialect, scientific=False)
    if "," not in answer or gold.op not in ("list", "set", "bracket"):
        return read_answer(answer, dialect)
    apart = read_answer(answer, replace(dialect, thousands=False))
    if len(apart.args) <= len(gold.args) or not re.search(r",\s", answer):
        return apart
    return read_answer(answer, replace(dialect, bracketed_thousands=True))
