"""Chat formats that are no plain Jinja template, markers that only a template shows, and hidden thinkers."""

import json

import pytest
import tiny_models
from helpers import boxed, hardmath, results_of
from scripted_model import TASK, Scripted
from tiny_models import TURNS

from hardmath_lm_eval import grade
from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.backends.hf import Transformers
from hardmath_lm_eval.models.backends.vllm_engine import Output, Prompt
from hardmath_lm_eval.models.completion import Request
from hardmath_lm_eval.models.options import ModelOptions
from hardmath_lm_eval.util.errors import InputError

HELLO = [{"role": "user", "content": "Hello"}]
SHOWN = (
    "{% for m in messages %}<{{ m.role }}>{% if m.reasoning_content %}<|muse|>\n{{ m.reasoning_content }}\n"
    "<|speak|>{% endif %}{{ m.content }}</{{ m.role }}>{% endfor %}{% if add_generation_prompt %}<assistant>"
)
CUT_OUT = (
    "{% for m in messages %}{{ m.content.split('</hm>')[-1] }}{% endfor %}{% if add_generation_prompt %}"
)


def hf(model, **options):
    return backend_for(ModelOptions(str(model), "hf", device="cpu", **options))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_models.saved(tmp_path_factory.mktemp("model"))


@pytest.mark.parametrize(
    ("template", "opening", "closing", "is_opened"),
    [
        (SHOWN + "{% endif %}", "<|muse|>", "<|speak|>", False),
        (SHOWN + "<|muse|>\n{% endif %}", "<|muse|>", "<|speak|>", True),
        (CUT_OUT + "<hm>{% endif %}", "<hm>", "</hm>", True),
    ],
)
def test_markers_are_taken_from_the_template(model, template, opening, closing, is_opened):
    backend = hf(model)
    backend.tokenizer = tokenizer = tiny_models.tokenizer(template)
    tokenizer.add_tokens([opening, closing], special_tokens=True)
    assert backend.default_tokens == 32768
    request = Request(backend.render(HELLO), 0, 99, ())
    draft = ("" if is_opened else opening) + boxed(9)
    for written, status in ((draft, "no_answer"), (draft + closing + boxed(7), "right")):
        stored = backend.completion(request, 1, tokenizer.encode(written), ended=False).text
        assert grade(stored, 7).status == status
        assert backend.encode(request.prompt + stored) == tokenizer.encode(request.prompt + written)


def test_plain_lm_eval_takes_them_too(tmp_path, monkeypatch):
    scripted = Scripted(tmp_path)
    scripted.tokenizer.chat_template = CUT_OUT + "<hm>{% endif %}"
    scripted.tokenizer.save_pretrained(tmp_path)
    scripted.force(monkeypatch)
    results = scripted.plain("hf", limit=1)  # The script never closes this trace, and so only drafts.
    assert results["samples"][TASK][0]["arguments"][0][1]["max_gen_toks"] == 32768
    assert results["results"][TASK]["acc,none"] == 0


def test_the_tags_of_a_turn_are_no_markers(model):
    backend = hf(model)
    turns = "{% for m in messages %}<assistant>{{ m.content }}</assistant>{% endfor %}"
    backend.tokenizer = tiny_models.tokenizer(turns + "{{ '<assistant>' if add_generation_prompt }}")
    assert backend.default_tokens == 4096


def test_a_chat_model_without_a_template_does_not_run_as_a_base_model(tmp_path):
    assert not hf(tiny_models.saved(tmp_path, template=None)).chat
    config = tmp_path / "config.json"
    config.write_text(
        json.dumps(json.loads(config.read_text()) | {"architectures": ["DeepseekV4ForCausalLM"]})
    )
    with pytest.raises(InputError, match="chat format.*--base-url.*--no-chat"):
        _ = hf(tmp_path).chat
    assert not hf(tmp_path, chat=False).chat
    (tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": TURNS}))
    assert hf(tmp_path).render(HELLO) == "user: Hello\nassistant:"


@pytest.mark.parametrize("hidden_tokens", [[], [tiny_models.END]])
def test_a_tokenizers_own_code_is_used_if_its_text_gives_its_tokens(model, hidden_tokens):
    backend = hf(model)
    backend.tokenizer = tokenizer = tiny_models.tokenizer(None)

    class Coded(type(tokenizer)):
        def apply_chat_template(self, messages, tokenize, thinking=True, **_):
            text = messages[-1]["content"] + "<|open|>think<|sep|>" * thinking
            return hidden_tokens + self.encode(text) if tokenize else text

    tokenizer.__class__ = Coded
    if hidden_tokens:
        with pytest.raises(InputError, match="chat format"):
            _ = backend.chat
    else:
        assert (backend.render(HELLO), backend.default_tokens) == ("Hello<|open|>think<|sep|>", 32768)


@pytest.mark.parametrize(("start", "limits"), [("<think>", [4096, 32768]), ("", [4096])])
def test_a_model_whose_template_hides_that_it_thinks(model, tmp_path, monkeypatch, start, limits):
    asked = []

    def generate(backend, requests):
        (request,) = requests
        asked.append(request.max_tokens)
        tokens = backend.encode(f"{start}{'.' * 5000}</think>{boxed(7)}")
        ended = len(tokens) <= request.max_tokens
        return [(request, backend.completion(request, 1, tokens[: request.max_tokens], ended))]

    monkeypatch.setattr(Transformers, "_generate", generate)
    (tmp_path / "mine.csv").write_text("problem,answer\nAdd 3 and 4.,7\n")
    command = "run", "--model", model, "--backend", "hf", "--tasks", tmp_path / "mine.csv", "--no-math-verify"
    for _ in ("run", "repeat"):
        hardmath(*command, "--output", tmp_path / "out")
        assert asked == limits
        assert results_of(tmp_path / "out")["results"]["mine"]["acc,none"] == bool(start)


def test_a_response_that_vllm_aborts_is_a_failure(model):
    backend, request = backend_for(ModelOptions(str(model), "vllm")), Request("Hello", 0, 9, ())
    endings = [
        backend._read(request, Prompt(0, [1], {}), Output(0, [70], reason))[1].finish_reason
        for reason in ("stop", "length", "abort")
    ]
    assert endings == ["stop", "length", "failed"]
