"""What a run would still ask, and the most that it could cost. Nothing is asked or written."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..harness.requests import load_with_prompts
from ..models.costs import Tokens
from ..models.options import THINKING_MAX_TOKENS
from ..runs.folder import RunFolder
from ..runs.shards import Shard
from .parts import Part, Slots
from .replies import Replies
from .runner import responders_for


class Forecast(NamedTuple):
    task: str
    problems: int
    samples: int
    requests: int  # Those that the journal lacks.
    tokens: Tokens  # At most, unless requests fail and are tried again.


def forecasts(parts: Sequence[Part], path: Path, shard: Shard | None) -> Iterator[Forecast]:
    stored = RunFolder(path, "run", parts[0].backend).stored
    for (job, backend), responder in zip(parts, responders_for(parts, path, stored, None), strict=True):
        slots, options = Slots(load_with_prompts(job, backend), job.samples), backend.options
        firsts = Replies(responder, list(slots.asks()), slots.of_shard(shard)).firsts
        # A model that turns out to think is asked again with more room.
        may_rise = (
            not options.max_tokens
            and options.thinking is None
            and backend.default_tokens < THINKING_MAX_TOKENS
        )
        for task, places in slots.of_task.items():
            pending = prompt = completion = 0
            for request in (request for request, place in firsts.items() if place in places):
                is_new = not responder.has(request)
                if not is_new and responder.stored(request).finish_reason != "length":
                    continue
                read, first = responder.most_tokens(request)
                longest = THINKING_MAX_TOKENS if may_rise else first
                limits = [first] if is_new else []
                limits += [longest] if may_rise else []
                limits += [longest + extra for extra in responder.extras]
                pending += is_new
                prompt += read * len(limits)
                completion += sum(limits)
            yield Forecast(task, len(places) // job.samples, job.samples, pending, Tokens(prompt, completion))
