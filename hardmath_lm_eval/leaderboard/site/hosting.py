"""The site's folder as a static Space, and the workflow that checks submissions and publishes it."""

import json
import os
import re
import shlex
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import yaml

from ...benchmarks import hub
from ...reports import pages
from ...util.errors import InputError
from ...util.files import replacing
from ..board import Board
from .pages import SiteOptions, write_site

FORMAT_VERSION = 1
WORKFLOW = Path(".github/workflows/leaderboard.yml")
_CARD, _LISTING, _INDEX = "README.md", "leaderboard.json", "index.html"
_OURS = re.compile(r"(?:(?:entries|sets|responses)/(?:\w+_texts/)?)?\w[\w.-]*\.(?:html|js|csv)")


def _listed(output: Path) -> set[str]:
    """The files that the last build wrote, which alone the next may replace or remove."""
    if not (output / _LISTING).exists():
        return {_INDEX} if (output / _CARD).exists() else set()  # all that the first release wrote
    try:
        return set(filter(_OURS.fullmatch, json.loads((output / _LISTING).read_bytes())["files"]))
    except (ValueError, LookupError, TypeError):
        raise InputError(
            f"{output / _LISTING} is damaged. Delete {output}, or choose another --output."
        ) from None


def require_own_folder(output: Path) -> None:
    card = output / _CARD
    if output.is_file() or (card.exists() and b"sdk: static" not in card.read_bytes()):
        raise InputError(f"{output} holds other files. Give --output a folder of its own.")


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
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output, prefix=".building-") as scratch:
        write_site(board, Path(scratch), options)
        files = {path.relative_to(scratch).as_posix() for path in Path(scratch).rglob("*") if path.is_file()}
        if theirs := sorted(name for name in files - earlier if (output / name).exists()):
            raise InputError(
                f"{output / theirs[0]} is not from an earlier build. Give --output a folder of its own."
            )
        _write_listing(output, files | earlier)  # first, so that a build that is stopped here can be repeated
        for name in files:
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(Path(scratch, name), output / name)
    for name in sorted(earlier - files, key=lambda name: -name.count("/")):
        (output / name).unlink(missing_ok=True)
        with suppress(OSError):
            (output / name).parent.rmdir()
    _write_listing(output, files)
    if not (output / _CARD).exists():
        (output / _CARD).write_text(_space_card(options.title), encoding="utf-8")


def _write_listing(output: Path, files: set[str]) -> None:
    with replacing(output / _LISTING) as scratch:
        scratch.write_text(json.dumps({"format_version": FORMAT_VERSION, "files": sorted(files)}, indent=1))


def push(output: Path, space: str) -> str:
    """A new Space is private, and one that exists stays as it is. Pages of withdrawn entries are removed."""
    with hub.logged_in(f"upload to the Space {space}") as api:
        address = api.create_repo(space, repo_type="space", space_sdk="static", private=True, exist_ok=True)
        api.upload_folder(
            repo_id=space,
            repo_type="space",
            folder_path=output,
            allow_patterns=[_CARD, *_listed(output)],
            delete_patterns=["entries/*", "sets/*", "responses/*"],
            commit_message="Rebuild the leaderboard",
        )
    return str(address)


def installed_from() -> str | None:
    """The git commit that this package was installed from, as pip takes it."""
    with suppress(PackageNotFoundError, LookupError, ValueError):
        origin = json.loads(distribution("hardmath-lm-eval").read_text("direct_url.json") or "")
        if origin["url"].startswith("https://"):
            return f"{origin['vcs_info']['vcs']}+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return None


def is_plain(folder: Path) -> bool:
    """Whether it lies below the present one, and can stand in a command as it is."""
    return bool(re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", folder.as_posix()))


def set_up(source: Path, space: str, options: SiteOptions, average: Sequence[str]) -> list[Path]:
    """Writes the files of a repository that takes submissions, in the present folder."""
    if not options.repository or not options.package:
        flag = (
            "--package git+https://HOST/OWNER/hardmath-lm-eval@COMMIT"
            if options.repository
            else "--repository URL"
        )
        raise InputError(f"The workflow and the page on submitting need {flag}.")
    if not is_plain(source):
        raise InputError(
            f"Run --set-up at the repository's top, with a plain DIR such as submissions, not {source}."
        )
    flags = {
        "--title": options.title,
        "--repository": options.repository,
        "--package": options.package,
        "--average": ",".join(average),
        "--push": space,
    }
    words = [f"{flag}={value}" for flag, value in flags.items() if value] + ["--no-responses"] * (
        not options.responses
    )
    if any("${{" in word or not word.isprintable() for word in words):
        raise InputError(
            "A workflow cannot hold ${{ or a line break. Take it out of --title and the addresses."
        )
    values = {
        "FOLDER": source.as_posix(),
        "INSTALL": shlex.quote(f"hardmath-lm-eval @ {options.package}"),
        "FLAGS": " \\\n            ".join(map(shlex.quote, words)),
    }
    files = {
        path: re.sub(
            r"@(FOLDER|INSTALL|FLAGS)@", lambda found: values[found[1]], pages.script(f"leaderboard/{name}")
        )
        for path, name in ((WORKFLOW, "workflow.yml"), (source / _CARD, "submissions.md"))
    }
    for path, text in files.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise InputError(f"{path} exists, and may hold your edits. Delete it to have it written again.")
    for path, text in files.items():
        with replacing(path) as scratch:
            scratch.write_bytes(text.encode())
    return list(files)
