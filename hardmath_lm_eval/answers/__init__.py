"""From a response to a verdict, in three layers.

`latex` parses and evaluates mathematics, `reading` finds the answer in a response, and `exact` compares it
with a gold. Each layer imports only those before it.
"""

from .exact.grading import answer_check, equivalent, grade
from .exact.symbolic import to_sympy
from .exact.voting import majority
from .latex.limits import LimitExceeded, Unreadable
from .latex.parser import read
from .verdict import Cause, Verdict

__all__ = [
    "Cause",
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
