"""Math-Verify's and SymPy's verdicts, to set beside ours. Neither decides our score.

Counts cannot bound their work, and Math-Verify raises off the main thread, so each runs in a process
that can be stopped. The process starts on first use.
"""

import signal
from itertools import product

from .reading import traces
from .worker import SECONDS, NoReply, Worker


def verdict_here(response: str, gold: str) -> bool | None:
    """Math-Verify's verdict in this process, or None where one of its alarms kept it from agreeing."""
    from math_verify import parse, verify
    from math_verify.errors import TimeoutException

    # Without alarms, as on Windows, its own time-outs fail every call. The worker's still holds.
    seconds = 5 if hasattr(signal, "SIGALRM") else None
    marked = gold if "$" in gold.replace(r"\$", "") or "boxed" in gold else f"${gold}$"
    # By default it takes an error and a time-out alike for a no. Only the error is one.
    try:
        readings = [parse(text, parsing_timeout=seconds, raise_on_error=True) for text in (marked, response)]
    except TimeoutException:
        return None
    except Exception:
        return False
    timed_out = False
    for pair in product(*readings):
        try:
            if verify(*pair, timeout_seconds=seconds, raise_on_error=True):
                return True
        except TimeoutException:
            timed_out = True
        except Exception:
            continue
    return None if timed_out else False


class MathVerify(Worker):
    def __init__(self, seconds: float = SECONDS) -> None:
        super().__init__(f"{__name__}:verdict_here", "math_verify", seconds)

    def __call__(self, response: str, gold: str) -> bool | None:
        """Math-Verify's verdict on what follows any reasoning trace, or None after a time-out."""
        reply = traces.split(response)[1]
        try:
            return self.ask(reply, gold) if reply else False
        except NoReply:
            return None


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
