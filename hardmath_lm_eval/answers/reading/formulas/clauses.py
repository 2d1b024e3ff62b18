"""One entry of a list, cut into its label and name, its formula, and what is said about that."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...latex.tokens import CLOSING, OPENING, WORD, split
from .spec import AnswerSpec, token_of
from .spelling import NOTE
from .syntax import EQUALS, MARK, NAME, ORDERS, SEPARATORS, Tokens, partners, top_level, words

OR = WORD + "or"
EXPLAINS = words("where with here")
CONDITIONS = words("for as when if near valid at up") | EXPLAINS
LIST_BRACKETS = frozenset(["[", "]", r"\{", r"\}"])

_RELATIONS = EQUALS | ORDERS
_OPERATORS = _RELATIONS | {"+", "-", "*", "/", "^", "_"}
_COPULAS = words("is are equals approximately about roughly like equivalently")
_SUCH_THAT = frozenset([":", "|", r"\mid"])
_ABOUT_A_SYMBOL = re.compile(rf'{NAME} (?:\\in |"|(?:=|\\approx) "\w+(?: "| -| \.|$))')


class Clause(NamedTuple):
    head: Tokens  # a label, a name and any earlier sides of an equation
    body: Tokens
    tail: Tokens  # a condition or a remark


def is_list(body: Tokens) -> bool:
    if body[0] not in OPENING or body[-1] not in CLOSING or len(top_level(body)) > 1:
        return False
    return body[0] in LIST_BRACKETS or len(split(body[1:-1], SEPARATORS | EQUALS | {OR})) > 1


def _without_stray_brackets(tokens: Tokens) -> Tokens:
    """Drop a list's bracket that has no partner. A round one may hide a cut-off formula, so it stays."""
    paired = {place for pair in partners(tokens).items() for place in pair}
    return [token for place, token in enumerate(tokens) if token not in LIST_BRACKETS or place in paired]


def pieces(tokens: Tokens, spec: AnswerSpec) -> Iterator[Tokens]:
    """Cut at separators, before "or", and after a list that another list or a label follows at once."""
    for piece in split(_without_stray_brackets(tokens), SEPARATORS):
        cuts = [0]
        for place in top_level(piece)[1:]:
            token = piece[place]
            after_list = piece[place - 1] == "]" and r"\sqrt" not in piece[max(place - 4, 0) : place]
            if token == OR or (after_list and (token == "[" or (token[0] == WORD and ":" in piece[place:]))):
                cuts.append(place)
        for start, end in zip(cuts, [*cuts[1:], len(piece)], strict=True):
            while end > start and piece[end - 1] == ".":
                end -= 1
            if piece[start:end] not in ([], [OR]):
                yield _in_signs(piece[start:end], spec)


def _in_signs(piece: Tokens, spec: AnswerSpec) -> Tokens:
    """Put "=" for the other ways to give a value, and "where" for a set-builder's colon."""
    piece, top = list(piece), top_level(piece)
    names_subject = False
    for place in top[:-1]:
        token, following = piece[place : place + 2]
        if not place or piece[place - 1] == ":":
            names_subject = token == token_of(spec.subject) and not spec.has_free_constants
        if token in _COPULAS and following[0] != WORD:
            while place >= 0 and piece[place] in _COPULAS:
                piece[place], place = "=", place - 1
        elif names_subject and token in (r"\to", r"\in") and r"\infty" not in piece[place : place + 3]:
            piece[place] = "="
        elif token in _SUCH_THAT and place < 400 and _binds(piece[:place], piece[place + 1 : place + 20]):
            piece[place] = WORD + "where"
        names_subject &= token not in _RELATIONS and token[0] != WORD and token != ":"
    return piece


def _binds(formula: Tokens, rest: Tokens) -> bool:
    """Whether the rest is an equation for one of the formula's letters, as in r + 1 : r^3 = 2."""
    end = next((place for place, token in enumerate(rest) if token in ("=", r"\in")), 0)
    if not end or not formula or formula[0][0] == WORD or not _RELATIONS.isdisjoint(formula):
        return False
    letters = {token for token in rest[:end] if token.lstrip("\\").isalpha()} - {r"\epsilon", r"\frac"}
    is_label = rest[0] in ("x", "y", "i") and "^" not in rest[:end]
    return not is_label and not letters.isdisjoint(formula) and "|" not in formula


def without_notes(piece: Tokens) -> tuple[Tokens, Tokens]:
    """The piece, and what stood over or under its first relation."""
    if NOTE not in piece:
        return piece, []
    closes = partners(piece)
    spans = [range(at, closes.get(at + 1, at) + 1) for at, token in enumerate(piece) if token == NOTE]
    dropped = {place for span in spans for place in span}
    return [t for place, t in enumerate(piece) if place not in dropped], [piece[at] for at in spans[0][2:-1]]


def _is_remark(inside: Tokens) -> bool:
    """Whether what stands in round brackets is said about a formula, and is no factor of it."""
    return any(inside[at][0] in (WORD, MARK) or inside[at] in _RELATIONS for at in top_level(inside))


def _is_family(inside: Tokens) -> bool:
    """Whether round brackets hold a formula and its index range, and nothing else."""
    is_plain = _RELATIONS.isdisjoint(inside) and WORD not in "".join(inside)
    return is_plain and inside[:1] != [","] and MARK in "".join(inside)


def _limits_value(rest: Tokens) -> bool:
    """After a value, a bound, a limit or an order of magnitude is a remark on it."""
    return rest[0] in ORDERS or (rest[0] in EQUALS and rest[1:] == ["O", "("])


def _starts_tail(piece: Tokens, place: int, top: list[int], spec: AnswerSpec) -> bool:
    token = piece[top[place]]
    end = top[place + 1] if place + 1 < len(top) else len(piece)
    if token == "(":
        inside = piece[top[place] + 1 : end - 1]
        return _is_remark(inside) and not _is_family(inside) and piece[top[place] - 1] not in EQUALS
    is_variable = token in (token_of(spec.variable), "x") and piece[top[place] - 1] not in _OPERATORS
    return token in CONDITIONS or (is_variable and end < len(piece) and piece[end] in ORDERS)


def clause(piece: Tokens, spec: AnswerSpec) -> Clause:
    top = top_level(piece)
    start = max((place + 1 for place in top if piece[place] == ":"), default=0)
    formula_start = next((place for place in top if place >= start and piece[place][0] != WORD), len(piece))
    # Words before a list introduce it, whatever they are.
    if formula_start > start:
        formula_start = max([formula_start, *(place for place in top if piece[place] == "[")])
    end, has_value = len(piece), False
    for number, place in enumerate(top):
        if place > formula_start and (
            _starts_tail(piece, number, top, spec) or (has_value and _limits_value(piece[place : place + 3]))
        ):
            end = place
            break
        has_value |= place >= start and piece[place] in EQUALS
    start = max([start, *(place + 1 for place in top if place < end and piece[place] in EQUALS)])
    if start < end and piece[start][0] == WORD and piece[end - 1] == "]":
        start = next((place for place in top if place > start and piece[place] == "["), start)
    return Clause(piece[:start], piece[start:end], piece[end:])


def is_aside(piece: Tokens, parts: Clause, spec: AnswerSpec) -> bool:
    """Whether the piece is a condition, a remark or a word about a symbol, and so offers nothing."""
    subject, variable = token_of(spec.subject), token_of(spec.variable)
    if piece[0] == "(" and piece[-1] == ")" and len(top_level(piece)) == 1:
        inside = piece[1:-1]
        lists_values = inside[:1] == [subject] and "^" not in inside[:2] and spec.as_lists
        return _is_remark(inside) and not (
            lists_values or _is_family(inside) or ":" in inside or inside[0] == OR
        )
    said = split(parts.head + parts.body, frozenset(":"))[-1]
    lead = next((place for place, token in enumerate(said) if token[0] != WORD), len(said))
    top = [said[place] for place in top_level(said) if place >= lead]
    relations = [place for place, token in enumerate(top) if token in _RELATIONS]
    if relations and top[relations[0]] in ORDERS:
        goes_on = subject in top[relations[0] : relations[-1]] and top[relations[-1]] in EQUALS
        return not (goes_on or (lead and top[-1] == "["))
    if relations == [1] and top[0] == variable and CONDITIONS.issuperset(said[:lead]):
        return "[" not in top
    is_free = spec.has_free_constants and said[:1] != [variable] or said[:2] in (["x", "^"], ["x", "_"])
    return (is_free or r"\in" in top) and bool(
        _ABOUT_A_SYMBOL.match(" ".join(said[lead:] if lead < 2 else said))
    )
