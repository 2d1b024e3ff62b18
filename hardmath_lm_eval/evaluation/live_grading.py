"""Grading beside generation: a thread reads each response as it arrives, and feeds all cores."""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Self

from ..answers import Verdict
from ..benchmarks.benchmark import item_of
from ..benchmarks.cache import Row
from ..harness.tasks import judged
from ..models.completion import Completion
from ..runs.attempts import Attempt, Response
from ..runs.regrade import as_row
from ..util.parallel import ordered_map, usable_cores
from .progress import Progress

_BATCH = 4  # responses sent to a process at once, and so how far the running score lags
_ALONE = 64  # graded here before any process is started
_LULL = 0.25  # seconds without a response, after which the verdicts under way are collected
_Work = tuple[Completion, Row, Sequence[str]] | None  # None only fills up a batch


class Slot(NamedTuple):
    """Where a response belongs. `row` is None in a task with filters of its own, which lm-eval applies."""

    task: str
    row: Row | None
    sample: int


def _judged(work: _Work) -> dict[str, Any] | None:
    if work is None:
        return None
    completion, row, without = work
    if completion.finish_reason == "failed":
        return judged("", row, without) | {"reason": f"no answer: the request failed ({completion.text})"}
    return judged(completion.text, row, without)


class LiveGrading:
    """`put` the place of each response that is ready. On leaving the block, `verdicts` has them all.

    Each is also appended to `interim`, a file of verdicts from which the unfinished run can be reported.
    A fault in grading is raised only then, so that it costs no response.
    """

    def __init__(
        self,
        slots: Sequence[Slot],
        completion: Callable[[int], Completion],
        without: Sequence[str],
        progress: Progress,
        interim: Path | None,
        workers: int | None = None,
    ) -> None:
        self.slots, self.completion, self.without = slots, completion, without
        self.progress, self.interim, self.workers = progress, interim, workers or usable_cores()
        self.verdicts: dict[int, dict[str, Any]] = {}
        self._ready: SimpleQueue[int | None] = SimpleQueue()
        self._under_way: deque[tuple[int, Completion]] = deque()
        self._abandoned = False
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)

    def put(self, place: int) -> None:
        if self.slots[place].row is not None:
            self._ready.put(place)

    def _arrivals(self) -> Iterator[_Work]:
        while not self._abandoned:
            try:
                place = self._ready.get(timeout=_LULL if self._under_way else None)
            except Empty:
                yield None
                continue
            if place is None:
                return
            completion = self.completion(place)
            self._under_way.append((place, completion))
            yield completion, self.slots[place].row or {}, self.without

    def _work(self) -> None:
        try:
            with (
                self.interim.open("w", encoding="ascii") if self.interim else nullcontext() as file,
                closing(
                    ordered_map(_judged, self._arrivals(), self.workers, _BATCH, alone=_ALONE)
                ) as verdicts,
            ):
                for verdict in filter(None, verdicts):
                    place, completion = self._under_way.popleft()
                    if file and completion.finish_reason != "failed":
                        print(json.dumps(self._row(place, completion, verdict)), file=file, flush=True)
                    self.progress.graded += place not in self.verdicts
                    self.progress.points += verdict["score"] - self.verdicts.get(place, {}).get("score", 0)
                    self.verdicts[place] = verdict
        except BaseException as error:  # raised again in the thread that waits for this one
            self._error = error

    def _row(self, place: int, completion: Completion, verdict: dict[str, Any]) -> dict[str, Any]:
        task, row, sample = self.slots[place]
        attempt = Attempt(
            item_of(row or {}), Verdict.from_dict(verdict), task, sample, completion.finish_reason
        )
        return as_row(Response(attempt, completion.text))

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._abandoned = kind is not None
        self._ready.put(None)
        if kind is not KeyboardInterrupt:
            self._thread.join()
        if self._error and kind is None:
            raise self._error
