"""Whether a model fits, worked out from its config before any weight is loaded."""

import copy
from dataclasses import dataclass
from typing import Any

GB = 10**9
GIB = 2**30  # cards are sold in these
_GROUP_BYTES = 2.5  # a scale and a zero point for each group of quantized weights
_NF4_BYTES = 0.5 + 4 / 64  # a float32 scale for each 64 weights


@dataclass(frozen=True)
class MemoryPlan:
    device: str
    total: float  # bytes, here and below
    usable: float
    weights: float
    working: float  # an allowance for activations and the runtime
    per_token: int
    sequence: int  # tokens that one sequence may need
    advice: str

    @property
    def cached_tokens(self) -> int:
        return max(0, int((self.usable - self.weights - self.working) // self.per_token))

    @property
    def sequences(self) -> int:
        return self.cached_tokens // self.sequence

    @property
    def fits(self) -> bool:
        return self.sequences >= 1

    def __str__(self) -> str:
        verdict = (
            f"It fits: {self.sequences:,} sequences of {self.sequence:,} tokens at once."
            if self.fits
            else f"It does not fit one sequence of {self.sequence:,} tokens. {self.advice}"
        )
        return (
            f"Memory plan for {self.device} (computed, not measured)\n"
            f"  usable   {self.usable / GB:6.2f} GB of {self.total / GB:.2f}\n"
            f"  weights  {self.weights / GB:6.2f} GB\n"
            f"  working  {self.working / GB:6.2f} GB\n"
            f"  KV cache {self.cached_tokens:,} tokens at {self.per_token:,} bytes each\n{verdict}"
        )


def value_bytes(config: Any, dtype: str) -> int:
    name = str(getattr(config, "dtype", None) or "float16") if dtype == "auto" else dtype
    return 4 if name.removeprefix("torch.") in ("float32", "float") else 2


def _quantized_bytes(quantization: dict[str, Any]) -> float | None:
    """For one weight of a linear layer."""
    groups = list(quantization.get("config_groups", {}).values())  # compressed-tensors
    scheme = (groups[0].get("weights") or {}) if groups else quantization
    if quantization.get("load_in_4bit"):
        return _NF4_BYTES
    method_bits = {"fp8": 8, "bitsandbytes": 8, "mxfp4": 4}.get(str(quantization.get("quant_method")))
    bits = scheme.get("bits") or scheme.get("num_bits") or method_bits
    group = scheme.get("group_size") or 0
    return bits / 8 + (_GROUP_BYTES / group if group > 0 else 0) if bits else None


def weight_bytes(config: Any, dtype: str, nf4: bool = False, trust_remote_code: bool = False) -> float:
    """Counted on an empty copy of the model, so that any architecture is right."""
    import torch
    from transformers import AutoModelForCausalLM

    quantization = {"load_in_4bit": True} if nf4 else dict(getattr(config, "quantization_config", None) or {})
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(copy.deepcopy(config), trust_remote_code=trust_remote_code)
    model.tie_weights()
    whole = {
        id(layer.weight) for layer in (model.get_input_embeddings(), model.get_output_embeddings()) if layer
    }
    plain = value_bytes(config, dtype)
    packed = _quantized_bytes(quantization) or plain
    return float(
        sum(p.numel() * (plain if id(p) in whole or p.dim() < 2 else packed) for p in model.parameters())
    )


def token_bytes(config: Any, dtype: str) -> int:
    """A key and a value for each layer and head."""
    text = config.get_text_config()
    heads = getattr(text, "num_attention_heads", 1)
    size = getattr(text, "head_dim", None) or text.hidden_size // heads
    shared = getattr(text, "num_key_value_heads", None) or heads
    return int(2 * text.num_hidden_layers * shared * size * value_bytes(config, dtype))
