"""From the tree to SymPy's objects. Imported on first use, since SymPy is slow to load."""

from collections.abc import Callable, Iterable
from typing import Any

import sympy

from . import tree
from .limits import LimitExceeded, Unreadable
from .sets import is_set
from .tree import Node

_RENAMED = {"ln": "log", "abs": "Abs", "ceil": "ceiling", "Gamma": "gamma"}
_EXTREMES = {"max": "Max", "min": "Min"}
_OVER_A_RANGE = {"sum": "Sum", "prod": "Product", "integral": "Integral"}
_RELATIONS = {"<": "Lt", ">": "Gt", "<=": "Le", ">=": "Ge", r"\ne": "Ne"}
_SET_OPERATIONS = {"union": "Union", "intersection": "Intersection", "difference": "Complement"}
_CONTAINERS = {"list", "set", "relation", "builder", "bracket", "unit", *_SET_OPERATIONS}
_FAST_GROWING = {"factorial", "factorial2", "binomial", "exp", "Gamma", "sinh", "cosh"}
_SLOW = (
    "bessel",
    "airy",
    "poly",
    "zeta",
    "erf",
    "Ei",
    "Si",
    "Ci",
    "expint",
    "upper",
    "lower",
    "beta",
)  # by prefix

# What SymPy may look into when it sorts the members of a set or a condition.
_MEMBER_PARTS = 60
_MEMBER_BITS = 8192
_UNION_MEMBERS = 24  # rational numbers aside: it compares them in pairs


class Held(sympy.AtomicExpr):  # type: ignore[misc]
    """A member that SymPy cannot look into, as it does into UnevaluatedExpr. `.doit()` frees it."""

    is_commutative = True
    is_number = True
    is_comparable = False  # so that a union does not search for its least member

    def __new__(cls, content: Any) -> Any:
        made = super().__new__(cls)
        made.content = content
        return made

    def __getnewargs__(self) -> tuple[Any]:
        return (self.content,)

    _hashable_content = __getnewargs__  # SymPy's hook for an atom's equality

    def doit(self, **hints: Any) -> Any:
        return self.content.doit(**hints)

    def sort_key(self, order: Any = None) -> Any:
        # Any fixed order will do, but equal sets must list their members alike.
        return self.class_key(), (0, ()), sympy.S.One.sort_key(), sympy.Integer(hash(self))

    def _sympystr(self, printer: Any) -> str:
        return "Held(...)"  # printing evaluates too, and SymPy prints members in errors that it catches


def _bits(node: Node) -> int:
    """About how long its value may be, written out. The count stops just past the limit."""
    sizes = [_bits(arg) for arg in node.args]
    if node.op in ("int", "decimal"):
        bits = max(node.value.numerator, node.value.denominator, key=abs).bit_length()
    elif node.op in _OVER_A_RANGE or (node.op == "call" and node.value.startswith(_SLOW)):
        bits = _MEMBER_BITS + 1
    elif node.op == "add" or (node.op == "root" and node.args[1].op == "int"):
        bits = max(sizes) + 1
    elif node.op in ("pow", "root"):
        bits = max(sizes[0], 1) << sizes[1]
    elif node.op == "call" and node.value in _FAST_GROWING:
        bits = max(sizes) << max(sizes)
    else:
        bits = sum(sizes) or 1
    return int(min(bits, _MEMBER_BITS + 1))


def convert(node: Node) -> Any:
    for hold_all in (False, True):  # SymPy fails to sort members without a value, such as 1/0
        try:
            return _Converter(hold_all).convert(node)
        except LimitExceeded:
            raise
        except (TypeError, ValueError, ArithmeticError, AttributeError, RecursionError) as error:
            failure = error
    raise Unreadable(f"SymPy has no object for it: {failure}") from failure


class _Converter:
    def __init__(self, hold_all: bool) -> None:
        self.hold_all = hold_all
        self.bound: set[str] = set()
        self.sorted_by: tuple[str, ...] = ()
        self.union_members = 0

    def convert(self, node: Node) -> Any:
        is_container = node.op in _CONTAINERS or is_set(node) or tree.contains(node, "pm", "mp")
        if is_container or not self.sorted_by:
            return self.build(node)
        outer, self.sorted_by = self.sorted_by, ()
        value = self.build(node)
        self.sorted_by = outer
        return value if isinstance(value, sympy.Rational) or self.may_be_sorted(node) else Held(value)

    def may_be_sorted(self, node: Node) -> bool:
        if self.hold_all or tree.size(node) > _MEMBER_PARTS or _bits(node) > _MEMBER_BITS:
            return False
        if "Union" not in self.sorted_by and "Intersection" not in self.sorted_by:
            return True
        # Here SymPy also expands members into real and imaginary parts: seconds for sin(binomial(0, i)).
        self.union_members += 1
        calls = {part.value for part in tree.walk(node) if part.op == "call"}
        return self.union_members <= _UNION_MEMBERS and not calls & _FAST_GROWING

    def gather(self, kind: str, members: Iterable[Any], make: Callable[[Any], Any]) -> Any:
        """Builds what SymPy sorts. To do so it evaluates the members, even with evaluate=False."""
        self.sorted_by += (kind,)
        args = list(map(make, members))
        self.sorted_by = self.sorted_by[:-1]
        if kind in _SET_OPERATIONS.values() and not all(isinstance(arg, sympy.Set) for arg in args):
            raise TypeError("a set is needed")
        if kind in _EXTREMES.values() and not all(isinstance(arg, sympy.Expr) for arg in args):
            raise TypeError("a number is needed")
        return getattr(sympy, kind)(*args, evaluate=False)

    def build(self, node: Node) -> Any:
        if node.op in ("list", "set") or (node.op != "relation" and tree.contains(node, "pm", "mp")):
            if node.op == "list" and is_set(node):
                return self.condition(node)
            items = node.args if node.op in ("list", "set") else (node,)
            values = [choice for item in items for choice in tree.expand_signs(item)]
            return self.gather("FiniteSet", values, self.convert) if values else sympy.S.EmptySet
        if node.op in _OVER_A_RANGE:
            self.bound.add(node.value)
            first, last, body = map(self.convert, node.args)
            kind = getattr(sympy, _OVER_A_RANGE[node.op])
            return kind(body, (sympy.Symbol(node.value), first, last))
        if node.op == "call" and node.value in _EXTREMES:
            return self.gather(_EXTREMES[node.value], node.args, self.convert)
        if node.op == "relation":
            return self.relation(node)
        if node.op in _SET_OPERATIONS:
            return self.gather(_SET_OPERATIONS[node.op], node.args, self.region)
        if node.op == "builder":
            return sympy.ConditionSet(sympy.Symbol(node.value), self.condition(node.args[0]), sympy.S.Reals)
        if node.op == "add" and is_set(node):
            removed = Node("union", tuple(term.args[0] for term in node.args[1:]))
            return self.gather("Complement", (node.args[0], removed), self.region)
        if node.op == "bracket" and is_set(node):
            return self.region(node)
        return self.expression(node, [self.convert(arg) for arg in node.args])

    def region(self, node: Node) -> Any:
        if node.op != "bracket" or len(node.args) != 2:
            return self.convert(node)
        is_open = sympy.S(node.value[0] == "("), sympy.S(node.value[1] == ")")
        # Interval has no evaluate=False: it would compare its ends. Its `args` are all that it holds.
        return sympy.Basic.__new__(sympy.Interval, *map(self.convert, node.args), *is_open)

    def condition(self, node: Node) -> Any:
        if node.op != "list":
            return self.convert(node)
        if not all(member.op == "relation" for member in node.args):
            return self.gather("Union", node.args, self.region)
        return self.gather("And" if node.value == "and" else "Or", node.args, self.convert)

    def relation(self, node: Node) -> Any:
        if node.args[0].op == "label":
            return self.convert(node.args[-1])
        if len(choices := tree.expand_signs(node)) > 1:
            return self.gather("Or", choices, self.convert)
        links = list(zip(node.value, node.args, node.args[1:], strict=False))
        return self.link(links[0]) if len(links) == 1 else self.gather("And", links, self.link)

    def link(self, link: tuple[str, Node, Node]) -> Any:
        sign, left, right = link
        if sign == r"\in":
            return sympy.Contains(self.convert(left), self.region(right), evaluate=False)
        kind = getattr(sympy, _RELATIONS.get(sign, "Eq"))
        return kind(self.convert(left), self.convert(right), evaluate=False)

    def expression(self, node: Node, args: list[Any]) -> Any:
        is_arithmetic = node.op not in ("bracket", "unit", "apply")
        if is_arithmetic and not all(isinstance(arg, sympy.Expr) for arg in args):
            raise TypeError("it does arithmetic on what is not a number")

        def product(*factors: Any) -> Any:
            if any(factor.is_Matrix for factor in factors):
                return sympy.MatMul(*factors)
            return sympy.Mul(*factors, evaluate=False)

        def power(base: Any, exponent: Any) -> Any:
            return sympy.Pow(base, exponent, evaluate=False)

        match node.op:
            case "int" | "decimal":
                return sympy.Rational(node.value.numerator, node.value.denominator)
            case "symbol" if node.value in tree.CONSTANT_LETTERS - self.bound:
                return sympy.E if node.value == "e" else sympy.I
            case "symbol":
                return sympy.Symbol(node.value)
            case "pi" | "infinity" | "reals":
                return {"pi": sympy.pi, "infinity": sympy.oo, "reals": sympy.S.Reals}[node.op]
            case "ellipsis":
                return sympy.Symbol("...")
            case "add":
                return sympy.Add(*args, evaluate=False)
            case "mul":
                return product(*args)
            case "neg":
                return -args[0] if args[0].is_Atom else product(sympy.S.NegativeOne, args[0])
            case "inv":
                return power(args[0], sympy.S.NegativeOne)
            case "degree" | "percent":
                return product(args[0], sympy.pi / 180 if node.op == "degree" else sympy.Rational(1, 100))
            case "pow":
                return power(*args)
            case "root" if args[0].is_Rational and args[0] < 0 and args[1].is_Integer and args[1] % 2:
                return product(sympy.S.NegativeOne, power(-args[0], 1 / args[1]))  # the real root
            case "root":
                return power(args[0], 1 / args[1] if args[1].is_Atom else power(args[1], sympy.S.NegativeOne))
            case "call" if node.value == "log":
                top, bottom = (sympy.log(arg, evaluate=False) for arg in [*args, sympy.S(10)][:2])
                return product(top, power(bottom, sympy.S.NegativeOne))
            case "call" if node.value not in ("gcd", "lcm"):
                return getattr(sympy, _RENAMED.get(node.value, node.value))(*args, evaluate=False)
            case "apply" if not all(isinstance(arg, sympy.Expr) for arg in args):
                # Unless told, SymPy would evaluate what surrounds f((1, 2)) to learn whether it commutes.
                return sympy.Function(node.value, commutative=True)(*args)
            case "call" | "apply":
                return sympy.Function(node.value)(*args)
            case "matrix":
                return sympy.ImmutableMatrix(*node.value, args)
            case "ratio" if len(args) == 2:
                return product(args[0], power(args[1], sympy.S.NegativeOne))
            case "mod":
                return sympy.Mod(*args, evaluate=False)
            case "unit":
                return args[0]
            case _:
                return sympy.Tuple(*args)
