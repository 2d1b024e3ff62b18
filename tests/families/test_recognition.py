"""HARDMath's questions are recognised however they are wrapped, and their look-alikes never."""

import json
import re
from functools import cache

import pytest
from helpers import json_lines
from hypothesis import given
from hypothesis import strategies as st

from hardmath_lm_eval import generate
from hardmath_lm_eval.benchmarks import hardmath
from hardmath_lm_eval.families import FAMILIES, read_unsolved, recognise, recognition
from hardmath_lm_eval.families.problem import LEVELS

SHOT = r"Find the roots of \[\epsilon x^{3} + x - 1.\]"
HINT = r"Hint: Give a list of formulas, e.g., $[y = 1 - x^{2}, \epsilon = 2]$, inside \[boxed{}\]."
OURS = "Problem:\n<q>\n\nWork step by step. <instruction>\n\nSolution:"
WRAPPERS = [
    "<q>",
    OURS,
    f"Problem:\n{SHOT}\n\nSolution: $x = 1$, so \\boxed{{1}}.\n\n{OURS}",
    f"Question: <q>\n{HINT}\nSolution:",
    f"Question: {SHOT}\nSolution: The root is $x = 1$.\n\nQuestion: <q>\n{HINT}\nSolution: ",
    f"<|im_start|>system\nYou are Qwen2.5.<|im_end|>\n<|im_start|>user\n{OURS}<|im_end|>\n"
    "<|im_start|>assistant\n",
    "<|start_header_id|>system<|end_header_id|>\n\nToday Date: 26 Jul 2024\n\n<|eot_id|>"
    "<|start_header_id|>user<|end_header_id|>\n\n<q><|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n",
    f"<s>[INST] {OURS} [/INST]",
    "<｜User｜><q><｜Assistant｜><think>\n",
    "User: What is 2 + 2? Assistant: $x = 4$. User: <q> Assistant:",
    r"Solve the following. <q> Put your answer in \boxed{}",
    "<q>\nPlease reason step by step, and put your final answer within \\boxed{}.",
    "<instruction>\n\n<q>",
    r"Can you help? Find the solution to the following problem: <q> What is the final answer?",
    "Solve it. End with Answer: $Answer, where $Answer is the answer.\n\n<q>\n\nRemember it.",
    "<q>\n1. Think first.\n2. Show all your work.\n3. Round to 3 figures, as in $\\boxed{x = 1.23}$.",
    r"<q> Use $i$ for the imaginary unit and \sqrt for square roots. If you find a slip, start again.",
]
SPACINGS = [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace(" ", "  "),
    lambda text: text.replace(" ", "\n"),
    lambda text: " ".join(text.split()),
    lambda text: re.sub(r" ?([-+=]) ?", r"\1", text),
    lambda text: text.replace(r"\epsilon", r"\varepsilon"),
]
OTHER_TASKS = [
    "What is its value at 1?",
    "How many real roots are there?",
    "Find the sum of the roots.",
    "Then compute $y'''(0)$.",
    r"Evaluate it at $\epsilon = 1$.",
    "Give the exponent only.",
    "Report just the leading coefficient.",
    r"Now let $x \to 1$.",
    "Also, what is 2 + 2?",
    "Hence find its largest value.",
    "A train covers 60 km in 2 hours. How many does it cover in 5?",
]
LOOK_ALIKES = [
    r"Let $F(x) = \int_0^1 t e^{xt} dt$. Find $F(0)$.",
    r"Evaluate $\int_0^1 t e^{xt} dt$ exactly.",
    r"Find the limit of $x e^{-x} \int_0^1 t e^{xt} dt$ as $x \to \infty$.",
    r"How does $\int_0^1 t e^{xt} dt$ grow, to leading order, as $x \to \infty$?",
    r"Compute $\int_0^{1} \frac{1}{\epsilon + x^{2}} dx$ for $\epsilon = 1$.",
    r"For small $\epsilon$, $\int_0^{9} \frac{1}{\epsilon + x^{2}} dx \sim C \epsilon^p$. Find $p$.",
    r"How many real roots has $\epsilon x^{9} + x^{4} - 1$ for small $\epsilon$?",
    r"Find the sum of the roots of \[\epsilon x^{9} + x^{4} - 1.\]",
    r"Find the first correction to the positive root of $\epsilon x^{3} + x - 1$.",
    r"If $y''' = y'^{2} + y$ with $y(0) = 1$, $y'(0) = 1$ and $y''(0) = 0$, find $y'''(0)$.",
    r"Find the coefficient of $x^3$ for small x if $y''' = y'^{2} + y$, $y(0) = 1, y'(0) = 1, y''(0) = 0$.",
    r"A scaling $x = s y$ turns $2 x^{7} + 8 x^{2} + 5$ into $\epsilon y^{7} + y^{2} + 1$. Find $s$.",
    r"Scale \[a x^{7} + b x^{2} + c\] to $\epsilon y^{7} + y^{2} + 1$. Which power of $b$ is in $\epsilon$?",
]


@cache
def generated(family):
    settings = [{"level": level} for level in LEVELS]
    settings.append({"ranges": {name: span.allowed[-1] for name, span in FAMILIES[family].ranges.items()}})
    return [
        row["question"]
        for seed, setting in enumerate(settings)
        for words in (False, True)
        for row in generate(family, 3, seed, words=words, **setting)
    ]


@cache
def published():
    return [row["question"] for name in ("mini", "word", "full") for row in hardmath.published_rows(name)]


@pytest.fixture(params=[*FAMILIES, "published"])
def questions(request):
    """Generated questions of a family, or a published one of each wording."""
    if request.param in FAMILIES:
        return generated(request.param)
    request.getfixturevalue("sources_folder")
    return list({recognition.wording_line(question, ""): question for question in published()}.values())


def wrapped(question, wrapper):
    return wrapper.replace("<q>", question).replace("<instruction>", read_unsolved(question).instruction)


def test_a_question_is_recognised_in_any_wrapper(questions):
    for question in questions:
        for text in (wrapped(question, wrapper) for wrapper in WRAPPERS):
            assert recognise(text) == read_unsolved(question) is not None, text


def test_spacing_does_not_matter(questions):
    for question in questions:
        for text in (respace(text) for respace in SPACINGS for text in (question, wrapped(question, OURS))):
            assert recognise(text) == read_unsolved(question) is not None, text


def test_every_published_question_is_recognised(sources_folder, responses_folder):
    texts = published() + [row["question"] for row in json_lines(responses_folder / "hardmath_paper.jsonl")]
    for path in (sources_folder / "hardmath").glob("*.json"):
        texts += [row["question"] for row in json.loads(path.read_bytes()).values()]
    prompts = json.loads((responses_folder / "hardmath_result_file.json").read_bytes()).values()
    texts += [row["prompt"] for row in prompts]
    assert len(texts) == 2 * 406 + 853 + 6517 + 4
    assert [text for text in texts if not recognise(text)] == []


@pytest.mark.parametrize("text", LOOK_ALIKES)
def test_a_look_alike_is_read_but_not_recognised(text):
    assert read_unsolved(text)
    assert not any(recognise(wrapped(text, wrapper)) for wrapper in WRAPPERS)


@pytest.mark.slow
def test_another_task_is_refused_in_place_of_the_request_or_beside_it(questions):
    for question in questions:
        without_request = question[: question.rindex(" ", 0, -25)]
        for task in OTHER_TASKS:
            for text in (f"{without_request}. {task}", f"{question} {task}", f"{question}\n\n{task}"):
                assert not recognise(text) and not recognise(OURS.replace("<q>", text)), text
        assert not recognise(f"Give only the exponent of the answer to this: {question}")


def test_a_changed_formula_or_limit_is_refused(questions):
    changes = [
        (r"= \int", r"= 2 \int"),
        ("dx", "dx + 1"),
        ("dt", "dt + 1"),
        (r"\infty", "1"),
        (r"\pm 1$", r"\pm 2$"),
    ]
    for question in questions:
        for old, new in changes:
            assert old not in question or not recognise(question.replace(old, new)), (question, new)


def test_an_example_is_not_taken_for_the_question(questions):
    for example, question in zip(questions, questions[1:] + questions[:1], strict=True):
        assert not recognise(f"Problem:\n{example}\n\nSolution: 1\n\nProblem:\nHalve 4.\n\nSolution:")
        assert not recognise(f"Problem:\n{example}\n\nSolution: 1\n\nQ: What is half of 4?\nA:")
        assert recognise(f"[INST] {example} [/INST] 1 [INST] {question} [/INST]") in (
            None,
            recognise(question),
        )


def test_no_problem_of_another_benchmark_is_recognised(sources_folder):
    sets = ("math", "math500", "aime24", "aime25", "gsm8k", "math_perturb")
    files = [path for name in sets for path in (sources_folder / name).iterdir()]
    texts = [row.get("problem") or row["question"] for path in files for row in json_lines(path)]
    assert len(texts) == 2304 + 1324 + 500 + 2 * 30 + 1319 + 2 * 279
    assert [text for text in texts if recognise(text)] == []


@pytest.mark.parametrize("family", FAMILIES)
def test_nothing_is_solved(family, monkeypatch):
    question = generated(family)[0] + " Take your time."
    monkeypatch.setattr(FAMILIES[family], "solve", lambda self: pytest.fail("solved"))
    assert recognise(question) is read_unsolved(question) is not None


def test_an_ordinary_problem_is_not_even_read(monkeypatch):
    monkeypatch.setattr(recognition, "read_unsolved", lambda text: pytest.fail("read"))
    assert recognise("Find the roots of $x^2 - 3x + 2$.") is None


@pytest.mark.parametrize(
    "text",
    [
        None,
        7,
        "",
        "\ud800 epsilon",
        r"\int_" * 50_000,
        r"Find the roots of $\epsilon x^{1000000} + x + 1$.",
        r"$\int_{0}^{" + "9" * 400 + r"} e^{x t} dt$ What is its leading behaviour as $x \to \infty$?",
    ],
    ids=lambda text: ascii(text)[:30],
)
def test_bad_input_is_no_question(text):
    assert recognise(text) is None


@given(
    st.sampled_from(list(FAMILIES)),
    st.integers(0, 200),
    st.integers(0, 9),
    st.text("$\\{}^_-+=.09xyte ", max_size=3),
)
def test_a_damaged_question_raises_nothing(family, place, length, text):
    question = generated(family)[0]
    damaged = question[:place] + text + question[place + length :]
    assert recognise(damaged) in (None, read_unsolved(damaged))
