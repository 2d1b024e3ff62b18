"""What the responses have shown about a model, and about the set-up of its server."""

import threading
from collections.abc import Collection

from ...answers.reading import traces
from ..completion import Completion

_WRONG_PARSER = (
    "puts every reply in the reasoning field, and none in the content. Its reasoning parser does not fit "
    "this model: change or drop the server's --reasoning-parser, and repeat the command."
)
_NO_TRACE = (
    "ignores --thinking, or the setting given in its place: no reply has a reasoning trace. Drop it, or try "
    "another switch, such as reasoning_effort=high among the model's arguments."
)
IGNORES_NO_THINKING = (
    "ignores --no-thinking, or the setting given in its place: its reply has a reasoning trace. Drop it, or "
    "try another switch, such as reasoning_effort=none among the model's arguments."
)


def has_thought(completion: Completion) -> bool:
    """The empty trace of a model that was told not to think does not count."""
    trace = "" if completion.reasoned else traces.split(completion.text)[0][:1000]
    for marker in (*traces.MARKERS, *traces.MARKERS.values()):
        trace = trace.replace(marker, "")
    return completion.reasoned or bool(trace.strip())


def server_remarks(refused: Collection[str], lowered_limits: Collection[int]) -> list[str]:
    notes = []
    if refused:
        notes.append(f"The server refused {', '.join(sorted(refused))}, and so used its own.")
    if lowered_limits:
        least = min(lowered_limits)
        notes.append(f"The server had no room for the token limit, and allowed as few as {least:,}.")
    return notes


class Evidence:
    """It only grows, so the order in which replies arrive does not matter."""

    def __init__(self, thinking: bool | None) -> None:
        self.thinking = thinking  # as the settings say
        self.thought = False
        self.ended = False  # A reply came to its end, and did so outside any trace.
        self.ended_without_thought = False
        self._lock = threading.Lock()

    def add(self, completion: Completion) -> None:
        if completion.finish_reason == "failed":
            return
        thought = has_thought(completion)
        ended = completion.finish_reason == "stop" and traces.split(completion.text)[1] is not None
        with self._lock:
            self.thought |= thought
            self.ended |= ended
            self.ended_without_thought |= ended and not thought

    def doubt(self, completion: Completion) -> str | None:
        """What is wrong with the server if all its replies are like this one, until another is not."""
        if completion.finish_reason != "stop":
            return None
        if completion.reasoned and not self.ended:
            return _WRONG_PARSER
        if self.thinking and not self.thought:
            return _NO_TRACE
        if self.thinking is False and self.thought and not self.ended_without_thought:
            return IGNORES_NO_THINKING
        return None
