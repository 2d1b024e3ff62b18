"""vLLM, through lm-eval's VLLM: one engine, tensor parallel, or replicas on Ray."""

import os
from collections.abc import Iterator
from functools import cached_property
from importlib.metadata import version
from typing import Any

from ...util.errors import InputError
from .. import memory
from ..completion import Completion, Request
from .base import Finished, require
from .local import LocalBackend, first_line

_PROMPT_ALLOWANCE = 4096  # tokens of context beside the response, unless max_model_len is given
_UTILIZATION = 0.9
_WORKING_BYTES = 1.8 * memory.GB  # on each card
_REPLICA_BATCH = 4096  # requests a replica: lm-eval starts the replicas anew for each batch
_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # that max_lora_rank may be
_HF_ONLY = ("use_dora", "modules_to_save", "trainable_token_indices", "num_virtual_tokens")  # in an adapter
_ENVIRONMENT = {
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",  # we have looked for a GPU, after which a fork cannot use it
    "VLLM_LOGGING_LEVEL": "WARNING",
    "TQDM_DISABLE": "1",  # in the engine's processes, where not every bar has a switch
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}


class Vllm(LocalBackend):
    lm_eval_name = "vllm"
    extra = "vllm"
    adapter_argument = "lora_local_path"

    def _count(self, name: str) -> int:
        return int(self.options.arguments.get(f"{name}_parallel_size", 1))

    def check(self) -> None:
        require("vllm", "vllm")
        import torch

        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            raise InputError(
                "accelerate launch is for --backend hf. On vLLM use --model-args data_parallel_size=N."
            )
        if self._count("data") > 1:
            require("ray", "ray")
        if version("vllm").endswith("+cpu"):
            return
        cards = torch.accelerator.device_count()
        if not cards:
            raise InputError(
                "vLLM needs a GPU, and none was found. Use --backend hf, or --base-url for a server."
            )
        if self._count("tensor") > cards and self._count("data") == 1:
            raise InputError(
                f"tensor_parallel_size is {self._count('tensor')}, but there are {cards} GPUs. Lower it."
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
        wanted = (
            _PROMPT_ALLOWANCE + (self.options.max_tokens or self.default_tokens) + self.options.extra_tokens
        )
        wanted = min(wanted, self.longest_context or wanted)
        # Prompts are checked before vLLM starts, so its "auto" is settled here.
        if self.options.arguments.get("max_model_len") in ("auto", -1) and (plan := self.plan_for(wanted)):
            return min(wanted, plan.cached_tokens or wanted)
        return wanted

    def arguments(self) -> dict[str, Any]:
        given = {name: value for name, value in super().arguments().items() if name != "max_length"}
        defaults = {
            "gpu_memory_utilization": _UTILIZATION,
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

        if self.options.memory_gb:
            return f"{self.options.memory_gb:g} GB card", self.options.memory_gb * memory.GIB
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
        (device, each), given = self._card, self.options.arguments
        cards = self._count("tensor") * self._count("pipeline")
        offloaded = cards * given.get("cpu_offload_gb", 0) * memory.GIB
        return memory.MemoryPlan(
            f"{cards} x {device}",
            cards * each,
            cards * each * given.get("gpu_memory_utilization", _UTILIZATION),
            max(0, self._weight_bytes - offloaded),
            cards * _WORKING_BYTES,
            round(self._cached_value_bytes() * memory.token_values(self.config, sequence, latent=True)),
            sequence,
            "Take a 4-bit AWQ or GPTQ build of the model; or in --model-args set max_model_len=auto or "
            "kv_cache_dtype=fp8, or raise gpu_memory_utilization or tensor_parallel_size.",
        )

    def plan(self) -> memory.MemoryPlan | None:
        return self.plan_for(self.context) if self._card else None

    @cached_property
    def lm(self) -> Any:
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        from lm_eval.models.vllm_causallms import VLLM

        arguments = {"use_tqdm_on_load": False} | self.loader_arguments()
        if self.parts.adapter:
            arguments["lora_local_path"] = self.parts.adapter.folder()
        try:
            lm = VLLM(batch_size="auto", **arguments)
        except TypeError as error:
            raise InputError(f"vLLM does not take these --model-args: {error}") from None
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"vLLM did not start: {' '.join(str(error).split())[:400]} If memory is short, lower "
                "max_model_len or gpu_memory_utilization in --model-args."
            ) from None
        if self.parts.adapter and self._count("data") == 1:
            self._require_effect(lm)
        return lm

    def _require_effect(self, lm: Any) -> None:
        """vLLM skips an adapter's weights where it names the layers otherwise, and runs the base model."""
        from vllm import SamplingParams

        prompts = [{"prompt_token_ids": self.encode("One")}]  # too short for the prefix cache
        parameters = [SamplingParams(temperature=0, max_tokens=4, logprobs=0, detokenize=False)]
        base, adapted = (
            lm.model.generate(prompts, parameters, lora_request=lora, use_tqdm=False)[0].outputs[0]
            for lora in (None, lm.lora_request)
        )
        if base.cumulative_logprob == adapted.cumulative_logprob:
            raise InputError(
                f"On vLLM the adapter {self.name} changes nothing: it is untrained, or vLLM has other names "
                "for its layers. Use --backend hf, or merge it into its base model."
            )

    def batches(self, requests: list[Request]) -> list[list[Request]]:
        # In order of text, so that prompts with one prefix meet it in the cache.
        ordered = sorted(requests)
        size = _REPLICA_BATCH * self._count("data") if self._count("data") > 1 else len(ordered)
        return [ordered[at : at + size] for at in range(0, len(ordered), size or 1)]

    def _parameters(self, request: Request) -> Any:
        """A request for each sample, since with n above 1 vLLM holds them all until the last has ended."""
        from vllm import SamplingParams

        stop = self.live_stop(request)
        return SamplingParams(
            temperature=self.options.temperature,
            top_p=self.options.top_p,
            top_k=self.options.top_k or 0,
            repetition_penalty=self.options.repetition_penalty or 1.0,
            seed=self.seed_for(request._replace(sample=0)) + request.sample,  # as vLLM seeds n samples
            max_tokens=request.max_tokens,
            stop=stop,
            detokenize=bool(stop),
        )

    def _read(self, request: Request, output: Any) -> tuple[Request, Completion]:
        (sequence,) = output.outputs
        if sequence.finish_reason not in ("stop", "length"):
            return request, Completion(f"vLLM ended it with {sequence.finish_reason!r}", "failed")
        ended = sequence.finish_reason == "stop"
        return request, self.completion(
            request, len(output.prompt_token_ids), list(sequence.token_ids), ended
        )

    def _step(self, queued: dict[str, Request]) -> Finished:
        from vllm.v1.engine.exceptions import EngineDeadError

        try:
            outputs = self.lm.model.llm_engine.step()
        except EngineDeadError as error:
            raise InputError(
                f"vLLM stopped: {first_line(error)} Run the same command again to go on."
            ) from None
        return [self._read(queued.pop(output.request_id), output) for output in outputs if output.finished]

    def complete(self, requests: list[Request]) -> Iterator[Finished]:
        encoded = {prompt: self.encode(prompt) for prompt in {request.prompt for request in requests}}
        prompts = [encoded[request.prompt] for request in requests]
        lm = self.lm
        parameters = [self._parameters(request) for request in requests]
        if self._count("data") > 1:
            outputs = list(reversed(lm._model_generate(prompts, generate=True, sampling_params=parameters)))
            for request in requests:
                yield [self._read(request, outputs.pop())]
            return
        # Everything is queued at once and taken as it finishes, so the GPU never waits for a batch to end.
        tokens = [{"prompt_token_ids": prompt} for prompt in prompts]
        names = lm.model.enqueue(tokens, parameters, lora_request=lm.lora_request, use_tqdm=False)
        # The ids that are handed back have a random suffix, which the outputs lack.
        queued = {name.partition("-")[0]: request for name, request in zip(names, requests, strict=True)}
        while lm.model.llm_engine.has_unfinished_requests():
            if finished := self._step(queued):
                yield finished
                del finished
