"""A submission is a run's responses and figures in a folder, which anyone can grade again."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResultEntry, eval_result_entries_to_yaml

from ..benchmarks import catalogue, retired
from ..benchmarks.benchmark import problem_digest
from ..grading import GRADERS, Item
from ..runs.attempts import Attempt, by_task
from ..runs.lengths import priced
from ..runs.run import Run, keyed
from ..runs.scores import Figures, figures_of
from ..util.errors import InputError
from ..util.files import visible
from ..version import __version__
from .bundle_files import (
    CARD,
    EVAL_RESULTS,
    MANIFEST,
    Line,
    Manifest,
    Mismatch,
    read_lines,
    read_manifest,
    read_yaml,
    reading,
)


@dataclass(frozen=True)
class Bundle:
    run: Run
    entries: dict[str, list[Attempt]]  # each task, and each group that it has in full
    figures: Figures  # by today's rules
    has_other_rules: bool = False  # Then its own scores cannot be checked, and are shown nowhere.
    old_problems: dict[str, int] = field(default_factory=dict)  # each task's version, if not on today's
    submitted: datetime | None = None
    release: str = __version__  # of the package that wrote it


@cache
def _items(task: str, retired_version: str | None) -> dict[str, Item]:
    items = retired.items_of(task, retired_version) if retired_version else catalogue.items_of(task)
    return {item.id: item for item in items}


def _retired_version(task: str, samples: Counter[str], stated: str | None) -> str | None:
    """Return None for today's problems. A file of verdicts states no version, so its ids decide."""
    benchmark, earlier = catalogue.TASKS[task], retired.rows_of(task)
    if stated is None:
        return next((version for version, ids in earlier.items() if samples.keys() <= ids.keys()), None)
    if benchmark.settings and stated not in map(str, range(1, benchmark.version + 1)):
        raise Mismatch(f"this release has no version {stated[:20]} of {task}")
    return stated if stated in earlier else None


def _require_whole(task: str, samples: Counter[str], items: Mapping[str, Item]) -> None:
    if foreign := samples.keys() - items.keys():
        raise Mismatch(f"{len(foreign)} problems are not those of {task}, which has fixed rows and settings")
    if len(samples) < len(items):
        raise Mismatch(f"it is partial, with {len(samples)} of the {len(items)} problems of {task}")
    if len(set(samples.values())) > 1:
        raise Mismatch(f"the problems of {task} have different numbers of samples")


def regraded(run: Run, lines: Callable[[], Iterable[Line]], groups: Mapping[str, Collection[str]]) -> Bundle:
    """Grade the lines against our own copy of each problem. They are read twice, so no text is held."""
    samples: dict[str, Counter[str]] = defaultdict(Counter)
    for line in lines():
        if line.finish_reason == "failed":
            raise Mismatch("some of its requests failed; repeat its command to retry them")
        samples[line.task][line.id] += 1
    if not samples:
        raise Mismatch("it has no responses")
    items, old_problems = {}, {}
    for task, counts in samples.items():
        if task not in catalogue.TASKS:
            raise Mismatch(f"{task[:60]!r} is no task of this release")
        if version := _retired_version(task, counts, run.task_versions.get(task)):
            old_problems[task] = int(version)
        items[task] = _items(task, version)
        _require_whole(task, counts, items[task])

    def graded(line: Line) -> Attempt:
        item = items[line.task][line.id]
        verdict = item.grade(line.response, line.maybe_draft)
        attempt = Attempt(item, verdict, line.task, 0, line.finish_reason, line.prompt_tokens, line.tokens)
        return priced(attempt, price) if (price := run.settings.get("price")) else attempt

    attempts = keyed(map(graded, lines()))
    whole_groups = {
        name: [attempt for attempt in attempts if attempt.task in tasks]
        for name, tasks in groups.items()
        if tasks and samples.keys() >= set(tasks)
    }
    entries = whole_groups | dict(sorted(by_task(attempts).items()))
    return Bundle(replace(run, attempts=attempts), entries, figures_of(entries), old_problems=old_problems)


def grader_versions(run: Run) -> dict[str, int]:
    names = {attempt.item.grader.name for attempt in run.attempts}
    return {name: GRADERS[name].version for name in sorted(names)}


def problem_digests(run: Run) -> dict[str, str]:
    return {
        task: problem_digest({attempt.item.id: attempt.item for attempt in attempts}.values())
        for task, attempts in sorted(by_task(run.attempts).items())
    }


def eval_entries(figures: Figures, namespace: str) -> list[dict[str, Any]]:
    return eval_result_entries_to_yaml(
        [
            EvalResultEntry(
                f"{namespace}/{benchmark.repository.name}",
                name,
                round(100 * figure["score"], 2),
                notes=f"{figure['responses']} responses to {figure['problems']} problems, no tools",
            )
            for name, figure in figures.items()
            if (benchmark := catalogue.named(name)) and benchmark.repository.on_hub
        ]
    )


def response_digests(lines: Iterable[Line]) -> dict[str, str]:
    """Digest each task's responses. Order, repeats and white space play no part, so a copy is known."""
    digests: dict[str, set[bytes]] = defaultdict(set)
    for line in lines:
        words = "".join([line.id, "\0", *line.response.split()]).encode(errors="replace")
        digests[line.task].add(hashlib.sha256(words).digest())
    return {task: hashlib.sha256(b"".join(sorted(own))).hexdigest() for task, own in digests.items()}


def _groups(manifest: Manifest) -> dict[str, list[str]]:
    """Take groups as the bundle names them, since a later release may add tasks. Format 1 has whole ones."""
    named = manifest.groups or dict.fromkeys(manifest.figures, list(manifest.figures))
    return {
        name: [task for task in benchmark.tasks if task in named[name]]
        for name, benchmark in catalogue.BENCHMARKS.items()
        if benchmark.parts and name in named
    }


def _stated_run(folder: Path, manifest: Manifest) -> Run:
    """Take what the manifest says of the run, none of which can be checked."""
    if not (name := visible(manifest.model)):
        raise Mismatch("it names no model")
    settings = {
        key: value for key, value in manifest.settings.items() if isinstance(value, str | int | float)
    }
    settings.pop("price", None)  # Only the checked one is used.
    return Run(
        name[:200],
        folder,
        [],
        lambda: (line.response for line in read_lines(folder)),
        {**settings, "price": manifest.price} if manifest.price else settings,
        {task: str(version) for task, version in manifest.task_versions.items()},
        date=manifest.date,
    )


def _check_claims(bundle: Bundle, claimed: Figures) -> None:
    """The reason is published, so it repeats no claim."""
    # Other rules may give other scores, but never other counts.
    checked = ("problems", "responses") + (() if bundle.has_other_rules else ("score", "acc"))
    for name in sorted(bundle.figures.keys() | claimed.keys()):
        ours, theirs = bundle.figures.get(name, {}), claimed.get(name, {})
        if any(ours.get(key) != theirs.get(key) for key in checked) or not 0 <= theirs["score"] <= 1:
            given = ", ".join(f"{key} {value}" for key, value in ours.items()) or "none"
            raise Mismatch(f"it claims other figures for {name[:60]} than regrading gives ({given})")


def read_bundle(folder: Path) -> Bundle:
    """Grade it again. This raises Mismatch unless its files agree, and by the same rules its figures too."""
    manifest = read_manifest(folder)
    claimed = manifest.figures
    try:
        bundle = regraded(_stated_run(folder, manifest), partial(read_lines, folder), _groups(manifest))
    except InputError:
        raise
    except Exception as error:  # Its files were checked as they were read, and no other bundle may suffer.
        raise Mismatch(f"a fault of ours ({type(error).__name__}) stopped its grading") from error
    today = grader_versions(bundle.run), problem_digests(bundle.run)
    with reading(MANIFEST):
        bundle = replace(
            bundle,
            has_other_rules=(manifest.grader_versions, manifest.problems) != today,
            submitted=manifest.submitted.astimezone(UTC) if manifest.submitted else None,
            release=str(manifest.grader_version)[:20],
        )
        _check_claims(bundle, claimed)
    with reading(EVAL_RESULTS):
        if read_yaml(folder, EVAL_RESULTS) != eval_entries(claimed, manifest.namespace):
            raise Mismatch(f"the figures in {EVAL_RESULTS} are not those of its responses")
    with reading(CARD):
        index = read_yaml(folder, CARD)["model-index"][0]["results"]
        shown = sorted((metric["name"], metric["value"]) for result in index for metric in result["metrics"])
        if shown != sorted((name, round(100 * figure["score"], 2)) for name, figure in claimed.items()):
            raise Mismatch(f"the figures in {CARD} are not those of its responses")
    return bundle


def run_on(bundle: Bundle, tasks: Collection[str]) -> Run:
    """Narrow the run of a bundle that was read to some of its tasks. No other task's lines are parsed."""
    keep = [attempt.task in tasks for attempt in bundle.run.attempts]
    return replace(
        bundle.run.only(keep),
        texts=lambda: (line.response for line in read_lines(bundle.run.source, keep)),
        task_versions={task: version for task, version in bundle.run.task_versions.items() if task in tasks},
    )
