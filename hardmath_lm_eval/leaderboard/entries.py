"""Which bundles of a folder enter a leaderboard: each sound one, once."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ..util.errors import InputError
from ..util.files import visible
from .bundles import MANIFEST, RESPONSES, Bundle, Mismatch, read_bundle, response_digests
from .conditions import conditions

_UNDATED = datetime.min.replace(tzinfo=UTC)  # from before bundles had a date


@dataclass(frozen=True, eq=False)
class Entry:
    place: str  # its folder, among the submissions
    bundle: Bundle
    digests: dict[str, str]  # of each task's responses
    label: str  # the model's name, and more if another entry has that too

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
    """With any that has lost its manifest, so that it is rejected and not overlooked."""
    return sorted({file.parent for name in (MANIFEST, RESPONSES) for file in source.rglob(name)})


def _place(folder: Path, source: Path) -> str:
    return folder.relative_to(source).as_posix() if folder != source else source.resolve().name


def _repeats(entry: Entry, other: Entry) -> bool:
    """The same responses, or some of them. A rival cannot displace an entry by copying it and adding more."""
    is_later = (entry.bundle.submitted or _UNDATED) > (other.bundle.submitted or _UNDATED)
    is_part = (is_later or entry.name == other.name) and entry.digests.items() <= other.digests.items()
    return is_part or entry.digests == other.digests


def _labelled(entries: list[Entry]) -> list[Entry]:
    marks: list[Callable[[Entry], str]] = [
        lambda one: ", ".join(one.conditions),
        lambda one: visible(one.place),
    ]
    for mark in marks:
        counts = Counter(one.label for one in entries)
        entries = [
            replace(one, label=f"{one.name} ({mark(one)})") if counts[one.label] > 1 and mark(one) else one
            for one in entries
        ]
    if len({one.label for one in entries}) < len(entries):  # a model is named as another entry's label
        return [replace(one, label=f"{number}. {one.label}") for number, one in enumerate(entries, 1)]
    return entries


def admit(source: Path, folders: Iterable[Path]) -> Admission:
    """Of copies, the one with the most tasks counts, and then the first that was submitted."""
    sound, rejected = [], {}
    for folder in folders:
        try:
            bundle = read_bundle(folder)
            sound.append(Entry(_place(folder, source), bundle, response_digests(folder), bundle.run.name))
        except Mismatch as error:
            rejected[_place(folder, source)] = str(error)
    sound.sort(key=lambda one: (-len(one.digests), one.bundle.submitted or _UNDATED, len(one.place)))
    entries: list[Entry] = []
    originals = {}
    for entry in sound:
        if (original := next((k for k, one in enumerate(entries) if _repeats(entry, one)), None)) is None:
            entries.append(entry)
        else:
            originals[entry] = original
    entries = _labelled(entries)
    return Admission(entries, rejected, {copy: entries[place] for copy, place in originals.items()})


def _holding(path: Path, source: Path, folders: Sequence[Path]) -> list[Path]:
    """The bundles at a path, or else its folder, which will be rejected. Nothing for a file beside them."""
    whole, top = Path(os.path.abspath(path)), os.path.abspath(source)
    if not whole.is_relative_to(top) or not os.path.lexists(whole):
        raise InputError(f"{path} is in no bundle of {source}. Give --check a folder there.")
    inside = source / whole.relative_to(top)
    found = [folder for folder in folders if inside.is_relative_to(folder) or folder.is_relative_to(inside)]
    nearest = inside if inside.is_dir() else inside.parent
    return found or [nearest] * (nearest != source)


def check(source: Path, paths: Sequence[Path]) -> Admission:
    """Only the bundles that hold these paths are graded. One that copies any other is rejected."""
    folders = bundle_folders(source)
    changed = sorted({found for path in paths for found in _holding(path, source, folders)})
    entries, rejected, copies = admit(source, changed)
    rejected |= {copy.place: f"its responses are those of {one.place}" for copy, one in copies.items()}
    for folder in sorted(set(folders) - set(changed)):
        with suppress(Mismatch):
            theirs = response_digests(folder)
            reason = f"its responses are those of {_place(folder, source)}"
            rejected |= {one.place: reason for one in entries if one.digests.items() <= theirs.items()}
    return Admission([one for one in entries if one.place not in rejected], rejected, {})
