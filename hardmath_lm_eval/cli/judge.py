from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..models.options import ModelOptions
from ..util.errors import InputError
from .options import asks_a_model

_LISTED = 50


def _require_replies(rows: list[dict[str, Any]]) -> None:
    if failed := sum(row["judge_finish_reason"] == "failed" for row in rows):
        raise InputError(f"{failed} requests failed. Run the same command again to retry them.")


@asks_a_model
def judge(
    options: ModelOptions,
    run: Annotated[Path, Argument(metavar="RUN", help="A run, a file of responses, or a review's sheet.")],
    output: Annotated[Path | None, Option(help="A folder for the opinions. [default: NAME.judged]")] = None,
    limit: Annotated[
        int | None, Option(min=1, help="Judge only this many responses of each task or file.")
    ] = None,
) -> None:
    """Let a model mark a review's sheet. Given a run instead, it lists disagreements and changes no score."""
    from ..evaluation.judge import fill_in
    from ..evaluation.judge import judge as ask_judge
    from ..importers.inputs import input_files
    from ..importers.opening import read_files
    from ..models.backends import backend_for
    from ..runs.attempts import Response
    from ..runs.folder import OPINIONS
    from ..runs.regrade import regrade
    from ..runs.ruling_files import JUDGED, RULINGS, SHEET, SHEETS
    from ..util.outputs import give_receipt
    from .default_outputs import default_output, job_for
    from .terminal import print_table, say

    if run.name in (*SHEETS, RULINGS) and run.with_name(RULINGS).is_file():
        marks = fill_in(run.parent, backend_for(options), output or run.with_name(JUDGED), limit)
        right, wrong = (sum(row["judge_score"] == score for row in marks) for score in (1, 0))
        say(f"Of {len(marks):,} undecided answers, the judge marks {right:,} right and {wrong:,} wrong.")
        say(f"Reports now count its marks. Overrule any under `mark` in {run.with_name(SHEET)}")
        _require_replies(marks)
        return
    files = input_files([run], tell=say)
    job, engine = job_for("judge", [run], files), backend_for(options)
    folder = output or default_output([run], f".judged/{OPINIONS}", job).parent
    seen: Counter[object] = Counter()

    def is_wanted(response: Response) -> bool:
        seen[part := (response.attempt.source, response.attempt.task)] += 1
        return not limit or seen[part] <= limit

    responses = filter(is_wanted, read_files(files, tell=lambda reading: say(str(reading))))
    rows = ask_judge(regrade(responses), engine, folder)
    if engine.rank:
        return
    give_receipt(folder / OPINIONS, job)  # so that the default name knows its source
    differing = [row for row in rows if row["disagrees"]]
    if differing:
        shown = (
            [
                row["id"],
                f"{row['score']:.2f}",
                f"{row['judge_score']:.2f}",
                str(row["answer"])[:60],
                row["reason"][:80],
            ]
            for row in differing[:_LISTED]
        )
        print_table(["row", "ours", "judge", "answer", "our reason"], shown)
    failed = sum(row["judge_finish_reason"] == "failed" for row in rows)
    silent = sum(row["judge_score"] is None for row in rows) - failed
    print(f"Of {len(rows)} responses, the judge disagrees on {len(differing)} and gave no mark on {silent}.")
    print(f"Opinions are in {folder / OPINIONS}")
    print("No score changed. To settle undecided answers, run `hardmath review`, and judge its sheet.")
    _require_replies(rows)
