"""What the hf back end hands to transformers' `generate`. Each treats a row apart from its batch."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from ...util.errors import InputError
from ..options import ModelOptions


@contextmanager
def without_own_settings(model: Any, tokenizer: Any) -> Iterator[set[int]]:
    """A model's own penalties and beams would apply even to greedy decoding. It gives the end tokens."""
    from transformers import GenerationConfig

    own = model.generation_config.eos_token_id
    ends = {*(own if isinstance(own, list) else [own]), tokenizer.eos_token_id} - {None}
    with ExitStack() as patches:
        for module in getattr(model, "modules", lambda: [model])():  # Not every model is torch's.
            if vars(module).get("generation_config"):
                bare = GenerationConfig(eos_token_id=sorted(ends) or None)
                patches.enter_context(patch.object(module, "generation_config", bare))
        yield ends


class StopWatcher:
    """Ends each row at its stop text, and notes how long it was then."""

    def __init__(self, tokenizer: Any, stop: list[str], start: int) -> None:
        self.tokenizer, self.stop, self.start = tokenizer, stop, start
        self.lengths: dict[int, int] = {}

    def __call__(self, ids: Any, scores: Any, **_: Any) -> Any:
        if self.stop:
            recent = ids[:, self.start :][:, -max(map(len, self.stop)) :]
            for row, text in enumerate(self.tokenizer.batch_decode(recent)):
                if any(sign in text for sign in self.stop):
                    self.lengths.setdefault(row, ids.shape[1] - self.start)
        return ids.new_tensor([row in self.lengths for row in range(len(ids))]).bool()


def refuse_overflow(ids: Any, scores: Any) -> Any:
    """After an overflow a model writes one token over and over, which would be scored as its answer."""
    if scores.isnan().any():
        raise InputError("The model overflows in float16. Add --model-args dtype=bfloat16, or dtype=float32.")
    return scores


class RepetitionPenalty:
    """transformers' own would count the padding, which is often the end token, as having occurred."""

    def __init__(self, penalty: float, mask: Any) -> None:
        from transformers import RepetitionPenaltyLogitsProcessor

        self.penalize, self.mask = RepetitionPenaltyLogitsProcessor(float(penalty)), mask.bool()

    def __call__(self, ids: Any, scores: Any) -> Any:
        seen, width = ids.clone(), self.mask.shape[1]
        seen[:, :width] = ids[:, :width].where(self.mask, ids[:, -1:])
        return self.penalize(seen, scores)


class SeededSampler:
    """Draws each row's token from that row's own seed, as the largest score after Gumbel noise.

    A draw from the cumulative distribution would slip to a neighbouring token every few hundred steps,
    because the batch size and the processor change the scores' last digits.
    """

    def __init__(self, options: ModelOptions, seeds: list[int], device: Any) -> None:
        import torch

        self.options = options
        self.streams = [torch.Generator(device).manual_seed(seed) for seed in seeds]

    def __call__(self, ids: Any, scores: Any) -> Any:
        import torch
        from transformers import TopKLogitsWarper, TopPLogitsWarper

        scores = scores.float() / self.options.temperature
        if self.options.top_k:
            scores = TopKLogitsWarper(self.options.top_k)(ids, scores)
        if self.options.top_p < 1:
            scores = TopPLogitsWarper(self.options.top_p)(ids, scores)
        waits = torch.empty_like(scores)
        for row, stream in zip(waits, self.streams, strict=True):
            row.exponential_(generator=stream)
        return scores - waits.clamp(min=torch.finfo(waits.dtype).tiny).log()
