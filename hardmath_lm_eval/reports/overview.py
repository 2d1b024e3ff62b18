"""Runs side by side: models by tasks, then by part, tag, tokens and training step."""

from collections.abc import Iterator, Sequence

from ..benchmarks import catalogue
from ..importers.formula_runs import FormulaRun
from ..runs import lengths, lineup, scores
from ..runs.attempts import Attempt
from ..runs.comparison import standings
from ..runs.figures import AVERAGE, figures_by_task
from ..runs.run import PARTIAL, Run
from ..util.statistics import Estimate
from . import formulas
from .page_links import Selection, run_name
from .summary import caveats as caveats_of
from .summary import detail_tables
from .tables import (
    Cell,
    Dollars,
    Leading,
    Linked,
    Row,
    Table,
    cell_text,
    listed,
    ready,
    rise_text,
    with_links,
)

_MOST_NAMED = 8  # tasks in a sentence
_NONE = Selection([], {})
FLOOR_ROW = "guessing floor"
Columns = dict[str, list[list[Attempt]]]  # under each heading, every run's attempts

_INTERVALS = "In percent, with 95% intervals."
_LEADING = (
    "Marked: a score that a paired test puts above every other in its column "
    "(at 5%, corrected for the number of pairs)."
)


def scored(runs: Sequence[Run]) -> list[Run]:
    """A search is left out: a mean over kinds that were picked for being extreme would mislead."""
    return [run for run in runs if not run.search]


def task_columns(runs: Sequence[Run]) -> Columns:
    return {task: [run.tasks.get(task, []) for run in runs] for task in lineup.headline_tasks(runs)}


def _selections(runs: Sequence[Run]) -> dict[str, list[Selection]]:
    return {task: [Selection.of(run, task) for run in runs] for task in lineup.headline_tasks(runs)}


def _greatest_rises(runs: Sequence[Run]) -> Iterator[str]:
    greatest = []
    tasks = lineup.headline_tasks(runs)
    for run in runs:
        if rises := scores.possible_rises({task: run.tasks[task] for task in tasks if task in run.tasks}):
            task = max(rises, key=rises.__getitem__)
            greatest.append(f"{rise_text(rises[task])[1:]} for {run.name} (on {task})")
    if greatest:
        yield f"Undecided answers earn nothing, and could raise a score by up to {listed(greatest)}."


def caveats(runs: Sequence[Run], in_brief: bool = False) -> list[str]:
    """In brief, it leaves the undecided answers and the faulty rows to the caller."""
    partial = [run.name for run in runs if PARTIAL in run.notes]
    whose = "" if len(partial) == len(runs) else f" for {listed(partial)}"
    said = [text for run in runs for text in caveats_of(run, with_rises=False)]
    if not in_brief:
        said += _greatest_rises(runs)
        said += dict.fromkeys(omission for run in runs for omission in run.omissions)
    if partial:
        sizes = {task: size for run in runs for task, size in run.whole_sizes.items()}
        tasks = [f"{catalogue.display_name(task)} ({size:,} in all)" for task, size in sizes.items()]
        which = listed(tasks) if 0 < len(tasks) <= _MOST_NAMED else "the tasks"
        said.append(f"Only some problems of {which} were run{whose}.")
    return said


def _size(column: Sequence[Estimate | None]) -> int | str:
    sizes = sorted({score.problems for score in column if score})
    return sizes[0] if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"


def floor_of(runs: Sequence[Run], entries: Sequence[Sequence[Attempt]]) -> float | None:
    floors = [
        scores.guessing_floor(entry, run.settings) for run, entry in zip(runs, entries, strict=True) if entry
    ]
    return None if None in floors else max(floor or 0.0 for floor in floors)


def _meaning(heading: str, size: int | str) -> str:
    known = catalogue.named(heading)
    return f"{cell_text(size)} problems" + (f" of {known.title or known.repository.title}." if known else ".")


def _grid(
    title: str,
    note: str,
    runs: Sequence[Run],
    columns: dict[str, list[Selection]],
    metric: str = "score",
    averages: Sequence[Estimate | None] = (),
) -> Table:
    """With `averages`, which are one for each run, a run without a figure keeps its row."""
    ranked = {
        heading: standings([selection.attempts for selection in column], metric)
        for heading, column in columns.items()
    }
    if any(averages):
        ranked[AVERAGE] = list(averages)
    sizes = {heading: _size(column) for heading, column in ranked.items()}

    def cell(heading: str, place: int) -> Linked:
        if heading not in columns:
            return Linked(ranked[heading][place], "")
        link = columns[heading][place].counted().link(metric="" if metric == "score" else metric)
        return Linked(ranked[heading][place], link)

    rows: list[Row] = [
        [run_name(run), *(cell(heading, place) for heading in ranked)]
        for place, run in enumerate(runs)
        if averages or any(column[place] for column in ranked.values())
    ]
    notes = [note, _INTERVALS]
    if any(isinstance(score, Leading) for column in ranked.values() for score in column):
        notes.append(_LEADING)
    if any(isinstance(size, str) for size in sizes.values()):
        notes.append(
            "Runs differ in their problems, so compare with care; a test takes those that two share."
        )
    meanings = {heading: _meaning(heading, size) for heading, size in sizes.items()}
    rows.append(["problems", *sizes.values()])
    return with_links(title, ["model", *ranked], rows, " ".join(notes), meanings)._replace(footers=1)


def has_partial_credit(runs: Sequence[Run]) -> bool:
    return any(0 < attempt.verdict.score < 1 for run in runs for attempt in run.attempts)


def main_table(runs: Sequence[Run]) -> Table:
    columns = task_columns(runs)
    note = "The mean score of a response"
    if has_partial_credit(runs):
        note += ", with partial credit on HARDMath"
    averages = [
        figure and (Leading(*figure.score) if figure.is_best else figure.score)
        for figure in figures_by_task(columns).get(AVERAGE) or [None for _ in runs]
    ]
    note += ". The average weighs the tasks alike." if any(averages) else "."
    table = _grid("Models by tasks", note, runs, _selections(runs), averages=averages)
    floors = [floor_of(runs, columns[task]) if task in columns else None for task in table.headers[1:]]
    if any(floor is not None for floor in floors):
        note = f"{table.note} The guessing floor is the most that we could earn without solving."
        return table._replace(
            rows=[*table.rows[:-1], [FLOOR_ROW, *floors], table.rows[-1]], note=note, footers=2
        )
    return table


def _other_metrics(runs: Sequence[Run]) -> Iterator[Table]:
    columns = _selections(runs)
    if has_partial_credit(runs):
        yield _grid("Full marks", "The share of responses that are wholly right.", runs, columns, "acc")

    def samples(entry: Selection) -> int:
        return scores.fewest_samples(entry.attempts) if entry.attempts else 0

    counts = {task: list(map(samples, entries)) for task, entries in columns.items()}
    for k in sorted({count for column in counts.values() for count in column if count > 1}):
        enough = {
            task: [entry if samples(entry) >= k else _NONE for entry in entries]
            for task, entries in columns.items()
            if max(counts[task]) >= k
        }
        for metric, note in (
            (f"maj@{k}", f"The share of problems whose commonest answer in {k} samples is right."),
            (f"pass@{k}", f"The share of problems with a right answer in {k} samples."),
        ):
            yield _grid(metric, note, runs, enough, metric)


def _by_parts(runs: Sequence[Run], tags: Sequence[str]) -> Iterator[Table]:
    for task, entries in _selections(runs).items():
        for tag in (None, *tags):
            parts = [entry.parts(tag) for entry in entries]
            names = list(dict.fromkeys(name for own in parts for name in own))
            if len(names) > 1:
                has_families = any(entry.attempts and entry.attempts[0].item.family for entry in entries)
                kind = tag or ("family" if has_families else "subject")
                columns = {name: [own.get(name, _NONE) for own in parts] for name in names}
                yield _grid(f"{task} by {kind}", f"The score on each {kind}'s problems.", runs, columns)


def _counts(run: Run, task: str) -> Row:
    counted = Selection.of(run, task).counted()
    unanswered = counted.with_status("no_answer")
    knows_endings = any(attempt.finish_reason for attempt in counted.attempts)
    return [
        run_name(run),
        task or "all",
        counted.size(),
        *(counted.with_status(status).size() for status in ("right", "partial", "wrong", "undecided")),
        unanswered.size(),
        unanswered.with_ending("cut_off").size() if knows_endings else None,
        unanswered.with_ending("failed").size() if run.has_failures else None,
        counted.with_ending("cut_off").size() if knows_endings else None,
        counted.ruled().size() if run.ruled else None,
    ]


def _verdicts(runs: Sequence[Run]) -> Table:
    meanings = {
        "of which cut off": "Those without an answer that reached the token limit.",
        "of which failed": "Those without an answer whose request got no response.",
        "all cut off": "All that reached the token limit, with an answer or without.",
        "ruled": "Verdicts from a person, a judge, a corrected key or an edit.",
    }
    headers = ["model", "task", "responses", "right", "partial", "wrong", "undecided", "no answer", *meanings]
    rows = [_counts(run, task) for run in runs for task in [*run.sets, *([""] if len(run.sets) > 1 else [])]]
    note = "Counts of the responses in the scores. Those from right to no answer add up to all."
    return with_links("Responses by verdict", headers, rows, note, meanings)


def _counted(runs: Sequence[Run]) -> list[tuple[Run, str, list[Attempt]]]:
    return [
        (run, task, entry)
        for task, entries in task_columns(runs).items()
        for run, entry in zip(runs, entries, strict=True)
        if lengths.are_counted(entry)
    ]


def _tokens(runs: Sequence[Run]) -> Table:
    meanings = {
        "total": "All the tokens that were generated, traces included.",
        "mean": "Tokens a response.",
        "median": "Half of the responses are no longer.",
        "longest": "Tokens of the longest response.",
        "when right": "The mean of the responses with full marks.",
        "otherwise": "The mean of the other responses.",
    }
    rows: list[list[Cell]] = [
        [run.name, task, *lengths.lengths(entry)] for run, task, entry in _counted(runs)
    ]
    note = "By each model's own tokenizer."
    return Table("Tokens used", ["model", "task", *meanings], rows, note, meanings)


def budget_table(runs: Sequence[Run]) -> Table:
    counted = _counted(runs)
    limits = lengths.budgets([entry for *_, entry in counted]) if counted else []
    rows: list[list[Cell]] = [
        [run.name, task, *lengths.budget_curve(entry, limits).values()] for run, task, entry in counted
    ]
    meanings = {str(limit): f"The score within {limit:,} tokens a response." for limit in limits}
    note = f"The score if every longer response had been cut off and earned nothing. {_INTERVALS}"
    return Table("Score by token budget", ["model", "task", *meanings], rows, note, meanings)


def cost_table(runs: Sequence[Run]) -> Table:
    rows: list[Row] = [
        [run.name, task, Selection.of(run, task).score(), Dollars(cost), Dollars(1000 * cost / len(entry))]
        for task, entries in task_columns(runs).items()
        for run, entry in zip(runs, entries, strict=True)
        if (cost := lengths.cost_of(entry)) is not None
    ]
    headers = ["model", "task", "score", "cost", "for 1,000 responses"]
    note = f"Costs are from each run's price and its counts of tokens. Scores: {_INTERVALS.lower()}"
    return with_links("Score against cost", headers, rows, note)


def step_table(runs: Sequence[Run]) -> Table:
    tasks = lineup.headline_tasks(runs)
    rows: list[Row] = [
        [name, step, *(Selection.of(run, task).score() for task in tasks)]
        for name, steps in lineup.trainings(runs).items()
        for step, run in steps.items()
    ]
    meanings = {"step": "From the checkpoint's name, revision or folder."}
    note = f"The score of each checkpoint. {_INTERVALS}"
    return with_links("Score by training step", ["training", "step", *tasks], rows, note, meanings)


def with_own_tags(runs: Sequence[Run], tags: Sequence[str]) -> list[str]:
    return list({tag.lower(): tag for tag in (*lineup.own_tags(runs), *tags)}.values())


def tables(runs: Sequence[Run], tags: Sequence[str] = ()) -> list[Table]:
    """The first is models by tasks. The user's own tags are added to those that are asked for."""
    if not (runs := scored(runs)):
        return []
    drafts = [
        main_table(runs),
        *_other_metrics(runs),
        *_by_parts(runs, with_own_tags(runs, tags)),
        _verdicts(runs),
        step_table(runs),
        _tokens(runs),
        budget_table(runs),
        cost_table(runs),
    ]
    return ready(drafts, caveats(runs))


def left_out(runs: Sequence[Run], formula_runs: Sequence[FormulaRun]) -> list[Table]:
    """Each run's tables that none across runs stands for."""
    own = [(run.name, table) for run in runs for table in detail_tables(run)]
    own += [(run.name, table) for run in formula_runs for table in formulas.tables(run)]
    return [table._replace(title=f"{name}: {table.title}") for name, table in own]
