"""An output folder belongs to one run: run.json says which, and the result files are its latest."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..benchmarks.hardmath import FRESH_SIZE
from ..models.backends.base import Backend
from ..util.errors import InputError
from ..util.files import replacing
from ..util.redaction import NOT_SAVED, harmless

FORMAT_VERSION = 1
MARKER = "run.json"
INTERIM = "unfinished.jsonl"  # a file of verdicts, which the results replace
SCRATCH = ".writing-"  # starts the name of a folder whose files are not whole yet
_SIZES = ("size", "fresh_size")
_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# The settings that may grow, and whether a new value holds all that the earlier one did.
_GROWS: dict[str, Callable[[Any, Any], bool]] = {
    "limit": lambda earlier, now: now is None or (earlier is not None and now >= earlier),
    "samples": lambda earlier, now: now >= earlier,
    "tasks": lambda earlier, now: set(now) >= set(earlier),
    "metadata": lambda earlier, now: _holds_as_many(earlier, now),
}


def _holds_as_many(earlier: dict[str, Any], now: dict[str, Any]) -> bool:
    """Whether metadata differs only by asking for more generated problems."""
    sizes = [one.get("fresh_size", one.get("size", FRESH_SIZE)) for one in (earlier, now)]
    any_size = dict.fromkeys(_SIZES)
    is_larger = all(isinstance(size, int) for size in sizes) and sizes[1] >= sizes[0]
    return is_larger and earlier | any_size == now | any_size


def has_responses(folder: Path) -> bool:
    return any(path.stat().st_size for path in folder.glob("journal-*.jsonl"))


def _stored(folder: Path) -> dict[str, Any] | None:
    """The marker of a run that has responses to protect. One that stopped at a bad setting has none."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --output a folder.")
    marker = folder / MARKER
    if not marker.exists():
        if any(folder.glob("results_*.json")) or any(folder.glob("*/results_*.json")):
            raise InputError(f"{folder} holds the results of another run. Choose another --output.")
        return None
    try:
        stored = json.loads(marker.read_bytes())
        version, stored["settings"] = stored["format_version"], dict(stored["settings"])
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{marker} is damaged. Delete it to go on with the journal, or choose another --output."
        ) from None
    if version != FORMAT_VERSION:
        raise InputError(f"{marker} was written by a later release. Upgrade hardmath-lm-eval.")
    return dict(stored) if has_responses(folder) else None


def stored_name(folder: Path) -> str | None:
    return (_stored(folder) or {}).get("name")


def continued(folder: Path) -> list[int]:
    """The values of --continue so far, rising."""
    return list((_stored(folder) or {}).get("continued", ()))


@contextmanager
def occupied(folder: Path, backend: Backend) -> Iterator[None]:
    """Keep other commands out, and give the back end the defaults that the run began with."""
    stored = _stored(folder)
    backend.check()
    if stored:
        backend.pin(stored.get("pinned", {}))
    is_new = not folder.exists() and backend.world == 1
    lock = FileLock(folder / ".lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if backend.rank == 0:
            with suppress(NotImplementedError):  # some network file systems have no locks
                lock.acquire()
    except Timeout:
        raise InputError(
            f"Another command is running in {folder}, and both would pay for every response. Wait "
            f"for it, or choose another --output."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another --output.") from None
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_SPACE:
            raise
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Free some space and repeat the command. "
            "The responses in the journal, and any earlier results, are kept."
        ) from None
    finally:
        lock.release()
        if is_new and {path.name for path in folder.iterdir()} <= {".lock"}:  # it stopped at a bad setting
            shutil.rmtree(folder, ignore_errors=True)


def _saved(settings: Mapping[str, Any]) -> dict[str, Any]:
    safe = {
        name: harmless(value) if name in ("arguments", "metadata") else value
        for name, value in settings.items()
    }
    return dict(json.loads(json.dumps(safe)))


def _unsaved_digest(settings: Mapping[str, Any]) -> str:
    """Short enough to give no secret away, and long enough to show that one of those values changed."""
    saved = _saved(settings)
    unsaved = [
        (name, value)
        for group in ("arguments", "metadata")
        for name, value in sorted(settings.get(group, {}).items())
        if NOT_SAVED in json.dumps(saved[group][name])
    ]
    return hashlib.sha256(json.dumps(unsaved, sort_keys=True).encode()).hexdigest()[:4]


def require_same(folder: Path, settings: Mapping[str, Any], optional: Iterable[str] = ()) -> None:
    """Raise InputError unless the folder is new, or holds this run or a part of it.

    The `optional` settings are recorded only where they are given.
    """
    if not (stored := _stored(folder)):
        return
    earlier, now = (dict.fromkeys(optional) | _saved(one) for one in (stored["settings"], settings))
    changed = [name for name in now if earlier.get(name, now[name]) != now[name]]
    if refused := [
        name for name in changed if name not in _GROWS or not _GROWS[name](earlier[name], now[name])
    ]:
        if refused == ["temperature"] and "samples" in changed and not earlier["temperature"]:
            advice = "A greedy run has one response a problem, so choose another --output for samples."
        elif set(refused) <= _GROWS.keys():
            advice = "A run can only grow: ask for all that it has and more, or choose another --output."
        else:
            advice = "Repeat that command to resume it, or choose another --output."
        changes = "; ".join(
            f"{name} was {'not given' if earlier[name] is None else repr(earlier[name])[:200]}"
            for name in refused
        )
        raise InputError(f"{folder} holds another run: {changes}. {advice}")
    if stored.get("unsaved", _unsaved_digest(settings)) != _unsaved_digest(settings):
        raise InputError(
            f"{folder} holds another run: a text in --model-args or --metadata was different. "
            "Repeat that command to resume it, or choose another --output."
        )


def claim(folder: Path, settings: Mapping[str, Any], backend: Backend, **more: Any) -> dict[str, Any]:
    """Returns the settings as they are saved."""
    marker = {
        "format_version": FORMAT_VERSION,
        "settings": _saved(settings),
        "unsaved": _unsaved_digest(settings),
        "pinned": backend.pinned(),
        **more,
    }
    if backend.rank == 0:
        with replacing(folder / MARKER) as scratch:
            scratch.write_text(json.dumps(marker, indent=1))
    return _saved(settings)


def replace_results(folder: Path, files: Mapping[str, Iterable[str]]) -> None:
    """Only when all the files are whole do they take the place of the earlier results, in their order."""
    earlier = [*folder.glob("results_*.json"), *folder.glob("samples_*.jsonl")]
    scratch = folder / f"{SCRATCH}results"
    (folder / INTERIM).unlink(missing_ok=True)
    for stale in folder.glob(f"{SCRATCH}*"):
        shutil.rmtree(stale)
    scratch.mkdir()
    try:
        for name, lines in files.items():
            with (scratch / name).open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(lines)
                file.flush()
                os.fsync(file.fileno())
        for name in files:
            (scratch / name).rename(folder / name)
    finally:
        shutil.rmtree(scratch)
    for path in earlier:
        path.unlink()
