"""What a model is asked, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple


class Request(NamedTuple):
    prompt: str
    sample: int
    max_tokens: int
    stop: tuple[str, ...]


class Completion(NamedTuple):
    text: str
    finish_reason: str  # It is stop, length or failed. The text of a failure is its cause.
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    # Only a server's reply has these.
    reasoned: bool = False  # The server gave a trace apart, or counted one that it keeps to itself.
    max_tokens: int | None = None  # The limit that it had, where that is not its request's.
    refused: tuple[str, ...] = ()  # The sampling settings that the server did not take.


@dataclass
class Server:
    url: str
    weights: str | None = None  # What it loaded, where it says so.
