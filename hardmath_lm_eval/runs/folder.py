"""An output folder belongs to one command with one set of settings, and only this module writes in it."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TextIO

from ..models.backends.base import Backend
from ..models.completion import Server
from ..util import outputs
from ..util.errors import InputError
from ..util.files import replacing
from ..util.log import logger
from . import journal
from .marker import FORMAT_VERSION, Command, Marker, conflict, saved, unsaved_digest
from .shards import Shard, label

MARKER = "run.json"
ATTEMPTS = "attempts.jsonl"
INTERIM = "unfinished.jsonl"  # The attempts so far, until the run ends.
_SHARDS_INTERIM = "unfinished-shard-*-of-*.jsonl"
SEARCH, SEARCH_TASK, SEARCH_PAGE = "search.json", "task.yaml", "report.html"
OPINIONS = "opinions.jsonl"
SCRATCH = ".writing-"  # In format 1, this starts the name of a folder whose files are not whole.
_EXPORT = ("results_????-??-??T*.json", "samples_*.jsonl")
# What each command leaves, with the job that writes it.
_RESULTS: dict[Command, dict[str, str]] = {
    "run": {ATTEMPTS: "run"},
    "search": {SEARCH: "search", SEARCH_TASK: "search", SEARCH_PAGE: "report"},
    "judge": {OPINIONS: "judge"},
}


def read_marker(folder: Path) -> Marker | None:
    """Raises InputError for a run.json that is not ours, or is of a later release."""
    path = folder / MARKER
    if not path.exists():
        return None
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] == 1:
            return _upgraded(fields, folder)
        if fields["format_version"] == FORMAT_VERSION:
            return Marker.model_validate(fields)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is damaged, or was not written by hardmath. Choose another --output, or move the file "
            "away."
        ) from None
    raise InputError(f"{path} was written by a later release. Upgrade hardmath-lm-eval.")


def _exports(folder: Path, model: str) -> Iterator[tuple[dict[str, Any], list[Path]]]:
    """Each results file that shows it is this run's, with its files."""
    for path in folder.glob(_EXPORT[0]):
        with suppress(ValueError, KeyError, TypeError, FileNotFoundError):
            results, stamp = json.loads(path.read_bytes()), path.stem.removeprefix("results_")
            if results["hardmath"]["settings"]["model"] == model:
                yield (
                    results,
                    [path, *(folder / f"samples_{task}_{stamp}.jsonl" for task in results["configs"])],
                )


def _upgraded(fields: dict[str, Any], folder: Path) -> Marker:
    """Format 1 named no command, and only its results named the server."""
    settings = dict(fields["settings"])
    marker = Marker.model_validate(fields | {"generator_version": settings.get("fresh_version", 1)})
    marker.command = "search" if "space" in settings else "run"
    for results, _ in _exports(folder, settings.get("model", "")):
        if url := results["config"]["model_args"].get("base_url"):
            marker.server = Server(url=url.removesuffix("/completions").removesuffix("/chat"))
    return marker


def interim_lines(folder: Path) -> Iterator[bytes]:
    """The whole lines so far, of all shards."""
    for path in [*sorted(folder.glob(_SHARDS_INTERIM)), folder / INTERIM]:
        with path.open("rb") as lines:
            yield from (line for line in lines if line.endswith(b"\n"))


def _done_file(folder: Path, shard: Shard) -> Path:
    return folder / f"done{label(shard)}"


def missing_shards(folder: Path, marker: Marker) -> str:
    """A sentence that names the shards that have not finished this work, if there are any."""
    shards = (Shard(number + 1, marker.shards or 0) for number in range(marker.shards or 0))
    work, files = marker.work.encode(), {shard: _done_file(folder, shard) for shard in shards}
    missing = [str(shard) for shard, file in files.items() if not file.is_file() or file.read_bytes() != work]
    if not missing:
        return ""
    named = f"Shards {', '.join(missing)} are" if missing[1:] else f"Shard {missing[0]} is"
    return f"{named} missing or unfinished."


class RunFolder:
    """Enter `occupied`, then `claim` the folder, and only then ask the model."""

    def __init__(self, path: Path, command: Command, backend: Backend, shard: Shard | None = None) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Give --output a folder.")
        self.path, self.command, self.backend, self.shard = path, command, backend, shard
        self._read()

    def _has(self, *patterns: str) -> bool:
        return any(any(self.path.glob(pattern)) for pattern in patterns)

    def _read(self) -> None:
        """`stored` is the marker of a command that has something to lose. One that stopped early has none."""
        self._has_responses = journal.has_responses(self.path)
        has_results, stranger = self._has(_EXPORT[0], ATTEMPTS, SEARCH, OPINIONS), self._unmarked_content()
        marker = read_marker(self.path)  # It is read last, since another shard writes it first.
        self.stored = marker if self._has_responses or has_results else None
        if self.stored and self.stored.command != self.command:
            raise self._taken(f"the results of `hardmath {self.stored.command}`")
        if stranger and not marker:
            raise self._taken(stranger)

    def _unmarked_content(self) -> str | None:
        """What would be at risk here, if no marker vouched for it."""
        if self._has(_EXPORT[0], f"*/{_EXPORT[0]}"):
            return "the results of another run"
        if self._has(ATTEMPTS, SEARCH) and self._has_responses:
            return f"results without their {MARKER}"
        if not self._has_responses and self._has(journal.PATTERN, INTERIM):
            return f"a {INTERIM} or {journal.PATTERN} that is not ours"
        return None

    def _taken(self, content: str) -> InputError:
        return InputError(f"{self.path} holds {content}. Choose another --output.")

    @property
    def has_responses(self) -> bool:
        return self._has_responses or self.stored is not None

    @contextmanager
    def occupied(self, wait: bool = False) -> Iterator[None]:
        """Keep other commands out. A shard keeps out only another job with its number."""
        self.backend.check()
        is_new = not self.path.exists() and self.backend.world == 1 and not self.shard
        with ExitStack() as held:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                if self.backend.rank == 0:
                    held.enter_context(outputs.locked(self.path, label(self.shard), wait))
                    self._read()  # Another command may have ended here since.
            except OSError as error:
                raise outputs.cannot_write(self.path, error) from None
            if self.stored and self.command != "run":  # A run has defaults for each of its parts.
                self.backend.pin(self.stored.pinned)
            try:
                yield
            except OSError as error:
                if error.errno not in outputs.NO_SPACE:
                    raise
                raise outputs.cannot_write(error.filename or self.path, error) from None
            finally:
                if is_new and all(file.name.startswith(outputs.LOCK) for file in self.path.iterdir()):
                    shutil.rmtree(self.path, ignore_errors=True)  # It stopped at a bad setting.

    def _require_no_conflict(self, marker: Marker) -> None:
        options = self.backend.options
        if self.stored and (reason := conflict(self.stored, marker, options.optional(), options.same_model)):
            raise InputError(f"{self.path} holds another run: {reason}")

    def marker_for(self, *parts: Mapping[str, Any]) -> Marker:
        """Raises InputError unless the folder is free, or holds this command's work or some of it."""
        marker, *others = (
            Marker(command=self.command, settings=saved(settings), unsaved=unsaved_digest(settings))
            for settings in parts
        )
        marker.server, marker.others = self.backend.server(), others
        if stored := self.stored:
            options = self.backend.options
            self._require_no_conflict(marker)
            if stored.server and marker.server and marker.server != stored.server:
                marker.server.weights = marker.server.weights or stored.server.weights
                if marker.server.url != stored.server.url and not options.same_model:
                    logger.warning(
                        "Resuming at %s, which also has %s.", marker.server.url, marker.server.weights
                    )
            marker.name, marker.generator_version = stored.name, stored.generator_version
        return marker

    def claim(self, marker: Marker, has_generated_problems: bool = False) -> None:
        if marker.generator_version == 1 and has_generated_problems:
            raise InputError(
                f"{self.path} began on version 1 of the generated problems, which this release does not "
                "make. It can still be reported and graded again. For a new run, choose another --output."
            )
        if self.stored and not self._has_responses:
            raise InputError(
                f"The journal of {self.path} is gone, so its responses would be asked for again and its "
                "results replaced. Restore the journal, or choose another --output."
            )
        marker.pinned = self.backend.pinned()
        if self.backend.rank:
            return
        with outputs.locked(self.path, wait=True) if self.shard else nullcontext():
            if self.shard:
                self._read()  # Another may have begun here since.
                self._require_no_conflict(marker)
            self._write_marker(marker)

    def _write_marker(self, marker: Marker) -> None:
        if self._has_responses:
            self._adopt_results()
        for name, job in _RESULTS[self.command].items():
            outputs.require_writable(self.path / name, job)
        outputs.remove_scratch_files(self.path)
        with replacing(self.path / MARKER) as scratch:
            scratch.write_text(marker.model_dump_json(indent=1), encoding="utf-8")

    def _adopt_results(self) -> None:
        """Format 1 had no receipts, and a copy may lack them. The marker or the journal is proof."""
        files = {self.path / name: job for name, job in _RESULTS[self.command].items()}
        for _, export in _exports(self.path, self.backend.options.model):
            files |= dict.fromkeys(export, "run")
        for path, job in files.items():
            outputs.adopt(path, job)

    def results_from(self, inputs: str) -> dict[str, Any] | None:
        """The stored results, if they were made from these inputs and all their files are as written."""
        if (self.path / INTERIM).exists():
            return None
        for results, files in _exports(self.path, self.backend.options.model):
            if results["hardmath"].get("inputs") == inputs and all(
                outputs.is_ours(file, "run") for file in (self.path / ATTEMPTS, *files)
            ):
                return results
        return None

    def open_interim(self) -> TextIO:
        (self.path / INTERIM).touch()  # It stands for those of all shards.
        return (self.path / f"unfinished{label(self.shard)}.jsonl").open("w", encoding="ascii", newline="\n")

    def finish_shard(self, marker: Marker) -> None:
        assert self.shard
        _done_file(self.path, self.shard).write_bytes(marker.work.encode())

    def replace_results(self, files: Mapping[str, Iterable[str]]) -> None:
        """Only when all the files are whole do they take the place of the earlier results, in their order."""
        patterns = (*_EXPORT, ATTEMPTS) if self.command == "run" else ()
        earlier = [path for pattern in patterns for path in self.path.glob(pattern) if path.name not in files]
        with ExitStack() as all_or_none:
            for name, lines in reversed(list(files.items())):
                scratch = all_or_none.enter_context(outputs.writing(self.path / name, self.command))
                with scratch.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
                    file.writelines(lines)
                    file.flush()
                    os.fsync(file.fileno())
        for path in earlier:
            outputs.remove(path, self.command)
        if self.command == "run":
            for path in [self.path / INTERIM, *self.path.glob(_SHARDS_INTERIM)]:
                path.unlink(missing_ok=True)
