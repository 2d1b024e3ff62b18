"""A run becomes a bundle here, and a bundle a pull request on the model."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import chain, count
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml
from huggingface_hub import get_token

from ..benchmarks import catalogue, hub
from ..reports.cards import file_name
from ..runs.attempts import by_task
from ..runs.run import Run
from ..runs.scores import Figures
from ..util import folders, outputs
from ..util.errors import InputError
from ..util.files import printable
from ..version import __version__
from .bundle_files import (
    CARD,
    EVAL_RESULTS,
    FORMAT_VERSION,
    MANIFEST,
    RESPONSES,
    Line,
    Manifest,
    Mismatch,
    read_lines,
)
from .bundles import Bundle, eval_entries, grader_versions, problem_digests, regraded, response_digests
from .conditions import conditions

# The manifest takes its place first, so that a submit which is killed has either claimed the folder or not.
_FILES = [MANIFEST, RESPONSES, EVAL_RESULTS, CARD]
_OPTIONAL = ("maybe_draft", "prompt_tokens")  # fields that a line holds only where they say something
_SECRET_VARIABLE = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)$")
_TRAINERS_FOLDER = re.compile(r"(?:checkpoint|ckpt|(?:global_)?step|epoch|iter)[-_]?\d+")


def _public_name(run: Run) -> str:
    """Keep only a path's last part. With one slash it looks like a Hub id, so the disk is asked."""
    path, places = PureWindowsPath(run.name), (Path(), *run.source.resolve().parents)
    is_local = _TRAINERS_FOLDER.fullmatch(path.name) or any(os.path.exists(top / run.name) for top in places)
    is_path = path.root or run.name.startswith((".", "~")) or "\\" in run.name or len(path.parts) > 2
    return (path.name or "model") if is_local or is_path else run.name


def _without_secrets(run: Run) -> Run:
    variables = (value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    secrets = [secret for secret in (*run.secrets, get_token() or "", *variables) if len(secret) >= 8]
    hidden = dict.fromkeys(secrets, "[secret]")
    if len(run.name) >= 8:  # A shorter name could stand in an answer.
        hidden[run.name] = _public_name(run)

    def clean(value: Any) -> Any:
        for private, public in hidden.items() if isinstance(value, str) else ():
            value = value.replace(private, public)
        return value

    return replace(
        run,
        name=clean(_public_name(run)),
        texts=lambda: map(clean, run.texts()),
        settings={name: clean(value) for name, value in run.settings.items()},
        notes=list(map(clean, run.notes)),
    )


def _on_our_tasks(run: Run) -> Run:
    if not (others := by_task(run.attempts).keys() - catalogue.TASKS.keys()):
        return run
    ours = run.only(attempt.task not in others for attempt in run.attempts)
    if not ours.attempts:
        raise InputError(
            f"This run cannot be submitted: no leaderboard ranks {min(others)}. "
            f"These sets are ranked, whole or by their parts: {', '.join(catalogue.BENCHMARKS)}."
        )
    versions = {task: version for task, version in run.task_versions.items() if task not in others}
    return replace(ours, notes=[], task_versions=versions)


def _lines(run: Run) -> Iterator[Line]:
    for attempt, text in run.responses():
        # Regrading checks a line's task and id, and a run's own values need no other check.
        yield Line.model_construct(
            task=attempt.task,
            id=attempt.item.id,
            finish_reason=attempt.finish_reason,
            tokens=attempt.completion_tokens,
            prompt_tokens=attempt.prompt_tokens if "price" in run.settings else None,
            maybe_draft=attempt.is_maybe_draft,
            response=text,
        )


def _bundled(run: Run) -> Bundle:
    """Raise InputError for a partial run. The figures are from today's graders."""
    if not run.finished or run.has_failures:
        cause = "some of its requests failed" if run.finished else "it is unfinished"
        raise InputError(
            f"This run cannot be submitted: {cause}. Repeat its command until it has every response."
        )
    run = _without_secrets(_on_our_tasks(run))
    groups = {name: benchmark.tasks for name, benchmark in catalogue.BENCHMARKS.items() if benchmark.parts}
    try:
        bundle = regraded(run, partial(_lines, run), groups)
        pairs = zip(bundle.run.attempts, run.attempts, strict=True)
        if any(ours.item.text != theirs.item.text for ours, theirs in pairs):
            raise Mismatch("its questions are not worded as the task's are")
    except Mismatch as error:
        raise InputError(
            f"This run cannot be submitted: {error}. Run whole tasks, without --limit or --metadata."
        ) from None
    return bundle


def _manifest(bundle: Bundle, namespace: str) -> Manifest:
    run = bundle.run
    return Manifest(
        format_version=FORMAT_VERSION,
        grader_version=__version__,
        model=run.name,
        date=run.date,
        submitted=datetime.now(UTC).replace(microsecond=0),
        namespace=namespace,
        settings=run.settings,
        price=run.settings.get("price"),
        task_versions=dict(run.task_versions),
        grader_versions=grader_versions(run),
        problems=problem_digests(run),
        groups={
            name: list(catalogue.BENCHMARKS[name].tasks)
            for name in bundle.entries
            if name not in catalogue.TASKS
        },
        figures=bundle.figures,
    )


def _job(run: Run) -> str:
    """Name the job for receipts by the model and its settings, so that no other run replaces its bundle."""
    # The settings of generated problems come and go with the tasks, and a bundle has only their defaults.
    settings = {name: value for name, value in run.settings.items() if not name.startswith("fresh_")}
    identity = json.dumps([run.name, settings], sort_keys=True)
    return f"submit {hashlib.sha256(identity.encode()).hexdigest()[:16]}"


def _obstacle(folder: Path, digests: dict[str, str], job: str) -> str | None:
    """Say why the bundle cannot be written to this folder, or return None if it can."""
    if folder.is_file():
        return "is a file"
    if not (folder / MANIFEST).exists() and any(folder.glob("[!.]*")):
        return "holds something other than a bundle"
    for name in _FILES:
        if (folder / name).exists() and not outputs.is_ours(folder / name, job):
            return (
                f"holds a {name} that is of another model, of other settings or of an earlier release, or "
                "that was edited"
            )
    # Two checkpoints may be served under one name, so only the responses show that nothing would be lost.
    if (folder / RESPONSES).exists():
        if lost := response_digests(read_lines(folder)).items() - digests.items():
            return f"holds responses to {min(lost)[0]} that this run lacks"
    return None


def _default_folders(manifest: Manifest) -> Iterator[Path]:
    """The first is named for the model alone, and the others add its conditions and then a number."""
    plain, tagged = (
        file_name(manifest.model),
        file_name(" ".join([manifest.model, *conditions(manifest.settings)])),
    )
    names = chain([plain, tagged], (f"{tagged}_{number}" for number in count(2)))
    return (Path("submissions", name) for name in names)


def write_bundle(
    run: Run, folder: Path | None, namespace: str, card: Callable[[Run, Figures, str], str]
) -> Bundle:
    """Without a folder, take the first default one where nothing is lost. It is the source of the result."""
    hub.require_name(namespace, "namespace")
    bundle = _bundled(run)
    manifest, job = _manifest(bundle, namespace), _job(run)
    digests = response_digests(_lines(bundle.run))
    folder = folder or next(path for path in _default_folders(manifest) if not _obstacle(path, digests, job))
    if obstacle := _obstacle(folder, digests, job):
        raise InputError(
            f"{folder} {obstacle}, so it is not replaced. Choose another --output, or delete it."
        )
    contents = {
        MANIFEST: [json.dumps(manifest.model_dump(), indent=1, default=lambda day: day.isoformat()) + "\n"],
        RESPONSES: (
            json.dumps(line.model_dump(exclude={name for name in _OPTIONAL if not getattr(line, name)}))
            + "\n"
            for line in _lines(bundle.run)
        ),
        EVAL_RESULTS: [yaml.safe_dump(eval_entries(bundle.figures, namespace), sort_keys=False)],
        CARD: [card(bundle.run, bundle.figures, namespace)],
    }
    with folders.writing(folder, _FILES, job) as scratches:
        for name, parts in contents.items():
            with scratches[name].open("w", encoding="utf-8") as file:
                file.writelines(map(printable, parts))
    return replace(bundle, run=replace(bundle.run, source=folder))


def open_pull_request(folder: Path, model: str) -> str:
    """Only the results file is proposed, so the model's own card stays as it is."""
    hub.require_name(model, "repository")
    if not yaml.safe_load((folder / EVAL_RESULTS).read_bytes()):
        raise InputError("None of these tasks has a dataset of ours on the Hub, so there is nothing to push.")
    with hub.logged_in(f"open a pull request on {model}") as api:
        commit = api.upload_file(
            path_or_fileobj=folder / EVAL_RESULTS,
            path_in_repo=EVAL_RESULTS,
            repo_id=model,
            create_pr=True,
            commit_message="Add results on hard mathematics",
        )
    return str(commit.pr_url)
