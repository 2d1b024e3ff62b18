"""The name by which benchmarks/keys.py imports AnswerSpec."""

from .spec import AnswerSpec

Form = AnswerSpec
