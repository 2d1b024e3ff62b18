"""The graders alone, installed in a new environment by the commands of docs/installing.md."""

import json
import re
import shlex
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from helpers import repository

CHECKOUT = Path(__file__).parent.parent
FAMILIES = ["nondim_symbolic", "nondim_numeric", "roots", "root_corrections", "ode", "integral", "laplace"]
PROGRAM = r"""
import json, sys
from importlib.util import find_spec
import hardmath_lm_eval as h
import hardmath_lm_eval.families.hardmath2

exact = [r"\boxed{\sqrt8}", r"\boxed{3}"]
scores = {
    "grade": [h.grade(text, r"2\sqrt2").score for text in exact],
    "reward": h.reward(exact, solution=[r"2\sqrt2"] * 2),
    "compute_score": [h.compute_score("math", text, r"2\sqrt2") for text in exact],
}
for family in sys.argv[1:]:
    (row,) = h.generate(family, 1)
    texts, question = [row["solution"], r"\boxed{0}"], row["question"]
    scores[f"grade_hardmath {family}"] = [h.grade_hardmath(text, question).score for text in texts]
    scores[f"reward {family}"] = h.reward(texts, prompts=[question] * 2)
    scores[f"compute_score {family}"] = [h.compute_score("hardmath", text, question) for text in texts]
heavy = [name for name in ("lm_eval", "datasets", "torch") if find_spec(name)]
print(json.dumps({"scores": scores, "heavy": heavy, "file": h.__file__}))
"""


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.slow
def test_the_graders_install_and_work_alone(tmp_path):
    page = (CHECKOUT / "docs/installing.md").read_text(encoding="utf-8")
    block = re.search(r"## The graders alone\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]
    assert "--no-deps .\n" in block
    venv.create(tmp_path / "env", symlinks=True)
    python, uv = tmp_path / "env/bin/python", Path(sys.executable).with_name("uv")
    for line in block.replace(" .\n", f" git+{repository(tmp_path / 'origin')}\n").splitlines():
        pinned = "--constraint", CHECKOUT / "constraints.txt"
        run(uv, *shlex.split(line), "--python", python, *pinned, cwd=tmp_path)

    found = json.loads(run(python, "-I", "-c", PROGRAM, *FAMILIES, cwd=tmp_path))
    assert tmp_path / "env" in Path(found["file"]).parents
    assert found["heavy"] == []
    assert len(found["scores"]) == 3 + 3 * len(FAMILIES)
    assert found["scores"] == dict.fromkeys(found["scores"], [1, 0])
