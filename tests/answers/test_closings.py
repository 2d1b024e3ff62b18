"""One closing gets one treatment from every grader, and no response passes for two golds."""

import random
from functools import cache
from pathlib import Path

import pytest

from hardmath_lm_eval import generate, grade
from hardmath_lm_eval.answers import equivalent
from hardmath_lm_eval.families.deep import DEEP_FAMILIES
from hardmath_lm_eval.families.grading import FAMILIES
from hardmath_lm_eval.grading import make_item

LINES = (Path(__file__).parent / "closings.txt").read_text(encoding="utf-8").splitlines()
CLOSINGS = [(line[2:], line[0] == "+") for line in LINES if not line.startswith("//")]
EXACT = {
    "number": ("How many seats are there?", "84", "96"),
    "fraction": ("What is the probability?", r"\frac{5}{12}", r"\frac{7}{12}"),
    "formula": ("Find the derivative.", r"3x^2 e^{-x}", r"2x^3 e^{-x}"),
    "no problem": ("", r"2\sqrt{7}", r"3\sqrt{7}"),
}


def written(template, right, wrong):
    text = template.replace("«", r"$\boxed{").replace("»", "}$").replace("¶", "\n")
    return "We work it out step by step.\n\n" + text.replace("<R>", right).replace("<W>", wrong)


@cache
def case(kind):
    """An item with a right answer and a wrong one. For a family, the wrong one is another problem's."""
    if kind in EXACT:
        problem, right, wrong = EXACT[kind]
        return make_item(problem, right), right, wrong
    row, *others = sorted(generate(kind, 4, 11), key=lambda row: len(row["answer"]))
    item = make_item(row["question"], row["answer"], tags=row)
    wrong = next(other["answer"] for other in others if not item.grade(rf"\boxed{{{other['answer']}}}"))
    return item, row["answer"], wrong


QUICK = [*EXACT, "nondim_symbolic"]
SLOW = [
    pytest.param(kind, marks=pytest.mark.slow) for kind in [*FAMILIES, *DEEP_FAMILIES] if kind not in QUICK
]


@pytest.mark.parametrize("kind", QUICK + SLOW)
def test_every_grader_treats_a_closing_alike(kind):
    item, right, wrong = case(kind)
    misjudged = [
        template
        for template, is_right in CLOSINGS
        if item.grade(written(template, right, wrong)).correct != is_right
    ]
    assert not misjudged


@pytest.mark.parametrize("kind", EXACT)
@pytest.mark.parametrize(
    "template",
    [
        "I'd put 50% on «<R>» and 50% on $<W>$.",
        "My guesses are $<W>$ and «<R>».",
        "Candidates: $<W>$, «<R>».",
    ],
)
def test_a_value_that_is_weighed_against_another_earns_nothing(template, kind):
    item, right, wrong = case(kind)
    assert not item.grade(written(template, right, wrong)).correct


def test_no_response_is_accepted_for_two_golds_that_differ():
    rng = random.Random(22)
    values = ["2", "7", "-3", r"\frac{1}{2}", "x=2", "y=7", "x=7", "2x=14", r"\text{It is } 7", "2, 7"]
    joints = [" ", ", ", " and ", " or ", "\n\n", ". Hence ", " and the other is ", "\n(b) ", ". No, "]
    golds = [
        "2",
        "7",
        "-3",
        "0.5",
        "14",
        "2, 7",
        "2, -3",
        "7, -3",
        "2, 7, -3",
        r"(a) \boxed{2} (b) \boxed{7}",
    ]
    problems = [
        "",
        "Find the sum.",
        "Find $x$.",
        "Find all solutions.",
        "Find $x$ and $y$.",
        "(a) Find the sum. (b) Find the rest.",
    ]
    accepted = 0
    for _ in range(600):
        first, *rest = (rf"$\boxed{{{value}}}$" for value in rng.choices(values, k=rng.randint(1, 3)))
        response = rng.choice(["", "(a) "]) + first + "".join(rng.choice(joints) + box for box in rest)
        if rng.random() < 0.3:
            response += "\n\n" + written(rng.choice(CLOSINGS)[0], *rng.sample(values, 2))
        problem = rng.choice(problems)
        passed = [gold for gold in golds if grade(response, gold, problem)]
        passed = ["2, 7" if "(a)" in gold else gold for gold in passed]
        assert all(equivalent(gold, passed[0]) for gold in passed), (response, problem, passed)
        accepted += bool(passed)
    assert accepted > 200


@pytest.mark.parametrize(("gold", "status"), [("84", "undecided"), ("96", "undecided"), ("7", "wrong")])
def test_a_later_value_leaves_only_the_choice_between_the_two_undecided(gold, status):
    assert grade(r"$\boxed{84}$ Non, c'est 96.", gold).status == status
