"""Text to values: find the final answer, read it, evaluate it, compare two.

The path of one response is traces -> extract -> matching -> tokens -> parser -> evaluate -> compare,
driven by `grading`.
"""

from .exact.grading import answer_check, equivalent, grade
from .exact.voting import majority
from .latex.limits import LimitExceeded, Unreadable
from .latex.parser import read
from .latex.symbolic import to_sympy
from .verdict import Verdict

__all__ = [
    "LimitExceeded",
    "Unreadable",
    "Verdict",
    "answer_check",
    "equivalent",
    "grade",
    "majority",
    "read",
    "to_sympy",
]
