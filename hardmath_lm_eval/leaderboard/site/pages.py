"""The pages of a leaderboard: an overview, one for each entry and each set, and the responses behind them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from ...benchmarks import catalogue
from ...benchmarks.benchmark import Benchmark
from ...benchmarks.hardmath import FRESH
from ...reports import formats, pages
from ...reports.cards import file_name
from ...reports.page_links import address
from ...reports.summary import MEANINGS
from ...reports.tables import Dollars, percent, rise_text
from ...version import __version__
from ..board import Board, Contest
from ..bundles import grader_versions, run_on
from ..entries import Entry
from . import plots, words

TITLE = "Leaderboard of hard mathematics"
_OLD = " (some problems of an earlier version)"
_MOST_INLINE = 3_000_000  # so that no page reaches the 10 MB from which the Hub stores a file elsewhere
Named = TypeVar("Named")


@dataclass(frozen=True)
class SiteOptions:
    title: str = TITLE
    repository: str | None = None  # the web address where submissions are proposed
    folder: str = "submissions"  # where they go in it
    package: str | None = None  # as pip installs it
    responses: bool = True
    is_uploaded: bool = False

    def shows(self, benchmark: Benchmark) -> bool:
        """A private Space counts as public, since it keeps its history when it is opened."""
        return self.responses and (benchmark.repository.is_unrestricted or not self.is_uploaded)


def _file_names(names: Mapping[Named, str]) -> dict[Named, str]:
    """The names are distinct even where a disk ignores case."""
    stems: dict[Named, str] = {}
    for key, name in names.items():
        stem = file_name(name).lower()
        tries = (f"{stem}-{number}" if number > 1 else stem for number in range(1, len(names) + 1))
        stems[key] = next(free for free in tries if free not in stems.values())
    return stems


class Addresses:
    """These are the addresses as seen from a page that lies at `root` from the overview."""

    def __init__(self, board: Board, options: SiteOptions, root: str = "") -> None:
        self.root, self._options = root, options
        self._entries = _file_names({entry: entry.place for entry in board.admission.entries})
        self._contests = _file_names(
            {contest: f"{contest.name} {contest.problems.caveat}" for contest in board.contests}
        )

    def entry(self, entry: Entry) -> str:
        return f"{self.root}entries/{self._entries[entry]}.html"

    def contest(self, contest: Contest) -> str:
        return f"{self.root}sets/{self._contests[contest]}.html"

    def browser(self, contest: Contest) -> str | None:
        benchmark = contest.benchmark
        return f"{self.root}responses/{benchmark.name}.html" if self._options.shows(benchmark) else None

    def responses(
        self, contest: Contest, entry: Entry, verdict: str = "", of_twins: bool = False
    ) -> str | None:
        twins = ("only" if of_twins else "none") if contest.has_twins else ""
        state = address(view="responses", run=entry.label, task=contest.name, verdict=verdict, twins=twins)
        return (page := self.browser(contest)) and page + state


def _write_responses(board: Board, folder: Path, options: SiteOptions) -> None:
    """Write the report's page for each benchmark, so that a problem shows all entries side by side."""
    for benchmark in filter(options.shows, catalogue.BENCHMARKS.values()):
        own = [contest for contest in board.contests if contest.benchmark is benchmark]
        entries = dict.fromkeys(entry for contest in own for entry in contest.standings)
        runs = [replace(run_on(entry.bundle, benchmark.tasks), name=entry.label) for entry in entries]
        if runs:
            pages.write_report(
                runs,
                folder / "responses" / f"{benchmark.name}.html",
                most_inline=_MOST_INLINE,
                leaderboard="../index.html",
            )


def _ordered(board: Board) -> list[Entry]:
    """Entries with an overall rank come first, and then the others by how many sets they have."""
    sets = {
        entry: sum(entry in contest.standings for contest in board.headline)
        for entry in board.admission.entries
    }
    return list(dict.fromkeys([*board.overall, *sorted(sets, key=lambda entry: (-sets[entry], entry.label))]))


def _problem_labels(contest: Contest, keys: Iterable[str]) -> list[str]:
    labels = {attempt.key: attempt.label for attempt in contest.attempts(next(iter(contest.standings)))}
    return [labels[key] for key in keys]


def average_or_default(board: Board) -> list[str]:
    return board.average or [FRESH.name]


def omissions(board: Board, options: SiteOptions) -> Iterator[str]:
    """Say what the site lacks, and why."""
    if not options.repository:
        yield "The site has no Submit page, since bundles have nowhere to go. Give --repository URL for one."
    elif not options.package:
        yield "The Submit page installs from a clone. Give --package URL, so that visitors need none."
    closed = [contest.benchmark.name for contest in board.contests if not options.shows(contest.benchmark)]
    if closed and options.responses:
        names = ", ".join(dict.fromkeys(closed))
        yield f"The problems and responses of {names} are left out, since their text is not free to publish."


def write_site(board: Board, folder: Path, options: SiteOptions) -> None:
    entries = _ordered(board)
    shared: dict[str, Any] = {
        "board": board,
        "entries": entries,
        "options": options,
        "words": words,
        "plots": plots,
        "percent": percent,
        "rise_text": rise_text,
        "dollars": Dollars,
        "has_costs": any("price" in entry.bundle.run.settings for entry in entries),
        "meanings": MEANINGS,
        "version": __version__,
        "built": datetime.now(UTC).date(),
    }
    at_top, below = Addresses(board, options), Addresses(board, options, "../")

    def write(path: str, template: str, **values: Any) -> None:
        scripts = [pages.script("sorting.js"), pages.script("leaderboard/board.js")]
        to = below if "/" in path else at_top
        pages.write_page(folder / path, f"leaderboard/{template}.html", scripts, to=to, **shared, **values)

    write("index.html", "overview", benchmarks=list(catalogue.BENCHMARKS.values()))
    if options.repository:
        write("submit.html", "submit", wanted=average_or_default(board))
    for entry in entries:
        write(at_top.entry(entry), "entry", entry=entry, graders=grader_versions(entry.bundle.run))
    for contest in board.contests:
        ease = contest.by_ease()
        write(
            at_top.contest(contest), "set", contest=contest, ease=ease, labels=_problem_labels(contest, ease)
        )
    runs = [
        replace(entry.bundle.run, name=entry.label + _OLD if entry.bundle.old_problems else entry.label)
        for entry in entries
    ]
    (folder / "scores.csv").write_text(formats.long_csv(runs), encoding="utf-8", newline="")
    _write_responses(board, folder, options)
