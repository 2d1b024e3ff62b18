"""Task files that stand alone: our templates written out, so that they can be moved and edited."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from ..benchmarks import catalogue
from ..benchmarks.own import OwnProblems, is_source
from ..util.errors import InputError
from .discovery import tasks_folder

FORMAT_VERSION = 1


def task_text(name: str, dataset: Mapping[str, Any], partial_credit: bool, **metadata: Any) -> str:
    base = (tasks_folder() / "_base_yaml").read_text(encoding="utf-8")
    shared = re.sub(r"\A#.*\n|^metadata:\n(?: .*\n)+", "", base, flags=re.MULTILINE)
    template = yaml.safe_load(
        (tasks_folder() / ("_fresh_yaml" if partial_credit else "_exact_yaml")).read_bytes()
    )
    version = int(re.findall(r"^  version: (\d+)", base, re.MULTILINE)[0])
    own = {
        "task": name,
        "dataset_kwargs": dataset,
        "metric_list": template["metric_list"],
        "metadata": {"version": version, "format_version": FORMAT_VERSION, **metadata},
    }
    return yaml.safe_dump(own, sort_keys=False) + shared


def own_task_text(name: str, problems: OwnProblems, described: bool = False) -> str:
    """A file is named by its whole path, since lm_eval does not tell a task where its YAML lies.

    With `described`, the user has been told of its faulty rows, and the task does not name them again.
    """
    origin = {key: value for key, value in asdict(problems.origin).items() if value is not None}
    if (path := Path(origin["source"]).expanduser()).exists():
        origin["source"] = str(path.resolve())
    dataset = {"benchmark": "own", "subset": origin} | ({"described": True} if described else {})
    return task_text(name, dataset, any(item.family for item in problems.items))


def named_tasks(
    tasks: str | Sequence[str], read: Callable[[list[str]], list[OwnProblems]]
) -> tuple[list[str], dict[str, OwnProblems]]:
    """Each task's name, and the problems of those that are a user's files or datasets, which `read` reads."""
    if isinstance(tasks, str):
        tasks = [tasks] if os.path.isfile(tasks) else [name.strip() for name in tasks.split(",")]
    if not (given := list(dict.fromkeys(filter(None, tasks)))):
        raise InputError("Name a task or a file with --tasks. `hardmath tasks` lists ours.")
    sources = [
        name for name in given if not catalogue.named(name) and not name.endswith(".yaml") and is_source(name)
    ]
    problems = read(sources)
    renamed = own_task_names(sources, [Path(name).stem for name in given if name.endswith(".yaml")])
    return [renamed.get(name, name) for name in given], dict(zip(renamed.values(), problems, strict=True))


def own_task_names(sources: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """The stem of each source, with as much of its path as tells it from the others and from our tasks."""
    ours = {*taken, *(path.stem.lstrip("_") for path in tasks_folder().glob("*/*.yaml"))}

    def choices(source: str) -> list[str]:
        path = Path(source)
        stem = path.stem if path.is_file() else path.name
        names = stem, path.name, f"{path.parent.name}_{stem}", source
        tidied = [re.sub(r"[^\w-]+", "_", name).strip("_") or "problems" for name in names]
        return [
            f"own_{name}" if name in ours or name.startswith(catalogue.FOUND) else name for name in tidied
        ]

    options = {source: choices(source) for source in sources}
    return {
        source: next(
            (
                name
                for k, name in enumerate(names)
                if sum(other[k] == name for other in options.values()) == 1
            ),
            f"{names[0]}_{number}",
        )
        for number, (source, names) in enumerate(options.items(), 1)
    }
