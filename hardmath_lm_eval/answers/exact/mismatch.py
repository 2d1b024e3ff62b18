"""Why an answer is not the gold."""

from typing import NamedTuple

from ..verdict import UNDECIDED, Cause


class Mismatch(NamedTuple):
    reason: str  # for people; code looks only at the cause
    cause: Cause = Cause.DIFFERS

    @property
    def refutes(self) -> bool:
        return self.cause not in UNDECIDED


DIFFERS = Mismatch("it differs from the gold")
