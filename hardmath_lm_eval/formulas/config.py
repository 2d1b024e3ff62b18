"""The settings of a fine-tune: the paper's five presets, and a user's changes to them."""

import difflib
import json
import math
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ..util.errors import InputError


@dataclass(frozen=True)
class Config:
    task: str = "nmf"
    negatives: str = "fresh"  # in each epoch; or fixed; or easy: true formulas of other identities
    split_identities: bool = False
    freeze_encoder: bool = False
    max_tokens: int = 256
    epochs: int = 10
    seeds: int = 5
    batch_size: int = 16
    learning_rate: float = 2e-5
    warmup_steps: int = 200
    identities: int = 71
    train_positives: int = 175
    validation_positives: int = 37
    test_positives: int = 37
    data_seed: int = 0
    scan_rows: int = 1_000_000  # read from each split of a dataset, to sample from

    @property
    def positives(self) -> tuple[int, int, int]:
        return self.train_positives, self.validation_positives, self.test_positives


PRESETS = {
    "nmf": Config(),
    "nmf-fp1": Config(negatives="fixed"),
    "nmf-no-challenging": Config(negatives="easy"),
    "nmf-split": Config(split_identities=True, freeze_encoder=True),
    "mfr": Config(task="mfr", max_tokens=512),
}
_CHOICES = {"task": ("nmf", "mfr"), "negatives": ("fresh", "fixed", "easy")}
_LEAST = {"warmup_steps": 0, "data_seed": 0, "max_tokens": 8}


def _unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    close = difflib.get_close_matches(str(name), list(known), 1)
    advice = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known)}."
    return InputError(f"There is no {kind} {name!r}. {advice}")


def preset(name: object) -> Config:
    if not isinstance(name, str) or name not in PRESETS:
        raise _unknown("preset", name, PRESETS)
    return PRESETS[name]


def _checked(key: str, value: Any, default: Any) -> Any:
    if key in _CHOICES:
        fits, wanted = value in _CHOICES[key], " or ".join(_CHOICES[key])
    elif isinstance(default, bool):
        fits, wanted = isinstance(value, bool), "true or false"
    elif isinstance(default, int):
        least = _LEAST.get(key, 1)
        fits, wanted = type(value) is int and value >= least, f"a whole number from {least}"
    else:
        fits, wanted = type(value) in (int, float) and 0 < value < math.inf, "a number above 0"
    if not fits:
        raise InputError(f"{key} is {value!r}. Make it {wanted}.")
    return value


def changed(config: Config, changes: Mapping[str, Any]) -> Config:
    defaults = asdict(Config())
    for key in changes:
        if key not in defaults:
            raise _unknown("config key", key, defaults)
    return replace(config, **{key: _checked(key, value, defaults[key]) for key, value in changes.items()})


def read_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Each is KEY=VALUE, and several may be joined by commas."""
    changes: dict[str, Any] = {}
    for setting in ",".join(settings).split(",") if settings else ():
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, such as epochs=3, not {setting!r}.")
        changes[key] = text
        with suppress(ValueError):
            changes[key] = json.loads(text.lower())
    return changes


def read_config(path: Path) -> Config:
    """A TOML or JSON file of changes to its `preset`, which is nmf unless it says otherwise."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))
        values = json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}. Write TOML, or JSON in a .json file, as UTF-8.") from None
    if not isinstance(values, dict):
        raise InputError(f'{path} must hold keys and values, such as {{"epochs": 3}}.')
    try:
        return changed(preset(values.pop("preset", "nmf")), values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
