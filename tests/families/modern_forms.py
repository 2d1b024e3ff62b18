"""The questions and formulas of modern_forms.txt, its cases, and those of generated_forms.txt."""

import re
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest

from hardmath_lm_eval import generate

HERE = Path(__file__).parent
_ROOTS = r"Find the roots of \[5 \epsilon x^{6} %s\] for small and large $\epsilon$%s."
_INTEGRAL = r"Estimate $\int_0^{90} \frac{1}{\epsilon + %s} dx$."
_LAPLACE = r"Estimate $\int_{%s}^{%s} (%s) e^{x (%s)} dt$ for large $x$."
_ODE = (
    r"We are given the equation \[y''' = %s\] with $y(0) = %d$, $y'(0) = %d$ and $y''(0) = %d$. "
    "Approximate the solution near $x = 0$, and again close to the point where it breaks down."
)
QUESTIONS = {
    "SYMBOLIC": r"Scale \[9 a x^{9} + b x^{4} + 2 c\] to $\epsilon y^{9} + y^{4} + 1$.",
    "NUMERIC": r"Scale \[7 x^{8} + 10 x^{6} + 2\] to $\epsilon y^{8} \pm y^{6} \pm 1$.",
    "ROOTS": _ROOTS % ("- 2 x - 9", ""),
    "CORRECTIONS": _ROOTS % ("- x^{3} - 6", ", with the first correction"),
    "INTEGRAL": _INTEGRAL % "7 x^{2} + 11 x^{9}",
    "MONOMIAL": _INTEGRAL % "14 x^{7}",
    "END": _LAPLACE % (0.6, 0.9, r"-2.2 t^{2} + 0.6 \cos(t) + 0.1 t^{4}", "2 t^{3}"),
    "INTERIOR": _LAPLACE % (-0.9, 0.3, "1.5 t^{2}", r"2.5 t^{3} - 2 \sin(t)"),
    "LEVEL": _LAPLACE % (0, 1, "2 + t", "-3 t"),
    "ODE2": _ODE % (r"8 y'^{2} + \frac{y}{4 x^{2} + 6} + \frac{y''}{4 x + 2} - 5 \sin(x)", 1, 2, 1),
    "ODE4": _ODE % (r"\frac{5}{2} y'^{4} + \frac{y}{x^{2} + 5} + \frac{y''}{6 x + 2} - 2 \sin(x)", 2, 2, 2),
    "ODE5": _ODE % (r"3 y'^{5} + \frac{y}{x^{3} + 5} + \frac{y''}{4 x + 1} - 5 \sin(x)", 2, 3, 1),
}
FORMULAS = {
    "EPS": r"\frac{9a}{2c}\left(\frac{2c}{b}\right)^{9/4}",
    "R": r"\left(\tfrac{2}{5\epsilon}\right)^{1/5}",
    "S": r"\left(\tfrac{9}{5\epsilon}\right)^{1/6}",
    "FIVE": r"(0.4/\epsilon)^{1/5}e^{2\pi im/5}\ (m=0,\dots,4)",
    "SIX": r"(1.8/\epsilon)^{1/6}e^{\pi in/3}\ (n=0,\dots,5)",
    "NEAR": r"-6^{1/3}e^{2\pi im/3}(1-10\epsilon),\ (5\epsilon)^{-1/3}e^{2\pi im/3}(1+10\epsilon),\ m=0,1,2",
    "FAR": r"(1.2/\epsilon)^{1/6}e^{i\pi n/3}+\tfrac1{36}(1.2/\epsilon)^{2/3}e^{4i\pi n/3},\ n=0,\dots,5",
    "A": r"0.594\,\epsilon^{-1/2}",
    "B": r"0.782\,\epsilon^{-8/9}",
    "C": r"\frac{90}{\epsilon}",
    "M": r"0.709\,\epsilon^{-6/7}",
    "E": r"-\frac{0.276}{x}e^{1.458x}",
    "T2": r"1+2x+\tfrac12x^2+\tfrac{49}{9}x^3",
    "T4": r"2+2x+x^2+6.9x^3",
    "T5": r"2+3x+0.5x^2+121.7x^3",
}


def written(text):
    return re.sub(r"<([A-Z]+\d?)>", lambda name: f" {FORMULAS[name[1]]}", text).replace("¶", "\n")


def cases():
    kind = question = ""
    for number, line in enumerate((HERE / "modern_forms.txt").read_text(encoding="utf-8").splitlines(), 1):
        if line.startswith("# "):
            kind = line[2:]
        elif line.startswith("@ "):
            question = QUESTIONS[line[2:]]
        elif line and not line.startswith("//"):
            score, response = line.split(" | ", 1)
            yield pytest.param(question, written(response), score, id=f"{kind}, line {number}")


@cache
def generated_question(family, place):
    # The responses answer questions from the whole train split, with the guessable ones.
    with patch("hardmath_lm_eval.families.generation._GUESSABLE_KEPT", 1):
        return list(generate(family, place + 1, 4127))[place]["question"]


def generated_cases():
    family = place = ""
    for line in (HERE / "generated_forms.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("@ "):
            family, place = line[2:].split()
        elif not line.startswith("//"):
            score, kind, response = line.split(" | ", 2)
            yield pytest.param(family, int(place), written(response), score == "1", id=f"{family}, {kind}")
