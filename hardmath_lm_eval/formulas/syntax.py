"""The catalogue's notation, read into the trees of `answers`. It is parsed as Python, and never run.

| Written | Node |
|---|---|
| `a/b`, `A @ B`, `x[k]`, `~A` | div, matmul, index, complement |
| `f(x)`, `prime(f, x)`, `inverse(f, x)`, `nth(f, n, x)` | apply, prime, inverse, nth; the value names f |
| `sum(k, first, last, body)`, `prod`, `integral` | the same; the value names the bound variable |
| `lim(x, point, body)`, `diff(x, body)` | the same |
| `pm(x)`, `bracket(x)` | ±x; a sum that keeps its brackets inside another |
| `P(A)`, `P(A, B)`, `E(X)`, `card(A)`, `sin(x)`... | call |
"""

import ast
from collections.abc import Iterator, Mapping

from ..answers.latex.tree import INFINITY, PI, Node, minus, negative, number, rewrite, symbol, walk

BINDERS = ("sum", "prod", "integral", "lim", "diff")
OF_FUNCTION = ("apply", "prime", "inverse", "nth")
KNOWN = "sin cos tan ln log sqrt abs factorial binomial Gamma zeta det card P E Var Cov".split()
# A symbol is renamed only within its group.
GROUPS = {
    "coefficient": "a b c d p q r s".split(),
    "unknown": "x y z t u v w".split(),
    "integer": "n m k j l".split(),
    "function": "f g h phi psi".split(),
    "angle": "alpha beta gamma theta delta omega".split(),
    "parameter": "mu sigma lam nu tau".split(),
    "set": "A B C D G H".split(),
    "random": "X Y Z U W".split(),
    "count": "V E F K N S".split(),
}
GROUP_OF = {name: group for group, members in GROUPS.items() for name in members}
_CONSTANTS = {"pi": PI, "oo": INFINITY, "e": Node("e"), "i": Node("i")}
_SIGNS = {ast.Eq: "=", ast.LtE: "<=", ast.GtE: ">="}
_OPERATORS = {
    ast.Add: "add",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitOr: "union",
    ast.BitAnd: "intersection",
}
COMMUTING = ("add", "mul", "union", "intersection")


def _read(source: ast.expr) -> Node:
    match source:
        case ast.Constant(int(value)):
            return number(value)
        case ast.Name(name) if name in _CONSTANTS or name in GROUP_OF:
            return _CONSTANTS.get(name, symbol(name))
        case ast.UnaryOp(ast.USub() | ast.Invert() as sign, operand):
            return Node("neg" if isinstance(sign, ast.USub) else "complement", (_read(operand),))
        case ast.BinOp(left, ast.Sub(), right):
            return minus(_read(left), _read(right))
        case ast.BinOp(left, operator, right):
            return Node(_OPERATORS[type(operator)], (_read(left), _read(right)))
        case ast.Compare(left, [sign], [right]):
            return Node("relation", (_read(left), _read(right)), (_SIGNS[type(sign)],))
        case ast.Subscript(sequence, place):
            return Node("index", (_read(sequence), _read(place)))
        case ast.List(rows):
            entries = tuple(_read(entry) for row in rows if isinstance(row, ast.List) for entry in row.elts)
            return Node("matrix", entries, (len(rows), len(entries) // len(rows)))
        case ast.Call(ast.Name(op), [ast.Name(name), *rest]) if op in BINDERS + OF_FUNCTION:
            return Node(op, tuple(map(_read, rest)), name)
        case ast.Call(ast.Name("pm" | "bracket" as op), [operand]):
            return Node(op, (_read(operand),))
        case ast.Call(ast.Name(name), args) if name in KNOWN or name in GROUPS["function"]:
            return Node("call" if name in KNOWN else "apply", tuple(map(_read, args)), name)
    raise ValueError(f"{ast.unparse(source)} is not in the catalogue's notation")


def parse(text: str) -> Node:
    return tidy(_read(ast.parse(text.strip(), mode="eval").body))


def tidy(tree: Node) -> Node:
    """Flat sums and products, with a product's sign in front and no double sign."""

    def rule(node: Node) -> Node:
        if node.op == "neg" and node.args[0].op == "neg":
            return node.args[0].args[0]
        if node.op not in COMMUTING:
            return node
        signs = sum(arg.op == "neg" for arg in node.args) if node.op == "mul" else 0
        args = [arg.args[0] if signs and arg.op == "neg" else arg for arg in node.args]
        args = [part for arg in args for part in (arg.args if arg.op == node.op else (arg,))]
        whole = Node(node.op, tuple(args)) if len(args) > 1 else args[0]
        return negative(whole) if signs % 2 else whole

    return rewrite(tree, rule)


def is_named(node: Node) -> bool:
    return node.op == "symbol" or node.op in BINDERS or node.op in OF_FUNCTION


def names(tree: Node) -> list[str]:
    """Of variables and functions, bound ones too."""
    return sorted({node.value for node in walk(tree) if is_named(node)})


def free_names(node: Node) -> set[str]:
    inner = {name for arg in node.args for name in free_names(arg)}
    if node.op in BINDERS and node.op != "diff":
        return inner - {node.value}
    return inner | {node.value} if is_named(node) else inner


def renamed(tree: Node, new: Mapping[str, str]) -> Node:
    return rewrite(tree, lambda n: n._replace(value=new.get(n.value, n.value)) if is_named(n) else n)


def _matchings(a: Node, b: Node, pairs: dict[str, str]) -> Iterator[dict[str, str]]:
    """Each one-to-one renaming that extends `pairs` and turns a into b, in any order of terms."""
    if a.op != b.op or len(a.args) != len(b.args):
        return
    if is_named(a):
        if pairs.get(a.value, b.value) != b.value or (a.value not in pairs and b.value in pairs.values()):
            return
        pairs = pairs | {a.value: b.value}
    elif a.value != b.value:
        return
    any_order = a.op in COMMUTING or a.value in (("=",), "Cov")

    def match(
        ours: tuple[Node, ...], theirs: tuple[Node, ...], so_far: dict[str, str]
    ) -> Iterator[dict[str, str]]:
        if not ours:
            yield so_far
            return
        for k in range(len(theirs) if any_order else 1):
            for longer in _matchings(ours[0], theirs[k], so_far):
                yield from match(ours[1:], theirs[:k] + theirs[k + 1 :], longer)

    yield from match(a.args, b.args, pairs)


def turned(relation: Node) -> Node:
    """The same statement, read from right to left."""
    sign = {"=": "=", "<=": ">=", ">=": "<="}[relation.value[0]]
    return Node("relation", relation.args[::-1], (sign,))


def is_renaming(a: Node, b: Node) -> bool:
    """Whether two statements differ only in names and in the order of terms and sides."""
    return any(next(_matchings(a, side, {}), None) is not None for side in (b, turned(b)))
