"""Where `grade` and `judge` write without --output: never over the result of another source."""

import hashlib
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from ..util import outputs
from ..util.tables.shards import name_of, source_name


def job_for(command: str, sources: Sequence[Path], files: Sequence[Path]) -> str:
    """The command with its sources. A pipe is known only by what came through it."""
    origins = [str(source.resolve()) for source in sources]
    for file in files:
        if name_of(file) != str(file):
            with file.open("rb") as content:
                origins.append(hashlib.file_digest(content, "sha256").hexdigest())
    return " ".join([command, *origins])


def default_output(sources: Sequence[Path], ending: str, job: str) -> Path:
    """The first of NAME, NAME-2 and so on that is free, or is this job's."""
    is_named = len(sources) == 1 and (sources[0].is_file() or sources[0].is_dir())
    name = source_name(sources[0]) if is_named else "responses"
    paths = (Path(f"{name}-{number}{ending}" if number > 1 else name + ending) for number in count(1))
    return next(path for path in paths if not path.exists() or outputs.is_ours(path, job))
