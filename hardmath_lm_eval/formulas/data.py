"""The pairs that a model sees: generated, or sampled from rows in the columns of the authors' datasets."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from ..util.errors import InputError
from .config import Config
from .generation import COLUMNS, FORMAT_VERSION, NEGATIVES, SPLITS, generate, split_of

_LABELS = {"true": True, "1": True, "false": False, "0": False}
Rows = Iterable[tuple[str, Mapping[str, Any]]]  # each with its place, for messages
Opener = Callable[[], Mapping[str, Rows]]  # gives the rows of each split


class Pair(NamedTuple):
    query: str
    formula: str
    label: bool
    identity: str
    strategy: str


Splits = dict[str, list[Pair]]


def _text(cell: object) -> str:
    return str(cell).strip().removesuffix(".0")  # a spreadsheet may write 1 as 1.0


def _pair(task: str, place: str, row: Mapping[str, Any]) -> Pair:
    first, second, which = needed = COLUMNS[task]
    if missing := [name for name in (*needed, "label") if row.get(name) in (None, "")]:
        raise InputError(
            f"{place} has no {', '.join(missing)}. Rows for {task} need {', '.join(needed)} and label; "
            "give data of that task, or choose another preset."
        )
    if _text(row.get("format_version") or 1) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise InputError(f"{place} was written by a later release. Upgrade hardmath-lm-eval.")
    if (label := _LABELS.get(_text(row["label"]).lower())) is None:
        raise InputError(f"{place} has the label {row['label']!r}. Make it true or false, or 1 or 0.")
    flags = [
        name.removeprefix("strategy_")
        for name, flag in row.items()
        if name.startswith("strategy_") and name != "strategy_count" and _LABELS.get(_text(flag).lower())
    ]
    strategy = "none" if label else str(row.get("strategy") or "+".join(flags) or "unknown").strip()
    # Our rows name the identity. The authors' only number it, or have several names for one.
    identity = row["name"] if row.get("format_version") and row.get("name") else row[which]
    return Pair(str(row[first]).strip(), str(row[second]).strip(), label, _text(identity), strategy)


def hub_streams(name: str, seed: int) -> dict[str, Rows]:
    """A dataset of the Hub, or a folder that `datasets` can read. Only what is scanned is downloaded."""
    import datasets

    def failed(error: Exception) -> InputError:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        return InputError(f"Cannot read the dataset {name}: {cause} Check the name and the network.")

    def rows(split: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
        try:  # shuffling also mixes the shards, in case they are sorted
            yield from ((f"A row of {name}", row) for row in streams[split].shuffle(seed, buffer_size=1000))
        except (OSError, ValueError) as error:
            raise failed(error) from None

    try:
        streams = datasets.load_dataset(name, streaming=True)
    except (OSError, ValueError) as error:
        raise failed(error) from None
    return {split: rows(split) for split in streams}


def _sampled(streams: Mapping[str, Rows], config: Config) -> Splits:
    """Keeps the pairs of lowest hash: a fair sample, whatever their order."""
    wanted = dict(zip(SPLITS, config.positives, strict=True))
    if missing := [split for split in ("train", "test") if split not in streams and wanted[split]]:
        raise InputError(f"The data has no {' or '.join(missing)} split. It needs train and test.")
    kept: dict[tuple[str, str, bool], dict[bytes, Pair]] = defaultdict(dict)
    owners: dict[bytes, str] = {}
    for source in reversed(SPLITS):  # so that a pair of the test split never reaches training
        for place, row in islice(streams.get(source, ()), config.scan_rows):
            pair = _pair(config.task, place, row)
            key = hashlib.sha256(repr((config.data_seed, *pair[:2])).encode()).digest()[:8]
            if owners.setdefault(key, source) != source:
                continue
            lends = source == "train" and "validation" not in streams
            split = "validation" if lends and split_of(pair.formula) == "validation" else source
            pairs = kept[split, pair.identity, pair.label]
            pairs[key] = pair
            if len(pairs) > 2 * (most := wanted[split] * (1 if pair.label else NEGATIVES)):
                kept[split, pair.identity, pair.label] = dict(sorted(pairs.items())[:most])
    every = sorted({identity for _, identity, _ in kept})
    count = min(config.identities, len(every))
    splits: Splits = {split: [] for split in SPLITS}
    for split in SPLITS:
        for identity in (every[k * len(every) // count] for k in range(count)):
            true, false = (
                [p for _, p in sorted(kept[split, identity, label].items())] for label in (True, False)
            )
            true = true[: wanted[split]]
            splits[split] += true + false[: NEGATIVES * len(true)]
    return splits


def _split_identities(splits: Splits, seed: int) -> Splits:
    """In the paper's proportions, 43/14/14."""
    names = sorted({pair.identity for pair in splits["train"]})
    if len(names) < 3:
        raise InputError(
            f"split_identities needs 3 identities, and there are {len(names)}. Raise the setting "
            "`identities`."
        )
    Random(seed).shuffle(names)
    held = max(1, round(len(names) * 14 / 71))
    owners = {"test": names[:held], "validation": names[held : 2 * held], "train": names[2 * held :]}
    return {
        split: [pair for pair in pairs if pair.identity in owners[split]] for split, pairs in splits.items()
    }


def load(config: Config, opener: Opener | None = None) -> Splits:
    if opener:
        splits = _sampled(opener(), config)
    else:
        generated = generate(config.task, config.data_seed, config.positives, config.identities)
        splits = {
            split: [_pair(config.task, split, row) for row in rows] for split, rows in generated.items()
        }
    if config.split_identities:
        splits = _split_identities(splits, config.data_seed)
    for split, wanted in zip(SPLITS, config.positives, strict=True):
        if wanted and len({pair.label for pair in splits[split]}) < 2:
            raise InputError(
                f"The {split} split has no identity with both true and false formulas. "
                "Add rows, or raise scan_rows."
            )
    if config.negatives == "easy" and len({pair.identity for pair in splits["train"]}) < 2:
        raise InputError(
            "Easy negatives come from other identities, and there is only one. Raise the setting "
            "`identities`."
        )
    return splits


def epoch_pairs(train: list[Pair], negatives: str, seed: int, epoch: int) -> list[Pair]:
    """Every true pair, and as many false ones. Fresh ones repeat only when all have been used."""
    chosen = []
    for identity in dict.fromkeys(pair.identity for pair in train):
        true = [pair for pair in train if pair.identity == identity and pair.label]
        if negatives == "easy":
            others = [pair.formula for pair in train if pair.label and pair.identity != identity]
            false = [
                Pair(true[k % len(true)].query, f, False, identity, "random") for k, f in enumerate(others)
            ]
        else:
            false = [pair for pair in train if pair.identity == identity and not pair.label]
        Random(f"{identity} {seed}").shuffle(false)
        start = 0 if negatives == "fixed" else epoch * len(true)
        chosen += true + [false[(start + k) % len(false)] for k in range(min(len(true), len(false)))]
    return chosen
