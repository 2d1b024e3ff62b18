"""Results of formula retrieval as tables, and the heat map of attention."""

import json
from pathlib import Path

from ..formulas import metrics
from ..formulas.attention import FORMAT_VERSION, StructureScores
from ..importers.formula_runs import FormulaRun
from ..util import outputs
from ..util.errors import InputError
from ..util.files import printable
from .tables import Cell, Table, without_empty_columns

_HEADERS = ("accuracy", "precision", "recall", "F1", "P@1", "P@5", "P@10", "AP", "nDCG")
_JOB = "formulas attention"


def tables(run: FormulaRun) -> list[Table]:
    pairs = run.seeds[0]
    note = (
        f"In percent, on {len(pairs):,} pairs of {len(metrics.by_identity(pairs))} identities; "
        f"{sum(pair.label for pair in pairs):,} are true."
    )
    overall: list[list[Cell]] = [
        [name, *(figures[metric] for metric in metrics.METRICS)] for name, figures in run.overall().items()
    ]
    every = [Table("Formula retrieval", ["scorer", *_HEADERS], overall, note)]
    note = "A row holds one strategy's false formulas and the true ones of the same identities."
    for by, split, remark in (("strategy", metrics.by_strategy, note), ("identity", metrics.by_identity, "")):
        headers = [by, "pairs", *_HEADERS, "AP's deviation", "always-no AP", "random AP"]
        every.append(without_empty_columns(Table(f"By {by}", headers, list(run.broken_down(split)), remark)))
    return [table for table in every if table.rows]


def require_heat_map(path: Path) -> None:
    """Raise InputError unless the heat map and its scores can be written without loss."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: the heat map's name must end in .png, .svg or .pdf.")
    for file in (path, path.with_suffix(".json")):
        outputs.require_writable(file, _JOB)


def write_heat_map(structure: StructureScores, model: str, path: Path) -> None:
    """The scores go beside it, as JSON."""
    from matplotlib.colors import TwoSlopeNorm
    from matplotlib.figure import Figure

    layers, heads = len(structure.scores), len(structure.scores[0])
    figure = Figure(figsize=(max(7, 2.2 + 0.5 * heads), 1.6 + 0.42 * layers), layout="constrained")
    axes = figure.subplots()
    percent = [[100 * score for score in row] for row in structure.scores]
    scale = TwoSlopeNorm(min(100 * structure.chance, 99), 0, 100)  # white is chance
    image = axes.imshow(percent, cmap="RdBu", norm=scale, aspect="auto")
    for layer, row in enumerate(percent):
        for head, score in enumerate(row):
            colour = "white" if abs(scale(score) - 0.5) > 0.3 else "black"
            axes.text(head, layer, f"{score:.0f}", ha="center", va="center", color=colour, fontsize=9)
    axes.set_xticks(range(heads), map(str, range(1, heads + 1)))
    axes.set_yticks(range(layers), map(str, range(1, layers + 1)))
    axes.set(xlabel="head", ylabel="layer")
    axes.set_title(printable(model), parse_math=False)
    figure.colorbar(image, label=f"structure score, % (chance {100 * structure.chance:.0f})")
    with outputs.writing(path, _JOB) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=150)
    record = {"format_version": FORMAT_VERSION, "model": model, **structure._asdict()}
    outputs.write_text(path.with_suffix(".json"), json.dumps(record), _JOB)
