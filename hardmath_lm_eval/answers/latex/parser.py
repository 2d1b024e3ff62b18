"""Tokens to a tree, by recursive descent. Each method reads one level of precedence."""

import re
from collections.abc import Callable

from . import notation, tree
from .calls import FUNCTIONS
from .constructs import CONSTRUCTS, GREEK, Constructs
from .cursor import END, JOINERS, is_letter, literal
from .dialect import PLAIN, Ambiguity, Dialect
from .limits import MAX_ITEMS, LimitExceeded, Unreadable
from .tokens import WORD, tokenize
from .tree import Node

RELATIONS = frozenset(["=", "<", ">", "<=", ">=", r"\ne", r"\approx", r"\in", r"\equiv"])
_SET_OPERATIONS = {r"\cup": "union", "U": "union", r"\cap": "intersection"} | {r"\setminus": "difference"}
_SIGNS = {"+": "", "-": "neg", r"\pm": "pm", r"\mp": "mp"}
_PRODUCT_SIGNS = {"*": "", "/": "inv", r"\times": "cross"}  # the last is kept only among vectors
_CONSTANTS = {
    r"\pi": tree.PI,
    r"\infty": tree.INFINITY,
    r"\reals": tree.REALS,
    r"\emptyset": tree.EMPTY_SET,
    r"\dots": tree.ELLIPSIS,
}
_FENCES = {
    "|": ("|", "abs"),
    r"\lvert": (r"\rvert", "abs"),
    r"\lfloor": (r"\rfloor", "floor"),
    r"\lceil": (r"\rceil", "ceil"),
}
_AFTER_A_VALUE = frozenset([END, "}", ")", "]", ",", "&", "\\\\"])
_NUMBERS = ("int", "decimal")
_SET_PARTS = ("reals", "bracket", "builder", *_SET_OPERATIONS.values())
_FIGURES = frozenset([r"\triangle", r"\angle"])
_FACTOR_STARTS = (
    frozenset(["(", "[", "{", r"\frac", r"\sqrt", r"\binom", r"\sum", r"\prod", r"\begin"])
    | {r"\langle", r"\bar", r"\hat", r"\tilde", r"\pi", r"\infty", r"\int", r"\segment", *_FENCES}
    | FUNCTIONS
    | GREEK
    | _FIGURES
)


def read(text: str, dialect: Dialect = PLAIN) -> Node:
    """The whole text as a tree. Raises Unreadable or LimitExceeded."""
    return parse(tokenize(text, dialect), dialect)


def parse(tokens: list[str], dialect: Dialect = PLAIN) -> Node:
    end = len(tokens)
    while end and tokens[end - 1] in (".", ",", ";", "\\\\"):
        end -= 1
    parser = _Parser(tokens[:end], dialect)
    node = parser.infix()
    parser.expect(END)
    if r"\{" in tokens and not dialect.fractional_parts and not tree.contains(node, *_SET_PARTS):
        return tree.rewrite(node, _with_braces_as_brackets)
    return node


def _with_braces_as_brackets(node: Node) -> Node:
    """In arithmetic, braces round a formula only group it. Round less, they may take a fractional part."""
    if node.op not in ("add", "neg", "mul", "inv", "pow", "root"):
        return node
    return Node(node.op, tuple(arg.args[0] if _is_braced_formula(arg) else arg for arg in node.args))


def _is_braced_formula(node: Node) -> bool:
    return node.op == "set" and len(node.args) == 1 and tree.contains(node, "add", "integral")


def _factorial(node: Node) -> Node:
    is_fraction = tree.contains(node, "inv") and not tree.variables(node)
    return (
        tree.call("Gamma", Node("add", (node, tree.number(1))))
        if is_fraction
        else tree.call("factorial", node)
    )


class _Parser(Constructs):
    # Structure: lists, relations, sets, ratios, units.

    def infix(self) -> Node:
        """A whole group, which TeX's \\over or \\choose may cut in two."""
        node = self.list()
        if self.skip(r"\over"):
            return tree.over(node, self.sum())
        return tree.call("binomial", node, self.sum()) if self.skip(r"\choose") else node

    def list(self) -> Node:
        items = [self.relation()]
        joiner = ","
        while self.next in JOINERS:
            while self.next in JOINERS:
                word = JOINERS[self.take()]
                joiner = joiner if word == "," else word
            items.append(self.relation())
            if len(items) > MAX_ITEMS:
                raise LimitExceeded("list", MAX_ITEMS, "items")
        return items[0] if len(items) == 1 else Node("list", tuple(items), joiner)

    def relation(self) -> Node:
        if self.next.isdigit() and self.tokens[self.at + 1] in _AFTER_A_VALUE:
            return literal(self.take())  # most values are this plain: skip the levels below
        members = [Node("label", (), "") if self.next in ("=", r"\approx") else self.sets()]
        signs = []
        while self.next in RELATIONS:
            signs.append(self.take())
            members.append(self.sets())
        bracketed = self.skip("(", r"\pmod")
        if bracketed or self.skip(r"\pmod"):
            members[-1] = Node("mod", (members[-1], self.power()))
            if bracketed:
                self.expect(")")
        return Node("relation", tuple(members), tuple(signs)) if signs else members[0]

    def sets(self) -> Node:
        depth = self.depth
        node = self.quantity()
        if self.next == ":":
            members = [node]
            while self.skip(":"):
                members.append(self.quantity())
            return Node("ratio", tuple(members))
        while self.next in _SET_OPERATIONS:
            self.descend()
            node = Node(_SET_OPERATIONS[self.take()], (node, self.quantity()))
        self.depth = depth
        return node

    def quantity(self) -> Node:
        node = self.sum()
        words: list[str] = []
        while True:
            token = self.next
            if token[:1] == WORD and token not in JOINERS:
                word = self.take()[1:]
                if not words and (factor := notation.MULTIPLIERS.get(word.lower())):
                    node = tree.times(tree.number(factor), node)
                    self.descend()
                else:
                    words.append(word)
            elif words and token in ("/", "."):
                words += ["per"] if self.take() == "/" else []
            elif words and self.skip("^"):
                words.append(f"^{self.argument().value}")
            elif token in (r"\sec", r"\min") and self.tokens[self.at + 1] == END:
                words.append(self.take()[1:])
            else:
                return Node("unit", (node,), " ".join(words)) if words else node

    # Arithmetic.

    def sum(self) -> Node:
        terms = [self.signed(self.product)]
        while self.next in _SIGNS:
            terms.append(self.signed(self.product))
        return terms[0] if len(terms) == 1 else Node("add", tuple(terms))

    def signed(self, rule: Callable[[], Node]) -> Node:
        if self.next not in _SIGNS:
            return rule()
        op = _SIGNS[self.take()]
        node = self.nested(lambda: self.signed(rule), self.in_bars) if self.next in _SIGNS else rule()
        return Node(op, (node,)) if op else node

    def starts_factor(self) -> bool:
        token = self.next
        if token in _AFTER_A_VALUE or token in _SIGNS:
            return False
        if token[:1].isdigit():
            # "2 3" is not 6, but x^2 3 is a product.
            previous = self.tokens[self.at - 1]
            return not previous[:1].isdigit() or self.tokens[self.at - 2] in ("^", "_", r"\frac", r"\sqrt")
        following = self.tokens[self.at + 1]
        if token == "|":
            return not self.in_bars
        if token == r"\{":  # after these letters, braces hold what is transformed or averaged
            return not self.dialect.fractional_parts and self.tokens[self.at - 1] not in ("L", "F", "E", "P")
        if token == "{" and following[:1].isdigit():
            return not self.tokens[self.at - 1][:1].isdigit()
        if token == "U" and self.tokens[self.at - 1] in (")", "]") and following in ("(", "["):
            return False
        if following == (END if token in (r"\sec", r"\min") else r"\pmod") and not is_letter(token):
            return token == r"\pi"
        return token in _FACTOR_STARTS or is_letter(token)

    def product(self) -> Node:
        factors = [self.power()]
        while True:
            if self.next in _PRODUCT_SIGNS:
                op = _PRODUCT_SIGNS[self.take()]
                factor = self.signed(self.power)
                if op == "inv" and self.next not in _AFTER_A_VALUE:
                    factor = self.denominator(factors[-1], factor)
                factors.append(Node(op, (factor,)) if op else factor)
            elif self.starts_factor():
                bracketed = self.next in ("(", "[") or self.tokens[self.at - 1] in (")", "]")
                factors.append(self.power())
                if not bracketed and factors[-1].op in _NUMBERS and factors[-2].op in _NUMBERS:
                    raise Unreadable("two numbers stand side by side")
                if factors[-1].op == "set" and not _is_braced_formula(factors[-1]):
                    raise Unreadable("it is not clear what its braces mean")
            else:
                return factors[0] if len(factors) == 1 else Node("mul", tuple(factors))

    def starts_letter(self) -> bool:
        is_symbol = is_letter(self.next) or self.next in GREEK or self.next in (r"\pi", r"\sqrt")
        return is_symbol and self.next not in tree.CONSTANT_LETTERS and self.starts_factor()

    def denominator(self, top: Node, first: Node) -> Node:
        """Letters after a slash stay below it, as in t/RC, unless it ends a coefficient, as in 1/2 x."""
        is_coefficient = self.dialect.asymptotic or not (tree.variables(top) or tree.variables(first))
        factors = [first]
        while is_coefficient == (self.dialect.unusual is Ambiguity.SLASH) and self.starts_letter():
            factors.append(self.power())
        if self.next == "(" and self.dialect.unusual is Ambiguity.ROUND_BRACKETS:
            factors.append(self.power())
        return tree.times(*factors) if len(factors) > 1 else first

    def power(self) -> Node:
        depth = self.depth
        node = self.primary()
        while self.next in ("^", "!", "%", r"\circ"):
            self.descend()
            if self.skip("^", r"\circ") or self.skip("^", "{", r"\circ", "}") or self.skip(r"\circ"):
                node = Node("degree", (node,))
            elif self.skip("%"):
                node = Node("percent", (node,))
            elif self.skip("!", "!"):
                node = tree.call("factorial2", node)
            elif self.skip("!"):
                node = _factorial(node)
            else:
                self.take()
                node = Node("pow", (node, self.exponent()))
        self.depth = depth
        return node

    def exponent(self) -> Node:
        node = self.signed(self.argument)
        if self.next == "^" and r"\circ" not in self.tokens[self.at + 1 : self.at + 3]:
            self.take()
            return Node("pow", (node, self.nested(self.exponent, self.in_bars)))
        return node

    def argument(self) -> Node:
        """What a command or a power applies to: a group, or a single token."""
        if self.next[:1].isdigit():
            return literal(self.take())
        if is_letter(self.next):
            return tree.symbol(self.take())
        return self.primary() if self.next == "{" else self.nested(self.primary, self.in_bars)

    def digit_or_argument(self) -> Node:
        """In \\frac12, each digit is an argument."""
        token = self.next
        if token.isdigit() and len(token) > 1 and token.isascii():
            self.tokens[self.at] = self.next = token[1:]
            return literal(token[0])
        return self.argument()

    def primary(self) -> Node:
        token = self.next
        if "0" <= token[:1] <= "9":
            return self.number()
        if is_letter(token) or token in GREEK:
            return self.name()
        if token in _CONSTANTS:
            return _CONSTANTS[self.take()]
        if token in FUNCTIONS:
            return self.nested(self.function, self.in_bars)
        if token in _FIGURES:
            name = self.take()
            while is_letter(self.next):
                name += self.take()
            return tree.symbol(name)
        if token in _FENCES:
            closing, name = _FENCES[self.take()]
            inside = self.nested(self.sum, in_bars=token == "|")
            self.expect(closing)
            return tree.call(name, inside)
        if rule := CONSTRUCTS.get(token):
            self.take()
            return rule(self)
        raise self.surprise()

    def number(self) -> Node:
        node = literal(self.take())
        if node.op == "int" and self.next == r"\frac" and not self.dialect.asymptotic:
            ahead = " ".join(self.tokens[self.at + 1 : self.at + 7]) + " "
            if mixed := re.match(r"(?:\{ (\d+) \} |(\d) ?)(?:\{ (\d+) \} |(\d) )", ahead):
                top, bottom = literal(mixed[1] or mixed[2]), literal(mixed[3] or mixed[4])
                if top.value < bottom.value:
                    return Node("add", (node, self.primary()))
        return node
