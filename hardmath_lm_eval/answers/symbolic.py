"""Answers as SymPy objects, built from the tree. No text reaches SymPy's own parsers."""

from typing import Any

from . import literals, realsets, tree
from .limits import MAX_DIGITS, LimitExceeded, Unreadable
from .naming import read_answer
from .tokens import PLAIN
from .tree import Node

_RENAMED = {"ln": "log", "abs": "Abs", "ceil": "ceiling", "Gamma": "gamma", "max": "Max", "min": "Min"}
_RELATIONS = {"<": "Lt", ">": "Gt", "<=": "Le", ">=": "Ge", r"\ne": "Ne"}
_SET_OPERATIONS = {"union": "Union", "intersection": "Intersection", "difference": "Complement"}


def to_sympy(answer: str | Node) -> Any:
    """An answer's text, or its tree, as SymPy. Raises Unreadable or LimitExceeded.

    Nothing is evaluated, so a tower of powers costs no time until you call `.doit()`. Words become
    a `Str`, a list a `FiniteSet`, and a unit is dropped.
    """
    import sympy
    from sympy.core.symbol import Str

    if isinstance(answer, str):
        plain = literals.plain_text(answer)
        text = literals.as_mathematics(answer, plain)
        if numeral := literals.numeral(plain):
            if len(numeral[0]) > MAX_DIGITS:
                raise LimitExceeded("length", MAX_DIGITS, "digits")
            whole, _, part = numeral[0].partition(".")
            return sympy.Rational(int(whole + part, numeral[1]), numeral[1] ** len(part))
        if text == answer and len(plain) > 1 and literals.matcher(answer, plain, ""):
            return Str(plain)
        answer = read_answer(text, PLAIN)
    try:
        return _Converter(sympy).convert(answer)
    except LimitExceeded:
        raise
    except (TypeError, ValueError, ArithmeticError, AttributeError) as error:
        raise Unreadable(f"SymPy has no object for it: {error}") from error


class _Converter:
    def __init__(self, sympy: Any) -> None:
        self.sympy = sympy
        self.bound: set[str] = set()

    def convert(self, node: Node) -> Any:
        sympy = self.sympy
        if node.op in ("list", "set") or (node.op != "relation" and tree.contains(node, "pm", "mp")):
            if node.op == "list" and realsets.is_set(node):
                return self.condition(node)
            items = node.args if node.op in ("list", "set") else (node,)
            values = [self.convert(one) for item in items for one in tree.expand_signs(item)]
            return self.unsorted("FiniteSet", *values) if values else sympy.S.EmptySet
        if node.op in ("sum", "prod"):
            self.bound.add(node.value)
            first, last, body = map(self.convert, node.args)
            kind = sympy.Sum if node.op == "sum" else sympy.Product
            return kind(body, (sympy.Symbol(node.value), first, last))
        if node.op == "relation":
            return self.relation(node)
        if node.op in _SET_OPERATIONS:
            return self.unsorted(_SET_OPERATIONS[node.op], *map(self.region, node.args))
        if node.op == "builder":
            return sympy.ConditionSet(sympy.Symbol(node.value), self.condition(node.args[0]), sympy.S.Reals)
        if node.op == "add" and realsets.is_set(node):
            removed = [self.region(term.args[0]) for term in node.args[1:]]
            return self.unsorted("Complement", self.region(node.args[0]), self.unsorted("Union", *removed))
        if node.op == "bracket" and realsets.is_set(node):
            return self.region(node)
        return self.expression(node, [self.convert(arg) for arg in node.args])

    def unsorted(self, kind: str, *args: Any) -> Any:
        """SymPy's own constructors of sets and conditions would evaluate their members to sort them."""
        if kind in _SET_OPERATIONS.values() and not all(isinstance(arg, self.sympy.Set) for arg in args):
            raise TypeError("a set is needed")
        made = self.sympy.Basic.__new__(getattr(self.sympy, kind), *args)
        if kind in ("Union", "Intersection", "And", "Or"):
            made._argset = frozenset(args)
        elif kind == "FiniteSet":
            made._args_set = set(args)
        return made

    def operation(self, kind: str, *args: Any) -> Any:
        """Even with evaluate=False, SymPy may evaluate an argument to learn whether it commutes."""
        if any(arg.is_Matrix for arg in args):
            return getattr(self.sympy, kind)(*args, evaluate=False)
        made = self.sympy.Basic.__new__(getattr(self.sympy, kind), *args)
        made.is_commutative = True
        return made

    def region(self, node: Node) -> Any:
        if node.op != "bracket" or len(node.args) != 2:
            return self.convert(node)
        sympy = self.sympy
        is_open = sympy.S(node.value[0] == "("), sympy.S(node.value[1] == ")")
        return self.unsorted("Interval", *map(self.convert, node.args), *is_open)

    def condition(self, node: Node) -> Any:
        if node.op != "list":
            return self.convert(node)
        if not all(member.op == "relation" for member in node.args):
            return self.unsorted("Union", *map(self.region, node.args))
        return self.unsorted("And" if node.value == "and" else "Or", *map(self.convert, node.args))

    def relation(self, node: Node) -> Any:
        sympy = self.sympy
        if node.args[0].op == "label":
            return self.convert(node.args[-1])
        if len(choices := tree.expand_signs(node)) > 1:
            return self.unsorted("Or", *map(self.convert, choices))
        links = [
            sympy.Contains(self.convert(left), self.region(right), evaluate=False)
            if sign == r"\in"
            else getattr(sympy, _RELATIONS.get(sign, "Eq"))(
                self.convert(left), self.convert(right), evaluate=False
            )
            for sign, left, right in zip(node.value, node.args, node.args[1:], strict=False)
        ]
        return links[0] if len(links) == 1 else self.unsorted("And", *links)

    def expression(self, node: Node, args: list[Any]) -> Any:
        sympy = self.sympy

        is_arithmetic = node.op not in ("bracket", "unit", "apply")
        if is_arithmetic and not all(isinstance(arg, sympy.Expr) for arg in args):
            raise TypeError("it does arithmetic on what is not a number")

        def product(*factors: Any) -> Any:
            if any(factor.is_Matrix for factor in factors):
                return sympy.MatMul(*factors)
            return self.operation("Mul", *factors)

        def power(base: Any, exponent: Any) -> Any:
            return self.operation("Pow", base, exponent)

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
                return self.operation("Add", *args)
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
                return power(args[0], 1 / args[1] if args[1].is_Atom else power(args[1], -1))
            case "call" if node.value == "log":
                top, bottom = (sympy.log(arg, evaluate=False) for arg in [*args, sympy.S(10)][:2])
                return product(top, power(bottom, sympy.S.NegativeOne))
            case "call" if node.value not in ("gcd", "lcm"):
                return getattr(sympy, _RENAMED.get(node.value, node.value))(*args, evaluate=False)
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
