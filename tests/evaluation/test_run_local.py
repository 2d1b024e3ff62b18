"""`hardmath run` with the real small model on the CPU."""

import shlex
import subprocess
import time
import urllib.request

import gguf_file
import pytest
from helpers import BIN, SMALL_MODEL, free_port, hardmath, json_lines, program, results_of, run, samples_of

from hardmath_lm_eval.evaluation.replies import respond
from hardmath_lm_eval.evaluation.responder import Ask, Responder
from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.backends.hf import Transformers
from hardmath_lm_eval.models.options import ModelOptions
from hardmath_lm_eval.util.errors import InputError

pytestmark = pytest.mark.slow

TASKS = ("--tasks", "hardmath_fresh_roots,hardmath_fresh_integral", "--metadata", "size=3")
MODEL = ("--model", SMALL_MODEL, "--backend", "hf", "--device", "cpu")
COMMAND = ("run", *MODEL, *TASKS, "--batch-size", "2", "--max-tokens", "20")


def responses(folder):
    return {row["doc"]["id"]: row["resps"][0] for row in samples_of(folder)}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    hardmath(*COMMAND, "--output", folder)
    assert len(responses(folder)) == 6 and len({texts[0] for texts in responses(folder).values()}) > 1
    return folder


@pytest.fixture
def no_weights(monkeypatch):
    monkeypatch.setattr(Transformers, "lm", property(lambda self: pytest.fail("the model was loaded")))


def test_the_dry_runs_lm_eval_command_gives_the_same_result(unbroken, tmp_path):
    printed = hardmath(*COMMAND, "--output", tmp_path / "plain", "--dry-run")
    assert "weights    0.54 GB" in printed and not (tmp_path / "plain").exists()
    run(*shlex.split(next(line for line in printed.splitlines() if line.startswith("lm_eval "))))
    assert responses(tmp_path / "plain") == responses(unbroken)
    for task, scores in results_of(tmp_path / "plain")["results"].items():
        assert scores.items() <= results_of(unbroken)["results"][task].items()


def test_a_killed_run_keeps_its_batches_and_ends_the_same(unbroken, tmp_path):
    journal = tmp_path / "journal-0.jsonl"
    with subprocess.Popen(
        [BIN / "hardmath", *COMMAND, "--output", tmp_path], stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None and not (journal.exists() and journal.read_text().endswith("\n")):
            time.sleep(0.02)
        process.kill()
    kept = journal.read_text()
    assert kept.count("\n") in (2, 4)
    journal.write_text(kept + '{"format_version": 1, "key": "half a li')
    hardmath(*COMMAND, "--output", tmp_path)
    assert journal.read_text().startswith(kept) and journal.read_text().count("finish_reason") == 6
    assert responses(tmp_path) == responses(unbroken)
    assert results_of(tmp_path)["results"] == results_of(unbroken)["results"]


def test_a_finished_run_loads_no_model(unbroken, no_weights):
    assert "cut off" in hardmath(*COMMAND, "--output", unbroken)
    assert len(results_of(unbroken)["hardmath"]["settings"]["revision"]) == 40


def test_two_accelerate_processes_give_the_same_result(unbroken, tmp_path):
    launch = ("accelerate", "launch", "--multi_gpu", "--num_processes", 2, "--main_process_port", free_port())
    on_loopback = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": 1}
    run(*launch, "-m", "hardmath_lm_eval", *COMMAND, "--output", tmp_path, env=on_loopback)
    assert [len(json_lines(tmp_path / f"journal-{rank}.jsonl")) for rank in (0, 1)] == [4, 2]
    assert responses(tmp_path) == responses(unbroken)


def test_continuing_equals_a_longer_limit(unbroken, tmp_path):
    hardmath(*COMMAND[:-1], 12, "--continue", 8, "--limit", 1, "--output", tmp_path)
    assert responses(tmp_path).items() <= responses(unbroken).items()
    assert [row["generations"][0]["completion_tokens"] for row in samples_of(tmp_path)] == [20, 20]


def responder(folder, batch_size=8, quantize=None, **sampling):
    given = {"max_tokens": 8, "device": "cpu", "batch_size": batch_size, "quantize": quantize} | sampling
    return Responder(backend_for(ModelOptions(SMALL_MODEL, "hf", **given)), folder)


def test_samples_differ_repeat_and_do_not_depend_on_the_shared_prefill(tmp_path):
    asks = [
        Ask(prompt, sample)
        for prompt in ("A story:", "The list of my favourite words:")
        for sample in range(3)
    ]

    def texts(name, **options):
        model = responder(tmp_path / name, temperature=1.0, **options)
        return [completion.text for completion in respond(model, asks)]

    shared = texts("shared")
    assert len(set(shared)) == 6
    assert texts("alone", batch_size=1) == shared
    assert set(texts("other seed", seed=1)).isdisjoint(shared)


def test_a_response_ends_at_its_stop_text_or_its_end_token(tmp_path):
    question = responder(tmp_path).prompt_for("Say only: Hello")
    base = responder(tmp_path, max_tokens=24, chat=False)  # stop text does not end a chat reply
    counting, answer = respond(base, [Ask("1, 2, 3, 4,", stop=(" 7",)), Ask(question)])
    assert (counting.text, counting.finish_reason) == (" 5, 6,", "stop")
    assert (
        answer.finish_reason == "stop" and "<|im_end|>" not in answer.text and answer.completion_tokens < 24
    )


def test_a_trace_opened_by_the_template_keeps_its_tag(tmp_path):
    (found,) = respond(responder(tmp_path), [Ask("Add 1 and 1.\n<think>\n")])
    assert found.text.startswith("<think>")


def test_the_default_limit_shrinks_to_the_context_and_no_prompt_is_cut(tmp_path, no_weights):
    model = responder(tmp_path, max_tokens=None)
    short, long = model.requests([Ask("1"), Ask("1" * 6000)])
    assert (short.max_tokens, long.max_tokens) == (4096, 2176)
    with pytest.raises(InputError, match="too long.*Set --max-tokens"):
        hardmath("run", *MODEL, *TASKS, "--max-tokens", 8100, "--output", tmp_path)


def test_a_model_that_does_not_fit_is_not_loaded(tmp_path, no_weights):
    with pytest.raises(InputError, match="does not fit.*--quantize nf4"):
        hardmath(*COMMAND, "--memory-gb", 2, "--output", tmp_path)


def test_nf4_on_the_cpu(tmp_path):
    model = responder(tmp_path, quantize="nf4", max_tokens=4)
    assert respond(model, [Ask("1, 2, 3, 4,")])[0].text == " 5, "
    loaded = model.backend.lm.model
    assert type(loaded.model.layers[0].mlp.up_proj).__name__ == "Linear4bit"
    assert model.backend.plan().weights == pytest.approx(loaded.get_memory_footprint(), rel=0.1)


def transformers_server(_):
    return [BIN / "transformers", "serve", SMALL_MODEL, "--device", "cpu", "--dtype", "float32"]


def llama_cpp_server(folder):
    exact = "--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off", "--threads", "1"
    server, weights = program("llama-server"), gguf_file.write(SMALL_MODEL, folder / "small.gguf")
    return [server, "--model", weights, "--alias", SMALL_MODEL, "--ctx-size", "2048", "--offline", *exact]


@pytest.mark.parametrize("command", [transformers_server, llama_cpp_server])
def test_a_real_server_gives_the_same_greedy_text(unbroken, tmp_path, command):
    port, output = free_port(), tmp_path / "run"
    with subprocess.Popen([*command(tmp_path), "--host", "127.0.0.1", "--port", str(port)]) as server:
        try:
            for _ in range(600):
                assert server.poll() is None
                try:
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).close()
                    break
                except OSError:
                    time.sleep(0.5)
            served = ("--model", SMALL_MODEL, "--base-url", f"http://127.0.0.1:{port}/v1", "--max-tokens", 20)
            hardmath(
                "run", *served, *TASKS, "--limit", 1, "--model-args", "num_concurrent=1", "--output", output
            )
        finally:
            server.kill()
            (tmp_path / "small.gguf").unlink(missing_ok=True)
    assert len(responses(output)) == 2 and responses(output).items() <= responses(unbroken).items()
    assert results_of(output)["results"]["hardmath_fresh_roots"]["cut_off,none"] == 1
