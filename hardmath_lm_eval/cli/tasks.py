import re
from typing import Annotated

import typer

from ..harness.discovery import tasks_folder


def tasks(
    path: Annotated[
        bool, typer.Option("--path", help="Print the folder for lm_eval's --include_path.")
    ] = False,
) -> None:
    """List the lm-eval tasks and groups."""
    if path:
        print(tasks_folder())
        return
    for file in sorted(tasks_folder().glob("*/*.yaml")):
        is_member = re.search(
            rf"- {file.stem}$", "".join(g.read_text() for g in file.parent.glob("_*.yaml")), re.M
        )
        print("  " * bool(is_member) + file.stem.lstrip("_"))
