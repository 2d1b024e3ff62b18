"""The symbols of a LaTeX formula, and which of them its structure relates."""

import re
from typing import NamedTuple

from ..util.errors import InputError
from .syntax import GROUPS

_SYMBOL = re.compile(
    r"\\(?:begin|end|mathrm|mathbb|operatorname)\{\w+\}|\\(?:left|right)(?![a-z])\\?\S|\\[a-zA-Z]+|\\.|\d+|\S"
)
_SPACES = (r"\,", r"\;", r"\!", "\\ ", r"\quad")
_INFIX = set(
    r"+ - = < > / ^ _ \pm \cdot \times \leq \geq \le \ge \cup \cap \mid \to \rightarrow \choose".split()
)
_OF_TWO = set(r"\frac \dfrac \tfrac \binom".split())
_OF_ONE = set(r"\sqrt \overline \sin \cos \tan \ln \exp \det \Gamma \zeta".split())
_GREEK = {"\\" + name for group in GROUPS.values() for name in group} | {r"\lambda", r"\epsilon", r"\rho"}


class Symbol(NamedTuple):
    text: str
    start: int
    end: int


def symbols(formula: str) -> list[Symbol]:
    parts = [
        Symbol(match[0], match.start(), match.end())
        for match in _SYMBOL.finditer(formula)
        if match[0] not in _SPACES
    ]
    if not parts:
        raise InputError("A formula is empty. Give LaTeX, such as 'a^2 + b^2 = c^2'.")
    return parts


def _partners(texts: list[str]) -> dict[int, int]:
    partners: dict[int, int] = {}
    opened: list[int] = []
    for place, text in enumerate(texts):
        closes_bar = text == "|" and bool(opened) and texts[opened[-1]] == "|"
        if closes_bar or text in (")", "]", "}", r"\}") or re.match(r"\\(right|end)\b", text):
            if opened:
                partners[place] = opened.pop()
                partners[partners[place]] = place
        elif text in ("(", "[", "{", "|", r"\{") or re.match(r"\\(left|begin)\b", text):
            opened.append(place)
    return partners


def related(texts: list[str]) -> list[set[int]]:
    """For each symbol: its bracket's partner, its operands or operator, and the other uses of its variable.

    An operand is the symbol beside the operator, or all of the bracketed group there.
    """
    partners = _partners(texts)

    def operand(place: int, step: int) -> range:
        end = partners.get(place, place)
        # There is none past the formula's edge or the enclosing bracket, nor is an operator one.
        if not 0 <= place < len(texts) or (end - place) * step < 0 or texts[place] in _INFIX:
            return range(place, place)
        return range(min(place, end), max(place, end) + 1)

    links = list(partners.items())
    for place, text in enumerate(texts):
        operands: list[int] = []
        if text in _INFIX or text == "!":
            operands += operand(place - 1, -1)
        if text in _INFIX or text in _OF_ONE or text in _OF_TWO:
            operands += (first := operand(place + 1, 1))
            if text in _OF_TWO and first:
                operands += operand(first.stop, 1)
        links += [(place, other) for other in operands]
        if text.isalpha() or text in _GREEK:
            links += [(place, other) for other in range(place) if texts[other] == text]
    relatives: list[set[int]] = [set() for _ in texts]
    for place, other in links:
        relatives[place].add(other)
        relatives[other].add(place)
    return relatives
