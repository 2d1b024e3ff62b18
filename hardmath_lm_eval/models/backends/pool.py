"""Requests on daemon threads: a ThreadPoolExecutor would make Ctrl-C wait for those under way."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_POLL = 0.1  # seconds; on Windows only a wait with a limit notices Ctrl-C


class Pool(Generic[Item, Result]):
    """At most twice as many items as there are workers are under way or waiting to be taken."""

    def __init__(self, work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> None:
        self._work, self._items, self._left = work, deque(items), len(items)
        self._workers = min(workers, len(items))
        self._room = threading.Semaphore(2 * workers)
        self._arrived: deque[tuple[Item, Result]] = deque()
        self._errors: list[Exception] = []
        self._news = threading.Event()

    def _run(self) -> None:
        while self._room.acquire():
            try:
                item = self._items.popleft()
            except IndexError:
                self._room.release()  # for the next worker, which must see the end too
                return
            try:
                self._arrived.append((item, self._work(item)))
            except Exception as error:
                self._items.clear()
                self._errors.append(error)
            self._news.set()

    def _take(self) -> list[tuple[Item, Result]]:
        taken = [self._arrived.popleft() for _ in range(len(self._arrived))]
        self._left -= len(taken)
        self._room.release(len(taken))
        return taken

    def results(self) -> Iterator[list[tuple[Item, Result]]]:
        """All that have arrived, again and again; also before Ctrl-C or a worker's error is passed on."""
        try:
            for _ in range(self._workers):
                threading.Thread(target=self._run, daemon=True).start()
            while self._left:
                if self._errors:
                    raise self._errors[0]
                if self._arrived:
                    yield self._take()
                elif self._news.wait(_POLL):
                    self._news.clear()
        except (KeyboardInterrupt, Exception):
            self._items.clear()
            if self._arrived:
                yield self._take()
            raise
        finally:
            self._items.clear()
            self._room.release()
