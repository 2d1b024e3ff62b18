"""What a run records of its model, its data and the libraries."""

import hashlib
import json
import platform
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from itertools import chain
from typing import Any

from ..benchmarks import catalogue
from ..benchmarks.benchmark import item_of
from ..harness.requests import EXAMPLES_SEED, Job, Loaded
from ..models.backends.evidence import server_remarks
from ..runs.marker import Marker
from ..runs.records import Heading
from ..runs.run import PARTIAL
from ..runs.settings import prompt_name, run_settings
from ..util.redaction import harmless
from .replies import Replies

Described = Sequence[tuple[dict[str, Any], Loaded]]  # Each part of a run, with its tasks.
_LIBRARIES = "hardmath-lm-eval lm_eval math-verify datasets torch transformers accelerate vllm bitsandbytes"


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES.split():
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _data_digest(task: Any) -> str:
    rows = ([row.get(name) for name in ("id", "question", "problem", "answer")] for row in task.eval_docs)
    return hashlib.sha256(json.dumps(list(rows)).encode()).hexdigest()[:16]


def remarks(replies: Replies, samples: int) -> list[str]:
    """Where the responses did not come as they were asked for."""
    notes = server_remarks(replies.refused, replies.lowered_limits)
    problems = (range(first, first + samples) for first in range(0, len(replies), samples))
    if samples > 1 and all(len(set(map(replies.text, places))) == 1 for places in problems):
        notes.append(
            "All samples of every problem are the same, so maj@K and pass@k say no more than one sample. "
            "The temperature or the seeds may be ignored, or a cache may be answering."
        )
    return notes


def describe(job: Job, marker: Marker, loaded: Loaded, replies: Replies, notes: list[str]) -> dict[str, Any]:
    """Under the names that lm-eval's results file has. A setting that the server refused is None."""
    backend, unset = replies.responder.backend, dict.fromkeys(sorted(replies.refused))
    options, versions = backend.options, library_versions()
    settings = {name: unset.get(name, value) for name, value in marker.settings.items()}
    generation: dict[str, Any] = backend.generation_options() | unset
    generation.pop("seed", None)
    if replies.lowered_limits:
        generation["max_gen_toks"] = min(generation["max_gen_toks"], replies.highest_limit)
    configs = {name: dict(task.dump_config()) for name, task in loaded.tasks.items()}
    for config in configs.values():
        config["metadata"] = {**config.get("metadata", {}), **harmless(job.metadata)}
        config["generation_kwargs"] = {**config["generation_kwargs"], **generation}
    return {
        "configs": configs,
        "config": {
            "model": backend.lm_eval_name,
            "model_args": harmless(backend.arguments()),
            "model_sha": backend.revision,
            "limit": job.limit,
            "gen_kwargs": generation,
            "random_seed": settings["seed"],
            "fewshot_seed": EXAMPLES_SEED,
        },
        "system_instruction": options.system,
        "chat_template": backend.chat_template,
        "lm_eval_version": versions["lm_eval"],
        "hardmath": {
            "format_version": 1,
            "settings": {**settings, "continue": options.extra_tokens, "preset": options.preset},
            "options": {name: settings[name] for name in options.optional() if name in settings},
            "refused": list(unset),
            "versions": versions,
            "weights": backend.quantized_as,
            "notes": notes,
            "left_out": {
                name: faults
                for name in loaded.tasks
                if (faults := job.own[name].faults if name in job.own else catalogue.ill_posed(name))
            },
            "data_digests": {name: _data_digest(task) for name, task in loaded.tasks.items()},
        },
    }


def _across(values: list[Any]) -> Any:
    """Where parts differ in a value, a text lists them."""
    if all(isinstance(value, dict) for value in values):
        names = dict.fromkeys(name for value in values for name in value)
        return {name: _across([value[name] for value in values if name in value]) for name in names}
    if all(value == values[0] for value in values):
        return values[0]
    if all(isinstance(value, list) for value in values):
        return list(dict.fromkeys(chain.from_iterable(values)))
    return ", ".join(dict.fromkeys(str(value) for value in values if value is not None))


def _differences(settings: list[dict[str, Any]]) -> Iterator[str]:
    names = dict.fromkeys(name for part in settings for name in part if name != "tasks")
    differing = [name for name in names if any(part.get(name) != settings[0].get(name) for part in settings)]
    for part in settings if differing else ():
        values = ", ".join(f"{name} {part.get(name)!s:.40}" for name in differing)
        yield f"Settings of {', '.join(part['tasks'])}: {values}."


def merged(described: Described, marker: Marker) -> dict[str, Any]:
    """One description of all the parts of a run."""
    whole: dict[str, Any] = _across([description for description, _ in described])
    ours, parts = whole["hardmath"], [description["hardmath"]["settings"] for description, _ in described]
    ours["notes"] = [*ours["notes"], *_differences(parts)]
    ours["settings"] |= {"price": marker.price} if marker.price else {}
    ours |= {"parts": parts} if marker.others else {}
    return whole | {"date": datetime.now(UTC).timestamp()}


def heading(description: dict[str, Any], described: Described, marker: Marker) -> Heading:
    """Its settings come from the function that reads those of plain `lm_eval`, so that the two compare."""
    tasks = {name: task for _, loaded in described for name, task in loaded.tasks.items()}
    prompts = [
        prompt_name(task.instances[0].args[0], item_of(task.instances[0].doc), own, task.config.num_fewshot)
        for own, loaded in described
        for task in loaded.tasks.values()
    ]
    sizes = {name: len(task.eval_docs) for name, task in tasks.items()}
    whole_sizes = {name: size for name, size in sizes.items() if len(tasks[name].instances) < size}
    return Heading(
        name=marker.name or "",
        responses=marker.responses or 0,
        settings=run_settings(description, list(description["configs"].values()), prompts),
        task_versions={name: str(task.VERSION) for name, task in tasks.items()},
        notes=[*([PARTIAL] if whole_sizes else []), *description["hardmath"]["notes"]],
        left_out=description["hardmath"]["left_out"],
        whole_sizes=whole_sizes,
        date=datetime.fromtimestamp(description["date"], UTC).date(),
    )
