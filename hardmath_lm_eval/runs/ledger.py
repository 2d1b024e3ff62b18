"""Every token that a run with a price has paid for, also where the journal keeps no reply."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..models.costs import Meter, Price, Tokens
from ..util.files import naming
from . import journal
from .shards import Shard, label

FORMAT_VERSION = 1
_PATTERN = "ledger*.jsonl"


def _charges(folder: Path) -> Iterator[tuple[Path, Tokens, Tokens]]:
    """With the file of each, its counted tokens and its uncounted ones."""
    for path, _, entry in journal.entries(folder):
        if not entry.in_ledger:
            yield path, Tokens(entry.prompt_tokens or 0, entry.completion_tokens or 0), Tokens(0, 0)
    for path in folder.glob(_PATTERN):
        with path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, KeyError, TypeError):  # A kill may have cut it off.
                    charge = json.loads(line)
                    yield path, Tokens(*charge["counted"]), Tokens(*charge["uncounted"])


def spending(folder: Path, price: Price, shard: Shard | None = None) -> tuple[float, float]:
    """The counted dollars and the uncounted. A shard bears its own, and a share of what came before it."""
    counted = uncounted = 0.0
    for path, sure, at_most in _charges(folder):
        share = 1 / shard.total if shard else 1.0
        if shard and path.stem.endswith(f"-of-{shard.total}"):
            share = float(path.stem.endswith(label(shard)))
        counted += share * sure.cost(price)
        uncounted += share * at_most.cost(price)
    return counted, uncounted


def meter_for(folder: Path, price: Price, cap: float | None, shard: Shard | None) -> Meter:
    """Shards may not see each other's files, so each has an equal share of the cap."""

    def record(counted: Tokens, uncounted: Tokens) -> None:
        charge = {"format_version": FORMAT_VERSION, "counted": counted, "uncounted": uncounted}
        with naming(path := folder / f"ledger{label(shard)}.jsonl"), path.open("a", encoding="ascii") as file:
            file.write("\n" + json.dumps(charge))

    share = float("inf") if cap is None else cap / (shard.total if shard else 1)
    return Meter(price, share, *spending(folder, price, shard), record)
