"""A leaderboard's figures. Only entries on the same problems are ranked together."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from ..benchmarks import catalogue
from ..benchmarks.benchmark import Benchmark
from ..runs import lengths
from ..runs.attempts import Attempt, by_task
from ..runs.scores import TWIN_ACC, Shares, counted, fewest_samples, guessing_floor, problem_values
from ..util import statistics as stats
from ..util.errors import InputError
from ..util.statistics import Estimate
from .entries import Admission, Entry


class Rank(NamedTuple):
    number: int  # 1 plus the entries that are better by more than chance
    is_shared: bool
    last: int | None = None  # where more entries stand above it than its number suggests

    def __str__(self) -> str:
        if self.last:
            return f"{self.number}–{self.last}"
        return f"{self.number}=" if self.is_shared else str(self.number)


class Standing(NamedTuple):
    rank: Rank
    score: Estimate
    tokens: int | None  # a response, as submitted
    rise: float  # how far the score would rise if the undecided answers were right
    cost: float | None  # in dollars for 1,000 responses, by the submitted price and tokens


class Problems(NamedTuple):
    """A benchmark or one of its tasks, with all that sets it apart from today's."""

    name: str
    lacking: tuple[str, ...] = ()  # tasks that the benchmark has gained since
    versions: tuple[tuple[str, int], ...] = ()  # of the tasks with earlier problems

    @property
    def caveat(self) -> str:
        parts = [f"without {', '.join(self.lacking)}"] if self.lacking else []
        for version in sorted({version for _, version in self.versions}):
            tasks = [task.removeprefix(f"{self.name}_") for task, its in self.versions if its == version]
            is_whole = tasks == [self.name]
            parts.append(
                f"version {version}" if is_whole else f"with version {version} of {', '.join(tasks)}"
            )
        return ", ".join(parts)


@dataclass(frozen=True, eq=False)
class Contest:
    """The entries that answered one set of problems."""

    problems: Problems
    standings: dict[Entry, Standing]  # the best first
    values: dict[Entry, dict[str, float]]  # each problem's score
    shares: dict[Entry, Shares]
    floor: float | None

    @property
    def name(self) -> str:
        return self.problems.name

    @property
    def benchmark(self) -> Benchmark:
        return catalogue.BENCHMARKS.get(self.name) or catalogue.TASKS[self.name]

    @property
    def part(self) -> str | None:
        return self.benchmark.tasks.get(self.name)

    @property
    def size(self) -> int:
        return len(next(iter(self.values.values())))

    @property
    def has_twins(self) -> bool:
        return bool(next(iter(self.shares.values())).count(TWIN_ACC))

    @property
    def about(self) -> str:
        benchmark = self.benchmark
        return benchmark.about_parts.get(self.part or "") or benchmark.about or benchmark.repository.title

    def attempts(self, entry: Entry) -> list[Attempt]:
        return _scored(entry, self.name)

    def samples(self, entry: Entry) -> int:
        return fewest_samples(self.attempts(entry))

    def by_ease(self) -> dict[str, float]:
        """Return each problem's mean over the entries, the highest first."""
        rows = list(self.values.values())
        means = {key: fmean(row[key] for row in rows) for key in rows[0]}
        return dict(sorted(means.items(), key=lambda pair: -pair[1]))


class Board(NamedTuple):
    admission: Admission
    contests: list[Contest]  # in the catalogue's order, a benchmark before its tasks
    headline: list[Contest]  # the overview's columns, the averaged ones first
    average: list[str]  # the sets that an overall rank takes
    averaged: list[Contest]  # those of them that have entries
    overall: dict[Entry, Standing]  # of the entries that have all the averaged sets, the best first


def _scored(entry: Entry, name: str) -> list[Attempt]:
    """Every figure in an entry's row is of these attempts. The twins of deep problems are not among them."""
    return counted(entry.bundle.entries[name])


def _tasks(name: str) -> list[str]:
    return list(catalogue.BENCHMARKS[name].tasks) if name in catalogue.BENCHMARKS else [name]


def _ranks(values: Mapping[Entry, Sequence[float]], contests: Sequence[str]) -> dict[Entry, Rank]:
    """Entries that hold the same responses are one rival to the others."""
    tasks = [task for name in contests for task in _tasks(name)]
    marks: dict[Entry, Hashable] = {entry: tuple(map(entry.digests.get, tasks)) for entry in values}
    rivals = {marks[entry]: own for entry, own in values.items()}
    numbers = dict(zip(rivals, stats.ranks(list(rivals.values())), strict=True))
    counts = Counter(numbers[mark] for mark in marks.values())
    ordered = sorted(numbers.values())

    def rank(number: int) -> Rank:
        is_misread = ordered.index(number) + 1 > number
        return Rank(number, counts[number] > 1, bisect_right(ordered, number) if is_misread else None)

    return {entry: rank(numbers[mark]) for entry, mark in marks.items()}


def _best_first(standings: dict[Entry, Standing]) -> dict[Entry, Standing]:
    return dict(sorted(standings.items(), key=lambda pair: (-round(pair[1].score.value, 12), pair[0].label)))


def _problems(name: str, entry: Entry) -> Problems:
    whole = set(_tasks(name))
    old = sorted((task, version) for task, version in entry.bundle.old_problems.items() if task in whole)
    return Problems(name, tuple(sorted(whole - by_task(entry.bundle.entries[name]).keys())), tuple(old))


def _contest(problems: Problems, entries: Sequence[Entry]) -> Contest:
    attempts = {entry: _scored(entry, problems.name) for entry in entries}
    values = {entry: dict(sorted(problem_values(own).items())) for entry, own in attempts.items()}
    scores = {entry: list(own.values()) for entry, own in values.items()}
    ranks = _ranks(scores, [problems.name])
    shares = {entry: Shares(entry.bundle.entries[problems.name]) for entry in entries}
    standings = {
        entry: Standing(
            ranks[entry],
            stats.mean_interval(scores[entry]),
            lengths.lengths(own).mean if lengths.are_counted(own) else None,
            shares[entry]["undecided"] or 0.0,
            None if (cost := lengths.cost_of(own)) is None else 1000 * cost / len(own),
        )
        for entry, own in attempts.items()
    }
    first = attempts[entries[0]]
    usual = {f"fresh_{name}": value for name, value in catalogue.TASKS[str(first[0].task)].settings.items()}
    floor = None if problems.versions else guessing_floor(first, usual)
    return Contest(problems, _best_first(standings), values, shares, floor)


def _contests(entries: Sequence[Entry]) -> list[Contest]:
    names = dict.fromkeys(
        name for benchmark in catalogue.BENCHMARKS.values() for name in (benchmark.name, *benchmark.tasks)
    )
    contests = []
    for name in names:
        alike: dict[Problems, list[Entry]] = {}
        for entry in entries:
            if name in entry.bundle.entries:
                alike.setdefault(_problems(name, entry), []).append(entry)
        contests += [_contest(problems, alike[problems]) for problems in sorted(alike)]
    return contests


def _headline(contests: Sequence[Contest]) -> list[Contest]:
    """Take each benchmark in its latest form that was entered, or its tasks if nobody has it whole."""
    wholes = {contest.name for contest in contests if not contest.part}
    by_name: dict[str, Contest] = {}
    for contest in contests:
        if not contest.part or contest.benchmark.name not in wholes:
            by_name.setdefault(contest.name, contest)
    return list(by_name.values())


def _commonest(headline: Sequence[Contest], entries: Sequence[Entry]) -> list[Contest]:
    """Take the most entered set, and each next while more than half of the entries still have them all."""
    chosen: list[Contest] = []
    complete = set(entries)
    for contest in sorted(headline, key=lambda contest: -len(contest.standings)):
        if not chosen or 2 * len(complete & contest.standings.keys()) > len(entries):
            chosen.append(contest)
            complete &= contest.standings.keys()
    return [contest for contest in headline if contest in chosen]


def _mean_if_known(figures: Sequence[float | None]) -> float | None:
    return None if None in figures else fmean(figure or 0 for figure in figures)


def _overall(averaged: Sequence[Contest], entries: Sequence[Entry]) -> dict[Entry, Standing]:
    complete = [entry for entry in entries if all(entry in contest.standings for contest in averaged)]
    # Weighted so that each set counts alike in the paired test, as it does in the average.
    weighted = {
        entry: [value / contest.size for contest in averaged for value in contest.values[entry].values()]
        for entry in complete
    }
    standings = {}
    for entry, rank in _ranks(weighted, [contest.name for contest in averaged]).items():
        own = [contest.standings[entry] for contest in averaged]
        tokens = _mean_if_known([standing.tokens for standing in own])
        standings[entry] = Standing(
            rank,
            stats.mean_of([standing.score for standing in own]),
            None if tokens is None else round(tokens),
            fmean(standing.rise for standing in own),
            _mean_if_known([standing.cost for standing in own]),
        )
    return _best_first(standings)


def require_sets(names: Sequence[str]) -> None:
    for name in names:
        if not (benchmark := catalogue.named(name)):
            raise InputError(
                f"There is no set {name!r} to average. Choose from: {', '.join(catalogue.BENCHMARKS)}."
            )
        if benchmark.name != name and benchmark.name in names:
            raise InputError(
                f"{name} is part of {benchmark.name}, and would count twice. Drop one from --average."
            )


def board_of(admission: Admission, average: Sequence[str] = ()) -> Board:
    """`average` names the sets of the overall rank. Without it, they are those that most entries have."""
    contests = _contests(admission.entries)
    headline = _headline(contests)
    named = [contest for contest in contests if contest.name in average and not contest.problems.caveat]
    averaged = named if average else _commonest(headline, admission.entries)
    is_entered = bool(averaged) and {contest.name for contest in averaged} >= set(average)
    overall = _overall(averaged, admission.entries) if is_entered else {}
    columns = list(dict.fromkeys([*averaged, *headline]))
    return Board(
        admission,
        contests,
        columns,
        list(average or (contest.name for contest in averaged)),
        averaged,
        overall,
    )
