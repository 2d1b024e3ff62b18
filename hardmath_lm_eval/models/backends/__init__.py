"""Where responses come from: vLLM, transformers, or an OpenAI-compatible server."""

from dataclasses import replace
from importlib.util import find_spec

from ..options import ModelOptions
from .base import Backend, Dummy


def _default(options: ModelOptions) -> str:
    if options.base_url:
        return "api"
    if options.model == "dummy":
        return "dummy"
    if options.quantize or options.device or not (find_spec("vllm") and find_spec("torch")):
        return "hf"
    import torch

    return "vllm" if torch.cuda.is_available() else "hf"


def backend_for(options: ModelOptions) -> Backend:
    """Loads no weights: they are loaded when the first response is needed."""
    options = replace(options.for_samples(1), backend=options.backend or _default(options))
    if options.backend == "api":
        from .api import Api

        return Api(options)
    if options.backend == "vllm":
        from .vllm import Vllm

        return Vllm(options)
    if options.backend == "hf":
        from .hf import Transformers

        return Transformers(options)
    return Dummy(options)
