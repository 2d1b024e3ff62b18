"""The manual's recipes, as they are written."""

import math
import runpy
from pathlib import Path

import pytest
from helpers import hardmath
from manual import blocks, hardmath_commands

from hardmath_lm_eval import open_run


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)


def followed(heading, page="docs/training.md"):
    Path("recipe.py").write_text(blocks(page, heading)[0].text)
    return runpy.run_path("recipe.py", run_name="__main__")


def evaluated_steps(trainer, task):
    return [entry["step"] for entry in trainer.state.log_history if f"eval_{task}_score" in entry]


@pytest.mark.slow
def test_grpo():
    trainer = followed("GRPO with TRL")["trainer"]
    assert evaluated_steps(trainer, "arithmetic_stories") == [0, 2]
    assert {"rewards/reward/mean", "rewards/format_reward/mean"} <= trainer.state.log_history[-1].keys()
    hardmath(*hardmath_commands(blocks("docs/training.md", "GRPO with TRL")[1])[0])
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_sft():
    made = followed("Fine-tuning on worked solutions")
    assert evaluated_steps(made["trainer"], made["task"]) == [0, 2]
    assert 0 < made["trainer"].state.log_history[-1]["train_loss"] < math.inf
    assert open_run("sft/evaluations/step-2").name == "sft step 2"


def test_evaluate():
    made = followed("From Python", "docs/running.md")
    golds = [one.item.gold for one in made["run"].attempts]
    assert made["score"].value == golds.count("12") / 50 and "depth 4" in set(made["verdicts"]["subject"])
