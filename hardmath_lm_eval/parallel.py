"""Mapping over a stream on several cores, in order and in constant memory."""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _apply(function: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    return [function(item) for item in items]


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, batch: int
) -> Generator[Result, None, None]:
    """Like `map`. The first batch runs here, so that a small job starts no process."""
    stream = iter(items)
    yield from map(function, stream if workers <= 1 else islice(stream, batch))
    if not (waiting := list(islice(stream, batch))):
        return
    # Forking is unsafe beside a progress bar's thread.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    running: deque[Future[list[Result]]] = deque()
    try:
        while waiting or running:
            while waiting and len(running) < 2 * workers:
                running.append(pool.submit(_apply, function, waiting))
                waiting = list(islice(stream, batch))
            yield from running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
