from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..models.options import ModelOptions
from ..util.errors import InputError
from .options import asks_a_model

_LISTED = 50


@asks_a_model
def judge(
    options: ModelOptions,
    run: Annotated[Path, Argument(metavar="RUN", help="A run, or a file of responses.")],
    output: Annotated[Path | None, Option(help="A folder for the opinions. [default: NAME.judged]")] = None,
    limit: Annotated[int | None, Option(min=1, help="Only the first responses of each file.")] = None,
) -> None:
    """Ask a model for a second opinion, and list where it differs. No score changes."""
    from itertools import islice

    from ..evaluation.judge import judge as ask_judge
    from ..importers.inputs import input_files
    from ..importers.responses import read_files
    from ..models.backends import backend_for
    from ..runs.folder import OPINIONS
    from ..runs.regrade import regrade
    from .terminal import print_table, say

    files = input_files(run, tell=say)
    folder = output or Path(f"{run.resolve().stem}.judged")
    engine = backend_for(options)
    graded = regrade(response for file in files for response in islice(read_files([file], tell=say), limit))
    rows = ask_judge(graded, engine, folder)
    if engine.rank:
        return
    differing = [row for row in rows if row["disagrees"]]
    if differing:
        print_table(
            ["row", "ours", "judge", "answer", "our reason"],
            (
                [
                    row["id"],
                    f"{row['score']:.2f}",
                    f"{row['judge_score']:.2f}",
                    str(row["answer"])[:60],
                    row["reason"][:80],
                ]
                for row in differing[:_LISTED]
            ),
        )
    failed = sum(row["judge_finish_reason"] == "failed" for row in rows)
    silent = sum(row["judge_score"] is None for row in rows) - failed
    print(f"Of {len(rows)} responses, the judge disagrees on {len(differing)} and gave no mark on {silent}.")
    print(f"Opinions are in {folder / OPINIONS}")
    if failed:
        raise InputError(f"{failed} requests failed. Run the same command again to retry them.")
