"""The responses to a list of prompts, each whole: with its continuations, and the opening of its trace."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from ..answers.reading import traces
from ..models.backends.base import before_stop
from ..models.completion import Completion, Request
from ..runs.journal import TextPlace, joined
from ..util.errors import InputError
from ..util.log import logger
from .progress import Progress
from .responder import Ask, Responder


class Replies:
    """Each is known by its place among the asks, and is read from the journal when it is wanted."""

    def __init__(self, responder: Responder, asks: Sequence[Ask]) -> None:
        self.responder, self.requests = responder, responder.requests(asks)
        self.endings: dict[int, dict[str, Any]] = {}  # Each finish reason, with the token counts.
        self.text_places: dict[int, TextPlace] = {}
        self._failures: Counter[str] = Counter()
        self._extensions: dict[Request, list[Request]] = {}
        self._opening = traces.THINK if responder.options.trace_opened else ""

    def __len__(self) -> int:
        return len(self.requests)

    def __iter__(self) -> Iterator[Completion]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, place: int) -> Completion:
        return self._whole(self.requests[place])[0]

    def text(self, place: int) -> str:
        """Empty where the request failed."""
        return self.responder.journal.text_at(self.text_places[place])

    def _parts(self, request: Request) -> list[Request]:
        """A back end that cannot go on from a cut was asked again from the start."""
        parts = [request, *self._extensions.get(request, ())]
        return parts if self.responder.backend.continues else parts[-1:]

    def _joined(self, request: Request, latest: Completion | None) -> Completion:
        *cut_parts, last = self._parts(request)
        latest = latest or self.responder.stored(last)
        if not cut_parts or latest.finish_reason == "failed":
            return latest
        parts = [*map(self.responder.stored, cut_parts), latest]
        tokens = sum(part.completion_tokens or 0 for part in parts)
        text = joined([part.text for part in parts])
        return Completion(text, latest.finish_reason, parts[0].prompt_tokens, tokens)

    def _whole(self, request: Request, latest: Completion | None = None) -> tuple[Completion, TextPlace]:
        """A chat template may open the trace. Without its marker, a cut-off trace passes for a reply."""
        completion = self._joined(request, latest)
        if completion.finish_reason == "failed":
            return completion, TextPlace()
        whole = traces.reopened(completion.text, traces.opened_by(request.prompt) or self._opening)
        text = before_stop(whole, self.responder.backend.stop_text(request))
        opening = whole[: len(whole) - len(completion.text)]
        return (
            completion._replace(
                text=text, finish_reason=completion.finish_reason if text == whole else "stop"
            ),
            TextPlace(list(map(self.responder.key, self._parts(request))), opening, len(text)),
        )

    def are_pending(self) -> bool:
        return bool(self.responder.extras) or not all(map(self.responder.has, self.requests))

    def _ready(self, progress: Progress) -> Iterator[tuple[Request, Completion]]:
        """Each request that needs no further extension, with its latest part."""
        responder = self.responder
        waiting = {request: [request] for request in self.requests}  # What is asked, and on whose behalf.
        for had, extra in zip_longest([0, *responder.extras], responder.extras):
            later: dict[Request, list[Request]] = {}
            for asked, latest in responder.complete(list(waiting), progress):
                for request in waiting[asked]:
                    more = extra and responder.extension(request, self._joined(request, latest), had, extra)
                    if more:
                        self._extensions.setdefault(request, []).append(more)
                        later.setdefault(more, []).append(request)
                    else:
                        yield request, latest
            waiting = dict(sorted(later.items()))  # All processes must see one order.

    def _noted(self, place: int, latest: Completion | None = None) -> Completion:
        completion, self.text_places[place] = self._whole(self.requests[place], latest)
        self.endings[place] = {name: value for name, value in completion._asdict().items() if name != "text"}
        return completion

    def arrivals(self, progress: Progress) -> Iterator[tuple[int, Completion]]:
        """Each response as it is ready, with its place. Some come again if prompts prove to open a trace."""
        places: dict[Request, list[int]] = {}
        for place, request in enumerate(self.requests):
            places.setdefault(request, []).append(place)
        openings = []
        closed = set()  # These show where their trace ends, and so were read rightly.
        for request, latest in self._ready(progress):
            for place in places[request]:
                completion = self._noted(place, latest)
                if completion.finish_reason == "failed":
                    self._failures[completion.text] += 1
                elif completion.finish_reason == "stop":
                    openings.append(traces.closed_unopened(completion.text))
                    if openings[-1]:
                        closed.add(place)
                progress.done, progress.failed = len(self.endings), self._failures.total()
                yield place, completion
        if self.responder.options.trace_opened is None and (opening := self._unseen_opening(openings)):
            self._opening = opening
            for place in sorted(self.endings.keys() - closed):
                yield place, self._noted(place)

    def _unseen_opening(self, openings: Sequence[str]) -> str:
        """What a server's template adds. Where every response was cut off, only the model can tell."""
        backend, options = self.responder.backend, self.responder.options
        if openings or backend.continues or len(self.endings) == self._failures.total():
            return traces.usual_opening(openings)
        if backend.thinks() if options.thinking is None else options.thinking:
            logger.warning("No response ended, so each is taken for a trace. If not, add --no-trace-opened.")
            return traces.THINK
        logger.warning("No response ended. If the server's template opens a trace, add --trace-opened.")
        return ""

    def wait(self, progress: Progress) -> None:
        with progress:
            deque(self.arrivals(progress), maxlen=0)

    def require_all(self, advice: str = "") -> None:
        if self._failures:
            listing = "".join(f"\n  {count} x {cause}" for cause, count in self._failures.most_common(5))
            raise InputError(
                f"{self._failures.total()} of {len(self)} requests failed, so nothing is scored:{listing}\n"
                f"The other responses are kept. Run the same command again to retry these. {advice}".rstrip()
            )


def respond(responder: Responder, asks: Sequence[Ask]) -> Replies:
    """When all have arrived or failed."""
    replies = Replies(responder, asks)
    replies.wait(Progress(len(asks), shown=not responder.backend.rank))
    return replies
