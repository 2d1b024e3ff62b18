"""Which bundles of a folder enter a leaderboard: each sound one, once."""

import os
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ..util.errors import InputError
from ..util.files import visible
from .bundle_files import MANIFEST, RESPONSES, Mismatch, read_lines
from .bundles import Bundle, read_bundle, response_digests
from .conditions import conditions

_UNDATED = datetime.max.replace(tzinfo=UTC)  # so that dropping the date gains nothing


@dataclass(frozen=True, eq=False)
class Entry:
    place: str  # its folder, among the submissions
    bundle: Bundle
    digests: dict[str, str]  # of each task's responses
    label: str  # the model's name, and more if another entry has that too
    arrival: tuple[float, datetime]  # by the board's own record, and then by the bundle's word

    @property
    def name(self) -> str:
        return self.bundle.run.name

    @property
    def conditions(self) -> dict[str, str]:
        return conditions(self.bundle.run.settings)


class Admission(NamedTuple):
    entries: list[Entry]
    rejected: dict[str, str]  # the reason, by place
    copies: dict[Entry, Entry]  # each with the entry that counts for it


def bundle_folders(source: Path) -> list[Path]:
    """A folder that has lost its manifest is listed too, so that it is rejected and not overlooked."""
    return sorted({file.parent for name in (MANIFEST, RESPONSES) for file in source.rglob(name)})


def _place(folder: Path, source: Path) -> str:
    return folder.relative_to(source).as_posix() if folder != source else source.resolve().name


def _received(folder: Path, source: Path) -> float:
    """Tell when the responses were merged, or else when they reached this disk. No submitter can set that."""
    command = ["git", "--literal-pathspecs", "log", "-1", "--first-parent", "--no-show-signature"]
    command += ["--format=%ct", "--", str(folder.relative_to(source) / RESPONSES)]
    with suppress(OSError, ValueError):  # Not every board is kept in git.
        return float(subprocess.run(command, cwd=source, capture_output=True).stdout)
    return (folder / RESPONSES).stat().st_ctime


def _repeats(entry: Entry, other: Entry) -> bool:
    """Tell whether it has the same responses, or some. Copying an entry and adding more displaces nobody."""
    is_later = entry.arrival > other.arrival
    is_part = (is_later or entry.name == other.name) and entry.digests.items() <= other.digests.items()
    return is_part or entry.digests == other.digests


def _labelled(entries: list[Entry]) -> list[Entry]:
    marks: list[Callable[[Entry], str]] = [
        lambda entry: ", ".join(entry.conditions),
        lambda entry: visible(entry.place),
    ]
    for mark in marks:
        counts = Counter(entry.label for entry in entries)
        entries = [
            replace(entry, label=f"{entry.name} ({mark(entry)})")
            if counts[entry.label] > 1 and mark(entry)
            else entry
            for entry in entries
        ]
    if len({entry.label for entry in entries}) < len(entries):  # a model is named as another entry's label
        return [replace(entry, label=f"{number}. {entry.label}") for number, entry in enumerate(entries, 1)]
    return entries


def admit(source: Path, folders: Iterable[Path]) -> Admission:
    """Of copies, the entry with the most tasks counts, and then the first that arrived."""
    sound, rejected = [], {}
    for folder in folders:
        try:
            bundle = read_bundle(folder)
            digests = response_digests(read_lines(folder))
            arrival = _received(folder, source), bundle.submitted or _UNDATED
            sound.append(Entry(_place(folder, source), bundle, digests, bundle.run.name, arrival))
        except Mismatch as error:
            rejected[_place(folder, source)] = str(error)
    sound.sort(key=lambda entry: (-len(entry.digests), entry.arrival, len(entry.place)))
    entries: list[Entry] = []
    originals = {}
    for entry in sound:
        repeated = (place for place, other in enumerate(entries) if _repeats(entry, other))
        if (original := next(repeated, None)) is None:
            entries.append(entry)
        else:
            originals[entry] = original
    entries = _labelled(entries)
    return Admission(entries, rejected, {copy: entries[place] for copy, place in originals.items()})


def _holding(path: Path, source: Path, folders: Sequence[Path]) -> list[Path]:
    """List the bundles at a path, or else its folder, which will be rejected. A loose top file has none."""
    whole, top = Path(os.path.abspath(path)), os.path.abspath(source)
    if not whole.is_relative_to(top) or not os.path.lexists(whole):
        raise InputError(f"{path} is not a bundle in {source}. Give --check the folder of one that is.")
    inside = source / whole.relative_to(top)
    related = [folder for folder in folders if inside.is_relative_to(folder) or folder.is_relative_to(inside)]
    nearest = inside if inside.is_dir() else inside.parent
    return related if related or nearest == source else [nearest]


def check(source: Path, paths: Sequence[Path]) -> Admission:
    """Only the bundles that hold these paths are graded. One that copies any other is rejected."""
    folders = bundle_folders(source)
    changed = sorted({folder for path in paths for folder in _holding(path, source, folders)})
    entries, rejected, copies = admit(source, changed)
    rejected |= {copy.place: f"its responses are those of {entry.place}" for copy, entry in copies.items()}
    for folder in sorted(set(folders) - set(changed)):
        with suppress(Mismatch):
            theirs = response_digests(read_lines(folder))
            reason = f"its responses are those of {_place(folder, source)}"
            rejected |= {entry.place: reason for entry in entries if entry.digests.items() <= theirs.items()}
    return Admission([entry for entry in entries if entry.place not in rejected], rejected, {})
