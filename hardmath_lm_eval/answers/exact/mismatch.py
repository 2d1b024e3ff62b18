"""Why an answer is not the gold."""

from typing import NamedTuple

from ..verdict import Cause


class Mismatch(NamedTuple):
    reason: str  # for people; code looks only at the cause
    cause: Cause = Cause.DIFFERS


DIFFERS = Mismatch("it differs from the gold")
