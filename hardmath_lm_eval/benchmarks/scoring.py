"""The verdicts and metrics for one problem's responses."""

from collections.abc import Sequence
from statistics import fmean

from ..answers import Verdict, grade, majority
from ..answers.peer import math_verify
from ..families import grade_hardmath
from ..stats import pass_at_k
from . import keys
from .cache import Row
from .prompts import question_of


def verdict_for(response: str, row: Row) -> Verdict:
    if "family" in row:
        return grade_hardmath(response, row["question"])
    return grade(response, row["answer"], row["problem"])


def judged(response: str | None, row: Row) -> Row:
    """Our verdict as plain data, with the figures that are reported beside it."""
    response = response or ""
    found = verdict_for(response, row).as_dict()
    if "published_key" in row:
        found["key_score"] = keys.key_score(response, row["question"], row["published_key"])
    if "family" not in row:
        found["math_verify"] = math_verify(response, row["answer"])
    return found


def sample_sizes(samples: int) -> list[int]:
    """The k that pass@k is reported for."""
    return sorted({2**power for power in range(samples.bit_length())} | {samples})


def vote_metrics(samples: int) -> list[str]:
    return [f"maj@{samples}", *(f"pass@{k}" for k in sample_sizes(samples))] if samples > 1 else []


def metrics(verdicts: Sequence[Row], row: Row) -> dict[str, float]:
    """Means over the samples; with several, maj@K and pass@k too."""
    values = {
        "acc": fmean(verdict["correct"] for verdict in verdicts),
        "no_answer": fmean(verdict["answer"] is None for verdict in verdicts),
    }
    for name in ("score", "key_score") if "family" in row else ("math_verify",):
        if name in verdicts[0]:
            values[name] = fmean(verdict[name] for verdict in verdicts)
    if (samples := len(verdicts)) > 1:
        winner = majority([verdict["answer"] for verdict in verdicts], question_of(row))
        values[f"maj@{samples}"] = float(winner is not None and verdicts[winner]["correct"])
        right = sum(verdict["correct"] for verdict in verdicts)
        values |= {f"pass@{k}": pass_at_k(samples, right, k) for k in sample_sizes(samples)}
    return values
