"""The functions and classes that the task files name."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

import datasets
from lm_eval.api.filter import Filter
from lm_eval.api.metrics import mean
from lm_eval.api.samplers import ContextSampler
from lm_eval.api.task import ConfigurableTask

from ..benchmarks import catalogue, hardmath, math_level5, prompts
from ..benchmarks.benchmark import item_of
from ..benchmarks.cache import Row
from ..benchmarks.loading import load
from ..benchmarks.own import Origin, own_rows, read_problems
from ..families import FAMILIES
from ..models.options import ModelOptions
from ..runs.logged import filtered_attempts, logged_verdicts
from ..runs.regrade import attempt_at
from ..runs.scores import TWIN_ACC, has_value, problem_value, time_outs, vote_metrics
from ..search.spaces import SpaceSettings, rows_of_kinds
from ..search.stories import story_dataset, story_rows
from ..util.errors import InputError
from ..util.log import logger
from .asking import Gate, settled, with_traces
from .clients import client_for
from .clients.base import Reply, prompt_of
from .evaluator import TaskUnavailable, ending_lm_eval, model_arguments, variables_of

__all__ = ["Examples", "Grade", "MathTask", "dataset", "metrics", "prompt", "worked_solution"]

_EXAMPLE_POOL = 24  # stories, unless more are asked for


def _own(origin: dict[str, Any], described: bool) -> list[Row]:
    problems = read_problems(Origin(**origin))
    if problems.faults and not described:
        logger.warning("\n".join(problems.description()))
    return own_rows(problems.items)


def _require_own_seed(metadata: dict[str, Any]) -> None:
    """lm-eval merges the model's arguments into the metadata, over the task's own seed."""
    arguments = model_arguments()
    if "fresh_seed" not in metadata and "seed" in arguments and arguments["seed"] == metadata.get("seed"):
        raise InputError(
            "The `seed` in --model_args would also choose the generated problems. Give the problems their "
            "own seed: "
            """--metadata '{"fresh_seed": 0}' gives the usual ones."""
        )


def _load(benchmark: str, subset: Any, part: Any, metadata: dict[str, Any]) -> datasets.Dataset:
    def given(*names: str) -> dict[str, Any]:
        values = {name: metadata.get(f"fresh_{name}", metadata.get(name)) for name in names}
        return {name: value for name, value in values.items() if value is not None}

    if metadata.get("fresh_version") == 1 and (benchmark != "found" or subset["name"] in FAMILIES):
        raise InputError("This release does not make version 1 of the problems. Drop fresh_version.")
    if benchmark in ("stories", "found") or subset in ("fresh", "deep"):
        _require_own_seed(metadata)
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


class VerdictFilter(Filter):  # type: ignore[misc]
    """Its verdicts are JSON text, since lm-eval logs them through str(). Only `metrics` can score them."""


def require_metrics(task: Any) -> None:
    steps = [step["function"] for pipeline in task.config.filter_list or () for step in pipeline["filter"]]
    gives_verdicts = any(isinstance(step, type) and issubclass(step, VerdictFilter) for step in steps)
    only_predicts = "bypass" in task.aggregation()
    if gives_verdicts and task.config.process_results is not metrics and not only_predicts:
        raise TaskUnavailable(
            f"hardmath-lm-eval: the filters of {task.task_name} give verdicts, which only our metrics can "
            "score. In its YAML, set `process_results: !function hardmath_lm_eval.harness.filters.metrics`."
        )


class MathTask(ConfigurableTask):  # type: ignore[misc]
    """Under plain `lm_eval`, it takes the defaults of `hardmath run` and keeps prompts and traces whole."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config={name: value for name, value in config.items() if name != "class"})
        require_metrics(self)
        for name in ("cut_off", *vote_metrics(self.config.repeats)):
            self.aggregation()[name], self.higher_is_better()[name] = mean, name != "cut_off"

    def build_all_requests(self, **options: Any) -> None:
        # The key of lm-eval's cache leaves out the metadata, which chooses the problems.
        options["cache_requests"] = False
        if (lm := variables_of("evaluate").get("lm")) is None:  # `hardmath run` asks the model itself.
            super().build_all_requests(**options)
            return
        with ending_lm_eval():
            client = client_for(lm, settled(self, lm, options["apply_chat_template"]), self.config.metadata)
            client.check()
            if options["apply_chat_template"]:
                options["chat_template"] = client.renderer(options["chat_template"])
            super().build_all_requests(**options)
            Gate.before(lm).admit(self, client)

    def apply_filters(self) -> None:
        for instance in self.instances:  # Several processes pad their shares with further requests.
            del instance.resps[instance.repeats :]
        super().apply_filters()


def prepare_other_task() -> None:
    """A filter calls this first. In a task of another class, it does what can still be done so late."""
    running = variables_of("evaluate")
    if (task := running.get("task")) is None or isinstance(task, MathTask):
        return
    require_metrics(task)
    metadata = task.config.metadata or {}
    options = ModelOptions(
        "", chat=bool(running["apply_chat_template"]), trace_opened=metadata.get("trace_opened")
    )
    client = client_for(running["lm"], options, metadata)
    with ending_lm_eval():
        if client.end_of_trace:
            raise InputError(
                "With think_end_token, a cut-off trace would be graded as if it were the reply. Add this "
                f"line to the YAML of {task.task_name}: `class: !function "
                "hardmath_lm_eval.harness.tasks.MathTask`"
            )
        asked = [(prompt_of(each), text) for each in task.instances for text in each.resps[: each.repeats]]
        replies = iter(with_traces(client, [(prompt, client.read(prompt, text)) for prompt, text in asked]))
        for instance in task.instances:
            instance.resps[:] = islice(replies, instance.repeats)


class Grade(VerdictFilter):
    """Grades every repeat."""

    def apply(self, resps: Iterable[Sequence[str]], docs: Iterable[Row]) -> list[str]:
        prepare_other_task()
        problems = [
            [
                replace(
                    attempt_at(row, str(reply), maybe_draft=reply.maybe_draft),
                    finish_reason=reply.finish_reason,
                )
                for reply in map(Reply.known, repeats)
            ]
            for repeats, row in zip(resps, docs, strict=True)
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
    cut_off = ["cut_off"] if all(attempt.finish_reason for attempt in samples) else []
    return {name: problem_value(samples, name) for name in (*names, *cut_off)}
