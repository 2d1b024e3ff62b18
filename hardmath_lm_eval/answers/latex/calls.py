"""The part of the grammar that reads letters and functions, and tells a call from a product."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import pairwise

from . import notation, tree
from .cursor import END, JOINERS, Cursor, is_letter
from .tree import Node

FUNCTIONS = frozenset("\\" + name for name in (*notation.FUNCTIONS.values(), "lg")) - {r"\sqrt"}
_USUAL_FUNCTIONS = frozenset(["f", "g", "zeta", "Phi"])
_ONE_VALUE = re.compile(r"(?:- )?(?:[\d.]+(?: / \d+)?|\\frac (?:\{ \d+ \} \{ \d+ \}|\d\d))|[A-Za-z]|\\[a-z]+")


class Calls(Cursor, ABC):
    # An argument may hold anything, so the parser supplies these rules.

    @abstractmethod
    def signed(self, rule: Callable[[], Node]) -> Node: ...

    @abstractmethod
    def starts_factor(self) -> bool: ...

    @abstractmethod
    def power(self) -> Node: ...

    @abstractmethod
    def argument(self) -> Node: ...

    @abstractmethod
    def digit_or_argument(self) -> Node: ...

    @abstractmethod
    def primary(self) -> Node: ...

    def name(self) -> Node:
        leads = self.at == 0 or self.tokens[self.at - 1] in JOINERS
        name = self.take().lstrip("\\")
        if self.skip("^", "*") or self.skip("^", "{", "*", "}"):
            name += "_*"
        if self.skip("_"):
            start = self.at
            if not self.dialect.asymptotic and self.subscript_has_letters():
                return Node("apply", (self.argument(),), name + "_")
            self.skip_group()
            name += "_" + re.sub(r'[{}"\\]', "", "".join(self.tokens[start : self.at]))
        while self.skip("'") or self.skip("^", "{", "'", "}"):
            name += "'"
        if name in self.dialect.functions | _USUAL_FUNCTIONS and self.skip("^", "{", "-", "1", "}", "("):
            self.at -= 1
            return Node("apply", self.arguments(), name + "^-1")
        is_unknown = name[-1] == "'" or name in self.dialect.variables - {self.dialect.along}
        if is_unknown and self.dialect.along and self.skip("(", self.dialect.along, ")"):
            return tree.symbol(name)
        if self.next != "(" or self.dialect.asymptotic or name in tree.CONSTANT_LETTERS:
            return tree.symbol(name)
        if self.is_called(name) or (leads and self.is_defined_here(name)):
            args = self.arguments()
            if name == "zeta" and len(args) == 1 and args[0].op == "int" and 1 < args[0].value < 100:
                return tree.call("zeta", *args)
            if name == "C" and len(args) == 2:
                return tree.call("binomial", *args)
            return Node("apply", args, name)
        return tree.symbol(name)

    def is_called(self, name: str) -> bool:
        """Whether the bracket that follows holds arguments, as in p(0), or a factor, as in n(n - 1)."""
        ahead = self.tokens[self.at + 1 : self.at + 12]
        inside, letter = (
            ahead[: ahead.index(")")] if ")" in ahead else ahead,
            name.rstrip("'").partition("_")[0],
        )
        if ahead[1:2] == [","]:
            return True
        if letter in self.dialect.variables or any(
            t.lstrip("\\") == letter and u != "(" for t, u in pairwise([*inside, ")"])
        ):
            return False
        is_usual = letter in _USUAL_FUNCTIONS and not (letter == "g" and self.tokens[self.at - 2] == "m")
        return (
            is_usual
            or letter in self.dialect.functions
            or name[-1] == "'"
            or bool(_ONE_VALUE.fullmatch(" ".join(inside)))
        )

    def is_defined_here(self, name: str) -> bool:
        """p(3) = 5 and h(t) = 2t name a function's value, but a(b + c) = 5 has a product."""
        ahead = self.tokens[self.at + 1 : self.at + 12]
        end = ahead.index(")") if ")" in ahead else 0
        if ahead[end : end + 2] != [")", "="]:
            return False
        return ahead[0] != name if end == 1 else not any(map(is_letter, ahead[:end]))

    def subscript_has_letters(self) -> bool:
        start = self.at
        self.skip_group()
        inside, self.at = self.tokens[start : self.at], start
        return any(token.islower() and is_letter(token) for token in inside) and "," not in inside

    def arguments(self) -> tuple[Node, ...]:
        node = self.primary()
        return node.args if node.op == "bracket" else (node,)

    def function(self) -> Node:
        name = self.take()[1:]
        base: tuple[Node, ...] = ()
        if name == "log" and self.skip("_"):
            alone = self.tokens[self.at + 1] in (END, "}", ")", ",", "+", "-")
            base = (self.digit_or_argument() if alone else self.argument(),)
        elif name == "lg":
            name = "log"
        elif name == "log" and (self.dialect.asymptotic or self.dialect.natural_log):
            name = "ln"
        power = self.signed(self.argument) if self.skip("^") else None
        if name in notation.INVERSES and power == tree.negative(tree.number(1)):
            name, power = notation.INVERSES[name], None
        if self.next in ("(", "[") or (self.next == "{" and not self.group_is_followed_by_degree()):
            args = self.arguments()
        else:
            factors = [self.signed(self.power)]
            while self.starts_factor() and self.next not in FUNCTIONS and self.next != "(":
                factors.append(self.power())
            args = (factors[0] if len(factors) == 1 else tree.times(*factors),)
        if name == "cbrt" and len(args) == 1:
            node = Node("root", (args[0], tree.number(3)))
        elif name == "cis" and len(args) == 1:
            node = Node("pow", (tree.symbol("e"), tree.times(tree.symbol("i"), args[0])))
        elif name == "Rational" and len(args) == 2:
            node = tree.over(*args)
        else:
            node = tree.call(name, *args, *base)
        return Node("pow", (node, power)) if power else node

    def group_is_followed_by_degree(self) -> bool:
        return r"\circ" in self.tokens[self.at + 3 : self.at + 6] and self.tokens[self.at + 2] == "}"
