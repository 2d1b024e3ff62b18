"""Mapping over a stream on several cores, in order and in constant memory."""

import multiprocessing
import multiprocessing.util
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import NoReturn, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_BATCH_BYTES = 1 << 20
_WORTH_WORKERS = 2.0  # seconds
_STARTING = threading.Lock()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _apply(function: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    return [function(item) for item in items]


def batches(
    items: Iterable[Item], most: int, weight: Callable[[Item], int] | None = None
) -> Iterator[list[Item]]:
    """Of at most so many items. With `weight` in bytes, a batch also ends at about a megabyte."""
    batch: list[Item] = []
    held = 0
    for item in items:
        batch.append(item)
        held += weight(item) if weight else 0
        if len(batch) >= most or held >= _BATCH_BYTES:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def _serve_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends with it even if that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _starting_workers() -> Iterator[None]:
    """A worker that is half started would answer Ctrl-C, or its parent's exit, with a traceback."""
    with _STARTING:
        if not hasattr(signal, "pthread_sigmask"):
            yield
            return
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # a new process inherits this
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def exit_at_once(status: int) -> NoReturn:
    """End this process and its workers, without waiting for any work or thread."""
    with _STARTING:
        for child in multiprocessing.active_children():
            child.kill()
        # Frees the queues' semaphores, as a normal exit does. Python would report them as leaked.
        multiprocessing.util._run_finalizers(0)  # type: ignore[attr-defined]
        os._exit(status)


def _while_cheap(function: Callable[[Item], Result], stream: Iterator[Item]) -> Iterator[Result]:
    """Workers take a second to start, and cannot help where reading and writing are most of the work."""
    start, working = time.thread_time(), 0.0
    for item in stream:
        before = time.thread_time()
        result = function(item)
        working += time.thread_time() - before
        yield result
        if working > _WORTH_WORKERS and working > (time.thread_time() - start) / 3:
            return


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int,
    batch: int,
    *,
    alone: int | None = None,
    weight: Callable[[Item], int] | None = None,
) -> Generator[Result, None, None]:
    """Like `map`. It starts here, and takes workers once the work is worth them, or after `alone` items."""
    stream = iter(items)
    if workers <= 1 or alone:
        yield from map(function, stream if workers <= 1 else islice(stream, alone))
    else:
        yield from _while_cheap(function, stream)
    pool = None
    running: deque[Future[list[Result]]] = deque()
    try:
        for waiting in batches(stream, batch, weight):
            # Forking is unsafe beside a progress bar's thread.
            pool = pool or ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _serve_parent)
            with _starting_workers():
                running.append(pool.submit(_apply, function, waiting))
            while running and (running[0].done() or len(running) >= 2 * workers):
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
