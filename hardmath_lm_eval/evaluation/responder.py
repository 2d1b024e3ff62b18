"""Prompts to responses on any back end: checked, deduplicated, journalled and extended."""

import hashlib
import json
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from ..models.backends.base import Backend, Finished
from ..models.completion import Completion, Request
from ..models.costs import Tokens, most_tokens
from ..models.options import LEAST_ROOM
from ..runs.journal import Journal, joined
from ..runs.ledger import meter_for
from ..runs.shards import Shard
from ..util.errors import InputError
from ..util.log import logger
from .progress import Progress

# These change how fast responses come, not what they say.
_PACE = frozenset(
    """num_concurrent max_retries timeout retry_wait accept_empty gpu_memory_utilization max_num_seqs
    enable_prefix_caching enforce_eager tensor_parallel_size data_parallel_size parallelize max_model_len
    max_length attention_backend watermark""".split()
)


class CapReached(InputError):
    """All that was paid for is in the journal."""


class Ask(NamedTuple):
    prompt: str
    sample: int = 0
    stop: tuple[str, ...] = ()
    name: str = "a prompt"  # for messages


class Responder:
    def __init__(
        self,
        backend: Backend,
        folder: Path,
        continued: Sequence[int] = (),
        shard: Shard | None = None,
        beside: "Responder | None" = None,
    ) -> None:
        """`continued` are the values that --continue had before. A larger one goes on from them.

        It shares its journal and its meter with the one `beside` it.
        """
        self.backend, self.options, self.folder = backend, backend.options, folder
        extra = self.options.extra_tokens
        self.extras = [*(earlier for earlier in continued if earlier < extra), extra] if extra else []
        self.continued = [*continued, extra] if extra > max(continued, default=0) else list(continued)
        if max(continued, default=0) > extra and not backend.rank:
            logger.warning(
                f"Note: {folder} also has longer responses. To use them, add --continue {max(continued)}."
            )
        self.journal: Journal = beside.journal if beside else Journal(folder, backend.rank, shard)
        if beside:
            backend.meter = beside.backend.meter
        elif (price := self.options.price) and not backend.meter:  # It may bring its share of a cap.
            backend.meter = meter_for(folder, price, self.options.max_cost, shard)
        if self.options.max_cost is not None and backend.world > 1:
            raise InputError("--max-cost does not work under accelerate launch. Use --shard instead.")
        self._failures: dict[Request, Completion] = {}  # Not journalled, so that they are tried again.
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

    def key(self, request: Request) -> str:
        return hashlib.sha256(json.dumps([self.identity, *request], sort_keys=True).encode()).hexdigest()[:32]

    def requests(self, asks: Sequence[Ask]) -> list[Request]:
        """Raises InputError for a prompt that leaves its response too little room. None is ever cut."""
        wanted = self.options.max_tokens
        rooms = {prompt: self.backend.room(prompt) for prompt in {ask.prompt for ask in asks}}
        requests = []
        for ask in asks:
            room = rooms[ask.prompt]
            if room is not None and room < (wanted or LEAST_ROOM):
                least = min(room for room in rooms.values() if room is not None)
                raise InputError(
                    f"The prompt of {ask.name} is too long: it leaves {max(room, 0):,} of the context's "
                    f"{self.backend.context:,} tokens, and the response needs {wanted or LEAST_ROOM:,}. "
                    + (f"Set --max-tokens {least} or less, use" if least > 0 else "Use")
                    + " fewer --shots, or give the model a longer context."
                )
            sample = ask.sample if self.options.temperature else 0
            requests.append(Request(ask.prompt, sample, self.backend.limit(room), ask.stop))
        return requests

    def has(self, request: Request) -> bool:
        return self.key(request) in self.journal

    def stored(self, request: Request) -> Completion:
        key = self.key(request)
        return self.journal[key] if key in self.journal else self._failures[request]

    def complete(
        self, requests: Sequence[Request], progress: Progress
    ) -> Iterator[tuple[Request, Completion]]:
        """Each of the requests, which are distinct, as it is ready: first those that the journal has."""
        for request, completion in self._complete(requests, progress):
            self.backend.evidence.add(completion)
            yield request, completion

    def _complete(
        self, requests: Sequence[Request], progress: Progress
    ) -> Iterator[tuple[Request, Completion]]:
        backend = self.backend
        if backend.world == 1 and all(map(self.has, requests)):
            yield from ((request, self.stored(request)) for request in requests)
            return
        share = backend.batches(list(requests))[backend.rank :: backend.world]
        ours = [request for batch in share for request in batch]
        yield from ((request, self.stored(request)) for request in ours if self.has(request))
        for batch in share:
            if pending := [request for request in batch if not self.has(request)]:
                yield from self._generate(pending, progress)
        if backend.world > 1:
            theirs = dict(backend.gather([(request, self.stored(request)) for request in ours]))
            self.journal.refresh()
            # On another machine, they may have written to a disk that is out of sight.
            self._keep([pair for pair in theirs.items() if not self.has(pair[0])])
            yield from ((request, theirs[request]) for request in theirs.keys() - set(ours))

    def most_tokens(self, request: Request) -> Tokens:
        length = self.backend.count_tokens(request.prompt)
        return (
            Tokens(length, request.max_tokens) if length else most_tokens(request.prompt, request.max_tokens)
        )

    def _affordable(self, requests: list[Request]) -> int:
        """How many may start together. A server's client asks the meter before each."""
        meter = self.backend.meter
        if not meter or self.backend.is_billed or self.options.max_cost is None:
            return len(requests)
        totals = accumulate(self.most_tokens(request).cost(meter.price) for request in requests)
        count = sum(1 for _ in takewhile(meter.has_room, totals))
        meter.is_stopped = not count
        return count

    def _generate(self, pending: list[Request], progress: Progress) -> Iterator[tuple[Request, Completion]]:
        backend, meter = self.backend, self.backend.meter
        while count := self._affordable(pending):
            self._plan()
            backend.load()
            progress.start_clock()
            for pairs in backend.complete(pending[:count]):
                self._keep(pairs)
                for request, reply in pairs:
                    if meter and not backend.is_billed:
                        meter.counted += Tokens(reply.prompt_tokens or 0, reply.completion_tokens or 0).cost(
                            meter.price
                        )
                    if not (meter and meter.is_stopped and reply.finish_reason == "failed"):
                        progress.generated(reply.completion_tokens)
                        yield request, reply
            if not (pending := pending[count:]):
                break
        if meter and meter.is_stopped:
            raise CapReached(
                f"Stopped at a cost of {meter}, since the next request could pass --max-cost. "
                "The responses so far are kept. To go on, repeat the command with a higher --max-cost."
            )

    def _keep(self, finished: Finished) -> None:
        failures = {request: reply for request, reply in finished if reply.finish_reason == "failed"}
        replies = {self.key(request): reply for request, reply in finished if request not in failures}
        self.journal.add(replies, in_ledger=self.backend.is_billed and bool(self.backend.meter))
        self._failures |= failures

    def _plan(self) -> None:
        if not self._has_planned and (plan := self.backend.plan()):
            if not plan.fits:
                raise InputError(f"{plan} To overrule the plan, give --memory-gb.")
            print(plan, file=sys.stderr)
        self._has_planned = True

    def at_default(self, request: Request) -> Request:
        """With the default limit as it is now, for the model may have shown that it thinks."""
        (raised,) = self.requests([Ask(request.prompt, request.sample, request.stop)])
        return raised

    def extension(self, request: Request, cut: Completion, had: int, extra: int) -> Request | None:
        """The request that raises a cut-off response's extra tokens from `had`, if it has room."""
        if cut.finish_reason != "length":
            return None
        if not self.backend.continues:
            limit = self.at_default(request).max_tokens
            has_no_room = cut.max_tokens and cut.max_tokens < limit + had
            return None if has_no_room else request._replace(max_tokens=limit + extra)
        prompt = request.prompt + joined([cut.text, ""])
        room = self.backend.room(prompt)
        tokens = extra - had if room is None else min(extra - had, room)
        return request._replace(prompt=prompt, max_tokens=tokens) if tokens > 0 else None
