"""The one table that a paper prints: models by tasks, with an average."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean

from ..benchmarks import catalogue
from ..importers.formula_runs import FormulaRun
from ..runs import scores
from ..runs.attempts import Attempt, by_problem
from ..runs.comparison import clear_leader
from ..runs.run import Run
from ..util.statistics import Estimate, mean_interval, mean_of
from . import formats, overview
from .summary import provenance
from .tables import Cell, Figure, Table, listed, percent, without_empty_columns

_AVERAGE = "Average"
_MOST_ACROSS = 4  # columns of scores that a page has room for
Values = Mapping[str, float]  # a run's score on each problem of a column


def _span(counts: set[int]) -> int | str:
    return min(counts) if len(counts) == 1 else f"{min(counts):,}–{max(counts):,}"


def _figures(
    estimates: Sequence[Estimate | None], rises: Sequence[float], values: Sequence[Values]
) -> list[Figure | None]:
    best = clear_leader(values)
    return [
        estimate and Figure(estimate, rise, place == best)
        for place, (estimate, rise) in enumerate(zip(estimates, rises, strict=True))
    ]


def _column(entries: Sequence[Sequence[Attempt]], values: Sequence[Values]) -> list[Figure | None]:
    estimates = [mean_interval(list(own.values())) if own else None for own in values]
    rises = [scores.measure(entry, "undecided").value if entry else 0.0 for entry in entries]
    return _figures(estimates, rises, values)


def _average(
    figures: Mapping[str, Sequence[Figure | None]], values: Mapping[str, Sequence[Values]]
) -> list[Figure | None]:
    """Tasks weigh alike, so in the test a problem counts for less the more problems its task has."""
    rows = [list(filter(None, row)) if all(row) else [] for row in zip(*figures.values(), strict=True)]
    weighted = [
        {
            f"{task}/{key}": score / len(values[task][place])
            for task in figures
            for key, score in values[task][place].items()
            if row
        }
        for place, row in enumerate(rows)
    ]
    estimates = [mean_of([figure.score for figure in row]) if row else None for row in rows]
    return _figures(estimates, [fmean([figure.rise for figure in row] or [0]) for row in rows], weighted)


def _set_name(task: str) -> str:
    return known.title if (known := catalogue.named(task)) else task


def _note(runs: Sequence[Run], columns: overview.Columns, figures: Mapping[str, list[Figure | None]]) -> str:
    shown = [figure for column in figures.values() for figure in column if figure]
    said = ["Mean score over k samples a problem (avg@k) in percent, with 95% intervals over problems."]
    if overview.has_partial_credit(runs):
        said.append("HARDMath gives partial credit.")
    if _AVERAGE in figures:
        said.append("The average weighs all tasks alike.")
    if len(runs) > 1:
        said.append("Bold marks a score that a paired test puts above every other (p < 0.05, corrected).")
    if any(figure.rise for figure in shown):
        said.append("+x: undecided answers earn nothing, and could raise the score by x.")
    floors = {catalogue.display_name(task): overview.floor_of(runs, columns[task]) for task in columns}
    if guessed := [f"{percent(floor)} on {task}" for task, floor in floors.items() if floor]:
        said.append(f"Guessing earns up to {listed(guessed)}.")
    faulty = Counter[str]()
    for run in runs:
        faulty |= Counter(_set_name(task) for task, rows in run.left_out.items() for _ in rows)
    if counts := [f"{count:,} of {name}" for name, count in faulty.items()]:
        said.append(f"Problems with a faulty key or question are left out: {listed(counts)}.")
    said += overview.caveats(runs, in_brief=True)
    if not any(map(provenance, runs)):
        said.append("Every verdict is by rule.")
    return " ".join(said)


def paper_table(runs: Sequence[Run]) -> Table:
    columns = overview.task_columns(runs)
    values = {task: list(map(scores.problem_values, entries)) for task, entries in columns.items()}
    figures = {task: _column(columns[task], values[task]) for task in columns}
    # A part of a benchmark that also stands whole would count twice.
    wholes = {task: known.name for task in columns if (known := catalogue.TASKS.get(task))}
    apart = {task: figures[task] for task in columns if wholes.get(task) not in columns.keys() - {task}}
    if len(apart) > 1 and any(average := _average(apart, values)):
        figures[_AVERAGE] = average
    samples: dict[str, Cell] = {}
    sizes: dict[str, Cell] = {}
    for task, entries in columns.items():
        counts = {len(problem) for entry in entries for problem in by_problem(entry).values()}
        samples[task], sizes[task] = f"avg@{_span(counts)}", _span({len(own) for own in values[task] if own})
    rows: list[list[Cell]] = [
        [run.name, *(column[place] for column in figures.values())] for place, run in enumerate(runs)
    ]
    rows += [
        [label, *(cells.get(task, "") for task in figures)]
        for label, cells in (("Metric", samples), ("Problems", sizes))
    ]
    names = Counter(map(catalogue.display_name, figures))
    headers = [name if names[name := catalogue.display_name(task)] == 1 else task for task in figures]
    note = _note(runs, columns, figures)
    if any(isinstance(size, str) for size in sizes.values()):
        note += " The models did not all get the same problems."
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
    return formats.markdown_file(tables, () if tags is None else overview.findings(runs))
