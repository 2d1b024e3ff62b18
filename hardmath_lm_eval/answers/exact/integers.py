"""Sets of whole numbers in words and signs, such as "odd primes" or "n = 4k + 3".

A description is read as its members in a window that reaches well past every number that it names.
"""

import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import product

from ..latex import notation, tree
from ..latex.dialect import Dialect
from ..latex.limits import LimitExceeded, Unreadable
from ..latex.parser import read
from ..latex.rewriting import normalise
from ..latex.tree import Node
from ..reading.sentences import flattened
from ..reading.statement import last_sentence
from ..verdict import Cause
from .letters import in_mathematics
from .mismatch import Mismatch

_LONGEST = 200  # characters of a description
_WIDEST = 15_000  # of the window, on each side of 0
_MOST_POINTS = 30_000  # at which one formula is evaluated
_HIGHEST_POWER = 20
_KIND = re.compile(
    r"(?i)\b(?:odd|even|prime|composite|power|multiple|divisible|square|cube|coprime)|gcd|mod|mid"
    r"|\A[^|]*\|[^|]*\Z|\d ?\| ?[a-z](?! ?[-+|])"  # a bar that is no absolute value
)
_WHOLE = re.compile(r"(?i:integer|natural|numbers of)|[ℤℕ]|\\(?:math\w+|in)\W*[ZN]")
_ASKED = re.compile(
    r"(?i:(?:find|determine|characteri[sz]e) (?:all|every)|for (?:which|what))(?: the| possible| values of)* "
    r"((?:[a-z-]+ ){0,2}(?:integer|natural number|prime)s?\b(?: numbers)?)(?: \$([a-z][^$,]{0,12})\$)?"
)
_SET = r"(?:\\(?:mathbb|mathbf|Bbb) ?\{? ?|(?<=\\in)\W*|^)"
_SPELLINGS = {
    r"\\mathbb ?\{?P\b\}?": " prime ",
    r"(\d+) ?\\mathbb ?\{?Z\b\}?": r" multiples of \1 ",
    r"\\gcd ?\( ?([a-z]) ?, ?(\d+) ?\) ?= ?1\b": r"\1 coprime to \2",
    r"\\bmod ?(\d+) ?\\neq? ?(\d+)": r" not \2 mod \1",
    rf"{_SET}[ZN] ?\}}? ?[_^] ?\{{? ?(?:\+|\*|> ?0) ?\}}?": " positive integers ",
    rf"{_SET}[ZN] ?\}}? ?_ ?\{{? ?(?:\\geq? ?)?(\d+) ?\}}?": r" integers >=\1 ",
    rf"{_SET}N\b ?\}}?": " natural ",
    rf"{_SET}Z\b ?\}}?": " integers ",
    r"\\left|\\right|\\q?quad|\\,|\\[{}]|\\in\b|\\forall": " ",
    r"\\(?:geq?|geqslant)(?![a-z])|at least|greater than or equal to": ">=",
    r"\\(?:leq?|leqslant)(?![a-z])|at most|less than or equal to": "<=",
    r"from (\d+) (?:to|through) (\d+)": r">=\1 <=\2",
    r"(?:greater|larger|more) than(?= ?-?\d)": ">",
    r"(?:less|smaller) than(?= ?-?\d)": "<",
    r"\\neq?(?![a-z])|\\notin|\\not|\bnon-? ?": " not ",
    r"\\setminus|\\backslash|(?<=integers) +-(?= )": " except ",
    r"excluding|other than|apart from|\bbut(?: not)?": " except ",
    r"\\cup|including|together with|as well as": " or ",
    r"\(? ?(?:\\[pb]?mod|\bmod(?:ulo)?) ?\{?(\d+)\}?\)?": r" mod \1 ",
    r"(\d+) ?\\mid ?\(?([a-z]) ?\+ ?(\d+)\)?": r"\2 = -\3 mod \1",
    r"(\d+) ?\\mid ?\(?([a-z]) ?- ?(\d+)\)?": r"\2 = \3 mod \1",
    r"(?:leaves |has )?(?:a )?remainder (?:of )?(\d+) when divided by": r"= \1 mod",
    r"(\d+) ?\\nmid ?([a-z])\b": r"\2 not divisible by \1",
    r"(?<![\w^+-])(\d+) ?(?:\\mid|\||divides) ?([a-z])\b": r"\2 divisible by \1",
    r"\\pm ?(\d+)": r"\1, -\1",
    r"\\[lc]?dots": "...",
    r" ?(?:\\cdot|\\times) ?": "*",
    r" ?([+^/]) ?|(?<=\b\w) ?(-) ?(?=\w\b|\d)|(?<=\d) (?=[b-z]\b)": r"\1\2",
    r"(?<![\^{])\ban? (?=[a-z]{3})": "",
}
_LETTER = re.compile(r"(?<![A-Za-z\\])[A-Za-z](?![A-Za-z])")
_FORMULA = re.compile(rf"(?:\d+|{_LETTER.pattern}|[-+*/^{{}}]|\([^() =,<>]+\)|\\frac)+")
_FILLER = r"""all|any|every|each|some|the|set|of|form|is|are|be|must|that|which|such|for|where|with|to|only
    |exactly|values?|numbers?|integers?|perfect|congruent|equal"""
_NUMBERS = r"-?\d+(?:(?: ?, ?| or | and |, or |, and )-?\d+)*"
_ALONE = r"(?!\d|(?:,| and| or) \d)"  # "powers of 2 and 3" has two meanings
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"-?\d+", text)]


def _least_factor(n: int) -> int:
    return next((d for d in range(2, math.isqrt(n) + 1) if n % d == 0), n) if n > 1 else 0


def _is_power(n: int, base: int, first: int) -> bool:
    return base > 1 and n >= base**first and base ** round(math.log(n, base)) == n


def _is_in_run(n: int, head: str, last: str | None) -> bool:
    """Whether n is in a list with dots, whose terms have equal steps or equal ratios."""
    start, second, *rest = _numbers(head)
    step = second - start
    if step > 0 and all(term == second + step * k for k, term in enumerate(rest, 1)):
        return start <= n <= int(last or n) and (n - start) % step == 0
    ratio = second // start if start > 0 else 0
    if ratio > 1 and all(term == start * ratio**k for k, term in enumerate((second, *rest), 1)):
        return n <= int(last or n) and n % start == 0 and _is_power(n // start, ratio, 0)
    raise Unreadable("the list has no plain rule")


# Each property with its test, which takes the number, where an open count starts (0 or 1), and the groups.
_PROPERTIES: dict[str, Callable[..., bool]] = {
    rf"({_NUMBERS}) mod ([1-9]\d*)": lambda n, _, rs, m: any((n - r) % int(m) == 0 for r in _numbers(rs)),
    rf"mod ([1-9]\d*)[ =]*({_NUMBERS})": lambda n, _, m, rests: n % int(m) in _numbers(rests),
    rf"(?:multiples? of|divisible by) ([1-9]\d*(?: or [2-9]\d*)*){_ALONE}": (
        lambda n, _, divisors: any(n % divisor == 0 for divisor in _numbers(divisors))
    ),
    rf"(?:coprime|relatively prime) to ([1-9]\d*){_ALONE}": lambda n, _, other: math.gcd(n, int(other)) == 1,
    r"prime powers?|powers? of primes?": lambda n, _: _is_power(n, _least_factor(n), 1),
    rf"powers? of (\d+){_ALONE}": lambda n, first, base: _is_power(n, int(base), first),
    r"primes?": lambda n, _: n > 1 and _least_factor(n) == n,
    r"composites?": lambda n, _: 0 < _least_factor(n) < n,
    r"square[- ]?free": lambda n, _: n > 0 and all(n % d**2 for d in range(2, math.isqrt(n) + 1)),
    r"squares?": lambda n, first: n >= first and math.isqrt(n) ** 2 == n,
    r"cubes?": lambda n, _: round(math.cbrt(n)) ** 3 == n,
    r"no solutions?|none|\\emptyset|\\varnothing": lambda n, _: False,
    r"zero": lambda n, _: n == 0,
    r"odd": lambda n, _: n % 2 == 1,
    r"even": lambda n, _: n % 2 == 0,
    r"positive": lambda n, _: n > 0,
    r"negative": lambda n, _: n < 0,
    r"naturals?": lambda n, first: n >= 1 - first,
    r"([<>]=?) ?(-?\d+)": lambda n, _, sign, end: _ORDERS[sign](n, int(end)),
    r"(-?\d+) ?([<>]=?)(?= ?[A-Za-z])": lambda n, _, end, sign: _ORDERS[sign](int(end), n),
    r"((?:-?\d+, ?){2,})\.\.\.(?:,? ?(\d+))?": lambda n, _, head, last: _is_in_run(n, head, last),
}
_TOKEN = re.compile(
    rf"(?P<property>{'|'.join(_PROPERTIES)})(?![a-z])|(?P<listed>{_NUMBERS})(?! ?[<>\d])|#(?P<formula>\d)"
    r"|(?P<joiner>[,;]|(?:or|and|not|except)\b)"
    rf"|(?x:{_FILLER}|[A-Za-z])\b|\\equiv|\\mid|[ =():|]|(?P<other>.)"
)


def _plain(text: str) -> str:
    text = re.sub(r"\b[A-Z][a-z]+", lambda word: word[0].lower(), flattened(normalise(text, Dialect(False))))
    text = re.sub(r"[a-z]{3,}", lambda word: str(notation.NUMBER_WORDS.get(word[0], word[0])), text)
    for pattern, usual in _SPELLINGS.items():
        text = re.sub(pattern, usual, text)
    return " ".join(text.split())


def _value(node: Node, point: Mapping[str, int]) -> Fraction | int:
    """Raises ArithmeticError where the value is far outside any window, or there is none."""
    values = [_value(arg, point) for arg in node.args]
    if node.op == "pow":
        base, exponent = values
        if exponent % 1 or not (
            -_HIGHEST_POWER <= exponent <= _HIGHEST_POWER and -_WIDEST <= base <= _WIDEST
        ):
            raise OverflowError
    match node.op:
        case "int" | "symbol":
            return point.get(node.value, node.value)
        case "add" | "neg":
            return sum(values) if node.op == "add" else -values[0]
        case "mul":
            return math.prod(values)
    return Fraction(values[0]) ** (int(values[1]) if node.op == "pow" else -1)


class _Reader:
    """Reads descriptions with an open count, as the k of 2^k, starting at `first`. Raises Unreadable."""

    def __init__(self, width: int, first: int, given: set[str]) -> None:
        self.window, self.first, self.given = set(range(-width, width + 1)), first, given

    def members(self, text: str, universe: set[int]) -> set[int]:
        """What follows the last formula, and speaks of its letters alone, gives their ranges."""
        formulas = [match for match in _FORMULA.finditer(text) if _is_formula(match[0])][:9]
        parameters = {letter for match in formulas for letter in _LETTER.findall(match[0])}
        end = formulas[-1].end() if formulas else len(text)
        ranges: dict[str, set[int]] = {}
        main, allowed = text[:end], self.window
        for remark in reversed(re.split(r"(?=,(?! ?[-\d.])|\band\b)", text[end:])):
            if not (letters := set(_LETTER.findall(remark))) or not letters <= parameters:
                main = main[:end] + remark + main[end:]
                continue
            if re.search(r"\d|(?!and)\b[a-z]{3}", remark):  # a bare "a," shares the range of the next letter
                allowed = self.described(re.sub(r"^,? ?(?:and)?", "", remark), self.window, [])
            ranges |= {letter: allowed & ranges.get(letter, allowed) for letter in letters}
        if (parameters - ranges.keys()) & self.given:
            raise Unreadable("it depends on a letter of the problem")
        for place, match in reversed(list(enumerate(formulas))):
            main = f"{main[: match.start()]}#{place}{main[match.end() :]}"
        return self.described(main, universe, [self.values(read(match[0]), ranges) for match in formulas])

    def values(self, formula: Node, ranges: dict[str, set[int]]) -> set[int]:
        names = sorted(tree.variables(formula))
        if {part.op for part in tree.walk(formula) if part.op != "symbol" or part.value not in names} - {
            *("int", "add", "neg", "mul", "inv", "pow")
        }:
            raise Unreadable("it is no formula for whole numbers")
        exponents = {
            n for part in tree.walk(formula) if part.op == "pow" for n in tree.variables(part.args[1])
        }
        usual = {n for n in self.window if n > 0 or not self.first}
        small = set(range(_HIGHEST_POWER))
        axes = [ranges.get(name, usual) & (small if name in exponents else self.window) for name in names]
        if math.prod(map(len, axes)) * tree.size(formula) > 5 * _MOST_POINTS:
            raise LimitExceeded("work", _MOST_POINTS, "points")
        values = set()
        for point in product(*axes):
            with suppress(ArithmeticError):
                values.add(_value(formula, dict(zip(names, point, strict=True))))
        return self.window & values

    def described(self, text: str, universe: set[int], formulas: list[set[int]]) -> set[int]:
        """Properties side by side hold at once. Listed numbers, formulas and plurals are alternatives."""
        text, _, excepted = re.sub(", *(?=except)", " ", text).partition("except")
        if len(set(_LETTER.findall(text + excepted))) > 1:
            raise Unreadable("it speaks of several numbers")
        pieces: list[set[int]] = []
        joiner, is_denied, is_closed = "or", False, False
        for token in _TOKEN.finditer(text):
            if token["other"]:
                raise Unreadable("it is no set of whole numbers")
            if token["joiner"] == "not":
                is_denied = True
            elif token["joiner"]:
                joiner = "or" if joiner == "or" or is_closed else token["joiner"]
            elif token.lastgroup:
                members = self.meaning(token, formulas) & (self.window if token["listed"] else universe)
                narrows = is_denied or bool(re.search("[<>]|positive", token[0]))
                is_closed = not is_denied and bool(token["listed"])
                members = universe - members if is_denied else members
                if joiner and joiner != "or" and not is_closed:
                    holds_both = narrows or (joiner == "and" and not re.search(r"[a-z]{4}s\b|#", text))
                    joiner = "" if holds_both and pieces[-1] & members else "or"
                pieces.append(members if joiner else members & pieces.pop())
                joiner, is_denied = "", False
        if is_denied or (pieces and joiner) or not (pieces or excepted or re.search("integer|^all", text)):
            raise Unreadable("it is not complete")
        whole = set().union(*pieces) if pieces else universe
        return whole - self.described(excepted, self.window, formulas) if excepted else whole

    def meaning(self, token: re.Match[str], formulas: list[set[int]]) -> set[int]:
        if token["formula"]:
            return formulas[int(token["formula"])]
        for pattern, holds in _PROPERTIES.items():
            if token["property"] and (match := re.match(pattern, token.string[token.start() :])):
                return {n for n in self.window if holds(n, self.first, *match.groups())}
        return set(_numbers(token[0]))


def _is_formula(text: str) -> bool:
    return len(text.strip("(){}")) > 1 and bool(_LETTER.search(text))


def _without_claim(text: str, problem: str) -> str:
    """What follows "if and only if", where the words before it only repeat the question."""
    *claims, condition = re.split(r"if and only if|\biff\b|(?:exactly|precisely) when", text)
    words = set(re.findall(r"[a-z]+|\S", " ".join(claims))) - {"it", "this", "is", "the", "possible", "holds"}
    question = last_sentence(problem).lower()
    return condition.strip() if all(word.removesuffix("s") in question for word in words) else text


def _is_list(text: str) -> bool:
    return not re.search(r"[<>^]|\.\.\.|\d[a-z]|(?!or|and)\b[a-z]{2}", text)


def same_set(answer: str, gold: str, problem: str) -> Mismatch | None:
    """Raises Unreadable or LimitExceeded unless both describe whole numbers, and not both by a plain list."""
    asked = (
        _ASKED.search(problem) if "nteger" in problem or "natural" in problem or "prime" in problem else None
    )
    is_whole = [bool(asked or _KIND.search(text) or _WHOLE.search(text)) for text in (answer, gold)]
    if not any(is_whole) or max(len(answer), len(gold)) > _LONGEST:
        raise Unreadable("it is no set of whole numbers")
    texts = [_without_claim(_plain(text), problem) for text in (answer, gold)]
    may_be_real = any(
        not whole and re.search("[<>]|not", text) and ("real" in problem or not re.search(r"\bn\b", text))
        for whole, text in zip(is_whole, texts, strict=True)
    )
    if may_be_real or all(map(_is_list, texts)):
        raise Unreadable("it is no set of whole numbers")
    domain = _plain(f"{asked[1]} {asked[2] or ''}") if asked else ""
    width = 300 + 4 * max(map(abs, _numbers(" ".join([*texts, domain]))), default=0)
    if width > _WIDEST:
        raise LimitExceeded("size", _WIDEST, "whole numbers")
    # A formula's values are all found only well inside the range of its letter.
    inside = set(range(-width // 2, width // 2))

    def readings(text: str) -> Iterable[set[int]]:
        has_signs = re.search(r"integer|negative|<|(?<!\w)-(?!\d+ mod)", text) or (
            "integer" in problem and "positive" not in problem
        )
        for first in (0, 1):
            reader = _Reader(width, first, in_mathematics(problem))
            universe = reader.described(
                domain or ("integers" if has_signs else "positive"), reader.window, []
            )
            yield reader.members(text, universe) & inside

    ours, theirs = (list(readings(text)) for text in texts)
    # Where the gold lists the numbers, a description of them may only repeat the problem.
    if ours[0] == theirs[0] != set() and not (_is_list(texts[1]) and (_KIND.search(answer) or not asked)):
        return None
    lowest = min(inside) if asked else 1
    if any(max(a ^ b, default=lowest - 1) < lowest for a in ours for b in theirs):
        return Mismatch("it may describe the gold's numbers, or differ at their edge", Cause.UNPROVEN)
    return Mismatch("it is another set of whole numbers than the gold")
