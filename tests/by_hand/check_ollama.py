"""Run the api back end against a real Ollama, on loopback, with a small model imported from the Hub.

micromamba create -y -p /tmp/ollama -c conda-forge "ollama=*=cpu*"
python tests/by_hand/check_ollama.py /tmp/ollama/bin/ollama
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.completion import Completion, Request
from hardmath_lm_eval.models.options import ModelOptions
from hardmath_lm_eval.util.errors import InputError

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELFILE = '''FROM ./weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
PARAMETER repeat_penalty 1.5
PARAMETER num_ctx 64
'''


@contextmanager
def ollama(program: str, scratch: Path) -> Iterator[str]:
    """The address of a server that has the model as `small`, and keeps all its files in `scratch`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    own = {
        "OLLAMA_HOST": host,
        "OLLAMA_MODELS": f"{scratch}/models",
        "OLLAMA_NO_CLOUD": "1",
        "HOME": str(scratch),
    }
    quiet: dict[str, Any] = {
        "env": os.environ | own,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    shutil.copytree(
        snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors"], ignore_patterns=["*/*"]),
        scratch / "weights",
    )
    (scratch / "Modelfile").write_text(MODELFILE)
    with subprocess.Popen([program, "serve"], **quiet) as server:
        try:
            while subprocess.run([program, "list"], **quiet).returncode:
                if server.poll() is not None:
                    raise SystemExit(f"`{program} serve` ended at once. Run it to see why.")
                time.sleep(0.2)
            subprocess.run([program, "create", "small"], cwd=scratch, check=True, **quiet)
            yield f"http://{host}/v1"
        finally:
            server.terminate()


def ask(
    url: str | None, text: str, tokens: int = 16, sample: int = 0, model: str = "small", **options: Any
) -> Completion:
    backend = backend_for(ModelOptions(model, base_url=url, **options))
    turns = [{"role": "system", "content": "You help."}, {"role": "user", "content": text}]
    prompt = backend.render(turns) if backend.chat else text
    (((_, found),),) = backend.complete([Request(prompt, sample, tokens, (" the",))])
    return found


def refusal(url: str, **options: Any) -> str:
    try:
        ask(url, "Hello", 1, **options)
    except InputError as error:
        return str(error)
    return ""


def checks(url: str, scratch: Path) -> Iterator[tuple[str, bool]]:
    story = "Tell a long story about the sea."
    cut = ask(url, story, 32)
    yield (
        "a cut-off reply is marked, with its tokens",
        (cut.finish_reason, cut.completion_tokens) == ("length", 32),
    )
    yield "a chat reply is not cut at stop text", " the" in cut.text
    plain = ask(url, "The capital of France is", 32, chat=False)
    yield "a plain completion is", plain.finish_reason == "stop" and " the" not in plain.text
    yield "a reply that ends is marked", ask(url, "Say only: Hello", 200).finish_reason == "stop"
    # The first only fills Ollama's prompt cache, which changes its arithmetic.
    samples = [ask(url, story, sample=number, temperature=1.0).text for number in (0, 1, 2, 1)]
    yield "samples differ, and repeat", samples[1] == samples[3] != samples[2]
    local = ask(None, story, 32, model=MODEL, device="cpu")
    yield "greedy is as on hf", ask(url, story, 32).text == local.text
    yield "--no-thinking is accepted", ask(url, story, thinking=False).finish_reason != "failed"
    yield "a penalty is heeded", ask(url, story, 32, repetition_penalty=5).text != local.text
    long = ask(url, story * 20, 8)
    yield "a prompt past the Modelfile's context is whole", (long.prompt_tokens or 0) > 140
    full = ask(url, story * 4, 200, arguments={"num_ctx": 64})
    yield "a full context cuts a reply off", full.finish_reason == "length" and full.completion_tokens != 200
    yield "an unknown model is named", "Check --model" in refusal(url, model="absent")
    flags = "--model small --tasks hardmath_fresh_roots --metadata size=2 --samples 2 --max-tokens 24".split()
    command = [sys.executable, "-m", "hardmath_lm_eval", "run", *flags, "--base-url", url, "--output", "run"]
    subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
    (results,) = scratch.glob("run/results_*.json")
    yield (
        "a whole run is scored",
        "maj@2,none" in json.loads(results.read_bytes())["results"]["hardmath_fresh_roots"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", nargs="?", default="ollama")
    if not (program := shutil.which(parser.parse_args().program)):
        raise SystemExit("Ollama was not found. Give the path of its program.")
    os.environ.pop("OPENAI_API_KEY", None)
    failed = False
    with tempfile.TemporaryDirectory() as folder, ollama(os.path.abspath(program), Path(folder)) as url:
        for name, passed in checks(url, Path(folder)):
            print("ok   " if passed else "FAIL ", name)
            failed |= not passed
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
