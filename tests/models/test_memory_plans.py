"""Plans against what transformers really holds, and against vLLM's options."""

import json
from types import SimpleNamespace

import pytest
import tiny_models
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from hardmath_lm_eval.models import memory
from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.options import ModelOptions, model_options, presets
from hardmath_lm_eval.util.errors import InputError

SMALL = {"hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 4, "vocab_size": 64}
SMALL |= {"num_key_value_heads": 2, "head_dim": 16, "num_hidden_layers": 6}
PRESET = "qwen3-8b-4bit-16gb"


@pytest.mark.parametrize(
    ("kind", "more"),
    [
        ("gemma4_text", {"global_head_dim": 32, "vocab_size_per_layer_input": 64}),
        ("qwen3_5_text", {"linear_num_key_heads": 1, "linear_num_value_heads": 1}),
    ],
)
def test_the_cache_is_counted_layer_by_layer(kind, more):
    config = AutoConfig.for_model(kind, **SMALL, **more)
    output = AutoModelForCausalLM.from_config(config)(torch.tensor([[3, 4, 5]]), use_cache=True)
    cache = output.get("cache") or output["past_key_values"]
    held = sum(2 * layer.keys.numel() for layer in cache.layers if getattr(layer, "keys", None) is not None)
    assert 3 * memory.token_values(config, 3) == held


@pytest.mark.slow
def test_nf4_leaves_a_mixtures_experts_whole(tmp_path):
    config = AutoConfig.for_model("qwen3_moe", **SMALL, num_experts=8, moe_intermediate_size=64)
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    backend = backend_for(ModelOptions(str(tmp_path), "hf", device="cpu", quantize="nf4"))
    loaded = backend._quantized({})
    assert backend.plan().weights == pytest.approx(loaded.get_memory_footprint(), rel=0.02)
    assert memory.weight_bytes(config, "float32", {"quant_method": "fp8"}) < backend.plan().weights / 2


@pytest.mark.parametrize("kind", ["mistral3", "qwen3_vl"])
def test_a_model_that_also_sees_is_planned_on_vllm(kind, tmp_path):
    AutoConfig.for_model(kind).save_pretrained(tmp_path)
    assert backend_for(ModelOptions(str(tmp_path), "vllm", memory_gb=80)).plan().fits
    with pytest.raises(InputError, match="--backend vllm"):
        backend_for(ModelOptions(str(tmp_path), "hf")).plan()


@pytest.fixture
def plan(tmp_path):
    def planned(arguments="", quantized=True, **flags):
        facts = presets()[PRESET]["config"] | ({} if quantized else {"quantization_config": None})
        AutoConfig.for_model(**facts).save_pretrained(tmp_path)
        arguments = f"tokenizer={tmp_path},{arguments}"
        return backend_for(
            model_options(PRESET, arguments, model=str(tmp_path), thinking=True, **flags)
        ).plan()

    return planned


def test_the_reasoning_preset_holds_a_whole_trace(plan):
    found = plan()
    assert found.fits and (found.sequence, found.per_token) == (36864, 147456)
    assert found.weights / memory.GIB == pytest.approx(5.7, abs=0.05)


@pytest.mark.parametrize(("arguments", "sequence"), [("", 36864), ("enable_thinking=false", 8192)])
def test_a_preset_knows_that_its_model_thinks_without_the_hub(monkeypatch, arguments, sequence):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    backend = backend_for(model_options(PRESET, arguments, memory_gb=16))
    assert backend.plan().sequence == sequence and "thinking" not in backend.options.identity()


def test_the_nf4_reasoning_preset_holds_whole_traces(tmp_path):
    preset = "qwen3.5-9b-nf4-16gb"
    AutoConfig.for_model(**presets()[preset]["config"]).save_pretrained(tmp_path)
    found = backend_for(model_options(preset, model=str(tmp_path), thinking=True)).plan()
    assert found.fits and (found.sequence, found.per_token) == (33792, 8 * 2 * 4 * 256 * 2)


def test_a_plan_that_fails_on_hf_only_warns(tmp_path, caplog):
    AutoConfig.for_model("llama", **SMALL, quantization_config={"quant_method": "new"}).save_pretrained(
        tmp_path
    )
    backend = backend_for(ModelOptions(str(tmp_path), "hf", device="cpu", max_tokens=9))
    assert backend.plan() is None and backend.batch_size == 8
    assert caplog.text.count("No memory plan can be made") == 1


def test_vllms_options_change_what_fits(plan, caplog):
    whole = plan(quantized=False)
    assert not whole.fits and plan("quantization=fp8,kv_cache_dtype=fp8", quantized=False).fits
    assert plan("cpu_offload_gb=9", quantized=False).weights == whole.weights - 9 * memory.GIB
    assert not plan(memory_gb=12).fits and plan("max_model_len=auto", memory_gb=12).fits
    assert plan("max_model_len=8K").sequence == 8192
    assert plan("kv_cache_dtype=nvfp4") is None and "nvfp4 cache is not known" in caplog.text
    with pytest.raises(InputError, match="number of tokens, or auto"):
        plan("max_model_len=long")


def test_a_real_card_goes_before_a_presets(plan, monkeypatch):
    card = SimpleNamespace(name="small card", total_memory=12 * memory.GIB)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.get_device_properties", lambda _: card)
    assert not plan().fits and "small card" in str(plan()) and plan(memory_gb=16).fits


def test_the_plan_on_hf_has_room_for_continuing(tmp_path):
    options = ModelOptions(tiny_models.saved(tmp_path), "hf", device="cpu", max_tokens=100, extra_tokens=900)
    assert backend_for(options).plan().sequence == 1024 + 100 + 900


def test_a_model_that_only_vllm_knows_runs_without_a_plan(tmp_path, caplog):
    config = {"model_type": "not_yet_known", "text_config": {"max_position_embeddings": 6000}}
    config["quantization_config"] = {"quant_method": "awq", "bits": 4}
    (tmp_path / "config.json").write_text(json.dumps(config))
    tiny_models.tokenizer().save_pretrained(tmp_path)
    backend = backend_for(ModelOptions(str(tmp_path), "vllm", memory_gb=16))
    assert backend.plan() is None and backend.plan() is None
    assert caplog.text.count("No memory plan can be made") == 1
    assert backend.arguments()["max_model_len"] == 6000 and backend.revision and backend.chat
    assert backend.quantized_as == "awq 4-bit"
