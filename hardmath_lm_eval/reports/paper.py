"""The one table that a paper prints: models by tasks, with an average."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ..benchmarks import catalogue
from ..importers.formula_runs import FormulaRun
from ..runs.attempts import Attempt, by_problem
from ..runs.figures import AVERAGE, figures_by_task
from ..runs.run import Run
from . import formats, overview
from .findings import findings
from .summary import provenance
from .tables import Cell, Figure, Table, listed, percent, without_empty_columns

_MOST_ACROSS = 4  # columns of scores that a page has room for
_NOTABLE_FLOOR = 0.1


def _span(counts: set[int]) -> int | str:
    return min(counts) if len(counts) == 1 else f"{min(counts):,}–{max(counts):,}"


def _sample_counts(attempts: Sequence[Attempt]) -> set[int]:
    return set(map(len, by_problem(attempts).values()))


def _set_name(task: str) -> str:
    return known.title if (known := catalogue.named(task)) else task


def _note(runs: Sequence[Run], columns: overview.Columns, figures: Mapping[str, list[Figure | None]]) -> str:
    shown = [figure for column in figures.values() for figure in column if figure]
    said = ["Mean score over each problem's samples, in percent, with 95% intervals over problems."]
    if overview.has_partial_credit(runs):
        said.append("HARDMath gives partial credit.")
    if AVERAGE in figures:
        said.append("The average weighs all tasks alike.")
    if len(runs) > 1:
        said.append("Bold marks a score that a paired test puts above every other (p < 0.05, corrected).")
    if any(figure.rise for figure in shown):
        said.append("+x: undecided answers earn nothing, and could raise the score by x.")
    floors = {catalogue.display_name(task): overview.floor_of(runs, columns[task]) for task in columns}
    if guessed := [
        f"{percent(floor)} on {task}" for task, floor in floors.items() if floor and floor >= _NOTABLE_FLOOR
    ]:
        said.append(f"Guessing earns up to {listed(guessed)}.")
    faulty = Counter[str]()
    for run in runs:
        faulty |= Counter(_set_name(task) for task, rows in run.left_out.items() for _ in rows)
    if counts := [f"{count:,} of {name}" for name, count in faulty.items()]:
        said.append(f"Problems with a faulty key or an ill-posed question are left out: {listed(counts)}.")
    said += overview.caveats(runs, in_brief=True)
    if not any(map(provenance, runs)):
        said.append("Every verdict is by rule.")
    return " ".join(said)


def paper_table(runs: Sequence[Run]) -> Table:
    columns = overview.task_columns(runs)
    figures = figures_by_task(columns)
    samples: dict[str, Cell] = {}
    sizes: dict[str, Cell] = {}
    tasks_by_samples: dict[str, list[str]] = {}  # Only those on which the models differ.
    for task, entries in columns.items():
        counts = {run.name: _sample_counts(entry) for run, entry in zip(runs, entries, strict=True) if entry}
        samples[task] = f"avg@{_span(set().union(*counts.values()))}"
        if len(set(map(_span, counts.values()))) > 1:
            each = listed([f"{_span(own)} for {name}" for name, own in counts.items()])
            tasks_by_samples.setdefault(each, []).append(catalogue.display_name(task))
        sizes[task] = _span({figure.score.problems for figure in figures[task] if figure})
    unequal = [f"Samples of {listed(tasks)}: {each}." for each, tasks in tasks_by_samples.items()]
    rows: list[list[Cell]] = [
        [run.name, *(column[place] for column in figures.values())] for place, run in enumerate(runs)
    ]
    rows += [
        [label, *(cells.get(task, "") for task in figures)]
        for label, cells in (("Metric", samples), ("Problems", sizes))
    ]
    names = Counter(map(catalogue.display_name, figures))
    headers = [name if names[name := catalogue.display_name(task)] == 1 else task for task in figures]
    if any(isinstance(size, str) for size in sizes.values()):
        unequal.append("The models did not all get the same problems.")
    note = " ".join([_note(runs, columns, figures), *unequal])
    return without_empty_columns(Table("Mathematics benchmarks", ["Model", *headers], rows, note))


def upright(table: Table) -> Table:
    """For a page or a terminal, where many tasks must go down and the models across."""
    *models, samples, sizes = table.rows
    if len(table.headers) - 1 <= max(_MOST_ACROSS, len(models)):
        return table
    headers, *rows = zip(["Task", *table.headers[1:]], samples, sizes, *models, strict=True)
    return table._replace(headers=list(map(str, headers)), rows=rows)


def document(
    suffix: str, runs: Sequence[Run], formula_runs: Sequence[FormulaRun], tags: Sequence[str] | None = None
) -> str:
    """A .tex or .md file. Unless `tags` is None, every other table follows, with those by these tags."""
    models = overview.scored(runs)
    tables = [paper_table(models)] if models else []
    if suffix == ".tex":
        tables = list(map(upright, tables))
    if tags is None:  # Searches and formula retrieval have no place in the paper's table.
        tables += overview.left_out([run for run in runs if run.search], formula_runs)
    else:
        tables += overview.tables(runs, tags) + overview.left_out(runs, formula_runs)
    if suffix == ".tex":
        return formats.latex_file(tables)
    return formats.markdown_file(tables, () if tags is None else findings(runs))
