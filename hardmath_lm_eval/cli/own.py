"""The flags that say how a user's own problems are read, for `run` and `tasks --export`."""

import codecs
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..util.errors import InputError

if TYPE_CHECKING:
    from ..benchmarks.own import OwnProblems

_EACH = "FILE=NAME applies to one file."
ProblemColumn = Annotated[list[str] | None, Option(help=f"The column of problems. {_EACH}")]
GoldColumn = Annotated[list[str] | None, Option(help="The column of gold answers.")]
IdColumn = Annotated[list[str] | None, Option(help="The column of ids, or `none` to number the rows.")]
Subset = Annotated[
    list[str] | None, Option("--subset", "--sheet", help="A Hub dataset's config, or a workbook's sheet.")
]
Split = Annotated[list[str] | None, Option(help="A Hub dataset's split. [default: test, or its only one]")]
Encoding = Annotated[
    list[str] | None,
    Option(metavar="NAME", help=f"The encoding, if not UTF-8 or UTF-16. {_EACH}"),
]
GoldLists = Annotated[
    list[str] | None,
    Option(
        metavar="alternatives|parts", help="Read a list of golds as `alternatives` or as required `parts`."
    ),
]
DecimalComma = Annotated[bool | None, Option(help="Read the gold 0,5 as 0.5, and 1.500 as 1500.")]
Tolerance = Annotated[
    float | None,
    Option(help="The relative error allowed on your own golds: 0.01 is 1%. [default: 0]"),
]


def _value_for(source: str, sources: Sequence[str], values: Sequence[str]) -> str | None:
    own = [value.removeprefix(f"{source}=") for value in values if value.startswith(f"{source}=")]
    shared = [value for value in values if not value.startswith(tuple(f"{other}=" for other in sources))]
    return next(reversed(shared + own), None)


def _is_beyond_ascii_in_utf8(file: Path) -> bool:
    from ..util.tables.unpacking import open_bytes

    try:
        with open_bytes(file) as content:
            blocks = iter(lambda: content.read(1 << 20), b"")
            return sum(not text.isascii() for text in codecs.iterdecode(blocks, "utf-8")) > 0
    except (UnicodeError, OSError, InputError):  # Reading the file names any fault.
        return False


def _require_not_utf8(file: Path, encoding: str) -> None:
    """Another encoding would garble UTF-8 without any error."""
    if not encoding.lower().startswith("utf") and _is_beyond_ascii_in_utf8(file):
        raise InputError(
            f"{file} reads as UTF-8, so --encoding {encoding} may be meant for another file. Name that file, "
            f"as in --encoding FILE={encoding}."
        )


def encoding_for(values: Sequence[str] | None, is_alone: bool, file: Path) -> str | None:
    """What --encoding says of a file: FILE=NAME for it or for its folder, or else a bare NAME."""
    shared = own = None
    for source, _, name in (value.rpartition("=") for value in values or ()):
        if not source:
            shared = name
        elif file.resolve().is_relative_to(Path(source).expanduser().resolve()):
            own = name
    if shared and not own and not is_alone:
        _require_not_utf8(file, shared)
    return own or shared


def read_own(
    sources: Sequence[str], decimal_comma: bool | None, tolerance: float | None, **flags: list[str] | None
) -> list["OwnProblems"]:
    """Read each source, and print what was chosen and what is faulty."""
    from ..benchmarks.own import Origin, read_problems
    from .terminal import say

    if not sources and (
        idle := [name for name, values in (flags | {"tolerance": tolerance}).items() if values]
    ):
        raise InputError(
            f"--{idle[0].replace('_', '-')} is for your own problems. Name their file in --tasks."
        )
    problems = []
    for source in sources:
        given: dict[str, Any] = {
            name: _value_for(source, sources, values or ()) for name, values in flags.items()
        }
        given["encoding"] = encoding_for(flags.get("encoding"), len(sources) == 1, Path(source).expanduser())
        problems.append(
            read_problems(Origin(source, decimal_comma=decimal_comma, tolerance=tolerance, **given))
        )
        say(*problems[-1].description())
    return problems
