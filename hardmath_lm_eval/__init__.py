"""Trustworthy measurement of language models on hard mathematics, as a plugin for lm-eval."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .answers import Verdict, answer_check, equivalent, majority, to_sympy
from .grading import grade
from .harness.discovery import register, tasks_folder
from .rewards import compute_score, format_reward, reward, strict_reward
from .util.statistics import pass_at_k
from .version import __version__ as __version__

if TYPE_CHECKING:
    from .benchmarks.loading import load
    from .evaluation.evaluate import evaluate
    from .families import UnknownQuestion, grade_hardmath
    from .families.generation import generate
    from .importers.opening import open_run
    from .training.callback import EvaluationCallback as EvaluationCallback
    from .training.sets import training_set

__all__ = [
    "UnknownQuestion",
    "Verdict",
    "answer_check",
    "compute_score",
    "equivalent",
    "evaluate",
    "format_reward",
    "generate",
    "grade",
    "grade_hardmath",
    "load",
    "majority",
    "open_run",
    "pass_at_k",
    "register",
    "reward",
    "strict_reward",
    "tasks_folder",
    "to_sympy",
    "training_set",
]

# These need NumPy or datasets, which a program that only calls `grade` should not wait for.
_ON_FIRST_USE = {
    "UnknownQuestion": ".families",
    "grade_hardmath": ".families",
    "generate": ".families.generation",
    "load": ".benchmarks.loading",
    "open_run": ".importers.opening",
    "evaluate": ".evaluation.evaluate",
    "EvaluationCallback": ".training.callback",  # not in __all__: it needs transformers, an extra
    "training_set": ".training.sets",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_ON_FIRST_USE[name], __name__), name)
