"""Mapping over a stream on several cores, in order and in constant memory."""

import multiprocessing
import multiprocessing.resource_tracker
import multiprocessing.util
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from itertools import chain, islice
from multiprocessing.connection import Connection
from typing import NoReturn, TypeVar

import loky
from loky.backend.utils import kill_process_tree
from loky.process_executor import TerminatedWorkerError

from .errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
_BATCH_BYTES = 1 << 20
_WORTH_WORKERS = 2.0  # seconds
_STARTING = threading.Lock()


def usable_cores() -> int:
    """Within the process's affinity, a container's quota and the size of a pool on Windows."""
    return int(loky.cpu_count())


def _apply(function: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    return [function(item) for item in items]


def batches(
    items: Iterable[Item], most: int, weight: Callable[[Item], int] | None = None
) -> Iterator[list[Item]]:
    """Lists of at most `most` items. With `weight` in bytes, a batch also ends at about a megabyte."""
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


def _serve_parent(lifeline: Connection) -> None:
    """A worker leaves Ctrl-C to its parent, and ends with it even if that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        with suppress(OSError):
            lifeline.poll(None)  # Nothing is ever sent, so this returns when the parent's end closes.
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _starting_workers() -> Iterator[None]:
    """A worker that is half started would answer Ctrl-C, or its parent's exit, with a traceback."""
    with _STARTING:
        if not hasattr(signal, "pthread_sigmask"):
            yield
            return
        multiprocessing.resource_tracker.ensure_running()  # Its first start would unblock the signal.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # A new process inherits this.
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def exit_at_once(status: int) -> NoReturn:
    """End this process and its workers, without waiting for any work or thread."""
    with _STARTING:
        for child in multiprocessing.active_children():
            kill_process_tree(child)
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


def _in_workers(
    function: Callable[[Item], Result], work: Iterable[list[Item]], workers: int
) -> Iterator[Result]:
    """loky's workers do not run the main module again, so a user's script needs no `__main__` guard."""
    lifeline, parents_end = multiprocessing.Pipe(duplex=False)
    pool = loky.ProcessPoolExecutor(workers, initializer=_serve_parent, initargs=(lifeline,))
    running: deque[Future[list[Result]]] = deque()
    try:
        for batch in work:
            with _starting_workers():
                running.append(pool.submit(_apply, function, batch))
            while running and (running[0].done() or len(running) >= 2 * workers):
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    except TerminatedWorkerError:
        with _STARTING:  # If `exit_at_once` killed it, the process ends while this waits.
            raise InputError(
                "A worker process was killed, perhaps because memory ran out. Free some, and repeat the "
                "command."
            ) from None
    finally:
        pool.shutdown(kill_workers=True)
        lifeline.close()
        parents_end.close()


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
    work = batches(stream, batch, weight)
    if first := next(work, None):
        yield from _in_workers(function, chain([first], work), workers)
