"""Bundles to a static page whose ranks show statistical ties."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ..benchmarks import catalogue
from ..errors import InputError
from ..stats import mean_interval, paired_p_value
from . import pages
from .bundles import MANIFEST, Bundle, Mismatch, members, read_bundle
from .runs import problem_scores
from .tables import Cell, Table, without_empty_columns

_SIGNIFICANCE = 0.05
_SPACE_CARD = "---\ntitle: Leaderboard of hard mathematics\nsdk: static\n---\n"


def ranks(scores: Sequence[Sequence[float]]) -> list[str]:
    """For each entry's scores on the same problems: 1 plus the entries that are significantly better."""
    found = [
        1 + sum(fmean(other) > fmean(own) and paired_p_value(own, other) < _SIGNIFICANCE for other in scores)
        for own in scores
    ]
    counts = Counter(found)
    return [f"{rank}{'=' * (counts[rank] > 1)}" for rank in found]


def _table(name: str, bundles: Sequence[Bundle]) -> Table:
    entered = sorted(
        (b for b in bundles if name in b.figures), key=lambda b: (-b.figures[name]["score"], b.run.model)
    )
    responses = [members(name, bundle.run.responses) for bundle in entered]
    scores = [[score for _, score in sorted(problem_scores(found).items())] for found in responses]
    rows: list[list[Cell]] = []
    for rank, bundle, found, values in zip(ranks(scores), entered, responses, scores, strict=True):
        shares = [fmean(one.status == status for one in found) for status in ("right", "no_answer")]
        claimed = [bundle.run.settings.get(key) for key in ("shots", "max_gen_toks", "temperature", "prompt")]
        settings = [None if value is None else str(value)[:20] for value in claimed]
        rows.append(
            [rank, bundle.run.model, mean_interval(values), *shares, len(found) // len(values), *settings]
        )
    headers = [
        "rank",
        "model",
        "score",
        "right",
        "no answer",
        "samples",
        "shots",
        "max tokens",
        "temperature",
        "prompt",
    ]
    return without_empty_columns(Table(name, headers, rows))


def build(source: Path, output: Path) -> tuple[list[Table], dict[str, str]]:
    """Returns the tables, and the reason for each bundle that was rejected."""
    folders = sorted(manifest.parent for manifest in source.rglob(MANIFEST))
    if not folders:
        raise InputError(
            f"{source} holds no bundle. Write one there with `hardmath submit RUN --output FOLDER`."
        )
    card = output / "README.md"
    if output.is_file() or (
        card.exists() and "sdk: static" not in card.read_text(encoding="utf-8", errors="replace")
    ):
        raise InputError(f"{output} holds other files. Give --output a folder of its own.")
    bundles, rejected = [], {}
    for folder in folders:
        try:
            bundles.append(read_bundle(folder))
        except Mismatch as error:
            rejected[folder.relative_to(source).as_posix()] = str(error)
    tables = [
        table
        for name in dict.fromkeys([*catalogue.SETS, *catalogue.TASKS])
        if (table := _table(name, bundles)).rows
    ]
    pages.write_page(
        output / "index.html", "leaderboard.html", [pages.script("sort.js")], tables=tables, rejected=rejected
    )
    if not card.exists():
        card.write_text(_SPACE_CARD, encoding="utf-8")
    return tables, rejected
