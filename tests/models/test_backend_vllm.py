"""The vllm back end, through lm-eval's own class, on a stand-in engine."""

import json
import shutil
from pathlib import Path

import pytest
import stand_in_vllm
import tiny_models
from helpers import boxed, hardmath, results_of
from stand_in_vllm import LLM

from hardmath_lm_eval import open_run
from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.completion import Request
from hardmath_lm_eval.models.options import ModelOptions
from hardmath_lm_eval.util.errors import InputError

STOP = ("Problem:",)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_models.saved(tmp_path_factory.mktemp("model"))


@pytest.fixture(autouse=True)
def engine(monkeypatch, tmp_path):
    stand_in_vllm.install(monkeypatch, tmp_path / "site")
    monkeypatch.setattr(LLM, "_respond", lambda prompt, parameters: (f"{prompt} {parameters.seed}", "stop"))


def completed(model, requests, **options):
    backend = backend_for(ModelOptions(model, "vllm", **options))
    backend.check()
    return {
        r: c for batch in backend.batches(requests) for found in backend.complete(batch) for r, c in found
    }


@pytest.mark.slow
def test_a_whole_run(model, tmp_path):
    LLM._respond = lambda *_: (boxed(1), "stop")
    tasks = "--tasks hardmath_fresh_roots --metadata size=2 --samples 2".split()
    hardmath("run", "--model", model, "--backend", "vllm", *tasks, "--output", tmp_path / "out")
    assert results_of(tmp_path / "out")["results"]["hardmath_fresh_roots"]["cut_off,none"] == 0
    (started,) = LLM._started
    assert len(started._asked) == 4 and not any(asked.bar for asked in started._asked)
    assert started._environment["VLLM_WORKER_MULTIPROC_METHOD"] == "spawn"
    assert (started._arguments.max_model_len, started._arguments.use_tqdm_on_load) == (8192, False)


def test_a_run_records_that_the_checkpoint_is_quantized(model, tmp_path):
    config = shutil.copytree(model, tmp_path / "awq") / "config.json"
    quantized = {"quantization_config": {"quant_method": "awq", "bits": 4, "group_size": 128}}
    config.write_text(json.dumps(json.loads(config.read_text()) | quantized))
    tasks = "--tasks hardmath_fresh_roots --metadata size=1".split()
    hardmath("run", "--model", config.parent, "--backend", "vllm", *tasks, "--output", tmp_path / "out")
    assert open_run(tmp_path / "out").settings["weights"] == "awq 4-bit"


@pytest.mark.parametrize("replicas", [1, 2])
def test_each_sample_gets_its_own_response_whichever_others_are_asked(model, replicas):
    requests = [Request(f"p{number}", sample, 50, ()) for number in range(4) for sample in range(3)]
    options = {"temperature": 1.0, "arguments": {"data_parallel_size": replicas}}
    found = completed(model, requests, **options)
    assert len({one.text for one in found.values()}) == 12
    for request, one in found.items():
        assert one.text.startswith(request.prompt) and one[1:] == ("stop", 2, len(one.text) + 1)
    assert completed(model, requests[2::3], **options).items() <= found.items()


def test_abort_and_error_are_failures(model):
    LLM._respond = lambda prompt, _: ("half", prompt)
    found = completed(model, [Request(reason, 0, 9, ()) for reason in ("length", "abort", "error")])
    assert {request.prompt: one[:2] for request, one in found.items()} == {
        "length": ("half", "length"),
        "abort": ("vLLM ended it with 'abort'", "failed"),
        "error": ("vLLM ended it with 'error'", "failed"),
    }


def test_responses_come_as_they_finish_and_a_dead_engine_is_named(model):
    def dies_at_a(prompt, _):
        if prompt == "a":
            raise stand_in_vllm.EngineDeadError("EngineCore encountered an issue.")
        return prompt, "stop"

    LLM._respond = dies_at_a
    coming = backend_for(ModelOptions(model, "vllm")).complete([Request(text, 0, 9, ()) for text in "ab"])
    assert next(coming)[0][1].text == "b"
    with pytest.raises(InputError, match="vLLM stopped.*same command"):
        next(coming)


def test_sampling_options_and_stop_text(model):
    LLM._respond = lambda *_: ("1 Problem: 2", "stop")
    request = Request("p", 0, 20, STOP)
    assert completed(model, [request])[request].text == "1 Problem: 2"
    assert completed(model, [request], chat=False, top_k=5, repetition_penalty=1.1)[request].text == "1 "
    sent = [started._asked[0].parameters for started in LLM._started]
    assert [(one.temperature, one.top_k, one.repetition_penalty, one.stop) for one in sent] == [
        (0, 0, 1, []),
        (0, 5, 1.1, list(STOP)),
    ]


def test_a_lora_folder_runs_on_its_base_with_room_for_its_rank(model, tmp_path):
    lora, _ = tiny_models.adapter(tmp_path / "lora", model)
    completed(lora, [Request("p", 0, 9, ())])
    completed(model, [Request("p", 0, 9, ())], arguments={"peft": lora})
    for started in LLM._started:
        given = started._arguments
        assert (given.model, given.enable_lora, given.max_lora_rank) == (model, True, 32)
        assert Path(started._asked[0].lora.lora_path).samefile(lora)
    dora, _ = tiny_models.adapter(tmp_path / "dora", model, use_dora=True)
    with pytest.raises(InputError, match="use_dora.*--backend hf"):
        completed(dora, [Request("p", 0, 9, ())])


def test_an_adapter_that_vllm_skips_is_refused(model, tmp_path, monkeypatch):
    monkeypatch.setattr(LLM, "_applies_lora", False)
    with pytest.raises(InputError, match="changes nothing.*--backend hf"):
        completed(tiny_models.adapter(tmp_path / "lora", model)[0], [Request("p", 0, 9, ())])


def test_a_model_that_only_vllm_knows_runs_without_a_plan(tmp_path, caplog):
    config = {"model_type": "not_yet_known", "text_config": {"max_position_embeddings": 6000}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    tiny_models.tokenizer().save_pretrained(tmp_path)
    backend = backend_for(ModelOptions(str(tmp_path), "vllm", memory_gb=16))
    assert backend.plan() is None and backend.plan() is None
    assert caplog.text.count("No memory plan can be made") == 1
    assert backend.arguments()["max_model_len"] == 6000 and backend.revision and backend.chat


def test_an_unknown_argument_is_named(model):
    with pytest.raises(InputError, match="does not take.*colour"):
        completed(model, [Request("p", 0, 9, ())], arguments={"colour": 1})
