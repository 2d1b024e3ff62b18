"""The plain `lm_eval` command that comes nearest to a run."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..harness.requests import Job
from ..models.backends.base import Backend
from ..util.redaction import harmless


def _pairs(values: Mapping[str, Any]) -> str:
    if any(isinstance(value, dict | list) or "," in str(value) for value in values.values()):
        return json.dumps(values)
    return ",".join(f"{name}={value}" for name, value in values.items())


def lm_eval_command(job: Job, backend: Backend, chat: bool, output: Path) -> tuple[str, list[str]]:
    """The nearest plain command, and our options that it has no flag for."""
    optional = {
        "--model_args": _pairs(harmless(backend.arguments())),
        "--num_fewshot": job.shots,
        "--limit": job.limit,
        "--system_instruction": backend.options.system,
        "--metadata": job.metadata and json.dumps(job.metadata),
    }
    words = [
        *(
            "lm_eval",
            "--model",
            backend.lm_eval_name,
            "--tasks",
            ",".join(f"{name}.yaml" if name in job.own else name for name in job.tasks),
        ),
        *(str(word) for flag, value in optional.items() if value for word in (flag, value)),
        *backend.lm_eval_flags(),
        *(["--apply_chat_template"] if chat else []),
        *(
            "--gen_kwargs",
            _pairs(backend.generation_options()),
            "--log_samples",
            "--output_path",
            str(output),
        ),
    ]
    ours_only = {
        "--samples": job.samples > 1,
        "--continue": backend.options.extra_tokens,
        "--prompt-file": job.template,
        "--quantize": backend.options.quantize,
    }
    return shlex.join(words), [flag for flag, used in ours_only.items() if used]
