"""What a run records of its model, its data and the libraries."""

import hashlib
import json
import platform
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from ..benchmarks import catalogue
from ..benchmarks.benchmark import item_of
from ..harness.requests import EXAMPLES_SEED, Job, Loaded
from ..runs.marker import Marker
from ..runs.records import Heading
from ..runs.run import PARTIAL
from ..runs.settings import prompt_name, run_settings
from ..util.redaction import harmless
from .replies import Replies

_LIBRARIES = "hardmath-lm-eval lm_eval math-verify datasets torch transformers accelerate vllm bitsandbytes"


def _versions() -> dict[str, str]:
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
    notes = []
    if replies.refused:
        notes.append(f"The server refused {', '.join(sorted(replies.refused))}, and so used its own.")
    if limits := [replies.limits[place] for place in replies.lowered]:
        notes.append(f"The server had no room for the token limit, and allowed as few as {min(limits):,}.")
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
    options, versions = backend.options, _versions()
    settings = {name: unset.get(name, value) for name, value in marker.settings.items()}
    generation: dict[str, Any] = backend.generation_options() | unset
    generation.pop("seed", None)
    if replies.lowered:
        generation["max_gen_toks"] = min(generation["max_gen_toks"], max(replies.limits.values()))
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
        "date": datetime.now(UTC).timestamp(),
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


def heading(description: dict[str, Any], job: Job, marker: Marker, loaded: Loaded) -> Heading:
    """Its settings come from the function that reads those of plain `lm_eval`, so that the two compare."""
    tasks = loaded.tasks
    firsts = [task.instances[0] for task in tasks.values()]
    prompts = [prompt_name(first.args[0], item_of(first.doc), description, job.shots) for first in firsts]
    is_partial = any(len(task.instances) < len(task.eval_docs) for task in tasks.values())
    return Heading(
        name=marker.name or "",
        responses=marker.responses or 0,
        settings=run_settings(description, list(description["configs"].values()), prompts),
        task_versions={name: str(task.VERSION) for name, task in tasks.items()},
        notes=[*([PARTIAL] if is_partial else []), *description["hardmath"]["notes"]],
        left_out=description["hardmath"]["left_out"],
        date=datetime.fromtimestamp(description["date"], UTC).date(),
    )
