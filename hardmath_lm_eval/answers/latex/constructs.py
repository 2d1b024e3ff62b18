"""The part of the grammar that a token opens: brackets, fractions, matrices, sums and integrals."""

from abc import abstractmethod
from collections.abc import Callable

from . import notation, tree
from .calls import Calls
from .cursor import is_letter
from .dialect import Ambiguity
from .limits import MAX_ITEMS, LimitExceeded, Unreadable
from .tokens import CLOSING, OPENING, WORD
from .tree import Node

GREEK = frozenset("\\" + name for name in notation.GREEK)
_DIFFERENTIAL = r"\differential"


class Constructs(Calls):
    """Each method starts after its first token."""

    @abstractmethod
    def infix(self) -> Node: ...

    @abstractmethod
    def list(self) -> Node: ...

    @abstractmethod
    def relation(self) -> Node: ...

    @abstractmethod
    def sum(self) -> Node: ...

    @abstractmethod
    def product(self) -> Node: ...

    def fraction(self) -> Node:
        return tree.over(self.digit_or_argument(), self.digit_or_argument())

    def accented(self) -> Node:
        """A bar conjugates all below it. Any accent on one letter makes another letter."""
        accent, inside = self.tokens[self.at - 1][1:], self.nested(self.argument)
        if accent != "bar" and inside.op == "symbol":
            return inside if inside.value in ("i", "j", "k") else tree.symbol(f"{inside.value}_{accent}")
        if (
            accent != "bar"
            or not tree.variables(inside)
            or tree.contains(inside, "call", "apply", "root", "union", "intersection")
        ):
            raise Unreadable(f"it is not clear what the {accent} means")
        conjugates = {
            name: tree.symbol(name.removesuffix("_*") if "_*" in name else name + "_*")
            for name in tree.variables(inside)
        }
        return tree.substitute(inside, conjugates | {"i": tree.negative(tree.symbol("i"))})

    def segment(self) -> Node:
        """The vector from one point to another. As a letter it would commute, so it may not be crossed."""
        ends = self.take() + self.take()
        if self.next == r"\times" or self.tokens[self.at : self.at + 2] == ["*", r"\segment"]:
            raise Unreadable("it multiplies vectors")
        forward = tree.symbol("".join(sorted(ends)) + "_vec")
        return forward if ends[0] < ends[1] else tree.negative(forward)

    def binomial(self) -> Node:
        return tree.call("binomial", self.digit_or_argument(), self.digit_or_argument())

    def root(self) -> Node:
        index = tree.number(2)
        if self.skip("["):
            index = self.nested(self.sum)
            self.expect("]")
        return Node("root", (self.argument(), index))

    def group(self) -> Node:
        node = self.nested(self.infix)
        self.expect("}")
        return node

    def bracket(self) -> Node:
        opening = self.tokens[self.at - 1]
        node = self.nested(self.list)
        if self.next not in (")", "]", r"\rangle"):
            raise self.surprise()
        pair = (opening + self.take()).replace(r"\langle", "<").replace(r"\rangle", ">")
        if node.op == "list" and node.value == ",":
            return Node("bracket", node.args, pair)
        if pair not in ("()", "[]"):
            raise Unreadable("its brackets do not match")
        is_floor = pair == "[]" and self.dialect.unusual is Ambiguity.SQUARE_BRACKETS
        return tree.call("floor", node) if is_floor else node

    def set(self) -> Node:
        if self.skip(r"\}"):
            return tree.EMPTY_SET
        start = self.at
        if is_letter(variable := self.take()):
            self.skip(r"\in", r"\reals")
            if self.skip("|") or self.skip(r"\mid") or self.skip(":"):
                condition = self.nested(self.list)
                self.expect(r"\}")
                return Node("builder", (condition,), variable)
        self.go_to(start)
        node = self.nested(self.list)
        self.expect(r"\}")
        return Node("set", node.args if node.op == "list" else (node,))

    def matrix(self) -> Node:
        rows: list[list[Node]] = []
        while not self.skip(r"\end"):
            rows.append([self.nested(self.relation)])
            while self.skip("&"):
                rows[-1].append(self.nested(self.relation))
            if self.next != r"\end":
                self.expect("\\\\")
        if len({len(row) for row in rows}) != 1:
            raise Unreadable("the matrix has rows of different lengths")
        entries = tuple(entry for row in rows for entry in row)
        if len(entries) > MAX_ITEMS:
            raise LimitExceeded("list", MAX_ITEMS, "items")
        return Node("matrix", entries, (len(rows), len(rows[0])))

    def big_operator(self) -> Node:
        op = self.tokens[self.at - 1][1:]
        self.expect("_")
        start = self.argument()
        if start.op != "relation" or start.value != ("=",) or start.args[0].op != "symbol":
            raise Unreadable(f"the {op} sign has no index")
        self.expect("^")
        last = self.argument()
        body = self.nested(lambda: self.signed(self.product))
        return Node(op, (start.args[1], last, body), start.args[0].value)

    def integral(self) -> Node:
        limits = {self.take(): self.signed(self.argument) for _ in "_^" if self.next in ("_", "^")}
        # A HARDMath answer that holds one repeats the problem.
        if len(limits) < 2 or (self.dialect.asymptotic and not self.dialect.keeps_integrals):
            raise Unreadable("it holds an integral")
        at, closes = self.differential()
        end = at + 2 + (self.tokens[at + 2] == "'")
        variable = "".join(self.tokens[at + 1 : end]).lstrip("\\")
        self.tokens[at:end] = [_DIFFERENTIAL] if closes else ["(", "1", ")"]
        self.next = self.tokens[self.at]
        integrand = self.nested(self.sum if closes else self.product)
        if closes:
            self.expect(_DIFFERENTIAL)
        return tree.integral(limits["_"], limits["^"], integrand, variable)

    def differential(self) -> tuple[int, bool]:
        """Where this integral's dx stands, and whether it closes it: it may lead, or be in a numerator."""
        depth = inner = 0
        for at in range(self.at, len(self.tokens) - 3):
            token, letter, *after = self.tokens[at : at + 4]
            depth += (token in OPENING) - (token in CLOSING)
            inner += token == r"\int"
            is_differential = token in ("d", WORD + "d") and (is_letter(letter) or letter in GREEK)
            if is_differential and (inner or not depth or after == ["}", "{"]):
                if not inner:
                    return at, not depth and at > self.at
                inner -= 1
        raise Unreadable("an integral has no differential")


CONSTRUCTS: dict[str, Callable[[Constructs], Node]] = {
    "{": Constructs.group,
    "(": Constructs.bracket,
    "[": Constructs.bracket,
    r"\langle": Constructs.bracket,
    r"\{": Constructs.set,
    r"\frac": Constructs.fraction,
    r"\binom": Constructs.binomial,
    r"\sqrt": Constructs.root,
    **dict.fromkeys((r"\bar", r"\hat", r"\tilde"), Constructs.accented),
    r"\begin": Constructs.matrix,
    r"\int": Constructs.integral,
    r"\segment": Constructs.segment,
    r"\sum": Constructs.big_operator,
    r"\prod": Constructs.big_operator,
}
