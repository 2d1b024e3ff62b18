import gc
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..util.errors import InputError

RulesOnly = Annotated[
    bool, Option("--rules-only", help="Ignore marks from reviews, corrected keys and edited verdicts.")
]


def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Runs, or files from `hardmath grade`.")],
    output: Annotated[
        list[Path] | None,
        Option(
            help="A .html, .csv, .json, .md, .tex, .png or .pdf file; may be repeated. [default: report.html]"
        ),
    ] = None,
    cards: Annotated[Path | None, Option(help="Write each run's model card into this folder.")] = None,
    by: Annotated[
        list[str] | None, Option(metavar="TAG", help="Break the scores down by this column.")
    ] = None,
    all_tables: Annotated[
        bool, Option("--all-tables", help="Write every table to a .tex or .md file, not just the main one.")
    ] = False,
    rules_only: RulesOnly = False,
) -> None:
    """Show runs side by side as a page, tables or charts."""
    from ..importers.formula_runs import open_all
    from ..importers.opening import settled
    from ..reports import cards as model_cards
    from ..reports import formulas, overview, paper, summary, writing
    from ..reports.findings import findings
    from ..runs.lineup import by_model, in_order, named_apart
    from ..util.tables.columns import column_key
    from .terminal import print_figures, say

    gc.set_threshold(100_000)  # attempts all stay, so looking among them for garbage is time lost
    files = output or [Path("report.html")]
    for file in files:
        writing.require_writable(file)
    opened = [open_all(path) for path in runs]
    loaded = in_order(settled([run for solving, _ in opened for run in solving], rules_only))
    formula_runs = [run for _, retrieval in opened for run in retrieval]
    if cards:
        model_cards.require_writable(loaded, cards)
    known = {column_key(tag): tag for run in loaded for attempt in run.attempts for tag in attempt.item.tags}
    if missing := [tag for tag in by or () if column_key(tag) not in known]:
        raise InputError(
            f"No problem has the tag {missing[0]!r}. Give --by one of: {', '.join(known.values()) or 'none'}."
        )
    tags = [known[column_key(tag)] for tag in by or ()]
    shown = named_apart(by_model(loaded))
    for run in shown:
        say(f"\n{run.name} ({run.source})", *run.notes)
        for table in summary.tables(run, tags):
            print_figures(table)
    for formula_run in formula_runs:
        say(f"\n{formula_run.name} ({formula_run.source})", *formula_run.notes)
        for table in formulas.tables(formula_run):
            print_figures(table)
    if scored := overview.scored(shown):  # last, where a terminal leaves it in sight
        if (costs := overview.cost_table(scored)).rows:
            print_figures(costs)
        print_figures(paper.upright(paper.paper_table(scored)))
        say("", *findings(scored))
    for file in files:
        kind = "page" if file.suffix.lower().startswith(".htm") else "report"
        # The long form gives each run's own settings, so there a model's runs stay apart.
        listed = named_apart(loaded) if file.suffix.lower() in writing.LONG else shown
        written = writing.write(file, listed, formula_runs, tags, all_tables)
        say(f"The {kind} is in {', '.join(map(str, written))}")
    if cards:
        model_cards.write(loaded, cards)
        say(f"The cards are in {cards}")
