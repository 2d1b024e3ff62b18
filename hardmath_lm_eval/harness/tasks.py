"""The functions and classes that the task files name."""

import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import datasets
from lm_eval.api.filter import Filter
from lm_eval.api.samplers import ContextSampler

from ..answers.reading import traces
from ..benchmarks import catalogue, hardmath, math_level5, prompts
from ..benchmarks.benchmark import item_of
from ..benchmarks.cache import Row
from ..benchmarks.loading import load
from ..benchmarks.own import Origin, own_rows, read_problems
from ..families import FAMILIES
from ..runs.logged import filtered_attempts, logged_verdicts
from ..runs.regrade import attempt_at
from ..runs.scores import TWIN_ACC, has_value, problem_value, time_outs, vote_metrics
from ..search.spaces import SpaceSettings, rows_of_kinds
from ..search.stories import story_dataset, story_rows
from ..util.errors import InputError
from ..util.log import logger

__all__ = ["Examples", "Grade", "dataset", "metrics", "prompt", "worked_solution"]

_EXAMPLE_POOL = 24  # stories, unless more are asked for


class TaskUnavailable(SystemExit, InputError):
    """Ends `lm_eval` with the message alone, not a traceback; a program can catch it as InputError."""


@contextmanager
def ending_lm_eval(where: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise TaskUnavailable(f"hardmath-lm-eval: {where}{error}") from error


def _own(origin: dict[str, Any], described: bool) -> list[Row]:
    problems = read_problems(Origin(**origin))
    if problems.faults and not described:
        logger.warning("\n".join(problems.description()))
    return own_rows(problems.items)


def _load(benchmark: str, subset: Any, part: Any, metadata: dict[str, Any]) -> datasets.Dataset:
    def given(*names: str) -> dict[str, Any]:
        values = {name: metadata.get(f"fresh_{name}", metadata.get(name)) for name in names}
        return {name: value for name, value in values.items() if value is not None}

    if metadata.get("fresh_version") == 1 and (benchmark != "found" or subset["name"] in FAMILIES):
        raise InputError("This release does not make version 1 of the problems. Drop fresh_version.")
    if benchmark == "stories":
        return story_dataset(**given("size", "seed", "min_depth", "max_depth", "theme"))
    if benchmark == "own":
        return datasets.Dataset.from_list(_own(subset, metadata.get("described", False)))
    if benchmark == "found":  # a task that a search exported
        return datasets.Dataset.from_list(
            rows_of_kinds(SpaceSettings(**subset), part, **given("size", "seed"))
        )
    return load(benchmark, subset, part, **given("size", "seed", "level", "words"))


def dataset(
    benchmark: str, subset: Any = None, part: Any = None, **metadata: Any
) -> dict[str, datasets.Dataset]:
    """lm-eval passes the task's metadata and the model's arguments together."""
    with ending_lm_eval():
        rows = _load(benchmark, subset, part, metadata)
    if "ill_posed" in rows.features and (left_out := sum(map(bool, rows["ill_posed"]))):
        logger.warning("%s %s: %d of %d rows are ill-posed and left out", subset, part, left_out, len(rows))
        rows = rows.select([place for place, reason in enumerate(rows["ill_posed"]) if not reason])
    return {"test": rows}


def prompt(row: Row) -> str:
    return prompts.prompt_for(item_of(row))


def worked_solution(row: Row) -> str:
    return str(row["solution"])


@cache
def _story_examples(count: int) -> list[Row]:
    return story_rows(count, "examples", min_depth=2, max_depth=3)


def _examples(row: Row, count: int) -> list[Row]:
    item = item_of(row)
    if benchmark := catalogue.benchmark_of(item.id):
        return benchmark.examples(row, count)
    if "structure" in row:
        return _story_examples(max(count, _EXAMPLE_POOL))
    return (
        hardmath.examples(row | {"family": item.family}, count)
        if item.family
        else math_level5.examples(row, count)
    )


class Examples(ContextSampler):  # type: ignore[misc]
    """Few-shot examples of the problem's own family or subject, never from the test rows.

    The task files name the test split only so that lm-eval passes the problem in. Examples are loaded on
    first use, and are the same for all problems of a kind, so that an engine can cache their prefix.
    """

    seed: int | None = None

    def set_rnd(self, rnd: int | None) -> "Examples":
        self.seed = rnd
        return self

    def sample(self, n: int, eval_doc: Row, **_: Any) -> Sequence[Row]:
        with ending_lm_eval():
            pool = _examples(eval_doc, n)
        return random.Random(self.seed).sample(pool, n)


def with_open_traces(resps: Iterable[Sequence[str | None]]) -> list[list[str]]:
    """A filter sees no prompt, so only the other responses can show that the prompts opened a trace."""
    texts = [["" if response is None else response for response in repeats] for repeats in resps]
    opening = traces.usual_opening(
        [traces.closed_unopened(response) for repeats in texts for response in repeats]
    )
    return [[traces.reopened(response, opening) for response in repeats] for repeats in texts]


class Grade(Filter):  # type: ignore[misc]
    """Grades every repeat. lm-eval logs the result through str(), so it is JSON text."""

    def apply(self, resps: Iterable[Sequence[str]], docs: Iterable[Row]) -> list[str]:
        problems = [
            [attempt_at(row, response) for response in repeats]
            for repeats, row in zip(with_open_traces(resps), docs, strict=True)
        ]
        for note in time_outs(attempt for problem in problems for attempt in problem):
            logger.warning(note)
        return list(map(logged_verdicts, problems))


def metrics(row: Row, results: Sequence[str]) -> dict[str, float]:
    """Means over the samples; with several, maj@K and pass@k too."""
    samples, row = filtered_attempts(row, results[0])
    if not samples:
        raise TaskUnavailable(
            "hardmath-lm-eval: `metrics` scores verdicts. Put the filter Equivalent last in each filter_list."
        )
    if samples[0].verdict.fault:
        return {}  # which leaves the problem out of every mean
    if samples[0].item.is_twin:
        return {TWIN_ACC: problem_value(samples, TWIN_ACC)}
    first = samples[0]
    partial_credit = ["score"] if first.item.family or row.get("partial_credit") else []
    extras = [name for name in first.extras if any(has_value(attempt, name) for attempt in samples)]
    decoy = ["decoy"] if first.item.has_decoy else []
    names = ["acc", "no_answer", "undecided", *partial_credit, *extras, *vote_metrics(len(samples)), *decoy]
    return {name: problem_value(samples, name) for name in names}
