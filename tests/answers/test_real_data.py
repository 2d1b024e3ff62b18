"""The benchmarks' golds and public responses, where those files are at hand."""

import json
import re

import pytest

from hardmath_lm_eval import grade, load, to_sympy
from hardmath_lm_eval.answers import Cause
from hardmath_lm_eval.answers.exact import literals
from hardmath_lm_eval.answers.exact.context import read_gold
from hardmath_lm_eval.answers.latex import tree


@pytest.mark.parametrize(("name", "count"), [("math.jsonl", 2426), ("math_verify_suite.jsonl", 179)])
def test_accuracy(responses_folder, name, count):
    with (responses_folder / name).open(encoding="utf-8") as lines:
        rows = [row for row in map(json.loads, lines) if row["correct"] is not None]
    pairs = [(grade(r["response"], r["gold"], r.get("problem", "")).correct, r["correct"]) for r in rows]
    # That label is by the earlier rule, under which an option's value was not its letter.
    assert [r["id"] for r, pair in zip(rows, pairs, strict=True) if pair == (True, False)] in (
        [],
        ["mip_multi_model/400"],
    )
    assert len(pairs) == count and pairs.count((False, True)) <= 2  # one is 1/3 \approx 1.3


@pytest.fixture(
    scope="module",
    params=[("math_level5",), *(("math_perturb", config) for config in ("original", "simple", "hard"))],
    ids="-".join,
)
def golds(request, sources_folder):
    pairs = [(row["answer"], row["problem"]) for row in load(*request.param)]
    assert len(pairs) in (279, 1324)
    return pairs


def is_literal(gold, problem):
    return literals.matcher(gold, literals.plain_text(gold), problem) is not None


def test_no_gold_is_a_product_of_letters_by_accident(golds):
    for gold, problem in golds:
        to_sympy(gold)
        if not is_literal(gold, problem):
            names = {name.partition("_")[0] for name in tree.variables(read_gold(gold, problem))}
            assert all(name in problem or name in "xy" for name in names), gold
            assert not (names and re.search(r"(?<![\\{a-z])[A-Za-z]{4}", gold)), gold


def test_every_gold_accepts_itself_however_styled(golds):
    for gold, problem in golds:
        styles = [gold, rf"\displaystyle\mathbf{{{gold}}}."]
        if not is_literal(gold, problem):
            styles.append(r"\displaystyle " + re.sub(r"\\d?frac", r"\\tfrac", gold).replace("*", r"\cdot "))
            styles.append(
                re.sub(r"\\sqrt\{(\d+)\}", r"{(\1)^{1/2}}", gold)
            )  # another tree, so it is evaluated
            if re.fullmatch(r"-?\d+|-?\\d?frac\{\d+\}\{\d+\}", gold) and not re.search(
                "lowest|simpl|reduc", problem.lower()
            ):
                styles.append(rf"\frac{{3({gold})}}{{3}}")
        for answer in styles:
            verdict = grade(rf"\boxed{{{answer}}}", gold, problem)
            is_unworked = answer.startswith(r"\frac{3(") and verdict.cause is Cause.UNEVALUATED
            assert verdict.correct or is_unworked, (gold, answer)


def changed(gold):
    """Each digit in turn made another, and a gold without digits made longer."""
    for digit in re.finditer(r"\d", gold):
        yield gold[: digit.start()] + ("3" if digit[0] == "2" else "2") + gold[digit.end() :]
    yield gold + "+1"
    yield gold + r"\text{ or }987"


def test_every_gold_rejects_a_changed_version(golds):
    same = [
        (gold, answer)
        for gold, problem in golds
        for answer in changed(gold)
        if grade(rf"\boxed{{{answer}}}", gold, problem).correct
    ]
    assert not same
