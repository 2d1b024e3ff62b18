"""Our tasks for Inspect, which imports this module through its entry point."""

import json
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver, use_tools
from inspect_ai.tool import python as python_tool

from .benchmarks import catalogue
from .benchmarks.benchmark import item_of
from .benchmarks.cache import Row
from .benchmarks.prompts import prompt_for
from .search.stories import DEFAULT_TASK, STORIES_TASK, story_rows

_PERTURB = "math_perturb"  # a group of three benchmarks


@scorer(metrics=[mean(), stderr()])
def grader() -> Scorer:
    """Grades the last reply by the rule of the sample's problem."""

    async def score(state: TaskState, target: Target) -> Score:
        item = item_of(json.loads(state.metadata["hardmath_row"]))
        verdict = item.grade(state.output.completion)
        return Score(
            value=verdict.score,
            answer=verdict.answer,
            explanation=verdict.reason,
            metadata={"status": verdict.status},
        )

    return score


@solver
def naming_model(has_tool: bool) -> Solver:
    """A report names a run by this, and so keeps runs with the tool apart from those without."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.metadata["model"] = f"{state.model}{' with Python' if has_tool else ''}"
        return state

    return solve


def _samples(task_name: str, rows: list[Row]) -> list[Sample]:
    """Each holds its row, from which the scorer and `hardmath report` make the item."""
    return [
        Sample(
            prompt_for(item),
            target=item.truth,
            id=item.id,
            metadata={"task": task_name, "hardmath_row": json.dumps(row)},
        )
        for row in rows
        if not row.get("ill_posed") and not (item := item_of(row)).is_twin
    ]


def _task(samples: list[Sample], python: bool, version: int = 0) -> Task:
    tools = [use_tools(python_tool(timeout=60))] if python else []
    return Task(
        samples,
        setup=naming_model(python),
        solver=[*tools, generate()],
        scorer=grader(),
        sandbox="docker" if python else None,
        version=version,
    )


def _register(name: str, tasks: list[str]) -> None:
    def ours(python: bool = False, **settings: Any) -> Task:
        samples = []
        for part in tasks:
            benchmark = catalogue.TASKS[part]
            if unknown := settings.keys() - benchmark.settings.keys():
                raise ValueError(
                    f"{name} takes {', '.join(['python', *benchmark.settings])}, not {min(unknown)}."
                )
            samples += _samples(part, catalogue.rows_of(benchmark, benchmark.tasks[part], settings))
        return _task(samples, python, benchmark.version)

    task(name=name)(ours)


for _name, _benchmark in (catalogue.TASKS | catalogue.BENCHMARKS).items():
    _register(_name, [_name] if _name in _benchmark.tasks else list(_benchmark.tasks))
_register(_PERTURB, [benchmark.name for benchmark in catalogue.configs_of(_PERTURB).values()])


@task(name=STORIES_TASK)
def stories(python: bool = False) -> Task:
    return _task(_samples(STORIES_TASK, story_rows(*DEFAULT_TASK)), python)
