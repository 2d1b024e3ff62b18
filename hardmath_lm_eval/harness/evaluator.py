"""What the running lm-eval knows but does not hand to a task, and how a task stops it."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from lm_eval.utils import simple_parse_args_string

from ..util.errors import InputError


class TaskUnavailable(SystemExit, InputError):
    """Ends `lm_eval` with the message alone, not a traceback; a program can catch it as InputError."""


@contextmanager
def ending_lm_eval(where: str = "") -> Iterator[None]:
    try:
        yield
    except TaskUnavailable:
        raise
    except InputError as error:
        raise TaskUnavailable(f"hardmath-lm-eval: {where}{error}") from error


def variables_of(function: str) -> Mapping[str, Any]:
    """The variables of `evaluate` or `simple_evaluate`, if that is calling. Otherwise there are none.

    A task is shown its model only along with a chat template, and a filter is never shown its task. The
    names that are read here are those of the pinned release of lm-eval.
    """
    frame = inspect.currentframe()
    while frame:
        if (frame.f_globals.get("__name__"), frame.f_code.co_name) == ("lm_eval.evaluator", function):
            return frame.f_locals
        frame = frame.f_back
    return {}


def model_arguments() -> dict[str, Any]:
    """--model_args alone. In a task's metadata they are mixed with --metadata."""
    given = variables_of("simple_evaluate").get("model_args") or {}
    return dict(simple_parse_args_string(given) if isinstance(given, str) else given)
