"""The Hub's dataset repositories as folders: Parquet, eval.yaml and a card."""

from collections import Counter
from itertools import chain
from pathlib import Path

import jinja2
import yaml
from huggingface_hub import DatasetCardData

from ...util import folders
from ...util.errors import InputError
from .. import catalogue, keys
from ..benchmark import Benchmark
from ..loading import load
from . import EVAL_YAML

REPOSITORIES = {
    benchmark.repository.name: benchmark.repository
    for benchmark in catalogue.BENCHMARKS.values()
    if benchmark.repository.on_hub
}
_JOB = "datasets build"
_CARDS = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "cards"), undefined=jinja2.StrictUndefined, trim_blocks=True
)


def _configs(name: str) -> dict[str, tuple[Benchmark, str | None]]:
    """Each benchmark is a config. So is each HARDMath family, from the first set that has it."""
    benchmarks = catalogue.configs_of(name)
    configs: dict[str, tuple[Benchmark, str | None]] = {
        config: (benchmark, None) for config, benchmark in benchmarks.items()
    }
    by_family = [
        benchmark.repository
        for benchmark in benchmarks.values()
        if benchmark.repository.part_column == "family"
    ]
    for family in dict.fromkeys(part for repository in by_family for part in repository.parts):
        configs[family] = (
            next(benchmark for benchmark in benchmarks.values() if family in benchmark.parts),
            family,
        )
    return configs


def _eval_yaml(name: str) -> str:
    config_of = {rows: config for config, rows in _configs(name).items()}
    title = REPOSITORIES[name].title
    content = {
        "name": title,
        "description": f"{title}, graded by computation with hardmath-lm-eval.",
        "evaluation_framework": "lm-evaluation-harness",
        "tasks": [
            {"id": task, "config": config_of.get((benchmark, part), benchmark.config), "split": "test"}
            for benchmark in catalogue.configs_of(name).values()
            for task, part in ({benchmark.name: None} | benchmark.tasks).items()
        ],
    }
    return yaml.safe_dump(content, sort_keys=False)


def _files(name: str) -> list[str]:
    return [*(f"{config}/test.parquet" for config in _configs(name)), EVAL_YAML, "README.md"]


def require_writable(name: str, folder: Path) -> None:
    if name not in REPOSITORIES:
        raise InputError(f"There is no dataset {name!r}. Choose from: {', '.join(REPOSITORIES)}.")
    folders.require_writable(folder, _files(name), _JOB)


def build(name: str, folder: Path, namespace: str | None = None) -> dict[str, int]:
    """Write one repository, and return the number of rows in each config."""
    tables = {
        config: load(name, benchmark.config, part) for config, (benchmark, part) in _configs(name).items()
    }
    sizes = {config: len(table) for config, table in tables.items()}
    published = {config: tables[config] for config in ("mini", "word", "full") if config in tables}
    metadata = DatasetCardData(
        pretty_name=REPOSITORIES[name].title,
        license=REPOSITORIES[name].licence,
        language="en",
        task_categories=["text-generation"],
        tags=["math", "benchmark"],
        configs=[
            {"config_name": config, "data_files": [{"split": "test", "path": f"{config}/test.parquet"}]}
            | ({"default": True} if config == next(iter(tables)) else {})
            for config in tables
        ],
    )
    text = _CARDS.get_template(f"{name}.md").render(
        repository=f"{namespace or 'NAMESPACE'}/{name}",
        task=name,
        sizes=sizes,
        meanings=keys.DEFECTS,
        defects={
            config: Counter(chain.from_iterable(table["defects"])) for config, table in published.items()
        },
        ill_posed={config: sum(map(bool, table["ill_posed"])) for config, table in published.items()},
        errata={  # a row may be in several configs
            row["id"]: row for table in tables.values() for row in table if row.get("erratum")
        }.values(),
    )
    with folders.writing(folder, _files(name), _JOB) as scratches:
        for config, table in tables.items():
            table.to_parquet(scratches[f"{config}/test.parquet"])
        scratches[EVAL_YAML].write_text(_eval_yaml(name), encoding="utf-8")
        scratches["README.md"].write_text(f"---\n{metadata.to_yaml()}\n---\n\n{text}\n", encoding="utf-8")
    return sizes
