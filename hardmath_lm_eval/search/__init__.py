"""The story grammar, and the search for the kinds of problem that a model is worst at."""

from .stories import story_dataset
from .weakest import Finding, Findings, find_weakest

__all__ = ["Finding", "Findings", "find_weakest", "story_dataset"]
