"""Has other tools write their logs of the same four responses, into tests/importers/written/.

    python tests/write_tool_logs.py inspect lighteval trl verl

None of them is a dependency: install inspect-ai, lighteval, trl or verl in another environment. lighteval and
verl need different versions of ANTLR, and so cannot share one.
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

WRITTEN = Path(__file__).resolve().parent / "importers" / "written"
# Problem, gold and response. We find them right, wrong, right and without an answer.
ROWS = [
    ("Halve 1, café style.", r"\frac{1}{2}", r"It's $\boxed{0.5}$"),
    ("Halve 3.", r"\frac{3}{2}", r"<think>Is it \boxed{1.5}?</think>$\boxed{2}$"),
    ("Add 2 and 2.", "4", '"Two"\n$\\boxed{4}$'),
    ("Add 3 and 3.", "6", "I am not sure, 7 or 6"),
]
REPLIES = {problem: text for problem, _, text in ROWS}


def inspect() -> None:
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import includes

    def reply(messages, *_):
        output = ModelOutput.from_content("mockllm/model", REPLIES[messages[-1].text])
        output.usage = ModelUsage()
        return output

    task = Task([Sample(problem, target=gold) for problem, gold, _ in ROWS], scorer=includes(), name="sums")
    model = get_model("mockllm/model", custom_outputs=reply)
    for kind in ("eval", "json"):
        (log,) = eval(task, model=model, log_dir="logs", log_format=kind, display="none", max_samples=1)
        shutil.copy(log.location, WRITTEN / f"inspect.{kind}")


def lighteval() -> None:
    """Its pipeline downloads other tasks' files as it starts, so this calls only a metric and the tracker."""
    from lighteval.logging.evaluation_tracker import EvaluationTracker
    from lighteval.metrics.metrics_sample import ExactMatches
    from lighteval.models.dummy.dummy_model import DummyModelConfig
    from lighteval.models.model_output import ModelResponse
    from lighteval.tasks.requests import Doc

    tracker = EvaluationTracker("out", save_details=True)
    tracker.general_config_logger.log_model_info(DummyModelConfig())
    for number, (problem, gold, text) in enumerate(ROWS):
        doc = Doc(problem, [gold], 0, id=str(number), task_name="sums|0")
        response = ModelResponse(input=problem, text=[text])
        score = ExactMatches(type_exact_match="suffix").compute(doc, response)
        tracker.details_logger.log(doc.task_name, doc, response, {"em": score})
    tracker.save()
    shutil.copy(next(Path("out").rglob("details_*.parquet")), WRITTEN / "lighteval.parquet")


def trl() -> None:
    """One step of GRPO, with two samples of each problem."""
    import tiny_models
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    tokenizer = tiny_models.tokenizer()
    tokenizer.pad_token = tokenizer.eos_token

    def rollout(prompts, _trainer):
        asked = [prompt[-1]["content"] for prompt in prompts]
        replies = [tokenizer.encode(REPLIES[problem]) + [tiny_models.END] for problem in asked]
        return {"prompt_ids": list(map(tokenizer.encode, asked)), "completion_ids": replies, "logprobs": None}

    def format_reward(completions, **_):
        return [float("boxed" in one[-1]["content"]) for one in completions]

    def accuracy_reward(completions, solution, **_):
        return [float(gold in one[-1]["content"]) for one, gold in zip(completions, solution, strict=True)]

    settings = {"max_steps": 1, "logging_steps": 1, "num_generations": 2, "per_device_train_batch_size": 8}
    GRPOTrainer(
        tiny_models.saved("model"),
        [format_reward, accuracy_reward],
        GRPOConfig("out", log_completions=True, use_cpu=True, bf16=False, shuffle_dataset=False, **settings),
        Dataset.from_list([{"prompt": [{"role": "user", "content": p}], "solution": g} for p, g, _ in ROWS]),
        processing_class=tokenizer,
        rollout_func=rollout,
    ).train()
    shutil.copy("out/completions/completions_00001.parquet", WRITTEN / "trl.parquet")


def verl() -> None:
    """Training needs a GPU, so this calls only the trainer's writer."""
    from verl.trainer.ppo.ray_trainer import RayPPOTrainer

    problems, golds, texts = zip(*ROWS, strict=True)
    prompts = [f"user\n{problem}\nassistant\n" for problem in problems]
    accepted = [gold in text for gold, text in zip(golds, texts, strict=True)]
    scores = [2.0 * one - 1 for one in accepted]
    RayPPOTrainer._write_generations(prompts, texts, golds, scores, {"acc": accepted}, "out", 1)
    shutil.copy("out/1.jsonl", WRITTEN / "verl.jsonl")


if __name__ == "__main__":
    WRITTEN.mkdir(exist_ok=True)
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            {"inspect": inspect, "lighteval": lighteval, "trl": trl, "verl": verl}[name]()
