"""lm-eval's model classes: what each knows, and how it is kept from dropping a part of a response."""

from collections.abc import Mapping
from typing import Any

from lm_eval.api.model import CachingLM

from ...models.options import ModelOptions
from .base import Client
from .local import Transformers, Vllm


def _bare(lm: Any) -> Any:
    return lm.lm if isinstance(lm, CachingLM) else lm


def client_class(lm: Any) -> type[Client]:
    """By the names of its classes, since importing those would need torch or vLLM."""
    names = {kind.__name__ for kind in type(_bare(lm)).__mro__}
    if "LocalCompletionsAPI" in names and str(_bare(lm).base_url).rstrip("/").endswith("/completions"):
        from .servers import ChatServer, CompletionServer  # The `openai` client is slow to import.

        return ChatServer if "LocalChatCompletion" in names else CompletionServer
    return Transformers if "HFLM" in names else Vllm if "VLLM" in names else Client


def client_for(lm: Any, options: ModelOptions, metadata: Mapping[str, Any] | None) -> Client:
    return client_class(lm)(options, _bare(lm), metadata or {})
