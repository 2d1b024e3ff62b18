"""What every back end provides."""

import gc
import hashlib
import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from ...answers.reading import traces
from ..completion import Completion, Request, Server
from ..costs import Meter
from ..memory import MemoryPlan
from .model import Model

_LOADING = ("model", "revision", "quantize", "device", "arguments")  # Options that decide what is loaded.
Messages = list[dict[str, str]]


Finished = list[tuple[Request, Completion]]


def before_stop(text: str, stop: Sequence[str]) -> str:
    """Stop text inside a reasoning trace does not count."""
    if not stop:
        return text
    trace, reply = traces.split(text)
    if reply is None:
        return text
    for sign in stop:
        reply = reply.partition(sign)[0]
    return trace + reply


class Backend(Model, ABC):
    """The defaults suit a model whose tokenizer and memory are out of sight."""

    lm_eval_name: str
    continues = False  # can it go on from a cut-off response, or must it begin again
    rank, world = 0, 1  # among the processes of `accelerate launch`
    is_billed = False  # Whether it charges each request to its `meter` by itself.
    meter: Meter | None = None
    loaded_attributes: tuple[str, ...] = ()  # Those that hold the weights, once they are loaded.

    @property
    def name(self) -> str:
        """Whom the scores are credited to."""
        return self.options.model

    @property
    def revision(self) -> str | None:
        return self.options.revision

    @property
    def chat(self) -> bool:
        return self.options.chat is not False

    @property
    def chat_template(self) -> str | None:
        return None

    @property
    def quantized_as(self) -> str | None:
        """How the stored weights are quantized, if they are and that can be known."""
        return None

    def sampling_options(self) -> dict[str, Any]:
        """Those that are set, under lm-eval's names."""
        sampling = {
            "top_p": self.options.top_p if self.options.top_p < 1 else None,
            "top_k": self.options.top_k,
            "repetition_penalty": self.options.repetition_penalty,
        }
        return {name: value for name, value in sampling.items() if value is not None}

    def generation_options(self) -> dict[str, Any]:
        """As lm-eval's --gen_kwargs."""
        tokens = self.limit(None)
        return {"max_gen_toks": tokens, "temperature": self.options.temperature} | self.sampling_options()

    def further_fields(self) -> dict[str, Any]:
        """What else a request to a server holds."""
        return {}

    def server(self) -> Server | None:
        """None for a model that runs here."""
        return None

    def stop_text(self, request: Request) -> Sequence[str]:
        """It keeps a base model from inventing the next problem. A chat reply ends by itself."""
        return () if self.chat else request.stop

    def check(self) -> None:
        """Raise InputError if it cannot run on this machine."""
        return

    def plan(self) -> MemoryPlan | None:
        return None

    def load(self) -> None:
        """Get ready to generate. It is called before each batch, and the clock starts after it."""
        return

    def hand_over(self, successor: "Backend | None") -> None:
        """Pass what is loaded to a back end that would load the same, or else free it."""
        loaded = {name: vars(self).pop(name) for name in self.loaded_attributes if name in vars(self)}
        if successor and all(getattr(successor.options, n) == getattr(self.options, n) for n in _LOADING):
            vars(successor).update(loaded)
        elif loaded:
            loaded.clear()
            gc.collect()
            if torch := sys.modules.get("torch"):
                torch.cuda.empty_cache()

    def arguments(self) -> dict[str, Any]:
        """As lm-eval's --model_args."""
        return dict(self.options.arguments)

    def lm_eval_flags(self) -> list[str]:
        return []

    def render(self, messages: Messages) -> str:
        return json.dumps(messages, ensure_ascii=False)

    def batches(self, requests: list[Request]) -> list[list[Request]]:
        """The same requests must give the same batches, so that a resumed run repeats an unbroken one."""
        return [requests]

    def gather(self, finished: Finished) -> Finished:
        """What all processes have finished."""
        return finished

    @abstractmethod
    def complete(self, requests: list[Request]) -> Iterator[Finished]:
        """Responses, as they finish."""

    def seed_for(self, request: Request) -> int:
        content = json.dumps([self.options.seed, request.prompt, request.sample]).encode()
        return int.from_bytes(hashlib.sha256(content).digest()[:4]) >> 1


class Dummy(Backend):
    """lm-eval's dummy model, for trying a set-up."""

    lm_eval_name = "dummy"

    @property
    def chat(self) -> bool:
        return False

    def complete(self, requests: list[Request]) -> Iterator[Finished]:
        yield [(request, Completion("lol", "stop")) for request in requests]
