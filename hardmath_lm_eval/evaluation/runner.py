"""`hardmath run`: prompts to responses, responses to attempts, and last of all lm-eval's files."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from ..benchmarks.benchmark import item_of
from ..benchmarks.hardmath import FRESH
from ..harness.export import Sample, declare_metrics, experiment, export
from ..harness.requests import Loaded, is_graded_by_us, load_with_prompts
from ..runs.folder import ATTEMPTS, RunFolder, missing_shards
from ..runs.marker import Marker
from ..runs.records import Placed, run_lines
from ..runs.scores import time_outs, with_votes
from ..runs.shards import Shard
from ..util.errors import InputError
from ..util.log import logger
from .description import describe, heading, library_versions, merged, remarks
from .live_grading import LiveGrading
from .parts import Part, Slots
from .progress import Progress
from .replies import Replies
from .responder import Responder

_OF_THE_JOB = ("shots", "limit", "samples", "template", "metadata")


def responders_for(
    parts: Sequence[Part], path: Path, stored: Marker | None, shard: Shard | None
) -> list[Responder]:
    """Each back end gets the defaults that its tasks began with."""
    responders: list[Responder] = []
    for job, backend in parts:
        earlier = stored.parts_with(job.tasks) if stored else []
        if earlier:
            backend.pin(earlier[0].pinned)
        continued = earlier[0].continued if earlier else ()
        responders.append(Responder(backend, path, continued, shard, next(iter(responders), None)))
    return responders


def _settings(part: Part, responder: Responder) -> dict[str, Any]:
    """A user's file is not among them: it may be mended, since responses are kept by their prompts."""
    job, options = part.job, responder.options
    asked = {name: getattr(job, name) for name in _OF_THE_JOB} | {"tasks": sorted(job.tasks)}
    return responder.identity | asked | {"system": options.system, "max_tokens": options.max_tokens}


def _digest(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(json.dumps(value, sort_keys=True, default=str).encode())
    return digest.hexdigest()[:16]


class _Work:
    """One part of a run, from its prompts to its attempts."""

    def __init__(self, part: Part, responder: Responder, shard: Shard | None) -> None:
        self.job, self.backend = part
        self.loaded = load_with_prompts(*part)
        self.slots = slots = Slots(self.loaded, self.job.samples)
        self.replies = Replies(responder, list(slots.asks()), slots.of_shard(shard))

    def has_generated_problems(self) -> bool:
        """Worked examples of HARDMath are generated too."""
        tasks = filter(is_graded_by_us, self.loaded.tasks.values())
        items = (item_of(instance.doc) for task in tasks for instance in task.instances)
        return any(item.id.startswith(FRESH.id_start) or (self.job.shots and item.family) for item in items)

    def inputs(self) -> Iterator[Any]:
        """All that its results depend on, besides the marker."""
        # The marker has those of the arguments that matter, without any secret.
        options = replace(self.backend.options, arguments={}, base_url=None, max_cost=None)
        yield options, self.job.math_verify, len(self.replies.responder.journal.places)
        yield [problems.faults for problems in self.job.own.values()]
        yield from (instance.doc for task in self.loaded.tasks.values() for instance in task.instances)

    def answer(self, progress: Progress, interim: TextIO | None) -> None:
        """Returns when every response has arrived and been graded."""
        if self.backend.rank:
            self.replies.wait(progress)
            return
        without = () if self.job.math_verify else ("math_verify",)
        with LiveGrading(self.slots, self.replies, without, progress, interim, self.job.workers) as grading:
            for place, completion in self.replies.arrivals(progress):
                grading.put(place, completion)
        self.attempts = grading.attempts

    def samples(self, task: str, problem: int) -> list[Sample]:
        return [
            Sample(
                self.attempts[place] if place in self.attempts else None,
                self.replies.noted[place].ending,
                partial(self.replies.text, place),
            )
            for place in self.slots.of_problem(task, problem)
        ]

    def endings(self, task: str) -> Counter[str]:
        """Of the responses that count in its score. The others stand in where it has nothing else."""
        scored, others = Counter[str](), Counter[str]()
        for place in self.slots.of_task[task]:
            attempt = self.attempts[place] if place in self.attempts else None
            is_apart = attempt and (attempt.item.is_twin or attempt.verdict.fault)
            (others if is_apart else scored)[self.replies.noted[place].ending["finish_reason"]] += 1
        return scored or others

    def placed(self) -> Iterator[Placed]:
        for first in range(0, len(self.slots), self.job.samples):
            places = range(first, first + self.job.samples)
            voted = with_votes([self.attempts[place] for place in places], self.job.samples)
            yield from zip(voted, (self.replies.noted[place].text_place for place in places), strict=True)


def _prepare(parts: Sequence[Part], folder: RunFolder) -> tuple[list[_Work], Marker]:
    """The prompts, and the marker that the folder is to have. The model is not asked yet."""
    stored = folder.stored
    responders = responders_for(parts, folder.path, stored, folder.shard)
    marker = folder.marker_for(*map(_settings, parts, responders))
    marker.name = parts[0].job.name or marker.name or parts[0].backend.name
    works = [_Work(part, responder, folder.shard) for part, responder in zip(parts, responders, strict=True)]
    for own, responder in zip(marker.parts, responders, strict=True):
        own.pinned, own.continued = responder.backend.pinned(), responder.continued
    marker.responses = sum(len(work.slots) for work in works)
    prompts = (request.prompt for work in works for request in work.replies.requests)
    marker.work = _digest(chain(((own.settings, own.continued) for own in marker.parts), prompts))
    marker.position = parts[0].job.position or (stored.position if stored else 0)
    marker.shards = folder.shard and folder.shard.total
    price = parts[0].backend.options.price
    marker.price = list(price) if price else stored.price if stored else None
    missing = missing_shards(folder.path, stored) if stored and not folder.shard else ""
    if missing and any(work.replies.are_pending() for work in works):
        raise InputError(
            f"{missing} Copy each one's folder into {folder.path}, or repeat the command with that --shard. "
            "To do all that is left here, add --shard 1/1."
        )
    return works, marker


def _inputs(works: Sequence[_Work], marker: Marker) -> str:
    run = marker.model_dump(exclude={"shards", "position"}), library_versions()
    return _digest(chain(run, *(work.inputs() for work in works)))


def _finished(works: Sequence[_Work], folder: RunFolder, marker: Marker) -> dict[str, Any] | None:
    """The stored results, if grading again would only repeat them. A task's own YAML may run any code."""
    has_yaml = any(task.endswith(".yaml") for work in works for task in work.job.tasks)
    if has_yaml or folder.backend.world > 1 or not (results := folder.results_from(_inputs(works, marker))):
        return None
    return None if any(scores.get("failed,none") for scores in results["results"].values()) else results


def _answer(works: Sequence[_Work], folder: RunFolder) -> None:
    first = works[0].backend
    is_open = folder.shard or any(
        work.replies.responder.extras or work.replies.are_pending() for work in works
    )
    with (
        Progress(sum(work.replies.wanted for work in works), not first.rank, first.meter) as progress,
        folder.open_interim() if is_open and not first.rank else nullcontext() as interim,
    ):
        # An engine that was started for the longest context serves them all.
        for work in sorted(works, key=lambda work: -(work.backend.context or 0)):
            for other in works:
                if other is not work:
                    other.backend.hand_over(work.backend)
            work.answer(progress, interim)
    for work in () if first.rank else works:
        for note in time_outs(work.attempts):
            logger.warning(note)
        if not work.job.allow_failures:
            work.replies.require_all("To finish without them, and count them as wrong, add --allow-failures.")


def _write(works: Sequence[_Work], folder: RunFolder, marker: Marker, tracker: Any) -> dict[str, Any]:
    described = []
    for work, own in zip(works, marker.parts, strict=True):
        notes = remarks(work.replies, work.job.samples)
        for note in notes:
            logger.warning("Note: %s", note)
        declare_metrics(work.loaded, work.job)
        described.append((describe(work.job, own, work.loaded, work.replies, notes), work.loaded))
    description = merged(described, marker)
    description["hardmath"]["inputs"] = _inputs(works, marker)
    owners = {task: work for work in works for task in work.loaded.tasks}
    loaded = Loaded(
        {task: work.loaded.tasks[task] for task, work in owners.items()},
        {name: group for work in works for name, group in work.loaded.groups.items()},
    )
    samples = {task: partial(work.samples, task) for task, work in owners.items()}
    endings = {task: work.endings(task) for task, work in owners.items()}
    results, files = export(loaded, samples, endings, tracker, description)
    if all(map(is_graded_by_us, loaded.tasks.values())):  # Otherwise lm-eval's files are the run.
        placed = chain.from_iterable(work.placed() for work in works)
        files = {ATTEMPTS: run_lines(heading(description, described, marker), placed), **files}
    folder.replace_results(files)
    return results


def run(
    parts: Sequence[Part], path: Path, shard: Shard | None = None, wait: bool = False
) -> dict[str, Any] | None:
    """Evaluate, or go on from where an earlier call stopped. Returns what lm-eval's results file holds.

    Of several processes or shards, each answers its share. The first process, or the shard that finds all
    others done, writes the results. The rest return None.
    """
    backend = parts[0].backend
    folder = RunFolder(path, "run", backend, shard)
    with folder.occupied(wait):
        for part in parts[1:]:
            part.backend.check()
        works, marker = _prepare(parts, folder)
        if results := _finished(works, folder, marker):
            marker.shards = None
        folder.claim(marker, any(work.has_generated_problems() for work in works))
        if results:
            logger.warning("%s is already finished, and nothing has changed.", path)
            return results
        tracker = experiment(marker.name or "", backend)
        _answer(works, folder)
        if backend.rank:
            return None
        if not shard:
            return _write(works, folder, marker, tracker)
        folder.finish_shard(marker)
    missing = missing_shards(path, marker)
    if missing or backend.world > 1:
        advice = "If no shard ends the run, bring all into one folder and repeat the command without --shard."
        logger.warning(" ".join(filter(None, [f"Shard {shard} is done.", missing, advice])))
        return None
    del works
    return run(parts, path, wait=True)
