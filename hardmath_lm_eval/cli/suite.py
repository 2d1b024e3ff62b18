"""A suite file: models by tasks. Its keys are the flags of `hardmath run`, and are checked as those are."""

import glob
import json
import os
import re
from collections.abc import Iterator, Mapping
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from typer import BadParameter, Context

from ..models.options import unknown
from ..util.errors import InputError

Settings = dict[str, Any]  # By the names of the command's parameters.
_OF_A_RUN = """model name output backend preset base_url api_key_env same_model revision quantize price
    max_cost shard""".split()


class Task(NamedTuple):
    settings: Settings  # All that hold for it.
    own_keys: list[str]  # Those that stand on the task itself.
    place: str = ""  # Its file and line.


class Model(NamedTuple):
    settings: Settings
    tasks: dict[str, Task]
    shares_cap: bool = False  # Its max_cost is that of the whole suite.
    place: str = ""


class _Reader:
    def __init__(self, path: Path, context: Context) -> None:
        self.path, self.context = path, context
        self.loader = yaml.SafeLoader(path.read_bytes())
        self.flags = {
            flag.removeprefix("--").replace("-", "_"): (parameter, flag in parameter.secondary_opts)
            for parameter in context.command.params
            for flag in (*parameter.opts, *parameter.secondary_opts)
            if parameter.name not in ("config", "dry_run", "tasks")
        }

    def place(self, node: yaml.Node) -> str:
        return f"{self.path}, line {node.start_mark.line + 1}"

    def error(self, node: yaml.Node, message: object) -> InputError:
        return InputError(f"{self.place(node)}: {message}")

    def _value(self, key: str, node: yaml.Node) -> Any:
        """From the text as it is written, so that a name or a revision never turns into a number."""
        parameter, is_negated = self.flags[key]
        if node.tag.endswith(":null"):
            return None
        if isinstance(node, yaml.ScalarNode):
            text = node.value
        elif isinstance(node, yaml.MappingNode) and key in ("model_args", "metadata"):
            text = json.dumps(self.loader.construct_mapping(node, deep=True), default=str)
        elif isinstance(node, yaml.SequenceNode) and key == "price":
            text = ",".join(str(part.value) for part in node.value)
        else:
            raise self.error(node, f"{key} takes a single value. Put text in quotes.")
        try:
            value = parameter.process_value(self.context, [text] if parameter.multiple else text)
        except BadParameter as error:
            raise self.error(node, f"{key}: {error.message}") from None
        return not value if is_negated else value

    def level(self, node: yaml.Node, *further: str) -> tuple[Settings, dict[str, yaml.Node]]:
        """The settings of the top, a model or a task, and the nodes of all its keys."""
        if not isinstance(node, yaml.MappingNode):
            raise self.error(node, "Write settings here as `key: value`, such as `samples: 4`.")
        written = [key.value for key, _ in node.value]
        for number, (key, _) in enumerate(node.value):
            if key.value in written[:number]:
                raise self.error(key, f"{key.value} is given twice. Drop one.")
        merged = yaml.MappingNode(node.tag, list(node.value))  # An alias may lead here again.
        self.loader.flatten_mapping(merged)
        settings, nodes = {}, {}
        for key, value in merged.value:
            name = str(key.value).replace("-", "_")
            if name in self.flags:
                settings[str(self.flags[name][0].name)] = self._value(name, value)
            elif name not in further:
                raise self.error(key, unknown("key", name, [*self.flags, *further]))
            nodes[name] = value
        return settings, nodes

    def entries(
        self, node: yaml.Node, kind: str, *further: str
    ) -> Iterator[tuple[yaml.Node, Settings, dict[str, yaml.Node]]]:
        """A bare name stands for {task: NAME} or {model: NAME}."""
        for entry in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            is_bare = isinstance(entry, yaml.ScalarNode)
            key = yaml.ScalarNode("tag:yaml.org,2002:str", kind)
            yield entry, *self.level(yaml.MappingNode("", [(key, entry)]) if is_bare else entry, *further)

    def tasks(self, node: yaml.Node) -> dict[str, Task]:
        tasks: dict[str, Task] = {}
        for entry, settings, nodes in self.entries(node, "task", "task"):
            if not isinstance(named := nodes.get("task"), yaml.ScalarNode) or not named.value.strip(" ,"):
                raise self.error(entry, "Name a task here, as in {task: aime26_boxed, samples: 32}.")
            if misplaced := [key for key in nodes if key in _OF_A_RUN]:
                raise self.error(
                    nodes[misplaced[0]],
                    f"{misplaced[0]} is for a whole run. Put it on a model, or at the top.",
                )
            for name in task_names(named.value):
                if name in tasks:
                    raise self.error(
                        entry,
                        f"{name} is listed twice. To run it with other settings, list the model again with "
                        "its own tasks.",
                    )
                tasks[name] = Task(settings, list(settings), self.place(entry))
        return tasks


def task_names(text: str) -> list[str]:
    return [text] if os.path.isfile(text) else list(filter(None, map(str.strip, text.split(","))))


def _natural(path: str) -> list[Any]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", path))]


def _named_models(settings: Settings, place: str) -> Iterator[tuple[str, str | None]]:
    """A checkpoint is named by its path from the first wildcard on, which later checkpoints do not change."""
    name, pattern = settings.get("name"), os.path.expanduser(settings.get("model") or "")
    if not glob.has_magic(pattern) or settings.get("base_url") or os.path.exists(pattern):
        yield name or Path(pattern).name or settings.get("preset") or "model", pattern or None
        return
    if not (folders := sorted(filter(os.path.isdir, glob.glob(pattern)), key=_natural)):
        raise InputError(
            f"{place}: no folder matches {pattern}. Paths are relative to the working directory."
        )
    varying = len(list(dropwhile(lambda part: not glob.has_magic(part), Path(pattern).parts)))
    for folder in folders:
        yield "-".join(filter(None, [name, *Path(folder).parts[-varying:]])), folder


def _models(reader: _Reader, defaults: Mapping[str, Any], given: Settings) -> Iterator[Model]:
    if (root := reader.loader.get_single_node()) is None:
        raise InputError(f"{reader.path} is empty. Give it a list of `models:` and a list of `tasks:`.")
    top, nodes = reader.level(root, "models", "tasks")
    if clash := [
        flag
        for flag, key in (("model", "models"), ("name", "models"), ("tasks", "tasks"))
        if flag in given and key in nodes
    ]:
        raise InputError(
            f"{reader.path} names its own {clash[0].removesuffix('s')}s. Drop --{clash[0]}, or edit the file."
        )
    shared = (
        reader.tasks(nodes["tasks"])
        if "tasks" in nodes
        else dict.fromkeys(task_names(given.get("tasks", "")), Task({}, []))
    )
    entries = (
        list(reader.entries(nodes["models"], "model", "tasks")) if "models" in nodes else [(root, {}, {})]
    )
    if not entries:
        raise reader.error(nodes["models"], "List at least one model.")
    for entry, own, own_nodes in entries:
        settings, place = {**defaults, **top, **own, **given}, reader.place(entry)
        if not (tasks := reader.tasks(own_nodes["tasks"]) if "tasks" in own_nodes else shared):
            raise reader.error(entry, "This model has no tasks. List them under `tasks`.")
        for name, model in _named_models(settings, place):
            folder = re.sub(r'[\\/:*?"<>|\x00-\x1f]+|^\.+', "_", name)
            output = settings["output"] and Path(settings["output"], folder).expanduser()
            fixed = given | {"name": name, "model": model, "output": output}
            yield Model(
                settings | fixed,
                {
                    name: task._replace(settings=settings | task.settings | fixed)
                    for name, task in tasks.items()
                },
                "max_cost" in given or "max_cost" not in own,
                place,
            )


def read_suite(path: Path, context: Context, given: Settings) -> list[Model]:
    """A task's setting wins over its model's, and that over the top's. The `given` flags win over all."""
    try:
        models = list(_models(_Reader(path, context), context.params, given))
    except (
        yaml.YAMLError,
        RecursionError,
    ) as error:  # Its own text would quote the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "it is not plain text"
        raise InputError(
            f"{path}{f', line {mark.line + 1}' if mark else ''} is not valid YAML: {cause}."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    folders = set()
    for model in models:
        if (folder := str(model.settings["output"] or model.settings["name"]).casefold()) in folders:
            raise InputError(
                f"{model.place}: two models are named {model.settings['name']}. Give each its own name."
            )
        folders.add(folder)
    return models
