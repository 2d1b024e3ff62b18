"""Printed decimals: how far a value may be from one and still be what was printed."""

import math
import re
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from ..latex import tree
from ..latex.tree import Node
from ..verdict import Cause
from .equality import Equality
from .mismatch import DIFFERS, Mismatch

_PRINTED = re.compile(
    r"(?<![\d.])(\d{0,40}\.\d{1,40}|\d{1,3}(?=[eE][-+]?\d|\s?\\(?:times|cdot)\s?10\s?\^))([eE][-+]?\d{1,3})?(?!\d)"
)
_NUMERAL = re.compile(r"[-+]?(?!\d\Z)\d{1,40}(?:\.\d{1,40})?(?:e[-+]?\d{1,3})?")
_STORED_FLOAT = Fraction(1, 10**11)  # the last place of a decimal with 12 significant digits
_FLOAT_NOISE = Fraction(1, 10**15)  # digits past this share say nothing, as in 0.30000000000000004
_CANCELLING = 100  # by which a term's error may grow beside the value of a sum
_ROUNDS = Mismatch("it rounds to the gold, which may itself be rounded", Cause.ROUNDS_TO_GOLD)


class Reach(NamedTuple):
    """Half a unit in a number's last place, as a share of it. The two differ for 1200, but not for 1.20."""

    printed: float
    significant: float  # where the zeros that end a whole number only hold places


def reach_of(number: str) -> Reach | None:
    """None for what is no decimal numeral, and for a single digit, which is a count or an exact value."""
    if not _NUMERAL.fullmatch(number) or not Decimal(number):
        return None
    digits = "".join(map(str, Decimal(number).as_tuple().digits))
    significant = digits.rstrip("0") if number.lstrip("+-").isdigit() else digits
    return Reach(*(math.nextafter(0.5 / int(kept), 1) for kept in (digits, significant)))


def last_place(node: Node, text: str) -> Fraction | None:
    """A unit in the last printed place of the node's decimal, as a share of it. `text` is its source."""
    numbers = {part.value for part in tree.walk(node) if part.op in ("int", "decimal")} - {0}
    shares = [
        Fraction(1, int(digits.replace(".", "")))
        for digits, exponent in _PRINTED.findall(text.replace("{,}", ""))
        if {Fraction(digits), Fraction(digits + exponent)} & numbers
    ]
    return min(shares, default=None)


def is_within(share: Fraction, value: Node, printed: Node, equality: Equality) -> bool:
    return replace(equality, tolerance=share).same(value, printed)


def near_miss(answer: Node, gold: Node, gold_text: str, equality: Equality) -> Mismatch | None:
    """Judge a value that is not the gold. A long decimal gold is a float; a short one may be exact."""
    if not (place := last_place(gold, gold_text)):
        return DIFFERS
    is_float = place <= _STORED_FLOAT and not gold_text.endswith(".0")
    slack = _CANCELLING if tree.contains(gold, "add") else 1
    if is_float and is_within(slack * max(place / 2, _FLOAT_NOISE), answer, gold, equality):
        return None
    # A float may have been cut short, or have come out of arithmetic that rounds.
    reach = max(place * Fraction(99, 100), 10 * _FLOAT_NOISE) if is_float else place / 2
    return _ROUNDS if not tree.contains(gold, "add") and is_within(reach, answer, gold, equality) else DIFFERS
