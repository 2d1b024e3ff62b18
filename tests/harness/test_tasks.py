"""Real lm-eval, driven with recorded responses."""

import json

import pytest
from helpers import SMALL_MODEL, boxed, json_lines, run
from lm_eval import simple_evaluate
from lm_eval.api.model import LM
from lm_eval.tasks import TaskManager

from hardmath_lm_eval import load, tasks_folder
from hardmath_lm_eval.families import read_unsolved
from hardmath_lm_eval.util.errors import InputError


class Recorded(LM):
    def __init__(self, respond):
        super().__init__()
        self.respond = respond

    def generate_until(self, requests):
        return [self.respond(request.doc, place) for place, request in enumerate(requests)]

    loglikelihood = loglikelihood_rolling = None


def manager(**metadata):
    return TaskManager(include_defaults=False, include_path=tasks_folder(), metadata=metadata)


def evaluate(tasks, respond, metadata=None, **options):
    return simple_evaluate(Recorded(respond), tasks=tasks, task_manager=manager(**metadata or {}), **options)


def prompts(result, task):
    return [sample["arguments"][0][0] for sample in result["samples"][task]]


def test_every_task_file_is_indexed():
    names = {path.stem.lstrip("_") for path in tasks_folder().glob("*/*.yaml")}
    assert set(manager().all_tasks) == names
    assert {"hardmath", "hardmath_word", "hardmath_full", "hardmath_fresh", "math_perturb"} <= names


@pytest.mark.slow
def test_a_deep_task_has_worked_examples_of_its_family():
    task = "hardmath_deep_double_laplace"
    result = evaluate([task], lambda row, _: boxed(row["decoy"]), {"size": 4}, num_fewshot=2)
    scores, shown = result["results"][task], prompts(result, task)
    assert (scores["acc,none"], scores["twin_acc,none"], scores["decoy,none"]) == (0, 1, 1)
    assert all(prompt.count("The standard method") == 2 for prompt in shown)


def test_odes_get_known_scores_and_the_log_explains_them(sources_folder):
    def respond(row, place):
        series = row["answer"].split(",")[0] + r"\right]"
        return [boxed(row["answer"]), boxed(series), "", r"\boxed{y = 1 -", boxed("?!"), None][place % 6]

    result = evaluate(["hardmath_ode"], respond)
    scores = result["results"]["hardmath_ode"]
    assert result["n-samples"]["hardmath_ode"]["effective"] == 54
    assert scores["score,none"] == pytest.approx(1.5 / 6)
    assert scores["acc,none"] == pytest.approx(1 / 6)
    assert scores["no_answer,none"] == pytest.approx(3 / 6)
    assert 0 < scores["key_score,none"] < scores["score,none"]
    logged = [json.loads(sample["filtered_resps"][0])[0] for sample in result["samples"]["hardmath_ode"]]
    assert logged[0]["answer"] == result["samples"]["hardmath_ode"][0]["doc"]["answer"]
    assert "large: nothing offered" in logged[1]["reason"]
    assert "empty" in logged[2]["reason"] and "cut off" in logged[3]["reason"]


def test_level5_is_weighted_by_size(sources_folder):
    result = evaluate(
        ["math_level5"], lambda row, _: boxed(row["answer"]) if row["subject"] == "geometry" else ""
    )
    assert result["results"]["math_level5"]["acc,none"] == pytest.approx(132 / 1324)
    assert result["results"]["math_level5_geometry"]["math_verify,none"] > 0.95


def test_perturb_with_examples_shared_by_a_problems_versions(sources_folder):
    result = evaluate(["math_perturb"], lambda row, _: boxed(row["answer"]), num_fewshot=3, limit=4)
    assert result["results"]["math_perturb"]["acc,none"] == 1
    simple, hard = (
        prompts(result, f"math_perturb_{kind}")[0].split("Problem:\n") for kind in ("simple", "hard")
    )
    assert len(simple) == 5 and simple[:4] == hard[:4] and simple[4] != hard[4]
    assert all("boxed" in example.partition("Solution:")[2] for example in simple[1:4])
    assert simple[4].endswith("Solution:")


def test_word_problems_draw_generated_examples_of_their_own_family(sources_folder):
    result = evaluate(["hardmath_word"], lambda row, _: boxed(row["answer"]), num_fewshot=1)
    assert result["results"]["hardmath_word"]["score,none"] == 1
    for sample, text in zip(
        result["samples"]["hardmath_word"], prompts(result, "hardmath_word"), strict=True
    ):
        assert read_unsolved(text.split("Problem:\n")[1]).family == sample["doc"]["family"]


def test_ill_posed_rows_are_left_out_and_counted(sources_folder, caplog):
    result = evaluate(["hardmath_full_nondim_numeric"], lambda row, _: boxed(row["answer"]))
    assert result["results"]["hardmath_full_nondim_numeric"]["acc,none"] == 1
    assert result["n-samples"]["hardmath_full_nondim_numeric"]["effective"] == 34
    assert "136 of 170 rows are ill-posed" in caplog.text


def test_fresh_follows_and_records_its_metadata():
    chosen = {"seed": 5, "size": 3, "level": "hard"}
    result = evaluate(["hardmath_fresh"], lambda row, _: row["solution"], chosen)
    assert result["results"]["hardmath_fresh"]["score,none"] == 1
    assert result["configs"]["hardmath_fresh_roots"]["metadata"].items() >= chosen.items()
    ids = [sample["doc"]["id"] for sample in result["samples"]["hardmath_fresh_roots"]]
    assert ids == list(load("hardmath", "fresh", "roots", **chosen)["id"])


def test_bad_metadata_names_the_choices():
    with pytest.raises(InputError, match="easy, published, hard"):
        evaluate(["hardmath_fresh_roots"], None, {"level": "brutal"})


def test_repeats_vote_by_value(tmp_path, sources_folder):
    task = tmp_path / "repeated.yaml"
    task.write_text(
        f"include: {tasks_folder()}/math_perturb/math_perturb_simple.yaml\ntask: repeated\nrepeats: 5\n"
    )

    def respond(row, place):
        right = row["answer"]
        return boxed(["123456", "123456", right, f"{right}.0", f"({right})"][place])

    scores = evaluate([str(task)], respond, limit=1)["results"]["repeated"]
    assert scores["acc,none"] == pytest.approx(0.6)
    assert (scores["maj@5,none"], scores["pass@2,none"], scores["pass@5,none"]) == (1, pytest.approx(0.9), 1)


@pytest.mark.slow
def test_the_real_model_from_plain_lm_eval_in_any_folder(tmp_path):
    run(
        *(
            "lm_eval",
            "--model",
            "hf",
            "--model_args",
            f"pretrained={SMALL_MODEL},dtype=float32",
            "--device",
            "cpu",
        ),
        *("--apply_chat_template", "--gen_kwargs", "max_gen_toks=16", "--tasks", "hardmath_fresh_ode"),
        *("--metadata", '{"size": 2}', "--log_samples", "--output_path", "run"),
        cwd=tmp_path,
    )
    samples = json_lines(next(tmp_path.rglob("samples_*.jsonl")))
    assert len(samples) == 2 and all(sample["resps"][0][0] for sample in samples)
    run("hardmath", "grade", "run", cwd=tmp_path)
    regraded = json_lines(tmp_path / "run.graded.jsonl")
    assert [row["reason"] for row in regraded] == [
        json.loads(s["filtered_resps"][0])[0]["reason"] for s in samples
    ]
