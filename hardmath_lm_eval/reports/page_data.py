"""What the page's browser of responses reads: an index of every verdict, and the texts in packed chunks."""

import base64
import hashlib
import json
import re
import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import Any

from ..importers.flips import flip
from ..runs import robustness, scores
from ..runs.attempts import Attempt, by_problem, grouped, part_of
from ..runs.pairwise import Scores, changes
from ..runs.run import Run
from ..util import folders
from ..util.files import printable
from ..util.parallel import batches, usable_cores
from .page_links import ending, tag_label

JOB = "report"
_STATUSES = ("right", "partial", "wrong", "undecided", "no_answer")
MARKS = (*_STATUSES, "cut_off", "failed", "gained", "lost", "decoy", "ruled")
MOST_INLINE = 20_000_000  # bytes of packed text; a larger page is slow to open and too large to send
_BITS = {None: 0, "other": 0} | {mark: 1 << place for place, mark in enumerate(MARKS)}
_CHUNK = 4000  # responses, or fewer where they come to 4 MB; each file that a search loads has a cost
# These are shown elsewhere, or of no use.
_NO_TAGS = ("model", "task", "finish_reason", "parameters", "format_version", "published_key", "decoy")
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
        for batch in batches(texts, _CHUNK, lambda pair: (len(pair[0]) + len(pair[1])) // 4):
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
    marks = _BITS[attempt.verdict.status] | _BITS[ending(attempt)] | _BITS[flip(attempt)]
    return marks | _BITS["decoy"] * attempt.verdict.gave_decoy | _BITS["ruled"] * bool(attempt.ruled_by)


def _labels(attempt: Attempt, filtering: Sequence[str]) -> tuple[str, ...]:
    """The short tags, and those that split a table as the table has them."""
    labels = [
        tag_label(name, value)
        for name, value in attempt.item.tags.items()
        if value is not None and 0 < len(str(value)) <= _LONGEST_TAG and name.lower() not in _NO_TAGS
    ]
    labels += [tag_label(tag, part) for tag in filtering if (part := part_of(attempt, tag))]
    return tuple(dict.fromkeys(labels))


def _votes(samples: Sequence[Attempt], sizes: Iterable[int]) -> dict[int, float]:
    return {k: scores.problem_value(samples, f"maj@{k}") for k in sizes if 1 < k <= len(samples)}


def _pairings(run: Run, places: dict[int, int]) -> Iterator[dict[str, Any]]:
    """For each problem that the run has in several versions: their samples, and the subsets that hold it."""
    for versions, subsets in (robustness.perturbations(run), robustness.deep_pairs(run)):
        for key in subsets.get("all", ()):
            samples = {name: [places[id(attempt)] for attempt in own[key]] for name, own in versions.items()}
            yield {"versions": samples, "subsets": [label for label, keys in subsets.items() if key in keys]}


def _filtering_tags(tag_sets: Iterable[tuple[str, ...]], names: Iterable[str]) -> list[str]:
    starts = tuple(tag_label(name, "") for name in names)
    chosen = {tag for labels in tag_sets for tag in labels if tag.startswith(starts)}
    return sorted(chosen, key=lambda tag: re.sub(r"\d+", lambda digits: digits[0].zfill(20), tag))


class _Index:
    """What repeats stands once, under a number: a problem, an answer, a reason, a set of tags."""

    def __init__(self, tags: Sequence[str], vote_sizes: set[int]) -> None:
        self._tags, self._vote_sizes = tags, vote_sizes
        self.problems: list[dict[str, Any]] = []
        self.words: defaultdict[str | None, int] = defaultdict(count().__next__)
        self.tag_sets: defaultdict[tuple[str, ...], int] = defaultdict(count().__next__)
        self._numbers: dict[tuple[str, str, object], int] = {}

    def _problem(self, samples: Sequence[Attempt]) -> int:
        first, item = samples[0], samples[0].item
        identity = first.key, item.text, None if item.family else item.truth
        if (number := self._numbers.setdefault(identity, len(self.problems))) == len(self.problems):
            keys = {"publishedKey": item.tags.get("published_key"), "decoy": item.tags.get("decoy")}
            shown = {"id": first.label, "text": item.text, "truth": item.truth, "isTwin": item.is_twin}
            self.problems.append(shown | {name: str(key) for name, key in keys.items() if key})
        problem = self.problems[number]
        # A file may number its rows.
        if others := {attempt.item.id for attempt in samples} - {problem["id"], ""}:
            problem["otherIds"] = sorted(others.union(problem.get("otherIds", ())))
        return number

    def scores_of(self, run: Run) -> Scores:
        return {
            name: {
                self._problem(samples): scores.problem_value(samples)
                for samples in by_problem(scores.counted(attempts)).values()
            }
            for name, attempts in (run.sets | run.tasks).items()
        }

    def of(self, run: Run) -> dict[str, Any]:
        """Its columns are in the order of its attempts. An entry says which are one problem's samples."""
        places = {id(attempt): place for place, attempt in enumerate(run.attempts)}
        items = {id(attempt.item): attempt for attempt in run.attempts}
        tag_sets = {number: self.tag_sets[_labels(first, self._tags)] for number, first in items.items()}
        return {
            "name": printable(run.name),
            "entries": [
                {
                    "problem": self._problem(samples),
                    "set": name,
                    "task": samples[0].task,
                    "part": part_of(samples[0]),
                    "samples": [places[id(attempt)] for attempt in samples],
                    "votes": _votes(samples, self._vote_sizes),
                }
                for name, attempts in run.sets.items()
                for samples in grouped(attempts, attrgetter("task", "key")).values()
            ],
            "pairings": list(_pairings(run, places)),
            "rulings": {
                place: [attempt.ruled_by, attempt.by_rules and attempt.by_rules.verdict.status]
                for place, attempt in enumerate(run.attempts)
                if attempt.ruled_by
            },
            "costs": [attempt.cost for attempt in run.attempts],
            "marks": list(map(_marks, run.attempts)),
            "scores": [attempt.verdict.score for attempt in run.attempts],
            "answers": [self.words[attempt.verdict.answer] for attempt in run.attempts],
            "reasons": [self.words[attempt.verdict.reason] for attempt in run.attempts],
            "tokens": [attempt.completion_tokens for attempt in run.attempts],
            "tagSets": [tag_sets[id(attempt.item)] for attempt in run.attempts],
            "hasEndings": [attempt.cut_off is not None for attempt in run.attempts],
        }


def index(runs: Sequence[Run], tags: Sequence[str], texts: Texts, compared: Sequence[Run]) -> str:
    """Packed. `tags` are those that the list can be filtered by."""
    shared = _Index(tags, {scores.fewest_samples(entry) for run in runs for entry in run.tasks.values()})
    data = {
        "runs": [shared.of(run) | {"chunks": texts.add(run)} for run in runs],
        "changes": [
            pair | {side: printable(pair[side]) for side in ("against", "run")}
            for pair in changes(compared, shared.scores_of)
        ],
        "marks": MARKS,
        "problems": shared.problems,
        "words": list(shared.words),
        "tagSets": list(shared.tag_sets),
        "tags": _filtering_tags(shared.tag_sets, tags),
        "folder": texts.folder.name if texts.files else None,
    }
    return packed(json.dumps(data, separators=(",", ":")).encode())
