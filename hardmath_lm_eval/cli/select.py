from collections import defaultdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..util.errors import InputError
from . import own


def select(
    problems: Annotated[
        str, Argument(metavar="PROBLEMS", help="Your own problems: a file, a folder or a Hub dataset.")
    ],
    run: Annotated[Path, Option(help="A run with several samples of each problem.")],
    output: Annotated[Path, Option(help="A .jsonl, .json, .csv or .parquet file.")],
    min_pass: Annotated[float, Option(min=0, max=1, help="The lowest pass rate to keep.")] = 0,
    max_pass: Annotated[float, Option(min=0, max=1, help="The highest pass rate to keep.")] = 1,
    problem_column: own.ProblemColumn = None,
    gold_column: own.GoldColumn = None,
    id_column: own.IdColumn = None,
    subset: own.Subset = None,
    split: own.Split = None,
    encoding: own.Encoding = None,
    gold_lists: own.GoldLists = None,
    decimal_comma: own.DecimalComma = None,
) -> None:
    """Keep the problems whose pass rate in a run lies in a range."""
    from ..benchmarks.own import records_of
    from ..importers.opening import open_run
    from ..training.rows import require_output, write_kept
    from .terminal import say

    if min_pass > max_pass:
        raise InputError("--min-pass is above --max-pass. Swap them.")
    path = Path(problems).expanduser()
    require_output(output, [path])
    passes = defaultdict(list)  # by problem and gold, so that a gold that was edited since finds none
    outdated = set()  # the golds that a review has corrected
    for attempt in (attempt for attempt in open_run(run).attempts if not attempt.failed):
        now, stored = ((item.text, item.truth) for item in (attempt.item, (attempt.by_rules or attempt).item))
        outdated |= {stored} - {now}
        for key in {now, stored}:
            passes[key].append(attempt.verdict.correct)
    (read,) = own.read_own(
        [problems],
        decimal_comma,
        None,
        problem_column=problem_column,
        gold_column=gold_column,
        id_column=id_column,
        subset=subset,
        split=split,
        encoding=encoding,
        gold_lists=gold_lists,
    )
    rates = {
        number: sum(samples) / len(samples)
        for number, item in zip(read.row_numbers, read.items, strict=True)
        if (samples := passes.get((item.text, item.truth)))
    }
    if not rates:
        raise InputError(
            f"{run} has none of the problems in {problems}. Check the run, and use the same column flags as "
            "it did."
        )
    kept = {(path, number) for number, rate in rates.items() if min_pass <= rate <= max_pass}
    if not kept:
        raise InputError(f"No problem has a pass rate from {min_pass:g} to {max_pass:g}. Widen the range.")
    rows = (((path, number), record.fields) for number, record in enumerate(records_of(read.origin)[0]))
    write_kept(output, [path] if path.is_file() else [], rows, kept)
    say(f"{len(kept):,} of {len(rates):,} rows have a pass rate from {min_pass:g} to {max_pass:g}.")
    if missing := len(read.items) - len(rates):
        say(f"{missing:,} more are left out, since the run has no response to them.")
    written = (item for row, item in zip(read.row_numbers, read.items, strict=True) if (path, row) in kept)
    if ids := [item.id for item in written if (item.text, item.truth) in outdated]:
        say(f"These rows still have a gold that a review has corrected, so mend it: {', '.join(ids)}.")
    say(f"They are in {output}")
