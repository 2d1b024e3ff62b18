"""What OpenAI-compatible servers send back, in their several dialects."""

from typing import Any, NamedTuple

_ENDINGS = ("stop", "length", "eos", "eos_token", "end_turn", "stop_sequence")


class Failure(Exception):
    """Of one request. The others go on."""

    def __init__(self, cause: str, retry: bool = True, wait: float = 0) -> None:
        super().__init__(cause)
        self.retry, self.wait = retry, wait


class Reply(NamedTuple):
    text: str
    trace: str  # where the server gives it apart
    cut: bool
    prompt_tokens: int | None
    completion_tokens: int | None
    from_ollama: bool


def may_pass(status: int) -> bool:
    return status in (408, 409, 425, 429) or status >= 500


def _text(content: Any, kind: str = "text") -> str:
    """Content is text, or a list of parts, of which Mistral's `thinking` holds parts again."""
    if content is None or isinstance(content, str):
        return (content or "") if kind == "text" else ""
    if not isinstance(content, list):
        raise TypeError
    return "".join(_text(part[kind]) for part in content if part.get("type", "text") == kind)


def _raise_error_in(holder: Any) -> None:
    """A gateway has sent its 200 before the model fails, so it can say so only in the body."""
    if error := holder.get("error"):
        details = error if isinstance(error, dict) else {"message": error}
        code = str(details.get("code"))
        retry = may_pass(int(code)) if code.isdecimal() else code != "content_filter"
        raise Failure(f"the server reports an error: {details.get('message') or error}", retry)


def read(body: Any, chat: bool) -> Reply:
    try:
        _raise_error_in(body)
        choice, usage = body["choices"][0], body.get("usage") or {}
        _raise_error_in(choice)
        reason = choice.get("finish_reason") or "stop"
        if reason == "content_filter":
            raise Failure("the server's content filter withheld the reply", retry=False)
        if reason not in _ENDINGS:
            raise Failure(f"the server ended it with {str(reason)[:40]!r}")
        message = choice["message"] if chat else {"content": choice["text"]}
        content, apart = message.get("content"), message.get("reasoning_content") or message.get("reasoning")
        return Reply(
            _text(content),
            _text(apart) or _text(content, "thinking"),
            reason == "length",
            usage.get("prompt_tokens"),
            usage.get("completion_tokens"),
            body.get("system_fingerprint") == "fp_ollama",
        )
    except (LookupError, TypeError, AttributeError):
        raise Failure("the reply is not a completion") from None
