"""What applied mathematics writes."""

from pathlib import Path

import pytest

from hardmath_lm_eval import grade

STATUSES = {"+": "right", "-": "wrong", "?": "undecided"}


def cases():
    gold = problem = ""
    for line in Path(__file__).with_name("notation_cases.txt").read_text(encoding="utf-8").splitlines():
        key, _, text = line.partition(" ")
        if key == "gold:":
            gold, problem = text, ""
        elif key == "problem:":
            problem = text
        elif key not in ("", "#"):
            yield from ((gold, answer, problem, STATUSES[key]) for answer in text.split(" ¦ "))


@pytest.mark.parametrize(("gold", "answer", "problem", "status"), list(cases()))
def test_notation(gold, answer, problem, status):
    verdict = grade(rf"So $\boxed{{{answer}}}$.", gold, problem)
    assert verdict.status == status, verdict.reason


@pytest.mark.parametrize(
    ("answer", "gold"), [("%\n3x+1%\n", "1+3x"), ("3x % the slope\n+1", "1+3x"), ("50%\n", r"50\%")]
)
def test_a_comment_is_left_out_but_a_percentage_is_not(answer, gold):
    assert grade(rf"\[\boxed{{{answer}}}\]", gold).correct
