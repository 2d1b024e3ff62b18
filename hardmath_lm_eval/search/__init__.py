"""The story grammar, and the search for the kinds of problem that a model is worst at."""

from .stories import story_dataset
from .weakest import find_weakest

__all__ = ["find_weakest", "story_dataset"]
