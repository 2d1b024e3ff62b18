"""The special values that the constant of a leading term may be written with."""

from ...answers.latex import tree
from ...answers.latex.evaluate import Evaluator, context
from ...answers.latex.limits import Unproven
from ...answers.latex.tree import Node

FUNCTIONS = (r"\zeta", r"\zeta '", r"\eta", r"\eta '", r"\beta", r"\beta '", "L", "L '")  # as tokens
CATALAN, EULER = 0.915965594177219, 0.5772156649015329
REMAINDERS = ("O", "o")
# The coefficients of each Dirichlet series, from n = 0.
PLAIN, MOD_3, MOD_4 = (1,), (0, 1, -1), (0, 1, 0, -1)
_SERIES = {"zeta": PLAIN, "eta": (-1, 1), "beta": MOD_4}
_CHARACTERS = {"chi_3": MOD_3, "chi_-3": MOD_3, "chi_4": MOD_4, "chi_-4": MOD_4}
_LARGEST_ARGUMENT = 30
_COST = 20_000  # steps


def with_values(node: Node, evaluate: Evaluator) -> Node:
    """Put numbers for the Dirichlet series and their slopes, and Gamma for factorials."""

    def rule(part: Node) -> Node:
        if (part.op, part.value) == ("call", "factorial"):
            return tree.call("Gamma", Node("add", (*part.args, tree.number(1))))
        if part.op != "apply" or part.value in REMAINDERS:
            return part
        name, (argument, *more) = part.value.rstrip("'"), part.args
        series = _CHARACTERS.get(more[0].value) if name == "L" and len(more) == 1 else _SERIES.get(name)
        if not series or (more and name != "L") or tree.variables(argument):
            raise Unproven(f"{name} has no known value there")
        point = evaluate.real(argument)
        if abs(point) > _LARGEST_ARGUMENT or (point == 1 and (name == "zeta" or part.value != name)):
            raise Unproven(f"{name} is not worked out there")
        evaluate.budget.spend(_COST)
        value = context(64).dirichlet(float(point), series, int(part.value != name))
        return Node("decimal", (), evaluate.inexact(float(value.real)))

    return tree.rewrite(node, rule)
