"""The Hub's dataset repositories as folders: Parquet, eval.yaml and a card."""

from collections import Counter
from pathlib import Path

import jinja2
import yaml
from huggingface_hub import DatasetCardData

from ...util.errors import InputError
from ...util.files import replacing
from .. import catalogue, keys
from ..benchmark import Benchmark
from ..loading import load
from . import EVAL_YAML

REPOSITORIES = {
    one.repository.name: one.repository for one in catalogue.BENCHMARKS.values() if one.repository.on_hub
}
_CARDS = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "cards"), undefined=jinja2.StrictUndefined, trim_blocks=True
)


def _configs(name: str) -> dict[str, tuple[Benchmark, str | None]]:
    """Each benchmark is a config. So is each HARDMath family, from the first set that has it."""
    benchmarks = catalogue.configs_of(name)
    configs: dict[str, tuple[Benchmark, str | None]] = {
        config: (one, None) for config, one in benchmarks.items()
    }
    by_family = [one.repository for one in benchmarks.values() if one.repository.part_column == "family"]
    for family in dict.fromkeys(part for repository in by_family for part in repository.parts):
        configs[family] = next(one for one in benchmarks.values() if family in one.parts), family
    return configs


def _eval_yaml(name: str) -> str:
    config_of = {rows: config for config, rows in _configs(name).items()}
    title = REPOSITORIES[name].title
    content = {
        "name": title,
        "description": f"{title}, graded by computation with hardmath-lm-eval.",
        "evaluation_framework": "lm-evaluation-harness",
        "tasks": [
            {"id": task, "config": config_of.get((one, part), one.config), "split": "test"}
            for one in catalogue.configs_of(name).values()
            for task, part in ({one.name: None} | one.tasks).items()
        ],
    }
    return yaml.safe_dump(content, sort_keys=False)


def build(benchmark: str, folder: Path, namespace: str | None = None) -> dict[str, int]:
    """Write one repository. Returns the rows in each config."""
    if benchmark not in REPOSITORIES:
        raise InputError(f"There is no dataset {benchmark!r}. Choose from: {', '.join(REPOSITORIES)}.")
    tables = {
        config: load(benchmark, one.config, part) for config, (one, part) in _configs(benchmark).items()
    }
    sizes = {config: len(table) for config, table in tables.items()}
    published = {config: tables[config] for config in ("mini", "word", "full") if config in tables}
    metadata = DatasetCardData(
        pretty_name=REPOSITORIES[benchmark].title,
        license=REPOSITORIES[benchmark].licence,
        language="en",
        task_categories=["text-generation"],
        tags=["math", "benchmark"],
        configs=[
            {"config_name": config, "data_files": [{"split": "test", "path": f"{config}/test.parquet"}]}
            | ({"default": True} if config == next(iter(tables)) else {})
            for config in tables
        ],
    )
    text = _CARDS.get_template(f"{benchmark}.md").render(
        repository=f"{namespace or 'NAMESPACE'}/{benchmark}",
        task=benchmark,
        sizes=sizes,
        meanings=keys.DEFECTS,
        defects={
            config: Counter(d for found in table["defects"] for d in found)
            for config, table in published.items()
        },
        ill_posed={config: sum(map(bool, table["ill_posed"])) for config, table in published.items()},
        errata=[
            row for table in tables.values() if "erratum" in table.features for row in table if row["erratum"]
        ],
    )
    for config, table in tables.items():
        with replacing(folder / config / "test.parquet") as scratch:
            table.to_parquet(scratch)
    (folder / EVAL_YAML).write_text(_eval_yaml(benchmark), encoding="utf-8")
    (folder / "README.md").write_text(f"---\n{metadata.to_yaml()}\n---\n\n{text}\n", encoding="utf-8")
    return sizes
