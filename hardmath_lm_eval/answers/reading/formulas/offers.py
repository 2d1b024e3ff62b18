"""The formulas that an answer offers, once its definitions and index ranges are put in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice

from ...latex import tree
from ...latex.limits import MAX_ITEMS, LimitExceeded
from ...latex.tree import Node

MAX_PARTS = 30_000  # numbers, letters and operations of an answer, with everything written out
_MAX_FORMULA = 600  # parts of one formula
_MAX_CHOICES = 7  # more would pass the limit on a list


@dataclass(frozen=True, slots=True)
class Offer:
    formula: Node | None  # None for words or an unevaluated integral: offered, but matching nothing
    label: str | None  # see labels.py
    group: int  # offers of one list share it
    name: str  # what stood before the equals sign
    text: str
    left: Node | None = None  # the same as a tree
    between: tuple[Node, ...] = ()  # the earlier values of a chain
    is_aside: bool = False  # given in a remark or a "where"
    only: str = ""  # of the values that an equation gives; see restrictions.py
    ranges: Mapping[str, Sequence[int]] = field(default_factory=dict)
    choices: Mapping[str, Sequence[Node]] = field(default_factory=dict)  # for a symbol with several values

    @classmethod
    def in_words(cls, tokens: list[str], label: str | None) -> "Offer":
        return cls(None, label, 0, "", " ".join(tokens))

    @property
    def variables(self) -> set[str]:
        return tree.variables(self.formula) if self.formula else set()

    def signed(self) -> list[Node | None]:
        """The formula with each choice of its plus-or-minus signs."""
        return [*tree.expand_signs(self.formula)] if self.formula else [None]


def candidates(offers: list[Offer], subject: str, variable: str) -> list[Offer]:
    """Without ellipses, and without constants stated on the side, as t_0 = 0.3 is beside I(x)."""
    return [
        offer
        for offer in offers
        if offer.formula != tree.ELLIPSIS
        and (not offer.name or offer.name[0] == subject or not offer.formula or variable in offer.variables)
    ]


def _size(node: Node | None) -> int:
    """Bounded, since a tree that repeats its definitions can be far larger than its text."""
    size = sum(1 for _ in islice(tree.walk(node), _MAX_FORMULA + 1)) if node else 1
    if size > _MAX_FORMULA:
        raise LimitExceeded("size", _MAX_FORMULA, "parts in one formula")
    return size


def _members(offer: Offer) -> Iterator[Offer]:
    """The offer for each value of its indices, and of its symbols that have several."""
    names = offer.variables if offer.ranges or offer.choices else set()
    name = min(names & offer.choices.keys() or names & offer.ranges.keys(), default=None)
    if not offer.formula or name is None:
        yield offer
        return
    for value in offer.choices.get(name) or map(tree.number, offer.ranges[name]):
        formula, *between = (tree.substitute(side, {name: value}) for side in (offer.formula, *offer.between))
        _size(formula)
        yield from _members(replace(offer, formula=formula, between=tuple(between)))


def written_out(offers: list[Offer]) -> list[Offer]:
    """With each family of formulas as its members. Raises LimitExceeded."""
    members: list[Offer] = []
    entries = parts = 0
    for offer in offers:
        if len(offer.choices) > _MAX_CHOICES:
            raise LimitExceeded("list", MAX_ITEMS, "items")
        for member in _members(offer):
            signs = len(member.signed())
            entries += signs
            parts += signs * sum(map(_size, (member.formula, *member.between)))
            if entries > MAX_ITEMS:
                raise LimitExceeded("list", MAX_ITEMS, "items")
            if parts > MAX_PARTS:
                raise LimitExceeded("size", MAX_PARTS, "parts")
            members.append(member)
    return members


def with_first_values(offers: list[Offer]) -> list[Offer] | None:
    """Each chain's first value for its last, since both are claimed. None if there is no such chain."""

    def first(offer: Offer) -> Offer:
        for side in offer.between:
            other = replace(offer, formula=side)
            if other.variables == offer.variables and len(other.signed()) == len(offer.signed()):
                return other
        return offer

    firsts = [first(offer) for offer in offers]
    return None if firsts == offers else firsts


def with_exact_exponents(offer: Offer, denominators: Sequence[int]) -> Offer:
    """Read an exponent 0.33 as 1/3, where it is the rounding of a fraction that the problem has."""

    def rule(node: Node) -> Node:
        if node.op != "pow":
            return node
        base, exponent = node.args
        size = exponent.args[0] if exponent.op == "neg" else exponent
        if size.op != "decimal":
            return node
        places = next((n for n in range(8) if 10**n % size.value.denominator == 0), 8)
        nearby = [Fraction(round(size.value * below), below) for below in denominators]
        exact = min(nearby, key=lambda fraction: abs(fraction - size.value))
        if not exact or abs(exact - size.value) > Fraction(51, 10 ** (max(places, 2) + 2)):
            return node
        return Node("pow", (base, tree.number(-exact if exponent.op == "neg" else exact)))

    if not offer.formula or not denominators:
        return offer
    return replace(offer, formula=tree.rewrite(offer.formula, rule))
