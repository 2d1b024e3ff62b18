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
from typer.core import TyperCommand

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

# The sections of --help. A flag that none lists stands in the last.
_SECTIONS = {
    "Run": """config tasks output name limit samples shots prompt_file metadata allow_failures math_verify
        dry_run""",
    "Model": "model backend preset revision quantize device batch_size memory_gb arguments",
    "Server": "base_url api_key_env same_model",
    "Responses": """chat thinking system trace_opened max_tokens extra_tokens temperature top_p top_k
        repetition_penalty seed""",
    "Your own problems": """problem_column gold_column id_column subset split decimal_comma tolerance encoding
        gold_lists""",
    "Machines and money": "shard price max_cost",
    "Other": "",
}


class InSections(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        records = {flag.name: flag.get_help_record(ctx) for flag in self.get_params(ctx)}
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([records.pop(name) for name in names.split() or list(records)])


def _parameters() -> list[inspect.Parameter]:
    """Each defaults to None, so that a preset can be told from a flag that was given."""
    parameters = []
    for field in ModelOptions.flags():
        kind, flag = get_args(field.type)
        option = Option(*flag.names, help=flag.help, min=flag.least)
        kind = str if field.name in ("arguments", "price") else kind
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


def takes_model_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Put the flags in the place of the command's first parameter, which then gets their values by name."""
    flags = _parameters()

    @functools.wraps(command)
    def with_flags(**given: Any) -> None:
        _quieten_libraries()
        try:
            command({flag.name: given.pop(flag.name) for flag in flags}, **given)
        except KeyboardInterrupt:
            _stop_at_once()

    parameters = [*list(inspect.signature(command).parameters.values())[1:], *flags]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def asks_a_model(command: Callable[..., None]) -> Callable[..., None]:
    """The command's first parameter gets the flags as `ModelOptions`."""

    @functools.wraps(command)
    def with_options(flags: dict[str, Any], **given: Any) -> None:
        command(model_options(**flags), **given)

    return takes_model_flags(with_options)
