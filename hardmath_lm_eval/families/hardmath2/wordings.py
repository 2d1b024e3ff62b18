"""Which HARDMath2 question a text holds. Digests find it, since the wording is not ours to ship."""

import hashlib
import re
from collections import defaultdict
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path

WORDINGS = Path(__file__).with_name("data") / "wordings.txt"  # written by scripts/hardmath2_wordings.py
_OPENING = 16  # characters by which a wording is looked up
_LONGEST = 3_000  # characters, of a question and what follows it
_MOST_AFTER = 400  # characters, for an instruction and the end of a chat template
_ANOTHER_QUESTION = re.compile(r"(?:Problem|Question):")


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:12]


def wording_line(question: str, problem_id: str) -> str:
    text = "".join(question.split())
    return f"{_digest(text[:_OPENING])} {len(text)} {_digest(text)} {problem_id}"


@cache
def _by_opening() -> dict[str, list[tuple[int, str, str]]]:
    """One wording may begin another, so the longest comes first."""
    wordings = defaultdict(list)
    for opening, length, digest, problem_id in map(str.split, WORDINGS.read_text("ascii").splitlines()):
        wordings[opening].append((int(length), digest, problem_id))
    return {opening: sorted(entries, reverse=True) for opening, entries in wordings.items()}


@lru_cache(maxsize=4096)
def recognise(prompt: str) -> str | None:
    """The id of the question with which the prompt closes, as published or repaired, however it is spaced."""
    words = re.findall(r"[A-Za-z]+|\S", prompt[-_LONGEST:])
    text = "".join(words)
    for start in accumulate(map(len, words), initial=0):
        for length, digest, problem_id in _by_opening().get(_digest(text[start : start + _OPENING]), ()):
            after = text[start + length :]
            if len(after) <= _MOST_AFTER and _digest(text[start : start + length]) == digest:
                if not _ANOTHER_QUESTION.search(after):
                    return problem_id
    return None
