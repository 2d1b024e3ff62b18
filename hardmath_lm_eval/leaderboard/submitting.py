"""From a run to a bundle, and from a bundle to a pull request on the model."""

import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml
from huggingface_hub import get_token

from ..benchmarks import catalogue, hub
from ..runs.attempts import by_task
from ..runs.run import Run
from ..runs.scores import Figures
from ..util.errors import InputError
from ..util.files import printable, replacing
from ..version import __version__
from .bundles import (
    CARD,
    EVAL_RESULTS,
    FORMAT_VERSION,
    MANIFEST,
    RESPONSES,
    Bundle,
    Mismatch,
    eval_entries,
    grader_versions,
    problem_digests,
    regraded,
)
from .conditions import conditions

_SECRET_VARIABLE = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)$")


def _without_secrets(run: Run) -> Run:
    found = [
        *run.secrets,
        get_token() or "",
        *(v for name, v in os.environ.items() if _SECRET_VARIABLE.search(name)),
    ]
    secrets = [secret for secret in found if len(secret) >= 8]

    def clean(value: Any) -> Any:
        for secret in secrets if isinstance(value, str) else ():
            value = value.replace(secret, "[secret]")
        return value

    is_path = run.name.startswith(("/", ".", "~")) or "\\" in run.name or run.name.count("/") > 1
    return replace(
        run,
        name=clean(PureWindowsPath(run.name).name if is_path else run.name),
        texts=lambda: map(clean, run.texts()),
        settings={name: clean(value) for name, value in run.settings.items()},
    )


def holds_other_settings(folder: Path, run: Run) -> bool:
    """Whether it holds the same model's bundle from another way of running it, such as in 4 bits."""
    try:
        theirs = json.loads((folder / MANIFEST).read_bytes())["settings"]
        return conditions(theirs) != conditions(_without_secrets(run).settings)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def holds_other_tasks(folder: Path, run: Run) -> bool:
    """Whether writing this run over the folder's bundle would lose a task."""
    try:
        return (
            not json.loads((folder / MANIFEST).read_bytes())["task_versions"].keys()
            <= run.task_versions.keys()
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def write_bundle(run: Run, folder: Path, namespace: str, card: Callable[[Run, Figures, str], str]) -> Bundle:
    """Raises InputError for a partial run. The figures are from today's grader."""
    hub.require_name(namespace, "namespace")
    if folder.exists() and not (folder / MANIFEST).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds something other than a bundle. Choose another --output.")
    if not run.finished or run.has_failures:
        cause = "some of its requests failed" if run.finished else "it is unfinished"
        raise InputError(
            f"This run cannot be submitted: {cause}. Repeat its command until it has every response."
        )
    if others := sorted({one.task or "" for one in run.attempts} - catalogue.TASKS.keys()):
        if len(others) == len(by_task(run.attempts)):
            raise InputError(
                f"This run cannot be submitted: nobody else can grade {others[0]} again. "
                "Run one of `hardmath tasks`."
            )
        versions = {task: version for task, version in run.task_versions.items() if task not in others}
        run = replace(
            run.only(one.task not in others for one in run.attempts), notes=[], task_versions=versions
        )
    run = _without_secrets(run)
    groups = {name: list(found.tasks) for name, found in catalogue.BENCHMARKS.items() if found.parts}
    lines = [
        {
            "task": one.task,
            "id": one.item.id,
            "finish_reason": one.finish_reason,
            "tokens": one.completion_tokens,
        }
        for one in run.attempts
    ]
    try:
        bundle = regraded(run, lines, groups)
        if any(
            ours.item.text != theirs.item.text
            for ours, theirs in zip(bundle.run.attempts, run.attempts, strict=True)
        ):
            raise Mismatch("its questions are not worded as the task's are")
    except Mismatch as error:
        raise InputError(
            f"This run cannot be submitted: {error}. Run whole tasks, without --limit or --metadata."
        ) from None
    run, figures = bundle.run, bundle.figures
    manifest = {
        "format_version": FORMAT_VERSION,
        "grader_version": __version__,
        "model": run.name,
        "date": run.date and run.date.isoformat(),
        "submitted": datetime.now(UTC).isoformat(timespec="seconds"),
        "namespace": namespace,
        "settings": run.settings,
        "task_versions": run.task_versions,
        "grader_versions": grader_versions(run),
        "problems": problem_digests(run),
        "groups": {name: tasks for name, tasks in groups.items() if name in figures},
        "figures": figures,
    }
    files: dict[str, Iterable[str]] = {
        RESPONSES: (
            json.dumps(line | {"response": text}) + "\n"
            for line, text in zip(lines, run.texts(), strict=True)
        ),
        EVAL_RESULTS: [yaml.safe_dump(eval_entries(figures, namespace), sort_keys=False)],
        CARD: [card(run, figures, namespace)],
        MANIFEST: [json.dumps(manifest, indent=1) + "\n"],
    }
    with ExitStack() as all_or_none:
        for name, parts in files.items():
            with all_or_none.enter_context(replacing(folder / name)).open("w", encoding="utf-8") as file:
                file.writelines(map(printable, parts))
    return bundle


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
