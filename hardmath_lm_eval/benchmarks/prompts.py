"""What a model is shown. One text serves chat models and base models."""

from ..families import read_question
from .cache import Row

_EXACT = r"Give the exact final answer in \boxed{}."


def question_of(row: Row) -> str:
    return str(row["question"] if "family" in row else row["problem"])


def instruction_of(row: Row) -> str:
    return read_question(row["question"]).instruction if "family" in row else _EXACT


def prompt(row: Row) -> str:
    """A base model goes on after "Solution:", and is stopped when it starts another "Problem:"."""
    return f"Problem:\n{question_of(row)}\n\nWork step by step. {instruction_of(row)}\n\nSolution:"
