"""As much of vLLM as we and lm-eval call. tests/by_hand/check_vllm_stand_in.py holds it to the source."""

import itertools
import os
import sys
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace

FINISH_REASON_STRINGS = ("stop", "length", "abort", "error", "repetition")
MaxLoRARanks = (1, 8, 16, 32, 64, 128, 256, 320, 512)


@dataclass(kw_only=True)
class SamplingParams:
    n: int = 1
    repetition_penalty: float = 1.0
    temperature: float = 1.0
    top_p: float = 1.0
    top_k: int = 0
    seed: int | None = None
    stop: list | None = None
    max_tokens: int = 16
    logprobs: int | None = None
    detokenize: bool = True

    def __post_init__(self):
        assert self.detokenize or not self.stop, "stop strings are only supported when detokenize is True"


@dataclass
class LoRARequest:
    lora_name: str
    lora_int_id: int
    lora_path: str = ""


@dataclass(kw_only=True)
class CompletionOutput:
    index: int
    token_ids: list
    cumulative_logprob: float | None
    finish_reason: str | None = None


@dataclass(kw_only=True)
class RequestOutput:
    request_id: str
    prompt_token_ids: list
    outputs: list
    finished: bool


@dataclass(kw_only=True)
class EngineArgs:
    """Defaults differ from vLLM's, so that only the names are compared."""

    model: object = field(default=None)
    revision: object = field(default=None)
    dtype: object = field(default=None)
    tokenizer: object = field(default=None)
    tokenizer_mode: object = field(default=None)
    tokenizer_revision: object = field(default=None)
    trust_remote_code: object = field(default=None)
    tensor_parallel_size: object = field(default=None)
    max_model_len: object = field(default=None)
    max_num_seqs: object = field(default=None)
    quantization: object = field(default=None)
    seed: object = field(default=None)
    enable_lora: object = field(default=None)
    max_lora_rank: object = field(default=None)
    gpu_memory_utilization: object = field(default=None)
    enable_prefix_caching: object = field(default=None)
    use_tqdm_on_load: object = field(default=None)

    def create_model_config(self):
        return self


class EngineDeadError(Exception):
    pass


class LLMEngine:
    def __init__(self):
        self.model_config = None
        self._waiting = []

    def has_unfinished_requests(self):
        return bool(self._waiting)

    def step(self):
        """The last to come ends first, and every other step ends nothing."""
        entry = self._waiting.pop()
        return [entry()] if entry else []


class LLM:
    _respond = None  # a prompt's text and its SamplingParams to a text and a finish reason
    _started = []
    _applies_lora = True

    def __init__(self, model, **kwargs):
        self._arguments = EngineArgs(model=model, **kwargs)
        assert self._arguments.max_lora_rank in MaxLoRARanks
        self._tokenizer = get_tokenizer(self._arguments.tokenizer or model)
        self._environment, self._asked, self._numbers = dict(os.environ), [], itertools.count()
        self.llm_engine = LLMEngine()
        self._started.append(self)

    def _output(self, name, tokens, parameters, lora):
        text, reason = LLM._respond(self._tokenizer.decode(tokens), parameters)
        assert reason in FINISH_REASON_STRINGS and parameters.n == 1
        written = self._tokenizer.encode(text) + [self._tokenizer.eos_token_id] * (reason == "stop")
        logprob = None if parameters.logprobs is None else -2.0 if lora and self._applies_lora else -1.0
        one = CompletionOutput(index=0, token_ids=written, cumulative_logprob=logprob, finish_reason=reason)
        return RequestOutput(request_id=name, prompt_token_ids=tokens, outputs=[one], finished=True)

    def enqueue(self, prompts, sampling_params=None, lora_request=None, *, use_tqdm=True):
        names = []
        for prompt, parameters in zip(prompts, sampling_params, strict=True):
            given = (str(next(self._numbers)), prompt["prompt_token_ids"], parameters)
            self._asked.append(SimpleNamespace(parameters=parameters, lora=lora_request, bar=use_tqdm))
            self.llm_engine._waiting += [lambda given=given: self._output(*given, lora_request), None]
            names.append(f"{given[0]}-0a1b2c3d")
        return names

    def generate(self, prompts, sampling_params=None, *, use_tqdm=True, lora_request=None):
        pairs = zip(prompts, sampling_params, strict=True)
        return [
            self._output("0", prompt["prompt_token_ids"], parameters, lora_request)
            for prompt, parameters in pairs
        ]


def get_tokenizer(tokenizer_name, **kwargs):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(tokenizer_name)


def resolve_chat_template(tokenizer, chat_template, tools, *, model_config):
    return tokenizer.chat_template


def install(monkeypatch, folder):
    """Make `import vllm` and `import ray` find stand-ins, until the test ends."""
    at_once = lambda **_: lambda function: SimpleNamespace(remote=function)  # noqa: E731
    modules = {
        "vllm": {"LLM": LLM, "SamplingParams": SamplingParams, "TokensPrompt": dict},
        "vllm.lora.request": {"LoRARequest": LoRARequest},
        "vllm.renderers.hf": {"resolve_chat_template": resolve_chat_template},
        "vllm.tokenizers": {"get_tokenizer": get_tokenizer},
        "vllm.engine.arg_utils": {"EngineArgs": EngineArgs},
        "vllm.v1.engine.exceptions": {"EngineDeadError": EngineDeadError},
        "ray": {"remote": at_once, "get": list, "shutdown": lambda: None},
    }
    for name, members in modules.items():
        module = ModuleType(name)
        vars(module).update(members, __spec__=ModuleSpec(name, None))
        monkeypatch.setitem(sys.modules, name, module)
    (folder / "vllm-0.35.0+cpu.dist-info").mkdir(parents=True)
    (folder / "vllm-0.35.0+cpu.dist-info/METADATA").write_text("Name: vllm\nVersion: 0.35.0+cpu\n")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(LLM, "_started", [])
