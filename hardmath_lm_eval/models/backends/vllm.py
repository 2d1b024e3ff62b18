"""vLLM, through lm-eval's VLLM: one engine, or several as replicas."""

import gc
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.metadata import entry_points, version
from multiprocessing.connection import wait
from typing import Any

from ...util.errors import InputError
from ...util.extras import require
from .. import memory
from ..completion import Completion, Request
from . import chat_formats
from .base import Finished
from .checkpoints import Source
from .local import LocalBackend
from .vllm_engine import Engine, Output, Prompt

_PROMPT_ALLOWANCE = 4096  # tokens of context beside the response, unless max_model_len is given
_UTILIZATION = 0.92  # The least share of a card that vLLM takes by itself.
_WORKING_BYTES = 1.8 * memory.GB  # on each card
_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # that max_lora_rank may be
_HF_ONLY = ("use_dora", "modules_to_save", "trainable_token_indices", "num_virtual_tokens")  # in an adapter


class Vllm(LocalBackend):
    lm_eval_name = "vllm"
    extra = "vllm"
    adapter_argument = "lora_local_path"
    loaded_attributes = ("_engines", "_engines_context")
    _engines: Sequence[Engine] = ()
    _engines_context: int | None = None  # That which the running engines were started with.

    def _count(self, name: str) -> int:
        return int(self.options.arguments.get(f"{name}_parallel_size", 1))

    @property
    def _cards(self) -> int:
        """For one replica."""
        return self._count("tensor") * self._count("pipeline")

    def check(self) -> None:
        require("vllm", "vllm")
        import torch

        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            raise InputError(
                "accelerate launch is for --backend hf. On vLLM use --model-args data_parallel_size=N."
            )
        if version("vllm").endswith("+cpu") or entry_points(group="vllm.platform_plugins"):
            return
        cards = torch.accelerator.device_count()
        if not cards:
            raise InputError(
                "vLLM needs a GPU, and none was found. Use --backend hf, or --base-url for a server."
            )
        if (needed := self._count("tensor") * self._count("data")) > cards:
            raise InputError(
                f"tensor_parallel_size times data_parallel_size is {needed}, but there are {cards} GPUs. "
                "Lower one of them."
            )

    def _load_config(self) -> Any:
        try:
            return super()._load_config()
        except InputError as error:
            if "does not recognize this architecture" not in str(error):
                raise
        from transformers import PretrainedConfig

        # vLLM has config classes of its own. Ours need only give the context's length.
        weights = self.parts.weights
        return PretrainedConfig(
            **PretrainedConfig.get_config_dict(weights.name, revision=weights.revision)[0]
        )

    def _load_tokenizer(self, source: Source) -> Any:
        tokenizer, mode = super()._load_tokenizer(source), chat_formats.coded_mode(self.config)
        if tokenizer.chat_template or not mode or self.options.chat is False:
            return tokenizer
        require("vllm", "vllm")
        from vllm.tokenizers import get_tokenizer

        return get_tokenizer(
            source.name, tokenizer_mode=mode, revision=source.revision, trust_remote_code=self.trusts_code
        )

    @cached_property
    def _lora_rank(self) -> int:
        config = self.parts.adapter_config
        rank = max([config.get("r") or 1, *(config.get("rank_pattern") or {}).values()])
        faults = [name for name in _HF_ONLY if config.get(name)] + [f"rank {rank}"] * (rank > _LORA_RANKS[-1])
        if faults:
            raise InputError(
                f"vLLM does not run an adapter with {faults[0]}. Use --backend hf, or merge {self.name} into "
                "its base model."
            )
        return next(allowed for allowed in _LORA_RANKS if allowed >= rank)

    @property
    def context(self) -> int:
        """No longer than needed: vLLM refuses to start unless one full context fits in its cache."""
        if given := self.given_context:
            return given
        wanted = _PROMPT_ALLOWANCE + self.response_tokens
        wanted = min(wanted, self.longest_context or wanted)
        # Prompts are checked before vLLM starts, so its "auto" is settled here.
        if self.options.arguments.get("max_model_len") in ("auto", -1) and (plan := self.plan_for(wanted)):
            return min(wanted, plan.cached_tokens or wanted)
        return wanted

    def arguments(self) -> dict[str, Any]:
        given = {name: value for name, value in super().arguments().items() if name != "max_length"}
        defaults = {
            "enable_prefix_caching": True,
            "max_num_seqs": self.options.batch_size,
            "max_lora_rank": self.parts.adapter and self._lora_rank,
            "tokenizer_revision": self.tokenizer_source.revision,
        }
        given["max_model_len"] = self.context
        return given | {name: value for name, value in defaults.items() if value and name not in given}

    def lm_eval_flags(self) -> list[str]:
        return ["--batch_size", "auto"]

    @cached_property
    def _card(self) -> tuple[str, float] | None:
        require("vllm", "torch")
        import torch

        if size := self.options.memory_gb or (None if torch.cuda.is_available() else self.preset_gb):
            return f"{size:g} GB card", size * memory.GIB
        if not torch.cuda.is_available():
            return None
        card = torch.cuda.get_device_properties(0)
        return card.name, card.total_memory

    @property
    def _dtype(self) -> str:
        given = str(self.options.arguments.get("dtype", "auto"))
        return "float16" if given == "auto" else given

    @cached_property
    def _weight_bytes(self) -> float:
        method = self.options.arguments.get("quantization")
        on_loading = {"quant_method": str(method).partition("_per_")[0]} if method else None
        return memory.weight_bytes(self.config, self._dtype, on_loading, self.trusts_code, with_vision=True)

    def _cached_value_bytes(self) -> int:
        kind = str(self.options.arguments.get("kv_cache_dtype", "auto"))
        if kind.startswith(("fp8", "int8")):
            return 1
        if kind not in ("auto", "float16", "bfloat16"):
            raise ValueError(f"the size of a {kind} cache is not known")
        return memory.value_bytes(self.config, self._dtype if kind == "auto" else kind)

    def _plan(self, sequence: int) -> memory.MemoryPlan | None:
        if not self._card:
            return None
        (device, each), cards, given = self._card, self._cards, self.options.arguments
        offloaded = cards * given.get("cpu_offload_gb", 0) * memory.GIB
        return memory.MemoryPlan(
            f"{cards} x {device}",
            cards * each,
            cards * each * (given.get("gpu_memory_utilization") or _UTILIZATION),
            max(0, self._weight_bytes - offloaded),
            cards * _WORKING_BYTES,
            round(self._cached_value_bytes() * memory.token_values(self.config, sequence, latent=True)),
            sequence,
            "Take a 4-bit AWQ or GPTQ build of the model; or in --model-args set max_model_len=auto or "
            "kv_cache_dtype=fp8, or raise tensor_parallel_size.",
        )

    def plan(self) -> memory.MemoryPlan | None:
        return self.plan_for(self.context) if self._card else None

    def _environment(self, replica: int) -> dict[str, str]:
        """Each of several replicas sees only its own cards."""
        if (replicas := self._count("data")) == 1:
            return {}
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        cards = visible.split(",") if visible else list(map(str, range(replicas * self._cards)))
        return {"CUDA_VISIBLE_DEVICES": ",".join(cards[replica * self._cards :][: self._cards])}

    def _end_engines(self) -> None:
        for engine in self._engines:
            engine.end()
        self._engines, self._engines_context = (), None

    def load(self) -> None:
        """A model that turns out to think needs a longer context, and so new engines."""
        if (self._engines_context or 0) >= self.context:
            return
        self._end_engines()
        gc.collect()  # An earlier model's engines end when it is collected, and free the cards.
        arguments = {"use_tqdm_on_load": False} | self.loader_arguments() | {"data_parallel_size": 1}
        if self.parts.adapter:
            arguments["lora_local_path"] = self.parts.adapter.folder()
        self._engines = [Engine(self._environment(replica)) for replica in range(self._count("data"))]
        try:
            for engine in self._engines:
                engine.send((arguments, self.encode("One")))  # It is too short for the prefix cache.
            for engine in self._engines:
                engine.receive()
        except BaseException:
            self._end_engines()
            raise
        self._engines_context = self.context

    def batches(self, requests: list[Request]) -> list[list[Request]]:
        # In order of text, so that prompts with one prefix meet it in the cache.
        return [sorted(requests)]

    def _sampling(self, request: Request) -> dict[str, Any]:
        """A request for each sample, since with n above 1 vLLM holds them all until the last has ended."""
        stop = self.live_stop(request)
        return {
            "temperature": self.options.temperature,
            "top_p": self.options.top_p,
            "top_k": self.options.top_k or 0,
            "repetition_penalty": self.options.repetition_penalty or 1.0,
            "seed": self.seed_for(request._replace(sample=0)) + request.sample,  # as vLLM seeds n samples
            "max_tokens": request.max_tokens,
            "stop": stop,
            "detokenize": bool(stop),
        }

    def _read(self, request: Request, prompt: Prompt, output: Output) -> tuple[Request, Completion]:
        if output.finish_reason not in ("stop", "length"):
            return request, Completion(f"vLLM ended it with {output.finish_reason!r}", "failed")
        ended = output.finish_reason == "stop"
        return request, self.completion(request, len(prompt.tokens), output.tokens, ended)

    def complete(self, requests: list[Request]) -> Iterator[Finished]:
        encoded = {prompt: self.encode(prompt) for prompt in {request.prompt for request in requests}}
        prompts = [
            Prompt(place, encoded[request.prompt], self._sampling(request))
            for place, request in enumerate(requests)
        ]
        self.load()
        engines: Any = self._engines
        left = len(prompts)
        try:
            for replica, engine in enumerate(engines):
                engine.send(prompts[replica :: len(engines)])
            while left:
                ready: list[Any] = wait(engines)
                for engine in ready:
                    outputs = engine.receive()
                    left -= len(outputs)
                    yield [self._read(requests[out.place], prompts[out.place], out) for out in outputs]
        finally:
            if left:  # Their outputs would be taken for those of the next call.
                self._end_engines()
