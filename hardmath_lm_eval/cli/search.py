from pathlib import Path
from typing import Annotated

from typer import Option

from . import options


def search(
    space: Annotated[str, Option(help="stories, or a HARDMath family such as roots.")],
    model: options.Model = None,
    output: Annotated[
        Path | None, Option(help="The same command resumes in it. [default: searches/MODEL-SPACE]")
    ] = None,
    budget: Annotated[int, Option(help="Problems to ask, at most.")] = 2500,
    method: Annotated[str, Option(help="halving, thompson or uniform.")] = "halving",
    top: Annotated[int, Option(min=1, help="Kinds to report.")] = 5,
    strongest: Annotated[bool, Option("--strongest", help="Look for the best kinds instead.")] = False,
    seed: int = 0,
    min_depth: Annotated[int, Option(help="Of stories.")] = 1,
    max_depth: Annotated[int, Option(help="Of stories: 3 gives 25 kinds, and 4 gives 676.")] = 3,
    theme: Annotated[
        str | None, Option(help="jobs, orchard, stickers or a JSON file. [default: all three]")
    ] = None,
    level: Annotated[str, Option(help="Of a family: easy, published or hard.")] = "published",
    prior: Annotated[tuple[float, float], Option(help="Thompson sampling's Beta prior.")] = (1.0, 1.0),
    per_pull: Annotated[int, Option(min=1, help="Thompson sampling's problems a pull.")] = 10,
    pulls_per_batch: Annotated[int, Option(min=1, help="Thompson sampling's pulls at once.")] = 1,
    backend: options.BackendName = None,
    preset: options.Preset = None,
    base_url: options.BaseUrl = None,
    revision: options.Revision = None,
    quantize: options.Quantize = None,
    device: options.Device = None,
    model_args: options.ModelArgs = None,
    batch_size: options.BatchSize = None,
    max_tokens: options.MaxTokens = None,
    temperature: options.Temperature = None,
) -> None:
    """Find the kinds of problem that a model is worst at, and export them as a task."""
    from ..harness import searcher
    from ..harness.backends import backend_for
    from ..harness.settings import Sampling, model_settings
    from ..reports import cards, pages, searches
    from ..reports.runs import load_runs
    from ..search.spaces import SpaceSettings
    from ..search.themes import load_themes
    from .terminal import print_figures, say

    chosen = model_settings(
        preset, model_args, model=model, backend=backend, revision=revision, base_url=base_url,
        quantize=quantize, device=device, batch_size=batch_size,
    )  # fmt: skip
    folder = output or Path("searches", cards.file_name(f"{chosen.model}-{space}"))
    settings = SpaceSettings(space, min_depth, max_depth, load_themes(theme)[0] if theme else None, level)
    engine = backend_for(chosen, Sampling(temperature=temperature or 0.0, seed=seed, max_tokens=max_tokens))
    result = searcher.search(
        settings, engine, folder, budget=budget, seed=seed, method=method, top=top, strongest=strongest,
        prior=prior, per_pull=per_pull, pulls_per_batch=pulls_per_batch,
    )  # fmt: skip
    if engine.rank:
        return
    runs = load_runs(folder)
    pages.write_report(runs, folder / "report.html")
    print_figures(searches.findings_table(result))
    say(*runs[0].notes, *searches.failing_examples(result), "", f"The page is in {folder / 'report.html'}")
    say(f"To test these kinds again: lm_eval --tasks {folder / searcher.TASK} ...")
