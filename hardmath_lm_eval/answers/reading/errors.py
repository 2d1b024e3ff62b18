"""Why a response has no answer to grade."""


class NoAnswer(ValueError):
    """The response gives no final answer; the message says why."""


class TraceOpen(NoAnswer):
    """The response ends inside its reasoning trace."""

    def __init__(self) -> None:
        super().__init__("the reasoning trace is never closed, so the response was cut off")
