"""Copies of test problems in a training file."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..benchmarks import catalogue
from ..benchmarks.benchmark import item_of
from ..benchmarks.hardmath import FRESH
from ..benchmarks.own import Origin, is_source, read_problems
from ..families import FAMILIES, Problem, read_unsolved
from ..families.generation import split_of
from ..families.grading import MAX_QUESTION
from ..grading import Item
from ..models.options import unknown
from ..search.stories import DEFAULT_TASK, STORIES_TASK, story_rows
from ..util.errors import InputError
from ..util.tables.columns import USUAL_NAMES, column_key
from ..util.tables.literals import NESTED, parsed
from ..util.tables.reading import Record, read_rows
from .passages import Passages

KINDS = EXACT, SAME_PARAMETERS, NEAR, TEST_SPLIT = "exact", "same parameters", "near", "test split"
_REPLIES = {column_key(name) for role in ("response", "gold", "reasoning") for name in USUAL_NAMES[role]}
_HEADINGS = {column_key(name) for names in USUAL_NAMES.values() for name in names} | {"text", "messages"}
_ESCAPE = re.compile(r"\\([\\'nt])")
_NEXT_QUESTION = re.compile(r"\n(?=(?:Question|Problem):)")


class Copy(NamedTuple):
    kind: str
    task: str
    id: str  # of the test problem
    share: float | None = None  # of its phrases, in a near copy


def _items(task: str, encoding: str | None) -> list[Item]:
    if task == STORIES_TASK:
        return list(map(item_of, story_rows(*DEFAULT_TASK)))
    if benchmark := catalogue.named(task):
        return list(map(item_of, catalogue.rows_of(benchmark, benchmark.tasks.get(task))))
    if not is_source(task):
        raise unknown("task", task, [*catalogue.BENCHMARKS, *catalogue.TASKS, STORIES_TASK])
    return read_problems(Origin(task, encoding=encoding)).items


def _texts(cell: Any, is_reply: bool = False) -> Iterator[tuple[str, bool]]:
    """Every text, however deep it lies, and whether it is part of an answer."""
    if isinstance(cell, str) and NESTED.match(cell):  # as a CSV holds a chat
        cell = parsed(cell)
        if isinstance(cell, str):  # NumPy's print of a chat is no literal, but its escapes would hide a copy
            cell = _ESCAPE.sub(lambda escape: " " if escape[1] in "nt" else escape[1], cell)
    if isinstance(cell, str):
        yield cell, is_reply
    elif isinstance(cell, Mapping):
        is_reply = is_reply or cell.get("role", cell.get("from")) in ("assistant", "gpt")
        for name, inner in cell.items():
            yield from _texts(inner, is_reply or column_key(name) in _REPLIES)
    elif isinstance(cell, list | tuple):
        for inner in cell:
            yield from _texts(inner, is_reply)


def _questions(text: str) -> Iterator[Problem[Any]]:
    """A prompt may hold several. Each stands at the start of its part, before any long answer."""
    for part in _NEXT_QUESTION.split(text):
        start = part[: MAX_QUESTION // 2]
        if any(kind.cue in start for kind in FAMILIES.values()) and (problem := read_unsolved(start)):
            yield problem


class KnownProblems:
    """The test problems of some tasks, or of all, ready to be looked for."""

    def __init__(
        self, tasks: Sequence[str] | None = None, encoding_of: Callable[[Path], str | None] = lambda _: None
    ) -> None:
        tasks = tasks or (*catalogue.BENCHMARKS, STORIES_TASK)
        self.items = {task: _items(task, encoding_of(Path(task))) for task in tasks}
        self._known = [(task, item) for task, items in self.items.items() for item in items]
        self._passages = Passages([item.text for _, item in self._known])
        self._by_parameters: dict[str, list[tuple[str, Item]]] = defaultdict(list)
        for task, item in self._known:
            if item.family and (problem := read_unsolved(item.text)):
                self._by_parameters[problem.digest].append((task, item))
        self._fresh = {
            item.family: task for task, item in self._known if catalogue.named(task) is FRESH
        }  # another seed may draw any problem of the test split

    def _by_wording(self, text: str) -> Iterator[Copy]:
        for passage in self._passages.within(text):
            task, item = self._known[passage.place]
            if passage.is_exact:
                yield Copy(EXACT, task, item.id)
            elif not item.family and task != STORIES_TASK:  # generated problems all resemble each other
                yield Copy(NEAR, task, item.id, round(passage.share, 2))

    def _by_mathematics(self, text: str) -> Iterator[Copy]:
        for problem in _questions(text):
            yield from (
                Copy(SAME_PARAMETERS, task, item.id)
                for task, item in self._by_parameters.get(problem.digest, ())
            )
            if problem.family in self._fresh and split_of(problem) == "test":
                yield Copy(
                    TEST_SPLIT, self._fresh[problem.family], f"fresh/{problem.family}/{problem.digest}"
                )

    def copies_in(self, row: Mapping[str, Any]) -> list[Copy]:
        """Each test problem once, by the closest kind of copy. A reply may restate a formula of its own."""
        texts = list(_texts(row))
        copies = list(self._by_wording("\nand\n".join(dict.fromkeys(text for text, _ in texts))))
        copies += [copy for text, is_reply in texts if not is_reply for copy in self._by_mathematics(text)]
        closest: dict[tuple[str, str], Copy] = {}
        for copy in sorted(copies, key=lambda copy: KINDS.index(copy.kind)):
            closest.setdefault((copy.task, copy.id), copy)
        return list(closest.values())


def training_rows(path: Path, encoding: str | None = None) -> Iterator[Record]:
    """Raises InputError for a file in which no copy could be found, so that it cannot pass for clean."""
    has_text = False
    for number, record in enumerate(
        read_rows(path, lambda cells: sum(column_key(cell) in _HEADINGS for cell in cells), encoding=encoding)
    ):
        if not number and (sentences := [name for name in record.fields if len(str(name).split()) > 6]):
            raise InputError(
                f"{path}: {sentences[0][:40]!r} is read as a column's name. Give a table with a header, or "
                "JSON lines."
            )
        has_text = has_text or any(len(text.split()) > 1 for text, _ in _texts(record.fields))
        yield record
    if not has_text:
        raise InputError(f"{path} has no text to check. Give the problems as text, not as token ids.")
