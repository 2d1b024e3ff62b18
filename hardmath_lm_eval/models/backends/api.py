"""Any OpenAI-compatible server. lm-eval's own client drops the finish reason and fails a run as a whole."""

import json
import os
import random
import re
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from ...answers.reading.traces import END_THINK, THINK, split
from ...util.errors import InputError
from ...util.log import logger
from ...util.redaction import secrets_in
from ..completion import Completion, Request, Server
from ..options import DEFAULT_MAX_TOKENS, ModelOptions
from . import replies, thinking
from .base import Backend, Finished, before_stop, require
from .pool import Pool
from .replies import Failure

OPENAI = "https://api.openai.com/v1"
# These --model-args steer the client; any other goes into each request's body.
CLIENT_DEFAULTS = {
    "num_concurrent": 8,
    "max_retries": 5,
    "timeout": 600,
    "retry_wait": 1.0,
    "accept_empty": False,
}
_LONGEST_WAIT = 60
_GIVE_UP_AFTER = 20  # requests in a row that used up their retries
NOT_SENT = "not sent, since the server keeps failing"
_REFUSAL = re.compile(
    r"unsupported|not support|unrecognized|unknown|unexpected|not permitted|forbidden", re.I
)
_FIXES = {  # for a field that a server refuses
    "temperature": "Add --temperature 1, the only one that OpenAI's reasoning models take.",
    "top_p": "Drop --top-p.",
    "top_k": "Drop --top-k.",
    "repetition_penalty": "Drop --repetition-penalty.",
    "chat_template_kwargs": "Drop --thinking or --no-thinking, and try --model-args reasoning_effort=low.",
}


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
    def __init__(self, options: ModelOptions) -> None:
        super().__init__(options)
        self._idle_sessions: deque[Any] = deque()
        # OpenAI's reasoning models refuse max_tokens, and other servers may not know its successor.
        self._limit_field = (
            "max_completion_tokens" if self.chat and self.url.startswith(OPENAI) else "max_tokens"
        )
        # Unless told otherwise, vLLM's server applies the penalty in the model's generation_config.json.
        self._says_no_penalty = not self.url.startswith(OPENAI)
        self._first_from_ollama = threading.Lock()

    @property
    def lm_eval_name(self) -> str:  # type: ignore[override]
        return "local-chat-completions" if self.chat else "local-completions"

    @property
    def base_url(self) -> str:
        return (
            (self.options.base_url or OPENAI).rstrip("/").removesuffix("/completions").removesuffix("/chat")
        )

    @property
    def url(self) -> str:
        return self.base_url + ("/chat/completions" if self.chat else "/completions")

    def server(self) -> Server:
        """vLLM gives the path or Hub id that it loaded as `root`. SGLang repeats the served name."""
        import requests

        with (
            suppress(requests.RequestException, ValueError, LookupError, TypeError),
            self._new_session() as session,
        ):
            for card in session.get(f"{self.base_url}/models", headers=self._headers, timeout=10).json()[
                "data"
            ]:
                if card["id"] == self.options.model and card.get("owned_by") != "sglang":
                    return Server(self.base_url, card["root"] and str(card["root"]))
        return Server(self.base_url)

    @property
    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._key}"} if self._key else {}

    @property
    def _key(self) -> str:
        return os.environ.get("OPENAI_API_KEY", "").strip()

    def _option(self, name: str) -> Any:
        return self.options.arguments.get(name, CLIENT_DEFAULTS[name])

    def thinks(self) -> bool:
        given = self.options.arguments
        if effort := given.get("reasoning_effort"):
            return bool(effort != "none")
        told = thinking.by_variables(self._given_variables)
        return super().thinks() if told is None else told

    @property
    def _given_variables(self) -> dict[str, Any]:
        return dict(self.options.arguments.get("chat_template_kwargs") or {})

    def check(self) -> None:
        require("api", "requests")
        if self.url.startswith(OPENAI) and not self._key:
            raise InputError("Set OPENAI_API_KEY, or name another server with --base-url.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("OPENAI_API_KEY holds a line break or another odd character. Set it again.")
        for name in ("num_concurrent", "max_retries", "timeout", "retry_wait"):
            least = int(name == "num_concurrent")
            if not isinstance(self._option(name), int | float) or self._option(name) < least:
                raise InputError(f"In --model-args, {name} must be a number of at least {least}.")

    def arguments(self) -> dict[str, Any]:
        client = {name: self._option(name) for name in ("num_concurrent", "max_retries", "timeout")}
        return {"model": self.options.model, "base_url": self.url, **client, "tokenizer_backend": None}

    def _body(self, request: Request) -> dict[str, Any]:
        given = {"messages": json.loads(request.prompt)} if self.chat else {"prompt": request.prompt}
        body = {
            "model": self.options.model,
            **given,
            self._limit_field: request.max_tokens,
            "temperature": self.options.temperature,
            "repetition_penalty": 1.0 if self._says_no_penalty else None,
            **self.sampling_options(),
            "seed": self.seed_for(request),
            "stop": list(self.stop_text(request)) or None,
        } | {name: value for name, value in self.options.arguments.items() if name not in CLIENT_DEFAULTS}
        if self.options.thinking is not None:  # the template is out of sight, and ignores names it lacks
            switches = dict.fromkeys(("enable_thinking", "thinking"), self.options.thinking)
            body["chat_template_kwargs"] = self._given_variables | switches
        return {name: value for name, value in body.items() if value is not None}

    def _scrubbed(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _excerpt(self, text: str) -> str:
        """Of an error, which may quote either end of the key."""
        ends = (self._key[:8], self._key[-4:]) if len(self._key) >= 8 else ()
        for secret in secrets_in(dict(self.options.arguments)):  # a server may quote the request
            text = text.replace(secret, "[key]")
        words = self._scrubbed(text).split()[:300]
        return " ".join("[key]" if any(end in word for end in ends) else word for word in words)[:300]

    @cached_property
    def _environment(self) -> Any:
        import requests

        return requests.Session().merge_environment_settings(self.url, {}, None, None, None)

    def _new_session(self) -> Any:
        """Left to itself, it would scan the environment for each request, and put ~/.netrc over the key."""
        import requests

        session = requests.Session()
        session.trust_env = False
        session.proxies, session.verify = self._environment["proxies"], self._environment["verify"]
        return session

    def _send(self, body: dict[str, Any], tokens: int) -> tuple[Any, str]:
        import requests

        try:
            session = self._idle_sessions.pop()  # which keeps its connection open
        except IndexError:
            session = self._new_session()
        usual = CLIENT_DEFAULTS["timeout"] * max(1, tokens / DEFAULT_MAX_TOKENS)
        timeout = self.options.arguments.get("timeout", usual)
        try:
            reply = session.post(self.url, json=body, headers=self._headers, timeout=timeout, stream=True)
            # reply.text would read 10 KB at a time, and guess at the encoding.
            return reply, b"".join(reply.iter_content(2**20)).decode(errors="replace")
        except requests.RequestException as error:
            raise Failure(
                "the request timed out" if isinstance(error, requests.Timeout) else "the connection failed"
            ) from None
        finally:
            self._idle_sessions.append(session)

    def _adapts(self, body: dict[str, Any], complaint: str) -> bool:
        """Change what was our own choice, and leaves the request's meaning as it is."""
        chosen = self.options.arguments.keys() | self.sampling_options().keys()
        ours = body.keys() - chosen
        if "repetition_penalty" in ours and "repetition_penalty" in complaint:
            self._says_no_penalty = False
            return True
        if "max_tokens" in ours and "max_completion_tokens" in complaint and _REFUSAL.search(complaint):
            self._limit_field = "max_completion_tokens"
            return True
        return False

    def _failure(self, reply: Any, body: dict[str, Any], text: str) -> Exception:
        """An InputError where every request would meet the same."""
        status = reply.status_code
        if status == 401 or (status == 403 and re.search(r"api.?key|authenticat", text, re.I)):
            return InputError(f"{self.url} refused the key (HTTP {status}). Check OPENAI_API_KEY.")
        cause = f"HTTP {status}: {self._excerpt(text)}"
        if status == 404:
            return InputError(f"{self.url} answered {cause}. Check --model, and that --base-url ends in /v1.")
        if status in (400, 422):
            named = [name for name in _FIXES if name in body and name in text]
            if named and _REFUSAL.search(text):
                return InputError(f"{self.url} answered {cause}. {_FIXES[min(named, key=text.index)]}")
            if re.search(r"max_(completion_)?tokens|context (length|size)", text):
                cause += " (give the server a longer context, or lower --max-tokens in a new --output)"
        wait = reply.headers.get("Retry-After", "")
        return Failure(cause, replies.may_pass(status), int(wait) if wait.isdecimal() else 0)

    def _post(self, request: Request) -> Completion:
        body = self._body(request)
        reply, text = self._send(body, request.max_tokens)
        if reply.status_code in (400, 422) and self._adapts(body, text):
            return self._post(request)
        if reply.status_code != 200:
            raise self._failure(reply, body, text)
        try:
            parsed = replies.read(json.loads(text), self.chat)
        except ValueError:
            raise Failure("the reply is not a completion") from None
        except Failure as failure:
            raise Failure(self._excerpt(str(failure)), failure.retry) from None
        if parsed.from_ollama:
            self._mind_ollama()
        return self._completion(request, parsed)

    def _mind_ollama(self) -> None:
        """It takes these two from the model's Modelfile, and drops them from a request without a word."""
        for name, own in (("top_k", "top_k"), ("repetition_penalty", "repeat_penalty")):
            if (value := getattr(self.options, name)) is not None:
                raise InputError(
                    f"Ollama ignores --{name.replace('_', '-')}. Drop the flag, and put "
                    f"`PARAMETER {own} {value:g}` in the model's Modelfile."
                )
        if self._first_from_ollama.acquire(blocking=False):
            logger.warning(
                "Note: unless the model's Modelfile has `PARAMETER repeat_penalty 1`, Ollama may penalize "
                "repetition, even at temperature 0, and so differ from the other back ends."
            )

    def _completion(self, request: Request, reply: replies.Reply) -> Completion:
        text, trace, cut, *_ = reply
        if trace.strip() and self.options.thinking is False:
            raise InputError(
                f"{self.url} ignores --no-thinking: its reply has a reasoning trace. Drop the flag, or use "
                "the server's own switch, such as --model-args reasoning_effort=none."
            )
        if not text.strip() and not cut and not self._option("accept_empty"):
            raise Failure(
                "the reply is empty (to score empty replies, add accept_empty=true to --model-args)",
                retry=not trace.strip(),  # the same long trace would be paid for again
            )
        if trace and (text or not cut):
            text = THINK + trace + END_THINK + text
        elif trace:  # it stays open, even if it speaks of its own closing marker
            text = THINK + trace + THINK * (split(THINK + trace)[1] is not None)
        kept = before_stop(text, self.stop_text(request))
        reason = "length" if cut and kept == text else "stop"
        return Completion(self._scrubbed(kept), reason, reply.prompt_tokens, reply.completion_tokens)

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
        """On Ctrl-C, met here or thrown in, it yields what has arrived and then passes the interrupt on."""
        breaker, workers = CircuitBreaker(), int(self._option("num_concurrent"))
        try:
            yield from Pool(lambda request: self._with_retries(request, breaker), requests, workers).results()
        finally:
            breaker.is_open.set()
