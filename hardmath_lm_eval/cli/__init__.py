"""The `hardmath` command. Each module imports what it needs only when run, so that --help is quick."""

import sys

import typer

from ..errors import InputError
from .generate import generate
from .grade import grade
from .judge import judge
from .run import run
from .tasks import tasks

app = typer.Typer(
    help="Measure language models on hard mathematics.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (run, grade, judge, generate, tasks):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="hardmath")
    except InputError as error:
        from .terminal import harmless

        print(f"Error: {harmless(str(error))}", file=sys.stderr)
        sys.exit(2)
