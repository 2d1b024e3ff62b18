"""One box's text as a list of entries: formulas, with their labels, names and index ranges."""

import re
from dataclasses import replace
from itertools import accumulate, count

from ...latex import tree
from ...latex.limits import MAX_DEPTH, MAX_ITEMS, LimitExceeded
from ...latex.tokens import CLOSING, OPENING, WORD, split
from ...latex.tree import Node
from . import clauses, labels, spelling, syntax
from .clauses import CONDITIONS, EXPLAINS, OR
from .form import Form
from .indices import IndexRange
from .offers import Offer
from .restrictions import restrictions
from .syntax import EQUALS, Tokens, words

PHASES = ("omega", "zeta", "theta", "phi")  # names that are never a root's

_REFUSALS = words("wrong incorrect false")
_HEDGES = words("or alternatively maybe perhaps possibly otherwise else") | _REFUSALS
_DENIALS = words("not no never cannot neither nor isn") | _REFUSALS
_LAST_CASE = words("otherwise else")
_UP_TO_A_FACTOR = re.compile(r'"up "to (?:\S+ ){0,3}"(?:constant|factor)')
_REPEATED = re.compile(r'"multiplicity (?!1\b|"one)|"(?:double|triple|repeated|twice)\b')  # no root here is
_UNION = frozenset([r"\cup"])
_AS_BRACKETS = {r"\{": "[", r"\}": "]"}
_MAX_SIDES = 4  # of a chain, before its last

Path = tuple[int, ...]  # the lists around an entry, outermost first


def read_box(content: str, form: Form) -> list[Offer]:
    """Raises LimitExceeded."""
    tokens = spelling.tokens_of(content, form)
    if (
        max(accumulate((token in OPENING) - (token in CLOSING) for token in tokens), default=0)
        > 2 * MAX_DEPTH
    ):
        raise LimitExceeded("depth", MAX_DEPTH, "levels")
    reader = _Reader(form, syntax.functions_in(tokens).union(form.functions))
    reader.members(tokens, None, ())
    only = restrictions(tokens) if form.as_lists else {}
    return [_restricted(offer, only) for offer in reader.finished()] if only else reader.finished()


def _restricted(offer: Offer, only: dict[str, str]) -> Offer:
    names = tree.variables(offer.left) if offer.left else set()
    return replace(offer, only=next((only[name] for name in sorted(names & only.keys())), ""))


def equated(sides: list[Tokens], functions: frozenset[str]) -> Offer:
    """The last side, as an offer that the first names."""
    *earlier, last = sides
    formula = syntax.parsed(last, functions)
    if not earlier:
        return Offer(formula, None, 0, "", " ".join(last))
    first = earlier[0]
    while first and first[0][0] == WORD:
        first = first[1:]
    left = syntax.parsed(first, functions)
    between = (syntax.parsed(side, functions) for side in earlier[1:][-_MAX_SIDES:])
    return Offer(formula, None, 0, _name(left, first), " ".join(last), left, tuple(filter(None, between)))


def _name(left: Node | None, tokens: Tokens) -> str:
    """What the formula is said to equal: a symbol's name, or the text of something less plain."""
    while left and left.value == "abs":
        left = left.args[0]
    if left and left.op == "mul" and tokens[-1] == ")" and len(left.args) == 2:  # I(x)
        left = left.args[0]
    if left is None or not any(
        part.op in ("symbol", "apply") and part.value != "e" for part in tree.walk(left)
    ):
        return ""
    return str(left.value) if left.op == "symbol" else "".join(tokens)


def _is_function_of_i(left: Node) -> bool:
    """As ln I and 1/I are, which the formula is then not said to equal."""
    parts = (part for part in tree.walk(left) if part.op in ("call", "inv", "pow") and part.value != "abs")
    return any(tree.symbol("i") in tree.walk(part.args[0]) for part in parts)


def _is_angle(node: Node) -> bool:
    return tree.contains(node, "pi", "degree") and not tree.contains(node, "symbol", "call")


def _starts_in_words(tokens: Tokens) -> bool:
    return bool(tokens) and tokens[0][0] == WORD


class _Reader:
    def __init__(self, form: Form, functions: frozenset[str]) -> None:
        self.form, self.functions = form, functions
        self.offers: list[Offer] = []
        self.paths: list[Path] = []  # of each offer
        self.ranges: list[tuple[int, IndexRange]] = []  # each after so many offers
        self.lists = count(1)
        self.families: set[int] = set()  # lists that are one formula in braces

    def add(self, offer: Offer, path: Path) -> None:
        if len(self.offers) >= MAX_ITEMS:
            raise LimitExceeded("list", MAX_ITEMS, "items")
        self.offers.append(offer)
        self.paths.append(path)

    def members(self, tokens: Tokens, label: str | None, path: Path) -> None:
        """Read one list. A label holds until the next one."""
        if len(path) > MAX_DEPTH:
            raise LimitExceeded("depth", MAX_DEPTH, "levels")
        latest = len(self.offers)  # where the offers of the latest piece begin
        labelled_at = len(self.offers)
        explaining = False
        for number, whole in enumerate(clauses.pieces(tokens, self.form)):
            if number > 4 * MAX_ITEMS:
                raise LimitExceeded("list", MAX_ITEMS, "items")
            is_alternative = whole[0] == OR
            piece, note = clauses.without_notes(whole[is_alternative:])
            if not piece or not self.hoisted(piece[:1]) or (len(piece) == 1 and piece[0] in _LAST_CASE):
                continue
            explaining = (explaining or piece[0] in EXPLAINS) and not is_alternative
            parts = head, body, tail = clauses.clause(piece, self.form)
            is_aside = clauses.is_aside(piece, parts, self.form) or (
                not head and labels.denies_a_regime(body)
            )
            if is_aside or (_starts_in_words(piece) and (not head or not body or _starts_in_words(body))):
                named = labels.named_by(piece, self.form)
                if (
                    is_aside
                    or (named and not (head and body))
                    or (piece[0] in CONDITIONS and not is_alternative)
                ):
                    if named and not (piece[-1] != ":" and self.took_label(named, latest)):
                        label, labelled_at = named, len(self.offers)
                    self.remark(piece, path, hedges=is_aside)
                    continue
            # One formula uses up a label, so the next with a name or words of its own starts afresh.
            is_spent = head and not (self.form.as_lists or is_alternative) and len(self.offers) > labelled_at
            if named := labels.named_by(head, self.form):
                label, labelled_at = named, len(self.offers)
            elif is_spent:
                label = None
            if not body:
                self.remark(head, path, hedges=False)
                continue
            latest = len(self.offers)
            own = labels.named_by(tail, self.form) or labels.named_by(note, self.form) or label
            self.entry(head, body, own, path, explaining)
            if tail[:2] == ["(", OR] and tail[-1] == ")":
                self.members(tail[1:-1], own, (*path, next(self.lists)))
            elif tail[:1] == [r"\to"] and "0" not in tail[1:2] and r"\infty" not in tail[:3]:
                for later in split(tail, frozenset([r"\to"])):  # one regime's formula after another
                    self.members(later, None, path)
            else:
                self.remark(tail, path)
                explaining |= bool(tail) and tail[0] in EXPLAINS

    def took_label(self, label: str, latest: int) -> bool:
        """Give a label to the piece before it, unless that has another."""
        offers = [offer for offer in self.offers[latest:] if not offer.is_aside]
        if not offers or offers[-1].label not in (None, label):
            return False
        self.offers[latest:] = [replace(offer, label=label) for offer in self.offers[latest:]]
        return True

    def hoisted(self, tokens: Tokens, later: int = 0) -> Tokens:
        """The tokens without their index ranges, which are noted as following `later` more offers."""
        found = {at: span for at, token in enumerate(tokens) if (span := IndexRange.from_token(token))}
        self.ranges += [(len(self.offers) + later, span) for span in found.values()]
        dropped = {at + step for at in found for step in (-1, 0, 1)}
        return [token for at, token in enumerate(tokens) if at not in dropped]

    def remark(self, tokens: Tokens, path: Path, hedges: bool = True) -> None:
        """Take the ranges, the definitions and any second thoughts from what is said on the side."""
        self.hoisted(tokens)
        for sides in syntax.equations(tokens):
            self.add(replace(equated(sides, self.functions), is_aside=True), path)
        is_vague = not self.form.has_free_constants and _UP_TO_A_FACTOR.search(" ".join(tokens))
        is_repeated = (
            self.form.as_lists and _DENIALS.isdisjoint(tokens) and _REPEATED.search(" ".join(tokens))
        )
        if is_vague or is_repeated or (hedges and not _HEDGES.isdisjoint(tokens)):
            label = self.offers[-1].label if self.offers and self.form.as_lists else None
            self.add(Offer.in_words(tokens, label), path)

    def entry(self, head: Tokens, body: Tokens, label: str | None, path: Path, explaining: bool) -> None:
        *labelled, said = split(head, frozenset(":"))
        if not _REFUSALS.isdisjoint(head) or not (
            _DENIALS.isdisjoint(said) or labels.named_by(said, self.form)
        ):
            self.add(Offer.in_words(head + body, label), path)
            return
        for tokens in labelled:
            self.remark(tokens, path, hedges=False)
        if len(united := split(body, _UNION)) > 1:
            inner = (*path, next(self.lists))
            for part in filter(None, united):
                self.members(part[1:-1] if clauses.is_list(part) else part, label, inner)
        elif clauses.is_list(body):
            inner, before = (*path, next(self.lists)), len(self.offers)
            self.members(body[1:-1], label, inner)
            if body[0] == r"\{" and sum(not offer.is_aside for offer in self.offers[before:]) == 1:
                self.families.add(inner[-1])
        else:
            bracketed = [_AS_BRACKETS.get(token, token) for token in self.hoisted(body, later=1)]
            sides = [*filter(None, split(said, EQUALS)), bracketed]
            self.formula(replace(equated(sides, self.functions), label=label), body, path, explaining)

    def formula(self, offer: Offer, body: Tokens, path: Path, explaining: bool) -> None:
        node = offer.formula
        if node and node.op == "relation":  # a condition
            return
        if self.form.subject == "i" and offer.left and _is_function_of_i(offer.left):
            offer, node = replace(offer, formula=None), None
        if node and not offer.name and self.offers and self.offers[-1].name in PHASES and _is_angle(node):
            before = self.offers[-1].formula or node  # in theta = 0, pi, the second is a value of theta too
            values = (*(before.args if before.op == "bracket" else [before]), node)
            self.offers[-1] = replace(self.offers[-1], formula=Node("bracket", values, "[]"))
            return
        is_bare = not offer.name and (node is None or node.op == "symbol")
        if is_bare and (explaining or (node and self.form.has_free_constants)):
            return
        lists = [arg for arg in node.args if arg.op == "bracket"] if node else []
        if node and node.op in ("mul", "neg", "pm") and len(lists) == 1:  # a factor before a list
            inner = (*path, next(self.lists)) if body[-1] == "]" else path
            for member in lists[0].args:
                product = Node(node.op, tuple(member if arg is lists[0] else arg for arg in node.args))
                self.add(replace(offer, formula=member if member == tree.ELLIPSIS else product), inner)
        else:
            self.add(replace(offer, is_aside=explaining and bool(offer.name)), path)

    def groups(self) -> list[int]:
        """An offer belongs to its outermost list, unless that only holds the lists of the answer."""
        paths = self.paths
        while True:
            held = [
                p for p, o in zip(paths, self.offers, strict=True) if not o.is_aside and (p[1:] or not o.name)
            ]
            is_wrapper = held and all(path[1:] and path[0] == held[0][0] for path in held)
            if not is_wrapper or all(path[1] in self.families for path in held):
                return [path[0] if path else 0 for path in paths]
            paths = [path[1:] for path in paths]

    def finished(self) -> list[Offer]:
        """For each letter, an offer takes the next range after it, or else the last one before."""
        ranges = self.ranges_in_turn()
        offers = []
        for place, (offer, group) in enumerate(zip(self.offers, self.groups(), strict=True)):
            earlier = [found for after, found in ranges if after <= place]
            later = [found for after, found in reversed(ranges) if after > place]
            offers.append(replace(offer, group=group, ranges=dict(earlier + later)))
        return offers

    def ranges_in_turn(self) -> list[tuple[int, IndexRange]]:
        """As many ranges as formulas, all after the last of those, go to one formula each."""
        result = []
        for letter in dict.fromkeys(span.letter for _, span in self.ranges):
            spans = [(after, span) for after, span in self.ranges if span.letter == letter]
            users = [at for at, offer in enumerate(self.offers) if spans[1:] and letter in offer.variables]
            if len(users) == len(spans) and spans[0][0] > users[-1]:
                spans = [(at + 1, span) for at, (_, span) in zip(users, spans, strict=True)]
            result += spans
        return result
