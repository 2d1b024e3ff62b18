import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ..util.errors import InputError


def leaderboard(
    bundles: Annotated[Path, Argument(metavar="DIR", help="A folder of bundles from `hardmath submit`.")],
    output: Annotated[Path, Option(help="A folder that is ready to be a static Space.")] = Path(
        "leaderboard"
    ),
    title: Annotated[str | None, Option(help="The site's name.")] = None,
    average: Annotated[
        str,
        Option(
            metavar="SETS",
            show_default=False,
            help="The sets of the overall rank, with commas. [default: those that most entries have]",
        ),
    ] = "",
    responses: Annotated[bool, Option(help="Publish the responses, and with them the problems.")] = True,
    repository: Annotated[str | None, Option(metavar="URL", help="Where visitors propose a bundle.")] = None,
    package: Annotated[
        str | None,
        Option(metavar="URL", help="Where pip gets this package. [default: the git commit it came from]"),
    ] = None,
    push: Annotated[str | None, Option(metavar="SPACE", help="Upload the site, as to my-lab/board.")] = None,
    check: Annotated[
        list[Path] | None, Option(metavar="BUNDLE", help="Only check this bundle of DIR, and build nothing.")
    ] = None,
    set_up: Annotated[
        str | None,
        Option(
            metavar="SPACE", help="Also write a GitHub workflow that checks submissions and publishes there."
        ),
    ] = None,
) -> None:
    """Regrade every bundle and build a static site. The exit status is 1 if any was rejected."""
    from ..benchmarks import hub
    from ..leaderboard import entries
    from ..leaderboard.board import board_of, require_sets
    from ..leaderboard.site import hosting, words
    from ..leaderboard.site import pages as site
    from .terminal import print_figures, say

    require_sets(sets := average.replace(",", " ").split())
    for space in filter(None, (push, set_up)):
        hub.require_name(space, "repository")
    if repository and not re.fullmatch(r"https?://[^\s@]+", repository):
        raise InputError(
            "--repository is a web address without a password, as https://github.com/my-lab/board."
        )
    if check and (push or set_up):
        raise InputError("--check builds nothing. Drop it, or --push and --set-up.")
    options = site.SiteOptions(
        title or site.TITLE,
        repository,
        bundles.as_posix() if hosting.is_plain(bundles) else "submissions",
        package or hosting.installed_from(),
        responses,
    )
    if not check:
        hosting.require_own_folder(output)
    if set_up:
        written = hosting.set_up(bundles, set_up, options, sets)
        say(
            *(f"Wrote {path}" for path in written),
            "Commit them, and give the repository the secret HF_TOKEN.",
        )
    folders = entries.bundle_folders(bundles)
    if not folders and not (bundles.is_dir() and (repository or check)):  # a board that is open may be empty
        raise InputError(
            f"{bundles} holds no bundle. Write one there with `hardmath submit RUN --output FOLDER`."
        )
    admission = entries.check(bundles, check) if check else entries.admit(bundles, folders)
    board = board_of(admission, sets)
    for table in words.tables(board):
        print_figures(table)
    say(
        *(
            f"{copy.place} has the responses of {entry.place}, and counts once."
            for copy, entry in admission.copies.items()
        ),
        *(f"Rejected {place}: {reason}." for place, reason in admission.rejected.items()),
    )
    if check:
        say(f"Accepted: {', '.join(entry.place for entry in admission.entries) or 'none'}")
    else:
        hosting.build(board, output, options)
        say(f"The page is in {output / 'index.html'}")
    if push:
        say(
            f"Uploaded to {hosting.push(output, push)}",
            "A new Space is private until you open it in its settings.",
        )
    if admission.rejected:
        raise Exit(1)
