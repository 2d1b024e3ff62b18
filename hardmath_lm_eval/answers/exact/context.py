"""Reading a gold and an answer as the problem, and each other, suggest."""

import re
from dataclasses import replace
from functools import lru_cache, partial

from ..latex import si, tree
from ..latex.dialect import PLAIN, Ambiguity, Dialect
from ..latex.rewriting import SCRIPT, normalise, special_calls, without_comments
from ..latex.tree import Node
from ..latex.unit_names import UNITS
from ..reading import statement
from . import letters, units
from .bound import as_error_function, as_sine_integral
from .definitions import WHERE, with_definitions
from .naming import is_chain, read_answer
from .remarks import split_remark, without_remainders

_SCIENTIFIC = re.compile(r"-?\d+e(?:-[3-9]|[-+]\d\d+)")  # but 2e-1 has Euler's number
_LAID_OUT = re.compile(r"\\(?:begin|end)\{aligned\}")
_CAPITAL_E = re.compile(r"E(?=\^[({]?[-\\(\d]*[a-z])(?!\^\{?[nk]\b)")
_ASKS_TERMS = re.compile(r"(?<!in )\bterms?\b|leading")
_APPROXIMATES = re.compile(
    r"(?i)(?<!in )\bterms?\b|leading|asymptotic|approx|expan|series|order|behavio|\\sim|\A\Z"
)
_RUN = re.compile(r"(?<![\\A-Za-z{])(?<!\{ )(?:mg|[A-Za-z]{4,6})(?![A-Za-z])")
_CHOOSE = re.compile(rf"(?:\\mathrm\{{C\}}|C)_({SCRIPT})\^({SCRIPT})|(?:\{{\}})\^({SCRIPT})C_({SCRIPT})")
_RATIO_WORD = re.compile(r"\\text\{\s*to\s*\}| to ")
_HAS_LETTER = re.compile(
    r"(?<![\\A-Za-z])[^\W\d_]|\\(?!d?frac|sqrt|pi|left|right|infty|circ|cdot|times|pm)[A-Za-z]"
)
_MEASURED = re.compile(r"-?[\d.]+(?: ?\\times ?10\^\{?-?\d+\}?)?(?: |\\[, ])+[^\d+-][^+]*")
_STYLED_UNIT = re.compile(r"\\(?:text|mathrm)\{ ?([A-Za-z/]+)\}\Z")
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
        replace(dialect, natural_log=True)
        if "log" in text and letters.has_natural_log(gold, problem)
        else dialect
    )


@lru_cache(maxsize=64)  # the samples of one problem come together
def read_gold(gold: str, problem: str = "", unusual: Ambiguity | None = None) -> Node:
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
    node = _read(WHERE.sub(",", gold), replace(dialect, unusual=unusual) if unusual else dialect, problem)
    if WHERE.search(gold):
        node = with_definitions(node, set())
    return without_remainders(node) if "+" in gold and _ASKS_TERMS.search(problem) else node


def _read(text: str, dialect: Dialect, problem: str) -> Node:
    """E is Euler's number where it is raised to a formula, unless the problem has an E."""
    if "E^" in text and "E" not in letters.in_mathematics(problem):
        text = _CAPITAL_E.sub("e", text)
    node = read_answer(text, dialect)
    if node.args and (products := _units_in_formula(node)):
        node = read_answer(text, replace(dialect, products=dialect.products | products))
    if r"\int" not in text or not tree.variables(node):  # as a number's value, it is left standing
        return node
    head, value = (node.args[:-1], node.args[-1]) if is_chain(node) else ((), node)
    value = tree.rewrite(tree.rewrite(value, as_error_function), as_sine_integral)
    return node._replace(args=(*head, value)) if head else value


def _units_in_formula(node: Node) -> set[str]:
    """What was taken for a unit deep inside a formula is a product, as in 2mg over k."""
    inner = (
        arg for part in tree.walk(node) if part.op in ("mul", "inv", "root", "call") for arg in part.args
    )
    runs = {arg.value for arg in inner if arg.op == "unit" and len(arg.value) <= 3}
    return runs if runs and tree.variables(node) else set()


def _in_letters_of(gold: Node, answer: str) -> str:
    """The gold tells that m1 is m_1, that mgha is no word, and that C_n^k is a binomial coefficient."""
    names = {str(part.value) for part in tree.walk(gold) if part.op in ("symbol", "apply")}
    for letter, digit in (name.split("_") for name in names if re.fullmatch(r"[A-Za-z]_\d", name)):
        if letter not in names:
            answer = re.sub(rf"(?<![\\_^]){letter}{digit}(?![\d.])", f"{letter}_{digit} ", answer)
    answer = _RUN.sub(lambda run: " ".join(run[0]) if names.issuperset(run[0]) else run[0], answer)
    has_c = any(name[0] in "Cc" for name in names)
    return answer if has_c else _CHOOSE.sub(r"\\binom{\1\3}{\2\4}", answer)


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
        answer = without_comments(_LAID_OUT.sub("", answer) if "aligned" in answer else answer)
        answer = split_remark(answer, problem, after_comma=gold.op != "list")[0]
        answer = _in_letters_of(gold, answer if gold.op == "list" else WHERE.sub(",", answer))
        styled = _STYLED_UNIT.search(answer)
        if not (names := tree.variables(gold)) or gold.op == "unit" or (styled and styled[1] not in names):
            known = partial(_units_named, f"{problem} {gold.value if gold.op == 'unit' else ''}")
            members = re.split(r"(?<=[A-Za-z]\})(?=,)", answer) if gold.op == "list" else [answer]
            answer = "".join(si.spelled_out(member, known, dialect.products) for member in members)
        if "e" in answer and tree.symbol("e") in tree.walk(gold):
            dialect = replace(dialect, scientific=False)
    if "," not in answer or gold.op not in ("list", "set", "bracket"):
        node = _read(answer, dialect, problem)
        if not node.args or not tree.variables(gold):
            return node
        if gold.op != "list":
            node = with_definitions(node, tree.variables(gold))
        trails_off = ("dots" in answer or "..." in answer or "text" in answer) and _APPROXIMATES.search(
            problem
        )
        is_cut_short = trails_off or any(sign in answer for sign in ("O", "o(", r"\sim"))
        return without_remainders(node) if is_cut_short and without_remainders(gold) == gold else node
    apart = read_answer(answer, replace(dialect, thousands=False))
    if len(apart.args) <= len(gold.args) or not re.search(r",\s", answer):
        return apart
    return read_answer(answer, replace(dialect, bracketed_thousands=True))
