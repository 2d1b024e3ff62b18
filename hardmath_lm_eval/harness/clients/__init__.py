"""lm-eval's model classes: what each knows, and how it is kept from dropping a part of a response."""

from collections.abc import Mapping
from typing import Any

from lm_eval.api.model import CachingLM

from ...models.options import ModelOptions
from .base import Client
from .local import Transformers, Vllm


def client_for(lm: Any, options: ModelOptions, metadata: Mapping[str, Any] | None) -> Client:
    """By the names of its classes, since importing those would need torch or vLLM."""
    lm = lm.lm if isinstance(lm, CachingLM) else lm
    names = {kind.__name__ for kind in type(lm).__mro__}
    client: type[Client] = Transformers if "HFLM" in names else Vllm if "VLLM" in names else Client
    if "LocalCompletionsAPI" in names and str(lm.base_url).rstrip("/").endswith("/completions"):
        from .servers import ChatServer, CompletionServer  # The `openai` client is slow to import.

        client = ChatServer if "LocalChatCompletion" in names else CompletionServer
    return client(options, lm, metadata or {})
