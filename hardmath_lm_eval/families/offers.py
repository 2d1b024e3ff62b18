"""The formulas that a HARDMath response offers, with the regime that each is labelled for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count

from ..answers import extract, tree
from ..answers.limits import MAX_DEPTH, MAX_ITEMS, MAX_LENGTH, LimitExceeded, Unreadable
from ..answers.parser import parse
from ..answers.tokens import ASYMPTOTIC, CLOSING, OPENING, WORD, split, tokenize
from ..answers.tree import Node
from . import indices, labels


@dataclass(frozen=True, slots=True)
class Offer:
    formula: Node | None  # None for words or an unevaluated integral: offered, but matching nothing
    label: str | None  # small, middle or large
    group: int  # offers of one list share it
    name: str  # what stood before the equals sign
    text: str


_SEPARATORS = frozenset([",", ";", "\\\\", '"and', '"or', r"\implies"])
_LIST_BRACKETS = frozenset(["[", "]", r"\{", r"\}"])
_EQUALS = frozenset(["=", r"\approx"])
_CONDITIONS = frozenset(WORD + word for word in "for as when if where near with valid at".split())
# Slips and habits of models that leave no doubt about the formula.
_REPAIRS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<!\\)\\\\(?=(?:epsilon|frac|sqrt|left|right|pi|cdot|text)\b)", r"\\"),  # doubled backslash
        (r"(?<!\\)\\(?=[-*\d])|\\(?:left|up)root\{-?\d*\}|\\num\b", ""),
        (r"(\.\d{1,30})\s?(?:\\l?dots|\.\.\.)", r"\1"),  # 0.1402...
        (r"(?<![y'])'|(?<=[^y']y)'(?=\s?[\],])", " "),  # Python's quotes
        (r"(?<![-+=:\s])\s*+(?:\\q?quad\s*)++(?![-+=]|\\approx|\\sim)", ", "),  # a gap between formulas
    )
]
_REMAINDER = re.compile(
    r" (?:[-+]|\\pm) (?:[Oo] (?:\{ )?\((?:[^()]|\([^()]*\))*\)(?: \}(?=$| [,\]]))??|\\dots"
    r'|"higher(?: -)? "order "\w+|"h \. o \. t \.?)'
)
_CONSTANT = re.compile(r'(?<=[-+] )"(?:[Cc]onstant|const)(?: \.)?')
_NEAR_BOX = 400  # characters of prose that may stand between the boxes of one answer


def read_offers(response: str, regimes: int, as_lists: bool = False) -> tuple[str, list[Offer]]:
    """The final answer's text and its offers. Raises NoAnswer or LimitExceeded.

    Boxes are taken from the end until there is a formula, or with `as_lists` a list, for each regime.
    """
    text = extract.visible_text(response)
    groups = count()
    taken: list[extract.Box] = []
    offers: list[Offer] = []
    found = list(extract.boxes(text))
    for place, box in enumerate(found):
        if any(box.content == other.content for other in taken) and not offers[0].label:
            continue
        joined = not taken or extract.are_joined(text, box, taken[-1])
        complete = _is_complete(offers, regimes, as_lists)
        if not joined and (complete or taken[-1].start - box.end > _NEAR_BOX):
            break
        if sum(len(other.content) for other in taken) > MAX_LENGTH:
            raise LimitExceeded("length", MAX_LENGTH, "characters")
        before = text[found[place + 1].end if place + 1 < len(found) else 0 : box.start]
        label = labels.around(before, text[box.end : box.end + 120]) if regimes > 1 else None
        new = _Reader(groups).box(box.content)
        # Prose labels a box only if the box holds one regime's answer and says nothing itself.
        is_single = len({offer.group for offer in new}) == 1 if as_lists else len(new) == 1
        if is_single and not any(offer.label for offer in new):
            new = [replace(offer, label=label) for offer in new]
        given = {offer.label for offer in offers} - {None}
        corrected = any(offer.label in given for offer in new) and regimes < 3
        if not joined and (corrected or _is_complete(new, regimes, as_lists)):
            break
        taken.append(box)
        offers = new + offers
    if not taken:
        stated = extract.last_statement(text)
        return extract.printable(stated), _finish(_Reader(groups).box(stated))
    return extract.printable(" ; ".join(box.content for box in reversed(taken))), _finish(offers)


def _is_complete(offers: list[Offer], regimes: int, as_lists: bool) -> bool:
    if as_lists:
        return len({offer.label or offer.group for offer in offers}) >= regimes
    in_one_box = len({offer.group for offer in offers}) < len(offers)
    return len(offers) >= regimes or in_one_box


def _finish(offers: list[Offer]) -> list[Offer]:
    """Put definitions (x^* = 2.5) into the formulas that use them."""
    if len(offers) > MAX_ITEMS:
        raise LimitExceeded("list", MAX_ITEMS, "items")
    used = {name for offer in offers if offer.formula for name in tree.variables(offer.formula)}
    used -= {"x", "y", "epsilon"}
    values = {
        offer.name: offer.formula
        for offer in offers
        if offer.name in used and offer.formula and len(offer.text) < 200
    }
    return [
        replace(offer, formula=tree.substitute(offer.formula, values)) if offer.formula else offer
        for offer in offers
        if offer.name not in used and offer.name != "x_*"
    ]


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

    return (
        replace(offer, formula=tree.rewrite(offer.formula, rule)) if offer.formula and denominators else offer
    )


def _closes_at(tokens: list[str]) -> int:
    """Where the bracket that opens the tokens is closed; -1 if never."""
    depth = 0
    for place, token in enumerate(tokens):
        depth += (token in OPENING) - (token in CLOSING)
        if depth == 0:
            return place
    return -1


def _without_stray_brackets(tokens: list[str]) -> list[str]:
    """Drop a list's bracket that has no partner. A round one may hide a cut-off formula, so it stays."""
    waiting: list[int] = []
    stray = set()
    for place, token in enumerate(tokens):
        if token in OPENING:
            waiting.append(place)
        elif token in CLOSING and waiting:
            waiting.pop()
        elif token in CLOSING:
            stray.add(place)
    stray.update(waiting)
    return [t for place, t in enumerate(tokens) if place not in stray or t not in _LIST_BRACKETS]


def _outside_brackets(tokens: list[str]) -> list[int]:
    """The places of the tokens at the top level, opening brackets included."""
    places, depth = [], 0
    for place, token in enumerate(tokens):
        if depth <= 0:
            places.append(place)
        depth += (token in OPENING) - (token in CLOSING)
    return places


def _pieces(tokens: list[str]) -> list[list[str]]:
    """Cut at separators, and after a list that is followed at once by another, or by its label."""
    pieces = []
    for piece in split(tokens, _SEPARATORS):
        start = 0
        for place in _outside_brackets(piece):
            starts_anew = piece[place] == "[" or (piece[place][0] == WORD and ":" in piece[place:])
            if place and piece[place - 1] == "]" and starts_anew and "\\sqrt" not in piece[place - 4 : place]:
                pieces.append(piece[start:place])
                start = place
        pieces.append(piece[start:])
    return [piece for piece in pieces if set(piece) - {".", r"\dots"}]


def _parts(piece: list[str]) -> tuple[list[str], list[str], list[str]]:
    """What introduces a formula, the formula, and a condition after it."""
    top = _outside_brackets(piece)
    start = max((place + 1 for place in top if piece[place] == ":"), default=0)
    end = len(piece)
    for place in top:
        remark = piece[place] == "(" and labels.is_remark(piece[place + 1 :])
        remark = remark or (piece[place] in ("x", r"\epsilon") and labels.is_limit(piece[place + 1 :][:1]))
        if place > start and (piece[place] in _CONDITIONS or remark):
            if any(token[0] != WORD for token in piece[start:place]) and not (
                piece[start][0] == WORD and "[" in piece[place:]
            ):
                end = place
                break
    start = max([start, *(place + 1 for place in top if place < end and piece[place] in _EQUALS)])
    if start < end and piece[start][0] == WORD and piece[end - 1] == "]":
        start = next((place for place in top if place > start and piece[place] == "["), start)
    return piece[:start], piece[start:end], piece[end:]


class _Reader:
    """Reads one box."""

    def __init__(self, groups: "count[int]") -> None:
        self.groups = groups
        self.offers: list[Offer] = []
        self.ranges: list[tuple[int, indices.IndexRange]] = []

    def box(self, content: str) -> list[Offer]:
        if len(content) > MAX_LENGTH:
            raise LimitExceeded("length", MAX_LENGTH, "characters")
        for pattern, replacement in _REPAIRS:
            content = pattern.sub(replacement, content)
        text = " ".join(tokenize(content, ASYMPTOTIC))
        text = indices.mark_ranges(_CONSTANT.sub("C", _REMAINDER.sub("", text)))
        self.members(text.split(), None, 0)
        return [one for place, offer in enumerate(self.offers) for one in self.expand(place, offer)]

    def members(self, tokens: list[str], inherited: str | None, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise LimitExceeded("depth", MAX_DEPTH, "levels")
        tokens = _without_stray_brackets(tokens)
        group = next(self.groups)
        label, previous = inherited, len(self.offers)
        for piece in _pieces(tokens):
            if found := indices.IndexRange.from_token(piece[0]):
                self.ranges.append((len(self.offers), found))
                continue
            if len(self.offers) > MAX_ITEMS:
                raise LimitExceeded("list", MAX_ITEMS, "items")
            head, body, tail = _parts(piece)
            if labels.is_remark(piece) and not (head and body and not labels.is_remark(body)):
                named = labels.named_by(piece)
                follows = piece[-1] != ":" and previous < len(self.offers) and not self.offers[-1].label
                if named and follows:
                    self.offers[previous:] = [replace(o, label=named) for o in self.offers[previous:]]
                    continue
                if named and not (head and body) or not body or piece[0] in _CONDITIONS:
                    label = named or label
                    continue
            label = labels.named_by(head) or label
            previous = len(self.offers)
            own = labels.named_by(tail) or label
            while body and body[-1] == ".":
                body = body[:-1]
            if not body:
                continue
            if _is_list(body):
                self.members(body[1:-1], own, depth + 1)
            else:
                self.formula(body, _name(head), own, group)
            if tail[:1] in (['"where'], ['"with']):
                self.members(tail[1:], own, depth + 1)

    def formula(self, body: list[str], name: str, label: str | None, group: int) -> None:
        try:
            node: Node | None = parse(body, ASYMPTOTIC)
        except Unreadable:
            node = None
        nodes = [node]
        lists = [arg for arg in node.args if arg.op in ("bracket", "set")] if node else []
        if node and node.op in ("mul", "neg", "pm") and len(lists) == 1:  # a factor before a list
            group = next(self.groups)
            nodes = [
                Node(node.op, tuple(member if arg is lists[0] else arg for arg in node.args))
                for member in lists[0].args
            ]
        text = " ".join(token.lstrip(WORD) for token in body)
        self.offers += [
            Offer(None if node and node.op == "unit" else node, label, group, name, text) for node in nodes
        ]

    def expand(self, place: int, offer: Offer) -> list[Offer]:
        """An indexed family as its members, by the range that follows it, or else the one before."""
        names = tree.variables(offer.formula) if offer.formula else set()
        fitting = [(after, found) for after, found in self.ranges if found.letter in names]
        if not offer.formula or not fitting:
            return [offer]
        found = next((found for after, found in fitting if after > place), fitting[-1][1])
        return [
            replace(offer, formula=tree.substitute(offer.formula, {found.letter: tree.number(k)}))
            for k in found.values
        ]


def _is_list(body: list[str]) -> bool:
    if body[0] not in OPENING or _closes_at(body) != len(body) - 1:
        return False
    return body[0] in ("[", r"\{") or len(split(body[1:-1], _SEPARATORS | _EQUALS)) > 1


def _name(head: list[str]) -> str:
    """The symbol that the formula is given for, if it is one symbol."""
    first = split(head, _EQUALS | {":"})
    tokens = next((part for part in first if part and not labels.is_remark(part)), [])
    try:
        node = parse([token for token in tokens if token[0] != WORD], ASYMPTOTIC)
    except Unreadable:
        return ""
    while node.op == "call" and node.value == "abs":
        node = node.args[0]
    return str(node.value) if node.op == "symbol" else ""
