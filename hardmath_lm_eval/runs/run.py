"""A model's attempts, with the settings that they were made under."""

import datetime
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..benchmarks import catalogue
from ..benchmarks.sources import text_digest
from ..util.statistics import Estimate
from .attempts import Attempt, Response, RuledBy, by_task, grouped
from .lengths import cost_of
from .scores import every_measure, measure

if TYPE_CHECKING:
    from pandas import DataFrame


def _table_row(attempt: Attempt) -> dict[str, Any]:
    ours = {
        "task": attempt.task,
        "id": attempt.label,
        "sample": attempt.sample,
        "problem": attempt.item.text,
        "gold": None if attempt.item.gold is None else str(attempt.item.gold),
        **attempt.verdict.as_dict(),
        "finish_reason": attempt.finish_reason,
        "prompt_tokens": attempt.prompt_tokens,
        "completion_tokens": attempt.completion_tokens,
        "ruled_by": attempt.ruled_by,
        "cost": attempt.cost,
        **attempt.extras,
    }
    return ours | {name: value for name, value in attempt.item.tags.items() if name not in ours}


PARTIAL = "This run is partial: it covers only some problems of its tasks."  # among its notes


@dataclass(frozen=True)
class Run:
    name: str
    source: Path
    attempts: list[Attempt] = field(repr=False)
    texts: Callable[[], Iterable[str]] = field(repr=False)  # reads the responses, in the attempts' order
    settings: dict[str, Any] = field(default_factory=dict)
    task_versions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    finished: bool = True
    search: dict[str, Any] | None = None  # then the attempts are those that confirmed its findings
    secrets: list[str] = field(default_factory=list, repr=False)  # found in its settings
    date: datetime.date | None = None  # when it was made
    left_out: dict[str, list[str]] = field(default_factory=dict)  # by task, each row's place and fault
    whole_sizes: dict[str, int] = field(default_factory=dict)  # of the tasks that were run only in part

    @property
    def omissions(self) -> list[str]:
        """For each task that has rows in no score, how many they are, and why."""
        sentences = []
        for task, faults in self.left_out.items():
            rows = f"{len(faults):,} rows of {task} are" if faults[1:] else f"1 row of {task} is"
            shown = [fault[:150] for fault in faults[:3]] + (["and others"] if faults[3:] else [])
            sentences.append(f"{rows} left out ({'; '.join(shown)}).")
        return sentences

    def responses(self) -> Iterator[Response]:
        return (Response(*pair) for pair in zip(self.attempts, self.texts(), strict=True))

    def to_pandas(self, responses: bool = True) -> "DataFrame":
        """A row for each attempt, with its problem's tags. Without `responses` their texts are not read."""
        from pandas import DataFrame

        table = DataFrame(map(_table_row, self.attempts))
        return table.assign(response=list(self.texts())) if responses else table

    def only(self, keep: Iterable[bool]) -> "Run":
        """`keep` says for each attempt whether it stays."""
        kept = list(keep)
        return replace(
            self, attempts=list(compress(self.attempts, kept)), texts=lambda: compress(self.texts(), kept)
        )

    @cached_property
    def has_failures(self) -> bool:
        return any(attempt.failed for attempt in self.attempts)

    @cached_property
    def ruled(self) -> Counter[RuledBy]:
        """How many verdicts are not by the rules alone."""
        return Counter(attempt.ruled_by for attempt in self.attempts if attempt.ruled_by)

    @cached_property
    def cost(self) -> float | None:
        """In dollars."""
        return cost_of(self.attempts)

    @cached_property
    def sets(self) -> dict[str, list[Attempt]]:
        """By benchmark, and then by the name of any other task. No set has a problem from two tasks."""
        askers = Counter(key for key, _ in {(attempt.key, attempt.task) for attempt in self.attempts})
        repeating = {attempt.task for attempt in self.attempts if askers[attempt.key] > 1}

        def set_of(attempt: Attempt) -> str | None:
            if (known := attempt.benchmark) and (
                attempt.task in known.tasks or attempt.task not in repeating
            ):
                return known.name
            return attempt.task

        sets = grouped(self.attempts, set_of)
        return {name: sets[name] for name in (*catalogue.BENCHMARKS, *sets) if name in sets}

    @cached_property
    def tasks(self) -> dict[str, list[Attempt]]:
        """By task, and before its tasks each benchmark that the run has whole."""
        tasks = {}
        for name, attempts in self.sets.items():
            parts, known = by_task(attempts), catalogue.BENCHMARKS.get(name)
            if not known or not parts.keys() <= known.tasks.keys():  # a file need not name our tasks
                tasks[name] = attempts
            else:
                tasks |= ({name: attempts} if parts.keys() == known.tasks.keys() else {}) | parts
        return tasks

    @cached_property
    def measures(self) -> dict[str, dict[str, Estimate]]:
        """By task, and then by metric."""
        return {task: every_measure(attempts) for task, attempts in self.tasks.items()}

    @cached_property
    def scores(self) -> dict[str, Estimate]:
        """For each benchmark and each task."""
        return {name: measure(attempts) for name, attempts in (self.sets | by_task(self.attempts)).items()}


def identity(attempt: Attempt) -> tuple[str, str]:
    """What names a problem, and what tells it from another of that name.

    Our ids are stable. Other problems are known by their text, or else by their id. Where that stands twice,
    a task's are told apart by their ids, and a file's by their golds.
    """
    if attempt.benchmark:
        return attempt.label, ""
    item = attempt.item
    name = text_digest(item.text) if item.text else attempt.label
    return name, item.id if attempt.task and item.text else str(item.gold)


class Numberings:
    """Ids beside no text often count from 0 in each file. Files share problems only if all golds agree."""

    def __init__(self) -> None:
        self._golds: dict[str, dict[str, str]] = defaultdict(dict)

    def add(self, attempt: Attempt) -> None:
        if attempt.item.id and not attempt.item.text and not attempt.verdict.fault:
            self._golds[attempt.source].setdefault(attempt.item.id, str(attempt.item.gold))

    def scopes(self) -> dict[str, str]:
        """For each file, the first file of its numbering. It is empty if all have one numbering."""
        known: dict[str, dict[str, str]] = {}
        scopes = {}
        for source, golds in self._golds.items():
            agreeing = (
                first
                for first, theirs in known.items()
                if all(theirs.get(row_id, gold) == gold for row_id, gold in golds.items())
            )
            scopes[source] = next(agreeing, source)
            known.setdefault(scopes[source], {}).update(golds)
        folder = os.path.commonprefix([os.path.dirname(source) + os.sep for source in known])
        return {source: first.removeprefix(folder) for source, first in scopes.items() if len(known) > 1}


def keyed(attempts: Iterable[Attempt]) -> list[Attempt]:
    """Ready for a run: each with its task, and with a key that finds its problem in other runs."""
    attempts, numberings = list(attempts), Numberings()
    for attempt in attempts:
        numberings.add(attempt)
    scopes = numberings.scopes()
    first_marks: dict[tuple[str | None, str], str] = {}
    for number, attempt in enumerate(attempts):  # In place, since a long run has no room for a copy.
        key, mark = identity(attempt)
        if attempt.source in scopes and not attempt.item.text:
            key = f"{scopes[attempt.source]}/{key}"
        if first_marks.setdefault((attempt.task, key), mark) != mark:
            key += f"/{mark}"
        attempts[number] = replace(attempt, key=sys.intern(key), task=task_of(attempt))
    return attempts


def task_of(attempt: Attempt) -> str:
    return attempt.task or str(attempt.item.tags.get("task") or "responses")
