"""Which model answers, and how: each option is declared here once, for every command that asks a model."""

import difflib
import json
import math
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args
from urllib.parse import urlsplit

from ..util.errors import InputError
from ..util.redaction import is_secret
from .costs import Price

BACKENDS = ("vllm", "hf", "api", "dummy")
DEFAULT_MAX_TOKENS = 4096
THINKING_MAX_TOKENS = 32768
SAMPLING_TEMPERATURE = 0.7  # with several samples, unless one is given
LEAST_ROOM = 256  # tokens for a response, below which a prompt is too long
_ROOM_STEP = 64
_BACKEND_ALIASES = {"transformers": "hf", "openai": "api"}
_ARGUMENT = re.compile(r"\s*([\w.-]+)\s*=(.*?)(?:,(?=\s*[\w.-]+\s*=)|,?\s*$)", re.DOTALL)
_COUNTS = ("tensor_parallel_size", "data_parallel_size", "pipeline_parallel_size")
_TEXTS = ("revision", "tokenizer_revision")  # a commit such as 12e4567 reads as a number
_FOR_PLANS = ("config", "card_gb", "thinks")  # In a preset, these are no options.
_OBJECTS = ("chat_template_args", "chat_template_kwargs")

# Journals know a response by these even at their defaults, and by any later option only where it is set.
_ALWAYS_NAMED = ("model", "backend", "quantize", "temperature", "top_p", "seed")


class Flag(NamedTuple):
    help: str | None  # None for a field that is worked out, and has no flag
    names: tuple[str, ...] = ()  # if not the field's
    least: float | None = None
    identifies: bool = True  # False if a response to one prompt and token limit does not depend on it


@dataclass(frozen=True)
class ModelOptions:
    model: Annotated[str, Flag("A Hub id, a folder, or a server's name for the model.")]
    backend: Annotated[
        str | None, Flag("vllm, hf or api. [default: api with --base-url, vllm with a GPU, else hf]")
    ] = None
    preset: Annotated[
        str | None,
        Flag("Stored settings for a model and GPU, such as qwen2.5-7b-4bit-16gb.", identifies=False),
    ] = None
    base_url: Annotated[
        str | None,
        Flag("An OpenAI-compatible server's address.", identifies=False),
    ] = None
    api_key_env: Annotated[
        str | None,
        Flag(
            "The variable holding the key. [default: OPENAI_API_KEY, for OpenAI and localhost]",
            identifies=False,
        ),
    ] = None
    same_model: Annotated[
        bool,
        Flag("Resume although the server has moved or changed.", ("--same-model",), identifies=False),
    ] = False
    revision: Annotated[str | None, Flag("A branch, tag or commit of the model.")] = None
    quantize: Annotated[str | None, Flag("nf4 loads the model in 4 bits on the hf back end.")] = None
    chat: Annotated[bool | None, Flag("Apply the chat template. [default: if the model has one]")] = None
    thinking: Annotated[
        bool | None, Flag("Turn reasoning on or off through the chat template. [default: the template's]")
    ] = None
    system: Annotated[
        str | None, Flag("A system prompt.", ("--system", "--system-prompt"), identifies=False)
    ] = None
    trace_opened: Annotated[
        bool | None,
        Flag(
            "Whether the chat template opens a reasoning trace. [default: detected]",
            identifies=False,
        ),
    ] = None
    max_tokens: Annotated[
        int | None,
        Flag(
            "A response's token limit. [default: 4096, or 32768 when thinking, if the context allows]",
            least=1,
            identifies=False,
        ),
    ] = None
    extra_tokens: Annotated[
        int, Flag("Extend cut-off responses by this many tokens.", ("--continue",), least=0, identifies=False)
    ] = 0
    temperature: Annotated[
        float | None, Flag("The sampling temperature. [default: 0, or 0.7 with several samples]", least=0)
    ] = None
    top_p: Annotated[float, Flag("The nucleus sampling threshold. [default: 1]")] = 1.0
    top_k: Annotated[
        int | None, Flag("Sample from this many likeliest tokens. [default: 0, for all]", least=0)
    ] = None
    repetition_penalty: Annotated[
        float | None, Flag("Values above 1 discourage repeated tokens. [default: 1]")
    ] = None
    seed: Annotated[int, Flag("The random seed. [default: 0]")] = 0
    device: Annotated[str | None, Flag("cuda, mps or cpu, on the hf back end.", identifies=False)] = None
    batch_size: Annotated[
        int | None, Flag("Responses to generate at once. [default: what fits]", least=1, identifies=False)
    ] = None
    memory_gb: Annotated[
        float | None, Flag("Plan for this much device memory.", least=0.1, identifies=False)
    ] = None
    arguments: Annotated[
        Mapping[str, Any], Flag("Arguments for the back end, as a=1,b=2 or JSON.", ("--model-args",))
    ] = field(default_factory=dict)
    price: Annotated[
        Price | None,
        Flag("Dollars per million input and output tokens, written IN,OUT.", identifies=False),
    ] = None
    max_cost: Annotated[
        float | None, Flag("Stop before spending more dollars than this.", identifies=False)
    ] = None
    temperature_is_default: Annotated[bool, Flag(None, identifies=False)] = False

    def __post_init__(self) -> None:
        if not 0 <= (self.temperature or 0) < math.inf:
            raise InputError("--temperature must be a number of at least 0.")
        if not 0 < self.top_p <= 1:
            raise InputError("--top-p must be above 0 and at most 1.")
        if self.repetition_penalty is not None and not 0 < self.repetition_penalty < math.inf:
            raise InputError("--repetition-penalty must be a number above 0. At 1 there is no penalty.")
        if self.thinking is not None and self.chat is False:
            raise InputError("--thinking and --no-thinking work through the chat template. Drop --no-chat.")
        if self.thinking is not None and self.arguments.get("enable_thinking") not in (None, self.thinking):
            raise InputError("enable_thinking contradicts --thinking or --no-thinking. Drop one of them.")
        if self.max_cost is not None and not 0 <= self.max_cost < math.inf:
            raise InputError("--max-cost must be a number of dollars, from 0 up.")
        if self.max_cost is not None and not self.price:
            raise InputError("--max-cost needs --price IN,OUT. For a model that costs nothing, give 0,0.")
        counts = {name: self.arguments.get(name, 1) for name in _COUNTS}
        for name, count in (
            counts | {"batch_size": 1 if self.batch_size is None else self.batch_size}
        ).items():
            if not isinstance(count, int) or count < 1:
                raise InputError(f"In --model-args, {name} must be a whole number above 0.")
        for name in _OBJECTS:
            if not isinstance(self.arguments.get(name) or {}, dict):
                raise InputError(f'In --model-args, {name} must be a JSON object like {{"a": 1}}.')

    def for_samples(self, samples: int) -> "ModelOptions":
        """With the temperature settled."""
        if self.temperature is None:
            temperature = SAMPLING_TEMPERATURE if samples > 1 else 0.0
            return replace(self, temperature=temperature, temperature_is_default=True)
        if samples > 1 and not self.temperature:
            raise InputError(
                "At temperature 0 all samples are the same. Raise --temperature or drop --samples."
            )
        return self

    @classmethod
    def flags(cls) -> list[Field[Any]]:
        return [option for option in fields(cls) if get_args(option.type)[1].help]

    @classmethod
    def optional(cls) -> list[str]:
        """The options that are part of the identity only where they are set."""
        usual = (*_ALWAYS_NAMED, "revision", "chat", "arguments")
        return [
            option.name
            for option in fields(cls)
            if get_args(option.type)[1].identifies and option.name not in usual
        ]

    def identity(self) -> dict[str, Any]:
        return {
            option.name: getattr(self, option.name)
            for option in fields(self)
            if option.name in _ALWAYS_NAMED
            or (get_args(option.type)[1].identifies and getattr(self, option.name) != option.default)
        }


def fitted(tokens: int, room: int | None) -> int:
    """A default limit within the context. Room is rounded down, so that like prompts share a batch."""
    return tokens if room is None else min(tokens, room - room % _ROOM_STEP)


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    known = sorted(known)
    nearest = difflib.get_close_matches(name, known, n=1, cutoff=0.5)
    advice = f"Did you mean {nearest[0]}?" if nearest else f"There are: {', '.join(known)}."
    return InputError(f"There is no {kind} {name!r}. {advice}")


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
    arguments = (
        _value(text)
        if text.startswith("{")
        else {m[1]: (str if m[1] in _TEXTS else _value)(m[2].strip()) for m in _ARGUMENT.finditer(text)}
    )
    if not isinstance(arguments, dict) or (text and text[0] != "{" and not _ARGUMENT.match(text)):
        raise InputError(
            f'{flag} takes name=value pairs separated by commas, or a JSON object like {{"a": 1}}.'
        )
    if secrets := [name for name in _names(arguments) if is_secret(name)]:
        raise InputError(
            f"{flag} is saved with the results, so it may not hold {secrets[0]}. Set OPENAI_API_KEY or "
            "HF_TOKEN in the environment instead."
        )
    return arguments


def _price(given: Any) -> Price:
    with suppress(ValueError, TypeError):
        price = Price(*map(float, given.split(",") if isinstance(given, str) else given))
        if all(0 <= part < math.inf for part in price):
            return price
    raise InputError("--price takes the dollars per million input and output tokens, such as 0.15,0.60.")


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and "@" not in parts.netloc and not parts.query


def model_options(preset: str | None = None, arguments: str | None = None, **flags: Any) -> ModelOptions:
    """The preset, with each flag that was given put over it."""
    chosen: dict[str, Any] = {}
    if preset:
        if preset not in presets():
            raise unknown("preset", preset, presets())
        chosen = {name: value for name, value in presets()[preset].items() if name not in _FOR_PLANS}
    if backend := flags.get("backend"):
        flags["backend"] = backend = _BACKEND_ALIASES.get(backend, backend)
        if backend not in BACKENDS:
            raise unknown("back end", backend, BACKENDS)
        if chosen.get("backend", backend) != backend:
            raise InputError(
                f"The preset {preset} is for the {chosen['backend']} back end. Drop either that flag or "
                "--backend."
            )
    chosen |= {name: value for name, value in flags.items() if value is not None}
    given = chosen.get("arguments", {}) | parse_arguments(arguments, "--model-args")
    for name in ("revision", "base_url", "device", "batch_size"):  # lm-eval's users put these there
        if name in given:
            chosen[name] = flags.get(name) or given[name]
            del given[name]
    if not chosen.get("model"):
        raise InputError("Name a model with --model, or a preset with --preset.")
    if str(chosen.get("batch_size")).startswith("auto"):  # lm-eval also has auto:N
        del chosen["batch_size"]
    if chosen.get("quantize") not in (None, "nf4"):
        raise InputError("--quantize takes nf4. An AWQ or GPTQ model needs no flag: name it with --model.")
    if chosen.get("backend") == "api":
        chosen.setdefault("base_url", os.environ.get("OPENAI_BASE_URL") or None)
    if url := chosen.get("base_url"):
        if not _is_address(str(url)):
            raise InputError(
                "--base-url must look like http://localhost:11434/v1. A key goes in OPENAI_API_KEY, or in "
                "the variable that --api-key-env names."
            )
        if chosen.get("backend", "api") != "api":
            raise InputError("--base-url is for the api back end. Drop either that flag or --backend.")
    if chosen.get("api_key_env") and not (url or chosen.get("backend") == "api"):
        raise InputError("--api-key-env is for a server. Add --base-url, or --backend api.")
    if chosen.get("quantize") and (url or chosen.get("backend", "hf") != "hf"):
        raise InputError("--quantize nf4 is for the hf back end. On vLLM, name an AWQ or GPTQ model instead.")
    if "price" in chosen:
        chosen["price"] = _price(chosen["price"])
    chosen.update(arguments=given, preset=preset)
    return ModelOptions(**chosen)
