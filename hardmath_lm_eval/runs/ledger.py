"""Every token that a run with a price has paid for, also where the journal keeps no reply."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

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


class Spent(NamedTuple):
    """In dollars. A shard bears its own, and a share of what jobs that split the run otherwise have spent."""

    counted: float = 0.0
    uncounted: float = 0.0
    by_all_jobs: float = 0.0


def spending(folder: Path, price: Price, shard: Shard | None) -> Spent:
    counted = uncounted = by_all_jobs = 0.0
    for path, sure, at_most in _charges(folder):
        share = 1 / shard.total if shard else 1.0
        if shard and path.stem.endswith(f"-of-{shard.total}"):
            share = float(path.stem.endswith(label(shard)))
        counted += share * sure.cost(price)
        uncounted += share * at_most.cost(price)
        by_all_jobs += sure.cost(price) + at_most.cost(price)
    return Spent(counted, uncounted, by_all_jobs)


def meter_for(
    folder: Path, price: Price, cap: float | None, shard: Shard | None, others: Sequence[Spent] = ()
) -> Meter:
    """`others` are the runs under the same cap. Shards may not see each other, so each has an equal share."""

    def record(counted: Tokens, uncounted: Tokens) -> None:
        charge = {"format_version": FORMAT_VERSION, "counted": counted, "uncounted": uncounted}
        with naming(path := folder / f"ledger{label(shard)}.jsonl"), path.open("a", encoding="ascii") as file:
            file.write("\n" + json.dumps(charge))

    own, cap = spending(folder, price, shard), math.inf if cap is None else cap
    runs = [own, *others]
    left_of_share = cap / (shard.total if shard else 1) - sum(run.counted + run.uncounted for run in runs)
    left = min(left_of_share, cap - sum(run.by_all_jobs for run in runs))
    return Meter(price, own.counted + own.uncounted + left, own.counted, own.uncounted, record)
