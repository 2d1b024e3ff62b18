"""The file run.json, which says whose folder this is, and whether a command may go on in it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from pydantic import BaseModel

from ..benchmarks.hardmath import FRESH_SIZE
from ..models.completion import Server
from ..util.redaction import NOT_SAVED, harmless

FORMAT_VERSION = 2
Command = Literal["run", "search", "judge"]
_RESUME = "Repeat that command to resume it, or choose another --output."
_USERS_OWN = ("arguments", "metadata")  # These settings may hold a key.


class Marker(BaseModel):
    format_version: int = FORMAT_VERSION
    command: Command = "run"
    settings: dict[str, Any]
    unsaved: str | None = None  # A digest of the settings that may be secret.
    pinned: dict[str, Any] = {}  # The back end's defaults, which must not drift.
    server: Server | None = None
    name: str | None = None
    position: int = 0  # Among the models of its suite, which a report keeps in their order.
    responses: int | None = None  # How many the run has when it is finished.
    continued: list[int] = []  # The values of --continue so far, rising.
    generator_version: int = 2  # Of the generated HARDMath problems that it began on.
    price: list[float] | None = None  # The latest that was given.
    shards: int | None = None  # How many jobs share the run.
    work: str = ""  # A digest of all that is asked, by which a shard shows what it has finished.
    others: list["Marker"] = []  # For the tasks that have other settings.

    @property
    def parts(self) -> list["Marker"]:
        return [self, *self.others]

    def parts_with(self, tasks: Iterable[str]) -> list["Marker"]:
        return [part for part in self.parts if not set(tasks).isdisjoint(part.settings.get("tasks", ()))]


def saved(settings: Mapping[str, Any]) -> dict[str, Any]:
    safe = {name: harmless(value) if name in _USERS_OWN else value for name, value in settings.items()}
    return dict(json.loads(json.dumps(safe)))


def unsaved_digest(settings: Mapping[str, Any]) -> str:
    """Short enough to give no secret away, and long enough to show that one of those values changed."""
    kept = saved(settings)
    unsaved = [
        (name, value)
        for group in _USERS_OWN
        for name, value in sorted(settings.get(group, {}).items())
        if NOT_SAVED in json.dumps(kept[group][name])
    ]
    return hashlib.sha256(json.dumps(unsaved, sort_keys=True).encode()).hexdigest()[:4]


def _asks_for_more_problems(earlier: dict[str, Any], now: dict[str, Any]) -> bool:
    sizes = [metadata.get("fresh_size", metadata.get("size", FRESH_SIZE)) for metadata in (earlier, now)]
    any_size = dict.fromkeys(("size", "fresh_size"))
    is_larger = all(isinstance(size, int) for size in sizes) and sizes[1] >= sizes[0]
    return is_larger and earlier | any_size == now | any_size


# The settings that may grow, and whether a new value holds all that the earlier one did.
_GROWS: dict[str, Callable[[Any, Any], bool]] = {
    "limit": lambda earlier, now: now is None or (earlier is not None and now >= earlier),
    "samples": lambda earlier, now: now >= earlier,
    "tasks": lambda earlier, now: set(now) >= set(earlier),
    "metadata": _asks_for_more_problems,
}


def _settings_conflict(stored: Marker, new: Marker, optional: Iterable[str]) -> str | None:
    earlier, now = (dict.fromkeys(optional) | saved(marker.settings) for marker in (stored, new))
    changed = [name for name in now if earlier.get(name, now[name]) != now[name]]
    refused = [name for name in changed if name not in _GROWS or not _GROWS[name](earlier[name], now[name])]
    if not refused:
        is_same = stored.unsaved in (None, new.unsaved)
        return None if is_same else f"a text in --model-args or --metadata was different. {_RESUME}"
    if refused == ["temperature"] and "samples" in changed and not earlier["temperature"]:
        advice = "A greedy run has one response a problem, so choose another --output for samples."
    elif set(refused) <= _GROWS.keys():
        advice = "A run can only grow: ask for all that it has and more, or choose another --output."
    else:
        advice = _RESUME
    changes = "; ".join(
        f"{name} was {'not given' if earlier[name] is None else repr(earlier[name])[:200]}"
        for name in refused
    )
    return f"{changes}. {advice}"


def _server_conflict(earlier: Server | None, now: Server | None) -> str | None:
    """A served name is only a label, so the weights decide where both servers name them."""
    if not earlier or not now:
        return None
    if earlier.weights and now.weights:
        if earlier.weights == now.weights:
            return None
        cause = f"its server had the weights {earlier.weights!r}, and this one has {now.weights!r}"
    elif earlier.url == now.url:
        return None
    else:
        cause = f"its --base-url was {earlier.url}, and nothing shows that {now.url} has the same model"
    return f"{cause}. If it is the same model, add --same-model. Otherwise choose another --output."


def _with_tasks_of(whole: Marker, part: Marker) -> Marker:
    """A task may move from one part to another, but must stay in the run."""
    tasks = sorted(task for member in whole.parts for task in member.settings.get("tasks", ()))
    return part.model_copy(update={"settings": part.settings | ({"tasks": tasks} if tasks else {})})


def conflict(stored: Marker, new: Marker, optional: Iterable[str], same_model: bool) -> str | None:
    """Why the new command is not the stored one or more of it, with advice.

    The `optional` settings are recorded only where they are given.
    """
    pairs = [(old, part) for part in new.parts for old in stored.parts_with(part.settings.get("tasks", ()))]
    for old, part in pairs or [(stored, new)]:
        if reason := _settings_conflict(_with_tasks_of(stored, old), _with_tasks_of(new, part), optional):
            return f"for {', '.join(part.settings['tasks'])}, {reason}" if new.others else reason
    return None if same_model else _server_conflict(stored.server, new.server)
