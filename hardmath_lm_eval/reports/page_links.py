"""The attempts behind a figure, together with the address that lists them in the report's page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from ..runs import scores
from ..runs.attempts import Attempt, by_part
from ..runs.run import Run
from ..util.files import printable
from .tables import Linked


def address(**state: str) -> str:
    """templates/report/address.js lists the names."""
    return "#" + urlencode({name: printable(value) for name, value in state.items() if value})


def tag_label(name: str, value: object) -> str:
    return f"{name.lower()}: {value}"


def ending(attempt: Attempt) -> str:
    return "cut_off" if attempt.cut_off else "failed" if attempt.failed else "other"


def run_name(run: Run) -> Linked:
    return Linked(run.name, address(view="run", run=run.name))


class Selection(NamedTuple):
    """Whatever narrows the attempts also adds the page's filter for it, so a figure agrees with its list."""

    attempts: Sequence[Attempt]
    filters: Mapping[str, str]

    @classmethod
    def of(cls, run: Run, task: str = "") -> "Selection":
        """A task or a set, or else the whole run."""
        attempts = (run.sets | run.tasks).get(task, []) if task else run.attempts
        return cls(attempts, {"run": run.name, "task": task})

    def _narrowed(self, attempts: Sequence[Attempt], **filters: str) -> "Selection":
        return Selection(attempts, {**self.filters, **filters})

    def parts(self, tag: str | None) -> dict[str, "Selection"]:
        return {
            part: self._narrowed(members, **({"tag": tag_label(tag, part)} if tag else {"part": part}))
            for part, members in by_part(self.attempts, tag).items()
        }

    def counted(self) -> "Selection":
        """Those that count in its score."""
        kept = scores.counted(self.attempts)
        return self._narrowed(kept, twins="none") if len(kept) < len(self.attempts) else self

    def with_status(self, status: str) -> "Selection":
        kept = [attempt for attempt in self.attempts if attempt.verdict.status == status]
        return self._narrowed(kept, verdict=status)

    def with_ending(self, kind: str) -> "Selection":
        return self._narrowed([attempt for attempt in self.attempts if ending(attempt) == kind], ending=kind)

    def ruled(self) -> "Selection":
        return self._narrowed([attempt for attempt in self.attempts if attempt.ruled_by], verdict="ruled")

    def link(self, **more: str) -> str:
        return address(view="responses", **{**self.filters, **more})

    def size(self) -> Linked:
        return Linked(len(self.attempts), self.link() if self.attempts else "")

    def score(self) -> Linked:
        return Linked(scores.measure(self.attempts) if self.attempts else None, self.counted().link())
