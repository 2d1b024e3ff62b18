"""Peak GPU memory and problems a minute for a preset, against generating one problem at a time.

    python scripts/benchmark batching --preset qwen2.5-7b-4bit-16gb

Both figures come from one loaded model, on different generated problems. Memory is read from
nvidia-smi, since vLLM's engine is another process; without that program it is not reported.
"""

import shutil
import subprocess
import threading
import time

from hardmath_lm_eval import load
from hardmath_lm_eval.harness.tasks import prompt
from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.backends.base import Backend
from hardmath_lm_eval.models.completion import Request
from hardmath_lm_eval.models.options import model_options
from hardmath_lm_eval.util.errors import InputError


def watch_memory(readings: list[int]) -> None:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    while shutil.which(query[0]):
        readings += map(int, subprocess.run(query, capture_output=True, text=True, check=True).stdout.split())
        time.sleep(0.5)


def request_for(backend: Backend, text: str, tokens: int) -> Request:
    return Request(
        backend.render([{"role": "user", "content": text}]) if backend.chat else text, 0, tokens, ()
    )


def problems_a_minute(backend: Backend, batches: list[list[Request]]) -> float:
    began = time.perf_counter()
    replies = [reply for batch in batches for finished in backend.complete(batch) for _, reply in finished]
    if failed := [reply.text for reply in replies if reply.finish_reason == "failed"]:
        raise InputError(f"{len(failed)} requests failed: {failed[0]}")
    return 60 * len(replies) / (time.perf_counter() - began)


def main(flags) -> None:
    readings: list[int] = []
    threading.Thread(target=watch_memory, args=(readings,), daemon=True).start()
    options = model_options(
        flags.preset, flags.model_args, model=flags.model, backend=flags.backend, max_tokens=flags.max_tokens
    )
    backend = backend_for(options)
    backend.check()
    print(backend.plan() or "There is no memory plan.")
    rows = load("hardmath", "fresh", size=flags.size + 1)
    requests = [request_for(backend, prompt(row), flags.max_tokens) for row in rows]
    alone = requests[:: flags.size + 1]  # one of each family
    problems_a_minute(backend, [[request_for(backend, "Add 1 and 1.", 1)]])  # loads the model
    single = problems_a_minute(backend, [[request] for request in alone])
    others = [request for request in requests if request not in alone]
    batched = problems_a_minute(backend, backend.batches(others))
    print(f"one at a time: {single:.1f} problems a minute")
    print(f"batched:       {batched:.1f} problems a minute, {batched / single:.1f} times as many")
    print(f"peak memory:   {f'{max(readings):,} MiB' if readings else 'not measured: no nvidia-smi'}")
