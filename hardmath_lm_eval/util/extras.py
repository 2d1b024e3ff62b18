"""Saying how to install an optional library, in a command that fits this installation."""

import shlex
import sys
from importlib.metadata import distributions
from importlib.util import find_spec

from .errors import InputError


def _install_command(extra: str) -> list[str]:
    """It lists the extra's own requirements: no index has this project, and its source may be gone."""
    pip = [sys.executable, "-m", "pip", "install"]
    if not (installed := next(iter(distributions(name="hardmath-lm-eval")), None)):  # run from a clone
        return [*pip, f".[{extra}]"]
    if (installed.read_text("INSTALLER") or "").strip() == "uv":  # Its environments have no pip.
        pip = ["uv", "pip", "install", "--python", sys.executable]
    requirements = (line.partition(";") for line in installed.requires or ())
    return pip + [package for package, _, marker in requirements if f"extra == '{extra}'" in marker]


def require(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if not find_spec(module)]:
        raise InputError(
            f"{missing[0]} is not installed. It is part of the extra [{extra}], which this command adds:\n"
            f"  {shlex.join(_install_command(extra))}"
        )
