"""The one rule of the deep families, on answers as models write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardmath_lm_eval.grading import make_item

# Each truth, with its family and its decoy.
PROBLEMS = {
    "flat": ("degenerate_laplace", r"\frac{\sqrt{3} \Gamma(3/4)}{9} x^{-3/4}", r"\frac{1}{2} x^{-3/4}"),
    "moving": ("degenerate_laplace", r"\frac{225 \sqrt{\pi} e^5}{2} x^{-3/2} \exp(-4 \sqrt{3} x^{1/2})", "0"),
    "vertex": ("double_laplace", r"\frac{1}{20} x^{-1} \ln(x)", r"\frac{1}{3} x^{-41/70}"),
    "edge": ("double_laplace", r"\frac{\Gamma(1/7) \Gamma(2/7)}{28} x^{-20/7}", "x^{-2}"),
    "logs": ("mellin_sum", r"\frac{1}{3} \ln^{2}(1/x)", "x^{-1}"),
    "catalan": ("mellin_sum", r"-\frac{2 G}{\pi} x", "x^{-1}"),
    "zeta": ("mellin_sum", r"\frac{7 \zeta(3)}{4 \pi^{2}} x^{-1}", "x^{-2}"),
    "log 2": ("mellin_sum", r"\frac{(\ln 2)}{2} x^{-1}", "x^{-2}"),
    "small": ("mellin_sum", r"2 x^{-5} \exp\left(-\frac{\pi^{2}}{5} x^{-1}\right)", "e^{-1/x}"),
    "layer": ("boundary_layer", r"-\frac{1024}{9 \pi} \epsilon^{-4} \exp(-\frac{4}{3} \epsilon^{-1})", "0"),
    "outer": ("boundary_layer", r"\frac{10 e}{3}", r"\frac{10 e}{3}"),
    "width": ("resonance", r"\frac{5}{4} \epsilon^{3}", r"\frac{9}{4} \epsilon^{3}"),
}


ASKED = {"layer": "y'(0)", "outer": "y(-2)"}


def item(name):
    family, answer, decoy = PROBLEMS[name]
    tags = {"grader": "leading_term", "family": family, "decoy": decoy, "asked": ASKED.get(name)}
    return make_item("", answer, tags=tags)


def cases(table):
    return [tuple(map(str.strip, line.split(" :: "))) for line in table.strip().splitlines()]


def graded(name, text):
    text = text.replace("«", r"$\boxed{").replace("»", "}$")
    is_whole = any(word in text for word in ("boxed", "answer", "leading"))
    return item(name).grade(text if is_whole else rf"So \[\boxed{{{text}}}\]")


RIGHT = r"""
flat :: I(x) \sim \frac{\Gamma\!\left(\tfrac34\right)}{3\sqrt3}\,x^{-3/4}
flat :: I(x) \approx 0.2358\, x^{-0.75} \quad \text{as } x \to \infty
flat :: \frac{0.237}{\sqrt[4]{x^3}}
flat :: \frac{\pi\sqrt{6}}{9\,\Gamma(1/4)} x^{-3/4}
flat :: \frac{4}{3} \frac{(3/4)!}{3^{3/2}} x^{-3/4}
flat :: \Gamma(3/4) (9x)^{-3/4} + O(x^{-5/4})
flat :: \Gamma(3/4) (9x)^{-3/4} \left(1 + \frac{1000}{x^{1/100}}\right)
flat :: \Gamma(3/4) (9x)^{-3/4} \left(1 + O(x^{-1/2})\right)
flat :: \Gamma(3/4) (9x)^{-3/4} + c_1 x^{-5/4} + \dots
flat :: I(x) \sim \Gamma(3/4) (9x)^{-3/4} \approx 0.236 x^{-3/4}
flat :: I(x) \sim C x^{-3/4}, \quad C = \frac{\sqrt{3}}{9} \Gamma(3/4)
flat :: We get $\boxed{I(x) \sim C x^{-3/4}}$, where $C = 3^{-3/2} \Gamma(3/4) \approx 0.2358$.
flat :: <think>It is \boxed{1}. No.</think> The final answer is $0.2358 x^{-3/4}$.
flat :: 0.2358*x**(-3/4)
flat :: Γ(3/4)·(9x)^(−3/4)
moving :: I(x) \sim \frac{225}{2}\sqrt{\pi}\, x^{-3/2} e^{5 - 4\sqrt{3x}}
moving :: 2.959 \times 10^4 \, x^{-1.5} \exp(-6.928 \sqrt{x})
moving :: 29600 x^{-3/2} e^{-6.93 x^{0.5}}
moving :: \frac{225\sqrt\pi}{2 x \sqrt{x}} \exp\left(-\sqrt{48 x} + 5 + \frac{3}{\sqrt x}\right)
moving :: \frac{225\sqrt\pi}{2} \exp\left(-\sqrt{48 x + 7} + 5 - \frac32 \ln x\right)
vertex :: \frac{\log x}{20x}
vertex :: \frac{\ln(3x) + \gamma + 500}{20 x}
vertex :: \frac{1}{20} \ln x \, x^{-1}
vertex :: \frac{1}{10 x} \ln \sqrt{x} + \frac{C}{x}
edge :: \frac{B(1/7, 2/7) \Gamma(3/7)}{28} x^{-20/7}
edge :: \frac{\mathrm{B}\left(\frac17, \frac27\right) \Gamma(3/7)}{28\, x^{2.857}}
logs :: S(x) \sim \frac13 (\ln x)^2
logs :: \frac{1}{3}\log^2\frac{1}{x} + 50 \log\frac{1}{x} + \zeta''(0)
logs :: \frac{|\ln x|^2}{3} \quad (x \to 0^+)
logs :: \frac{1}{3}\left(\ln\frac{2\pi}{x} + \gamma\right)^2
catalan :: -\frac{2G}{\pi}x, \quad \text{where } G \text{ is Catalan's constant}
catalan :: $\boxed{-\frac{2Gx}{\pi}}$, where $G = \sum_{k=0}^\infty (-1)^k/(2k+1)^2 \approx 0.916$.
catalan :: -\frac{2\,\mathrm{Catalan}}{\pi} x
catalan :: -\frac{2 \beta(2)}{\pi} x
catalan :: -\frac{2 L(2, \chi_{-4})}{\pi} x
catalan :: -L'(-1, \chi_4)\, x
catalan :: -0.583x
zeta :: \frac{7\zeta(3)}{4\pi^2 x}
zeta :: -\frac{7 \zeta'(-2)}{x}
zeta :: \frac{7 \zeta(3)^2}{24 \zeta(2) \zeta(3) x}
log 2 :: \frac{\ln 2}{2x}
log 2 :: \tfrac12 \ln 2 \, x^{-1}
log 2 :: \frac{\eta(1)}{2x}
small :: S(x) \sim \frac{2}{x^5} e^{-\pi^2/(5x)}
small :: 4 \sin\tfrac{\pi}{6}\, x^{-5} e^{-\frac{\pi^2}{5x}}
small :: S(x)\;\sim\;\left(\frac{\sqrt[5]{2}}{x}\right)^{\!5}\exp\!\Big(-\frac{\pi^2}{5x}\Big),\qquad x\to0^+
small :: S(x) = 2 x^{-5}\,\mathrm{e}^{-\pi^2/(5x)}\,(1+o(1))
small :: S(x) = (2 + O(x))\, x^{-5} e^{-\pi^2/(5x)}
small :: 2 x^{-5} e^{-\pi^2/5x}
small :: \frac{1}{x^5 \sinh(\pi^2/(5x))}
small :: 2 x^{-5} e^{-1.974/x} + x^{-9} e^{-2/x}
layer :: y'(0) \sim -\frac{1024}{9\pi}\,\varepsilon^{-4}\, e^{-4/(3\varepsilon)}
layer :: y'(0) \approx -36.2\, \epsilon^{-4} e^{-1.333/\epsilon} \text{ as } \epsilon \to 0^+
layer :: -\frac{1024}{9\pi\varepsilon^4} e^{-4/3\varepsilon}
layer :: -1024/(9*pi*eps**4)*exp(-4/(3*eps))
outer :: y(-2) \sim \frac{10e}{3}
outer :: y(-2) \to 9.061
outer :: y(-2) = 9.06 + O(\epsilon)
width :: W(\epsilon) \sim \frac{5}{4}\epsilon^3
width :: \Delta d = 1.25\,|\varepsilon|^3 + O(\varepsilon^4)
width :: W \sim \left|-\frac54\right| \epsilon^3
width :: W(\epsilon) = d_+ - d_- \sim \frac54 \epsilon^3
width :: \text{width} \approx \frac{5\epsilon^3}{4}
flat :: 0.2358 x^{-3/4} + o(x^{-3/4})
flat :: 0.2358 x^{-3/4} + \mathcal{O}{\left(x^{-3/4 - \delta}\right)}
flat :: I(x) ~ 0.2358 x^(-3/4)
flat :: 0.2358~x^{-3/4}
flat :: «0.2358 x^{-3/4}» or $\Gamma(3/4) (9x)^{-3/4}$
moving :: 29600 x^{-3/2} e^{-6.9282 \sqrt{x} + o(1)}
vertex :: \frac{\ln x}{20 x} + O(1/x)
catalan :: «-\frac{2Kx}{\pi}» where $K$ is Catalan's constant.
catalan :: -\frac{2Gx}{\pi}, \quad G = \text{Catalan's constant}
small :: 2 x^{-5} e^{-\pi^2/(5x)} (1 + O(e^{-c/x}))
small :: 2 x^{-5} e^{-1.973/x}
small :: x^{-5} \operatorname{sech}(\pi^2/(5x))
small :: 2 x^{-5} e^{-\pi^2/(5x)} + \text{exponentially smaller terms}
layer :: y^{\prime}(0) ~ -36.2 \epsilon^{-4} e^{-1.33/\epsilon}
layer :: y(0) \sim \epsilon^{-3} e^{-4/(3\epsilon)}, \quad y'(0) \sim -36.2 \epsilon^{-4} e^{-4/(3\epsilon)}
layer :: «y'(0) \sim -36.2 \epsilon^{-4} e^{-4/(3\epsilon)}» For the value itself we find «y(0) \sim \epsilon»
outer :: y(-2) = 9.06, \quad y'(-2) = 3
outer :: y(-2; \epsilon) \sim 9.06
width :: Final answer: W(ε) ~ 1.25ε³
width :: The leading term is $\frac54 \epsilon^3$.
width :: \frac54 \epsilon^3 + (\text{higher order})
width :: \frac54 \epsilon^3 + O(\epsilon^\infty)
width :: «W \sim \frac54 \epsilon^3» (The half-width is «\frac58 \epsilon^3».)
width :: «W \sim \frac94 \epsilon^3» Wait, a path is missing. It is «\frac54 \epsilon^3»
width :: «C \epsilon^p» where $C = 5/4$, $p = 3$.
"""
WRONG = r"""
flat :: 0.2358 x^{-3/4} + O(1) :: remainder is no smaller
flat :: 0.2358 x^{-3/4} + o(1) :: remainder is no smaller
flat :: 0.2358 x^{-3/4} + O(x^{-3/4}) :: remainder is no smaller
flat :: 0.2358 x^{-3/4} (1 + O(x)) :: remainder is no smaller
flat :: 0.2358 x^{-3/4 + o(1)} :: left to expand
flat :: I'(x) \sim 0.2358 x^{-3/4} :: no formula
flat :: I(x) \not\sim 0.2358 x^{-3/4} :: no formula
flat :: «C x^{-3/4}» where $C = \Gamma(3/4) \approx 0.2358$. :: offers 2
moving :: 29600 x^{-3/2} e^{-4 \sqrt{3 x} + O(x^{1/4})} :: left to expand
moving :: 29600 x^{-3/2} e^{-4 \sqrt{3 x} + O(1)} :: left to expand
small :: 2 x^{-5} e^{-\pi^2/(5x)} + O(x^{10}) :: remainder is no smaller
small :: 0 :: it is the decoy
logs :: 0 :: 0 is not a leading term
layer :: -36.2 \epsilon^{-4} e^{-1.338/\epsilon} :: the exponential is
layer :: -36.2 \epsilon^{-4} e^{-1.334/\epsilon} :: the exponential is
layer :: -36.2 \epsilon^{-4} e^{-1.32900/\epsilon} :: the exponential is
layer :: -36.2 \epsilon^{-4} e^{-1.3300/\epsilon} :: the exponential is
layer :: -36.2 \epsilon^{-4} e^{-\frac{133}{100} \epsilon^{-1.0}} :: the exponential is
layer :: y(0) \sim -36.2 \epsilon^{-4} e^{-4/(3\epsilon)} :: no formula
layer :: y \sim -36.2 \epsilon^{-4} e^{-4/(3\epsilon)} :: no formula
layer :: y'(1) \sim -36.2 \epsilon^{-4} e^{-4/(3\epsilon)} :: no formula
layer :: y(0) \sim -36.2 \epsilon^{-4} e^{-4/(3\epsilon)}, y'(0) = 3 :: the exponential is 1
outer :: y(2) = 9.06 :: no formula
outer :: The outer solution gives «9.06» at first. With care we get «y(-2) = 3» :: the constant is 3
width :: «\frac54 \epsilon^3» or $\epsilon^3$ :: offers 2
width :: $\epsilon^3$ or «\frac54 \epsilon^3» :: offers 2
width :: «\frac54 \epsilon^3» (or possibly \(\epsilon^3\)) :: offers 2
width :: It is «\epsilon^2» if the gap stays open, and «\frac54 \epsilon^3» if it closes. :: offers 2
width :: \frac54 \epsilon^p, p = 2 \text{ or } p = 3 :: offers 2
width :: «\frac54 \epsilon^p» where $p = 2$ or $p = 3$. :: offers 2
width :: «\frac54 \epsilon^p» where $p = 3$ or $2$. :: offers 2
width :: «C \epsilon^3» where $C = 1.25, 6$. :: offers 2
width :: «W \sim \frac52 \epsilon^3» (The half-width is «\frac54 \epsilon^3».) :: the constant is 2.5
width :: «W \sim \frac52 \epsilon^3» The coupling is «\frac54 \epsilon^3». :: the constant is 2.5
flat :: 0.2385 x^{-3/4} :: the constant is 0.2385, not 0.23583
flat :: -0.2358 x^{-3/4} :: the constant is -0.2358
flat :: 0.2358 i x^{-3/4} :: the constant is
flat :: C x^{-3/4} :: does not define C
flat :: 0.2358 (1 + c) x^{-3/4} :: the constant is unknown
flat :: 0.2358 x^{-3001/4000} :: the power of x is -3001/4000, not -3/4
flat :: 0.2358 x^{-3/4} + 10^{-90} x^{-0.74} :: the power of x
flat :: 0.2358 x^{-3/4} \ln x :: the power of the logarithm is 1, not 0
flat :: 0.2358 x^{-3/4} e^{-x/10^{60}} :: the exponential is
flat :: 0.2358 x^{-3/4} \cos(x) :: left to expand
flat :: 0.2358 x^{-3/4} \ln\ln x :: logarithm of a logarithm
flat :: O(x^{-3/4}) :: no
flat :: \pm 0.2358 x^{-3/4} :: offers 2 formulas
flat :: 0.2358 x^{-3/4} \text{ or } x^{-3/4} :: offers 2 formulas
flat :: $\boxed{x^{-3/4}}$ or $\boxed{0.2358 x^{-3/4}}$ :: offers 2 formulas
flat :: I(x) \sim 3 x^{-3/4} = 0.2358 x^{-3/4} :: the ends of a chain disagree
flat :: 0.2358 x^{-3/4} \text{ up to a constant factor} :: offers 2
flat :: <think>So \boxed{0.2358 x^{-3/4}}. Wait :: no answer
flat :: \int_{-1/4}^{1/4} \ln(1-2t) e^{-9 x t^4} dt :: no formula
flat :: \sum_{k=1}^{1} 0.2358 x^{-3/4} :: left to work out
flat :: \max(0.2358 x^{-3/4}, x^{-1}) :: left to work out
flat :: \ln I \sim 0.2358 x^{-3/4} :: no formula
flat :: x I(x) \sim 0.2358 x^{-3/4} :: no formula
flat :: 0.5 x^{-3/4} :: it is the decoy
moving :: 29600 x^{-3/2} e^{-6.9 \sqrt{x}} :: the exponential is
moving :: 29600 x^{-3/2} e^{-\frac{97}{14} \sqrt{x}} :: the exponential is
moving :: 29600 x^{-3/2} e^{-4 \sqrt{3 x} + x^{1/4}} :: several powers
moving :: 29600 x^{-3/2} e^{-4 \sqrt{3 x + \sqrt{x}}} :: the constant is
moving :: 0 :: it is the decoy
vertex :: \frac{1}{20 x} :: the power of the logarithm is 0, not 1
vertex :: \frac{\log_{10} x}{20 x} :: the constant is
vertex :: 7 x^{-41/70} :: the order of the decoy
logs :: \frac{1}{3} \ln(1/x^2) :: the power of the logarithm
logs :: 2 S(x) \sim \frac13 \ln^2 x :: no formula
logs :: e^{S} \sim \frac13 \ln^2 x :: no formula
zeta :: \frac{7 \zeta(5)}{4 \pi^2 x} :: the constant is
zeta :: \frac{\zeta(1)}{x} :: no
layer :: -36.2 \epsilon^{-4} e^{-\frac{4}{3}\epsilon} :: the exponential is 1
width :: \frac{5}{4} G \epsilon^3 :: does not define G
width :: \frac{5}{4} x^3 :: does not define x
width :: \frac{9}{4} \epsilon^3 :: it is the decoy
"""


@pytest.mark.parametrize(("name", "text"), cases(RIGHT))
def test_an_equal_form_earns_full_marks(name, text):
    verdict = graded(name, text)
    assert verdict.correct, verdict


@pytest.mark.parametrize(("name", "text", "reason"), cases(WRONG))
def test_anything_else_earns_nothing_and_is_told_why(name, text, reason):
    verdict = graded(name, text)
    assert (verdict.score, verdict.fault) == (0, None)
    assert reason in verdict.reason
    assert verdict.gave_decoy == ("decoy" in verdict.reason) == ("decoy" in reason)


HOSTILE = {
    "a tower": "x^{" * 30 + "x" + "}" * 30,
    "a tower of numbers": "9^{9^{9^{9}}} x",
    "exponentials": r"\exp(" * 30 + "x" + ")" * 30,
    "a huge power": "(1 + x)^{10^{400}}",
    "a huge rate": "e^{10^{5000} x}",
    "a huge constant": "e^{10^{100}} x^{-3/4}",
    "a huge complex constant": "(1 + i) e^{10^{100}} x^{-3/4}",
    "a long product": "".join(f"(1 + x^{{1/{k}}})" for k in range(2, 60)),
    "slow functions": " + ".join(rf"\zeta'(-{k}.5) x" for k in range(29)),
    "a far zeta": r"\zeta(-10^{9}) x",
    "nesting": "(" * 5000 + "x" + ")" * 5000,
    "a loop": "x + " * 250_000,
    "Python": "__import__('os').system('true')",
    "nothing over nothing": r"\frac{x - x}{x - x}",
    "an unknown size": "|c x|^{c}",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_answer_earns_nothing_and_can_be_counted_in_a_vote(name):
    verdict, problem = graded("flat", HOSTILE[name]), item("flat")
    assert (verdict.score, verdict.fault) == (0, None)
    assert problem.grader.majority([verdict.answer, "x", "1.0 x"], problem) == 1


def _formulas():
    leaves = st.sampled_from(["x", "0", "1", "-2", "0.5", "c", "i", r"\pi", "10^{300}", r"\infty"])
    shapes = [r"({} + {})", r"({} - {})", r"({} {})", r"\frac{{{}}}{{{}}}", "({})^{{{}}}", r"\sqrt[{}]{{{}}}"]
    shapes += (
        [rf"\{name}({{}})" for name in ("exp", "ln", "sinh", "abs", "zeta", "Gamma")]
        + ["O({})", "o({})"]
        + ["L({}, {})"]
    )
    return st.recursive(
        leaves, lambda inner: st.builds(str.format, st.sampled_from(shapes), inner, inner), max_leaves=8
    )


@given(_formulas())
def test_any_formula_gets_a_verdict(formula):
    verdict, problem = graded("flat", formula), item("flat")
    assert verdict.score == 0
    assert problem.grader.majority([verdict.answer] * 2, problem) in (0, None)


def test_equal_terms_are_one_vote():
    votes = ["x^{-1}", r"\frac{\ln x}{20 x}", "x^{-2}", r"0.05 x^{-1} \log(x) + x^{-1}", None]
    assert item("vertex").grader.majority(votes, item("vertex")) == 1


@pytest.mark.parametrize(
    ("gold", "family"),
    [("", "resonance"), ("0", "resonance"), ("C x", "mellin_sum"), ("x", "ode"), ("x", None)],
)
def test_a_row_without_a_truth_or_a_deep_family_is_at_fault(gold, family):
    problem = make_item("", gold, tags={"grader": "leading_term", "family": family})
    assert problem.grade(rf"\boxed{{{gold}}}").fault == "gold"
