"""Runs from what is on disk: lm-eval's results, a search, or a file of verdicts or responses."""

import json
import re
from dataclasses import replace
from pathlib import Path

from ..answers import Verdict
from ..benchmarks import catalogue
from ..grading import EXACT, Item
from ..runs.attempts import Attempt
from ..runs.folder import INTERIM, MARKER, SCRATCH
from ..runs.run import Run, keyed
from ..util.errors import InputError
from ..util.tables.shards import shards_of
from .file_runs import runs_in_files
from .responses import STAMP
from .results import from_results, naming_damage
from .unfinished import from_interim

_SEARCH_FILE = "search.json"


def _without_faults(run: Run) -> Run:
    sound = run.only(not one.verdict.fault for one in run.attempts)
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
    if cut := sum(bool(one.cut_off) for one in attempts):
        notes.append(f"{cut} of the {len(attempts)} confirming responses were cut off. Raise --max-tokens.")
    names = ("backend", "revision", "method", "budget", "seed", "max_tokens")
    shown = {name: settings[name] for name in names if settings[name] is not None}
    texts = [row["response"] for row in rows]
    return Run(settings["model"], path, attempts, lambda: texts, shown, notes=notes, search=search)


def _is_lightevals(file: Path) -> bool:
    """Its results are named as lm-eval's are."""
    with file.open("rb") as content:
        return b'"config_general"' in content.read(100)


def run_files(path: Path) -> list[Path]:
    """The file that stands for each run in a folder."""
    found = [*path.rglob("results_*.json"), *path.rglob(_SEARCH_FILE)]
    files = [file for file in found if not file.parent.name.startswith(SCRATCH) and not _is_lightevals(file)]
    for folder in {marker.parent for marker in path.rglob(MARKER)} - {file.parent for file in files}:
        if not (folder / INTERIM).exists():
            raise InputError(f"The run {folder} is unfinished. Repeat its command to finish it.")
        files.append(folder / INTERIM)
    return sorted(files)


def open_runs(path: Path) -> list[Run]:
    """Every run in a folder, or in a file."""
    if path.is_dir() and (files := run_files(path)):
        return [run for file in files for run in open_runs(file)]
    if path.is_dir() and (any(path.rglob("samples_*T*.jsonl")) or not shards_of(path)):
        raise InputError(f"{path} has no results_*.json, so it holds no finished run.")
    if not path.is_file():
        return list(map(_without_faults, runs_in_files(path)))
    with naming_damage(path):
        if path.name == INTERIM and path.with_name(MARKER).exists():
            return [_without_faults(from_interim(path))]
        if path.name == _SEARCH_FILE:
            return [_from_search(path)]
        runs = [from_results(path)] if re.fullmatch(rf".*_{STAMP}\.json", path.name) else runs_in_files(path)
        return list(map(_without_faults, runs))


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
