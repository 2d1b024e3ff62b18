"""The ways to ask a server for a reply. Each is given a request's fields as /chat/completions names them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from ...util.errors import InputError
from . import replies
from .connection import Connection, only_event
from .replies import Refusal, Reply

Fields = dict[str, Any]
Endpoint = Callable[[Fields, float], Reply]  # The number is the time-out in seconds.
_CONTEXT_STEP = 4096  # Ollama loads the model again whenever the context changes.


def completions(connection: Connection, fields: Fields, timeout: float) -> Reply:
    if not fields.get("stream"):
        fields = {name: value for name, value in fields.items() if name != "stream_options"}
    path = "/chat/completions" if "messages" in fields else "/completions"
    return connection.ask(connection.base_url + path, fields, timeout, replies.read_completion)


def responses(connection: Connection, fields: Fields, timeout: float) -> Reply:
    body = {"store": False, **fields}
    body.pop("stream_options", None)
    body["input"] = body.pop("messages")
    for name in ("max_tokens", "max_completion_tokens"):
        if name in body:
            body["max_output_tokens"] = body.pop(name)
    if "reasoning_effort" in body:
        body["reasoning"] = {"effort": body.pop("reasoning_effort")}
    return connection.ask(f"{connection.base_url}/responses", body, timeout, replies.read_response)


class Ollama:
    """Its own API, which takes the context and every sampling setting."""

    def __init__(self, connection: Connection, model: str) -> None:
        self.connection, self.model = connection, model
        self.url = connection.base_url.removesuffix("/v1") + "/api"

    @cached_property
    def _longest_context(self) -> int | None:
        try:
            shown = self.connection.ask(f"{self.url}/show", {"model": self.model}, 60, only_event)
        except Refusal as refusal:
            if refusal.retry:
                raise
            raise self._out_of_reach() from None
        facts = shown.get("model_info") or {}
        lengths = (length for name, length in facts.items() if name.split(".")[1:] == ["context_length"])
        return replies.count(next(lengths, None))

    def _out_of_reach(self) -> InputError:
        return InputError(
            f"This server is Ollama, but {self.url} does not answer, and its /v1 would silently cut long "
            "prompts. Give Ollama's own address as --base-url."
        )

    def __call__(self, fields: Fields, timeout: float) -> Reply:
        options = {"presence_penalty": 0, "frequency_penalty": 0, **fields}
        body: Fields = {
            name: options.pop(name) for name in ("model", "messages", "prompt") if name in options
        }
        for name in ("stream", "stream_options", "repetition_penalty", "skip_special_tokens"):
            options.pop(name, None)
        if effort := options.pop("reasoning_effort", None):
            body["think"] = effort != "none" and effort
        if "enable_thinking" in (switches := options.pop("chat_template_kwargs", {})):
            body["think"] = switches["enable_thinking"]
        options["num_predict"] = options.pop("max_tokens", -1)
        prompt_bytes = len(str(body).encode())  # A prompt has no more tokens than bytes.
        needed = max(options["num_predict"], 0) + _CONTEXT_STEP * (1 + prompt_bytes // _CONTEXT_STEP)
        context = options.get("num_ctx") or needed
        options["num_ctx"] = context = min(context, self._longest_context or context)
        body |= {"options": options, "stream": False, "shift": False, "truncate": False}
        path, raw = ("chat", {}) if "messages" in body else ("generate", {"raw": True})
        try:
            reply = self.connection.ask(f"{self.url}/{path}", body | raw, timeout, replies.read_ollama)
        except Refusal as refusal:
            raise self._out_of_reach() if refusal.status == 404 else refusal from None
        if (reply.prompt_tokens or 0) + (reply.completion_tokens or 0) > context + 1:
            raise InputError(
                f"Ollama went past its context of {context:,} tokens, and so dropped the problem. Upgrade "
                "it to 0.12.6 or later, or lower --max-tokens in a new --output."
            )
        return reply
