"""A value in another notation is equal, and a changed one is not."""

from fractions import Fraction

import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from hardmath_lm_eval import grade, to_sympy
from hardmath_lm_eval.answers.latex import notation

fractions = st.fractions(-(10**6), 10**6, max_denominator=60)
small = st.integers(-30, 30)
x = sp.Symbol("x")


def accepts(answer, gold):
    verdict = grade(rf"\boxed{{{answer}}}", gold)
    assert not verdict.fault, verdict.reason
    return verdict.correct


def decimal(value):
    """By long division, with any cycle overlined."""
    whole, rest = divmod(value.numerator, value.denominator)
    digits, seen = "", {}
    while rest and rest not in seen:
        seen[rest] = len(digits)
        digit, rest = divmod(10 * rest, value.denominator)
        digits += str(digit)
    if rest:
        digits = rf"{digits[: seen[rest]]}\overline{{{digits[seen[rest] :]}}}"
    return f"{whole}.{digits or 0}"


def notations(value):
    sign, size = "-" * (value < 0), abs(value)
    top, bottom = size.numerator, size.denominator
    written = [
        rf"\frac{{{top}}}{{{bottom}}}",
        rf"\dfrac{{{3 * top:,}}}{{{3 * bottom}}}",
        f"{top}/{bottom}",
        rf"{top // bottom}\frac{{{top % bottom}}}{{{bottom}}}",
        rf"\sqrt{{{top**2}}}\cdot {bottom}^{{-1}}",
        rf"\frac{{{top}\ln 8}}{{{3 * bottom}\ln 2}}",
        decimal(size),
    ]
    return [sign + text for text in written]


@given(fractions, st.integers(0, 60), st.data())
def test_numbers(value, places, data):
    gold = data.draw(st.sampled_from(notations(value)))
    assert all(accepts(answer, gold) for answer in notations(value))
    assert not any(accepts(answer, gold) for answer in notations(value + Fraction(1, 10**places))[:-1])


@given(st.integers(1, 99), st.integers(2, 99), st.integers(1, 200))
def test_radicals(outside, inside, places):
    gold = rf"{outside}\sqrt{{{inside}}}"
    assert accepts(f"sqrt({outside**2 * inside})", gold) and accepts(f"{outside}√{inside}", gold)
    assert not accepts(rf"\sqrt{{{outside**2 * inside}+10^{{-{places}}}}}", gold)


@given(st.lists(small, min_size=1, max_size=5), st.integers(0, 5))
def test_polynomials(roots, power):
    factored = "".join(f"(x{-root:+})" for root in roots)
    expanded = sp.expand(sp.prod(x - root for root in roots))
    assert accepts(sp.latex(expanded), factored) and accepts(str(expanded), factored)
    assert not accepts(sp.latex(expanded + x**power), factored)
    assert sp.expand(to_sympy(factored).doit()) == expanded


@given(st.integers(-(10**6), 10**6))
def test_a_corner_is_found_wherever_it_is(corner):
    assert accepts(f"|{corner}-x|", f"|x{-corner:+}|")
    assert not accepts(f"|{corner}-x|", f"{corner}-x") and not accepts(f"|{corner}-x|", f"x{-corner:+}")


@given(st.lists(small, min_size=2, max_size=6, unique=True), st.data())
def test_lists_have_no_order_and_tuples_do(values, data):
    gold, shuffled = (", ".join(map(str, order)) for order in (values, data.draw(st.permutations(values))))
    assert accepts(shuffled, gold)
    assert not accepts(shuffled + ", 99", gold) and not accepts(shuffled.partition(", ")[2], gold)
    assert accepts(f"({shuffled})", f"({gold})") == (shuffled == gold)


@given(small, st.integers(1, 9), st.tuples(*[st.booleans()] * 4))
def test_intervals(low, width, closed):
    gold = f"{'(['[closed[0]]}{low}, {low + width}{')]'[closed[1]]}"
    left, right = (r"\le" if end else "<" for end in closed[2:])
    assert accepts(f"{low} {left} x {right} {low + width}", gold) == (closed[:2] == closed[2:])


PIECES = sorted({*notation.SYNONYMS, *notation.UNICODE, *"{}()[]|^_!,.=+-/ 0129xein", r"\text{", r"\frac"})
soup = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20)


@given(soup, soup)
def test_any_text_gets_a_verdict(answer, gold):
    verdict = grade(rf"\boxed{{{answer}}}", gold)
    assert verdict.reason and verdict.score in (0, 1)
    assert not verdict.correct or (verdict.answer and not verdict.fault)
