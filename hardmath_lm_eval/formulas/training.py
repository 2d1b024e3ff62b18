"""Fine-tuning a cross-encoder with one seed."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from transformers import get_linear_schedule_with_warmup

from ..util.errors import InputError
from ..util.files import replacing
from ..util.parallel import batches
from .config import Config
from .data import Pair, Splits, epoch_pairs
from .encoders import pretrained
from .metrics import Scored, measure

Track = Callable[[Sequence[Any], str], Iterable[Any]]  # shows the progress through batches
_SORTED_BATCHES = 8  # pairs of like length share a batch, within so many batches, to save padding


def _length(pair: Pair) -> int:
    return len(pair.query) + len(pair.formula)


def _in_sorted_runs(pairs: list[Pair], size: int) -> list[Pair]:
    return [pair for run in batches(pairs, _SORTED_BATCHES * size) for pair in sorted(run, key=_length)]


def scored(pairs: Sequence[Pair], scores: Sequence[float]) -> list[Scored]:
    return [Scored(p.identity, p.strategy, p.label, score) for p, score in zip(pairs, scores, strict=True)]


class Trainer:
    def __init__(
        self, name: str, tokenizer: Any, config: Config, splits: Splits, seed: int, track: Track
    ) -> None:
        self.tokenizer, self.config, self.splits = tokenizer, config, splits
        self.seed, self.track = seed, track
        self.accelerator = Accelerator()
        if self.accelerator.num_processes > 1:
            raise InputError(
                "A fine-tune runs in one process. To use several devices, start one --preset on each."
            )
        torch.manual_seed(seed)
        model = pretrained(
            "AutoModelForSequenceClassification",
            name,
            num_labels=2,
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        )
        if config.freeze_encoder:
            model.base_model.requires_grad_(False)
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(weights, config.learning_rate, fused=True)
        steps = config.epochs * len(self._batches(0))
        schedule = get_linear_schedule_with_warmup(optimizer, config.warmup_steps, steps)
        self.model, self.optimizer, self.schedule = self.accelerator.prepare(model, optimizer, schedule)

    def _batches(self, epoch: int) -> list[list[Pair]]:
        rng, size = Random(f"{self.seed} {epoch}"), self.config.batch_size
        pairs = epoch_pairs(self.splits["train"], self.config.negatives, self.seed, epoch)
        rng.shuffle(pairs)
        # Sorted together, short false formulas would fill batches of one label.
        true, false = (
            _in_sorted_runs([p for p in pairs if p.label == label], size) for label in (True, False)
        )
        mixed = list(batches((pair for both in zip_longest(true, false) for pair in both if pair), size))
        rng.shuffle(mixed)
        return mixed

    def _logits(self, batch: Sequence[Pair]) -> Any:
        inputs = self.tokenizer(
            [pair.query for pair in batch],
            [pair.formula for pair in batch],
            truncation=True,
            max_length=self.config.max_tokens,
            padding=True,
            return_tensors="pt",
        )
        return self.model(**inputs.to(self.accelerator.device)).logits

    def scores(self, split: str, stage: str) -> list[float]:
        """The log-odds of a match, for each pair of the split."""
        pairs = self.splits[split]
        log_odds: dict[Pair, float] = {}
        self.model.eval()
        for batch in self.track(list(batches(sorted(pairs, key=_length), 2 * self.config.batch_size)), stage):
            with torch.no_grad():
                logits = self._logits(batch)
            log_odds.update(zip(batch, (logits[:, 1] - logits[:, 0]).tolist(), strict=True))
        if not all(map(math.isfinite, log_odds.values())):
            raise InputError("Training diverged: the scores are not numbers. Lower learning_rate.")
        return [round(log_odds[pair], 6) for pair in pairs]

    def _epoch(self, epoch: int, stage: str) -> float:
        torch.manual_seed(Random(f"dropout {self.seed} {epoch}").getrandbits(32))  # the same after a resume
        self.model.train()
        losses = []
        for batch in self.track(self._batches(epoch), stage):
            labels = torch.tensor([int(pair.label) for pair in batch], device=self.accelerator.device)
            loss = torch.nn.functional.cross_entropy(self._logits(batch), labels)
            self.accelerator.backward(loss)
            self.accelerator.clip_grad_norm_(self.model.parameters(), 1.0)
            self.optimizer.step()
            self.schedule.step()
            self.optimizer.zero_grad()
            losses.append(loss.item())
        return float(sum(losses) / len(losses))

    def run(self, checkpoint: Path) -> dict[str, Any]:
        """Goes on from the checkpoint, and leaves the model of best validation F1 beside it."""
        folder, stage = checkpoint.parent, f"Seed {self.seed}"
        parts = {"model": self.model, "optimizer": self.optimizer, "schedule": self.schedule}
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location="cpu", weights_only=True)
            for name, part in parts.items():
                part.load_state_dict(state[name])
        else:
            state = {"untrained": self.scores("test", f"{stage}, untrained"), "epochs": []}
        for epoch in range(len(state["epochs"]), self.config.epochs):
            loss = self._epoch(epoch, f"{stage}, epoch {epoch + 1} of {self.config.epochs}")
            figures = measure(
                scored(self.splits["validation"], self.scores("validation", f"{stage}, validation"))
            )
            if all((figures["f1"], figures["ap"]) > (old["f1"], old["ap"]) for old in state["epochs"]):
                weights = {name: weight.cpu().clone() for name, weight in self.model.state_dict().items()}
                state |= {"best": weights, "best_epoch": epoch + 1}
            state["epochs"].append({"loss": loss, "f1": figures["f1"], "ap": figures["ap"]})
            print(
                f"{stage}: loss {loss:.3f}, validation F1 {figures['f1']:.1%}, AP {figures['ap']:.1%}",
                flush=True,
            )
            with replacing(checkpoint) as scratch:
                torch.save(state | {name: part.state_dict() for name, part in parts.items()}, scratch)
        self.model.load_state_dict(state["best"])
        self.accelerator.unwrap_model(self.model).save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        kept = {name: state[name] for name in ("epochs", "best_epoch", "untrained")}
        return {"seed": self.seed, **kept, "scores": self.scores("test", f"{stage}, test")}
