"""A run that is still going or was stopped, from the verdicts that it has written so far."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..runs.folder import MARKER
from ..runs.run import Run, keyed
from ..util.errors import InputError
from .responses import read_responses


def _latest(lines: BinaryIO) -> Iterator[bytes]:
    """The whole lines. Of a response that was graded again, only the later one."""
    offsets, offset = {}, 0
    for line in lines:
        if not line.endswith(b"\n"):
            break
        row = json.loads(line)
        offsets[row["task"], row["id"], row["problem"], row["sample"]] = offset
        offset += len(line)
    for offset in offsets.values():
        lines.seek(offset)
        yield lines.readline()


def from_interim(path: Path) -> Run:
    """Reads a copy, since the run may go on, or finish and delete the file."""
    marker = json.loads(path.with_name(MARKER).read_bytes())
    scratch = tempfile.TemporaryDirectory()  # lives as long as the run's `texts` does

    def copy() -> Path:
        return Path(scratch.name, path.name)

    with path.open("rb") as lines, copy().open("wb") as file:
        file.writelines(_latest(lines))
    if not copy().stat().st_size:
        raise InputError(
            f"The run {path.parent} is unfinished, and has no verdict yet. "
            "A task with filters of its own has none until the run ends."
        )
    attempts = keyed(attempt for attempt, _ in read_responses(copy()))
    note = (
        f"This run is unfinished: it has {len(attempts):,} of {marker['responses']:,} responses. "
        f"Short ones arrive first, "
        "so these scores may be too high."
    )
    return Run(
        marker["name"],
        path,
        attempts,
        lambda: (text for _, text in read_responses(copy())),
        notes=[note],
        finished=False,
    )
