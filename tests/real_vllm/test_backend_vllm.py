"""The vllm back end on the real vLLM, with a scripted card. `make test-vllm` runs it.

An engine takes many seconds to start, so each test asks much of one.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path

import psutil
import pytest
import tiny_models
from helpers import CHECKOUT, boxed, hardmath, results_of
from real_vllm import scripted_card

from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.completion import Request
from hardmath_lm_eval.models.options import ModelOptions
from hardmath_lm_eval.util.errors import InputError

HELLO = [{"role": "user", "content": "Hello"}]
FLAGS = "--backend", "vllm", "--no-math-verify", "--model-args", json.dumps(scripted_card.ARGUMENTS)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_models.saved(tmp_path_factory.mktemp("model"))


@pytest.fixture
def card(tmp_path, monkeypatch):
    """Give it a script. It returns a function that lists the workers' events of a kind."""

    def install(**script):
        for name, value in scripted_card.install(tmp_path / "card", **script).items():
            monkeypatch.setenv(name, value)
        for folder in (tmp_path / "card", Path(__file__).parent):
            monkeypatch.syspath_prepend(folder)
        return lambda kind: scripted_card.events(tmp_path / "card", kind)

    return install


def vllm(model, arguments=None, **options):
    arguments = scripted_card.ARGUMENTS | (arguments or {})
    return backend_for(ModelOptions(str(model), "vllm", arguments=arguments, **options))


def completed(backend, requests):
    backend.check()
    return dict(
        pair for batch in backend.batches(requests) for part in backend.complete(batch) for pair in part
    )


def eventually(condition):
    deadline = time.monotonic() + 600
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def started_run(model, output):
    tasks = "--tasks", CHECKOUT / "examples/problems.csv", "--batch-size", "1", "--output", output
    command = [sys.executable, "-m", "hardmath_lm_eval", "run", "--model", model, *FLAGS, *tasks]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_a_model_that_turns_out_to_think_gets_a_longer_context(model, card, tmp_path):
    events = card(reply=f"<think>{'.' * 5000}</think>{boxed(7)}")
    (tmp_path / "mine.csv").write_text("problem,answer\nAdd 3 and 4.,7\n")
    hardmath("run", "--model", model, *FLAGS, "--tasks", tmp_path / "mine.csv", "--output", tmp_path / "out")
    assert results_of(tmp_path / "out")["results"]["mine"]["acc,none"] == 1
    first, second = sorted(events("start"), key=lambda start: start["context"])
    assert (first["context"], second["context"]) == (8192, 36864) and has_ended(first["pid"])


def test_replicas_give_each_sample_its_own_response_with_the_adapter(model, card, tmp_path, monkeypatch):
    events = card(reply="{prompt} {seed} Problem: more")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,3")
    lora, _ = tiny_models.adapter(tmp_path / "lora", model)
    sampling = {"temperature": 1.0, "top_k": 5, "repetition_penalty": 1.1}
    backend = vllm(lora, {"data_parallel_size": 2}, chat=False, **sampling)
    requests = [
        Request(f"p{number}", sample, 50, ("Problem:",)) for number in range(4) for sample in range(3)
    ]
    replies = completed(backend, requests)
    assert len({reply.text for reply in replies.values()}) == 12
    for request, reply in replies.items():
        assert reply.text.startswith(request.prompt) and "Problem" not in reply.text
        assert (reply.finish_reason, reply.prompt_tokens) == ("stop", 2)
    assert completed(backend, requests[2::3]).items() <= replies.items()
    assert [reply[:2] for reply in completed(backend, [Request("p0", 0, 2, ())]).values()] == [
        ("p0", "length")
    ]
    starts = sorted((start["cards"], start["model"], start["lora_rank"]) for start in events("start"))
    assert starts == [("3", model, 32), ("5", model, 32)]
    asked = [request for request in events("request") if request["stop"]]
    assert len({request["pid"] for request in asked}) == 2
    assert all(
        sampling.items() <= request.items() and Path(request["lora"]).samefile(lora) for request in asked
    )


def test_a_replica_that_skips_the_adapter_is_refused(model, card, tmp_path):
    events = card(reply="text", skips_lora=True)
    lora, _ = tiny_models.adapter(tmp_path / "lora", model)
    with pytest.raises(InputError, match="changes nothing.*--backend hf"):
        vllm(lora, {"data_parallel_size": 2}).load()
    assert all(has_ended(start["pid"]) for start in events("start"))


@pytest.mark.parametrize(
    ("ending", "script", "event"),
    [(signal.SIGTERM, {"step_seconds": 1}, "request"), (signal.SIGKILL, {"start_seconds": 9999}, "start")],
)
def test_the_engine_ends_with_the_run(model, card, tmp_path, ending, script, event):
    events = card(reply="text", **script)
    with started_run(model, tmp_path / "out") as run:
        engine = eventually(lambda: events(event))[0]["pid"]
        run.send_signal(ending)
    assert eventually(lambda: has_ended(engine))


def test_a_killed_engine_stops_the_run_which_keeps_its_responses(model, card, tmp_path):
    events = card(reply="text", step_seconds=0.2)
    with started_run(model, tmp_path / "out") as run:
        engine = eventually(lambda: events("request")[3:])[0]["pid"]
        os.kill(engine, signal.SIGKILL)
        printed = run.communicate()[0]
    assert run.returncode and "Traceback" not in printed
    assert "its engine was ended by SIGKILL. Run the same command again" in printed
    card(reply="text")
    with started_run(model, tmp_path / "out") as run:
        printed = run.communicate()[0]
    assert not run.returncode, printed
    assert 0 < sum(request["pid"] != engine for request in events("request")) <= 27


def test_a_small_cache_is_named_as_vllm_names_it(model, card, capfd):
    card(cached_tokens=4000)
    with pytest.raises(
        InputError, match="larger than the available KV cache.*[Ii]ncreasing `gpu_memory_util"
    ):
        vllm(model).load()
    assert "Traceback" not in "".join(capfd.readouterr())


def test_an_adapter_that_vllm_cannot_run_is_named(model, tmp_path):
    with pytest.raises(InputError, match="use_dora.*--backend hf"):
        vllm(tiny_models.adapter(tmp_path / "dora", model, use_dora=True)[0]).load()


def test_an_unknown_argument_is_named(model, card):
    card()
    with pytest.raises(InputError, match="does not take.*colour"):
        vllm(model, {"colour": 1}).load()


def with_config(model, folder, **changes):
    config = shutil.copytree(model, folder) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    return folder


@pytest.mark.parametrize(("architecture", "thinks"), [("DeepseekV32", False), ("DeepseekV4", True)])
def test_a_chat_format_that_is_vllms_code(model, card, tmp_path, architecture, thinks):
    card()
    folder = with_config(model, tmp_path / "coded", architectures=[f"{architecture}ForCausalLM"])
    (folder / "chat_template.jinja").unlink()
    usual, on, off = (vllm(folder, thinking=flag) for flag in (None, True, False))
    assert on.render(HELLO).endswith("<｜User｜>Hello<｜Assistant｜><think>")
    assert off.render(HELLO).endswith("<｜User｜>Hello<｜Assistant｜></think>")
    assert usual.chat and usual.default_tokens == (32768 if thinks else 4096)


@pytest.mark.parametrize("backend", ["hf", "vllm"])
def test_mistrals_own_tokenizer_file(card, tmp_path, backend):
    from transformers import AutoModelForCausalLM, MistralCommonBackend, MistralConfig

    card(reply="Bonjour")
    sizes = {"hidden_size": 64, "intermediate_size": 8, "num_attention_heads": 1, "num_key_value_heads": 1}
    config = MistralConfig(**sizes, num_hidden_layers=1, vocab_size=131072)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder := tmp_path / "mistral")
    shutil.copy(files("mistral_common") / "data/tekken_240911.json", folder / "tekken.json")
    if backend == "vllm":  # By this file, vLLM takes mistral-common's tokenizer.
        shutil.copy(folder / "model.safetensors", folder / "consolidated.safetensors")
    engine = vllm(folder) if backend == "vllm" else backend_for(ModelOptions(str(folder), "hf", device="cpu"))
    prompt = engine.render(HELLO)
    own = MistralCommonBackend.from_pretrained(folder).apply_chat_template(HELLO, return_dict=False)
    assert engine.encode(prompt) == own
    (reply,) = completed(engine, [Request(prompt, 0, 5, ())]).values()
    assert reply.text == "Bonjour" if backend == "vllm" else reply.completion_tokens == 5
