"""MATH-500, AIME and GSM8K, which papers report beside our sets. lm-eval owns their bare names."""

from collections.abc import Callable
from pathlib import Path

from . import math_level5, sources
from .benchmark import MATH_VERIFY, Benchmark, Repository, strings
from .cache import Row

_MATH500 = sources.pinned(
    "math500/test.jsonl",
    "hkust-nlp/RL-Verifier-Robustness/f2460fffa9f1526eae580c8b54027c5b9da30408/examples/simplelr_math_eval/data/math500",
    "2376b9a194b46c0790e197c91b7249e5f88ac09b",
)
_SKILLS = "NVIDIA-NeMo/Skills/8b18f3992854bcb668095228a146e214c567b370/nemo_skills/dataset"
_AIME24 = sources.pinned("aime24/test.txt", f"{_SKILLS}/aime24", "111921c82af7b0a99081aa0cc1c82665d4776b10")
_AIME25 = sources.pinned("aime25/test.txt", f"{_SKILLS}/aime25", "c4b66af564ca4bcd419870dbef964d0ac98cdde9")
_GSM8K = sources.pinned(
    "gsm8k/test.jsonl",
    "openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data",
    "e4c2ff4942b9a78bd74f04141224c11e28d12dc9",
)


def _math500(row: Row) -> Row:
    return row | {"subject": math_level5.SUBJECT_KEYS[row["subject"]], "level": str(row["level"])}


def _aime(row: Row) -> Row:
    return {
        "problem": row["problem"],
        "answer": row["expected_answer"],
        "solution": row["reference_solution"],
    }


def _gsm8k(row: Row) -> Row:
    solution, _, answer = row["answer"].rpartition("####")
    return {
        "problem": row["question"],
        "answer": answer.strip().replace(",", ""),
        "solution": solution.strip(),
    }


_CONTEST = (
    "Both papers of the {} American Invitational Mathematics Examination. Each answer is a whole number."
)
_ABOUT = {
    "math500": "A sample of MATH's competition problems at all five levels, which most papers report.",
    "aime24": _CONTEST.format(2024),
    "aime25": _CONTEST.format(2025),
    "gsm8k": "School word problems that take a few steps of arithmetic.",
}


def _companion(
    title: str, licence: str, source: sources.Source, read: Callable[[Row], Row], digest: str, *tags: str
) -> Benchmark:
    stem = Path(source.path).parent.name

    def rows(_part: str | None) -> list[Row]:
        published = sources.json_lines(sources.fetch(source))
        return [read(row) | {"id": f"{stem}_boxed/{place}"} for place, row in enumerate(published)]

    return Benchmark(
        f"{stem}_boxed",
        Repository(f"{stem}_boxed", title, licence, on_hub=False),
        "default",
        f"{stem}_boxed/",
        strings("id", "problem", "answer", "solution", *tags),
        rows,
        math_level5.examples,
        extras=MATH_VERIFY,
        digest=digest,
        version=2,
        title=title,
        about=_ABOUT[stem],
    )


BENCHMARKS = [
    _companion("MATH-500", "mit", _MATH500, _math500, "43e8633ed676e6ab", "subject", "level"),
    _companion("AIME 2024", "apache-2.0", _AIME24, _aime, "ae80fc9d8fa76a27"),
    _companion("AIME 2025", "apache-2.0", _AIME25, _aime, "586042965a64f34c"),
    _companion("GSM8K", "mit", _GSM8K, _gsm8k, "41cf6a454c4ec3ab"),
]
