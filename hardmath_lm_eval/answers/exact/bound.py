"""Bound letters, which may be renamed: an argument, a period's integer, an arbitrary constant."""

import re
from collections.abc import Iterator
from itertools import permutations

from ..latex import tree
from ..latex.tree import Node
from ..reading import statement
from .letters import in_mathematics

_GENERAL = re.compile(
    r"(?i)general (?:\w+ )?solution|differential equation|\bODE\b|antiderivative|indefinite|primitive"
    r"|\\int(?!_|\\limits)|∫"
    r"|all (?:\w+ ){0,2}(?:functions|polynomials|\$[a-zA-Z] ?(?::|\\colon))|recurrence|y'|\\frac\{d"
    r"|\\d?dot\b|y\^\{?\\prime|arbitrary constant"
)
_ANTIDERIVATIVE = re.compile(r"(?i)antiderivative|indefinite|primitive|\\int(?!_|\\limits)|∫")
_CONSTANT = re.compile(r"[ABCDKMabcdk](?:_[-+\d])?|alpha|beta|lambda|mu")
_ALWAYS_CONSTANT = re.compile(r"C|[Cc]_\d")
_SHORT_FOR = {"k": "k_B", "gamma_E": "gamma"}
_INTEGERS = frozenset("jklmn") | {"ell"}
_MOST_CONSTANTS = 4
_LARGEST_GAUSSIAN = 60  # parts; its closed form repeats some
_SHIFTS = (0, 1, -1, 2, -2)


def _can_be_argument(letter: str, function: str, problem: str) -> bool:
    """Whether the gold's letter is what the function takes, and not a fixed quantity of the problem."""
    if re.search(
        rf"{re.escape(function.rstrip('_'))}(?:(?:\\left)?\(|_\{{?)\\?{re.escape(letter)}\b", problem
    ):
        return True
    if letter in statement.in_terms_of(problem):
        return False
    return letter in ("x", "t", "n", "z") or letter not in in_mathematics(problem)


def with_arguments_of(
    name: Node | None, value: Node, gold_name: Node | None, gold: Node, problem: str
) -> Node:
    """The value of f(m) = 2m + 1 in the letters of the gold, f(n) = 2n + 1 or just 2n + 1."""
    if not name or name.op != "apply" or not all(arg.op == "symbol" for arg in name.args):
        return value
    theirs = (
        gold_name.args
        if gold_name and gold_name.op == "apply"
        else tuple(map(tree.symbol, tree.variables(gold)))
    )
    if (
        len(theirs) != len(name.args)
        or (not gold_name and len(theirs) > 1)
        or not all(arg.op == "symbol" for arg in theirs)
    ):
        return value
    if not gold_name and not _can_be_argument(theirs[0].value, name.value, problem):
        return value
    renaming = {ours.value: other for ours, other in zip(name.args, theirs, strict=True)}
    captured = (tree.variables(value) - renaming.keys()) & {arg.value for arg in theirs}
    if captured and not gold_name:
        return value  # a parameter of the problem, on which the function does not depend
    return tree.substitute(value, renaming | {letter: tree.symbol(f"{letter}_free") for letter in captured})


def _constants(node: Node, given: set[str], is_general: bool) -> list[str]:
    pattern = _CONSTANT if is_general else _ALWAYS_CONSTANT
    return sorted(name for name in tree.variables(node) if name not in given and pattern.fullmatch(name))


def _periods(answer: Node, gold: Node, given: set[str]) -> Iterator[Node]:
    """pi/4 + k pi is the same set of angles from any start, and in either direction."""
    ours, theirs = (tree.variables(side) for side in (answer, gold))
    if len(ours) == len(theirs) == 1 and (ours | theirs) <= _INTEGERS and not (ours | theirs) & given:
        old, new = ours.pop(), tree.symbol(theirs.pop())
        for shift in _SHIFTS:
            for turned in (new, tree.negative(new)):
                yield tree.substitute(answer, {old: Node("add", (turned, tree.number(shift)))})


def _respelled(ours: set[str], theirs: set[str], given: set[str]) -> dict[str, Node]:
    """The gold's name for each letter that the answer spells another way, as T_C is T_c."""

    def spelling(name: str) -> str:
        letter, _, subscript = (name if name in given else _SHORT_FOR.get(name, name)).partition("_")
        return f"{letter}_{subscript.lower().replace('o', '0')}"

    missing = {spelling(name): name for name in sorted(theirs - ours)}
    return {name: tree.symbol(missing[spelling(name)]) for name in ours - theirs if spelling(name) in missing}


def renamings(answer: Node, gold: Node, problem: str) -> Iterator[Node]:
    """The answer with its free letters named as the gold's, one for one, in each way."""
    if not tree.variables(gold) or not tree.variables(answer):
        return
    given = in_mathematics(problem)
    if respelled := _respelled(tree.variables(answer), tree.variables(gold), given):
        yield tree.substitute(answer, respelled)
    if tree.contains(gold, "pi", "degree"):
        yield from _periods(answer, gold, given)
    if "constant" not in problem:  # then its c_1 and c_2 are quantities, such as two speeds
        given |= {f"{letter}_{digit}" for letter, digit in re.findall(r"([A-Za-z])_\{?(\d)", problem)}
    is_general = bool(_GENERAL.search(problem)) or (
        "A" in tree.variables(gold) and not {"c_1", "C_1"}.isdisjoint(tree.variables(answer))
    )
    if theirs := _constants(gold, given, is_general):
        # A letter that the gold has as a variable is no constant of the answer either.
        ours = _constants(answer, given | (tree.variables(gold) - set(theirs)), is_general=True)
        if len(ours) == len(theirs) <= _MOST_CONSTANTS:
            for names in permutations(theirs):
                yield tree.substitute(answer, dict(zip(ours, map(tree.symbol, names), strict=True)))
        if len(ours) == len(theirs) == 2 and _has_cosh(answer) != _has_cosh(gold):
            # A cosh x + B sinh x is a sum of two exponentials, with other constants.
            scale = tree.number(1 if _has_cosh(answer) else 2)
            for first, second in permutations(map(tree.symbol, theirs)):
                mixed = [
                    tree.over(Node("add", (first, term)), scale) for term in (second, tree.negative(second))
                ]
                yield from (
                    tree.substitute(answer, dict(zip(names, mixed, strict=True)))
                    for names in permutations(ours)
                )


def _has_cosh(node: Node) -> bool:
    return any(part.op == "call" and part.value == "cosh" for part in tree.walk(node))


def _only_factor(node: Node, letter: str) -> Node:
    """The one factor that holds the letter; the whole, if several do."""
    holding = [arg for arg in node.args if letter in tree.variables(arg)]
    return _only_factor(holding[0], letter) if node.op in ("mul", "neg") and len(holding) == 1 else node


def as_error_function(node: Node) -> Node:
    """An integral of a Gaussian in closed form, since arithmetic cannot follow it to infinity."""
    if node.op != "integral" or tree.size(node) > _LARGEST_GAUSSIAN:
        return node
    *ends, integrand = node.args
    zero, unity, two = map(tree.number, range(3))
    bell = _only_factor(integrand, node.value)
    is_exponential = bell.value == "exp" or (bell.op == "pow" and bell.args[0] == tree.symbol("e"))
    if not is_exponential or _only_factor(bell.args[-1], node.value) != Node(
        "pow", (tree.symbol(node.value), two)
    ):
        return node
    rate = Node("root", (tree.negative(tree.substitute(bell.args[-1], {node.value: unity})), two))
    at_infinity = {tree.INFINITY: unity, tree.negative(tree.INFINITY): tree.negative(unity)}
    low, high = (at_infinity.get(end) or tree.call("erf", tree.times(rate, end)) for end in ends)
    area = tree.times(tree.substitute(integrand, {node.value: zero}), Node("root", (tree.PI, two)))
    return tree.over(tree.times(area, tree.minus(high, low)), tree.times(two, rate))


def as_sine_integral(node: Node) -> Node:
    """The integral of sin(kt)/t in closed form, since balls cannot divide by t near 0."""
    if node.op != "integral" or tree.contains(node, "infinity") or len(node.args[2].args) != 2:
        return node
    low, high, integrand = node.args
    sine, variable = integrand.args[0], tree.symbol(node.value)
    if sine.value != "sin" or integrand != tree.over(sine, variable):
        return node
    if _only_factor(angle := sine.args[0], node.value) != variable:
        return node
    return tree.minus(*(tree.call("Si", tree.substitute(angle, {node.value: end})) for end in (high, low)))


def antiderivative_gap(answer: Node, gold: Node, problem: str) -> Node | None:
    """The difference of two antiderivatives less their added constants, which must itself be constant."""
    if answer.op != "add" or gold.op != "add" or not _ANTIDERIVATIVE.search(problem):
        return None
    given, rests = in_mathematics(problem), []
    for side in (answer, gold):
        free = [
            term for term in side.args if term.op == "symbol" and _constants(term, given, is_general=True)
        ]
        rests.append(Node("add", tuple(term for term in side.args if term not in free)))
        if len(free) != 1 or free[0].value in tree.variables(rests[-1]):
            return None
    return tree.minus(*rests)
