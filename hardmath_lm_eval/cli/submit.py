from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..util.errors import InputError


def submit(
    run: Annotated[Path, Argument(metavar="RUN", help="A finished run, made without --limit.")],
    output: Annotated[Path | None, Option(help="The bundle's folder. [default: submissions/MODEL]")] = None,
    model: Annotated[str | None, Option(help="The model's Hub id, if the run names it differently.")] = None,
    namespace: Annotated[
        str | None,
        Option(envvar="HARDMATH_HUB_NAMESPACE", help="The Hub user or organisation that has the datasets."),
    ] = None,
    push: Annotated[bool, Option("--push", help="Open a pull request on the model's repository.")] = False,
) -> None:
    """Bundle a run and its responses for a leaderboard."""
    from dataclasses import replace

    from ..importers.opening import open_run
    from ..leaderboard import submitting
    from ..reports import cards
    from ..reports.summary import score_table
    from ..runs.attempts import by_task
    from .terminal import print_figures, say

    if push and not namespace:
        raise InputError(
            "--push needs to know where the datasets are on the Hub. Give --namespace, as you did for "
            "`hardmath datasets push`."
        )
    loaded = open_run(run, rules_only=True)
    loaded = replace(loaded, name=model or loaded.name)
    bundle = submitting.write_bundle(loaded, output, namespace or cards.DEFAULT_NAMESPACE, cards.model_card)
    folder = bundle.run.source
    print_figures(score_table(bundle.run))
    if others := sorted(by_task(loaded.attempts).keys() - bundle.entries.keys()):
        say(f"Left out, since no leaderboard ranks them: {', '.join(others)}.")
    say(f"The bundle is in {folder}")
    say(
        f"Opened {submitting.open_pull_request(folder, bundle.run.name)}"
        if push
        else "Nothing was uploaded. To open a pull request, add --push."
    )
