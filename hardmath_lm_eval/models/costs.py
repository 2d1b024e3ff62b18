"""What requests cost, and the cap that they must not pass."""

import threading
from collections.abc import Callable
from typing import NamedTuple

TEMPLATE_TOKENS = 256  # that a chat template may add to a prompt


class Price(NamedTuple):
    """In dollars for a million tokens."""

    prompt: float
    completion: float


class Tokens(NamedTuple):
    prompt: int
    completion: int

    def cost(self, price: Price) -> float:
        return (self.prompt * price.prompt + self.completion * price.completion) / 1e6


def most_tokens(prompt: str, limit: int) -> Tokens:
    """Without the tokenizer. A prompt has no more tokens than bytes."""
    return Tokens(len(prompt.encode(errors="replace")) + TEMPLATE_TOKENS, limit)


def dollars(amount: float) -> str:
    return f"${amount:,.{2 if amount >= 1 else 6 if 0 < amount < 0.001 else 4}f}"


class Meter:
    """A request is charged in full before it is sent, and gets the difference back when its reply is counted.

    So one whose reply is lost, to a time-out or a kill, stays among the `uncounted` dollars.
    """

    def __init__(
        self,
        price: Price,
        cap: float,
        counted: float,
        uncounted: float,
        record: Callable[[Tokens, Tokens], None],
    ) -> None:
        """`record` stores each change of the counted and the uncounted tokens."""
        self.price, self.cap, self._record = price, cap, record
        self.counted, self.uncounted = counted, uncounted
        self.is_stopped = False
        self._under_way = 0
        self._overrun = 0.0  # The most that a server has billed beyond a request's limit.
        self._changed = threading.Condition()

    def __str__(self) -> str:
        """Requests under way are not shown."""
        lost = not self._under_way and self.uncounted > 1e-9
        more = f" and at most {dollars(self.uncounted)} for replies without counts" if lost else ""
        return dollars(self.counted) + more

    def has_room(self, cost: float) -> bool:
        return self.counted + self.uncounted + cost + self._overrun * (self._under_way + 1) <= self.cap

    def _change(self, counted: Tokens, uncounted: Tokens) -> None:
        self._record(counted, uncounted)
        self.counted += counted.cost(self.price)
        self.uncounted += uncounted.cost(self.price)

    def reserve(self, most: Tokens) -> bool:
        """Waits while requests under way may leave room. False once the cap has stopped the run."""
        cost = most.cost(self.price)
        with self._changed:
            self._changed.wait_for(lambda: not self._under_way or self.has_room(cost))
            self.is_stopped |= not self.has_room(cost)
            if not self.is_stopped:
                self._change(Tokens(0, 0), most)
                self._under_way += 1
            return not self.is_stopped

    def settle(self, most: Tokens, used: Tokens | None) -> None:
        with self._changed:
            self._under_way -= 1
            self._changed.notify_all()
            if used is not None:
                self._overrun = max(self._overrun, used.cost(self.price) - most.cost(self.price))
                self._change(used, Tokens(-most.prompt, -most.completion))
