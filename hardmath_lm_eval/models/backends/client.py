"""One request to a server, changed until the server takes it: the endpoint, the fields and the limit."""

import json
import math
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple

from ...util.errors import InputError
from ...util.redaction import excerpt
from ..costs import TEMPLATE_TOKENS, Meter, Tokens, most_tokens
from . import endpoints, providers, replies
from .connection import Connection, only_event
from .endpoints import Endpoint, Fields
from .replies import Failure, IsOllama, Refusal, Reply

_FEWEST_TOKENS = 16  # that /responses takes


class Answered(NamedTuple):
    reply: Reply
    max_tokens: int | None  # that the server took
    refused: tuple[str, ...]  # the sampling settings that it did not


class Client:
    """A refused field is not sent again. The `chosen` fields are the user's, and are never changed."""

    def __init__(
        self, connection: Connection, model: str, chosen: Collection[str], secrets: Collection[str]
    ) -> None:
        self.connection, self.model, self.chosen = connection, model, chosen
        self.meter: Meter | None = None
        self._secrets = [connection.key, *secrets]
        self._completions = partial(endpoints.completions, connection)
        self._ollama = endpoints.Ollama(connection, model)
        self._endpoint: Endpoint = self._completions
        self._refused: frozenset[str] = frozenset()

    @cached_property
    def card(self) -> dict[str, Any]:
        """The model's entry in /models; empty where there is none."""
        with suppress(Failure, LookupError, TypeError):
            for card in self.connection.ask(f"{self.connection.base_url}/models", None, 10, only_event)[
                "data"
            ]:
                if card["id"] == self.model:
                    return dict(card)
        return {}

    def answer(self, fields: Fields, timeout: float, may_lower_limit: bool) -> Answered:
        """Raises InputError where every request would meet the same, and otherwise Failure."""
        try:
            return self._fitted(fields, timeout) if may_lower_limit else self._adapted(fields, timeout)
        except Refusal as refusal:
            raise self._explained(refusal) from None

    def _fitted(self, fields: Fields, timeout: float) -> Answered:
        """With as many of the wanted tokens as the server allows. A refusal costs nothing."""
        try:
            return self._adapted(fields, timeout)
        except Refusal as refusal:
            if refusal.retry or not providers.is_too_long(refusal.complaint):
                raise
            latest = refusal
        bounds = providers.bounds_in(latest.complaint) | {replies.count(self.card.get("max_model_len")) or 0}
        counted = self._adapted(fields | {"max_tokens": _FEWEST_TOKENS}, timeout).reply.prompt_tokens
        at_most = len(json.dumps(fields.get("messages") or fields["prompt"])) + TEMPLATE_TOKENS
        for limit in providers.limits_within(bounds, {counted or at_most, at_most}, fields["max_tokens"]):
            try:
                return self._adapted(fields | {"max_tokens": limit}, timeout)
            except Refusal as refusal:
                if refusal.retry:
                    raise
                latest = refusal
        raise latest

    def _adapted(self, fields: Fields, timeout: float) -> Answered:
        """A change is kept for later requests only when it has led to a reply."""
        endpoint, refused, not_for_chat = self._endpoint, self._refused, None
        while True:
            sent = providers.without(fields, refused)
            try:
                reply = self._paid_for(endpoint, sent, timeout)
            except IsOllama:
                self._endpoint = endpoint = self._ollama
            except Refusal as refusal:
                if refusal.status not in (400, 404, 405, 422, 501):
                    raise
                is_missing = refusal.status == 404 or providers.is_not_for_chat(refusal.complaint)
                if is_missing and endpoint is self._completions and "messages" in fields:
                    endpoint, not_for_chat = partial(endpoints.responses, self.connection), refusal
                elif refusal.status == 404:
                    raise not_for_chat or refusal from None
                else:
                    refused |= {self._field_to_drop(refusal, sent)}
            else:
                self._refused |= refused
                if not_for_chat:
                    self._endpoint = endpoint
                return Answered(reply, fields.get("max_tokens"), providers.lost_settings(refused))

    def _paid_for(self, endpoint: Endpoint, fields: Fields, timeout: float) -> Reply:
        """Every request passes here: probes and retries too."""
        if not (meter := self.meter):
            return endpoint(fields, timeout)
        limit = max(fields.get("max_tokens") or 0, fields.get("max_completion_tokens") or 0)
        if not limit and meter.cap < math.inf:
            raise InputError("--max-cost needs a limit on tokens. Drop max_tokens from --model-args.")
        prompt = fields.get("prompt") or json.dumps(fields.get("messages"), ensure_ascii=False)
        most, used = most_tokens(prompt, limit), None
        if not meter.reserve(most):
            raise Failure("it could pass --max-cost", retry=False)
        try:
            reply = endpoint(fields, timeout)
            if reply.prompt_tokens is not None and reply.completion_tokens is not None:
                used = Tokens(reply.prompt_tokens, reply.completion_tokens)
            return reply
        except Failure as failure:
            used = Tokens(0, 0) if failure.is_free else None
            raise
        finally:
            meter.settle(most, used)

    def _field_to_drop(self, refusal: Refusal, sent: Fields) -> str:
        name = providers.refused_field(refusal.complaint, sent, self.chosen)
        if name is None:
            raise refusal
        if name in self.chosen:
            fix = providers.QUIRKS.get(name, providers.Quirk()).fix or f"Drop {name} from --model-args."
            raise self._fatal(refusal, fix)
        return name

    def _fatal(self, refusal: Refusal, fix: str) -> InputError:
        cause = excerpt(str(refusal), self._secrets).rstrip(".")
        return InputError(f"{self.connection.base_url} answered {cause}. {fix}")

    def _explained(self, refusal: Refusal) -> Exception:
        if refusal.codes.intersection(providers.OUT_OF_CREDIT):
            return self._fatal(refusal, "The account has no quota left. Add credit, and repeat the command.")
        if refusal.status == 401 or (refusal.status == 403 and providers.is_about_key(refusal.complaint)):
            return InputError(
                f"{self.connection.base_url} refused the key (HTTP {refusal.status}). "
                + self.connection.key_advice
            )
        if refusal.status == 404:
            return self._fatal(refusal, "Check --model, and that --base-url ends in /v1.")
        cause = excerpt(str(refusal), self._secrets)
        if not refusal.retry and providers.is_too_long(refusal.complaint):
            cause += " (give the server a longer context, or lower --max-tokens in a new --output)"
        return Failure(cause, refusal.retry, refusal.wait)
