"""One graded response, and how such are grouped."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from ..answers import Cause, Verdict
from ..answers.reading import traces
from ..benchmarks import catalogue
from ..benchmarks.benchmark import Benchmark
from ..grading import Item
from ..util.tables.columns import column_key

Key = TypeVar("Key")
UNGRADED = Verdict(0.0, None, "not graded yet")
# A person, a judge, the rules against a corrected key, or whoever edited the file that holds the verdict.
RuledBy = Literal["person", "judge", "key", "edit"]


def seal_of(verdict: Verdict) -> str:
    """It is stored beside a verdict, so that an edit shows."""
    return f"s{zlib.crc32(f'{verdict.status} {verdict.score:.4f}'.encode()):08x}"


def edit_in(stored: Mapping[str, Any], verdict: Verdict) -> RuledBy | None:
    """Verdicts that were stored before 0.3.0 have no seal."""
    return "edit" if stored.get("seal") and stored["seal"] != seal_of(verdict) else None


@dataclass(frozen=True, slots=True)
class Attempt:
    """It holds no response, which can be long: that lies at `place` in `source`."""

    item: Item
    verdict: Verdict = UNGRADED
    task: str | None = None
    sample: int = 0
    finish_reason: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    # Figures beside the score, such as math_verify. None stands for a time-out.
    extras: Mapping[str, float | None] = field(default_factory=dict)
    source: str = ""
    place: str = ""
    maybe_draft: bool = False  # It was cut off, and nothing shows whether its prompt opened a trace.
    key: str = ""  # the same for the same problem in any run; set when the run is opened
    run: str = ""  # the name of its run, where it is read apart from that
    ruled_by: RuledBy | None = None  # None where the verdict is by the rules alone
    by_rules: "Attempt | None" = None  # as it is stored, where a ruling or a corrected key changed it
    cost: float | None = None  # in dollars, where its run has a price and its tokens were counted

    @property
    def benchmark(self) -> Benchmark | None:
        # What a search picked is no fair sample of the set that it came from.
        return None if (self.task or "").startswith(catalogue.FOUND) else catalogue.benchmark_of(self.item.id)

    @property
    def label(self) -> str:
        return self.item.id or self.place

    @property
    def failed(self) -> bool:
        """Whether its request got no response at all."""
        return self.finish_reason == "failed"

    @property
    def is_edited(self) -> bool:
        return self.ruled_by == "edit"

    @property
    def is_maybe_draft(self) -> bool:
        """A stored verdict remembers it, so that regrading gives the same."""
        return self.maybe_draft or self.verdict.cause is Cause.MAYBE_DRAFT

    @property
    def cut_off(self) -> bool | None:
        return None if self.finish_reason is None else self.finish_reason == "length"


class Response(NamedTuple):
    """An attempt with its text, as files give and take them."""

    attempt: Attempt
    text: str

    @property
    def trace_and_reply(self) -> tuple[str, str]:
        """As the graders part them. Together they are the whole text."""
        trace, reply = traces.split(self.text)
        return trace, reply or ""


def grouped(attempts: Iterable[Attempt], by: Callable[[Attempt], Key | None]) -> dict[Key, list[Attempt]]:
    """Those for which `by` gives None are left out."""
    groups = defaultdict(list)
    for attempt in attempts:
        if (value := by(attempt)) is not None:
            groups[value].append(attempt)
    return dict(groups)


def by_problem(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    groups = defaultdict(list)
    for attempt in attempts:  # every figure starts here, so it spares the call for each that `grouped` makes
        groups[attempt.key].append(attempt)
    return dict(groups)


def by_task(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    return grouped(attempts, lambda attempt: attempt.task)


def by_tag(attempts: Iterable[Attempt], tag: str) -> dict[Any, list[Attempt]]:
    return grouped(attempts, lambda attempt: attempt.item.tags.get(tag))


def by_family(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    return dict(sorted(grouped(attempts, lambda attempt: attempt.item.family).items()))


def part_of(attempt: Attempt, tag: str | None = None) -> str | None:
    """The value of a tag, however its name is spelled; without one, the family or the subject."""
    if not tag and attempt.item.family:
        return attempt.item.family
    wanted = column_key(tag or "subject")
    return next(
        (str(value) or None for name, value in attempt.item.tags.items() if column_key(name) == wanted), None
    )


def by_part(attempts: Iterable[Attempt], tag: str | None = None) -> dict[str, list[Attempt]]:
    """Whole numbers come first, in their order."""
    parts = grouped(attempts, lambda attempt: part_of(attempt, tag))
    return {
        part: parts[part]
        for part in sorted(parts, key=lambda p: (0, len(p), p) if p.isdecimal() else (1, 0, p))
    }
