"""What the page's browser of responses reads: an index of every verdict, and the texts in packed chunks."""

import base64
import hashlib
import json
import re
import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import Any

from ..importers.flips import flip
from ..runs.attempts import Attempt, grouped, part_of
from ..runs.run import Run
from ..util import folders
from ..util.files import printable
from ..util.parallel import batches, usable_cores

JOB = "report"
MARKS = ("right", "partial", "wrong", "undecided", "no_answer", "cut_off", "failed", "gained", "lost")
MOST_INLINE = 20_000_000  # bytes of packed text; a larger page is slow to open and too large to send
_BITS = {None: 0} | {mark: 1 << place for place, mark in enumerate(MARKS)}
_CHUNK = 1000  # responses, or fewer where they come to a megabyte
_NO_TAGS = ("model", "task", "finish_reason", "parameters", "format_version")  # shown elsewhere, or of no use
_LONGEST_TAG = 80  # a longer cell, such as a worked solution, is no tag
Writer = Callable[[Path], AbstractContextManager[Path]]  # gives a scratch file that becomes the path


def packed(content: bytes) -> str:
    """In zlib's format, which browsers unpack."""
    return base64.b64encode(zlib.compress(content, zlib.Z_BEST_SPEED)).decode()


def _packed_texts(texts: list[tuple[str, str]]) -> str:
    """Traces and replies in turn, parted by NUL, which is far quicker than JSON to write and to search."""
    joined = "\0".join([part.replace("\0", "\N{SYMBOL FOR NULL}") for pair in texts for part in pair])
    return packed(joined.encode(errors="replace"))


def _chunks(run: Run) -> Iterator[tuple[int, str]]:
    """How many responses each holds, and their texts. They are packed beside the reading, on other cores."""
    texts = (response.trace_and_reply for response in run.responses())
    waiting: deque[tuple[int, Future[str]]] = deque()
    with ThreadPoolExecutor(workers := min(usable_cores(), 4)) as pool:
        for batch in batches(texts, _CHUNK, lambda pair: len(pair[0]) + len(pair[1])):
            waiting.append((len(batch), pool.submit(_packed_texts, batch)))
            if len(waiting) > 2 * workers:
                size, oldest = waiting.popleft()
                yield size, oldest.result()
        yield from ((size, chunk.result()) for size, chunk in waiting)


class Texts:
    """The responses' chunks: in the page while they are small, or else all in a folder beside it.

    A chunk is named by its content, so a page can never show the texts of another report.
    """

    def __init__(self, page: Path, most_inline: float, writer: Writer) -> None:
        self.folder = page.with_name(f"{page.stem}_texts")
        self.inline: dict[str, str] = {}
        self.files: set[str] = set()
        self._room, self._writer = most_inline, writer

    def add(self, run: Run) -> list[tuple[str, int]]:
        """The names and sizes of the run's chunks."""
        chunks = []
        for size, chunk in _chunks(run):
            name = hashlib.sha256(chunk.encode()).hexdigest()[:20]
            chunks.append((name, size))
            self.inline[name] = chunk
            self._room -= len(chunk)
            while self._room < 0 and self.inline:
                self._write(*self.inline.popitem())
        return chunks

    def _write(self, name: str, chunk: str) -> None:
        # A script, since that is the one kind of file that a page opened from disk may read.
        path, script = self.folder / f"{name}.js", f'receiveChunk("{name}", "{chunk}");\n'.encode()
        if not (path.is_file() and path.read_bytes() == script):
            with self._writer(path) as scratch:
                scratch.write_bytes(script)
        self.files.add(path.name)

    def remove_stale(self) -> None:
        """Delete the chunks of the page that this one replaces, and nothing else."""
        folders.prune(self.folder, {self.folder / name for name in self.files}, JOB)


def _marks(attempt: Attempt) -> int:
    ending = "cut_off" if attempt.cut_off else "failed" if attempt.failed else None
    return _BITS[attempt.verdict.status] | _BITS[ending] | _BITS[flip(attempt)]


def tag_label(name: str, value: object) -> str:
    return f"{name.lower()}: {value}"


def _labels(tags: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(
        tag_label(name, value)
        for name, value in tags.items()
        if value is not None and 0 < len(str(value)) <= _LONGEST_TAG and name.lower() not in _NO_TAGS
    )


def _filtering_tags(tag_sets: Iterable[tuple[str, ...]], names: Iterable[str]) -> list[str]:
    starts = tuple(tag_label(name, "") for name in names)
    chosen = {tag for labels in tag_sets for tag in labels if tag.startswith(starts)}
    return sorted(chosen, key=lambda tag: re.sub(r"\d+", lambda digits: digits[0].zfill(20), tag))


class _Index:
    """What repeats stands once, under a number: a problem, an answer, a reason, a set of tags."""

    def __init__(self) -> None:
        self.problems: list[dict[str, Any]] = []
        self.words: defaultdict[str | None, int] = defaultdict(count().__next__)
        self.tag_sets: defaultdict[tuple[str, ...], int] = defaultdict(count().__next__)
        self._numbers: dict[tuple[str, str, object], int] = {}

    def _problem(self, samples: Sequence[Attempt]) -> int:
        first, item = samples[0], samples[0].item
        identity = first.key, item.text, None if item.family else item.truth
        if (number := self._numbers.setdefault(identity, len(self.problems))) == len(self.problems):
            part = part_of(first) or ""
            self.problems.append({"id": first.label, "part": part, "text": item.text, "truth": item.truth})
            if item.is_twin:
                self.problems[-1]["isTwin"] = True
        problem = self.problems[number]
        if others := {attempt.item.id for attempt in samples} - {
            problem["id"],
            "",
        }:  # a file may number its rows
            problem["otherIds"] = sorted(others.union(problem.get("otherIds", ())))
        return number

    def of(self, run: Run) -> dict[str, Any]:
        """Its columns are in the order of its attempts. An entry says which are one problem's samples."""
        places = {id(attempt): place for place, attempt in enumerate(run.attempts)}
        items = {id(attempt.item): attempt.item for attempt in run.attempts}
        tag_sets = {number: self.tag_sets[_labels(item.tags)] for number, item in items.items()}
        return {
            "name": printable(run.name),
            "entries": [
                [self._problem(samples), name, samples[0].task, [places[id(attempt)] for attempt in samples]]
                for name, attempts in run.sets.items()
                for samples in grouped(attempts, attrgetter("task", "key")).values()
            ],
            "marks": list(map(_marks, run.attempts)),
            "scores": [round(attempt.verdict.score, 3) for attempt in run.attempts],
            "answers": [self.words[attempt.verdict.answer] for attempt in run.attempts],
            "reasons": [self.words[attempt.verdict.reason] for attempt in run.attempts],
            "tokens": [attempt.completion_tokens for attempt in run.attempts],
            "tagSets": [tag_sets[id(attempt.item)] for attempt in run.attempts],
            "knowsEndings": any(attempt.finish_reason for attempt in run.attempts),
        }


def index(runs: Sequence[Run], tags: Sequence[str], texts: Texts) -> str:
    """Packed. `tags` are those that the list can be filtered by."""
    shared = _Index()
    data = {
        "runs": [shared.of(run) | {"chunks": texts.add(run)} for run in runs],
        "marks": MARKS,
        "problems": shared.problems,
        "words": list(shared.words),
        "tagSets": list(shared.tag_sets),
        "tags": _filtering_tags(shared.tag_sets, tags),
        "folder": texts.folder.name if texts.files else None,
    }
    return packed(json.dumps(data, separators=(",", ":")).encode())
