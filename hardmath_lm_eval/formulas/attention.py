"""The structure score: how often a head's strongest attention links symbols that the formula relates."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..util.errors import InputError
from .encoders import encoder_tokenizer, pretrained
from .structure import Symbol, related, symbols

FORMAT_VERSION = 1


class StructureScores(NamedTuple):
    scores: list[list[float]]  # by layer and head
    chance: float  # the score of a head that picks any other symbol
    formulas: int
    symbols: int  # those that have a related symbol; the others are not scored
    cut: int  # formulas longer than the model's limit, whose ends were not seen


def tally(attention: Any, offsets: Sequence[Sequence[int]], parts: list[Symbol]) -> tuple[Any, float, int]:
    """Hits by layer and head, hits by chance, and symbols scored.

    `attention` is layers x heads x tokens x tokens. Attention to a symbol is summed over its tokens.
    Special tokens and the symbol itself are no targets.
    """
    member = np.array([[start < part.end and part.start < end for start, end in offsets] for part in parts])
    seen = np.flatnonzero(member.any(axis=1))
    links = related([part.text for part in parts])
    linked = np.array([[other in links[place] for other in seen] for place in seen], dtype=bool)
    if not linked.any():
        return np.zeros(attention.shape[:2]), 0.0, 0
    # A token may span several symbols.
    shares = (member[seen] / np.maximum(member.sum(axis=0), 1)).astype(attention.dtype)
    merged = shares @ attention @ shares.T
    places = np.arange(len(seen))
    merged[..., places, places] = -1
    hits = linked[places, merged.argmax(axis=-1)].sum(axis=-1)
    return hits, float(linked.sum() / (len(seen) - 1)), int(linked.any(axis=1).sum())


def structure_scores(model: str, formulas: Iterable[str]) -> StructureScores:
    tokenizer = encoder_tokenizer(model)
    import torch

    encoder = pretrained("AutoModel", model, attn_implementation="eager").eval()
    tallies, cut = [], 0
    for formula in formulas:
        cut += len(tokenizer(formula)["input_ids"]) > tokenizer.model_max_length
        inputs = tokenizer(formula, truncation=True, return_offsets_mapping=True, return_tensors="pt")
        offsets = inputs.pop("offset_mapping")[0].tolist()
        with torch.no_grad():
            attention = torch.cat(encoder(**inputs, output_attentions=True).attentions).float().numpy()
        tallies.append(tally(attention, offsets, symbols(formula)))
    if not (count := sum(scored for _, _, scored in tallies)):
        raise InputError(
            "No two symbols in these formulas are related. Give a formula with brackets or operators."
        )
    scores = np.sum([hits for hits, _, _ in tallies], axis=0) / count
    return StructureScores(
        scores.tolist(), sum(lucky for _, lucky, _ in tallies) / count, len(tallies), count, cut
    )
