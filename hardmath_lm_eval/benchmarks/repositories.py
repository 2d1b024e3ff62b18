"""The Hub's dataset repositories as folders: Parquet, eval.yaml and a card."""

from collections import Counter
from pathlib import Path

import jinja2
import yaml
from huggingface_hub import DatasetCardData

from ..errors import InputError
from ..families import FAMILIES
from ..files import replacing
from . import catalogue, keys
from .loading import CONFIGS, load

_ABOUT = {
    "hardmath": ("HARDMath with computed answers", "mit"),
    "math_perturb": ("MATH-Perturb with its originals", "apache-2.0"),
    "math_level5": ("MATH Level 5", "mit"),
}
_CARDS = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "cards"), undefined=jinja2.StrictUndefined, trim_blocks=True
)


def configs_of(benchmark: str) -> dict[str, catalogue.Rows]:
    configs = {config: catalogue.Rows(benchmark, config) for config in CONFIGS[benchmark]}
    if benchmark == "hardmath":  # the mini set has no root corrections
        for family in FAMILIES:
            configs[family] = catalogue.TASKS.get(f"hardmath_{family}") or catalogue.Rows(
                benchmark, "full", family
            )
    return configs


def _eval_yaml(benchmark: str) -> str:
    config_of = {rows: config for config, rows in configs_of(benchmark).items()}
    named = {name: catalogue.rows_of(name) for name in (*catalogue.SETS, *catalogue.TASKS)}
    content = {
        "name": _ABOUT[benchmark][0],
        "description": f"{_ABOUT[benchmark][0]}, graded by computation with hardmath-lm-eval.",
        "evaluation_framework": "lm-evaluation-harness",
        "tasks": [
            {"id": name, "config": config_of.get(rows, rows.config), "split": "test"}
            for name, rows in named.items()
            if rows.benchmark == benchmark
        ],
    }
    return yaml.safe_dump(content, sort_keys=False)


def build(benchmark: str, folder: Path) -> dict[str, int]:
    """Write one repository. Returns the rows in each config."""
    if benchmark not in CONFIGS:
        raise InputError(f"There is no dataset {benchmark!r}. Choose from: {', '.join(CONFIGS)}.")
    tables = {config: load(*rows) for config, rows in configs_of(benchmark).items()}
    sizes = {config: len(table) for config, table in tables.items()}
    published = {config: tables[config] for config in ("mini", "word", "full") if config in tables}
    metadata = DatasetCardData(
        pretty_name=_ABOUT[benchmark][0],
        license=_ABOUT[benchmark][1],
        language="en",
        task_categories=["text-generation"],
        tags=["math", "benchmark"],
        configs=[
            {"config_name": config, "data_files": [{"split": "test", "path": f"{config}/test.parquet"}]}
            | ({"default": True} if config == CONFIGS[benchmark][0] else {})
            for config in tables
        ],
    )
    text = _CARDS.get_template(f"{benchmark}.md").render(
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
    (folder / "eval.yaml").write_text(_eval_yaml(benchmark), encoding="utf-8")
    (folder / "README.md").write_text(f"---\n{metadata.to_yaml()}\n---\n\n{text}\n", encoding="utf-8")
    return sizes
