"""Every benchmark, and which rows each task name stands for."""

import os
from collections.abc import Mapping
from typing import Any

from ..grading import Item
from . import companions, deep, hardmath, hardmath2, math_level5, math_perturb
from .benchmark import MATH_VERIFY, Benchmark, Extra, item_of
from .cache import Row

BENCHMARKS = {
    benchmark.name: benchmark
    for benchmark in (
        *hardmath.BENCHMARKS,
        *hardmath2.BENCHMARKS,
        *deep.BENCHMARKS,
        *math_perturb.BENCHMARKS,
        *math_level5.BENCHMARKS,
        *companions.BENCHMARKS,
    )
}
TASKS = {task: benchmark for benchmark in BENCHMARKS.values() for task in benchmark.tasks}
FOUND = "hardmath_found_"  # starts the name of a task that a search exported
_OTHER_TITLES = {
    "math_perturb": "MATH-Perturb",
    "arithmetic_stories": "Arithmetic stories",
    "formula_mfr": "Formula retrieval (MFR)",
    "formula_nmf": "Formula retrieval (NMF)",
}
_PART_TITLES = {
    "ode": "ODEs",
    "laplace": "Laplace",
    "nondim_symbolic": "symbolic rescaling",
    "nondim_numeric": "numeric rescaling",
    "double_laplace": "double Laplace",
    "degenerate_laplace": "degenerate Laplace",
    "mellin_sum": "Mellin sums",
    "nonlinear_ode": "nonlinear ODEs",
    "nonlinear_pde": "nonlinear PDEs",
    "wkb": "WKB",
}


def named(name: str) -> Benchmark | None:
    """Find a benchmark by its own name, or by that of one of its tasks."""
    return BENCHMARKS.get(name) or TASKS.get(name)


def display_name(name: str) -> str:
    """What a table calls a benchmark or a task. Any other name, such as a user's file's, stays as it is."""
    if not (benchmark := named(name)):
        return _OTHER_TITLES.get(name, name)
    part = benchmark.tasks.get(name)
    return f"{benchmark.title}: {_PART_TITLES.get(part, part.replace('_', ' '))}" if part else benchmark.title


def benchmark_of(item_id: str) -> Benchmark | None:
    return next(
        (benchmark for benchmark in BENCHMARKS.values() if item_id.startswith(benchmark.id_start)), None
    )


def extras_of(row: Row) -> Mapping[str, Extra]:
    """Math-Verify goes with any set of exact answers, but not with one that mixes them with HARDMath."""
    item = item_of(row)
    if benchmark := benchmark_of(item.id):
        return benchmark.extras
    return {} if item.family or row.get("partial_credit") else MATH_VERIFY


def configs_of(repository: str) -> dict[str, Benchmark]:
    """List a repository's benchmarks by config. The default config comes first."""
    return {
        benchmark.config: benchmark
        for benchmark in BENCHMARKS.values()
        if benchmark.repository.name == repository
    }


def rows_of(benchmark: Benchmark, part: str | None = None, settings: Mapping[str, Any] = {}) -> list[Row]:
    """Build or load the rows. A setting that the benchmark does not have is ignored."""
    if (
        benchmark.digest
        and benchmark.repository.on_hub
        and (namespace := os.environ.get("HARDMATH_HUB_NAMESPACE"))
    ):
        from .hub import published_copy

        rows = published_copy(benchmark, namespace)
    else:
        rows = benchmark.rows(
            part, **{name: settings.get(name, usual) for name, usual in benchmark.settings.items()}
        )
    return [row for row in rows if not part or row[benchmark.repository.part_column] == part]


def ill_posed(task: str) -> list[str]:
    """The id and the fault of each published row that a task leaves out."""
    if not (benchmark := TASKS.get(task)) or "ill_posed" not in benchmark.columns:
        return []
    rows = rows_of(benchmark, benchmark.tasks[task])
    return [f"{row['id']}: {row['ill_posed']}" for row in rows if row["ill_posed"]]


def items_of(task: str) -> list[Item]:
    """Return the items that a task scores at its default settings."""
    rows = rows_of(TASKS[task], TASKS[task].tasks[task])
    return [item_of(row) for row in rows if not row.get("ill_posed")]
