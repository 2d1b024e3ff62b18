"""Where our task files are, and how lm-eval is told."""

import copy
import functools
import inspect
from pathlib import Path
from typing import Any


def tasks_folder() -> Path:
    """The folder for lm-eval's --include_path."""
    beside = Path(__file__).resolve().parents[2]
    installed = beside / "hardmath_lm_eval_tasks"
    return installed if installed.is_dir() else beside / "tasks"


def add_tasks_to(manager: Any) -> None:
    """Count our folder among a TaskManager's defaults. The user's own folders still override it."""
    original = manager.__init__
    if getattr(original, "finds_hardmath", False):
        return
    signature = inspect.signature(original)

    @functools.wraps(original)
    def with_our_tasks(*args: Any, **kwargs: Any) -> None:
        call = signature.bind(*args, **kwargs)
        given = call.arguments.get("include_path") or []
        paths = list(given) if isinstance(given, list | tuple) else [given]
        if call.arguments.get("include_defaults", True):
            if tasks_folder() not in [Path(path).resolve() for path in paths]:
                call.arguments["include_path"] = [str(tasks_folder()), *paths]
        original(*call.args, **call.kwargs)

    with_our_tasks.finds_hardmath = True  # type: ignore[attr-defined]
    manager.__init__ = with_our_tasks
    _keep_model_arguments()


def _keep_model_arguments() -> None:
    """A model is made before any task, so only here can two of its arguments be saved for the tasks."""
    from lm_eval.api.model import LM
    from lm_eval.utils import simple_parse_args_string

    create = LM.create_from_arg_obj.__func__

    def from_arguments(cls: type, arg_dict: dict[str, Any], additional_config: Any = None) -> Any:
        arguments = dict(arg_dict)
        if variables := arguments.get("chat_template_args"):  # VLLM would take enable_thinking out of them.
            arguments["chat_template_args"] = copy.copy(variables)
        if cls.__name__ == "HFLM" and (limit := arguments.pop("max_gen_toks", None)):  # It would fail on it.
            cls = type(cls.__name__, (cls,), {"max_gen_toks": limit, "_max_gen_toks": limit})
        return create(cls, arguments, additional_config)

    def from_text(cls: type, arg_string: str, additional_config: Any = None) -> Any:
        return from_arguments(cls, simple_parse_args_string(arg_string), additional_config)

    LM.create_from_arg_obj, LM.create_from_arg_string = classmethod(from_arguments), classmethod(from_text)


def register() -> None:
    """Make lm-eval find our tasks in a process that started before the install, such as a notebook."""
    from lm_eval.tasks import TaskManager

    add_tasks_to(TaskManager)
