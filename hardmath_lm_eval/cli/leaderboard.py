import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ..util.errors import InputError


def leaderboard(
    bundles: Annotated[Path, Argument(metavar="DIR", help="A folder of bundles from `hardmath submit`.")],
    output: Annotated[Path, Option(help="The folder for the site.")] = Path("leaderboard"),
    title: Annotated[str | None, Option(help="The site's name.")] = None,
    average: Annotated[
        str,
        Option(
            metavar="SETS",
            show_default=False,
            help="Sets to rank by, separated by commas. [default: as set up, or the commonest]",
        ),
    ] = "",
    responses: Annotated[bool, Option(help="Publish the responses and their problems.")] = True,
    repository: Annotated[
        str | None, Option(metavar="URL", help="The repository that takes submissions.")
    ] = None,
    package: Annotated[
        str | None,
        Option(metavar="URL", help="Where pip gets this package. [default: the git commit it came from]"),
    ] = None,
    push: Annotated[str | None, Option(metavar="SPACE", help="Upload the site to this Hub Space.")] = None,
    check: Annotated[
        list[Path] | None, Option(metavar="BUNDLE", help="Check this bundle, and build nothing.")
    ] = None,
    set_up: Annotated[
        str | None,
        Option(metavar="SPACE", help="Write a GitHub workflow that publishes to this Space."),
    ] = None,
    owner: Annotated[
        str | None,
        Option(
            metavar="USER", help="Who reviews changes other than bundles. [default: the repository's owner]"
        ),
    ] = None,
) -> None:
    """Regrade every bundle and build a static site. Exits with 1 if a bundle is rejected."""
    from ..benchmarks import hub
    from ..leaderboard import entries
    from ..leaderboard.board import board_of, require_sets
    from ..leaderboard.site import hosting, words
    from ..leaderboard.site import pages as site
    from .terminal import print_figures, say

    require_sets(sets := average.replace(",", " ").split() or hosting.fixed_average(bundles))
    for space in filter(None, (push, set_up)):
        hub.require_name(space, "repository")
    if repository and not re.fullmatch(r"https?://[^\s@]+", repository):
        raise InputError(
            "--repository takes a web address without a password, such as https://github.com/my-lab/board."
        )
    if check and (push or set_up):
        raise InputError("--check builds nothing, so it cannot go with --push or --set-up. Drop one.")
    options = site.SiteOptions(
        title or site.TITLE,
        repository,
        bundles.as_posix() if hosting.is_plain(bundles) else "submissions",
        package or hosting.installed_from(),
        responses,
        is_uploaded=bool(push),
    )
    if not check:
        hosting.require_own_folder(output)
    folders = entries.bundle_folders(bundles)
    if not (folders or set_up or (bundles.is_dir() and (repository or check))):  # an open board may be empty
        raise InputError(
            f"{bundles} holds no bundle. Write one there with `hardmath submit RUN --output FOLDER`."
        )
    admission = entries.check(bundles, check) if check else entries.admit(bundles, folders)
    board = board_of(admission, sets)
    if set_up:
        board = board_of(admission, site.average_or_default(board))
        written = hosting.set_up(bundles, set_up, options, board.average, owner)
        say(
            *(f"Wrote {path}" for path in written),
            f"The overall rank is fixed to {', '.join(board.average)}.",
            "Commit the files, add the secret HF_TOKEN, and require a code owner's review on main.",
        )
        if not owner:
            say("If an organisation owns the repository, name a user or a team with --owner.")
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
        say(*site.omissions(board, options), f"The page is in {output / 'index.html'}")
    if push:
        say(
            f"Uploaded to {hosting.push(output, push)}",
            "A new Space is private until you open it in its settings.",
        )
    if admission.rejected:
        raise Exit(1)
