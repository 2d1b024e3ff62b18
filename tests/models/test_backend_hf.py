"""The hf back end on tiny models: decoding, memory that runs out, templates, adapters and checkpoints."""

import json
import shutil
from datetime import date
from pathlib import Path

import pytest
import tiny_models
import torch
from helpers import hardmath, results_of, samples_of
from safetensors.torch import load_file, save_file
from tiny_models import TURNS
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.backends.decoding import SeededSampler
from hardmath_lm_eval.models.completion import Request
from hardmath_lm_eval.models.options import ModelOptions
from hardmath_lm_eval.util.errors import InputError

REQUESTS = [Request(prompt, 0, 12, ()) for prompt in ("a", "One and two", "x = 1", "1, 2, 3, 4, 5, 6", "So")]
HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_models.saved(tmp_path_factory.mktemp("model"))


def hf(model, **options):
    return backend_for(ModelOptions(str(model), "hf", device="cpu", **options))


def texts(backend, requests=REQUESTS):
    return [one.text for found in backend.complete(requests) for _, one in found]


def plainly_generated(loaded, **options):
    """By transformers itself, a prompt at a time."""
    tokenizer, found = tiny_models.tokenizer(), []
    for request in REQUESTS:
        ids = torch.tensor([tokenizer.encode(request.prompt)])
        tokens = loaded.generate(input_ids=ids, max_new_tokens=12, **options)[0, ids.shape[1] :]
        found.append(tokenizer.decode(tokens, skip_special_tokens=True))
    return found


def test_greedy_ignores_the_models_penalties_and_the_flags_set_them(model, tmp_path, capfd):
    own = {"repetition_penalty": 5.0, "no_repeat_ngram_size": 1, "top_k": 3, "do_sample": True}
    folder = tiny_models.saved(tmp_path, **own)
    capfd.readouterr()
    greedy = texts(hf(folder))
    assert "%|" not in capfd.readouterr().err
    assert greedy == plainly_generated(tiny_models.model())
    penalized = texts(hf(model, repetition_penalty=5))
    assert greedy != penalized == plainly_generated(tiny_models.model(), repetition_penalty=5.0)
    assert texts(hf(model, temperature=2.0, top_k=1)) == greedy != texts(hf(model, temperature=2.0))


def out_of_gpu_memory():
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


@pytest.mark.parametrize("run_out", [out_of_gpu_memory, lambda: torch.empty(2**60, dtype=torch.uint8)])
def test_out_of_memory_the_batch_is_halved_and_a_lone_sequence_fails(model, caplog, run_out):
    backend, sizes = hf(model), []
    generate = backend.lm.model.generate

    def in_little_memory(input_ids, **options):
        sizes.append(len(input_ids))
        if input_ids.numel() > 15:
            run_out()
        return generate(input_ids=input_ids, **options)

    expected = texts(backend)
    backend.lm.model.generate = in_little_memory
    found = [one for finished in backend.complete(REQUESTS) for _, one in finished]
    assert sizes == [5, 2, 1, 1, 1, 1, 1] and "Going on with 2" in caplog.text
    assert found.pop(3).finish_reason == "failed"
    assert [one.text for one in found] == expected[:3] + expected[4:]


@pytest.mark.slow
def test_nf4_computes_in_a_checkpoints_bfloat16_and_an_overflow_is_named(tmp_path):
    loud = tiny_models.model(torch.bfloat16)
    loud.model.embed_tokens.weight.data *= 1e7
    loud.save_pretrained(tiny_models.saved(tmp_path))
    backend = hf(tmp_path, quantize="nf4", arguments={"dtype": "auto"})
    assert backend.lm.model.model.layers[0].mlp.up_proj.compute_dtype == torch.bfloat16
    with pytest.raises(InputError, match="overflows.*dtype=bfloat16"):
        texts(hf(tmp_path, arguments={"dtype": "float16"}))


def with_template(model, template, **options):
    backend = hf(model, **options)
    backend.tokenizer = tiny_models.tokenizer(template)
    return backend


@pytest.mark.parametrize(
    ("ending", "thinks"),
    [
        ("{% if enable_thinking is defined and not enable_thinking %}<think></think>{% endif %}", True),
        ("{{ '<think>' if thinking else '</think>' }}", False),
        ("{{ '<mm:think>' if thinking_mode == 'enabled' }}", False),
        ("{{ 'Answer at once.' if thinking_budget == 0 }}", True),
    ],
)
def test_each_switch_for_thinking(model, ending, thinks):
    usual, on, off = (with_template(model, TURNS + ending, thinking=flag) for flag in (None, True, False))
    assert on.render(HELLO) != off.render(HELLO)
    like = on if thinks else off
    assert (usual.render(HELLO), usual.default_tokens) == (like.render(HELLO), like.default_tokens)
    assert (on.default_tokens, off.default_tokens) == (32768, 4096)
    assert on.plan().sequence - off.plan().sequence == 32768 - 4096


@pytest.mark.parametrize(("ending", "tokens"), [("", 4096), ("{{ messages[0].thinking }}<think>", 32768)])
def test_a_template_without_a_switch(model, ending, tokens):
    assert with_template(model, TURNS + ending).default_tokens == tokens
    with pytest.raises(InputError, match="no switch for thinking.*Drop"):
        with_template(model, TURNS + ending, thinking=False).render(HELLO)


def test_the_date_and_the_limit_are_pinned(model):
    backend = with_template(model, "{{ strftime_now('%d %b %Y') }}<think>")
    assert backend.pinned() == {
        "default_tokens": 32768,
        "learns_limit": True,
        "date": date.today().isoformat(),
    }
    backend.pin({"default_tokens": 100, "date": "2025-03-01"})
    assert (backend.render(HELLO), backend.plan().sequence) == ("01 Mar 2025<think>", 1124)
    backend.pin({})
    assert backend.default_tokens == 4096
    for damaged in ({"date": 3}, {"default_tokens": "many"}):
        with pytest.raises(InputError, match="run.json"):
            backend.pin(damaged)


def test_only_a_base_models_response_ends_at_stop_text(model):
    (whole,) = texts(hf(model), REQUESTS[:1])
    sign = next(letter for letter in whole if letter.isascii())
    request = REQUESTS[0]._replace(stop=(sign,))
    assert texts(hf(model), [request]) == [whole]
    assert texts(hf(model, chat=False), [request]) == [whole.partition(sign)[0]]


@pytest.mark.parametrize("rows", [None, 257, 264])
def test_a_lora_folder_equals_its_merged_model_and_is_credited(model, tmp_path, rows):
    lora, merged = tiny_models.adapter(tmp_path, model, rows)
    expected = plainly_generated(merged)
    assert expected != texts(hf(model))
    for backend in (hf(lora), hf(model, arguments={"peft": lora})):
        assert texts(backend) == expected
        assert backend.name == lora and backend.chat and backend.revision != hf(model).revision
        assert backend.arguments().items() >= {"pretrained": model, "peft": lora}.items()


@pytest.mark.slow
def test_a_lora_folder_in_nf4_with_a_shared_prefill(model, tmp_path):
    lora, _ = tiny_models.adapter(tmp_path, model)
    twice = [REQUESTS[1], REQUESTS[1]._replace(sample=1)]
    backend = hf(lora, quantize="nf4")
    assert texts(backend, twice) == texts(backend, twice[:1]) * 2 != texts(hf(model, quantize="nf4"), twice)


def test_an_adapter_without_its_base_or_on_another(model, tmp_path):
    lora, _ = tiny_models.adapter(tmp_path / "lora", model)
    deeper = tiny_models.saved(tmp_path / "deeper")
    tiny_models.model(layers=2).save_pretrained(deeper)
    with pytest.raises(InputError, match="Cannot put the adapter.*trained on this model"):
        texts(hf(deeper, arguments={"peft": lora}))
    path = Path(lora, "adapter_config.json")
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"base_model_name_or_path": str(tmp_path / "gone")})
    )
    with pytest.raises(InputError, match="--model BASE --model-args peft="):
        hf(lora).plan()
    with pytest.raises(InputError, match="no adapter_config.json"):
        hf(model, arguments={"peft": deeper}).plan()


def test_a_checkpoint_without_a_tokenizer(model, tmp_path):
    checkpoint = tmp_path / "checkpoint-10"
    shutil.copytree(model, checkpoint, ignore=shutil.ignore_patterns("tokenizer*", "*.jinja"))
    with pytest.raises(InputError, match="no tokenizer files.*tokenizer=NAME"):
        texts(hf(checkpoint))
    assert texts(hf(checkpoint, arguments={"tokenizer": model})) == texts(hf(model))
    tiny_models.tokenizer().save_pretrained(tmp_path)
    assert texts(hf(checkpoint)) == texts(hf(model)) and hf(checkpoint).name == str(checkpoint)


@pytest.mark.parametrize(
    ("change", "quantize", "message"),
    [
        (lambda name, weight: (f"_orig_mod.{name}", weight), None, "lacks 12 .*_orig_mod.*random"),
        (lambda name, weight: (name.replace("up_proj", "up"), weight), "nf4", "lacks 1 .*up_proj"),
        (lambda name, weight: (name, weight[:0]), None, r"shape \[0, 64\].*merge the shards"),
    ],
    ids=["compiled", "renamed", "sharded"],
)
def test_weights_that_would_be_random_are_refused(tmp_path, change, quantize, message):
    file = Path(tiny_models.saved(tmp_path), "model.safetensors")
    save_file(dict(change(name, weight.clone()) for name, weight in load_file(file).items()), file)
    with pytest.raises(InputError, match=message):
        texts(hf(tmp_path, quantize=quantize))


def test_a_checkpoint_that_is_half_written(model, tmp_path):
    for folder in (tiny_models.saved(tmp_path / "whole"), tiny_models.adapter(tmp_path / "lora", model)[0]):
        (file,) = Path(folder).glob("*.safetensors")
        file.write_bytes(file.read_bytes()[:-100])
        with pytest.raises(InputError, match="still being written|Check that it is whole"):
            texts(hf(folder))


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("", "one of the models in it, such as .*checkpoint-1"),
        ("checkpoint-2", "no folder"),
        ("checkpoint-1/model.safetensors", "Give --model its folder"),
        ("shards", "merge the shards"),
    ],
)
def test_a_path_that_is_no_model(tmp_path, path, message):
    tiny_models.saved(tmp_path / "checkpoint-1")
    (tmp_path / "shards").mkdir()
    with pytest.raises(InputError, match=message):
        hf(tmp_path / path).plan()


def test_an_adapters_settings_are_part_of_its_revision(model, tmp_path):
    lora, _ = tiny_models.adapter(tmp_path, model)
    before, path = hf(lora).revision, tmp_path / "adapter_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"lora_alpha": 1}))
    assert hf(lora).revision != before


def test_other_weights_cannot_be_credited_to_the_model(model):
    assert hf(model, arguments={"pretrained": model}).plan().fits
    with pytest.raises(InputError, match="Give --model other"):
        hf(model, arguments={"pretrained": "other"}).plan()


@pytest.mark.slow
@pytest.mark.parametrize("lora", [False, True])
def test_a_trainers_checkpoint_is_run_and_credited_to_itself(model, tmp_path, lora):
    from peft import LoraConfig, get_peft_model
    from transformers import Trainer, TrainingArguments

    trained, tokenizer = AutoModelForCausalLM.from_pretrained(model), tiny_models.tokenizer()
    trained = get_peft_model(trained, LoraConfig(task_type="CAUSAL_LM")) if lora else trained
    steps = TrainingArguments(tmp_path, max_steps=2, learning_rate=0.1, use_cpu=True, report_to="none")
    rows = [{"input_ids": [1, 2, 3], "labels": [1, 2, 3]}]
    tokenizer.pad_token = tokenizer.eos_token
    Trainer(trained, steps, train_dataset=rows, processing_class=None if lora else tokenizer).train()
    checkpoint, folder = tmp_path / "checkpoint-2", tmp_path / "run"
    assert texts(hf(checkpoint)) == plainly_generated(trained.eval()) != texts(hf(model))
    flags = "--backend hf --device cpu --tasks hardmath_fresh_roots --metadata size=1 --max-tokens 4".split()
    hardmath("run", "--model", checkpoint, *flags, "--no-math-verify", "--output", folder)
    assert results_of(folder)["model_name"] == str(checkpoint) and len(samples_of(folder)) == 1


@pytest.mark.slow
def test_qwen35s_recurrent_layers_with_padding_and_a_shared_prefill(tmp_path):
    """As the NF4 preset's model is published: with a vision tower, which is left unloaded."""
    text = {"hidden_size": 64, "intermediate_size": 64, "vocab_size": 260, "num_hidden_layers": 4}
    text |= {"head_dim": 16, "linear_key_head_dim": 4, "linear_value_head_dim": 4, "initializer_range": 0.2}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 64}
    torch.manual_seed(0)
    config = AutoConfig.for_model("qwen3_5", text_config=text, vision_config=vision)
    whole = AutoModelForImageTextToText.from_config(config)
    whole.save_pretrained(tmp_path)
    tiny_models.tokenizer().save_pretrained(tmp_path)
    twice = [request._replace(sample=sample) for sample in (0, 1) for request in REQUESTS[1:]]
    assert texts(hf(tmp_path), twice) == plainly_generated(whole)[1:] * 2
    packed = hf(tmp_path, quantize="nf4")
    assert packed.plan().weights == pytest.approx(packed.lm.model.get_memory_footprint(), rel=0.1)
    assert texts(packed, twice[::4]) == texts(packed, twice[:1]) * 2


def drawn(scores, steps, **options):
    sampler = SeededSampler(ModelOptions("any", "hf", **options), list(range(len(scores))), "cpu")
    return torch.stack([sampler(None, scores).argmax(-1) for _ in range(steps)])


def test_rounding_in_the_scores_changes_no_sample():
    stream = torch.Generator().manual_seed(0)
    scores = 2 * torch.randn(2, 50_000, generator=stream)
    rounded = scores + 1e-4 * torch.randn(scores.shape, generator=stream)
    assert drawn(scores, 150, temperature=1.0).equal(drawn(rounded, 150, temperature=1.0))


@pytest.mark.parametrize(
    "options, weights",
    [
        ({"temperature": 1.0}, [4, 3, 2, 1]),
        ({"temperature": 0.5}, [16, 9, 4, 1]),
        ({"temperature": 1.0, "top_k": 2}, [4, 3, 0, 0]),
        ({"temperature": 1.0, "top_p": 0.8}, [4, 3, 2, 0]),
    ],
)
def test_samples_follow_the_models_distribution(options, weights):
    scores = torch.tensor([4.0, 3, 2, 1]).log().repeat(100, 1)
    shares = drawn(scores, 100, **options).flatten().bincount(minlength=4) / 10_000
    assert shares.tolist() == pytest.approx([weight / sum(weights) for weight in weights], abs=0.02)
