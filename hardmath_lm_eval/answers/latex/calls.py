"""The part of the grammar that reads letters and functions, and tells a call from a product."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from . import notation, tree
from .cursor import END, JOINERS, Cursor, is_letter
from .dialect import Ambiguity
from .limits import Unreadable
from .tree import Node

_NAMES = notation.FUNCTIONS | notation.SPECIAL_FUNCTIONS | notation.LETTERED_FUNCTIONS
FUNCTIONS = frozenset("\\" + name for name in (*_NAMES.values(), "lg")) - {r"\sqrt"}
_USUAL_FUNCTIONS = frozenset(["f", "g", "zeta", "Phi", "H", "O", "o"])
_INDEXED = frozenset("log LambertW polygamma polylog expint delayedstep".split())
_ONE, _TWO = tree.number(1), tree.number(2)
# Functions that are written with others, by name and number of arguments.
_DEFINITIONS: dict[tuple[str, int], Callable[..., Node]] = {
    ("cbrt", 1): lambda x: Node("root", (x, tree.number(3))),
    ("cis", 1): lambda x: Node("pow", (tree.symbol("e"), tree.times(tree.symbol("i"), x))),
    ("Rational", 2): tree.over,
    ("li", 1): lambda x: tree.call("Ei", tree.call("ln", x)),
    ("polygamma", 1): partial(tree.call, "polygamma", tree.number(0)),
    ("trigamma", 1): partial(tree.call, "polygamma", _ONE),
    ("Gamma", 2): partial(tree.call, "uppergamma"),
    ("Beta", 2): partial(tree.call, "beta"),
    **{("Zeta", count): partial(tree.call, "zeta") for count in (1, 2)},
    ("delayedstep", 2): lambda delay, t: tree.call("Heaviside", tree.minus(t, delay)),
    ("normalcdf", 1): lambda x: tree.over(
        tree.call("erfc", tree.negative(tree.over(x, Node("root", (_TWO, _TWO))))), _TWO
    ),
}
_INDICES = frozenset("j k m n mn nm kn nk".split())
_AFTER_A_NAME = frozenset("^_'(")
_AFTER_OPERAND = FUNCTIONS | {"(", "[", r"\{", r"\int"}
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
        if name == "Delta" and self.is_increment():
            name += " " + self.take().lstrip("\\")
        elif name == "j" and self.dialect.imaginary_j:
            name = "i"
        if self.next not in _AFTER_A_NAME and not self.next.isdigit():
            return tree.symbol(name)
        if self.skip("^", "*") or self.skip("^", "{", "*", "}"):
            name += "_*"
        if self.skip("_"):
            start = self.at
            if not self.dialect.asymptotic and self.subscript_is_index():
                return Node("apply", (self.argument(),), name + "_")
            self.skip_group()
            name += "_" + re.sub(r'[{}"\\]', "", "".join(self.tokens[start : self.at]))
        elif name in ("c", "C") and self.is_numbered():
            name += "_" + self.take()
        name += "'" * self.primes()
        is_function = name in self.dialect.functions or name in _USUAL_FUNCTIONS
        if is_function and self.skip("^", "{", "-", "1", "}", "("):
            self.go_to(self.at - 1)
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

    def is_increment(self) -> bool:
        """Delta x is one quantity, so nothing cancels in Delta x / Delta t."""
        is_quantity = is_letter(self.next) or self.next[1:] in notation.GREEK
        return is_quantity and self.next != "e" and self.dialect.unusual is not Ambiguity.DELTA

    def is_numbered(self) -> bool:
        """c1 is a constant's name, but c2^n is a product and 5C2 a count."""
        before, _, digit, after = (self.tokens[self.at + step] for step in range(-2, 2))
        is_count = before.isdigit() and self.tokens[self.at - 1] == "C"
        return digit.isdigit() and len(digit) == 1 and after != "^" and not is_count

    def primes(self) -> int:
        count = 0
        while self.skip("'") or self.skip("^", "{", "'", "}"):
            count += 1
        return count

    def is_called(self, name: str) -> bool:
        """Whether the bracket that follows holds arguments, as in p(0), or a factor, as in n(n - 1)."""
        ahead = self.tokens[self.at + 1 : self.at + 12]
        inside, letter = (
            ahead[: ahead.index(")")] if ")" in ahead else ahead,
            name.rstrip("'").partition("_")[0],
        )
        if ahead[1:2] == [","] or (name == "C" and "," in inside):
            return True
        if self.dialect.unusual is Ambiguity.ROUND_BRACKETS:
            return False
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
        if ahead[end : end + 2] not in ([")", "="], [")", r"\approx"]):
            return False
        return ahead[0] != name if end == 1 else not any(map(is_letter, ahead[:end]))

    def subscript_is_index(self) -> bool:
        """a_n and a_{i+1} are terms of a sequence, but V_f and v_{ab} are only names."""
        start = self.at
        self.skip_group()
        inside = self.tokens[start : self.at]
        self.go_to(start)
        if "," in inside or not any(token.islower() and is_letter(token) for token in inside):
            return False
        inside = [token for token in inside if token not in ("{", "}")]
        is_counted = r"\sum" in self.tokens or r"\prod" in self.tokens
        return is_counted or not all(map(is_letter, inside)) or "".join(inside) in _INDICES

    def arguments(self) -> tuple[Node, ...]:
        is_braced = self.next == r"\{"
        node = self.primary()
        if is_braced and (node.op != "set" or self.dialect.fractional_parts and len(node.args) == 1):
            raise Unreadable("it is not clear what its braces mean")
        return node.args if is_braced or node.op == "bracket" else (node,)

    def function(self) -> Node:
        name = self.take()[1:]
        index: tuple[Node, ...] = ()
        if (name in _INDEXED or name.startswith("bessel")) and self.skip("_"):
            alone = self.tokens[self.at + 1] in (END, "}", ")", ",", "+", "-")
            index = (self.digit_or_argument() if alone else self.argument(),)
        elif name == "lg":
            name = "log"
        elif name == "log" and (
            self.dialect.asymptotic or self.dialect.natural_log or self.dialect.unusual is Ambiguity.LOG
        ):
            name = "ln"
        elif name == "polygamma" and self.tokens[self.at : self.at + 3] == ["^", "{", "("]:
            self.take()
            index = (self.argument(),)
        elif name == "polygamma" and (order := self.primes()):
            index = (tree.number(order),)
        elif name.startswith("airy") and self.skip("'"):
            name += "prime"
        power = self.signed(self.argument) if self.skip("^") else None
        if power == tree.negative(_ONE) and name in notation.INVERSES:
            name, power = notation.INVERSES[name], None
        elif power == tree.negative(_ONE) and name not in ("ln", "log"):
            raise Unreadable(f"the inverse of {name} is not known")
        args = (*self.operands(), *index) if name in ("log", "LambertW") else (*index, *self.operands())
        define = _DEFINITIONS.get((name, len(args)))
        node = define(*args) if define else tree.call(name, *args)
        return Node("pow", (node, power)) if power else node

    def operands(self) -> tuple[Node, ...]:
        """Without brackets a function takes a short product: sin 2x, but not all of sin x e^x or sin 1 x."""
        if self.next in ("(", "[", r"\{") or (self.next == "{" and not self.group_is_followed_by_degree()):
            return self.arguments()
        is_closed = self.next in ("1", "|", r"\lvert") or self.dialect.unusual is Ambiguity.THIN_SPACE
        factors = [self.signed(self.power)]
        while not is_closed and self.starts_factor() and self.next not in _AFTER_OPERAND:
            if self.tokens[self.at : self.at + 2] == ["e", "^"]:
                break
            factors.append(self.power())
        if self.next == "(" and self.dialect.unusual is Ambiguity.ROUND_BRACKETS:
            factors.append(self.power())
        return (factors[0] if len(factors) == 1 else tree.times(*factors),)

    def group_is_followed_by_degree(self) -> bool:
        return r"\circ" in self.tokens[self.at + 3 : self.at + 6] and self.tokens[self.at + 2] == "}"
