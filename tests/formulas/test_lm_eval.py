import pytest
from helpers import hardmath
from lm_eval import simple_evaluate
from lm_eval.api.model import LM
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

from hardmath_lm_eval import tasks_folder
from hardmath_lm_eval.util.errors import InputError

TASKS = ["formula_nmf", "formula_mfr"]


class Knowing(LM):
    """Right, except that it prefers misconceptions to the truth."""

    generate_until = loglikelihood_rolling = None

    def loglikelihood(self, requests):
        def odds(doc):
            return 1 if doc["label"] else 2 if doc["strategy"] == "manual" else -1

        return [(-5.0 + odds(r.doc) * (r.args[1].strip() == "yes"), False) for r in requests]


def evaluate(shots=0, **metadata):
    metadata = {"formula_identities": 3, "formula_positives": 2} | metadata
    manager = TaskManager(include_defaults=False, include_path=tasks_folder(), metadata=metadata)
    return simple_evaluate(Knowing(), tasks=TASKS, task_manager=manager, num_fewshot=shots, bootstrap_iters=0)


def test_both_tasks_give_known_scores_and_a_report(tmp_path):
    results = evaluate(shots=2)
    samples = results.pop("samples")
    for task in TASKS:
        scores, docs = results["results"][task], [sample["doc"] for sample in samples[task]]
        fooled = sum(doc["strategy"] == "manual" for doc in docs)
        assert len(docs) == 66 and fooled
        assert scores["acc,none"] == pytest.approx(1 - fooled / 66)
        assert (scores["recall,none"], scores["precision,none"]) == pytest.approx((1, 6 / (6 + fooled)))
        assert scores["always_no_ap,none"] == pytest.approx(1 / 11)
        assert scores["random_ap,none"] < scores["ap,none"] < 1
        prompt = samples[task][0]["arguments"][0][0]
        assert prompt.count("Answer:") == 3 and prompt.count(f"${docs[0]['formula']}$") == 1
    tracker = EvaluationTracker(output_path=str(tmp_path))
    tracker.general_config_tracker.log_experiment_args("knowing", {"model": "knowing"}, None, None, False)
    tracker.save_results_aggregated(results, samples)
    with pytest.raises(InputError, match="--log_samples"):
        hardmath("report", tmp_path)
    for task in TASKS:
        tracker.save_results_samples(task, samples[task])
    shown = hardmath("report", tmp_path, "--output", tmp_path / "page.html")
    assert shown.count("By strategy") == 2
    assert all(f"{100 * results['results'][task]['ap,none']:.1f}" in shown for task in TASKS)


def test_bad_metadata():
    with pytest.raises(InputError, match="whole number from 1"):
        evaluate(formula_positives=0)


def test_hardmath_run_points_to_lm_eval(tmp_path):
    with pytest.raises(InputError, match="Run: lm_eval .* --tasks formula_mfr"):
        hardmath("run", "--model", "org/model", "--tasks", "formula_mfr", "--output", tmp_path)
