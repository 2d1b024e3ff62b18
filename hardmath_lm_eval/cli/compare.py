from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..util.errors import InputError
from .report import RulesOnly


def compare(
    base: Annotated[
        Path, Argument(metavar="BASELINE", help="The baseline run, or a folder of runs that starts with it.")
    ],
    paths: Annotated[
        list[Path] | None, Argument(metavar="[RUN]...", help="The runs to compare with it.")
    ] = None,
    flips: Annotated[int, Option(min=0, help="List this many problems whose verdict changed.")] = 30,
    rules_only: RulesOnly = False,
) -> None:
    """Compare runs with a baseline, problem by problem."""
    from ..importers.opening import settled, stored_runs
    from ..reports import comparison
    from ..runs.comparison import warnings
    from ..runs.lineup import by_model, in_order, is_same, named_apart
    from .terminal import print_figures, say

    stored = [stored_runs(path) for path in (base, *(paths or ()))]
    ready = iter(settled([run for runs in stored for run in runs], rules_only))
    first, *folders = (in_order(by_model([next(ready) for _ in runs])) for runs in stored)
    if folders and len(first) > 1:
        raise InputError(f"{base} holds {len(first)} runs. Name one as the baseline, as {first[0].source}.")
    runs = list(first)
    for opened in folders:  # A folder may hold the baseline too.
        runs += [run for run in opened if len(opened) == 1 or not is_same(run, first[0])]
    if len(runs) < 2:
        raise InputError(f"{base} holds one run. Name another to compare with it.")
    baseline, *others = named_apart(runs)
    for table in comparison.differences(baseline, others):
        print_figures(table)
    for run, as_stored in zip(others, runs[1:], strict=True):
        flipped = comparison.flips(baseline, run, flips)
        if flipped.rows:
            print_figures(flipped)
        elif flipped.note:
            say(flipped.note)
        about = f" ({run.name})" if len(others) > 1 else ""
        say(*(f"Warning: {warning}{about}" for warning in warnings(runs[0], as_stored)))
