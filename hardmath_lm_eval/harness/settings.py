"""Which model answers, and how: from flags and presets, checked before anything loads."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..errors import InputError

BACKENDS = ("vllm", "hf", "api", "dummy")
DEFAULT_MAX_TOKENS = 4096
SAMPLING_TEMPERATURE = 0.7  # with several samples, unless one is given
_BACKEND_ALIASES = {"transformers": "hf", "openai": "api"}
_SECRET = re.compile(
    r"(?:^|_)(?:api_?key|key|secret|password|authorization|headers?)$|^(?:hf_|\w*auth_|access_)?token$", re.I
)
_ARGUMENT = re.compile(r"\s*([\w.-]+)\s*=(.*?)(?:,(?=\s*[\w.-]+\s*=)|,?\s*$)", re.DOTALL)


@dataclass(frozen=True)
class ModelSettings:
    model: str
    backend: str | None = None  # None: chosen by what this machine has
    revision: str | None = None
    base_url: str | None = None
    quantize: str | None = None
    chat: bool | None = None  # None: wherever the model has a chat template
    device: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    batch_size: int | None = None
    memory_gb: float | None = None
    preset: str | None = None


@dataclass(frozen=True)
class Sampling:
    samples: int = 1
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int = 0
    max_tokens: int | None = None  # None: the default, or what the context has room for
    extra_tokens: int = 0  # for responses that were cut off

    def __post_init__(self) -> None:
        if self.samples > 1 and not self.temperature:
            raise InputError(
                "At temperature 0 all samples are the same. Raise --temperature or drop --samples."
            )
        if not 0 < self.top_p <= 1:
            raise InputError("--top-p must be above 0 and at most 1.")


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    known = sorted(known)
    nearest = difflib.get_close_matches(name, known, n=1, cutoff=0.5)
    advice = f"Did you mean {nearest[0]}?" if nearest else f"There are: {', '.join(known)}."
    return InputError(f"There is no {kind} {name!r}. {advice}")


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(name))


def presets() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("presets.toml").read_text(encoding="utf-8"))


def _value(text: str) -> Any:
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text


def _names(value: Any) -> list[str]:
    return (
        [n for name, inner in value.items() for n in (name, *_names(inner))]
        if isinstance(value, dict)
        else []
    )


def parse_arguments(text: str | None, flag: str) -> dict[str, Any]:
    """ "a=1,b=x" or a JSON object. The text is never echoed, since it may hold a key."""
    text = (text or "").strip()
    found = (
        _value(text)
        if text.startswith("{")
        else {m[1]: _value(m[2].strip()) for m in _ARGUMENT.finditer(text)}
    )
    if not isinstance(found, dict) or (text and text[0] != "{" and not _ARGUMENT.match(text)):
        raise InputError(
            f'{flag} takes name=value pairs with commas between them, or a JSON object like {{"a": 1}}.'
        )
    if secrets := [name for name in _names(found) if is_secret(name)]:
        raise InputError(
            f"{flag} is saved with the results, so it may not hold {secrets[0]}. Set OPENAI_API_KEY or "
            "HF_TOKEN in the environment instead."
        )
    return found


def model_settings(preset: str | None, arguments: str | None, **flags: Any) -> ModelSettings:
    """The preset, with each flag that was given put over it."""
    chosen: dict[str, Any] = {}
    if preset:
        if preset not in presets():
            raise unknown("preset", preset, presets())
        chosen = {name: value for name, value in presets()[preset].items() if name != "config"}
    if backend := flags.get("backend"):
        flags["backend"] = backend = _BACKEND_ALIASES.get(backend, backend)
        if backend not in BACKENDS:
            raise unknown("back end", backend, BACKENDS)
        if chosen.get("backend", backend) != backend:
            raise InputError(
                f"The preset {preset} is for the {chosen['backend']} back end. Drop it, or --backend."
            )
    chosen |= {name: value for name, value in flags.items() if value is not None}
    given = chosen.get("arguments", {}) | parse_arguments(arguments, "--model-args")
    for name in ("revision", "base_url", "device", "batch_size"):  # lm-eval's users put these there
        if name in given:
            chosen[name] = flags.get(name) or given[name]
            del given[name]
    if not chosen.get("model"):
        raise InputError("Name a model with --model, or a preset with --preset.")
    if chosen.get("batch_size") == "auto":
        del chosen["batch_size"]
    if chosen.get("quantize") not in (None, "nf4"):
        raise InputError("--quantize takes nf4. An AWQ or GPTQ model needs no flag: name it with --model.")
    if chosen.get("backend") == "api":
        chosen.setdefault("base_url", os.environ.get("OPENAI_BASE_URL") or None)
    if url := chosen.get("base_url"):
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or "@" in parts.netloc or parts.query:
            raise InputError("--base-url looks like http://localhost:11434/v1. A key goes in OPENAI_API_KEY.")
        if chosen.get("backend", "api") != "api":
            raise InputError("--base-url is for the api back end. Drop it, or --backend.")
    if chosen.get("quantize") and (url or chosen.get("backend", "hf") != "hf"):
        raise InputError("--quantize nf4 is for the hf back end. On vLLM, name an AWQ or GPTQ model instead.")
    chosen.update(arguments=given, preset=preset)
    return ModelSettings(**chosen)
