"""Weights on the hf back end. What a checkpoint lacks, the libraries would fill in at random and go on."""

import re
import warnings
from typing import Any

from ...util.errors import InputError

_EMBEDDINGS = re.compile(r"(embed_tokens|wte|lm_head)(\.base_layer)?\.weight$")


class WholeModel:
    """In the place of AutoModelForCausalLM."""

    @staticmethod
    def from_pretrained(name: str, **arguments: Any) -> Any:
        from transformers import AutoModelForCausalLM

        model, report = AutoModelForCausalLM.from_pretrained(
            name, **arguments | {"output_loading_info": True, "ignore_mismatched_sizes": True}
        )
        if misfits := sorted(report["mismatched_keys"]):
            key, saved, wanted = misfits[0]
            raise InputError(
                f"In {name}, {key} has the shape {list(saved)}, but config.json asks for {list(wanted)}. "
                "Save the whole model again. After sharded training, merge the shards first."
            )
        if missing := sorted(dict(model.named_parameters()).keys() & report["missing_keys"]):
            others = "".join(
                f", and has others such as {key}" for key in sorted(report["unexpected_keys"])[:1]
            )
            raise InputError(
                f"{name} lacks {len(missing)} of its weights, such as {missing[0]}{others}. They would be "
                "random. Call save_pretrained on the model itself, not on a compiled or wrapped one."
            )
        return model


def adapted(model: Any, folder: str, vocabulary: int) -> Any:
    """With the adapter in `folder` put on it. A UserWarning is raised if the adapter lacks weights."""
    from peft import PeftModel, load_peft_weights

    rows = model.get_input_embeddings().num_embeddings
    weights = load_peft_weights(folder, device="cpu")
    saved = (len(tensor) for name, tensor in weights.items() if _EMBEDDINGS.search(name))
    if (trained := next(saved, max(rows, vocabulary))) != rows:  # tokens were added
        model.resize_token_embeddings(trained, mean_resizing=False)
    with warnings.catch_warnings():  # or the base model's scores would pass for the adapter's
        warnings.filterwarnings("error", "Found missing adapter keys")
        return PeftModel.from_pretrained(model, folder).eval()
