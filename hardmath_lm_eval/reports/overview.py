"""Runs side by side: models by tasks, then by part, tag, tokens and training step; and all that in words."""

from collections.abc import Iterator, Sequence

from ..benchmarks import catalogue
from ..importers.formula_runs import FormulaRun
from ..runs import lengths, lineup, robustness, scores
from ..runs.attempts import Attempt, by_part
from ..runs.comparison import standings
from ..runs.run import PARTIAL, Run
from ..util.statistics import Estimate
from . import formulas
from .summary import MEANINGS, detail_tables
from .summary import caveats as caveats_of
from .tables import Cell, Dollars, Leading, Table, cell_text, listed, percent, ready

_FEWEST_MARKED = 20  # problems
_MANY_UNANSWERED = 0.2
FLOOR_ROW = "guessing floor"
Columns = dict[str, list[list[Attempt]]]  # under each heading, every run's attempts

_INTERVALS = "In percent, with 95% intervals."
_LEADING = (
    "Marked: first in its column, alone or with others that a paired test does not put lower "
    "(at 5%, corrected for the number of pairs)."
)


def scored(runs: Sequence[Run]) -> list[Run]:
    """A search is left out: a mean over kinds that were picked for being extreme would mislead."""
    return [run for run in runs if not run.search]


def task_columns(runs: Sequence[Run]) -> Columns:
    return {task: [run.tasks.get(task, []) for run in runs] for task in lineup.headline_tasks(runs)}


def caveats(runs: Sequence[Run], in_brief: bool = False) -> list[str]:
    """In brief, it leaves the undecided answers and the faulty rows to the caller."""
    partial = [run.name for run in runs if PARTIAL in run.notes]
    whose = "" if len(partial) == len(runs) else f" for {listed(partial)}"
    said = [text for run in runs for text in caveats_of(run, with_rises=not in_brief)]
    if not in_brief:
        said += dict.fromkeys(omission for run in runs for omission in run.omissions)
    if partial:
        said.append(f"Only some problems of the tasks were run{whose}.")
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


def _marked_if_many(score: Estimate | None) -> Estimate | None:
    """On a few problems nobody can be shown to be behind, and a marked 0 would mislead."""
    return Estimate(*score) if score and score.problems < _FEWEST_MARKED else score


def _grid(
    title: str,
    note: str,
    runs: Sequence[Run],
    columns: Columns,
    metric: str = "score",
    keeps_all: bool = False,
) -> Table:
    ranked = {heading: standings(entries, metric) for heading, entries in columns.items()}
    sizes = {heading: _size(column) for heading, column in ranked.items()}
    rows: list[list[Cell]] = [
        [run.name, *(_marked_if_many(column[place]) for column in ranked.values())]
        for place, run in enumerate(runs)
        if keeps_all or any(column[place] for column in ranked.values())
    ]
    notes = [note, _INTERVALS]
    if any(isinstance(cell, Leading) for row in rows for cell in row):
        notes.append(_LEADING)
    if any(isinstance(size, str) for size in sizes.values()):
        notes.append(
            "Runs differ in their problems, so compare with care; a test takes those that two share."
        )
    meanings = {heading: _meaning(heading, size) for heading, size in sizes.items()}
    return Table(title, ["model", *ranked], [*rows, ["problems", *sizes.values()]], " ".join(notes), meanings)


def has_partial_credit(runs: Sequence[Run]) -> bool:
    return any(0 < attempt.verdict.score < 1 for run in runs for attempt in run.attempts)


def main_table(runs: Sequence[Run]) -> Table:
    columns = task_columns(runs)
    note = "The mean score of a response"
    if has_partial_credit(runs):
        note += ", with partial credit on HARDMath"
    table = _grid("Models by tasks", f"{note}.", runs, columns, keeps_all=True)
    floors = [floor_of(runs, entries) for entries in columns.values()]
    if any(floor is not None for floor in floors):
        note = f"{table.note} The guessing floor is the most that we could earn without solving."
        return table._replace(rows=[*table.rows[:-1], [FLOOR_ROW, *floors], table.rows[-1]], note=note)
    return table


def _other_metrics(runs: Sequence[Run]) -> Iterator[Table]:
    columns = task_columns(runs)
    if has_partial_credit(runs):
        yield _grid("Full marks", "The share of responses that are wholly right.", runs, columns, "acc")

    def samples(entry: list[Attempt]) -> int:
        return scores.fewest_samples(entry) if entry else 0

    counts = {task: list(map(samples, entries)) for task, entries in columns.items()}
    for k in sorted({count for column in counts.values() for count in column if count > 1}):
        enough = {
            task: [entry if samples(entry) >= k else [] for entry in entries]
            for task, entries in columns.items()
            if max(counts[task]) >= k
        }
        for metric, note in (
            (f"maj@{k}", f"The share of problems whose commonest answer in {k} samples is right."),
            (f"pass@{k}", f"The share of problems with a right answer in {k} samples."),
        ):
            yield _grid(metric, note, runs, enough, metric)


def _by_parts(runs: Sequence[Run], tags: Sequence[str]) -> Iterator[Table]:
    for task, entries in task_columns(runs).items():
        for tag in (None, *tags):
            parts = [by_part(entry, tag) for entry in entries]
            names = list(dict.fromkeys(name for own in parts for name in own))
            if len(names) > 1:
                kind = tag or (
                    "family" if any(entry and entry[0].item.family for entry in entries) else "subject"
                )
                columns = {name: [own.get(name, []) for own in parts] for name in names}
                yield _grid(f"{task} by {kind}", f"The score on each {kind}'s problems.", runs, columns)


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
        "cut off": MEANINGS["cut off"],
    }
    rows: list[list[Cell]] = [
        [run.name, task, *lengths.lengths(entry), scores.Shares(entry)["cut_off"]]
        for run, task, entry in _counted(runs)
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
    rows: list[list[Cell]] = [
        [run.name, task, scores.measure(entry), Dollars(cost), Dollars(1000 * cost / len(entry))]
        for task, entries in task_columns(runs).items()
        for run, entry in zip(runs, entries, strict=True)
        if (cost := lengths.cost_of(entry)) is not None
    ]
    headers = ["model", "task", "score", "cost", "for 1,000 responses"]
    note = f"Costs are from each run's price and its counts of tokens. Scores: {_INTERVALS.lower()}"
    return Table("Score against cost", headers, rows, note)


def step_table(runs: Sequence[Run]) -> Table:
    tasks = lineup.headline_tasks(runs)
    rows: list[list[Cell]] = [
        [name, step, *(scores.measure(run.tasks[task]) if task in run.tasks else None for task in tasks)]
        for name, steps in lineup.trainings(runs).items()
        for step, run in steps.items()
    ]
    meanings = {"step": "From the checkpoint's name, revision or folder."}
    note = f"The score of each checkpoint. {_INTERVALS}"
    return Table("Score by training step", ["training", "step", *tasks], rows, note, meanings)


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


def _who_leads(task: str, standing: dict[str, Estimate]) -> Iterator[str]:
    ranked = sorted(standing, key=lambda name: -standing[name].value)
    if leaders := [name for name in ranked if isinstance(standing[name], Leading)]:
        best, *close = leaders
        if best != ranked[0] and not close:
            yield f"On {task}, {best} is best on the problems that the runs share."
        elif not close:
            yield f"On {task}, {best} is best with {percent(standing[best].value)}%, and its lead is real."
        else:
            behind = " The others are behind." if len(leaders) < len(ranked) else ""
            yield f"On {task}, these problems cannot tell {listed(leaders)} apart.{behind}"
    elif len(standing) > 1:
        yield f"On {task}, the runs share too few problems to say which is best."


def _drops(run: Run) -> Iterator[str]:
    for drop in robustness.drops(run):
        size = abs(100 * drop.change.value)
        verb = "drops" if drop.change.value < 0 else "rises"
        moves = f"{verb} by {size:.1f} points" if round(size, 1) else "does not change"
        chance = "more than chance explains" if drop.is_real else "which chance could explain"
        yield (
            f"From {drop.before} to {drop.after}, the score of {run.name} {moves}, "
            f"from {percent(drop.first.value)}% to {percent(drop.second.value)}% "
            f"on {drop.change.problems:,} paired problems, {chance}."
        )


def findings(runs: Sequence[Run]) -> list[str]:
    """What a reader should take from the tables, and what to be wary of."""
    runs = scored(runs)
    said = caveats(runs)
    for task, entries in task_columns(runs).items():
        standing = {run.name: score for run, score in zip(runs, standings(entries), strict=True) if score}
        said += _who_leads(task, standing)
        floor = floor_of(runs, entries)
        if floor and (guessing := [name for name, score in standing.items() if score.low <= floor]):
            said.append(f"On {task}, {listed(guessing)} may do no better than guessing ({percent(floor)}%).")
    for run in runs:
        said += _drops(run)
        if run.cost is not None:
            said.append(f"The responses of {run.name} cost {cell_text(Dollars(run.cost))}.")
        shares = scores.Shares(run.attempts)
        cut_off, failed, unanswered = (shares[name] or 0 for name in ("cut_off", "failed", "no_answer"))
        if unanswered - cut_off - failed > _MANY_UNANSWERED:
            said.append(
                f"{unanswered:.0%} of the responses of {run.name} state no final answer that can be found, "
                "and earn nothing. Read some: the prompt may not have asked for a box."
            )
        if cut_off > scores.MANY_CUT_OFF:
            said.append(
                f"{cut_off:.0%} of the responses of {run.name} were cut off, so its scores are too low."
            )
    return said
