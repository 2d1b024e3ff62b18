"""What a user says about a file of responses."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..benchmarks.golds import GoldNotation

if TYPE_CHECKING:
    from .joining import Golds

ROLES = ("response", "gold", "problem", "id", "reasoning", "finish", "score")


@dataclass(frozen=True)
class Choices:
    """The first seven fields name columns, and None leaves one to the layout or its usual name."""

    response: str | None = None
    gold: str | None = None
    problem: str | None = None
    id: str | None = None
    reasoning: str | None = None
    finish: str | None = None
    score: str | None = None
    as_chat: bool | None = None  # or as several samples, where a cell has only assistant messages
    part: str | None = None  # a workbook's sheet, or one of a JSON object's lists
    golds: "Golds | None" = None
    notation: GoldNotation = GoldNotation()
    encoding_of: Callable[[Path], str | None] = lambda _: None
    tolerance: float | None = None
    trace_opened: bool | None = None

    @property
    def columns(self) -> list[str]:
        return [name for role in ROLES if (name := getattr(self, role))]

    @property
    def names_columns(self) -> bool:
        """Then even our own logs are read as another tool's are."""
        return bool(self.columns)


AS_NAMED = Choices()
