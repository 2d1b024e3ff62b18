"""Loading an encoder, and refusing a model of another kind before any work is done."""

from typing import Any

from ..util.errors import InputError
from ..util.extras import require


def pretrained(kind: str, model: str, **options: Any) -> Any:
    """`kind` is one of transformers' Auto classes."""
    require("hf", "torch", "transformers", "accelerate")
    import transformers

    transformers.logging.set_verbosity_error()  # a new head is expected, so its warning is noise
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(model, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0][:200]
        raise InputError(f"Cannot load {model}: {cause} Check the name and the network.") from None


def encoder_tokenizer(model: str) -> Any:
    """Its `model_max_length` is what the encoder can really take."""
    config = pretrained("AutoConfig", model)
    from transformers.models.auto import modeling_auto as kinds

    is_encoder = (
        config.model_type in kinds.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        and config.model_type in kinds.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES
        and not getattr(config, "is_encoder_decoder", False)
        and not getattr(config, "is_decoder", False)
    )
    if not is_encoder:
        raise InputError(
            f"{model} is a {config.model_type} model, not a text encoder like google-bert/bert-base-cased. "
            "Score a generative model with: lm_eval --tasks formula_nmf,formula_mfr"
        )
    tokenizer = pretrained("AutoTokenizer", model)
    positions = getattr(config, "max_position_embeddings", None) or tokenizer.model_max_length
    tokenizer.model_max_length = min(tokenizer.model_max_length, positions)
    return tokenizer
