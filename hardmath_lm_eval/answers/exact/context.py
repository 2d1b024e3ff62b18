"""Reading a gold and an answer as the problem, and each other, suggest."""

import re
from dataclasses import replace
from functools import lru_cache

from ..latex import notation, si, tree
from ..latex.limits import Unreadable
from ..latex.tokens import PLAIN, Dialect, normalise, special_calls, without_comments
from ..latex.tree import Node
from ..latex.unit_names import UNITS
from ..reading import statement
from . import letters, units
from .bound import as_error_function
from .naming import is_chain, read_answer
from .remarks import split_remark, without_remainders

_SCIENTIFIC = re.compile(r"-?\d+e(?:-[3-9]|[-+]\d\d+)")  # but 2e-1 has Euler's number
_LAID_OUT = re.compile(r"\\(?:begin|end)\{aligned\}")
_CAPITAL_E = re.compile(r"E(?=\^[({]?[-\\(\d]*[a-z])(?!\^\{?[nk]\b)")
_ASKS_TERMS = re.compile(r"(?<!in )\bterms?\b|leading")
_APPROXIMATES = re.compile(
    r"(?i)(?<!in )\bterms?\b|leading|asymptotic|approx|expan|series|order|behavio|\\sim|\A\Z"
)
_CALLED_AS = {letter.lstrip("\\"): name for letter, name in notation.LETTERED_FUNCTIONS.items()} | {"H": "H"}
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
    if "(" in text and (calls := special_calls(text if text.isascii() else normalise(text))):
        special = frozenset(letter for letter in calls if letters.is_special(letter, gold, problem))
        dialect = replace(dialect, special=special)
    if r"\{" in text and letters.FRACTIONAL_PARTS.search(problem):
        dialect = replace(dialect, fractional_parts=True)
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
    node = _read(gold, dialect, problem)
    return without_remainders(node) if "+" in gold and _ASKS_TERMS.search(problem) else node


def _read(text: str, dialect: Dialect, problem: str) -> Node:
    """E is Euler's number where it is raised to a formula, unless the problem has an E."""
    if "E^" in text and "E" not in letters.in_mathematics(problem):
        text = _CAPITAL_E.sub("e", text)
    node = read_answer(text, dialect)
    if r"\int" not in text or not tree.variables(node):  # as a number's value, it is left standing
        return node
    head, value = (node.args[:-1], node.args[-1]) if is_chain(node) else ((), node)
    value = tree.rewrite(value, as_error_function)
    return node._replace(args=(*head, value)) if head else value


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


def _check_comparable(answer: Node, gold: Node) -> None:
    """Raises Unreadable where a difference would be no evidence."""
    ours, theirs = (list(tree.walk(side)) for side in (answer, gold))
    if answer != gold and any(
        part.op == "integral" and tree.contains(part, "infinity") for part in ours + theirs
    ):
        raise Unreadable("an integral has an infinite limit")
    if called := {part.value for part in theirs if part.op in ("call", "apply")}:
        plain = {part.value for part in ours if part.op == "apply"} - called | tree.variables(answer)
        if any(_CALLED_AS.get(re.sub("_.*", "_", name)) in called for name in plain - tree.variables(gold)):
            raise Unreadable("it is not clear whether one of its letters is a function")


def read_like(answer: str, gold: Node, problem: str, dialect: Dialect) -> Node:
    """Read the answer's commas, its letter e, its unit and "to", as the gold and the problem suggest."""
    if gold.op == "ratio":
        answer = _RATIO_WORD.sub(":", answer)
    if _HAS_LETTER.search(answer):
        answer = without_comments(_LAID_OUT.sub("", answer) if "aligned" in answer else answer)
        answer = split_remark(answer, problem, after_comma=gold.op != "list")[0]
        if not tree.variables(gold) or gold.op == "unit":
            answer = si.spelled_out(
                answer,
                lambda: _units_named(f"{problem} {gold.value if gold.op == 'unit' else ''}"),
                dialect.products,
            )
        if "e" in answer and tree.symbol("e") in tree.walk(gold):
            dialect = replace(dialect, scientific=False)
    if "," not in answer or gold.op not in ("list", "set", "bracket"):
        node = _read(answer, dialect, problem)
        if not node.args or not (tree.variables(gold) or "(" in answer):
            return node
        _check_comparable(*(side.args[-1] if is_chain(side) else side for side in (node, gold)))
        is_cut_short = (
            "O" in answer
            or "o(" in answer
            or r"\sim" in answer
            or ("dots" in answer or "..." in answer)
            and _APPROXIMATES.search(problem)
        )
        keeps_remainder = not is_cut_short or not tree.variables(gold) or without_remainders(gold) != gold
        return node if keeps_remainder else without_remainders(node)
    apart = read_answer(answer, replace(dialect, thousands=False))
    if len(apart.args) <= len(gold.args) or not re.search(r",\s", answer):
        return apart
    return read_answer(answer, replace(dialect, bracketed_thousands=True))
