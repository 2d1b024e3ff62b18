"""The `hardmath` command. Each module imports what it needs only when run, so that --help is quick."""

import io
import sys
from typing import Annotated

import typer

from ..util.errors import InputError
from ..version import __version__
from .compare import compare
from .copies import copies
from .datasets import datasets
from .demo import demo
from .formulas import formulas
from .generate import generate
from .grade import grade
from .judge import judge
from .leaderboard import leaderboard
from .options import InSections
from .report import report
from .review import review
from .run import run
from .search import search
from .select import select
from .submit import submit
from .tasks import tasks

app = typer.Typer(
    help="Measure language models on hard mathematics.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"max_content_width": 100},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo,
    run,
    grade,
    report,
    compare,
    review,
    judge,
    search,
    generate,
    copies,
    select,
    submit,
    leaderboard,
    tasks,
):
    app.command(cls=InSections if command is run else None)(command)
app.add_typer(datasets, name="datasets")
app.add_typer(formulas, name="formulas")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hardmath-lm-eval {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a row may hold what the terminal's encoding lacks
    try:
        app(prog_name="hardmath")
    except (InputError, OSError) as error:
        from ..util.outputs import NO_SPACE, cannot_write
        from .terminal import harmless

        if isinstance(error, OSError) and error.errno in NO_SPACE:
            error = cannot_write(error.filename or "a file", error)
        print(f"Error: {harmless(str(error))}", file=sys.stderr)
        sys.exit(2)
