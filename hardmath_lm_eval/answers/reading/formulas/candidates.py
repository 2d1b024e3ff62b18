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
class Candidate:
    formula: Node | None  # None for words or an unevaluated integral: offered, but matching nothing
    label: str | None  # see labels.py
    group: int  # candidates of one list share it
    name: str  # what stood before the equals sign
    text: str
    left: Node | None = None  # the same as a tree
    between: tuple[Node, ...] = ()  # the earlier values of a chain
    is_aside: bool = False  # given in a remark or a "where"
    only: str = ""  # of the values that an equation gives; see restrictions.py
    ranges: Mapping[str, Sequence[int]] = field(default_factory=dict)
    choices: Mapping[str, Sequence[Node]] = field(default_factory=dict)  # for a symbol with several values

    @classmethod
    def in_words(cls, tokens: list[str], label: str | None) -> "Candidate":
        return cls(None, label, 0, "", " ".join(tokens))

    @property
    def variables(self) -> set[str]:
        return tree.variables(self.formula) if self.formula else set()

    def signed(self) -> list[Node | None]:
        """The formula with each choice of its plus-or-minus signs."""
        return [*tree.expand_signs(self.formula)] if self.formula else [None]


def for_subject(candidates: list[Candidate], subject: str, variable: str) -> list[Candidate]:
    """Leave out ellipses, and constants that are stated on the side, as t_0 = 0.3 is beside I(x)."""
    return [
        candidate
        for candidate in candidates
        if candidate.formula != tree.ELLIPSIS
        and (
            not candidate.name
            or candidate.name[0] == subject
            or not candidate.formula
            or variable in candidate.variables
        )
    ]


def _size(node: Node | None) -> int:
    """Count the parts up to a limit, since a tree that repeats definitions can far outgrow its text."""
    size = sum(1 for _ in islice(tree.walk(node), _MAX_FORMULA + 1)) if node else 1
    if size > _MAX_FORMULA:
        raise LimitExceeded("size", _MAX_FORMULA, "parts in one formula")
    return size


def _members(candidate: Candidate) -> Iterator[Candidate]:
    """The candidate for each value of its indices, and of its symbols that have several."""
    names = candidate.variables if candidate.ranges or candidate.choices else set()
    name = min(names & candidate.choices.keys() or names & candidate.ranges.keys(), default=None)
    if not candidate.formula or name is None:
        yield candidate
        return
    for value in candidate.choices.get(name) or map(tree.number, candidate.ranges[name]):
        formula, *between = (
            tree.substitute(side, {name: value}) for side in (candidate.formula, *candidate.between)
        )
        _size(formula)
        yield from _members(replace(candidate, formula=formula, between=tuple(between)))


def written_out(candidates: list[Candidate]) -> list[Candidate]:
    """Replace each family of formulas by its members. Raises LimitExceeded."""
    members: list[Candidate] = []
    entries = parts = 0
    for candidate in candidates:
        if len(candidate.choices) > _MAX_CHOICES:
            raise LimitExceeded("list", MAX_ITEMS, "items")
        for member in _members(candidate):
            signs = len(member.signed())
            entries += signs
            parts += signs * sum(map(_size, (member.formula, *member.between)))
            if entries > MAX_ITEMS:
                raise LimitExceeded("list", MAX_ITEMS, "items")
            if parts > MAX_PARTS:
                raise LimitExceeded("size", MAX_PARTS, "parts")
            members.append(member)
    return members


def with_first_values(candidates: list[Candidate]) -> list[Candidate] | None:
    """Put each chain's first value for its last, since both are claimed. Without chains, give None."""

    def first(candidate: Candidate) -> Candidate:
        for side in candidate.between:
            other = replace(candidate, formula=side)
            if other.variables == candidate.variables and len(other.signed()) == len(candidate.signed()):
                return other
        return candidate

    firsts = [first(candidate) for candidate in candidates]
    return None if firsts == candidates else firsts


def with_exact_exponents(candidate: Candidate, denominators: Sequence[int]) -> Candidate:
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

    if not candidate.formula or not denominators:
        return candidate
    return replace(candidate, formula=tree.rewrite(candidate.formula, rule))
