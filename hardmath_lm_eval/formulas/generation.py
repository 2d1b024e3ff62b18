"""Rows of NMF and MFR, drawn from the catalogue."""

import hashlib
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from ..util.errors import InputError
from .catalogue import Identity, identities
from .falsify import falsehoods
from .printing import Version

FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")
POSITIVES = (175, 37, 37)  # an identity, in each split
NEGATIVES = 10  # a positive
# The columns of the authors' datasets: the two texts, and the identity.
COLUMNS = {"nmf": ("name", "formula", "formula_name_id"), "mfr": ("formula1", "formula2", "formula1_name_id")}
Row = dict[str, Any]
_PATIENCE = 150  # draws without a new formula, after which an identity is taken to have no more


def split_of(formula: str) -> str:
    """By content, so that a formula is in the same split for every seed, size and task."""
    share = int.from_bytes(hashlib.sha256(formula.encode()).digest()[:4]) % 100
    return SPLITS[(share >= 70) + (share >= 85)]


def _distinct(draw: Callable[[], Row], wanted: dict[str, int]) -> dict[str, list[Row]]:
    kept: dict[str, dict[str, Row]] = {split: {} for split in SPLITS}
    idle = 0
    while idle < _PATIENCE and any(len(kept[split]) < wanted[split] for split in SPLITS):
        row = draw()
        split = split_of(row["formula"])
        idle += 1
        if len(kept[split]) < wanted[split] and row["formula"] not in kept[split]:
            kept[split][row["formula"]], idle = row, 0
    return {split: list(rows.values()) for split, rows in kept.items()}


def _rows(
    task: str, identity: Identity, seed: int, positives: tuple[int, int, int]
) -> Iterator[tuple[str, Row]]:
    rng = Random(f"{task} {identity.key} {seed}")
    by_strategy = falsehoods(identity)

    def true() -> Row:
        return {
            "formula": Version(identity.statement, rng).text,
            "label": True,
            "strategy": "none",
            "evidence": "",
        }

    def false() -> Row:
        strategy = rng.choice(list(by_strategy))
        statement, evidence = rng.choice(by_strategy[strategy])
        version = Version(statement, rng)
        if strategy != "random" and (new := [f"{a} as {b}" for a, b in version.letters.items() if a != b]):
            evidence += f" The formula writes {', '.join(new)}."
        return {"formula": version.text, "label": False, "strategy": strategy, "evidence": evidence}

    spare = task == "mfr"  # one more true formula, to be the query
    truths = _distinct(true, {s: n + spare if n else 0 for s, n in zip(SPLITS, positives, strict=True)})
    queries = {split: [row["formula"] for row in rows] for split, rows in truths.items()}
    truths = {split: rows[spare:] for split, rows in truths.items()}
    misses = _distinct(false, {split: NEGATIVES * len(rows) for split, rows in truths.items()})
    first, second, which = COLUMNS[task]
    for split in SPLITS:
        rows = truths[split] + misses[split]
        rng.shuffle(rows)
        for row in rows:
            formula = row.pop("formula")
            query = queries[split][0] if spare else identity.name
            if spare and split == "train" and (drawn := rng.choice(queries[split])) != formula:
                query = drawn
            named = {"name": identity.name, first: query, second: formula, which: identity.id}
            yield split, named | row | {"format_version": FORMAT_VERSION}


def chosen_identities(count: int | None) -> list[Identity]:
    """Spread evenly over the catalogue, so that a reduced set still spans its fields."""
    every = identities()
    if count is not None and not 1 <= count <= len(every):
        raise InputError(f"There are {len(every)} identities. Ask for 1 to {len(every)}, not {count}.")
    count = count or len(every)
    return [every[k * len(every) // count] for k in range(count)]


def generate(
    task: str, seed: int = 0, positives: tuple[int, int, int] = POSITIVES, count: int | None = None
) -> dict[str, list[Row]]:
    """Rows by split. An identity with few ways to be written, as Euler's, gets fewer than `positives`."""
    if task not in COLUMNS:
        raise InputError(f"There is no task {task!r}. Choose nmf or mfr.")
    splits: dict[str, list[Row]] = {split: [] for split in SPLITS}
    for identity in chosen_identities(count):
        for split, row in _rows(task, identity, seed, positives):
            splits[split].append(row)
    return splits


def true_formulas(each: int, seed: int) -> list[str]:
    rng = Random(seed)
    return [Version(identity.statement, rng).text for identity in identities() for _ in range(each)]
