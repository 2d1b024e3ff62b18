import json
from pathlib import Path

import pytest
from helpers import CHECKOUT, free_port, hardmath, run

from hardmath_lm_eval import open_run
from hardmath_lm_eval.importers.opening import open_runs
from hardmath_lm_eval.runs.lineup import trainings
from hardmath_lm_eval.util.errors import InputError

pytestmark = pytest.mark.slow
TASK = "hardmath_fresh_nondim_numeric"
STEPS = [0, 2, 4, 5]


def logged(history, name):
    return {entry["step"]: entry[name] for entry in history if name in entry}


def steps_in(output):
    return {
        folder.name: sorted(int(run.name.split()[-1]) for run in open_runs(folder))
        for folder in output.glob("evaluations*")
    }


def test_it_logs_saves_a_curve_and_changes_nothing_in_the_training(tmp_path):
    from training.tiny_training import train

    history = train(tmp_path / "mine").state.log_history
    losses = logged(history, "loss")
    assert len(losses) == 5 and losses == logged(train(tmp_path / "plain", 0).state.log_history, "loss")
    (steps,) = trainings(open_runs(tmp_path / "mine/evaluations")).values()
    assert list(steps) == STEPS and steps[2].name == "mine step 2"
    assert logged(history, f"eval_{TASK}_score") == {step: steps[step].scores[TASK].value for step in STEPS}
    assert list(steps[0].texts()) != list(steps[5].texts())
    hardmath("report", tmp_path / "mine/evaluations", "--output", tmp_path / "curve.png")
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")

    train(tmp_path / "mine", resume=str(tmp_path / "mine/checkpoint-3"))
    assert steps_in(tmp_path / "mine") == {"evaluations": STEPS, "evaluations-2": [4, 5]}
    train(tmp_path / "mine")
    train(tmp_path / "mine", resume=str(tmp_path / "mine/checkpoint-3"))
    assert steps_in(tmp_path / "mine") == {
        "evaluations": STEPS,
        "evaluations-2": [4, 5],
        "evaluations-3": STEPS,
        "evaluations-4": [4, 5],
    }


def test_two_callbacks_are_kept_apart(tmp_path):
    from training.tiny_training import train

    train(tmp_path, callbacks=2)
    assert steps_in(tmp_path) == {"evaluations": STEPS, "evaluations-2": STEPS}


def test_bad_settings_fail_before_any_training(tmp_path):
    import tiny_models
    from transformers import Trainer, TrainingArguments

    from hardmath_lm_eval import EvaluationCallback

    trainer = Trainer(tiny_models.model(), TrainingArguments(str(tmp_path), use_cpu=True))
    with pytest.raises(InputError, match="no task"):
        EvaluationCallback(trainer, "hardmath_frsh")
    with pytest.raises(InputError, match="number of steps"):
        EvaluationCallback(trainer, TASK, every=0.5)


def test_two_processes_share_the_problems_and_both_log(tmp_path):
    launch = f"--nproc-per-node 2 --master-addr 127.0.0.1 --master-port {free_port()}".split()
    script = Path(__file__).with_name("tiny_training.py")
    run("torchrun", *launch, script, tmp_path, env={"PYTHONPATH": f"{CHECKOUT}:{CHECKOUT / 'tests'}"})
    for rank in (0, 1):
        history = json.loads((tmp_path / f"log-{rank}.json").read_text())
        assert logged(history, f"eval_{TASK}_cut_off").keys() == set(STEPS)
        assert (tmp_path / f"evaluations/step-5/journal-{rank}.jsonl").stat().st_size
    assert len(open_run(tmp_path / "evaluations/step-5").attempts) == 3


def test_a_failed_evaluation_costs_no_training(tmp_path, monkeypatch):
    from training.tiny_training import train

    from hardmath_lm_eval.training import callback

    def full_at_step_2(folder, *others, run_in=callback.run_in):
        if folder.name == "step-2":
            raise OSError("No space left on device")
        return run_in(folder, *others)

    monkeypatch.setattr(callback, "run_in", full_at_step_2)
    with pytest.warns(UserWarning, match="Step 2 was not"):
        history = train(tmp_path).state.log_history
    assert list(logged(history, f"eval_{TASK}_score")) == [0, 4, 5]
