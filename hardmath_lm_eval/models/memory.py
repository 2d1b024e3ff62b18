"""Whether a model fits, worked out from its config before any weight is loaded."""

import copy
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any

GB = 10**9
GIB = 2**30  # cards are sold in these
NF4 = {"quant_method": "bitsandbytes", "load_in_4bit": True}
_GROUP_BYTES = 2.5  # a scale and a zero point for each group of quantized weights
_NF4_BYTES = 0.5 + 4 / 64  # a float32 scale for each 64 weights
_METHOD_BITS = {"fp8": 8, "fbgemm_fp8": 8, "bitsandbytes": 8, "mxfp4": 4}
_LAYERS_WITHOUT_CACHE = ("linear_attention", "mamba", "conv", "moe", "mlp")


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
        return max(0, int((self.usable - self.weights - self.working) // max(1, self.per_token)))

    @property
    def sequences(self) -> int:
        return self.cached_tokens // self.sequence

    @property
    def fits(self) -> bool:
        return self.sequences >= 1

    def __str__(self) -> str:
        verdict = (
            f"It fits: {self.sequences:,} x {self.sequence:,} tokens at once."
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


def _quantized_bytes(quantization: dict[str, Any]) -> float:
    """For one weight of a quantized layer."""
    groups = list(quantization.get("config_groups", {}).values())  # compressed-tensors
    scheme = (groups[0].get("weights") or {}) if groups else quantization
    if quantization.get("load_in_4bit"):
        return _NF4_BYTES
    method = str(quantization.get("quant_method"))
    if not (bits := scheme.get("bits") or scheme.get("num_bits") or _METHOD_BITS.get(method)):
        raise ValueError(f"the size of {method} weights is not known")
    group = scheme.get("group_size") or 0
    return float(bits / 8 + (_GROUP_BYTES / group if group > 0 else 0))


def _is_exempt(name: str, quantization: dict[str, Any]) -> bool:
    lists = ("modules_to_not_convert", "llm_int8_skip_modules", "ignore")
    return any(
        re.match(pattern[3:], name) if pattern.startswith("re:") else fnmatch(f".{name}.", f"*.{pattern}.*")
        for key in lists
        for pattern in quantization.get(key) or ()
    )


def _packed(model: Any, quantization: dict[str, Any]) -> set[int]:
    """The ids of the quantized parameters."""
    import torch
    from transformers.pytorch_utils import Conv1D

    linear_only = quantization.get("quant_method") == "bitsandbytes"
    quantized = set()
    for name, module in model.named_modules():
        if module is model.get_output_embeddings() or _is_exempt(name, quantization):
            continue
        if type(module) in (torch.nn.Linear, Conv1D):
            quantized.add(id(module.weight))
        elif "experts" in name and not linear_only:  # a mixture stacks their matrices in one tensor
            quantized |= {id(weight) for weight in module.parameters(recurse=False) if weight.dim() == 3}
    return quantized


def weight_bytes(
    config: Any,
    dtype: str,
    quantization: dict[str, Any] | None = None,
    trust_remote_code: bool = False,
    with_vision: bool = False,
) -> float:
    """Counted on an empty copy of the model. `quantization` is what happens on loading, as `NF4`."""
    import torch
    import transformers

    quantization = dict(getattr(config, "quantization_config", None) or quantization or {})
    sees = with_vision and type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    if not (sees or trust_remote_code or type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING):
        raise ValueError("transformers does not know this architecture")
    builder = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
    with torch.device("meta"):
        model = builder.from_config(copy.deepcopy(config), trust_remote_code=trust_remote_code)
    model.tie_weights()
    plain = value_bytes(config, dtype)
    packed, size = (_packed(model, quantization), _quantized_bytes(quantization)) if quantization else ((), 0)
    return float(sum(p.numel() * (size if id(p) in packed else plain) for p in model.parameters()))


def token_values(config: Any, sequence: int, latent: bool = False) -> float:
    """Numbers cached for a token, on average over a sequence. `latent`: DeepSeek's are kept compressed."""
    text = config.get_text_config()
    count = text.num_hidden_layers - (getattr(text, "num_kv_shared_layers", 0) or 0)
    kinds = getattr(text, "layer_types", None) or ["full_attention"] * count
    total = 0.0
    for index, kind in enumerate(kinds[:count]):
        if kind in _LAYERS_WITHOUT_CACHE:
            continue
        layer = text.per_layer_config[index] if getattr(text, "is_heterogeneous", False) else text
        heads = layer.num_attention_heads
        size = getattr(layer, "head_dim", None) or layer.hidden_size // heads
        values = 2 * (getattr(layer, "num_key_value_heads", None) or heads) * size
        if rank := getattr(layer, "kv_lora_rank", None):
            whole = heads * (layer.qk_nope_head_dim + layer.qk_rope_head_dim + layer.v_head_dim)
            values = rank + layer.qk_rope_head_dim if latent else whole
        window = kind == "sliding_attention" and getattr(layer, "sliding_window", None)
        total += values * (min(1, window / sequence) if window else 1)
    return total
