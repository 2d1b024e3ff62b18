"""Peak GPU memory and problems a minute for a preset, against generating one problem at a time.

    python scripts/gpu_benchmark.py --preset qwen2.5-7b-4bit-16gb

Both figures come from one loaded model, on different generated problems. Memory is read from
nvidia-smi, since vLLM's engine is another process; without that program it is not reported.
"""

import argparse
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
    found = [one for batch in batches for finished in backend.complete(batch) for _, one in finished]
    if failed := [one.text for one in found if one.finish_reason == "failed"]:
        raise InputError(f"{len(failed)} requests failed: {failed[0]}")
    return 60 * len(found) / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for flag in ("--preset", "--model", "--backend", "--model-args"):
        parser.add_argument(flag)
    parser.add_argument("--size", type=int, default=30, help="problems a family in the batched part")
    parser.add_argument("--max-tokens", type=int, default=2048)
    given = parser.parse_args()

    readings: list[int] = []
    threading.Thread(target=watch_memory, args=(readings,), daemon=True).start()
    options = model_options(
        given.preset, given.model_args, model=given.model, backend=given.backend, max_tokens=given.max_tokens
    )
    backend = backend_for(options)
    backend.check()
    print(backend.plan() or "There is no memory plan.")
    rows = load("hardmath", "fresh", size=given.size + 1)
    requests = [request_for(backend, prompt(row), given.max_tokens) for row in rows]
    alone = requests[:: given.size + 1]  # one of each family
    problems_a_minute(backend, [[request_for(backend, "Add 1 and 1.", 1)]])  # loads the model
    single = problems_a_minute(backend, [[request] for request in alone])
    batched = problems_a_minute(backend, backend.batches([one for one in requests if one not in alone]))
    print(f"one at a time: {single:.1f} problems a minute")
    print(f"batched:       {batched:.1f} problems a minute, {batched / single:.1f} times as many")
    print(f"peak memory:   {f'{max(readings):,} MiB' if readings else 'not measured: no nvidia-smi'}")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        raise SystemExit(error) from None
