"""A submission: a run's responses and figures in a folder, which anyone can grade again."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import EvalResultEntry, eval_result_entries_to_yaml

from ..benchmarks import catalogue
from ..benchmarks.benchmark import problem_digest
from ..benchmarks.cache import Row
from ..families.generation import VERSION, VERSIONS
from ..grading import GRADERS, Item
from ..runs.attempts import Attempt, by_task
from ..runs.run import Run, keyed
from ..runs.scores import Figures, figures_of
from ..util.errors import InputError
from ..util.files import visible
from ..version import __version__

FORMAT_VERSION = 2
MANIFEST, RESPONSES, CARD = "bundle.json", "responses.jsonl", "README.md"
EVAL_RESULTS = ".eval_results/hardmath-lm-eval.yaml"
_LARGEST_RESPONSES, _LARGEST_TEXT = 20_000_000_000, 500_000  # bytes
_MOST_TOKENS = 100_000_000
_LFS_POINTER = b"version https://git-lfs"


class Mismatch(InputError):
    """The responses are not those of whole tasks, or do not give the figures claimed."""


@dataclass(frozen=True)
class Bundle:
    run: Run
    entries: dict[str, list[Attempt]]  # each task, and each group that it has in full
    figures: Figures  # by today's rules
    earlier: Figures = field(default_factory=dict)  # as submitted, if that was under other rules
    old_problems: dict[str, int] = field(default_factory=dict)  # each task's version, if not on today's
    submitted: datetime | None = None
    release: str = __version__  # of the package that wrote it


@cache
def _items(task: str, version: int) -> dict[str, Item]:
    return {item.id: item for item in catalogue.items_of(task, version=version)}


def _version(task: str, ids: Set[str], stated: str | None) -> int:
    """The latest version that has the stated one's problems. A file of verdicts states none."""
    if "version" not in catalogue.TASKS[task].settings:
        return VERSION
    if stated is not None:
        if stated not in map(str, VERSIONS):
            raise Mismatch(f"this release has no version {stated[:20]} of {task}")
        ids = _items(task, int(stated)).keys()
    return next((version for version in reversed(VERSIONS) if ids <= _items(task, version).keys()), VERSION)


def regraded(run: Run, lines: list[Row], groups: Mapping[str, Collection[str]]) -> Bundle:
    """Against our own copy of each problem. Nothing but the run's texts is taken on trust."""
    counts: dict[str, Counter[str]] = {}
    for line in lines:
        counts.setdefault(line["task"], Counter())[line["id"]] += 1
    if any(line["finish_reason"] == "failed" for line in lines):
        raise Mismatch("some of its requests failed; repeat its command to retry them")
    if not counts:
        raise Mismatch("it has no responses")
    versions = {}
    for task, found in counts.items():
        if task not in catalogue.TASKS:
            raise Mismatch(f"{str(task)[:60]!r} is no task of this release")
        versions[task] = _version(task, found.keys(), run.task_versions.get(task))
        ours = _items(task, versions[task])
        if foreign := found.keys() - ours.keys():
            raise Mismatch(
                f"{len(foreign)} problems are not those of {task}, which has fixed rows and settings"
            )
        if len(found) < len(ours):
            raise Mismatch(f"it is partial, with {len(found)} of the {len(ours)} problems of {task}")
        if len(set(found.values())) > 1:
            raise Mismatch(f"the problems of {task} have different numbers of samples")
    items = [_items(line["task"], versions[line["task"]])[line["id"]] for line in lines]
    attempts = keyed(
        Attempt(
            item,
            item.grade(text),
            line["task"],
            finish_reason=line["finish_reason"],
            completion_tokens=line["tokens"],
        )
        for item, line, text in zip(items, lines, run.texts(), strict=True)
    )
    run = replace(run, attempts=attempts)
    whole = {
        name: [one for one in attempts if one.task in tasks]
        for name, tasks in groups.items()
        if tasks and counts.keys() >= set(tasks)
    }
    entries = whole | dict(sorted(by_task(attempts).items()))
    old = {task: version for task, version in versions.items() if version != VERSION}
    return Bundle(run, entries, figures_of(entries), old_problems=old)


def grader_versions(run: Run) -> dict[str, int]:
    return {name: GRADERS[name].version for name in sorted({one.item.grader.name for one in run.attempts})}


def problem_digests(run: Run) -> dict[str, str]:
    return {
        task: problem_digest({one.item.id: one.item for one in attempts}.values())
        for task, attempts in sorted(by_task(run.attempts).items())
    }


def eval_entries(figures: Mapping[str, Mapping[str, Any]], namespace: str) -> list[dict[str, Any]]:
    return eval_result_entries_to_yaml(
        [
            EvalResultEntry(
                f"{namespace}/{benchmark.repository.name}",
                name,
                round(100 * found["score"], 2),
                notes=f"{found['responses']} responses to {found['problems']} problems, no tools",
            )
            for name, found in figures.items()
            if (benchmark := catalogue.named(name)) and benchmark.repository.on_hub
        ]
    )


def _file(folder: Path, name: str, largest: int) -> Path:
    """A bundle's file names are fixed, and none may lead out of it."""
    path = folder / name
    if not path.is_file() or not path.resolve().is_relative_to(folder.resolve()):
        raise Mismatch(f"{name} is missing, or is a link out of the bundle")
    if path.stat().st_size > largest:
        raise Mismatch(f"{name} is larger than {largest:,} bytes")
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise Mismatch(f"{name} is only a pointer; fetch the file with `git lfs pull`")
    return path


def _text(folder: Path, name: str) -> str:
    return _file(folder, name, _LARGEST_TEXT).read_text(encoding="utf-8-sig")


def _yaml(text: str) -> Any:
    if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)):
        raise ValueError("a few aliases can stand for gigabytes")
    return yaml.safe_load(text)


def _lines(folder: Path, keep: Iterable[bool] | None = None) -> Iterator[Row]:
    with _file(folder, RESPONSES, _LARGEST_RESPONSES).open(encoding="utf-8-sig", newline="\n") as file:
        filled = (line for line in file if not line.isspace())
        yield from map(json.loads, filled if keep is None else compress(filled, keep))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:  # a stranger's file can fail in any way, and no other bundle may suffer for it
        raise Mismatch(f"{name} is damaged") from None


def _without_text(line: Row) -> Row:
    kinds = {"task": str, "id": str, "response": str, "finish_reason": str | None, "tokens": int | None}
    line = {"tokens": None} | line
    for name, kind in kinds.items():
        if not isinstance(line[name], kind):
            raise Mismatch(f"in {RESPONSES}, {line[name]!r:.40} is no {name}")
    if not 0 <= (line["tokens"] or 0) <= _MOST_TOKENS:
        raise Mismatch(f"in {RESPONSES}, {line['tokens']!r:.40} is no count of tokens")
    return {name: line[name] for name in kinds if name != "response"}


def response_digests(folder: Path) -> dict[str, str]:
    """Of each task's responses. Their order, repeats and white space play no part, so a copy is known."""
    found: dict[str, set[bytes]] = {}
    with _reading(RESPONSES):
        for line in _lines(folder):
            words = "".join([line["id"], "\0", *line["response"].split()]).encode(errors="replace")
            found.setdefault(line["task"], set()).add(hashlib.sha256(words).digest())
    return {task: hashlib.sha256(b"".join(sorted(own))).hexdigest() for task, own in found.items()}


def _groups(manifest: Mapping[str, Any], tasks: Collection[str]) -> dict[str, list[str]]:
    """As the bundle names them, since a later release may add tasks. Format 1 has whole groups, unnamed."""
    named = manifest.get("groups") or dict.fromkeys(manifest["figures"], tasks)
    return {
        name: [task for task in found.tasks if task in named[name]]
        for name, found in catalogue.BENCHMARKS.items()
        if found.parts and name in named
    }


def _is_current(manifest: Mapping[str, Any], run: Run) -> bool:
    """Whether its figures are by today's rules, on the problems as they are built today."""
    today = {
        "grader_versions": grader_versions(run),
        "problems": problem_digests(run),
    }
    return all(manifest.get(name) == value for name, value in today.items())


def _stated_run(folder: Path, manifest: Mapping[str, Any]) -> Run:
    """What the manifest says of the run, none of which can be checked."""
    if manifest["format_version"] not in (1, FORMAT_VERSION):
        raise Mismatch("its format is from a later release; upgrade hardmath-lm-eval")
    if not (name := visible(manifest["model"].strip())):
        raise Mismatch("it names no model")
    return Run(
        name[:200],
        folder,
        [],
        lambda: (line["response"] for line in _lines(folder)),
        {key: value for key, value in manifest["settings"].items() if isinstance(value, str | int | float)},
        {task: str(version) for task, version in manifest["task_versions"].items()},
        date=date.fromisoformat(manifest["date"]) if manifest.get("date") else None,
    )


def _check_claims(bundle: Bundle, claimed: Figures) -> None:
    # Other rules may give other scores, but never other counts.
    checked = ("problems", "responses") if bundle.earlier else ("problems", "responses", "score", "acc")
    for name in sorted(bundle.figures.keys() | claimed.keys()):
        ours, theirs = bundle.figures.get(name, {}), claimed.get(name, {})
        if any(ours.get(key) != theirs.get(key) for key in checked) or not 0 <= theirs["score"] <= 1:
            raise Mismatch(f"for {name[:60]} it claims {theirs!s:.100}, and regrading gives {ours}")


def read_bundle(folder: Path) -> Bundle:
    """Grade it again. Raises Mismatch unless its files agree, and under the same rules its figures too."""
    with _reading(MANIFEST):
        manifest = json.loads(_text(folder, MANIFEST))
        run = _stated_run(folder, manifest)
        claimed, namespace = dict(manifest["figures"]), str(manifest["namespace"])
        submitted = manifest.get("submitted") and datetime.fromisoformat(manifest["submitted"]).astimezone(
            UTC
        )
    with _reading(RESPONSES):
        lines = list(map(_without_text, _lines(folder)))
    with _reading(MANIFEST):
        groups = _groups(manifest, {line["task"] for line in lines})
    with _reading(RESPONSES):
        bundle = regraded(run, lines, groups)
    with _reading(MANIFEST):
        bundle = replace(
            bundle,
            earlier={} if _is_current(manifest, bundle.run) else claimed,
            submitted=submitted or None,
            release=str(manifest.get("grader_version", ""))[:20],
        )
        _check_claims(bundle, claimed)
    with _reading(EVAL_RESULTS):
        if _yaml(_text(folder, EVAL_RESULTS)) != eval_entries(claimed, namespace):
            raise Mismatch(f"the figures in {EVAL_RESULTS} are not those of its responses")
    with _reading(CARD):
        index = _yaml(_text(folder, CARD).split("\n---\n")[0])["model-index"][0]["results"]
        shown = sorted((metric["name"], metric["value"]) for result in index for metric in result["metrics"])
        if shown != sorted((name, round(100 * found["score"], 2)) for name, found in claimed.items()):
            raise Mismatch(f"the figures in {CARD} are not those of its responses")
    return bundle


def run_on(bundle: Bundle, tasks: Collection[str]) -> Run:
    """The run of a bundle that was read, on some of its tasks. No other task's lines are parsed."""
    keep = [one.task in tasks for one in bundle.run.attempts]
    return replace(
        bundle.run.only(keep),
        texts=lambda: (line["response"] for line in _lines(bundle.run.source, keep)),
        task_versions={task: version for task, version in bundle.run.task_versions.items() if task in tasks},
    )
