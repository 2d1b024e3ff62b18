"""`hardmath run`: lm-eval's evaluation and result files, with our responder as its model."""

import hashlib
import json
import platform
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml
from lm_eval.api.metrics import mean
from lm_eval.config.group import AggMetricConfig
from lm_eval.evaluator import evaluate
from lm_eval.loggers.evaluation_tracker import GeneralConfigTracker
from lm_eval.tasks import TaskManager
from lm_eval.utils import handle_non_serializable, hash_string

from ..benchmarks import prompts
from ..benchmarks.benchmark import item_of
from ..benchmarks.cache import Row
from ..benchmarks.own import OwnProblems
from ..harness.discovery import tasks_folder
from ..harness.exported import own_task_text
from ..harness.tasks import Grade, TaskUnavailable
from ..models.backends.base import Backend
from ..models.options import unknown
from ..runs import folder as run_folder
from ..runs.scores import vote_metrics
from ..util.errors import InputError
from ..util.files import printable
from ..util.redaction import harmless
from .model import Model
from .responder import Responder

EXAMPLES_SEED = 1234  # lm-eval's default, so that both draw the same examples
_LIBRARIES = "hardmath-lm-eval lm_eval math-verify datasets torch transformers accelerate vllm bitsandbytes"


@dataclass(frozen=True)
class Job:
    """What is asked of the model."""

    tasks: Sequence[str]
    shots: int = 0
    limit: int | None = None
    samples: int = 1
    template: str | None = None  # the text of a custom prompt file
    metadata: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None
    allow_failures: bool = False
    math_verify: bool = True
    own: Mapping[str, OwnProblems] = field(default_factory=dict)  # by the name that each has in `tasks`
    workers: int | None = None  # processes that grade; by default, one a core


def task_manager(job: Job) -> Any:
    """Only our folder is indexed, which saves the seconds that lm-eval's own tasks take."""
    manager = TaskManager(include_defaults=False, include_path=tasks_folder(), metadata=dict(job.metadata))
    for name in job.tasks:
        if name.endswith(".yaml") and not Path(name).is_file():
            raise InputError(f"{name} does not exist. Check the path.")
        if name not in (*manager.all_tasks, *job.own) and not name.endswith(".yaml"):
            raise unknown("task", name, manager.all_tasks)
        if name in ("formula_nmf", "formula_mfr"):
            raise InputError(
                f"{name} is scored by log-likelihood, and hardmath run takes tasks that generate text. "
                f"Run: lm_eval --model hf --model_args pretrained=MODEL --tasks {name} "
                "--log_samples --output_path DIR"
            )
    for name in manager.all_groups:
        if name in job.tasks and (twice := set(job.tasks) & set(manager.task_index[name].cfg["task"])):
            raise InputError(f"{min(twice)} is part of {name}. Name only one of them in --tasks.")
    return manager


def _load(manager: Any, job: Job) -> Any:
    """A user's problems take the path of an exported task, so that both give the same."""
    with tempfile.TemporaryDirectory() as scratch:
        files = {name: Path(scratch, f"{name}.yaml") for name in job.own}
        for name, path in files.items():
            path.write_text(own_task_text(name, job.own[name]), encoding="utf-8")
        try:
            return manager.load([str(files.get(name, name)) for name in job.tasks])
        except yaml.YAMLError as error:
            raise InputError(f"A task's file is not valid YAML: {error}") from None


def _configure(task: Any, job: Job, backend: Backend) -> None:
    task.set_config("num_fewshot", job.shots)
    task.set_config("repeats", job.samples)
    task.set_config("generation_kwargs", generation_options(backend), update=True)
    task.set_fewshot_seed(EXAMPLES_SEED)
    for name in vote_metrics(job.samples):
        task.aggregation()[name], task.higher_is_better()[name] = mean, True
    if template := job.template:
        custom: Callable[[Row], str] = lambda row: prompts.prompt_for(item_of(row), template)  # noqa: E731
        task.set_config("doc_to_text", custom)
        task.fewshot_cfg.doc_to_text = custom


def generation_options(backend: Backend) -> dict[str, Any]:
    options = backend.options
    found = {"max_gen_toks": options.max_tokens or backend.default_tokens, "temperature": options.temperature}
    return found | backend.sampling_options()


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _LIBRARIES.split():
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return found


def _data_digest(task: Any) -> str:
    rows = ([row.get(name) for name in ("id", "question", "problem", "answer")] for row in task.eval_docs)
    return hashlib.sha256(json.dumps(list(rows)).encode()).hexdigest()[:16]


def tasks_in(results: Mapping[str, Any], name: str) -> list[str]:
    """Those of a group, which may hold groups. A task has itself."""
    members = results["group_subtasks"].get(name)
    return [task for member in members for task in tasks_in(results, member)] if members else [name]


def _add_endings(results: dict[str, Any], model: Model) -> None:
    """lm-eval drops how each response ended. Put the shares that were cut off or failed among the metrics."""
    reasons = {
        task: [
            ending["finish_reason"] for sample in samples for ending in model.endings(task, sample["doc_id"])
        ]
        for task, samples in results["samples"].items()
    }
    for name, scores in results["results"].items():
        if found := [reason for member in tasks_in(results, name) for reason in reasons.get(member, ())]:
            for metric, reason in (("cut_off", "length"), ("failed", "failed")):
                scores[f"{metric},none"] = found.count(reason) / len(found)
                results["higher_is_better"].setdefault(name, {})[metric] = False


def run(job: Job, backend: Backend, folder: Path) -> dict[str, Any]:
    """Evaluate, or go on from where an earlier call stopped. Returns what the results file holds."""
    try:
        with run_folder.occupied(folder, backend):
            return _run(job, backend, folder)
    except TaskUnavailable as error:  # it would end the process
        raise InputError(str(error.__cause__ or error)) from None


def _run(job: Job, backend: Backend, folder: Path) -> dict[str, Any]:
    about, options = GeneralConfigTracker(), backend.options
    began, name = time.time(), job.name or run_folder.stored_name(folder) or backend.name
    continued = run_folder.continued(folder)
    responder = Responder(backend, folder, continued)
    # A user's file is not among the settings: it may be mended, since responses are kept by their prompts.
    settings = responder.identity | {
        **{
            setting: getattr(job, setting)
            for setting in ("shots", "limit", "samples", "template", "metadata")
        },
        "tasks": sorted(job.tasks),
        "system": options.system,
        "max_tokens": options.max_tokens,
        "fresh_version": 2,
    }
    run_folder.require_same(folder, settings, options.optional())
    loaded = _load(task_manager(job), job)
    tasks, without = loaded["tasks"], () if job.math_verify else ("math_verify",)
    for task in tasks.values():
        _configure(task, job, backend)
    for group in loaded["groups"].values():
        given = [one for one in group.aggregate_metric_list or () if one.metric not in without]
        group.aggregate_metric_list = [*given, *map(AggMetricConfig, vote_metrics(job.samples))]
    total = job.samples * sum(
        min(len(task.eval_docs), job.limit or len(task.eval_docs)) for task in tasks.values()
    )
    if options.extra_tokens > max(continued, default=0):
        continued.append(options.extra_tokens)
    settings = run_folder.claim(folder, settings, backend, name=name, responses=total, continued=continued)
    ours = [task for task in tasks if _has_only_our_filter(tasks[task])]
    model = Model(responder, ours, without, job.allow_failures, job.workers)
    results: dict[str, Any] = evaluate(
        model,
        loaded,
        limit=job.limit,
        log_samples=True,
        system_instruction=options.system,
        apply_chat_template=backend.chat,
        fewshot_as_multiturn=backend.chat,
    )
    _add_endings(results, model)
    samples = results.pop("samples")
    about.log_experiment_args(
        backend.lm_eval_name, {"model": name}, options.system, backend.chat_template, backend.chat
    )
    about.log_end_time()
    results |= asdict(about) | _description(job, backend, settings, tasks) | {"date": began}
    results["task_hashes"] = {
        task: hash_string("".join(row["doc_hash"] + row["prompt_hash"] + row["target_hash"] for row in rows))
        for task, rows in samples.items()
    }
    for config in results["configs"].values():
        config["metadata"] |= harmless(job.metadata)
    stamp = datetime.now().isoformat().replace(":", "-")
    text = json.dumps(results, indent=2, default=handle_non_serializable, ensure_ascii=False)
    logs = {f"samples_{task}_{stamp}.jsonl": model.log_lines(task, rows) for task, rows in samples.items()}
    run_folder.replace_results(folder, {**logs, f"results_{stamp}.json": [printable(text)]})
    return results


def _has_only_our_filter(task: Any) -> bool:
    return [[step["function"] for step in one["filter"]] for one in task.config.filter_list or ()] == [
        [Grade]
    ]


def _description(
    job: Job, backend: Backend, settings: Mapping[str, Any], tasks: Mapping[str, Any]
) -> dict[str, Any]:
    """What the results file says of the model, the data and the libraries."""
    options, versions = backend.options, _versions()
    return {
        "config": {
            "model": backend.lm_eval_name,
            "model_args": harmless(backend.arguments()),
            "model_sha": backend.revision,
            "limit": job.limit,
            "gen_kwargs": generation_options(backend),
            "random_seed": options.seed,
            "fewshot_seed": EXAMPLES_SEED,
        },
        "lm_eval_version": versions["lm_eval"],
        "hardmath": {
            "format_version": run_folder.FORMAT_VERSION,
            "settings": {**settings, "continue": options.extra_tokens, "preset": options.preset},
            "options": {name: getattr(options, name) for name in options.optional() if name in settings},
            "versions": versions,
            "weights": backend.quantized_as,
            "notes": [
                f"{len(problems.faults)} faulty rows of {name} are left out."
                for name, problems in job.own.items()
                if problems.faults
            ],
            "data_digests": {name: _data_digest(task) for name, task in tasks.items()},
        },
    }
