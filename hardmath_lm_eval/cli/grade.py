from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..util.errors import InputError
from .own import DecimalComma, Tolerance

if TYPE_CHECKING:
    from ..importers.flips import Flips
    from ..runs.attempts import Response
    from ..runs.scores import Shares

_LISTED = 50  # disagreements shown; the output file has them all


class Messages(StrEnum):
    samples = "samples"
    chat = "chat"


def _column(help: str) -> Any:
    return typer.Option(help=help, metavar="NAME")


def _default_output(sources: list[Path]) -> Path:
    from ..util.tables.shards import plain_name

    is_one = len(sources) == 1 and (sources[0].is_file() or sources[0].is_dir())
    return Path(f"{plain_name(sources[0].resolve()).stem if is_one else 'responses'}.graded.jsonl")


def _print_flips(flips: "Flips") -> None:
    from .terminal import print_table, say

    rows = [
        [
            kind,
            one.label + f", sample {one.sample}" * bool(one.sample),
            "computed" if one.item.grader.name == "hardmath" else one.item.truth[:40],
            (one.verdict.answer or "")[:40],
            f"{one.extras['theirs']:g}",
            one.verdict.status,
            one.verdict.reason[:80],
        ]
        for kind, attempts in flips.first.items()
        for one in attempts
    ]
    if rows:
        print_table(["flip", "row", "gold", "answer", "theirs", "ours", "our reason"], rows)
    say(*flips.summary())
    if rows:
        say("`hardmath report` on the verdicts shows every one, under the filters gained and lost.")


def _print_scores(tallies: dict[tuple[str, str], "Shares"], total: "Shares | None") -> None:
    from .terminal import print_table

    names = [name for _, name in tallies]
    # A folder may hold several runs of one task.
    rows = [(name if names.count(name) == 1 else file, one) for (file, name), one in sorted(tallies.items())]
    metrics = ["score", "acc", "no_answer"]
    metrics += ["twin_acc"] * any(tally.count("twin_acc") for tally in tallies.values())
    metrics += [name for name in ("cut_off", "failed") if any(tally[name] for tally in tallies.values())]
    print_table(
        ["problems", "scored", *metrics, "bad gold", "ill-posed"],
        (
            [
                name,
                tally.count("score"),
                *("-" if tally[metric] is None else f"{tally[metric]:.4f}" for metric in metrics),
                tally.faults["gold"],
                tally.faults["question"],
            ]
            for name, tally in rows + ([("all files", total)] if total else [])
        ),
    )


def grade(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="FILE_OR_RUN...", help="Files, folders, globs or runs; - is standard input."),
    ],
    output: Annotated[
        Path | None, typer.Option(help="A .jsonl, .json, .csv or .parquet file. [default: NAME.graded.jsonl]")
    ] = None,
    response_column: Annotated[str | None, _column("If it has an unusual name; a.b if it is nested.")] = None,
    gold_column: Annotated[str | None, _column("Likewise. HARDMath needs none.")] = None,
    problem_column: Annotated[str | None, _column("Likewise.")] = None,
    id_column: Annotated[str | None, _column("Likewise, or none.")] = None,
    reasoning_column: Annotated[str | None, _column("A trace that is stored apart, or none.")] = None,
    finish_column: Annotated[str | None, _column("The finish reason, or none.")] = None,
    score_column: Annotated[str | None, _column("The file's own verdict, to compare with; or none.")] = None,
    golds: Annotated[
        str | None, typer.Option(metavar="TASK_OR_FILE", help="Take the golds from there, by id or problem.")
    ] = None,
    requests: Annotated[
        Path | None, typer.Option(help="A batch's input file, whose prompts lead from its ids to --golds.")
    ] = None,
    messages: Annotated[Messages | None, typer.Option(help="What a list of assistant messages is.")] = None,
    part: Annotated[
        str | None, typer.Option("--sheet", "--split", help="A workbook's sheet, or a JSON object's list.")
    ] = None,
    decimal_comma: DecimalComma = None,
    tolerance: Tolerance = None,
    trace_opened: Annotated[
        bool,
        typer.Option(
            "--trace-opened", help="The prompts opened a reasoning trace, so a response must close it."
        ),
    ] = False,
    math_verify: Annotated[
        bool, typer.Option("--math-verify", help="List where Math-Verify disagrees.")
    ] = False,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes. [default: all cores]")] = None,
) -> None:
    """Regrade an lm-eval run, another tool's log or your own file of responses, without a model."""
    from ..answers.reading.traces import closed_unopened
    from ..benchmarks.gold_doubts import GOLD_DOUBTS
    from ..importers.choices import Choices
    from ..importers.flips import Flips
    from ..importers.inputs import input_files, without_copies
    from ..importers.joining import open_golds
    from ..importers.responses import read_files
    from ..runs.regrade import COLUMNS, as_row, regrade
    from ..runs.scores import Shares
    from ..util.parallel import usable_cores
    from ..util.tables.writing import write_rows
    from .terminal import print_table, say, tracked

    if requests and not golds:
        raise InputError("--requests only leads to the golds. Name their task or file with --golds.")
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
        golds=open_golds(golds, gold_column, id_column, decimal_comma, requests, part) if golds else None,
        decimal_comma=decimal_comma,
        tolerance=tolerance,
        trace_opened=trace_opened,
    )
    files = list(dict.fromkeys(file for source in sources for file in input_files(source, choices, say)))
    files = without_copies(files, choices, say) if sources[1:] else files
    output = output or _default_output(sources)
    inputs = [*sources, *files, *(Path(one) for one in (golds, requests) if one)]
    if output.exists() and any(file.exists() and output.samefile(file) for file in inputs):
        raise InputError(f"{output} is the input, which is never overwritten. Choose another --output.")
    flips, total = Flips(), Shares()
    tallies: dict[tuple[str, str], Shares] = defaultdict(Shares)
    disagreements: list[list[object]] = []
    disagreed = unopened = empty = 0
    doubted, first_doubted = Counter[str](), dict[str, str]()

    def counted(responses: Iterable["Response"]) -> Iterator[dict[str, Any]]:
        nonlocal disagreed, unopened, empty
        for response in responses:
            row = as_row(response)
            unopened += bool(closed_unopened(response.text))
            tallies[row["source"], row["task"] or row["family"] or "exact answers"].add(response.attempt)
            empty += not response.text.strip()
            flips.add(response.attempt)
            for doubt, holds in GOLD_DOUBTS.items():
                if row["status"] == "wrong" and holds(response.attempt.item):
                    doubted[doubt] += 1
                    first_doubted.setdefault(doubt, f"{row['gold']} at {row['place']}")
            if len(files) > 1 and not row["task"]:
                total.add(response.attempt)
            if row["math_verify"] not in (None, bool(row["correct"])):
                disagreed += 1
                if disagreed <= _LISTED:
                    shown = (
                        str(row[name])[:60] for name in ("gold", "answer", "status", "math_verify", "reason")
                    )
                    disagreements.append([row["id"] or row["place"], *shown])
            yield row
        if choices.golds:
            choices.golds.require_a_match()

    told: list[str] = []  # printed before and after the progress bar, which would rewrap it
    responses = read_files(files, choices, told.append)
    first = next(responses)
    say(told.pop())
    rows = regrade(chain([first], responses), workers or usable_cores(), math_verify)
    write_rows(output, tracked(counted(rows), "Grading"), COLUMNS, "grade")

    say(*told, *([choices.golds.summary()] if choices.golds else []))
    _print_flips(flips)
    if disagreements:
        print_table(["row", "gold", "answer", "ours", "Math-Verify", "our reason"], disagreements)
    if math_verify:
        print(f"Math-Verify disagrees on {disagreed} rows; see the output's math_verify column.")
    _print_scores(tallies, total if total.counts else None)
    if empty:
        print(f"{empty:,} responses are missing or empty, and count as no answer.")
    if faulty := sum(tally.faults["gold"] for tally in tallies.values()):
        print(f"{faulty:,} responses have a missing or faulty gold, and count in no score.")
    for doubt, count in doubted.items():
        say(f"{doubt}: {count:,} responses are wrong against one, as {first_doubted[doubt]}.")
    if unopened and not trace_opened:
        print(
            f"{unopened} responses close a trace that they never open. If the prompts opened it, add "
            f"--trace-opened."
        )
    print(f"Verdicts are in {output}")
