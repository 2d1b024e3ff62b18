from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def review(
    paths: Annotated[list[Path], Argument(metavar="RUN...", help="Runs, or files from `hardmath grade`.")],
    marks: Annotated[Path | None, Option(help="Also take the marks from this copy of the sheet.")] = None,
    problem: Annotated[
        list[str] | None, Option(metavar="ID", help="Also list this problem, to correct its key.")
    ] = None,
) -> None:
    """List undecided answers and suspect keys in a sheet to mark. Repeat the command to save your marks."""
    from ..importers.opening import stored_runs
    from ..runs import ruling_files
    from ..runs.review import reviewed
    from .terminal import say

    runs = [run for path in paths for run in stored_runs(path)]
    folder = ruling_files.home_of(runs)
    rulings = ruling_files.load(folder) | ruling_files.rulings_for(runs)
    if marks:
        rulings |= ruling_files.marks_in(marks, rulings)
    rulings = reviewed(runs, rulings, problem or ())
    ruling_files.save(folder, rulings)
    waiting = [ruling.kind for ruling in rulings.values() if ruling.is_open and ruling.responses]
    settled, sheet = sum(not ruling.is_open for ruling in rulings.values()), folder / ruling_files.SHEET
    say(
        f"Undecided answers to mark: {waiting.count('answer'):,}. Suspect keys: {waiting.count('key'):,}.",
        f"Rulings in {folder / ruling_files.RULINGS}: {settled:,}.",
        f"The sheet is {sheet}",
    )
    if waiting:
        say(
            "Write right or wrong under `mark`, save the sheet, and repeat this command. Where the kind is "
            "`key`, marking the row right makes its answer the new key.",
            f"To let a model mark the answers: hardmath judge {sheet} --model MODEL",
        )
