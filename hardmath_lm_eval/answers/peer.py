"""Math-Verify's and SymPy's verdicts, to set beside ours. Neither decides our score.

Counts cannot bound their work, and Math-Verify raises off the main thread, so each runs in a process
that can be stopped. The process starts on first use.
"""

import signal

from .reading import traces
from .worker import SECONDS, NoReply, Worker


def verdict_here(response: str, gold: str) -> bool:
    """In this process, as Math-Verify's own users call it."""
    from math_verify import parse, verify

    # Without alarms, as on Windows, its own time-outs fail every call. The worker's still holds.
    seconds = 5 if hasattr(signal, "SIGALRM") else None
    marked = gold if "$" in gold.replace(r"\$", "") or "boxed" in gold else f"${gold}$"
    return bool(
        verify(
            *(parse(text, parsing_timeout=seconds) for text in (marked, response)), timeout_seconds=seconds
        )
    )


class MathVerify(Worker):
    def __init__(self, seconds: float = SECONDS) -> None:
        super().__init__(f"{__name__}:verdict_here", "math_verify", seconds)

    def __call__(self, response: str, gold: str) -> bool:
        """Math-Verify's verdict on what follows any reasoning trace. False after a time-out."""
        reply = traces.split(response)[1]
        try:
            return bool(reply and self.ask(reply, gold))
        except NoReply:
            return False


class SympyEqual(Worker):
    def __init__(self, seconds: float = SECONDS) -> None:
        super().__init__(f"{__package__}.exact.sympy_equality:equal_here", "sympy", seconds)

    def __call__(self, answer: str, gold: str) -> tuple[bool, str]:
        """Whether SymPy finds two answers equal, and why. False after a time-out, or if one is unreadable."""
        try:
            equal, reason = self.ask(answer, gold)
        except NoReply as error:
            return False, f"SymPy gave no verdict: {error}"
        return equal, reason


math_verify = MathVerify()
sympy_equal = SympyEqual()
