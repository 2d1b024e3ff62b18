"""lm-eval loads the tasks and builds their prompts, so that they are those of plain `lm_eval`."""

import glob
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from lm_eval.tasks import TaskManager

from ..benchmarks import prompts
from ..benchmarks.benchmark import item_of
from ..benchmarks.cache import Row
from ..benchmarks.own import OwnProblems
from ..models.backends.base import Backend
from ..models.options import unknown
from ..util.errors import InputError
from .discovery import tasks_folder
from .evaluator import TaskUnavailable
from .exported import own_task_text
from .tasks import Grade, require_metrics

EXAMPLES_SEED = 1234  # This is lm-eval's default, so that both draw the same examples.


@dataclass(frozen=True)
class Job:
    """What is asked of the model."""

    tasks: Sequence[str]
    shots: int = 0
    limit: int | None = None
    samples: int = 1
    template: str | None = None  # The text of a custom prompt file.
    metadata: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None
    allow_failures: bool = False
    math_verify: bool = True
    own: Mapping[str, OwnProblems] = field(default_factory=dict)  # By the name that each has in `tasks`.
    position: int = 0  # Among the models of a suite, from 1.
    workers: int | None = None  # Processes that grade; by default, one a core.


@dataclass(frozen=True)
class Loaded:
    """lm-eval's own objects, by name. Each task has an instance for each problem, with its prompt."""

    tasks: Mapping[str, Any]
    groups: Mapping[str, Any]


def _manager(metadata: Mapping[str, Any]) -> Any:
    """Only our folder is indexed, which saves the seconds that lm-eval's own tasks take."""
    return TaskManager(include_defaults=False, include_path=tasks_folder(), metadata=dict(metadata))


@cache
def _index() -> Any:
    return _manager({})


def require_tasks(job: Job) -> None:
    manager = _index()
    for name in job.tasks:
        if name.endswith(".yaml") and not Path(name).is_file():
            raise InputError(f"{name} does not exist. Check the path.")
        if name not in (*manager.all_tasks, *job.own) and not name.endswith(".yaml"):
            raise unknown(
                "task or file", name, [*manager.all_tasks, *glob.glob(f"{glob.escape(Path(name).stem)}.*")]
            )
        if name in ("formula_nmf", "formula_mfr"):
            raise _generates_no_text(name)
    for name in manager.all_groups:
        if name in job.tasks and (twice := set(job.tasks) & set(manager.task_index[name].cfg["task"])):
            raise InputError(f"{min(twice)} is part of {name}. Name only one of them in --tasks.")


def _generates_no_text(name: str) -> InputError:
    return InputError(
        f"{name} is scored by log-likelihood, and hardmath run takes tasks that generate text. Run: "
        f"lm_eval --model hf --model_args pretrained=MODEL --tasks {name} --log_samples --output_path DIR"
    )


def _load(job: Job) -> Any:
    """A user's problems take the path of an exported task, so that both give the same."""
    with tempfile.TemporaryDirectory() as scratch:
        files = {name: Path(scratch, f"{name}.yaml") for name in job.own}
        for name, path in files.items():
            path.write_text(own_task_text(name, job.own[name], described=True), encoding="utf-8")
        try:
            return _manager(job.metadata).load([str(files.get(name, name)) for name in job.tasks])
        except yaml.YAMLError as error:
            raise InputError(f"A task's file is not valid YAML: {error}") from None


def _build_prompts(name: str, task: Any, job: Job, backend: Backend) -> None:
    if task.OUTPUT_TYPE != "generate_until":
        raise _generates_no_text(name)
    if getattr(task, "UNSAFE_CODE", False) or getattr(task, "MULTIMODAL", False):
        raise InputError(f"{name} runs the model's code or shows it images. Run it with lm_eval.")
    require_metrics(task)
    task.set_config("num_fewshot", job.shots)
    task.set_config("repeats", job.samples)
    task.set_config("generation_kwargs", backend.generation_options(), update=True)
    task.set_fewshot_seed(EXAMPLES_SEED)
    if template := job.template:
        custom: Callable[[Row], str] = lambda row: prompts.prompt_for(item_of(row), template)  # noqa: E731
        task.set_config("doc_to_text", custom)
        task.fewshot_cfg.doc_to_text = custom
    task.build_all_requests(
        limit=job.limit,
        system_instruction=backend.options.system,
        apply_chat_template=backend.chat,
        fewshot_as_multiturn=backend.chat,
        chat_template=(lambda messages, **_: backend.render(messages)) if backend.chat else None,
    )


def load_with_prompts(job: Job, backend: Backend) -> Loaded:
    try:
        loaded = _load(job)
        for name, task in loaded["tasks"].items():
            _build_prompts(name, task, job, backend)
    except TaskUnavailable as error:  # It would end the process.
        raise InputError(str(error.__cause__ or error)) from None
    return Loaded(loaded["tasks"], loaded["groups"])


def is_graded_by_us(task: Any) -> bool:
    """False for a task with filters of its own, which lm-eval applies."""
    pipelines = task.config.filter_list or ()
    return [[step["function"] for step in pipeline["filter"]] for pipeline in pipelines] == [[Grade]]
