"""transformers, through lm-eval's HFLM: a GPU, Apple silicon or the CPU, in one process or several."""

import atexit
import gc
import os
from collections.abc import Iterator
from datetime import timedelta
from functools import cached_property
from itertools import groupby
from typing import Any

from ...util.errors import InputError
from ...util.extras import require
from ...util.log import logger
from .. import memory
from ..completion import Completion, Request
from . import decoding, weights
from .base import Finished
from .local import LocalBackend, first_line

_LARGEST_BATCH = {"cpu": 8, "mps": 8, "cuda": 64}
_PROMPT_ALLOWANCE = 1024  # tokens, in a plan made before the prompts are known
_WORKING_BYTES = 1.5 * memory.GB
_UNPLANNED_BATCH = 8


def _is_out_of_memory(error: RuntimeError) -> bool:
    """By its words, since only CUDA's allocator has a class for it: cuBLAS, MPS and the CPU's have none."""
    signs = ("out of memory", "CUBLAS_STATUS_ALLOC_FAILED", "DefaultCPUAllocator")
    return any(sign in str(error) for sign in signs)


class Transformers(LocalBackend):
    lm_eval_name = "hf"
    extra = "hf"
    adapter_argument = "peft"
    loaded_attributes = ("lm",)
    _fitting: int | None = None  # sequences at once, after memory has run out

    def check(self) -> None:
        require("hf", "torch", "transformers", "accelerate")
        import torch

        if self.options.quantize:
            require("nf4", "bitsandbytes")
        kind = self.device.partition(":")[0]
        if not {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.mps.is_available()}.get(kind):
            raise InputError(
                f"This machine has no device {self.device!r}. Drop --device, or use --device cpu."
            )
        if self.processes:
            self.rank, self.world = self.processes.process_index, self.processes.num_processes

    @cached_property
    def processes(self) -> Any:
        if int(os.environ.get("WORLD_SIZE", "1")) == 1:
            return None
        from accelerate import PartialState

        # One process may wait long for another's last batch.
        state = PartialState(cpu=self.device == "cpu", timeout=timedelta(days=30))
        if self.device == "cpu":
            # gloo's threads can abort Python's shutdown, and with it the other processes.
            atexit.register(state.destroy_process_group)
        return state

    @cached_property
    def device(self) -> str:
        require("hf", "torch")
        import torch

        best = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
        return self.options.device or best

    def _load_config(self) -> Any:
        from transformers import MODEL_FOR_CAUSAL_LM_MAPPING

        config = super()._load_config()
        if not (type(config) in MODEL_FOR_CAUSAL_LM_MAPPING or self.trusts_code or config.is_encoder_decoder):
            raise InputError(
                f"{self.options.model} is a {config.model_type}, which transformers does not load as a "
                "causal language model. Name one, or try --backend vllm."
            )
        return config

    @property
    def _dtype(self) -> str:
        return str(self.options.arguments.get("dtype", "float32" if self.device == "cpu" else "auto"))

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"dtype": self._dtype}

    def lm_eval_flags(self) -> list[str]:
        return ["--device", self.device, "--batch_size", str(self.batch_size)]

    def _total_bytes(self) -> tuple[str, float]:
        import psutil
        import torch

        if self.options.memory_gb:
            return f"a device with {self.options.memory_gb:g} GB", self.options.memory_gb * memory.GIB
        if not self.device.startswith("cuda") or not torch.cuda.is_available():
            total, card = psutil.virtual_memory().total, (self.preset_gb or 0) * memory.GIB
            if 0 < card < total and self.device == "cpu" and not self.options.device:
                return f"a {self.preset_gb:g} GB card", card
            return "main memory", total
        cards = torch.cuda.device_count() if self.options.arguments.get("parallelize") else 1
        gpu = torch.cuda.get_device_properties(self.device)
        return f"{cards} x {gpu.name}", cards * gpu.total_memory

    @cached_property
    def _weight_bytes(self) -> float:
        quantization = memory.NF4 if self.options.quantize else None
        return memory.weight_bytes(self.config, self._dtype, quantization, self.trusts_code)

    def _plan(self, sequence: int) -> memory.MemoryPlan:
        device, total = self._total_bytes()
        size = memory.value_bytes(self.config, self._dtype)
        advice = "Lower --max-tokens, or take a smaller model"
        return memory.MemoryPlan(
            device,
            total,
            0.9 * total,
            self._weight_bytes,
            _WORKING_BYTES,
            round(size * memory.token_values(self.config, sequence)),
            sequence,
            f"{advice}." if self.options.quantize else f"{advice}, or add --quantize nf4.",
        )

    def plan(self) -> memory.MemoryPlan | None:
        wanted = _PROMPT_ALLOWANCE + self.response_tokens
        return self.plan_for(min(wanted, self.context or wanted))

    def load(self) -> None:
        _ = self.lm

    @property
    def batch_size(self) -> int:
        if self.options.batch_size:
            return self.options.batch_size
        plan, largest = self.plan(), _LARGEST_BATCH.get(self.device.partition(":")[0], 8)
        # Half of what the cache could hold, since transformers copies the cache as it grows.
        return max(1, min(largest, plan.sequences // 2)) if plan else _UNPLANNED_BATCH

    def batches(self, requests: list[Request]) -> list[list[Request]]:
        ordered = sorted(requests, key=lambda r: (r.max_tokens, r.stop, -len(r.prompt), r.prompt, r.sample))
        groups = [list(group) for _, group in groupby(ordered, key=lambda r: (r.max_tokens, r.stop))]
        size = self.batch_size
        return [group[at : at + size] for group in groups for at in range(0, len(group), size)]

    def gather(self, finished: Finished) -> Finished:
        if not self.processes:
            return finished
        from accelerate.utils import gather_object

        return list(gather_object(finished))

    @cached_property
    def lm(self) -> Any:
        from lm_eval.models.huggingface import HFLM
        from safetensors import SafetensorError

        class Loader(HFLM):  # type: ignore[misc]
            AUTO_MODEL_CLASS = weights.WholeModel

        arguments = self.loader_arguments() | {"tokenizer": self.tokenizer}
        arguments.pop("peft", None)  # HFLM would ignore it for NF4, and shrink a padded vocabulary for it
        try:
            if self.options.quantize:
                arguments["pretrained"] = self._quantized(arguments)
            lm = Loader(device=self.device, **arguments)
        except TypeError as error:
            raise InputError(f"transformers does not take these --model-args: {error}") from None
        except SafetensorError as error:
            raise InputError(
                f"A weights file of {self.parts.weights.name} is damaged or still being written: "
                f"{first_line(error)}. Wait, or save it again."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot load the weights of {self.parts.weights.name}: {first_line(error)} "
                "Check the network, or merge a sharded training checkpoint first."
            ) from None
        except RuntimeError as error:
            if not _is_out_of_memory(error):
                raise
            raise InputError(
                f"The weights do not fit on {self.device}. Free its memory, take a smaller model, or use "
                "--quantize nf4."
            ) from None
        if self.parts.adapter:
            lm._model = self._adapted(lm.model, self.parts.adapter.folder())
        return lm

    def _quantized(self, arguments: dict[str, Any]) -> Any:
        """HFLM's own load_in_4bit fails under transformers 5, so the model is loaded here."""
        import torch
        from transformers import BitsAndBytesConfig

        if arguments.get("delta"):
            raise InputError("--quantize nf4 does not apply delta weights. Add them to the model first.")
        own = torch.bfloat16 if "bfloat16" in str(getattr(self.config, "dtype", None)) else torch.float16
        dtype = getattr(torch, self._dtype, None) or own
        nf4 = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype)
        device = str(self.processes.device) if self.processes else self.device
        return weights.WholeModel.from_pretrained(
            self.parts.weights.name,
            revision=self.parts.weights.revision,
            quantization_config=nf4,
            dtype=dtype,
            device_map="auto" if arguments.pop("parallelize", False) else {"": device},
            trust_remote_code=self.trusts_code,
        )

    def _adapted(self, model: Any, folder: str) -> Any:
        require("hf", "peft")
        from safetensors import SafetensorError

        try:
            return weights.adapted(model, folder, len(self.tokenizer))
        except (ValueError, RuntimeError, OSError, UserWarning, SafetensorError) as error:
            raise InputError(
                f"Cannot put the adapter {self.name} on {self.parts.weights.name}: {first_line(error)} "
                "Check that it is whole, and was trained on this model."
            ) from None

    def complete(self, requests: list[Request]) -> Iterator[Finished]:
        import torch

        while requests:
            batch = requests[: self._fitting]
            try:
                yield self._generate(batch)
            except RuntimeError as error:
                if not _is_out_of_memory(error):
                    raise
            else:
                requests = requests[len(batch) :]
                continue
            gc.collect()  # only here, since the error held on to the tensors
            torch.cuda.empty_cache()
            if len(batch) > 1:
                self._fitting = len(batch) // 2
                logger.warning(
                    f"Out of memory with {len(batch)} sequences at once. Going on with {self._fitting}."
                )
            else:
                cause = "out of memory for one sequence (free the device's memory, or lower --max-tokens)"
                yield [(batch[0], Completion(cause, "failed"))]
                requests = requests[1:]

    def _processors(self, requests: list[Request], mask: Any) -> list[Any]:
        """In vLLM's order."""
        processors: list[Any] = (
            [decoding.refuse_overflow] if str(self.lm.model.dtype) == "torch.float16" else []
        )
        if penalty := self.options.repetition_penalty:
            processors.append(decoding.RepetitionPenalty(penalty, mask))
        if self.options.temperature:
            seeds = [self.seed_for(request) for request in requests]
            processors.append(decoding.SeededSampler(self.options, seeds, mask.device))
        return processors

    def _generate(self, requests: list[Request]) -> Finished:
        import torch

        lm, first = self.lm, requests[0]
        prompts = [self.encode(request.prompt) for request in requests]
        width = max(map(len, prompts))
        pad = lm.tokenizer.pad_token_id
        ids = torch.tensor([[pad] * (width - len(p)) + p for p in prompts], device=lm.device)
        mask = torch.tensor([[0] * (width - len(p)) + [1] * len(p) for p in prompts], device=lm.device)
        watcher = decoding.StopWatcher(self.tokenizer, self.live_stop(first), width)
        with torch.inference_mode(), decoding.without_own_settings(lm.model, self.tokenizer) as ends:
            output = lm.model.generate(
                input_ids=ids,
                attention_mask=mask,
                max_new_tokens=first.max_tokens,
                do_sample=False,  # the sampler below adds the randomness, a stream for each row
                logits_processor=self._processors(requests, mask),
                stopping_criteria=[watcher],
                eos_token_id=sorted(ends),
                pad_token_id=pad,
                use_cache=True,
                **self._shared_prefill(prompts, ids, mask),
            )
        finished = []
        for row, tokens in enumerate(output[:, width:].tolist()):
            tokens = tokens[: watcher.lengths.get(row)]
            end = next((place + 1 for place, token in enumerate(tokens) if token in ends), None)
            finished.append(
                (requests[row], self.completion(requests[row], len(prompts[row]), tokens[:end], bool(end)))
            )
        return finished

    def _shared_prefill(self, prompts: list[list[int]], ids: Any, mask: Any) -> dict[str, Any]:
        """Read each distinct prompt once, and hand copies of its cache to its samples."""
        firsts = [prompts.index(prompt) for prompt in prompts]
        distinct = sorted(set(firsts))
        # With a learnt prompt, PEFT adds to the cache itself.
        learns_prompt = self.parts.adapter_config.get("num_virtual_tokens")
        if len(distinct) == len(prompts) or ids.shape[1] < 2 or learns_prompt:
            return {}
        ids, mask = ids[distinct, :-1], mask[distinct, :-1]
        positions = (mask.cumsum(1) - 1).clamp(min=0)
        output = self.lm.model(
            input_ids=ids, attention_mask=mask, position_ids=positions, use_cache=True, logits_to_keep=1
        )
        output.cache.reorder_cache(ids.new_tensor([distinct.index(first) for first in firsts]))
        return {"cache": output.cache}
