"""HTTP to one server through the `openai` client: the key, the deadline and the stream."""

import json
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import cached_property
from typing import Any, TypeVar

import httpx2
import openai

from ...util.errors import InputError
from . import providers
from .replies import Failure, Refusal, refusal_in_body

Result = TypeVar("Result")


def only_event(events: Iterable[Any], is_stream: bool) -> Any:
    (body,) = events
    return dict(body)


def _until(deadline: float, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The client's own time-out is for silence, so it never ends a reply that trickles."""
    for chunk in chunks:
        if time.monotonic() > deadline:
            raise httpx2.ReadTimeout("The deadline has passed.")
        yield chunk


class Connection:
    def __init__(self, base_url: str, named_variable: str | None) -> None:
        self.base_url, self._is_named = base_url, bool(named_variable)
        self.variable = providers.key_variable(base_url, named_variable, os.environ.get("OPENAI_BASE_URL"))
        self.key = os.environ.get(self.variable or "", "").strip()
        self._verify = True

    @classmethod
    def given(cls, base_url: str, headers: Mapping[str, str], verify: bool) -> "Connection":
        """As the user has set up another client."""
        connection = cls(base_url, None)
        connection.key = headers.get("Authorization", "").removeprefix("Bearer").strip()
        connection.key_advice, connection._verify = "Check OPENAI_API_KEY.", verify
        connection._headers |= {name: value for name, value in headers.items() if value.strip() != "Bearer"}
        return connection

    def check(self) -> None:
        if self._is_named and not self.key:  # The name is not shown, since it may be the key itself.
            raise InputError(
                "The variable that --api-key-env names is not set. Give the variable's name, not the key "
                "itself."
            )
        if self.base_url == providers.OPENAI and not self.key:
            raise InputError("Set OPENAI_API_KEY, or name another server with --base-url.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"{self.variable} holds a line break or another odd character. Set it again.")

    @cached_property
    def key_advice(self) -> str:
        if self.variable:
            return f"Check {self.variable}, or name another variable with --api-key-env."
        return (
            "No key was sent, since OPENAI_API_KEY goes only to OpenAI, OPENAI_BASE_URL and this machine. "
            "Put this server's key in a variable, and add --api-key-env NAME."
        )

    @cached_property
    def _client(self) -> openai.OpenAI:
        """Its retries are off: they miss a stream that breaks, and they repeat an exhausted quota."""
        http = openai.DefaultHttpx2Client(verify=self._verify)
        return openai.OpenAI(
            base_url=self.base_url, api_key=self.key or "none", max_retries=0, http_client=http
        )

    @cached_property
    def _headers(self) -> dict[str, Any]:
        """The client takes further headers from OPENAI_* variables. They go only where that key may."""
        unwanted = () if self.variable == providers.OPENAI_KEY else self._client.default_headers
        ours = {"Authorization": f"Bearer {self.key}" if self.key else openai.omit}
        plain = ("accept", "content-type", "user-agent", "authorization")
        return {name: openai.omit for name in unwanted if name.lower() not in plain} | ours

    def _open(self, url: str, body: Mapping[str, Any] | None, timeout: float) -> httpx2.Response:
        options: Any = {"headers": self._headers, "timeout": timeout}
        if body is None:
            return self._client.get(url, cast_to=httpx2.Response, options=options)
        content = json.dumps(body).encode()  # Unlike the client's encoder, this takes lone surrogates.
        return self._client.post(url, cast_to=httpx2.Response, content=content, options=options, stream=True)

    def ask(
        self,
        url: str,
        body: Mapping[str, Any] | None,
        timeout: float,
        read: Callable[[Iterable[Any], bool], Result],
    ) -> Result:
        """Post the body, or without one get the address. Whatever goes wrong is a Failure."""
        deadline = time.monotonic() + timeout
        try:
            with closing(self._open(url, body, timeout)) as reply:
                chunks = _until(deadline, reply.iter_bytes())
                if not reply.headers.get("Content-Type", "").startswith("text/event-stream"):
                    return read([json.loads(b"".join(chunks).decode(errors="replace"))], False)
                timed = httpx2.Response(200, content=chunks, request=reply.request)
                result = read(openai.Stream(cast_to=object, response=timed, client=self._client), True)
                deque(chunks, maxlen=0)  # Only a connection that is read to its end is used again.
                return result
        except openai.APIStatusError as error:
            wait = error.response.headers.get("Retry-After", "")
            refusal = Refusal(error.status_code, error.body or "", int(wait) if wait.isdecimal() else 0)
            refusal.is_free = True
            raise refusal from None
        except (openai.APITimeoutError, httpx2.TimeoutException):
            raise Failure("the request timed out") from None
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            failure = Failure("the connection failed")
            failure.is_free = isinstance(error.__cause__, httpx2.ConnectError)
            raise failure from None
        except openai.APIError as error:
            raise refusal_in_body(error.body) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Failure("the reply is not a completion") from None
