from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ..util.errors import InputError
from .own import Encoding, encoding_for

_COLUMNS = {"file": str, "place": str, "row": int, "kind": str, "task": str, "id": str, "share": float}
_SHOWN = 10


def copies(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Training files or folders, in any layout.")
    ],
    tasks: Annotated[
        str | None,
        typer.Option(help="Task names or files to look for, separated by commas. [default: all tasks]"),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="List every copy in a .jsonl, .csv or .parquet file.")
    ] = None,
    clean: Annotated[
        Path | None,
        typer.Option(help="Write the rows without a copy to this file."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Find copies of test problems in training files. Without --clean, finding one exits with 1."""
    from ..importers.inputs import is_bookkeeping
    from ..training.copies import KINDS, KnownProblems, training_rows
    from ..training.rows import require_output, write_kept
    from ..util.outputs import require_writable
    from ..util.tables.shards import shards_of
    from ..util.tables.writing import write_rows
    from .terminal import print_table, say, tracked

    files = [shard for path in files for shard in shards_of(path) if not is_bookkeeping(shard)]
    if not files:
        raise InputError("There is no file to check. Name the training files, or their folder.")
    for file in files:
        if output and output.exists() and output.samefile(file):
            raise InputError(f"--output would replace {file}. Choose another name.")
    if output:
        require_writable(output, "copies")
    if clean:
        require_output(clean, files)
        if output and output.resolve() == clean.resolve():
            raise InputError("--clean and --output name the same file. Give them different names.")
    names = [name.strip() for name in tasks.split(",")] if tasks else None
    encoding_of = partial(encoding_for, encoding, not (names or files[1:]))
    # They load when the scan starts, after the output's name has been checked.
    tests = cache(lambda: KnownProblems(names, encoding_of))
    listed: list[dict[str, Any]] = []
    positions: list[tuple[Path, int]] = []

    def scan() -> Iterator[dict[str, Any]]:
        for file in files:
            for number, record in enumerate(tracked(training_rows(file, encoding_of(file)), "Reading")):
                positions.append((file, number))
                for copy in tests().copies_in(record.fields):
                    listed.append({"file": str(file), "place": record.place, "row": number} | copy._asdict())
                    yield listed[-1]

    if output:
        write_rows(output, scan(), _COLUMNS, "copies")
    else:
        list(scan())
    copied = defaultdict(set)
    for copy in listed:
        copied[copy["task"], copy["kind"]].add(copy["id"])
    print_table(
        ["test set", "problems", *KINDS],
        (
            [task, len(items), *(len(copied[task, kind]) for kind in KINDS)]
            for task, items in tests().items.items()
        ),
    )
    say(*("{file}, {place}: {id} ({kind})".format(**copy) for copy in listed[:_SHOWN]))
    holding = {(Path(copy["file"]), copy["row"]) for copy in listed}
    say(f"{len(holding):,} of {len(positions):,} rows hold a copy of a test problem.")
    if clean:
        rows = (record.fields for file in files for record in training_rows(file, encoding_of(file)))
        write_kept(clean, files, zip(positions, rows, strict=True), set(positions) - holding)
        say(f"The other {len(positions) - len(holding):,} are in {clean}")
    if any(copy["task"].startswith("math_perturb") for copy in listed):
        say("MATH-Perturb may never be trained on. Remove the rows that hold its problems.")
    if listed:
        say(f"All are listed in {output}" if output else "To list them all, add --output FILE.")
    if listed and not clean:
        raise typer.Exit(1)
