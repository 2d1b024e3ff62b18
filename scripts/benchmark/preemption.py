"""What vLLM computes to generate the same tokens, with a preset's scheduling and with its own.

    .venv-vllm/bin/python scripts/benchmark preemption --preset qwen3-8b-4bit-16gb

The scheduler is the real one, at the preset's planned cache. The card is scripted, so no GPU is needed.
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import tiny_models
from real_vllm import scripted_card
from transformers import AutoConfig

from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.completion import Request
from hardmath_lm_eval.models.options import ModelOptions, model_options, presets


def work(options: ModelOptions, requests: list[Request], card: Path, **script) -> dict[str, int]:
    os.environ |= scripted_card.install(card, **script)
    sys.path[:0] = [str(card), str(Path(scripted_card.__file__).parent)]
    list(backend_for(options).complete(requests))
    del sys.path[:2]
    return scripted_card.events(card, "work")[-1]


def main(flags) -> None:
    preset = flags.preset or "qwen3-8b-4bit-16gb"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        AutoConfig.for_model(**presets()[preset]["config"]).save_pretrained(folder / "config")
        options = model_options(preset, model=str(folder / "config"), trace_opened="qwen3" in preset or None)
        planned = backend_for(replace(options, memory_gb=presets()[preset]["card_gb"]))
        tokens, cache = planned.default_tokens, planned.plan().cached_tokens
        requests = [Request(f"Problem {number}: " * 12, 0, tokens, ()) for number in range(flags.problems)]
        arguments = options.arguments | scripted_card.ARGUMENTS
        tuned = replace(options, model=tiny_models.saved(folder / "model"), arguments=arguments)
        untuned = replace(tuned, batch_size=None, arguments=arguments | {"watermark": 0.0})
        print(f"{len(requests)} prompts, and a cache of {cache:,} tokens")
        for name, settings in {"vLLM's defaults": untuned, "the preset": tuned}.items():
            card = folder / f"card{settings is tuned}"
            done = work(settings, requests, card, cached_tokens=cache, median_tokens=flags.median_tokens)
            print(
                f"{name}: {done['computed']:,} tokens computed for {done['generated']:,} generated "
                f"({done['computed'] / done['generated']:.2f} times), {done['preemptions']:,} preemptions, "
                f"{done['steps']:,} steps",
                flush=True,
            )
