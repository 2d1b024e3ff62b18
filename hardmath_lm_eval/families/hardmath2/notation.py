"""What an equation's solution may hold and other answers may not: integrals, cases and a few functions."""

import re
from itertools import pairwise

from ...answers.latex import tree
from ...answers.latex.rewriting import SCRIPT, with_special_functions
from ...answers.latex.tree import Node
from ..numerics.formulas import read_formula

# The reader leaves these as calls. Psi stands for the incomplete beta function, B_a(b, c).
FUNCTIONS = (r"\int", r"\Phi", r"\Psi")
_DEFINITIONS = {
    ("Phi", 1): read_formula(r"\frac{1}{2} \operatorname{erfc}(-a / \sqrt{2})"),
    ("Psi", 3): tree.integral(tree.number(0), tree.symbol("a"), read_formula("t^{b-1} (1-t)^{c-1}"), "t"),
}
_GROUP = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})"
_SPELLINGS = (
    (rf"B_\{{({_GROUP}{{1,60}})\}}\s?(?:\\[!,]\s?)?(\\left|\\[Bb]igg?l?)?\(", r"\\Psi\2(\1,"),
    (rf"B(\s?(?:\\left)?\({_GROUP}{{1,60}}?)(?<!\\);", r"\\Psi\1,"),
)
_LETTERED = frozenset([r"\gamma", "I_", "J_", "K_", "Y_"])  # functions, unless the answer defines them
_DEFINED = re.compile(rf"([IJKY]_){SCRIPT}(?:\([^()]{{1,20}}\))?\s?(?:=|\\approx)")
_CASES = re.compile(r"\\begin\{d?cases\}(.{1,2000}?)\\end\{d?cases\}", re.DOTALL)
_NEW_ROW = re.compile(r"\\\\(?:\[[^\]]{1,10}\])?")
_AROUND_A_CELL = re.compile(r"\\text\{\s?(?:for|if|when)\s?\}|\\q?quad|(?<!\\)[,.;]\s?$")
_LESS, _MORE = re.compile(r"<|\\le(?:q(?:slant)?)?(?![a-z])"), re.compile(r">|\\ge(?:q(?:slant)?)?(?![a-z])")


def respelled(content: str) -> str:
    for pattern, usual in _SPELLINGS:
        content = re.sub(pattern, usual, content)
    letters = _LETTERED - set(_DEFINED.findall(content))
    return _CASES.sub(_as_steps, with_special_functions(content, letters))


def _as_steps(cases: re.Match[str]) -> str:
    """Cases that hold on intervals are one formula, a sum of steps. Any others stay apart."""
    terms = []
    for row in filter(str.strip, _NEW_ROW.split(cases[1])):
        value, _, condition = (_AROUND_A_CELL.sub("", cell.strip()) for cell in row.partition("&"))
        rising = _LESS.split(condition) if _LESS.search(condition) else _MORE.split(condition)[::-1]
        if len(rising) < 2:
            return cases[0]
        steps = (
            rf"\frac{{1 + \operatorname{{sgn}}(({high}) - ({low}))}}{{2}}" for low, high in pairwise(rising)
        )
        terms.append(r" \cdot ".join([f"({value})", *steps]))
    return f"({' + '.join(terms)})"


def defined(formula: Node) -> Node:
    """The formula with the definition of each function in place of its call."""

    def rule(node: Node) -> Node:
        if node.op == "apply" and (definition := _DEFINITIONS.get((node.value, len(node.args)))):
            return tree.substitute(definition, dict(zip("abc", node.args, strict=False)))
        return node

    return tree.rewrite(formula, rule)
