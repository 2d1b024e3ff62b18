"""The site's folder as a static Space, and the workflow that checks submissions and publishes it."""

import json
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import yaml
from pydantic import BaseModel, ValidationError

from ...benchmarks import hub
from ...reports import pages
from ...util import folders, outputs
from ...util.errors import InputError
from ..board import Board
from .pages import SiteOptions, write_site

WORKFLOW = Path(".github/workflows/leaderboard.yml")
CODEOWNERS = Path(".github/CODEOWNERS")
_CARD, _LISTING, _INDEX = "README.md", "leaderboard.json", "index.html"
_JOB, _SET_UP = "leaderboard", "leaderboard --set-up"
_TOP_FILES = (_INDEX, _LISTING, "submit.html", "scores.csv")
_SUBFOLDERS = ("entries", "sets", "responses")
_SITE_FILE = re.compile(r"(?:(?:entries|sets|responses)/(?:\w+_texts/)?)?\w[\w.-]*\.(?:html|js|csv)")


class _Listing(BaseModel, frozen=True):
    """This is leaderboard.json, which names the files of the last build."""

    format_version: Literal[1]
    files: list[str]
    has_receipts: bool = False  # A site from before receipts has only this list to show which files are ours.


def _listed(output: Path) -> list[str]:
    """Name the files of the last build. If that was from before receipts, they get theirs now."""
    if not (path := output / _LISTING).is_file():
        return []
    try:
        listing = _Listing.model_validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(f"{path} is not a site's list of files. Choose another --output.") from None
    names = list(filter(_SITE_FILE.fullmatch, listing.files))
    if not listing.has_receipts:
        for name in (*names, _LISTING):
            if (output / name).is_file():
                outputs.give_receipt(output / name, _JOB)
        outputs.write_text(path, _listing_text(names), _JOB)
    return names


def _listing_text(files: list[str]) -> str:
    return _Listing(format_version=1, files=files, has_receipts=True).model_dump_json(indent=1)


def require_own_folder(output: Path) -> None:
    """Raise InputError if a build would lose anything."""
    card = output / _CARD
    if card.exists() and not (card.is_file() and b"sdk: static" in card.read_bytes()):
        raise InputError(f"{output} holds other files. Give --output a folder of its own.")
    folders.require_writable(output, [*_TOP_FILES, *_listed(output)], _JOB)


def _space_card(title: str) -> str:
    metadata = {
        "title": title,
        "short_description": "Hard mathematics, every score computed from the responses",
        "colorFrom": "blue",
        "colorTo": "indigo",
        "sdk": "static",
        "app_file": _INDEX,
        "tags": ["leaderboard", "math", "hardmath-lm-eval"],
    }
    return f"---\n{yaml.safe_dump(metadata, sort_keys=False)}---\n\nBuilt by `hardmath leaderboard`.\n"


def build(board: Board, output: Path, options: SiteOptions) -> None:
    """The earlier site stays whole until the new one is. A card that is there already is kept."""
    earlier = _listed(output)
    with folders.staging(output, _JOB) as staged:
        write_site(board, staged, options)
        files = folders.files_in(staged)
        (staged / _LISTING).write_text(_listing_text(files), encoding="utf-8")
    for name in set(earlier).difference(files):
        outputs.remove(output / name, _JOB)
    for name in _SUBFOLDERS:  # A build that was killed may have left pages that no list names.
        folders.prune(output / name, {output / file for file in files}, _JOB)
    if not (output / _CARD).exists():
        outputs.write_text(output / _CARD, _space_card(options.title), _JOB)


def push(output: Path, space: str) -> str:
    """A new Space is private, and one that exists stays as it is. Pages of withdrawn entries are removed."""
    with hub.logged_in(f"upload to the Space {space}") as api:
        address = api.create_repo(space, repo_type="space", space_sdk="static", private=True, exist_ok=True)
        api.upload_folder(
            repo_id=space,
            repo_type="space",
            folder_path=output,
            allow_patterns=[_CARD, *_listed(output)],
            delete_patterns=[f"{name}/*" for name in _SUBFOLDERS],
            commit_message="Rebuild the leaderboard",
        )
    return str(address)


def installed_from() -> str | None:
    """Name the git commit that this package was installed from, as pip takes it."""
    with suppress(PackageNotFoundError, LookupError, ValueError):
        origin = json.loads(distribution("hardmath-lm-eval").read_text("direct_url.json") or "")
        if origin["url"].startswith("https://"):
            return f"{origin['vcs_info']['vcs']}+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return None


def is_plain(folder: Path) -> bool:
    """Tell whether it lies below the present folder, and can stand in a command as it is."""
    return bool(re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", folder.as_posix()))


def fixed_average(source: Path) -> list[str]:
    """Name the sets that were fixed when this folder's board was set up. Its workflow holds them."""
    text = WORKFLOW.read_text(encoding="utf-8", errors="replace") if WORKFLOW.is_file() else ""
    match = re.search(r"hardmath leaderboard (\S+) --output .*\n +--average=([\w,]+)", text, re.DOTALL)
    return match[2].split(",") if match and Path(match[1]).resolve() == source.resolve() else []


def set_up(
    source: Path, space: str, options: SiteOptions, average: Sequence[str], owner: str | None
) -> list[Path]:
    """Write the files of a repository that takes submissions, in the present folder."""
    if not options.repository or not options.package:
        flag = (
            "--package git+https://HOST/OWNER/hardmath-lm-eval@COMMIT"
            if options.repository
            else "--repository URL"
        )
        raise InputError(f"The workflow and the page on submitting need {flag}.")
    if not is_plain(source):
        raise InputError(
            "Run --set-up in the repository's root, with a simple relative DIR such as submissions, not "
            f"{source}."
        )
    owner = (owner or urlsplit(options.repository).path.strip("/").partition("/")[0]).removeprefix("@")
    if not re.fullmatch(r"[\w-]+(/[\w.-]+)?", owner):
        raise InputError("Give --owner the user or team that reviews changes, as my-lab/maintainers.")
    flags = {
        "--title": options.title,
        "--repository": options.repository,
        "--package": options.package,
        "--average": ",".join(average),
        "--push": space,
    }
    words = [f"{flag}={value}" for flag, value in flags.items() if value]
    if not options.responses:
        words.append("--no-responses")
    if any("${{" in word or not word.isprintable() for word in words):
        raise InputError(
            "A workflow cannot hold ${{ or a line break. Take it out of --title and the addresses."
        )
    values = {
        "FOLDER": source.as_posix(),
        "OWNER": f"@{owner}",
        "TASKS": ",".join(average),
        "INSTALL": shlex.quote(f"hardmath-lm-eval @ {options.package}"),
        "EXTRA": shlex.quote(f"hardmath-lm-eval[vllm] @ {options.package}"),
        "FLAGS": " \\\n            ".join(map(shlex.quote, words)),
    }
    templates = {
        WORKFLOW: "workflow.yml",
        CODEOWNERS: "CODEOWNERS",
        source / _CARD: "submissions.md",
        source / ".gitignore": "submissions.gitignore",
    }
    changed = {}
    for path, name in templates.items():
        text = re.sub(r"@([A-Z]+)@", lambda match: values[match[1]], pages.script(f"leaderboard/{name}"))
        if not (path.is_file() and path.read_bytes() == text.encode()):
            if path.exists() and not outputs.is_ours(path, _SET_UP):
                raise InputError(
                    f"{path} exists, and may hold your edits. Delete it to have it written again."
                )
            changed[path] = text
    for path, text in changed.items():
        outputs.write_text(path, text, _SET_UP)
    return list(templates)
