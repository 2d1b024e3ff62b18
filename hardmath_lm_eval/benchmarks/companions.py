"""The sets of exact answers that papers report beside ours. lm-eval owns bare names such as `aime24`."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..answers.exact.gold import gold_of_solution
from ..grading import ROUNDED
from . import math_level5, sources
from .benchmark import MATH_VERIFY, Benchmark, Repository, strings
from .cache import Row
from .errata import corrected

_SKILLS = "NVIDIA-NeMo/Skills/8b18f3992854bcb668095228a146e214c567b370/nemo_skills/dataset"
_QWEN = "QwenLM/Qwen2.5-Math/a45202bd16f1ec06f433442dc1152d0074773465/evaluation/data"
_G_OPD = "RUCBM/G-OPD/37371a4c31ad7947746200d234161769191f4748/data"
_AIME = "Both papers of the {} American Invitational Mathematics Examination. Each answer is a whole number."
_HMMT = "The individual rounds of the Harvard-MIT Mathematics Tournament of {}."
_WORKED = strings("id", "problem", "answer", "solution")
_CHECKED = strings("id", "problem", "answer", "published_answer", "erratum")
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{3}")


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


def _gold(published: str) -> Row:
    """Dollar signs stay only where they set mathematics apart from words."""
    gold = " ".join(published.split()).removesuffix(".")
    has_words = _WORD.search(re.sub(r"\$[^$]*\$", " ", gold))
    return {"answer": gold if has_words else gold.replace("$", "").strip(), "published_answer": published}


def _aime26(row: Row) -> Row:
    """The last line of each prompt is an instruction of the file's own."""
    return {"problem": row["prompt"].rpartition("\n")[0], "answer": row["answer"]}


def _hmmt(row: Row) -> Row:
    return {"problem": row["problem"].strip(), "answer": row["answer"]}


def _amc(row: Row) -> Row:
    return {"problem": row["problem"], "answer": str(int(row["answer"]))}


def _minerva(row: Row) -> Row:
    kept = {"problem": row["problem"], "solution": row["solution"], "course": row["type"]}
    return kept | _gold(gold_of_solution(row["solution"])) | {"grader": ROUNDED.name}


def _olympiadbench(row: Row) -> Row:
    """A stated error is absolute. As a share of the gold it is rounded up, so that its ends stay inside."""
    (gold,) = row["final_answer"]
    share = row["error"] and math.nextafter(float(row["error"]) / abs(float(gold)), 1)
    tags = {"problem_id": str(row["id"]), "subfield": row["subfield"], "answer_type": row["answer_type"]}
    return _gold(gold) | tags | {"problem": row["question"], "tolerance": share}


def _imo_rows(content: bytes) -> Iterable[Row]:
    """The problem of imo-bench-algebra-036 lacks its closing quote."""
    return csv.DictReader(io.StringIO(content.decode().replace('\n,"$Y(x)', '\n","$Y(x)')))


def _imo(row: Row) -> Row:
    tags = {"problem_id": row["Problem ID"], "category": row["Category"]}
    return _gold(row["Short Answer"]) | tags | {"problem": row["Problem"].strip()}


@dataclass(frozen=True)
class _Set:
    title: str
    about: str
    licence: str
    path: str  # inside HARDMATH_SOURCES. Its folder names the task.
    address: str  # repository, commit and path on GitHub
    blob: str
    digest: str
    read: Callable[[Row], Row]
    columns: dict[str, str]
    version: int = 1
    parse: Callable[[bytes], Iterable[Row]] = sources.json_lines
    is_unrestricted: bool = False

    @property
    def name(self) -> str:
        return f"{Path(self.path).parent.name}_boxed"

    def rows(self, _part: str | None) -> list[Row]:
        content = sources.fetch(sources.Source(self.path, (sources.Copy(self.address, self.blob),)))
        rows = map(self.read, self.parse(content))
        return [corrected(row | {"id": f"{self.name}/{place}"}) for place, row in enumerate(rows)]


_SETS = (
    _Set(
        "MATH-500",
        "A sample of MATH's competition problems at all five levels, which most papers report.",
        "mit",
        "math500/test.jsonl",
        "hkust-nlp/RL-Verifier-Robustness/f2460fffa9f1526eae580c8b54027c5b9da30408/examples/simplelr_math_eval/data/math500/test.jsonl",
        "2376b9a194b46c0790e197c91b7249e5f88ac09b",
        "43e8633ed676e6ab",
        _math500,
        _WORKED | strings("subject", "level"),
        version=2,
    ),
    _Set(
        "AIME 2024",
        _AIME.format(2024),
        "apache-2.0",
        "aime24/test.txt",
        f"{_SKILLS}/aime24/test.txt",
        "111921c82af7b0a99081aa0cc1c82665d4776b10",
        "ae80fc9d8fa76a27",
        _aime,
        _WORKED,
        version=2,
    ),
    _Set(
        "AIME 2025",
        _AIME.format(2025),
        "apache-2.0",
        "aime25/test.txt",
        f"{_SKILLS}/aime25/test.txt",
        "c4b66af564ca4bcd419870dbef964d0ac98cdde9",
        "586042965a64f34c",
        _aime,
        _WORKED,
        version=2,
    ),
    _Set(
        "AIME 2026",
        _AIME.format(2026),
        "cc-by-nc-sa-4.0",
        "aime26/test.jsonl",
        "jianzhnie/LLMEval/66572ad3f66078c376d777866f6535d3f334b0c8/data/aime26.jsonl",
        "63b5d6786b889918e74b91287eada83b385dbf37",
        "e8f66e74775aa5a0",
        _aime26,
        _CHECKED,
    ),
    _Set(
        "HMMT Feb 2025",
        _HMMT.format("February 2025"),
        "cc-by-nc-sa-4.0",
        "hmmt_feb25/test.jsonl",
        f"{_G_OPD}/hmmt25_feb/test.jsonl",
        "95c9c4c752539e89aa014f57a7a9b976d6d9f148",
        "9f99e3b559f9a9c3",
        _hmmt,
        _CHECKED,
    ),
    _Set(
        "HMMT Nov 2025",
        _HMMT.format("November 2025"),
        "cc-by-nc-sa-4.0",
        "hmmt_nov25/test.jsonl",
        f"{_G_OPD}/hmmt25_nov/test.jsonl",
        "00e84275c06a8a0d0ff8665a6eb9e4b63f80cb4b",
        "582aea3b483c1227",
        _hmmt,
        _CHECKED,
    ),
    _Set(
        "AMC 2023",
        "Problems of the 2023 American Mathematics Competitions, asked for a whole number with no choices.",
        "unknown",
        "amc23/test.jsonl",
        f"{_QWEN}/amc23/test.jsonl",
        "6894ad7c49a0b3a64210af32954f4d049d934ea0",
        "b21252f474e55198",
        _amc,
        _CHECKED,
    ),
    _Set(
        "Minerva Math",
        "Science and engineering problems from MIT's courses. An answer is right if it rounds to the gold.",
        "unknown",
        "minerva/test.jsonl",
        f"{_QWEN}/minerva_math/test.jsonl",
        "123c5cd351cac2b8ead5413bc084629d7ff651de",
        "ccd872365884105a",
        _minerva,
        _CHECKED | strings("solution", "course", "grader"),
    ),
    _Set(
        "OlympiadBench",
        "OlympiadBench's competition problems in mathematics that are in English and need no picture.",
        "apache-2.0",
        "olympiadbench/test.jsonl",
        f"{_QWEN}/olympiadbench/test.jsonl",
        "ec36280b1de8f5bbee92da696c2ae84f5f6e6beb",
        "aa555f8334275c70",
        _olympiadbench,
        _CHECKED | strings("problem_id", "subfield", "answer_type") | {"tolerance": "float64"},
    ),
    _Set(
        "IMO-AnswerBench",
        "Olympiad problems with a short answer, which were altered so that recalling them is no help.",
        "cc-by-4.0",
        "imo_answerbench/answerbench_v2.csv",
        "google-deepmind/superhuman/a02069ef66dbae4c5b0713ba0dc144a35375558f/imobench/answerbench_v2.csv",
        "7c469922ec65f92f701b015423c20ffbcfd2f195",
        "fa7d21203d8a8848",
        _imo,
        _CHECKED | strings("problem_id", "category"),
        parse=_imo_rows,
    ),
    _Set(
        "GSM8K",
        "School word problems that take a few steps of arithmetic.",
        "mit",
        "gsm8k/test.jsonl",
        "openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/test.jsonl",
        "e4c2ff4942b9a78bd74f04141224c11e28d12dc9",
        "41cf6a454c4ec3ab",
        _gsm8k,
        _WORKED,
        version=2,
        is_unrestricted=True,
    ),
)
BENCHMARKS = [
    Benchmark(
        published.name,
        Repository(
            published.name,
            published.title,
            published.licence,
            on_hub=False,
            is_unrestricted=published.is_unrestricted,
        ),
        "default",
        f"{published.name}/",
        published.columns,
        published.rows,
        math_level5.examples,
        extras=MATH_VERIFY,
        digest=published.digest,
        version=published.version,
        title=published.title,
        about=published.about,
    )
    for published in _SETS
]
