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

    from ..evaluation.judge import COLUMNS, opinions
    from ..evaluation.responder import Responder
    from ..importers.inputs import input_files
    from ..importers.responses import read_files
    from ..models.backends import backend_for
    from ..runs.folder import occupied
    from ..runs.regrade import regrade
    from ..util.tables.writing import write_rows
    from .terminal import print_table, say

    files = input_files(run, tell=say)
    folder = output or Path(f"{run.resolve().stem}.judged")
    if folder.is_file() or (folder / "run.json").exists():
        raise InputError(f"{folder} is a file or a run. Give --output a folder of its own.")
    engine = backend_for(options)
    graded = regrade(one for file in files for one in islice(read_files([file], tell=say), limit))
    with occupied(folder, engine):
        rows = opinions(graded, Responder(engine, folder))
    if engine.rank:
        return
    write_rows(folder / "opinions.jsonl", rows, COLUMNS, "judge")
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
    print(f"Opinions are in {folder / 'opinions.jsonl'}")
    if failed:
        raise InputError(f"{failed} requests failed. Run the same command again to retry them.")
