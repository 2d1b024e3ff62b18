"""Boundary layers and WKB, against the shipped numerical solutions."""

import pytest

from hardmath_lm_eval.answers.latex import tree
from hardmath_lm_eval.answers.latex.limits import Budget, LimitExceeded, Undefined
from hardmath_lm_eval.families.grading import MAX_STEPS
from hardmath_lm_eval.families.hardmath2 import checker_for
from hardmath_lm_eval.families.hardmath2.solution import Solution, ladders_of

SIZES = {"boundary_layers": 84, "wkb": 30}
ROWS = [checker_for(f"hardmath2/{stem}/{index}") for stem, size in SIZES.items() for index in range(size)]
POSED = [row for row in ROWS if isinstance(row, Solution) and not row.ill_posed]


def grade(name, answer):
    return checker_for(f"hardmath2/{name}").grade(rf"\boxed{{{answer}}}")


def mutations(row):
    (formula, *others), variable, two = row.read(row.answer), tree.symbol(row.variables[0]), tree.number(2)
    if not others:
        yield "sign", tree.negative(formula)
    yield "constant", tree.times(tree.over(tree.number(21), tree.number(20)), formula)
    if "epsilon" in tree.variables(formula):
        yield "rate", tree.substitute(formula, {"epsilon": tree.times(two, tree.symbol("epsilon"))})
    for place, part in enumerate(tree.walk(formula)):
        if part.op in ("pow", "call") and {variable.value, "epsilon"} <= tree.variables(part):
            faster = tree.substitute(part, {"epsilon": tree.over(tree.symbol("epsilon"), two)})
            yield (
                f"rate of part {place}",
                tree.rewrite(formula, lambda node, a=part, b=faster: b if node == a else node),
            )
    if row.equation and not row.oscillates_or_grows:
        samples = ladders_of(row.id)[0][0].samples
        ends = [samples[0].place, samples[1].place]
        # Where both ends have the same value, the solution may be its own mirror image.
        if len({condition.split("=")[1] for condition in row.conditions}) == 2:
            mirrored = tree.minus(tree.number(round(sum(ends))), variable)
            yield "other end", tree.substitute(formula, {variable.value: mirrored})


def earns(row, formula):
    try:
        return row.check(formula, Budget(MAX_STEPS)).score
    except (Undefined, LimitExceeded):
        return 0


def test_every_verified_answer_is_right():
    assert len(POSED) == 109
    assert [row.id for row in POSED if not row.grade(rf"\boxed{{{row.answer}}}")] == []


@pytest.mark.slow
def test_no_mutation_of_a_verified_answer_is_right():
    assert [(row.id, kind) for row in POSED for kind, formula in mutations(row) if earns(row, formula)] == []


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("boundary_layers/28", r"y = \frac{8 - 7 e^{-(x + x^2/2)/\varepsilon}}{(1+x)^3} + O(\epsilon)"),
        ("boundary_layers/35", r"0.8578 \sqrt{e^{x^2}/(1+x^2)} + 0.1422 e^{-x/\epsilon}"),
        ("boundary_layers/58", r"1 + \Phi(x/\sqrt{\epsilon})"),
        ("boundary_layers/58", r"1 + \frac{1}{\sqrt{2\pi\epsilon}} \int_{-\infty}^x e^{-t^2/(2\epsilon)} dt"),
        ("boundary_layers/49", r"-x - 31 \gamma(1/3, x^3/(3\epsilon))/\Gamma(1/3)"),
        (
            "boundary_layers/10",
            r"e^{-x^2/(2\epsilon)} (1 + \frac{1}{\epsilon} \int_0^x e^{t^2/(2\epsilon)} dt)",
        ),
        (
            "boundary_layers/44",
            r"y = \begin{cases} \sqrt{-\sin(x)/\sin(1)}, & -1 \le x < 0, \\ \sqrt{\sin(x)/\sin(1)} & "
            r"\text{for } x \ge 0. \end{cases}",
        ),
        ("wkb/12", r"\frac{\epsilon}{2x} e^{(x + x^3/3)/\epsilon}"),
        ("wkb/16", r"0.5565 x^{4/3} e^{1.5 x^{-1/3}} \cos(\frac{3\sqrt{3}}{2} x^{-1/3} + 1.827)"),
        ("wkb/17", r"x + \frac{x^3}{6\epsilon}"),
        ("wkb/17", r"\sqrt{\epsilon} \sinh(x/\sqrt{\epsilon})"),
        ("wkb/6", r"\epsilon e^{-\frac x4} \sinh(\frac2\epsilon (e^{\frac x2} - 1))"),
        ("wkb/6", r"2 (K_0(2/\epsilon) I_0(2e^{x/2}/\epsilon) - I_0(2/\epsilon) K_0(2e^{x/2}/\epsilon))"),
        ("boundary_layers/52", r"K_1 (e^{-x/\epsilon}), \text{ where } K_1 = 1"),
        ("boundary_layers/2", r"e^x - x Ei(x) + (1 - e + Ei(1)) \max(x, 0) + (1/e + Ei(-1)) \min(x, 0)"),
        (
            "boundary_layers/18",
            r"(1 + \tanh^{-1}(x/\sqrt{12})/\sqrt{3})^{-1/2} + 0.0520 \epsilon e^{11(x-1)/\epsilon}",
        ),
        ("wkb/24", r"\cosh((B_{\sin^2 x}(3/4, 1/2) - B(3/4, 1/2))/(2\epsilon))/\sqrt[4]{\sin x}"),
    ],
)
def test_another_formula_that_solves_the_problem_is_right(name, answer):
    assert (verdict := grade(name, answer)).correct, verdict.reason


@pytest.mark.parametrize(
    ("name", "answer", "reason"),
    [
        ("boundary_layers/28", r"8/(1+x)^3", "fails the condition y(0) = 1"),
        ("boundary_layers/28", r"1/(1+x)^3 + \frac78 e^{(x-1)/\epsilon}", "does not solve the equation"),
        ("boundary_layers/28", "1", "does not solve the equation"),
        ("boundary_layers/28", r"8/(1+x)^3 - 7 e^{-1.05 x/\epsilon}", "does not solve the equation"),
        ("boundary_layers/28", r"8/(1+x)^3 - 7 e^{-x/\sqrt{\epsilon}}", "does not solve the equation"),
        ("boundary_layers/58", r"(3 + \operatorname{sgn}(x))/2", "does not solve the equation"),
        ("boundary_layers/58", r"(3 + \tanh(x/\sqrt{2\epsilon}))/2", "does not solve the equation"),
        (
            "boundary_layers/1",
            r"e^{x^3/3} + (B - e^{1/3}) e^{(x-1)/\epsilon}",
            "fails the condition y(0) = A",
        ),
        ("boundary_layers/5", "e^{1-x}", "not of the order asked for"),
        ("boundary_layers/5", r"e^{1-x} + \epsilon ((1-x) e^{1-x} - e^{1-x/\epsilon^2})", "not of the order"),
        ("boundary_layers/52", r"e^{-x/\epsilon} + (1-x) e^{(x-1)/\epsilon}/\epsilon", "does not solve"),
        ("boundary_layers/28", r"8/(1+x)^3", "3.5 of the solution's size"),
        ("wkb/17", r"\sqrt{\epsilon} x", "leading order is wrong"),
        ("boundary_layers/53", "e^{-2x}", "fails the condition y'(0) = 1"),
        ("wkb/21", r"\sin(x/\sqrt{\epsilon})", "fails the condition y(1) = 1"),
        ("wkb/26", r"\epsilon \sinh(\sinh(x)/\epsilon)", "does not solve the equation"),
    ],
)
def test_the_reason_says_what_failed(name, answer, reason):
    verdict = grade(name, answer)
    assert verdict.status == "wrong" and reason in verdict.reason


def test_a_hedge_and_the_equation_itself_earn_nothing():
    assert not grade("boundary_layers/52", r"e^{-x/\epsilon} \text{ or } 1 - x")
    assert not grade("boundary_layers/52", r"\epsilon y'' + y' + xy = 0")


def test_an_ill_posed_problem_blames_the_question():
    assert grade("boundary_layers/13", "1").status == "ill_posed"


@pytest.mark.parametrize(
    "answer",
    [f"1{'0' * 400}.25 x", r"\int_0^x \int_0^a \int_0^b \sin(c/\epsilon) dc db da", r"e^{1/\epsilon^3}"],
)
def test_huge_numbers_and_deep_integrals_get_a_verdict(answer):
    assert not grade("boundary_layers/28", answer) and not grade("wkb/7", answer)
