"""A fine-tune over several seeds, and its folder. The same command goes on from where it stopped."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..util.errors import InputError
from ..util.files import replacing
from .config import Config
from .data import Splits

if TYPE_CHECKING:
    from .training import Track

RESULTS = "formula_results.json"
FORMAT_VERSION = 1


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
        """Raises if the folder holds another fine-tune. Only more seeds may be asked for."""
        if not (self.folder / RESULTS).exists():
            return []
        earlier, now = read_results(self.folder / RESULTS), self.settings()
        if other := [key for key in now if key != "seeds" and earlier["settings"].get(key) != now[key]]:
            raise InputError(
                f"{self.folder} holds a fine-tune with another {other[0]}. Choose another --output."
            )
        return list(earlier["seeds"])

    def _cut(self, tokenizer: Any, limit: int) -> dict[str, int]:
        def lengths(split: str) -> Iterable[int]:
            pairs = self.splits[split]
            for part in (pairs[start : start + 1000] for start in range(0, len(pairs), 1000)):
                yield from map(
                    len, tokenizer([p.query for p in part], [p.formula for p in part])["input_ids"]
                )

        return {split: sum(length > limit for length in lengths(split)) for split in self.splits}

    def run(self, tokenizer: Any, track: "Track") -> Path:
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
            folder = self.folder / f"seed-{seed}"
            seeds.append(Trainer(self.model, tokenizer, config, self.splits, seed, track).run(folder))
            save()
            (folder / "checkpoint.pt").unlink()
        return self.folder / RESULTS
