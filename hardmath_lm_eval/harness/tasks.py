"""The functions and classes that the task files name."""

import json
import logging
import random
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import datasets
from lm_eval.api.filter import Filter
from lm_eval.api.samplers import ContextSampler

from ..benchmarks import math_sets, scoring
from ..benchmarks.cache import Row
from ..benchmarks.loading import fresh_rows, load
from ..benchmarks.prompts import prompt
from ..errors import InputError
from ..search.spaces import SpaceSettings, rows_of_kinds
from ..search.stories import story_dataset, story_rows

__all__ = ["Examples", "Grade", "dataset", "metrics", "prompt", "worked_solution"]

_EXAMPLE_POOL = 24  # generated examples a family, unless more are asked for
_logger = logging.getLogger("lm_eval")


class TaskUnavailable(SystemExit, InputError):
    """Ends `lm_eval` with the message alone, not a traceback; a program can catch it as InputError."""


def _load(benchmark: str, subset: Any, part: Any, metadata: dict[str, Any]) -> datasets.Dataset:
    def given(*names: str) -> dict[str, Any]:
        values = {name: metadata.get(f"fresh_{name}", metadata.get(name)) for name in names}
        return {name: value for name, value in values.items() if value is not None}

    if benchmark == "stories":
        return story_dataset(**given("size", "seed", "min_depth", "max_depth", "theme"))
    if benchmark == "found":  # a task that a search exported
        return datasets.Dataset.from_list(
            rows_of_kinds(SpaceSettings(**subset), part, **given("size", "seed"))
        )
    return load(benchmark, subset, part, **given("size", "seed", "level", "words"))


def dataset(
    benchmark: str, subset: Any = None, part: Any = None, **metadata: Any
) -> dict[str, datasets.Dataset]:
    """lm-eval passes the task's metadata and the model's arguments together."""
    try:
        rows = _load(benchmark, subset, part, metadata)
    except InputError as error:
        raise TaskUnavailable(f"hardmath-lm-eval: {error}") from error
    if "ill_posed" in rows.features and (left_out := sum(map(bool, rows["ill_posed"]))):
        _logger.warning("%s %s: %d of %d rows are ill-posed and left out", subset, part, left_out, len(rows))
        rows = rows.select([place for place, reason in enumerate(rows["ill_posed"]) if not reason])
    return {"test": rows}


def worked_solution(row: Row) -> str:
    return str(row["solution"])


@cache
def _math_examples() -> list[Row]:
    return math_sets.examples()


@cache
def _generated_examples(family: str, count: int) -> list[Row]:
    return fresh_rows(family, count, seed=0, level="published", split="example")


@cache
def _story_examples(count: int) -> list[Row]:
    return story_rows(count, "examples", min_depth=2, max_depth=3)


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
        try:
            if "family" in eval_doc:
                pool = _generated_examples(eval_doc["family"], max(n, _EXAMPLE_POOL))
            elif "structure" in eval_doc:
                pool = _story_examples(max(n, _EXAMPLE_POOL))
            else:
                pool = [row for row in _math_examples() if row["subject"] == eval_doc["subject"]]
            if n > len(pool):
                raise InputError(f"{eval_doc['subject']} has {len(pool)} examples; lower --num_fewshot.")
        except InputError as error:
            raise TaskUnavailable(f"hardmath-lm-eval: {error}") from error
        return random.Random(self.seed).sample(pool, n)


class Grade(Filter):  # type: ignore[misc]
    """Grades every repeat. lm-eval logs the result through str(), so it is JSON text."""

    def apply(self, resps: Iterable[Sequence[str]], docs: Iterable[Row]) -> list[str]:
        return [
            json.dumps([scoring.judged(response, row) for response in responses])
            for responses, row in zip(resps, docs, strict=True)
        ]


def metrics(row: Row, results: Sequence[str]) -> dict[str, float]:
    return scoring.metrics(json.loads(results[0]), row)
