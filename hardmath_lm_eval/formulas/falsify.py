"""Near misses of an identity. A mutation is only a candidate until a counterexample shows it to be false."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import permutations
from typing import NamedTuple

from ..answers.latex.tree import INFINITY, PI, Node, negative, number, walk
from .catalogue import Identity, identities
from .numerics import holds
from .points import describe
from .syntax import (
    BINDERS,
    COMMUTING,
    GROUP_OF,
    GROUPS,
    free_names,
    is_named,
    is_renaming,
    names,
    renamed,
    tidy,
)

STRATEGIES = (
    "equality",  # drops, negates or adds a term
    "inequality",  # reverses it
    "swap",  # exchanges operands, or replaces a function or operator
    "variables",  # renames one occurrence
    "constants",  # changes a number, pi, e or infinity
    "distribute",  # applies a function term by term
    "random",  # gives another identity
    "manual",  # gives a misconception from the catalogue
)
Change = Callable[[Node, Node], Iterator[Node]]  # of one part, given the whole statement

_ONE, _ZERO, _E = number(1), number(0), Node("e")
_OTHER_FUNCTIONS = {
    "sin": ("cos", "tan"),
    "cos": ("sin", "tan"),
    "tan": ("sin", "cos"),
    "ln": ("sqrt",),
    "sqrt": ("ln",),
    "E": ("Var",),
    "Var": ("E",),
    "Gamma": ("zeta",),
    "zeta": ("Gamma",),
}
_PAIRS = [("sum", "prod"), ("union", "intersection"), ("apply", "prime")]
_OTHER_OPERATION = dict(_PAIRS) | {b: a for a, b in _PAIRS} | {"inverse": "apply"}


class Falsehood(NamedTuple):
    statement: Node
    evidence: str


def _with(node: Node, place: int, *parts: Node) -> Node:
    return node._replace(args=(*node.args[:place], *parts, *node.args[place + 1 :]))


def _equality(part: Node, whole: Node) -> Iterator[Node]:
    """Drop, negate or add a term. New terms come from the formula itself, so that they do not stand out."""
    if part.op in COMMUTING:
        yield from (_with(part, k) for k in range(len(part.args)))
    if part.op == "add":
        yield from (_with(part, k, negative(term)) for k, term in enumerate(part.args))
    if part.op in ("neg", "complement", "pow", "div"):
        yield part.args[0]
    if part is whole:
        terms = [node for node in walk(whole) if node.op in ("symbol", "pi") or node == _ONE]
        for k, side in enumerate(whole.args):
            for term in list(dict.fromkeys(terms))[:2]:
                yield _with(whole, k, Node("add", (side, term if k else negative(term))))


def _inequality(part: Node, whole: Node) -> Iterator[Node]:
    if part is whole and part.value != ("=",):
        yield part._replace(args=part.args[::-1])


def _swap(part: Node, whole: Node) -> Iterator[Node]:
    if part.op in ("div", "pow", "matmul", "call") and len(part.args) == 2:
        yield part._replace(args=part.args[::-1])
    if part.op == "add" and len(part.args) == 2 and part.args[1].op == "neg":
        yield Node("add", tuple(map(negative, part.args)))
    if part.op == "integral":
        yield part._replace(args=(part.args[1], part.args[0], part.args[2]))
    if part.op == "call":
        yield from (part._replace(value=name) for name in _OTHER_FUNCTIONS.get(part.value, ()))
    if part.op in _OTHER_OPERATION:
        yield part._replace(op=_OTHER_OPERATION[part.op])


def _variables(part: Node, whole: Node) -> Iterator[Node]:
    """One occurrence takes another letter of the formula, or a new one if it is alone in its group."""
    if is_named(part) and part.op not in BINDERS:
        others = [name for name in GROUPS[GROUP_OF[part.value]] if name != part.value]
        used = names(whole)
        yield from (part._replace(value=name) for name in [n for n in others if n in used][:3] or others[:1])


def _constants(part: Node, whole: Node) -> Iterator[Node]:
    if part.op == "int":
        yield from (number(n) for n in (part.value - 1, part.value + 1) if n >= 0)
    if part in (PI, _E):
        yield from (other for other in (PI, _E, number(2)) if other != part)
    if part == INFINITY:
        yield _ONE


def _distribute(part: Node, whole: Node) -> Iterator[Node]:
    """Treat a function, power or quotient as if it went through a sum or product term by term."""
    if part.op not in ("call", "apply", "pow", "div", "diff", "integral", "sum", "complement"):
        return
    for k, inner in enumerate(part.args):
        if inner.op in (*COMMUTING, "div") and (part.op != "div" or inner.op == "add"):
            yield inner._replace(
                args=tuple(
                    negative(_with(part, k, term.args[0])) if term.op == "neg" else _with(part, k, term)
                    for term in inner.args
                )
            )


_CHANGES: dict[str, Change] = {
    "equality": _equality,
    "inequality": _inequality,
    "swap": _swap,
    "variables": _variables,
    "constants": _constants,
    "distribute": _distribute,
}


def _mutations(node: Node, whole: Node, change: Change) -> Iterator[Node]:
    yield from change(node, whole)
    for k, arg in enumerate(node.args):
        for changed in _mutations(arg, whole, change):
            yield _with(node, k, changed)


def _looks_edited(node: Node) -> bool:
    """Nobody writes x^1, 1x, x + 0 or x - x, so these would give a false formula away."""
    if node.op in ("pow", "div"):
        base_is_trivial = node.op == "pow" and node.args[0] in (_ZERO, _ONE)
        return base_is_trivial or node.args[1] in (_ZERO, _ONE, node.args[0]) or node.args[0] == _ZERO
    if node.op in COMMUTING:
        bare = [arg.args[0] if arg.op == "neg" else arg for arg in node.args]
        numbers = sum(arg.op == "int" for arg in bare)
        return (
            len(set(bare)) < len(bare) or numbers > 1 or _ZERO in bare or (node.op == "mul" and _ONE in bare)
        )
    return node == negative(_ZERO)


def _holds_under_other_names(identity: Identity, statement: Node) -> bool:
    """a^2 - b^2 = c^2 fails in the catalogue's triangle, yet is Pythagoras with a as the hypotenuse."""
    at = identity.points[0]
    letters = sorted(
        n for n in free_names(identity.statement) | free_names(statement) if isinstance(at[n], int | float)
    )
    for order in permutations(letters):
        version = renamed(statement, dict(zip(letters, order, strict=True)))
        if holds(version, at) and not any(holds(version, other) is False for other in identity.points):
            return True
    return False


def counterexample(identity: Identity, statement: Node) -> str | None:
    """None if the statement is not shown to be false, or is the identity renamed."""
    if identity.unverified or is_renaming(identity.statement, statement):
        return None
    at = next((at for at in identity.points if holds(statement, at) is False), None)
    if at is None or (identity.setting and _holds_under_other_names(identity, statement)):
        return None
    free = sorted(free_names(statement))
    return f"It fails at {describe(at, free)}." if free else "Its two sides have different values."


@cache
def falsehoods(identity: Identity) -> dict[str, list[Falsehood]]:
    """By strategy. A strategy that yields nothing for this identity is left out."""
    whole = identity.statement
    candidates = {"manual": list(identity.mistakes)}
    for strategy, change in _CHANGES.items():
        mutated = map(tidy, _mutations(whole, whole, change))
        candidates[strategy] = [tree for tree in mutated if not any(map(_looks_edited, walk(tree)))]
    by_strategy: dict[str, list[Falsehood]] = {}
    seen = set()
    for strategy, statements in candidates.items():
        for statement in statements:
            if statement not in seen:
                seen.add(statement)
                if evidence := identity.mistakes.get(statement) or counterexample(identity, statement):
                    by_strategy.setdefault(strategy, []).append(Falsehood(statement, evidence))
    by_strategy["random"] = [
        Falsehood(other.statement, f"It states another identity: {other.name}.")
        for other in identities()
        if not is_renaming(whole, other.statement)
    ]
    return by_strategy
