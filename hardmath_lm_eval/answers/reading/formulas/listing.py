"""One box's text as a list of entries: formulas, with their labels, names and index ranges."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, count

from ...latex import tree
from ...latex.limits import MAX_DEPTH, MAX_ITEMS, LimitExceeded
from ...latex.tokens import CLOSING, OPENING, WORD, split
from ...latex.tree import Node
from .. import cues
from . import clauses, labels, spelling, syntax
from .candidates import Candidate
from .clauses import CONDITIONS, EXPLAINS, OR
from .indices import IndexRange
from .restrictions import restrictions
from .spec import AnswerSpec
from .syntax import EQUALS, Tokens, words

PHASES = ("omega", "zeta", "theta", "phi")  # names that are never a root's

_REFUSALS = words(cues.REFUSALS)
_HEDGES = words(f"{cues.HEDGES} else") | _REFUSALS
_DENIALS = words(cues.DENIALS) | _REFUSALS
_LAST_CASE = words("otherwise else")
_UP_TO_A_FACTOR = re.compile(r'"up "to (?:\S+ ){0,3}"(?:constant|factor)')
_REPEATED = re.compile(r'"multiplicity (?!1\b|"one)|"(?:double|triple|repeated|twice)\b')  # no root here is
_UNION = frozenset([r"\cup"])
_AS_BRACKETS = {r"\{": "[", r"\}": "]"}
_MAX_SIDES = 4  # of a chain, before its last

Path = tuple[int, ...]  # the lists around an entry, outermost first


@lru_cache(maxsize=256)  # the selector and the grader read the same boxes, and samples often agree
def read_box(content: str, spec: AnswerSpec) -> list[Candidate]:
    """The list is shared, and must not be changed. Raises LimitExceeded."""
    tokens = spelling.tokens_of(content, spec)
    if (
        max(accumulate((token in OPENING) - (token in CLOSING) for token in tokens), default=0)
        > 2 * MAX_DEPTH
    ):
        raise LimitExceeded("depth", MAX_DEPTH, "levels")
    reader = _Reader(spec, syntax.functions_in(tokens).union(spec.functions))
    reader.members(tokens, None, ())
    only = restrictions(tokens) if spec.as_lists else {}
    return [_restricted(candidate, only) for candidate in reader.finished()] if only else reader.finished()


def _restricted(candidate: Candidate, only: dict[str, str]) -> Candidate:
    names = tree.variables(candidate.left) if candidate.left else set()
    return replace(candidate, only=next((only[name] for name in sorted(names & only.keys())), ""))


def equated(sides: list[Tokens], functions: frozenset[str]) -> Candidate:
    """The last side, as a candidate that the first names."""
    *earlier, last = sides
    formula = syntax.parsed(last, functions)
    if not earlier:
        return Candidate(formula, None, 0, "", " ".join(last))
    first = earlier[0]
    while first and first[0][0] == WORD:
        first = first[1:]
    left = syntax.parsed(first, functions)
    between = (syntax.parsed(side, functions) for side in earlier[1:][-_MAX_SIDES:])
    return Candidate(formula, None, 0, _name(left, first), " ".join(last), left, tuple(filter(None, between)))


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
    """Whether the left side is like ln I or 1/I, so that the formula is not said to equal I."""
    parts = (part for part in tree.walk(left) if part.op in ("call", "inv", "pow") and part.value != "abs")
    return any(tree.symbol("i") in tree.walk(part.args[0]) for part in parts)


def _is_angle(node: Node) -> bool:
    return tree.contains(node, "pi", "degree") and not tree.contains(node, "symbol", "call")


def _starts_in_words(tokens: Tokens) -> bool:
    return bool(tokens) and tokens[0][0] == WORD


class _Reader:
    def __init__(self, spec: AnswerSpec, functions: frozenset[str]) -> None:
        self.spec, self.functions = spec, functions
        self.candidates: list[Candidate] = []
        self.paths: list[Path] = []  # of each candidate
        self.ranges: list[tuple[int, IndexRange]] = []  # each after so many candidates
        self.lists = count(1)
        self.families: set[int] = set()  # lists that are one formula in braces

    def add(self, candidate: Candidate, path: Path) -> None:
        if len(self.candidates) >= MAX_ITEMS:
            raise LimitExceeded("list", MAX_ITEMS, "items")
        self.candidates.append(candidate)
        self.paths.append(path)

    def members(self, tokens: Tokens, label: str | None, path: Path) -> None:
        """Read one list. A label holds until the next one."""
        if len(path) > MAX_DEPTH:
            raise LimitExceeded("depth", MAX_DEPTH, "levels")
        latest = len(self.candidates)  # where the candidates of the latest piece begin
        labelled_at = len(self.candidates)
        explaining = False
        for number, whole in enumerate(clauses.pieces(tokens, self.spec)):
            if number > 4 * MAX_ITEMS:
                raise LimitExceeded("list", MAX_ITEMS, "items")
            is_alternative = whole[0] == OR
            piece, note = clauses.without_notes(whole[is_alternative:])
            if not piece or not self.hoisted(piece[:1]) or (len(piece) == 1 and piece[0] in _LAST_CASE):
                continue
            explaining = (explaining or piece[0] in EXPLAINS) and not is_alternative
            parts = head, body, tail = clauses.clause(piece, self.spec)
            is_aside = clauses.is_aside(piece, parts, self.spec) or (
                not head and labels.denies_a_regime(body)
            )
            if is_aside or (_starts_in_words(piece) and (not head or not body or _starts_in_words(body))):
                named = labels.named_by(piece, self.spec)
                if (
                    is_aside
                    or (named and not (head and body))
                    or (piece[0] in CONDITIONS and not is_alternative)
                ):
                    if named and not (piece[-1] != ":" and self.took_label(named, latest)):
                        label, labelled_at = named, len(self.candidates)
                    self.remark(piece, path, hedges=is_aside)
                    continue
            # One formula uses up a label, so the next with a name or words of its own starts afresh.
            is_spent = (
                head and not (self.spec.as_lists or is_alternative) and len(self.candidates) > labelled_at
            )
            if named := labels.named_by(head, self.spec):
                label, labelled_at = named, len(self.candidates)
            elif is_spent:
                label = None
            if not body:
                self.remark(head, path, hedges=False)
                continue
            if not (self.spec.as_lists and self.paths[-1:] == [path] and not self.candidates[-1].label):
                latest = len(self.candidates)  # else a label after a row of roots holds for the whole row
            own = labels.named_by(tail, self.spec) or labels.named_by(note, self.spec) or label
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
        candidates = [candidate for candidate in self.candidates[latest:] if not candidate.is_aside]
        if not candidates or candidates[-1].label not in (None, label):
            return False
        self.candidates[latest:] = [replace(candidate, label=label) for candidate in self.candidates[latest:]]
        return True

    def hoisted(self, tokens: Tokens, later: int = 0) -> Tokens:
        """The tokens without their index ranges, which are noted as following `later` more candidates."""
        spans = {at: span for at, token in enumerate(tokens) if (span := IndexRange.from_token(token))}
        self.ranges += [(len(self.candidates) + later, span) for span in spans.values()]
        dropped = {at + step for at in spans for step in (-1, 0, 1)}
        return [token for at, token in enumerate(tokens) if at not in dropped]

    def remark(self, tokens: Tokens, path: Path, hedges: bool = True) -> None:
        """Take the ranges, the definitions and any second thoughts from what is said on the side."""
        self.hoisted(tokens)
        for sides in syntax.equations(tokens):
            self.add(replace(equated(sides, self.functions), is_aside=True), path)
        is_vague = not self.spec.has_free_constants and _UP_TO_A_FACTOR.search(" ".join(tokens))
        is_repeated = (
            self.spec.as_lists and _DENIALS.isdisjoint(tokens) and _REPEATED.search(" ".join(tokens))
        )
        if is_vague or is_repeated or (hedges and not _HEDGES.isdisjoint(tokens)):
            label = self.candidates[-1].label if self.candidates and self.spec.as_lists else None
            self.add(Candidate.in_words(tokens, label), path)

    def entry(self, head: Tokens, body: Tokens, label: str | None, path: Path, explaining: bool) -> None:
        *labelled, said = split(head, frozenset(":"))
        if not _REFUSALS.isdisjoint(head) or not (
            _DENIALS.isdisjoint(said) or labels.named_by(said, self.spec)
        ):
            self.add(Candidate.in_words(head + body, label), path)
            return
        for tokens in labelled:
            self.remark(tokens, path, hedges=False)
        if len(united := split(body, _UNION)) > 1:
            inner = (*path, next(self.lists))
            for part in filter(None, united):
                self.members(part[1:-1] if clauses.is_list(part) else part, label, inner)
        elif clauses.is_list(body):
            inner, before = (*path, next(self.lists)), len(self.candidates)
            self.members(body[1:-1], label, inner)
            if (
                body[0] == r"\{"
                and sum(not candidate.is_aside for candidate in self.candidates[before:]) == 1
            ):
                self.families.add(inner[-1])
        else:
            bracketed = [_AS_BRACKETS.get(token, token) for token in self.hoisted(body, later=1)]
            sides = [*filter(None, split(said, EQUALS)), bracketed]
            self.formula(replace(equated(sides, self.functions), label=label), body, path, explaining)

    def formula(self, candidate: Candidate, body: Tokens, path: Path, explaining: bool) -> None:
        node = candidate.formula
        if node and node.op == "relation":  # a condition
            return
        if self.spec.subject == "i" and candidate.left and _is_function_of_i(candidate.left):
            candidate, node = replace(candidate, formula=None), None
        if (
            node
            and not candidate.name
            and self.candidates
            and self.candidates[-1].name in PHASES
            and _is_angle(node)
        ):
            before = (
                self.candidates[-1].formula or node
            )  # in theta = 0, pi, the second is a value of theta too
            values = (*(before.args if before.op == "bracket" else [before]), node)
            self.candidates[-1] = replace(self.candidates[-1], formula=Node("bracket", values, "[]"))
            return
        is_bare = not candidate.name and (node is None or node.op == "symbol")
        if is_bare and (explaining or (node and self.spec.has_free_constants)):
            return
        lists = [arg for arg in node.args if arg.op == "bracket"] if node else []
        if node and node.op in ("mul", "neg", "pm") and len(lists) == 1:  # a factor before a list
            inner = (*path, next(self.lists)) if body[-1] == "]" else path
            for member in lists[0].args:
                product = Node(node.op, tuple(member if arg is lists[0] else arg for arg in node.args))
                self.add(replace(candidate, formula=member if member == tree.ELLIPSIS else product), inner)
        else:
            self.add(replace(candidate, is_aside=explaining and bool(candidate.name)), path)

    def groups(self) -> list[int]:
        """A candidate belongs to its outermost list, unless that only holds the lists of the answer."""
        paths = self.paths
        while True:
            held = [
                p
                for p, o in zip(paths, self.candidates, strict=True)
                if not o.is_aside and (p[1:] or not o.name)
            ]
            is_wrapper = held and all(path[1:] and path[0] == held[0][0] for path in held)
            if not is_wrapper or all(path[1] in self.families for path in held):
                return [path[0] if path else 0 for path in paths]
            paths = [path[1:] for path in paths]

    def finished(self) -> list[Candidate]:
        """For each letter, a candidate takes the next range after it, or else the last one before."""
        ranges = self.ranges_in_turn()
        candidates = []
        for place, (candidate, group) in enumerate(zip(self.candidates, self.groups(), strict=True)):
            earlier = [stated for after, stated in ranges if after <= place]
            later = [stated for after, stated in reversed(ranges) if after > place]
            candidates.append(replace(candidate, group=group, ranges=dict(earlier + later)))
        return candidates

    def ranges_in_turn(self) -> list[tuple[int, IndexRange]]:
        """As many ranges as formulas, all after the last of those, go to one formula each."""
        result = []
        for letter in dict.fromkeys(span.letter for _, span in self.ranges):
            spans = [(after, span) for after, span in self.ranges if span.letter == letter]
            users = [
                at
                for at, candidate in enumerate(self.candidates)
                if spans[1:] and letter in candidate.variables
            ]
            if len(users) == len(spans) and spans[0][0] > users[-1]:
                spans = [(at + 1, span) for at, (_, span) in zip(users, spans, strict=True)]
            result += spans
        return result
