"""The parser's place in the tokens, and the value of a single token."""

from collections.abc import Callable
from fractions import Fraction

from . import tree
from .dialect import Dialect
from .limits import MAX_DEPTH, MAX_DIGITS, LimitExceeded, Unreadable
from .tokens import WORD
from .tree import Node

END = ""
JOINERS = {",": ",", ";": ",", "\\\\": ",", '"and': "and", '"or': "or"}


def is_letter(token: str) -> bool:
    return len(token) == 1 and token.isalpha() and token.isascii()


def literal(token: str) -> Node:
    if len(token) > MAX_DIGITS:
        raise LimitExceeded("length", MAX_DIGITS, "digits")
    if token.isdigit():
        return Node("int", (), int(token))
    if "r" in token:
        head, cycle = token.split("r")
        places = len(head.partition(".")[2])
        tail = Fraction(int(cycle), (10 ** len(cycle) - 1) * 10**places)
        return Node("decimal", (), Fraction(head) + tail)
    digits, _, exponent = token.lower().partition("e")
    node = Node("decimal", (), Fraction(digits))
    if exponent:
        return tree.times(node, Node("pow", (tree.number(10), tree.number(int(exponent)))))
    return node


class Cursor:
    def __init__(self, tokens: list[str], dialect: Dialect) -> None:
        self.tokens = [*tokens, END, END]
        self.go_to(0)
        self.dialect = dialect
        self.depth = 0
        self.in_bars = False

    def go_to(self, at: int) -> None:
        self.at = at
        self.next = self.tokens[at]  # every rule looks at it, so it is stored

    def take(self) -> str:
        token = self.next
        if token == END:
            raise Unreadable("it ends too early")
        self.at += 1
        self.next = self.tokens[self.at]
        return token

    def skip(self, *tokens: str) -> bool:
        if self.next != tokens[0] or tuple(self.tokens[self.at : self.at + len(tokens)]) != tokens:
            return False
        self.go_to(self.at + len(tokens))
        return True

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise self.surprise()

    def surprise(self) -> Unreadable:
        if self.next == END:
            return Unreadable("it ends too early")
        return Unreadable(f"unexpected {self.next.removeprefix(WORD)[:30]!r}")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise LimitExceeded("depth", MAX_DEPTH, "levels")

    def nested(self, rule: Callable[[], Node], in_bars: bool = False) -> Node:
        depth, outer = self.depth, self.in_bars
        self.descend()
        self.in_bars = in_bars
        node = rule()
        self.depth, self.in_bars = depth, outer
        return node

    def skip_group(self) -> None:
        depth = 0
        while True:
            depth += {"{": 1, "}": -1}.get(self.take(), 0)
            if depth <= 0:
                return
