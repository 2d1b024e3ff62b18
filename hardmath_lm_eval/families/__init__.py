"""The HARDMath families. Each reads a question, solves it, grades an answer and generates new ones."""

from .grading import FAMILIES, grade_hardmath, read_question
from .problem import IllPosed, Problem, UnknownQuestion

__all__ = ["FAMILIES", "IllPosed", "Problem", "UnknownQuestion", "grade_hardmath", "read_question"]
