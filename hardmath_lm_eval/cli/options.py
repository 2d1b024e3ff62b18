"""The flags of every command that asks a model, made from the declarations in `ModelOptions`."""

import functools
import inspect
import logging
import os
import shlex
import sys
import warnings
from collections.abc import Callable
from typing import Annotated, Any, get_args

from typer import Option

from ..models.options import ModelOptions, model_options
from ..util.parallel import exit_at_once

_QUIET = {
    "TQDM_DISABLE": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "DATASETS_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
    "VLLM_LOGGING_LEVEL": "ERROR",
}


def _parameters() -> list[inspect.Parameter]:
    """Each defaults to None, so that a preset can be told from a flag that was given."""
    parameters = []
    for field in ModelOptions.flags():
        kind, flag = get_args(field.type)
        option = Option(*flag.names, help=flag.help, min=flag.least)
        kind = str if field.name == "arguments" else kind
        annotation: Any = Annotated[kind | None, option]
        parameters.append(
            inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        )
    return parameters


def _quieten_libraries() -> None:
    """Ours is the one display. A variable that the user has set is left as it is."""
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    logging.getLogger("lm_eval").setLevel(os.environ.get("LMEVAL_LOG_LEVEL", "ERROR").upper())
    if not sys.warnoptions:
        warnings.filterwarnings("ignore", module=r"(?!hardmath_lm_eval)")


def _stop_at_once() -> None:
    """Without waiting for requests or engines: the journal already has all that arrived."""
    print("\nStopped. The responses so far are kept. To go on, repeat the command:", file=sys.stderr)
    print(f"  hardmath {_shown_arguments()}", file=sys.stderr, flush=True)
    sys.stdout.flush()
    exit_at_once(130)


def _shown_arguments() -> str:
    """--model-args may hold a key, and this line may end in a log."""
    words = sys.argv[1:]
    return shlex.join(
        "..." if before == "--model-args" or word.startswith("--model-args=") else word
        for before, word in zip(["", *words], words, strict=False)
    )


def asks_a_model(command: Callable[..., None]) -> Callable[..., None]:
    """Put the flags in the place of the command's first parameter, which then gets their `ModelOptions`."""
    flags = _parameters()

    @functools.wraps(command)
    def with_flags(**given: Any) -> None:
        _quieten_libraries()
        try:
            command(model_options(**{flag.name: given.pop(flag.name) for flag in flags}), **given)
        except KeyboardInterrupt:
            _stop_at_once()

    parameters = [*list(inspect.signature(command).parameters.values())[1:], *flags]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags
