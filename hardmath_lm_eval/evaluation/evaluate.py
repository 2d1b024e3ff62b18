"""`hardmath run` as a function, for a model's name, a loaded model or a function."""

import logging
import os
import re
import sys
import uuid
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import fields, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..benchmarks import prompts
from ..benchmarks.own import Origin, OwnProblems, read_problems
from ..harness.exported import named_tasks
from ..harness.requests import Job, require_tasks
from ..importers.opening import open_run
from ..models.backends import backend_for, in_memory
from ..models.backends.base import Backend
from ..models.backends.hf import Transformers
from ..models.options import ModelOptions, model_options, unknown
from ..runs.folder import RunFolder
from ..runs.run import Run
from ..util.errors import InputError
from ..util.log import logger
from . import runner
from .given_tables import as_files
from .parts import Part

Tasks = Any  # A name, a path, a Dataset or a DataFrame; a list of these; or tables by their names.
_OF_THE_JOB = ("shots", "limit", "samples", "template", "metadata", "name", "math_verify", "allow_failures")
_OF_OWN_PROBLEMS = [option.name for option in fields(Origin) if option.name != "source"]
_LEAST = {"shots": 0, "limit": 1, "samples": 1, "max_tokens": 1, "batch_size": 1}
_FOR_LOADING = ("backend", "preset", "base_url", "api_key_env", "revision", "quantize", "device", "memory_gb")
_FOR_DECODING = ("tokenizer", "chat", "thinking", "top_p", "top_k", "repetition_penalty", "extra_tokens")


def _read(reading: Mapping[str, Any], sources: list[str]) -> list[OwnProblems]:
    if reading and not sources:
        raise InputError(f"{min(reading)} is for your own problems. Give their file or table as a task.")
    own = [read_problems(Origin(source, **reading)) for source in sources]
    for problems in own:
        logger.warning("\n".join(problems.description()))
    return own


def job_and_options(tasks: Tasks, settings: Mapping[str, Any]) -> tuple[Job, dict[str, Any]]:
    """What is asked, and the settings that are left for the model. All that can be checked now is."""
    given = {name: value for name, value in settings.items() if value is not None}
    known = [*_OF_THE_JOB, *_OF_OWN_PROBLEMS, *(option.name for option in ModelOptions.flags())]
    for name, value in given.items():
        if name not in known:
            raise unknown("setting", name, known)
        if name in _LEAST and (type(value) is not int or value < _LEAST[name]):
            raise InputError(f"{name} must be a whole number from {_LEAST[name]} up, not {value!r}.")
    if "template" in given:
        prompts.require_problem_field(given["template"], "The template")
    reading = {name: given.pop(name) for name in _OF_OWN_PROBLEMS if name in given}
    scratch = TemporaryDirectory()
    names, own = named_tasks(as_files(tasks, Path(scratch.name)), partial(_read, reading))
    chosen = {"math_verify": False} | {name: given.pop(name) for name in _OF_THE_JOB if name in given}
    # Further processes would compete with the caller's training for cores and memory.
    job = Job(names, own=own, workers=1, **chosen)  # type: ignore[arg-type]
    weakref.finalize(job, scratch.cleanup)  # A callback reads the tables again at each evaluation.
    require_tasks(job)
    return job, given


def _options(name: str, job: Job, given: Mapping[str, Any]) -> ModelOptions:
    flags = dict(given)
    arguments = flags.pop("arguments", {})
    options = model_options(model=name, **flags)
    return replace(options, arguments={**options.arguments, **arguments}).for_samples(job.samples)


def _refuse(names: Sequence[str], given: Mapping[str, Any], kind: str) -> None:
    if idle := [name for name in names if given.get(name) is not None]:
        raise InputError(f"{idle[0]} does not apply to {kind}. Drop it.")


def loaded_backend(
    model: Any, tokenizer: Any, job: Job, given: Mapping[str, Any], processes: Any = None
) -> Backend:
    _refuse(_FOR_LOADING, given, "a model that is loaded")
    model = in_memory.unwrapped(model)
    options = _options(model.name_or_path or type(model).__name__, job, {**given, "backend": "hf"})
    return in_memory.Loaded(options, model, tokenizer, processes)


def _named_backend(name: str, tokenizer: Any, job: Job, given: Mapping[str, Any]) -> Backend:
    if tokenizer is not None:
        if not isinstance(tokenizer, str | Path):
            raise InputError(
                "The model is a name, but the tokenizer is loaded. Give both by name, or both loaded."
            )
        given = {**given, "arguments": {**given.get("arguments", {}), "tokenizer": str(tokenizer)}}
    backend = backend_for(_options(name, job, given))
    if isinstance(backend, Transformers):
        backend.processes = None  # in a distributed script, the other processes may not be calling
    return backend


def _backend(model: Any, tokenizer: Any, job: Job, given: Mapping[str, Any]) -> Backend:
    if isinstance(model, str | os.PathLike):
        return _named_backend(str(model), tokenizer, job, given)
    if (torch := sys.modules.get("torch")) and isinstance(model, torch.nn.Module):
        return loaded_backend(model, tokenizer, job, given)
    if not callable(model):
        raise InputError(
            f"The model must be a name, a loaded model or a function of a list of prompts, not {model!r:.60}."
        )
    _refuse((*_FOR_LOADING, *_FOR_DECODING), {**given, "tokenizer": tokenizer}, "a function")
    return in_memory.Function(_options(getattr(model, "__name__", type(model).__name__), job, given), model)


@contextmanager
def _lm_eval_quiet() -> Iterator[None]:
    """As under the command. Its advice on loading each task would fill a training's log."""
    logger = logging.getLogger("lm_eval")
    level = logger.level
    logger.setLevel(os.environ.get("LMEVAL_LOG_LEVEL", "ERROR").upper())
    try:
        yield
    finally:
        logger.setLevel(level)


@_lm_eval_quiet()
def run_in(folder: Path, job: Job, backend: Backend) -> Run | None:
    """Of several processes, only the first has the run."""
    with in_memory.random_state_kept() if isinstance(backend, Transformers) else nullcontext():
        return open_run(folder) if runner.run([Part(job, backend)], folder) else None


def _new_folder(name: str) -> Path:
    label = re.sub(r"[^\w.-]+", "_", Path(name).name).strip("._")[:60] or "model"
    folder = Path(
        "hardmath-runs", f"{label}-{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
    ).absolute()
    logger.warning("The run is kept in %s", folder)
    return folder


def evaluate(
    model: Any,
    tasks: Tasks,
    tokenizer: Any = None,
    limit: int | None = None,
    max_tokens: int | None = None,
    *,
    output: str | Path | None = None,
    resume: bool = False,
    **settings: Any,
) -> Run:
    """Evaluate a Hub id or folder, a loaded model, or a function from a list of prompts to their responses.

    The function may be async. `tasks` are names or files, as for `hardmath run`, or Datasets or DataFrames.
    `settings` are its flags: shots, samples, tolerance, temperature and so on. The run is saved in `output`,
    or else in a new folder under hardmath-runs. Nothing shows whether a loaded model or a function is still
    the one that began a saved run, so only `resume` goes on with it.
    """
    job, given = job_and_options(tasks, settings | {"limit": limit, "max_tokens": max_tokens})
    backend = _backend(model, tokenizer, job, given)
    folder = _new_folder(job.name or backend.name) if output is None else Path(output).expanduser()
    is_unnamed = isinstance(backend, in_memory.Loaded | in_memory.Function)
    if is_unnamed and not resume and RunFolder(folder, "run", backend).has_responses:
        raise InputError(
            f"{folder} holds responses, and the model may have changed since. Choose another output, or "
            "give resume=True if it is the same."
        )
    run = run_in(folder, job, backend)
    assert run is not None  # These back ends run in one process.
    return run
