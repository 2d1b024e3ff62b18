"""Grading beside generation: a thread takes each response as it arrives, and feeds all cores."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Self, TextIO

from ..models.completion import Completion
from ..runs.attempts import Attempt
from ..runs.journal import TextPlace
from ..runs.records import attempt_line
from ..runs.regrade import attempt_at, failed_attempt
from ..util.parallel import ordered_map, usable_cores
from ..util.spool import Spool
from .parts import Slot, Slots
from .progress import Progress
from .replies import Replies
from .responder import CapReached

_BATCH = 4  # Responses sent to a process at once, and so how far the running score lags.
_ALONE = 64  # Responses that are graded here before any process is started.
_LULL = 0.25  # Seconds without a response, after which the verdicts under way are collected.
_HELD = 256  # Responses that wait for their verdict in memory. Any more are read from the journal again.


_Work = tuple[Slot, Completion, Sequence[str], bool] | None  # None only fills up a batch.


def _graded(work: _Work) -> Attempt | None:
    if work is None:
        return None
    slot, completion, without, maybe_draft = work
    assert slot.row is not None
    if completion.finish_reason == "failed":
        attempt = failed_attempt(slot.row, completion.text, without)
    else:
        attempt = attempt_at(slot.row, completion.text, without, maybe_draft)
    return replace(
        attempt,
        task=slot.task,
        sample=slot.sample,
        finish_reason=completion.finish_reason,
        prompt_tokens=completion.prompt_tokens,
        completion_tokens=completion.completion_tokens,
    )


class LiveGrading:
    """`put` each response that is ready. On leaving the block, `attempts` has them all, by place.

    Each is also appended to `interim`, from which the unfinished run can be reported. A fault in grading is
    raised only at the end, so that it costs no response.
    """

    def __init__(
        self,
        slots: Slots,
        replies: Replies,
        without: Sequence[str],
        progress: Progress,
        interim: TextIO | None,
        workers: int | None = None,
    ) -> None:
        self.slots, self.replies, self.without = slots, replies, without
        self.progress, self.interim, self.workers = progress, interim, workers or usable_cores()
        self.attempts: Spool[Attempt] = Spool()
        self._ready: SimpleQueue[tuple[int, Completion] | int | None] = SimpleQueue()
        self._under_way: deque[tuple[int, TextPlace]] = deque()
        self._abandoned = False
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)

    def put(self, place: int, completion: Completion) -> None:
        if self.slots[place].row is not None:
            self._ready.put((place, completion) if self._ready.qsize() < _HELD else place)

    def _arrivals(self) -> Iterator[_Work]:
        while not self._abandoned:
            try:
                ready = self._ready.get(timeout=_LULL if self._under_way else None)
            except Empty:
                yield None
                continue
            if ready is None:
                return
            place, completion = (ready, None) if isinstance(ready, int) else ready
            self._under_way.append((place, self.replies.noted[place].text_place))
            maybe_draft = place in self.replies.maybe_drafts
            yield self.slots[place], completion or self.replies[place], self.without, maybe_draft

    def _work(self) -> None:
        # Math-Verify works in a process of its own, so this thread's clock cannot show its cost.
        alone = None if "math_verify" in self.without else _ALONE
        try:
            with closing(
                ordered_map(_graded, self._arrivals(), self.workers, _BATCH, alone=alone)
            ) as attempts:
                for attempt in attempts:
                    if attempt:
                        self._keep(attempt, *self._under_way.popleft())
        except BaseException as error:  # It is raised again in the thread that waits for this one.
            self._error = error

    def _keep(self, attempt: Attempt, place: int, text_place: TextPlace) -> None:
        if self.interim and not attempt.failed:
            print(attempt_line(attempt, text_place), end="", file=self.interim, flush=True)
        if place in self.attempts:
            self.progress.points -= self.attempts[place].verdict.score
        else:
            self.progress.graded += 1
        self.attempts[place] = attempt
        self.progress.points += attempt.verdict.score

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._abandoned = kind not in (None, CapReached)
        self._ready.put(None)
        if kind is not KeyboardInterrupt:
            self._thread.join()
        if self._error and kind is None:
            raise self._error
