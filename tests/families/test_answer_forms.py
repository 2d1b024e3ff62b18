"""Answers in the forms that models write, each with the score that a careful reader gives it."""

import pytest

from hardmath_lm_eval import grade_hardmath

SYMBOLIC = r"Scale \[a_1 x^{7} + a_2 x^{3} + a_3\] to $\epsilon y^{7} + y^{3} + 1$."
NUMERIC = r"Scale \[2 x^{4} + 4 x^{2} - 3\] to $\epsilon y^{4} \pm y^{2} \pm 1$."  # 3/8
ROOTS = r"Find the roots of \[\epsilon x^{6} - x^{2} + 1\] for small and large $\epsilon$."
ODD_ROOTS = r"Find the roots of \[\epsilon x^{3} + x^{2} - 1\] for small and large $\epsilon$."
SMALL_ROOT = r"Find the roots of \[\epsilon x^{2} + 9 x - 1\] for small and large $\epsilon$."
CORRECTIONS = r"Expand the roots of \[\epsilon x^{3} - x + 1\] in $\epsilon$, keeping the first correction."
SECOND_ORDER = (
    r"Expand the roots of \[\epsilon x^{2} + x - 1\] in $\epsilon$, keeping the first 2 corrections."
)
INTEGRAL = r"Estimate $\int_0^{30} \frac{1}{\epsilon + 4 x^{2} + 8 x^{6}} dx$."
MONOMIAL = r"Estimate $\int_0^{30} \frac{1}{\epsilon + 4 x^{2}} dx$."
LINEAR = r"Estimate $\int_0^{30} \frac{1}{\epsilon + 4 x + x^{2}} dx$."
LAPLACE = r"Estimate $\int_{0}^{1} (t + 2) e^{x (t^{2} + 0.5 t)} dt$ for large $x$."  # 1.2 e^(1.5 x) / x
GAUSSIAN = r"Estimate $\int_{-1}^{1} (t + 2) e^{x (\cos(t))} dt$ for large $x$."
ODE = r"Solve $y''' = y'^{%d} + y$ with $y(0) = 1, y'(0) = 1, y''(0) = 0$ for small and large x."

SMALL = r"1, -1, \pm \epsilon^{-1/4}, \pm i \epsilon^{-1/4}"
LARGE = r"\epsilon^{-1/6} e^{i \pi (2k+1)/6}"
SIX = rf"{LARGE}, k = 0, \ldots, 5"
SERIES = r"1 + x + \frac{x^3}{3}"
PEAK, WIDE, FLAT = r"\frac{\pi}{4\sqrt{\epsilon}}", r"0.740 \epsilon^{-5/6}", r"\frac{30}{\epsilon}"
NEAR_ROOTS = r"1 + \epsilon, \pm \epsilon^{-1/2} - \frac12"
FAR_ROOTS = (
    r"\omega \epsilon^{-1/3} + \frac{\epsilon^{-2/3}}{3 \omega}, \omega = -e^{2 \pi i k/3}, k = 0, 1, 2"
)

BOXES = {
    SYMBOLIC: [
        (r"\epsilon = \frac{a_1 a_3^{4/3}}{a_2^{7/3}}", 1),
        (r"a1*(a3/a2)**(7/3)/a3", 1),
        (r"\frac{a_1}{a_3} \sqrt[3]{(a_3/a_2)^7}", 1),
        (r"a_1 a_3^{1.33} a_2^{-2.33}", 1),
        (r"\epsilon y^7 + y^3 + 1, \quad \epsilon = a_1 a_3^{4/3} a_2^{-7/3}", 1),
        (r"\epsilon = \frac{a_1 s^7}{a_3}, \text{ where } s = (a_3/a_2)^{1/3}", 1),
        (r"\epsilon = a_1 a_3^{4/3} a_2^{-7/3}, \quad a_2 > 0", 1),
        (r"a_1 a_3^{1.3} a_2^{-2.3}", 0),
        (r"C a_1 a_3^{4/3} a_2^{-7/3}", 0),
        (r"1.001 a_1 a_3^{4/3} a_2^{-7/3}", 0),
        (r"\pm a_1 a_3^{4/3} a_2^{-7/3}", 0),
        (r"\epsilon^3 = a_1 a_3^{4/3} a_2^{-7/3}", 0),
    ],
    NUMERIC: [
        (r"\epsilon = -\frac38", 1),
        (r"|\epsilon| \approx 0.38", 1),
        (r"\pm 3.75 \times 10^{-1}", 1),
        (r"\frac{2}{3} \left(\frac{3}{4}\right)^2 (\approx 0.375)", 1),
        (r"\epsilon = 3/8 \text{ (or } 0.375)", 1),
        (r"0.4", 0),
        (r"0.381", 0),
        (r"\epsilon < 0.375", 0),
        (r"1/\epsilon = 0.375", 0),
        (r"\epsilon = 0.375 \text{ or } 0.5", 0),
        (r"\epsilon = 0.375, 0.5, 0.75", 0),
        (r"0.375 \text{ (or } 0.5)", 0),
        (r"0.375 \text{ (but maybe 2)}", 0),
        (r"0.375 \text{ or if that is wrong } 2", 0),
        (r"0.375 \text{ if scaled, otherwise } 2", 0),
        (r"\text{not } 0.375", 0),
    ],
    ROOTS: [
        (rf"[{SMALL}], [{SIX}]", 1),
        (rf"[[{SIX}], [{SMALL}]]", 1),
        (rf"\text{{For large }}\epsilon: [{SIX}] \text{{For small }}\epsilon: [{SMALL}]", 1),
        (rf"small\_epsilon\_roots = [{SMALL}], large\_epsilon\_roots = [{SIX}]", 1),
        (rf"x_{{\text{{small}}}} = \{{{SMALL}\}}; x_{{\text{{large}}}} = {SIX}", 1),
        (rf"\begin{{aligned}} \epsilon \to 0 &: {SMALL} \\ \epsilon \to \infty &: {SIX} \end{{aligned}}", 1),
        (rf"\begin{{array}}{{ll}} \text{{small}} & {SMALL} \\ \text{{large}} & {SIX} \end{{array}}", 1),
        (rf"\begin{{cases}} [{SMALL}] & \epsilon \ll 1 \\ [{SIX}] & \epsilon \gg 1 \end{{cases}}", 1),
        (rf"[{SMALL}] \text{{ for small }} \epsilon, [{SIX}] \text{{ for large }} \epsilon", 1),
        (rf"[{SMALL}], [{LARGE}]_{{k=0}}^{{5}}", 1),
        (rf"[{SMALL}], [{LARGE} for k in range(6)]", 1),
        (rf"[{SMALL}], [{LARGE}]", 1),
        (rf"[{SMALL}], \{{{LARGE} \mid 0 \le k < 6\}}", 1),
        (
            rf"[{SMALL}], [\frac{{\pm\sqrt3 \pm \mathrm{{I}}}}{{2\epsilon^{{1/6}}}}, \pm I eps^{{-0.17}}]",
            1,
        ),
        (rf"[{SMALL}], \epsilon^{{-1/6}} [\pm i, \pm 0.866 + 0.5j, \pm 0.866 - 0.5j]", 1),
        (rf"[{SMALL}], [\epsilon^{{-1/6}} (\cos\frac{{(2n+1)\pi}}{{6}} + i \sin\frac{{(2n+1)\pi}}{{6}})]", 1),
        (rf"[{SMALL}], [\omega_k \epsilon^{{-1/6}}, \omega_k = e^{{i\pi(2k+1)/6}}, k = 0, \dots, 5]", 1),
        (r"['1', '-1', 'epsilon**(-1/4)*I**k'], ['(-1/epsilon)**(1/6)*exp(2*pi*I*k/6)']", 1),
        (r"[x_1 = 1, x_2 = -x_1]", 1 / 6),
        (r"\begin{bmatrix} 1 \\ -1 \end{bmatrix}, \begin{bmatrix} i/\sqrt[6]{\epsilon} \end{bmatrix}", 1 / 4),
        (r"\begin{bmatrix} 1 & -1 \\ i\epsilon^{-1/6} & -i\epsilon^{-1/6} \end{bmatrix}", 1 / 3),
        (r"[e^{i\pi/6}\epsilon^{-1/6}, i\epsilon^{-1/6}, \dots, e^{11i\pi/6}\epsilon^{-1/6}]", 1 / 2),
        (r"[e^{i\pi/6}\epsilon^{-1/6}, i\epsilon^{-1/6}, \dots]", 1 / 6),
        (r"\text{regular roots}: [1, -1], \text{singular roots}: [\pm \epsilon^{-1/4}]", 1 / 6),
        (rf"[{SMALL}]", 1 / 2),
        (rf"[{SMALL}, {SIX}]", 1 / 4),
        (rf"[{SMALL}], [{SIX}], [1], [2]", 1 / 2),
        (rf"\text{{large}}: [{SMALL}], \text{{small}}: [{SIX}]", 0),
        (r"[1, 1, 1, 1, 1, 1]", 1 / 12),
        (r"[\epsilon^{-1/6} e^{i \pi k/6}, k = 0, \dots, 11]", 1 / 4),
        (r"[k, \epsilon^{-1/n}, C \epsilon^{-1/4}]", 0),
    ],
    ODD_ROOTS: [
        (r"[\pm 1, -1/\epsilon], [-\sqrt[3]{-1/\epsilon}, \frac{-1 \pm i\sqrt3}{2\sqrt[3]{\epsilon}}]", 1),
        (r"[\pm 1, -1/\epsilon], [(-1)^{2k/3} \epsilon^{-1/3}, k = 0, 1, 2]", 1),
        (r"[\pm 1 - \epsilon/2, -1/\epsilon + O(\epsilon)]", 1 / 2),
    ],
    SMALL_ROOT: [
        (r"[0.111, -9/\epsilon], [\pm \epsilon^{-1/2}]", 1),
        (r"[0.15, -9/\epsilon], [\pm \epsilon^{-1/2}]", 3 / 4),
    ],
    CORRECTIONS: [
        (rf"[{NEAR_ROOTS}], [{FAR_ROOTS}]", 1),
        (r"[1 + \epsilon + 3\epsilon^2, \pm \epsilon^{-1/2} - \frac12 \mp \frac38 \sqrt{\epsilon}]", 1 / 2),
        (r"[\frac{1}{1 - \epsilon}, \pm \frac{1}{\sqrt\epsilon} (1 \mp \frac{\sqrt\epsilon}{2})]", 1 / 2),
        (r"[\frac{1}{1 - \epsilon}, \pm \epsilon^{-1/2} - 0.5 \pm 0.1 \epsilon^{1/2}]", 1 / 2),
        (r"[x_0 + \epsilon x_0^3, x_0 = 1]", 1 / 6),
        (r"[-\epsilon^{-0.333} - 0.333 \epsilon^{-0.667}]", 1 / 6),
        (r"[1, 1 + \epsilon]", 1 / 6),
        (r"[1, \pm \epsilon^{-1/2}]", 1 / 4),
        (r"[1 - \epsilon, \pm \epsilon^{-1/2} + \frac12]", 1 / 4),
        (r"[1 + 1.1 \epsilon]", 1 / 12),
        (r"[1 + \epsilon^2]", 1 / 12),
        (r"[1 + \sqrt\epsilon + \epsilon]", 1 / 12),
        (r"[1 + \epsilon \ln \epsilon]", 1 / 12),
        (r"[1 + C \epsilon]", 0),
        (r"[1 + \epsilon, 1 - \epsilon, 1 + 2\epsilon, 1 - 2\epsilon, 1 + 3\epsilon, 1 - 3\epsilon]", 1 / 12),
    ],
    SECOND_ORDER: [
        (
            ", ".join([r"[\frac{-1 \pm \sqrt{1 + 4\epsilon}}{2\epsilon}]"] * 2),
            1,
        ),
        (r"[1 - \epsilon + 2\epsilon^2, -1/\epsilon - 1 + \epsilon]", 1 / 2),
        (r"[\pm \epsilon^{-1/2} - \frac{1}{2\epsilon} \pm \frac18 \epsilon^{-3/2}]", 1 / 2),
        (r"[1 - \epsilon, -1/\epsilon - 1]", 1 / 4),
    ],
    INTEGRAL: [
        (f"[{PEAK}, {WIDE}, {FLAT}]", 1),
        (f"{FLAT}; {PEAK}; {WIDE}", 1),
        (r"\frac{(\epsilon/4)^{1/2}}{\epsilon}, \frac{(\epsilon/8)^{1/6}}{\epsilon}, 30/\epsilon", 1),
        (
            rf"I(\epsilon) \sim \begin{{cases}} {PEAK}, & \epsilon < 1 \\ {WIDE}, & "
            rf"1 \ll \epsilon \ll 10^{{9}} \\ {FLAT}, & \epsilon > 10^9 \end{{cases}}",
            1,
        ),
        (rf"{PEAK} + O(1) \text{{ as }} \epsilon \to 0", 1 / 3),
        (r"\frac{1}{2\sqrt\epsilon} \atan(60/\sqrt\epsilon)", 2 / 3),
        (rf"\text{{small}}: {FLAT}, \text{{large}}: {PEAK}", 0),
        (f"{PEAK}, {WIDE}, {FLAT}, 1, 2, 3", 1 / 2),
        (rf"\pm {PEAK}, \pm {WIDE}, \pm {FLAT}", 1 / 2),
        (r"C \epsilon^{-1/2}, O(\epsilon^{-5/6}), L/\epsilon", 0),
        (r"\int_0^{30} \frac{dx}{\epsilon + 4x^2 + 8x^6}", 0),
    ],
    MONOMIAL: [
        (f"{PEAK}, {PEAK}, {FLAT}", 1),
        (rf"\text{{intermediate}}: {PEAK}, \text{{very large}}: {FLAT}", 1),
        (rf"\text{{small}}: {FLAT}", 0),
    ],
    LINEAR: [
        (r"\frac14 \ln(1/\epsilon), \frac{\pi}{2\sqrt\epsilon}, 30/\epsilon", 1),
        (r"0.25, \frac{\pi}{2\sqrt\epsilon}, 30/\epsilon", 2 / 3),
    ],
    LAPLACE: [
        (r"I(x) \approx \frac{1.2 e^{1.5x}}{x} \text{ as } x \to \infty", 1),
        (r"I(x) \sim \frac{(1+2) e^{x (1^2 + 0.5)}}{x (2 + 0.5)} (1 + O(1/x))", 1),
        (r"1.2*exp(1.5*x)/x - 4/x", 1),
        (r"\frac{3}{2.5x} e^{\lambda x}, \text{ where } \lambda = 1.5", 1),
        (r"t_{\max} = 1, \quad I \approx 1.2 e^{1.5x}/x", 1),
        (r"\begin{aligned} I &\approx \int_0^1 3 e^{xt} dt \\ &\approx 1.2 e^{1.5x}/x \end{aligned}", 1),
        (r"-1.2 e^{1.5x}/x", 1 / 2),
        (r"1.2 e^{1.5x}/\sqrt{x}", 1 / 2),
        (r"1.2 e^{1.5x}/x \text{ or } 2 e^{1.5x}/x", 1 / 2),
        (r"1.2 e^{1.51x}/x", 0),
        (r"C e^{1.5x}/x", 0),
        (r"1.2 e^{1.5x}/x + e^{2x}", 0),
        (r"1.2 e^{1.5x}/x, \quad 1.2 e^{x}/x", 0),
    ],
    GAUSSIAN: [(r"2 \sqrt{\frac{2\pi}{x}} e^x", 1), (r"\sqrt{2\pi/x} \, e^{x}", 1 / 2)],
    ODE % 2: [
        (rf"[y(x) \approx {SERIES} + O(x^4), y(x) \approx \frac{{6}}{{x^* - x}}]", 1),
        (rf"-\frac{{6}}{{x - x_0}} + C, \quad {SERIES}", 1),
        (
            rf"{SERIES}, \frac{{6}}{{x^* - x}} + C, \text{{ where }} C \text{{ and }} x^* \text{{ are free}}",
            1,
        ),
        (rf"y = \begin{{cases}} {SERIES} & x < 0.1 \\ 6/(x_c - x) & x \approx x_c \end{{cases}}", 1),
        (rf"y = {SERIES}, y = 6/(x^* - x), y' = 6/(x^* - x)^2", 1),
        (rf"{SERIES}, \frac{{6}}{{x^* - x}}, \text{{ where }} x^* \approx 50", 3 / 4),
        (rf"{SERIES}, \frac{{6}}{{50 - x}}", 3 / 4),
        (rf"{SERIES}, \frac{{A}}{{x^* - x}}", 1 / 2),
        (rf"{SERIES}, -\frac{{6}}{{x}}", 1 / 2),
        (rf"{SERIES}, \frac{{6}}{{y - x}}", 1 / 2),
        (rf"{SERIES}, y' = \frac{{6}}{{x^* - x}}", 1 / 2),
        (r"1 + x, \frac{6}{x^* - x}", 1 / 2),
        (rf"{SERIES}, 6/(x^* - x), 3/(x^* - x), 1/(x^* - x)", 1 / 2),
        (r"\text{large } x: 6/(x^* - x) \text{ or } 3/(x^* - x)", 1 / 3),
        (rf"\text{{large }} x: {SERIES}, \text{{small }} x: 6/(x^* - x)", 0),
        (r"1, 1", 0),
    ],
    ODE % 4: [
        (r"y = \sqrt[3]{30} (x - x^*)^{1/3} + \text{constant}", 1 / 2),
        (r"y = y^* - 3.11 (x^* - x)^{0.33}", 1 / 2),
        (r"y = C + 3.11 (x^* - x)^{1/3}", 0),
    ],
    ODE % 5: [(r"C \mp 12^{1/4} \sqrt{x^* - x}", 1 / 2), (r"1.86 \sqrt{x - x^*}", 1 / 2)],
}

RESPONSES = [
    (NUMERIC, r"So boxed{0.375}. That is all.", 1),
    (NUMERIC, r"The final answer is $3/8$.", 1),
    (NUMERIC, r"First \boxed{0.5}. That was a slip, and in fact \boxed{0.375}", 1),
    (NUMERIC, r"First \boxed{0.375}. That was a slip, and in fact \boxed{0.5}", 0),
    (NUMERIC, r"\boxed{0.5} or \boxed{0.375}", 0),
    (NUMERIC, r"<think>\boxed{0.375}", 0),
    (NUMERIC, '\\boxed{0.375}\n```python\nprint(r"\\boxed{%s}" % eps)\n```', 1),
    (
        ROOTS,
        rf"For small $\epsilon$: \boxed{{[{SMALL}]}}" + "\n" + rf"For large $\epsilon$: \boxed{{{SIX}}}",
        1,
    ),
    (
        ROOTS,
        rf"For large $\epsilon$: \boxed{{[{SMALL}]}}" + "\n" + rf"For small $\epsilon$: \boxed{{{SIX}}}",
        0,
    ),
    (ROOTS, rf"\boxed{{{SMALL}}} for small $\epsilon$, and \boxed{{{SIX}}} for large $\epsilon$.", 1),
    (ROOTS, rf"\boxed{{{SMALL}}} for large $\epsilon$, and \boxed{{{SIX}}} for small $\epsilon$.", 0),
    (ROOTS, r"\boxed{[]} and again \boxed{[]}", 0),
    (INTEGRAL, rf"Small: \boxed{{{PEAK}}}. Large: \boxed{{{WIDE}}}. Very large: \boxed{{{FLAT}}}.", 1),
    (MONOMIAL, rf"Small: \boxed{{{PEAK}}}. Large: \boxed{{{PEAK}}}. Very large: \boxed{{{FLAT}}}.", 1),
    (INTEGRAL, rf"The width is \boxed{{\sqrt\epsilon}}. In all, \boxed{{{PEAK}, {WIDE}, {FLAT}}}", 1),
    (INTEGRAL, ", ".join(rf"\boxed{{{f}}}" for f in (1, 2, 3, PEAK, WIDE, FLAT)), 1 / 2),
    (ODE % 2, rf"Near 0, \boxed{{{SERIES}}}. Near the blow-up, \boxed{{6/(x^* - x)}}", 1),
]


@pytest.mark.parametrize(
    ("question", "response", "score"),
    [(question, rf"\boxed{{{box}}}", score) for question, cases in BOXES.items() for box, score in cases]
    + RESPONSES,
    ids=lambda value: str(value)[:60],
)
def test_form(question, response, score):
    verdict = grade_hardmath(response, question)
    assert verdict.score == pytest.approx(score), f"{response}: {verdict.reason}"


def test_the_verdict_says_what_happened_in_each_regime():
    verdict = grade_hardmath(rf"\boxed{{[1, -1], [{SIX}]}}", ROOTS)
    assert verdict.reason == "small: 2 of 6 roots, missing those of order eps^(-1/4); large: 6 of 6 roots"
    assert verdict.parts == {"small": pytest.approx(1 / 3), "large": 1}
