"""Runs from what is on disk: lm-eval's results, a search, or a file of verdicts or responses."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..answers import Verdict
from ..benchmarks import catalogue
from ..grading import EXACT, Item
from ..runs.attempts import Attempt, Response, grouped
from ..runs.folder import (
    ATTEMPTS,
    INTERIM,
    MARKER,
    SCRATCH,
    SEARCH,
    interim_lines,
    missing_shards,
    read_marker,
)
from ..runs.journal import has_responses
from ..runs.lengths import priced
from ..runs.marker import Marker
from ..runs.records import finished_run, unfinished_run
from ..runs.regrade import from_row, with_verdicts
from ..runs.ruling_files import rulings_for
from ..runs.rulings import by_rules_alone, with_rulings
from ..runs.run import Run, keyed
from ..runs.scores import time_outs
from ..util.errors import InputError
from ..util.log import logger
from ..util.tables.shards import shards_of, source_name
from .choices import AS_NAMED, Choices
from .flips import Flips
from .inputs import input_files, is_records
from .responses import LOG, MALFORMED, STAMP, Reading, read_responses, restated
from .results import from_results, model_name, naming_damage

_GROWING = "This run is being extended. These are its earlier results."


def _without_faults(run: Run) -> Run:
    sound = run.only(not attempt.verdict.fault for attempt in run.attempts)
    if not sound.attempts:
        raise InputError(f"{run.source} has no response that can be scored. Check its golds.")
    left_out = {task: list(faults) for task, faults in run.left_out.items()}
    faulty = {(attempt.task, attempt.label): attempt for attempt in run.attempts if attempt.verdict.fault}
    for (task, label), attempt in faulty.items():
        left_out.setdefault(str(task), []).append(f"{label}: {attempt.verdict.reason}")
    if not left_out:
        return run
    sound = replace(sound, left_out=left_out)
    return replace(sound, notes=[*run.notes, *sound.omissions])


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
    return [folder / INTERIM]


def _has_verdicts(file: Path) -> bool:
    return file.name != INTERIM or (file.exists() and any(interim_lines(file.parent)))


def _in_suite(file: Path) -> tuple[Path, int, Path]:
    marker = read_marker(file.parent) if file.name in (ATTEMPTS, INTERIM) else None
    return (file.parent.parent, marker.position, file) if marker and marker.position else (file, 0, file)


def run_files(path: Path) -> list[Path]:
    """The file that stands for each run in a folder and below it. An empty run holds up no other."""
    folders = {file.parent for pattern in ("results_*.json", SEARCH, MARKER) for file in path.rglob(pattern)}
    whole = (folder for folder in folders if not folder.name.startswith(SCRATCH))
    files = sorted((file for folder in whole for file in _files_in(folder)), key=_in_suite)
    empty = [file for file in files if not _has_verdicts(file)]
    if empty and empty == files:
        raise InputError(_no_verdict(empty[0].parent))
    for file in empty:
        logger.warning("%s It is left out.", _no_verdict(file.parent))
    return [file for file in files if file not in empty]


def _no_verdict(folder: Path) -> str:
    missing = (marker := read_marker(folder)) and missing_shards(folder, marker)
    advice = missing or "Repeat its command to finish it."
    return f"The run {folder} is unfinished, and has no verdict yet. {advice}"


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
    missing = missing_shards(path.parent, marker)
    if not (first := next(interim_lines(path.parent), None)):
        raise InputError(_no_verdict(path.parent))
    is_first_format = json.loads(first)["format_version"] == 1
    run = _interim_of_format_1(path, marker.name or "") if is_first_format else unfinished_run(path, marker)
    note = (
        f"This run is unfinished: it has {len(run.attempts):,} of {marker.responses:,} responses. "
        "Short ones arrive first, so these scores may be too high."
    )
    if marker.shards and not missing:
        note = "All shards are here. To finish the run, repeat its command without --shard."
    return replace(run, notes=[f"{note} {missing}".rstrip()], finished=False)


def _logged_model(file: Path) -> str:
    """The model that the results beside one of lm-eval's logs name."""
    with suppress(OSError, *MALFORMED):
        if log := LOG.fullmatch(file.name):
            return model_name(json.loads(file.with_name(f"results_{log[2]}.json").read_bytes()))
    return ""


def read_files(
    files: Sequence[Path], choices: Choices = AS_NAMED, tell: Callable[[Reading], None] | None = None
) -> Iterator[Response]:
    """The responses of one file after another, each with its run's name."""
    responses: Iterator[Response]
    for file in files:
        if is_records(file):
            if choices.names_columns:
                raise InputError(
                    f"{file} has no columns to name. Run `hardmath grade` on it first, and give the file of "
                    "verdicts."
                )
            with naming_damage(file):
                (run,) = _runs_in_file(file)
            if tell:
                tell(Reading(str(file), " ".join([f"Layout: our run of {run.name}.", *run.notes]), "", False))
            name, responses = run.name, (restated(response, choices) for response in run.responses())
        else:
            name = _logged_model(file)
            responses = read_responses(file, choices, chosen=tell, is_shard=len(files) > 1)
        for attempt, text in responses:
            yield Response(replace(attempt, run=name) if name else attempt, text)


def _origin(attempt: Attempt) -> tuple[str, str, str]:
    """The name, folder and time of its run, where they are known. A task's `model` is its problem's tag."""
    if not attempt.task:
        return str(attempt.item.tags.get("model") or ""), "", ""
    source = Path(attempt.source)
    return attempt.run, str(source.parent), log[2] if (log := LOG.fullmatch(source.name)) else ""


def _texts_from(files: Sequence[Path], origin: tuple[str, str, str]) -> Iterator[str]:
    return (text for attempt, text in read_files(files) if _origin(attempt) == origin)


def _runs_in_rows(path: Path) -> list[Run]:
    """The runs in files of verdicts or of responses."""
    files, readings = input_files([path]), list[Reading]()
    try:
        attempts = list(with_verdicts(read_files(files, tell=readings.append)))
    except InputError as error:
        advice = "Where a file needs flags, give them to `hardmath grade`, and its output here."
        error.args = (f"{error} {advice}",)
        raise
    stem = source_name(files[0] if len(files) == 1 and not path.is_dir() else path).removesuffix(".graded")
    notes = list(dict.fromkeys(reading.layout for reading in readings if reading.is_foreign))
    origins, runs = grouped(attempts, _origin), []
    namesakes = Counter(origin[:length] for origin in origins for length in (1, 2))
    for origin, members in origins.items():
        name, folder, time = origin
        if folder and namesakes[name,] > 1:
            place = f"{folder}, {time}" if namesakes[name, folder] > 1 else folder
            name = f"{name} ({place})" if name else place
        count = len({attempt.source for attempt in members})
        joined = [f"{count} files are read as one run."] if count > 1 and not folder else []
        texts = partial(_texts_from, files, origin)
        own_notes = [*notes, *joined, *Flips(members).summary()]
        runs.append(Run(name or stem, path, keyed(members), texts, notes=own_notes))
    return runs


def _runs_in_file(path: Path) -> list[Run]:
    marker = read_marker(path.parent) if path.name in (ATTEMPTS, INTERIM) else None
    if marker and path.name == INTERIM:
        return [_unfinished(path, marker)]
    if path.name == SEARCH:
        return [_from_search(path)]
    if not marker and not re.fullmatch(rf".*_{STAMP}\.json", path.name):
        return _runs_in_rows(path)
    run = finished_run(path) if marker else from_results(path)
    missing = missing_shards(path.parent, marker) if marker else ""
    growing = [f"{_GROWING} {missing}".rstrip()] if path.with_name(INTERIM).exists() else []
    return [replace(run, notes=[*run.notes, *time_outs(run.attempts), *growing])]


def stored_runs(path: Path) -> list[Run]:
    """Every run in a folder, or in a file, with the verdicts that are stored."""
    if path.is_dir() and (files := run_files(path)):
        return [run for file in files for run in stored_runs(file)]
    if path.is_dir() and (any(path.rglob("samples_*T*.jsonl")) or not shards_of(path)):
        raise InputError(
            f"{path} has no results_*.json, so it holds no finished run. Give the folder that `hardmath run` "
            "or lm_eval wrote."
        )
    if not path.is_file():
        return _runs_in_rows(path)
    with naming_damage(path):
        return _runs_in_file(path)


def _with_costs(run: Run) -> Run:
    if not (price := run.settings.get("price")):
        return run
    return replace(run, attempts=[priced(attempt, price) for attempt in run.attempts])


def settled(runs: Sequence[Run], rules_only: bool = False) -> list[Run]:
    """Ready to be scored. A ruling that lies beside any of the runs holds for them all."""
    rulings = {} if rules_only else rulings_for(runs)
    ruled = (by_rules_alone(run) if rules_only else with_rulings(run, rulings) for run in runs)
    return [_with_costs(_without_faults(run)) for run in ruled]


def open_runs(path: Path, rules_only: bool = False) -> list[Run]:
    return settled(stored_runs(path), rules_only)


def open_run(path: str | Path, rules_only: bool = False) -> Run:
    """A stored run, as its folder, its results file, or a file of verdicts or responses.

    The rulings beside it count, unless `rules_only` is set.
    """
    runs = open_runs(Path(path), rules_only)
    if len(runs) > 1:
        sources = list(dict.fromkeys(str(run.source) for run in runs))
        advice = (
            f"Name one results file, as {sources[-1]}" if len(sources) > 1 else "Give each model its own file"
        )
        raise InputError(f"{path} holds {len(runs)} runs. {advice}.")
    return runs[0]
