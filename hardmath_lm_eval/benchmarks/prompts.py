"""What a model is shown. One text serves chat models and base models."""

import re
from pathlib import Path

import webencodings

from ..grading import Item
from ..util.errors import InputError

_FIELD = re.compile(r"\{(problem|question|instruction)\}")
STOP = ("\n\nProblem:\n",)  # as in the task files
# A base model goes on after "Solution:", and is stopped when it starts another "Problem:".
STANDARD = "Problem:\n{problem}\n\nWork step by step. {instruction}\n\nSolution:"


def _instruction(item: Item) -> str:
    return item.rule.instruction if item.family else r"Give the exact final answer in \boxed{}."


def require_problem_field(template: str, name: str) -> None:
    if not {"problem", "question"}.intersection(_FIELD.findall(template)):
        raise InputError(f"{name} must hold {{problem}} to show where the problem goes.")


def read_template(path: Path) -> str:
    """Read a user's prompt file, which is UTF-8 or has the byte-order mark of UTF-16."""
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", "strict")
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {path} ({type(error).__name__}). Check the path, and save it as UTF-8."
        ) from None
    require_problem_field(text, str(path))
    return "\n".join(str(text).splitlines()).rstrip()


def prompt_for(item: Item, template: str = STANDARD) -> str:
    """Only our fields are filled in, so LaTeX's braces need no escape."""
    return _FIELD.sub(lambda field: _instruction(item) if field[1] == "instruction" else item.text, template)
