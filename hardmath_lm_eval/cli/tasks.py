import re
from pathlib import Path
from typing import Annotated

from typer import Option

from ..harness.discovery import tasks_folder
from ..util.errors import InputError
from . import own


def tasks(
    path: Annotated[bool, Option("--path", help="Print the folder for lm_eval's --include_path.")] = False,
    export: Annotated[
        str | None,
        Option(metavar="FILE", help="Write an lm_eval task for this file of problems."),
    ] = None,
    output: Annotated[Path | None, Option(help="The exported task. [default: NAME.yaml]")] = None,
    problem_column: own.ProblemColumn = None,
    gold_column: own.GoldColumn = None,
    id_column: own.IdColumn = None,
    subset: own.Subset = None,
    split: own.Split = None,
    encoding: own.Encoding = None,
    gold_lists: own.GoldLists = None,
    decimal_comma: own.DecimalComma = None,
    tolerance: own.Tolerance = None,
) -> None:
    """List the tasks, or export a task for your own problems."""
    if path:
        print(tasks_folder())
    elif export:
        from ..harness.exported import own_task_names, own_task_text
        from ..util.outputs import require_writable, write_text

        name = own_task_names([export])[export]
        output = output or Path(f"{name}.yaml")
        if output.suffix != ".yaml":
            raise InputError(f"{output}: the task's name must end in .yaml.")
        # The task of another file with the same name is another job, and is kept.
        job = f"tasks --export {Path(export).resolve() if Path(export).exists() else export}"
        require_writable(output, job)
        (problems,) = own.read_own(
            [export],
            decimal_comma,
            tolerance,
            problem_column=problem_column,
            gold_column=gold_column,
            id_column=id_column,
            subset=subset,
            split=split,
            encoding=encoding,
            gold_lists=gold_lists,
        )
        write_text(output, own_task_text(name, problems), job)
        print(f"The task {name} is in {output}. Run it with: lm_eval --tasks {output} --log_samples ...")
    else:
        for file in sorted(tasks_folder().glob("*/*.yaml")):
            groups = "".join(group.read_text() for group in file.parent.glob("_*.yaml"))
            indent = "  " if re.search(rf"- {file.stem}$", groups, re.M) else ""
            print(indent + file.stem.lstrip("_"))
