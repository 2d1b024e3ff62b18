"""A submission: a run's responses and figures in a folder, which anyone can grade again."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PureWindowsPath
from statistics import fmean
from typing import Any

import yaml
from huggingface_hub import EvalResultEntry, eval_result_entries_to_yaml

from .. import __version__
from ..answers.extract import printable
from ..benchmarks import catalogue, hub
from ..benchmarks.cache import Row
from ..benchmarks.loading import load
from ..benchmarks.prompts import question_of
from ..benchmarks.scoring import verdict_for
from ..errors import InputError
from ..files import replacing
from . import cards
from .runs import Graded, Run, graded, grouped, problem_scores

FORMAT_VERSION = 1
MANIFEST, RESPONSES, CARD = "bundle.json", "responses.jsonl", "README.md"
EVAL_RESULTS = ".eval_results/hardmath-lm-eval.yaml"
_SECRET_VARIABLE = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)$")
_LARGEST_FILE = 2 << 30


class Mismatch(InputError):
    """The responses are not those of whole tasks, or do not give the figures claimed."""


@dataclass(frozen=True)
class Bundle:
    run: Run
    figures: dict[str, dict[str, Any]]  # for each task, and each group whose tasks are all there


@cache
def _problems(task: str) -> dict[str, Row]:
    return {row["id"]: row for row in load(*catalogue.TASKS[task]) if not row.get("ill_posed")}


def _regraded(entries: Iterable[Mapping[str, Any]]) -> list[Graded]:
    """Against our own copy of each problem. Nothing but the response's text is taken on trust."""
    by_task: dict[str, list[Mapping[str, Any]]] = {}
    for entry in entries:
        by_task.setdefault(entry["task"], []).append(entry)
    responses = []
    for task, found in by_task.items():
        if task not in catalogue.TASKS:
            raise Mismatch(f"{str(task)[:60]!r} is not a task with a Hub dataset")
        problems, counts = _problems(task), Counter(entry["id"] for entry in found)
        if foreign := counts.keys() - problems.keys():
            raise Mismatch(
                f"{len(foreign)} problems are not those of {task}, which has fixed rows and settings"
            )
        if len(counts) < len(problems):
            raise Mismatch(f"it is partial, with {len(counts)} of the {len(problems)} problems of {task}")
        if len(set(counts.values())) > 1:
            raise Mismatch(f"the problems of {task} have different numbers of samples")
        for entry in found:
            row = problems[entry["id"]]
            verdict = verdict_for(entry["response"], row).as_dict()
            described = row | {"problem": question_of(row)}
            responses.append(graded(task, described, verdict, entry["response"], entry["finish_reason"]))
    if not responses:
        raise Mismatch("it has no responses")
    return responses


def members(name: str, responses: list[Graded]) -> list[Graded]:
    tasks = catalogue.GROUPS.get(name, [name])
    return [one for one in responses if one.task in tasks]


def _figures(responses: list[Graded]) -> dict[str, dict[str, Any]]:
    tasks = grouped(responses, "task")
    groups = [name for name, needed in catalogue.GROUPS.items() if tasks.keys() >= set(needed)]
    figures = {}
    for name in (*groups, *sorted(tasks)):
        problems = grouped(members(name, responses), "key").values()
        figures[name] = {
            "problems": len(problems),
            "responses": sum(map(len, problems)),
            "score": round(fmean(problem_scores(members(name, responses)).values()), 6),
            "acc": round(fmean(fmean(one.score == 1 for one in samples) for samples in problems), 6),
        }
    return figures


def _eval_entries(figures: Mapping[str, Mapping[str, Any]], namespace: str) -> list[dict[str, Any]]:
    return eval_result_entries_to_yaml(
        [
            EvalResultEntry(
                f"{namespace}/{catalogue.rows_of(name).benchmark}",
                name,
                round(100 * found["score"], 2),
                notes=f"{found['responses']} responses to {found['problems']} problems, no tools",
            )
            for name, found in figures.items()
        ]
    )


def _entry(one: Graded) -> dict[str, Any]:
    ended = None if one.cut_off is None else "length" if one.cut_off else "stop"
    return {"task": one.task, "id": one.id, "response": one.response, "finish_reason": ended}


def _without_secrets(run: Run) -> Run:
    from huggingface_hub import get_token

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

    is_path = run.model.startswith(("/", ".", "~")) or "\\" in run.model or run.model.count("/") > 1
    return replace(
        run,
        model=clean(PureWindowsPath(run.model).name if is_path else run.model),
        responses=[replace(one, response=clean(one.response)) for one in run.responses],
        settings={name: clean(value) for name, value in run.settings.items()},
    )


def write_bundle(run: Run, folder: Path, namespace: str) -> Bundle:
    """Raises InputError for a partial run. The figures are from today's grader."""
    hub.require_name(namespace, "namespace")
    if folder.exists() and not (folder / MANIFEST).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds something other than a bundle. Choose another --output.")
    run = _without_secrets(run)
    entries = list(map(_entry, run.responses))
    try:
        responses = _regraded(entries)
        if any(
            one.problem != _problems(one.task)[one.id].get("question", one.problem) for one in run.responses
        ):
            raise Mismatch("its questions are not worded as the task's are")
    except Mismatch as error:
        raise InputError(
            f"This run cannot be submitted: {error}. Run whole tasks, without --limit or --metadata."
        ) from None
    run = replace(run, responses=responses)
    figures = _figures(responses)
    manifest = {
        "format_version": FORMAT_VERSION,
        "grader_version": __version__,
        "model": run.model,
        "namespace": namespace,
        "settings": run.settings,
        "task_versions": run.task_versions,
        "figures": figures,
    }
    files = {
        MANIFEST: json.dumps(manifest, indent=1) + "\n",
        RESPONSES: "".join(json.dumps(entry) + "\n" for entry in entries),
        EVAL_RESULTS: yaml.safe_dump(_eval_entries(figures, namespace), sort_keys=False),
        CARD: cards.model_card(run, cards.eval_results(figures, namespace)),
    }
    for name, text in files.items():
        with replacing(folder / name) as scratch:
            scratch.write_text(printable(text), encoding="utf-8")
    return Bundle(run, figures)


def open_pull_request(folder: Path, model: str) -> str:
    """Only the results file is proposed, so the model's own card stays as it is."""
    hub.require_name(model, "repository")
    with hub.logged_in(f"open a pull request on {model}") as api:
        commit = api.upload_file(
            path_or_fileobj=folder / EVAL_RESULTS,
            path_in_repo=EVAL_RESULTS,
            repo_id=model,
            create_pr=True,
            commit_message="Add results on hard mathematics",
        )
    return str(commit.pr_url)


def _text(folder: Path, name: str) -> str:
    """A bundle's file names are fixed, and none may lead out of it."""
    path = folder / name
    if not path.is_file() or not path.resolve().is_relative_to(folder.resolve()):
        raise Mismatch(f"{name} is missing, or is a link out of the bundle")
    if path.stat().st_size > _LARGEST_FILE:
        raise Mismatch(f"{name} is larger than 2 GB")
    return path.read_text(encoding="utf-8-sig")


def read_bundle(folder: Path) -> Bundle:
    """Grade it again. Raises Mismatch unless every figure in it comes out as claimed."""
    reading = MANIFEST
    try:
        manifest = json.loads(_text(folder, MANIFEST))
        if manifest["format_version"] != FORMAT_VERSION:
            raise Mismatch("its format is from a later release; upgrade hardmath-lm-eval")
        claimed, namespace = dict(manifest["figures"]), str(manifest["namespace"])
        settings = {str(k): v for k, v in manifest["settings"].items() if isinstance(v, str | int | float)}
        run = Run(str(manifest["model"])[:200], folder, [], settings)
        reading = RESPONSES
        run.responses = _regraded(
            [json.loads(line) for line in _text(folder, RESPONSES).split("\n") if line.strip()]
        )
        figures = _figures(run.responses)
        for name in sorted(figures.keys() | claimed.keys()):
            if figures.get(name) != claimed.get(name):
                theirs = f"{claimed.get(name)!s:.100}"
                raise Mismatch(f"for {name[:60]} it claims {theirs}, and regrading gives {figures.get(name)}")
        reading = EVAL_RESULTS
        if yaml.safe_load(_text(folder, EVAL_RESULTS)) != _eval_entries(figures, namespace):
            raise Mismatch(f"the figures in {EVAL_RESULTS} are not those of its responses")
        reading = CARD
        index = yaml.safe_load(_text(folder, CARD).split("\n---\n")[0])["model-index"][0]["results"]
        shown = sorted((metric["name"], metric["value"]) for result in index for metric in result["metrics"])
        if shown != sorted((name, round(100 * found["score"], 2)) for name, found in figures.items()):
            raise Mismatch(f"the figures in {CARD} are not those of its responses")
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OSError, RecursionError, yaml.YAMLError):
        raise Mismatch(f"{reading} is damaged") from None
    return Bundle(run, figures)
