"""lm-eval's model classes: what each knows, and how it is kept from dropping a part of a response."""

from collections.abc import Mapping
from typing import Any

from lm_eval.api.model import CachingLM

from .base import Client
from .local import Transformers, Vllm
from .servers import ChatServer, CompletionServer

# By name, since importing lm-eval's classes would need torch or vLLM.
_CLIENTS: dict[str, type[Client]] = {
    "HFLM": Transformers,
    "VLLM": Vllm,
    "LocalChatCompletion": ChatServer,
    "LocalCompletionsAPI": CompletionServer,
}


def client_for(lm: Any, metadata: Mapping[str, Any] | None) -> Client:
    lm = lm.lm if isinstance(lm, CachingLM) else lm
    names = [kind.__name__ for kind in type(lm).__mro__]
    return next((_CLIENTS[name] for name in names if name in _CLIENTS), Client)(lm, metadata or {})
