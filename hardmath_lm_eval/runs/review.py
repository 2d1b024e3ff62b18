"""What is worth a person's look: undecided answers, and keys that the stronger runs contradict."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..util.errors import InputError
from .attempts import Attempt, by_task, grouped
from .rulings import Kind, Ruling, Rulings, is_rulable, problem_digest, ruling_id, with_corrected_keys
from .run import Run
from .scores import measure

_STRONG = 0.8  # of the best run's score on the task


def _question(attempt: Attempt, kind: Kind, responses: int, reason: str, **more: Any) -> Ruling:
    return Ruling(
        id=ruling_id(attempt, kind),
        kind=kind,
        problem_digest=problem_digest(attempt),
        problem_id=attempt.label,
        problem=attempt.item.text,
        gold=attempt.item.truth,
        answer=attempt.verdict.answer or "",
        reason=reason,
        responses=responses,
        **more,
    )


def _answers(attempts: Sequence[Attempt]) -> Iterator[Ruling]:
    """Each undecided answer once. A verdict that was edited in its file comes with its mark."""
    doubted = (
        attempt
        for attempt in attempts
        if is_rulable(attempt) and (attempt.verdict.status == "undecided" or attempt.is_edited)
    )
    for alike in grouped(doubted, ruling_id).values():
        edits = {attempt.verdict.status for attempt in alike if attempt.is_edited}
        mark = edits.pop() if edits in ({"right"}, {"wrong"}) else None
        yield _question(alike[0], "answer", len(alike), alike[0].verdict.reason, mark=mark)


def _of_stronger_runs(runs: Sequence[Run]) -> Iterator[Attempt]:
    entries = defaultdict(list)
    for run in runs:
        for task, attempts in by_task(run.attempts).items():
            entries[task].append((measure(attempts).value, attempts))
    for scored in entries.values():
        best = max(score for score, _ in scored)
        yield from (attempt for score, attempts in scored if score >= _STRONG * best for attempt in attempts)


def _suspect_key(samples: Sequence[Attempt]) -> Ruling | None:
    wrong = [attempt for attempt in samples if attempt.verdict.status == "wrong"]
    enough, item = max(2, len(samples) // 2 + 1), samples[0].item
    answers = [attempt.verdict.answer for attempt in wrong]
    if len(wrong) < enough or (winner := item.grader.majority(answers, item)) is None:
        return None
    rival = replace(item, gold=answers[winner])
    agreeing = sum(
        count for answer, count in Counter(answers).items() if rival.grade(rf"\boxed{{{answer}}}").correct
    )
    reason = f"{agreeing} of {len(samples)} samples of the stronger runs give this answer"
    reason += ", within the problem's tolerance" if item.grader.tolerance else ""
    return _question(wrong[winner], "key", agreeing, reason) if agreeing >= enough else None


def _keys(runs: Sequence[Run], named: Collection[str]) -> Iterator[Ruling]:
    """A family's truth is computed, so it has no key to doubt."""
    keyed = [attempt for run in runs for attempt in run.attempts if not attempt.item.family]
    if unknown := set(named) - {attempt.label for attempt in keyed}:
        raise InputError(f"No problem with a key has the id {min(unknown)!r}. A report's page shows the ids.")
    doubted = (attempt for attempt in keyed if attempt.label in named or attempt.verdict.fault == "gold")
    for first, *others in grouped(doubted, problem_digest).values():
        unanswered = replace(first, verdict=replace(first.verdict, answer=None))
        reason = first.verdict.reason if first.verdict.fault else "it was asked for"
        yield _question(unanswered, "key", 1 + len(others), reason)
    strong = (attempt for attempt in _of_stronger_runs(runs) if not attempt.item.family)
    yield from filter(None, map(_suspect_key, grouped(strong, problem_digest).values()))


def reviewed(runs: Sequence[Run], rulings: Rulings, named: Collection[str] = ()) -> dict[str, Ruling]:
    """The rulings, with the runs' questions added. `named` are the ids of more problems to list."""
    corrected = [attempt for run in runs for attempt in with_corrected_keys(run, rulings).attempts]
    merged = {name: ruling.model_copy(update={"responses": 0}) for name, ruling in rulings.items()}
    for question in (*_keys(runs, named), *_answers(corrected)):
        known = merged.get(question.id, question)
        update = {"responses": question.responses, "mark": known.mark or question.mark}
        merged[question.id] = known.model_copy(update=update)
    return merged
