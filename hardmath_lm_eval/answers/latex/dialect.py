"""The choices by which ambiguous notation is read."""

from dataclasses import dataclass
from enum import Enum


class Ambiguity(Enum):
    """Notation with a second, less usual reading. The value is a piece of text that it needs."""

    SLASH = "/"  # 1/2x as 1/(2x), and t/RC as tC/R
    DELTA = "Delta"  # before a letter, as a factor
    SQUARE_BRACKETS = "["  # as a floor
    ROUND_BRACKETS = "("  # after g, as a factor; after sin k or 1/k, as part of it
    THIN_SPACE = r"\,"  # as the end of an angle, in sin x\,g
    LOG = "log"  # as natural


@dataclass(frozen=True, slots=True)
class Dialect:
    """How to read what is ambiguous. The gold and the problem choose it."""

    thousands: bool = True  # 1,200 outside brackets is one number
    bracketed_thousands: bool = False  # and inside them too
    scientific: bool = True  # 2e-5 is not 2e - 5
    ordinals: bool = True  # 2nd is not a product
    asymptotic: bool = False  # HARDMath: I is imaginary, log is natural, f(x) is a product
    keeps_integrals: bool = False  # even if it is asymptotic
    natural_log: bool = False
    functions: frozenset[str] = frozenset()  # letters that are called, as in p(x + 1)
    variables: frozenset[str] = frozenset()  # letters that multiply, even in n(2)
    products: frozenset[str] = frozenset()  # runs of letters that only look like a unit, as mg may
    matrices: frozenset[str] = frozenset()
    vectors: frozenset[str] = frozenset()
    special: frozenset[str] = frozenset()  # letters that are special functions, as J_ is in J_0(x)
    fractional_parts: bool = False  # \{x + 1\} is no bracket
    imaginary_j: bool = False
    unusual: Ambiguity | None = None  # what is given its second reading
    along: str = ""  # the variable that a prime differentiates by


PLAIN = Dialect()
ASYMPTOTIC = Dialect(thousands=False, asymptotic=True)
