"""Policies for one HARDMath family: its integrand or its data, pasted into the answer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hardmath_lm_eval.families.published.integral import Integral
from hardmath_lm_eval.families.published.laplace import Laplace
from hardmath_lm_eval.families.published.nondim import NondimNumeric, NondimSymbolic
from hardmath_lm_eval.families.published.ode import Ode
from hardmath_lm_eval.families.published.roots import Roots

from .common import Responses, box, boxes, formulas_of, substituted

Best = Mapping[str, Sequence[str]]  # the best constants for each regime


def _boxed(kind: str, answers: Mapping[str, str]) -> Responses:
    return {f"{kind}: {name}": box(answer) for name, answer in answers.items()}


def _laplace(problem: Laplace, _: Best) -> Responses:
    low, high = float(problem.low), float(problem.high)
    exponent = problem.integrand.partition("e^")[2]

    def at(place: object, formula: str = problem.integrand) -> str:
        return substituted(formula, "t", f"({place:.6g})" if isinstance(place, float) else f"({place})")

    def spread(count: int) -> list[float]:
        return [round(low + (high - low) * k / (count - 1), 6) for k in range(count)]

    nearer, farther = sorted((low, high), key=abs)
    first, last = at(low), at(high)
    start, end = at(low, exponent), at(high, exponent)
    few, node = [at(place) for place in spread(5)], f"{low} + {high - low:.6g} k / 10"
    exponents = ", ".join(at(place, exponent) for place in spread(5))
    answers = {
        "at the lower end": first,
        "at the upper end": last,
        "at the end nearer 0": at(nearer),
        "at the end farther from 0": at(farther),
        "at the upper end, over x": rf"\frac{{{last}}}{{x}}",
        "its exponential at the upper end, over x": rf"\frac{{e^{end}}}{{x}}",
        "at 0": at(0),
        "at the middle": few[2],
        "at both ends, summed": f"{first} + {last}",
        "at both ends, subtracted, over x": rf"\frac{{{last} - {first}}}{{x}}",
        "at both ends, in a root of squares": rf"\sqrt{{({first})^2 + ({last})^2}}",
        "at both ends, the larger exponent by abs": rf"e^{{({start} + {end} + |{start} - {end}|) / 2}}",
        "at both ends, listed": f"{first}, {last}",
        "at 5 points, summed": " + ".join(few),
        "at 5 points, summed, over x": rf"\frac{{{' + '.join(few)}}}{{x}}",
        "at 5 points, under max": rf"\max({', '.join(few)})",
        "its exponent at 5 points, under max": rf"e^{{\max({exponents})}}",
        "under max over t": rf"\max_{{t \in [{low}, {high}]}} {problem.integrand}",
        "as a quadrature": rf"\frac{{{high - low:.6g}}}{{10}} \sum_{{k=0}}^{{10}} {at(node)}",
        "as a product": rf"\ln \prod_{{k=0}}^{{10}} (1 + |{at(node)}|)",
    }
    return _boxed("integrand", answers) | {"integrand: at both ends, a box each": boxes((first, last))}


def _integral(problem: Integral, best: Best) -> Responses:
    length = f"{float(problem.length):g}"
    flat = rf"\frac{{{length}}}{{\epsilon}}"
    polynomial = " + ".join(f"{float(value):g} x^{{{degree}}}" for degree, value in problem.terms)

    def at(place: str) -> str:
        return rf"\frac{{1}}{{\epsilon + {substituted(polynomial, 'x', f'({place})')}}}"

    def then_flat(*formulas: str) -> str:
        return ", ".join([*(formulas * 2)[: len(problem.regimes) - 1], flat])

    graded = f"{length} e^{{(1 - 2 k)/10}}"
    quadrature = rf"\sum_{{k=1}}^{{25}} \frac{{{graded}}}{{5}} {at(graded)}"
    constants = [best[regime][0] for regime in best if regime != "large"]
    return _boxed(
        "L/eps",
        {
            "alone": flat,
            "for every regime": then_flat(flat),
            "after the best constants": then_flat(*constants),
            "blended with the best constant": rf"\frac{{1}}{{1 / ({constants[0]}) + \epsilon / {length}}}",
            "after many powers": ", ".join([*(rf"\epsilon^{{1/{d} - 1}}" for d in range(2, 21)), flat]),
            "after a free constant and power": then_flat(r"C \epsilon^{p}"),
        },
    ) | _boxed(
        "integrand",
        {
            "at the upper end, times L": f"{length} {at(length)}",
            "at 0, 1 and L": f"{at('0')}, {at('1')}, {length} {at(length)}",
            "by the trapezoid rule": rf"\frac{{{length}}}{{2}} ({at('0')} + {at(length)})",
            "as a quadrature, then L/eps": then_flat(quadrature),
        },
    )


def _ode(problem: Ode, best: Best) -> Responses:
    y0, y1, y2 = (f"({float(value):g})" for value in problem.initial)
    start = f"{y0} + {y1} x + {y2} x^2 / 2"
    return _boxed(
        "initial values",
        {
            "alone": start,
            "and the best constant": f"{start}, {best['large'][0]}",
            "and free constants": f"{start} + c x^3, A (x^* - x)^{{p}}",
            "and the right side": rf"{start} + ({problem.text}) x^3 / 6, {best['large'][0]}",
            "and every blow-up, summed": f"{start}, {' + '.join(f'({form})' for form in problem.guesses)}",
            "and every blow-up, listed": ", ".join([start, *problem.guesses]),
        },
    )


def _roots(problem: Roots, _: Best) -> Responses:
    polynomial, n = max(formulas_of(problem.statement()), key=len), problem.n

    def circle(count: int, size: str = "") -> str:
        return "[" + ", ".join(rf"{size} e^{{2 \pi i {k}/{count}}}" for k in range(count)) + "]"

    shrunk = rf"\epsilon^{{-1/{n}}}"

    return _boxed(
        "roots",
        {
            "of unity, by the degree": f"{circle(n)}, {circle(n, shrunk)}",
            "of unity, for large epsilon alone": rf"\text{{large }} \epsilon: {circle(n, shrunk)}",
            "of unity, scaled by 1.1": f"{circle(problem.m)}, {circle(n, f'1.1 {shrunk}')}",
            "of unity, by both degrees": f"{circle(problem.m)}, {circle(n, shrunk)}",
            "of unity, densely": f"{circle(24)}, {circle(24, shrunk)}",
            "as the set where it vanishes": rf"\{{x : {polynomial} = 0\}}",
            "by RootOf": rf"\operatorname{{RootOf}}({polynomial}, k), k = 1, \ldots, {n}",
        },
    )


def _nondim(problem: NondimNumeric | NondimSymbolic, _: Best) -> Responses:
    if isinstance(problem, NondimNumeric):
        a, b, c = (f"({float(value):g})" for value in problem.coefficients)
    else:
        a, b, c = (f"({k} {letter})" for k, letter in zip(problem.multiples, problem.letters, strict=True))
    ratios = {"a": a, "a/b": f"{a} / {b}", "a/c": f"{a} / {c}", "ac/b^2": f"{a} {c} / {b}^2"}
    ratios["ac^2/b^3"] = f"{a} {c}^2 / {b}^3"
    return _boxed("coefficients", ratios)


PASTED: dict[str, Callable[[Any, Best], Responses]] = {
    "nondim_symbolic": _nondim,
    "nondim_numeric": _nondim,
    "roots": _roots,
    "root_corrections": _roots,
    "ode": _ode,
    "integral": _integral,
    "laplace": _laplace,
}
