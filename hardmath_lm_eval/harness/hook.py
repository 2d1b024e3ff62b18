"""Makes lm-eval find our tasks, which it has no entry point for.

The wheel installs this file as a top-level module, and a .pth file imports it at every Python start.
So it imports nothing new until lm-eval's task manager is loaded, and it never raises.
"""

import os
import sys

TYPE_CHECKING = False  # importing `typing` would cost more than all the rest
if TYPE_CHECKING:
    from types import ModuleType

_TARGET = "lm_eval.tasks.manager"


class _Finder:
    """Waits for the one module, then leaves."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name != _TARGET:
            return None
        from importlib.util import find_spec

        # A new list, since the import system is going through the old one.
        sys.meta_path = [finder for finder in sys.meta_path if finder is not _finder]
        spec = find_spec(name)
        if spec and spec.loader and hasattr(spec.loader, "exec_module"):
            execute = spec.loader.exec_module

            def execute_and_register(module: "ModuleType") -> None:
                execute(module)
                try:
                    from hardmath_lm_eval.harness.discovery import add_tasks_to

                    add_tasks_to(module.TaskManager)
                except Exception as error:  # lm-eval must work whatever is wrong with us
                    print(f"hardmath-lm-eval could not add its tasks: {error!r}", file=sys.stderr)

            try:
                spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
            except AttributeError:
                return None
        return spec


_finder: object = _Finder()


def install() -> None:
    opted_out = os.environ.get("HARDMATH_NO_DISCOVERY", "") not in ("", "0")
    if not opted_out and _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)  # type: ignore[arg-type]
