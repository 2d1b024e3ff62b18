"""PDEs by their residual; integrals, series, ODEs and expectations by their remainder."""

import pytest

from hardmath_lm_eval.answers.latex import algebra, tree
from hardmath_lm_eval.answers.latex.limits import Budget, LimitExceeded, Undefined
from hardmath_lm_eval.families.grading import MAX_STEPS
from hardmath_lm_eval.families.hardmath2 import checker_for

SIZES = {"nonlinear_pde": 68, "integrals": 14, "asympytotic_series": 6, "nonlinear_ode": 7, "other": 6}
ROWS = [checker_for(f"hardmath2/{stem}/{index}") for stem, size in SIZES.items() for index in range(size)]
POSED = [row for row in ROWS if not row.ill_posed]
# These mutations are right too: the equation allows the other sign, or the answer is a constant.
SYMMETRIES = {
    *((f"nonlinear_pde/{index}", "sign") for index in (24, 27, 30, 35, 51, 65)),
    ("nonlinear_pde/28", "last term"),
    ("nonlinear_ode/2", "rate"),
}


def grade(name, answer):
    return checker_for(f"hardmath2/{name}").grade(rf"\boxed{{{answer}}}")


def mutations(row):
    formula, variable = row.read(row.answer)[0], row.variables[0]
    more = tree.over(tree.number(21), tree.number(20))
    yield "sign", tree.negative(formula)
    yield "constant", tree.times(more, formula)
    if variable not in tree.variables(formula):
        variable = "t"
    yield "rate", tree.substitute(formula, {variable: tree.times(tree.number(2), tree.symbol(variable))})
    if formula.op == "add":
        yield "last term", tree.minus(formula, tree.times(tree.number(2), algebra.terms(formula)[-1]))


def earns(row, formula):
    try:
        return row.check(formula, Budget(MAX_STEPS)).score
    except (Undefined, LimitExceeded):
        return 0


def test_every_verified_answer_is_right():
    assert len(POSED) == 90
    assert [row.id for row in POSED if not row.grade(rf"\boxed{{{row.answer}}}")] == []


@pytest.mark.slow
def test_no_mutation_of_a_verified_answer_is_right():
    right = {(row.id[10:], kind) for row in POSED for kind, formula in mutations(row) if earns(row, formula)}
    assert right == SYMMETRIES


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("nonlinear_pde/33", r"\frac{1}{1 + e^{(x - 12)/\sqrt{2} - t/4}}"),
        ("nonlinear_pde/33", r"\frac{1}{1 + C e^{(x - x_0)/\sqrt{2} - t/4}}"),
        ("nonlinear_pde/33", r"u = \frac12 (1 - \tanh \xi), \text{ where } \xi = 0.3536 x - 0.125 t"),
        ("nonlinear_pde/14", r"\frac{6c/5}{1 + \sqrt{1 + 3c/5} \cosh(\sqrt{2c} (x - ct))}"),
        ("nonlinear_pde/53", r"1.685 \operatorname{sech}^{4/3}(0.5303 (x - vt))"),
        ("nonlinear_pde/51", r"0; \pm 6 \operatorname{sech}(\sqrt{6} (x - 6t))"),
        ("nonlinear_pde/12", r"1 - \tanh(x/\sqrt{2} - 3t)"),
        ("nonlinear_pde/15", r"\exp(\frac{1}{1 + e^{(x - \delta t)/\sqrt{2} - 3t/2}})"),
        ("nonlinear_pde/28", r"u(z) = \frac15 \pm \sqrt{2\alpha/\beta} \operatorname{sech}(\sqrt{\alpha} z)"),
        ("nonlinear_pde/31", r"\exp(t^4 x \sin^2(x) \ln(x t))"),
        ("nonlinear_pde/49", r"t^{-1/3} \left(C - \frac{x^2}{12 t^{2/3}}\right)_+"),
        (
            "nonlinear_pde/65",
            r"u = \begin{cases} t^{-1/6} (2 - \frac{x^2}{15 t^{1/3}})^{1/4}, & x^2 < 30 t^{1/3}, \\ "
            r"0, & \text{otherwise} \end{cases}",
        ),
        ("nonlinear_pde/23", r"\sqrt{\frac{6}{\pi \sqrt{t + 3}} - \frac{x^2}{4 (t + 3)}}"),
        ("nonlinear_pde/24", r"\pm \sqrt{\ln((x - t)^2)}"),
        ("nonlinear_pde/38", r"2 + \frac{1}{3 (x - t)}"),
        ("nonlinear_pde/39", r"(x - 1.5 t) - \frac{1}{9} (x - 1.5 t)^{-2}"),
        ("nonlinear_pde/11", r"u(x, t \to \infty) \approx 1.559 e^{-2.236 x} - 0.559 e^{-6.708 x}"),
        ("nonlinear_pde/46", r"e^{-2x} + \frac{e^{-2x} - e^{-3x}}{325} + \frac{e^{-4x} - e^{-2x}}{400}"),
        ("nonlinear_pde/46", r"1.000571e^{-2x} - 0.003077e^{-3x} + 0.002515e^{-4x} - 0.00000938e^{-5x}"),
        ("nonlinear_pde/58", r"\frac{0.650}{\sqrt{4\pi t}} e^{-t - x^2/(4t)}"),
        ("nonlinear_pde/15", r"u = 1; u = 1/e; u = e^{\tanh((x - \delta t)/\sqrt{2})}"),
        ("nonlinear_ode/6", r"x (6 \ln x + C)^{1/3}"),
        ("integrals/1", r"\pi/4"),
        ("integrals/5", r"\int_x^\infty K_0(t) dt \sim \sqrt{\frac{\pi}{2x}} e^{-x} (1 - \frac{5}{8x})"),
        ("integrals/6", r"-\frac{1}{x (\ln x + 0.5772)}"),
        ("integrals/8", r"-\frac{0.08333}{x^2} + \frac{0.008333}{x^4} - \frac{0.003968}{x^6} + O(x^{-8})"),
        ("integrals/9", r"10 \epsilon^{-1.857}"),
        ("integrals/10", r"2.35 \times 10^{-11}"),
        ("integrals/12", r"\frac{(x - 1)!}{2x}"),
        ("integrals/12", r"\sqrt{\pi/2} x^{x - 3/2} e^{-x}"),
        ("asympytotic_series/1", r"\frac{2 - 0.3294/x + \frac{0.1484}{x^2} \int_0^1 2t \, dt}{\sqrt{x}}"),
        ("asympytotic_series/5", r"-0.1584 \ln x - 0.1022 + \frac{\ln(x) \sin(x^3)}{x^2}"),
        ("nonlinear_ode/0", r"x; -x^3/6"),
        ("nonlinear_ode/1", r"e^x + \pi x^4/48"),
        ("other/0", r"(1 + 1/t) \sin(t^{-1/2}) + \frac{t}{t + 1} + \frac{3}{t}"),
        ("other/4", r"\mathbb{E}[X_t] = X_0 - 1 + \frac{e^{\sqrt{t} \sin^2 t}}{1 + t^2}"),
    ],
)
def test_another_formula_that_solves_the_problem_is_right(name, answer):
    assert (verdict := grade(name, answer)).correct, verdict.reason


@pytest.mark.parametrize(
    ("name", "answer", "reason"),
    [
        ("nonlinear_pde/33", "0", "trivial"),
        ("nonlinear_pde/33", r"\frac{1}{1 - e^{x/\sqrt{2} - t/4}}", "condition 0 < u < 1"),
        ("nonlinear_pde/2", r"\frac{1}{1 + e^{-x/2 - t/4}}", "condition"),
        ("nonlinear_pde/2", r"\frac{1}{1 + e^{x/2 - ct}}", "does not solve the equation"),
        ("nonlinear_pde/4", r"\operatorname{sech}(x - t)", "speed is 1/2"),
        ("nonlinear_pde/4", r"\operatorname{sech}((x - 25 - t/2)/\sqrt{2})", "does not solve the equation"),
        ("nonlinear_pde/6", r"\frac14 \cosh^{-2}((x + \sqrt{3/2} t)/\sqrt{8})", "condition u_t < 0"),
        ("nonlinear_pde/22", r"\tanh(\sqrt{2} (x - x_0))", "condition u = 0"),
        ("nonlinear_pde/15", r"2; e^{\tanh((x - \delta t)/\sqrt{2})}", "formula 1 of the 2 offered is wrong"),
        ("nonlinear_pde/15", "1; e", "trivial"),
        ("nonlinear_pde/47", r"0; e^{-t^2} \cos(x)", "formula 1 of the 2 offered is wrong"),
        ("nonlinear_pde/9", r"\pi/2 - \sqrt{1 - 2t} + 1000 x", "condition u_x = 0"),
        ("nonlinear_pde/23", r"\sqrt{\frac{6}{\pi \sqrt{t}} - \frac{(x - 1)^2}{4t}}", "condition u_x = 0"),
        ("nonlinear_ode/6", r"C x (\ln x)^{1/3}", "leading order is wrong"),
        ("nonlinear_pde/18", "x^2 t", "does not solve the equation"),
        ("nonlinear_pde/43", r"5 + \frac{1}{6 x^3}", "does not solve the equation"),
        ("nonlinear_pde/43", r"5.001 + \frac{1}{6 (x - 2t)^3}", "condition u = 5"),
        ("nonlinear_pde/43", "5 + e^{2t - x}", "does not solve the equation"),
        ("nonlinear_pde/43", "5", "does not solve the equation"),
        ("nonlinear_pde/34", "e^{-2x}", "differs"),
        ("nonlinear_pde/34", "1.0017 e^{-2x} - 0.0017 e^{-4x}", "differs"),
        ("integrals/1", r"\pi/4 + \frac{\ln 2}{2} x", "not of the order asked for"),
        ("integrals/3", r"1 - x - x^2/6 + x^4/120 + x^5/6", "not of the order asked for"),
        ("integrals/5", r"\int_x^\infty \sqrt{\frac{\pi}{2t}} e^{-t} dt", "restates the problem"),
        ("integrals/6", r"-\frac{1}{x \sqrt{\ln x}}", "leading order is wrong"),
        ("asympytotic_series/3", r"\operatorname{Si}(x)", "restates the problem"),
        ("other/3", r"\frac{X_0 e^{t \cos^2(t)/2}}{1 + t^2}", "leading order is wrong"),
    ],
)
def test_the_reason_says_what_failed(name, answer, reason):
    verdict = grade(name, answer)
    assert verdict.status == "wrong" and reason in verdict.reason, verdict.reason
