"""Files of formula retrieval: splits in a folder, and the heat map of attention."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..answers.extract import printable
from ..errors import InputError
from ..files import replacing
from ..formulas.attention import StructureScores
from ..formulas.data import Rows, hub_streams
from ..formulas.generation import COLUMNS, SPLITS
from .reading import column_key, read_rows

_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".parquet")
_NAMES = {
    column_key(name): name
    for name in (*COLUMNS["nmf"], *COLUMNS["mfr"], "label", "strategy", "format_version")
}


def _rows(path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for record in read_rows(path, lambda cells: any(column_key(cell) in _NAMES for cell in cells)):
        yield f"{path}, {record.place},", {_NAMES.get(column_key(k), k): v for k, v in record.fields.items()}


def open_splits(source: str, seed: int) -> dict[str, Rows]:
    """A folder with train.jsonl and the like, or else whatever `datasets` can stream."""
    if Path(source).is_file():
        raise InputError(f"{source} is a file. Give --data the folder that holds train.jsonl and test.jsonl.")
    found: dict[str, Rows] = {}
    for split in SPLITS:
        files = [path for suffix in _SUFFIXES if (path := Path(source, split + suffix)).is_file()]
        if len(files) > 1:
            raise InputError(f"{source} has both {files[0].name} and {files[1].name}. Remove one.")
        if files:
            found[split] = _rows(files[0])
    return found or hub_streams(source, seed)


def write_heat_map(found: StructureScores, model: str, path: Path) -> None:
    from matplotlib.colors import TwoSlopeNorm
    from matplotlib.figure import Figure

    layers, heads = len(found.scores), len(found.scores[0])
    figure = Figure(figsize=(max(7, 2.2 + 0.5 * heads), 1.6 + 0.42 * layers), layout="constrained")
    axes = figure.subplots()
    percent = [[100 * score for score in row] for row in found.scores]
    scale = TwoSlopeNorm(min(100 * found.chance, 99), 0, 100)  # white is chance
    image = axes.imshow(percent, cmap="RdBu", norm=scale, aspect="auto")
    for layer, row in enumerate(percent):
        for head, score in enumerate(row):
            colour = "white" if abs(scale(score) - 0.5) > 0.3 else "black"
            axes.text(head, layer, f"{score:.0f}", ha="center", va="center", color=colour, fontsize=9)
    axes.set_xticks(range(heads), map(str, range(1, heads + 1)))
    axes.set_yticks(range(layers), map(str, range(1, layers + 1)))
    axes.set(xlabel="head", ylabel="layer")
    axes.set_title(printable(model), parse_math=False)
    figure.colorbar(image, label=f"structure score, % (chance {100 * found.chance:.0f})")
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=150)
