"""Tables of cases, all model-labelled."""

from pathlib import Path

import pytest
from helpers import json_lines

from hardmath_lm_eval import grade

HERE = Path(__file__).parent


def boxed_cases(name):
    gold = problem = ""
    for line in (HERE / name).read_text(encoding="utf-8").splitlines():
        key, _, text = line.partition(" ")
        if key == "gold:":
            gold, problem = text, ""
        elif key == "problem:":
            problem = text
        elif key in ("+", "-", "?"):
            yield from ((gold, answer, problem, key) for answer in text.split(" ¦ "))
        elif line and not line.startswith("#"):
            raise ValueError(f"A line of {name} would be left out: {line}")


@pytest.mark.parametrize(("gold", "answer", "problem", "mark"), list(boxed_cases("boxed_cases.txt")))
def test_boxed_answer(gold, answer, problem, mark):
    verdict = grade(rf"So $\boxed{{{answer}}}$.", gold, problem)
    assert (verdict.correct, verdict.fault) == (mark == "+", None), verdict.reason


@pytest.mark.parametrize(("gold", "answer", "problem", "mark"), list(boxed_cases("status_cases.txt")))
def test_an_answer_is_wrong_only_where_it_is_refuted(gold, answer, problem, mark):
    verdict = grade(rf"So $\boxed{{{answer}}}$.", gold, problem)
    assert verdict.status == {"+": "right", "-": "wrong", "?": "undecided"}[mark], verdict.reason


@pytest.mark.parametrize(
    "case",
    [
        case
        for name in ("exact_answers.jsonl", "modern_answers.jsonl", "../released/cases/modern_exact.jsonl")
        for case in json_lines(HERE / name)
    ],
    ids=lambda case: case["kind"],
)
def test_hard_case(case):
    verdict = grade(case["response"], case["gold"], case["problem"])
    assert verdict.correct == case["correct"], verdict.reason


STATES_42 = [
    r"\fbox{42}",
    r"boxed{42}",
    r"$\boxed 42$, from 6 rows",
    r"\boxed{\boxed{42}}",
    r"\boxed{41}. No: \boxed{42}",
    r"\boxed{42} and \boxed{42}",
    r"\boxed{42}. Put it in \boxed{ }",
    r"\[\boxed{42}\] \[\boxed{x=42}\]",
    r"<think>\boxed{1}</think><think>\boxed{2}</think>\boxed{42}",
    "Answer: 42",
    "**Answer:** 42",
    "**Final Answer**\n\n42",
    "### Final Answer\n$$42$$",
    "The answer is:\n\\[\n42\n\\]",
    "The final answer is $42$. I hope it is correct.",
    "The answer is 42, since 6 times 7 is 42.",
    "The answer is 42 because 6 rows hold 7.",
    "The answer is 41. Wait, the answer is 42.",
    "The answer is 42. If the answer is 41, a case is lost.",
    "The answer is 42. A common wrong answer is 41.",
    "The answer to the problem is 42.",
    "The answer, in simplest form, is 42.",
    "The final answer is **42**, as shown.",
    "The answer is 42<|im_end|>",
    "<answer>42</answer>",
    "Final answer = 42",
    "42",
    "$$42$$<|im_end|>",
    "The final answer is\n```text\n42\n```",
    "6 rows of 7.\n#### 42",
    '```json\n{"work": "not \\\\boxed{41}", "answer": "42"}\n```',
    "所以最终答案是 42。",
    "<|begin_of_box|>42<|end_of_box|>",
    "Answer: There were **42** seats when we counted.",
    r"\boxed{2x=84} \boxed{x=42}",
    r"\boxed{a=6} \boxed{b=7} \boxed{42}",
    r"\boxed{\text{We need the product.}} \boxed{42}",
    r"\boxed{\text{So it is } \boxed{42}}",
    r"\boxed{42}. Some get \boxed{41}, which is wrong.",
    r"\boxed{41}. Wait, that's wrong. The answer is 42.",
    r"It is \boxed{42}, not \boxed{41}.",
    "Result:\n- \\boxed{42}",
    r"Hence $x = -\boxed{-42}$",
    r"analysisIt is \boxed{41}.assistantfinal\boxed{42}",
    r"analysis shows \boxed{42}",
    r"So $\frac{\boxed{84}}{2}$",
    r"$8 + \boxed{42} = 50$",
    r"$6\cdot7 = 42 \boxed{42}$",
    r"$\boxed{42}\ m$",
    r"$\boxed{42}^{o}$",
    r"(a)\boxed{42}",
    r"Problem 1 - \boxed{42}",
    r"$\left(\boxed{42}\right)$",
    r"\boxed{6}. Then 2x = 84, or x = 42, hence \boxed{42}",
    r'Example {"answer": 3}. So \boxed{42} for \text{"x"}',
    '{"result": {"answer": 42}, "sure": true, "work": "not {3}"}',
]
DOES_NOT_STATE_42 = [
    "",
    "So we get 42.",
    r"\boxed{3} or, thus, \boxed{42}",
    r"\boxed{3}. Alternatively, the final answer is \boxed{42}",
    r"2\boxed{42}",
    r"So \sqrt{\boxed{42}}",
    r"\frac{\boxed{42}}{2}",
    r"It is $\boxed{42}\pi$.",
    r"\boxed{42}+x",
    r"\[y = 3 - \boxed{42}\]",
    r"$e^{\boxed{42}}$",
    r'Example {"answer": 42}. So \boxed{7} for \text{"x"}',
    r'Example {"answer": 42}. So it is \frac{7}{2}',
    "#### 42 ways to begin\nLet me think",
    '{"answer": 42, "work": "cut',
    r"$x = -\boxed{42}$",
    r"\boxed{42} is wrong.",
    r"The answer is not \boxed{42}.",
    r"\boxed{42}, or maybe 43",
    r"It is \boxed{41}. Alternatively, counting the ends, \boxed{42}.",
    r"\boxed{41}, though it might also be \boxed{42}",
    r"\boxed{x=41} \boxed{x=42}",
    r"\boxed{41 \text{ or } \boxed{42}}",
    r"\boxed{\text{It is less than } \boxed{42}}",
    r"analysisWe get \boxed{42}",
    r"<think>Use <reasoning> tags. </reasoning> \boxed{42}",
    r"\boxed{42",
    r"\boxed{42}. Or rather \boxed{4",
    r"<think>\boxed{42}",
    r"<think>\boxed{42}</think>",
    r"<think>The answer is 42.</think>I do not know.",
    r"\boxed{41}. The answer is 42.",
    r"\boxed{41} \boxed{42}",
    r"\boxed{41} (or \boxed{42})",
    r"\boxed{41}. Or \boxed{42}",
    r"\boxed{41} OR \boxed{42}",
    r"\boxed{41} and/or \boxed{42}",
    r"\boxed{41}, or it could be \boxed{42}",
    r"\boxed{41}" + " " * 500 + r"\boxed{42}",
    r"\boxed{41}" + r" \boxed{42}" * 70 + r" \boxed{42.0}",
    r"$\boxed 42/5$",
    r"$\boxed 42\sqrt2$",
    "The answer is 42 or 43.",
    "The answer is $42$ or $43$.",
    "The answer is 42, maybe 43.",
    "The answer is 42, plus 1.",
    "The answer is 42, if not 43.",
    "The answer is 42. Or 43.",
    "The answer is 42\nor 43",
    "The answer is 42,000.",
    "The answer is 42.5.",
    "The answer is 42?",
    "The answer is less than 42.",
    "The answer is 42, which is wrong.",
    "The wrong answer is 42.",
    "An incorrect answer is 42.",
    "I don't think the answer is 42.",
    "It is not true that the answer is 42.",
    "Let me check whether the correct answer is 42.",
    "The answer is 42" + "+0" * 600 + "+1",
    "The answer is 42" + " " * 2000 + "+1",
]


@pytest.mark.parametrize("response", STATES_42 + DOES_NOT_STATE_42, ids=lambda response: response[:50])
def test_which_text_is_the_answer(response):
    verdict = grade(response, 42)
    assert verdict.correct == (response in STATES_42), verdict


@pytest.mark.parametrize(
    ("problem", "response"),
    [
        (r"The area is $k\pi$. Find $k$.", r"The area is $\boxed{5}\pi$."),
        (r"Write 32 as $2^n$.", r"$32 = 2^{\boxed{5}}$"),
        ("Find the coefficient of $x$.", r"The term is $\boxed{5}x$."),
    ],
)
def test_a_box_may_fill_the_blank_that_the_problem_asks_for(problem, response):
    assert grade(response, 5, problem).correct


def test_a_gold_solution_means_its_box_alone():
    assert grade(r"\boxed{680}", r"So $S = 355\boxed{680}$.").correct
