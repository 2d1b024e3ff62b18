"""A run's settings, from a description of it in the shape of lm-eval's results file."""

import calendar
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from ..benchmarks.hardmath import FRESH
from ..benchmarks.prompts import STANDARD, prompt_for
from ..grading import Item

# Only what is named here is copied from a run's settings, so that no key or address travels on.
_MODEL_ARGUMENTS = """dtype quantization load_in_4bit load_in_8bit kv_cache_dtype max_model_len max_length
    enable_thinking reasoning_effort""".split()
_GENERATION = ("max_gen_toks", "temperature", "top_p", "top_k")
AS_ASKED = "hardmath_as_asked"  # In a task's metadata: what held under plain `lm_eval`, and notes.
_SPECIAL_TOKEN = re.compile(r"<[^<>\s]{1,40}>")
# What a chat template adds that its own text need not hold: roles and today's date.
_FILLED_IN = " ".join(
    [
        "",
        "system user assistant System User Assistant SYSTEM USER ASSISTANT",
        *calendar.month_name,
        *calendar.month_abbr,
    ]
)


def model_arguments(results: Mapping[str, Any]) -> dict[str, Any]:
    given = results["config"].get("model_args") or {}
    return (
        dict(pair.partition("=")[::2] for pair in given.split(",")) if isinstance(given, str) else dict(given)
    )


def _across_tasks(values: Iterable[Any]) -> Any:
    distinct = list(dict.fromkeys(value for value in values if value is not None))
    return distinct[0] if len(distinct) == 1 else ", ".join(sorted(map(str, distinct))) or None


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text))


def prompt_name(shown: str | list[str], item: Item, results: Mapping[str, Any], shots: int = 0) -> str:
    """ "standard" if the model was shown our prompt and no other words, or else a digest of those words.

    Worked examples, the system prompt and the chat template's own text are settings of their own.
    """
    standard = prompt_for(item)
    if template := results.get("hardmath", {}).get("settings", {}).get("template"):
        is_standard, own = prompt_for(item, template) == standard, template
    else:
        shown = shown if isinstance(shown, str) else shown[0]  # lm-eval's own client wraps it
        with suppress(ValueError, TypeError, KeyError):  # a chat for a server
            shown = "\n".join(turn["content"] for turn in json.loads(shown))
        before, ours_shown, after = shown.rpartition(standard)
        examples = before.find(STANDARD.partition("{")[0]) if shots else -1
        around = (
            f"{before[: examples if examples >= 0 else None]} {after}"
            if ours_shown
            else shown.replace(item.text, " ")
        )
        expected = f"{results.get('chat_template') or ''} {results.get('system_instruction') or ''}"
        expected = expected.replace(r"\n", " ") + (_FILLED_IN if results.get("chat_template") else "")
        own = " ".join(sorted(_words(_SPECIAL_TOKEN.sub(" ", around)) - _words(expected)))
        own += "".join(re.findall(r"\d", _SPECIAL_TOKEN.sub("", after))) if ours_shown else ""
        is_standard = bool(ours_shown) and not own
    return (
        "standard"
        if is_standard
        else f"custom {hashlib.sha256(own.encode(errors='replace')).hexdigest()[:8]}"
    )


def generator_version(config: Mapping[str, Any]) -> Any:
    """1 for a task that was run on the first generated problems or examples, and otherwise None."""
    metadata = config.get("metadata") or {}
    version = metadata.get(
        "fresh_version", metadata.get("version") if config["task"] in FRESH.tasks else None
    )
    return 1 if version == 1 else None


def _reasoning(arguments: Mapping[str, Any], configs: list[dict[str, Any]]) -> dict[str, Any]:
    """Plain `lm_eval` takes these among a template's variables, or for a server among a request's fields."""
    generation = configs[0]["generation_kwargs"]
    places = arguments.get("chat_template_args"), generation, generation.get("chat_template_kwargs")
    told = {name: value for place in places if isinstance(place, dict) for name, value in place.items()}
    return {name: told[name] for name in ("enable_thinking", "reasoning_effort") if name in told}


def as_asked(config: Mapping[str, Any]) -> dict[str, Any]:
    return {"settings": {}, "notes": [], **(config.get("metadata") or {}).get(AS_ASKED, {})}


def run_settings(
    results: Mapping[str, Any], configs: list[dict[str, Any]], prompts: list[str]
) -> dict[str, Any]:
    ours, arguments = results.get("hardmath", {}).get("settings", {}), model_arguments(results)

    fresh = [
        config["metadata"]
        for config in configs
        if (config.get("dataset_kwargs") or {}).get("subset") in ("fresh", "deep")
    ]
    settings = {
        "backend": results["config"].get("model"),
        "revision": results["config"].get("model_sha") or arguments.get("revision"),
        "prompt": _across_tasks(prompts),
        "chat_template": ours.get("chat", bool(results.get("chat_template"))),
        "system_prompt": results.get("system_instruction"),
        "shots": _across_tasks(config.get("num_fewshot") or 0 for config in configs),
        "samples": _across_tasks(config.get("repeats", 1) for config in configs),
        **{
            name: _across_tasks(config["generation_kwargs"].get(name) for config in configs)
            for name in _GENERATION
        },
        "continue": ours.get("continue") or None,
        "seed": results["config"].get("random_seed"),
        "limit": results["config"].get("limit"),
        "price": ours.get("price"),
        "quantize": ours.get("quantize"),
        "weights": results.get("hardmath", {}).get("weights"),
        **results.get("hardmath", {}).get("options", {}),
        **{name: (arguments | ours.get("arguments", {})).get(name) for name in _MODEL_ARGUMENTS},
        **({} if "hardmath" in results else _reasoning(arguments, configs)),
        **{
            f"fresh_{name}": _across_tasks(m.get(f"fresh_{name}", m.get(name)) for m in fresh)
            for name in FRESH.settings
        },
        "fresh_version": _across_tasks(map(generator_version, configs)),
        "lm_eval_version": results.get("lm_eval_version"),
    }
    asked = [as_asked(config)["settings"] for config in configs]
    settings |= {name: _across_tasks(task.get(name) for task in asked) for name in asked[0]}
    return {name: value for name, value in settings.items() if value is not None}
