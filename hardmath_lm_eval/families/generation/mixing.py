"""Rows dealt so that each group of problems has its share, however rarely it is drawn."""

import random
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TypeVar

Row = TypeVar("Row")
_PATIENCE = 300  # rows without one of a group, which these ranges then do not have
_KEPT = 2_000  # of a group's rows that came before their turn


def dealt(rows: Iterator[tuple[str, Row]], mix: Mapping[str, int], rng: random.Random) -> Iterator[Row]:
    """Deal shuffled rounds that each hold the mix exactly. A group that runs out leaves the mix."""
    waiting: dict[str, deque[Row]] = {group: deque(maxlen=_KEPT) for group in mix}
    left = Counter(mix)
    while turns := list(left.elements()):
        rng.shuffle(turns)
        for wanted in turns:
            for group, row in islice(rows, _PATIENCE if wanted in left and not waiting[wanted] else 0):
                waiting[group].append(row)
                if group == wanted:
                    break
            if waiting[wanted]:
                yield waiting[wanted].popleft()
            else:
                del left[wanted]
    # Nothing is lost to a group that was given up too early.
    yield from (row for queue in waiting.values() for row in queue)
    yield from (row for _, row in rows)
