"""How a run departs from the plain way of asking, which a reader must know to compare its scores."""

from collections.abc import Mapping
from typing import Any

from ..util.files import visible


def _short(value: object, most: int = 24) -> str:
    text = visible(str(value))
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _quantisation(settings: Mapping[str, Any]) -> str | None:
    named = [settings.get(name) for name in ("weights", "quantize", "quantization")]
    loaded = [f"{bits}-bit" for bits in (4, 8) if str(settings.get(f"load_in_{bits}bit")).lower() == "true"]
    return next((_short(method) for method in (*named, *loaded) if method), None)


def conditions(settings: Mapping[str, Any]) -> dict[str, str]:
    """Map each condition's tag to a sentence. Unquantised weights and our prompt alone have none."""
    if not settings:
        return {"settings unknown": "It comes from a file of responses, which records no prompt or settings."}
    tags = {}
    if method := _quantisation(settings):
        tags[f"quantised: {method}"] = "The weights are held in fewer bits, which can lower a score."
    if (cache := settings.get("kv_cache_dtype", "auto")) != "auto":
        tags[f"{_short(cache)} cache"] = "The attention cache is held in another number format."
    if shots := settings.get("shots"):
        tags[f"{_short(shots)}-shot"] = "Worked examples stand before each problem."
    if system := settings.get("system_prompt"):
        tags["system prompt"] = f"The model was first told: {_short(system, 300)}"
    if settings.get("prompt", "standard") != "standard":
        tags["custom prompt"] = "The problem was put in other words than ours."
    if settings.get("chat_template") is False:
        tags["no chat template"] = "The model continued plain text."
    if (thinks := settings.get("thinking", settings.get("enable_thinking"))) is not None:
        state = "on" if str(thinks).lower() == "true" else "off"
        tags[f"thinking {state}"] = f"Reasoning was turned {state} through the chat template."
    if effort := settings.get("reasoning_effort"):
        tags[f"effort: {_short(effort)}"] = "The reasoning effort that the model was asked for."
    return tags
