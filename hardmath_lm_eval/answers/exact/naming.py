"""Equals signs that name an answer (x = 3), as against those that make an equation (2x = 3)."""

import re
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise, takewhile

from ..latex import notation, tree
from ..latex.cursor import JOINERS
from ..latex.dialect import Dialect
from ..latex.limits import MAX_ITEMS, MAX_TOKENS, Budget, LimitExceeded, Undefined, Unreadable
from ..latex.parser import RELATIONS, parse, read
from ..latex.tokens import WORD, split, tokenize
from ..latex.tree import Node
from ..reading import statement
from .equality import Equality
from .piecewise import read_cases
from .units import QUALIFIERS

_EQUALS = frozenset(["=", r"\approx", r"\equiv"])
_IMPLIES = frozenset([r"\implies"])
_NOT_IN_A_LABEL = (RELATIONS - _EQUALS) | JOINERS.keys() | {"+", "-", r"\pm", r"\not"}
_DOUBTS = (QUALIFIERS - {"of", "roots", "root"}) | {"when", "iff", "at", "for", "where", "with"}
# A subscript that only says what kind of solution the answer is.
_DESCRIPTIVE = re.compile(r"(?i)_(?:uni|comp|app|asym|wkb|lead)\w*\Z")
_LIKE_A_PRODUCT = re.compile(
    r"(?:[ie]|\\pi|\w \^ \{ \( \w \) \}) \( \S+ \) ="
)  # names: i(t), pi(30), f^(4)(0)
_NUMERALS = ["i", "ii", "iii", "iv", "v"]
_PART = re.compile(rf"(?<![\0][A-Za-z]\0)\(\0{WORD}?([a-h]|[iv](?:\0?[iv]){{0,2}})\0\)(?:\0[:=])?(?=\0[^,)])")
_LEAD_IN = re.compile(
    r"\s*(\\text(?:bf)?\{)?\s*(?i:(?:the )?(?:final )?"
    r"(?:answer|result|solutions?|solution set|domain|range|area|volume|roots|probability))(?: is\b:?| ?:)"
)


def read_answer(text: str, dialect: Dialect) -> Node:
    """Parse as `read` does, but what stands before an equals sign may be words or unknown notation."""
    if lead_in := _LEAD_IN.match(text):
        text = (lead_in[1] or "") + text[lead_in.end() :]
    if cases := read_cases(text, lambda part: read_answer(part, dialect)):
        return cases
    tokens = tokenize(text, dialect)
    if len(tokens) > MAX_TOKENS:
        raise LimitExceeded("length", MAX_TOKENS, "symbols")
    if r"\implies" in tokens and not any(token in JOINERS for token in tokens[: tokens.index(r"\implies")]):
        conclusion = split(tokens, _IMPLIES)[-1]
        tokens = conclusion if RELATIONS.intersection(conclusion) else tokens
    if "=" in tokens and _LIKE_A_PRODUCT.match(" ".join(tokens[:14])):
        tokens = [WORD + tokens[0], *tokens[1:]]
    parted = _with_parts_apart(tokens)
    if parted is tokens:
        with suppress(Unreadable):
            return parse(tokens, dialect)
    pieces = [piece for piece in split(parted, frozenset(JOINERS)) if piece not in ([], ["."])]
    if not 0 < len(pieces) <= MAX_ITEMS:
        return parse(tokens, dialect)
    members = tuple(_labelled(piece, dialect, is_member=len(pieces) > 1) for piece in pieces)
    joiner = next((word for word in ("or", "and") if WORD + word in tokens), ",")
    return members[0] if len(members) == 1 else Node("list", members, joiner)


def _with_parts_apart(tokens: list[str]) -> list[str]:
    """Rewrite (a) 24 (b) 36 as a list whose members are named by their parts."""
    if tokens[:1] != ["("] or not _PART.match(text := "\0".join(tokens)):
        return tokens
    marks = [re.sub(r"\W", "", mark) for mark in _PART.findall(text)]
    order = _NUMERALS if "i" in marks else list("abcdefgh")
    if len(marks) < 2 or sorted(marks) != sorted(order[: len(marks)]):
        return tokens
    letters = (chr(ord("a") + order.index(mark)) for mark in marks)
    return _PART.sub(lambda _: f",\0{WORD}part\0{WORD}{next(letters)}\0=", text).split("\0")


def _labelled(tokens: list[str], dialect: Dialect, is_member: bool) -> Node:
    """One value with its name. In a list, that may end in a colon or "is", or follow in brackets."""
    try:
        return parse(tokens, dialect)
    except Unreadable:
        *names, last = split(_with_equals_sign(tokens) if is_member else tokens, _EQUALS)
        if not names or not _is_label(names[0]) or not all(map(_is_plain, names)):
            raise
        value = parse(last, dialect)
        if value.op == "relation":
            raise
        label = Node("label", (), " ".join(names[0]))
        if names[1:] and tokens[-len(last) - 1] == r"\approx":  # the exact value counts too
            with suppress(Unreadable):
                return Node("relation", (label, parse(names[-1], dialect), value), ("=", r"\approx"))
        return Node("relation", (label, value), ("=",))


def _with_equals_sign(tokens: list[str]) -> list[str]:
    def is_word(token: str) -> bool:
        return token[0] == WORD or token in (r"\max", r"\min")

    if "=" in tokens:
        return tokens
    if (
        tokens[-1] == ")"
        and "(" in tokens
        and all(map(is_word, label := tokens[len(tokens) - tokens[::-1].index("(") : -1]))
    ):
        return [*label, "=", *tokens[: -len(label) - 2]]
    if words := len(list(takewhile(is_word, tokens))):
        label = [token for token in tokens[:words] if token not in (WORD + "is", WORD + "are")]
        return [*label, "=", *tokens[words + (tokens[words : words + 1] == [":"]) :]]
    return tokens


def _is_plain(tokens: list[str]) -> bool:
    """Whether one member of a chain is free of conditions, lists and doubts."""
    doubts = any(token[0] == WORD and token[1:].lower() in _DOUBTS for token in tokens)
    return not doubts and len(split(tokens, frozenset(_NOT_IN_A_LABEL - {"+", "-"}))) == 1


def _is_label(tokens: list[str]) -> bool:
    """Words or notation that name one thing: no sum, no coefficient, no unknown sign at the end."""
    if not tokens:
        return True
    if any(token in ("/", "*") and following.isdigit() for token, following in pairwise(tokens)):
        return False
    last = tokens[-1]
    ends_in_sign = len(tokens) > 1 and last[0] == "\\" and last[1:] not in notation.GREEK
    ends_in_sign &= last not in (r"\rvert", r"\rangle", r"\}", r"\end", r"\max", r"\min")
    return not (tokens[0][0].isdigit() or ends_in_sign or len(split(tokens, frozenset(_NOT_IN_A_LABEL))) > 1)


def is_chain(node: Node) -> bool:
    return node.op == "relation" and _EQUALS.issuperset(node.value)


def _asked_for(node: Node, problem: str) -> bool:
    for span in statement.math_spans(problem)[-3:]:
        try:
            if tree.alike(read(span.rstrip("?= ")), node):
                return True
        except (Unreadable, LimitExceeded):
            continue
    return False


def _is_monomial(node: Node) -> bool:
    """AD^2, |z|, f(3) or cos(a - b): no sum, sign or coefficient on the outside."""
    if node.op in ("mul", "inv", "ratio", "bracket", "matrix", "degree"):
        return all(map(_is_monomial, node.args))
    if node.op in ("pow", "root"):
        return _is_monomial(node.args[0]) and not tree.variables(node.args[1])
    return node.op in ("symbol", "apply", "call", "label", "sum", "prod", "unit")


def is_name(node: Node, problem: str) -> bool:
    """Whether `node = value` gives the value as the answer."""
    if node.op == "symbol":
        return not statement.is_rival(node.value, problem)
    names = tree.variables(node)
    if node.op == "apply" and names and any(arg.op == "add" for arg in node.args) and problem:
        return _asked_for(node, problem)  # a_{n+1} is not a_n
    if node.op == "pow" and node.args[0].op == "symbol" and "squar" not in problem:
        if any(node.args[0].value in span and "=" in span for span in statement.math_spans(problem)):
            return _asked_for(node, problem)
    if node.op in ("label", "apply") or not names:  # with no names it is a calculation: 3 * 7 = 21
        return True
    if _is_monomial(node):
        holds_unknown = names.intersection(statement.ASKS_VARIABLE.findall(problem)[-1:]) or (
            len(names) == 1 and re.search(r"\b[Ss]olve\b", problem)
        )
        if node.op == "bracket" or not holds_unknown:
            return True
    return _asked_for(node, problem)


def _is_false(members: tuple[Node, ...], problem: str) -> bool:
    """Whether a chain of numbers is refuted, as 41 = 42 is. A decimal may be rounded in its last place."""
    *steps, last = members
    if tree.variables(last) or statement.ASKS_ROUNDING.search(problem):
        return False
    decimals = [part.value for part in tree.walk(last) if part.op == "decimal" and part.value]
    digits = (len(f"{float(value % 10**12):.12g}".replace(".", "").strip("0")) for value in decimals)
    slack = max((Fraction(10, 10 ** max(count, 2)) for count in digits), default=0)
    for step in {steps[-1], *(step for step in steps if step.op == "int")}:
        is_number = step.op != "symbol" and not tree.variables(step)  # e and i may be names
        if is_number and not tree.contains(tree.minus(step, last), "apply", "percent", "degree"):
            with suppress(Undefined, LimitExceeded):
                if not Equality("", Budget(5_000), tolerance=slack).same(step, last):
                    return True
    return False


def _plain_name(name: Node) -> Node:
    """y_unif is y."""
    return name._replace(value=_DESCRIPTIVE.sub("", name.value)) if name.op == "symbol" else name


def split_name(node: Node, problem: str, keep_rounded: bool = False) -> tuple[Node | None, Node]:
    """The name, if any, and the value. An equation has no name, and is its own value."""
    if not is_chain(node):
        return None, _by_name(node.args, node, problem) if node.op == "bracket" else node
    members, signs = node.args, node.value
    rounded = signs[-1] == r"\approx" and (len(members) > 2 or not tree.variables(members[0]))
    if rounded and not keep_rounded and members[-2].op not in ("label", "apply"):
        members = members[:-1]
        if len(members) == 1:
            return None, members[0]
    first, last = _plain_name(members[0]), members[-1]
    if set(signs[: len(members) - 1]) == {"="} and _is_false(members, problem):
        return None, node
    if first.op == "integral" or (first.op == "call" and signs[0] == r"\approx" and tree.variables(first)):
        return Node("label", (), ""), last  # what is worked out or approximated
    names = tree.variables(first)
    if not names and not tree.contains(first, "label", "apply"):
        if len(members) == 2 and last.op == "symbol" and tree.variables(last) and is_name(last, problem):
            return last, first  # 6 = x
        return (None, node) if tree.variables(last) else (None, last)
    recurs = names and any(names <= tree.variables(member) for member in members[1:])
    if recurs and not tree.contains(first, "apply") and not _asked_for(first, problem):
        return None, node
    # In x = 10 - 7 = 3, the calculation does not make x what is asked for.
    steps = [step for step in members[1:-1] if first.op != "symbol" or tree.variables(step)]
    if not any(is_name(member, problem) for member in (first, *steps)):
        return None, node
    if first.op == last.op == "bracket" and len(first.args) == len(last.args):
        pairs = tuple(Node("relation", pair, ("=",)) for pair in zip(first.args, last.args, strict=True))
        return Node("label", (), "tuple"), _by_name(pairs, last, problem)
    return first, last


def _by_name(entries: tuple[Node, ...], written: Node, problem: str) -> Node:
    """Order a tuple by its names, so that (y = 5, x = 2) becomes (2, 5)."""
    tuples = as_tuples(list(entries), problem)
    return Node("bracket", tuples[0].args, written.value) if tuples and len(tuples) == 1 else written


def _order_of(names: list[str], problem: str) -> list[str]:
    """The names in the problem's order, else in a usual one such as x, y, z, else as written."""
    written = list(dict.fromkeys(names))
    for listed in re.findall(r"\(([^()]{3,40})\)", problem):
        if sorted(stated := re.sub(r"\\right|\\[, ]|[\s\\{}]", "", listed).split(",")) == sorted(written):
            return stated
    initials = sorted(ord(name[0]) for name in written)
    one_kind = len(set(map(len, written))) == 1
    return sorted(written) if one_kind and initials[-1] - initials[0] < len(written) else written


def names_of(items: list[Node]) -> list[str]:
    """The variable that each item gives a value to; empty unless every item has one."""
    named = all(is_chain(item) and item.args[0].op == "symbol" for item in items)
    return [item.args[0].value for item in items] if named else []


def keys_of(items: list[Node]) -> list[str]:
    """The letter, function or label that names each item; empty unless all differ."""
    names = [
        item.args[0] for item in items if is_chain(item) and item.args[0].op in ("symbol", "apply", "label")
    ]
    keys = [re.sub(r'["\\]', "", name.value).rstrip("_") for name in names]
    if len(set(keys)) < len(keys):  # f(1) and f(2)
        keys = [
            f"{key}({' '.join(str(part.value) for part in tree.walk(name))})"
            for key, name in zip(keys, names, strict=True)
        ]
    return keys if len(set(keys)) == len(items) else []


def as_tuples(items: list[Node], problem: str) -> list[Node] | None:
    """Read x = 4, y = -1 as (4, -1), and p = 5, q = 2; p = 7, q = 2 as two pairs."""
    if not (names := names_of(items)):
        return None
    order = _order_of(names, problem)
    size = len(order)
    groups = [
        {item.args[0].value: item.args[-1] for item in items[start : start + size]}
        for start in range(0, len(items), size)
    ]
    if size < 2 or any(len(group) != size for group in groups):
        return None
    return [Node("bracket", tuple(group[name] for name in order), "()") for group in groups]
