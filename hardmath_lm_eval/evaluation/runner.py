"""`hardmath run`: prompts to responses, responses to attempts, and last of all lm-eval's files."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from ..benchmarks.benchmark import item_of
from ..benchmarks.hardmath import FRESH
from ..harness.export import Sample, Samples, experiment, export
from ..harness.requests import Job, Loaded, is_graded_by_us, load_with_prompts
from ..models.backends.base import Backend
from ..runs.attempts import Attempt
from ..runs.folder import ATTEMPTS, RunFolder
from ..runs.records import run_lines
from ..runs.scores import time_outs, with_votes
from ..util.log import logger
from .description import describe, heading, remarks
from .live_grading import LiveGrading, Slot
from .progress import Progress
from .replies import Replies
from .responder import Ask, Responder

_OF_THE_JOB = ("shots", "limit", "samples", "template", "metadata")


def _settings(job: Job, responder: Responder) -> dict[str, Any]:
    """A user's file is not among them: it may be mended, since responses are kept by their prompts."""
    options = responder.options
    asked = {name: getattr(job, name) for name in _OF_THE_JOB} | {"tasks": sorted(job.tasks)}
    return responder.identity | asked | {"system": options.system, "max_tokens": options.max_tokens}


def _asks(loaded: Loaded, samples: int) -> tuple[list[Ask], list[Slot]]:
    """Every task's requests go out together, so that batches span tasks."""
    asks, slots = [], []
    for name, task in loaded.tasks.items():
        is_ours = is_graded_by_us(task)
        for problem, instance in enumerate(task.instances):
            prompt, options = instance.args
            until = options.get("until") or ()
            stop = (until,) if isinstance(until, str) else tuple(until)
            for sample in range(samples):
                asks.append(Ask(prompt, sample, stop, str(instance.doc.get("id", name))))
                slots.append(Slot(name, problem, sample, instance.doc if is_ours else None))
    return asks, slots


def _has_generated_problems(slots: Sequence[Slot], job: Job) -> bool:
    """Worked examples of HARDMath are generated too."""
    items = (item_of(slot.row) for slot in slots if slot.row)
    return any(item.id.startswith(FRESH.id_start) or (job.shots and item.family) for item in items)


def _attempts(job: Job, folder: RunFolder, replies: Replies, slots: Sequence[Slot]) -> dict[int, Attempt]:
    """By their place among the slots, when every response has arrived and been graded."""
    without = () if job.math_verify else ("math_verify",)
    with (
        Progress(len(slots)) as progress,
        folder.open_interim() if replies.are_pending() else nullcontext() as interim,
        LiveGrading(slots, replies, without, progress, interim, job.workers) as grading,
    ):
        for place, completion in replies.arrivals(progress):
            grading.put(place, completion)
    for note in time_outs(grading.attempts.values()):
        logger.warning(note)
    if not job.allow_failures:
        replies.require_all("To finish without them, and count them as wrong, add --allow-failures.")
    return grading.attempts


def _by_problem(slots: Sequence[Slot], attempts: Mapping[int, Attempt], replies: Replies) -> Samples:
    samples: dict[str, list[list[Sample]]] = {}
    problem_of = attrgetter("task", "problem")
    for (task, _), places in groupby(range(len(slots)), lambda place: problem_of(slots[place])):
        samples.setdefault(task, []).append(
            [
                Sample(attempts.get(place), replies.endings[place], partial(replies.text, place))
                for place in places
            ]
        )
    return samples


def run(job: Job, backend: Backend, path: Path) -> dict[str, Any] | None:
    """Evaluate, or go on from where an earlier call stopped. Returns what lm-eval's results file holds.

    Of several processes, each answers its share. The first grades and writes, and the others return None.
    """
    folder = RunFolder(path, "run", backend)
    with folder.occupied():
        responder = Responder(backend, path, folder.stored.continued if folder.stored else ())
        marker = folder.marker_for(_settings(job, responder))
        marker.name = job.name or marker.name or backend.name
        if backend.options.extra_tokens > max(marker.continued, default=0):
            marker.continued.append(backend.options.extra_tokens)
        tracker, loaded = experiment(marker.name, backend), load_with_prompts(job, backend)
        asks, slots = _asks(loaded, job.samples)
        marker.responses = len(asks)
        folder.claim(marker, _has_generated_problems(slots, job))
        replies = Replies(responder, asks)
        if backend.rank:
            replies.wait(Progress(len(asks), shown=False))
            return None
        attempts = _attempts(job, folder, replies, slots)

        notes = remarks(replies, job.samples)
        for note in notes:
            logger.warning("Note: %s", note)
        description = describe(job, marker, loaded, replies, notes)
        results, files = export(loaded, job, _by_problem(slots, attempts, replies), tracker, description)
        if len(attempts) == len(slots):  # Otherwise lm-eval's filters graded some, and its files are the run.
            places = range(len(slots))
            graded = with_votes([attempts[place] for place in places], job.samples)
            placed = zip(graded, map(replies.text_places.__getitem__, places), strict=True)
            files = {ATTEMPTS: run_lines(heading(description, job, marker, loaded), placed), **files}
        folder.replace_results(files)
        return results
