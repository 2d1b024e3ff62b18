"""Runs from what is on disk: lm-eval's results, a search, or a file of verdicts or responses."""

import json
import re
from dataclasses import replace
from pathlib import Path

from ..answers import Verdict
from ..benchmarks import catalogue
from ..grading import EXACT, Item
from ..runs.attempts import Attempt
from ..runs.folder import ATTEMPTS, INTERIM, MARKER, SCRATCH, SEARCH, read_marker
from ..runs.journal import has_responses
from ..runs.marker import Marker
from ..runs.records import finished_run, unfinished_run
from ..runs.regrade import from_row
from ..runs.run import Run, keyed
from ..runs.scores import time_outs
from ..util.errors import InputError
from ..util.tables.shards import shards_of
from .file_runs import runs_in_files
from .responses import STAMP
from .results import from_results, naming_damage

_GROWING = "This run is being extended. These are its earlier results."


def _without_faults(run: Run) -> Run:
    sound = run.only(not attempt.verdict.fault for attempt in run.attempts)
    if not sound.attempts:
        raise InputError(f"{run.source} has no response that can be scored. Check its golds.")
    left_out = len(run.attempts) - len(sound.attempts)
    note = f"{left_out} responses are left out, since their gold or question is at fault."
    return replace(sound, notes=[*run.notes, note]) if left_out else run


def _from_search(path: Path) -> Run:
    search = json.loads(path.read_bytes())
    if search["format_version"] != 1:
        raise InputError(f"{path} was written by a later release. Upgrade hardmath-lm-eval.")
    settings, rows, notes = search["settings"], search["confirmation"], list(search["notes"])
    attempts = keyed(
        Attempt(
            Item(row["id"], row["problem"], row["truth"], EXACT, {"subject": row["kind"]}),
            Verdict.from_dict(row),
            catalogue.FOUND + settings["space"]["name"],
            finish_reason=row["finish_reason"],
        )
        for row in rows
    )
    if cut := sum(bool(attempt.cut_off) for attempt in attempts):
        notes.append(f"{cut} of the {len(attempts)} confirming responses were cut off. Raise --max-tokens.")
    names = ("backend", "revision", "method", "budget", "seed", "max_tokens")
    shown = {name: settings[name] for name in names if settings[name] is not None}
    texts = [row["response"] for row in rows]
    return Run(settings["model"], path, attempts, lambda: texts, shown, notes=notes, search=search)


def _is_lightevals(file: Path) -> bool:
    """Its results are named as lm-eval's are."""
    with file.open("rb") as content:
        return b'"config_general"' in content.read(100)


def _files_in(folder: Path) -> list[Path]:
    """The file that stands for each run in this very folder. A run's own records come before its export."""
    if (folder / ATTEMPTS).exists() and (folder / MARKER).exists() and has_responses(folder):
        return [folder / ATTEMPTS]
    results = [file for file in folder.glob("results_*.json") if not _is_lightevals(file)]
    if files := [*results, *folder.glob(SEARCH)]:
        return files
    if not (marker := read_marker(folder)) or marker.command == "judge":
        return []
    if not (folder / INTERIM).exists():
        raise InputError(f"The run {folder} is unfinished. Repeat its command to finish it.")
    return [folder / INTERIM]


def run_files(path: Path) -> list[Path]:
    """The file that stands for each run in a folder and below it."""
    folders = {file.parent for pattern in ("results_*.json", SEARCH, MARKER) for file in path.rglob(pattern)}
    return sorted(
        file for folder in folders if not folder.name.startswith(SCRATCH) for file in _files_in(folder)
    )


def _interim_of_format_1(path: Path, name: str) -> Run:
    """Its lines are verdicts with their texts. Of a response that was graded again, the later one counts."""
    with path.open("rb") as lines:
        responses = [from_row(json.loads(line)) for line in lines if line.endswith(b"\n")]
    latest = {
        (attempt.task, attempt.item.id, attempt.item.text, attempt.sample): (attempt, text)
        for attempt, text in responses
    }.values()
    return Run(name, path, keyed(attempt for attempt, _ in latest), lambda: (text for _, text in latest))


def _unfinished(path: Path, marker: Marker) -> Run:
    with path.open("rb") as lines:
        first = lines.readline()
    if not first.endswith(b"\n"):
        raise InputError(
            f"The run {path.parent} is unfinished, and has no verdict yet. "
            "A task with filters of its own has none until the run ends."
        )
    is_first_format = json.loads(first)["format_version"] == 1
    run = _interim_of_format_1(path, marker.name or "") if is_first_format else unfinished_run(path, marker)
    note = (
        f"This run is unfinished: it has {len(run.attempts):,} of {marker.responses:,} responses. "
        "Short ones arrive first, so these scores may be too high."
    )
    return replace(run, notes=[note], finished=False)


def _runs_in_file(path: Path) -> list[Run]:
    marker = read_marker(path.parent) if path.name in (ATTEMPTS, INTERIM) else None
    if marker and path.name == INTERIM:
        return [_unfinished(path, marker)]
    if path.name == SEARCH:
        return [_from_search(path)]
    if not marker and not re.fullmatch(rf".*_{STAMP}\.json", path.name):
        return runs_in_files(path)
    run = finished_run(path) if marker else from_results(path)
    growing = [_GROWING] if path.with_name(INTERIM).exists() else []
    return [replace(run, notes=[*run.notes, *time_outs(run.attempts), *growing])]


def open_runs(path: Path) -> list[Run]:
    """Every run in a folder, or in a file."""
    if path.is_dir() and (files := run_files(path)):
        return [run for file in files for run in open_runs(file)]
    if path.is_dir() and (any(path.rglob("samples_*T*.jsonl")) or not shards_of(path)):
        raise InputError(f"{path} has no results_*.json, so it holds no finished run.")
    if not path.is_file():
        return list(map(_without_faults, runs_in_files(path)))
    with naming_damage(path):
        return list(map(_without_faults, _runs_in_file(path)))


def open_run(path: str | Path) -> Run:
    """A stored run, as its folder, its results file, or a file of verdicts or responses."""
    runs = open_runs(Path(path))
    if len(runs) > 1:
        sources = list(dict.fromkeys(str(run.source) for run in runs))
        advice = (
            f"Name one results file, as {sources[-1]}" if len(sources) > 1 else "Give each model its own file"
        )
        raise InputError(f"{path} holds {len(runs)} runs. {advice}.")
    return runs[0]
