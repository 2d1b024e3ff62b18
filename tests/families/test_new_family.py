"""The example family, added to a copy of the package as docs/development.md says."""

import json
import re
import shutil

import pytest
from helpers import CHECKOUT, json_lines, run

PAGE = (CHECKOUT / "docs" / "development.md").read_text(encoding="utf-8")
USES = r"""
import json
from hardmath_lm_eval import generate, grade_hardmath
from hardmath_lm_eval.harness.tasks import prompt
from hardmath_lm_eval.evaluation.judge import judge_prompt
from hardmath_lm_eval.grading import make_item
from hardmath_lm_eval.families import recognise
from hardmath_lm_eval.reports.generated import in_hardmath_columns
from hardmath_lm_eval.search.spaces import SpaceSettings, open_space

row = next(generate("damped_sum", 1, words=True))
answers = [row["answer"], "1", row["answer"] + ", 1"]
print(json.dumps({
    "scores": [grade_hardmath(rf"\boxed{{{answer}}}", row["question"]).score for answer in answers],
    "recognised": recognise(prompt(row)).family,
    "judged": row["answer"] in judge_prompt(make_item(row["question"], None), ""),
    "type": in_hardmath_columns(row)["question_type"],
    "searched": open_space(SpaceSettings("damped_sum"), 0).draw(0)["family"],
}))
"""


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    root = tmp_path_factory.mktemp("copy")
    families = shutil.copytree(CHECKOUT / "hardmath_lm_eval", root / "hardmath_lm_eval") / "families"
    shutil.copy(CHECKOUT / "examples" / "damped_sum.py", families / "published")
    text = (families / "grading.py").read_text(encoding="utf-8")
    text = text.replace("from .problem", "from .published.damped_sum import DampedSum\nfrom .problem")
    text = re.sub(r"(?s)(FAMILIES\b.*?for kind in \()", r"\1DampedSum, ", text, count=1)
    (families / "grading.py").write_text(text, encoding="utf-8")
    return root


def test_the_pages_command_works(copy):
    command = ["python", "-m", "hardmath_lm_eval", *block("sh").split()[1:]]
    assert run(*command, cwd=copy, env={"PYTHONPATH": copy}).stdout == block("text")
    assert [row["family"] for row in json_lines(copy / "sums.jsonl")] == ["damped_sum"] * 5
    assert (copy / "sums.png").read_bytes().startswith(b"\x89PNG")


def test_the_rest_of_the_package_knows_the_family(copy):
    assert json.loads(run("python", "-c", USES, cwd=copy, env={"PYTHONPATH": copy}).stdout) == {
        "scores": [1, 0, 0.5],
        "recognised": "damped_sum",
        "judged": True,
        "type": "other",
        "searched": "damped_sum",
    }
