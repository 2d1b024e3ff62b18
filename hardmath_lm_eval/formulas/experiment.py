"""A fine-tune over several seeds, and its folder. The same command goes on from where it stopped."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..util import outputs
from ..util.errors import InputError
from ..util.files import replacing
from ..util.parallel import batches
from .config import Config
from .data import Splits

if TYPE_CHECKING:
    from .training import Track

RESULTS = "formula_results.json"
CHECKPOINT = "checkpoint.pt"
FORMAT_VERSION = 1
_ELSEWHERE = "Choose another --output."


def read_results(path: Path) -> dict[str, Any]:
    try:
        results = dict(json.loads(path.read_bytes()))
        later = results["format_version"] > FORMAT_VERSION
        if not later and not (isinstance(results["settings"], dict) and isinstance(results["seeds"], list)):
            raise TypeError
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} is damaged. Restore it, or fine-tune into a new folder.") from None
    if later:
        raise InputError(f"{path} was written by a later release. Upgrade hardmath-lm-eval.")
    return results


@dataclass(frozen=True)
class Experiment:
    model: str
    name: str  # of the preset or the config file
    config: Config
    data: str  # where the splits came from
    splits: Splits
    folder: Path

    def settings(self) -> dict[str, Any]:
        digest = hashlib.sha256(json.dumps(self.splits).encode()).hexdigest()[:16]
        return {"model": self.model, "data": self.data, **asdict(self.config), "data_digest": digest}

    def finished_seeds(self) -> list[dict[str, Any]]:
        """Raises if the folder holds another fine-tune, or other files where a seed's model would go."""
        has_begun = (self.folder / RESULTS).exists()
        seeds = self._earlier_seeds() if has_begun else []
        for seed in range(len(seeds), self.config.seeds):
            folder = self.folder / f"seed-{seed}"
            is_under_way = has_begun and seed == len(seeds) and (folder / CHECKPOINT).exists()
            if not is_under_way and (folder.is_file() or any(folder.glob("[!.]*"))):
                raise InputError(f"{folder} holds files that this fine-tune did not write. {_ELSEWHERE}")
        return seeds

    def _earlier_seeds(self) -> list[dict[str, Any]]:
        """The stored settings show whose the folder is. Only the number of seeds may differ."""
        earlier, now = read_results(self.folder / RESULTS), self.settings()
        if other := [key for key in now if key != "seeds" and earlier["settings"].get(key) != now[key]]:
            raise InputError(f"{self.folder} holds a fine-tune with another {other[0]}. {_ELSEWHERE}")
        return list(earlier["seeds"])

    def _cut(self, tokenizer: Any, limit: int) -> dict[str, int]:
        def lengths(split: str) -> Iterable[int]:
            for part in batches(self.splits[split], 1000):
                tokens = tokenizer([pair.query for pair in part], [pair.formula for pair in part])
                yield from map(len, tokens["input_ids"])

        return {split: sum(length > limit for length in lengths(split)) for split in self.splits}

    def run(self, tokenizer: Any, track: "Track") -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        with outputs.locked(self.folder):
            self._train(tokenizer, track)
        return self.folder / RESULTS

    def _train(self, tokenizer: Any, track: "Track") -> None:
        from .training import Trainer

        config = replace(self.config, max_tokens=min(self.config.max_tokens, tokenizer.model_max_length))
        seeds = self.finished_seeds()
        results = {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "settings": self.settings(),
            "versions": {name: version(name) for name in ("torch", "transformers", "accelerate")},
            "token_limit": config.max_tokens,
            "pairs": {split: len(pairs) for split, pairs in self.splits.items()},
            "cut": self._cut(tokenizer, config.max_tokens),
            "test": [pair._asdict() for pair in self.splits["test"]],
            "seeds": seeds,
        }

        def save() -> None:
            with replacing(self.folder / RESULTS) as scratch:
                scratch.write_text(json.dumps(results), encoding="ascii")

        save()
        for seed in range(len(seeds), config.seeds):
            checkpoint = self.folder / f"seed-{seed}" / CHECKPOINT
            seeds.append(Trainer(self.model, tokenizer, config, self.splits, seed, track).run(checkpoint))
            save()
            checkpoint.unlink()
