"""Where servers differ. A quirk is learnt from a refusal, since a gateway hides the provider's address."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import urlsplit

OPENAI = "https://api.openai.com/v1"
OPENAI_KEY = "OPENAI_API_KEY"


class Quirk(NamedTuple):
    """What to do when a server refuses a field. One that was our own choice is renamed or left out."""

    instead: str | None = None  # Its name on the servers that refuse this one.
    fix: str | None = None  # For a sampling setting: what to do if the user chose it.
    words: str | None = None  # A pattern for what a complaint calls it, if not by its name.


QUIRKS = {
    "max_tokens": Quirk(instead="max_completion_tokens"),  # OpenAI's reasoning models
    "seed": Quirk(instead="random_seed", fix="Drop it from --model-args."),  # Mistral
    "random_seed": Quirk(),  # Gemini takes neither.
    "temperature": Quirk(fix="Drop --temperature."),  # Claude, Kimi and OpenAI's reasoning models
    "top_p": Quirk(fix="Drop --top-p."),  # Claude takes it only without a temperature.
    "top_k": Quirk(fix="Drop --top-k."),
    "min_p": Quirk(fix="Drop it from --model-args."),
    "repetition_penalty": Quirk(fix="Drop --repetition-penalty."),
    "repeat_penalty": Quirk(),  # llama.cpp knows only this name, and ignores the other in silence.
    "chat_template_kwargs": Quirk(
        fix="Drop --thinking or --no-thinking, and try --model-args reasoning_effort=low."
    ),
    "skip_special_tokens": Quirk(),  # Unless it is false, vLLM and SGLang drop some models' trace markers.
    "stream": Quirk(words="(?i:stream(ing|ed)?)"),  # OpenAI, until an organization is verified
    "stream_options": Quirk(),
}
# These refuse `skip_special_tokens`, and have no need of it.
_STRICT_HOSTS = ("openai.com", "openai.azure.com", "googleapis.com", "mistral.ai", "groq.com", "cerebras.ai")
ENDED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "completed")
CUT_OFF = ("length", "model_length", "max_tokens", "max_output_tokens")
OUT_OF_CREDIT = ("insufficient_quota", "402")  # An error's code or type, or the HTTP status.
OLLAMA_FINGERPRINT = "fp_ollama"

# Most servers give no code for these complaints. So the words only suggest a change to the request, which
# is kept if the server then answers.
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unrecognized|unknown|unexpected|not permitted|forbidden|deprecated", re.I
)
_BAD_VALUE = re.compile(r"invalid|must be|cannot both|not allowed", re.I)
_TOO_LONG = re.compile(r"max_?(completion_|output_?|new_)?tokens|context (length|size|window)", re.I)
_NOT_FOR_CHAT = re.compile(r"/responses|responses api|not a chat model|chatCompletion operation", re.I)
_ABOUT_KEY = re.compile(r"api.?key|authenticat", re.I)
_LEAST_TOKENS, _TOKEN_STEP = 256, 64


def key_variable(url: str, named: str | None, openai_base_url: str | None) -> str | None:
    """The variable whose key this server may see, if there is one."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    is_local = host == "localhost"
    with suppress(ValueError):
        is_local = ip_address(host).is_loopback
    is_openai = parts.scheme == "https" and f".{host}".endswith(".api.openai.com")
    is_trusted = is_local or is_openai or parts[:2] == urlsplit(openai_base_url or "")[:2]
    return named or (OPENAI_KEY if is_trusted else None)


def is_strict(url: str) -> bool:
    return f".{urlsplit(url).hostname}".endswith(tuple(f".{host}" for host in _STRICT_HOSTS))


def without(fields: Mapping[str, Any], refused: Collection[str]) -> dict[str, Any]:
    renamed = {QUIRKS[name].instead if name in refused else name: value for name, value in fields.items()}
    return {name: value for name, value in renamed.items() if name and name not in refused}


def lost_settings(refused: Collection[str]) -> tuple[str, ...]:
    """The sampling settings that reach the server under no name."""
    return tuple(name for name, quirk in QUIRKS.items() if quirk.fix and not without({name: 0}, refused))


def refused_field(complaint: str, sent: Collection[str], chosen: Collection[str]) -> str | None:
    """Of the fields that a complaint names, the first of those that matter least."""
    words = {name: QUIRKS.get(name, Quirk()).words or re.escape(name) for name in sent}
    places = {
        name: match.start()
        for name in sent
        if (name in QUIRKS or name in chosen) and (match := re.search(rf"\b{words[name]}\b", complaint))
    }
    if not _UNSUPPORTED.search(complaint):
        if is_too_long(complaint):
            return None
        if not _BAD_VALUE.search(complaint):
            places = {name: place for name, place in places.items() if name not in chosen}
    return min(places, key=lambda name: (name in chosen, name == "temperature", places[name]), default=None)


def is_too_long(complaint: str) -> bool:
    return bool(_TOO_LONG.search(complaint))


def is_not_for_chat(complaint: str) -> bool:
    return bool(_NOT_FOR_CHAT.search(complaint))


def is_about_key(complaint: str) -> bool:
    return bool(_ABOUT_KEY.search(complaint))


def bounds_in(complaint: str) -> set[int]:
    """Any number in it may be the context, or the most that the server lets a reply have."""
    return {int(number.replace(",", "")) for number in re.findall(r"\b\d(?:,?\d){2,7}\b", complaint)[:10]}


def limits_within(bounds: Collection[int], prompt_lengths: Collection[int], wanted: int) -> list[int]:
    """The token limits to try, from the largest down. SGLang wants one token of the context to stay free."""
    rooms = (bound - length - 1 for bound in bounds for length in prompt_lengths)
    limits = {*bounds, *(room - room % _TOKEN_STEP for room in rooms)}
    return sorted((limit for limit in limits if _LEAST_TOKENS <= limit < wanted), reverse=True)
