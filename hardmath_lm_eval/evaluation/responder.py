"""Prompts to responses on any back end: checked, deduplicated, journalled and extended."""

import hashlib
import json
import sys
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from ..answers.reading import traces
from ..models.backends.base import Backend, before_stop, warn
from ..models.completion import Completion, Request
from ..runs.journal import Journal
from ..util.errors import InputError
from .progress import Progress

_LEAST_ROOM = 256  # tokens for a response, below which a prompt is too long
_ROOM_STEP = 64  # room is rounded down to this, so that prompts of like length share a batch
# These change how fast responses come, not what they say.
_PACE = frozenset(
    """num_concurrent max_retries timeout retry_wait accept_empty gpu_memory_utilization max_num_seqs
    enable_prefix_caching enforce_eager tensor_parallel_size data_parallel_size parallelize max_model_len
    max_length attention_backend""".split()
)


class Ask(NamedTuple):
    prompt: str
    sample: int = 0
    stop: tuple[str, ...] = ()
    name: str = "a prompt"  # for messages


class Responder:
    def __init__(self, backend: Backend, folder: Path, continued: Sequence[int] = ()) -> None:
        """`continued` are the values that --continue had before. A larger one goes on from them."""
        self.backend, self.options, self.folder = backend, backend.options, folder
        extra = self.options.extra_tokens
        self.extras = [*(earlier for earlier in continued if earlier < extra), extra] if extra else []
        if max(continued, default=0) > extra and not backend.rank:
            warn(f"Note: {folder} also has longer responses. To use them, add --continue {max(continued)}.")
        self.journal = Journal(folder, backend.rank)
        self._unjournalled: dict[Request, Completion] = {}  # failures, and what other processes finished
        self._has_planned = False

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that decides a response, besides its request."""
        arguments = {name: value for name, value in self.options.arguments.items() if name not in _PACE}
        return self.options.identity() | {
            "revision": self.backend.revision,
            "chat": self.backend.chat,
            "arguments": arguments,
        }

    def prompt_for(self, text: str) -> str:
        """One user turn, after the system prompt."""
        system = self.options.system
        if not self.backend.chat:
            return (system or "") + text  # as lm-eval joins them
        turns = [{"role": "system", "content": system}] if system else []
        return self.backend.render([*turns, {"role": "user", "content": text}])

    def _key(self, request: Request) -> str:
        return hashlib.sha256(json.dumps([self.identity, *request], sort_keys=True).encode()).hexdigest()[:32]

    def _room(self, prompt: str) -> int | None:
        context, length = self.backend.context, self.backend.count_tokens(prompt)
        return None if context is None or length is None else context - length

    def requests(self, asks: Sequence[Ask]) -> list[Request]:
        """Raises InputError for a prompt that leaves its response too little room. None is ever cut."""
        wanted = self.options.max_tokens
        rooms = {prompt: self._room(prompt) for prompt in {ask.prompt for ask in asks}}
        requests = []
        for ask in asks:
            room = rooms[ask.prompt]
            if room is not None and room < (wanted or _LEAST_ROOM):
                least = min(room for room in rooms.values() if room is not None)
                raise InputError(
                    f"The prompt of {ask.name} is too long: it leaves {max(room, 0):,} of the context's "
                    f"{self.backend.context:,} tokens, and the response needs {wanted or _LEAST_ROOM:,}. "
                    + (f"Set --max-tokens {least} or less, use" if least > 0 else "Use")
                    + " fewer --shots, or give the model a longer context."
                )
            default = (
                self.backend.default_tokens
                if room is None
                else min(self.backend.default_tokens, room - room % _ROOM_STEP)
            )
            sample = ask.sample if self.options.temperature else 0
            requests.append(Request(ask.prompt, sample, wanted or default, ask.stop))
        return requests

    def respond(self, asks: Sequence[Ask]) -> "Replies":
        """When all have arrived or failed."""
        replies = Replies(self, asks)
        replies.wait(Progress(len(asks), shown=not self.backend.rank))
        return replies

    def has(self, request: Request) -> bool:
        return self._key(request) in self.journal

    def stored(self, request: Request) -> Completion:
        key = self._key(request)
        return self.journal[key] if key in self.journal else self._unjournalled[request]

    def complete(
        self, requests: Sequence[Request], progress: Progress
    ) -> Iterator[tuple[Request, Completion]]:
        """Each distinct request once, as it is ready: first those that the journal has."""
        backend, known = self.backend, {request: self.has(request) for request in requests}
        if backend.world == 1 and all(known.values()):
            yield from ((request, self.stored(request)) for request in known)
            return
        share = backend.batches(list(known))[backend.rank :: backend.world]
        ours = [request for batch in share for request in batch]
        yield from ((request, self.stored(request)) for request in ours if known[request])
        for batch in share:
            if pending := [request for request in batch if not known[request]]:
                self._plan()
                progress.start_clock()
                for pairs in backend.complete(pending):
                    self.journal.add({self._key(r): c for r, c in pairs if c.finish_reason != "failed"})
                    self._unjournalled |= {r: c for r, c in pairs if c.finish_reason == "failed"}
                    for request, completion in pairs:
                        progress.generated(completion.completion_tokens)
                        yield request, completion
        if backend.world > 1:
            theirs = dict(backend.gather([(request, self.stored(request)) for request in ours]))
            self._unjournalled |= theirs
            yield from ((request, theirs[request]) for request in theirs.keys() - set(ours))

    def _plan(self) -> None:
        if not self._has_planned and (plan := self.backend.plan()):
            if not plan.fits:
                raise InputError(f"{plan} To overrule the plan, give --memory-gb.")
            print(plan, file=sys.stderr)
        self._has_planned = True

    def extension(self, request: Request, cut: Completion, had: int, extra: int) -> Request | None:
        """The request that raises a cut-off response's extra tokens from `had`, if it has room."""
        if cut.finish_reason != "length":
            return None
        if not self.backend.continues:
            return request._replace(max_tokens=request.max_tokens + extra)
        prompt = request.prompt + _start(cut)
        room = self._room(prompt)
        tokens = extra - had if room is None else min(extra - had, room)
        return request._replace(prompt=prompt, max_tokens=tokens) if tokens > 0 else None


def _start(cut: Completion) -> str:
    """A cut may fall inside a character."""
    return cut.text.rstrip("\ufffd")


class Replies:
    """The responses to some asks, by their place. Each is read from the journal when it is wanted."""

    def __init__(self, responder: Responder, asks: Sequence[Ask]) -> None:
        self.responder, self.requests = responder, responder.requests(asks)
        self.endings: dict[int, dict[str, Any]] = {}  # each finish reason, with the token counts
        self._failures: Counter[str] = Counter()
        self._extensions: dict[Request, list[Request]] = {}
        self._opening = traces.THINK * bool(responder.options.trace_opened)

    def __len__(self) -> int:
        return len(self.requests)

    def __iter__(self) -> Iterator[Completion]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, place: int) -> Completion:
        return self._finished(self.requests[place], self._joined(self.requests[place]))

    def _joined(self, request: Request) -> Completion:
        completion = self.responder.stored(request)
        for following in self._extensions.get(request, ()):
            first, completion = completion, self.responder.stored(following)
            if self.responder.backend.continues and completion.finish_reason != "failed":
                tokens = (first.completion_tokens or 0) + (completion.completion_tokens or 0)
                completion = Completion(
                    _start(first) + completion.text, completion.finish_reason, first.prompt_tokens, tokens
                )
        return completion

    def _finished(self, request: Request, completion: Completion) -> Completion:
        """A chat template may open the trace. Without its marker, a cut-off trace passes for a reply."""
        if completion.finish_reason == "failed":
            return completion
        opening = traces.opened_by(request.prompt) or self._opening
        whole = traces.reopened(completion.text, opening)
        text = before_stop(whole, self.responder.backend.stop_text(request))
        return completion._replace(
            text=text, finish_reason=completion.finish_reason if text == whole else "stop"
        )

    def are_pending(self) -> bool:
        return bool(self.responder.extras) or not all(map(self.responder.has, self.requests))

    def _ready(self, progress: Progress) -> Iterator[Request]:
        responder = self.responder
        waiting = {request: [request] for request in self.requests}  # what is asked, and on whose behalf
        for had, extra in zip_longest([0, *responder.extras], responder.extras):
            later: dict[Request, list[Request]] = {}
            for asked, _ in responder.complete(list(waiting), progress):
                for request in waiting[asked]:
                    if extra and (more := responder.extension(request, self._joined(request), had, extra)):
                        self._extensions.setdefault(request, []).append(more)
                        later.setdefault(more, []).append(request)
                    else:
                        yield request
            waiting = dict(sorted(later.items()))  # all processes must see one order

    def _note_ending(self, place: int) -> Completion:
        completion = self[place]
        self.endings[place] = {name: value for name, value in completion._asdict().items() if name != "text"}
        return completion

    def arrivals(self, progress: Progress) -> Iterator[int]:
        """The place of each response as it is ready. Some come again if prompts turn out to open a trace."""
        places: dict[Request, list[int]] = {}
        for place, request in enumerate(self.requests):
            places.setdefault(request, []).append(place)
        openings = []
        closed = set()  # these show where their trace ends, and so were read rightly
        for request in self._ready(progress):
            for place in places[request]:
                completion = self._note_ending(place)
                if completion.finish_reason == "failed":
                    self._failures[completion.text] += 1
                elif completion.finish_reason == "stop":
                    openings.append(traces.closed_unopened(completion.text))
                    if openings[-1]:
                        closed.add(place)
                progress.done, progress.failed = len(self.endings), self._failures.total()
                yield place
        if self.responder.options.trace_opened is None and (opening := self._unseen_opening(openings)):
            self._opening = opening
            for place in sorted(self.endings.keys() - closed):
                self._note_ending(place)
                yield place

    def _unseen_opening(self, openings: Sequence[str]) -> str:
        """What a server's template adds. Where every response was cut off, only the model can tell."""
        backend, options = self.responder.backend, self.responder.options
        if openings or backend.continues or len(self.endings) == self._failures.total():
            return traces.usual_opening(openings)
        if backend.thinks() if options.thinking is None else options.thinking:
            warn("Note: no response ended, so each is taken for a trace. If not, add --no-trace-opened.")
            return traces.THINK
        warn("Note: no response ended. If the server's template opens a reasoning trace, add --trace-opened.")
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
