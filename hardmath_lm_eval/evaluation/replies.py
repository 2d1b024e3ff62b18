"""The responses to a list of prompts, each whole: with its continuations, and the opening of its trace."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ..answers.reading import traces
from ..models.backends.base import before_stop
from ..models.completion import Completion, Request
from ..runs.journal import TextPlace, joined
from ..util.errors import InputError
from ..util.spool import Spool
from .progress import Progress
from .responder import Ask, Responder

_ENDING = ("finish_reason", "prompt_tokens", "completion_tokens")


class Noted(NamedTuple):
    ending: dict[str, Any]  # The finish reason, with the token counts.
    text_place: TextPlace


class Replies:
    """Each is known by its place among the asks, and is read from the journal when it is wanted."""

    def __init__(
        self, responder: Responder, asks: Sequence[Ask], is_ours: Callable[[int], bool] = lambda _: True
    ) -> None:
        """A shard asks only for the places that are its own."""
        self.responder, self.requests = responder, responder.requests(asks)
        self.noted: Spool[Noted] = Spool()
        self.maybe_drafts: set[int] = set()  # Cut off, and nothing shows whether a trace was open.
        self.refused: set[str] = set()  # The sampling settings that a server did not take.
        self.highest_limit = 0
        self.lowered_limits: set[int] = set()  # Where a server had no room for the default limit.
        self._cut: set[int] = set()
        self.firsts: dict[Request, int] = {}  # Each distinct request, with its first place.
        self._repeats: dict[Request, list[int]] = {}  # The further places of a request.
        for place, request in enumerate(self.requests):
            if self.firsts.setdefault(request, place) != place:
                self._repeats.setdefault(request, []).append(place)
        for request in [request for request, place in self.firsts.items() if not is_ours(place)]:
            del self.firsts[request]
        self.wanted = sum(len(self._places(request)) for request in self.firsts)
        self._failures: Counter[str] = Counter()
        self._extensions: dict[Request, list[Request]] = {}
        self._usual_opening = ""

    def __len__(self) -> int:
        return len(self.requests)

    def __iter__(self) -> Iterator[Completion]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, place: int) -> Completion:
        return self._whole(self.requests[place])[0]

    def text(self, place: int) -> str:
        """Empty where the request failed."""
        return self.responder.journal.text_at(self.noted[place].text_place)

    def _places(self, request: Request) -> list[int]:
        return [self.firsts[request], *self._repeats.get(request, ())]

    def _parts(self, request: Request) -> list[Request]:
        """Those since the last time that it was asked from the start."""
        parts = [request, *self._extensions.get(request, ())]
        return parts[max(at for at, part in enumerate(parts) if part.prompt == request.prompt) :]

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
        backend = self.responder.backend
        whole = traces.reopened(
            completion.text, backend.opening(request.prompt, completion, self._usual_opening)
        )
        text = before_stop(whole, backend.stop_text(request))
        opening = whole[: len(whole) - len(completion.text)]
        return (
            completion._replace(
                text=text, finish_reason=completion.finish_reason if text == whole else "stop"
            ),
            TextPlace(list(map(self.responder.key, self._parts(request))), opening, len(text)),
        )

    def are_pending(self) -> bool:
        return not all(map(self.responder.has, self.firsts))

    def _extended(
        self, longer: Mapping[Request, Request | None], progress: Progress
    ) -> Iterator[tuple[Request, Completion]]:
        """Ask for each cut-off request's longer one, if it has one."""
        waiting: dict[Request, list[Request]] = {}  # What is asked, and on whose behalf.
        for request, more in longer.items():
            if more:
                waiting.setdefault(more, []).append(request)
                progress.done -= len(self._places(request))
        asks = sorted(waiting)  # All processes must see one order.
        for asked, latest in self.responder.complete(asks, progress) if asks else ():
            for request in waiting[asked]:
                self._extensions.setdefault(request, []).append(asked)
                yield request, latest

    def _cut_off(self) -> Iterator[tuple[Request, Completion]]:
        for request, place in self.firsts.items():
            if place in self._cut:
                yield request, self._joined(request, None)

    def _rounds(self, progress: Progress) -> Iterator[tuple[Request, Completion]]:
        """Each request with its latest part. One that was cut off comes again when it has been extended."""
        responder = self.responder
        yield from responder.complete(list(self.firsts), progress)
        short = [request for request, cut in self._cut_off() if not cut.max_tokens]
        if probes := responder.backend.probes(short):
            deque(responder.complete(probes, progress), maxlen=0)
        raised = {request: responder.at_default(request) for request in short}
        yield from self._extended({old: new for old, new in raised.items() if new != old}, progress)
        for had, extra in pairwise([0, *responder.extras]):
            longer = {
                request: responder.extension(request, cut, had, extra) for request, cut in self._cut_off()
            }
            yield from self._extended(longer, progress)

    def _noted(self, place: int, latest: Completion | None = None) -> Completion:
        completion, text_place = self._whole(self.requests[place], latest)
        self.noted[place] = Noted({name: getattr(completion, name) for name in _ENDING}, text_place)
        (self._cut.add if completion.finish_reason == "length" else self._cut.discard)(place)
        asked = self._parts(self.requests[place])[-1].max_tokens
        allowed = completion.max_tokens or asked
        self.highest_limit = max(self.highest_limit, allowed)
        if allowed != asked and allowed < self.responder.backend.default_tokens:
            self.lowered_limits.add(allowed)
        self.refused.update(completion.refused)
        if self.responder.backend.may_be_draft(completion):
            self.maybe_drafts.add(place)
        else:
            self.maybe_drafts.discard(place)
        return completion

    def arrivals(self, progress: Progress) -> Iterator[tuple[int, Completion]]:
        """Each response as it is ready, with its place. Some come again, longer or better understood."""
        openings = []
        closed = set()  # These show where their trace ends, and so were read rightly.
        for request, latest in self._rounds(progress):
            for place in self._places(request):
                completion = self._noted(place, latest)
                if completion.finish_reason == "failed":
                    self._failures[completion.text] += 1
                elif completion.finish_reason == "stop":
                    openings.append(traces.closed_unopened(completion.text))
                    if openings[-1]:
                        closed.add(place)
                progress.done, progress.failed = progress.done + 1, self._failures.total()
                yield place, completion
        options, backend = self.responder.options, self.responder.backend
        if options.trace_opened is None and (opening := traces.usual_opening(openings)):
            self._usual_opening, again = (
                opening,
                {place for place in range(len(self)) if place in self.noted} - closed,
            )
        elif backend.may_hide_opening:
            again = self._cut - self.maybe_drafts
        else:
            again = set(self.maybe_drafts)
        for place in sorted(again):
            yield place, self._noted(place)

    def wait(self, progress: Progress) -> None:
        with progress:
            deque(self.arrivals(progress), maxlen=0)

    def require_all(self, advice: str = "") -> None:
        if self._failures:
            listing = "".join(f"\n  {count} x {cause}" for cause, count in self._failures.most_common(5))
            raise InputError(
                f"{self._failures.total()} of {self.wanted} requests failed, so nothing is scored:{listing}\n"
                f"The other responses are kept. Run the same command again to retry these. {advice}".rstrip()
            )


def respond(responder: Responder, asks: Sequence[Ask]) -> Replies:
    """When all have arrived or failed."""
    replies = Replies(responder, asks)
    replies.wait(Progress(len(asks), not responder.backend.rank, responder.backend.meter))
    return replies
