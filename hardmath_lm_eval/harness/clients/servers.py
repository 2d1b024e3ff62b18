"""lm-eval's `local-completions` and `local-chat-completions`, and OpenAI's, which build on them."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any
from unittest.mock import patch

import requests
from aiohttp import ClientError

from ...answers.reading.traces import END_THINK, THINK
from ...util.errors import InputError
from .base import Client, Reply, WithTokenizer

_LM_EVAL_CONTEXT = 2048  # lm-eval assumes this of every server.
_TEMPLATE_TOKENS = 512  # These are allowed for a chat template that is out of sight.


def _reply(choice: Mapping[str, Any]) -> Reply:
    message = choice.get("message") or {"content": choice.get("text")}
    text, is_cut = message.get("content") or "", choice.get("finish_reason") == "length"
    if trace := message.get("reasoning_content") or message.get("reasoning"):
        text = THINK + trace + (THINK if is_cut and not text else END_THINK + text)
    return Reply.of(text, "length" if is_cut else "stop")


def _replies(outputs: Any, **_: Any) -> list[Reply]:
    bodies = outputs if isinstance(outputs, list) else [outputs]
    return [
        _reply(choice)
        for body in bodies
        for choice in sorted(body.get("choices") or [{}], key=lambda choice: choice.get("index", 0))
    ]


class _Server(Client):
    is_server = True

    @cached_property
    def context(self) -> int | None:
        """The one that the user gave, or else the one that the server lists."""
        if (given := self.lm.max_length + 1) != _LM_EVAL_CONTEXT or "max_length" in self.metadata:
            return int(given)
        listing = self.lm.base_url.removesuffix("/completions").removesuffix("/chat") + "/models"
        with suppress(requests.RequestException, ValueError, LookupError, TypeError):
            reply = requests.get(
                listing, headers=self.lm.header, verify=self.lm.verify_certificate, timeout=10
            )
            return {card["id"]: card.get("max_model_len") for card in reply.json()["data"]}[self.lm.model]
        return None

    def sampling(self, number: int) -> dict[str, Any]:
        """lm-eval would send one seed for all, and a server would apply the model's own top-p."""
        return {"seed": self.lm._seed + number, "top_p": 1.0}

    @contextmanager
    def keeping_all(self) -> Iterator[None]:
        try:
            with patch.multiple(self.lm, max_length=sys.maxsize, parse_generations=_replies):
                yield
        except (requests.RequestException, ClientError, TimeoutError) as error:
            raise InputError(
                f"The server failed ({type(error).__name__}). If its context is short, add max_length=N to "
                "--model_args. If it is slow, add timeout=SECONDS. `hardmath run` keeps what has arrived."
            ) from None


class ChatServer(_Server):
    def check(self, chat: bool) -> None:
        if not chat:
            raise InputError("This model takes a chat. Add --apply_chat_template.")

    def room(self, prompt: Any) -> int | None:
        """At least so much is left, since a token is at least a byte."""
        return self.context and self.context - len(prompt.prompt.encode()) - _TEMPLATE_TOKENS


class CompletionServer(_Server, WithTokenizer):
    def check(self, chat: bool) -> None:
        if chat and not (self.lm.tokenizer_backend == "huggingface" and self.lm.tokenized_requests):
            raise InputError(
                "This model cannot apply a chat template as it is. Add tokenizer_backend=huggingface to "
                "--model_args, or use --model local-chat-completions."
            )

    def room(self, prompt: Any) -> int | None:
        length = len(self.lm.tok_encode(prompt) if self.lm.tokenizer_backend else prompt.encode())
        return self.context and self.context - length

    def decoding(self) -> dict[str, Any]:
        added = getattr(self.lm.tokenizer, "added_tokens_decoder", {}).values()
        has_special_marker = any(token.special and self.is_marker(token.content) for token in added)
        return {"skip_special_tokens": False} if has_special_marker else {}
