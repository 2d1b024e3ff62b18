"""A published problem keeps its set's rule in any file, so that no user's tolerance can loosen it."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..grading import EXACT, ROUNDED, Grader
from .benchmark import named_grader

RULES = Path(__file__).with_name("data") / "rules.json"  # written by scripts/published_rules.py
_SOURCE_TAGS = ("task", "source", "data_source", "dataset", "benchmark")
_SET_NAME = re.compile(
    r"(?<![a-z])(?:aime|amc|hmmt|gsm8k|math.?(?:500|level.?5|perturb)|olympiad.?bench|answer.?bench|(minerva))"
    r"(?![a-z])"
)
_FRAME_LINES = 3  # the most that a prompt has before its problem, and after it


def wording(text: str) -> str:
    """A digest that spaces, signs and capitals do not change."""
    return hashlib.sha256(re.sub(r"[^a-z0-9]", "", text.lower()).encode()).hexdigest()[:12]


@cache
def _rules() -> dict[str, Grader]:
    return {
        digest: named_grader(rule) for rule in json.loads(RULES.read_bytes()) for digest in rule["wordings"]
    }


def _unframed(prompt: str) -> Iterator[str]:
    """The text, and what is left of it without a prompt's first and last lines."""
    lines = [line for line in prompt.splitlines() if line.strip()]
    for start in range(min(_FRAME_LINES + 1, len(lines))):
        for end in range(len(lines), max(start, len(lines) - _FRAME_LINES - 1), -1):
            yield "".join(lines[start:end])


def published_rule(problem: str) -> Grader | None:
    return next(filter(None, (_rules().get(wording(text)) for text in _unframed(problem))), None)


def exact_rule(problem: str, row_id: str, tags: Mapping[str, Any], own: Grader) -> Grader:
    """The rule of the set that the problem is from, and else the user's `own`.

    A row whose text is missing or reworded is also spared a tolerance if its id or its source names a set.
    """
    if rule := published_rule(problem):
        return rule
    if own.tolerance:
        names = " ".join([row_id, *(str(tags[tag]) for tag in tags if tag.lower() in _SOURCE_TAGS)])
        if named := _SET_NAME.search(names.lower()):
            return ROUNDED if named[1] else EXACT
    return own
