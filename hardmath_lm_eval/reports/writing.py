"""A report as the file that its name asks for."""

from collections.abc import Sequence
from pathlib import Path

from ..importers.formula_runs import FormulaRun
from ..runs.run import Run
from ..util import outputs
from ..util.errors import InputError
from . import formats, overview, pages, paper
from .charts import charts
from .page_data import JOB

_PAGES, _IMAGES, LONG = (".html", ".htm"), (".png", ".pdf", ".svg"), (".csv", ".json")
SUFFIXES = (*_PAGES, *LONG, ".md", ".tex", *_IMAGES)


def require_writable(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the report's name must end in one of {', '.join(SUFFIXES)}.")
    outputs.require_writable(path, JOB)


def _contents(
    path: Path, runs: Sequence[Run], formula_runs: Sequence[FormulaRun], tags: Sequence[str], has_all: bool
) -> dict[Path, bytes]:
    suffix = path.suffix.lower()
    if suffix in _IMAGES:
        return {
            path.with_stem(f"{path.stem}-{chart.name}") if place else path: chart.image(suffix[1:])
            for place, chart in enumerate(charts(runs))
        }
    if suffix in LONG:
        write = formats.long_csv if suffix == ".csv" else formats.long_json
        return {path: write(runs).encode()} if overview.scored(runs) else {}
    return {path: paper.document(suffix, runs, formula_runs, tags if has_all or tags else None).encode()}


def write(
    path: Path,
    runs: Sequence[Run],
    formula_runs: Sequence[FormulaRun],
    tags: Sequence[str],
    all_tables: bool = False,
) -> list[Path]:
    """Returns the files: beside `path` lie each chart but the first, and a large page's texts."""
    if path.suffix.lower() in _PAGES:
        return pages.write_report(runs, path, formula_runs, tags)
    if not (contents := _contents(path, runs, formula_runs, tags, all_tables)):
        raise InputError(f"These runs have no scores by task for {path}. Ask for .html, .md or .tex.")
    for file in contents:
        outputs.require_writable(file, JOB)
    for file, content in contents.items():
        with outputs.writing(file, JOB) as scratch:
            scratch.write_bytes(content)
    return list(contents)
