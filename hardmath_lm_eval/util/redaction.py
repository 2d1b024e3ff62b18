"""Which settings are keys, and so may never be saved or passed on."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

_SECRET = re.compile(
    r"(?:^|_)(?:api_?key|key|secret|password|authorization|headers?)$|^(?:hf_|\w*auth_|access_)?token$", re.I
)
_MAYBE_SECRET = re.compile(r"key|token$|secret|pass|auth|credential|code$|pin$|id$", re.I)
_HARMLESS_TEXT = frozenset(
    """model pretrained revision tokenizer tokenizer_mode tokenizer_revision base_url subfolder peft delta
    lora_local_path dtype quantization kv_cache_dtype load_format config_format attention_backend
    attn_implementation
    device device_map batch_size max_model_len distributed_executor_backend generation_config reasoning_parser
    reasoning_effort reasoning effort verbosity service_tier stop think_end_token chat_template_args
    chat_template_kwargs
    thinking thinking_mode type rope_scaling rope_type hf_overrides seed fresh_seed words fresh_words
    level fresh_level theme fresh_theme
    config_source""".split()
)
_KEY = re.compile(r"[\w.-]{8,}|[\w.+/=~:-]{20,}")
NOT_SAVED = "[not saved]"


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(name))


def secrets_in(value: Any, name: str = "") -> list[str]:
    if isinstance(value, dict):
        return [
            secret
            for key, inner in value.items()
            for secret in secrets_in(inner, name if is_secret(name) else key)
        ]
    is_suspect = name not in _HARMLESS_TEXT and (is_secret(name) or _MAYBE_SECRET.search(name))
    return [str(value)] if is_suspect and value != NOT_SAVED and len(str(value)) >= 8 else []


def excerpt(error: str, secrets: Iterable[str]) -> str:
    """The start of a server's error, which may quote a secret or either end of one."""
    long_enough = [secret for secret in secrets if len(secret) >= 8]
    for secret in long_enough:
        error = error.replace(secret, "[key]")
    ends = [end for secret in long_enough for end in (secret[:8], secret[-4:])]
    words = error.split()[:300]
    return " ".join("[key]" if any(end in word for end in ends) else word for word in words)[:300]


def without_key(response: str, key: str) -> str:
    """A key that a model could write by chance, such as a number or a word, stays: it may be the answer."""
    has_letters = sum(map(str.isalpha, key)) >= 3
    is_unmistakable = _KEY.fullmatch(key) and has_letters and (len(key) >= 20 or not key.isalpha())
    return response.replace(key, "[key]") if is_unmistakable else response


def harmless(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Fit to be saved: switches and numbers, and text only under a name that is known to hold no secret."""

    def kept(name: str, value: Any) -> Any:
        if isinstance(value, Mapping) and name in _HARMLESS_TEXT:
            return harmless(value)
        is_amount = isinstance(value, int | float) and (
            name.endswith("token_id") or not _MAYBE_SECRET.search(name)
        )
        return value if is_amount or isinstance(value, bool | None) or name in _HARMLESS_TEXT else NOT_SAVED

    return {name: kept(name, value) for name, value in arguments.items()}
