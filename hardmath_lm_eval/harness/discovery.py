"""Where our task files are, and how lm-eval is told."""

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


def register() -> None:
    """Make lm-eval find our tasks in a process that started before the install, such as a notebook."""
    from lm_eval.tasks import TaskManager

    add_tasks_to(TaskManager)
