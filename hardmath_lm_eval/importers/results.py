"""A run from lm-eval's results file and the logs beside it, which must agree."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from ..benchmarks.hardmath import FRESH
from ..runs.attempts import Attempt, by_problem
from ..runs.regrade import with_verdicts
from ..runs.run import PARTIAL, Run, keyed
from ..runs.scores import TWIN_ACC, measure
from ..runs.settings import as_asked, generator_version, model_arguments, prompt_name, run_settings
from ..util.errors import InputError
from ..util.redaction import secrets_in
from ..util.tables.reading import read_rows
from .responses import MALFORMED, read_responses

_OUR_FILTERS = "hardmath_lm_eval.harness."


class _Log(NamedTuple):
    task: str
    pipeline: str  # lm-eval logs each of a task's filters apart
    name: str  # the task's, with the pipeline's if there are several


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"The run {path} is damaged: {cause}. Repeat its command, or restore its files.")


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except MALFORMED as error:
        raise _damaged(path, f"it is cut off or edited ({type(error).__name__}: {str(error)[:80]})") from None


def samples_file(results: Path, task: str) -> Path:
    samples = results.with_name(f"samples_{task}_{results.stem.rpartition('_')[2]}.jsonl")
    if not samples.exists():
        raise _damaged(results, f"{samples.name} is missing (lm_eval writes it only with --log_samples)")
    return samples


def our_pipelines(config: dict[str, Any]) -> dict[str, str]:
    """The steps, as text, of each filter that grades with ours, or else of one that only extracts."""
    steps = {pipeline["name"]: str(pipeline["filter"]) for pipeline in config.get("filter_list") or ()}
    ours = {name: text for name, text in steps.items() if _OUR_FILTERS in text}
    grading = {name: text for name, text in ours.items() if ".Grade" in text or ".Equivalent" in text}
    return grading or dict(list(ours.items())[:1])


def _attempts(path: Path, results: dict[str, Any], log: _Log) -> list[Attempt]:
    samples = samples_file(path, log.task)
    try:
        attempts = keyed(
            attempt if attempt.task == log.name else replace(attempt, task=log.name)
            for attempt in with_verdicts(read_responses(samples, pipeline=log.pipeline))
        )
    except InputError as error:
        raise _damaged(path, str(error).rstrip(".")) from None
    count, expected = len(by_problem(attempts)), results["n-samples"][log.task]["effective"]
    sound = [attempt for attempt in attempts if not attempt.verdict.fault]
    scored = Counter(samples[0].item.is_twin for samples in by_problem(sound).values())
    if expected not in (count, max(scored.values(), default=0)):  # lm-eval may count those of one metric
        raise _damaged(path, f"{samples.name} has {count} of {expected} problems")
    for metric, claimed in _accuracies(results, log).items():
        if abs(measure(sound, metric).value - claimed) > 1e-9:
            raise _damaged(path, f"{samples.name} does not give the accuracy in the results")
    return attempts


def _accuracies(results: dict[str, Any], log: _Log) -> dict[str, float]:
    claims = {name: results["results"][log.task].get(f"{name},{log.pipeline}") for name in ("acc", TWIN_ACC)}
    return {name: claimed for name, claimed in claims.items() if claimed is not None}


def _notes(results: dict[str, Any], logs: list[_Log], problems: list[int]) -> Iterator[str]:
    sizes = [results["n-samples"][log.task] for log in logs]
    if any(count < size["original"] for count, size in zip(problems, sizes, strict=True)):
        yield PARTIAL
    if others := sorted(results["configs"].keys() - {log.task for log in logs}):
        yield f"Tasks that use none of our filters are left out: {', '.join(others)}."
    for log in logs:
        if "'sympy'" in our_pipelines(results["configs"][log.task])[log.pipeline]:
            yield f"In {log.name}, SymPy decided what is equal."
        if not _accuracies(results, log):
            yield f"{log.name} has metrics of its own. The scores here are by our rules, and may differ."
    yield from results.get("hardmath", {}).get("notes", ())
    yield from dict.fromkeys(note for log in logs for note in as_asked(results["configs"][log.task])["notes"])


def _version(results: dict[str, Any], task: str) -> str:
    """A fresh task that was run on earlier problems has their version."""
    is_first = task in FRESH.tasks and generator_version(results["configs"][task])
    return "1" if is_first else str(results["versions"][task])


def model_name(results: dict[str, Any]) -> str:
    return str(results.get("model_name") or results["config"]["model"])


def from_results(path: Path) -> Run:
    results = json.loads(path.read_bytes())
    logs = [
        _Log(task, pipeline, task if len(pipelines) == 1 else f"{task} ({pipeline})")
        for task, config in results["configs"].items()
        for pipelines in [our_pipelines(config)]
        for pipeline in pipelines
    ]
    if not logs:
        raise InputError(
            f"{path} has none of our tasks or filters. Run `hardmath grade` on it first, and give the file "
            "of verdicts."
        )
    by_log = {log: _attempts(path, results, log) for log in logs}
    prompts, problems = [], []
    for log, attempts in by_log.items():
        problems.append(len(by_problem(attempts)))
        shots = results["configs"][log.task].get("num_fewshot") or 0
        first = next(read_rows(samples_file(path, log.task), bool)).fields
        prompts.append(
            prompt_name(first["arguments"]["gen_args_0"]["arg_0"], attempts[0].item, results, shots)
        )
    return Run(
        model_name(results),
        path,
        [attempt for attempts in by_log.values() for attempt in attempts],
        lambda: (
            text
            for log in logs
            for _, text in read_responses(samples_file(path, log.task), pipeline=log.pipeline)
        ),
        run_settings(results, [results["configs"][log.task] for log in logs], prompts),
        {log.task: _version(results, log.task) for log in logs},
        list(_notes(results, logs, problems)),
        secrets=secrets_in(model_arguments(results)),
        date=datetime.fromtimestamp(results["date"], UTC).date() if results.get("date") else None,
    )
