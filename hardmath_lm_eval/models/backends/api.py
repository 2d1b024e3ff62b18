"""Any OpenAI-compatible server. lm-eval's own client drops the finish reason and fails a run as a whole."""

import json
import random
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...answers.reading.traces import END_THINK, THINK, closed_unopened, split
from ...util.errors import InputError
from ...util.redaction import secrets_in, without_key
from ..completion import Completion, Request, Server
from ..options import DEFAULT_MAX_TOKENS, ModelOptions
from . import providers, thinking
from .base import Backend, Finished, before_stop
from .client import Answered, Client
from .connection import Connection
from .evidence import IGNORES_NO_THINKING, has_thought
from .pool import Pool
from .replies import Failure

# These --model-args steer the client; any other goes into each request's body.
CLIENT_DEFAULTS = {
    "num_concurrent": 8,
    "max_retries": 5,
    "timeout": 600,
    "retry_wait": 1.0,
    "accept_empty": False,
}
# These change nothing. Left out, each would be taken from the model's files or from the server's defaults.
_NEUTRAL = {"top_p": 1.0, "top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0}
_LONGEST_WAIT = 60
_GIVE_UP_AFTER = 20  # requests in a row that used up their retries, or whose replies were all doubtful
NOT_SENT = "not sent, since the server keeps failing"


class CircuitBreaker:
    """Opens when the server seems to be down, so that not every request waits through its retries."""

    def __init__(self) -> None:
        self.is_open = threading.Event()
        self.failures = 0

    def note(self, answered: bool) -> None:
        self.failures = 0 if answered else self.failures + 1
        if self.failures >= _GIVE_UP_AFTER:
            self.is_open.set()  # what is under way still finishes, and is kept


class Api(Backend):
    is_billed = True

    def __init__(self, options: ModelOptions, connection: Connection | None = None) -> None:
        if isinstance(switch := options.arguments.get("enable_thinking"), bool):
            options = replace(options, thinking=switch)
        super().__init__(options)
        self.base_url = (options.base_url or providers.OPENAI).rstrip("/")
        for path in ("/completions", "/chat", "/responses"):
            self.base_url = self.base_url.removesuffix(path)
        self._extra = {
            name: value for name, value in options.arguments.items() if name not in CLIENT_DEFAULTS
        }
        self._connection = connection or Connection(self.base_url, options.api_key_env)
        self._client = Client(self._connection, options.model, self._chosen(), secrets_in(self._extra))
        self.hides_template = self.chat
        if options.thinking is None:  # The replies must also agree with a switch that is no flag.
            has_no_effort = self._extra.get("reasoning_effort") == "none"
            told = thinking.by_variables(thinking.request_variables(self._extra))
            self.evidence.thinking = False if has_no_effort else told

    @property
    def lm_eval_name(self) -> str:  # type: ignore[override]
        return "local-chat-completions" if self.chat else "local-completions"

    @property
    def url(self) -> str:
        return self.base_url + ("/chat/completions" if self.chat else "/completions")

    def server(self) -> Server:
        """vLLM gives the path or Hub id that it loaded as `root`. SGLang repeats the served name."""
        card = self._client.card
        is_named = card.get("root") and card.get("owned_by") != "sglang"
        return Server(self.base_url, str(card["root"]) if is_named else None)

    def _option(self, name: str) -> Any:
        return self.options.arguments.get(name, CLIENT_DEFAULTS[name])

    def thinks(self) -> bool:
        return bool(thinking.by_request(self._extra))

    def check(self) -> None:
        self._connection.check()
        for name in ("num_concurrent", "max_retries", "timeout", "retry_wait"):
            least = int(name == "num_concurrent")
            if not isinstance(self._option(name), int | float) or self._option(name) < least:
                raise InputError(f"In --model-args, {name} must be a number of at least {least}.")

    def arguments(self) -> dict[str, Any]:
        client = {name: self._option(name) for name in ("num_concurrent", "max_retries", "timeout")}
        return {"model": self.options.model, "base_url": self.url, **client, "tokenizer_backend": None}

    def generation_options(self) -> dict[str, Any]:
        """What --model-args puts in the request takes the place of a flag, and None leaves it out."""
        given = {name: self._extra[name] for name in ("temperature", *_NEUTRAL) if name in self._extra}
        return super().generation_options() | given

    def further_fields(self) -> dict[str, Any]:
        """A switch also stays where it was given, since some providers read it there."""
        fields = {name: value for name, value in self._extra.items() if name != "chat_template_args"}
        variables = thinking.request_variables(self._extra)
        if self.options.thinking is not None:  # the template is out of sight, and ignores names it lacks
            variables |= dict.fromkeys(("enable_thinking", "thinking"), self.options.thinking)
        return fields | ({"chat_template_kwargs": variables} if variables else {})

    def _chosen(self) -> set[str]:
        """The fields that the user asked for. A server that takes no temperature samples at 1."""
        options = self.options
        flags = {
            "temperature": not options.temperature_is_default and options.temperature != 1,
            "top_p": options.top_p < 1,
            "top_k": options.top_k,
            "repetition_penalty": options.repetition_penalty not in (None, 1),
            "chat_template_kwargs": "chat_template_args" in self._extra
            or (options.thinking is not None and "enable_thinking" not in self._extra),
        }
        return {name for name, is_set in flags.items() if is_set} | self._extra.keys()

    def _fields(self, request: Request, max_tokens: int) -> dict[str, Any]:
        flags = {name: value for name, value in self.sampling_options().items() if value}
        fields = {
            "model": self.options.model,
            **({"messages": json.loads(request.prompt)} if self.chat else {"prompt": request.prompt}),
            "max_tokens": max_tokens,
            "temperature": self.options.temperature,
            **_NEUTRAL,
            **flags,
            "seed": self.seed_for(request),
            "stop": list(self.stop_text(request)) or None,
            "skip_special_tokens": False if self.chat and not providers.is_strict(self.base_url) else None,
            "stream": True,
            "stream_options": {"include_usage": True},
            **self.further_fields(),
        }
        fields.setdefault("repeat_penalty", fields["repetition_penalty"])
        return {name: value for name, value in fields.items() if value is not None}

    def _post(self, request: Request) -> Completion:
        """Once the model has shown that it thinks, no further request pays for a reply that is too short."""
        is_default = not self.options.max_tokens and "max_tokens" not in self._extra
        may_rise = is_default and request.max_tokens == DEFAULT_MAX_TOKENS
        limit = self.limit(self.room(request.prompt)) if may_rise else request.max_tokens
        usual = CLIENT_DEFAULTS["timeout"] * max(1, limit / DEFAULT_MAX_TOKENS)
        timeout = self.options.arguments.get("timeout", usual)
        completion = self._completion(
            request, self._client.answer(self._fields(request, limit), timeout, is_default)
        )
        # A lone closing marker may be a slip, so the other replies decide about that.
        if (
            self.evidence.thinking is False
            and has_thought(completion)
            and not closed_unopened(completion.text)
        ):
            raise InputError(f"{self.base_url} {IGNORES_NO_THINKING}")
        self.evidence.add(completion)
        return completion

    def _completion(self, request: Request, answered: Answered) -> Completion:
        reply = answered.reply
        text, trace = reply.text, reply.trace if reply.trace.strip() else ""
        if not (text.strip() or trace or reply.cut or reply.hides_trace or self._option("accept_empty")):
            raise Failure(
                "the reply is empty (to score empty replies, add accept_empty=true to --model-args)"
            )
        if trace and text.strip():
            text = THINK + trace + END_THINK + text
        elif trace:  # it stays open, even if it speaks of its own closing marker
            text = THINK + trace + THINK * (split(THINK + trace)[1] is not None)
        kept = before_stop(text, self.stop_text(request))
        return Completion(
            without_key(kept, self._connection.key),
            "length" if reply.cut and kept == text else "stop",
            reply.prompt_tokens,
            reply.completion_tokens,
            reasoned=bool(trace or reply.hides_trace or (reply.cut and not text)),
            max_tokens=None if answered.max_tokens == request.max_tokens else answered.max_tokens,
            refused=answered.refused,
        )

    def _with_retries(self, request: Request, breaker: CircuitBreaker) -> Completion:
        tries = 0
        while not breaker.is_open.is_set():
            try:
                completion = self._post(request)
            except Failure as failure:
                wait = max(failure.wait, self._option("retry_wait") * 2**tries * random.uniform(0.5, 1))
                tries += 1
                if (
                    not failure.retry
                    or tries > self._option("max_retries")
                    or breaker.is_open.wait(min(wait, _LONGEST_WAIT))
                ):
                    breaker.note(answered=not failure.retry)
                    return Completion(
                        f"{failure}, after {tries} {'try' if tries == 1 else 'tries'}", "failed"
                    )
            else:
                breaker.note(answered=True)
                return completion
        return Completion(NOT_SENT, "failed")

    def complete(self, requests: list[Request]) -> Iterator[Finished]:
        """Doubtful replies are held back, so that none is in the journal when the server has been mended."""
        self._client.meter = self.meter
        breaker, workers = CircuitBreaker(), int(self._option("num_concurrent"))
        pool = Pool(lambda request: self._with_retries(request, breaker), requests, workers)
        held: Finished = []
        try:
            for arrived in pool.results():
                pairs = [(pair, self.evidence.doubt(pair[1])) for pair in held + arrived]
                held = [pair for pair, doubt in pairs if doubt]
                if trusted := [pair for pair, doubt in pairs if not doubt]:
                    yield trusted
                if len(held) >= _GIVE_UP_AFTER:
                    break
        finally:
            breaker.is_open.set()
        if held and (
            len(held) > 1 or self.evidence.thinking is not None
        ):  # One alone may be the model's slip.
            raise InputError(f"{self.base_url} {self.evidence.doubt(held[0][1])}")
        if held:
            yield held
