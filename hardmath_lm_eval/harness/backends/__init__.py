"""Where responses come from: vLLM, transformers, or an OpenAI-compatible server."""

from dataclasses import replace
from importlib.util import find_spec

from ..settings import ModelSettings, Sampling
from .base import Backend, Dummy


def _default(settings: ModelSettings) -> str:
    if settings.base_url:
        return "api"
    if settings.model == "dummy":
        return "dummy"
    if settings.quantize or settings.device or not (find_spec("vllm") and find_spec("torch")):
        return "hf"
    import torch

    return "vllm" if torch.cuda.is_available() else "hf"


def backend_for(settings: ModelSettings, sampling: Sampling) -> Backend:
    """Loads no weights: they are loaded when the first response is needed."""
    settings = replace(settings, backend=settings.backend or _default(settings))
    if settings.backend == "api":
        from .api import Api

        return Api(settings, sampling)
    if settings.backend == "vllm":
        from .vllm import Vllm

        return Vllm(settings, sampling)
    if settings.backend == "hf":
        from .hf import Transformers

        return Transformers(settings, sampling)
    return Dummy(settings, sampling)
