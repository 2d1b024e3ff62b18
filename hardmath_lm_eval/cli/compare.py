from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def compare(
    first: Annotated[Path, Argument(metavar="RUN", help="The baseline.")],
    second: Annotated[Path, Argument(metavar="RUN", help="The run that is set against it.")],
    flips: Annotated[int, Option(min=0, help="How many of the problems that flipped to list.")] = 30,
) -> None:
    """Compare two runs problem by problem, with intervals and tests."""
    from ..reports import comparison
    from ..reports.runs import load_run
    from .terminal import print_figures, say

    runs = load_run(first), load_run(second)
    print_figures(comparison.differences(*runs))
    flipped = comparison.flips(*runs)
    if flipped.rows and flips:
        note = f"The largest {flips} of {len(flipped.rows)}; --flips lists more." * (
            len(flipped.rows) > flips
        )
        print_figures(flipped._replace(rows=flipped.rows[:flips], note=note))
    say(*(f"Warning: {warning}" for warning in comparison.warnings(*runs)))
