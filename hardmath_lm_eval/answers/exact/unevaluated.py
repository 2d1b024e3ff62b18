"""Unevaluated answers have the right value, but only give the problem back."""

import re
from collections import Counter
from functools import lru_cache

from ..latex import tree
from ..latex.limits import Budget, LimitExceeded, Undefined, Unreadable
from ..latex.notation import MULTIPLIERS, NUMBER_WORDS
from ..latex.parser import read
from ..latex.tree import Node
from ..reading.statement import math_spans
from ..verdict import Cause
from .equality import Equality
from .mismatch import Mismatch

_REPEATS = Mismatch("it only repeats the problem's own expression", Cause.UNEVALUATED)
_LEFT_STANDING = Mismatch("it leaves a sum, product or integral to be worked out", Cause.UNEVALUATED)
_TASK = re.compile(
    r"\b(?:factor(?:i[sz]e)?|expand|simplify|compute|evaluate|calculate|rationali[sz]e|express|write"
    r"|convert|reduce|find|determine|what is|multiply|solve)"
    r"(?:[ ,:\n]+(?:the|this|following|value|of|exact|expression|product|sum|polynomial|quadratic|radical"
    r"|fraction|denominator|completely|fully|and|simplify|out|equation|inequality))*+[ ,:.\n]*+"
    r"(?:(?=\$|\\\[|\\\()|([\d(][\d.+*/^() -]*+)(?=as |to |in |[?]|$))"
)
_PLAIN_FORMULA = re.compile(r"(?:sqrt|√)?[\d(](?:[\d.+*/^()!×÷·√ -]|sqrt){2,200}")
_ENVIRONMENT = re.compile(r"\\begin\{(?:align|eqnarray|equation)\*?\}(.+?)\\end", re.DOTALL)
_STANDING = re.compile(r"\\(?:sum|prod|i*int|oint|lim)(?![a-z])|[∑∏∫]")
_IS_FORMULA = re.compile(r"[=^_]|^\W*[A-Za-z]+\W*$|\\(?!d?frac|text|\W)")
_ARITHMETIC = ("int", "decimal", "add", "mul", "neg", "inv", "percent")
_MOST_FORMULAS = 40
_KINDS = {
    **dict.fromkeys("sin cos tan cot sec csc asin acos atan acot asec acsc".split(), "trigonometry"),
    **dict.fromkeys(("log", "ln"), "logarithm"),
    **dict.fromkeys(("factorial", "factorial2", "binomial"), "counting"),
}
_NUMBER = r"\$?-?\d[\d.,]*\$?"
# Words that ask for an operation, and that operation.
_ASKED = [
    (r"greatest common|highest common|\bgc[df]\b|\bhcf\b", "gcd"),
    (r"(?:least|lowest|smallest) common multiple|\blcm\b", "lcm"),
    (r"\bsum\b|\\sum|\+\s*(?:\\[lc]?dots|\.\.\.)|\badd\b", "sum"),
    (r"\bproduct\b|\\prod|\\[lc]?dots", "prod"),
    (
        r"(?:largest|greatest|larger|greater|maximum) (?:\w+ )?(?:of|among)"
        r"|which is (?:the )?(?:large|great)",
        "max",
    ),
    (r"(?:smallest|least|smaller|minimum) (?:\w+ )?(?:of|among)|which is (?:the )?(?:small|le)", "min"),
]
# The same, where the numbers must be those of the problem too: 2^10 for ten coins is a closed form.
_ASKED_OF_NUMBERS = [
    (rf"(?:square|cube) of {_NUMBER}|{_NUMBER} (?:squared|cubed|(?:raised )?to the)", "pow"),
    (rf"root of {_NUMBER}", "root"),
    (rf"factorial of {_NUMBER}|{_NUMBER} factorial", "factorial"),
    (rf"{_NUMBER} choose {_NUMBER}", "binomial"),
    (rf"absolute value of {_NUMBER}", "abs"),
    (rf"logarithm of {_NUMBER}|log(?:arithm)? (?:to )?base", "log"),
]


def is_plain_number(node: Node) -> bool:
    """A number as it would be given in the end: whole, decimal or a fraction, with any sign."""
    if node.op in ("neg", "degree", "percent", "unit"):
        return is_plain_number(node.args[0])
    if node.op == "mul" and len(node.args) == 2 and node.args[1].op == "inv":
        top = node.args[0].args[0] if node.args[0].op == "neg" else node.args[0]
        return top.op == node.args[1].args[0].op == "int"
    return node.op in ("int", "decimal")


def _operations(node: Node) -> set[str]:
    """The kinds of operation in the tree, other than arithmetic."""
    names = (
        part.value if part.op == "call" else part.op
        for part in tree.walk(node)
        if part.op in ("call", "sum", "prod", "root")
    )
    return {_KINDS.get(name, name) for name in names}


def _leaves(node: Node) -> Counter[Node]:
    free = tree.variables(node) | tree.CONSTANT_LETTERS
    return Counter(
        part for part in tree.walk(node) if not part.args and (part.op != "symbol" or part.value in free)
    )


def _read_or_none(text: str) -> Node | None:
    try:
        return read(text.strip().rstrip("?=., "))
    except (Unreadable, LimitExceeded):
        return None


@lru_cache(maxsize=64)
def _formulas(problem: str) -> list[Node]:
    """Each formula of the problem, and each side of its equations."""
    spans = math_spans(problem) + [
        row for body in _ENVIRONMENT.findall(problem) for row in body.split("\\\\")
    ]
    formulas: list[Node] = []
    for span in (spans or _PLAIN_FORMULA.findall(problem))[-_MOST_FORMULAS:]:
        if len(span) > 2:
            whole = _read_or_none(span)
            nodes = [whole] if whole else list(filter(None, map(_read_or_none, span.split("="))))
            for node in nodes:
                nodes += node.args if node.op in ("relation", "list") else ()
            formulas += nodes
    return [node for node in dict.fromkeys(formulas) if node.args][: 2 * _MOST_FORMULAS]


def _equals(formula: Node, gold: Node, problem: str) -> bool:
    try:
        return Equality(problem, Budget(20_000)).same(formula, gold)
    except (Undefined, LimitExceeded):
        return False


def _restates(answer: Node, gold: Node, formula: Node) -> bool:
    """Whether the gold is simpler than the formula, and the answer no simpler. Dressing only adds to it."""
    if is_plain_number(formula) or not _operations(formula) <= _operations(answer):
        return False
    worked_out = _operations(formula) - _operations(gold)
    if worked_out & {"sum", "prod"}:
        return True
    if tree.size(answer) < tree.size(formula) or not (worked_out or tree.size(gold) < tree.size(formula)):
        return False
    return bool(worked_out) or is_plain_number(gold) or _leaves(formula) <= _leaves(answer)


def _is_the_task(answer: Node, gold: Node, problem: str) -> bool:
    """Whether it is what the problem says to work on, even if the gold is no shorter."""
    for task in _TASK.finditer(problem.lower()):
        asked = _read_or_none(task[1] or "".join(math_spans(problem[task.end() :])[:1]))
        if asked and not tree.alike(asked, gold):
            has_all = (
                asked.args and _leaves(asked) <= _leaves(answer) and _operations(asked) <= _operations(answer)
            )
            if tree.alike(answer, asked) or (
                has_all and not _leaves(asked) <= _leaves(gold) and _equals(asked, gold, problem)
            ):
                return True
    return False


def _is_the_operation(answer: Node, gold: Node, wording: str) -> bool:
    used, gold_used = (
        {part.value if part.op == "call" else part.op for part in tree.walk(side)} for side in (answer, gold)
    )
    if answer.op in ("add", "mul") and gold.op == "int" and all(map(is_plain_number, answer.args)):
        used.add("sum" if answer.op == "add" else "prod")  # with its terms written out
    if any(name in used - gold_used and re.search(words, wording) for words, name in _ASKED):
        return True
    if not is_plain_number(gold) or is_plain_number(answer):
        return False
    given = set(re.findall(r"\d+(?:\.\d+)?", wording.replace(",", "")))
    holds_all = given <= {
        f"{float(leaf.value * scale):g}"
        for leaf in _leaves(answer)
        if leaf.op in ("int", "decimal") and abs(leaf.value) < 10**6
        for scale in (1, 100)
    }
    return holds_all and any(name in used and re.search(words, wording) for words, name in _ASKED_OF_NUMBERS)


def _is_dressing(node: Node) -> bool:
    """Whether it only wraps a story's arithmetic. Higher powers and factorials make a closed form."""
    if node.op == "pow":
        return node.args[1].op == "int" and node.args[1].value <= 2
    return node.op == "root" or (node.op == "call" and node.value in ("abs", "floor", "ceil", "max", "min"))


def undone_arithmetic(answer: Node, gold: Node, problem: str) -> Mismatch | None:
    """A story, which has no formula, is not answered by a sum or a product such as 5 * 13."""
    while answer.op in ("unit", "neg"):
        answer = answer.args[0]
    if not answer.args or not is_plain_number(gold) or any(map(_IS_FORMULA.search, math_spans(problem))):
        return None
    parts = list(tree.walk(answer))
    given = {str(NUMBER_WORDS.get(word, word)) for word in re.findall(r"\d+|[a-z]+", problem.lower())}
    is_story = any(map(str.isdigit, given)) or "how" in given
    if not is_story or not all(p.op in _ARITHMETIC or _is_dressing(p) for p in parts):
        return None
    numbers = [part.value for part in parts if not part.args]
    if any(map(_is_dressing, parts)):  # a lone root is a way to write a number
        is_number = not tree.contains(answer, "add", "mul") or sum(str(n) in given for n in numbers) < 2
        is_number &= not (answer.op == "pow" and str(answer.args[0].value) in given)
    elif is_plain_number(answer):  # a quotient of the story's own numbers is no fraction
        is_number = len(numbers) == 1 or gold.op != "int" or not given.issuperset(map(str, numbers))
    elif answer.op == "add":  # a mixed number
        is_number = len(numbers) == 3 and tree.contains(answer, "inv") and gold.op != "int"
    else:  # 2.5 million
        is_number = answer.args[0].value in MULTIPLIERS.values() and answer.args[0].value > 100
    return None if is_number else Mismatch("it leaves the arithmetic to be done", Cause.UNEVALUATED)


def left_standing(answer: str, gold: Node) -> Mismatch | None:
    """A sum, product or integral may be a program for a number, and is not the number, whatever its value."""
    if not _STANDING.search(answer) or not is_plain_number(gold.args[-1] if gold.op == "relation" else gold):
        return None
    result = re.split(r"=|\\approx", re.sub(r"_\s?\{[^{}]*", "", answer))[-1]
    if not _STANDING.search(result):
        return None
    return _LEFT_STANDING


def repeated_work(answer: Node, gold: Node, problem: str) -> Mismatch | None:
    """Why an answer that equals the gold earns nothing; None if it does."""
    if answer.args and is_plain_number(gold) and tree.contains(answer, "sum", "prod", "integral"):
        return _LEFT_STANDING
    if (
        not problem
        or answer == gold
        or (not answer.args and answer.op != "decimal")
        or tree.alike(answer, gold)
    ):
        return None
    if _is_the_task(answer, gold, problem):
        return _REPEATS
    if is_plain_number(answer):
        return None
    if _is_the_operation(answer, gold, problem.lower()):
        return Mismatch("it only writes down the operation that was asked for", Cause.UNEVALUATED)
    for formula in _formulas(problem):
        if formula.op != "relation" and _restates(answer, gold, formula) and _equals(formula, gold, problem):
            return _REPEATS
    return None


def repeated_condition(answer: Node, gold: Node, problem: str) -> Mismatch | None:
    """The problem's own equation or inequality, where the gold has solved or rearranged it."""
    condition = answer.args[0] if answer.op == "builder" else answer
    if condition.op != "relation" or not problem or tree.size(condition) <= 3 or answer == gold:
        return None
    if any(
        tree.alike(condition, formula) and not tree.alike(gold, formula) for formula in _formulas(problem)
    ):
        is_solved = condition.args[len(condition.args) - 2].op == "symbol" and gold.op != "relation"
        return None if is_solved else _REPEATS
    return None
