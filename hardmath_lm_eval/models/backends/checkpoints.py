"""Where a model's parts are: a LoRA folder has no base weights, and a checkpoint may have no tokenizer."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from ...util.errors import InputError
from ..options import ModelOptions

ADAPTER_ARGUMENTS = ("peft", "lora_local_path")  # lm-eval's names on hf and on vLLM
_TOKENIZER_FILES = ("tokenizer*.json", "*.model", "vocab.*", "tekken.json")
_WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")
_CONFIG_FILES = ("config.json", "adapter_config.json")


class Source(NamedTuple):
    name: str  # a folder or a Hub id
    revision: str | None = None

    def holds(self, *patterns: str) -> bool:
        return any(file for pattern in patterns for file in Path(self.name).glob(pattern))

    def file(self, name: str) -> str | None:
        """Its path, after any download; None if there is no such file."""
        from transformers.utils import cached_file

        try:
            return str(cached_file(self.name, name, revision=self.revision) or "") or None
        except (OSError, ValueError):
            return None

    def commit(self, file: str) -> str | None:
        """Of the copy of this file in the Hub's cache."""
        from huggingface_hub import try_to_load_from_cache

        if Path(self.name).is_dir():
            return None
        cached = try_to_load_from_cache(self.name, file, revision=self.revision)
        return Path(cached).parent.name if isinstance(cached, str) else None

    def folder(self) -> str:
        from huggingface_hub import snapshot_download

        if Path(self.name).is_dir():
            return str(Path(self.name).resolve())
        return snapshot_download(self.name, revision=self.revision, allow_patterns="adapter_*")


class Parts(NamedTuple):
    weights: Source
    adapter: Source | None
    adapter_config: dict[str, Any]


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        raise InputError(f"{path} is not a readable JSON object. Save the model again.") from None


def _adapter_config(source: Source) -> dict[str, Any] | None:
    from transformers.utils import find_adapter_config_file

    if source.holds(*_WEIGHT_FILES):  # merged, with the adapter's files left beside it
        return None
    try:
        path = find_adapter_config_file(source.name, revision=source.revision)
    except (OSError, ValueError):
        return None  # loading its config will say what is wrong
    return _json(Path(path)) if path else None


def _require_model(name: str) -> None:
    """transformers would take a wrong path for a Hub id, and blame the network."""
    path = Path(name)
    if path.is_file() and path.suffix in (".safetensors", ".bin", ".json"):
        raise InputError(f"{name} is a file. Give --model its folder, {path.parent}.")
    if not path.exists() and (path.is_absolute() or name.startswith(".") or name.count("/") > 1):
        raise InputError(f"There is no folder {name}. Check --model.")
    if path.is_dir() and not Source(name).holds(*_CONFIG_FILES, "*.gguf", "params.json"):
        inner = sorted({str(file.parent) for config in _CONFIG_FILES for file in path.glob(f"*/{config}")})
        advice = (
            f"Give --model one of the models in it, such as {inner[0]}."
            if inner
            else "Save the model with save_pretrained; after sharded training, merge the shards first."
        )
        raise InputError(f"{name} has no config.json or adapter_config.json. {advice}")


def parts_of(options: ModelOptions) -> Parts:
    model = Source(options.model, options.revision)
    if (other := options.arguments.get("pretrained", model.name)) != model.name:
        raise InputError(
            f"Give --model {other}, and drop pretrained= from --model-args. To label the run, use --name."
        )
    if "subfolder" not in options.arguments:
        _require_model(model.name)
    config = _adapter_config(model)
    for argument in ADAPTER_ARGUMENTS:
        if name := options.arguments.get(argument):
            if config is not None:
                raise InputError(f"{model.name} is an adapter itself. Drop {argument}= from --model-args.")
            if (config := _adapter_config(Source(str(name)))) is None:
                raise InputError(f"{name} has no adapter_config.json. Give {argument}= a LoRA folder.")
            return Parts(model, Source(str(name)), config)
    if config is None:
        return Parts(model, None, {})
    if not (base := config.get("base_model_name_or_path")):
        raise InputError(f"{model.name} does not name its base model. {base_advice(model)}")
    return Parts(Source(base, config.get("revision")), model, config)


def base_advice(adapter: Source) -> str:
    return f"Name the base yourself: --model BASE --model-args peft={adapter.name}"


def tokenizer_of(options: ModelOptions, parts: Parts) -> Source:
    """Looked for by its files: from a folder without them, transformers may build an empty tokenizer."""
    model, folder = Source(options.model, options.revision), Path(options.model)
    if given := options.arguments.get("tokenizer"):
        return model if given == model.name else Source(given)
    is_adapter = model == parts.adapter
    if not folder.is_dir():
        return parts.weights if is_adapter and not model.file("tokenizer_config.json") else model
    if model.holds(*_TOKENIZER_FILES, "*.gguf"):
        return model
    trainers = Source(str(folder.resolve().parent))
    if folder.resolve().name.startswith("checkpoint") and trainers.holds(*_TOKENIZER_FILES):
        return trainers
    origin = parts.weights if is_adapter else Source(_trained_from(folder))
    if origin.name and (origin.holds(*_TOKENIZER_FILES) or not Path(origin.name).is_dir()):
        return origin
    raise InputError(
        f"{model.name} has no tokenizer files. Name the model that it was trained from: "
        "--model-args tokenizer=NAME"
    )


def _trained_from(folder: Path) -> str:
    config = folder / "config.json"
    return str(_json(config).get("_name_or_path") or "") if config.exists() else ""


def digest_of(*names: str | None) -> str | None:
    """Of those that are folders. It changes when a checkpoint is saved over one."""
    folders = [Path(name) for name in names if name and Path(name).is_dir()]
    files = [
        (file.name, file.stat().st_size, file.stat().st_mtime_ns)
        for folder in folders
        for file in sorted(folder.iterdir())
        if file.suffix in (".safetensors", ".bin", ".gguf") or file.name in _CONFIG_FILES
    ]
    return f"local-{hashlib.sha256(repr(files).encode()).hexdigest()[:16]}" if folders else None
