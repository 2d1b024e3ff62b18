"""Brackets, equations and calls in a line of tokens."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...latex import notation, tree
from ...latex.dialect import ASYMPTOTIC
from ...latex.limits import LimitExceeded, Unreadable
from ...latex.parser import parse
from ...latex.tokens import CLOSING, OPENING, WORD, split
from ...latex.tree import Node

Tokens = list[str]

MARK = "@"  # begins the tokens that the reader adds itself
SEPARATORS = frozenset([",", ";", "\\\\", WORD + "and", r"\implies"])
EQUALS = frozenset(["=", r"\approx"])
ORDERS = frozenset(["<", ">", "<=", ">=", r"\ll", r"\gg", r"\to", r"\ne"])
LETTER = rf"(?:[A-Za-z]|\\(?:{'|'.join(sorted(notation.GREEK))}))"
NAME = rf"{LETTER}(?: \^ (?:\*|\{{ \* \}}))?(?: _ (?:\{{ [^{{}}]{{1,24}} \}}|[^ {{]+))?"

_BREAKS = SEPARATORS | ORDERS | {":", ".", r"\mid"}
_EQUATES = EQUALS | {r"\in"}
_PLAIN_ARGUMENT = rf"(?:- )?(?:{NAME}|[\d.]+)"
_DEFINED_CALL = re.compile(
    rf"(?<!\S)({NAME}(?: ')*) \( {_PLAIN_ARGUMENT}(?: , {_PLAIN_ARGUMENT}){{0,3}} \)"
    r"(?: \|| \\rvert)? (?:=|\\approx) "
)
_NEVER_CALLS = re.compile(r"[xie]\b|\\epsilon")
_ALWAYS_CALLS = frozenset("y" + " '" * order for order in range(6))
_BETA = frozenset(["B", WORD + "Beta", r"\Beta", r"\beta"])
_WITH_INTEGRALS = replace(ASYMPTOTIC, keeps_integrals=True)
_MAX_TOKENS = 700  # in one formula
_MAX_CALLS = 24  # in one formula
_MAX_CALL_DEPTH = 5
_LONGEST_NAME = 10  # tokens


def words(text: str) -> frozenset[str]:
    return frozenset(WORD + spelling for word in text.split() for spelling in (word, word.capitalize()))


def top_level(tokens: Tokens) -> list[int]:
    """The places of the tokens outside all brackets, opening brackets included."""
    places, depth = [], 0
    for place, token in enumerate(tokens):
        if depth <= 0:
            places.append(place)
        depth += (token in OPENING) - (token in CLOSING)
    return places


def partners(tokens: Tokens) -> dict[int, int]:
    """Where each bracket that is closed closes."""
    waiting, partner_of = [], {}
    for place, token in enumerate(tokens):
        if token in OPENING:
            waiting.append(place)
        elif token in CLOSING and waiting:
            partner_of[waiting.pop()] = place
    return partner_of


def _opened_up(tokens: Tokens) -> Tokens:
    """Put commas for the brackets around remarks, and for those without a partner."""
    result, waiting = list(tokens), []
    for place, token in enumerate(tokens):
        if token in OPENING:
            waiting.append(place)
        elif token in CLOSING:
            if not waiting or result[waiting.pop()] == ",":
                result[place] = ","
        elif waiting and (token in _EQUATES or token in ORDERS or token[0] in (WORD, MARK)):
            if not waiting[-1] or tokens[waiting[-1] - 1] not in ("_", "^"):
                result[waiting[-1]] = ","
    for place in waiting:
        result[place] = ","
    return result


def equations(tokens: Tokens) -> Iterator[list[Tokens]]:
    """The sides of each equation among words, conditions and remarks."""
    if _EQUATES.isdisjoint(tokens):
        return
    breaks = _BREAKS | {token for token in tokens if token[0] in (WORD, MARK)}
    for piece in split(_opened_up(tokens), breaks):
        sides = [side for side in split(piece, _EQUATES) if side]
        is_membership = r"\in" in piece and piece[-1] != r"\}"
        if len(sides) > 1 and piece[0] not in _EQUATES and not is_membership:
            yield sides


def functions_in(tokens: Tokens) -> frozenset[str]:
    """The names that are defined with an argument, so that K(2) is a call and A(x - 1) a product."""
    defined = _DEFINED_CALL.findall(" ".join(tokens)) if "(" in tokens else []
    return _ALWAYS_CALLS | {name for name in defined if not _NEVER_CALLS.match(name)}


def parsed(tokens: Tokens, functions: frozenset[str] = _ALWAYS_CALLS) -> Node | None:
    """The tokens' tree, or None if they are no formula. Raises LimitExceeded."""
    if len(tokens) > _MAX_TOKENS:
        raise LimitExceeded("length", _MAX_TOKENS, "symbols in one formula")
    try:
        node = _with_calls(tokens, functions, 0)
    except Unreadable:
        return None
    return None if node.op == "unit" else node


def _with_calls(tokens: Tokens, functions: frozenset[str], depth: int) -> Node:
    """The parser takes f(t) for a product, so each call goes through it as one symbol."""
    if depth > _MAX_CALL_DEPTH:
        raise LimitExceeded("depth", _MAX_CALL_DEPTH, "calls")
    dialect = _WITH_INTEGRALS if r"\int" in functions else ASYMPTOTIC
    starts = {name.partition(" ")[0] for name in functions} | _BETA
    if "(" not in tokens or starts.isdisjoint(tokens):
        return parse(tokens, dialect)
    calls: dict[str, Node] = {}
    closes, kept, at = partners(tokens), [], 0
    while at < len(tokens):
        ahead = tokens[at : at + _LONGEST_NAME] if tokens[at] in starts else []
        name = ahead[: ahead.index("(")] if "(" in ahead else []
        if name and (end := closes.get(at + len(name))) and tokens[at - 1 : at] != ["_"]:
            parts = split(tokens[at + len(name) + 1 : end], frozenset(","))
            is_beta = len(parts) == 2 and "".join(name) in _BETA
            is_defined = " ".join(name) in functions and not (is_beta and name == [r"\beta"])
            if is_defined or is_beta:
                if len(calls) >= _MAX_CALLS:
                    raise LimitExceeded("size", _MAX_CALLS, "calls")
                args = [_with_calls(part, functions, depth + 1) for part in parts]
                calls[f"f_{MARK}{at}"] = _call(name, args) if is_defined else _beta(*args)
                kept += ["f", "_", f"{MARK}{at}"]
                at = end + 1
                continue
        kept.append(tokens[at])
        at += 1
    return tree.substitute(parse(kept, dialect), calls)


def _call(name: Tokens, args: list[Node]) -> Node:
    symbol = parse(name, ASYMPTOTIC)
    is_solution = name[0] == "y" and args == [tree.symbol("x")]
    return symbol if is_solution else Node("apply", tuple(args), symbol.value)


def _beta(a: Node, b: Node) -> Node:
    above = tree.times(tree.call("Gamma", a), tree.call("Gamma", b))
    return tree.over(above, tree.call("Gamma", Node("add", (a, b))))


def as_text(tokens: Tokens) -> str:
    """LaTeX that reads as these tokens again."""
    text = " ".join(rf"\text{{{token[1:]}}}" if token[0] == WORD else token for token in tokens)
    return re.sub(r"(?<!\w) | (?!\w)", "", text)
