from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option


def leaderboard(
    bundles: Annotated[Path, Argument(metavar="DIR", help="A folder of bundles from `hardmath submit`.")],
    output: Annotated[Path, Option(help="A folder that is ready to be a static Space.")] = Path(
        "leaderboard"
    ),
) -> None:
    """Regrade every bundle and build a static page. The exit status is 1 if any was rejected."""
    from ..reports.leaderboard import build
    from .terminal import print_figures, say

    tables, rejected = build(bundles, output)
    for table in tables:
        print_figures(table)
    say(
        *(f"Rejected {name}: {reason}." for name, reason in rejected.items()),
        f"The page is in {output / 'index.html'}",
    )
    if rejected:
        raise Exit(1)
