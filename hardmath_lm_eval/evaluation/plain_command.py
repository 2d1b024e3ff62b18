"""The plain `lm_eval` command that comes nearest to a run."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..answers.reading.traces import END_THINK
from ..harness.requests import EXAMPLES_SEED, Job
from ..models.backends.base import Backend
from ..util.redaction import harmless


def _pairs(values: Mapping[str, Any]) -> str:
    if any(isinstance(value, dict | list) or "," in str(value) for value in values.values()):
        return json.dumps(values)
    return ",".join(f"{name}={value}" for name, value in values.items())


def _model_arguments(backend: Backend) -> dict[str, Any]:
    arguments, options = backend.arguments(), backend.options
    variables = dict(arguments.pop("chat_template_args", None) or {})
    if "enable_thinking" in variables:  # Among the others, lm-eval's vLLM would overwrite it.
        arguments["enable_thinking"] = variables.pop("enable_thinking")
    if arguments.get("enable_thinking"):  # lm-eval demands this, and our tasks turn it off.
        arguments.setdefault("think_end_token", END_THINK)
    if variables:
        arguments["chat_template_args"] = variables
    if options.seed and backend.lm_eval_name not in ("hf", "dummy"):
        arguments.setdefault("seed", options.seed)
    return harmless(arguments)


def _generation(backend: Backend) -> dict[str, Any]:
    """Defaults are left to the task, which fits them to the model as a run does."""
    options = backend.options
    generation = backend.generation_options() | harmless(backend.further_fields())
    if not options.max_tokens:
        del generation["max_gen_toks"]
    if options.temperature_is_default and not generation["temperature"]:
        del generation["temperature"]
    return generation


def _metadata(job: Job, backend: Backend, arguments: Mapping[str, Any]) -> dict[str, Any]:
    metadata = dict(job.metadata)
    if "seed" in arguments:
        metadata.setdefault("fresh_seed", metadata.pop("seed", 0))
    if backend.options.trace_opened is not None:
        metadata["trace_opened"] = backend.options.trace_opened
    return metadata


def lm_eval_command(job: Job, backend: Backend, chat: bool, output: Path) -> tuple[str, list[str]]:
    """The nearest plain command, and our options that it has no flag for."""
    arguments = _model_arguments(backend)
    metadata, seed = _metadata(job, backend, arguments), backend.options.seed
    values = {
        "--model": backend.lm_eval_name,
        "--tasks": ",".join(f"{name}.yaml" if name in job.own else name for name in job.tasks),
        "--model_args": _pairs(arguments),
        "--gen_kwargs": _pairs(_generation(backend)),
        "--num_fewshot": job.shots,
        "--limit": job.limit,
        "--system_instruction": backend.options.system,
        "--metadata": metadata and json.dumps(metadata),
        "--seed": seed and f"{seed},{seed},{seed},{EXAMPLES_SEED}",
    }
    words = [
        "lm_eval",
        *(str(word) for flag, value in values.items() if value for word in (flag, value)),
        *backend.lm_eval_flags(),
        *(["--apply_chat_template"] if chat else []),
        *("--log_samples", "--output_path", str(output)),
    ]
    ours_only = {
        "--samples": job.samples > 1,
        "--continue": backend.options.extra_tokens,
        "--prompt-file": job.template,
        "--quantize": backend.options.quantize,
        "--api-key-env": backend.options.api_key_env,
    }
    return shlex.join(words), [flag for flag, used in ours_only.items() if used]
