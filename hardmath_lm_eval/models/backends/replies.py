"""What servers send back. Each reader takes the events of a stream, or a whole body as its only event."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from . import providers


class Failure(Exception):
    """Of one request. The others go on."""

    is_free = False  # It is known that the model did no work.

    def __init__(self, cause: str, retry: bool = True, wait: float = 0) -> None:
        super().__init__(cause)
        self.retry, self.wait = retry, wait


class Refusal(Failure):
    """An error that the server reports, with its HTTP status if it has one."""

    def __init__(self, status: int | None, error: Any, wait: float = 0) -> None:
        details = error if isinstance(error, dict) else {}
        self.status, self.codes = status, {str(status), str(details.get("code")), str(details.get("type"))}
        self.complaint = f"{details.get('message') or error} {details.get('param') or ''}".strip()
        may_pass = status is None or status in (408, 409, 425, 429) or status >= 500
        cause = f"HTTP {status}" if status else "the server reports an error"
        super().__init__(f"{cause}: {self.complaint}", may_pass and "content_filter" not in self.codes, wait)


class IsOllama(Exception):
    """Its OpenAI endpoint drops settings and shifts the context in silence, so its own API must be asked."""


class Reply(NamedTuple):
    text: str
    trace: str  # where the server gives it apart
    cut: bool
    prompt_tokens: int | None
    completion_tokens: int | None
    hides_trace: bool = False  # The counts show tokens of reasoning.


def count(value: Any) -> int | None:
    """Some servers write 7.0 or "7"."""
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 10 else None


def _text(content: Any, kind: str = "text") -> str:
    """Content is text, or a list of parts, of which Mistral's `thinking` holds parts again."""
    if content is None or isinstance(content, str):
        return (content or "") if kind == "text" else ""
    if not isinstance(content, list):
        raise TypeError
    return "".join(_text(part[kind]) for part in content if part.get("type", "text") == kind)


def refusal_in_body(error: Any) -> Refusal:
    """A gateway has sent its 200 before the model fails, so it can say so only in the body."""
    code = count(error.get("code")) if isinstance(error, dict) else None
    return Refusal(code if code and 400 <= code < 600 else None, error)


def _raise_error_in(holder: Any) -> None:
    if error := holder.get("error"):
        raise refusal_in_body(error)


def _is_cut(reason: Any) -> bool:
    if reason in ("tool_calls", "function_call"):
        advice = "To measure it with tools, use Inspect: inspect eval hardmath_lm_eval/TASK"
        raise Failure(f"the model calls a tool. {advice}", retry=False)
    if reason is None:
        raise Failure("the reply broke off")
    if reason == "content_filter":
        raise Failure("the server's content filter withheld the reply", retry=False)
    if reason not in providers.ENDED + providers.CUT_OFF:
        raise Failure(f"the server ended it with {str(reason)[:40]!r}")
    return reason in providers.CUT_OFF


def _counts(usage: Any, prompt: str, completion: str) -> tuple[int | None, int | None, bool]:
    """Gemini shows its reasoning only in the total."""
    read, written, total = (count(usage.get(f"{name}_tokens")) for name in (prompt, completion, "total"))
    reasoning = count((usage.get(f"{completion}_tokens_details") or {}).get("reasoning_tokens"))
    if read and written is not None and total and total > read + written + 1:
        return read, total - read, True
    return read, written, bool(reasoning)


def read_completion(events: Iterable[Any], is_stream: bool) -> Reply:
    """Of /chat/completions or /completions."""
    texts, traces, reason, calls_tool = [], [], None, False
    usage: Any = {}
    for event in events:
        _raise_error_in(event)
        if event.get("system_fingerprint") == providers.OLLAMA_FINGERPRINT:
            raise IsOllama
        usage = event.get("usage") or usage
        for choice in (event.get("choices") or [])[:1] if is_stream else [event["choices"][0]]:
            _raise_error_in(choice)
            message = choice.get("delta") or choice.get("message") or {"content": choice.get("text")}
            apart = message.get("reasoning_content") or message.get("reasoning")
            texts.append(_text(message.get("content")))
            traces.append(_text(apart) or _text(message.get("content"), "thinking"))
            reason = choice.get("finish_reason") or (reason if is_stream else "stop")
            calls_tool |= bool(message.get("tool_calls"))
    reason = "tool_calls" if calls_tool and reason in providers.ENDED else reason  # Some servers say stop.
    return Reply("".join(texts), "".join(traces), _is_cut(reason), *_counts(usage, "prompt", "completion"))


def read_response(events: Iterable[Any], is_stream: bool) -> Reply:
    """Of /responses, whose last event holds the whole reply."""
    response: Any = {}
    for event in events:
        if event.get("type") == "error":
            raise refusal_in_body(event)
        response = event.get("response", response) if is_stream else event
    _raise_error_in(response)
    calls_tool = any(item["type"] == "function_call" for item in response.get("output") or ())
    status = "tool_calls" if calls_tool else response.get("status")
    is_cut = _is_cut((response.get("incomplete_details") or {}).get("reason") or status)
    texts: dict[str, str] = {}
    for item in response["output"]:
        parts = item.get("content") or item.get("summary") or []
        texts[item["type"]] = texts.get(item["type"], "") + "".join(
            part.get("text") or part.get("refusal") or "" for part in parts
        )
    counts = _counts(response.get("usage") or {}, "input", "output")
    return Reply(texts.get("message", ""), texts.get("reasoning", ""), is_cut, *counts)


def read_ollama(events: Iterable[Any], is_stream: bool) -> Reply:
    """Of /api/chat or /api/generate, asked without streaming."""
    (body,) = events
    _raise_error_in(body)
    message = body.get("message") or {"content": body["response"], "thinking": body.get("thinking")}
    counts = count(body.get("prompt_eval_count")), count(body.get("eval_count"))
    is_cut = _is_cut(body.get("done_reason"))
    return Reply(_text(message.get("content")), _text(message.get("thinking")), is_cut, *counts)
