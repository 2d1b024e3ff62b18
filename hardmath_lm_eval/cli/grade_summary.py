"""What `hardmath grade` prints after the verdicts are written. It is counted from their stream."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ..answers import Cause
from ..answers.reading.traces import closed_unopened
from ..benchmarks.gold_doubts import GOLD_DOUBTS
from ..grading import COMPUTED
from ..importers.flips import Flips
from ..runs.attempts import Attempt, Response
from ..runs.run import Numberings, identity, task_of
from ..runs.scores import ENDINGS, METRICS, TWIN_ACC, Shares
from .terminal import print_table, say

_LISTED = 50  # disagreements shown; the output file has them all
_FAULTS_LISTED = 10
_REMARKS = {
    "timed out": "Responses on which Math-Verify timed out: {:,}. They are not counted as disagreements.",
    "empty": "Missing or empty responses: {:,}. They count as no answer.",
    "drafts": "Responses that were cut off, and whose answers may be drafts: {:,}. They are undecided. "
    "If the model does not think, add --no-trace-opened.",
    "unopened": "Responses that close a trace which they never open: {:,}. If the prompts opened it, add "
    "--trace-opened.",
    "edited": "Verdicts that were edited in the input: {:,}. The rules have now graded them again. "
    "To keep the edits as rulings, run `hardmath review` on the input.",
    "faulty": "Responses with a missing or faulty gold: {:,}. They count in no score.",
}


def _print_beside(attempts: list[Attempt], figure: str, heading: str) -> None:
    """Our verdicts beside another grader's."""
    rows = [
        [
            "gained" if attempt.verdict.correct else "lost",
            f"{attempt.label}, sample {attempt.sample}" if attempt.sample else attempt.label,
            "computed" if attempt.item.grader == COMPUTED else attempt.item.truth[:40],
            (attempt.verdict.answer or "")[:40],
            f"{attempt.extras[figure]:g}",
            attempt.verdict.status,
            attempt.verdict.reason[:80],
        ]
        for attempt in attempts
    ]
    if rows:
        print_table(["flip", "row", "gold", "answer", heading, "ours", "our reason"], rows)


class Summary:
    def __init__(self, has_total: bool, trace_opened: bool | None) -> None:
        self.has_total, self.trace_opened = has_total, trace_opened
        self.flips, self.numberings = Flips(), Numberings()
        self.tallies: dict[tuple[str, str], Shares] = defaultdict(Shares)
        self.taskless: set[tuple[str, str]] = set()  # the tallies that make up the total
        self.counts: Counter[str] = Counter()
        self.first_doubted: dict[str, str] = {}
        self.faulty: dict[str, str] = {}  # the reason, by place
        self.disagreements: list[Attempt] = []

    def counted(self, response: Response) -> Response:
        (attempt, text), item, verdict = response, response.attempt.item, response.attempt.verdict
        self.counts["unopened"] += not self.trace_opened and bool(closed_unopened(text))
        self.counts["drafts"] += verdict.cause is Cause.MAYBE_DRAFT
        self.counts["edited"] += attempt.is_edited
        self.counts["empty"] += not text.strip()
        self.counts["faulty"] += verdict.fault == "gold"
        part = attempt.source, attempt.task or item.family or "exact answers"
        self.tallies[part].add(attempt, hash((task_of(attempt), *identity(attempt))))
        self.flips.add(attempt)
        if self.has_total and not attempt.task:
            self.taskless.add(part)
            self.numberings.add(attempt)
        if verdict.fault == "gold" and len(self.faulty) < _FAULTS_LISTED:
            self.faulty[attempt.place] = verdict.reason
        for doubt, holds in GOLD_DOUBTS.items():
            if verdict.status in ("wrong", "undecided") and holds(item):
                self.counts[doubt] += 1
                self.first_doubted.setdefault(doubt, f"{item.truth} at {attempt.place}")
        if "math_verify" in attempt.extras and not verdict.fault:
            peer = attempt.extras["math_verify"]
            self.counts["timed out"] += peer is None
            if peer is not None and bool(peer) != verdict.correct:
                self.counts["disagreed"] += 1
                if len(self.disagreements) < _LISTED:
                    self.disagreements.append(attempt)
        return response

    def _rows(self) -> Iterator[tuple[str, Shares]]:
        names, total, scopes = Counter(name for _, name in self.tallies), Shares(), self.numberings.scopes()
        for (file, name), tally in sorted(self.tallies.items()):
            yield name if names[name] == 1 else f"{file}: {name}", tally
            if (file, name) in self.taskless:
                total.absorb(tally, scopes.get(file, ""))
        if self.taskless:
            yield "all files", total

    def _print_scores(self) -> None:
        rows = dict(self._rows())
        columns = {metric: [tally[metric] for tally in rows.values()] for metric in (*METRICS, TWIN_ACC)}
        shown = {
            metric: ["-" if share is None else f"{share:.4f}" for share in shares]
            for metric, shares in columns.items()
            if any(share if metric in ENDINGS else share is not None for share in shares)
        }
        lines = (
            [name, tally.count("score"), *cells, tally.faults["gold"], tally.faults["question"]]
            for (name, tally), *cells in zip(rows.items(), *shown.values(), strict=True)
        )
        print_table(["problems", "scored", *shown, "bad gold", "ill-posed"], lines)

    def show(self, asks_peer: bool) -> None:
        flipped = [attempt for attempts in self.flips.first.values() for attempt in attempts]
        _print_beside(flipped, "theirs", "theirs")
        say(*self.flips.summary())
        if flipped:
            say("`hardmath report` on the verdicts shows every one, under the filters gained and lost.")
        _print_beside(self.disagreements, "math_verify", "Math-Verify")
        if asks_peer:
            say(f"Math-Verify disagrees on {self.counts['disagreed']} rows; see the column math_verify.")
        self._print_scores()
        say(*(remark.format(self.counts[name]) for name, remark in _REMARKS.items() if self.counts[name]))
        say(*(f"  {place}: {reason}" for place, reason in self.faulty.items()))
        for doubt, first in self.first_doubted.items():
            say(
                f"{doubt}: {self.counts[doubt]:,} responses are marked wrong against such a gold, for "
                f"example {first}."
            )
