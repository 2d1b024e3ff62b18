"""Chat models whose tokenizer has no Jinja template. They must not pass for base models."""

import json
from pathlib import Path
from typing import Any

from ...util.extras import require
from .checkpoints import Source

# An architecture whose chat format is code, and the `tokenizer_mode` under which vLLM has that code.
_CODED = {
    "DeepseekV32For": "deepseek_v32",
    "DeepseekV4For": "deepseek_v4",
    "DeepseekV41For": "deepseek_v41",
    "ErgoFor": "ergo",
    "Inkling": "inkling",
    "KimiK3": "kimi_k3",
    "Qwen4Moe": "qwen4",
}


def coded_mode(config: Any) -> str | None:
    names = tuple(getattr(config, "architectures", None) or ())
    return next((mode for start, mode in _CODED.items() for name in names if name.startswith(start)), None)


def has_own_code(tokenizer: Any) -> bool:
    from transformers import PreTrainedTokenizerBase

    return type(tokenizer).apply_chat_template is not PreTrainedTokenizerBase.apply_chat_template


def from_tekken(source: Source) -> Any:
    """Mistral's own file as an ordinary tokenizer with a template, where there are no others. Else None."""
    from transformers.integrations.mistral import convert_tekken_tokenizer

    if source.file("tokenizer_config.json") or not (tekken := source.file("tekken.json")):
        return None
    if not (source.file("chat_template.jinja") or source.file("chat_template.json")):
        require("mistral", "mistral_common")  # It writes the template.
    return convert_tekken_tokenizer(tekken)


def processor_template(source: Source) -> str | None:
    """A model that also sees may keep its template here."""
    file = source.file("chat_template.json")
    return json.loads(Path(file).read_bytes()).get("chat_template") if file else None
