from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..util.errors import InputError
from .own import DecimalComma, Encoding, Tolerance, encoding_for

if TYPE_CHECKING:
    from ..importers.flips import Flips
    from ..runs.attempts import Response
    from ..runs.scores import Shares

_LISTED = 50  # disagreements shown; the output file has them all
_FAULTS_LISTED = 10


class Messages(StrEnum):
    samples = "samples"
    chat = "chat"


class Lists(StrEnum):
    alternatives = "alternatives"
    parts = "parts"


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
            f"{attempt.label}, sample {attempt.sample}" if attempt.sample else attempt.label,
            "computed" if attempt.item.grader.name == "hardmath" else attempt.item.truth[:40],
            (attempt.verdict.answer or "")[:40],
            f"{attempt.extras['theirs']:g}",
            attempt.verdict.status,
            attempt.verdict.reason[:80],
        ]
        for kind, attempts in flips.first.items()
        for attempt in attempts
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
    rows = [
        (name if names.count(name) == 1 else file, tally) for (file, name), tally in sorted(tallies.items())
    ]
    metrics = ["score", "acc", "no_answer", "undecided"]
    if any(tally.count("twin_acc") for tally in tallies.values()):
        metrics.append("twin_acc")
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


class _Summary:
    """What is printed after the verdicts are written. It is counted from the stream."""

    def __init__(self, has_total: bool, asks_peer: bool) -> None:
        from ..importers.flips import Flips
        from ..runs.scores import Shares

        self.has_total, self.asks_peer = has_total, asks_peer
        self.flips, self.total = Flips(), Shares()
        self.tallies: dict[tuple[str, str], Shares] = defaultdict(Shares)
        self.counts, self.doubted = Counter[str](), Counter[str]()
        self.first_doubted: dict[str, str] = {}
        self.faulty: dict[str, str] = {}  # the reason, by place
        self.disagreements: list[list[object]] = []

    def _add_peer(self, row: dict[str, Any]) -> None:
        if row["math_verify"] is None:
            self.counts["timed out"] += 1
        elif bool(row["math_verify"]) != row["correct"]:
            self.counts["disagreed"] += 1
            if len(self.disagreements) < _LISTED:
                shown = (
                    str(row[name])[:60] for name in ("gold", "answer", "status", "math_verify", "reason")
                )
                self.disagreements.append([row["id"] or row["place"], *shown])

    def counted(self, responses: Iterable["Response"]) -> Iterator[dict[str, Any]]:
        from ..answers import Cause
        from ..answers.reading.traces import closed_unopened
        from ..benchmarks.gold_doubts import GOLD_DOUBTS
        from ..runs.regrade import as_row

        for response in responses:
            row, attempt = as_row(response), response.attempt
            self.counts["unopened"] += bool(closed_unopened(response.text))
            self.counts["drafts"] += attempt.verdict.cause is Cause.MAYBE_DRAFT
            self.counts["empty"] += not response.text.strip()
            self.tallies[row["source"], row["task"] or row["family"] or "exact answers"].add(attempt)
            self.flips.add(attempt)
            if self.has_total and not row["task"]:
                self.total.add(attempt)
            if row["status"] == "bad_gold" and len(self.faulty) < _FAULTS_LISTED:
                self.faulty[row["place"]] = row["reason"]
            for doubt, holds in GOLD_DOUBTS.items():
                if row["status"] in ("wrong", "undecided") and holds(attempt.item):
                    self.doubted[doubt] += 1
                    self.first_doubted.setdefault(doubt, f"{row['gold']} at {row['place']}")
            if self.asks_peer and not row["family"] and not attempt.verdict.fault:
                self._add_peer(row)
            yield row

    def show(self, trace_opened: bool | None) -> None:
        from .terminal import print_table, say

        _print_flips(self.flips)
        if self.disagreements:
            print_table(["row", "gold", "answer", "ours", "Math-Verify", "our reason"], self.disagreements)
        if self.asks_peer:
            disagreed = self.counts["disagreed"]
            print(f"Math-Verify disagrees on {disagreed} rows; see the output's math_verify column.")
        if timed_out := self.counts["timed out"]:
            print(f"Math-Verify timed out on {timed_out:,} rows, which count as no disagreement.")
        _print_scores(self.tallies, self.total if self.total.counts else None)
        if empty := self.counts["empty"]:
            print(f"{empty:,} responses are missing or empty, and count as no answer.")
        if faulty := sum(tally.faults["gold"] for tally in self.tallies.values()):
            print(f"{faulty:,} responses have a missing or faulty gold, and count in no score.")
            say(*(f"  {place}: {reason}" for place, reason in self.faulty.items()))
        for doubt, count in self.doubted.items():
            say(f"{doubt}: {count:,} responses are wrong against one, as {self.first_doubted[doubt]}.")
        if drafts := self.counts["drafts"]:
            print(
                f"{drafts:,} responses were cut off, and their answers may be drafts, so they are undecided. "
                "If the model does not think, add --no-trace-opened."
            )
        if (unopened := self.counts["unopened"]) and not trace_opened:
            print(
                f"{unopened} responses close a trace that they never open. If the prompts opened it, add "
                "--trace-opened."
            )


def _require_not_input(output: Path, inputs: Iterable[Path]) -> None:
    """Earlier verdicts are ours to replace, but not while they are being read."""
    if output.exists() and any(file.exists() and output.samefile(file) for file in inputs):
        raise InputError(f"{output} is the input, which is never overwritten. Choose another --output.")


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
    encoding: Encoding = None,
    gold_lists: Annotated[
        Lists | None, typer.Option(help="Whether any item of a gold's list is right, or all are asked.")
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
    workers: Annotated[int | None, typer.Option(min=1, help="Processes. [default: all cores]")] = None,
) -> None:
    """Regrade an lm-eval run, another tool's log or your own file of responses, without a model."""
    from ..benchmarks.golds import GoldNotation
    from ..importers.choices import Choices
    from ..importers.inputs import belongs_to_a_run, input_files, without_copies
    from ..importers.joining import open_golds
    from ..importers.responses import read_files
    from ..runs.regrade import COLUMNS, regrade
    from ..util.outputs import require_writable
    from ..util.parallel import usable_cores
    from ..util.tables.writing import write_rows
    from .terminal import say, tracked

    output = output or _default_output(sources)
    _require_not_input(output, [*sources, *(Path(name) for name in (golds, requests) if name)])
    if belongs_to_a_run(output):
        raise InputError(f"{output} is the name of one of a run's own files. Choose another --output.")
    require_writable(output, "grade")
    if requests and not golds:
        raise InputError("--requests only leads to the golds. Name their task or file with --golds.")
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
    files = list(dict.fromkeys(file for source in sources for file in input_files(source, choices, say)))
    files = without_copies(files, choices, say) if sources[1:] else files
    if not files:
        raise InputError("There is no file of responses to grade. Name one, or a run's folder.")
    _require_not_input(output, files)
    summary = _Summary(has_total=len(files) > 1, asks_peer=math_verify)
    told: list[str] = []  # printed before and after the progress bar, which would rewrap it
    responses = read_files(files, choices, told.append)
    first = next(responses)
    say(told.pop())

    def rows() -> Iterator[dict[str, Any]]:
        yield from summary.counted(regrade(chain([first], responses), workers or usable_cores(), math_verify))
        if choices.golds:
            choices.golds.require_a_match()

    write_rows(output, tracked(rows(), "Grading"), COLUMNS, "grade")
    say(*told)
    if choices.golds:
        say(choices.golds.summary())
    summary.show(trace_opened)
    print(f"Verdicts are in {output}")
