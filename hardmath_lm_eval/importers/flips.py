"""Our verdicts beside those that a file came with."""

from collections import Counter
from collections.abc import Iterable

from ..runs.attempts import Attempt

_KEPT = 20  # rows of each kind


def flip(attempt: Attempt) -> str | None:
    """Gained if only we give full marks, and lost if only they do."""
    theirs = attempt.extras.get("theirs")
    if theirs is None or attempt.verdict.fault or (theirs >= 1) == attempt.verdict.correct:
        return None
    return "gained" if attempt.verdict.correct else "lost"


class Flips:
    """Counted from a stream, over the responses that both sides scored."""

    def __init__(self, attempts: Iterable[Attempt] = ()) -> None:
        self.counts: Counter[str] = Counter()
        self.first: dict[str, list[Attempt]] = {"gained": [], "lost": []}
        for attempt in attempts:
            self.add(attempt)

    def add(self, attempt: Attempt) -> None:
        if "theirs" not in attempt.extras or attempt.verdict.fault:
            return
        self.counts["both"] += 1
        self.counts["ours"] += attempt.verdict.correct
        if kind := flip(attempt):
            self.counts[kind] += 1
            if self.counts[kind] <= _KEPT:
                self.first[kind].append(attempt)

    def summary(self) -> list[str]:
        both, ours, gained, lost = (self.counts[name] for name in ("both", "ours", "gained", "lost"))
        if not both:
            return []
        theirs = ours - gained + lost
        return [
            f"Of {both:,} responses with a verdict in the file, theirs accept {theirs:,} "
            f"({theirs / both:.1%}) and ours {ours:,} ({ours / both:.1%}): {gained:,} gained, {lost:,} lost."
        ]
