"""Models that a Python program already holds: a loaded transformers model, or a function."""

import asyncio
import copy
import inspect
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any

from ...util.errors import InputError
from ...util.parallel import batches
from ..completion import Completion, Request
from ..options import ModelOptions
from .base import Backend, Finished
from .checkpoints import Parts, Source
from .hf import Transformers

_JOURNALLED_AT_ONCE = 1000


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """On a thread, since a notebook's own loop is busy with the call. It lasts, since clients keep to one."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _awaited(coroutine: Any) -> Any:
    future = asyncio.run_coroutine_threadsafe(coroutine, _event_loop())
    try:
        return future.result()
    finally:
        future.cancel()  # Ctrl-C must end its requests too.


class Function(Backend):
    """It is given the prompts as text, so any chat template and all sampling are its own."""

    lm_eval_name = "function"
    can_learn_limit = False

    def __init__(self, options: ModelOptions, respond: Callable[[list[str]], Any]) -> None:
        super().__init__(options)
        self.respond = respond

    @property
    def chat(self) -> bool:
        return False

    def batches(self, requests: list[Request]) -> list[list[Request]]:
        size = self.options.batch_size or len(requests)
        return [requests[at : at + size] for at in range(0, len(requests), size)]

    def complete(self, requests: list[Request]) -> Iterator[Finished]:
        texts = self.respond([request.prompt for request in requests])
        texts = _awaited(texts) if inspect.iscoroutine(texts) else texts
        if (
            not isinstance(texts, list | tuple)
            or len(texts) != len(requests)
            or not all(isinstance(text, str) for text in texts)
        ):
            raise InputError(
                f"The function must return a list with a text for each of its {len(requests)} prompts. "
                f"It returned {texts!r:.80}."
            )
        finished = (
            (request, Completion(text, "stop")) for request, text in zip(requests, texts, strict=True)
        )
        yield from batches(finished, _JOURNALLED_AT_ONCE)


@contextmanager
def in_eval_mode(model: Any) -> Iterator[None]:
    """Afterwards each module has its own mode back, since some may have been frozen apart."""
    modes = [(module, module.training) for module in model.modules()]
    try:
        model.eval()
        yield
    finally:
        for module, mode in modes:
            module.training = mode


@contextmanager
def random_state_kept() -> Iterator[None]:
    """The GPU's generators need no keeping: our sampler draws from seeds of its own."""
    import numpy
    import torch

    states = random.getstate(), numpy.random.get_state(), torch.get_rng_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        numpy.random.set_state(states[1])
        torch.set_rng_state(states[2])


def _is_sharded(model: Any) -> bool:
    """By FSDP, in either version, or by DeepSpeed's ZeRO-3."""
    return any(
        hasattr(weight, "ds_id") or hasattr(weight, "device_mesh") or hasattr(weight, "_fsdp_flattened")
        for weight in model.parameters()
    ) or any(hasattr(module, "_fsdp_wrapped_module") for module in model.modules())


def unwrapped(model: Any) -> Any:
    """Without the wrappers of DDP and torch.compile. Raises InputError for a model that cannot write."""
    if _is_sharded(model):
        raise InputError(
            "The model's weights are sharded over processes, so none can generate alone. "
            "Save checkpoints, and evaluate them with `hardmath run`."
        )
    while (inner := model._modules.get("module") or model._modules.get("_orig_mod")) is not None:
        model = inner
    if not hasattr(model, "generate") or model.config.is_encoder_decoder:
        raise InputError(
            f"A {type(model).__name__} is not a causal language model. Use AutoModelForCausalLM."
        )
    return model


class Loaded(Transformers):
    """The hf back end on a model that stays where and as it is. Only a copy of its tokenizer is used."""

    def __init__(self, options: ModelOptions, model: Any, tokenizer: Any, processes: Any = None) -> None:
        """`processes` is accelerate's state, if each of its processes holds the model and takes a share."""
        super().__init__(options)
        self.model, self._given_tokenizer = model, getattr(tokenizer, "tokenizer", tokenizer)  # a processor's
        adapter = getattr(model, "active_peft_config", None)
        self.parts = Parts(Source(options.model), None, adapter.to_dict() if adapter else {})
        self.config, self.device, self.revision = model.config, str(model.device), None
        self.processes = processes
        self._unplannable = True  # training has taken an unknown share of the memory

    def check(self) -> None:
        if self.processes:
            self.rank, self.world = self.processes.process_index, self.processes.num_processes

    def arguments(self) -> dict[str, Any]:
        dtype = str(self.model.dtype).removeprefix("torch.")
        return {"pretrained": self.options.model, "dtype": dtype, **self.options.arguments}

    @cached_property
    def tokenizer(self) -> Any:
        given: Any = self._given_tokenizer or self.model.name_or_path
        if not given:
            raise InputError("The model does not say where it came from. Give its tokenizer as tokenizer=.")
        if type(given).__name__ == "MistralCommonBackend":  # It reads no prompt as text.
            given = given.name_or_path
        own = self._load_tokenizer(Source(given)) if isinstance(given, str) else copy.deepcopy(given)
        if len(own) <= len(own.all_special_ids):  # as transformers builds from a folder without one
            raise InputError(f"{given} has no tokenizer files. Give the model's tokenizer as tokenizer=.")
        if own.pad_token_id is None:
            own.pad_token_id = own.eos_token_id or 0  # it is masked
        return own

    @cached_property
    def lm(self) -> Any:
        """In place of lm-eval's HFLM, which would tie the model's weights and set its mode for good."""
        return SimpleNamespace(model=self.model, tokenizer=self.tokenizer, device=self.model.device)

    def _generate(self, requests: list[Request]) -> Finished:
        with in_eval_mode(self.model):
            return super()._generate(requests)
