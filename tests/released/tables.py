"""What the package answers today, case by case: verdicts, routing, rows and prompts.

    make snapshot [TABLES="math hostile"]

This writes snapshot/, so that a change of verdicts is reviewed as a diff. Of third-party files, the snapshot
holds only ids, scores, statuses and digests. Each table maps a case to a function that gives its row, so that
a test can take a sample.
"""

import csv
import hashlib
import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from helpers import boxed, json_lines
from released.hostile import HOSTILE

from hardmath_lm_eval import generate, grade, grade_hardmath, load, reward, tasks_folder
from hardmath_lm_eval.benchmarks.keys import key_score
from hardmath_lm_eval.families import read_question
from hardmath_lm_eval.search import story_dataset

HERE = Path(__file__).parent
EVERYTHING = bool(os.environ.get("HARDMATH_REQUIRE_FILES"))
FAMILIES = "nondim_symbolic nondim_numeric roots root_corrections ode integral laplace".split()
GENERATED = ("hardmath_fresh", "hardmath_deep", "arithmetic_stories")
UNRELATED_GOLD = r"\text{Tuesday}"

# The columns that a digest of rows covers.
_MATH = "id problem answer published_answer erratum solution subject"
COLUMNS = {
    "fresh": "id family question solution answer parameters seed level split".split(),
    "stories": "id problem answer solution structure".split(),
    "hardmath": (
        "id family question answer parameters published_key published_solution repeats defects ill_posed"
    ).split(),
    "math_level5": _MATH.split(),
    "math_perturb": f"{_MATH} problem_id original_split recovered".split(),
}


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


def _number(value):
    return "-" if value is None else f"{value:.6g}"


def _verdict(row):
    if "question" in row:
        verdict = grade_hardmath(row["response"], row["question"])
    else:
        verdict = grade(row["response"], row["gold"], row.get("problem", ""))
    answer = "-" if verdict.answer is None else digest(verdict.answer)
    return {"score": _number(verdict.score), "status": verdict.status, "answer": answer}


def _verdicts(rows):
    return {str(case): partial(_verdict, row) for case, row in rows}


def _by_id(path):
    return _verdicts((row["id"], row) for row in json_lines(path))


def _hostile():
    return _verdicts((name, {"gold": gold, "response": text}) for name, (gold, text) in HOSTILE.items())


def _paper(responses):
    """By line number, since the ids would double the table."""
    return _verdicts(enumerate(json_lines(responses / "hardmath_paper.jsonl"), 1))


def _result_file(responses):
    rows = json.loads((responses / "hardmath_result_file.json").read_bytes())
    return _verdicts((case, row | {"question": row["prompt"]}) for case, row in rows.items())


def _route(question):
    """The rewards for the computed truth and for the gold, when the gold has nothing to do with it."""
    problem = read_question(question)
    try:
        truth = problem.answer()
    except ValueError:  # ill-posed
        truth = "0"
    completions = [boxed(truth), boxed(UNRELATED_GOLD)]
    for_truth, for_gold = reward(completions, question=[question] * 2, answer=[UNRELATED_GOLD] * 2)
    return {"family": problem.family, "for_truth": _number(for_truth), "for_gold": _number(for_gold)}


def _routes(rows):
    """Each distinct question, under the first place where it stands."""
    places = {}
    for place, row in rows:
        places.setdefault(row["question"], str(place))
    return {place: partial(_route, question) for question, place in places.items()}


def _published_routes(sources):
    csv.field_size_limit(10**8)
    rows = []
    for name in ("HARDMath_mini", "word_problems_HARDMath", "HARDMath_processed"):
        with (sources / f"hardmath/{name}.csv").open(newline="", encoding="utf-8") as file:
            rows += [(f"{name}.csv/{number}", row) for number, row in enumerate(csv.DictReader(file), 1)]
    for name in ("HARDMath_mini", "word_problems_HARDMath"):
        by_key = json.loads((sources / f"hardmath/{name}.json").read_bytes())
        rows += [(f"{name}.json/{key}", row) for key, row in by_key.items()]
    return _routes(rows)


def _paper_routes(responses):
    return _routes(enumerate(json_lines(responses / "hardmath_paper.jsonl"), 1))


def _key_scores(_sources):
    def scored(row):
        return {"key_score": _number(key_score(boxed(row["answer"]), row["question"], row["published_key"]))}

    return {row["id"]: partial(scored, row) for row in load("hardmath", "word")}


def _rows(columns, make, *arguments, **options):
    def summary():
        rows = [[row[name] for name in COLUMNS[columns]] for row in make(*arguments, **options)]
        return {"rows": str(len(rows)), "digest": digest(rows)}

    return summary


def _generated_rows():
    variants = {
        "easy": {"level": "easy"},
        "published": {},
        "hard": {"level": "hard"},
        "words": {"words": True, "seed": 1},
        "test": {"split": "test", "seed": 7},
        "example": {"split": "example"},
        "ranges": {"ranges": {"max_coefficient": 5}},
    }
    table = {
        f"{family}/{name}": _rows("fresh", generate, family, 3, **options)
        for family in FAMILIES
        for name, options in variants.items()
    }
    table["stories/default"] = _rows("stories", story_dataset)
    for theme in ("jobs", "orchard", "stickers"):
        table[f"stories/{theme}"] = _rows("stories", story_dataset, 10, 1, 2, 5, theme)
    return table


def _published_rows(_sources):
    sets = [("math_level5",), ("hardmath",), ("hardmath", "word")]
    sets += [("math_perturb", config) for config in ("original", "simple", "hard")]
    table = {"/".join(names): _rows(names[0], load, *names) for names in sets}
    return table | {"hardmath/full": _rows("hardmath", load, "hardmath", "full")}


def task_manager(**metadata):
    from lm_eval.tasks import TaskManager

    return TaskManager(include_defaults=False, include_path=tasks_folder(), metadata=metadata)


def _prompts(manager, name):
    """What lm-eval shows a model under this task name: every prompt, and the first with examples."""
    task = manager.load([name])["tasks"][name]
    task.set_fewshot_seed(1234)
    docs = list(task.eval_docs)
    return {
        "rows": str(len(docs)),
        "prompts": digest([task.fewshot_context(doc, 0) for doc in docs]),
        "two_shot": digest(task.fewshot_context(docs[0], 2)),
    }


def _generated_prompts():
    manager = task_manager()
    few_formulas = task_manager(formula_identities=3, formula_positives=1)
    names = [name for name in manager.all_subtasks if name.startswith(GENERATED)]
    table = {name: partial(_prompts, manager, name) for name in names}
    return table | {name: partial(_prompts, few_formulas, name) for name in ("formula_nmf", "formula_mfr")}


def _published_prompts(_sources):
    manager = task_manager()
    names = [name for name in manager.all_subtasks if not name.startswith((*GENERATED, "formula_"))]
    return {name: partial(_prompts, manager, name) for name in names}


# name -> the third-party folder that it reads, if any, and the function that makes it from that folder
TABLES = {
    "exact_answers": (None, lambda: _by_id(HERE.parent / "answers/exact_answers.jsonl")),
    "modern_exact": (None, lambda: _by_id(HERE / "cases/modern_exact.jsonl")),
    "modern_hardmath": (None, lambda: _by_id(HERE / "cases/modern_hardmath.jsonl")),
    "hostile": (None, _hostile),
    "math": ("responses", lambda folder: _by_id(folder / "math.jsonl")),
    "math_verify_suite": ("responses", lambda folder: _by_id(folder / "math_verify_suite.jsonl")),
    "hardmath_scored": ("responses", lambda folder: _by_id(folder / "hardmath_scored.jsonl")),
    "hardmath_paper": ("responses", _paper),
    "hardmath_result_file": ("responses", _result_file),
    "key_scores": ("sources", _key_scores),
    "published_routes": ("sources", _published_routes),
    "paper_routes": ("responses", _paper_routes),
    "generated_rows": (None, _generated_rows),
    "published_rows": ("sources", _published_rows),
    "generated_prompts": (None, _generated_prompts),
    "published_prompts": ("sources", _published_prompts),
}


def recorded(name):
    """case -> column -> cell, as the snapshot has it."""
    lines = (HERE / f"snapshot/{name}.tsv").read_text(encoding="utf-8").splitlines()
    (_, *columns), *rows = (line.split("\t") for line in lines)
    return {case: dict(zip(columns, cells, strict=True)) for case, *cells in rows}


def record(name):
    needs, make = TABLES[name]
    variable = f"HARDMATH_{needs}".upper()
    if needs and not os.environ.get(variable):
        print(f"{name}: left as it is, because {variable} is not set")
        return
    observers = make(Path(os.environ[variable])) if needs else make()
    rows = [{"case": case, **observe()} for case, observe in observers.items()]
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    text = "".join("\t".join(line) + "\n" for line in lines)
    (HERE / f"snapshot/{name}.tsv").write_text(text, encoding="utf-8", newline="\n")
    print(f"{name}: {len(rows):,} cases", flush=True)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - TABLES.keys():
        sys.exit(f"There is no table {min(unknown)}. Choose from: {', '.join(TABLES)}.")
    with tempfile.TemporaryDirectory() as cache:  # A filled cache would hide a change of rows.
        os.environ["HARDMATH_CACHE"] = cache
        for table in sys.argv[1:] or TABLES:
            record(table)
