from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

from ..util.errors import InputError
from .own import DecimalComma, Encoding, Tolerance, encoding_for


class Messages(StrEnum):
    samples = "samples"
    chat = "chat"


class Lists(StrEnum):
    alternatives = "alternatives"
    parts = "parts"


def _column(help: str) -> Any:
    return typer.Option(help=help, metavar="NAME")


def _require_not_input(output: Path, inputs: Iterable[Path]) -> None:
    """Earlier verdicts are ours to replace, but not while they are being read."""
    if output.exists() and any(file.exists() and output.samefile(file) for file in inputs):
        raise InputError(f"{output} is the input, which is never overwritten. Choose another --output.")


def grade(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="FILE_OR_RUN...", help="Runs, logs, tables or globs; - is standard input."),
    ],
    output: Annotated[
        Path | None, typer.Option(help="A .jsonl, .json, .csv or .parquet file. [default: NAME.graded.jsonl]")
    ] = None,
    response_column: Annotated[
        str | None, _column("The column of responses; write a.b for a nested one.")
    ] = None,
    gold_column: Annotated[str | None, _column("The column of gold answers.")] = None,
    problem_column: Annotated[str | None, _column("The column of problems.")] = None,
    id_column: Annotated[str | None, _column("The column of ids, or `none`.")] = None,
    reasoning_column: Annotated[str | None, _column("The column of reasoning traces, or `none`.")] = None,
    finish_column: Annotated[str | None, _column("The column of finish reasons, or `none`.")] = None,
    score_column: Annotated[
        str | None, _column("The column of earlier verdicts to compare with, or `none`.")
    ] = None,
    golds: Annotated[
        str | None, typer.Option(metavar="TASK_OR_FILE", help="Look up the golds in this task or file.")
    ] = None,
    requests: Annotated[
        Path | None, typer.Option(help="A batch's input file, for matching its ids to --golds.")
    ] = None,
    messages: Annotated[
        Messages | None, typer.Option(help="Read several assistant messages as `samples` or as one `chat`.")
    ] = None,
    part: Annotated[
        str | None, typer.Option("--sheet", "--split", help="The workbook sheet or JSON list to read.")
    ] = None,
    encoding: Encoding = None,
    gold_lists: Annotated[
        Lists | None, typer.Option(help="Read a list of golds as `alternatives` or as required `parts`.")
    ] = None,
    decimal_comma: DecimalComma = None,
    tolerance: Tolerance = None,
    trace_opened: Annotated[
        bool | None,
        typer.Option(help="Whether the prompts opened a reasoning trace. [default: as stored prompts show]"),
    ] = None,
    math_verify: Annotated[
        bool, typer.Option("--math-verify", help="List where Math-Verify disagrees.")
    ] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, help="The number of processes. [default: all cores]")
    ] = None,
) -> None:
    """Grade stored responses, without a model. Columns with usual names need no flag."""
    from ..benchmarks.golds import GoldNotation
    from ..importers.choices import Choices
    from ..importers.inputs import belongs_to_a_run, input_files
    from ..importers.joining import open_golds
    from ..importers.opening import read_files
    from ..importers.responses import Reading
    from ..runs.regrade import COLUMNS, as_row, regrade
    from ..runs.ruling_files import homes_above
    from ..util.outputs import give_receipt, require_writable
    from ..util.parallel import usable_cores
    from ..util.tables.writing import write_rows
    from .default_outputs import default_output, job_for
    from .grade_summary import Summary
    from .terminal import say, tracked

    if output:
        _require_not_input(output, [*sources, *(Path(name) for name in (golds, requests) if name)])
        if belongs_to_a_run(output):
            raise InputError(f"{output} is the name of one of a run's own files. Choose another --output.")
        require_writable(output, "grade")
    if requests and not golds:
        raise InputError("--requests needs --golds. Add --golds with the task or file that has the answers.")
    is_alone = not (golds or sources[1:] or sources[0].is_dir())
    choices = Choices(
        response=response_column,
        gold=None if golds else gold_column,
        problem=problem_column,
        id=id_column,
        reasoning=reasoning_column,
        finish=finish_column,
        score=score_column,
        as_chat=None if messages is None else messages is Messages.chat,
        part=part,
        notation=GoldNotation(decimal_comma, gold_lists),
        encoding_of=cache(partial(encoding_for, encoding, is_alone)),
        tolerance=tolerance,
        trace_opened=trace_opened,
    )
    if golds:
        choices = replace(choices, golds=open_golds(golds, gold_column, requests, choices))
    files, job = input_files(sources, choices, say), "grade"
    if not output:  # Another sheet or column of one file holds other responses.
        job = job_for(" ".join(filter(None, [job, part, response_column])), sources, files)
        output = default_output(sources, ".graded.jsonl", job)
    _require_not_input(output, files)
    summary = Summary(len(files) > 1, trace_opened)
    readings: list[Reading] = []  # printed before and after the progress bar, which would rewrap them
    responses = read_files(files, choices, readings.append)
    first = next(responses)
    say(str(readings[0]))

    def rows() -> Iterator[dict[str, Any]]:
        graded = regrade(chain([first], responses), workers or usable_cores(), math_verify)
        yield from map(as_row, map(summary.counted, graded))
        if choices.golds:
            choices.golds.require_a_match()

    write_rows(output, tracked(rows(), "Grading"), COLUMNS, job)
    if job != "grade":  # so that --output may name it later
        give_receipt(output, "grade")
    layouts = {reading.layout: reading for reading in readings if reading.layout != readings[0].layout}
    say(*map(str, layouts.values()))
    if choices.golds:
        say(choices.golds.summary())
    summary.show(math_verify)
    for home in sorted(homes_above(files)):
        say(f"These scores are by the rules alone. `hardmath report` also counts the rulings in {home}.")
    print(f"Verdicts are in {output}")
