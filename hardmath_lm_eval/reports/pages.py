"""HTML that asks nothing of the network. Model text enters it as packed data, or escaped by Jinja."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ..importers.flips import flip
from ..importers.formula_runs import FormulaRun
from ..runs.run import Run
from ..util import outputs
from ..util.files import printable, replacing
from ..util.statistics import Change, Estimate
from . import formats, formulas, overview, page_data, paper, summary
from .charts import Chart, charts
from .findings import findings as findings_of
from .page_links import address
from .tables import INDENT, Leading, Table, cell_text

_TEMPLATES = Path(__file__).with_name("templates")
_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_PAGES.filters |= {
    "cell_text": cell_text,
    "markdown": formats.markdown,
    "latex": formats.latex,
    "of_run": lambda table, name: table._replace(title=f"{name}: {table.title}"),
    "csv": formats.table_csv,
    "base64": lambda text: base64.b64encode(printable(text).encode()).decode(),
}
_PAGES.tests |= {
    "score": lambda cell: isinstance(cell, Estimate) and not isinstance(cell, Change),
    "estimate": lambda cell: isinstance(cell, Estimate),
    "leading": lambda cell: isinstance(cell, Leading),
    "part": lambda cell: isinstance(cell, str) and cell.startswith(INDENT),
}
_PAGES.globals["address"] = address
_TEX_EXTENSIONS = ("boldsymbol", "enclose", "cancel", "gensymb", "textmacros", "upgreek")


def write_page(
    path: Path,
    template: str,
    scripts: Sequence[str],
    loads_scripts: bool = False,
    writer: page_data.Writer = replacing,
    **values: Any,
) -> None:
    """The page's policy lets only these scripts run, and with `loads_scripts` the files that they name."""
    digests = (base64.b64encode(hashlib.sha256(source.encode()).digest()).decode() for source in scripts)
    sources = [f"'sha256-{digest}'" for digest in digests]
    if loads_scripts:
        sources.append("'strict-dynamic'")
    parts = _PAGES.get_template(template).generate(
        scripts=list(map(Markup, scripts)), script_sources=" ".join(sources), **values
    )
    with writer(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(map(printable, parts))


def script(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


def _mathjax() -> str:
    """MathJax draws formulas as outlines, so the page needs no font. Its parts must run as one script."""
    folder = Path(str(distribution("django-static-mathjax").locate_file("mathjax/static/mathjax/es5")))
    files = ["tex-mml-svg.js", *(f"input/tex/extensions/{name}.js" for name in _TEX_EXTENSIONS)]
    notice = "/* MathJax, copyright The MathJax Consortium, under the Apache License 2.0 */\n"
    return notice + "\n".join((folder / file).read_text(encoding="utf-8") for file in files)


def _scripts(has_responses: bool) -> list[str]:
    def own(*names: str) -> list[str]:
        return [script(f"report/{name}.js") for name in names]

    if not has_responses:
        return [script("sorting.js"), *own("common", "address", "tables", "views")]
    before = own("common", "address", "store", "formula")  # MathJax reads its settings as it starts.
    after = own("prose", "search", "selection", "figures", "list", "problem", "compare", "tables", "views")
    return [script("sorting.js"), *before, _mathjax(), *after]


def _parts(tables: Sequence[Table], drawn: Sequence[Chart]) -> list[tuple[Table | None, Chart | None]]:
    """Each table with the chart of its title, and then the other charts."""
    waiting = {chart.title: chart for chart in drawn}
    paired = [(table, waiting.pop(table.title, None)) for table in tables]
    return [*paired, *((None, chart) for chart in waiting.values())]


def _downloads(runs: Sequence[Run], formula_runs: Sequence[FormulaRun]) -> dict[str, Any]:
    """By suffix: the format's name, and what `--output` would write."""
    files = {
        "md": ("Markdown", paper.document(".md", runs, formula_runs)),
        "tex": ("LaTeX", paper.document(".tex", runs, formula_runs)),
    }
    if overview.scored(runs):
        files |= {"csv": ("CSV", formats.long_csv(runs)), "json": ("JSON", formats.long_json(runs))}
    return files


def _names_by_note(runs: Sequence[Run | FormulaRun]) -> dict[str, list[str]]:
    notes = dict.fromkeys(note for run in runs for note in run.notes)
    return {note: [run.name for run in runs if note in run.notes] for note in notes}


def write_report(
    runs: Sequence[Run],
    path: Path,
    formula_runs: Sequence[FormulaRun] = (),
    tags: Sequence[str] = (),
    most_inline: float = page_data.MOST_INLINE,
    leaderboard: str | None = None,  # the address of one that the page is part of
) -> list[Path]:
    """Returns the page, and its folder of texts where they came to more than `most_inline` packed bytes."""
    across, findings = overview.tables(runs, tags), findings_of(runs)
    searches_and_formulas = overview.left_out([run for run in runs if run.search], formula_runs)
    every_tag = overview.with_own_tags(runs, tags)
    writer: page_data.Writer = replacing  # A site keeps its own list of its files.
    if not leaderboard:
        outputs.require_writable(path, page_data.JOB)
        writer = partial(outputs.writing, job=page_data.JOB)
    texts = page_data.Texts(path, most_inline, writer)
    compared = [] if leaderboard else overview.scored(runs)  # A leaderboard's ranks are its comparison.
    index = page_data.index(runs, every_tag, texts, compared) if runs else None
    write_page(
        path,
        "report.html",
        _scripts(bool(runs)),
        loads_scripts=bool(texts.files),
        writer=writer,
        stem=path.stem,
        leaderboard=leaderboard,
        findings=findings,
        notes=_names_by_note([*runs, *formula_runs]),
        flips=Counter(filter(None, (flip(attempt) for run in runs for attempt in run.attempts))),
        parts=_parts(across + searches_and_formulas, charts(runs)),
        runs=[(run, summary.tables(run, tags)) for run in runs]
        + [(run, formulas.tables(run)) for run in formula_runs],
        responses=sum(len(run.attempts) for run in runs),
        compared=[run.name for run in compared] if len(compared) > 1 else [],
        downloads=_downloads(runs, formula_runs),
        index=index,
        chunks=texts.inline,
    )
    texts.remove_stale()
    return [path, texts.folder] if texts.files else [path]
