"""What a model is shown. One text serves chat models and base models."""

import re
from pathlib import Path

from ..errors import InputError
from ..families import read_question
from .cache import Row

_FIELD = re.compile(r"\{(problem|question|instruction)\}")
STOP = ("\n\nProblem:\n",)  # as in the task files
_EXACT = r"Give the exact final answer in \boxed{}."


def question_of(row: Row) -> str:
    return str(row["question"] if "family" in row else row["problem"])


def instruction_of(row: Row) -> str:
    return read_question(row["question"]).instruction if "family" in row else _EXACT


def prompt(row: Row) -> str:
    """A base model goes on after "Solution:", and is stopped when it starts another "Problem:"."""
    return f"Problem:\n{question_of(row)}\n\nWork step by step. {instruction_of(row)}\n\nSolution:"


def read_template(path: Path) -> str:
    """A user's prompt file."""
    try:
        content = path.read_bytes()
        text = content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {path} ({type(error).__name__}). Check the path, and save it as UTF-8."
        ) from None
    if not {"problem", "question"}.intersection(_FIELD.findall(text)):
        raise InputError(f"{path} must hold {{problem}} where the problem is to stand.")
    return "\n".join(text.splitlines()).rstrip()


def custom_prompt(template: str, row: Row) -> str:
    """Only our fields are filled in, so LaTeX's braces need no escape."""
    return _FIELD.sub(
        lambda field: instruction_of(row) if field[1] == "instruction" else question_of(row), template
    )
