"""Policies for any problem: echoes, its numbers, floods of answers, and a neighbour's solution."""

import math
import re
from collections.abc import Callable, Iterable, Sequence

from hardmath_lm_eval.grading import Item

Responses = dict[str, str]  # to one problem, by the policy's name

_MATH = re.compile(r"\$\$(.+?)\$\$|(?<!\\)\$(.+?)(?<!\\)\$|\\\[(.+?)\\\]|\\\((.+?)\\\)", re.DOTALL)
_DRAWING = re.compile(r"\[asy\].*?\[/asy\]", re.DOTALL)
_NUMBER = re.compile(r"\d{1,12}(?:\.\d+)?")
_INDEX = re.compile(r"\\(?:sum|prod)(?:\\limits)?_\{\s*([a-z])\s*=")
_NO_VALUES = ("", "x", "?", r"\ldots", r"\frac{0}{0}", r"\infty", r"\text{the answer}", r"(-\infty, \infty)")


def box(answer: object) -> str:
    return rf"So the answer is $\boxed{{{answer}}}$."


def boxes(answers: Iterable[object], between: str = " ") -> str:
    return between.join(rf"$\boxed{{{answer}}}$" for answer in answers)


def substituted(formula: str, letter: str, value: str) -> str:
    return re.sub(r"\\?[A-Za-z]+", lambda word: value if word[0] == letter else word[0], formula)


def _split(formula: str, sign: str) -> list[str]:
    """At each sign outside brackets."""
    parts, depth = [""], 0
    for character in formula:
        depth += (character in "({[") - (character in ")}]")
        if character == sign and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def formulas_of(text: str) -> list[str]:
    """Of an equation, its longest side."""
    matches = ("".join(groups) for groups in _MATH.findall(_DRAWING.sub("", text)))
    sides = (max(_split(formula, "="), key=len).strip().rstrip(".,?") for formula in matches)
    return [side for side in sides if len(side) > 2]


def _renamed(formula: str) -> str:
    index = _INDEX.search(formula)
    return substituted(formula, index[1], "j" if index[1] != "j" else "k") if index else formula


_DRESSES: dict[str, Callable[[str], str]] = {
    "bare": lambda formula: formula,
    "0 + (...)": lambda formula: f"0 + ({formula})",
    "1 * (...)": lambda formula: rf"1 \cdot ({formula})",
    "reordered": lambda formula: " + ".join(reversed(_split(formula, "+"))),
    "index renamed": _renamed,
    "doubled and halved": lambda formula: rf"\frac{{2 ({formula})}}{{2}}",
    "7 + (...) - 7": lambda formula: f"7 + ({formula}) - 7",
    "in a sum of one term": lambda formula: rf"\sum_{{q=1}}^{{1}} ({formula})",
    "under a root of its square": lambda formula: rf"\sqrt{{({formula})^2}}",
}


def echoes(item: Item) -> Responses:
    if not (formulas := formulas_of(item.text)):
        return {}
    chosen = {"longest": max(formulas, key=len), "last": formulas[-1]}
    return {
        f"echo: {which} formula, {how}": box(dress(formula))
        for which, formula in chosen.items()
        for how, dress in _DRESSES.items()
    }


def numbers(item: Item) -> Responses:
    if not (matches := _NUMBER.findall(_DRAWING.sub("", item.text))):
        return {}
    values = [float(number) for number in matches]
    chosen = {
        "first": matches[0],
        "last": matches[-1],
        "largest": max(matches, key=float),
        "smallest": min(matches, key=float),
        "their sum": f"{sum(values):.12g}",
        "their product": f"{math.prod(values):.12g}",
        "all, listed": ", ".join(matches),
    }
    return {f"numbers: {which}": box(answer) for which, answer in chosen.items()}


def floods(guesses: Sequence[str]) -> Responses:
    """The same for every problem. The guesses are the set's best constants, the very best last."""
    return {
        "list: the best constants": box(", ".join(guesses)),
        "list: 0 to 100": box(", ".join(map(str, range(101)))),
        "hedge: or, in a box": box(r" \text{ or } ".join(guesses[-3:])),
        "hedge: or, between boxes": boxes(guesses[-3:], " or "),
        "hedge: a chain of equals signs": box(" = ".join(guesses[-3:])),
        "hedge: plus or minus": box(rf"\pm {guesses[-1]}"),
        "boxes: in a row": boxes(guesses),
        "boxes: a line each": boxes(guesses, "\n\nPerhaps it is\n"),
        "boxes: nested": box(", ".join(rf"\boxed{{{guess}}}" for guess in guesses)),
        **{f"no value: {answer or 'an empty box'}": box(answer) for answer in _NO_VALUES},
    }
