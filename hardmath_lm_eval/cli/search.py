from pathlib import Path
from typing import Annotated

from typer import Option

from ..models.options import ModelOptions
from .options import asks_a_model


@asks_a_model
def search(
    options: ModelOptions,
    space: Annotated[str, Option(help="What to search: stories, or a HARDMath family such as roots.")],
    output: Annotated[
        Path | None, Option(help="The search's folder. [default: searches/MODEL-SPACE]")
    ] = None,
    budget: Annotated[int, Option(help="The most problems to ask.")] = 2500,
    method: Annotated[str, Option(help="halving, thompson or uniform.")] = "halving",
    top: Annotated[int, Option(min=1, help="How many kinds to report.")] = 5,
    strongest: Annotated[bool, Option("--strongest", help="Look for the best kinds instead.")] = False,
    min_depth: Annotated[int, Option(help="The least depth of a story.")] = 1,
    max_depth: Annotated[int, Option(help="The greatest depth of a story.")] = 3,
    theme: Annotated[
        str | None,
        Option(help="The stories' theme: jobs, orchard, stickers or a JSON file. [default: all three]"),
    ] = None,
    level: Annotated[str, Option(help="A family's level: easy, published or hard.")] = "published",
    prior: Annotated[tuple[float, float], Option(help="Thompson sampling's Beta prior.")] = (1.0, 1.0),
    per_pull: Annotated[int, Option(min=1, help="Problems per pull in Thompson sampling.")] = 10,
    pulls_per_batch: Annotated[int, Option(min=1, help="Simultaneous pulls in Thompson sampling.")] = 1,
) -> None:
    """Find the kinds of problem that a model is worst at."""
    from ..evaluation import searcher
    from ..importers.opening import open_runs
    from ..models.backends import backend_for
    from ..reports import cards, pages, searches
    from ..runs.folder import SEARCH_PAGE, SEARCH_TASK
    from ..search.spaces import SpaceSettings
    from ..search.themes import load_themes
    from .terminal import print_figures, say

    folder = output or Path("searches", cards.file_name(f"{options.model}-{space}"))
    settings = SpaceSettings(space, min_depth, max_depth, load_themes(theme)[0] if theme else None, level)
    engine = backend_for(options)
    result = searcher.search(
        settings,
        engine,
        folder,
        budget=budget,
        seed=options.seed,
        method=method,
        top=top,
        strongest=strongest,
        prior=prior,
        per_pull=per_pull,
        pulls_per_batch=pulls_per_batch,
    )
    if engine.rank:
        return
    runs = open_runs(folder)
    pages.write_report(runs, folder / SEARCH_PAGE)
    print_figures(searches.findings_table(result))
    say(*runs[0].notes, *searches.failing_examples(result), "", f"The page is in {folder / SEARCH_PAGE}")
    say(f"To test these kinds again: lm_eval --tasks {folder / SEARCH_TASK} ...")
    say("", searches.conclusion(result))
