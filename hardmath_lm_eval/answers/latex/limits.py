"""Bounds on the work that one answer may cause. They are counts, so no clock decides a verdict."""

MAX_LENGTH = 8_000  # characters in an answer
MAX_TOKENS = 2_000  # numbers, letters and signs in an exact answer
MAX_DEPTH = 40  # brackets, fractions and powers inside each other
MAX_DIGITS = 4_000  # in one written number
MAX_BITS = 65_536  # of an exact integer or fraction
MAX_PRECISION = 16_384  # bits of working precision for irrational values
MAX_TERMS = 2_500  # of a sum or product sign
MAX_ITEMS = 128  # of a list, after signs and indices are expanded
MAX_BOXES = 64  # looked at, from the end of a response
MAX_STATEMENT_DISTANCE = 20_000  # characters from the end in which "the answer is" is looked for
MAX_PARTS = 3_000  # of an answer's tree, after plus-or-minus signs are expanded
MAX_STEPS = 60_000  # of arithmetic, each weighted by the size of its numbers


class Unreadable(ValueError):
    """The text is not mathematics that the reader knows."""


class Undefined(ArithmeticError):
    """The expression has no value here, as with 1/0."""


class Unevaluated(Undefined):
    """The expression still holds work that the problem asks for, such as a sum to expand."""


class LimitExceeded(ValueError):
    """The answer is past one of the limits above."""

    def __init__(self, name: str, bound: int, unit: str) -> None:
        super().__init__(f"past the {name} limit of {bound:,} {unit}")


class TooLarge(LimitExceeded):
    """A value cannot be held, though the expression may have one at another point."""

    def __init__(self) -> None:
        super().__init__("size", MAX_BITS, "bits")


class Imprecise(TooLarge):
    """A ball is too wide to go on with. More precision may narrow it."""


class Unproven(LimitExceeded):
    """The arithmetic shows neither that two values are equal nor that they differ.

    Like a limit's, the reason reads on from "the answer is".
    """

    def __init__(self, reason: str = "neither proven equal to the gold nor refuted") -> None:
        ValueError.__init__(self, reason)


class Budget:
    """The steps left for one verdict."""

    def __init__(self, steps: int = MAX_STEPS) -> None:
        self.steps = self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise LimitExceeded("work", self.steps, "steps")
